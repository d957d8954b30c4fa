// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Loopback and veth deliver the sender's very pages. A program with an ordinary
 * socket could acknowledge them unread, and read them once they are reused. So
 * pages are lent only to a peer behind a real NIC, or to weft in this kernel.
 */
#include <linux/hashtable.h>
#include <linux/if_vlan.h>
#include <net/tcp.h>

#include "transport/tcp.h"

static DEFINE_SPINLOCK(initiators_lock);
static DEFINE_HASHTABLE(initiators, 10);

static int may_deliver_locally(struct net_device *netdev, struct netdev_nested_priv *unused)
{
	return !netdev->dev.parent && !is_vlan_dev(netdev) && !netif_is_lag_master(netdev);
}

static bool is_wire(struct net_device *netdev)
{
	return netdev && !may_deliver_locally(netdev, NULL) &&
	       !netdev_walk_all_lower_dev_rcu(netdev, may_deliver_locally, NULL);
}

/*
 * While the peer's hello is first in the socket. The route alone would not tell,
 * as NAT may turn a packet back after it.
 */
void weft_tcp_trust_remote(struct weft_tcp *tcp)
{
	struct sock *sk = weft_tcp_sock(tcp);
	struct dst_entry *route;
	struct sk_buff *hello;

	weft_tcp_trust_forget(tcp);
	lock_sock(sk);
	rcu_read_lock();
	hello = skb_peek(&sk->sk_receive_queue);
	route = __sk_dst_get(sk);
	if (hello && route && is_wire(READ_ONCE(route->dev)) &&
	    is_wire(dev_get_by_index_rcu(sock_net(sk), hello->skb_iif)))
		tcp->stream.link.may_lend = true;
	rcu_read_unlock();
	release_sock(sk);
}

static int identify(struct weft_tcp *tcp, bool responder)
{
	struct weft_tcp_identity *identity = &tcp->trust.identity;
	struct socket *sock = tcp->stream.socket.sock;
	const struct tcp_sock *tp = tcp_sk(sock->sk);
	u32 ours, theirs;
	int len;

	lock_sock(sock->sk);
	ours = tp->write_seq;
	theirs = tp->rcv_nxt - tp->bytes_received;
	release_sock(sock->sk);
	identity->request_seq = responder ? theirs : ours;
	identity->reply_seq = responder ? ours : theirs;
	identity->user_ns = sock_net(sock->sk)->user_ns;
	len = sock->ops->getname(sock, (struct sockaddr *)&identity->responder, !responder);
	weft_unmap_address(&identity->responder);
	return min(len, 0);
}

static bool same_connection(const struct weft_tcp_identity *a, const struct weft_tcp_identity *b)
{
	return a->request_seq == b->request_seq && a->reply_seq == b->reply_seq &&
	       !weft_compare_hosts(&a->responder, &b->responder) && a->user_ns == b->user_ns;
}

/* A peer chooses only one of the two. */
static u32 key_of(const struct weft_tcp_identity *identity)
{
	return identity->request_seq ^ identity->reply_seq;
}

static void meet_initiator(struct weft_tcp *responder)
{
	const struct weft_tcp_identity *identity = &responder->trust.identity;
	struct weft_tcp *initiator;

	lockdep_assert_held(&initiators_lock);
	hash_for_each_possible(initiators, initiator, trust.node, key_of(identity)) {
		if (!same_connection(&initiator->trust.identity, identity))
			continue;
		/* It leaves the table before its engine starts. */
		initiator->stream.link.may_lend = true;
		responder->stream.link.may_lend = true;
		return;
	}
}

/* Once, before anything has been sent. */
void weft_tcp_trust_local(struct weft_tcp *tcp, bool responder)
{
	if (identify(tcp, responder))
		return;

	guard(spinlock)(&initiators_lock);
	if (responder)
		meet_initiator(tcp);
	else
		hash_add(initiators, &tcp->trust.node, key_of(&tcp->trust.identity));
}

void weft_tcp_trust_forget(struct weft_tcp *tcp)
{
	guard(spinlock)(&initiators_lock);
	hash_del(&tcp->trust.node);
}
