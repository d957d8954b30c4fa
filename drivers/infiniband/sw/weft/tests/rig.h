/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Two engines joined by a fake link, which runs only when the test says so. */
#ifndef WEFT_TESTS_RIG_H
#define WEFT_TESTS_RIG_H

#include "engine/engine.h"
#include "tests/arena.h"

#define RIG_DEPTH	32
#define RIG_SGES	4

struct packet {
	struct list_head entry;
	/* The link's byte count with this packet in it. */
	u64 end;
	bool offered;
	bool placed;
	u32 header_len;
	u32 len;
	u8 bytes[];
};

struct rig_end {
	struct weft_link link;
	struct weft_engine engine;
	struct weft_cq send_cq;
	struct weft_cq recv_cq;
	struct arena *arena;
	struct rnd_state *dice;
	struct rig_end *peer;
	/* What this end has staged and its peer has not taken. */
	struct list_head packets;
	/* Batches leave in random parts, and memory sometimes runs short. */
	bool congested;
	/* No payload is there yet; and the opcode of the last chunk that found so. */
	bool paged_out;
	u8 missed;
	/* Payload that was placed early more than once. */
	u32 duplicate_bytes;
	/* Bytes that the link says it still holds. */
	u64 unreleased;
	/* One packet in this many is damaged, if not 0. */
	u32 damage;
};

struct rig {
	struct kunit *test;
	struct rnd_state *dice;
	struct rig_end a;
	struct rig_end b;
};

struct rig *rig_new(struct kunit *test, struct rnd_state *dice, struct weft_terms terms);
void rig_free(struct rig *rig);

struct weft_wqe *rig_post(struct rig_end *end, u8 opcode, u64 wr_id, u32 offset, u32 len);
void rig_aim(struct rig_end *end, struct weft_wqe *wqe, u32 offset);

void rig_transmit(struct rig_end *end);
bool rig_receive(struct rig_end *end, u32 max);
void rig_receive_early(struct rig_end *end, u32 count);
void rig_settle(struct rig *rig);
void rig_close(struct rig *rig);

struct ib_wc rig_expect(struct rig *rig, struct weft_cq *cq, u64 wr_id, enum ib_wc_status status);
void rig_expect_none(struct rig *rig, struct weft_cq *cq);
u64 rig_counter(const struct rig_end *end, enum weft_counter counter);

#endif
