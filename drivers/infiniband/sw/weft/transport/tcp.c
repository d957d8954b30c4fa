// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Runs an engine on a TCP socket, whose lock is the engine's lock. Small
 * amounts of work are done in the receive callback, answers included; bulk is
 * left to the worker, so that another CPU can copy while this one receives.
 */
#include <linux/sizes.h>
#include <net/tcp.h>

#include "engine/transmit.h"
#include "transport/tcp.h"
#include "wire/mpa.h"

#define SOFTIRQ_RX_BUDGET	SZ_256K
#define SOFTIRQ_TX_BUDGET	SZ_32K
#define PROCESS_BUDGET		SZ_512K
#define PROCESS_ROUNDS		4

/* Room for whole chunks to wait in the socket while others are being placed. */
#define RECEIVE_WINDOW		SZ_1M

/* A peer that is silent for this long, though asked, has gone. */
#define SILENCE_SECONDS		30
#define KEEPALIVE_PROBES	5
#define KEEPALIVE_INTERVAL	2
#define WINDOW_PROBES		3

/* Has a process run the engine. */
void weft_tcp_defer(struct weft_tcp *tcp)
{
	if (tcp->running) {
		tcp->again = true;
	} else if (!tcp->deferred) {
		tcp->deferred = true;
		weft_engine_hand_over(tcp->engine);
	}
}

static void data_ready(struct sock *sk)
{
	struct weft_tcp *tcp = sk->sk_user_data;
	bool more;

	/* Sending from the backlog could re-enter the backlog, out of order. */
	if (sock_owned_by_user_nocheck(sk) || tcp->deferred) {
		weft_tcp_defer(tcp);
		return;
	}
	/* A program that replies at once to what it is given is in time for this run. */
	weft_wq_rouse(&tcp->engine->sq);
	more = weft_tcp_receive(tcp, SOFTIRQ_RX_BUDGET, true);
	if (weft_engine_transmit(tcp->engine, SOFTIRQ_TX_BUDGET) || more)
		weft_tcp_defer(tcp);
}

static void poke(struct weft_link *link)
{
	struct sock *sk = weft_tcp_sock(to_weft_tcp(link));

	bh_lock_sock(sk);
	if (sock_owned_by_user(sk))
		weft_engine_wake(to_weft_tcp(link)->engine);
	else
		data_ready(sk);
	bh_unlock_sock(sk);
}

static void write_space(struct sock *sk)
{
	struct weft_tcp *tcp = sk->sk_user_data;

	if (!tcp->tx.blocked || !__sk_stream_is_writeable(sk, 1))
		return;
	clear_bit(SOCK_NOSPACE, &sk->sk_socket->flags);
	tcp->tx.blocked = false;
	weft_tcp_defer(tcp);
}

/* Is there a backlog of bulk data, while this CPU also has to receive the packets? */
static bool is_crowded(const struct sock *sk)
{
	return tcp_sk(sk)->rcv_nxt - tcp_sk(sk)->copied_seq > SZ_64K &&
	       READ_ONCE(sk->sk_incoming_cpu) == raw_smp_processor_id();
}

static bool run(struct weft_link *link)
{
	struct weft_tcp *tcp = to_weft_tcp(link);
	struct sock *sk = weft_tcp_sock(tcp);
	int rounds = PROCESS_ROUNDS;
	bool more;

	lock_sock(sk);
	tcp->running = true;
	/* With no news from the socket this is a poster, whose request should not wait. */
	if (!tcp->deferred) {
		weft_engine_transmit(tcp->engine, SOFTIRQ_TX_BUDGET);
		sk_flush_backlog(sk);
	}
	do {
		tcp->again = false;
		more = weft_tcp_receive(tcp, PROCESS_BUDGET, false);
		more |= weft_tcp_place_early(tcp, PROCESS_BUDGET);
		more |= weft_engine_transmit(tcp->engine, PROCESS_BUDGET);
		sk_flush_backlog(sk);
	} while (tcp->again && !more && --rounds);
	tcp->running = false;
	more |= tcp->again;
	tcp->deferred = more;
	if (more && is_crowded(sk)) {
		weft_engine_hand_over(tcp->engine);
		more = false;
	}
	release_sock(sk);
	return more;
}

/* Keeps the watchdog ticking; at once if sending has to be tried again. */
void weft_tcp_watch(struct weft_tcp *tcp, bool short_of_memory)
{
	if (!tcp->engine || (tcp->watched && !short_of_memory))
		return;
	tcp->watched = true;
	tcp->tx.starved |= short_of_memory;
	mod_delayed_work(weft_engine_wq, &tcp->watchdog, short_of_memory ? HZ / 100 : HZ);
}

/*
 * TCP_USER_TIMEOUT would do, but that it also ends a connection whose peer is
 * alive with a closed window, which is how a late receive buffer looks.
 */
static bool peer_vanished(struct weft_tcp *tcp)
{
	unsigned long patience = READ_ONCE(tcp->engine->session.bounds.patience);
	struct sock *sk = weft_tcp_sock(tcp);
	unsigned long silence = keepalive_time_elapsed(tcp_sk(sk));

	return min(silence, jiffies - tcp->busy_since) >= (patience ?: SILENCE_SECONDS * HZ) &&
	       (tcp_sk(sk)->snd_wnd || inet_csk(sk)->icsk_probes_out > WINDOW_PROBES);
}

static void watchdog(struct work_struct *work)
{
	struct weft_tcp *tcp = container_of(work, struct weft_tcp, watchdog.work);
	struct sock *sk = weft_tcp_sock(tcp);
	bool vanished = false;

	lock_sock(sk);
	tcp->watched = false;
	if (tcp->engine && tcp->tx.starved) {
		tcp->tx.starved = false;
		tcp->tx.blocked = false;
		weft_tcp_defer(tcp);
	}
	weft_batch_trim(&tcp->tx.batch, tcp_rtx_and_write_queues_empty(sk));
	if (tcp->engine && !tcp_rtx_and_write_queues_empty(sk)) {
		vanished = peer_vanished(tcp);
		weft_tcp_watch(tcp, false);
	}
	release_sock(sk);
	if (vanished)
		tcp_abort(sk, ETIMEDOUT);
}

static u64 released(struct weft_link *link)
{
	const struct tcp_sock *tp = tcp_sk(weft_tcp_sock(to_weft_tcp(link)));
	u32 unacked = READ_ONCE(tp->write_seq) - READ_ONCE(tp->snd_una);

	return link->sent - min_t(u64, unacked, link->sent);
}

static void start(struct weft_link *link, struct weft_engine *engine,
		  const struct weft_terms *terms)
{
	struct weft_tcp *tcp = to_weft_tcp(link);
	struct socket *sock = tcp->stream.socket.sock;
	struct sock *sk = sock->sk;

	lock_sock(sk);
	tcp->engine = engine;
	tcp->crc = terms->crc;
	tcp->large = terms->large;
	tcp->peer_lends = terms->features;
	sk->sk_allocation = GFP_ATOMIC;
	sk->sk_use_task_frag = false;
	/* This grows the buffer and, unlike setting its size, leaves autotuning on. */
	sock->ops->set_rcvlowat(sk, RECEIVE_WINDOW);
	weft_tcp_rx_start(tcp);
	if (terms->features & WEFT_FEATURE_EARLY)
		weft_tcp_early_start(tcp);

	write_lock_bh(&sk->sk_callback_lock);
	sk->sk_user_data = tcp;
	tcp->saved_data_ready = sk->sk_data_ready;
	tcp->saved_write_space = sk->sk_write_space;
	WRITE_ONCE(sk->sk_data_ready, data_ready);
	WRITE_ONCE(sk->sk_write_space, write_space);
	write_unlock_bh(&sk->sk_callback_lock);
	release_sock(sk);
}

static void stop(struct weft_link *link)
{
	struct weft_tcp *tcp = to_weft_tcp(link);
	struct sock *sk = weft_tcp_sock(tcp);

	/* TCP makes both callbacks under this lock, so none is running afterwards. */
	lock_sock(sk);
	write_lock_bh(&sk->sk_callback_lock);
	WRITE_ONCE(sk->sk_data_ready, tcp->saved_data_ready);
	WRITE_ONCE(sk->sk_write_space, tcp->saved_write_space);
	sk->sk_user_data = NULL;
	write_unlock_bh(&sk->sk_callback_lock);
	WRITE_ONCE(sk->sk_rcvlowat, 1);
	weft_tcp_early_stop(tcp);
	tcp->engine = NULL;
	release_sock(sk);

	cancel_delayed_work_sync(&tcp->watchdog);
	weft_batch_last_words(&tcp->tx.batch, link);
}

static const struct weft_link_ops link_ops = {
	.start = start,
	.run = run,
	.stop = stop,
	.poke = poke,
	.stage = weft_tcp_stage,
	.flush = weft_tcp_flush,
	.released = released,
	.alert = weft_stream_alert,
};

static int prepare(struct weft_socket *socket)
{
	struct sock *sk = socket->sock->sk;

	/* Otherwise a peer's urgent pointer takes a byte out of the stream. */
	sock_set_flag(sk, SOCK_URGINLINE);
	tcp_sock_set_nodelay(sk);
	sock_set_keepalive(sk);
	return tcp_sock_set_keepidle(sk, SILENCE_SECONDS - KEEPALIVE_PROBES * KEEPALIVE_INTERVAL) ?:
	       tcp_sock_set_keepintvl(sk, KEEPALIVE_INTERVAL) ?:
	       tcp_sock_set_keepcnt(sk, KEEPALIVE_PROBES);
}

static int connected(struct weft_socket *socket, struct weft_route *route)
{
	struct sock *sk = socket->sock->sk;
	int err = 0;

	lock_sock(sk);
	if (sk->sk_state == TCP_SYN_SENT)
		err = -EAGAIN;
	else if (sk->sk_state == TCP_CLOSE)
		err = sock_error(sk) ?: -ECONNRESET;
	release_sock(sk);
	if (err)
		return err;
	if (kernel_getsockname(socket->sock, (struct sockaddr *)&route->local) < 0 ||
	    kernel_getpeername(socket->sock, (struct sockaddr *)&route->remote) < 0)
		return -ECONNRESET;
	weft_unmap_address(&route->local);
	weft_unmap_address(&route->remote);
	return 0;
}

static struct weft_stream *alloc_stream(void)
{
	struct weft_tcp *tcp = kzalloc(sizeof(*tcp), GFP_KERNEL);

	if (!tcp)
		return NULL;
	tcp->stream.link.ops = &link_ops;
	weft_batch_init(&tcp->tx.batch);
	INIT_DELAYED_WORK(&tcp->watchdog, watchdog);
	return &tcp->stream;
}

static void free_stream(struct weft_stream *stream)
{
	struct weft_tcp *tcp = to_weft_tcp(&stream->link);

	weft_tcp_trust_forget(tcp);
	weft_batch_destroy(&tcp->tx.batch);
	weft_tcp_rx_destroy(&tcp->rx);
	kfree(tcp);
}

static int send_hello(struct weft_stream *stream, const struct weft_hello *hello)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR };
	u8 bytes[WEFT_MPA_HELLO_MAX];
	struct kvec vec = { bytes, weft_mpa_encode_hello(hello, bytes) };
	int sent;

	weft_tcp_trust_local(to_weft_tcp(&stream->link), hello->reply);
	sent = kernel_sendmsg(stream->socket.sock, &msg, &vec, 1, vec.iov_len);
	/* The send buffer is empty, so only a lack of memory makes this short. */
	if (sent == vec.iov_len)
		return 0;
	return sent >= 0 || sent == -EAGAIN ? -ENOBUFS : -ECONNRESET;
}

static int receive_bytes(struct socket *sock, u8 *bytes, u32 len, int flags)
{
	struct kvec vec = { bytes, len };
	struct msghdr msg = {};

	return kernel_recvmsg(sock, &msg, &vec, 1, len, flags | MSG_DONTWAIT);
}

/* The frame stays in the socket until it is whole, and what follows it stays there. */
static int receive_hello(struct weft_stream *stream, bool reply, struct weft_hello *hello)
{
	struct socket *sock = stream->socket.sock;
	bool closed = READ_ONCE(sock->sk->sk_shutdown) & RCV_SHUTDOWN;
	u8 bytes[WEFT_MPA_HELLO_MAX];
	int len = receive_bytes(sock, bytes, sizeof(bytes), MSG_PEEK);

	if (len <= 0)
		return len == -EAGAIN ? len : -ECONNRESET;
	len = weft_mpa_decode_hello(hello, reply, bytes, len);
	if (len < 0)
		return len == -EAGAIN && closed ? -ECONNRESET : len;
	weft_tcp_trust_remote(to_weft_tcp(&stream->link));
	return receive_bytes(sock, bytes, len, 0) == len ? 0 : -ECONNRESET;
}

static bool finish(struct weft_stream *stream)
{
	struct weft_tcp *tcp = to_weft_tcp(&stream->link);
	struct sock *sk = weft_tcp_sock(tcp);
	bool all_sent, peer_closed, broken;

	lock_sock(sk);
	weft_tcp_rx_discard(tcp);
	tcp->tx.blocked = false;
	all_sent = weft_tcp_flush(&stream->link);
	peer_closed = sk->sk_shutdown & RCV_SHUTDOWN;
	broken = sk->sk_state == TCP_CLOSE;
	release_sock(sk);

	if (all_sent && !tcp->shut_down) {
		tcp->shut_down = true;
		kernel_sock_shutdown(stream->socket.sock, SHUT_WR);
	}
	return broken || (all_sent && peer_closed);
}

const struct weft_transport weft_tcp_transport = {
	.protocol = IPPROTO_TCP,
	.prepare = prepare,
	.connected = connected,
	.alloc = alloc_stream,
	.free = free_stream,
	.send_hello = send_hello,
	.receive_hello = receive_hello,
	.finish = finish,
};
