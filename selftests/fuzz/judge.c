// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A chunk is its number and then noise, from a place that the number picks. */
#include "engine/early.h"
#include "engine/fault.h"
#include "engine/receive.h"
#include "judge.h"
#include "stand_ins.h"

struct judge judge;

static u8 noise[U16_MAX + MAX_CHUNKS], heard[U16_MAX];

void judge_start(void)
{
	for (u32 i = noise[0] ? sizeof(noise) : 0; i < sizeof(noise); i++)
		noise[i] = (i + 1) * 0x9e3779b1 >> 24;
	reset_kernel();
	judge = (struct judge){ .engine.counters = &judge.counters };
}

void judge_change_mood(struct input *input)
{
	u8 choice = take(input, 1);

	judge.waits = choice & 1;
	judge.stalls = choice & 2;
	judge.declines = choice & 4;
	judge.buffers = choice >> 3 & 3;
	out_of_memory = choice >> 3 == 31;
}

void judge_calm_down(void)
{
	judge_change_mood(&(struct input){ noise, 0 });
}

u32 choose_length(struct input *input, u32 max)
{
	u8 choice = take(input, 1);

	if (choice == 255)
		return min(take(input, 3), max);
	return min(choice < 192 ? choice : (choice - 191) * 67, max);
}

void judge_spell(u32 index, u8 *bytes)
{
	memcpy(bytes, noise + index, judge.chunks[index].len);
	if (judge.chunks[index].len)
		bytes[0] = index;
}

/* The first @len bytes of @chunk are in @heard. */
static struct sent_chunk *expect_chunk(u32 index, const struct weft_reader *chunk, u32 len)
{
	struct sent_chunk *sent = &judge.chunks[index];

	assert(index < judge.count && !sent->damaged && chunk->left == sent->len);
	assert(!len || (heard[0] == index && !memcmp(heard + 1, noise + index + 1, len - 1)));
	return sent;
}

static bool is_answer(u32 len)
{
	return len & 1;
}

enum weft_verdict weft_engine_receive(struct weft_engine *engine, const struct weft_reader *chunk,
				      enum weft_take take)
{
	u32 len = take & WEFT_PLACED ? min_t(u32, chunk->left, WEFT_HEADER_MAX) : chunk->left;
	u32 index = take & WEFT_TAKE_REQUESTS ? judge.turn : judge.ahead;

	if (judge.failed)
		return WEFT_FAILED;
	weft_reader_peek(chunk, heard, len);
	if (!judge.in_doubt) {
		assert(expect_chunk(index, chunk, len)->placed == !!(take & WEFT_PLACED));
		assert((index == judge.ahead) == !!(take & WEFT_TAKE_ANSWERS));
	}
	if (take & WEFT_TAKE_ANSWERS) {
		if (is_answer(chunk->left) && judge.stalls)
			return WEFT_STALL;
		judge.ahead++;
	}
	if (take & WEFT_TAKE_REQUESTS) {
		if (!is_answer(chunk->left) && judge.waits) {
			if (!judge.buffers)
				return WEFT_WAIT;
			judge.buffers--;
		}
		judge.turn++;
	}
	return WEFT_DONE;
}

bool weft_engine_place_early(struct weft_engine *engine, const struct weft_reader *chunk)
{
	bool places = chunk->left && !judge.declines;
	struct sent_chunk *sent;

	weft_reader_peek(chunk, heard, chunk->left);
	if (judge.in_doubt || judge.failed || !chunk->left)
		return places;
	sent = expect_chunk(heard[0], chunk, chunk->left);
	assert(heard[0] >= judge.ahead && !sent->placed);
	sent->placed = places;
	return places;
}

static bool is_at_damage(void)
{
	return judge.ahead < judge.count && judge.chunks[judge.ahead].damaged;
}

void weft_fail(struct weft_engine *engine, enum weft_cause cause, const u8 *chunk, u32 chunk_len)
{
	assert(judge.in_doubt || judge.failed ||
	       (cause == WEFT_RDMAP_LOCAL ? out_of_memory : is_at_damage()));
	judge.failed = true;
}

void judge_at_rest(u32 count, bool looked_ahead)
{
	if (judge.in_doubt || judge.failed)
		return;
	assert(judge.turn == judge.ahead ||
	       (judge.waits && !is_answer(judge.chunks[judge.turn].len)));
	if (judge.turn == judge.ahead || looked_ahead)
		assert(judge.ahead >= count || is_at_damage() ||
		       (judge.stalls && is_answer(judge.chunks[judge.ahead].len)));
}
