/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Where a socket lives, and for a connecting one where it goes. */
#ifndef WEFT_TRANSPORT_ROUTE_H
#define WEFT_TRANSPORT_ROUTE_H

#include <linux/socket.h>

struct in6_addr;
struct net;
struct net_device;

struct weft_route {
	struct net *net;
	struct sockaddr_storage local;
	struct sockaddr_storage remote;
	/* The interface to bind to, or 0. */
	int ifindex;
	/* The link's interface, whose other addresses SCTP may use, or 0. */
	int home_ifindex;
	bool v6only;
	u8 tos;
};

int weft_route_through(struct weft_route *route, const struct net_device *netdev, bool listening);
int weft_list_addresses(const struct net_device *netdev, int family, struct in6_addr *list,
			int max);
void weft_set_port(struct sockaddr_storage *address, u16 port);
int weft_compare_hosts(const struct sockaddr_storage *a, const struct sockaddr_storage *b);
void weft_unmap_address(struct sockaddr_storage *address);

#endif
