// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The largest message of each kind, and very many connections. */
#include "lib/cycle.h"
#include "lib/fixture.h"
#include "lib/meter.h"

#define TEST_LIMIT 3600

/* Prime, so that a misplaced chunk cannot land on an alias of its own place. */
#define WINDOW_PAGES 1021

/*
 * 2 GiB of addresses on little memory: between a first and a last stretch of
 * its own, it shows one window again and again.
 */
struct huge {
	struct buffer whole;
	size_t window;
	size_t tail;
};

static struct huge huge_create(struct end *end)
{
	size_t page = getpagesize(), window = WINDOW_PAGES * page, offset;
	int fd = must_open(memfd_create("window", 0));
	u8 *start = mmap(NULL, MAX_MESSAGE + page, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (start == MAP_FAILED)
		fail("reserving addresses: %m");
	must(ftruncate(fd, window));
	for (offset = window; offset + window < MAX_MESSAGE; offset += window)
		if (mmap(start + offset, window, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
			fail("mapping the window: %m");
	return (struct huge){
		.whole = register_memory(end->pd, start, MAX_MESSAGE, ALL_RIGHTS),
		.window = window,
		.tail = offset,
	};
}

static void transfer_largest(enum ibv_wr_opcode opcode)
{
	struct counter placed = watch(&server_host, "rx_placed_bytes");
	struct huge source, sink;
	size_t tail_size;

	set_patience(TEST_LIMIT);
	pair_connect(&pair);
	source = huge_create(client);
	sink = huge_create(server);
	tail_size = MAX_MESSAGE - source.tail;
	fill_random(source.whole.data, 2 * source.window);
	fill_random(source.whole.data + source.tail, tail_size + 1);

	transfer(client, server, opcode, source.whole, sink.whole);
	expect_growth(placed, MAX_MESSAGE);
	expect_same(sink.whole.data, source.whole.data, 2 * source.window);
	expect_same(sink.whole.data + sink.tail, source.whole.data + sink.tail,
		    tail_size);
	if (sink.whole.data[MAX_MESSAGE])
		fail("the byte after the message was overwritten");
}

TEST_F_TIMEOUT(pair, largest_send, TEST_LIMIT)
{
	transfer_largest(IBV_WR_SEND);
}

TEST_F_TIMEOUT(pair, largest_write, TEST_LIMIT)
{
	transfer_largest(IBV_WR_RDMA_WRITE);
}

TEST_F_TIMEOUT(pair, largest_read, TEST_LIMIT)
{
	transfer_largest(IBV_WR_RDMA_READ);
}

/* Enough for rdma_cm to hand out ports that TCP still holds in TIME-WAIT. */
TEST_F_TIMEOUT(pair, connections_in_a_row, TEST_LIMIT)
{
	unsigned int count = on_debug_kernel() ? 1000 : 10000;
	struct listener listener;

	listener_open(&listener, &server_host, AF_INET);
	for (struct meter meter = meter_start("connection", count); meter_next(&meter);)
		connection_cycle(&listener, meter.index, meter.index >> 8);
}

TEST_HARNESS_MAIN
