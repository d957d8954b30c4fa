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

static int may_have_local_senders(struct net_device *netdev, struct netdev_nested_priv *unused)
{
	return !netdev->dev.parent && !is_vlan_dev(netdev) && !netif_is_lag_master(netdev);
}

/*
 * While the peer's hello is first in the socket. The route to the peer would not
 * tell, as NAT may turn a packet back after it.
 */
void weft_tcp_trust_remote(struct weft_tcp *tcp)
{
	struct sock *sk = weft_tcp_sock(tcp);
	struct net_device *netdev;
	struct sk_buff *hello;

	lock_sock(sk);
	hello = skb_peek(&sk->sk_receive_queue);
	rcu_read_lock();
	netdev = hello ? dev_get_by_index_rcu(sock_net(sk), hello->skb_iif) : NULL;
	if (netdev && !may_have_local_senders(netdev, NULL) &&
	    !netdev_walk_all_lower_dev_rcu(netdev, may_have_local_senders, NULL))
		WRITE_ONCE(tcp->stream.link.may_lend, true);
	rcu_read_unlock();
	release_sock(sk);
}

/* The owner of another user namespace could choose these numbers, or capture the pages. */
static struct weft_tcp_identity identify(const struct sock *sk, bool responder)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	u32 ours = tp->write_seq, theirs = tp->rcv_nxt - tp->bytes_received;

	return (struct weft_tcp_identity){
		.user_ns = sock_net(sk)->user_ns,
		.request_seq = responder ? theirs : ours,
		.reply_seq = responder ? ours : theirs,
	};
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
		if (memcmp(&initiator->trust.identity, identity, sizeof(*identity)))
			continue;
		/* Its engine starts only once it has our reply. */
		WRITE_ONCE(initiator->stream.link.may_lend, true);
		responder->stream.link.may_lend = true;
		hash_del(&initiator->trust.node);
		return;
	}
}

/* Once, before anything has been sent. */
void weft_tcp_trust_local(struct weft_tcp *tcp, bool responder)
{
	struct sock *sk = weft_tcp_sock(tcp);

	lock_sock(sk);
	tcp->trust.identity = identify(sk, responder);
	release_sock(sk);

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
