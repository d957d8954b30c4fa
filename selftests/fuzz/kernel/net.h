/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One kind of socket, with the fields of both protocols that the receivers read. */
#define MAX_SKB_FRAGS 17
#define RCV_SHUTDOWN 1
#define MSG_EOR 1
#define MSG_DONTWAIT 2

enum { TCP_ESTABLISHED, TCP_CLOSE };

struct rb_node {
	struct rb_node *rb_left, *rb_right;
};

struct rb_root {
	struct rb_node *rb_node;
};

struct skb_shared_info {
	int nr_frags;
	struct kvec frags[MAX_SKB_FRAGS];
	struct sk_buff *frag_list;
};

struct sk_buff {
	struct sk_buff *next, *prev;
	struct rb_node node;
	u8 *data;
	u32 len, head_len;
	struct skb_shared_info info;
	/* TCP's. */
	u32 seq, end_seq;
	/* SCTP's. */
	__be32 ppid;
	int msg_flags;
};

struct sk_buff_head {
	struct sk_buff *first, *last;
	u32 qlen;
};

struct sock;
struct flowi;

struct inet_connection_sock_af_ops {
	int (*queue_xmit)(struct sock *sk, struct sk_buff *skb, struct flowi *flow);
};

struct sock {
	struct lock lock;
	struct sk_buff_head sk_receive_queue;
	int sk_state, sk_shutdown, sk_rcvlowat;
	bool SOCK_DONE;
	/* Nothing more can arrive until something is read. */
	bool full;
	u32 copied_seq, rcv_nxt, rcv_ooopack;
	struct rb_root out_of_order_queue;
	const struct inet_connection_sock_af_ops *icsk_af_ops;
};

struct socket {
	struct sock *sk;
};

/* How many times a receiver has stepped along a queue. */
extern u64 skb_steps;

#define skb_shinfo(skb) (&(skb)->info)
#define skb_headlen(skb) ((skb)->head_len)
#define skb_frags_readable(skb) true
#define skb_frag_address(frag) ((frag)->iov_base)
#define skb_frag_size(frag) ((frag)->iov_len)
#define skb_walk_frags(skb, part) for (part = (skb)->info.frag_list; part; part = part->next)
#define skb_peek(queue) ((queue)->first)
#define skb_peek_next(skb, queue) (skb_steps++, (skb)->next)
#define skb_queue_len_lockless(queue) ((queue)->qlen)
#define skb_queue_reverse_walk(queue, skb) for (skb = (queue)->last; skb; skb = skb->prev)
#define RB_EMPTY_ROOT(root) (!(root)->rb_node)
#define rb_to_skb(pointer) container_of(pointer, struct sk_buff, node)
#define skb_rb_next(skb) ((skb)->next)

#define lock_sock(sk) take_lock(&(sk)->lock)
#define release_sock(sk) drop_lock(&(sk)->lock)
#define sock_owned_by_me(sk) lockdep_assert_held(&(sk)->lock)
#define sock_flag(sk, flag) ((sk)->flag)

#define tcp_sock sock
#define inet_connection_sock sock
#define tcp_sk(sk) (sk)
#define inet_csk(sk) (sk)
#define TCP_SKB_CB(skb) (skb)
#define sctp_skb2event(skb) (skb)
#define before(a, b) ((int)((u32)(a) - (u32)(b)) < 0)
#define after(a, b) before(b, a)

/* A message is only ever received into nothing. */
struct msghdr {
	u32 msg_iter;
};

#define iov_iter_discard(iterator, direction, len) (*(iterator) = (len))

int skb_copy_bits(const struct sk_buff *skb, int offset, void *to, int len);
struct sk_buff *skb_rb_last(struct rb_root *root);
struct sk_buff *tcp_recv_skb(struct sock *sk, u32 seq, u32 *offset);
void tcp_read_done(struct sock *sk, size_t len);
bool tcp_epollin_ready(const struct sock *sk, int target);
int sock_recvmsg(struct socket *sock, struct msghdr *msg, int flags);

/* The rest of a transport is only declared. */
struct sockaddr_storage {};
struct wait_queue_entry {};
struct iov_iter;

struct page_frag {
	struct page *page;
	u32 offset;
};

struct bio_vec {
	struct page *bv_page;
	u32 bv_len, bv_offset;
};

#define DECLARE_KFIFO(name, type, size) type name
#define INIT_KFIFO NOTHING
