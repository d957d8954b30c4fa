// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The engine's rules, one case at a time. */
#include <linux/sizes.h>

#include "tests/rig.h"
#include "wire/hello.h"

static struct rig *extended_rig(struct kunit *test)
{
	struct weft_terms terms = { WEFT_FEATURE_BASE, .ird = 2, .ord = 2, .large = true };

	return rig_new(test, dice_new(test), terms);
}

static void responder_waits_for_the_opening(struct kunit *test)
{
	struct rig *rig = extended_rig(test);

	rig_post(&rig->b, WEFT_OP_SEND, 1, 0, 8);
	rig_transmit(&rig->b);
	KUNIT_EXPECT_TRUE(test, list_empty(&rig->b.packets));
	rig_settle(rig);
	rig_expect(rig, &rig->b.send_cq, 1, IB_WC_SUCCESS);
}

static void lent_pages_complete_on_the_ack(struct kunit *test)
{
	struct rig *rig = extended_rig(test);

	rig_post(&rig->a, WEFT_OP_SEND, 1, 0, SZ_32K);
	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_WRITE, 2, 0, 8), SZ_64K);
	rig_settle(rig);
	rig_expect_none(rig, &rig->a.send_cq);

	rig_post(&rig->b, WEFT_OP_RECV, 3, 0, SZ_32K);
	rig_settle(rig);
	rig_expect(rig, &rig->a.send_cq, 1, IB_WC_SUCCESS);
	rig_expect(rig, &rig->a.send_cq, 2, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, rig_expect(rig, &rig->b.recv_cq, 3, IB_WC_SUCCESS).byte_len, SZ_32K);
}

static void an_ack_frees_no_page_that_the_link_holds(struct kunit *test)
{
	struct rig *rig = extended_rig(test);

	rig->a.unreleased = 1;
	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_WRITE, 1, 0, SZ_32K), 0);
	rig_settle(rig);
	rig_expect_none(rig, &rig->a.send_cq);
	KUNIT_EXPECT_TRUE(test, weft_engine_stop(&rig->a.engine));
}

static void local_requests_follow_each_other(struct kunit *test)
{
	struct weft_terms terms = { WEFT_FEATURE_BASE | WEFT_FEATURE_RECOVERY };
	struct rig *rig = rig_new(test, dice_new(test), terms);
	struct weft_region *window = weft_region_alloc(&rig->a.arena->domain, WEFT_WINDOW_1);

	KUNIT_ASSERT_NOT_NULL(test, window);
	rig_settle(rig);
	for (int i = 0; i < 3; i++)
		rig_post(&rig->a, WEFT_OP_BIND, i, 0, 0)->key = window->grant.key;
	rig_transmit(&rig->a);
	weft_region_free(window);
	for (int i = 0; i < 3; i++)
		rig_expect(rig, &rig->a.send_cq, i, IB_WC_SUCCESS);
}

static void an_ack_for_nothing_is_a_fault(struct kunit *test)
{
	struct rig *rig = extended_rig(test);

	rig_settle(rig);
	rig->b.engine.session.responder.messages = 1;
	rig->b.engine.session.responder.ack_owed = true;
	rig_settle(rig);
	KUNIT_EXPECT_EQ(test, rig->a.engine.session.cause, WEFT_RDMAP_UNSPECIFIED);
}

static void answers_pass_a_waiting_send(struct kunit *test)
{
	struct rig *rig = extended_rig(test);

	rig_post(&rig->b, WEFT_OP_SEND, 1, 0, 8);
	rig_settle(rig);
	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_READ, 2, 0, 9000), 0);
	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_WRITE, 3, SZ_32K, SZ_32K), SZ_32K);
	rig_settle(rig);
	rig_expect(rig, &rig->a.send_cq, 2, IB_WC_SUCCESS);
	rig_expect(rig, &rig->a.send_cq, 3, IB_WC_SUCCESS);

	rig_post(&rig->a, WEFT_OP_RECV, 4, SZ_16K, 8);
	rig_settle(rig);
	rig_expect(rig, &rig->a.recv_cq, 4, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, rig->a.engine.state, WEFT_ENGINE_RUNNING);
}

static void fence_waits_for_reads(struct kunit *test)
{
	struct rig *rig = extended_rig(test);
	struct weft_wqe *write;

	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_READ, 1, 0, 100), 0);
	write = rig_post(&rig->a, WEFT_OP_WRITE, 2, 0, 100);
	write->flags |= WEFT_WQE_FENCE;
	rig_aim(&rig->a, write, 100);
	rig_settle(rig);
	KUNIT_EXPECT_MEMEQ(test, rig->b.arena->bytes + 100, rig->b.arena->bytes, 100);
}

static void refusal_names_its_request(struct kunit *test)
{
	struct rig *rig = extended_rig(test);

	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_WRITE, 1, 0, SZ_32K), ARENA_SIZE - SZ_32K);
	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_WRITE, 2, 0, SZ_32K), ARENA_SIZE - SZ_32K + 1);
	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_WRITE, 3, 0, SZ_32K), 0);
	rig_settle(rig);
	rig_close(rig);
	rig_expect(rig, &rig->a.send_cq, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, rig_expect(rig, &rig->a.send_cq, 2, IB_WC_REM_ACCESS_ERR).vendor_err,
			weft_cause_code(WEFT_TAGGED_BOUNDS));
	rig_expect(rig, &rig->a.send_cq, 3, IB_WC_WR_FLUSH_ERR);
	arena_expect_guards(test, rig->b.arena);
}

static void bad_request_waits_its_turn(struct kunit *test)
{
	struct rig *rig = extended_rig(test);

	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_READ, 1, 0, 100), 0);
	rig_post(&rig->a, WEFT_OP_SEND, 2, ARENA_SIZE, 1);
	rig_post(&rig->a, WEFT_OP_SEND, 3, 0, 1)->flags = 0;
	rig_settle(rig);
	rig_close(rig);
	rig_expect(rig, &rig->a.send_cq, 1, IB_WC_SUCCESS);
	rig_expect(rig, &rig->a.send_cq, 2, IB_WC_LOC_PROT_ERR);
	rig_expect(rig, &rig->a.send_cq, 3, IB_WC_WR_FLUSH_ERR);
}

static void nothing_is_placed_early_after_a_refusal(struct kunit *test)
{
	struct weft_terms terms = {
		WEFT_FEATURE_BASE | WEFT_FEATURE_EARLY, .ird = 1, .ord = 1, .tx_grid_shift = 16,
		.confirm = true, .any_write_early = true,
	};
	struct rig *rig = rig_new(test, dice_new(test), terms);

	rig_settle(rig);
	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_READ, 1, 0, 8), 0);
	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_WRITE, 2, 8, 8), ARENA_SIZE);
	for (int i = 3; i < 5; i++)
		rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_WRITE, i, 8, 8), 8);
	rig_transmit(&rig->a);
	rig_receive(&rig->b, 2);
	/* It still owes the response. */
	KUNIT_ASSERT_EQ(test, rig->b.engine.state, WEFT_ENGINE_RUNNING);
	KUNIT_ASSERT_EQ(test, list_count_nodes(&rig->a.packets), 2);
	rig_receive_early(&rig->b, 1);
	KUNIT_EXPECT_EQ(test, rig_counter(&rig->b, WEFT_COUNTER_rx_early_bytes), 0);
}

static void an_ack_costs_a_halted_queue_no_flush(struct kunit *test)
{
	struct weft_terms terms = { WEFT_FEATURE_BASE | WEFT_FEATURE_RECOVERY };
	struct rig *rig = rig_new(test, dice_new(test), terms);

	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_WRITE, 1, 0, 8), ARENA_SIZE);
	rig_settle(rig);
	rig_expect(rig, &rig->a.send_cq, 1, IB_WC_REM_ACCESS_ERR);

	rig_post(&rig->a, WEFT_OP_SEND, 2, 0, 8);
	rig->b.engine.session.responder.ack_owed = true;
	rig_transmit(&rig->b);
	KUNIT_ASSERT_TRUE(test, rig_receive(&rig->a, 1));
	rig_expect_none(rig, &rig->a.send_cq);
	rig_transmit(&rig->a);
	rig_expect(rig, &rig->a.send_cq, 2, IB_WC_WR_FLUSH_ERR);
}

/* Or the pager would never see that an address is bad, and fault for ever. */
static void a_chunk_that_misses_keeps_its_turn(struct kunit *test)
{
	struct rig *rig = extended_rig(test);
	u8 first;

	rig->a.paged_out = true;
	rig_post(&rig->a, WEFT_OP_SEND, 1, 0, 8);
	rig_aim(&rig->b, rig_post(&rig->b, WEFT_OP_READ, 2, 0, 8), 0);
	rig_settle(rig);
	first = rig->a.missed;
	rig_transmit(&rig->a);
	KUNIT_EXPECT_EQ(test, rig->a.missed, first);

	rig->a.paged_out = false;
	rig_settle(rig);
	rig_expect(rig, &rig->a.send_cq, 1, IB_WC_SUCCESS);
	rig_expect(rig, &rig->b.send_cq, 2, IB_WC_SUCCESS);
}

static void read_as_ready_to_receive(struct kunit *test)
{
	struct weft_terms terms = { .ird = 1, .ord = 1, .rtr = WEFT_RTR_READ };
	struct rig *rig = rig_new(test, dice_new(test), terms);

	rig_aim(&rig->a, rig_post(&rig->a, WEFT_OP_READ, 1, 0, 100), 0);
	rig_settle(rig);
	rig_expect(rig, &rig->a.send_cq, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, rig->a.arena->bytes, rig->b.arena->bytes, 100);
}

static void full_cq_stops_the_engine(struct kunit *test)
{
	struct rig *rig = extended_rig(test);

	for (int i = 0; i <= RIG_DEPTH; i++) {
		KUNIT_ASSERT_EQ(test, rig->a.engine.state, WEFT_ENGINE_RUNNING);
		rig_post(&rig->a, WEFT_OP_WRITE, i, 0, 0);
		rig_settle(rig);
	}
	KUNIT_EXPECT_EQ(test, rig->a.engine.state, WEFT_ENGINE_STOPPED);
	for (int i = 0; i < RIG_DEPTH; i++)
		rig_expect(rig, &rig->a.send_cq, i, IB_WC_SUCCESS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(responder_waits_for_the_opening),
	KUNIT_CASE(lent_pages_complete_on_the_ack),
	KUNIT_CASE(an_ack_frees_no_page_that_the_link_holds),
	KUNIT_CASE(local_requests_follow_each_other),
	KUNIT_CASE(an_ack_for_nothing_is_a_fault),
	KUNIT_CASE(answers_pass_a_waiting_send),
	KUNIT_CASE(fence_waits_for_reads),
	KUNIT_CASE(refusal_names_its_request),
	KUNIT_CASE(bad_request_waits_its_turn),
	KUNIT_CASE(nothing_is_placed_early_after_a_refusal),
	KUNIT_CASE(an_ack_costs_a_halted_queue_no_flush),
	KUNIT_CASE(a_chunk_that_misses_keeps_its_turn),
	KUNIT_CASE(read_as_ready_to_receive),
	KUNIT_CASE(full_cq_stops_the_engine),
	{},
};

static struct kunit_suite suite = { .name = "weft_engine", .test_cases = cases };
kunit_test_suite(suite);
