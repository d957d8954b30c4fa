// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Several connections draw their receive buffers from one queue of the server's. */
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "lib/harness.h"
#include "lib/dv.h"
#include "lib/peer.h"

#define PAIRS 3
#define DEPTH 16
#define SLOT (40 * KIB)

static struct pair pairs[PAIRS];
static struct end *const client = &pairs[0].client;
static struct end *const server = &pairs[0].server;

/* The queue has a PD to itself, and the buffer of receive N is slot N of the pool. */
static struct ibv_pd *pd;
static struct ibv_srq *srq;
static struct buffer pool;

FIXTURE(srq) {};

FIXTURE_SETUP(srq)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = DEPTH, .max_sge = 1 } };

	bed_reset();
	pd = must_get(ibv_alloc_pd(host_context(&server_host)));
	srq = must_get(ibv_create_srq(pd, &init));
	pool = blank_buffer(pd, DEPTH * SLOT, IBV_ACCESS_LOCAL_WRITE);
	for (size_t i = 0; i < PAIRS; i++) {
		pair_init(&pairs[i]);
		pairs[i].server.srq = srq;
	}
}

FIXTURE_TEARDOWN(srq)
{
	for (size_t i = 0; i < PAIRS; i++)
		pair_close(&pairs[i]);
	must(ibv_destroy_srq(srq));
	deregister_all(pd);
	must(ibv_dealloc_pd(pd));
}

static void connect_all(void)
{
	for (size_t i = 0; i < PAIRS; i++)
		pair_connect(&pairs[i]);
}

static struct buffer slot(u64 id)
{
	return slice(pool, id % DEPTH * SLOT, SLOT);
}

static int try_supply(u64 id, struct buffer buffer)
{
	struct ibv_sge sge = as_sge(buffer);
	struct ibv_recv_wr *bad, wr = { id, NULL, &sge, 1 };

	return ibv_post_srq_recv(srq, &wr, &bad);
}

static void supply(u64 first_id, unsigned int count)
{
	for (u64 id = first_id; id < first_id + count; id++)
		must(try_supply(id, slot(id)));
}

static void expect_delivery(struct pair *pair, u64 id, size_t size)
{
	struct buffer message = random_buffer(pair->client.pd, size, 0);

	post_send(&pair->client, id, message);
	expect_received(&pair->server, id, size);
	expect_same(slot(id).data, message.data, size);
	expect_done(&pair->client, id, IBV_WR_SEND);
}

TEST_F(srq, qps_take_buffers_in_turn)
{
	connect_all();
	supply(0, DEPTH);
	for (u64 id = 0; id < 3 * DEPTH; id++) {
		expect_delivery(&pairs[random_number() % PAIRS], id, id % 4 ? 1 + id : SLOT);
		supply(id + DEPTH, 1);
	}
	expect_guards(pool);
}

/* Returns the pair whose server has a completion next. */
static size_t next_arrival(struct ibv_wc *wc)
{
	struct wait wait = {};

	for (size_t i = 0;; i = (i + 1) % PAIRS) {
		if (ibv_poll_cq(pairs[i].server.recv_cq, 1, wc))
			return i;
		keep_waiting(&wait, "a receive on any QP");
	}
}

static void serve_waiters(unsigned int buffers_at_once)
{
	enum { EACH = 8, SIZE = 100 };
	struct counter waits = watch(&server_host, "rx_buffer_waits");
	struct buffer messages[PAIRS];
	size_t received[PAIRS] = {};

	connect_all();
	for (size_t i = 0; i < PAIRS; i++) {
		messages[i] = random_buffer(pairs[i].client.pd, EACH * SIZE, 0);
		for (size_t n = 0; n < EACH; n++)
			post_quietly(&pairs[i].client, n, IBV_WR_SEND,
				     slice(messages[i], n * SIZE, SIZE), NO_BUFFER);
	}
	await_growth(waits, PAIRS);

	for (size_t n = 0; n < PAIRS * EACH; n++) {
		struct ibv_wc wc;
		size_t i;

		if (n % buffers_at_once == 0)
			supply(n, buffers_at_once);
		i = next_arrival(&wc);
		if (wc.status || wc.byte_len != SIZE || received[i] == EACH)
			fail("pair %zu got %u bytes: %s", i, wc.byte_len,
			     ibv_wc_status_str(wc.status));
		expect_same(slot(wc.wr_id).data, messages[i].data + received[i]++ * SIZE, SIZE);
	}
}

TEST_F(srq, late_buffers_one_by_one)
{
	serve_waiters(1);
}

TEST_F(srq, late_buffers_in_batches)
{
	serve_waiters(12);
}

TEST_F(srq, waiter_that_goes_does_not_hold_up_the_next)
{
	struct counter waits = watch(&server_host, "rx_buffer_waits");

	connect_all();
	for (size_t i = 0; i < 2; i++) {
		block(&pairs[i].client);
		await_growth(waits, i + 1);
	}
	end_close(server);
	expect_ended(client);
	supply(0, 1);
	expect_received(&pairs[1].server, 0, 0);
}

static u32 query_limit(void)
{
	struct ibv_srq_attr attr;

	must(ibv_query_srq(srq, &attr));
	return attr.srq_limit;
}

static int set_limit(u32 limit)
{
	return ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = limit }, IBV_SRQ_LIMIT);
}

static void expect_limit_event(void)
{
	if (expect_async_event(pd->context, IBV_EVENT_SRQ_LIMIT_REACHED).element.srq != srq)
		fail("the limit event names another SRQ");
}

TEST_F(srq, limit_event_comes_once_for_each_arming)
{
	connect_all();
	for (u64 first = 0; first < 16; first += 8) {
		supply(first, 8);
		must(set_limit(4));
		for (u64 n = 0; n < 8; n++) {
			doing("with %llu buffers left", 8 - n);
			EXPECT_EQ(n <= 4 ? 4 : 0, query_limit());
			expect_delivery(&pairs[n % PAIRS], first + n, 1);
			if (n == 4)
				expect_limit_event();
			expect_nothing(server);
		}
	}
	EXPECT_EQ(EINVAL, set_limit(DEPTH + 1));
}

TEST_F(srq, qp_in_error_leaves_the_buffers_to_the_others)
{
	connect_all();
	supply(0, 3);
	expect_delivery(&pairs[0], 0, 1);

	doing("moved to the error state");
	move_to_error(server);
	expect_qp_event(server, IBV_EVENT_QP_LAST_WQE_REACHED);
	expect_disconnected(server);
	expect_disconnected(client);
	move_to_error(server);
	expect_delivery(&pairs[1], 1, 1);

	doing("closed by the peer");
	must(rdma_disconnect(pairs[1].client.id));
	expect_qp_event(&pairs[1].server, IBV_EVENT_QP_LAST_WQE_REACHED);
	expect_disconnected(&pairs[1].server);
	expect_disconnected(&pairs[1].client);
	expect_delivery(&pairs[2], 2, 1);
}

TEST_F(srq, overlong_send_costs_one_buffer_and_one_qp)
{
	connect_all();
	supply(0, 2);
	post_send(client, 1, random_buffer(client->pd, SLOT + 1, 0));
	expect_qp_event(server, IBV_EVENT_QP_REQ_ERR);
	expect_broken(server, IBV_EVENT_QP_LAST_WQE_REACHED);
	expect_completion(server->recv_cq, 0, IBV_WC_LOC_LEN_ERR);
	expect_completion(client->send_cq, 1, IBV_WC_REM_INV_REQ_ERR);
	expect_broken(client, IBV_EVENT_QP_FATAL);
	expect_guards(slot(0));
	expect_delivery(&pairs[1], 1, SLOT);
}

TEST_F(srq, buffers_belong_to_its_pd_and_writes_to_the_qps)
{
	struct buffer source, own;

	pair_connect_with(&pairs[0], WEFTDV_QP_RECOVERY);
	source = random_buffer(client->pd, 64, 0);
	own = blank_buffer(server->pd, 64, ALL_RIGHTS);
	must(try_supply(0, own));
	post_send(client, 1, source);
	expect_completion(server->recv_cq, 0, IBV_WC_LOC_PROT_ERR);
	recover_from(client, 1, IBV_WC_REM_OP_ERR, 0);
	expect_blank(own);

	post_op(client, 2, IBV_WR_RDMA_WRITE, source, blank_buffer(pd, 64, ALL_RIGHTS));
	recover_from(client, 2, IBV_WC_REM_ACCESS_ERR, TERM_STAG_NOT_ASSOCIATED);

	supply(1, 1);
	post_op(client, 3, IBV_WR_RDMA_WRITE_WITH_IMM, source, own);
	EXPECT_EQ(IBV_WC_RECV_RDMA_WITH_IMM,
		  expect_completion(server->recv_cq, 1, IBV_WC_SUCCESS).opcode);
	expect_done(client, 3, IBV_WR_RDMA_WRITE_WITH_IMM);
	expect_only(own, 0, source.data, 64);
	expect_blank(pool);
}

TEST_F(srq, send_continues_across_shared_buffers)
{
	struct buffer message;

	server->qp_flags = WEFTDV_QP_SPLIT_RECV;
	pair_connect(&pairs[0]);
	message = random_buffer(client->pd, SLOT + 1, 0);
	post_send(client, 1, message);
	supply(0, 1);
	EXPECT_EQ(WEFTDV_WC_CONTINUED,
		  expect_completion(server->recv_cq, 0, IBV_WC_SUCCESS).wc_flags);
	supply(1, 1);
	expect_received(server, 1, 1);
	expect_done(client, 1, IBV_WR_SEND);
	expect_only(pool, 0, message.data, message.size);
}

TEST_F(srq, bad_uses_are_refused)
{
	struct ibv_sge sges[2] = {};
	struct ibv_recv_wr *bad = NULL, wr = { 0, NULL, sges, 2 };

	pair_connect(&pairs[0]);
	EXPECT_EQ(EINVAL, try_post_recv(server, 0, sges, 1));
	EXPECT_EQ(EINVAL, ibv_post_srq_recv(srq, &wr, &bad));
	EXPECT_EQ(&wr, bad);
	supply(0, DEPTH);
	EXPECT_EQ(ENOMEM, try_supply(DEPTH, slot(0)));
	ASSERT_EQ(EBUSY, ibv_destroy_srq(srq));
	expect_delivery(&pairs[0], 0, 1);
	supply(DEPTH, 1);
}

TEST_F(srq, growing_keeps_the_requests)
{
	struct ibv_srq_attr attr = { .max_wr = 2 * DEPTH, .srq_limit = 3 * DEPTH };

	connect_all();
	supply(0, DEPTH);
	for (u64 id = 0; id < 3; id++)
		expect_delivery(&pairs[id], id, 100);
	supply(DEPTH, 3);
	ASSERT_EQ(try_supply(0, slot(0)), ENOMEM);
	EXPECT_EQ(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT), EINVAL);
	ASSERT_EQ(try_supply(0, slot(0)), ENOMEM);
	must(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR));
	supply(DEPTH + 3, DEPTH);
	ASSERT_EQ(try_supply(0, slot(0)), ENOMEM);
	for (u64 id = 3; id < 2 * DEPTH + 3; id++)
		expect_delivery(&pairs[id % PAIRS], id, 100);
	attr.max_wr = MAX_QUEUE_DEPTH + 1;
	EXPECT_EQ(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR), EINVAL);
}

/* Over veth, a page that is sent by reference is the very one in weft's socket. */
TEST_F(srq, a_send_that_is_taken_back_holds_up_no_other)
{
	struct counter waits = watch(&server_host, "rx_buffer_waits");
	struct peer *peer = peer_create(WEFT_RESPONDS);
	int file = must_open(memfd_create("frame", 0));
	struct segment send;
	size_t size;

	peer->weft.srq = srq;
	peer_connect(peer);
	send = untagged_segment(peer, OP_SEND, NULL, 0);
	size = encode_frame(peer->out, &send);
	write_all(file, peer->out, size);
	must_open(sendfile(peer->fd, file, &(off_t){ 0 }, size));
	await_growth(waits, 1);
	/* The other is an initiator, which no timer of start-up will run. */
	end_init(server, &client_host);
	end_init(client, &server_host);
	client->srq = srq;
	pair_connect(&pairs[0]);
	post_send(server, 1, NO_BUFFER);
	expect_done(server, 1, IBV_WR_SEND);
	await_growth(waits, 2);
	settle();

	/* The frame is now longer than what has come. */
	must_open(pwrite(file, "\x10", 1, 0));
	must(try_supply(1, slot(1)));
	expect_received(client, 1, 0);
	peer_destroy(peer);
}

TEST_HARNESS_MAIN
