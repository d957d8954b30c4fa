// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Greetings and frames that come out of state, or cut short, on either transport. */
#include "lib/cycle.h"
#include "lib/fixture.h"
#include "lib/peer.h"

#define SIZE 100
/* Over TCP a greeting reads as the start of a frame of nearly this length. */
#define FILLER_SIZE 20000

static const u8 zeros[70000];

static struct peer *awaiting_a_decision(void)
{
	struct peer *peer = peer_create(WEFT_RESPONDS);

	peer_request(peer);
	return peer;
}

static struct buffer write_too_soon(struct peer *peer)
{
	struct buffer target = blank_buffer(peer->weft.pd, SIZE, ALL_RIGHTS);

	peer_signal_ready(peer);
	peer_send(peer, write_segment(target, zeros));
	settle();
	expect_blank(target);
	expect_nothing(&peer->weft);
	return target;
}

TEST_F(pair, frames_wait_for_the_accept)
{
	struct peer *peer = awaiting_a_decision();
	struct buffer target = write_too_soon(peer);

	end_accept(&peer->weft);
	peer_take_reply(peer);
	expect_cm_event(&peer->weft, RDMA_CM_EVENT_ESTABLISHED);
	peer_drive(peer, SIZE);
	expect_only(target, 0, zeros, SIZE);
	peer_destroy(peer);
}

TEST_F(pair, frames_before_a_reject_have_no_effect)
{
	struct peer *peer = awaiting_a_decision();
	struct buffer target = write_too_soon(peer);

	must(rdma_reject(peer->weft.id, NULL, 0));
	EXPECT_TRUE(peer_take_reply(peer).flags & MPA_REJECT);
	peer_expect_close(peer);
	expect_blank(target);
	peer_destroy(peer);
}

static struct buffer greet_again(struct peer *peer)
{
	struct buffer target = blank_buffer(peer->weft.pd, FILLER_SIZE, ALL_RIGHTS);

	post_recv(&peer->weft, 1, target);
	peer_queue_greeting(peer);
	peer_send(peer, write_segment(target, zeros));
	return target;
}

static void expect_terminated(struct peer *peer, struct buffer target)
{
	enum terminate_cause cause = terminate_cause(peer_receive(peer));

	if (cause != (over_sctp() ? TERM_DDP_CATASTROPHE : TERM_CRC))
		fail("the Terminate's cause is %#06x", cause);
	peer_expect_close(peer);
	expect_broken(&peer->weft, over_sctp() ? IBV_EVENT_QP_REQ_ERR : IBV_EVENT_QP_FATAL);
	expect_flushed(peer->weft.recv_cq, 1, 1);
	expect_blank(target);
	peer_destroy(peer);
}

TEST_F(pair, request_replayed_before_the_accept)
{
	struct peer *peer = awaiting_a_decision();
	struct buffer target = greet_again(peer);

	end_accept(&peer->weft);
	peer_take_reply(peer);
	expect_cm_event(&peer->weft, RDMA_CM_EVENT_ESTABLISHED);
	expect_terminated(peer, target);
}

TEST_F(pair, greeting_replayed_on_a_connection)
{
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct peer *peer = peer_create(role);

		doing("%s", role_name(role));
		peer_connect(peer);
		peer_drive(peer, SIZE);
		expect_terminated(peer, greet_again(peer));
	}
}

TEST_F(pair, frames_after_a_disconnect_have_no_effect)
{
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct peer *peer = peer_create(role);
		struct buffer target;

		doing("%s", role_name(role));
		peer_connect(peer);
		target = blank_buffer(peer->weft.pd, SIZE, ALL_RIGHTS);
		post_recv(&peer->weft, 1, target);
		must(rdma_disconnect(peer->weft.id));
		expect_flushed(peer->weft.recv_cq, 1, 1);
		peer_queue(peer, write_segment(target, zeros));
		peer_queue(peer, untagged_segment(peer, OP_SEND, zeros, SIZE));
		peer_send(peer, tagged_segment(OP_READ_RESPONSE, target.rkey, 0, zeros, SIZE));
		peer_expect_close(peer);
		expect_disconnected(&peer->weft);
		expect_blank(target);
		peer_destroy(peer);
	}
}

/* An enhanced greeting has a function code, or MPA's header, and then one word. */
static size_t shortest_greeting(void)
{
	return (over_sctp() ? sizeof(u16) : MPA_HEADER_SIZE) + sizeof(u32);
}

static void send_control(struct peer *peer, u16 function, size_t size)
{
	static u8 message[sizeof(zeros)];

	message[0] = function >> 8;
	message[1] = function;
	if (!session_try_send(&peer->session, peer->fd, PPID_CONTROL, message, size))
		fail("sending %zu bytes: %m", size);
}

static void greet_in_part(struct peer *peer, size_t size)
{
	if (over_sctp()) {
		send_control(peer, peer->role == WEFT_RESPONDS ? SESSION_ENHANCED_INITIATE :
								 SESSION_ENHANCED_ACCEPT, size);
		return;
	}
	peer->queued = 0;
	peer_queue_greeting(peer);
	peer_send_part(peer, size);
	must(shutdown(peer->fd, SHUT_WR));
}

/* @greet(peer, @size) is no greeting, in either role. */
static void expect_turned_away(void (*greet)(struct peer *peer, size_t size), size_t size)
{
	struct peer *caller = peer_create(WEFT_RESPONDS), *called = peer_create(WEFT_INITIATES);
	struct listener listener;

	doing("%zu", size);
	listener_open(&listener, &server_host, AF_INET);
	peer_dial(caller, listener.address);
	greet(caller, size);
	peer_expect_close(caller);
	if (is_readable(listener.events->fd))
		fail("the listener heard of it");
	connection_cycle(&listener, 0, 0);
	listener_close(&listener);
	peer_destroy(caller);

	peer_await_request(called);
	greet(called, size);
	peer_expect_close(called);
	/* To weft a close is how a peer of revision 1 says so. */
	if (!over_sctp()) {
		peer_take_request(called);
		greet(called, size);
		peer_expect_close(called);
	}
	expect_connect_failure(&called->weft);
	peer_destroy(called);
}

TEST_F(pair, greeting_cut_at_every_byte)
{
	for (size_t size = 0; size < shortest_greeting(); size++)
		expect_turned_away(greet_in_part, size);
}

static void greet_with_function(struct peer *peer, size_t function)
{
	send_control(peer, function, shortest_greeting());
}

static void greet_with_half_a_number(struct peer *peer, size_t size)
{
	must_open(send(peer->fd, zeros, size, 0));
}

/* wire_startup.c has their like for MPA. */
TEST_F(pair, malformed_session_control)
{
	static const u16 functions[] = { 0, 8, 0xff, SESSION_WEFT | SESSION_INITIATE,
					 SESSION_WEFT | SESSION_ACCEPT, 0xffff };

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		expect_turned_away(greet_with_function, functions[i]);
	expect_turned_away(greet_with_half_a_number, 1);
	expect_turned_away(greet_in_part, sizeof(u16) + MPA_MAX_DATA + 1);
	expect_turned_away(greet_in_part, sizeof(zeros));
}

TEST_HARNESS_MAIN
