// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* QPs connected as on InfiniBand: by GID and QP number, with no rdma_cm. */
#include <arpa/inet.h>

#include "lib/fixture.h"
#include "lib/rendezvous.h"

/* With no retry this is below weft's floor, so it stands for 2 s. */
#define SHORT_TIMEOUT 10

static void create_qps(void)
{
	create_qp(client, server);
	create_qp(server, client);
}

static bool port_is_open(void)
{
	char command[128];

	snprintf(command, sizeof(command), "ss -N weft-server -Hln%c sport = :%d | grep -q .",
		 over_sctp() ? 'S' : 't', RENDEZVOUS_PORT);
	return !system(command);
}

TEST_F(pair, gids_are_the_mac_then_ipv4_then_ipv6)
{
	union ibv_gid mac = { .raw = { 2, 0, 0, 0, 0, 1 } }, expected, seen;
	bool found = false;

	create_qps();
	seen = gid_of(client, 0);
	expect_same(&seen, &mac, sizeof(mac));
	inet_pton(AF_INET6, "::ffff:192.0.2.1", &expected);
	seen = gid_of(client, IPV4_GID);
	expect_same(&seen, &expected, sizeof(seen));
	inet_pton(AF_INET6, client_host.ipv6, &expected);
	for (int i = IPV4_GID + 1; i < 5; i++) {
		seen = gid_of(client, i);
		found |= !memcmp(&seen, &expected, sizeof(seen));
	}
	EXPECT_TRUE(found);
}

TEST_F(pair, both_ends_dial_at_once)
{
	for (int i = 0; i < 5; i++) {
		pair_close(&pair);
		connect_directly(&pair, FOR_EVER);
		expect_alive(&pair);
	}
}

TEST_F(pair, ipv6)
{
	create_qps();
	must(try_rtr(client, path_to(server, IPV4_GID + 1)));
	must(try_rtr(server, path_to(client, IPV4_GID + 1)));
	to_rts(client, 0, FOR_EVER);
	expect_transfer(client, server, IBV_WR_SEND, 100 * KIB);
}

TEST_F(pair, a_send_waits_for_a_late_peer_that_stays_in_rtr)
{
	create_qps();
	to_rtr(client, server);
	to_rts(client, 0, FOR_EVER);
	post_send(client, 1, NO_BUFFER);
	post_recv(server, 2, NO_BUFFER);
	settle();
	expect_nothing(client);
	to_rtr(server, client);
	expect_received(server, 2, 0);
	expect_done(client, 1, IBV_WR_SEND);
	EXPECT_EQ(query_qp(server).qp_state, IBV_QPS_RTR);
}

TEST_F(pair, the_port_is_open_only_while_a_qp_waits)
{
	struct wait wait = {};

	create_qps();
	EXPECT_FALSE(port_is_open());
	to_rtr(server, client);
	EXPECT_TRUE(port_is_open());
	to_rtr(client, server);
	to_rts(client, 0, FOR_EVER);
	barrier(client, server);
	while (port_is_open())
		keep_waiting(&wait, "the port to close");
}

TEST_F(pair, a_mac_for_a_gid_fails_at_once)
{
	create_qps();
	EXPECT_EQ(try_rtr(client, path_to(server, 0)), EINVAL);
	EXPECT_EQ(query_qp(client).qp_state, IBV_QPS_INIT);
}

static void expect_stranger(struct ibv_qp_attr expected_peer)
{
	must(try_rtr(server, expected_peer));
	post_recv(server, 1, NO_BUFFER);
	to_rtr(client, server);
	to_rts(client, SHORT_TIMEOUT, FOR_EVER);
	post_send(client, 2, NO_BUFFER);
	post_send(client, 3, NO_BUFFER);
	expect_completion(client->send_cq, 2, IBV_WC_RETRY_EXC_ERR);
	expect_flushed(client->send_cq, 3, 1);
}

TEST_F(pair, another_psn_is_not_admitted)
{
	struct ibv_qp_attr attr;

	create_qps();
	attr = path_to(client, IPV4_GID);
	attr.rq_psn++;
	expect_stranger(attr);
}

TEST_F(pair, another_qp_is_not_admitted)
{
	struct ibv_qp_attr attr;

	create_qps();
	attr = path_to(client, IPV4_GID);
	attr.dest_qp_num++;
	expect_stranger(attr);
}

TEST_F(pair, another_address_is_not_admitted)
{
	struct ibv_qp_attr attr;

	create_qps();
	attr = path_to(client, IPV4_GID);
	attr.ah_attr.grh.dgid.raw[15] = 77;
	expect_stranger(attr);
}

TEST_F(pair, a_completion_means_that_the_peer_has_the_data)
{
	connect_directly(&pair, FOR_EVER);
	barrier(client, server);
	post_send(client, 1, NO_BUFFER);
	settle();
	expect_nothing(client);
	post_recv(server, 2, NO_BUFFER);
	expect_done(client, 1, IBV_WR_SEND);
	expect_received(server, 2, 0);
}

TEST_F(pair, a_remote_error_is_its_request_s_status)
{
	struct buffer local, remote;

	connect_directly(&pair, FOR_EVER);
	local = blank_buffer(client->pd, MIB, ALL_RIGHTS);
	remote = random_buffer(server->pd, MIB, ALL_RIGHTS);
	post_op(client, 1, IBV_WR_RDMA_READ, local, remote);
	post_op(client, 2, IBV_WR_RDMA_WRITE, slice(local, 0, 8), slice(remote, MIB, 8));
	post_send(client, 3, NO_BUFFER);
	expect_done(client, 1, IBV_WR_RDMA_READ);
	expect_completion(client->send_cq, 2, IBV_WC_REM_ACCESS_ERR);
	expect_flushed(client->send_cq, 3, 1);
	expect_qp_event(server, IBV_EVENT_QP_ACCESS_ERR);
	expect_only(local, 0, remote.data, MIB);
}

TEST_F(pair, the_qp_s_own_rights_count)
{
	struct ibv_qp_attr attr;
	struct buffer remote;

	create_qps();
	attr = path_to(client, IPV4_GID);
	attr.qp_access_flags = IBV_ACCESS_REMOTE_READ;
	must(try_rtr(server, attr));
	to_rtr(client, server);
	to_rts(client, 0, FOR_EVER);
	remote = blank_buffer(server->pd, 8, ALL_RIGHTS);
	post_op(client, 1, IBV_WR_RDMA_WRITE, random_buffer(client->pd, 8, 0), remote);
	expect_completion(client->send_cq, 1, IBV_WC_REM_ACCESS_ERR);
	expect_qp_event(server, IBV_EVENT_QP_ACCESS_ERR);
	expect_blank(remote);
}

TEST_F(pair, rnr_retry_bounds_the_wait)
{
	for (u8 retries = 0; retries < 4; retries += 3) {
		pair_close(&pair);
		connect_directly(&pair, retries);
		post_send(client, 1, NO_BUFFER);
		expect_completion(client->send_cq, 1, IBV_WC_RNR_RETRY_EXC_ERR);
		EXPECT_EQ(query_qp(server).qp_state, IBV_QPS_RTS);
	}
}

TEST_F(pair, only_a_request_finds_the_peer_gone)
{
	connect_directly(&pair, FOR_EVER);
	barrier(client, server);
	post_recv(client, 1, NO_BUFFER);
	end_close(server);
	settle();
	expect_nothing(client);
	EXPECT_EQ(query_qp(client).qp_state, IBV_QPS_RTS);
	post_send(client, 2, NO_BUFFER);
	expect_completion(client->send_cq, 2, IBV_WC_RETRY_EXC_ERR);
	expect_flushed(client->recv_cq, 1, 1);
}

/* Well within the 30 s after which the transport would give up by itself. */
TEST_F(pair, retry_cnt_and_timeout_bound_the_wait_for_a_silent_peer)
{
	struct ibv_wc wc;

	create_qps();
	to_rtr(client, server);
	to_rtr(server, client);
	to_rts(client, 14, FOR_EVER);
	barrier(client, server);
	host_run(&server_host, "tc qdisc add dev server0 root netem loss 100%");
	post_op(client, 1, IBV_WR_RDMA_WRITE, NO_BUFFER, NO_BUFFER);
	wc = next_completion(client->send_cq);
	host_run(&server_host, "tc qdisc delete dev server0 root");
	EXPECT_EQ(wc.status, IBV_WC_RETRY_EXC_ERR);
	end_close(server);
}

TEST_HARNESS_MAIN
