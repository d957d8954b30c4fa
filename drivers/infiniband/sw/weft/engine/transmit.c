// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Chooses what to send next, and sends it in batches. Runs under the link's
 * lock, in process or softirq context.
 */
#include "engine/complete.h"
#include "engine/request.h"
#include "engine/respond.h"
#include "engine/segment.h"
#include "engine/transmit.h"
#include "wire/hello.h"

/* The initiator's first message lets the responder send (RFC 6581 9.2). */
static int stage_opening(struct weft_engine *engine)
{
	struct weft_session *session = &engine->session;
	bool read = !session->terms.features && session->terms.rtr == WEFT_RTR_READ;
	/* Nobody may check these keys, but some hardware dislikes zero. */
	struct weft_chunk chunk = { .header = { WEFT_WIRE_WRITE, .stag = 1 } };
	int err;

	if (read)
		chunk.header = (struct weft_header){
			WEFT_WIRE_READ, .read = { .sink_stag = 1, .source_stag = 1 },
		};
	if (session->terms.features)
		err = weft_stage_control(engine, WEFT_CONTROL_START, session->terms.tx_grid_shift,
					 session->terms.features);
	else
		err = weft_stage(engine, &chunk);
	if (err)
		return err;

	session->requester.reads = read;
	session->requester.rtr_unanswered = read;
	weft_engine_open(engine);
	return 0;
}

/* It is the receiver that has a Send wait, so it must know for how long. */
static int stage_rnr_tries(struct weft_engine *engine)
{
	u8 tries = READ_ONCE(engine->session.bounds.rnr_tries);
	int err = weft_stage_control(engine, WEFT_CONTROL_RNR_TRIES, 0, tries);

	if (!err)
		engine->session.requester.rnr_tries = tries;
	return err;
}

/*
 * Stages one chunk; -ENODATA if there is none. Requests and responses take
 * turns by whole messages, since not every peer can take them interleaved.
 */
static int stage_next(struct weft_engine *engine)
{
	struct weft_session *session = &engine->session;
	bool responses_first = session->responses_first;
	int err;

	if (weft_engine_opening(engine))
		return stage_opening(engine);
	if (READ_ONCE(session->reopen)) {
		WRITE_ONCE(session->reopen, false);
		if (!session->requester.messages && !session->requester.offset &&
		    !session->responder.messages)
			return stage_opening(engine);
	}
	if (session->requester.rnr_tries != READ_ONCE(session->bounds.rnr_tries))
		return stage_rnr_tries(engine);
	if (session->responder.ack_owed)
		return weft_stage_ack(engine);
	if (session->requester.offset)
		return weft_stage_request(engine);
	if (session->responder.response_offset)
		return weft_stage_response(engine);
	if (!weft_owes_response(engine))
		return weft_stage_request(engine);

	err = responses_first ? weft_stage_response(engine) : weft_stage_request(engine);
	if (err == -ENODATA)
		return responses_first ? weft_stage_request(engine) : weft_stage_response(engine);
	/* The pager knows a bad address by its missing twice in a row. */
	if (err != -EAGAIN)
		session->responses_first = !responses_first;
	return err;
}

static bool flush(struct weft_engine *engine)
{
	struct weft_link *link = engine->link;
	bool ready = link->sent == link->staged && link->room >= WEFT_LINK_MIN_ROOM;

	ready = ready || link->ops->flush(link);
	if (engine->sq.retired != engine->sq.fetched || weft_engine_halted(engine))
		weft_complete_requests(engine);
	return ready && engine->state == WEFT_ENGINE_RUNNING;
}

/*
 * A request that is held up needs no doorbell: what frees it runs the engine,
 * unless that was a completion since @retired, in this very run.
 */
static bool may_sleep(struct weft_engine *engine, u32 retired)
{
	const struct weft_requester *requester = &engine->session.requester;

	if (weft_engine_opening(engine) || requester->recovery != WEFT_SQ_RUNNING)
		return true;
	if (requester->staged != engine->sq.fetched)
		return engine->sq.retired == retired;
	return weft_wq_sleep(&engine->sq);
}

/* Sends about @budget bytes at most. Returns true if that was what stopped it. */
bool weft_engine_transmit(struct weft_engine *engine, int budget)
{
	int err;

	/* A responder's terms are not settled until it has heard from the initiator. */
	if (engine->session.terms.passive && weft_engine_opening(engine))
		return false;
	if (engine->state != WEFT_ENGINE_RUNNING || !flush(engine))
		return false;
	engine->session.budget = budget;
	do {
		u32 retired = engine->sq.retired;

		do {
			err = stage_next(engine);
		} while (!err);
		if (!flush(engine) || err == -ENOMEM || err == -EAGAIN)
			return false;
		if (err == -ENODATA && may_sleep(engine, retired))
			return false;
	} while (engine->session.budget > 0);
	return true;
}
