// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* When an SCTP peer is given up, on a clock that wraps meanwhile. */
#include <kunit/test.h>

#include "transport/sctp_watch.h"

#define PATIENCE	(2 * HZ)
#define NEVER		100

/* What happens in each second. */
struct course {
	const char *name;
	unsigned long patience;
	u32 acked, packets, timeouts;
	/* The window is shut until then, and nobody asks. */
	int shut_until;
	int lost_at;
};

static const struct course courses[] = {
	{ "slow but steady", PATIENCE, .acked = 1, .packets = 1, .lost_at = NEVER },
	{ "silent", PATIENCE, .timeouts = 1, .lost_at = 3 },
	{ "silent, with no patience set", .timeouts = 1, .lost_at = 31 },
	{ "silent, and not asked again", PATIENCE, .lost_at = 31 },
	{ "heard, but gets no data", PATIENCE, .packets = 1, .timeouts = 1, .lost_at = 31 },
	{ "the same, with long patience", 60 * HZ, .packets = 1, .lost_at = 61 },
	{ "silent after a shut window", PATIENCE, .timeouts = 1, .shut_until = 50, .lost_at = 53 },
};

static int follow(const struct course *course)
{
	unsigned long start = -10 * HZ;
	struct weft_sctp_watch watch = {};
	int second;

	for (second = 0; second < NEVER; second = max(second + 1, course->shut_until)) {
		struct weft_sctp_state state = {
			.owes_ack = second >= course->shut_until,
			.acked = second * course->acked,
			.packets = second * course->packets,
			.timeouts = second * course->timeouts,
		};

		if (weft_sctp_peer_lost(&watch, state, start + second * HZ, course->patience))
			break;
	}
	return second;
}

static void a_peer_is_lost_in_due_time(struct kunit *test)
{
	for (size_t i = 0; i < ARRAY_SIZE(courses); i++)
		KUNIT_EXPECT_EQ_MSG(test, follow(&courses[i]), courses[i].lost_at, "%s",
				    courses[i].name);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_peer_is_lost_in_due_time),
	{},
};

static struct kunit_suite suite = { .name = "weft_sctp_watch", .test_cases = cases };
kunit_test_suite(suite);
