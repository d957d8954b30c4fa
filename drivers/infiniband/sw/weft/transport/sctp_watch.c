// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * SCTP gives up a silent peer by itself in about 30 s, but a QP may have less
 * patience. It never gives up one that answers heartbeats and gets no data, as
 * on a path that loses large packets.
 */
#include <linux/jiffies.h>

#include "transport/sctp_watch.h"

#define STALL_LIMIT (30UL * HZ)

/* To be asked about once a second while the peer owes. @patience is the QP's, or 0. */
bool weft_sctp_peer_lost(struct weft_sctp_watch *watch, struct weft_sctp_state state,
			 unsigned long now, unsigned long patience)
{
	bool afresh = !state.owes_ack || !watch->state.owes_ack;

	if (afresh || state.acked != watch->state.acked)
		watch->advanced = now;
	if (afresh || state.packets != watch->state.packets) {
		watch->state = state;
		watch->heard = now;
	}
	if (time_after(now, watch->advanced + max(patience, STALL_LIMIT)))
		return true;
	/* SCTP may wait longer than that to send again, so a second try must have failed too. */
	return patience && time_after(now, watch->heard + patience) &&
	       state.timeouts > watch->state.timeouts + 1;
}
