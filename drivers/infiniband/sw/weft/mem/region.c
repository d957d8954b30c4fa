// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The life of a region, and the one access check. A key is a random index in
 * its upper 24 bits and a random tag in its lower 8, so one key tells nothing
 * about another.
 */
#include <linux/overflow.h>
#include <linux/random.h>
#include <linux/rhashtable.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "mem/region.h"

/* An index is random already. */
static u32 hash_index(const void *index, u32 len, u32 seed)
{
	return *(const u32 *)index;
}

static int compare_index(struct rhashtable_compare_arg *sought, const void *region)
{
	return ((const struct weft_region *)region)->index != *(const u32 *)sought->key;
}

static const struct rhashtable_params by_index = {
	.head_offset = offsetof(struct weft_region, entry),
	.key_offset = offsetof(struct weft_region, index),
	.key_len = sizeof_field(struct weft_region, index),
	.hashfn = hash_index,
	.obj_cmpfn = compare_index,
	.automatic_shrinking = true,
};

/* After a failure, destroying does nothing. */
int weft_keys_init(struct weft_keys *keys)
{
	atomic_set(&keys->count, 0);
	return rhashtable_init(&keys->regions, &by_index);
}

void weft_keys_destroy(struct weft_keys *keys)
{
	WARN_ON(atomic_read(&keys->count));
	if (rcu_access_pointer(keys->regions.tbl))
		rhashtable_destroy(&keys->regions);
}

/* At most one index in 16 is taken, so few draws are needed. */
static int draw_key(struct weft_region *region)
{
	int err = -EEXIST;

	while (err == -EEXIST) {
		region->grant.key = get_random_u32();
		region->index = weft_key_index(region->grant.key);
		if (region->index)
			err = rhashtable_lookup_insert_fast(&region->keys->regions, &region->entry,
							    by_index);
	}
	return err;
}

/* The region has a key, and grants nothing yet. */
struct weft_region *weft_region_alloc(const struct weft_domain *domain, enum weft_region_type type)
{
	struct weft_keys *keys = domain->keys;
	struct weft_region *region;

	if (!atomic_add_unless(&keys->count, 1, WEFT_MAX_REGIONS))
		return NULL;
	region = kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);
	if (region) {
		rwlock_init(&region->lock);
		region->keys = keys;
		region->type = type;
		region->pd = domain->pd;
		if (!draw_key(region))
			return region;
	}
	kfree(region);
	atomic_dec(&keys->count);
	return NULL;
}

/* For writing. */
void weft_region_lock(struct weft_region *region) __acquires(&region->lock)
{
	local_bh_disable();
	atomic_inc(&region->writers_come);
	write_lock(&region->lock);
	atomic_inc(&region->writers_let_in);
}

void weft_region_unlock(struct weft_region *region) __releases(&region->lock)
{
	write_unlock(&region->lock);
	local_bh_enable();
}

/* The region keeps its key. The caller keeps the list of pages until it is closed. */
void weft_region_open(struct weft_region *region, const struct weft_domain *domain,
		      const struct weft_range *grant, const struct weft_pages *pages)
{
	weft_region_lock(region);
	region->grant = (struct weft_range){
		grant->addr, grant->length, region->grant.key, grant->rights | WEFT_ACCESS_LASTING,
	};
	region->pd = domain->pd;
	region->pages = *pages;
	region->valid = true;
	weft_region_unlock(region);
}

void weft_region_revoke(struct weft_region *region)
{
	lockdep_assert_held_write(&region->lock);
	region->valid = false;
	if (region->parent)
		atomic_dec(&region->parent->windows);
	region->parent = NULL;
}

/*
 * On success no access is under way and none can start, though pages may still
 * be on loan. Fails with -EBUSY while a window is bound to the region.
 */
int weft_region_close(struct weft_region *region)
{
	int err = -EBUSY;

	weft_region_lock(region);
	if (!atomic_read(&region->windows)) {
		weft_region_revoke(region);
		err = 0;
	}
	weft_region_unlock(region);
	return err;
}

/* Returns false if loans are left after @timeout. */
bool weft_region_await_loans(struct weft_region *region, unsigned long timeout)
{
	return wait_var_event_timeout(&region->loans, !atomic_read(&region->loans), timeout);
}

/* It is closed for good, and has no loans. */
void weft_region_free(struct weft_region *region)
{
	rhashtable_remove_fast(&region->keys->regions, &region->entry, by_index);
	atomic_dec(&region->keys->count);
	kfree_rcu(region, rcu);
}

static __always_inline struct weft_region *find(const struct weft_domain *domain, u32 key)
{
	u32 index = weft_key_index(key);

	return rhashtable_lookup(&domain->keys->regions, &index, by_index);
}

/* Under RCU. The result is only a candidate, to be locked and checked. */
struct weft_region *weft_region_find(const struct weft_domain *domain, u32 key)
{
	return find(domain, key);
}

/*
 * May @domain touch @range? If not, the error says why: -ENOKEY, -EXDEV
 * (another's), -EACCES, -EOVERFLOW or -ERANGE.
 */
static int check(const struct weft_region *region, const struct weft_domain *domain,
		 const struct weft_range *range)
{
	const struct weft_range *grant = &region->grant;
	u64 last;

	lockdep_assert_held(&region->lock);
	if (!region->valid || grant->key != range->key)
		return -ENOKEY;
	if (region->pd != domain->pd || (region->qp && region->qp != domain->qp))
		return -EXDEV;
	/* Reading locally takes no right, but a window has no local key. */
	if ((range->rights & (~grant->rights | READ_ONCE(domain->denied))) ||
	    (weft_is_window(region) && !(range->rights & WEFT_REMOTE_RIGHTS)))
		return -EACCES;
	if (range->length && check_add_overflow(range->addr, range->length - 1, &last))
		return -EOVERFLOW;
	if (range->addr < grant->addr || range->length > grant->length ||
	    range->addr - grant->addr > grant->length - range->length)
		return -ERANGE;
	return 0;
}

/*
 * Checks @range and then calls any @use, in atomic context, with where the range
 * starts in the region's pages. Fails as check() or @use does.
 */
int weft_key_use(const struct weft_domain *domain, const struct weft_range *range,
		 int (*use)(struct weft_region *region, u64 offset, void *context), void *context)
{
	struct weft_region *region;
	int err = -ENOKEY;

	rcu_read_lock();
	region = find(domain, range->key);
	if (region) {
		int ahead = atomic_read(&region->writers_come);

		atomic_cond_read_relaxed(&region->writers_let_in, VAL - ahead >= 0);
		read_lock_bh(&region->lock);
		err = check(region, domain, range);
		if (!err && use)
			err = use(region, region->pages.offset + range->addr - region->grant.addr,
				  context);
		read_unlock_bh(&region->lock);
	}
	rcu_read_unlock();
	return err;
}

static int lend(struct weft_region *region, u64 offset, void *context)
{
	/* A reference in a socket would outlast the mapping. */
	if (region->pages.mm)
		return -EOPNOTSUPP;
	atomic_inc(&region->loans);
	return 0;
}

/* With @borrow, success must be followed by weft_key_return(). */
int weft_key_check(const struct weft_domain *domain, const struct weft_range *range, bool borrow)
{
	return weft_key_use(domain, range, borrow ? lend : NULL, NULL);
}

static int locate(struct weft_region *region, u64 offset, void *addr)
{
	*(unsigned long *)addr = offset;
	return region->pages.mm == current->mm ? 0 : -EINVAL;
}

/* Finds a range of one of the calling process's on-demand regions. */
int weft_key_user_address(const struct weft_domain *domain, const struct weft_range *range,
			  unsigned long *addr)
{
	return weft_key_use(domain, range, locate, addr);
}

/* A region keeps its place in the table for as long as it has loans. */
void weft_key_return(const struct weft_domain *domain, u32 key)
{
	struct weft_region *region;

	rcu_read_lock();
	region = weft_region_find(domain, key);
	if (atomic_dec_and_test(&region->loans))
		wake_up_var(&region->loans);
	rcu_read_unlock();
}
