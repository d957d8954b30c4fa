// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/rendezvous.h"

/* An id gets a QP only once it has an address; nothing else of rdma_cm is used. */
void create_qp(struct end *end, struct end *peer)
{
	end_resolve(end, host_address(peer->host, AF_INET, fresh_port()));
}

union ibv_gid gid_of(struct end *end, int index)
{
	union ibv_gid gid;

	must(ibv_query_gid(end->id->verbs, 1, index, &gid));
	return gid;
}

struct ibv_qp_attr path_to(struct end *peer, int gid_index)
{
	return (struct ibv_qp_attr){
		.qp_state = IBV_QPS_RTR,
		.qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->id->qp->qp_num,
		.rq_psn = PSN,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 26,
		.ah_attr = {
			.grh = { .dgid = gid_of(peer, gid_index), .sgid_index = gid_index },
			.is_global = 1,
			.port_num = 1,
		},
	};
}

int try_rtr(struct end *end, struct ibv_qp_attr attr)
{
	return ibv_modify_qp(end->id->qp, &attr,
			     IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_AV | IBV_QP_PATH_MTU |
			     IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			     IBV_QP_MIN_RNR_TIMER);
}

void to_rtr(struct end *end, struct end *peer)
{
	must(try_rtr(end, path_to(peer, IPV4_GID)));
}

void to_rts(struct end *end, u8 timeout, u8 rnr_retry)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTS, .sq_psn = PSN, .timeout = timeout,
		.rnr_retry = rnr_retry, .max_rd_atomic = 4,
	};

	must(ibv_modify_qp(end->id->qp, &attr,
			   IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			   IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

void connect_directly(struct pair *pair, u8 rnr_retry)
{
	struct end *client = &pair->client, *server = &pair->server;

	create_qp(client, server);
	create_qp(server, client);
	to_rtr(client, server);
	to_rtr(server, client);
	to_rts(client, 0, rnr_retry);
	to_rts(server, 0, rnr_retry);
}
