// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What kernel/ declares, and the driver's files that need real address spaces or CPUs. */
#include <nmmintrin.h>
#include <sanitizer/asan_interface.h>

#include "engine/relay.h"
#include "mem/pager.h"
#include "queue/ring.h"
#include "stand_ins.h"

static struct task_struct task = { (struct mm_struct *)&task };
static u32 draws;

struct task_struct *current = &task;
unsigned long jiffies;
bool out_of_memory;
enum residence residence;

void reset_kernel(void)
{
	draws = 0;
	jiffies = -100;
	residence = PRESENT;
	out_of_memory = false;
}

u32 get_random_u32(void)
{
	return ++draws * 0x101;
}

/* Checked once, since a check of each word would take most of the time. */
__attribute__((target("crc32"), no_sanitize("coverage", "address")))
u32 crc32c(u32 crc, const void *bytes, unsigned int size)
{
	assert(!__asan_region_is_poisoned((void *)bytes, size));
	for (; size >= sizeof(u64); size -= sizeof(u64), bytes += sizeof(u64))
		crc = _mm_crc32_u64(crc, get_unaligned((const u64 *)bytes));
	while (size--)
		crc = _mm_crc32_u8(crc, *(const u8 *)bytes++);
	return crc;
}

void *rhashtable_lookup(struct rhashtable *table, const void *key, struct rhashtable_params how)
{
	struct rhashtable_compare_arg sought = { key };

	for (struct rhash_head *entry = table->tbl; entry; entry = entry->next)
		if (!how.obj_cmpfn(&sought, (void *)entry - how.head_offset))
			return (void *)entry - how.head_offset;
	return NULL;
}

int rhashtable_lookup_insert_fast(struct rhashtable *table, struct rhash_head *entry,
				  struct rhashtable_params how)
{
	if (rhashtable_lookup(table, (void *)entry - how.head_offset + how.key_offset, how))
		return -EEXIST;
	entry->next = table->tbl;
	table->tbl = entry;
	return 0;
}

void rhashtable_remove_fast(struct rhashtable *table, struct rhash_head *entry,
			    struct rhashtable_params how)
{
	struct rhash_head **link = &table->tbl;

	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
}

static struct xa_link **xa_find(struct xarray *array, unsigned long index)
{
	struct xa_link **link = &array->first;

	while (*link && (*link)->index != index)
		link = &(*link)->next;
	return link;
}

int xa_add(struct xarray *array, unsigned long index, void *entry)
{
	struct xa_link **link = xa_find(array, index);

	if (*link)
		return -EBUSY;
	*link = malloc(sizeof(**link));
	**link = (struct xa_link){ NULL, index, entry };
	return 0;
}

void *xa_load(struct xarray *array, unsigned long index)
{
	struct xa_link *link = *xa_find(array, index);

	return link ? link->entry : NULL;
}

void *xa_erase(struct xarray *array, unsigned long index)
{
	struct xa_link **link = xa_find(array, index), *found = *link;
	void *entry = found ? found->entry : NULL;

	if (found)
		*link = found->next;
	free(found);
	return entry;
}

void xa_destroy(struct xarray *array)
{
	while (array->first)
		xa_erase(array, array->first->index);
}

long copy_to_user_nofault(void *to, const void *from, size_t size)
{
	if (residence != PRESENT)
		return -EFAULT;
	memcpy(to, from, size);
	return 0;
}

int weft_ring_init(struct weft_ring *ring, struct ib_device *user_of,
		   const struct weft_ring_desc *desc)
{
	*ring = (struct weft_ring){
		.header = calloc(1, sizeof(*ring->header) + desc->slots * desc->slot_size),
		.slots = desc->slots,
		.slot_size = desc->slot_size,
	};
	return 0;
}

void weft_ring_destroy(struct weft_ring *ring)
{
	free(ring->header);
}

struct weft_pager *weft_pager_create(struct workqueue_struct *workqueue, struct work_struct *news)
{
	struct weft_pager *pager = calloc(1, sizeof(*pager));

	pager->mm = current->mm;
	return pager;
}

void weft_pager_put(struct weft_pager *pager)
{
	assert(!pager->pinned);
	free(pager);
}

int weft_pager_miss(struct weft_pager *pager, const struct weft_fault *fault)
{
	return residence == ABSENT ? -EAGAIN : -EFAULT;
}

struct page *weft_pager_take_page(struct weft_pager *pager, unsigned long addr)
{
	if (residence == PRESENT)
		pager->pinned = (struct page *)(addr - offset_in_page(addr));
	return pager->pinned;
}

void weft_pager_return_page(struct weft_pager *pager, struct page *page)
{
	assert(page == pager->pinned);
	pager->pinned = NULL;
}

/* The one thread is always in the application's address space. */
int weft_pager_reachable(struct weft_pager *pager)
{
	return 0;
}

bool weft_pager_enter(struct weft_pager *pager)
{
	return false;
}

void weft_pager_leave(struct weft_pager *pager)
{
}

void weft_pager_forget(struct weft_pager *pager)
{
}

void weft_pager_hit(struct weft_pager *pager, const struct weft_fault *access)
{
}

void weft_pager_abandon(struct weft_pager *pager)
{
}

void weft_relay_init(struct weft_relay *relay, struct workqueue_struct *workqueue,
		     struct work_struct *target)
{
}

void weft_relay(struct weft_relay *relay)
{
}
