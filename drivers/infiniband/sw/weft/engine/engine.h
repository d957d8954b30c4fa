/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * One QP's protocol state. The engine has no thread of its own and never sleeps
 * on the data path: its link calls weft_engine_receive() and
 * weft_engine_transmit(), never two at once.
 */
#ifndef WEFT_ENGINE_ENGINE_H
#define WEFT_ENGINE_ENGINE_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "counters.h"
#include "engine/link.h"
#include "engine/relay.h"
#include "queue/cq.h"
#include "queue/srq.h"
#include "wire/terminate.h"

#define WEFT_MAX_READS		128
/* So much data is worth a worker to itself. */
#define WEFT_BULK_BYTES		(60 * SZ_1K)

enum weft_engine_state {
	WEFT_ENGINE_IDLE,
	WEFT_ENGINE_RUNNING,
	/* No more data moves, but lent pages may not be back yet. */
	WEFT_ENGINE_STOPPED,
	/* The peer has gone, and as on InfiniBand only a new request will tell. */
	WEFT_ENGINE_ORPHANED,
	WEFT_ENGINE_FLUSHING,
};

/* The engine's own copy of a send queue entry. */
struct weft_request {
	/* The link's byte count once it is staged, and our count of messages. */
	u64 end;
	u64 ordinal;
	u32 length;
	u32 msn;
	/* The code of the NAK that refused it. */
	u16 code;
	u8 status;
	/* What it needs, beyond being sent, to be complete. */
	bool awaits_ack;
	bool awaits_response;
	/* It has borrowed its regions, and sends their pages by reference. */
	bool lends;
	/* It is a Write, and @msn is that of its immediate data. */
	bool imm_staged;
	struct weft_wqe wqe;
};

/* With recoverable errors, where the send queue stands. */
enum weft_recovery {
	WEFT_SQ_RUNNING,
	/* A request has failed; the peer has yet to acknowledge all that was sent. */
	WEFT_SQ_SETTLING,
	/* The SQE state: every request is flushed. */
	WEFT_SQ_HALTED,
};

/* Our requests. Indices run: sq.retired <= next_read <= staged <= sq.fetched. */
struct weft_requester {
	u32 staged;
	/* How much of the request at @staged is staged. */
	u32 offset;
	/* Its Write is staged, and its immediate data is to follow. */
	bool imm_owed;
	/* Reads and atomics that await a response. */
	u32 reads;
	u32 next_read;
	u32 read_offset;
	/* The zero-length Read that said we are ready has not been answered. */
	bool rtr_unanswered;
	u64 messages;
	u64 acked;
	/* The last message that has lent pages, and the link's byte count after them. */
	u64 lent;
	u64 lent_end;
	enum weft_recovery recovery;
	/* The peer discards our requests until we tell it to resume. */
	bool resume_owed;
	/* The application has asked to leave the SQE state. */
	bool restart;
	/* What the peer was last told of the bound below. */
	u8 rnr_tries;
	/* The oldest request is flushed as one that the peer never answered. */
	bool lost;
};

/* A Read to answer, or the result of an atomic: its id and the value it found. */
struct weft_response {
	u64 sink_offset;
	union {
		u64 source_offset;
		u64 value;
	};
	u32 sink_stag;
	u32 source_stag;
	u32 len;
	bool atomic;
};

/* The peer's requests. */
struct weft_responder {
	/* A queue of responses; the oldest one's MSN, and how much of it is staged. */
	u32 responses_in;
	u32 responses_out;
	u32 response_msn;
	u32 response_offset;

	/* The receive buffer at hand, and how full it is. */
	bool has_recv;
	u8 recv_status;
	u32 recv_length;
	u32 recv_offset;
	/* For want of one; and how often the peer would try, or 0 if for ever. */
	bool waiting;
	u8 rnr_tries;
	unsigned long waiting_since;
	/* How much of the current Send is placed, and of its current chunk. */
	u32 send_offset;
	u32 chunk_offset;
	/* The length so far of the current Write, and that of one just ended. */
	u32 write_len;
	u32 last_write_len;

	u32 messages;
	bool ack_owed;
	/* A request was refused, and the peer has not yet told us to resume. */
	bool discarding;
	/* What is owed for that: a NAK, or the end of a response that has failed. */
	enum weft_cause nak;
	u32 refused;
	bool response_failed;
	/* The connection ends for this cause, once earlier Reads are answered. */
	enum weft_cause doom;
};

/* InfiniBand's bounds on waiting; 0 is none. The QP's owner sets each singly, at any time. */
struct weft_bounds {
	unsigned long patience;
	u32 rnr_interval_us;
	u8 rnr_tries;
};

/* What lasts for one connection. */
struct weft_session {
	struct weft_terms terms;
	struct weft_bounds bounds;
	struct weft_requester requester;
	struct weft_responder responder;
	/* What the send queue may hold, as a set of enum weft_opcode. */
	u32 opcodes;
	/* The number of the last whole message on each untagged queue. */
	u64 tx_msn[WEFT_QUEUES];
	u64 rx_msn[WEFT_QUEUES];
	/* The ready-to-receive message is yet to be sent, or to arrive. */
	bool opening;
	bool reopen;
	bool responses_first;
	/* Bytes that this run may still stage. */
	int budget;

	enum weft_cause cause;
	bool terminated_by_peer;
	u8 terminate_len;
	u8 terminate[WEFT_TERMINATE_MAX];
};

/* See engine/doorbell.c. The timer shares the last two, which are only hints. */
struct weft_burst {
	struct hrtimer timer;
	/* Nanoseconds: twice what the last lone request cost its poster. */
	u64 hold;
	/* No lone request has come since the last burst. */
	bool streaming;
	u32 posted;
	u8 ignore;
};

struct weft_engine {
	/* Fixed. The owner sets these before weft_engine_init(). */
	struct weft_domain domain;
	struct weft_counters __percpu *counters;
	struct weft_cq *send_cq;
	struct weft_cq *recv_cq;
	struct weft_srq *srq;
	u32 qpn;
	/* What completions call this QP. */
	u64 handle;
	/* Its user is the kernel: trusted, but with pages that may change in flight. */
	bool kernel;

	struct work_struct work;
	/* These two wake the worker: on another CPU, and later. */
	struct weft_relay relay;
	struct timer_list timer;
	struct weft_srq_waiter srq_waiter;
	struct weft_domain srq_domain;

	/* Admits one process at a time, and guards these four. */
	struct mutex gate;
	struct weft_link *link;
	/* Told of a doorbell when there is no link to run. */
	void (*unlinked)(struct weft_engine *engine);
	bool muted;
	struct weft_burst burst;

	/* Guarded by the link's own lock while there is a link, else by @gate. */
	enum weft_engine_state state;
	struct weft_wq sq;
	struct weft_wq rq;
	void *requests;
	struct weft_wqe *recv;
	struct weft_response *responses;
	struct weft_session session;
};

extern struct workqueue_struct *weft_engine_wq;

int weft_engine_init(struct weft_engine *engine, struct ib_device *user_of,
		     const struct weft_create_qp_cmd *rings);
void weft_engine_destroy(struct weft_engine *engine);

int weft_engine_reserve(struct weft_engine *engine, u32 ird);
int weft_engine_start(struct weft_engine *engine, struct weft_link *link,
		      const struct weft_terms *terms, enum weft_cause refusal);
bool weft_engine_stop(struct weft_engine *engine);
bool weft_engine_flush(struct weft_engine *engine);
void weft_engine_seal(struct weft_engine *engine);
void weft_engine_restart(struct weft_engine *engine);
bool weft_engine_borrows(const struct weft_engine *engine, u32 key);
void weft_engine_expect_link(struct weft_engine *engine, void (*unlinked)(struct weft_engine *));
bool weft_engine_has_requests(struct weft_engine *engine);
bool weft_engine_orphan(struct weft_engine *engine);
void weft_engine_lose(struct weft_engine *engine);
void weft_engine_mute(struct weft_engine *engine);
void weft_engine_reset(struct weft_engine *engine);

void weft_engine_run(struct weft_engine *engine);
void weft_engine_run_gated(struct weft_engine *engine);

/* Has the engine run soon, in a worker on this CPU. Any context. */
static inline void weft_engine_wake(struct weft_engine *engine)
{
	queue_work(weft_engine_wq, &engine->work);
}

/* The same on another CPU, so that this one can go on posting or receiving meanwhile. */
static inline void weft_engine_hand_over(struct weft_engine *engine)
{
	weft_relay(&engine->relay);
}

static inline enum weft_engine_state weft_engine_state(const struct weft_engine *engine)
{
	return READ_ONCE(engine->state);
}

/* For a stopped engine. On InfiniBand a QP would have heard nothing of such an end. */
static inline bool weft_engine_blameless(const struct weft_engine *engine)
{
	const struct weft_session *session = &engine->session;

	return !session->cause || session->terminated_by_peer ||
	       session->cause == WEFT_UNTAGGED_NO_BUFFER;
}

static inline bool weft_agreed(const struct weft_engine *engine, enum weft_feature feature)
{
	return engine->session.terms.features & feature;
}

/* An acknowledgment proves nothing while our own socket could still send the pages. */
static inline bool weft_pages_lent(const struct weft_engine *engine)
{
	const struct weft_requester *requester = &engine->session.requester;

	return requester->lent > requester->acked ||
	       requester->lent_end > engine->link->ops->released(engine->link);
}

/* Lets the peer use no remote right but those in @rights. */
static inline void weft_engine_restrict(struct weft_engine *engine, u32 rights)
{
	WRITE_ONCE(engine->domain.denied, WEFT_REMOTE_RIGHTS & ~rights);
}

/* Is the QP in the SQE state? */
static inline bool weft_engine_halted(const struct weft_engine *engine)
{
	return READ_ONCE(engine->session.requester.recovery) == WEFT_SQ_HALTED;
}

/* The enum weft_qp_flags that the application has asked for. */
static inline u32 weft_engine_wanted(const struct weft_engine *engine)
{
	return READ_ONCE(engine->sq.ring.header->wanted);
}

/* Is the responder still waiting to hear from the initiator? */
static inline bool weft_engine_opening(const struct weft_engine *engine)
{
	return READ_ONCE(engine->session.opening);
}

static inline void weft_engine_open(struct weft_engine *engine)
{
	WRITE_ONCE(engine->session.opening, false);
}

/* Has the next run repeat the ready-to-receive message, if the connection is still unused. */
static inline void weft_engine_reopen(struct weft_engine *engine)
{
	WRITE_ONCE(engine->session.reopen, true);
}

static inline size_t weft_request_size(const struct weft_engine *engine)
{
	return sizeof(struct weft_request) + weft_wq_room(&engine->sq);
}

static inline struct weft_request *weft_request(const struct weft_engine *engine, u32 index)
{
	return engine->requests + (index & (engine->sq.ring.slots - 1)) * weft_request_size(engine);
}

/* The memory that a send queue entry names. */
static inline struct weft_buffer weft_wqe_buffer(const struct weft_engine *engine,
						 struct weft_wqe *wqe, u32 rights)
{
	if (wqe->flags & WEFT_WQE_INLINE)
		return (struct weft_buffer){ .bytes = wqe->sge };
	return (struct weft_buffer){ &engine->domain, wqe->sge, wqe->count, rights };
}

#endif
