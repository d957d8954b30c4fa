/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Decides when to give up an SCTP peer that owes an acknowledgment. */
#ifndef WEFT_TRANSPORT_SCTP_WATCH_H
#define WEFT_TRANSPORT_SCTP_WATCH_H

#include "transport/sctp_socket.h"

/* All zeros to begin with. */
struct weft_sctp_watch {
	/* How things stood when the peer was last heard from, or owed nothing. */
	struct weft_sctp_state state;
	unsigned long heard;
	/* When it last acknowledged something, or came to owe. */
	unsigned long advanced;
};

bool weft_sctp_peer_lost(struct weft_sctp_watch *watch, struct weft_sctp_state state,
			 unsigned long now, unsigned long patience);

#endif
