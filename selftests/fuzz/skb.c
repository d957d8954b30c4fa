// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A packet is one allocation: its skb, those of its frag_list, and then the bytes. */
#include <sanitizer/asan_interface.h>

#include "skb.h"

#define PIECES_PER_SKB (1 + MAX_SKB_FRAGS)
#define GUARD 8

u64 skb_steps;

static void add_piece(struct sk_buff *skbs, u32 index, u8 *bytes, u32 len)
{
	struct sk_buff *skb = &skbs[index / PIECES_PER_SKB];

	if (index % PIECES_PER_SKB) {
		skb->info.frags[skb->info.nr_frags++] = (struct kvec){ bytes, len };
		return;
	}
	*skb = (struct sk_buff){ .data = bytes, .head_len = len };
	if (skb == skbs + 1)
		skbs->info.frag_list = skb;
	else if (skb != skbs)
		skb[-1].next = skb;
}

struct sk_buff *skb_make(struct input *input, const u8 *bytes, u32 len)
{
	/* The last is more than a receiver has spans for. */
	static const u8 counts[] = { 1, 1, 2, 2, 3, 5, 20, 120 };
	u8 shape = take(input, 1);
	u32 pieces = counts[shape % ARRAY_SIZE(counts)];
	u32 skbs = (pieces + PIECES_PER_SKB - 1) / PIECES_PER_SKB;
	struct sk_buff *skb = malloc(skbs * sizeof(*skb) + len + pieces * 2 * GUARD);
	u8 *to = (u8 *)(skb + skbs);

	for (u32 i = 0, from = 0; i < pieces; i++) {
		u32 size = (i + 1) * len / pieces - from;
		u32 room = shape & 0x80 ? size : ALIGN(size, GUARD) + GUARD;

		add_piece(skb, i, memcpy(to, bytes + from, size), size);
		ASAN_POISON_MEMORY_REGION(to + size, room - size);
		from += size;
		to += room;
	}
	skb->len = len;
	return skb;
}

static void *copy_own_pieces(const struct sk_buff *skb, void *to)
{
	to = memcpy(to, skb->data, skb->head_len) + skb->head_len;
	for (const struct kvec *frag = skb->info.frags; frag < skb->info.frags + skb->info.nr_frags;
	     frag++)
		to = memcpy(to, frag->iov_base, frag->iov_len) + frag->iov_len;
	return to;
}

int skb_copy_bits(const struct sk_buff *skb, int offset, void *to, int len)
{
	const struct sk_buff *part;

	assert(!offset && len == skb->len);
	to = copy_own_pieces(skb, to);
	skb_walk_frags(skb, part)
		to = copy_own_pieces(part, to);
	return 0;
}

void skb_put_before(struct sk_buff_head *queue, struct sk_buff *skb, struct sk_buff *next)
{
	skb->next = next;
	skb->prev = next ? next->prev : queue->last;
	*(skb->prev ? &skb->prev->next : &queue->first) = skb;
	*(next ? &next->prev : &queue->last) = skb;
	queue->qlen++;
}

struct sk_buff *skb_take_out(struct sk_buff_head *queue, struct sk_buff *skb)
{
	*(skb->prev ? &skb->prev->next : &queue->first) = skb->next;
	*(skb->next ? &skb->next->prev : &queue->last) = skb->prev;
	queue->qlen--;
	return skb;
}

void skb_drop(struct sk_buff_head *queue, struct sk_buff *skb)
{
	free(skb_take_out(queue, skb));
}

void skb_drop_all(struct sk_buff_head *queue)
{
	while (queue->first)
		skb_drop(queue, queue->first);
}
