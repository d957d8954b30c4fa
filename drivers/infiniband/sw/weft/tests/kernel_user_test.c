// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a kernel user may post and poll, and no storage protocol does. */
#include "tests/rig.h"
#include "verbs/post.h"
#include "verbs/qp.h"

/* The offset of an arena's first aligned word. */
#define WORD (-ARENA_GUARD & 7)

struct kernel_user {
	struct rig *rig;
	/* Posts to the rings of the rig's end a. */
	struct weft_qp qp;
};

static int init_user(struct kunit *test)
{
	struct kernel_user *user = kunit_kzalloc(test, sizeof(*user), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, user);
	user->rig = rig_new(test, dice_new(test),
			    (struct weft_terms){ WEFT_FEATURE_BASE, .ird = 2, .ord = 2 });
	rig_settle(user->rig);
	user->qp.endpoint.engine.sq.ring = user->rig->a.engine.sq.ring;
	user->qp.endpoint.engine.rq.ring = user->rig->a.engine.rq.ring;
	user->qp.signal_all = true;
	spin_lock_init(&user->qp.send_lock);
	spin_lock_init(&user->qp.recv_lock);
	test->priv = user;
	return 0;
}

static int post(struct kernel_user *user, const struct ib_send_wr *wr,
		const struct ib_send_wr **bad)
{
	/* Only the rig runs its engines. */
	user->rig->a.engine.sq.ring.header->wake = 0;
	return weft_post_send(&user->qp.ibqp, wr, bad);
}

static void complete_request(struct kunit *test, const struct ib_send_wr *wr)
{
	struct kernel_user *user = test->priv;
	const struct ib_send_wr *bad;

	KUNIT_ASSERT_EQ(test, post(user, wr, &bad), 0);
	rig_settle(user->rig);
	rig_expect(user->rig, &user->rig->a.send_cq, wr->wr_id, IB_WC_SUCCESS);
}

static void atomics_take_their_operands(struct kunit *test)
{
	struct rig *rig = ((struct kernel_user *)test->priv)->rig;
	u64 *old = (u64 *)(rig->a.arena->bytes + WORD), *word = (u64 *)(rig->b.arena->bytes + WORD);
	struct ib_sge sge = { ARENA_BASE + WORD, sizeof(*old), rig->a.arena->region->grant.key };
	struct ib_atomic_wr request = {
		.wr = { .sg_list = &sge, .num_sge = 1, .opcode = IB_WR_ATOMIC_FETCH_AND_ADD },
		.remote_addr = ARENA_BASE + WORD,
		.rkey = rig->b.arena->region->grant.key,
		.compare_add = 2,
		.swap = U64_MAX - 1,
	};

	*word = 40;
	complete_request(test, &request.wr);
	KUNIT_EXPECT_EQ(test, *old, 40);
	KUNIT_EXPECT_EQ(test, *word, 42);

	request.wr.opcode = IB_WR_ATOMIC_CMP_AND_SWP;
	complete_request(test, &request.wr);
	KUNIT_EXPECT_EQ(test, *word, 42);
	request.compare_add = 42;
	complete_request(test, &request.wr);
	KUNIT_EXPECT_EQ(test, *old, 42);
	KUNIT_EXPECT_EQ(test, *word, U64_MAX - 1);
}

static void inline_data_is_gathered(struct kunit *test)
{
	struct rig *rig = ((struct kernel_user *)test->priv)->rig;
	struct ib_sge sges[] = { { (uintptr_t)"warp ", 5 }, { (uintptr_t)"and weft", 8 } };
	struct ib_send_wr send = {
		.sg_list = sges, .num_sge = 2, .opcode = IB_WR_SEND, .send_flags = IB_SEND_INLINE,
	};

	rig_post(&rig->b, WEFT_OP_RECV, 1, 0, 100);
	complete_request(test, &send);
	KUNIT_EXPECT_EQ(test, rig_expect(rig, &rig->b.recv_cq, 1, IB_WC_SUCCESS).byte_len, 13);
	KUNIT_EXPECT_MEMEQ(test, rig->b.arena->bytes, "warp and weft", 13);
}

static void a_bad_request_ends_its_list(struct kunit *test)
{
	struct ib_sge sges[RIG_SGES + 1] = { { .length = RIG_SGES * sizeof(*sges) + 1 } };
	struct ib_send_wr refused[] = {
		{ .opcode = IB_WR_LSO },
		{ .opcode = IB_WR_SEND, .sg_list = sges, .num_sge = ARRAY_SIZE(sges) },
		{ .opcode = IB_WR_SEND, .sg_list = sges, .num_sge = 1,
		  .send_flags = IB_SEND_INLINE },
	};
	struct kernel_user *user = test->priv;

	for (int i = 0; i < ARRAY_SIZE(refused); i++) {
		struct ib_rdma_wr good = { { &refused[i], { i }, .opcode = IB_WR_RDMA_WRITE } };
		const struct ib_send_wr *bad = NULL;

		KUNIT_EXPECT_EQ(test, post(user, &good.wr, &bad), -EINVAL);
		KUNIT_EXPECT_PTR_EQ(test, bad, &refused[i]);
		rig_settle(user->rig);
		rig_expect(user->rig, &user->rig->a.send_cq, i, IB_WC_SUCCESS);
		rig_expect_none(user->rig, &user->rig->a.send_cq);
	}
}

static void a_full_queue_refuses(struct kunit *test)
{
	struct kernel_user *user = test->priv;
	const struct ib_recv_wr *bad = NULL;
	struct ib_recv_wr receive = {};

	user->rig->a.engine.rq.ring.header->wake = 0;
	for (int i = 0; i < RIG_DEPTH; i++)
		KUNIT_ASSERT_EQ(test, weft_post_recv(&user->qp.ibqp, &receive, &bad), 0);
	KUNIT_EXPECT_EQ(test, weft_post_recv(&user->qp.ibqp, &receive, &bad), -ENOMEM);
	KUNIT_EXPECT_PTR_EQ(test, bad, &receive);
}

static void a_destroyed_qp_takes_only_its_own_completions(struct kunit *test)
{
	struct rig *rig = ((struct kernel_user *)test->priv)->rig;
	u64 handle = rig->a.engine.handle;

	for (int i = 0; i < 4; i++) {
		rig->a.engine.handle = handle + i % 2;
		rig_post(&rig->a, WEFT_OP_WRITE, i, 0, 0);
		rig_settle(rig);
	}
	weft_cq_void(&rig->a.send_cq, handle);
	rig_expect(rig, &rig->a.send_cq, 1, IB_WC_SUCCESS);
	rig_expect(rig, &rig->a.send_cq, 3, IB_WC_SUCCESS);
	rig_expect_none(rig, &rig->a.send_cq);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(atomics_take_their_operands),
	KUNIT_CASE(inline_data_is_gathered),
	KUNIT_CASE(a_bad_request_ends_its_list),
	KUNIT_CASE(a_full_queue_refuses),
	KUNIT_CASE(a_destroyed_qp_takes_only_its_own_completions),
	{},
};

static struct kunit_suite suite = { "weft_kernel_user", .init = init_user, .test_cases = cases };
kunit_test_suite(suite);
