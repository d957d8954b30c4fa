/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Gives an engine the messages of its session. It may sleep. */
#ifndef WEFT_TRANSPORT_SCTP_DELIVER_H
#define WEFT_TRANSPORT_SCTP_DELIVER_H

#include "transport/sctp_rx.h"
#include "transport/sctp_socket.h"

bool weft_sctp_deliver(struct weft_sctp_rx *rx, struct weft_stream *stream,
		       struct weft_sctp_state state, int budget);

#endif
