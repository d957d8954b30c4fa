// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Every verb, in any order, from racing threads, and with any arguments. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "lib/bystander.h"
#include "lib/fixture.h"
#include "lib/mischief.h"

#define ROUNDS 9
#define CALLS 800
#define THREADS 4
/* The core hands out the lowest handle that is free. */
#define HANDLES 64

/* Every address that the driver is given lies here, far from all that the test needs. */
#define YARD ((u8 *)0x2b00000000)
#define RING_SIZE (64 * KIB)
#define RING_PLACES 32
#define DATA (YARD + RING_PLACES * RING_SIZE)
#define DATA_SIZE (64 * KIB)
#define ANSWERS ((union answer *)(DATA + DATA_SIZE))
#define YARD_SIZE (RING_PLACES * RING_SIZE + DATA_SIZE + THREADS * sizeof(union answer))

enum kind { NONE, PD, MR, MW, CQ, SRQ, QP };

/* What each handle stands for. Threads race over these, so they are only hints. */
static volatile struct object {
	enum kind kind;
	/* A key, or a QP's number. */
	u32 name;
	struct weft_ring_desc send, recv;
} objects[HANDLES];

static struct ibv_context *context;
static const struct loot *loot;
static bool garbling;
/* The rings of the last command that this thread has built. */
static __thread struct weft_create_qp_cmd rings;

/* Returns a handle of this kind if there is one. */
static u32 any(enum kind kind)
{
	u32 handle = below(HANDLES);

	for (u32 i = 0; i < HANDLES && objects[handle].kind != kind; i++)
		handle = (handle + 7) % HANDLES;
	return handle;
}

static u32 garbled(u32 value)
{
	return garbling && one_in(8) ? awkward_number() : value;
}

static void *ring_place(void)
{
	return YARD + below(RING_PLACES) * RING_SIZE;
}

static struct weft_ring_desc any_work_ring(void)
{
	return work_ring(ring_place(), 1 << below(5), 1 + below(MAX_SGES));
}

static int any_rights(void)
{
	return (one_in(4) ? below(32) : ATOMIC_RIGHTS | IBV_ACCESS_MW_BIND) |
	       (one_in(4) ? IBV_ACCESS_ON_DEMAND : 0);
}

static struct command alloc_pd(void)
{
	return COMMAND(ALLOC_PD, alloc_pd, .response = 0);
}

static struct command reg_mr(void)
{
	struct weft_reg_mr_cmd more = { (uintptr_t)DATA };

	return command_with(COMMAND(REG_MR, reg_mr, .start = more.iova, .length = DATA_SIZE,
				    .hca_va = more.iova, .pd_handle = any(PD),
				    .access_flags = any_rights()), &more, sizeof(more));
}

static struct command rereg_mr(void)
{
	return COMMAND(REREG_MR, rereg_mr, .mr_handle = any(MR), .flags = 1 + below(7),
		       .start = (uintptr_t)DATA, .length = DATA_SIZE, .hca_va = (uintptr_t)DATA,
		       .pd_handle = any(PD), .access_flags = any_rights());
}

static struct command alloc_mw(void)
{
	return COMMAND(ALLOC_MW, alloc_mw, .pd_handle = any(PD), .mw_type = 1 + below(2));
}

static struct command create_cq(void)
{
	return create_cq_command(completion_ring(ring_place(), 1 << below(11)));
}

static struct command resize_cq(void)
{
	struct weft_ring_desc ring = completion_ring(ring_place(), 1 << below(11));

	return command_with(COMMAND(RESIZE_CQ, resize_cq, .cq_handle = any(CQ), .cqe = 1),
			    &ring, sizeof(ring));
}

static struct command create_srq(void)
{
	rings.recv = any_work_ring();
	return create_srq_command(any(PD), rings.recv);
}

static struct command modify_srq(void)
{
	struct weft_ring_desc larger = any_work_ring();
	u32 srq = any(SRQ);

	larger.slot_size = objects[srq].recv.slot_size;
	return command_with(COMMAND(MODIFY_SRQ, modify_srq, .srq_handle = srq,
				    .attr_mask = below(4), .srq_limit = below(4)),
			    &larger, sizeof(larger));
}

static struct command create_qp(void)
{
	rings = (struct weft_create_qp_cmd){ any_work_ring(), any_work_ring() };
	return create_qp_command(any(PD), any(CQ), one_in(4) ? any(SRQ) : NO_SRQ, rings);
}

static struct command modify_qp(void)
{
	return move_command(any(QP), below(IBV_QPS_UNKNOWN), objects[any(QP)].name);
}

static struct command query_port(void)
{
	return COMMAND(QUERY_PORT, query_port, .port_num = 1);
}

/* The rest name one object and nothing else. */
static const struct verb {
	u32 number;
	struct command (*build)(void);
	enum kind makes, takes;
	/* Before the handle; that is, the address of any answer. */
	u32 words_before;
	bool destroys;
} verbs[] = {
	{ IB_USER_VERBS_CMD_ALLOC_PD, alloc_pd, .makes = PD },
	{ IB_USER_VERBS_CMD_REG_MR, reg_mr, .makes = MR },
	{ IB_USER_VERBS_CMD_ALLOC_MW, alloc_mw, .makes = MW },
	{ IB_USER_VERBS_CMD_CREATE_CQ, create_cq, .makes = CQ },
	{ IB_USER_VERBS_CMD_CREATE_SRQ, create_srq, .makes = SRQ },
	{ IB_USER_VERBS_CMD_CREATE_QP, create_qp, .makes = QP },
	{ IB_USER_VERBS_CMD_REREG_MR, .build = rereg_mr },
	{ IB_USER_VERBS_CMD_RESIZE_CQ, .build = resize_cq },
	{ IB_USER_VERBS_CMD_MODIFY_SRQ, .build = modify_srq },
	{ IB_USER_VERBS_CMD_MODIFY_QP, .build = modify_qp },
	{ IB_USER_VERBS_CMD_QUERY_PORT, .build = query_port },
	{ IB_USER_VERBS_CMD_QUERY_QP, .takes = QP, 2 },
	{ IB_USER_VERBS_CMD_QUERY_SRQ, .takes = SRQ, 2 },
	{ IB_USER_VERBS_CMD_DEALLOC_PD, .takes = PD, 0, true },
	{ IB_USER_VERBS_CMD_DEREG_MR, .takes = MR, 0, true },
	{ IB_USER_VERBS_CMD_DEALLOC_MW, .takes = MW, 0, true },
	{ IB_USER_VERBS_CMD_DESTROY_CQ, .takes = CQ, 2, true },
	{ IB_USER_VERBS_CMD_DESTROY_SRQ, .takes = SRQ, 2, true },
	{ IB_USER_VERBS_CMD_DESTROY_QP, .takes = QP, 2, true },
};

static atomic_uint successes[ARRAY_SIZE(verbs)], refusals;

static struct command build(const struct verb *verb)
{
	struct command command = { .verb = verb->number, .words = verb->words_before + 2 };

	if (verb->build)
		return verb->build();
	command.word[verb->words_before] = any(verb->takes);
	return command;
}

static void garble(struct command *command)
{
	do {
		u32 *word = &command->word[below(command->words)];

		if (one_in(2))
			*word = awkward_number();
		else
			((u8 *)word)[below(sizeof(*word))] = awkward_number();
	} while (one_in(3));
	if (one_in(16))
		command->words = below(ARRAY_SIZE(command->word) + 1);
}

static void call_verb(union answer *answer)
{
	size_t index = below(ARRAY_SIZE(verbs));
	const struct verb *verb = &verbs[index];
	struct command command = build(verb);

	if (garbling && one_in(2))
		garble(&command);
	answer->handle = HANDLES;
	if (try_command(context, command, answer)) {
		refusals++;
		return;
	}
	successes[index]++;
	if (verb->destroys && command.word[verb->words_before] < HANDLES)
		objects[command.word[verb->words_before]].kind = NONE;
	/* A key lies where a QP's number does. */
	if (verb->makes && answer->handle < HANDLES)
		objects[answer->handle % HANDLES] =
			(struct object){ verb->makes, answer->qp.qpn, rings.send, rings.recv };
}

static struct buffer data_by(enum kind kind)
{
	return (struct buffer){ DATA, DATA_SIZE, objects[any(kind)].name, 0 };
}

static void post_to(struct weft_ring_desc ring, bool receive)
{
	struct mischief mischief = {
		{ data_by(MR), data_by(MR) },
		{ data_by(MW), data_by(MW), loot->blank, loot->secret }, data_by(MW).lkey, 32,
	};

	/* A race may have left any mixture of two descriptions. */
	if (ring.addr && ring.slots && ring.slot_size)
		post_mischief(&mischief, ring, ring_header(ring)->produced, receive);
}

static void post_and_ring(void)
{
	bool shared = one_in(4);
	u32 handle = any(shared ? SRQ : QP);

	post_to(objects[handle].recv, true);
	if (!shared)
		post_to(objects[handle].send, false);
	try_doorbell(context, shared, garbled(handle), garbled(below(2)));
}

static void connect_two(void)
{
	u32 qps[] = { any(QP), any(QP) };

	for (enum ibv_qp_state state = IBV_QPS_RESET; state <= IBV_QPS_RTS; state++)
		for (int i = 0; i < 2; i++)
			try_command(context, move_command(qps[i], state, objects[qps[!i]].name),
				    NULL);
}

/* The provider passes these two on as they are. */
static void advise_and_moderate(void)
{
	struct ibv_pd pd = { context, garbled(any(PD)) };
	struct ibv_cq cq = { .context = context, .handle = garbled(any(CQ)) };
	struct ibv_modify_cq_attr attr = { garbled(1), { awkward_number(), awkward_number() } };
	struct ibv_sge sge = { (uintptr_t)DATA, garbled(DATA_SIZE), garbled(data_by(MR).lkey) };

	ibv_advise_mr(&pd, garbled(below(3)), garbled(below(2)), &sge, 1);
	ibv_modify_cq(&cq, &attr);
}

struct caller {
	pthread_t thread;
	u64 seed;
	unsigned int calls;
	union answer *answer;
};

static void *call_at_random(void *argument)
{
	const struct caller *caller = argument;

	seed_random(caller->seed);
	for (unsigned int i = 0; i < caller->calls; i++) {
		if (one_in(40))
			connect_two();
		else if (one_in(20))
			advise_and_moderate();
		else if (one_in(4))
			post_and_ring();
		else
			call_verb(caller->answer);
	}
	return NULL;
}

static void expect_nothing_pinned(void)
{
	FILE *status = must_get(fopen("/proc/self/status", "r"));
	long pinned = -1;
	char line[128];

	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, "VmPin:", strlen("VmPin:")))
			pinned = atol(line + strlen("VmPin:"));
	fclose(status);
	if (pinned)
		fail("%ld KiB are still pinned", pinned);
}

/* Whatever objects are left go with the context. */
static void run_round(unsigned int threads)
{
	struct caller callers[THREADS];

	context = open_context(&server_host);
	memset(YARD, 0, YARD_SIZE);
	memset((void *)objects, 0, sizeof(objects));
	for (unsigned int i = 0; i < threads; i++) {
		callers[i] = (struct caller){
			.seed = random_number(), .calls = CALLS / threads, .answer = ANSWERS + i,
		};
		must(pthread_create(&callers[i].thread, NULL, call_at_random, &callers[i]));
	}
	for (unsigned int i = 0; i < threads; i++)
		must(pthread_join(callers[i].thread, NULL));
	must(ibv_close_device(context));
	expect_nothing_pinned();
	expect_no_secret(loot, (struct buffer){ .data = DATA, .size = DATA_SIZE });
}

static void run_rounds(const struct loot *found, unsigned int threads)
{
	loot = found;
	if (mmap(YARD, YARD_SIZE, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != YARD)
		fail("mapping the yard: %m");
	for (unsigned int round = 0; round < rounds(ROUNDS); round++) {
		doing("round %u", round);
		run_round(threads);
	}
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (!successes[i])
			fail("verb %u never got past its checks", verbs[i].number);
	fprintf(stderr, "# %u calls were refused\n", refusals);
}

static void garble_alone(const struct loot *found)
{
	garbling = true;
	run_rounds(found, 1);
}

static void race(const struct loot *found)
{
	run_rounds(found, THREADS);
}

static void garble_and_race(const struct loot *found)
{
	garbling = true;
	race(found);
}

TEST_F_TIMEOUT(pair, any_arguments, HOSTILE_LIMIT)
{
	beside_bystander(&pair, garble_alone);
}

TEST_F_TIMEOUT(pair, any_order_from_racing_threads, HOSTILE_LIMIT)
{
	beside_bystander(&pair, race);
}

TEST_F_TIMEOUT(pair, both_at_once, HOSTILE_LIMIT)
{
	beside_bystander(&pair, garble_and_race);
}

/* These would have the driver trust an application's ring as it does a kernel user's. */
TEST_F(pair, the_kernel_s_ways_to_post_and_poll_are_closed)
{
	union answer answer;
	u32 qp, cq;

	pair_connect(&pair);
	context = client->id->verbs;
	qp = client->id->qp->handle;
	cq = client->send_cq->handle;
	EXPECT_EQ(EOPNOTSUPP,
		  try_command(context, COMMAND(POST_SEND, post_send, .qp_handle = qp), &answer));
	EXPECT_EQ(EOPNOTSUPP,
		  try_command(context, COMMAND(POST_RECV, post_recv, .qp_handle = qp), &answer));
	EXPECT_EQ(EOPNOTSUPP,
		  try_command(context, COMMAND(POLL_CQ, poll_cq, .cq_handle = cq), &answer));
	EXPECT_EQ(EOPNOTSUPP,
		  try_command(context, COMMAND(REQ_NOTIFY_CQ, req_notify_cq, .cq_handle = cq),
			      NULL));
}

/* Masks of all ones, or nearly, are no addresses. */
static void expect_no_kernel_address(struct command command)
{
	union answer answer = {};

	must(try_command(client->id->verbs, command, &answer));
	for (size_t i = 0; i < ARRAY_SIZE(answer.word); i++)
		if (answer.word[i] >> 48 == 0xffff && -answer.word[i] > 16 * MIB)
			fail("verb %u answered with %#llx", command.verb, answer.word[i]);
}

TEST_F(pair, answers_hold_no_kernel_address)
{
	pair_connect(&pair);
	expect_no_kernel_address(COMMAND(QUERY_DEVICE, query_device, .response = 0));
	expect_no_kernel_address(query_port());
	expect_no_kernel_address(COMMAND(QUERY_QP, query_qp, .qp_handle = client->id->qp->handle,
					 .attr_mask = ~0U));
}

TEST_HARNESS_MAIN
