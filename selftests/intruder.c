// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Another user's process, which knows too much or dies at the worst moment. */
#include "lib/bystander.h"
#include "lib/fixture.h"
#include "lib/probe.h"
#include "lib/window.h"

#define KEYS 512
#define KILLS 12
#define DEPTH 8
#define MESSAGE_SIZE (40 * KIB)
/* About one connection's life. */
#define KILL_WITHIN_US (on_debug_kernel() ? 400000 : 50000)

static void try_keys(const struct loot *loot)
{
	struct buffer own, word = first_word(loot->secret);
	struct ibv_mw *window;
	struct ibv_mr stolen;

	pair_init_local(&pair);
	pair_connect_with(&pair, BOTH_FEATURES);
	own = blank_buffer(client->pd, 64, ATOMIC_RIGHTS);
	expect_refused(&pair, own, word, NOT_ASSOCIATED);

	post_op(client, 1, IBV_WR_RDMA_WRITE, word, blank_buffer(server->pd, 8, ALL_RIGHTS));
	recover_from(client, 1, IBV_WC_LOC_PROT_ERR, 0);
	post_op(client, 2, IBV_WR_RDMA_READ, first_word(loot->blank),
		random_buffer(server->pd, 8, ALL_RIGHTS));
	recover_from(client, 2, IBV_WC_LOC_PROT_ERR, 0);
	post_invalidate(client, 3, word.lkey);
	recover_from(client, 3, IBV_WC_LOC_PROT_ERR, 0);
	must(try_advertise(client, 4, word, IBV_ACCESS_REMOTE_READ, 0));
	recover_from(client, 4, IBV_WC_LOC_PROT_ERR, 0);

	window = must_get(ibv_alloc_mw(client->pd, IBV_MW_TYPE_1));
	stolen = *region_of(own);
	stolen.lkey = word.lkey;
	must(ibv_bind_mw(client->id->qp, window, &(struct ibv_mw_bind){
		5, IBV_SEND_SIGNALED, { &stolen, (uintptr_t)word.data, word.size, REMOTE_RIGHTS },
	}));
	recover_from(client, 5, IBV_WC_MW_BIND_ERR, 0);

	post_recv(server, 6, first_word(loot->blank));
	post_send(client, 7, random_buffer(client->pd, 8, 0));
	expect_completion(server->recv_cq, 6, IBV_WC_LOC_PROT_ERR);
}

TEST_F(pair, stolen_keys_are_useless)
{
	beside_bystander(&pair, try_keys);
}

static void try_qp(const struct loot *loot)
{
	struct listener listener;
	struct rdma_cm_id *id;

	pair_init_local(&pair);
	listener_open(&listener, &server_host, AF_INET);
	client->offer.qp_num = loot->idle_qp;
	end_find_route(client, listener.address);
	if (!rdma_connect(client->id, &client->offer) || errno != EINVAL)
		fail("connecting another user's QP: %m");

	end_close(client);
	end_resolve(client, listener.address);
	end_connect(client);
	id = next_cm_event(listener.events).id;
	server->offer.qp_num = loot->idle_qp;
	if (!rdma_accept(id, &server->offer) || errno != EINVAL)
		fail("accepting with another user's QP: %m");
	expect_connect_failure(client);
}

TEST_F(pair, another_user_s_qp_cannot_be_connected)
{
	beside_bystander(&pair, try_qp);
}

/* A counter, or a key used again, fails this. Chance does so once in 10^15 runs. */
TEST_F(pair, a_key_says_nothing_of_the_next)
{
	struct ibv_pd *pd = must_get(ibv_alloc_pd(host_context(&server_host)));
	unsigned int flips[32] = {};
	u32 last = 0;

	for (int i = 0; i < KEYS; i++) {
		struct buffer region = register_memory(pd, &last, sizeof(last), ALL_RIGHTS);

		for (size_t bit = 0; bit < ARRAY_SIZE(flips); bit++)
			flips[bit] += (region.rkey ^ last) >> bit & 1;
		last = region.rkey;
		deregister(pd, region);
	}
	for (size_t bit = 0; bit < ARRAY_SIZE(flips); bit++) {
		EXPECT_GT(flips[bit], KEYS * 3 / 10);
		EXPECT_LT(flips[bit], KEYS * 7 / 10);
	}
}

static u8 message[MESSAGE_SIZE];

/* Says so after each connection. */
static __noreturn void connect_for_ever(union address address, int progress)
{
	for (;;) {
		struct buffer local, remote;
		struct cm_event reply;

		end_resolve(client, address);
		local = register_memory(client->pd, message, sizeof(message), ALL_RIGHTS);
		end_connect(client);
		reply = expect_cm_event(client, RDMA_CM_EVENT_ESTABLISHED);
		memcpy(&remote, reply.data, sizeof(remote));
		for (int i = 0; i < DEPTH; i++)
			post_op(client, i, data_opcodes[i % DATA_OPCODES], local, remote);
		for (int i = 0; i < DEPTH; i++)
			expect_done(client, i, data_opcodes[i % DATA_OPCODES]);
		end_close(client);
		write_all(progress, "", 1);
	}
}

static void kill_clients(union address address)
{
	for (unsigned int round = 0; round < rounds(KILLS); round++) {
		int progress[2];
		pid_t victim;
		char byte;

		doing("victim %u", round);
		must(pipe(progress));
		victim = must_open(fork());
		if (!victim)
			connect_for_ever(address, progress[1]);
		read_all(progress[0], &byte, 1);
		usleep(below(KILL_WITHIN_US));
		kill_child(victim);
		close(progress[0]);
		close(progress[1]);
	}
}

/* However the client goes, each receive ends once, and what did arrive is whole. */
static void serve(struct listener *listener, struct buffer shared, struct buffer inbox)
{
	bool flushed = false;

	server->offer.private_data = &shared;
	server->offer.private_data_len = sizeof(shared);
	end_take_request(server, listener);
	for (int i = 0; i < DEPTH; i++)
		post_recv(server, i, slice(inbox, i * MESSAGE_SIZE, MESSAGE_SIZE));
	if (rdma_accept(server->id, &server->offer)) {
		move_to_error(server);
	} else {
		expect_cm_event(server, RDMA_CM_EVENT_ESTABLISHED);
		expect_ended(server);
	}
	for (u64 i = 0; i < DEPTH; i++) {
		struct ibv_wc wc = next_completion(server->recv_cq);

		flushed |= wc.status != IBV_WC_SUCCESS;
		if (wc.wr_id != i || (flushed && wc.status != IBV_WC_WR_FLUSH_ERR))
			fail("receive %llu gave %llu (%s)", i, (u64)wc.wr_id,
			     ibv_wc_status_str(wc.status));
		if (!flushed)
			expect_same(inbox.data + i * MESSAGE_SIZE, message, MESSAGE_SIZE);
	}
	expect_nothing(server);
	end_close(server);
	expect_only(shared, 0, message, MESSAGE_SIZE);
	expect_guards(inbox);
	fill_blank(inbox);
}

static void outlive_clients(const struct loot *)
{
	union address address = host_address(&server_host, AF_INET, fresh_port());
	struct buffer shared, inbox;
	struct listener listener;
	struct ibv_pd *pd;
	int ready[2];
	pid_t killer;
	char byte;

	pair_init_local(&pair);
	fill_random(message, sizeof(message));
	must(pipe(ready));
	/* Before verbs are used, so that each victim has a context of its own. */
	killer = must_open(fork());
	if (!killer) {
		read_all(ready[0], &byte, 1);
		kill_clients(address);
		_exit(KSFT_PASS);
	}
	must(try_listen(&listener, &server_host, address));
	pd = must_get(ibv_alloc_pd(listener.id->verbs));
	shared = blank_buffer(pd, MESSAGE_SIZE, ALL_RIGHTS);
	inbox = blank_buffer(pd, DEPTH * MESSAGE_SIZE, ALL_RIGHTS);
	memcpy(shared.data, message, sizeof(message));
	write_all(ready[1], "", 1);
	while (!has_succeeded(killer)) {
		server->shared_pd = pd;
		if (is_readable(listener.events->fd))
			serve(&listener, shared, inbox);
		else
			usleep(1000);
	}
}

TEST_F_TIMEOUT(pair, killed_at_any_moment, HOSTILE_LIMIT)
{
	beside_bystander(&pair, outlive_clients);
}

TEST_HARNESS_MAIN
