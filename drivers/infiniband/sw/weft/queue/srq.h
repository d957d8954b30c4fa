/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A receive queue that several engines draw from. */
#ifndef WEFT_QUEUE_SRQ_H
#define WEFT_QUEUE_SRQ_H

#include <linux/workqueue.h>

#include "mem/region.h"
#include "queue/wq.h"

struct weft_srq {
	struct ib_srq ibsrq;
	struct weft_domain domain;

	/* Guards the rest, and kernel users' posts, which may come from any context. */
	spinlock_t lock;
	struct weft_wq wq;
	/* An event is due when fewer requests than this are left. */
	u32 limit;
	/* In the order they came. Only the first is woken, and it wakes the next. */
	struct list_head waiters;
};

struct weft_srq_waiter {
	struct list_head entry;
	struct workqueue_struct *workqueue;
	struct work_struct *work;
	/* Its work was queued, and it has not asked for a request since. */
	bool called;
};

static inline struct weft_srq *to_weft_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct weft_srq, ibsrq);
}

static inline void weft_srq_waiter_init(struct weft_srq_waiter *waiter,
					struct workqueue_struct *workqueue,
					struct work_struct *work)
{
	*waiter = (struct weft_srq_waiter){ LIST_HEAD_INIT(waiter->entry), workqueue, work };
}

int weft_srq_init(struct weft_srq *srq, struct ib_device *user_of,
		  const struct weft_ring_desc *desc);
int weft_srq_grow(struct weft_srq *srq, const struct weft_ring_desc *desc);
int weft_srq_take(struct weft_srq *srq, struct weft_srq_waiter *waiter, struct weft_wqe *copy,
		  u32 *length);
void weft_srq_leave(struct weft_srq *srq, struct weft_srq_waiter *waiter);
void weft_srq_doorbell(struct weft_srq *srq);

#endif
