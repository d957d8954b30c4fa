// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Finds frames in the socket's receive queue, and leaves each there until it is
 * whole, verified and placed. Runs under the socket's lock.
 */
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/unaligned.h>
#include <net/tcp.h>

#include "engine/fault.h"
#include "engine/receive.h"
#include "transport/spans.h"
#include "transport/tcp.h"
#include "wire/mpa.h"

/* So many frames are bulk, however short; and so are a few that are this long together. */
#define MANY_FRAMES	12
#define FEW_FRAMES	3
#define FEW_FRAMES_LEN	SZ_16K
#define MAX_STRIDE	(weft_mpa_frame_len(U16_MAX) + WEFT_MPA_GRID_GAP)
/* What a frame costs the budget besides its length. */
#define FRAME_COST	256

/* Why a pass over the stream ended. */
enum stop {
	/* The spans are used up, but the socket has more. */
	STOP_SPANS,
	STOP_PARTIAL,
	/* The frame is in more pieces than there are spans. */
	STOP_SCATTERED,
	STOP_YIELD,
	STOP_WAIT,
	STOP_STALL,
	STOP_FAILED,
};

struct pass {
	struct weft_tcp *tcp;
	int budget;
	bool in_callback;
	/* The next frame, with as much of its length as is known. */
	struct weft_frame frame;
	bool looking_ahead;
};

/* A FIN takes a sequence number but is no byte. */
static u32 stream_end(const struct sock *sk)
{
	return tcp_sk(sk)->rcv_nxt - sock_flag(sk, SOCK_DONE);
}

static struct sk_buff *find_skb(struct sock *sk, u32 seq)
{
	struct sk_buff *skb;
	u32 offset;

	if (seq == tcp_sk(sk)->copied_seq)
		return tcp_recv_skb(sk, seq, &offset);
	/* Looking ahead follows the arrivals, so it is near the tail. */
	skb_queue_reverse_walk(&sk->sk_receive_queue, skb)
		if (!after(TCP_SKB_CB(skb)->seq, seq))
			return skb;
	return NULL;
}

/* Returns a reader of the stream from @seq, for as far as the spans reach. */
static struct weft_reader gather(struct weft_tcp *tcp, u32 seq)
{
	struct weft_spans spans = { tcp->rx.spans, .max = WEFT_TCP_SPANS };
	/* Buffers that come late come a few at a time, and the queue behind them is long. */
	u32 enough = tcp->engine->session.responder.waiting ? MAX_STRIDE : U32_MAX;
	struct sock *sk = weft_tcp_sock(tcp);
	struct sk_buff *skb;

	if (seq == tcp->rx.head && tcp->rx.bounced)
		weft_spans_add(&spans, tcp->rx.bounce, tcp->rx.bounced);
	skb = find_skb(sk, seq + spans.len);
	for (; skb && spans.len < enough; skb = skb_peek_next(skb, &sk->sk_receive_queue)) {
		/* Queued skbs can overlap. */
		u32 offset = seq + spans.len - TCP_SKB_CB(skb)->seq;

		if (offset < skb->len && !weft_spans_add_skb(&spans, skb, offset))
			break;
	}
	return (struct weft_reader){ .span = tcp->rx.spans, .left = spans.len };
}

static void consume(struct sock *sk, u32 seq)
{
	if (after(seq, tcp_sk(sk)->copied_seq))
		tcp_read_done(sk, seq - tcp_sk(sk)->copied_seq);
}

void weft_tcp_rx_destroy(struct weft_tcp_rx *rx)
{
	kvfree(rx->bounce);
	rx->bounce = NULL;
	rx->bounced = 0;
}

/* May sleep. */
static u8 *alloc_frame(void)
{
	unsigned int flags = memalloc_noio_save();
	u8 *bytes = kvmalloc(MAX_STRIDE, GFP_KERNEL | __GFP_NOWARN);

	memalloc_noio_restore(flags);
	return bytes;
}

/* Copies up to @len bytes of the stream, as far as the spans reach. Returns how many. */
static u32 copy_out(struct weft_tcp *tcp, u8 *to, u32 seq, u32 len)
{
	struct weft_reader reader = gather(tcp, seq);

	len = min(len, reader.left);
	weft_reader_copy(&reader, to, len);
	weft_count(tcp->engine->counters, rx_bounced_bytes, len);
	return len;
}

/* Moves some more of the first frame out of the socket. May sleep. */
static bool bounce(struct weft_tcp *tcp, u32 stride)
{
	struct weft_tcp_rx *rx = &tcp->rx;
	u32 len;

	rx->bounce = rx->bounce ?: alloc_frame();
	if (!rx->bounce)
		return false;
	len = copy_out(tcp, rx->bounce + rx->bounced, rx->head + rx->bounced, stride - rx->bounced);
	rx->bounced += len;
	consume(weft_tcp_sock(tcp), rx->head + rx->bounced);
	return len;
}

u32 weft_tcp_rx_grid(const struct weft_tcp *tcp)
{
	u8 shift = tcp->engine->session.terms.rx_grid_shift;

	/* A responder learns the shift from the first frame. */
	return shift && weft_agreed(tcp->engine, WEFT_FEATURE_EARLY) ? BIT(shift) : 0;
}

/*
 * Fills in the lengths of the frame at @frame->seq; if @reader lacks even the
 * length field, as if that were all. Returns false if it crosses a grid line.
 */
bool weft_tcp_measure(const struct weft_tcp *tcp, struct weft_frame *frame,
		      const struct weft_reader *reader)
{
	u32 grid = weft_tcp_rx_grid(tcp), offset = frame->seq - tcp->rx.origin;
	__be16 length;

	frame->stride = sizeof(length);
	if (reader->left < sizeof(length))
		return true;
	frame->chunk_len = get_unaligned_be16(weft_reader_view(reader, &length, sizeof(length)));
	frame->len = weft_mpa_frame_len(frame->chunk_len);
	frame->stride = frame->len + weft_mpa_gap(offset + frame->len, grid);
	return !grid || frame->len <= weft_mpa_to_line(offset, grid);
}

struct weft_reader weft_tcp_chunk(const struct weft_frame *frame, const struct weft_reader *reader)
{
	struct weft_reader chunk = *reader;

	weft_reader_skip(&chunk, WEFT_MPA_LENGTH_LEN);
	chunk.left = frame->chunk_len;
	return chunk;
}

static enum weft_verdict deliver(struct pass *pass, const struct weft_reader *reader)
{
	const struct weft_frame *frame = &pass->frame;
	struct weft_reader chunk = weft_tcp_chunk(frame, reader);
	enum weft_take take = pass->looking_ahead ? 0 : WEFT_TAKE_REQUESTS;
	struct weft_tcp *tcp = pass->tcp;

	if (!before(frame->seq, tcp->rx.ahead)) {
		if (tcp->crc && !weft_mpa_crc_ok(*reader, frame->len)) {
			weft_fail(tcp->engine, WEFT_MPA_CRC, NULL, 0);
			return WEFT_FAILED;
		}
		tcp->rx.ahead = frame->seq + frame->stride;
		take |= WEFT_TAKE_ANSWERS;
	}
	if (tcp->early.placed && weft_tcp_was_placed(tcp, frame, &chunk))
		take |= WEFT_PLACED;
	return weft_engine_receive(tcp->engine, &chunk, take);
}

static bool is_bulk(const struct weft_tcp *tcp, const struct weft_frame *frame, u32 end)
{
	u32 queued = end - frame->seq, grid = weft_tcp_rx_grid(tcp);

	if (queued >= WEFT_BULK_BYTES)
		return true;
	if (queued < MANY_FRAMES * frame->stride &&
	    (queued < FEW_FRAMES_LEN || queued < FEW_FRAMES * frame->stride))
		return false;
	/* A frame that a grid line has cut short says nothing about those behind it. */
	return !grid || weft_mpa_to_line(frame->seq - tcp->rx.origin, grid) != frame->stride;
}

static enum stop fail(struct pass *pass, enum weft_cause cause)
{
	weft_fail(pass->tcp->engine, cause, NULL, 0);
	return STOP_FAILED;
}

static enum stop take_frames(struct pass *pass, struct weft_reader *reader)
{
	u32 end = stream_end(weft_tcp_sock(pass->tcp));
	struct weft_frame *frame = &pass->frame;
	u32 first = frame->seq;

	for (;;) {
		if (!weft_tcp_measure(pass->tcp, frame, reader))
			return fail(pass, WEFT_MPA_FRAMING);
		if (frame->stride > reader->left && frame->seq + reader->left == end)
			return STOP_PARTIAL;
		if (frame->stride > reader->left)
			return frame->seq == first ? STOP_SCATTERED : STOP_SPANS;
		if (pass->budget <= 0 || (pass->in_callback && is_bulk(pass->tcp, frame, end)))
			return STOP_YIELD;

		switch (deliver(pass, reader)) {
		case WEFT_WAIT:
			return STOP_WAIT;
		case WEFT_STALL:
			pass->tcp->rx.ahead = frame->seq;
			return STOP_STALL;
		case WEFT_FAILED:
			return STOP_FAILED;
		case WEFT_DONE:
			break;
		}
		weft_reader_skip(reader, frame->stride);
		frame->seq += frame->stride;
		pass->budget -= frame->stride + FRAME_COST;
	}
}

/* Takes frames from @seq on. Those taken in their turn leave the socket. */
static enum stop take_from(struct pass *pass, u32 seq)
{
	struct sock *sk = weft_tcp_sock(pass->tcp);
	struct weft_tcp_rx *rx = &pass->tcp->rx;
	enum stop stop = STOP_SPANS;

	pass->frame = (struct weft_frame){ .seq = seq, .stride = WEFT_MPA_LENGTH_LEN };
	while (stop == STOP_SPANS) {
		struct weft_reader reader;

		if (pass->frame.seq == stream_end(sk))
			return STOP_PARTIAL;
		reader = gather(pass->tcp, pass->frame.seq);
		stop = take_frames(pass, &reader);
		if (!pass->looking_ahead && pass->frame.seq != rx->head) {
			if (rx->bounce)
				weft_tcp_rx_destroy(rx);
			rx->head = pass->frame.seq;
			consume(sk, rx->head);
		}
	}
	return stop;
}

/* Waiting is no good if the rest of the frame cannot arrive until some of it leaves. */
static bool must_bounce(struct sock *sk, enum stop stop)
{
	return stop == STOP_SCATTERED || (stop == STOP_PARTIAL && tcp_epollin_ready(sk, INT_MAX) &&
					  !(sk->sk_shutdown & RCV_SHUTDOWN));
}

static enum stop take_in_turn(struct pass *pass)
{
	struct weft_tcp *tcp = pass->tcp;

	for (;;) {
		enum stop stop = take_from(pass, tcp->rx.head);

		if (!must_bounce(weft_tcp_sock(tcp), stop))
			return stop;
		if (pass->in_callback)
			return STOP_YIELD;
		if (!bounce(tcp, pass->frame.stride))
			return fail(pass, WEFT_RDMAP_LOCAL);
	}
}

/* Takes the next frame, which has all come, from a copy. May sleep. */
static enum stop take_copy(struct pass *pass)
{
	struct kvec copy = { alloc_frame() };
	u32 seq = pass->frame.seq, len = 1;
	enum stop stop;

	while (copy.iov_base && len && copy.iov_len < pass->frame.stride) {
		len = copy_out(pass->tcp, copy.iov_base + copy.iov_len, seq + copy.iov_len,
			       pass->frame.stride - copy.iov_len);
		copy.iov_len += len;
	}
	if (copy.iov_len == pass->frame.stride)
		stop = take_frames(pass, &(struct weft_reader){ &copy, .left = copy.iov_len });
	else
		stop = fail(pass, WEFT_RDMAP_LOCAL);
	kvfree(copy.iov_base);
	return stop;
}

/* Takes the answers from behind a Send that waits, where nothing may leave the socket. */
static enum stop look_ahead(struct pass *pass)
{
	u32 end = stream_end(weft_tcp_sock(pass->tcp));
	enum stop stop;

	pass->looking_ahead = true;
	do {
		stop = take_from(pass, pass->tcp->rx.ahead);
		if (stop != STOP_SCATTERED || after(pass->frame.seq + pass->frame.stride, end))
			return stop;
		stop = pass->in_callback || pass->budget <= 0 ? STOP_YIELD : take_copy(pass);
	} while (stop == STOP_SPANS);
	return stop;
}

/* After the peer's last byte, tells the owner how the stream ended. */
static void report_end(struct weft_tcp *tcp, bool waiting)
{
	struct sock *sk = weft_tcp_sock(tcp);
	enum weft_stream_status status = WEFT_STREAM_BROKEN;

	if (waiting && sk->sk_state != TCP_CLOSE)
		status = WEFT_STREAM_ENDING;
	else if (sock_flag(sk, SOCK_DONE) && tcp->rx.ahead == stream_end(sk))
		status = WEFT_STREAM_ENDED;
	weft_stream_report(&tcp->stream, status);
}

/* Takes about @budget bytes at most. Returns true if a process should carry on. */
bool weft_tcp_receive(struct weft_tcp *tcp, int budget, bool in_callback)
{
	struct pass pass = { tcp, budget, in_callback };
	struct sock *sk = weft_tcp_sock(tcp);
	enum stop stop = STOP_WAIT;

	sock_owned_by_me(sk);
	/* A peer on this host takes its lent pages back with a reset. */
	if (sk->sk_state != TCP_CLOSE || !tcp->peer_lends)
		stop = take_in_turn(&pass);
	if (stop == STOP_WAIT)
		stop = look_ahead(&pass);
	if (before(tcp->early.next, tcp->rx.ahead))
		tcp->early.next = tcp->rx.ahead;
	if (stop == STOP_YIELD || stop == STOP_FAILED)
		return stop == STOP_YIELD;

	/* No callback until the frame is whole, and prompt ACKs meanwhile. */
	WRITE_ONCE(sk->sk_rcvlowat,
		   max_t(int, pass.frame.seq + pass.frame.stride - tcp_sk(sk)->copied_seq, 1));
	if (sk->sk_shutdown & RCV_SHUTDOWN)
		report_end(tcp, pass.looking_ahead || stop == STOP_STALL);
	return false;
}

void weft_tcp_rx_start(struct weft_tcp *tcp)
{
	struct sock *sk = weft_tcp_sock(tcp);
	u32 seq = tcp_sk(sk)->copied_seq;

	/* Reading the hello may have stepped over a FIN that came with it. */
	tcp->rx.head = after(seq, stream_end(sk)) ? stream_end(sk) : seq;
	tcp->rx.ahead = tcp->rx.head;
	tcp->rx.origin = tcp->rx.head;
	tcp->early.next = tcp->rx.head;
	WRITE_ONCE(sk->sk_rcvlowat, 1);
}

void weft_tcp_rx_discard(struct weft_tcp *tcp)
{
	consume(weft_tcp_sock(tcp), stream_end(weft_tcp_sock(tcp)));
}
