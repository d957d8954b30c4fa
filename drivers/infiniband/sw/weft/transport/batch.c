// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Headers and small payloads are copied side by side, so that many chunks make one piece. */
#include <linux/net.h>
#include <linux/sizes.h>
#include <linux/skbuff.h>

#include "transport/batch.h"

/* Pieces kept back for the last words of a connection. */
#define SPARE_PIECES 4

/* An empty batch takes any chunk, however its scatter entries straddle pages. */
static_assert(WEFT_BATCH_PIECES - SPARE_PIECES >= SZ_64K / SZ_4K + 2 * WEFT_MAX_SGE + 4);

static int add_piece(struct weft_batch *batch, struct page *page, u32 offset, u32 len)
{
	struct bio_vec *piece = batch->pieces + batch->count;

	batch->open = 0;
	if (batch->count && piece[-1].bv_page == page &&
	    piece[-1].bv_offset + piece[-1].bv_len == offset) {
		piece[-1].bv_len += len;
		return 0;
	}
	if (batch->count >= WEFT_BATCH_PIECES - (batch->closing ? 0 : SPARE_PIECES))
		return -ENOSPC;
	get_page(page);
	bvec_set_page(piece, page, len, offset);
	batch->count++;
	return 0;
}

/* A new page costs as much as a copy where the kernel clears it first, as most do. */
static void change_page(struct weft_batch *batch)
{
	struct page *full = batch->scratch.page, *oldest;

	batch->scratch.page = NULL;
	if (kfifo_peek(&batch->old_pages, &oldest) &&
	    (page_ref_count(oldest) == 1 || kfifo_is_full(&batch->old_pages))) {
		kfifo_skip(&batch->old_pages);
		batch->scratch = (struct page_frag){ oldest, page_size(oldest), page_size(oldest) };
	}
	kfifo_put(&batch->old_pages, full);
}

/* Makes the last piece one that can grow by @len bytes of scratch. Fails as stage() does. */
int weft_batch_open(struct weft_batch *batch, u32 len)
{
	struct page_frag *scratch = &batch->scratch;
	int err;

	if (scratch->page && scratch->size - scratch->offset < len &&
	    page_ref_count(scratch->page) > 1)
		change_page(batch);
	/* This starts the page afresh if nobody else has it, so ping-pong stays in the cache. */
	if (!skb_page_frag_refill(len, scratch, GFP_ATOMIC | __GFP_NOWARN))
		return -ENOMEM;
	err = add_piece(batch, scratch->page, scratch->offset, 0);
	if (!err)
		batch->open = scratch->size - scratch->offset;
	return err;
}

static int copy_span(void *context, const struct weft_span *span)
{
	struct weft_batch *batch = context;
	int err = 0;

	for (u32 done = 0, part; done < span->len && !err; done += part) {
		err = weft_batch_reserve(batch, 1);
		if (err)
			break;
		part = min(span->len - done, batch->open);
		err = weft_span_read(span, done, weft_batch_claim(batch, part), part);
	}
	return err;
}

int weft_batch_copy(struct weft_batch *batch, const void *bytes, u32 len)
{
	return copy_span(batch, &(struct weft_span){ (void *)bytes, .len = len });
}

static int lend_span(void *batch, const struct weft_span *whole)
{
	void *span = whole->kernel;
	u32 len = whole->len;

	/* The region was borrowed, so it is not on demand. */
	if (WARN_ON_ONCE(!span))
		return -EINVAL;
	while (len) {
		struct page *page = virt_to_head_page(span);
		size_t offset = span - page_address(page);
		u32 part = min_t(size_t, len, page_size(page) - offset);
		int err;

		if (sendpage_ok(page) && offset <= U32_MAX - part)
			err = add_piece(batch, page, offset, part);
		else
			err = weft_batch_copy(batch, span, part);
		if (err)
			return err;
		span += part;
		len -= part;
	}
	return 0;
}

int weft_batch_add_payload(struct weft_batch *batch, const struct weft_chunk *chunk)
{
	return weft_buffer_walk(chunk->payload, chunk->offset, chunk->len,
				chunk->lend ? lend_span : copy_span, batch);
}

void weft_batch_iter(const struct weft_batch *batch, struct iov_iter *iter, u32 offset, u32 len)
{
	iov_iter_bvec(iter, ITER_SOURCE, batch->pieces, batch->count, offset + len);
	iov_iter_advance(iter, offset);
}

void weft_batch_rewind(struct weft_batch *batch, struct weft_batch_mark to)
{
	batch->open = 0;
	while (batch->count > to.count)
		put_page(batch->pieces[--batch->count].bv_page);
	if (to.count)
		batch->pieces[to.count - 1].bv_len = to.last_len;
}

/* Makes room for an acknowledgment and a Terminate, however full the batch is. */
void weft_batch_last_words(struct weft_batch *batch, struct weft_link *link)
{
	batch->closing = true;
	link->room = WEFT_LINK_MIN_ROOM;
	link->max_payload = WEFT_LINK_MIN_ROOM;
}

/*
 * Called every second or so, so that a connection keeps only what it uses. Unless
 * it is @idle it goes on filling its page, which a few unsent bytes can pin.
 */
void weft_batch_trim(struct weft_batch *batch, bool idle)
{
	struct page *page;

	while (kfifo_get(&batch->old_pages, &page))
		put_page(page);
	if (idle && batch->scratch.page) {
		put_page(batch->scratch.page);
		batch->scratch.page = NULL;
		batch->open = 0;
	}
}

void weft_batch_destroy(struct weft_batch *batch)
{
	weft_batch_clear(batch);
	weft_batch_trim(batch, true);
}
