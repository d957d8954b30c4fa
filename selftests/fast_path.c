// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The fast path is really taken, as the counters show. Nothing here is timed. */
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/fixture.h"
#include "lib/sweep.h"

#define ETHERNET_MTU 1500
#define BURST 1000

/* What one transfer from the client to the server adds to the counters. */
struct cost {
	u64 copied, referenced, chunks, placed, bounced;
};

static struct cost cost_of(enum ibv_wr_opcode opcode, size_t size)
{
	struct counter copied = watch(&client_host, "tx_copied_bytes");
	struct counter referenced = watch(&client_host, "tx_referenced_bytes");
	struct counter chunks = watch(&server_host, "rx_chunks");
	struct counter placed = watch(&server_host, "rx_placed_bytes");
	struct counter bounced = watch(&server_host, "rx_bounced_bytes");

	expect_transfer(client, server, opcode, size);
	return (struct cost){
		growth(copied), growth(referenced), growth(chunks),
		growth(placed), growth(bounced),
	};
}

TEST_F(pair, extensions_need_both_ends)
{
	static const char *const words[] = { "off", "on" };

	for (int both = 0; both < 4; both++) {
		struct settings near = { .extensions = words[both & 1] };
		struct settings far = { .extensions = words[both >> 1] };
		struct counter counts[] = {
			watch(&client_host, "connections"),
			watch(&server_host, "connections"),
			watch(&client_host, "extended_connections"),
			watch(&server_host, "extended_connections"),
		};

		doing("client %s, server %s", near.extensions, far.extensions);
		host_configure(&client_host, near);
		host_configure(&server_host, far);
		pair_connect(&pair);
		expect_alive(&pair);
		for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
			expect_growth(counts[i], i < 2 || both == 3);
		pair_close(&pair);
	}
}

TEST_F(pair, large_payloads_go_by_reference_in_large_chunks)
{
	/* Once its window of 2 MiB is full, SCTP hands messages over in parts, which bounce. */
	size_t size = over_sctp() ? 2 * MIB - 64 * KIB : 4 * MIB;

	pair_connect(&pair);
	for (size_t i = 0; i < DATA_OPCODES; i++) {
		/* A Read Response is a snapshot, as its owner may be writing. */
		bool snapshot = data_opcodes[i] == IBV_WR_RDMA_READ;
		struct cost cost = cost_of(data_opcodes[i], size);

		EXPECT_EQ(snapshot ? 0 : size, cost.referenced);
		EXPECT_EQ(snapshot ? size : 0, cost.copied);
		EXPECT_EQ(size, cost.placed);
		EXPECT_LT(cost.bounced, size / 100);
		EXPECT_LT(cost.chunks, size / (16 * KIB));
	}
}

TEST_F(pair, small_payloads_are_copied)
{
	struct cost cost;

	pair_connect(&pair);
	cost = cost_of(IBV_WR_SEND, 32 * KIB - 1);
	EXPECT_EQ(32 * KIB - 1, cost.copied);
	EXPECT_EQ(0, cost.referenced);
	EXPECT_EQ(32 * KIB, cost_of(IBV_WR_SEND, 32 * KIB).referenced);
}

TEST_F(pair, chunk_mss_fits_the_wire)
{
	host_configure(&client_host, (struct settings){ .chunk = "mss" });
	pair_connect(&pair);
	EXPECT_GT(cost_of(IBV_WR_RDMA_WRITE, MIB).chunks, MIB / ETHERNET_MTU);
}

TEST_F(pair, plain_iwarp_is_copied_in_batches)
{
	struct counter batches = watch(&client_host, "tx_batches");
	struct cost cost;

	bed_configure((struct settings){ .extensions = "off" });
	pair_connect(&pair);
	cost = cost_of(IBV_WR_RDMA_WRITE, MIB);
	EXPECT_GT(cost.chunks, MIB / ETHERNET_MTU);
	EXPECT_EQ(MIB, cost.copied);
	EXPECT_LT(growth(batches), cost.chunks / 4);
}

TEST_F(pair, settings_leave_open_connections_alone)
{
	pair_connect(&pair);
	host_configure(&client_host, (struct settings){
		.crc = "off", .chunk = "mss", .extensions = "off",
	});
	EXPECT_EQ(MIB, cost_of(IBV_WR_RDMA_WRITE, MIB).referenced);
}

static void write_burst(struct buffer source, struct buffer sink)
{
	const size_t size = source.size / BURST;

	for (size_t i = 0; i < BURST; i++)
		post_op(client, i, IBV_WR_RDMA_WRITE,
			slice(source, i * size, size),
			slice(sink, i * size, size));
}

TEST_F(pair, a_burst_shares_doorbells_and_socket_calls)
{
	struct counter doorbells = watch(&client_host, "doorbells");
	struct counter batches = watch(&client_host, "tx_batches");
	struct counter chunks = watch(&client_host, "tx_chunks");
	struct buffer source, sink;

	client->cap.max_send_wr = BURST;
	pair_connect(&pair);
	source = random_buffer(client->pd, BURST * 64, 0);
	sink = blank_buffer(server->pd, source.size, ALL_RIGHTS);
	write_burst(source, sink);
	for (u64 id = 0; id < BURST; id++)
		expect_done(client, id, IBV_WR_RDMA_WRITE);
	barrier(client, server);
	expect_only(sink, 0, source.data, source.size);

	EXPECT_GE(growth(chunks), BURST);
	EXPECT_LT(growth(batches), BURST);
	EXPECT_GT(growth(doorbells), 0);
	EXPECT_LT(growth(doorbells), BURST);
}

/* Strict seccomp kills this thread at any system call but read, write and exit. */
static void *poll_in_confinement(void *argument)
{
	unsigned int *completed = argument;
	struct ibv_wc wc;

	must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
	while (*completed < BURST) {
		if (ibv_poll_cq(server->recv_cq, 1, &wc))
			break;
		if (!ibv_poll_cq(client->send_cq, 1, &wc))
			continue;
		if (wc.status != IBV_WC_SUCCESS || wc.wr_id != *completed)
			break;
		++*completed;
	}
	syscall(SYS_exit, 0);
	return NULL;
}

TEST_F(pair, polling_makes_no_system_call)
{
	unsigned int completed = 0;
	pthread_t poller;

	client->cap.max_send_wr = BURST;
	pair_connect(&pair);
	must(pthread_create(&poller, NULL, poll_in_confinement, &completed));
	write_burst(random_buffer(client->pd, BURST, 0),
		    blank_buffer(server->pd, BURST, ALL_RIGHTS));
	must(pthread_join(poller, NULL));
	EXPECT_EQ(BURST, completed);
}

/* Last in this file, because the small window stays until the bed goes. */
TEST_F(pair, chunks_larger_than_the_window_bounce)
{
	struct counter bounced = watch(&server_host, "rx_bounced_bytes");

	host_sysctl(&server_host, "net/ipv4/tcp_rmem", "4096 4096 4096");
	pair_connect(&pair);
	expect_transfer(client, server, IBV_WR_RDMA_WRITE, 300 * KIB);
	sweep_mixed(&pair);
	EXPECT_GT(growth(bounced), 0);
}

TEST_HARNESS_MAIN
