/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* All that an engine knows of its connection: somewhere to put chunks. */
#ifndef WEFT_ENGINE_LINK_H
#define WEFT_ENGINE_LINK_H

#include "mem/cursor.h"
#include "wire/header.h"

struct weft_engine;
struct weft_link;

/* What start-up settled. */
struct weft_terms {
	u32 features;
	u16 ird;
	u16 ord;
	bool crc;
	/* Chunks may be larger than a wire segment, and may go by page reference. */
	bool large;
	/* With early placement: the log2 of each direction's grid, and what may go early. */
	u8 tx_grid_shift;
	u8 rx_grid_shift;
	bool any_write_early;
	/* InfiniBand's rules: a request completes only when the peer has carried it out. */
	bool confirm;
	/* A Send may go on into the next receive buffer. */
	bool split_recv;
	/* The responder, which sends nothing until it has heard from the initiator. */
	bool passive;
	/* The ready-to-receive message agreed on, if any: one enum weft_rtr. */
	u8 rtr;
};

static inline bool weft_grid_shift_ok(u32 shift)
{
	return shift >= 12 && shift <= 24;
}

struct weft_chunk {
	struct weft_header header;
	const struct weft_buffer *payload;
	u32 offset;
	u32 len;
	/* The link may keep references to the payload's pages instead of a copy. */
	bool lend;
};

struct weft_link_ops {
	/* These three may sleep. The caller holds the engine's gate. */
	void (*start)(struct weft_link *link, struct weft_engine *engine,
		      const struct weft_terms *terms);
	/* Receives and transmits for a while. Returns true if there is more to do. */
	bool (*run)(struct weft_link *link);
	/* On return the link calls the engine no more, and has room for last words. */
	void (*stop)(struct weft_link *link);

	/* The same as run() in brief, from a softirq. What is left goes to the worker. */
	void (*poke)(struct weft_link *link);

	/*
	 * Adds a chunk that fits @room to the batch, or nothing at all: -ENOSPC
	 * asks for a flush, -ENOMEM and -EAGAIN promise a later run, and any
	 * other error is the payload's.
	 */
	int (*stage)(struct weft_link *link, const struct weft_chunk *chunk);
	/* Sends the batch. Returns false if some of it waits for a later run. */
	bool (*flush)(struct weft_link *link);
	/* How many of the bytes sent the link has no more reference to. */
	u64 (*released)(struct weft_link *link);
	/* Tells the link's owner that the engine has failed. */
	void (*alert)(struct weft_link *link);
};

/* An empty batch has at least this much room. */
#define WEFT_LINK_MIN_ROOM 192

struct weft_link {
	const struct weft_link_ops *ops;
	/* The longest chunk that may be staged next, and the longest payload. */
	u32 room;
	u32 max_payload;
	/* No page that it is lent can come into a program's hands. */
	bool may_lend;
	/* Running totals of bytes, by which the engine tells what has left. */
	u64 staged;
	u64 sent;
};

#endif
