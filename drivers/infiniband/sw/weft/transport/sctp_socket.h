/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The parts of an SCTP socket that weft sets and reads. Only its headers are needed. */
#ifndef WEFT_TRANSPORT_SCTP_SOCKET_H
#define WEFT_TRANSPORT_SCTP_SOCKET_H

#include "transport/transport.h"

struct sock;

int weft_sctp_prepare(struct weft_socket *socket);
void weft_sctp_bind_more(struct weft_socket *socket, const struct weft_route *route);
int weft_sctp_connected(struct weft_socket *socket, struct weft_route *route);

struct weft_sctp_state {
	/* The longest message that travels in one packet; 0 once the association is gone. */
	u32 segment;
	bool peer_closed;
	/* The peer has room for data that it has yet to acknowledge, from this number on. */
	bool owes_ack;
	u32 acked;
	/* Packets from the peer, and timeouts in a row on the path that is in use. */
	u32 packets;
	u32 timeouts;
};

struct weft_sctp_state weft_sctp_state(struct sock *sk);

#endif
