// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Keeps to engine/receive.h, and tells the stream's owner how the session has ended. */
#include <linux/sizes.h>

#include "engine/fault.h"
#include "transport/sctp_deliver.h"
#include "wire/session.h"

static enum weft_verdict deliver(struct weft_sctp_rx *rx, const struct weft_sctp_message *message,
				 enum weft_take take)
{
	u32 len = min_t(u32, message->body.left, WEFT_SESSION_CODE_LEN);
	u8 code[WEFT_SESSION_CODE_LEN];

	if (!weft_sctp_was_seen(rx, message->ssn)) {
		rx->ahead++;
		take |= WEFT_TAKE_ANSWERS;
	}
	if (!message->control) {
		enum weft_verdict verdict;

		take |= message->placed ? WEFT_PLACED : 0;
		verdict = weft_engine_receive(rx->engine, &message->body, take);
		rx->ahead -= verdict == WEFT_STALL;
		return verdict;
	}
	weft_reader_peek(&message->body, code, len);
	if (!weft_session_is_end(code, len)) {
		weft_fail(rx->engine, WEFT_DDP_CATASTROPHIC, NULL, 0);
		return WEFT_FAILED;
	}
	rx->ended = true;
	return WEFT_DONE;
}

/* Takes the answers from behind a Send that waits. Returns true if there may be more. */
static bool look_ahead(struct weft_sctp_rx *rx, int budget)
{
	struct weft_sctp_message message;

	while (budget > 0 && !rx->ended && weft_sctp_ahead(rx, &message, &budget) &&
	       deliver(rx, &message, 0) == WEFT_DONE)
		budget -= message.body.left + SZ_512;
	return budget <= 0;
}

/*
 * Takes about @budget bytes in their turn, and as many ahead. Returns true if there is more.
 * @state is from before the call, so that all that the peer sent has been there to take.
 */
bool weft_sctp_deliver(struct weft_sctp_rx *rx, struct weft_stream *stream,
		       struct weft_sctp_state state, int budget)
{
	bool closed = state.peer_closed || !state.segment;
	enum weft_verdict verdict = WEFT_DONE;
	struct weft_sctp_message message;
	int left = budget, err = 0;

	while (verdict == WEFT_DONE && !(err = weft_sctp_next(rx, &message, &left))) {
		verdict = deliver(rx, &message, WEFT_TAKE_REQUESTS);
		if (verdict == WEFT_DONE)
			weft_sctp_done(rx);
		if (verdict == WEFT_DONE && message.control) {
			weft_stream_report(stream, WEFT_STREAM_ENDED);
			return false;
		}
	}
	if (weft_sctp_holds_too_long(rx, err == -EAGAIN))
		err = -EPROTO;
	else if (err == -EBUSY || (verdict == WEFT_WAIT && look_ahead(rx, budget)))
		return true;
	if (err && err != -EAGAIN)
		weft_fail(rx->engine, err == -EPROTO ? WEFT_DDP_CATASTROPHIC : WEFT_RDMAP_LOCAL,
			  NULL, 0);
	else if ((verdict == WEFT_WAIT || verdict == WEFT_STALL) &&
		 (rx->ended || state.peer_closed))
		weft_stream_report(stream, WEFT_STREAM_ENDING);
	else if (closed && verdict != WEFT_FAILED)
		weft_stream_report(stream, WEFT_STREAM_BROKEN);
	return false;
}
