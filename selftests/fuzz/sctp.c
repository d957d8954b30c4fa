// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The SCTP receiver, on messages that the input reorders, cuts into parts, and
 * forges. Besides the judge's rules, each run must keep to its budget.
 */
#include "judge.h"
#include "skb.h"
#include "transport/sctp_deliver.h"
#include "wire/session.h"

#define MAX_BYTES (72 << 10)
/* With a budget of 1, it may look at one message in its turn and one ahead. */
#define STEPS_PER_RUN 1

static struct weft_sctp_rx rx;
static struct weft_stream stream;
static struct sock sk;

static struct peer {
	u16 first_ssn;
	u32 written;
	bool sent[MAX_CHUNKS + 1];
	/* The session's last message follows the chunks written so far. */
	bool ending;
	/* Some message was in parts or in many pieces, which hides those behind it. */
	bool hindered;
	/* The message that is arriving: nothing comes between its parts. */
	u32 index, ppid, len, done;
} peer;
static u8 message[MAX_BYTES];

int sock_recvmsg(struct socket *sock, struct msghdr *msg, int flags)
{
	struct sk_buff *skb = sk.sk_receive_queue.first;

	assert(!sk.lock.held && msg->msg_iter == skb->len);
	skb_drop(&sk.sk_receive_queue, skb);
	return msg->msg_iter;
}

static void write_chunks(struct input *input)
{
	u32 len = choose_length(input, U16_MAX);

	for (u32 count = 1 << choose(input, 4); count && !peer.ending; count--, len ^= 1) {
		if (judge.count == MAX_CHUNKS || peer.written + len > MAX_BYTES)
			return;
		judge.chunks[judge.count++].len = len;
		peer.written += len;
	}
}

static void write_end(struct input *input)
{
	peer.ending |= choose(input, 4) == 3;
}

static void send_part(struct input *input)
{
	u32 left = peer.len - peer.done;
	u32 len = choose(input, 4) == 3 ? max(choose_length(input, left), !!left) : left;
	struct sk_buff *skb = skb_make(input, message + peer.done, len);

	skb->ppid = cpu_to_be32(peer.ppid);
	skb->msg_flags = len == left ? MSG_EOR : 0;
	skb_put_before(&sk.sk_receive_queue, skb, NULL);
	peer.hindered |= len != peer.len || skb->info.frag_list;
	peer.done += len;
	peer.sent[peer.index] |= len == left;
}

static void begin_message(u32 index)
{
	u8 *body = message + WEFT_SCTP_SSN_LEN;

	put_unaligned_be16(peer.first_ssn + index, message);
	peer.index = index;
	peer.done = 0;
	if (index < judge.count) {
		judge_spell(index, body);
		peer.ppid = WEFT_SCTP_PPID_CHUNK;
		peer.len = WEFT_SCTP_SSN_LEN + judge.chunks[index].len;
	} else {
		peer.ppid = WEFT_SCTP_PPID_CONTROL;
		peer.len = WEFT_SCTP_SSN_LEN + weft_session_encode_end(body);
	}
}

static u32 first_unsent(u32 index)
{
	while (index < judge.count + peer.ending && peer.sent[index])
		index++;
	return index;
}

static void send_some(struct input *input)
{
	if (peer.done == peer.len) {
		u32 index = first_unsent(first_unsent(0) + choose(input, 16));

		if (index >= judge.count + peer.ending)
			return;
		begin_message(index);
	}
	send_part(input);
}

static void forge(struct input *input)
{
	judge.in_doubt = true;
	jiffies += choose(input, 2) * 20 * HZ;
	put_unaligned_be16(rx.next + take(input, 1 + choose(input, 2)), message);
	put_unaligned_be16(choose(input, 8), message + WEFT_SCTP_SSN_LEN);
	peer.ppid = WEFT_SCTP_PPID_CHUNK + choose(input, 3);
	peer.len = choose_length(input, MAX_BYTES);
	peer.done = 0;
	send_part(input);
}

static bool run(int budget)
{
	struct weft_sctp_state state = { .segment = 1 };
	bool more;

	if (stream.status == WEFT_STREAM_ENDED)
		return false;
	skb_steps = 0;
	more = weft_sctp_deliver(&rx, &stream, state, budget);
	assert(budget > 1 || skb_steps <= STEPS_PER_RUN);
	if (!more)
		judge_at_rest(min(first_unsent(0), judge.count), !peer.hindered);
	return more;
}

static void run_a_little(struct input *input)
{
	run(choose(input, 2) ? 1 : SZ_1M);
}

static void alert(void *owner)
{
}

static void open_session(struct input *input)
{
	static struct socket socket = { &sk };

	judge_start();
	peer = (struct peer){ -take(input, 1) };
	stream = (struct weft_stream){ .socket = { &socket, .alert = alert } };
	rx = (struct weft_sctp_rx){
		.engine = &judge.engine, .next = peer.first_ssn, .ahead = peer.first_ssn,
	};
	weft_sctp_rx_init(&rx, &stream.socket);
}

/* Everything that was written arrives, and each run must get somewhere. */
static void close_session(void)
{
	u32 runs = 0;

	judge_calm_down();
	while (first_unsent(0) < judge.count + peer.ending)
		send_some(&(struct input){ message, 0 });
	while (run(1))
		assert(++runs < MAX_BYTES);
	if (!judge.in_doubt && !judge.failed) {
		assert(stream.status == (peer.ending ? WEFT_STREAM_ENDED : WEFT_STREAM_OPEN));
		assert(!rx.held_bytes && !sk.sk_receive_queue.qlen);
	}
	weft_sctp_discard(&rx);
	assert(!sk.sk_receive_queue.qlen);
	weft_sctp_rx_destroy(&rx);
}

int try_input(const u8 *bytes, size_t size)
{
	static void (*const steps[])(struct input *input) = {
		run_a_little, write_chunks, send_some, send_some, judge_change_mood, write_end,
		forge,
	};
	struct input input = { bytes, size };
	/* Otherwise nearly every long input would have a forgery in it, which blinds the judge. */
	u32 kinds = ARRAY_SIZE(steps) - choose(&input, 2);

	open_session(&input);
	while (input.left)
		steps[choose(&input, kinds)](&input);
	close_session();
	return 0;
}
