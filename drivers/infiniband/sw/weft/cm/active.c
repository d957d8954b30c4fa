// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Connects, sends the request, and starts the engine on the reply. */
#include "cm/active.h"
#include "cm/endpoint.h"

/*
 * Some programs, perftest among them, tell the client to connect just before
 * they listen, and count on a card being slower than that. These pauses double.
 */
#define FIRST_PAUSE_MS	10
#define MAX_REFUSALS	6

static int dial(struct weft_conn *conn, bool any_port)
{
	struct weft_socket *socket = &conn->stream->socket;
	int err;

	weft_socket_release(socket, false);
	err = weft_socket_create(socket, &conn->route, conn->transport->protocol) ?:
	      conn->transport->prepare(socket) ?: weft_socket_bind(socket, &conn->route, any_port);
	if (err)
		return err;
	if (conn->transport->bind_more)
		conn->transport->bind_more(socket, &conn->route);
	weft_socket_watch(socket, weft_conn_alert, conn);
	return weft_socket_connect(socket, &conn->route);
}

/* rdma_cm picks its ports with no regard to the host's sockets. */
static int dial_any_port(struct weft_conn *conn)
{
	int err = dial(conn, conn->by_rendezvous);

	return err == -EADDRINUSE || err == -EADDRNOTAVAIL ? dial(conn, true) : err;
}

/* With no @cm_id, this is for the QP's rendezvous. */
int weft_connect(struct weft_cm *cm, struct iw_cm_id *cm_id, const struct weft_route *route,
		 struct weft_endpoint *endpoint, const struct weft_wishes *wishes)
{
	struct weft_conn *conn = weft_conn_create(cm, weft_cm_transport(cm));
	int err;

	if (!conn)
		return -ENOMEM;
	mutex_lock(&conn->mutex);
	conn->route = *route;
	weft_make_request(&conn->request, &conn->settings, wishes);
	err = weft_endpoint_attach(conn, endpoint, !cm_id) ?:
	      weft_engine_reserve(&endpoint->engine, conn->request.ird) ?: dial_any_port(conn);
	if (!err && cm_id) {
		cm_id->add_ref(cm_id);
		conn->cm_id = cm_id;
		if (!endpoint->engine.kernel)
			conn->caller = get_pid(task_tgid(current));
	}
	weft_conn_enter(conn, err ? WEFT_CONN_DEAD : WEFT_CONN_CONNECTING);
	mutex_unlock(&conn->mutex);
	weft_conn_put(conn);
	return err;
}

static enum weft_conn_state fail(struct weft_conn *conn, int err)
{
	conn->error = err;
	return WEFT_CONN_DEAD;
}

enum weft_conn_state weft_poll_connecting(struct weft_conn *conn)
{
	int err = conn->transport->connected(&conn->stream->socket, &conn->route);

	if (err == -EAGAIN)
		return WEFT_CONN_CONNECTING;
	if (err == -ECONNREFUSED && conn->cm_id && conn->refusals < MAX_REFUSALS)
		return WEFT_CONN_REFUSED;
	if (err == -ECONNREFUSED && conn->cm_id && conn->transport == &weft_sctp_transport)
		pr_info_ratelimited("weft: %pISpc refuses SCTP; has its link transport=sctp?\n",
				    &conn->route.remote);
	if (!err)
		err = conn->transport->send_hello(conn->stream, &conn->request);
	return err ? fail(conn, err) : WEFT_CONN_AWAIT_REPLY;
}

void weft_enter_refused(struct weft_conn *conn)
{
	weft_conn_set_deadline(conn, msecs_to_jiffies(FIRST_PAUSE_MS << conn->refusals++));
}

enum weft_conn_state weft_redial(struct weft_conn *conn)
{
	int err = dial_any_port(conn);

	return err ? fail(conn, err) : WEFT_CONN_CONNECTING;
}

/* A responder that knows only revision 1 hangs up without a word (RFC 6581 10). */
static enum weft_conn_state try_revision_1(struct weft_conn *conn)
{
	struct weft_stream *stream = conn->transport->alloc();

	if (!stream)
		return fail(conn, -ENOMEM);
	weft_socket_release(&conn->stream->socket, false);
	conn->transport->free(conn->stream);
	conn->stream = stream;
	weft_downgrade_request(&conn->request);
	return dial(conn, true) ? fail(conn, -ECONNRESET) : WEFT_CONN_CONNECTING;
}

enum weft_conn_state weft_poll_reply(struct weft_conn *conn)
{
	int err = conn->transport->receive_hello(conn->stream, true, &conn->reply);
	enum weft_cause refusal;

	if (err == -EAGAIN)
		return WEFT_CONN_AWAIT_REPLY;
	if (err == -ECONNRESET && conn->request.revision > 1 && conn->cm_id)
		return try_revision_1(conn);
	if (err)
		return fail(conn, err);
	if (conn->reply.rejected)
		return fail(conn, -ECONNREFUSED);
	if (conn->reply.unacceptable || conn->reply.revision > conn->request.revision ||
	    (conn->by_rendezvous && !(conn->request.extended && conn->reply.extended)))
		return fail(conn, -EPROTONOSUPPORT);

	refusal = weft_take_reply(&conn->terms, &conn->request, &conn->reply, &conn->settings);
	err = weft_endpoint_start(conn, refusal);
	if (err)
		return fail(conn, err);
	if (refusal) {
		conn->error = -EPROTO;
		return WEFT_CONN_CLOSING;
	}
	return WEFT_CONN_ESTABLISHED;
}
