// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reads the request, puts it to the application, and sends its answer. */
#include "cm/endpoint.h"
#include "cm/iwcm.h"
#include "cm/passive.h"
#include "cm/rendezvous.h"

/* About as long as the initiator will wait. */
#define MAX_ANNOUNCEMENTS 2000
/* Waiting keeps a reset from overtaking a rejection. Beyond this many, that is risked. */
#define MAX_LINGERING 64

static enum weft_conn_state reject(struct weft_conn *conn, const struct weft_wishes *wishes)
{
	weft_make_rejection(&conn->reply, &conn->request, wishes);
	conn->lingers = !conn->transport->send_hello(conn->stream, &conn->reply) &&
			atomic_add_unless(&conn->cm->lingering, 1, MAX_LINGERING);
	return conn->lingers ? WEFT_CONN_CLOSING : WEFT_CONN_DEAD;
}

enum weft_conn_state weft_poll_request(struct weft_conn *conn)
{
	int err = conn->transport->receive_hello(conn->stream, false, &conn->request);

	if (err)
		return err == -EAGAIN ? WEFT_CONN_AWAIT_REQUEST : WEFT_CONN_DEAD;
	if (conn->request.unacceptable)
		return reject(conn, &(struct weft_wishes){});
	return WEFT_CONN_ANNOUNCING;
}

/* iw_cm has only as many slots for events as the backlog, and a burst can fill them. */
enum weft_conn_state weft_announce(struct weft_conn *conn)
{
	if (!conn->listener->cm_id)
		return weft_rendezvous_offer(conn) ? reject(conn, &(struct weft_wishes){}) :
						     WEFT_CONN_AWAIT_DECISION;
	if (!weft_iwcm_request(conn, conn->listener->cm_id))
		return WEFT_CONN_AWAIT_DECISION;
	if (++conn->retries == MAX_ANNOUNCEMENTS)
		return reject(conn, &(struct weft_wishes){});
	weft_conn_set_deadline(conn, HZ / 100);
	return WEFT_CONN_ANNOUNCING;
}

static int accept(struct weft_conn *conn, struct iw_cm_id *cm_id, struct weft_endpoint *endpoint,
		  const struct weft_wishes *wishes)
{
	int err;

	weft_make_reply(&conn->reply, &conn->terms, &conn->request, &conn->settings, wishes);
	err = weft_endpoint_attach(conn, endpoint, !cm_id) ?:
	      weft_engine_reserve(&endpoint->engine, conn->terms.ird);
	if (err) {
		weft_conn_enter(conn, reject(conn, &(struct weft_wishes){}));
		return err;
	}
	err = conn->transport->send_hello(conn->stream, &conn->reply) ?:
	      weft_endpoint_start(conn, WEFT_NO_CAUSE);
	if (!err && cm_id) {
		cm_id->add_ref(cm_id);
		conn->cm_id = cm_id;
	}
	weft_conn_enter(conn, err ? WEFT_CONN_DEAD : WEFT_CONN_ESTABLISHED);
	return err;
}

/* Decides on connection @id, for good: rejects if there is no @endpoint. */
int weft_accept(struct weft_cm *cm, u32 id, struct iw_cm_id *cm_id, struct weft_endpoint *endpoint,
		const struct weft_wishes *wishes)
{
	struct weft_conn *conn = weft_conn_find(cm, id);
	int err = 0;

	if (!conn)
		return -ECONNRESET;
	mutex_lock(&conn->mutex);
	if (conn->state != WEFT_CONN_AWAIT_DECISION)
		err = -ECONNRESET;
	else if (endpoint)
		err = accept(conn, cm_id, endpoint, wishes);
	else
		weft_conn_enter(conn, reject(conn, wishes));
	mutex_unlock(&conn->mutex);
	weft_conn_put(conn);
	return err;
}
