/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One connection on TCP. Everything in it is guarded by the socket's lock. */
#ifndef WEFT_TRANSPORT_TCP_H
#define WEFT_TRANSPORT_TCP_H

#include <linux/net.h>
#include <linux/workqueue.h>

#include "transport/tcp_early.h"
#include "transport/tcp_rx.h"
#include "transport/tcp_trust.h"
#include "transport/tcp_tx.h"
#include "transport/transport.h"

struct weft_tcp {
	struct weft_stream stream;
	struct weft_engine *engine;
	bool crc;
	bool large;
	bool peer_lends;

	/* A process is running the engine, and must go round once more. */
	bool running;
	bool again;
	/* The worker is on its way, so the receive callback need not bother. */
	bool deferred;
	bool shut_down;

	/* Ticks only while the connection has sent something lately. */
	struct delayed_work watchdog;
	bool watched;
	/* When something was last sent with nothing else unacknowledged. */
	unsigned long busy_since;

	void (*saved_data_ready)(struct sock *sk);
	void (*saved_write_space)(struct sock *sk);

	struct weft_tcp_tx tx;
	struct weft_tcp_rx rx;
	struct weft_tcp_early early;
	/* This has a lock of its own. */
	struct weft_tcp_trust trust;
};

static inline struct weft_tcp *to_weft_tcp(struct weft_link *link)
{
	return container_of(link, struct weft_tcp, stream.link);
}

static inline struct sock *weft_tcp_sock(const struct weft_tcp *tcp)
{
	return tcp->stream.socket.sock->sk;
}

void weft_tcp_defer(struct weft_tcp *tcp);
void weft_tcp_watch(struct weft_tcp *tcp, bool short_of_memory);

#endif
