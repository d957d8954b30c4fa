/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Whether a connection may send pages by reference. */
#ifndef WEFT_TRANSPORT_TCP_TRUST_H
#define WEFT_TRANSPORT_TCP_TRUST_H

#include <linux/socket.h>

struct user_namespace;
struct weft_tcp;

/* What both ends of a connection know of it. */
struct weft_tcp_identity {
	/* The first sequence number of each direction. */
	u32 request_seq;
	u32 reply_seq;
	/* A relay could copy those numbers, but not be dialled at the responder's address. */
	struct sockaddr_storage responder;
	/* The owner of another could capture the pages. */
	const struct user_namespace *user_ns;
};

/* An initiator's entry among those that wait for a responder in this kernel. */
struct weft_tcp_trust {
	struct hlist_node node;
	struct weft_tcp_identity identity;
};

void weft_tcp_trust_remote(struct weft_tcp *tcp);
void weft_tcp_trust_local(struct weft_tcp *tcp, bool responder);
void weft_tcp_trust_forget(struct weft_tcp *tcp);

#endif
