/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Takes the engine's place behind a transport. It knows each chunk that was sent,
 * and holds the transport to engine/receive.h: every byte, every chunk once, in order.
 */
#ifndef FUZZ_JUDGE_H
#define FUZZ_JUDGE_H

#include "engine/engine.h"
#include "input.h"

#define MAX_CHUNKS 200

extern struct judge {
	struct weft_engine engine;
	struct weft_counters counters;

	struct sent_chunk {
		u32 len;
		/* It must not get through. */
		bool damaged;
		bool placed;
	} chunks[MAX_CHUNKS];
	u32 count;
	/* The next chunk in its turn, and the first whose answer has not been taken. */
	u32 turn, ahead;

	/* Requests wait, answers stall, and early chunks are not placed. */
	bool waits, stalls, declines;
	/* So many requests are taken even so. */
	u32 buffers;
	bool failed;
	/* The peer has done what the transport cannot detect, or may refuse: anything goes. */
	bool in_doubt;
} judge;

void judge_start(void);
void judge_change_mood(struct input *input);
void judge_calm_down(void);
/* Some length up to @max, and as a rule a short one. */
u32 choose_length(struct input *input, u32 max);
/* Writes out the chunk numbered @index. */
void judge_spell(u32 index, u8 *bytes);
/* The first @count chunks have arrived, and the transport says it has nothing more to do. */
void judge_at_rest(u32 count, bool looked_ahead);

#endif
