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

static void allow(unsigned int seconds)
{
	set_patience(seconds + PATIENCE_SECONDS);
}

/* The transport sees nothing more on this socket, as if its host had lost power. */
static void deafen(int fd)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog program = { .len = 1, .filter = &drop };

	must(setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program,
			sizeof(program)));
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

static void vanish(enum role role, bool busy)
{
	struct peer *peer = peer_create(role);
	struct end *weft = &peer->weft;

	peer_connect(peer);
	peer_drive(peer, 100);
	deafen(peer->fd);
	post_recv(weft, 1, NO_BUFFER);
	if (busy)
		post_send(weft, 1, blank_buffer(weft->pd, 16 * MIB, 0));
	allow(SILENCE_LIMIT);
	expect_broken(weft, IBV_EVENT_QP_FATAL);
	expect_flushed(weft->recv_cq, 1, 1);
	expect_flushed(weft->send_cq, 1, busy);
	peer_destroy(peer);
}

TEST_F(pair, idle_peer_vanishes)
{
	vanish(WEFT_RESPONDS, false);
}

TEST_F(pair, peer_vanishes_in_mid_transfer)
{
	vanish(WEFT_INITIATES, true);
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

/* A peer that is there is not given up, be it idle or with its window shut. */
TEST_F(pair, patience_outlasts_every_limit)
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
	expect_received(server, 1, message.size);
	expect_done(client, 1, IBV_WR_SEND);
	expect_only(inbox, 0, message.data, message.size);
	expect_alive(&idle);
	pair_close(&idle);
}

TEST_HARNESS_MAIN
