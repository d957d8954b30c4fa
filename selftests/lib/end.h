/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The ends of a connection, step by step or as a connected pair. */
#ifndef SELFTESTS_END_H
#define SELFTESTS_END_H

#include <infiniband/weftdv.h>
#include <rdma/rdma_cma.h>

#include "lib/bed.h"
#include "lib/buffer.h"

/* What weft promises. */
#define MAX_SGES 32
#define MAX_INLINE 512
#define MAX_QUEUE_DEPTH 32768
#define MAX_READ_DEPTH 128
#define MAX_PRIVATE_DATA 255
#define MAX_MESSAGE (2 * GIB)

/* A copy of an rdma_cm event, which needs no acknowledging. */
struct cm_event {
	enum rdma_cm_event_type type;
	int status;
	struct rdma_cm_id *id;
	u8 responder_resources;
	u8 initiator_depth;
	u8 data[MAX_PRIVATE_DATA];
	size_t size;
};

struct end {
	/* Set by end_init(); a test may change them before it connects. */
	const struct host *host;
	struct ibv_qp_cap cap;
	int cq_size;
	bool signal_all;
	struct rdma_conn_param offer;
	/* For weftdv_set_qp_flags(). */
	u32 qp_flags;
	/* For RDMA_OPTION_ID_ACK_TIMEOUT, unless 0. */
	u8 ack_timeout;
	/* These ask for an extended QP, and for extended CQs. */
	u64 send_ops;
	u64 wc_flags;
	/* These two outlive the end. */
	struct ibv_pd *shared_pd;
	struct ibv_srq *srq;

	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
};

struct listener {
	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	union address address;
};

struct pair {
	struct end client;
	struct end server;
};

/* Returns 0, or the errno of the bind or listen that failed. */
int try_listen(struct listener *listener, const struct host *host,
	       union address address);
void listener_bind(struct listener *listener, const struct host *host,
		   int family);
void listener_open(struct listener *listener, const struct host *host,
		   int family);
void listener_close(struct listener *listener);

/* The context that every end on @host has. */
struct ibv_context *host_context(const struct host *host);

void end_init(struct end *end, const struct host *host);

/* The active side; end_resolve() leaves the end with its queues. */
void end_create_id(struct end *end);
void end_find_route(struct end *end, union address to);
void end_resolve(struct end *end, union address to);
void end_connect(struct end *end);

/* The passive side; end_take_request() leaves the end with its queues. */
struct cm_event end_take_request(struct end *end, struct listener *listener);
void end_accept(struct end *end);

/* Destroys whatever the end has, and its regions. */
void end_close(struct end *end);

void pair_init(struct pair *pair);
/* Both ends are on the server's host, and so have one context. */
void pair_init_local(struct pair *pair);
void pair_request(struct pair *pair, struct listener *listener);
void pair_accept(struct pair *pair);
void pair_connect(struct pair *pair);
/* pair_init() and pair_connect(). */
void pair_open(struct pair *pair);
/* Closes both ends, which must have nothing left to report. */
void pair_close(struct pair *pair);

struct cm_event next_cm_event(struct rdma_event_channel *events);
struct cm_event expect_cm_event(struct end *end, enum rdma_cm_event_type type);
void expect_private_data(struct cm_event event, const void *data, size_t size);

/* Ends on one host share their async events. */
struct ibv_async_event expect_async_event(struct ibv_context *context,
					  enum ibv_event_type type);
void expect_qp_event(struct end *end, enum ibv_event_type type);

struct ibv_qp_attr query_qp(struct end *end);
void move_to_error(struct end *end);

/* RDMA_CM_EVENT_DISCONNECTED, and the QP in the error state. */
void expect_disconnected(struct end *end);
/* The same, for a connection that an error ended. */
void expect_broken(struct end *end, enum ibv_event_type why);
/* The same, where the close may be orderly or not. */
void expect_ended(struct end *end);
/* rdma_connect() came to nothing, for whatever reason. */
void expect_connect_failure(struct end *end);

/* No completion and no event is waiting. See also settle(). */
void expect_nothing(struct end *end);

#endif
