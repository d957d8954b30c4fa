/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Puts a session's unordered messages back in order. All of it may sleep. */
#ifndef WEFT_TRANSPORT_SCTP_RX_H
#define WEFT_TRANSPORT_SCTP_RX_H

#include <linux/xarray.h>

#include "engine/receive.h"
#include "transport/socket.h"

#define WEFT_SCTP_SPANS 104

struct sk_buff;

struct weft_sctp_rx {
	struct weft_socket *socket;
	/* NULL during start-up. */
	struct weft_engine *engine;
	/* The next message to take in its turn, and the first not yet looked at. */
	u16 next;
	u16 ahead;
	/* The session's last message is among those looked at. */
	bool ended;
	/* The socket's queue holds only messages before @ahead up to here, if not NULL. */
	struct sk_buff *scanned;
	/* Nor, up to here, the one numbered @sought. */
	struct sk_buff *searched;
	u16 sought;
	/* Messages that came before their turn, by number, and the memory that they take. */
	struct xarray held;
	size_t held_bytes;
	/* When @next last moved, or the first of those came. */
	unsigned long moved;
	/* When they last took no more than any connection may. */
	unsigned long modest;
	/* A message that SCTP is handing over in parts. */
	u8 *parts;
	u32 parts_len;
	struct kvec spans[WEFT_SCTP_SPANS];
};

/* Good until the next call on its receiver. */
struct weft_sctp_message {
	u16 ssn;
	bool control;
	bool placed;
	struct weft_reader body;
};

void weft_sctp_rx_init(struct weft_sctp_rx *rx, struct weft_socket *socket);
void weft_sctp_rx_destroy(struct weft_sctp_rx *rx);
int weft_sctp_next(struct weft_sctp_rx *rx, struct weft_sctp_message *message, int *budget);
void weft_sctp_done(struct weft_sctp_rx *rx);
bool weft_sctp_ahead(struct weft_sctp_rx *rx, struct weft_sctp_message *message, int *budget);
bool weft_sctp_holds_too_long(struct weft_sctp_rx *rx, bool at_a_hole);
void weft_sctp_discard(struct weft_sctp_rx *rx);

static inline bool weft_sctp_was_seen(const struct weft_sctp_rx *rx, u16 ssn)
{
	return (u16)(ssn - rx->next) < (u16)(rx->ahead - rx->next);
}

#endif
