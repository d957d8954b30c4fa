// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A request leaves an SRQ when it is taken, since engines finish in no order. */
#include "queue/srq.h"

int weft_srq_init(struct weft_srq *srq, struct ib_device *user_of,
		  const struct weft_ring_desc *desc)
{
	int err = weft_wq_init(&srq->wq, user_of, desc);

	if (err)
		return err;
	spin_lock_init(&srq->lock);
	INIT_LIST_HEAD(&srq->waiters);
	weft_wq_discard(&srq->wq);
	weft_wq_allow(&srq->wq, BIT(WEFT_OP_RECV));
	return 0;
}

/* While anyone waits, either the first waiter is on its way or the doorbell is asked for. */
static void pass_on(struct weft_srq *srq)
{
	struct weft_srq_waiter *first;

	lockdep_assert_held(&srq->lock);
	first = list_first_entry_or_null(&srq->waiters, struct weft_srq_waiter, entry);
	if (first && (weft_wq_ready(&srq->wq) || !weft_wq_sleep(&srq->wq))) {
		WRITE_ONCE(first->called, true);
		queue_work(first->workqueue, first->work);
	}
}

/* Moves an application's SRQ to a ring into which the provider has copied its requests. */
int weft_srq_grow(struct weft_srq *srq, const struct weft_ring_desc *desc)
{
	struct weft_wq larger;
	int err = weft_wq_init(&larger, srq->ibsrq.device, desc);

	if (err)
		return err;
	spin_lock_irq(&srq->lock);
	if (desc->slot_size == srq->wq.ring.slot_size && desc->slots > srq->wq.ring.slots) {
		*larger.ring.header = *srq->wq.ring.header;
		swap(srq->wq.ring, larger.ring);
	} else {
		err = -EINVAL;
	}
	spin_unlock_irq(&srq->lock);
	weft_ring_destroy(&larger.ring);
	return err;
}

/* Not under the lock, since a kernel user's handler may post. */
static void report_limit(struct weft_srq *srq)
{
	struct ib_event event = {
		.device = srq->ibsrq.device,
		.element.srq = &srq->ibsrq,
		.event = IB_EVENT_SRQ_LIMIT_REACHED,
	};

	if (srq->ibsrq.event_handler)
		srq->ibsrq.event_handler(&event, srq->ibsrq.srq_context);
}

/* Returns as weft_wq_fetch() does, or -EAGAIN, after which @waiter's work will be queued. */
int weft_srq_take(struct weft_srq *srq, struct weft_srq_waiter *waiter, struct weft_wqe *copy,
		  u32 *length)
{
	int status = -EAGAIN;
	unsigned long flags;
	bool low = false;

	spin_lock_irqsave(&srq->lock, flags);
	WRITE_ONCE(waiter->called, false);
	if (weft_wq_ready(&srq->wq)) {
		status = weft_wq_fetch(&srq->wq, copy, length);
		weft_wq_retire(&srq->wq, 0);
		list_del_init(&waiter->entry);
		low = srq->limit && weft_wq_ready(&srq->wq) < srq->limit;
		if (low)
			srq->limit = 0;
	} else if (list_empty(&waiter->entry)) {
		list_add_tail(&waiter->entry, &srq->waiters);
	}
	pass_on(srq);
	spin_unlock_irqrestore(&srq->lock, flags);
	if (low)
		report_limit(srq);
	return status;
}

void weft_srq_leave(struct weft_srq *srq, struct weft_srq_waiter *waiter)
{
	guard(spinlock_irqsave)(&srq->lock);
	WRITE_ONCE(waiter->called, false);
	list_del_init(&waiter->entry);
	pass_on(srq);
}

void weft_srq_doorbell(struct weft_srq *srq)
{
	guard(spinlock_irqsave)(&srq->lock);
	pass_on(srq);
}
