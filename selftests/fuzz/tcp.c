// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The TCP receiver, on a stream that the input writes, damages, cuts up, reorders
 * and repeats. Besides the judge's rules, it must never sleep on a whole frame.
 */
#include "judge.h"
#include "skb.h"
#include "tcp_socket.h"
#include "transport/tcp.h"
#include "wire/mpa.h"

#define MAX_STREAM (72 << 10)
#define GRID_SHIFT 12

static struct weft_tcp tcp;
static struct sock sk;
static u8 stream[MAX_STREAM + WEFT_MPA_GRID_GAP];
/* Where in the stream each frame ends, with its gap, and where the last does. */
static u32 ends[MAX_CHUNKS], written;

static u32 arrived(void)
{
	return sk.rcv_nxt - sk.SOCK_DONE - tcp.rx.origin;
}

static u8 *add_frame(u32 chunk_len)
{
	u32 len = weft_mpa_frame_len(chunk_len), sum = len - WEFT_MPA_CRC_LEN;
	u32 gap = weft_mpa_gap(written + len, weft_tcp_rx_grid(&tcp));
	u8 *frame = stream + written;
	__le32 crc;

	if (judge.count == MAX_CHUNKS || written + len > MAX_STREAM)
		return NULL;
	memset(frame, 0, len + gap);
	put_unaligned_be16(chunk_len, frame);
	judge.chunks[judge.count].len = chunk_len;
	judge_spell(judge.count, frame + WEFT_MPA_LENGTH_LEN);
	crc = weft_mpa_crc_field(crc32c(WEFT_MPA_CRC_SEED, frame, sum));
	memcpy(frame + sum, &crc, sizeof(crc));
	written += len + gap;
	ends[judge.count++] = written;
	return frame;
}

static u32 longest_chunk(void)
{
	u32 grid = weft_tcp_rx_grid(&tcp);

	return grid ? weft_mpa_to_line(written, grid) - WEFT_MPA_OVERHEAD : U16_MAX;
}

static void write_frames(struct input *input)
{
	u32 len = choose_length(input, U16_MAX);

	for (u32 count = 1 << choose(input, 5); count; count--)
		add_frame(min(len++, longest_chunk()));
}

/* It has a wrong byte, or crosses a grid line. */
static void write_bad_frame(struct input *input)
{
	u32 len = choose_length(input, U16_MAX);
	bool crosses = len > longest_chunk();
	u8 *frame = add_frame(len);

	if (!frame)
		return;
	if (!crosses)
		frame[choose(input, weft_mpa_frame_len(len))] ^= 1 + choose(input, 255);
	judge.chunks[judge.count - 1].damaged = true;
	judge.in_doubt |= !tcp.crc;
}

/* What is sent again need not be what was sent before. */
static void lie(struct input *input)
{
	stream[min(arrived() + choose_length(input, MAX_STREAM), MAX_STREAM)] ^= take(input, 1);
	judge.in_doubt = true;
}

static void send_from(struct input *input, u32 offset)
{
	u32 len = offset < written ? choose_length(input, written - offset) : 0;

	if (len && !sk.sk_shutdown)
		tcp_arrive(&sk, skb_make(input, stream + offset, len), tcp.rx.origin + offset);
}

static void send_next(struct input *input)
{
	send_from(input, arrived());
}

static void send_again(struct input *input)
{
	send_from(input, arrived() - choose_length(input, arrived()));
}

static void send_early(struct input *input)
{
	send_from(input, arrived() + choose_length(input, MAX_STREAM));
}

static void upset_the_socket(struct input *input)
{
	u8 choice = take(input, 1);

	sk.full = choice & 1;
	if (choice & 2)
		tcp_prune(&sk);
	if (choice >> 3 == 31 && !sk.sk_shutdown)
		tcp_arrive_fin(&sk, choice & 4);
	if (choice >> 2 == 61) {
		sk.sk_state = TCP_CLOSE;
		sk.sk_shutdown = RCV_SHUTDOWN;
	}
}

static void check_at_rest(void)
{
	u32 whole = 0, copied = sk.copied_seq - tcp.rx.origin;
	bool ended_well;

	while (whole < judge.count && ends[whole] <= arrived())
		whole++;
	ended_well = sk.SOCK_DONE && arrived() == (whole ? ends[whole - 1] : 0);
	judge_at_rest(whole, true);
	if (judge.in_doubt || judge.failed || judge.turn == judge.count ||
	    judge.chunks[judge.turn].damaged || judge.turn < whole)
		return;
	/* The rest of the next frame must have room to arrive, and must then wake the receiver. */
	if (!sk.sk_shutdown)
		assert(copied + sk.sk_rcvlowat <= ends[judge.turn] &&
		       !tcp_epollin_ready(&sk, INT_MAX));
	else
		assert(tcp.stream.status == (ended_well ? WEFT_STREAM_ENDED : WEFT_STREAM_BROKEN));
}

static bool run(int budget, bool in_callback)
{
	bool more = weft_tcp_receive(&tcp, budget, in_callback);

	if (!more)
		check_at_rest();
	return (!in_callback && weft_tcp_place_early(&tcp, budget)) || more;
}

static void run_a_little(struct input *input)
{
	u8 choice = take(input, 1);

	run(choice & 1 ? 1 : SZ_1M, choice & 2);
}

void weft_tcp_defer(struct weft_tcp *tcp)
{
}

static void alert(void *owner)
{
}

static void open_stream(struct input *input)
{
	static struct socket socket = { &sk };
	u8 choice = take(input, 1);

	judge_start();
	written = 0;
	/* Sequence numbers wrap, or change their sign. */
	tcp_open(&sk, (choice & 4 ? INT_MAX : 0) - choose_length(input, MAX_STREAM));
	lock_sock(&sk);
	tcp = (struct weft_tcp){
		.stream.socket = { &socket, .alert = alert },
		.engine = &judge.engine,
		.crc = choice & 1,
	};
	weft_tcp_rx_start(&tcp);
	if (choice & 2) {
		judge.engine.session.terms.features = WEFT_FEATURE_EARLY;
		judge.engine.session.terms.rx_grid_shift = GRID_SHIFT;
		weft_tcp_early_start(&tcp);
	}
}

/* Everything that was written arrives, and each run must get somewhere. */
static void close_stream(void)
{
	u32 runs = 0;

	judge_calm_down();
	send_next(&(struct input){ (const u8 *)"\xff\xff\xff\xff", 4 });
	while (run(1, false))
		assert(++runs < MAX_STREAM);
	weft_tcp_early_stop(&tcp);
	weft_tcp_rx_discard(&tcp);
	assert(!before(sk.copied_seq, sk.rcv_nxt - sk.SOCK_DONE));
	weft_tcp_rx_destroy(&tcp.rx);
	tcp_prune(&sk);
	skb_drop_all(&sk.sk_receive_queue);
}

int try_input(const u8 *bytes, size_t size)
{
	static void (*const steps[])(struct input *input) = {
		run_a_little, write_frames, send_next, send_early, send_again, judge_change_mood,
		upset_the_socket, write_bad_frame, lie,
	};
	struct input input = { bytes, size };
	/* Otherwise nearly every long input would have a lie in it, which blinds the judge. */
	u32 kinds = ARRAY_SIZE(steps) - choose(&input, 3);

	open_stream(&input);
	while (input.left)
		steps[choose(&input, kinds)](&input);
	close_stream();
	return 0;
}
