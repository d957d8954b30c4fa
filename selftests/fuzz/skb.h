/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Packets of any shape, and queues of them. */
#ifndef FUZZ_SKB_H
#define FUZZ_SKB_H

#include "input.h"

/* The input says in how many pieces, and whether ASan guards the ends of each. */
struct sk_buff *skb_make(struct input *input, const u8 *bytes, u32 len);

/* With no @next, at the tail. */
void skb_put_before(struct sk_buff_head *queue, struct sk_buff *skb, struct sk_buff *next);
struct sk_buff *skb_take_out(struct sk_buff_head *queue, struct sk_buff *skb);
void skb_drop(struct sk_buff_head *queue, struct sk_buff *skb);
void skb_drop_all(struct sk_buff_head *queue);

#endif
