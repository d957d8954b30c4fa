// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/peer.h"

#include <netinet/tcp.h>

/* Long enough, as a rule, for weft to look at what has arrived. */
#define GAP_US 300

#define SINK_STAG 0x51c0ffee
#define SINK_OFFSET 0x123456789abcULL

const char *role_name(enum role role)
{
	return role == WEFT_INITIATES ? "as initiator" : "as responder";
}

static const struct host *peer_host(const struct peer *peer)
{
	return peer->role == WEFT_INITIATES ? &server_host : &client_host;
}

struct peer *peer_create(enum role role)
{
	struct peer *peer = must_get(calloc(1, sizeof(*peer)));
	bool replies = role == WEFT_INITIATES;

	peer->role = role;
	peer->family = AF_INET;
	peer->greeting = (struct greeting){
		.key = replies ? MPA_REPLY_KEY : MPA_REQUEST_KEY,
		.flags = MPA_CRC | MPA_ENHANCED,
		.revision = 2,
		.model = PEER_TO_PEER | READY_BY_WRITE,
		.ird = PEER_READ_DEPTH,
		.ord = PEER_READ_DEPTH,
	};
	peer->session.adaptation = DDP_ADAPTATION;
	peer->listening = -1;
	peer->fd = -1;
	end_init(&peer->weft, replies ? &client_host : &server_host);
	return peer;
}

void peer_hang_up(struct peer *peer)
{
	if (peer->fd >= 0)
		close(peer->fd);
	peer->fd = -1;
}

void peer_destroy(struct peer *peer)
{
	if (peer->weft.pd)
		expect_nothing(&peer->weft);
	end_close(&peer->weft);
	peer_hang_up(peer);
	if (peer->listening >= 0)
		close(peer->listening);
	free(peer);
}

static void tune_socket(struct peer *peer, int fd)
{
	int on = 1;

	if (over_sctp()) {
		session_prepare(&peer->session, fd);
		return;
	}
	must(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	if (peer->mss)
		must(setsockopt(fd, IPPROTO_TCP, TCP_MAXSEG, &peer->mss,
				sizeof(peer->mss)));
}

static void receive_bytes(struct peer *peer, u8 *bytes, size_t size)
{
	while (size) {
		ssize_t got;

		wait_readable(peer->fd, "bytes from weft");
		got = read(peer->fd, bytes, size);
		if (got <= 0)
			fail("weft %s the connection", got ? "reset" : "closed");
		bytes += got;
		size -= got;
	}
}

static struct greeting receive_greeting(struct peer *peer, const char *key)
{
	struct greeting greeting;

	if (over_sctp())
		return session_receive_greeting(&peer->session, peer->fd, key, peer->in);
	receive_bytes(peer, peer->in, MPA_HEADER_SIZE);
	receive_bytes(peer, peer->in + MPA_HEADER_SIZE,
		      greeting_size(peer->in) - MPA_HEADER_SIZE);
	greeting = decode_greeting(peer->in, key);
	peer->crc = (greeting.flags | peer->greeting.flags) & MPA_CRC;
	return greeting;
}

union address peer_listen(struct peer *peer)
{
	union address address = host_address(peer_host(peer), peer->family,
					     fresh_port());

	peer->listening = plain_listen(peer_host(peer), address);
	tune_socket(peer, peer->listening);
	return address;
}

struct greeting peer_read_request(struct peer *peer)
{
	peer->session.sent = 0;
	peer->session.received = 0;
	return receive_greeting(peer, MPA_REQUEST_KEY);
}

struct greeting peer_take_request(struct peer *peer)
{
	wait_readable(peer->listening, "weft to connect");
	peer->fd = must_open(accept(peer->listening, NULL, NULL));
	return peer_read_request(peer);
}

struct greeting peer_await_request(struct peer *peer)
{
	end_resolve(&peer->weft, peer_listen(peer));
	end_connect(&peer->weft);
	return peer_take_request(peer);
}

void peer_expect_ready(struct peer *peer)
{
	struct read_request read;
	struct segment write;

	if (peer->greeting.model & READY_BY_WRITE) {
		write = peer_receive(peer);
		if (opcode_of(&write) != OP_WRITE || write.size)
			fail("weft's first frame is not an empty Write");
	} else if (peer->greeting.model & READY_BY_READ) {
		read = peer_expect_read(peer);
		if (read.size)
			fail("weft's first frame is not an empty Read");
		peer_send(peer, response_segment(read, NULL));
	}
}

void peer_dial(struct peer *peer, union address address)
{
	host_enter(peer_host(peer));
	peer->fd = must_open(socket(address.any.sa_family, SOCK_STREAM, bed_protocol()));
	tune_socket(peer, peer->fd);
	must(connect(peer->fd, &address.any, sizeof(address)));
}

struct greeting peer_take_reply(struct peer *peer)
{
	return receive_greeting(peer, MPA_REPLY_KEY);
}

void peer_request(struct peer *peer)
{
	struct listener listener;

	listener_open(&listener, peer->weft.host, peer->family);
	peer_dial(peer, listener.address);
	peer_queue_greeting(peer);
	peer_flush(peer);
	end_take_request(&peer->weft, &listener);
	listener_close(&listener);
}

struct greeting peer_get_accepted(struct peer *peer)
{
	peer_request(peer);
	end_accept(&peer->weft);
	return peer_take_reply(peer);
}

void peer_signal_ready(struct peer *peer)
{
	if (peer->greeting.model & READY_BY_WRITE)
		peer_send(peer, write_segment(NO_BUFFER, NULL));
	else if (peer->greeting.model & READY_BY_READ)
		peer_send(peer, read_segment(peer, NO_BUFFER));
	else if (peer->greeting.model & READY_BY_SEND)
		peer_send(peer, untagged_segment(peer, OP_SEND, NULL, 0));
}

void peer_expect_ready_response(struct peer *peer)
{
	if (peer->greeting.model & READY_BY_READ)
		peer_expect(peer, tagged_segment(OP_READ_RESPONSE, SINK_STAG,
						 SINK_OFFSET, NULL, 0));
}

struct greeting peer_connect(struct peer *peer)
{
	struct greeting theirs;

	if (peer->role == WEFT_INITIATES) {
		theirs = peer_await_request(peer);
		peer_queue_greeting(peer);
		peer_flush(peer);
		peer_expect_ready(peer);
	} else {
		theirs = peer_get_accepted(peer);
		peer_signal_ready(peer);
		peer_expect_ready_response(peer);
	}
	expect_private_data(expect_cm_event(&peer->weft, RDMA_CM_EVENT_ESTABLISHED),
			    peer->greeting.data,
			    peer->role == WEFT_INITIATES ? peer->greeting.size : 0);
	return theirs;
}

struct segment tagged_segment(enum rdmap_opcode opcode, u32 stag, u64 offset,
			      const void *payload, size_t size)
{
	return (struct segment){
		.ddp = DDP_TAGGED | DDP_LAST | DDP_VERSION,
		.rdmap = RDMAP_VERSION | opcode,
		.stag = stag,
		.offset = offset,
		.payload = payload,
		.size = size,
	};
}

static enum ddp_queue queue_of(enum rdmap_opcode opcode)
{
	switch (opcode) {
	case OP_READ_REQUEST:
	case OP_ATOMIC_REQUEST:
		return READ_QUEUE;
	case OP_TERMINATE:
		return TERMINATE_QUEUE;
	case OP_ATOMIC_RESPONSE:
		return ATOMIC_RESPONSE_QUEUE;
	case OP_CONTROL:
		return CONTROL_QUEUE;
	default:
		return SEND_QUEUE;
	}
}

static struct segment numbered_segment(u32 *last_msn, enum rdmap_opcode opcode,
				       const void *payload, size_t size)
{
	enum ddp_queue queue = queue_of(opcode);

	return (struct segment){
		.ddp = DDP_LAST | DDP_VERSION,
		.rdmap = RDMAP_VERSION | opcode,
		.queue = queue,
		.msn = ++last_msn[queue],
		.payload = payload,
		.size = size,
	};
}

struct segment untagged_segment(struct peer *peer, enum rdmap_opcode opcode,
				const void *payload, size_t size)
{
	return numbered_segment(peer->sent, opcode, payload, size);
}

struct segment awaited_segment(struct peer *peer, enum rdmap_opcode opcode)
{
	return numbered_segment(peer->received, opcode, NULL, 0);
}

struct segment write_segment(struct buffer sink, const void *payload)
{
	return tagged_segment(OP_WRITE, sink.rkey, (uintptr_t)sink.data,
			      payload, sink.size);
}

struct segment read_segment(struct peer *peer, struct buffer source)
{
	struct segment request = untagged_segment(peer, OP_READ_REQUEST, NULL, 0);

	request.has_read = true;
	request.read = (struct read_request){
		.sink_stag = SINK_STAG,
		.sink_offset = SINK_OFFSET,
		.size = source.size,
		.source_stag = source.rkey,
		.source_offset = (uintptr_t)source.data,
	};
	return request;
}

struct segment response_segment(struct read_request read, const void *payload)
{
	return tagged_segment(OP_READ_RESPONSE, read.sink_stag,
			      read.sink_offset, payload, read.size);
}

struct segment part_of(struct segment message, size_t from, size_t to)
{
	if (to < message.size)
		message.ddp &= ~DDP_LAST;
	message.offset += from;
	message.payload += from;
	message.size = to - from;
	return message;
}

void peer_queue_greeting(struct peer *peer)
{
	if (over_sctp())
		session_send_greeting(&peer->session, peer->fd, &peer->greeting);
	else
		peer->queued += encode_greeting(peer->out + peer->queued,
						&peer->greeting);
}

void peer_queue(struct peer *peer, struct segment segment)
{
	if (over_sctp()) {
		session_send_segment(&peer->session, peer->fd, &segment);
		return;
	}
	if (sizeof(peer->out) - peer->queued < MAX_FRAME_SIZE)
		peer_flush(peer);
	peer->queued += encode_frame(peer->out + peer->queued, &segment);
}

static void send_queued(struct peer *peer, size_t size)
{
	if (send(peer->fd, peer->out, size, MSG_NOSIGNAL) != (ssize_t)size)
		fail("sending to weft: %m");
	peer->queued -= size;
	memmove(peer->out, peer->out + size, peer->queued);
}

void peer_send_part(struct peer *peer, size_t size)
{
	send_queued(peer, size);
	usleep(GAP_US);
}

void peer_flush(struct peer *peer)
{
	while (peer->dribble && peer->queued > 1)
		peer_send_part(peer, 1);
	if (peer->queued)
		send_queued(peer, peer->queued);
}

void peer_send(struct peer *peer, struct segment segment)
{
	peer_queue(peer, segment);
	peer_flush(peer);
}

static void check_fits_mss(struct peer *peer, size_t size)
{
	struct tcp_info info;
	socklen_t length = sizeof(info);

	must(getsockopt(peer->fd, IPPROTO_TCP, TCP_INFO, &info, &length));
	if (size > info.tcpi_advmss)
		fail("a frame of %zu bytes exceeds the MSS of %u", size, info.tcpi_advmss);
}

static void check_plain(const struct segment *segment)
{
	size_t size = segment->size +
		      (segment->ddp & DDP_TAGGED ? TAGGED_HEADER_SIZE : UNTAGGED_HEADER_SIZE);

	if (!over_sctp() && (size > MAX_CUT || (size < MIN_CUT && !(segment->ddp & DDP_LAST))))
		fail("a message was cut at %zu bytes", size);
	if ((segment->ddp & (DDP_RESERVED | DDP_VERSION_MASK)) != DDP_VERSION ||
	    (segment->rdmap & ~RDMAP_OPCODE_MASK) != RDMAP_VERSION)
		fail("control bytes %#x %#x have a reserved bit or a bad version",
		     segment->ddp, segment->rdmap);
	if (!(segment->ddp & DDP_TAGGED) && segment->stag &&
	    opcode_of(segment) != OP_SEND_INVALIDATE &&
	    opcode_of(segment) != OP_SEND_SOLICITED_INVALIDATE)
		fail("an untagged header's reserved word is %#x", segment->stag);
}

static void receive_frame(struct peer *peer)
{
	size_t size;

	receive_bytes(peer, peer->in, LENGTH_FIELD_SIZE);
	size = frame_size(peer->in);
	if (!peer->extended)
		check_fits_mss(peer, size);
	receive_bytes(peer, peer->in + LENGTH_FIELD_SIZE,
		      size - LENGTH_FIELD_SIZE);
}

struct segment peer_receive(struct peer *peer)
{
	struct segment segment;

	if (over_sctp())
		session_receive_frame(&peer->session, peer->fd, peer->in);
	else
		receive_frame(peer);
	segment = decode_frame(peer->in, peer->crc);
	if (!peer->extended)
		check_plain(&segment);
	return segment;
}

enum rdmap_opcode peer_peek(struct peer *peer)
{
	/* A DDP-SSN is as long as a length field. */
	u8 start[LENGTH_FIELD_SIZE + 2];

	wait_readable(peer->fd, "a frame from weft");
	if (recv(peer->fd, start, sizeof(start), MSG_PEEK) != sizeof(start))
		fail("weft sent less than a header");
	return start[sizeof(start) - 1] & RDMAP_OPCODE_MASK;
}

static void describe(char *text, size_t size, const struct segment *segment)
{
	snprintf(text, size,
		 "control %#x %#x, STag %#x, queue %u, MSN %u, offset %#llx, %zu bytes",
		 segment->ddp, segment->rdmap, segment->stag, segment->queue,
		 segment->msn, segment->offset, segment->size);
}

static void expect_segment(struct segment seen, struct segment expected)
{
	char left[128], right[128];

	describe(left, sizeof(left), &seen);
	describe(right, sizeof(right), &expected);
	if (strcmp(left, right))
		fail("got a segment with %s, not %s", left, right);
	expect_same(seen.payload, expected.payload, seen.size);
}

void peer_expect(struct peer *peer, struct segment message)
{
	size_t done = 0;

	do {
		struct segment seen = peer_receive(peer);
		size_t end = done + seen.size;

		if (end > message.size)
			end = message.size;
		expect_segment(seen, part_of(message, done, end));
		done = end;
	} while (done < message.size);
}

void peer_expect_send(struct peer *peer, struct buffer message)
{
	peer_expect(peer, numbered_segment(peer->received, OP_SEND,
					   message.data, message.size));
}

struct read_request peer_expect_read(struct peer *peer)
{
	struct segment seen = peer_receive(peer);

	expect_segment(seen, numbered_segment(peer->received, OP_READ_REQUEST,
					      NULL, 0));
	return seen.read;
}

enum terminate_cause terminate_cause(struct segment terminate)
{
	u32 none_before[QUEUE_COUNT] = {};

	expect_segment(terminate, numbered_segment(none_before, OP_TERMINATE,
						   terminate.payload,
						   terminate.size));
	if (terminate.size < TERM_CONTROL_SIZE)
		fail("a Terminate of %zu bytes", terminate.size);
	return terminate.payload[0] << 8 | terminate.payload[1];
}

void peer_expect_silence(struct peer *peer)
{
	settle();
	if (is_readable(peer->fd))
		fail("weft spoke out of turn");
}

void peer_expect_close(struct peer *peer)
{
	u8 byte;

	if (!over_sctp() || session_skip_terminate(&peer->session, peer->fd)) {
		wait_readable(peer->fd, "weft to close");
		if (read(peer->fd, &byte, 1) > 0)
			fail("weft sent more where it should have closed");
	}
	peer_hang_up(peer);
}

void peer_drive(struct peer *peer, size_t size)
{
	struct end *weft = &peer->weft;
	struct buffer source = random_buffer(weft->pd, size, ALL_RIGHTS);
	struct buffer written = blank_buffer(weft->pd, size, ALL_RIGHTS);
	struct buffer inbox = blank_buffer(weft->pd, size, ALL_RIGHTS);
	struct segment request = read_segment(peer, source);

	post_recv(weft, 1, inbox);
	peer_queue(peer, write_segment(written, source.data));
	peer_queue(peer, untagged_segment(peer, OP_SEND, source.data, size));
	peer_send(peer, request);
	expect_received(weft, 1, size);
	expect_only(written, 0, source.data, size);
	expect_only(inbox, 0, source.data, size);
	peer_expect(peer, response_segment(request.read, source.data));
}

void peer_serve(struct peer *peer, size_t size)
{
	struct buffer remote = { (u8 *)0x7654321, size, 0, 0xfeedf00d };
	struct end *weft = &peer->weft;
	struct buffer source = random_buffer(weft->pd, size, 0);
	struct buffer sink = blank_buffer(weft->pd, size, ALL_RIGHTS);
	struct read_request read;

	post_op(weft, 1, IBV_WR_RDMA_WRITE, source, remote);
	post_send(weft, 2, source);
	post_op(weft, 3, IBV_WR_RDMA_READ, sink, remote);
	peer_expect(peer, write_segment(remote, source.data));
	peer_expect_send(peer, source);
	read = peer_expect_read(peer);
	if (read.source_stag != remote.rkey || read.size != size ||
	    read.source_offset != (uintptr_t)remote.data)
		fail("a Read Request asks for %u bytes at %#llx of STag %#x",
		     read.size, read.source_offset, read.source_stag);
	peer_send(peer, response_segment(read, source.data));

	expect_done(weft, 1, IBV_WR_RDMA_WRITE);
	expect_done(weft, 2, IBV_WR_SEND);
	expect_done(weft, 3, IBV_WR_RDMA_READ);
	expect_only(sink, 0, source.data, size);
}
