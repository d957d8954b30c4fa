// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which requests complete, when, in what order, and who is woken. */
#include "lib/fixture.h"

TEST_F(pair, unsignalled_requests_free_their_slots)
{
	const size_t depth = 8, count = 25 * depth, size = 40 * KIB;
	struct buffer local, remote;

	client->cap.max_send_wr = depth;
	pair_connect(&pair);
	local = random_buffer(client->pd, size, ALL_RIGHTS);
	remote = blank_buffer(server->pd, size, ALL_RIGHTS);
	for (u64 id = 1; id <= count; id++) {
		enum ibv_wr_opcode opcode = id % 5 ? IBV_WR_RDMA_WRITE :
						     IBV_WR_RDMA_READ;
		struct buffer part = slice(local, 0, id % 3 ? size : 10);

		if (id % depth) {
			post_quietly(client, id, opcode, part, remote);
			continue;
		}
		post_op(client, id, opcode, part, remote);
		expect_done(client, id, opcode);
	}
	expect_only(remote, 0, local.data, size);
}

TEST_F(pair, signal_all)
{
	client->signal_all = true;
	pair_connect(&pair);
	post_recv(server, 0, NO_BUFFER);
	for (size_t i = 0; i < DATA_OPCODES; i++) {
		post_quietly(client, i, data_opcodes[i], NO_BUFFER, NO_BUFFER);
		expect_done(client, i, data_opcodes[i]);
	}
	expect_received(server, 0, 0);
}

/* Reads the server's region, and Writes @source to @sink behind a fence. */
static void read_then_fenced_write(struct buffer region, struct buffer copy,
				   struct buffer source, struct buffer sink)
{
	struct request write = {
		.id = 2,
		.opcode = IBV_WR_RDMA_WRITE,
		.local = source,
		.remote = sink,
		.flags = IBV_SEND_FENCE,
	};

	block(client);
	post_op(client, 1, IBV_WR_RDMA_READ, copy, region);
	post(client, write);
	settle();
	unblock(server);
	expect_done(client, 1, IBV_WR_RDMA_READ);
	expect_done(client, 2, IBV_WR_RDMA_WRITE);
	barrier(client, server);
}

TEST_F(pair, fence_sends_what_was_read)
{
	struct buffer region, copy, sink;

	pair_connect(&pair);
	region = random_buffer(server->pd, 1000, ALL_RIGHTS);
	copy = blank_buffer(client->pd, region.size, ALL_RIGHTS);
	sink = blank_buffer(server->pd, region.size, ALL_RIGHTS);
	read_then_fenced_write(region, copy, copy, sink);
	expect_only(sink, 0, region.data, region.size);
}

TEST_F(pair, fence_keeps_a_write_out_of_a_read)
{
	struct buffer region, copy, source;

	pair_connect(&pair);
	region = blank_buffer(server->pd, MIB, ALL_RIGHTS);
	copy = blank_buffer(client->pd, MIB, ALL_RIGHTS);
	fill_random(copy.data, MIB);
	source = random_buffer(client->pd, 100, 0);
	read_then_fenced_write(region, copy, source,
			       slice(region, MIB - 100, 100));
	expect_blank(copy);
	expect_only(region, MIB - 100, source.data, 100);
}

TEST_F(pair, read_sees_an_earlier_write)
{
	struct buffer source, remote, copy;

	pair_connect(&pair);
	source = random_buffer(client->pd, 300 * KIB, 0);
	remote = blank_buffer(server->pd, source.size, ALL_RIGHTS);
	copy = blank_buffer(client->pd, source.size, ALL_RIGHTS);
	post_quietly(client, 1, IBV_WR_RDMA_WRITE, source, remote);
	post_op(client, 2, IBV_WR_RDMA_READ, copy, remote);
	expect_done(client, 2, IBV_WR_RDMA_READ);
	expect_only(copy, 0, source.data, source.size);
}

static void read_in_pieces(u8 depth, size_t count)
{
	const size_t piece = 3000;
	struct buffer source, sink;

	client->cap.max_send_wr = count;
	client->offer.initiator_depth = depth;
	server->offer.responder_resources = depth;
	pair_connect(&pair);
	source = random_buffer(server->pd, count * piece, ALL_RIGHTS);
	sink = blank_buffer(client->pd, count * piece, ALL_RIGHTS);
	block(client);
	for (size_t i = 0; i < count; i++)
		post_op(client, i, IBV_WR_RDMA_READ,
			slice(sink, i * piece, piece),
			slice(source, i * piece, piece));
	unblock(server);
	for (size_t i = 0; i < count; i++)
		expect_done(client, i, IBV_WR_RDMA_READ);
	expect_only(sink, 0, source.data, source.size);
}

TEST_F(pair, reads_queue_behind_an_ord_of_one)
{
	read_in_pieces(1, 32);
}

TEST_F(pair, reads_queue_behind_the_largest_ord)
{
	read_in_pieces(MAX_READ_DEPTH, 3 * MAX_READ_DEPTH);
}

/* More than both sockets hold, so that TCP has to stop the sender. */
TEST_F(pair, late_buffers_are_back_pressure)
{
	struct counter waits = watch(&server_host, "rx_buffer_waits");
	const size_t count = 24;
	struct buffer pool, sink;

	pair_connect(&pair);
	pool = random_buffer(client->pd, MIB / 2 + count, 0);
	sink = blank_buffer(server->pd, MIB / 2, ALL_RIGHTS);
	for (size_t i = 0; i < count; i++)
		post_send(client, i, slice(pool, i, sink.size));
	await_growth(waits, 1);
	settle();
	expect_nothing(client);
	expect_nothing(server);

	for (size_t i = 0; i < count; i++) {
		post_recv(server, i, sink);
		expect_received(server, i, sink.size);
		expect_only(sink, 0, pool.data + i, sink.size);
		expect_done(client, i, IBV_WR_SEND);
	}
}

static void work_past_a_waiting_send(void)
{
	struct counter waits = watch(&client_host, "rx_buffer_waits");
	struct buffer message, inbox, source, sink;

	pair_connect(&pair);
	message = random_buffer(server->pd, 1000, 0);
	inbox = blank_buffer(client->pd, message.size, ALL_RIGHTS);
	post_send(server, 1, message);
	expect_done(server, 1, IBV_WR_SEND);
	await_growth(waits, 1);

	expect_transfer(server, client, IBV_WR_RDMA_READ, 5000);
	expect_transfer(server, client, IBV_WR_RDMA_READ, 130 * KIB);
	/* A large Write completes on the peer's word, which comes that way too. */
	source = random_buffer(client->pd, 100 * KIB, 0);
	sink = blank_buffer(server->pd, source.size, ALL_RIGHTS);
	transfer(client, server, IBV_WR_RDMA_WRITE, source, sink);
	expect_only(sink, 0, source.data, source.size);

	post_recv(client, 1, inbox);
	expect_received(client, 1, message.size);
	expect_only(inbox, 0, message.data, message.size);
	expect_alive(&pair);
}

TEST_F(pair, waiting_send_holds_up_no_response)
{
	work_past_a_waiting_send();
}

/* A large chunk then arrives in more pieces than weft reads in place. */
TEST_F(pair, nor_one_in_small_packets)
{
	host_run(&server_host, "ip route add 192.0.2.1 dev server0 mtu lock 576");
	host_run(&server_host, "ethtool -K server0 sg off >/dev/null");
	work_past_a_waiting_send();
	host_run(&server_host, "ip route delete 192.0.2.1 && ethtool -K server0 sg on >/dev/null");
}

TEST_F(pair, one_wakeup_for_each_arming)
{
	pair_connect(&pair);
	for (int round = 0; round < 2; round++) {
		barrier(client, server);
		expect_no_wakeup(server);

		must(ibv_req_notify_cq(client->send_cq, 0));
		must(ibv_req_notify_cq(server->recv_cq, 0));
		barrier(client, server);
		expect_wakeup(client, client->send_cq);
		expect_wakeup(server, server->recv_cq);
	}
}

/* A completion that races with the arming is seen by the poll or wakes us. */
TEST_F(pair, no_wakeup_is_lost)
{
	struct ibv_wc wc;

	pair_connect(&pair);
	for (u64 id = 0; id < 500; id++) {
		doing("round %llu", id);
		post_op(client, id, IBV_WR_RDMA_READ, NO_BUFFER, NO_BUFFER);
		must(ibv_req_notify_cq(client->send_cq, 0));
		while (!ibv_poll_cq(client->send_cq, 1, &wc)) {
			expect_wakeup(client, client->send_cq);
			must(ibv_req_notify_cq(client->send_cq, 0));
		}
		ASSERT_EQ(id, wc.wr_id);
		ASSERT_EQ(IBV_WC_SUCCESS, wc.status);
	}
}

TEST_F(pair, solicited_only)
{
	struct request solicited = {
		.opcode = IBV_WR_SEND,
		.flags = IBV_SEND_SOLICITED,
	};

	pair_connect(&pair);
	must(ibv_req_notify_cq(server->recv_cq, 1));
	barrier(client, server);
	expect_no_wakeup(server);

	post_recv(server, 0, NO_BUFFER);
	post(client, solicited);
	expect_wakeup(server, server->recv_cq);
	expect_received(server, 0, 0);
	expect_done(client, 0, IBV_WR_SEND);
}

TEST_F(pair, errors_count_as_solicited)
{
	pair_connect(&pair);
	post_recv(server, 0, NO_BUFFER);
	must(ibv_req_notify_cq(server->recv_cq, 1));
	must(rdma_disconnect(client->id));
	expect_wakeup(server, server->recv_cq);
	expect_flushed(server->recv_cq, 0, 1);
	expect_disconnected(client);
	expect_disconnected(server);
}

TEST_F(pair, overflow_is_reported)
{
	struct ibv_async_event event;
	int size;

	server->cq_size = 4;
	pair_connect(&pair);
	size = server->recv_cq->cqe;
	for (int id = 0; id <= size; id++) {
		post_recv(server, id, NO_BUFFER);
		post_quietly(client, id, IBV_WR_SEND, NO_BUFFER, NO_BUFFER);
	}
	event = expect_async_event(server->id->verbs, IBV_EVENT_CQ_ERR);
	EXPECT_EQ(server->recv_cq, event.element.cq);
	for (int id = 0; id < size; id++)
		expect_received(server, id, 0);

	/* What becomes of the QPs of a broken CQ is not specified. */
	end_close(client);
	end_close(server);
}

TEST_F(pair, everything_is_flushed_once)
{
	const unsigned int count = 20;

	pair_connect(&pair);
	block(client);
	/* The Read cannot complete, and so nothing behind it can. */
	post_op(client, 0, IBV_WR_RDMA_READ, NO_BUFFER, NO_BUFFER);
	post_recv(client, 0, NO_BUFFER);
	for (u64 id = 1; id < count; id++) {
		post_quietly(client, id, data_opcodes[id % DATA_OPCODES],
			     NO_BUFFER, NO_BUFFER);
		post_recv(client, id, NO_BUFFER);
	}
	move_to_error(client);
	expect_flushed(client->send_cq, 0, count);
	expect_flushed(client->recv_cq, 0, count);

	for (u64 id = count; id < 10 * count; id++) {
		post_quietly(client, id, IBV_WR_SEND, NO_BUFFER, NO_BUFFER);
		expect_flushed(client->send_cq, id, 1);
		post_recv(client, id, NO_BUFFER);
		expect_flushed(client->recv_cq, id, 1);
	}
	end_close(server);
	expect_ended(client);
	settle();
}

TEST_F(pair, flush_without_a_connection)
{
	end_resolve(client, host_address(&server_host, AF_INET, fresh_port()));
	post_recv(client, 0, NO_BUFFER);
	move_to_error(client);
	post_recv(client, 1, NO_BUFFER);
	expect_flushed(client->recv_cq, 0, 2);
}

/* The error comes at a different point of the traffic in each round. */
TEST_F(pair, flush_races_with_traffic)
{
	const unsigned int count = 40;

	for (unsigned int cut = 0; cut < count; cut += 5) {
		struct buffer local, remote;

		doing("error after %u requests", cut);
		pair_connect(&pair);
		local = blank_buffer(client->pd, 100 * KIB, ALL_RIGHTS);
		remote = blank_buffer(server->pd, 100 * KIB, ALL_RIGHTS);
		for (u64 id = 0; id < count; id++) {
			if (id == cut)
				move_to_error(cut % 2 ? client : server);
			post_op(client, id,
				id % 3 ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ,
				local, remote);
		}
		expect_done_or_flushed(client->send_cq, 0, count);
		expect_ended(client);
		expect_ended(server);
		pair_close(&pair);
	}
}

TEST_HARNESS_MAIN
