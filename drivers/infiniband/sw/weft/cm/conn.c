// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The state machine. Every event is handled under the connection's mutex, and
 * every way out leads through CLOSING or straight to DEAD, after which the
 * connection's own worker lets it go.
 */
#include <linux/sched/signal.h>
#include <linux/wait_bit.h>

#include "cm/active.h"
#include "cm/conn.h"
#include "cm/passive.h"
#include "cm/rendezvous.h"
#include "cm/teardown.h"
#include "trace.h"

#define CONNECT_TIMEOUT	(10 * HZ)
#define REQUEST_TIMEOUT	(10 * HZ)
/* The application at the other end may have a lot to set up before it accepts. */
#define REPLY_TIMEOUT	(20 * HZ)
#define CALLER_CHECK	HZ

struct workqueue_struct *weft_cm_wq;

static enum weft_conn_state die(struct weft_conn *conn)
{
	return WEFT_CONN_DEAD;
}

static enum weft_conn_state time_out(struct weft_conn *conn)
{
	conn->error = -ETIMEDOUT;
	return WEFT_CONN_DEAD;
}

/* An event with no handler changes nothing. A timeout of 0 is none. */
static const struct state {
	const char *name;
	unsigned long timeout;
	void (*enter)(struct weft_conn *conn);
	enum weft_conn_state (*on[WEFT_CONN_EVENTS])(struct weft_conn *conn);
} states[] = {
	/* on:  POLL, TIMEOUT, CLOSE, ABORT */
	[WEFT_CONN_NEW] = {
		"new", 0, NULL,
		{ NULL, NULL, die, die } },
	[WEFT_CONN_CONNECTING] = {
		"connecting", CONNECT_TIMEOUT, NULL,
		{ weft_poll_connecting, time_out, die, die } },
	[WEFT_CONN_REFUSED] = {
		"refused", 0, weft_enter_refused,
		{ NULL, weft_redial, die, die } },
	[WEFT_CONN_AWAIT_REPLY] = {
		"await-reply", REPLY_TIMEOUT, NULL,
		{ weft_poll_reply, time_out, die, die } },
	[WEFT_CONN_AWAIT_REQUEST] = {
		"await-request", REQUEST_TIMEOUT, NULL,
		{ weft_poll_request, time_out, NULL, die } },
	[WEFT_CONN_ANNOUNCING] = {
		"announcing", 0, NULL,
		{ weft_announce, weft_announce, NULL, die } },
	[WEFT_CONN_AWAIT_DECISION] = {
		"await-decision", REPLY_TIMEOUT, weft_leave_listener,
		{ NULL, time_out, die, die } },
	[WEFT_CONN_ESTABLISHED] = {
		"established", 0, weft_enter_established,
		{ weft_poll_established, weft_established_timeout, weft_close, die } },
	[WEFT_CONN_CLOSING] = {
		"closing", WEFT_CLOSE_TIMEOUT, weft_enter_closing,
		{ weft_poll_closing, die, NULL, die } },
	[WEFT_CONN_DEAD] = {
		"dead", 0, weft_enter_dead },
};

/* Any context, for as long as the connection has a socket. */
void weft_conn_alert(void *owner)
{
	struct weft_conn *conn = owner;

	mod_delayed_work(weft_cm_wq, &conn->work, 0);
}

void weft_conn_set_deadline(struct weft_conn *conn, unsigned long from_now)
{
	lockdep_assert_held(&conn->mutex);
	conn->has_deadline = from_now;
	conn->deadline = jiffies + from_now;
}

static void change_state(struct weft_conn *conn, enum weft_conn_state state)
{
	trace_weft_conn_state(conn->id, conn->endpoint ? conn->endpoint->engine.qpn : 0,
			      states[state].name);
	conn->state = state;
	conn->retries = 0;
	weft_conn_set_deadline(conn, states[state].timeout);
	if (states[state].enter)
		states[state].enter(conn);
}

void weft_conn_handle(struct weft_conn *conn, enum weft_conn_event event)
{
	lockdep_assert_held(&conn->mutex);
	while (states[conn->state].on[event]) {
		enum weft_conn_state next = states[conn->state].on[event](conn);

		if (next == conn->state)
			break;
		change_state(conn, next);
		event = WEFT_CONN_POLL;
	}
	/* The worker keeps the deadline, and reaps. */
	if (current_work() != &conn->work.work && !conn->reaped)
		weft_conn_alert(conn);
}

/* For the moves that an application's call makes. */
void weft_conn_enter(struct weft_conn *conn, enum weft_conn_state state)
{
	change_state(conn, state);
	weft_conn_handle(conn, WEFT_CONN_POLL);
}

void weft_conn_abort(struct weft_conn *conn)
{
	mutex_lock(&conn->mutex);
	weft_conn_handle(conn, WEFT_CONN_ABORT);
	mutex_unlock(&conn->mutex);
}

static void free_conn(struct kref *ref)
{
	struct weft_conn *conn = container_of(ref, struct weft_conn, ref);

	put_pid(conn->caller);
	mutex_destroy(&conn->mutex);
	kfree(conn);
}

void weft_conn_put(struct weft_conn *conn)
{
	kref_put(&conn->ref, free_conn);
}

/* Nothing can queue the work now: the socket is gone, and @reaped is set. */
static void reap(struct weft_conn *conn)
{
	struct weft_cm *cm = conn->cm;

	cancel_delayed_work(&conn->work);
	spin_lock(&cm->lock);
	xa_erase(&cm->conns, conn->id);
	spin_unlock(&cm->lock);
	smp_mb(); /* As wake_up_var() requires. */
	wake_up_var(cm);
	weft_conn_put(conn);
}

/* iw_cm keeps even a killed process waiting for its attempt, and tells the driver nothing. */
static bool keeps_caller_waiting(const struct weft_conn *conn)
{
	return conn->caller && (conn->state == WEFT_CONN_CONNECTING ||
				conn->state == WEFT_CONN_AWAIT_REPLY);
}

/* A fatal signal sets the flag at once, even if iw_cm keeps a thread from acting on it. */
static bool is_dying(struct pid *process)
{
	struct task_struct *leader;
	bool dying;

	rcu_read_lock();
	leader = pid_task(process, PIDTYPE_TGID);
	dying = !leader || (READ_ONCE(leader->signal->flags) & SIGNAL_GROUP_EXIT);
	rcu_read_unlock();
	return dying;
}

static void work(struct work_struct *work)
{
	struct weft_conn *conn = container_of(work, struct weft_conn, work.work);
	bool dead;

	mutex_lock(&conn->mutex);
	weft_conn_handle(conn, WEFT_CONN_POLL);
	if (conn->has_deadline && time_after_eq(jiffies, conn->deadline)) {
		conn->has_deadline = false;
		weft_conn_handle(conn, WEFT_CONN_TIMEOUT);
	}
	if (keeps_caller_waiting(conn) && is_dying(conn->caller))
		weft_conn_handle(conn, WEFT_CONN_ABORT);
	if (conn->has_deadline) {
		long longest = keeps_caller_waiting(conn) ? CALLER_CHECK : LONG_MAX;

		queue_delayed_work(weft_cm_wq, &conn->work,
				   clamp_t(long, conn->deadline - jiffies, 0, longest));
	}
	dead = conn->state == WEFT_CONN_DEAD;
	conn->reaped = dead;
	mutex_unlock(&conn->mutex);
	if (dead)
		reap(conn);
}

const struct weft_transport *weft_cm_transport(const struct weft_cm *cm)
{
	bool sctp = READ_ONCE(cm->settings.value[WEFT_SETTING_TRANSPORT]) == WEFT_TRANSPORT_SCTP;

	return sctp ? &weft_sctp_transport : &weft_tcp_transport;
}

/* Returns a NEW connection, with a reference for the caller, who must move it on. */
struct weft_conn *weft_conn_create(struct weft_cm *cm, const struct weft_transport *transport)
{
	struct weft_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return NULL;
	kref_init(&conn->ref);
	kref_get(&conn->ref);
	conn->cm = cm;
	conn->error = -ECONNABORTED;
	mutex_init(&conn->mutex);
	INIT_DELAYED_WORK(&conn->work, work);
	for (int i = 0; i < WEFT_NUM_SETTINGS; i++)
		conn->settings.value[i] = READ_ONCE(cm->settings.value[i]);
	if (transport->has_crc)
		conn->settings.value[WEFT_SETTING_CRC] = WEFT_OFF;
	conn->transport = transport;
	conn->stream = conn->transport->alloc();
	if (!conn->stream)
		goto free;
	if (xa_alloc_cyclic(&cm->conns, &conn->id, conn, xa_limit_31b, &cm->next_id,
			    GFP_KERNEL) < 0)
		goto free_stream;
	return conn;

free_stream:
	conn->transport->free(conn->stream);
free:
	kfree(conn);
	return NULL;
}

/* Returns a reference to the first connection from *@id to @last, or NULL. */
static struct weft_conn *find(struct weft_cm *cm, unsigned long *id, unsigned long last)
{
	struct weft_conn *conn;

	spin_lock(&cm->lock);
	conn = xa_find(&cm->conns, id, last, XA_PRESENT);
	if (conn)
		kref_get(&conn->ref);
	spin_unlock(&cm->lock);
	return conn;
}

struct weft_conn *weft_conn_find(struct weft_cm *cm, u32 id)
{
	unsigned long first = id;

	return find(cm, &first, id);
}

void weft_cm_init(struct weft_cm *cm, struct weft_counters __percpu *counters)
{
	spin_lock_init(&cm->lock);
	xa_init_flags(&cm->conns, XA_FLAGS_ALLOC1);
	xa_init(&cm->waiting);
	mutex_init(&cm->doors_mutex);
	INIT_LIST_HEAD(&cm->doors);
	cm->rendezvous_port = WEFT_RENDEZVOUS_PORT;
	cm->counters = counters;
}

/* Not xa_empty(): an insertion that ran out of memory leaves nodes with nothing in them. */
static bool all_reaped(struct weft_cm *cm)
{
	unsigned long id = 0;

	guard(spinlock)(&cm->lock);
	return !xa_find(&cm->conns, &id, ULONG_MAX, XA_PRESENT);
}

/* Listeners and QPs are gone by now; this ends the connections that outlived them. */
void weft_cm_destroy(struct weft_cm *cm)
{
	struct weft_conn *conn;

	for (unsigned long id = 0; (conn = find(cm, &id, ULONG_MAX)); id++) {
		weft_conn_abort(conn);
		weft_conn_put(conn);
	}
	wait_var_event(cm, all_reaped(cm));
	xa_destroy(&cm->conns);
	xa_destroy(&cm->waiting);
	mutex_destroy(&cm->doors_mutex);
}
