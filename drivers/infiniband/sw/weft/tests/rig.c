// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The fake link cuts chunks at random sizes, and hands each over in random spans. */
#include "engine/early.h"
#include "engine/receive.h"
#include "engine/transmit.h"
#include "tests/rig.h"

#define ALL_RIGHTS (IB_ACCESS_LOCAL_WRITE | IB_ACCESS_MW_BIND | WEFT_REMOTE_RIGHTS)

static struct rig_end *end_of(struct weft_link *link)
{
	return container_of(link, struct rig_end, link);
}

static int append(void *context, const struct weft_span *span)
{
	struct packet *packet = context;

	memcpy(packet->bytes + packet->len, span->kernel, span->len);
	packet->len += span->len;
	return 0;
}

static int stage(struct weft_link *link, const struct weft_chunk *chunk)
{
	u32 header_len = weft_header_len(&chunk->header);
	struct rig_end *end = end_of(link);
	struct packet *packet;
	int err = 0;

	WARN_ON(header_len + chunk->len > link->room);
	if (end->congested && one_in(end->dice, 16))
		return -ENOMEM;
	if (end->paged_out && chunk->len) {
		end->missed = chunk->header.opcode;
		return -EAGAIN;
	}
	packet = kzalloc(struct_size(packet, bytes, header_len + chunk->len), GFP_KERNEL);
	if (!packet)
		return -ENOMEM;
	weft_header_encode(&chunk->header, packet->bytes);
	packet->len = header_len;
	packet->header_len = header_len;
	if (chunk->len)
		err = weft_buffer_walk(chunk->payload, chunk->offset, chunk->len, append, packet);
	if (err) {
		kfree(packet);
		return err;
	}
	if (end->damage && one_in(end->dice, end->damage))
		packet->bytes[roll(end->dice, header_len - 1)] ^= BIT(roll(end->dice, 7));
	link->staged += packet->len;
	packet->end = link->staged;
	list_add_tail(&packet->entry, &end->packets);
	if (end->congested)
		link->room = roll(end->dice, 4000);
	return 0;
}

static bool flush(struct weft_link *link)
{
	struct rig_end *end = end_of(link);
	u32 unsent = link->staged - link->sent;

	link->sent += end->congested && one_in(end->dice, 3) ? roll(end->dice, unsent) : unsent;
	link->room = WEFT_LINK_MIN_ROOM + roll(end->dice, 4000);
	return link->sent == link->staged;
}

static void start(struct weft_link *link, struct weft_engine *engine,
		  const struct weft_terms *terms)
{
	link->max_payload = U16_MAX;
	link->may_lend = true;
}

static void stop(struct weft_link *link)
{
	end_of(link)->congested = false;
	link->room = WEFT_LINK_MIN_ROOM;
}

static u64 released(struct weft_link *link)
{
	return link->sent - min(end_of(link)->unreleased, link->sent);
}

static void alert(struct weft_link *link)
{
}

static const struct weft_link_ops link_ops = {
	.start = start, .stop = stop, .stage = stage, .flush = flush, .released = released,
	.alert = alert,
};

static void stop_end(struct rig_end *end)
{
	if (end->engine.link)
		weft_engine_stop(&end->engine);
	end->link.sent = end->link.staged;
}

static void free_end(void *context)
{
	struct rig_end *end = context;
	struct packet *packet, *next;

	stop_end(end);
	weft_engine_destroy(&end->engine);
	weft_cq_destroy(&end->send_cq);
	weft_cq_destroy(&end->recv_cq);
	free_percpu(end->engine.counters);
	list_for_each_entry_safe(packet, next, &end->packets, entry)
		kfree(packet);
}

static void init_end(struct rig *rig, struct rig_end *end, const struct weft_terms *terms)
{
	struct weft_ring_desc wq = {
		.slots = RIG_DEPTH,
		.slot_size = sizeof(struct weft_wqe) + RIG_SGES * sizeof(struct weft_sge),
	};
	struct weft_ring_desc cq = { .slots = RIG_DEPTH, .slot_size = sizeof(struct weft_cqe) };
	struct weft_create_qp_cmd rings = { wq, wq };
	struct weft_engine *engine = &end->engine;

	end->dice = rig->dice;
	end->peer = end == &rig->a ? &rig->b : &rig->a;
	end->arena = arena_new(rig->test, rig->dice, ALL_RIGHTS);
	end->link.ops = &link_ops;
	INIT_LIST_HEAD(&end->packets);
	engine->domain = end->arena->domain;
	engine->counters = alloc_percpu(struct weft_counters);
	engine->send_cq = &end->send_cq;
	engine->recv_cq = &end->recv_cq;
	engine->handle = (uintptr_t)end;
	KUNIT_ASSERT_NOT_NULL(rig->test, (__force void *)engine->counters);
	KUNIT_ASSERT_EQ(rig->test, weft_cq_init(&end->send_cq, NULL, &cq), 0);
	KUNIT_ASSERT_EQ(rig->test, weft_cq_init(&end->recv_cq, NULL, &cq), 0);
	KUNIT_ASSERT_EQ(rig->test, weft_engine_init(engine, NULL, &rings), 0);
	KUNIT_ASSERT_EQ(rig->test, kunit_add_action_or_reset(rig->test, free_end, end), 0);
	KUNIT_ASSERT_EQ(rig->test, weft_engine_start(engine, &end->link, terms, 0), 0);
}

/* End a is the initiator. The test frees the rig when it ends, if nobody has before. */
struct rig *rig_new(struct kunit *test, struct rnd_state *dice, struct weft_terms terms)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, rig);
	rig->test = test;
	rig->dice = dice;
	init_end(rig, &rig->a, &terms);
	terms.passive = true;
	init_end(rig, &rig->b, &terms);
	return rig;
}

void rig_free(struct rig *rig)
{
	kunit_release_action(rig->test, free_end, &rig->a);
	kunit_release_action(rig->test, free_end, &rig->b);
}

/* Posts a signalled request for arena bytes. The caller may change it before the engine runs. */
struct weft_wqe *rig_post(struct rig_end *end, u8 opcode, u64 wr_id, u32 offset, u32 len)
{
	struct weft_wq *wq = opcode == WEFT_OP_RECV ? &end->engine.rq : &end->engine.sq;
	struct weft_wqe *wqe = weft_ring_slot(&wq->ring, wq->ring.header->produced++);

	*wqe = (struct weft_wqe){
		.wr_id = wr_id,
		.opcode = opcode,
		.flags = WEFT_WQE_SIGNALED,
		.count = 1 + roll(end->dice, RIG_SGES - 1),
	};
	for (u32 i = 0; i < wqe->count; i++) {
		u32 part = i + 1 == wqe->count ? len : roll(end->dice, len);

		wqe->sge[i] = arena_sge(end->arena, offset, part);
		offset += part;
		len -= part;
	}
	return wqe;
}

/* Points a request at the peer's arena. */
void rig_aim(struct rig_end *end, struct weft_wqe *wqe, u32 offset)
{
	wqe->rkey = end->peer->arena->region->grant.key;
	wqe->remote_addr = ARENA_BASE + offset;
}

void rig_transmit(struct rig_end *end)
{
	if (end->engine.link)
		weft_engine_transmit(&end->engine, end->congested ? 1 + roll(end->dice, 9000) :
								    INT_MAX);
}

static struct weft_reader split(struct rig_end *end, struct packet *packet, struct kvec *spans,
				u32 count)
{
	for (u32 i = 0, at = 0; at < packet->len; at += spans[i++].iov_len) {
		u32 left = packet->len - at;

		spans[i].iov_base = packet->bytes + at;
		spans[i].iov_len = i + 1 == count ? left : 1 + roll(end->dice, left - 1);
	}
	return (struct weft_reader){ .span = spans, .left = packet->len };
}

static enum weft_verdict offer(struct rig_end *end, struct packet *packet, enum weft_take take)
{
	struct kvec spans[4];
	struct weft_reader reader = split(end, packet, spans, ARRAY_SIZE(spans));

	/* Were it copied again, this would show. */
	if (packet->placed) {
		memset(packet->bytes + packet->header_len, 0xee, packet->len - packet->header_len);
		take |= WEFT_PLACED;
	}
	if (!packet->offered)
		take |= WEFT_TAKE_ANSWERS;
	packet->offered = true;
	return weft_engine_receive(&end->engine, &reader, take);
}

/* Shows @end some of what lies beyond the next packet, in no order and some of it twice. */
void rig_receive_early(struct rig_end *end, u32 count)
{
	struct list_head *packets = &end->peer->packets;
	u32 waiting = list_count_nodes(packets);
	struct weft_reader reader;
	struct kvec spans[4];

	while (waiting > 1 && count--) {
		struct packet *packet = list_first_entry(packets, struct packet, entry);

		for (u32 skip = 1 + roll(end->dice, waiting - 2); skip; skip--)
			packet = list_next_entry(packet, entry);
		reader = split(end, packet, spans, ARRAY_SIZE(spans));
		if (packet->offered || packet->end > end->peer->link.sent ||
		    !weft_engine_place_early(&end->engine, &reader))
			continue;
		if (packet->placed)
			end->duplicate_bytes += packet->len - packet->header_len;
		packet->placed = true;
	}
}

/* Has @end take up to @max packets, as a transport would. Returns true if any was new. */
bool rig_receive(struct rig_end *end, u32 max)
{
	enum weft_take take = WEFT_TAKE_REQUESTS;
	struct packet *packet, *next;
	bool progress = false;

	list_for_each_entry_safe(packet, next, &end->peer->packets, entry) {
		if (!max-- || packet->end > end->peer->link.sent ||
		    end->engine.state != WEFT_ENGINE_RUNNING)
			break;
		progress |= !packet->offered;
		if (offer(end, packet, take) == WEFT_WAIT)
			take = 0;
		if (take) {
			list_del(&packet->entry);
			kfree(packet);
			progress = true;
		}
	}
	return progress;
}

/* Runs both ends until nothing more happens. */
void rig_settle(struct rig *rig)
{
	bool progress;

	rig->a.congested = false;
	rig->b.congested = false;
	do {
		rig_transmit(&rig->a);
		rig_transmit(&rig->b);
		progress = rig_receive(&rig->b, U32_MAX);
		progress |= rig_receive(&rig->a, U32_MAX);
	} while (progress);
}

/* Ends the connection as its manager would: last words first, then the flush. */
void rig_close(struct rig *rig)
{
	struct rig_end *first = rig->b.engine.state == WEFT_ENGINE_RUNNING ? &rig->a : &rig->b;

	stop_end(first);
	rig_receive(first->peer, U32_MAX);
	stop_end(first->peer);
	weft_engine_flush(&rig->a.engine);
	weft_engine_flush(&rig->b.engine);
}

struct ib_wc rig_expect(struct rig *rig, struct weft_cq *cq, u64 wr_id, enum ib_wc_status status)
{
	struct ib_wc wc;

	KUNIT_ASSERT_EQ_MSG(rig->test, weft_cq_poll(&cq->ibcq, 1, &wc), 1, "for %llu", wr_id);
	KUNIT_ASSERT_EQ(rig->test, wc.wr_id, wr_id);
	KUNIT_ASSERT_EQ_MSG(rig->test, wc.status, status, "for %llu", wr_id);
	return wc;
}

void rig_expect_none(struct rig *rig, struct weft_cq *cq)
{
	struct ib_wc wc;

	KUNIT_ASSERT_EQ(rig->test, weft_cq_poll(&cq->ibcq, 1, &wc), 0);
}

u64 rig_counter(const struct rig_end *end, enum weft_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += per_cpu_ptr(end->engine.counters, cpu)->value[counter];
	return sum;
}
