// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The out-of-order queue is a list, and a tree in which every child is a right one. */
#include "skb.h"
#include "tcp_socket.h"

static struct sk_buff_head early;

static int send_nothing(struct sock *sk, struct sk_buff *skb, struct flowi *flow)
{
	return 0;
}

void tcp_open(struct sock *sk, u32 first_seq)
{
	static const struct inet_connection_sock_af_ops ops = { send_nothing };

	*sk = (struct sock){ .copied_seq = first_seq, .rcv_nxt = first_seq, .icsk_af_ops = &ops };
}

static void plant_tree(struct sock *sk)
{
	struct rb_node **link = &sk->out_of_order_queue.rb_node;

	for (struct sk_buff *skb = early.first; skb; skb = skb->next) {
		*link = &skb->node;
		link = &skb->node.rb_right;
	}
	*link = NULL;
}

/* Neighbours may overlap, but none lies wholly within another. */
static void sort_in(struct sk_buff *skb)
{
	struct sk_buff *next = early.first;

	for (; next && !after(next->seq, skb->seq); next = next->next) {
		if (!before(next->end_seq, skb->end_seq)) {
			free(skb);
			return;
		}
	}
	skb_put_before(&early, skb, next);
	if (skb->prev && skb->prev->seq == skb->seq)
		skb_drop(&early, skb->prev);
	while (skb->next && !after(skb->next->end_seq, skb->end_seq))
		skb_drop(&early, skb->next);
}

void tcp_arrive(struct sock *sk, struct sk_buff *skb, u32 seq)
{
	skb->seq = seq;
	skb->end_seq = seq + skb->len;
	sk->rcv_ooopack += after(seq, sk->rcv_nxt);
	sort_in(skb);
	while ((skb = early.first) && !after(skb->seq, sk->rcv_nxt)) {
		if (after(skb->end_seq, sk->rcv_nxt)) {
			sk->rcv_nxt = skb->end_seq;
			skb_put_before(&sk->sk_receive_queue, skb_take_out(&early, skb), NULL);
		} else {
			skb_drop(&early, skb);
		}
	}
	plant_tree(sk);
	sk->icsk_af_ops->queue_xmit(sk, NULL, NULL);
}

void tcp_prune(struct sock *sk)
{
	skb_drop_all(&early);
	plant_tree(sk);
}

void tcp_arrive_fin(struct sock *sk, bool with_data)
{
	struct sk_buff *skb = sk->sk_receive_queue.last;

	if (!skb || !with_data) {
		skb = skb_make(&(struct input){ (u8 *)sk, 0 }, (u8 *)sk, 0);
		skb->seq = sk->rcv_nxt;
		skb_put_before(&sk->sk_receive_queue, skb, NULL);
	}
	skb->end_seq = ++sk->rcv_nxt;
	sk->SOCK_DONE = true;
	sk->sk_shutdown |= RCV_SHUTDOWN;
	tcp_prune(sk);
}

struct sk_buff *skb_rb_last(struct rb_root *root)
{
	return early.last;
}

struct sk_buff *tcp_recv_skb(struct sock *sk, u32 seq, u32 *offset)
{
	struct sk_buff *skb;

	while ((skb = sk->sk_receive_queue.first) && !before(seq, skb->end_seq))
		skb_drop(&sk->sk_receive_queue, skb);
	if (skb)
		*offset = seq - skb->seq;
	return skb;
}

/* Reading a segment's last byte also steps over a FIN that came with it. */
void tcp_read_done(struct sock *sk, size_t len)
{
	struct sk_buff *skb;
	u32 offset;

	assert(len <= sk->rcv_nxt - sk->SOCK_DONE - sk->copied_seq);
	sk->copied_seq += len;
	skb = tcp_recv_skb(sk, sk->copied_seq, &offset);
	if (skb && skb->len && offset == skb->len)
		tcp_recv_skb(sk, ++sk->copied_seq, &offset);
}

bool tcp_epollin_ready(const struct sock *sk, int target)
{
	int waiting = sk->rcv_nxt - sk->copied_seq;

	return waiting > 0 && (waiting >= target || sk->full);
}
