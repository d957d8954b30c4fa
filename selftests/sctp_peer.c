// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What only a peer on SCTP can do, with weft in either role. The pair is a
 * bystander on the same links, which no fault may disturb.
 */
#include "lib/cycle.h"
#include "lib/fixture.h"
#include "lib/peer.h"

#define SIZE 100
#define LARGE_SIZE 60000
/* What weft holds of a connection's early messages. */
#define HELD_LIMIT (4 * MIB)
#define URGENT_TOTAL (128 * MIB)
#define GAP_SECONDS 30

static const u8 words[] = "private data";

static void speak_rfc_5043_only(struct peer *peer)
{
	peer->greeting = (struct greeting){ .key = peer->greeting.key, .revision = 1 };
}

static void expect_function(struct peer *peer, u16 function)
{
	if (peer->session.function != function)
		fail("weft greets with function %#x, not %#x", peer->session.function, function);
}

static void expect_working(struct peer *peer)
{
	peer_drive(peer, SIZE);
	peer_serve(peer, SIZE);
	peer_drive(peer, LARGE_SIZE);
	peer_serve(peer, LARGE_SIZE);
}

static void start_up(enum role role, int family, bool enhanced, u16 function)
{
	struct peer *peer = peer_create(role);
	struct greeting theirs;

	doing("%s, family %d", role_name(role), family);
	peer->family = family;
	if (!enhanced)
		speak_rfc_5043_only(peer);
	peer->greeting.data = words;
	peer->greeting.size = sizeof(words);
	peer->weft.offer.private_data = words + 1;
	peer->weft.offer.private_data_len = sizeof(words) - 1;
	theirs = peer_connect(peer);
	expect_function(peer, function);
	if (theirs.size != sizeof(words) - 1)
		fail("weft sent %zu bytes of private data", theirs.size);
	expect_working(peer);
	peer_destroy(peer);
}

TEST_F(pair, rfc_6581_start_up)
{
	start_up(WEFT_RESPONDS, AF_INET, true, SESSION_ENHANCED_ACCEPT);
	start_up(WEFT_RESPONDS, AF_INET6, true, SESSION_ENHANCED_ACCEPT);
	start_up(WEFT_INITIATES, AF_INET, true, SESSION_ENHANCED_INITIATE | SESSION_WEFT);
	bed_configure((struct settings){ .extensions = "off" });
	start_up(WEFT_INITIATES, AF_INET6, true, SESSION_ENHANCED_INITIATE);
}

TEST_F(pair, rfc_5043_start_up)
{
	start_up(WEFT_RESPONDS, AF_INET, false, SESSION_ACCEPT);
	start_up(WEFT_INITIATES, AF_INET, false, SESSION_ENHANCED_INITIATE | SESSION_WEFT);
}

static void turn_away(struct peer *peer, bool with_terminate)
{
	if (with_terminate) {
		session_send_function(&peer->session, peer->fd, SESSION_TERMINATE);
		peer_expect_close(peer);
	}
	peer_hang_up(peer);
}

static struct peer *await_second_request(bool with_terminate)
{
	struct peer *peer = peer_create(WEFT_INITIATES);
	struct greeting again;

	doing("turned away by a %s", with_terminate ? "Terminate" : "close");
	peer->weft.offer.private_data = words;
	peer->weft.offer.private_data_len = sizeof(words);
	peer_await_request(peer);
	turn_away(peer, with_terminate);
	again = peer_take_request(peer);
	expect_function(peer, SESSION_INITIATE);
	expect_same(again.data, words, sizeof(words));
	return peer;
}

TEST_F(pair, asks_again_plainly)
{
	for (int with_terminate = 0; with_terminate < 2; with_terminate++) {
		struct peer *peer = await_second_request(with_terminate);

		speak_rfc_5043_only(peer);
		peer_queue_greeting(peer);
		expect_cm_event(&peer->weft, RDMA_CM_EVENT_ESTABLISHED);
		peer_serve(peer, SIZE);
		peer_drive(peer, SIZE);
		peer_destroy(peer);
	}
}

TEST_F(pair, does_not_ask_a_third_time)
{
	struct peer *peer = await_second_request(true);

	turn_away(peer, true);
	expect_connect_failure(&peer->weft);
	settle();
	EXPECT_FALSE(is_readable(peer->listening));
	peer_destroy(peer);
}

TEST_F(pair, peer_rejects)
{
	struct peer *peer = peer_create(WEFT_INITIATES);

	peer_await_request(peer);
	peer->greeting.flags |= MPA_REJECT;
	peer->greeting.data = words;
	peer->greeting.size = sizeof(words);
	peer_queue_greeting(peer);
	expect_private_data(expect_cm_event(&peer->weft, RDMA_CM_EVENT_REJECTED), words,
			    sizeof(words));
	peer_expect_close(peer);
	peer_destroy(peer);
}

TEST_F(pair, weft_rejects)
{
	struct peer *peer = peer_create(WEFT_RESPONDS);

	peer_request(peer);
	must(rdma_reject(peer->weft.id, words, sizeof(words)));
	expect_same(peer_take_reply(peer).data, words, sizeof(words));
	expect_function(peer, SESSION_ENHANCED_REJECT);
	peer_expect_close(peer);
	peer_destroy(peer);
}

static void send_as(struct peer *peer, u16 ssn, struct segment segment)
{
	u16 next = peer->session.sent;

	peer->session.sent = ssn;
	peer_send(peer, segment);
	peer->session.sent = next;
}

TEST_F(pair, data_overtakes_the_accept)
{
	struct peer *peer = peer_create(WEFT_INITIATES);
	struct end *weft = &peer->weft;
	struct buffer inbox;

	peer_await_request(peer);
	inbox = blank_buffer(weft->pd, SIZE, ALL_RIGHTS);
	post_recv(weft, 1, inbox);
	send_as(peer, 1, untagged_segment(peer, OP_SEND, words, sizeof(words)));
	settle();
	expect_nothing(weft);
	expect_blank(inbox);

	peer_queue_greeting(peer);
	peer->session.sent++;
	expect_cm_event(weft, RDMA_CM_EVENT_ESTABLISHED);
	expect_received(weft, 1, sizeof(words));
	expect_only(inbox, 0, words, sizeof(words));
	peer_expect_ready(peer);
	expect_working(peer);
	peer_destroy(peer);
}

static void expect_turned_away(struct peer *peer, struct listener *listener)
{
	peer_expect_close(peer);
	if (is_readable(listener->events->fd))
		fail("the listener heard of it");
	peer_destroy(peer);
	connection_cycle(listener, 0, 0);
}

TEST_F(pair, data_may_not_overtake_the_initiate)
{
	struct peer *peer = peer_create(WEFT_RESPONDS);
	struct listener listener;

	listener_open(&listener, &server_host, AF_INET);
	peer_dial(peer, listener.address);
	send_as(peer, 1, write_segment(NO_BUFFER, NULL));
	expect_turned_away(peer, &listener);
}

TEST_F(pair, wrong_adaptation)
{
	static const u32 codes[] = { 0, 2, DDP_ADAPTATION << 24 };
	static const u8 initiate[] = { 0, SESSION_INITIATE };
	struct listener listener;

	pair_connect(&pair);
	listener_open(&listener, &server_host, AF_INET);
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		struct peer *caller = peer_create(WEFT_RESPONDS);
		struct peer *called = peer_create(WEFT_INITIATES);

		doing("code %#x", codes[i]);
		caller->session.adaptation = codes[i];
		peer_dial(caller, listener.address);
		session_try_send(&caller->session, caller->fd, PPID_CONTROL, initiate,
				 sizeof(initiate));
		expect_turned_away(caller, &listener);

		called->session.adaptation = codes[i];
		end_resolve(&called->weft, peer_listen(called));
		end_connect(&called->weft);
		EXPECT_EQ(-EPROTO,
			  expect_cm_event(&called->weft, RDMA_CM_EVENT_CONNECT_ERROR).status);
		peer_destroy(called);
	}
	expect_alive(&pair);
}

/* Early placement is an extension, so a plain peer's segments wait for their turn. */
TEST_F(pair, segments_in_reverse)
{
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct peer *peer = peer_create(role);
		struct buffer message, inbox;
		struct segment send;

		peer_connect(peer);
		message = random_buffer(peer->weft.pd, 10 * SIZE, 0);
		inbox = blank_buffer(peer->weft.pd, message.size, ALL_RIGHTS);
		send = untagged_segment(peer, OP_SEND, message.data, message.size);
		post_recv(&peer->weft, 1, inbox);
		for (int i = 9; i > 0; i--)
			send_as(peer, peer->session.sent + i,
				part_of(send, i * SIZE, (i + 1) * SIZE));
		settle();
		expect_blank(inbox);
		peer_send(peer, part_of(send, 0, SIZE));
		peer->session.sent += 9;
		expect_received(&peer->weft, 1, message.size);
		expect_only(inbox, 0, message.data, message.size);
		peer_drive(peer, SIZE);
		peer_destroy(peer);
	}
}

static void send_after_a_gap(struct peer *peer, struct buffer target, size_t count)
{
	static const u8 zeros[LARGE_SIZE];

	for (size_t i = 1; i <= count; i++)
		send_as(peer, peer->session.sent + i, write_segment(target, zeros));
}

/* Twice, since what is delivered must stop counting. */
TEST_F(pair, early_messages_within_the_limits)
{
	struct peer *peer = peer_create(WEFT_RESPONDS);
	size_t count = HELD_LIMIT / (64 * KIB) - 1;
	struct buffer target;

	peer_connect(peer);
	target = blank_buffer(peer->weft.pd, LARGE_SIZE, ALL_RIGHTS);
	for (int round = 0; round < 2; round++) {
		struct counter placed = watch(peer->weft.host, "rx_placed_bytes");

		send_after_a_gap(peer, target, count);
		peer_send(peer, write_segment(NO_BUFFER, NULL));
		peer->session.sent += count;
		expect_growth(placed, count * LARGE_SIZE);
	}
	send_as(peer, peer->session.sent + SSN_WINDOW - 1, write_segment(NO_BUFFER, NULL));
	expect_working(peer);
	peer_destroy(peer);
}

static void try_fault(void (*commit)(struct peer *peer, struct buffer target))
{
	pair_connect(&pair);
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct peer *peer = peer_create(role);
		struct counter errors = watch(peer->weft.host, "rx_protocol_errors");
		struct buffer target;

		doing("%s", role_name(role));
		peer_connect(peer);
		peer_drive(peer, SIZE);
		target = blank_buffer(peer->weft.pd, LARGE_SIZE, ALL_RIGHTS);
		post_recv(&peer->weft, 1, NO_BUFFER);
		commit(peer, target);
		if (terminate_cause(peer_receive(peer)) != TERM_DDP_CATASTROPHE)
			fail("the Terminate has another cause");
		peer_expect_close(peer);
		expect_broken(&peer->weft, IBV_EVENT_QP_REQ_ERR);
		expect_flushed(peer->weft.recv_cq, 1, 1);
		expect_growth(errors, 1);
		expect_blank(target);
		peer_destroy(peer);
		expect_alive(&pair);
	}
}

static struct segment small_write(struct buffer target)
{
	return write_segment(slice(target, 0, sizeof(words)), words);
}

static void send_with_ppid(struct peer *peer, u32 ppid, struct segment segment)
{
	size_t size = encode_frame(peer->out, &segment);

	if (!session_try_send(&peer->session, peer->fd, ppid, peer->out + LENGTH_FIELD_SIZE,
			      TAGGED_HEADER_SIZE + segment.size))
		fail("sending %zu bytes: %m", size);
}

static void send_unknown_ppid(struct peer *peer, struct buffer target)
{
	send_with_ppid(peer, PPID_CONTROL + 1, small_write(target));
}

static void send_segment_as_control(struct peer *peer, struct buffer target)
{
	send_with_ppid(peer, PPID_CONTROL, small_write(target));
}

static void send_too_long_a_message(struct peer *peer, struct buffer target)
{
	struct segment segment = small_write(target);

	encode_frame(peer->out, &segment);
	if (!session_try_send(&peer->session, peer->fd, PPID_SEGMENT, peer->out + LENGTH_FIELD_SIZE,
			      MAX_SEGMENT_SIZE + 1))
		fail("sending: %m");
}

static void repeat_old_number(struct peer *peer, struct buffer target)
{
	send_as(peer, peer->session.sent - 1, small_write(target));
}

static void repeat_early_number(struct peer *peer, struct buffer target)
{
	send_as(peer, peer->session.sent + 1, small_write(target));
	send_as(peer, peer->session.sent + 1, small_write(target));
}

static void leave_the_window(struct peer *peer, struct buffer target)
{
	send_as(peer, peer->session.sent + SSN_WINDOW, small_write(target));
}

static void send_too_much_early(struct peer *peer, struct buffer target)
{
	send_after_a_gap(peer, target, HELD_LIMIT / LARGE_SIZE + 1);
}

static void never_fill_the_gap(struct peer *peer, struct buffer target)
{
	send_as(peer, peer->session.sent + 1, small_write(target));
}

TEST_F(pair, a_gap_that_lasts)
{
	set_patience(2 * GAP_SECONDS);
	try_fault(never_fill_the_gap);
}

/* No gap lasts here: it is a Send with no buffer that keeps the rest from their turn. */
TEST_F_TIMEOUT(pair, holding_much_is_cut_short_when_all_hold_too_much, 600)
{
	struct counter errors = watch(&server_host, "rx_protocol_errors");
	size_t count = HELD_LIMIT / (64 * KIB) - 2;

	if (on_debug_kernel())
		SKIP(return, "this kernel's SCTP is too slow to fill the gap in time");
	for (size_t held = 0; held <= URGENT_TOTAL; held += count * 64 * KIB) {
		struct peer *peer = peer_create(WEFT_RESPONDS);

		peer_connect(peer);
		EXPECT_EQ(0, growth(errors));
		send_after_a_gap(peer, blank_buffer(peer->weft.pd, LARGE_SIZE, ALL_RIGHTS), count);
		peer_send(peer, untagged_segment(peer, OP_SEND, NULL, 0));
	}
	await_growth(errors, 1);
}

TEST_F(pair, unknown_ppid)
{
	try_fault(send_unknown_ppid);
}

TEST_F(pair, segment_with_the_control_ppid)
{
	try_fault(send_segment_as_control);
}

TEST_F(pair, too_long_a_message)
{
	try_fault(send_too_long_a_message);
}

TEST_F(pair, duplicate_of_a_delivered_ssn)
{
	try_fault(repeat_old_number);
}

TEST_F(pair, duplicate_of_an_early_ssn)
{
	try_fault(repeat_early_number);
}

TEST_F(pair, ssn_outside_the_window)
{
	try_fault(leave_the_window);
}

TEST_F(pair, too_many_early_messages)
{
	try_fault(send_too_much_early);
}

TEST_F(pair, terminate_waits_for_the_data_it_overtook)
{
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct peer *peer = peer_create(role);
		u16 gap;

		peer_connect(peer);
		post_recv(&peer->weft, 1, NO_BUFFER);
		gap = peer->session.sent++;
		session_send_function(&peer->session, peer->fd, SESSION_TERMINATE);
		settle();
		expect_nothing(&peer->weft);
		send_as(peer, gap, untagged_segment(peer, OP_SEND, NULL, 0));
		expect_received(&peer->weft, 1, 0);
		peer_expect_close(peer);
		expect_disconnected(&peer->weft);
		peer_destroy(peer);
	}
}

TEST_F(pair, disconnect_terminates_the_session)
{
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct peer *peer = peer_create(role);

		peer_connect(peer);
		must(rdma_disconnect(peer->weft.id));
		EXPECT_TRUE(session_skip_terminate(&peer->session, peer->fd));
		peer_expect_close(peer);
		expect_disconnected(&peer->weft);
		peer_destroy(peer);
	}
}

TEST_F(pair, association_ends_under_the_session)
{
	for (int abort = 0; abort < 2; abort++) {
		struct peer *peer = peer_create(WEFT_RESPONDS);
		struct linger linger = { .l_onoff = abort };

		peer_connect(peer);
		peer_drive(peer, SIZE);
		must(setsockopt(peer->fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
		peer_hang_up(peer);
		expect_broken(&peer->weft, IBV_EVENT_QP_FATAL);
		peer_destroy(peer);
	}
}

TEST_HARNESS_MAIN
