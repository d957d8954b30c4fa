// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * An engine's life, and the way into it from process context, which the
 * doorbell, the worker and the connection manager all take: through the gate.
 */
#include <linux/log2.h>

#include "engine/complete.h"
#include "engine/doorbell.h"
#include "engine/fault.h"
#include "engine/opcode.h"
#include "mem/pager.h"

struct workqueue_struct *weft_engine_wq;

void weft_engine_run_gated(struct weft_engine *engine)
{
	lockdep_assert_held(&engine->gate);
	if (engine->link) {
		/* Going to the back of the workqueue is what gives other QPs their turn. */
		if (engine->link->ops->run(engine->link))
			weft_engine_wake(engine);
	} else if (engine->state == WEFT_ENGINE_FLUSHING) {
		/* Rings that overlap can feed each other, so flushing rests between rounds. */
		if (!engine->muted && weft_flush_queues(engine))
			timer_reduce(&engine->timer, jiffies + 1);
	} else if (engine->unlinked) {
		engine->unlinked(engine);
	}
}

void weft_engine_run(struct weft_engine *engine)
{
	mutex_lock(&engine->gate);
	weft_engine_run_gated(engine);
	mutex_unlock(&engine->gate);
}

static void work(struct work_struct *work)
{
	struct weft_engine *engine = container_of(work, struct weft_engine, work);
	bool entered = weft_pager_enter(engine->domain.pager);

	weft_engine_run(engine);
	if (entered)
		weft_pager_leave(engine->domain.pager);
	/*
	 * A local peer can change a Send that waits in the socket, and so keep the first
	 * place for ever. If the call came only during this run, another run follows.
	 */
	if (READ_ONCE(engine->srq_waiter.called))
		weft_srq_leave(engine->srq, &engine->srq_waiter);
}

static void time_up(struct timer_list *timer)
{
	weft_engine_wake(container_of(timer, struct weft_engine, timer));
}

static void forget(struct weft_engine *engine)
{
	weft_return_loans(engine);
	if (engine->domain.pager)
		weft_pager_forget(engine->domain.pager);
	kfree(engine->responses);
	engine->responses = NULL;
	WRITE_ONCE(engine->sq.ring.header->granted, 0);
	weft_wq_allow(&engine->sq, 0);
	weft_wq_allow(&engine->rq, engine->srq ? 0 : BIT(WEFT_OP_RECV));
	weft_wq_discard(&engine->sq);
	weft_wq_discard(&engine->rq);
	memset(&engine->session, 0, sizeof(engine->session));
	engine->session.requester.staged = engine->sq.fetched;
	engine->session.requester.next_read = engine->sq.fetched;
	engine->muted = false;
	weft_engine_restrict(engine, WEFT_REMOTE_RIGHTS);
	WRITE_ONCE(engine->state, WEFT_ENGINE_IDLE);
}

/* Takes rings as weft_ring_init() does. */
int weft_engine_init(struct weft_engine *engine, struct ib_device *user_of,
		     const struct weft_create_qp_cmd *rings)
{
	static const struct weft_ring_desc unused = {
		.slots = 1, .slot_size = sizeof(struct weft_wqe),
	};
	int err;

	err = weft_wq_init(&engine->sq, user_of, &rings->send);
	if (err)
		return err;
	err = engine->srq ? weft_wq_init(&engine->rq, NULL, &unused) :
			    weft_wq_init(&engine->rq, user_of, &rings->recv);
	if (err)
		goto destroy_sq;

	err = -ENOMEM;
	engine->requests = kvmalloc_array(engine->sq.ring.slots, weft_request_size(engine),
					  GFP_KERNEL_ACCOUNT);
	engine->recv = kmalloc((engine->srq ? &engine->srq->wq : &engine->rq)->ring.slot_size,
			       GFP_KERNEL_ACCOUNT);
	if (!engine->requests || !engine->recv)
		goto free;
	if (user_of) {
		engine->domain.pager = weft_pager_create(weft_engine_wq, &engine->work);
		if (!engine->domain.pager)
			goto free;
	}
	if (engine->srq) {
		engine->srq_domain = engine->srq->domain;
		engine->srq_domain.pager = engine->domain.pager;
	}

	mutex_init(&engine->gate);
	INIT_WORK(&engine->work, work);
	weft_relay_init(&engine->relay, weft_engine_wq, &engine->work);
	timer_setup(&engine->timer, time_up, 0);
	weft_burst_init(&engine->burst);
	weft_srq_waiter_init(&engine->srq_waiter, weft_engine_wq, &engine->work);
	forget(engine);
	return 0;

free:
	kfree(engine->recv);
	kvfree(engine->requests);
	weft_ring_destroy(&engine->rq.ring);
destroy_sq:
	weft_ring_destroy(&engine->sq.ring);
	return err;
}

/* There is no link, and nobody can post or ring any more. */
void weft_engine_destroy(struct weft_engine *engine)
{
	if (engine->domain.pager)
		weft_pager_abandon(engine->domain.pager);
	timer_shutdown_sync(&engine->timer);
	/* With no link, the worker hands nothing over. */
	cancel_work_sync(&engine->relay.work);
	cancel_work_sync(&engine->work);
	if (engine->domain.pager)
		weft_pager_put(engine->domain.pager);
	weft_return_loans(engine);
	weft_ring_destroy(&engine->sq.ring);
	weft_ring_destroy(&engine->rq.ring);
	kfree(engine->responses);
	kfree(engine->recv);
	kvfree(engine->requests);
	mutex_destroy(&engine->gate);
}

/*
 * With no link: makes room for @ird responses. Done before the peer is told anything,
 * it keeps weft_engine_start() from failing once the peer has started.
 */
int weft_engine_reserve(struct weft_engine *engine, u32 ird)
{
	struct weft_response *responses;

	responses = krealloc_array(engine->responses, roundup_pow_of_two(ird ?: 1),
				   sizeof(*responses), GFP_KERNEL_ACCOUNT);
	if (!responses)
		return -ENOMEM;
	engine->responses = responses;
	return 0;
}

/* With a @refusal the engine has already failed, and will only send the Terminate. */
int weft_engine_start(struct weft_engine *engine, struct weft_link *link,
		      const struct weft_terms *terms, enum weft_cause refusal)
{
	/* Another make of responder may have asked for more than was offered. */
	int err = weft_engine_reserve(engine, terms->ird);

	if (err)
		return err;

	mutex_lock(&engine->gate);
	engine->link = link;
	engine->session.terms = *terms;
	engine->session.opening = terms->passive || terms->rtr || terms->features;
	if (terms->features) {
		engine->session.tx_msn[WEFT_QUEUE_SEND] = WEFT_FIRST_LONG_MSN - 1;
		engine->session.rx_msn[WEFT_QUEUE_SEND] = WEFT_FIRST_LONG_MSN - 1;
	}
	WRITE_ONCE(engine->state, WEFT_ENGINE_RUNNING);
	weft_publish_terms(engine);
	if (refusal)
		weft_fail(engine, refusal, NULL, 0);
	link->ops->start(link, engine, terms);
	mutex_unlock(&engine->gate);
	return 0;
}

/*
 * Parts from the link, leaving on it any Terminate that is owed. Returns true
 * if pages are still lent: flushing must then wait until the peer has stopped
 * reading or the connection is gone.
 */
bool weft_engine_stop(struct weft_engine *engine)
{
	bool lent;

	guard(mutex)(&engine->gate);
	hrtimer_cancel(&engine->burst.timer);
	engine->link->ops->stop(engine->link);
	WRITE_ONCE(engine->state, WEFT_ENGINE_STOPPED);
	engine->sq.ring.header->granted &= ~WEFT_QP_UNSETTLED;
	if (engine->srq)
		weft_srq_leave(engine->srq, &engine->srq_waiter);
	weft_stage_last_words(engine);
	lent = weft_pages_lent(engine);
	engine->link = NULL;
	return lent;
}

/*
 * With no link: flushes every request, now and whenever more are posted.
 * Returns true if that is news to the QP's user.
 */
bool weft_engine_flush(struct weft_engine *engine)
{
	bool news;

	guard(mutex)(&engine->gate);
	news = engine->state != WEFT_ENGINE_FLUSHING && !engine->muted;
	WRITE_ONCE(engine->state, WEFT_ENGINE_FLUSHING);
	weft_wq_allow(&engine->sq, U32_MAX);
	weft_engine_run_gated(engine);
	return news;
}

/* An application outlives a device that is removed. Each of its posts is flushed, or fails. */
void weft_engine_seal(struct weft_engine *engine)
{
	guard(mutex)(&engine->gate);
	weft_wq_allow(&engine->sq, 0);
	weft_wq_allow(&engine->rq, 0);
	/* Pairs with the provider's publishing: only one post a queue can have missed the above. */
	smp_mb();
	for (int round = 0; round < 2; round++) {
		weft_engine_run_gated(engine);
		weft_wq_seal(&engine->sq);
		weft_wq_seal(&engine->rq);
	}
}

/* Lets requests be posted before there is a link, or with NULL stops telling of them. */
void weft_engine_expect_link(struct weft_engine *engine, void (*unlinked)(struct weft_engine *))
{
	guard(mutex)(&engine->gate);
	engine->unlinked = unlinked;
	if (unlinked && engine->state == WEFT_ENGINE_IDLE)
		weft_wq_allow(&engine->sq, weft_opcodes(engine, WEFT_FEATURE_BASE));
}

/* Do requests wait for a link? If not, the next one rings the doorbell. */
bool weft_engine_has_requests(struct weft_engine *engine)
{
	guard(mutex)(&engine->gate);
	return !engine->link &&
	       (engine->sq.retired != engine->sq.fetched || !weft_wq_sleep(&engine->sq));
}

/* With no link: leaves the queues as they are, unless a request has failed. Returns true if so. */
bool weft_engine_orphan(struct weft_engine *engine)
{
	guard(mutex)(&engine->gate);
	for (u32 i = engine->sq.retired; i != engine->sq.fetched; i++)
		if (weft_request(engine, i)->status)
			return false;
	WRITE_ONCE(engine->state, WEFT_ENGINE_ORPHANED);
	return true;
}

/* The next flush will fail the oldest request for want of a peer. */
void weft_engine_lose(struct weft_engine *engine)
{
	WRITE_ONCE(engine->session.requester.lost, true);
}

/* Leaves the SQE state. Whatever was posted before this is flushed. */
void weft_engine_restart(struct weft_engine *engine)
{
	mutex_lock(&engine->gate);
	if (weft_engine_halted(engine)) {
		WRITE_ONCE(engine->session.requester.restart, true);
		weft_engine_run_gated(engine);
	}
	mutex_unlock(&engine->gate);
}

/*
 * Does a request hold a loan on the region with @key? This takes no lock, and
 * is exact only for an engine that is stuck, which is when it is asked.
 */
bool weft_engine_borrows(const struct weft_engine *engine, u32 key)
{
	u32 first = READ_ONCE(engine->sq.retired);
	u32 count = min(READ_ONCE(engine->sq.fetched) - first, engine->sq.ring.slots);
	u32 max_sges = weft_wq_room(&engine->sq) / sizeof(struct weft_sge);

	for (u32 i = 0; i < count; i++) {
		const struct weft_request *request = weft_request(engine, first + i);
		u32 sges = READ_ONCE(request->lends) ? READ_ONCE(request->wqe.count) : 0;

		for (u32 j = 0; j < min(sges, max_sges); j++)
			if (!weft_key_index(READ_ONCE(request->wqe.sge[j].key) ^ key))
				return true;
	}
	return false;
}

/* Until the next reset, flushing makes no completions. */
void weft_engine_mute(struct weft_engine *engine)
{
	mutex_lock(&engine->gate);
	engine->muted = true;
	mutex_unlock(&engine->gate);
}

/* With no link: drops every request, and is ready for a new connection. */
void weft_engine_reset(struct weft_engine *engine)
{
	mutex_lock(&engine->gate);
	forget(engine);
	mutex_unlock(&engine->gate);
}
