// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * SCTP's getsockopt() takes only user pointers, so the association is read
 * directly. No symbol of sctp.ko is used: it loads only when a socket is made.
 */
#include <linux/sizes.h>
#include <net/l3mdev.h>
#include <net/sctp/sctp.h>
#include <rdma/ib_addr.h>

#include "transport/sctp_socket.h"
#include "wire/session.h"

/* SCTP does not tune these itself. The first also bounds what can arrive early. */
#define SEND_BUFFER	SZ_2M
#define RECEIVE_WINDOW	SZ_2M
/*
 * While the reader works off the socket's backlog, a packet is charged twice: there, and in
 * the receive queue. With the usual buffer of two windows, SCTP drops some that it had invited.
 */
#define RECEIVE_BUFFER	(3 * RECEIVE_WINDOW)

#define MAX_ADDRESSES	8

static int set_option(struct socket *sock, int name, void *value, size_t len)
{
	return sock->ops->setsockopt(sock, SOL_SCTP, name, KERNEL_SOCKPTR(value), len);
}

int weft_sctp_prepare(struct weft_socket *socket)
{
	struct sctp_setadaptation adaptation = { WEFT_SCTP_ADAPTATION };
	struct sctp_initmsg streams = { .sinit_num_ostreams = 1, .sinit_max_instreams = 1 };
	/* In milliseconds. These find a dead path in a second, and a dead peer in about 30. */
	struct sctp_rtoinfo timeouts = { .srto_initial = 1000, .srto_min = 200, .srto_max = 3000 };
	struct sctp_assocparams patience = { .sasoc_asocmaxrxt = 10 };
	/* A suspect path is probed quickly, but one that has been given up only at leisure. */
	struct sctp_paddrparams heartbeat = {
		.spp_hbinterval = 5000,
		.spp_pathmaxrxt = patience.sasoc_asocmaxrxt,
		.spp_flags = SPP_HB_ENABLE,
	};
	struct socket *sock = socket->sock;
	int on = 1;

	sock_set_rcvbuf(sock->sk, RECEIVE_WINDOW);
	WRITE_ONCE(sock->sk->sk_sndbuf, SEND_BUFFER);
	return set_option(sock, SCTP_ADAPTATION_LAYER, &adaptation, sizeof(adaptation)) ?:
	       set_option(sock, SCTP_INITMSG, &streams, sizeof(streams)) ?:
	       set_option(sock, SCTP_RTOINFO, &timeouts, sizeof(timeouts)) ?:
	       set_option(sock, SCTP_ASSOCINFO, &patience, sizeof(patience)) ?:
	       set_option(sock, SCTP_PEER_ADDR_PARAMS, &heartbeat, sizeof(heartbeat)) ?:
	       set_option(sock, SCTP_NODELAY, &on, sizeof(on));
}

/*
 * The peer can then reach us at any address of the interface. It may offer addresses too, and
 * those outside a tunnel, such as WireGuard's, would take the data out of it.
 */
void weft_sctp_bind_more(struct weft_socket *socket, const struct weft_route *route)
{
	struct in6_addr list[4 * MAX_ADDRESSES];
	struct net_device *netdev;
	int count = 0, tried = 0;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(route->net, route->home_ifindex);
	if (netdev)
		count = weft_list_addresses(netdev, route->local.ss_family, list, ARRAY_SIZE(list));
	if (netdev && netdev->type == ARPHRD_NONE)
		WRITE_ONCE(socket->sock->sk->sk_bound_dev_if, netdev->ifindex);
	rcu_read_unlock();
	for (int i = 0; i < count && tried < MAX_ADDRESSES; i++) {
		struct sockaddr_storage address = { .ss_family = AF_INET6 };

		((struct sockaddr_in6 *)&address)->sin6_addr = list[i];
		weft_unmap_address(&address);
		if (ipv6_addr_type(&list[i]) & IPV6_ADDR_LINKLOCAL)
			continue;
		/* One of them is bound already, and another may be taken. */
		sock_bind_add(socket->sock->sk, (struct sockaddr_unsized *)&address,
			      rdma_addr_size_kss(&address));
		tried++;
	}
}

static struct sctp_association *association_of(struct sock *sk)
{
	sock_owned_by_me(sk);
	return list_first_entry_or_null(&sctp_sk(sk)->ep->asocs, struct sctp_association, asocs);
}

static void copy_address(struct sockaddr_storage *to, const union sctp_addr *from, u16 port)
{
	memset(to, 0, sizeof(*to));
	memcpy(to, from, from->sa.sa_family == AF_INET ? sizeof(from->v4) : sizeof(from->v6));
	weft_set_port(to, port);
	/* SCTP notes the interface of arrival even for a global address. */
	if (to->ss_family == AF_INET6)
		((struct sockaddr_in6 *)to)->sin6_scope_id =
			ipv6_iface_scope_id(&from->v6.sin6_addr, from->v6.sin6_scope_id);
	weft_unmap_address(to);
}

/*
 * A wildcard listener offers the peer every address of the host, whatever
 * interface it is bound to. The peer probes them all, and a probe that came in
 * by another interface would find no association and draw an ABORT.
 */
static void answer_on_all_addresses(struct sock *sk)
{
	struct sctp_sock *sp = sctp_sk(sk);
	struct sctp_sockaddr_entry *first = list_first_entry(&sp->ep->base.bind_addr.address_list,
							     struct sctp_sockaddr_entry, list);

	if (first->a.sa.sa_family == sk->sk_family && sp->pf->af->is_any(&first->a))
		WRITE_ONCE(sk->sk_bound_dev_if,
			   l3mdev_master_ifindex_by_index(sock_net(sk), sk->sk_bound_dev_if));
}

static int check_association(struct sock *sk, struct weft_route *route)
{
	struct sctp_association *asoc = association_of(sk);
	int err;

	if (!asoc || asoc->state == SCTP_STATE_CLOSED) {
		err = sock_error(sk);
		/* So says a host that has no SCTP at all. */
		return err == -ENOPROTOOPT ? -ECONNREFUSED : err ?: -ECONNRESET;
	}
	if (asoc->state < SCTP_STATE_ESTABLISHED)
		return -EAGAIN;
	if (asoc->peer.adaptation_ind != WEFT_SCTP_ADAPTATION)
		return -EPROTO;
	/* Only now, as an association starts with half of the buffer for its window. */
	WRITE_ONCE(sk->sk_rcvbuf, RECEIVE_BUFFER);
	answer_on_all_addresses(sk);
	/* A wildcard socket has no one address; this is the one that the peer is sent from. */
	copy_address(&route->local, &asoc->peer.primary_path->saddr, asoc->base.bind_addr.port);
	copy_address(&route->remote, &asoc->peer.primary_addr, asoc->peer.port);
	return 0;
}

int weft_sctp_connected(struct weft_socket *socket, struct weft_route *route)
{
	struct sock *sk = socket->sock->sk;
	int err;

	lock_sock(sk);
	err = check_association(sk, route);
	release_sock(sk);
	return err;
}

struct weft_sctp_state weft_sctp_state(struct sock *sk)
{
	struct weft_sctp_state state = {};
	struct sctp_association *asoc;

	lock_sock(sk);
	asoc = association_of(sk);
	if (asoc && asoc->state != SCTP_STATE_CLOSED) {
		state.segment = asoc->frag_point;
		state.acked = asoc->ctsn_ack_point;
		state.owes_ack = asoc->next_tsn - 1 != state.acked &&
				 !asoc->peer.zero_window_announced;
		state.packets = asoc->stats.ipackets;
		state.timeouts = asoc->peer.active_path->error_count;
	}
	state.peer_closed = sk->sk_shutdown & RCV_SHUTDOWN;
	release_sock(sk);
	return state;
}
