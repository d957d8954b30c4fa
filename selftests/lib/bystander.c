// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/bystander.h"

#define LOCKED_LIMIT (16 * MIB)
#define REGION_SIZE (40 * KIB)
/* The intruder is to have most of the machine. */
#define PAUSE_US 20000

static pid_t start_intruder(void (*intruder)(const struct loot *loot), int *to_intruder)
{
	struct loot loot;
	int ends[2];
	pid_t child;

	must(pipe(ends));
	child = must_open(fork());
	if (child) {
		*to_intruder = ends[1];
		return child;
	}
	become_nobody(&server_host, LOCKED_LIMIT);
	read_all(ends[0], &loot, sizeof(loot));
	intruder(&loot);
	_exit(KSFT_PASS);
}

static struct loot make_loot(struct ibv_pd *pd, struct end *idle)
{
	struct loot loot = {
		.blank = blank_buffer(pd, REGION_SIZE, ATOMIC_RIGHTS | IBV_ACCESS_MW_BIND),
		.secret = blank_buffer(pd, REGION_SIZE, ATOMIC_RIGHTS | IBV_ACCESS_MW_BIND),
		.idle_qp = idle->id->qp->qp_num,
	};

	fill_random(loot.secret_bytes, sizeof(loot.secret_bytes));
	for (size_t i = 0; i < REGION_SIZE; i += sizeof(loot.secret_bytes))
		memcpy(loot.secret.data + i, loot.secret_bytes, sizeof(loot.secret_bytes));
	return loot;
}

static void work_until_end_of(pid_t child, struct pair *pair)
{
	struct buffer source = random_buffer(pair->client.pd, REGION_SIZE, ALL_RIGHTS);
	struct buffer sink = blank_buffer(pair->server.pd, REGION_SIZE, ALL_RIGHTS);

	do {
		struct buffer part = slice(source, 0, 1 + below(REGION_SIZE));

		transfer(&pair->client, &pair->server, data_opcodes[below(DATA_OPCODES)], part,
			 sink);
		expect_only(sink, 0, part.data, part.size);
		fill_blank(sink);
		usleep(PAUSE_US);
	} while (!has_succeeded(child));
}

void beside_bystander(struct pair *pair, void (*intruder)(const struct loot *loot))
{
	struct listener listener;
	struct pair later;
	struct loot loot;
	int to_intruder;
	pid_t child;

	seed_from_environment();
	child = start_intruder(intruder, &to_intruder);
	doing("the bystander");
	pair_connect(pair);
	listener_open(&listener, &server_host, AF_INET);
	pair_init_local(&later);
	end_resolve(&later.client, listener.address);
	loot = make_loot(pair->server.pd, &later.client);
	write_all(to_intruder, &loot, sizeof(loot));

	work_until_end_of(child, pair);
	expect_blank(loot.blank);
	for (size_t i = 0; i < REGION_SIZE; i += sizeof(loot.secret_bytes))
		expect_same(loot.secret.data + i, loot.secret_bytes, sizeof(loot.secret_bytes));
	expect_guards(loot.secret);
	end_connect(&later.client);
	end_take_request(&later.server, &listener);
	pair_accept(&later);
	expect_alive(&later);
	pair_close(&later);
	listener_close(&listener);
}

void expect_no_secret(const struct loot *loot, struct buffer buffer)
{
	if (memmem(buffer.data, buffer.size, loot->secret_bytes, sizeof(loot->secret_bytes)))
		fail("the bystander's secret has got out");
}
