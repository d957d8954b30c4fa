// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Peers that fall silent. timeouts_test.sh runs these tests side by side. */
#include <linux/filter.h>

#include "lib/cycle.h"
#include "lib/fixture.h"
#include "lib/peer.h"

/* The driver's limits, in seconds. */
#define CONNECT_LIMIT 10
#define REQUEST_LIMIT 10
#define REPLY_LIMIT 20
#define READY_LIMIT 10
#define SILENCE_LIMIT 30
#define CLOSE_LIMIT 3
/* perftest's ACK timeout, and the seconds that it comes to. */
#define HASTY 14
#define HASTY_LIMIT 3

static void allow(unsigned int seconds)
{
	set_patience(seconds + PATIENCE_SECONDS);
}

/* The socket loses each packet that is longer. */
static void pass_up_to(int fd, u32 bytes)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, bytes, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, 0),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
	};
	struct sock_fprog program = { .len = ARRAY_SIZE(code), .filter = code };

	must(setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program,
			sizeof(program)));
}

/* The transport sees nothing more on this socket, as if its host had lost power. */
static void deafen(int fd)
{
	pass_up_to(fd, 0);
}

TEST_F(pair, no_answer_to_syn)
{
	struct peer *peer = peer_create(WEFT_INITIATES);

	end_resolve(client, peer_listen(peer));
	deafen(peer->listening);
	end_connect(client);
	allow(CONNECT_LIMIT);
	expect_cm_event(client, RDMA_CM_EVENT_UNREACHABLE);
}

/* Each byte comes well within the limit, but the limit is on the whole request. */
static void dribble(struct peer *peer)
{
	static const u8 data[MAX_PRIVATE_DATA];
	struct wait wait = {};

	peer->greeting.data = data;
	peer->greeting.size = sizeof(data);
	peer_queue_greeting(peer);
	for (u8 *next = peer->out; !is_readable(peer->fd); next++) {
		keep_waiting(&wait, "weft to give up");
		send(peer->fd, next, 1, MSG_NOSIGNAL);
		sleep(1);
	}
}

TEST_F(pair, no_request)
{
	struct peer *mute = peer_create(WEFT_RESPONDS);
	struct peer *slow = peer_create(WEFT_RESPONDS);
	struct listener listener;

	listener_open(&listener, &server_host, AF_INET);
	peer_dial(mute, listener.address);
	peer_dial(slow, listener.address);
	/* They hold up nobody else. */
	connection_cycle(&listener, 0, 0);
	allow(REQUEST_LIMIT);
	if (!over_sctp())
		dribble(slow);
	peer_expect_close(mute);
	peer_expect_close(slow);
	EXPECT_FALSE(is_readable(listener.events->fd));
}

TEST_F(pair, no_ready_signal)
{
	struct peer *peer = peer_create(WEFT_RESPONDS);

	peer_get_accepted(peer);
	expect_cm_event(&peer->weft, RDMA_CM_EVENT_ESTABLISHED);
	post_send(&peer->weft, 1, NO_BUFFER);
	allow(READY_LIMIT);
	peer_expect_close(peer);
	expect_ended(&peer->weft);
	expect_flushed(peer->weft.send_cq, 1, 1);
	peer_destroy(peer);
}

TEST_F(pair, accept_comes_too_late)
{
	struct peer *peer = peer_create(WEFT_RESPONDS);

	peer_request(peer);
	allow(REPLY_LIMIT);
	peer_expect_close(peer);
	EXPECT_NE(0, rdma_accept(peer->weft.id, &peer->weft.offer));
	EXPECT_EQ(ECONNRESET, errno);
	peer_destroy(peer);
}

TEST_F(pair, no_reply)
{
	struct peer *peer = peer_create(WEFT_INITIATES);

	peer_await_request(peer);
	allow(REPLY_LIMIT);
	expect_cm_event(&peer->weft, RDMA_CM_EVENT_UNREACHABLE);
	peer_expect_close(peer);
	peer_destroy(peer);
}

static void vanish(enum role role, bool busy, bool hasty)
{
	struct peer *peer = peer_create(role);
	struct end *weft = &peer->weft;

	weft->ack_timeout = hasty ? HASTY : 0;
	peer_connect(peer);
	peer_drive(peer, 100);
	deafen(peer->fd);
	post_recv(weft, 1, NO_BUFFER);
	if (busy)
		post_send(weft, 1, blank_buffer(weft->pd, 16 * MIB, 0));
	allow(hasty ? HASTY_LIMIT : SILENCE_LIMIT);
	expect_broken(weft, IBV_EVENT_QP_FATAL);
	expect_flushed(weft->recv_cq, 1, 1);
	expect_flushed(weft->send_cq, 1, busy);
	peer_destroy(peer);
}

TEST_F(pair, idle_peer_vanishes)
{
	vanish(WEFT_RESPONDS, false, false);
}

TEST_F(pair, peer_vanishes_in_mid_transfer)
{
	vanish(WEFT_INITIATES, true, false);
}

TEST_F(pair, ack_timeout_finds_a_vanished_peer_sooner)
{
	vanish(WEFT_INITIATES, true, true);
}

TEST_F(pair, ack_timeout_spares_a_peer_that_is_heard)
{
	struct peer *peer = peer_create(WEFT_INITIATES);
	struct end *weft = &peer->weft;
	struct buffer message, sink;

	weft->ack_timeout = HASTY;
	peer_connect(peer);
	message = random_buffer(weft->pd, 1000, 0);
	sink = blank_buffer(weft->pd, 1, ALL_RIGHTS);
	pass_up_to(peer->fd, message.size);
	post_send(weft, 1, message);
	for (int i = 0; i < 4 * (HASTY_LIMIT + 2); i++) {
		peer_send(peer, write_segment(sink, message.data));
		usleep(250000);
	}
	pass_up_to(peer->fd, UINT32_MAX);
	peer_expect_send(peer, message);
	expect_done(weft, 1, IBV_WR_SEND);
	peer_destroy(peer);
}

/* The peer's host still answers whatever is small, such as a heartbeat. */
TEST_F(pair, path_that_loses_large_packets_is_given_up)
{
	struct peer *peer = peer_create(WEFT_INITIATES);
	struct end *weft = &peer->weft;

	peer_connect(peer);
	pass_up_to(peer->fd, 1000);
	post_send(weft, 1, blank_buffer(weft->pd, 1000, 0));
	expect_done(weft, 1, IBV_WR_SEND);
	allow(SILENCE_LIMIT);
	expect_broken(weft, IBV_EVENT_QP_FATAL);
	peer_destroy(peer);
}

/* Some of these leave a tail in the sender's socket, and others fill that too. */
TEST_F(pair, ack_timeout_spares_a_peer_whose_window_was_shut)
{
	struct buffer messages[8];
	struct pair pairs[ARRAY_SIZE(messages)];

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		pair_init(&pairs[i]);
		pairs[i].client.ack_timeout = HASTY;
		pair_connect(&pairs[i]);
		messages[i] = random_buffer(pairs[i].client.pd, (i + 2) * MIB / 2, 0);
		post_send(&pairs[i].client, 1, messages[i]);
	}
	sleep(2 * HASTY_LIMIT);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct end *receiver = &pairs[i].server;
		struct buffer inbox = blank_buffer(receiver->pd, messages[i].size, ALL_RIGHTS);

		post_recv(receiver, 1, inbox);
		expect_received(receiver, 1, inbox.size);
		expect_done(&pairs[i].client, 1, IBV_WR_SEND);
		expect_only(inbox, 0, messages[i].data, inbox.size);
		expect_alive(&pairs[i]);
		pair_close(&pairs[i]);
	}
}

TEST_F(pair, close_is_not_answered)
{
	struct peer *peer = peer_create(WEFT_INITIATES);

	peer_connect(peer);
	must(rdma_disconnect(peer->weft.id));
	allow(CLOSE_LIMIT);
	expect_ended(&peer->weft);
	peer_expect_close(peer);
	peer_destroy(peer);
}

TEST_F(pair, waiting_send_does_not_hide_a_close)
{
	pair_connect(&pair);
	block(client);
	must(rdma_disconnect(client->id));
	allow(CLOSE_LIMIT);
	expect_ended(server);
	expect_ended(client);
}

/* A slow machine may take long over the whole, but must not stall. */
static void await_each_mebibyte(struct buffer inbox, struct buffer message)
{
	for (size_t at = 0; at < message.size; at += MIB) {
		struct wait wait = {};

		while (memcmp(inbox.data + at, message.data + at, sizeof(u64)))
			keep_waiting(&wait, "byte %zu", at);
	}
}

/* A peer that is there is not given up, be it idle or with its window shut. */
TEST_F_TIMEOUT(pair, patience_outlasts_every_limit, 600)
{
	struct buffer message, inbox;
	struct pair idle;

	pair_open(&idle);
	pair_connect(&pair);
	message = random_buffer(client->pd, 16 * MIB, 0);
	inbox = blank_buffer(server->pd, message.size, ALL_RIGHTS);
	post_send(client, 1, message);
	sleep(SILENCE_LIMIT + 3);

	expect_nothing(client);
	post_recv(server, 1, inbox);
	await_each_mebibyte(inbox, message);
	expect_received(server, 1, message.size);
	expect_done(client, 1, IBV_WR_SEND);
	expect_only(inbox, 0, message.data, message.size);
	expect_alive(&idle);
	pair_close(&idle);
}

TEST_HARNESS_MAIN
