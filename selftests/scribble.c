// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* An application that fills its rings with anything, while the driver reads them. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "lib/bystander.h"
#include "lib/fixture.h"
#include "lib/mischief.h"

#define ROUNDS 36
#define STEPS 60
#define REGION_SIZE (48 * KIB)
#define SLOTS 8
#define SGES 3
#define POISON 0x6b

enum { SEND_RING, RECV_RING, CQ_RING, RINGS };
enum { SIDES = 2, PAGES = SIDES * RINGS };

struct side {
	struct weft_ring_desc ring[RINGS];
	/* Our own indices: those in the rings may be anything. */
	u32 index[RINGS];
	u32 cq, srq, qp, number;
};

static struct ibv_pd *pd;
static struct side sides[SIDES];
/* A page for each ring. */
static u8 *pages;
static struct listener listener;
static struct pair ids;
static atomic_bool scribbling;

static void open_device(void)
{
	pd = must_get(ibv_alloc_pd(host_context(&server_host)));
	pages = map_memory(PAGES * getpagesize(), MAP_PRIVATE);
	listener_open(&listener, &server_host, AF_INET);
	pair_init_local(&ids);
}

static void lay_out_rings(bool overlapping)
{
	memset(pages, POISON, PAGES * getpagesize());
	for (int i = 0; i < PAGES; i++) {
		u8 *page = pages + (overlapping ? (int)below(PAGES) : i) * getpagesize();
		struct side *side = &sides[i / RINGS];

		side->ring[i % RINGS] = i % RINGS == CQ_RING ? completion_ring(page, 4 * SLOTS) :
							       work_ring(page, SLOTS, SGES);
		side->index[i % RINGS] = 0;
		memset(page, 0, sizeof(struct weft_ring_header));
	}
}

static void create_side(struct side *side, bool shared, u32 flags)
{
	struct weft_create_qp_cmd rings = { side->ring[SEND_RING], side->ring[RECV_RING] };
	union answer answer;

	side->cq = run_command(pd->context, create_cq_command(side->ring[CQ_RING]));
	side->srq = shared ? run_command(pd->context, create_srq_command(pd->handle, rings.recv)) :
			     NO_SRQ;
	must(try_command(pd->context, create_qp_command(pd->handle, side->cq, side->srq, rings),
			 &answer));
	side->qp = answer.qp.qp_handle;
	side->number = answer.qp.qpn;
	ring_header(rings.send)->wanted = flags;
}

static void destroy_sides(void)
{
	for (struct side *side = sides; side < sides + SIDES; side++) {
		run_command(pd->context, COMMAND(DESTROY_QP, destroy_qp, .qp_handle = side->qp));
		run_command(pd->context, COMMAND(DESTROY_CQ, destroy_cq, .cq_handle = side->cq));
		if (side->srq != NO_SRQ)
			run_command(pd->context,
				    COMMAND(DESTROY_SRQ, destroy_srq, .srq_handle = side->srq));
	}
	pair_close(&ids);
}

static void connect_by_cm(void)
{
	ids.client.offer.qp_num = sides[0].number;
	ids.server.offer.qp_num = sides[1].number;
	end_find_route(&ids.client, listener.address);
	end_connect(&ids.client);
	ids.server.id = next_cm_event(listener.events).id;
	ids.server.events = must_get(rdma_create_event_channel());
	must(rdma_migrate_id(ids.server.id, ids.server.events));
	pair_accept(&ids);
}

static void connect_directly(void)
{
	struct wait wait = {};

	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		for (int i = 0; i < SIDES; i++)
			run_command(pd->context,
				    move_command(sides[i].qp, state, sides[!i].number));
	while (!ring_header(sides[0].ring[SEND_RING])->granted)
		keep_waiting(&wait, "the rendezvous");
}

static void *scribble(void *seed)
{
	seed_random((uintptr_t)seed);
	while (scribbling) {
		struct weft_ring_desc ring = sides[below(SIDES)].ring[below(RINGS)];
		volatile struct weft_ring_header *header = ring_header(ring);
		volatile u32 *word = (volatile u32 *)header + below(ring_size(ring) / sizeof(u32));
		u32 before;

		if (one_in(8))
			word = one_in(2) ? &header->produced : &header->consumed;
		/* Good when it is checked and bad when it is used, with luck. */
		before = *word;
		for (int i = 0; i < 100; i++) {
			*word = one_in(2) ? awkward_number() : before + below(SLOTS);
			*word = before;
		}
		if (one_in(100))
			*word = awkward_number();
		if (one_in(8))
			usleep(100);
	}
	return NULL;
}

static void fill_ring(struct side *side, int which, const struct mischief *mischief)
{
	struct weft_ring_desc ring = side->ring[which];

	for (u32 count = 1 + below(SLOTS); count; count--)
		if (side->index[which] - ring_header(ring)->consumed < SLOTS ||
		    one_in(20 * mischief->odds))
			post_mischief(mischief, ring, side->index[which]++, which == RECV_RING);
}

/* Returns false once the connection has ended. */
static bool step(struct side *side, const struct mischief *mischief, unsigned int *successes)
{
	struct weft_ring_desc cq = side->ring[CQ_RING];
	u32 *polled = &side->index[CQ_RING];

	fill_ring(side, RECV_RING, mischief);
	fill_ring(side, SEND_RING, mischief);
	if (side->srq != NO_SRQ)
		must(try_doorbell(pd->context, true, side->srq, 0));
	must(try_doorbell(pd->context, false, side->qp, one_in(4) ? WEFT_DOORBELL_BURST : 0));
	usleep(100);
	for (u32 i = 0; i < cq.slots && *polled != ring_header(cq)->produced; i++)
		*successes += !((struct weft_cqe *)ring_slot(cq, (*polled)++))->status;
	ring_header(cq)->consumed = *polled;
	/* This leaves SQE, and is refused in the error state. */
	return !try_command(pd->context, move_command(side->qp, IBV_QPS_RTS, 0), NULL);
}

static void expect_poison(const u8 *from, const u8 *to)
{
	for (; from < to; from++)
		if (*from != POISON)
			fail("byte %#zx of the rings was overwritten", from - pages);
}

static void run_round(const struct mischief *mischief, unsigned int *successes)
{
	u32 flags = below(8) | (one_in(2) ? WEFT_QP_RECOVERY : 0);
	bool overlapping = one_in(8);
	pthread_t scribbler;

	lay_out_rings(overlapping);
	for (int i = 0; i < SIDES; i++)
		create_side(&sides[i], one_in(4), flags);
	if (one_in(3))
		connect_directly();
	else
		connect_by_cm();

	scribbling = one_in(2);
	must(pthread_create(&scribbler, NULL, scribble, (void *)(uintptr_t)random_number()));
	for (int i = 0, grace = 4; i < STEPS && grace; i++)
		grace -= !step(&sides[i % SIDES], mischief, successes);
	destroy_sides();
	scribbling = false;
	must(pthread_join(scribbler, NULL));

	for (int i = 0; i < PAGES && !overlapping; i++) {
		u8 *page = pages + i * getpagesize();

		expect_poison(page + ring_size(sides[i / RINGS].ring[i % RINGS]),
			      page + getpagesize());
	}
}

static void scribble_in_rounds(const struct loot *loot)
{
	int rights = ATOMIC_RIGHTS | IBV_ACCESS_MW_BIND;
	struct buffer read_only, window;
	unsigned int successes = 0;
	struct mischief mischief;

	open_device();
	read_only = blank_buffer(pd, REGION_SIZE, IBV_ACCESS_REMOTE_READ | IBV_ACCESS_MW_BIND);
	mischief.lawful[0] = blank_buffer(pd, REGION_SIZE, rights);
	mischief.lawful[1] = blank_buffer(pd, REGION_SIZE, rights | IBV_ACCESS_ON_DEMAND);
	for (unsigned int round = 0; round < rounds(ROUNDS); round++) {
		struct ibv_mw *mw = must_get(ibv_alloc_mw(pd, IBV_MW_TYPE_1 + round % 2));

		doing("round %u", round);
		window = one_in(2) ? read_only : mischief.lawful[0];
		window.lkey = mw->rkey;
		mischief = (struct mischief){
			{ mischief.lawful[0], mischief.lawful[1] },
			{ read_only, window, loot->blank, loot->secret }, mw->rkey, 16 << below(6),
		};
		run_round(&mischief, &successes);
		must(ibv_dealloc_mw(mw));
		expect_blank(read_only);
		for (size_t i = 0; i < ARRAY_SIZE(mischief.lawful); i++) {
			expect_guards(mischief.lawful[i]);
			expect_no_secret(loot, mischief.lawful[i]);
		}
	}
	fprintf(stderr, "# %u requests succeeded\n", successes);
	if (successes < rounds(ROUNDS))
		fail("too little traffic ran");
}

TEST_F_TIMEOUT(pair, scribbling_harms_nobody_else, HOSTILE_LIMIT)
{
	beside_bystander(&pair, scribble_in_rounds);
}

/* Posts a signalled request of one entry, and keeps a copy of its slot in @posted. */
static void post_raw(struct side *side, int which, u8 opcode, struct weft_sge sge, u8 *posted)
{
	struct weft_ring_desc ring = side->ring[which];
	u32 index = side->index[which]++;
	struct weft_wqe *wqe = ring_slot(ring, index);

	*wqe = (struct weft_wqe){
		.wr_id = index, .opcode = opcode, .flags = WEFT_WQE_SIGNALED, .count = 1,
	};
	wqe->sge[0] = sge;
	memcpy(posted + ((u8 *)wqe - pages), wqe, ring.slot_size);
	atomic_thread_fence(memory_order_release);
	ring_header(ring)->produced = index + 1;
	must(try_doorbell(pd->context, false, side->qp, 0));
}

/* Takes a completion that is right to its last byte, and puts the poison back. */
static void expect_raw(struct side *side, int which, struct weft_cqe expected)
{
	struct weft_wqe *wqe = ring_slot(side->ring[which], expected.wr_id);
	struct weft_ring_desc cq = side->ring[CQ_RING];
	void *slot = ring_slot(cq, side->index[CQ_RING]);
	struct wait wait = {};

	while (ring_header(cq)->produced == side->index[CQ_RING])
		keep_waiting(&wait, "a completion");
	atomic_thread_fence(memory_order_acquire);
	expected.qp = side->number;
	expect_same(slot, &expected, sizeof(expected));
	memset(slot, POISON, sizeof(expected));
	if (wqe->polled_after != ++side->index[CQ_RING])
		fail("a slot is free after %llu completions", wqe->polled_after);
	wqe->polled_after = 0;
}

TEST_F(pair, rings_get_nothing_but_what_the_abi_says)
{
	size_t page = getpagesize(), header = sizeof(struct weft_ring_header);
	u8 *posted = map_memory(PAGES * page, MAP_PRIVATE);
	struct weft_sge good, bad = { .length = 5 };
	struct buffer buffer;

	open_device();
	buffer = blank_buffer(pd, 5, ALL_RIGHTS);
	good = (struct weft_sge){ (uintptr_t)buffer.data, buffer.size, buffer.lkey };
	lay_out_rings(false);
	memcpy(posted, pages, PAGES * page);
	for (int i = 0; i < SIDES; i++)
		create_side(&sides[i], false, 0);
	connect_by_cm();

	post_raw(&sides[1], RECV_RING, WEFT_OP_RECV, good, posted);
	post_raw(&sides[1], RECV_RING, WEFT_OP_RECV, good, posted);
	post_raw(&sides[0], SEND_RING, WEFT_OP_SEND, good, posted);
	expect_raw(&sides[0], SEND_RING, (struct weft_cqe){ .byte_len = 5 });
	expect_raw(&sides[1], RECV_RING, (struct weft_cqe){ .byte_len = 5, .opcode = IBV_WC_RECV });
	post_raw(&sides[0], SEND_RING, WEFT_OP_SEND, bad, posted);
	expect_raw(&sides[0], SEND_RING,
		   (struct weft_cqe){ .wr_id = 1, .status = IBV_WC_LOC_PROT_ERR });
	expect_raw(&sides[1], RECV_RING, (struct weft_cqe){
		.wr_id = 1, .status = IBV_WC_WR_FLUSH_ERR, .opcode = IBV_WC_RECV,
	});
	destroy_sides();

	for (size_t at = 0; at < PAGES * page; at += page) {
		struct weft_ring_header seen = *(struct weft_ring_header *)(pages + at);
		u32 seal = at / page % RINGS == CQ_RING ? 0 : WEFT_RING_SEAL;
		struct weft_ring_header expected = {
			.produced = seen.produced % SLOTS | seal,
			.consumed = seen.consumed % SLOTS,
			.wake = seen.wake & WEFT_WAKE_ANY,
			.granted = seen.granted & WEFT_QP_EXTENDED,
		};

		doing("ring %zu", at / page);
		expect_same(&seen, &expected, header);
		expect_same(pages + at + header, posted + at + header, page - header);
	}
}

TEST_HARNESS_MAIN
