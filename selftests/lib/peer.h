/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A scripted iWARP peer on a plain TCP socket. What it sends is queued first,
 * so that a test decides where TCP segments begin and end. What it receives
 * must be strictly plain iWARP, unless it has negotiated more (lib/extension.h).
 * In an SCTP pass it speaks RFC 5043 instead, and sends each segment at once.
 */
#ifndef SELFTESTS_PEER_H
#define SELFTESTS_PEER_H

#include "lib/session.h"
#include "lib/work.h"

#define PEER_READ_DEPTH 8

enum role { WEFT_INITIATES, WEFT_RESPONDS, ROLE_COUNT };

struct peer {
	/* Set by peer_create(); a test may change them before it connects. */
	enum role role;
	int family;
	int mss;
	struct greeting greeting;
	/* Send everything one byte to a TCP segment. */
	bool dribble;
	struct session session;

	/* The end under test. */
	struct end weft;
	int listening, fd;
	bool crc, extended;
	u32 sent[QUEUE_COUNT], received[QUEUE_COUNT];
	size_t queued;
	u8 out[2 * MAX_FRAME_SIZE];
	u8 in[MAX_FRAME_SIZE];
};

/* The peer greets in revision 2, with CRC, and is ready by a Write. */
struct peer *peer_create(enum role role);
void peer_hang_up(struct peer *peer);
void peer_destroy(struct peer *peer);
const char *role_name(enum role role);

/* All the steps below, in either role. Returns weft's greeting. */
struct greeting peer_connect(struct peer *peer);

/* With weft as the initiator. */
union address peer_listen(struct peer *peer);
struct greeting peer_read_request(struct peer *peer);
struct greeting peer_take_request(struct peer *peer);
struct greeting peer_await_request(struct peer *peer);
void peer_expect_ready(struct peer *peer);

/* With weft as the responder. */
void peer_dial(struct peer *peer, union address address);
/* Up to where the application must decide. */
void peer_request(struct peer *peer);
struct greeting peer_take_reply(struct peer *peer);
struct greeting peer_get_accepted(struct peer *peer);
void peer_signal_ready(struct peer *peer);
void peer_expect_ready_response(struct peer *peer);

/* Whole messages in one segment. The untagged ones take the next MSN. */
struct segment tagged_segment(enum rdmap_opcode opcode, u32 stag, u64 offset,
			      const void *payload, size_t size);
struct segment untagged_segment(struct peer *peer, enum rdmap_opcode opcode,
				const void *payload, size_t size);
/* The next untagged message that weft should send, with no payload. */
struct segment awaited_segment(struct peer *peer, enum rdmap_opcode opcode);
struct segment write_segment(struct buffer sink, const void *payload);
struct segment read_segment(struct peer *peer, struct buffer source);
struct segment response_segment(struct read_request read, const void *payload);

/* Bytes @from to @to of a message, marked as its last if they are. */
struct segment part_of(struct segment message, size_t from, size_t to);

void peer_queue_greeting(struct peer *peer);
void peer_queue(struct peer *peer, struct segment segment);
/* Sends the first @size queued bytes, and lets weft see them on their own. */
void peer_send_part(struct peer *peer, size_t size);
void peer_flush(struct peer *peer);
void peer_send(struct peer *peer, struct segment segment);

/* The result points into the peer, until the next one. */
struct segment peer_receive(struct peer *peer);
enum rdmap_opcode peer_peek(struct peer *peer);
/* Receives @message, in however many segments. */
void peer_expect(struct peer *peer, struct segment message);
void peer_expect_send(struct peer *peer, struct buffer message);
struct read_request peer_expect_read(struct peer *peer);
enum terminate_cause terminate_cause(struct segment terminate);
void peer_expect_silence(struct peer *peer);
void peer_expect_close(struct peer *peer);

/* Send, Write and Read of @size bytes each work, from the one side. */
void peer_drive(struct peer *peer, size_t size);
void peer_serve(struct peer *peer, size_t size);

#endif
