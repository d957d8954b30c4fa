// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a greedy peer can make weft hold is bounded, and others go on being served. */
#include <stdatomic.h>
#include <sys/mman.h>

#include "lib/cycle.h"
#include "lib/fixture.h"
#include "lib/peer.h"
#include "lib/rendezvous.h"
#include "lib/sweep.h"

/* The driver's limits. */
#define HALF_OPEN_LIMIT 1024
#define REJECTED_LIMIT 64

#define EXCESS 16
#define SHORT_BACKLOG 4
/* More than both ends' sockets can hold. */
#define BUFFERED_LIMIT (16 * MIB)
#define SEND_SIZE (16 * KIB)
/* In a second. A quiet machine runs a few dozen work items, and one that spins thousands. */
#define QUIET_WORK 500

static struct peer **dial_crowd_at(union address address, size_t count)
{
	struct peer **crowd = must_get(calloc(count, sizeof(*crowd)));

	allow_descriptors(2 * count + 100);
	for (size_t i = 0; i < count; i++) {
		crowd[i] = peer_create(WEFT_RESPONDS);
		peer_dial(crowd[i], address);
	}
	return crowd;
}

static struct peer **dial_crowd(struct listener *listener, size_t count)
{
	listener_open(listener, &server_host, AF_INET);
	return dial_crowd_at(listener->address, count);
}

/* There is no waiting for the close, since a timeout would bring it too. */
TEST_F(pair, the_oldest_half_open_connections_make_way)
{
	struct listener listener;
	struct peer **crowd = dial_crowd(&listener, HALF_OPEN_LIMIT + EXCESS);

	connection_cycle(&listener, 0, 0);
	settle();
	for (size_t i = 0; i < EXCESS; i++)
		EXPECT_TRUE(is_readable(crowd[i]->fd));
	EXPECT_FALSE(is_readable(crowd[HALF_OPEN_LIMIT + EXCESS - 1]->fd));
}

TEST_F(pair, a_crowd_at_the_rendezvous_keeps_nobody_out)
{
	create_qp(client, server);
	create_qp(server, client);
	to_rtr(server, client);
	dial_crowd_at(host_address(&server_host, AF_INET, RENDEZVOUS_PORT),
		      HALF_OPEN_LIMIT + EXCESS);
	to_rtr(client, server);
	to_rts(client, 0, FOR_EVER);
	expect_transfer(client, server, IBV_WR_SEND, SEND_SIZE);
}

/* A socket that weft still holds swallows a byte; one that it has released answers with a reset. */
TEST_F(pair, few_rejected_peers_are_waited_for)
{
	size_t count = REJECTED_LIMIT + EXCESS, held = 0;
	struct listener listener;
	struct peer **crowd;

	/* Over SCTP the peer's kernel finishes the close, so its program cannot put that off. */
	setenv("WEFT_TRANSPORT", "tcp", true);
	bed_reset();
	crowd = dial_crowd(&listener, count);
	for (size_t i = 0; i < count; i++) {
		crowd[i]->greeting.flags |= MPA_MARKERS;
		peer_queue_greeting(crowd[i]);
		peer_flush(crowd[i]);
	}
	for (size_t i = 0; i < count; i++)
		ASSERT_TRUE(peer_take_reply(crowd[i]).flags & MPA_REJECT);
	connection_cycle(&listener, 0, 0);
	for (size_t i = 0; i < count; i++)
		send(crowd[i]->fd, "", 1, MSG_NOSIGNAL);
	settle();
	for (size_t i = 0; i < count; i++)
		held += send(crowd[i]->fd, "", 1, MSG_NOSIGNAL) == 1;
	EXPECT_LE(held, REJECTED_LIMIT);
}

static size_t count_answered(struct peer **crowd, size_t count)
{
	size_t answered = 0;

	for (size_t i = 0; i < count; i++)
		answered += is_readable(crowd[i]->fd);
	return answered;
}

TEST_F(pair, requests_beyond_the_backlog_are_rejected)
{
	size_t count = SHORT_BACKLOG + EXCESS;
	struct listener listener;
	struct wait wait = {};
	struct peer **crowd;

	listener_bind(&listener, &server_host, AF_INET);
	must(rdma_listen(listener.id, SHORT_BACKLOG));
	crowd = dial_crowd_at(listener.address, count);
	for (size_t i = 0; i < count; i++) {
		peer_queue_greeting(crowd[i]);
		peer_flush(crowd[i]);
	}
	while (count_answered(crowd, count) < EXCESS)
		keep_waiting(&wait, "the rejections");
	settle();
	ASSERT_EQ(EXCESS, count_answered(crowd, count));
	for (size_t i = 0; i < count; i++)
		if (is_readable(crowd[i]->fd))
			EXPECT_TRUE(peer_take_reply(crowd[i]).flags & MPA_REJECT);
	for (size_t i = 0; i < SHORT_BACKLOG; i++)
		must(rdma_destroy_id(next_cm_event(listener.events).id));
	connection_cycle(&listener, 0, 0);
}

static struct peer *connected_peer(void)
{
	struct peer *peer = peer_create(WEFT_RESPONDS);

	peer_connect(peer);
	return peer;
}

/* Not by perf_event_open(): lockdep would tie its locks to those of a later NVMe reset. */
static u64 work_items_in_a_second(void)
{
	FILE *output = must_get(popen("set -e; cd /sys/kernel/tracing/instances\n"
		"mkdir flood; trap 'rmdir flood' EXIT\n"
		"echo 1 >flood/events/workqueue/workqueue_execute_start/enable\n"
		"sleep 1; echo 0 >flood/tracing_on; cat flood/per_cpu/*/stats", "r"));
	unsigned int entries, sum = 0;
	char line[80];

	while (fgets(line, sizeof(line), output))
		if (sscanf(line, "entries: %u", &entries) == 1)
			sum += entries;
	must(pclose(output));
	return sum;
}

/* A peer that is stuck costs no CPU. Earlier tests may still be cleared away at first. */
static void expect_quiet(void)
{
	struct wait wait = {};

	while (work_items_in_a_second() > QUIET_WORK)
		keep_waiting(&wait, "the workers to rest");
}

TEST_F(pair, a_peer_that_never_reads_gets_a_socket_s_worth)
{
	struct counter copied = watch(&server_host, "tx_copied_bytes");
	struct peer *peer = connected_peer();
	struct buffer source = blank_buffer(peer->weft.pd, BUFFERED_LIMIT / 2, ALL_RIGHTS);
	u64 before, now;

	for (int i = 0; i < PEER_READ_DEPTH; i++)
		peer_send(peer, read_segment(peer, source));
	now = await_growth(copied, 1);
	do {
		before = now;
		settle();
		now = growth(copied);
	} while (now != before);
	EXPECT_LT(now, BUFFERED_LIMIT);
	expect_quiet();
	pair_connect(&pair);
	expect_alive(&pair);
	EXPECT_LT(growth(copied), BUFFERED_LIMIT);
}

/* Repeats @deed in a child, and counts in *@deeds. */
static pid_t keep_doing(void (*deed)(struct peer *, struct buffer), struct peer *peer,
			struct buffer buffer, atomic_uint **deeds)
{
	pid_t child;

	*deeds = map_memory(sizeof(**deeds), MAP_SHARED);
	child = must_open(fork());
	while (!child) {
		deed(peer, buffer);
		++**deeds;
	}
	return child;
}

static void await_deed(const atomic_uint *deeds)
{
	unsigned int before = *deeds;
	struct wait wait = {};

	while (*deeds == before)
		keep_waiting(&wait, "the peer to get on");
}

static void send_one(struct peer *peer, struct buffer message)
{
	peer_send(peer, untagged_segment(peer, OP_SEND, message.data, message.size));
}

TEST_F(pair, sends_with_no_buffer_fill_a_socket_and_no_more)
{
	struct counter waits = watch(&server_host, "rx_buffer_waits");
	struct peer *peer = connected_peer();
	struct buffer message = random_buffer(peer->weft.pd, SEND_SIZE, 0);
	struct buffer inbox = blank_buffer(peer->weft.pd, SEND_SIZE, ALL_RIGHTS);
	unsigned int before;
	atomic_uint *sends;
	pid_t sender = keep_doing(send_one, peer, message, &sends);

	await_growth(waits, 1);
	do {
		before = *sends;
		ASSERT_LT(before * SEND_SIZE, BUFFERED_LIMIT);
		settle();
	} while (*sends != before);
	expect_quiet();
	pair_connect(&pair);
	expect_alive(&pair);
	EXPECT_LT(*sends * SEND_SIZE, BUFFERED_LIMIT);

	/* None of them was dropped. */
	for (unsigned int i = 0; i < before; i++) {
		post_recv(&peer->weft, i, inbox);
		expect_received(&peer->weft, i, SEND_SIZE);
	}
	expect_only(inbox, 0, message.data, SEND_SIZE);
	kill_child(sender);
}

static void read_once_more(struct peer *peer, struct buffer source)
{
	while (!(peer_receive(peer).ddp & DDP_LAST))
		;
	peer_send(peer, read_segment(peer, source));
}

TEST_F(pair, a_flood_of_reads_starves_nobody)
{
	struct peer *peer = connected_peer();
	struct buffer source = blank_buffer(peer->weft.pd, 256 * KIB, ALL_RIGHTS);
	atomic_uint *reads;
	pid_t reader;

	for (int i = 0; i < PEER_READ_DEPTH; i++)
		peer_send(peer, read_segment(peer, source));
	reader = keep_doing(read_once_more, peer, source, &reads);
	await_deed(reads);
	pair_connect(&pair);
	sweep_mixed(&pair);
	await_deed(reads);
	kill_child(reader);
}

TEST_HARNESS_MAIN
