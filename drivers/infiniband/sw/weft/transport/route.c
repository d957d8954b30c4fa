// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Addresses of either family. */
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/l3mdev.h>

#include "transport/route.h"

/*
 * Fits a route to a link's interface. A socket is tied to the interface only
 * where its address does not say which link it belongs to; otherwise it is
 * routed like any other. -ENODEV for a listener that is not this link's business.
 */
int weft_route_through(struct weft_route *route, const struct net_device *netdev, bool listening)
{
	struct sockaddr_in6 *v6 = (struct sockaddr_in6 *)&route->local;
	struct sockaddr_in *v4 = (struct sockaddr_in *)&route->local;
	bool is_v4 = v4->sin_family == AF_INET;
	bool any = is_v4 ? !v4->sin_addr.s_addr : ipv6_addr_any(&v6->sin6_addr);
	bool loopback = is_v4 ? ipv4_is_loopback(v4->sin_addr.s_addr) :
				ipv6_addr_loopback(&v6->sin6_addr);
	bool link_local = !is_v4 && (ipv6_addr_type(&v6->sin6_addr) & IPV6_ADDR_LINKLOCAL);

	/* rdma_cm gives a loopback client any link at all, and asks every link to listen. */
	if (!net_eq(route->net, dev_net(netdev)))
		return listening ? -ENODEV : 0;
	if (loopback)
		return listening && !(netdev->flags & IFF_LOOPBACK) ? -ENODEV : 0;

	if (link_local) {
		v6->sin6_scope_id = netdev->ifindex;
		((struct sockaddr_in6 *)&route->remote)->sin6_scope_id = netdev->ifindex;
	} else {
		route->home_ifindex = netdev->ifindex;
	}
	if (link_local || (any && listening))
		route->ifindex = netdev->ifindex;
	else
		route->ifindex = l3mdev_master_ifindex_by_index(route->net, netdev->ifindex);
	return 0;
}

/*
 * Under RCU. With AF_UNSPEC, IPv4 addresses come first. They are always mapped.
 * Returns how many there are, up to @max.
 */
int weft_list_addresses(const struct net_device *netdev, int family, struct in6_addr *list, int max)
{
	const struct in_device *in_dev = __in_dev_get_rcu(netdev);
	const struct inet6_dev *in6_dev = __in6_dev_get(netdev);
	const struct inet6_ifaddr *ipv6;
	const struct in_ifaddr *ipv4;
	int count = 0;

	if (in_dev && family != AF_INET6)
		in_dev_for_each_ifa_rcu(ipv4, in_dev)
			if (count < max)
				ipv6_addr_set_v4mapped(ipv4->ifa_local, &list[count++]);
	if (in6_dev && family != AF_INET)
		list_for_each_entry_rcu(ipv6, &in6_dev->addr_list, if_list)
			if (count < max && ipv6->state != INET6_IFADDR_STATE_DEAD)
				list[count++] = ipv6->addr;
	return count;
}

void weft_set_port(struct sockaddr_storage *address, u16 port)
{
	/* Both families keep it here. */
	((struct sockaddr_in *)address)->sin_port = htons(port);
}

/* Orders two addresses as memcmp() does, and ignores their ports. */
int weft_compare_hosts(const struct sockaddr_storage *a, const struct sockaddr_storage *b)
{
	if (a->ss_family != b->ss_family)
		return a->ss_family - b->ss_family;
	if (a->ss_family == AF_INET)
		return memcmp(&((struct sockaddr_in *)a)->sin_addr,
			      &((struct sockaddr_in *)b)->sin_addr, sizeof(struct in_addr));
	return ipv6_addr_cmp(&((struct sockaddr_in6 *)a)->sin6_addr,
			     &((struct sockaddr_in6 *)b)->sin6_addr);
}

/* rdma_cm takes an IPv4 peer of an IPv6 listener for what it is. */
void weft_unmap_address(struct sockaddr_storage *address)
{
	struct sockaddr_in6 v6 = *(struct sockaddr_in6 *)address;

	if (v6.sin6_family != AF_INET6 || !ipv6_addr_v4mapped(&v6.sin6_addr))
		return;
	memset(address, 0, sizeof(*address));
	*(struct sockaddr_in *)address = (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_port = v6.sin6_port,
		.sin_addr.s_addr = v6.sin6_addr.s6_addr32[3],
	};
}
