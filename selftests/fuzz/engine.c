// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * One engine, between a peer and an application that the input scripts. Besides
 * what the sanitizers see, all that it sends must be well formed, and every
 * request must complete exactly once, in order.
 */
#include "engine/early.h"
#include "engine/opcode.h"
#include "engine/receive.h"
#include "engine/transmit.h"
#include "memory.h"
#include "peer.h"
#include "stand_ins.h"

#define DEPTH 8
#define SGES 2
#define MAX_WAITING 8

struct waiting {
	u8 *bytes;
	u32 len, kept, cut;
	bool seen, placed;
};

struct queue {
	struct weft_wq *wq;
	struct weft_cq cq;
	u64 completed;
	u32 length[DEPTH];
};

static struct bench {
	struct weft_engine engine;
	struct weft_counters counters;
	struct weft_srq srq;
	struct queue sends, receives;

	struct weft_link link;
	u32 features;
	/* What the link takes in one batch, and how it is hindered. */
	u32 room;
	bool blocked, holding, starved;
	/* Chunks that have arrived and are not yet taken in their turn. */
	struct waiting waiting[MAX_WAITING];
	u32 waiting_count;
} *bench;

static int read_span(void *context, const struct weft_span *span)
{
	static u8 bytes[U16_MAX];

	*(u32 *)context += span->len;
	return weft_span_read(span, 0, bytes, span->len);
}

static int stage(struct weft_link *link, const struct weft_chunk *chunk)
{
	u32 len = weft_header_len(&chunk->header), total = len + chunk->len;
	u8 bytes[WEFT_HEADER_MAX];
	struct weft_header heard;
	int err = 0;

	assert(total <= link->room && chunk->len <= link->max_payload);
	if (bench->starved)
		return -ENOMEM;
	if (chunk->len)
		err = weft_buffer_walk(chunk->payload, chunk->offset, chunk->len, read_span, &len);
	if (err)
		return err;
	assert(len == total);
	weft_header_encode(&chunk->header, bytes);
	assert(!weft_header_decode(&heard, bytes, total, bench->features));
	peer_hear(&heard);
	link->staged += total;
	link->room -= total;
	return 0;
}

static bool flush(struct weft_link *link)
{
	if (bench->blocked && link->sent != link->staged)
		return false;
	link->sent = link->staged;
	link->room = bench->room;
	return true;
}

static u64 released(struct weft_link *link)
{
	return bench->holding ? 0 : link->sent;
}

static struct weft_reader reader_of(const struct waiting *chunk, struct kvec *spans)
{
	u32 cut = min(chunk->cut, chunk->kept);

	spans[0] = (struct kvec){ chunk->bytes, cut };
	spans[1] = (struct kvec){ chunk->bytes + cut, chunk->kept - cut };
	return (struct weft_reader){ .span = spans, .left = chunk->len };
}

/* Keeps to engine/receive.h, as the transports do. */
static void receive(void)
{
	enum weft_take turn = WEFT_TAKE_REQUESTS;

	for (u32 i = 0; i < bench->waiting_count;) {
		struct waiting *chunk = &bench->waiting[i];
		struct kvec spans[2];
		struct weft_reader reader = reader_of(chunk, spans);
		enum weft_verdict verdict;

		verdict = weft_engine_receive(&bench->engine, &reader,
					      turn | (chunk->seen ? 0 : WEFT_TAKE_ANSWERS) |
					      (chunk->placed ? WEFT_PLACED : 0));
		if (verdict == WEFT_STALL || verdict == WEFT_FAILED)
			return;
		chunk->seen = true;
		if (verdict == WEFT_WAIT)
			turn = 0;
		if (turn) {
			free(chunk->bytes);
			memmove(chunk, chunk + 1, --bench->waiting_count * sizeof(*chunk));
		} else {
			i++;
		}
	}
}

static bool run(struct weft_link *link)
{
	receive();
	return weft_engine_transmit(&bench->engine, 4 * bench->room);
}

static void start(struct weft_link *link, struct weft_engine *engine,
		  const struct weft_terms *terms)
{
	link->max_payload = U16_MAX;
	link->may_lend = true;
}

static void stop(struct weft_link *link)
{
	link->room = WEFT_LINK_MIN_ROOM;
}

static void alert(struct weft_link *link)
{
	assert(weft_engine_state(&bench->engine) == WEFT_ENGINE_STOPPED);
}

static const struct weft_link_ops link_ops = {
	.start = start, .run = run, .stop = stop, .stage = stage, .flush = flush,
	.released = released, .alert = alert,
};

static void arrive(struct input *input)
{
	struct waiting *chunk = &bench->waiting[bench->waiting_count];
	u8 bytes[LONGEST_CHUNK];
	u32 len;

	if (bench->waiting_count == MAX_WAITING)
		return;
	len = peer_speak(input, bytes);
	*chunk = (struct waiting){ memcpy(malloc(len), bytes, len), len, len, take(input, 1) };
	bench->waiting_count++;
}

/* Of a chunk that is placed, only the header is kept. */
static void place_early(struct input *input)
{
	u32 index = choose(input, MAX_WAITING);
	struct waiting *chunk = &bench->waiting[index];
	struct weft_reader reader;
	struct kvec spans[2];

	if (index >= bench->waiting_count || chunk->seen || chunk->placed)
		return;
	reader = reader_of(chunk, spans);
	chunk->placed = weft_engine_place_early(&bench->engine, &reader);
	if (chunk->placed) {
		chunk->kept = min_t(u32, chunk->len, WEFT_HEADER_MAX);
		chunk->bytes = realloc(chunk->bytes, chunk->kept);
	}
}

static void post(struct input *input, struct queue *queue, u8 opcode)
{
	struct weft_ring *ring = &queue->wq->ring;
	u32 index = ring->header->produced, length = 0;
	struct weft_wqe *wqe = weft_ring_slot(ring, index);
	struct weft_sge range;

	if (index - queue->completed == DEPTH)
		return;
	*wqe = (struct weft_wqe){ .wr_id = index, .opcode = opcode, .key = window_key() };
	wqe->flags = take(input, 1) | WEFT_WQE_SIGNALED;
	wqe->count = choose(input, SGES + 2);
	for (u32 i = 0; i < min(wqe->count, SGES); i++) {
		wqe->sge[i] = choose_range(input, take(input, 2), false);
		length += wqe->sge[i].length;
	}
	if (opcode == WEFT_OP_BIND || opcode == WEFT_OP_ADVERT) {
		range = choose_range(input, take(input, 2), false);
		wqe->rkey = range.key;
		wqe->remote_addr = range.addr;
		wqe->length = range.length;
		wqe->rights = take(input, 1);
	}
	queue->length[index % DEPTH] = length;
	ring->header->produced++;
}

static void post_send(struct input *input)
{
	post(input, &bench->sends, choose(input, WEFT_NUM_OPS + 1));
}

static void post_receive(struct input *input)
{
	post(input, &bench->receives, WEFT_OP_RECV);
}

static void run_engine(struct input *input)
{
	weft_engine_run(&bench->engine);
}

static void arrive_and_run(struct input *input)
{
	arrive(input);
	run_engine(input);
}

static void restart(struct input *input)
{
	weft_engine_restart(&bench->engine);
}

static void change_the_weather(struct input *input)
{
	u8 choice = take(input, 1);

	bench->blocked = choice & 1;
	bench->holding = choice & 2;
	bench->starved = choice & 4;
	residence = (choice >> 3) % RESIDENCES;
	bench->room = WEFT_LINK_MIN_ROOM << (choice >> 5);
	jiffies += 10;
}

static void poll_queue(struct queue *queue)
{
	struct ib_wc wc;

	while (weft_cq_poll(&queue->cq.ibcq, 1, &wc)) {
		assert(queue->completed < queue->wq->ring.header->produced);
		assert(wc.wr_id == queue->completed++);
		assert(wc.opcode != IB_WC_RECV || wc.byte_len <= queue->length[wc.wr_id % DEPTH]);
	}
}

static struct weft_terms choose_terms(struct input *input)
{
	u32 features = choose(input, 16), choice = take(input, 1);
	bool extended = features & WEFT_FEATURE_BASE;
	struct weft_terms terms = {
		.features = extended ? features : 0,
		.large = extended,
		.confirm = extended && (choice & 1),
		.passive = choice & 2,
		.split_recv = choice & 4,
		.any_write_early = choice & 8,
		.ird = 3 - (choice >> 4 & 3),
		.ord = 3 - (choice >> 6),
	};

	terms.rtr = BIT(choose(input, terms.passive ? 4 : 3)) >> 1 << !terms.passive;
	return terms;
}

static void open_bench(struct input *input)
{
	struct weft_ring_desc wq = weft_wq_shape(DEPTH, SGES, 0);
	struct weft_ring_desc cq = { .slots = DEPTH, .slot_size = sizeof(struct weft_cqe) };
	struct weft_terms terms = choose_terms(input);
	struct weft_engine *engine;

	reset_kernel();
	peer_start(&terms);
	bench = calloc(1, sizeof(*bench));
	bench->link.ops = &link_ops;
	bench->features = terms.features;
	bench->room = 4096;
	engine = &bench->engine;
	engine->domain = memory_open();
	engine->counters = &bench->counters;
	engine->send_cq = &bench->sends.cq;
	engine->recv_cq = &bench->receives.cq;
	engine->handle = 1;
	if (choose(input, 2)) {
		engine->srq = &bench->srq;
		bench->srq.domain = engine->domain;
		assert(!weft_srq_init(engine->srq, NULL, &wq));
	}
	bench->sends.wq = &engine->sq;
	bench->receives.wq = engine->srq ? &bench->srq.wq : &engine->rq;
	assert(!weft_cq_init(engine->send_cq, NULL, &cq));
	assert(!weft_cq_init(engine->recv_cq, NULL, &cq));
	assert(!weft_engine_init(engine, &(struct ib_device){},
				 &(struct weft_create_qp_cmd){ wq, wq }));
	engine->session.bounds.rnr_interval_us = 5000;
	assert(!weft_engine_start(engine, &bench->link, &terms, WEFT_NO_CAUSE));
}

static void close_bench(void)
{
	struct weft_engine *engine = &bench->engine;

	weft_engine_stop(engine);
	weft_engine_flush(engine);
	poll_queue(&bench->sends);
	poll_queue(&bench->receives);
	assert(bench->sends.completed == engine->sq.ring.header->produced);
	assert(bench->receives.completed == (engine->srq ? bench->srq.wq.fetched :
							   engine->rq.ring.header->produced));
	memory_close();
	weft_engine_destroy(engine);
	if (engine->srq) {
		assert(list_empty(&bench->srq.waiters));
		weft_ring_destroy(&bench->srq.wq.ring);
	}
	weft_cq_destroy(engine->send_cq);
	weft_cq_destroy(engine->recv_cq);
	while (bench->waiting_count)
		free(bench->waiting[--bench->waiting_count].bytes);
	free(bench);
}

int try_input(const u8 *bytes, size_t size)
{
	static void (*const steps[])(struct input *input) = {
		run_engine, arrive_and_run, arrive, place_early, post_send, post_receive, restart,
		deregister_one, change_the_weather,
	};
	struct input input = { bytes, size };

	open_bench(&input);
	while (input.left && weft_engine_state(&bench->engine) == WEFT_ENGINE_RUNNING) {
		steps[choose(&input, ARRAY_SIZE(steps))](&input);
		poll_queue(&bench->sends);
		poll_queue(&bench->receives);
	}
	close_bench();
	return 0;
}
