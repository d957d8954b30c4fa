// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Judges a send queue entry before any of it is sent, and decides how it will complete. */
#include <linux/sizes.h>

#include "engine/fetch.h"
#include "engine/opcode.h"

/* Below this a copy costs less than waiting for the peer to give the pages back. */
#define LEND_MIN SZ_32K
/* Kernel users cut a transfer into requests of a few pages, which share that wait. */
#define KERNEL_LEND_MIN SZ_16K

/* The kernel's pages may change in flight, which a CRC would take for damage. */
static bool may_lend(const struct weft_engine *engine, const struct weft_request *request)
{
	const struct weft_terms *terms = &engine->session.terms;

	return request->length >= (engine->kernel ? KERNEL_LEND_MIN : LEND_MIN) && terms->large &&
	       engine->link->may_lend && !(engine->kernel && terms->crc);
}

static enum ib_wc_status check_source(struct weft_engine *engine, struct weft_request *request)
{
	struct weft_buffer source = weft_wqe_buffer(engine, &request->wqe, 0);

	request->lends = may_lend(engine, request) && !weft_buffer_borrow(&source);
	if (request->lends)
		return IB_WC_SUCCESS;
	/* A lone entry is checked whole as its first chunk is staged. */
	return source.count > 1 && weft_buffer_check(&source) ? IB_WC_LOC_PROT_ERR : IB_WC_SUCCESS;
}

static enum ib_wc_status check_sink(struct weft_engine *engine, struct weft_request *request)
{
	struct weft_buffer sink = weft_wqe_buffer(engine, &request->wqe, IB_ACCESS_LOCAL_WRITE);
	u8 opcode = request->wqe.opcode;
	bool fetches = opcode == WEFT_OP_FETCH_ADD || opcode == WEFT_OP_COMPARE_SWAP;

	if (sink.bytes || !engine->session.terms.ord)
		return IB_WC_LOC_QP_OP_ERR;
	if (weft_op(opcode)->wire == WEFT_WIRE_ATOMIC && request->length != fetches * sizeof(u64))
		return IB_WC_LOC_LEN_ERR;
	return weft_buffer_check(&sink) ? IB_WC_LOC_PROT_ERR : IB_WC_SUCCESS;
}

/* An advertisement promises only what the peer can then do. */
static enum ib_wc_status check_advert(struct weft_engine *engine, const struct weft_wqe *wqe)
{
	struct weft_range range = weft_wqe_range(wqe);

	if (!range.rights || (range.rights & ~WEFT_REMOTE_RIGHTS) ||
	    weft_key_check(&engine->domain, &range, false))
		return IB_WC_LOC_PROT_ERR;
	return IB_WC_SUCCESS;
}

static enum ib_wc_status check(struct weft_engine *engine, struct weft_request *request)
{
	u8 opcode = request->wqe.opcode;

	if (opcode >= WEFT_NUM_OPS || !(engine->session.opcodes & BIT(opcode)))
		return IB_WC_LOC_QP_OP_ERR;
	switch (weft_op(opcode)->kind) {
	case WEFT_KIND_OUT:
		return check_source(engine, request);
	case WEFT_KIND_IN:
		return check_sink(engine, request);
	case WEFT_KIND_NOTICE:
		return check_advert(engine, &request->wqe);
	default:
		return IB_WC_SUCCESS;
	}
}

/* Takes the next request, which is ready. A bad one gets its status. */
void weft_fetch_request(struct weft_engine *engine, struct weft_request *request)
{
	enum weft_kind kind;

	memset(request, 0, offsetof(struct weft_request, wqe));
	request->status = weft_wq_fetch(&engine->sq, &request->wqe, &request->length) ?:
			  check(engine, request);
	kind = weft_op(request->wqe.opcode)->kind;
	request->awaits_ack = kind != WEFT_KIND_LOCAL &&
			      (request->lends || engine->session.terms.confirm ||
			       weft_agreed(engine, WEFT_FEATURE_RECOVERY));
}
