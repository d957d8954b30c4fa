// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/end.h"

#define BACKLOG 128
#define RESOLVE_TIMEOUT_MS 2000
#define RETRY_FOR_EVER 7

static void listener_create(struct listener *listener, const struct host *host,
			    union address address)
{
	host_enter(host);
	listener->address = address;
	listener->events = must_get(rdma_create_event_channel());
	must(rdma_create_id(listener->events, &listener->id, NULL,
			    RDMA_PS_TCP));
}

int try_listen(struct listener *listener, const struct host *host,
	       union address address)
{
	int error;

	listener_create(listener, host, address);
	if (!rdma_bind_addr(listener->id, &address.any) &&
	    !rdma_listen(listener->id, BACKLOG))
		return 0;
	error = errno;
	listener_close(listener);
	return error;
}

void listener_bind(struct listener *listener, const struct host *host,
		   int family)
{
	listener_create(listener, host,
			host_address(host, family, fresh_port()));
	must(rdma_bind_addr(listener->id, &listener->address.any));
}

void listener_open(struct listener *listener, const struct host *host,
		   int family)
{
	listener_bind(listener, host, family);
	must(rdma_listen(listener->id, BACKLOG));
}

void listener_close(struct listener *listener)
{
	must(rdma_destroy_id(listener->id));
	rdma_destroy_event_channel(listener->events);
}

struct ibv_context *host_context(const struct host *host)
{
	struct ibv_context **all = must_get(rdma_get_devices(NULL)), *found = NULL;
	char name[IBV_SYSFS_NAME_MAX];

	snprintf(name, sizeof(name), "rnic_%s", host->name);
	for (size_t i = 0; all[i]; i++)
		if (!strcmp(all[i]->device->name, name))
			found = all[i];
	rdma_free_devices(all);
	if (!found)
		fail("there is no %s", name);
	return found;
}

void end_init(struct end *end, const struct host *host)
{
	*end = (struct end){
		.host = host,
		.cap = {
			.max_send_wr = 64,
			.max_recv_wr = 64,
			.max_send_sge = 1,
			.max_recv_sge = 1,
		},
		.offer = {
			.responder_resources = 8,
			.initiator_depth = 8,
			.rnr_retry_count = RETRY_FOR_EVER,
		},
	};
}

static struct ibv_cq *create_cq(struct end *end, int depth)
{
	struct ibv_cq_init_attr_ex attr = {
		end->cq_size ?: depth, end, end->channel, .wc_flags = end->wc_flags,
	};

	if (end->wc_flags)
		return ibv_cq_ex_to_cq(must_get(ibv_create_cq_ex(end->id->verbs, &attr)));
	return must_get(ibv_create_cq(end->id->verbs, attr.cqe, end, end->channel, 0));
}

static void create_queues(struct end *end)
{
	struct ibv_qp_init_attr_ex attr = {
		.srq = end->srq,
		.cap = end->cap,
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = end->signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     (end->send_ops ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.send_ops_flags = end->send_ops,
	};

	end->pd = end->shared_pd ?: must_get(ibv_alloc_pd(end->id->verbs));
	end->channel = must_get(ibv_create_comp_channel(end->id->verbs));
	end->send_cq = create_cq(end, 2 * end->cap.max_send_wr);
	end->recv_cq = create_cq(end, 2 * end->cap.max_recv_wr);
	attr.send_cq = end->send_cq;
	attr.recv_cq = end->recv_cq;
	attr.pd = end->pd;
	must(rdma_create_qp_ex(end->id, &attr));
	end->cap = attr.cap;
	if (end->qp_flags)
		must(weftdv_set_qp_flags(end->id->qp, end->qp_flags));
}

void end_create_id(struct end *end)
{
	host_enter(end->host);
	end->events = must_get(rdma_create_event_channel());
	must(rdma_create_id(end->events, &end->id, NULL, RDMA_PS_TCP));
}

void end_find_route(struct end *end, union address to)
{
	if (!end->id)
		end_create_id(end);
	must(rdma_resolve_addr(end->id, NULL, &to.any, RESOLVE_TIMEOUT_MS));
	expect_cm_event(end, RDMA_CM_EVENT_ADDR_RESOLVED);
	must(rdma_resolve_route(end->id, RESOLVE_TIMEOUT_MS));
	expect_cm_event(end, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

void end_resolve(struct end *end, union address to)
{
	end_find_route(end, to);
	create_queues(end);
}

void end_connect(struct end *end)
{
	if (end->ack_timeout)
		must(rdma_set_option(end->id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
				     &end->ack_timeout, sizeof(end->ack_timeout)));
	/* siw opens its socket in the caller's namespace. */
	host_enter(end->host);
	must(rdma_connect(end->id, &end->offer));
}

static struct cm_event expect_event_on(struct rdma_event_channel *events,
				       const struct host *host,
				       enum rdma_cm_event_type type)
{
	struct cm_event event;

	wait_readable(events->fd, rdma_event_str(type));
	event = next_cm_event(events);
	if (event.type != type)
		fail("the %s got %s (status %d), not %s", host->name,
		     rdma_event_str(event.type), event.status,
		     rdma_event_str(type));
	return event;
}

struct cm_event end_take_request(struct end *end, struct listener *listener)
{
	struct cm_event request = expect_event_on(listener->events, end->host,
						  RDMA_CM_EVENT_CONNECT_REQUEST);

	end->id = request.id;
	end->events = must_get(rdma_create_event_channel());
	must(rdma_migrate_id(end->id, end->events));
	create_queues(end);
	return request;
}

void end_accept(struct end *end)
{
	must(rdma_accept(end->id, &end->offer));
}

void end_close(struct end *end)
{
	if (end->id && end->id->qp)
		must(ibv_destroy_qp(end->id->qp));
	if (end->pd) {
		must(ibv_destroy_cq(end->send_cq));
		must(ibv_destroy_cq(end->recv_cq));
		must(ibv_destroy_comp_channel(end->channel));
	}
	if (end->pd && !end->shared_pd) {
		deregister_all(end->pd);
		must(ibv_dealloc_pd(end->pd));
	}
	if (end->id)
		must(rdma_destroy_id(end->id));
	if (end->events)
		rdma_destroy_event_channel(end->events);
	end_init(end, end->host);
}

void pair_init(struct pair *pair)
{
	end_init(&pair->client, &client_host);
	end_init(&pair->server, &server_host);
}

void pair_init_local(struct pair *pair)
{
	end_init(&pair->client, &server_host);
	end_init(&pair->server, &server_host);
}

void pair_request(struct pair *pair, struct listener *listener)
{
	end_resolve(&pair->client, listener->address);
	end_connect(&pair->client);
	end_take_request(&pair->server, listener);
}

void pair_accept(struct pair *pair)
{
	end_accept(&pair->server);
	expect_cm_event(&pair->client, RDMA_CM_EVENT_ESTABLISHED);
	expect_cm_event(&pair->server, RDMA_CM_EVENT_ESTABLISHED);
}

void pair_connect(struct pair *pair)
{
	struct listener listener;

	listener_open(&listener, pair->server.host, AF_INET);
	pair_request(pair, &listener);
	pair_accept(pair);
	listener_close(&listener);
}

void pair_open(struct pair *pair)
{
	pair_init(pair);
	pair_connect(pair);
}

void pair_close(struct pair *pair)
{
	if (pair->client.pd)
		expect_nothing(&pair->client);
	if (pair->server.pd)
		expect_nothing(&pair->server);
	end_close(&pair->client);
	end_close(&pair->server);
}

struct cm_event next_cm_event(struct rdma_event_channel *events)
{
	struct rdma_cm_event *event;
	struct cm_event copy;

	wait_readable(events->fd, "an rdma_cm event");
	must(rdma_get_cm_event(events, &event));
	copy = (struct cm_event){
		.type = event->event,
		.status = event->status,
		.id = event->id,
		.responder_resources = event->param.conn.responder_resources,
		.initiator_depth = event->param.conn.initiator_depth,
		.size = event->param.conn.private_data_len,
	};
	if (copy.size)
		memcpy(copy.data, event->param.conn.private_data, copy.size);
	must(rdma_ack_cm_event(event));
	return copy;
}

struct cm_event expect_cm_event(struct end *end, enum rdma_cm_event_type type)
{
	return expect_event_on(end->events, end->host, type);
}

void expect_private_data(struct cm_event event, const void *data, size_t size)
{
	if (event.size != size)
		fail("%s has %zu bytes of private data, not %zu",
		     rdma_event_str(event.type), event.size, size);
	expect_same(event.data, data, size);
}

static struct ibv_async_event next_async_event(struct ibv_context *context)
{
	struct ibv_async_event event;

	must(ibv_get_async_event(context, &event));
	ibv_ack_async_event(&event);
	return event;
}

struct ibv_async_event expect_async_event(struct ibv_context *context,
					  enum ibv_event_type type)
{
	struct ibv_async_event event;

	wait_readable(context->async_fd, ibv_event_type_str(type));
	event = next_async_event(context);
	if (event.event_type != type)
		fail("%s raised '%s', not '%s'", context->device->name,
		     ibv_event_type_str(event.event_type),
		     ibv_event_type_str(type));
	return event;
}

void expect_qp_event(struct end *end, enum ibv_event_type type)
{
	if (expect_async_event(end->id->verbs, type).element.qp != end->id->qp)
		fail("'%s' names another QP", ibv_event_type_str(type));
}

struct ibv_qp_attr query_qp(struct end *end)
{
	int mask = IBV_QP_STATE | IBV_QP_CAP | IBV_QP_MAX_QP_RD_ATOMIC |
		   IBV_QP_MAX_DEST_RD_ATOMIC;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	must(ibv_query_qp(end->id->qp, &attr, mask, &init));
	return attr;
}

void move_to_error(struct end *end)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };

	must(ibv_modify_qp(end->id->qp, &attr, IBV_QP_STATE));
}

void expect_disconnected(struct end *end)
{
	struct wait wait = {};

	expect_cm_event(end, RDMA_CM_EVENT_DISCONNECTED);
	while (query_qp(end).qp_state != IBV_QPS_ERR)
		keep_waiting(&wait, "the %s's QP to reach the error state",
			     end->host->name);
}

void expect_broken(struct end *end, enum ibv_event_type why)
{
	expect_qp_event(end, why);
	expect_disconnected(end);
}

void expect_ended(struct end *end)
{
	expect_disconnected(end);
	if (is_readable(end->id->verbs->async_fd))
		expect_qp_event(end, IBV_EVENT_QP_FATAL);
}

void expect_connect_failure(struct end *end)
{
	struct cm_event event = next_cm_event(end->events);

	if (!event.status || (event.type != RDMA_CM_EVENT_REJECTED &&
			      event.type != RDMA_CM_EVENT_CONNECT_ERROR))
		fail("connecting gave %s (status %d), not a failure",
		     rdma_event_str(event.type), event.status);
}

void expect_nothing(struct end *end)
{
	struct ibv_context *context = end->id->verbs;
	const char *name = end->host->name;
	struct ibv_wc wc;

	if (ibv_poll_cq(end->send_cq, 1, &wc) ||
	    ibv_poll_cq(end->recv_cq, 1, &wc))
		fail("the %s has a stray completion of request %llu: %s", name,
		     (u64)wc.wr_id, ibv_wc_status_str(wc.status));
	if (is_readable(context->async_fd))
		fail("the %s has a stray event: %s", name,
		     ibv_event_type_str(next_async_event(context).event_type));
	if (is_readable(end->events->fd))
		fail("the %s has a stray %s", name,
		     rdma_event_str(next_cm_event(end->events).type));
}
