/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A connection, from its first packet to its last, and who owns what meanwhile. */
#ifndef WEFT_CM_CONN_H
#define WEFT_CM_CONN_H

#include <linux/kref.h>
#include <rdma/iw_cm.h>

#include "cm/negotiate.h"
#include "engine/engine.h"
#include "transport/transport.h"

/* One link's connections. */
struct weft_cm {
	/* Guards the two tables, each listener's list, and each endpoint's own members. */
	spinlock_t lock;
	struct xarray conns;
	u32 next_id;
	/* The link is being removed, so no QP may connect. Written under @lock. */
	bool departing;
	/* The rendezvous of each QP that has one, by its number. */
	struct xarray waiting;
	/* Guards @doors. Taken before any connection's mutex. */
	struct mutex doors_mutex;
	struct list_head doors;
	/* Each value is read and written singly, with no lock. */
	struct weft_settings settings;
	u16 rendezvous_port;
	struct weft_counters __percpu *counters;
	/* Rejected connections that wait for their peers to close. */
	atomic_t lingering;
};

/* A QP, as connections see it. */
struct weft_endpoint {
	struct weft_engine engine;
	struct ib_qp *ibqp;
	struct weft_conn *conn;
	/* Changed only by the QP's owner, who may read it freely. */
	struct weft_rendezvous *rendezvous;
	/* It takes no new connection until it is reset. Guarded by the cm's lock. */
	bool closed;
};

enum weft_conn_state {
	WEFT_CONN_NEW,
	WEFT_CONN_CONNECTING,
	WEFT_CONN_REFUSED,
	WEFT_CONN_AWAIT_REPLY,
	WEFT_CONN_AWAIT_REQUEST,
	WEFT_CONN_ANNOUNCING,
	WEFT_CONN_AWAIT_DECISION,
	WEFT_CONN_ESTABLISHED,
	WEFT_CONN_CLOSING,
	WEFT_CONN_DEAD,
};

enum weft_conn_event {
	/* The socket or the engine may have news. */
	WEFT_CONN_POLL,
	WEFT_CONN_TIMEOUT,
	/* The QP is leaving, in good order. */
	WEFT_CONN_CLOSE,
	WEFT_CONN_ABORT,
	WEFT_CONN_EVENTS,
};

struct weft_conn {
	/* The table of connections holds one until the worker sees the DEAD state. */
	struct kref ref;
	struct weft_cm *cm;
	u32 id;
	struct delayed_work work;

	/* Guards the rest, and serialises events. */
	struct mutex mutex;
	enum weft_conn_state state;
	unsigned long deadline;
	bool has_deadline;
	/* Of whatever the current state repeats. */
	unsigned int retries;
	unsigned int refusals;
	bool reaped;

	const struct weft_transport *transport;
	struct weft_stream *stream;
	struct weft_settings settings;
	struct weft_route route;
	struct weft_hello request;
	struct weft_hello reply;
	struct weft_terms terms;

	/* Until its request is announced, a connection belongs to a listener. */
	struct weft_listener *listener;
	struct list_head listener_entry;

	/* From connect or accept until the final event: a QP, and any id, referenced. */
	struct weft_endpoint *endpoint;
	struct iw_cm_id *cm_id;
	/* The process that called rdma_connect(), if any. */
	struct pid *caller;
	bool by_rendezvous;
	/* The engine has been started, and then stopped. */
	bool started;
	bool stopped;
	bool pages_lent;
	/* iw_cm was told of success, so its final event is a close and not @error. */
	bool established;
	int error;
	bool peer_closed;
	bool lingers;
};

extern struct workqueue_struct *weft_cm_wq;

void weft_cm_init(struct weft_cm *cm, struct weft_counters __percpu *counters);
void weft_cm_destroy(struct weft_cm *cm);

const struct weft_transport *weft_cm_transport(const struct weft_cm *cm);

struct weft_conn *weft_conn_create(struct weft_cm *cm, const struct weft_transport *transport);
struct weft_conn *weft_conn_find(struct weft_cm *cm, u32 id);
void weft_conn_put(struct weft_conn *conn);
void weft_conn_alert(void *conn);
void weft_conn_set_deadline(struct weft_conn *conn, unsigned long from_now);
void weft_conn_enter(struct weft_conn *conn, enum weft_conn_state state);
void weft_conn_handle(struct weft_conn *conn, enum weft_conn_event event);
void weft_conn_abort(struct weft_conn *conn);

#endif
