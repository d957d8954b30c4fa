/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Registered memory, and the keys that name it. */
#ifndef WEFT_MEM_REGION_H
#define WEFT_MEM_REGION_H

#include <linux/rcupdate.h>
#include <linux/rhashtable-types.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>
#include <rdma/ib_verbs.h>

#define WEFT_MAX_REGIONS	SZ_1M
#define WEFT_REMOTE_RIGHTS \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

/* A right of weft's own, which only regions have that no request can invalidate. */
#define WEFT_ACCESS_LASTING	BIT(31)

/* The keys of one device. */
struct weft_keys {
	struct rhashtable regions;
	atomic_t count;
};

struct weft_pager;

/* On whose behalf memory is touched. */
struct weft_domain {
	struct weft_keys *keys;
	/* Only ever compared. */
	const void *pd;
	/* A number that no other QP has had, or 0 if no QP is asking. */
	u64 qp;
	/* Remote rights that the QP withholds, whatever a region grants. */
	u32 denied;
	/* NULL if on-demand regions are out of reach. */
	struct weft_pager *pager;
};

struct weft_range {
	u64 addr;
	u64 length;
	u32 key;
	/* IB_ACCESS_* */
	u32 rights;
};

enum weft_region_type {
	WEFT_REGION_PLAIN,
	WEFT_REGION_FAST,
	WEFT_WINDOW_1,
	WEFT_WINDOW_2,
};

/* Where a region's bytes lie. */
struct weft_pages {
	/* Kernel addresses. If NULL, the region's addresses are kernel addresses. */
	void **page;
	u32 shift;
	/* Of the region's first byte, from the start of the first page; or its address in @mm. */
	u64 offset;
	/* Set for an on-demand region, which has no pages of its own. */
	struct mm_struct *mm;
};

struct weft_region {
	struct weft_keys *keys;
	struct rhash_head entry;
	u32 index;
	enum weft_region_type type;

	/*
	 * Guards the members below. Held for reading while bytes move, so that
	 * whoever has held it for writing knows that no access is under way.
	 */
	rwlock_t lock;
	/*
	 * With softirqs off, readers pass a waiting writer. These hold one back
	 * for as many writers as came before it, and no more.
	 */
	atomic_t writers_come;
	atomic_t writers_let_in;
	bool valid;
	struct weft_range grant;
	const void *pd;
	/* The one QP that may use it, or 0. */
	u64 qp;
	/* A window shares those of its parent, which it keeps open. */
	struct weft_pages pages;
	struct weft_region *parent;

	/* These two rise only under the lock, and only while it is valid. */
	atomic_t windows;
	atomic_t loans;

	/* What the next fast registration will map. Its user serialises this. */
	struct weft_pages next;
	u32 next_count;

	struct rcu_head rcu;
};

int weft_keys_init(struct weft_keys *keys);
void weft_keys_destroy(struct weft_keys *keys);

struct weft_region *weft_region_alloc(const struct weft_domain *domain,
				      enum weft_region_type type);
void weft_region_open(struct weft_region *region, const struct weft_domain *domain,
		      const struct weft_range *grant, const struct weft_pages *pages);
int weft_region_close(struct weft_region *region);
bool weft_region_await_loans(struct weft_region *region, unsigned long timeout);
void weft_region_free(struct weft_region *region);

struct weft_region *weft_region_find(const struct weft_domain *domain, u32 key);
void weft_region_lock(struct weft_region *region) __acquires(&region->lock);
void weft_region_unlock(struct weft_region *region) __releases(&region->lock);
void weft_region_revoke(struct weft_region *region);

int weft_key_use(const struct weft_domain *domain, const struct weft_range *range,
		 int (*use)(struct weft_region *region, u64 offset, void *context), void *context);
int weft_key_check(const struct weft_domain *domain, const struct weft_range *range, bool borrow);
int weft_key_user_address(const struct weft_domain *domain, const struct weft_range *range,
			  unsigned long *addr);
void weft_key_return(const struct weft_domain *domain, u32 key);

static inline u32 weft_key_index(u32 key)
{
	return key >> 8;
}

static inline bool weft_is_window(const struct weft_region *region)
{
	return region->type == WEFT_WINDOW_1 || region->type == WEFT_WINDOW_2;
}

#endif
