// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The extensions as a second implementation would see them, and would get them wrong. */
#include "lib/harness.h"
#include "lib/dv.h"
#include "lib/extension.h"

#define SIZE 64
#define ALL_BITS (~0ULL)
#define EVERY_FEATURE (FEATURE_RECOVERY | FEATURE_NOTICES)

/* Memory of the peer's, with no two bytes of its address or key alike. */
static const struct buffer remote = { (u8 *)0x0102030405060708, SIZE, 0, 0x090a0b0c };

static struct peer *peer;
static struct end *weft;
/* Two regions of weft's: a blank one with every right, and random bytes. */
static struct buffer region, source;

static void open_peer(u32 features)
{
	static unsigned int opened;

	if (peer)
		peer_destroy(peer);
	peer = peer_open_extended(opened++ % ROLE_COUNT, features);
	weft = &peer->weft;
	region = blank_buffer(weft->pd, SIZE, ATOMIC_RIGHTS);
	source = random_buffer(weft->pd, SIZE, ALL_RIGHTS);
}

FIXTURE(extended) {};

FIXTURE_SETUP(extended)
{
	bed_reset();
}

FIXTURE_TEARDOWN(extended)
{
	peer_destroy(peer);
}

static struct segment long_send(u64 msn, size_t size)
{
	return with_bytes(long_segment(OP_SEND, msn), source.data, size);
}

static void send_control(u16 type, u16 code, u32 value)
{
	peer_send(peer, control_segment(peer, type, code, value));
}

/* Nothing that follows the bad segment may be placed either. */
static void expect_fatal(const char *name, struct segment segment, enum terminate_cause cause)
{
	doing("%s", name);
	post_recv(weft, 1, region);
	peer_queue(peer, segment);
	peer_send(peer, write_segment(region, source.data));
	peer_expect_terminate(peer, cause, IBV_EVENT_QP_REQ_ERR);
	expect_flushed(weft->recv_cq, 1, 1);
	expect_blank(region);
}

TEST_F(extended, peer_chooses_among_the_features)
{
	for (u32 features = 0; features <= EVERY_FEATURE; features += FEATURE_RECOVERY) {
		for (int role = 0; role < ROLE_COUNT; role++) {
			open_peer(features);
			EXPECT_EQ(WEFTDV_QP_EXTENDED |
				  (features & FEATURE_RECOVERY ? WEFTDV_QP_RECOVERY : 0) |
				  (features & FEATURE_NOTICES ? WEFTDV_QP_NOTICES : 0),
				  granted_flags(weft));
		}
	}
}

TEST_F(extended, bad_start)
{
	static const u32 starts[][2] = {
		{ CONTROL_START, 0 },
		{ CONTROL_START, FEATURE_BASE | FEATURE_RECOVERY },
		{ CONTROL_ACK, FEATURE_BASE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		doing("type %u with features %#x", starts[i][0], starts[i][1]);
		if (peer)
			peer_destroy(peer);
		peer = peer_create(WEFT_RESPONDS);
		EXPECT_EQ(FEATURE_BASE,
			  peer_offer_extensions(peer) & (FEATURE_BASE | EVERY_FEATURE));
		send_control(starts[i][0], 0, starts[i][1]);
		EXPECT_EQ(TERM_NO_MATCHING_RTR, terminate_cause(peer_receive(peer)));
		peer_expect_close(peer);
		end_close(&peer->weft);
	}
}

TEST_F(extended, send_numbers_cross_32_bits)
{
	for (int role = 0; role < ROLE_COUNT; role++) {
		open_peer(0);
		for (u64 msn = FIRST_LONG_MSN; msn < (1ULL << 32) + 4; msn++) {
			doing("%s, number %#llx", role_name(peer->role), msn);
			post_send(weft, msn, source);
			peer_expect(peer, long_send(msn, SIZE));
			expect_done(weft, msn, IBV_WR_SEND);

			post_recv(weft, msn, region);
			peer_send(peer, long_send(msn, SIZE));
			expect_received(weft, msn, SIZE);
			expect_only(region, 0, source.data, SIZE);
			fill_blank(region);
		}
	}
}

static void open_at_the_wrap(void)
{
	open_peer(0);
	for (u64 msn = FIRST_LONG_MSN; msn < 1ULL << 32; msn++) {
		post_recv(weft, msn, NO_BUFFER);
		peer_send(peer, long_segment(OP_SEND, msn));
		expect_received(weft, msn, 0);
	}
}

TEST_F(extended, upper_half_of_a_send_number_counts)
{
	struct segment segment;

	open_peer(0);
	expect_fatal("too high", long_send(FIRST_LONG_MSN + (1ULL << 32), SIZE), TERM_MSN_RANGE);
	open_at_the_wrap();
	expect_fatal("no carry", long_send(0, SIZE), TERM_MSN_RANGE);
	open_at_the_wrap();
	segment = untagged_segment(peer, OP_SEND, source.data, SIZE);
	segment.msn = 0;
	expect_fatal("left out", segment, TERM_MSN_RANGE);
}

TEST_F(extended, immediate_data_is_not_swapped)
{
	static const u8 immediate[8] = { 1, 2, 3, 4 };
	struct request request;
	struct segment send;

	open_peer(0);
	request = (struct request){ 1, IBV_WR_SEND_WITH_IMM, source, remote, .unsignalled = true };
	memcpy(&request.imm, immediate, sizeof(request.imm));
	send = long_send(FIRST_LONG_MSN, SIZE);
	send.rdmap |= RDMAP_HAS_IMMEDIATE;
	send.stag = 0x01020304;
	post(weft, request);
	peer_expect(peer, send);
	post_recv(weft, 1, region);
	peer_send(peer, send);
	EXPECT_EQ(request.imm, expect_completion(weft->recv_cq, 1, IBV_WC_SUCCESS).imm_data);

	request.opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
	for (int solicited = 0; solicited < 2; solicited++) {
		request.flags = solicited ? IBV_SEND_SOLICITED : 0;
		post(weft, request);
		peer_expect(peer, write_segment(remote, source.data));
		peer_expect(peer, with_bytes(long_segment(OP_IMMEDIATE + solicited,
							  FIRST_LONG_MSN + 1 + solicited),
					     immediate, sizeof(immediate)));
	}
}

/* weft takes a request's number for its identifier. */
static u32 expect_atomic(struct atomic atomic)
{
	struct segment request = awaited_segment(peer, OP_ATOMIC_REQUEST);

	peer_expect(peer, as_atomic(request, request.msn, remote, atomic));
	return request.msn;
}

static void answer_atomic(u32 id, u64 found)
{
	peer_send(peer, as_atomic_response(untagged_segment(peer, OP_ATOMIC_RESPONSE, NULL, 0), id,
					   found));
}

TEST_F(extended, atomics_are_big_endian)
{
	const u64 first = 0x1112131415161718, second = 0x2122232425262728;
	const u64 found = 0x3132333435363738;
	struct request request = { 1, .remote = remote, .compare_add = first, .swap = second };

	open_peer(0);
	request.local = slice(region, 0, 8);
	request.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
	post(weft, request);
	answer_atomic(expect_atomic((struct atomic){ ATOMIC_FETCH_ADD, first, 0, 0, ALL_BITS }),
		      found);
	expect_done(weft, 1, request.opcode);
	expect_only(region, 0, &found, 8);
	fill_blank(region);

	request.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
	post(weft, request);
	answer_atomic(expect_atomic((struct atomic){
		ATOMIC_COMPARE_SWAP, second, ALL_BITS, first, ALL_BITS,
	}) + 1, found);
	/* That answer named another request. */
	peer_expect_terminate(peer, TERM_NO_BUFFER, IBV_EVENT_QP_REQ_ERR);
	expect_flushed(weft->send_cq, 1, 1);
	expect_blank(region);
}

TEST_F(extended, advert_and_c_bit)
{
	const int rights = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
	struct buffer inbox;

	open_peer(FEATURE_NOTICES);
	must(try_advertise(weft, 1, region, rights, 0));
	must(try_advertise(weft, 2, source, IBV_ACCESS_REMOTE_READ, IBV_SEND_SOLICITED));
	post(weft, (struct request){
		3, IBV_WR_RDMA_WRITE, source, remote, .flags = WEFTDV_SEND_NOTIFY,
	});
	peer_expect(peer, as_advert(long_segment(OP_ADVERT, FIRST_LONG_MSN), region, 0x0a));
	peer_expect(peer, with_flags(as_advert(long_segment(OP_ADVERT, FIRST_LONG_MSN + 1), source,
					       0x04), DDP_NOTIFY));
	peer_expect(peer, with_flags(write_segment(remote, source.data), DDP_NOTIFY));
	for (u64 id = 1; id <= 3; id++)
		expect_completion(weft->send_cq, id, IBV_WC_SUCCESS);

	inbox = blank_buffer(weft->pd, NOTICE_SIZE, ALL_RIGHTS);
	post_recv(weft, 1, inbox);
	peer_send(peer, as_advert(long_segment(OP_ADVERT, FIRST_LONG_MSN), remote, 0x0a));
	expect_notice(weft, 1, WEFTDV_WC_ADVERT, inbox, remote, rights);
	post_recv(weft, 2, inbox);
	peer_send(peer, with_flags(write_segment(region, source.data), DDP_NOTIFY));
	expect_notice(weft, 2, WEFTDV_WC_NOTIFY, inbox, region, IBV_ACCESS_REMOTE_WRITE);
	expect_only(region, 0, source.data, SIZE);
}

TEST_F(extended, bits_and_messages_without_their_feature)
{
	open_peer(FEATURE_RECOVERY);
	expect_fatal("the C bit", with_flags(write_segment(region, source.data), DDP_NOTIFY),
		     TERM_UNEXPECTED_OPCODE);
	open_peer(FEATURE_RECOVERY);
	expect_fatal("an advertisement",
		     as_advert(long_segment(OP_ADVERT, FIRST_LONG_MSN), remote, 2),
		     TERM_UNEXPECTED_OPCODE);
	open_peer(FEATURE_NOTICES);
	expect_fatal("the E bit on a Write",
		     with_flags(write_segment(region, source.data), DDP_FAILED),
		     TERM_UNEXPECTED_OPCODE);
	open_peer(FEATURE_NOTICES);
	expect_fatal("the E bit on a Send", with_flags(long_send(FIRST_LONG_MSN, SIZE), DDP_FAILED),
		     TERM_UNEXPECTED_OPCODE);
	open_peer(FEATURE_NOTICES);
	expect_fatal("a NAK", control_segment(peer, CONTROL_NAK, TERM_BOUNDS, 1),
		     TERM_UNEXPECTED_OPCODE);
	open_peer(FEATURE_NOTICES);
	expect_fatal("a RESUME", control_segment(peer, CONTROL_RESUME, 0, 0),
		     TERM_UNEXPECTED_OPCODE);
}

TEST_F(extended, bits_out_of_place)
{
	open_peer(EVERY_FEATURE);
	expect_fatal("the C bit on a Send", with_flags(long_send(FIRST_LONG_MSN, SIZE), DDP_NOTIFY),
		     TERM_UNEXPECTED_OPCODE);
	open_peer(EVERY_FEATURE);
	expect_fatal("the E bit before the last chunk",
		     with_flags(part_of(write_segment(region, source.data), 0, 8), DDP_FAILED),
		     TERM_UNEXPECTED_OPCODE);
	open_peer(EVERY_FEATURE);
	expect_fatal("the E bit on a Read", with_flags(read_segment(peer, source), DDP_FAILED),
		     TERM_UNEXPECTED_OPCODE);
	open_peer(EVERY_FEATURE);
	expect_fatal("a long number on a Write",
		     with_flags(write_segment(region, source.data), DDP_LONG_MSN),
		     TERM_UNEXPECTED_OPCODE);
}

TEST_F(extended, bogus_control_messages)
{
	static const struct {
		const char *name;
		u16 type;
		u32 value;
		enum terminate_cause cause;
	} cases[] = {
		{ "an ACK of nothing", CONTROL_ACK, 1, TERM_UNSPECIFIED },
		{ "an ACK from before the start", CONTROL_ACK, -1, TERM_UNSPECIFIED },
		{ "a NAK of nothing", CONTROL_NAK, 1, TERM_UNSPECIFIED },
		{ "a NAK of message 0", CONTROL_NAK, 0, TERM_UNSPECIFIED },
		{ "a RESUME with no NAK", CONTROL_RESUME, 0, TERM_UNSPECIFIED },
		{ "a START too many", CONTROL_START, FEATURE_BASE, TERM_UNEXPECTED_OPCODE },
		{ "an unknown type", 0x7fff, 0, TERM_UNEXPECTED_OPCODE },
	};
	struct segment segment;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		open_peer(EVERY_FEATURE);
		expect_fatal(cases[i].name, control_segment(peer, cases[i].type, 0, cases[i].value),
			     cases[i].cause);
	}
	open_peer(EVERY_FEATURE);
	segment = control_segment(peer, CONTROL_ACK, 0, 0);
	segment.msn++;
	expect_fatal("a number skipped", segment, TERM_MSN_RANGE);
	open_peer(EVERY_FEATURE);
	segment = control_segment(peer, CONTROL_ACK, 0, 0);
	segment.queue = QUEUE_COUNT;
	expect_fatal("a queue too far", segment, TERM_INVALID_QUEUE);
}

TEST_F(extended, nak_names_the_message_and_the_cause)
{
	u32 messages = 0;

	open_peer(FEATURE_RECOVERY);
	post_recv(weft, 1, region);
	for (u64 round = 0; round < 2; round++) {
		peer_send(peer, with_flags(write_segment(NO_BUFFER, NULL), DDP_WANT_ACK));
		peer_expect_control(peer, CONTROL_ACK, 0, ++messages);

		peer_send(peer,
			  write_segment(round ? slice(region, 1, SIZE) : remote, source.data));
		peer_expect_control(peer, CONTROL_NAK, round ? TERM_BOUNDS : TERM_INVALID_STAG,
				    ++messages);

		/* These are counted and numbered, but neither carried out nor answered. */
		peer_send(peer, with_flags(write_segment(region, source.data), DDP_WANT_ACK));
		peer_send(peer, long_send(FIRST_LONG_MSN + round, SIZE));
		peer_send(peer, read_segment(peer, source));
		messages += 3;
		send_control(CONTROL_RESUME, 0, 0);
		peer_expect_control(peer, CONTROL_ACK, 0, messages);
		expect_blank(region);
	}
	peer_send(peer, long_send(FIRST_LONG_MSN + 2, SIZE));
	expect_received(weft, 1, SIZE);
}

static void exchange_writes(u64 first_id, unsigned int count)
{
	for (u64 id = first_id; id < first_id + count; id++) {
		post_op(weft, id, IBV_WR_RDMA_WRITE, source, remote);
		peer_expect(peer, with_flags(write_segment(remote, source.data), DDP_WANT_ACK));
	}
}

TEST_F(extended, nak_from_the_peer)
{
	open_peer(FEATURE_RECOVERY);
	exchange_writes(1, 3);
	send_control(CONTROL_NAK, TERM_STAG_NOT_ASSOCIATED, 2);
	expect_done(weft, 1, IBV_WR_RDMA_WRITE);
	peer_expect_control(peer, CONTROL_RESUME, 0, 0);
	/* No buffer is given back until the peer has seen the end of all that was sent. */
	peer_expect_silence(peer);
	expect_nothing(weft);
	send_control(CONTROL_ACK, 0, 3);
	expect_halt(weft, 2, IBV_WC_REM_ACCESS_ERR, TERM_STAG_NOT_ASSOCIATED);
	expect_flushed(weft->send_cq, 3, 1);

	resume(weft);
	exchange_writes(4, 1);
	send_control(CONTROL_ACK, 0, 4);
	expect_done(weft, 4, IBV_WR_RDMA_WRITE);
}

/* Over veth, a page that was sent by reference would now lie in this program's socket. */
TEST_F(extended, peer_that_acknowledges_unread_gets_no_later_bytes)
{
	for (int role = 0; role < ROLE_COUNT; role++) {
		struct buffer message, sent, sink = remote;

		open_peer(FEATURE_RECOVERY);
		sink.size = 32 * KIB;
		message = random_buffer(weft->pd, sink.size, 0);
		sent = blank_buffer(weft->pd, sink.size, 0);
		memcpy(sent.data, message.data, sink.size);
		post_op(weft, 1, IBV_WR_RDMA_WRITE, message, sink);
		wait_readable(peer->fd, "the Write");
		settle();
		send_control(CONTROL_ACK, 0, 1);
		expect_done(weft, 1, IBV_WR_RDMA_WRITE);
		memset(message.data, 0, message.size);
		peer_expect(peer, with_flags(write_segment(sink, sent.data), DDP_WANT_ACK));
	}
}

TEST_F(extended, verdicts_cannot_go_back_or_ahead)
{
	static const u32 verdicts[][2] = {
		{ CONTROL_ACK, 0 }, { CONTROL_ACK, 3 }, { CONTROL_NAK, 1 }, { CONTROL_NAK, 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++) {
		open_peer(FEATURE_RECOVERY);
		exchange_writes(1, 2);
		send_control(CONTROL_ACK, 0, 1);
		expect_done(weft, 1, IBV_WR_RDMA_WRITE);
		expect_fatal(verdicts[i][0] == CONTROL_ACK ? "an ACK" : "a NAK",
			     control_segment(peer, verdicts[i][0], TERM_BOUNDS, verdicts[i][1]),
			     TERM_UNSPECIFIED);
		expect_flushed(weft->send_cq, 2, 1);
	}
}

TEST_F(extended, e_bit_from_the_peer)
{
	struct read_request read;
	struct segment segment;

	open_peer(FEATURE_RECOVERY);
	post_recv(weft, 1, region);
	segment = long_send(FIRST_LONG_MSN, 10);
	segment.ddp &= ~DDP_LAST;
	peer_send(peer, segment);
	segment = with_flags(long_segment(OP_SEND, FIRST_LONG_MSN), DDP_FAILED | DDP_WANT_ACK);
	segment.offset = 10;
	peer_send(peer, segment);
	expect_completion(weft->recv_cq, 1, IBV_WC_REM_ABORT_ERR);
	peer_expect_control(peer, CONTROL_ACK, 0, 1);
	post_recv(weft, 2, region);
	peer_send(peer, long_send(FIRST_LONG_MSN + 1, SIZE));
	expect_received(weft, 2, SIZE);

	doing("a Read Response");
	post_op(weft, 3, IBV_WR_RDMA_READ, region, remote);
	read = peer_receive(peer).read;
	segment = response_segment(read, source.data);
	peer_send(peer, part_of(segment, 0, 10));
	peer_send(peer, with_flags(part_of(segment, 10, 10), DDP_FAILED | DDP_LAST));
	peer_expect_control(peer, CONTROL_RESUME, 0, 0);
	send_control(CONTROL_ACK, 0, 1);
	recover_from(weft, 3, IBV_WC_REM_ACCESS_ERR, TERM_READ_INVALID_STAG);
}

TEST_HARNESS_MAIN
