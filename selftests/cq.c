// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues beyond creating, arming and polling them. */
#include <pthread.h>
#include <time.h>

#include "lib/dv.h"
#include "lib/fixture.h"

#define NS_PER_US 1000ULL
#define NS_PER_SECOND 1000000000ULL
#define LONGEST_PERIOD_US 65535

static u64 next_id;

/* Returns once @count more completions wait in the server's receive CQ. */
static void pile_up(unsigned int count)
{
	while (count--) {
		post_recv(server, next_id++, NO_BUFFER);
		post_quietly(client, 0, IBV_WR_SEND, NO_BUFFER, NO_BUFFER);
	}
	round_trip(client);
}

static void drain(unsigned int count)
{
	for (u64 id = next_id - count; id < next_id; id++)
		expect_received(server, id, 0);
}

TEST_F(pair, resize_keeps_what_waits)
{
	server->cq_size = 8;
	pair_connect(&pair);
	/* The entries that wait then straddle the ring's end. */
	pile_up(5);
	drain(5);
	pile_up(8);
	must(ibv_resize_cq(server->recv_cq, 50));
	ASSERT_GE(server->recv_cq->cqe, 50);
	pile_up(42);
	drain(50);

	pile_up(4);
	must(ibv_resize_cq(server->recv_cq, 4));
	EXPECT_EQ(4, server->recv_cq->cqe);
	drain(4);
	expect_alive(&pair);
}

TEST_F(pair, bad_resize_changes_nothing)
{
	struct ibv_device_attr device;
	int size;

	pair_connect(&pair);
	must(ibv_query_device(server->id->verbs, &device));
	size = server->recv_cq->cqe;
	pile_up(9);
	EXPECT_EQ(EINVAL, ibv_resize_cq(server->recv_cq, 8));
	EXPECT_EQ(EINVAL, ibv_resize_cq(server->recv_cq, 0));
	EXPECT_EQ(EINVAL, ibv_resize_cq(server->recv_cq, -1));
	EXPECT_EQ(EINVAL, ibv_resize_cq(server->recv_cq, device.max_cqe + 1));
	EXPECT_EQ(size, server->recv_cq->cqe);
	pile_up(40);
	drain(49);
}

TEST_F(pair, resize_keeps_the_arming)
{
	pair_connect(&pair);
	must(ibv_req_notify_cq(server->recv_cq, 0));
	must(ibv_resize_cq(server->recv_cq, 500));
	barrier(client, server);
	expect_wakeup(server, server->recv_cq);
}

static unsigned int resizes;
static bool stop_resizing;

static void *keep_resizing(void *)
{
	while (!__atomic_load_n(&stop_resizing, __ATOMIC_RELAXED)) {
		int size = 32 << __atomic_fetch_add(&resizes, 1, __ATOMIC_RELAXED) % 3;

		must(ibv_resize_cq(server->recv_cq, size));
		must(ibv_resize_cq(client->send_cq, size));
		/* A poller spins while a resize is under way. */
		usleep(on_debug_kernel() ? 20000 : 200);
	}
	return NULL;
}

TEST_F(pair, resize_under_traffic)
{
	const u64 depth = 32;
	pthread_t thread;
	u64 id;

	pair_connect(&pair);
	must(pthread_create(&thread, NULL, keep_resizing, NULL));
	for (id = 0; id < 200 || __atomic_load_n(&resizes, __ATOMIC_RELAXED) < 50; id++) {
		if (id >= depth) {
			expect_received(server, id - depth, 0);
			expect_done(client, id - depth, IBV_WR_SEND);
		}
		post_recv(server, id, NO_BUFFER);
		post_send(client, id, NO_BUFFER);
	}
	for (u64 left = depth; left; left--) {
		expect_received(server, id - left, 0);
		expect_done(client, id - left, IBV_WR_SEND);
	}
	__atomic_store_n(&stop_resizing, true, __ATOMIC_RELAXED);
	must(pthread_join(thread, NULL));
}

static u64 nanoseconds(struct timespec time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static u64 now(clockid_t clock)
{
	struct timespec time;

	must(clock_gettime(clock, &time));
	return nanoseconds(time);
}

static void moderate(u16 count, u16 period_us)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { count, period_us } };

	must(ibv_modify_cq(server->recv_cq, &attr));
}

/* No load can make an event come too soon, so this bound is safe. */
TEST_F(pair, moderation_holds_an_event_for_its_period)
{
	pair_connect(&pair);
	moderate(4, LONGEST_PERIOD_US);
	for (int round = 0; round < 2; round++) {
		u64 start = now(CLOCK_MONOTONIC);

		must(ibv_req_notify_cq(server->recv_cq, 0));
		pile_up(3);
		drain(3);
		expect_wakeup(server, server->recv_cq);
		EXPECT_GE(now(CLOCK_MONOTONIC) - start, LONGEST_PERIOD_US * NS_PER_US);
	}
	expect_no_wakeup(server);
}

static void expect_event_with(unsigned int count)
{
	must(ibv_req_notify_cq(server->recv_cq, 0));
	pile_up(count);
	if (!is_readable(server->channel->fd))
		fail("%u completions raised no event at once", count);
	expect_wakeup(server, server->recv_cq);
	drain(count);
}

TEST_F(pair, moderation_ends_with_its_count)
{
	pair_connect(&pair);
	moderate(4, LONGEST_PERIOD_US);
	expect_event_with(4);
	expect_event_with(4);
	moderate(0, 0);
	expect_event_with(1);
	expect_no_wakeup(server);
}

static struct ibv_cq_ex *extended(struct ibv_cq *cq)
{
	return (struct ibv_cq_ex *)cq;
}

static struct ibv_cq_ex *start_poll(struct ibv_cq *cq)
{
	struct ibv_poll_cq_attr attr = {};
	struct wait wait = {};
	int error;

	while ((error = ibv_start_poll(extended(cq), &attr)) == ENOENT)
		keep_waiting(&wait, "a completion on an extended CQ");
	must(error);
	return extended(cq);
}

static void expect_shown(struct ibv_cq_ex *cq, u64 id, enum ibv_wc_opcode opcode, u32 size,
			 unsigned int flags)
{
	const struct end *end = cq->cq_context;

	if (cq->wr_id != id || cq->status || ibv_wc_read_opcode(cq) != opcode ||
	    ibv_wc_read_byte_len(cq) != size || ibv_wc_read_wc_flags(cq) != flags ||
	    ibv_wc_read_qp_num(cq) != end->id->qp->qp_num)
		fail("not %llu but %llu: status %d, opcode %d, %u bytes, flags %#x, QP %u",
		     id, (u64)cq->wr_id, cq->status, ibv_wc_read_opcode(cq),
		     ibv_wc_read_byte_len(cq), ibv_wc_read_wc_flags(cq), ibv_wc_read_qp_num(cq));
}

TEST_F(pair, extended_cq_shows_every_field)
{
	struct ibv_poll_cq_attr attr = {};
	struct buffer source, sink;
	struct ibv_cq_ex *cq;

	client->wc_flags = IBV_WC_STANDARD_FLAGS;
	server->wc_flags = IBV_WC_STANDARD_FLAGS;
	pair_connect_with(&pair, WEFTDV_QP_RECOVERY);
	source = random_buffer(client->pd, 100, ALL_RIGHTS);
	sink = blank_buffer(server->pd, 100, ALL_RIGHTS);
	ASSERT_EQ(ENOENT, ibv_start_poll(extended(server->recv_cq), &attr));
	for (u64 id = 1; id <= 3; id++)
		post_recv(server, id, sink);
	post_quietly(client, 1, IBV_WR_SEND, source, NO_BUFFER);
	post(client, (struct request){
		2, IBV_WR_RDMA_WRITE_WITH_IMM, slice(source, 0, 7), sink, .unsignalled = true,
		.imm = 0x01020304,
	});
	post_quietly(client, 3, IBV_WR_SEND, NO_BUFFER, NO_BUFFER);
	post_op(client, 4, IBV_WR_RDMA_READ, source, sink);
	post_op(client, 5, IBV_WR_RDMA_READ, source, slice(sink, 1, 100));

	cq = start_poll(client->send_cq);
	expect_shown(cq, 4, IBV_WC_RDMA_READ, 100, 0);
	ibv_end_poll(cq);
	cq = start_poll(client->send_cq);
	EXPECT_EQ(5, cq->wr_id);
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, cq->status);
	EXPECT_EQ(TERM_READ_BOUNDS, ibv_wc_read_vendor_err(cq));
	EXPECT_EQ(ENOENT, ibv_next_poll(cq));
	ibv_end_poll(cq);

	cq = start_poll(server->recv_cq);
	expect_shown(cq, 1, IBV_WC_RECV, 100, 0);
	must(ibv_next_poll(cq));
	expect_shown(cq, 2, IBV_WC_RECV_RDMA_WITH_IMM, 7, IBV_WC_WITH_IMM);
	EXPECT_EQ(0x01020304, ibv_wc_read_imm_data(cq));
	ibv_end_poll(cq);
	/* What one interface leaves, the other finds. */
	expect_received(server, 3, 0);
}

static u64 device_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	must(ibv_query_rt_values_ex(server->id->verbs, &values));
	return nanoseconds(values.raw_clock);
}

TEST_F(pair, timestamps_tell_when_and_not_when_polled)
{
	u64 marks[4], wall_start = now(CLOCK_REALTIME);
	const u64 slack = PATIENCE_SECONDS * NS_PER_SECOND;

	server->wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
			   IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK;
	pair_connect(&pair);
	marks[0] = device_clock();
	for (size_t i = 1; i < ARRAY_SIZE(marks); i++) {
		pile_up(1);
		marks[i] = device_clock();
		/* Timestamps must also outlast a move to another ring. */
		must(ibv_resize_cq(server->recv_cq, 8 << i));
	}
	for (size_t i = 1; i < ARRAY_SIZE(marks); i++) {
		struct ibv_cq_ex *cq = start_poll(server->recv_cq);

		EXPECT_GE(ibv_wc_read_completion_ts(cq), marks[i - 1]);
		EXPECT_LE(ibv_wc_read_completion_ts(cq), marks[i]);
		EXPECT_GE(ibv_wc_read_completion_wallclock_ns(cq), wall_start - slack);
		EXPECT_LE(ibv_wc_read_completion_wallclock_ns(cq), now(CLOCK_REALTIME));
		ibv_end_poll(cq);
	}
}

TEST_F(pair, fields_of_other_devices_are_refused)
{
	struct ibv_cq_init_attr_ex attr = { 8, .wc_flags = IBV_WC_EX_WITH_FLOW_TAG };

	EXPECT_EQ(NULL, ibv_create_cq_ex(host_context(&server_host), &attr));
	EXPECT_EQ(EOPNOTSUPP, errno);
}

TEST_HARNESS_MAIN
