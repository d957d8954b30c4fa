/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Lists; and a hash table and an XArray that are each one chain. */
struct hlist_node {};

struct list_head {
	struct list_head *next, *prev;
};

#define LIST_HEAD_INIT(head) { &(head), &(head) }
#define INIT_LIST_HEAD(head) (*(head) = (struct list_head)LIST_HEAD_INIT(*(head)))
#define list_empty(head) ((head)->next == (head))
#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? NULL : container_of((head)->next, type, member))

static inline void list_join(struct list_head *first, struct list_head *second)
{
	first->next = second;
	second->prev = first;
}

#define list_add_tail(entry, head) (list_join((head)->prev, entry), list_join(entry, head))
#define list_del_init(entry) (list_join((entry)->prev, (entry)->next), INIT_LIST_HEAD(entry))

struct rhash_head {
	struct rhash_head *next;
};

struct rhashtable {
	struct rhash_head *tbl;
};

struct rhashtable_compare_arg {
	const void *key;
};

struct rhashtable_params {
	size_t head_offset, key_offset, key_len;
	u32 (*hashfn)(const void *key, u32 len, u32 seed);
	int (*obj_cmpfn)(struct rhashtable_compare_arg *sought, const void *object);
	bool automatic_shrinking;
};

#define rhashtable_init(table, parameters) ((table)->tbl = NULL, 0)
#define rhashtable_destroy(table) assert(!(table)->tbl)

void *rhashtable_lookup(struct rhashtable *table, const void *key, struct rhashtable_params how);
int rhashtable_lookup_insert_fast(struct rhashtable *table, struct rhash_head *entry,
				  struct rhashtable_params how);
void rhashtable_remove_fast(struct rhashtable *table, struct rhash_head *entry,
			    struct rhashtable_params how);

struct xarray {
	struct xa_link {
		struct xa_link *next;
		unsigned long index;
		void *entry;
	} *first;
};

#define xa_init(array) ((array)->first = NULL)
#define xa_empty(array) (!(array)->first)
#define xa_insert(array, index, entry, flags) xa_add(array, index, entry)
#define xa_for_each(array, key, value) \
	for (struct xa_link *at = (array)->first; \
	     at && (key = at->index, value = xa_load(array, key)); at = at->next)

int xa_add(struct xarray *array, unsigned long index, void *entry);
void *xa_load(struct xarray *array, unsigned long index);
void *xa_erase(struct xarray *array, unsigned long index);
void xa_destroy(struct xarray *array);
