// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Programs that try to hold up the removal of the server's link, or their own exit:
 *
 *	stubborn loans|prefetch|fault|connect|destroy
 *
 * Each prints a line once it is in place, and never ends.
 */
#include <pthread.h>
#include <sys/mman.h>

#include "lib/trap.h"
#include "lib/work.h"

/* A second for each is more than removal_test.sh allows. */
#define CONNECTIONS 20
#define LENT_SIZE (32 * KIB)
/* As many as one call takes. */
#define PREFETCHES 4000

static void say_ready(void)
{
	write_all(STDOUT_FILENO, "ready\n", strlen("ready\n"));
}

/* The core destroys the newest objects first: here all regions, and only then the QPs. */
static void lend_and_wait(void)
{
	static struct pair pairs[CONNECTIONS];
	struct counter waits = watch(&server_host, "rx_buffer_waits");

	for (int i = 0; i < CONNECTIONS; i++) {
		pair_init_local(&pairs[i]);
		pair_connect(&pairs[i]);
	}
	for (int i = 0; i < CONNECTIONS; i++)
		post_send(&pairs[i].client, i, blank_buffer(pairs[i].client.pd, LENT_SIZE, 0));
	await_growth(waits, CONNECTIONS);
	/* The newest file closes first. Were that an id's, its connection would end there. */
	must_open(dup(host_context(&server_host)->cmd_fd));
	say_ready();
}

static void prefetch(void)
{
	static struct ibv_sge sges[PREFETCHES];
	struct ibv_pd *pd = must_get(ibv_alloc_pd(host_context(&server_host)));
	void *zeros = map_memory(2 * GIB, MAP_PRIVATE | MAP_NORESERVE);
	struct buffer region = register_memory(pd, zeros, 2 * GIB, IBV_ACCESS_ON_DEMAND);

	for (int i = 0; i < PREFETCHES; i++)
		sges[i] = as_sge(region);
	must(ibv_advise_mr(pd, IBV_ADVISE_MR_ADVICE_PREFETCH, IBV_ADVISE_MR_FLAG_FLUSH, sges, 1));
	say_ready();
	ibv_advise_mr(pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, sges, PREFETCHES);
}

static void block_a_fault(void)
{
	size_t page = getpagesize();
	static struct pair pair;
	struct buffer sink;
	int faults;

	pair_open(&pair);
	sink = register_memory(pair.server.pd, map_memory(page, MAP_PRIVATE), page,
			       ALL_RIGHTS | IBV_ACCESS_ON_DEMAND);
	faults = trap_faults(sink);
	post_op(&pair.client, 1, IBV_WR_RDMA_WRITE, blank_buffer(pair.client.pd, 8, 0), sink);
	wait_readable(faults, "the fault");
	say_ready();
}

static void *destroy_id(void *id)
{
	rdma_destroy_id(id);
	fail("iw_cm did not wait for the attempt");
}

/* On exit the newest files close first: the client's id, while its QP and the listener remain. */
static void leave_a_request_unread(bool give_up)
{
	static struct listener listener;
	static struct end client;
	pthread_t thread;

	listener_open(&listener, &server_host, AF_INET);
	host_context(&client_host);
	end_init(&client, &client_host);
	end_resolve(&client, listener.address);
	end_connect(&client);
	wait_readable(listener.events->fd, "the request");
	if (give_up) {
		must(pthread_create(&thread, NULL, destroy_id, client.id));
		settle();
	}
	say_ready();
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "loans"))
		lend_and_wait();
	else if (argc == 2 && !strcmp(argv[1], "prefetch"))
		prefetch();
	else if (argc == 2 && !strcmp(argv[1], "fault"))
		block_a_fault();
	else if (argc == 2 && !strcmp(argv[1], "connect"))
		leave_a_request_unread(false);
	else if (argc == 2 && !strcmp(argv[1], "destroy"))
		leave_a_request_unread(true);
	else
		fail("usage: stubborn loans|prefetch|fault|connect|destroy");
	for (;;)
		pause();
}
