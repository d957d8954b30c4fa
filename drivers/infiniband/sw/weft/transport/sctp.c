// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Runs an engine on an SCTP association (RFC 5043): one chunk to a message, all
 * unordered, on stream 0. SCTP's calls sleep, so everything happens in process
 * context and the engine's gate is the only lock.
 */
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/unaligned.h>
#include <net/sctp/sctp.h>

#include "engine/transmit.h"
#include "transport/batch.h"
#include "transport/sctp_deliver.h"
#include "transport/sctp_watch.h"
#include "wire/session.h"

#define BUDGET		SZ_512K
#define BATCH_MESSAGES	64
/* An acknowledgment, a Terminate, and the end of the session. */
#define LAST_MESSAGES	3
/* What RFC 5043 has every path take, fragmented if need be. */
#define MIN_CHUNK	516
/* Between weft ends, and cut into packets by SCTP. */
#define LARGE_CHUNK	(SZ_64K - SZ_1K)
/* The peer must be able to read it in place, though each packet lie in two pieces. */
#define MAX_PACKETS	(WEFT_SCTP_SPANS / 2 - 2)

struct weft_sctp {
	struct weft_stream stream;
	struct weft_engine *engine;
	bool large;
	bool greeted;
	bool shut_down;

	/* Stands in for the owner's while the engine runs. */
	struct wait_queue_entry wait;
	/* Ticks to try again if memory was short, to tidy, and to time the peer. */
	struct delayed_work tick;
	bool ticked;
	bool blocked;

	u16 tx_ssn;
	struct weft_sctp_watch watch;
	/* The batch's messages, how many are sent, and the link's count where they start. */
	u32 count;
	u32 sent;
	u64 start;
	struct {
		u32 len : 31;
		u32 control : 1;
	} messages[BATCH_MESSAGES + LAST_MESSAGES];
	struct weft_batch batch;

	struct weft_sctp_rx rx;
};

static struct weft_sctp *to_sctp(struct weft_link *link)
{
	return container_of(link, struct weft_sctp, stream.link);
}

static struct sock *sock_of(struct weft_sctp *sctp)
{
	return sctp->stream.socket.sock->sk;
}

static int add_message(struct weft_sctp *sctp, const u8 *head, u32 head_len,
		       const struct weft_chunk *chunk)
{
	struct weft_batch_mark start = weft_batch_mark(&sctp->batch);
	u32 len = WEFT_SCTP_SSN_LEN + head_len + (chunk ? chunk->len : 0);
	__be16 ssn = cpu_to_be16(sctp->tx_ssn);
	int err;

	err = weft_batch_copy(&sctp->batch, &ssn, sizeof(ssn)) ?:
	      weft_batch_copy(&sctp->batch, head, head_len);
	if (!err && chunk && chunk->len)
		err = weft_batch_add_payload(&sctp->batch, chunk);
	if (err) {
		weft_batch_rewind(&sctp->batch, start);
		return err;
	}
	sctp->messages[sctp->count].len = len;
	sctp->messages[sctp->count++].control = !chunk;
	sctp->stream.link.staged += len;
	sctp->tx_ssn++;
	return 0;
}

static void retry_soon(struct weft_sctp *sctp)
{
	if (sctp->engine)
		mod_delayed_work(weft_engine_wq, &sctp->tick, HZ / 100);
}

static int stage(struct weft_link *link, const struct weft_chunk *chunk)
{
	struct weft_sctp *sctp = to_sctp(link);
	u8 head[WEFT_HEADER_MAX];
	int err;

	weft_header_encode(&chunk->header, head);
	err = add_message(sctp, head, weft_header_len(&chunk->header), chunk);
	if (err == -ENOMEM)
		retry_soon(sctp);
	if (sctp->engine && sctp->count == BATCH_MESSAGES)
		link->room = 0;
	return err;
}

/* SCTP takes a message whole or not at all. */
static int send_message(struct weft_sctp *sctp)
{
	struct {
		struct cmsghdr header;
		struct sctp_sndinfo info;
	} control = {
		{ CMSG_LEN(sizeof(control.info)), IPPROTO_SCTP, SCTP_SNDINFO },
		{ .snd_flags = SCTP_UNORDERED },
	};
	struct msghdr msg = {
		.msg_control = &control,
		.msg_controllen = sizeof(control),
		.msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL,
	};
	u32 ppid = sctp->messages[sctp->sent].control ? WEFT_SCTP_PPID_CONTROL :
							WEFT_SCTP_PPID_CHUNK;
	struct weft_link *link = &sctp->stream.link;
	u32 len = sctp->messages[sctp->sent].len;
	int err;

	/* This lets SCTP bundle the messages of a batch. */
	if (sctp->sent + 1 < sctp->count)
		msg.msg_flags |= MSG_MORE;
	control.info.snd_ppid = (__force u32)cpu_to_be32(ppid);
	weft_batch_iter(&sctp->batch, &msg.msg_iter, link->sent - sctp->start, len);
	err = sock_sendmsg(sctp->stream.socket.sock, &msg);
	if (err < 0)
		return err;
	link->sent += len;
	sctp->sent++;
	return 0;
}

static int send_batch(struct weft_sctp *sctp)
{
	while (sctp->sent < sctp->count) {
		int err = send_message(sctp);

		if (err)
			return err;
	}
	weft_batch_clear(&sctp->batch);
	sctp->start = sctp->stream.link.staged;
	sctp->count = 0;
	sctp->sent = 0;
	return 0;
}

/* SCTP allocates as it sends, and reclaim may be waiting for this very data to be written. */
static int send_from_reserves(struct weft_sctp *sctp)
{
	unsigned int flags = memalloc_noreclaim_save();
	int err = send_batch(sctp);

	memalloc_noreclaim_restore(flags);
	return err;
}

static bool flush(struct weft_link *link)
{
	struct weft_sctp *sctp = to_sctp(link);
	int err;

	if (sctp->count) {
		/* Set first, so that no wake-up between the failure and here is lost. */
		WRITE_ONCE(sctp->blocked, true);
		weft_count(sctp->engine->counters, tx_batches, 1);
		queue_delayed_work(weft_engine_wq, &sctp->tick, HZ);
	}
	err = sctp->engine->kernel ? send_from_reserves(sctp) : send_batch(sctp);
	if (err) {
		if (err == -ENOMEM || (err == -EAGAIN && sk_stream_memory_free(sock_of(sctp))))
			retry_soon(sctp);
		return false;
	}
	WRITE_ONCE(sctp->blocked, false);
	link->room = link->max_payload;
	return true;
}

static bool run(struct weft_link *link)
{
	struct weft_sctp *sctp = to_sctp(link);
	/* SCTP allocates with GFP_KERNEL, and storage may be writing back through us. */
	unsigned int flags = memalloc_noio_save();
	struct weft_sctp_state state = weft_sctp_state(sock_of(sctp));
	unsigned long patience = READ_ONCE(sctp->engine->session.bounds.patience);
	u32 packets = sctp->large ? MAX_PACKETS : 1;
	bool more = false;

	link->max_payload = clamp_t(int, packets * state.segment - WEFT_SCTP_SSN_LEN, MIN_CHUNK,
				    LARGE_CHUNK);
	link->room = min(link->room, link->max_payload);
	if (xchg(&sctp->ticked, false))
		weft_batch_trim(&sctp->batch, !sctp->count);
	if (sctp->stream.status != WEFT_STREAM_ENDED)
		more = weft_sctp_deliver(&sctp->rx, &sctp->stream, state, BUDGET);
	if (sctp->rx.held_bytes || state.owes_ack)
		queue_delayed_work(weft_engine_wq, &sctp->tick, HZ);
	if (weft_sctp_peer_lost(&sctp->watch, state, jiffies, patience))
		weft_stream_report(&sctp->stream, WEFT_STREAM_BROKEN);
	more |= weft_engine_transmit(sctp->engine, BUDGET);
	memalloc_noio_restore(flags);
	return more;
}

static void tick(struct work_struct *work)
{
	struct weft_sctp *sctp = container_of(work, struct weft_sctp, tick.work);

	WRITE_ONCE(sctp->ticked, true);
	weft_engine_wake(sctp->engine);
}

/* SCTP says that it has room with every chunk acknowledged; a good deal is worth waking for. */
static int wake(struct wait_queue_entry *wait, unsigned int mode, int flags, void *key)
{
	struct weft_sctp *sctp = container_of(wait, struct weft_sctp, wait);
	struct sock *sk = sock_of(sctp);

	if (sk_rmem_alloc_get(sk) >= WEFT_BULK_BYTES && !(key_to_poll(key) & EPOLLOUT))
		weft_engine_hand_over(sctp->engine);
	else if (!(key_to_poll(key) & EPOLLOUT) ||
		 (READ_ONCE(sctp->blocked) && sk_stream_is_writeable(sk)))
		weft_engine_wake(sctp->engine);
	return 0;
}

static void poke(struct weft_link *link)
{
	weft_engine_wake(to_sctp(link)->engine);
}

/* SCTP copies what it is given. */
static u64 released(struct weft_link *link)
{
	return link->sent;
}

static void start(struct weft_link *link, struct weft_engine *engine,
		  const struct weft_terms *terms)
{
	struct weft_sctp *sctp = to_sctp(link);

	sctp->engine = engine;
	sctp->rx.engine = engine;
	sctp->large = terms->large;
	/* For good: a packet from the reserves may be in the backlog at any time. */
	if (engine->kernel) {
		lock_sock(sock_of(sctp));
		sk_set_memalloc(sock_of(sctp));
		release_sock(sock_of(sctp));
	}
	weft_socket_unwatch(&sctp->stream.socket);
	init_waitqueue_func_entry(&sctp->wait, wake);
	add_wait_queue(sk_sleep(sock_of(sctp)), &sctp->wait);
}

static void stop(struct weft_link *link)
{
	struct weft_sctp *sctp = to_sctp(link);
	struct weft_socket *socket = &sctp->stream.socket;

	remove_wait_queue(sk_sleep(sock_of(sctp)), &sctp->wait);
	weft_socket_watch(socket, socket->alert, socket->owner);
	cancel_delayed_work_sync(&sctp->tick);
	sctp->engine = NULL;
	sctp->rx.engine = NULL;
	weft_batch_last_words(&sctp->batch, link);
}

static const struct weft_link_ops link_ops = {
	.start = start,
	.run = run,
	.stop = stop,
	.poke = poke,
	.stage = stage,
	.flush = flush,
	.released = released,
	.alert = weft_stream_alert,
};

static struct weft_stream *alloc_stream(void)
{
	struct weft_sctp *sctp = kzalloc(sizeof(*sctp), GFP_KERNEL);

	if (!sctp)
		return NULL;
	sctp->stream.link.ops = &link_ops;
	sctp->stream.link.may_lend = true;
	weft_batch_init(&sctp->batch);
	INIT_DELAYED_WORK(&sctp->tick, tick);
	weft_sctp_rx_init(&sctp->rx, &sctp->stream.socket);
	return &sctp->stream;
}

static void free_stream(struct weft_stream *stream)
{
	struct weft_sctp *sctp = to_sctp(&stream->link);

	weft_batch_destroy(&sctp->batch);
	weft_sctp_rx_destroy(&sctp->rx);
	kfree(sctp);
}

static int send_hello(struct weft_stream *stream, const struct weft_hello *hello)
{
	struct weft_sctp *sctp = to_sctp(&stream->link);
	u8 bytes[WEFT_SESSION_MAX];
	int err = add_message(sctp, bytes, weft_session_encode_hello(hello, bytes), NULL) ?:
		  send_batch(sctp);

	sctp->greeted = !hello->rejected;
	weft_batch_trim(&sctp->batch, true);
	return err == -EPIPE ? -ECONNRESET : err;
}

/* Data may overtake an Accept, and is held like any early message. */
static int receive_hello(struct weft_stream *stream, bool reply, struct weft_hello *hello)
{
	struct weft_sctp *sctp = to_sctp(&stream->link);
	struct weft_sctp_state state = weft_sctp_state(sock_of(sctp));
	struct weft_sctp_message message;
	int budget = reply ? INT_MAX : 1;
	u8 bytes[WEFT_SESSION_MAX];
	int err = weft_sctp_next(&sctp->rx, &message, &budget);

	if (err == -EAGAIN && (state.peer_closed || !state.segment))
		return -ECONNRESET;
	/* Nothing may overtake an Initiate. */
	if (err)
		return err == -EBUSY ? -EPROTO : err;
	if (!message.control || message.body.left > sizeof(bytes))
		return -EPROTO;
	weft_reader_peek(&message.body, bytes, message.body.left);
	weft_sctp_done(&sctp->rx);
	return weft_session_decode_hello(hello, reply, bytes, message.body.left);
}

static bool finish(struct weft_stream *stream)
{
	struct weft_sctp *sctp = to_sctp(&stream->link);
	u8 bytes[WEFT_SESSION_CODE_LEN];
	struct weft_sctp_state state;

	weft_sctp_discard(&sctp->rx);
	if (sctp->greeted && !add_message(sctp, bytes, weft_session_encode_end(bytes), NULL))
		sctp->greeted = false;
	if (!sctp->shut_down && send_batch(sctp) != -EAGAIN) {
		sctp->shut_down = true;
		kernel_sock_shutdown(stream->socket.sock, SHUT_WR);
	}
	state = weft_sctp_state(sock_of(sctp));
	return !state.segment;
}

const struct weft_transport weft_sctp_transport = {
	.protocol = IPPROTO_SCTP,
	.has_crc = true,
	.prepare = weft_sctp_prepare,
	.bind_more = weft_sctp_bind_more,
	.connected = weft_sctp_connected,
	.alloc = alloc_stream,
	.free = free_stream,
	.send_hello = send_hello,
	.receive_hello = receive_hello,
	.finish = finish,
};
