// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The program under which suites pull links and interfaces away:
 *
 *	stream [HOST...]
 *
 * It has checked traffic both ways on two connections, one made by rdma_cm and one
 * without, and prints a line once that flows. It also holds a listener, and
 * connections that are stuck at various points. It exits with 0 if the named hosts
 * then lose their link, and each end learns of that in the proper way.
 */
#include <sys/mman.h>

#include "lib/rendezvous.h"
#include "lib/work.h"

/* A slot is written and read back, and only when that has completed written again. */
#define SLOTS 4
#define DEPTH (2 * SLOTS - 1)
#define SIZE (128 * KIB)
#define SHIFTS 251
#define RECEIVES 4

struct flow {
	struct end *end;
	bool direct;
	struct buffer source, remote, sink;
	u64 posted, completed;
	bool failed;
};

static struct buffer source_of(const struct flow *flow, u64 id)
{
	return slice(flow->source, id / 2 % SHIFTS, SIZE);
}

static struct buffer slot_of(struct buffer slots, u64 id)
{
	return slice(slots, id / 2 % SLOTS * SIZE, SIZE);
}

/* Without rdma_cm, the first request to fail may say that its peer has gone. */
static void take(struct flow *flow, struct ibv_wc wc)
{
	bool lawful = wc.status == IBV_WC_WR_FLUSH_ERR ||
		      (!flow->failed && (!wc.status ||
					 (flow->direct && wc.status == IBV_WC_RETRY_EXC_ERR)));

	if (wc.wr_id != flow->completed++ || !lawful)
		fail("the %s's request %llu gave %llu (%s)", flow->end->host->name,
		     flow->completed - 1, (u64)wc.wr_id, ibv_wc_status_str(wc.status));
	flow->failed = wc.status;
	if (!flow->failed && wc.opcode == IBV_WC_RDMA_READ)
		expect_same(slot_of(flow->sink, wc.wr_id).data, source_of(flow, wc.wr_id).data,
			    SIZE);
}

static int post_next(struct flow *flow)
{
	u64 id = flow->posted;
	int err = try_post(flow->end, (struct request){
		.id = id,
		.opcode = id % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
		.local = id % 2 ? slot_of(flow->sink, id) : source_of(flow, id),
		.remote = slot_of(flow->remote, id),
	});

	flow->posted += !err;
	return err;
}

/* Returns false once the connection shows any sign of trouble. */
static bool pump(struct flow *flow)
{
	struct ibv_wc wc;

	while (flow->posted - flow->completed < DEPTH)
		if (post_next(flow))
			return false;
	if (ibv_poll_cq(flow->end->send_cq, 1, &wc) == 1)
		take(flow, wc);
	return !flow->failed && !is_readable(flow->end->events->fd);
}

/* Whatever a link takes, up to its last moment, it must also complete. */
static void post_until_refused(struct flow *flow)
{
	do {
		if (flow->posted - flow->completed == DEPTH)
			take(flow, next_completion(flow->end->send_cq));
	} while (!post_next(flow));
}

static void expect_removal(struct end *end)
{
	struct cm_event event = next_cm_event(end->events);
	struct ibv_async_event async;

	if (event.type == RDMA_CM_EVENT_DISCONNECTED)
		event = next_cm_event(end->events);
	if (event.type != RDMA_CM_EVENT_DEVICE_REMOVAL)
		fail("the %s got %s", end->host->name, rdma_event_str(event.type));
	do {
		wait_readable(end->id->verbs->async_fd, "a fatal device event");
		must(ibv_get_async_event(end->id->verbs, &async));
		ibv_ack_async_event(&async);
	} while (async.event_type != IBV_EVENT_DEVICE_FATAL);
	if (ibv_alloc_pd(end->id->verbs))
		fail("the %s can still use its device", end->host->name);
}

static bool is_among(const struct host *host, char **names)
{
	while (*names && strcmp(*names, host->name))
		names++;
	return *names;
}

static void expect_no_more(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	if (ibv_poll_cq(cq, 1, &wc))
		fail("request %llu completed twice", (u64)wc.wr_id);
}

static void expect_outcome(struct flow *flow, char **doomed)
{
	struct end *end = flow->end;

	doing("the %s, %s rdma_cm", end->host->name, flow->direct ? "without" : "with");
	if (is_among(end->host, doomed)) {
		post_until_refused(flow);
		if (!flow->direct)
			expect_removal(end);
	} else if (!flow->direct) {
		expect_disconnected(end);
	} else {
		/* As on InfiniBand, only a request finds out. */
		while (pump(flow))
			take(flow, next_completion(end->send_cq));
	}
	while (flow->completed < flow->posted)
		take(flow, next_completion(end->send_cq));
	expect_flushed(end->recv_cq, 0, RECEIVES);
	expect_no_more(end->send_cq);
	expect_no_more(end->recv_cq);
}

static struct ibv_qp_ex *begin_post(struct pair *pair)
{
	struct ibv_qp_ex *qp;

	pair_init(pair);
	pair->server.send_ops = IBV_QP_EX_WITH_SEND;
	pair_connect(pair);
	qp = ibv_qp_to_qp_ex(pair->server.id->qp);
	ibv_wr_start(qp);
	ibv_wr_send(qp);
	return qp;
}

static void wait_on_an_empty_srq(struct pair *pair)
{
	struct ibv_srq_init_attr attr = { .attr = { 1, 1, 0 } };

	pair_init(pair);
	pair->server.shared_pd = must_get(ibv_alloc_pd(host_context(&server_host)));
	pair->server.srq = must_get(ibv_create_srq(pair->server.shared_pd, &attr));
	pair_connect(pair);
	post_send(&pair->client, 0, NO_BUFFER);
}

/* The server keeps its port open, and dials for ever. */
static void seek_an_absent_peer(struct pair *pair)
{
	pair_init(pair);
	create_qp(&pair->client, &pair->server);
	create_qp(&pair->server, &pair->client);
	to_rtr(&pair->server, &pair->client);
	to_rts(&pair->server, 0, FOR_EVER);
	post_send(&pair->server, 0, NO_BUFFER);
}

/* Its pages are all there, since unloading is refused during a fault. */
static struct buffer on_demand(struct ibv_pd *pd, size_t size)
{
	return register_memory(pd, map_memory(size, MAP_PRIVATE | MAP_POPULATE), size,
			       ALL_RIGHTS | IBV_ACCESS_ON_DEMAND);
}

static struct flow flow_create(struct end *from, struct end *to, bool direct)
{
	for (int i = 0; i < RECEIVES; i++)
		post_recv(from, i, NO_BUFFER);
	return (struct flow){
		.end = from,
		.direct = direct,
		.source = random_buffer(from->pd, SIZE + SHIFTS, 0),
		.remote = direct ? on_demand(to->pd, SLOTS * SIZE) :
				   blank_buffer(to->pd, SLOTS * SIZE, ALL_RIGHTS),
		.sink = blank_buffer(from->pd, SLOTS * SIZE, ALL_RIGHTS),
	};
}

int main(int argc, char **argv)
{
	struct pair managed, direct, unanswered, idle, starved, lonely;
	struct ibv_qp_ex *half_posted;
	struct listener listener;
	struct flow flows[4];

	/* One end may take that much longer to give up a silent peer. */
	set_patience(2 * PATIENCE_SECONDS);
	if (argc > 3)
		fail("usage: stream [client] [server]");
	listener_open(&listener, &server_host, AF_INET);
	pair_init(&unanswered);
	pair_request(&unanswered, &listener);
	half_posted = begin_post(&idle);
	wait_on_an_empty_srq(&starved);
	seek_an_absent_peer(&lonely);
	pair_open(&managed);
	pair_init(&direct);
	connect_directly(&direct, FOR_EVER);
	flows[0] = flow_create(&managed.client, &managed.server, false);
	flows[1] = flow_create(&managed.server, &managed.client, false);
	flows[2] = flow_create(&direct.client, &direct.server, true);
	flows[3] = flow_create(&direct.server, &direct.client, true);

	for (size_t i = 0; i < ARRAY_SIZE(flows); i++)
		while (!flows[i].completed)
			if (!pump(&flows[i]))
				fail("the connection failed by itself");
	puts("streaming");
	fflush(stdout);
	for (size_t i = 0; pump(&flows[i]); i = (i + 1) % ARRAY_SIZE(flows))
		usleep(50);

	for (size_t i = 0; i < ARRAY_SIZE(flows); i++)
		expect_outcome(&flows[i], argv + 1);
	if (!is_among(&server_host, argv + 1))
		return 0;
	expect_flushed(lonely.server.send_cq, 0, 1);
	if (!ibv_wr_complete(half_posted))
		fail("a link that has gone took a request");
	return 0;
}
