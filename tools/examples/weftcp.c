// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Copies a file with weft's extensions. See weftdv(7).
 *
 *	weftcp receive ADDRESS PORT >FILE
 *	weftcp send ADDRESS PORT <FILE
 *
 * The receiver advertises a window. The sender fills it with many Writes, and
 * only the last notifies. The receiver saves it and advertises it again; one
 * that is not full ends the file.
 *
 * The receiver does not keep memory pinned for a sender whose input has
 * stalled: it withdraws the window. The next Write then draws a NAK, and the
 * sender asks for a new window and carries on, on the same connection.
 */
#include <err.h>
#include <infiniband/weftdv.h>
#include <limits.h>
#include <poll.h>
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>

#define PIECE		(64 << 10)
#define PIECES		16
#define WINDOW		(PIECES * PIECE)
#define IDLE_MS		1000
#define FOR_EVER	(-1)
#define QP_FLAGS	(WEFTDV_QP_RECOVERY | WEFTDV_QP_NOTICES)

/* The wr_id of a request that asks for its completion. */
#define AWAITED		1

static struct rdma_cm_id *id;
static char data[WINDOW];
static struct weftdv_region inbox;
static struct ibv_mr *inbox_mr;

/* For calls that return an errno, or -1 and set it. */
static void must(int result, const char *what)
{
	if (result)
		errx(1, "cannot %s: %s", what, strerror(result > 0 ? result : errno));
}

static void post_receive(void)
{
	must(rdma_post_recv(id, NULL, &inbox, sizeof(inbox), inbox_mr), "post a receive");
}

static void open_connection(const char *address, const char *port, bool passive)
{
	struct rdma_addrinfo *info, hints = {
		.ai_flags = passive ? RAI_PASSIVE : 0, .ai_port_space = RDMA_PS_TCP,
	};
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = PIECES, .max_recv_wr = 1, .max_send_sge = 1,
			 .max_recv_sge = 1 },
	};
	uint32_t flags;

	if (rdma_getaddrinfo(address, port, &hints, &info))
		errx(1, "cannot resolve %s port %s", address, port);
	must(rdma_create_ep(&id, info, NULL, &attr), "create an endpoint");
	rdma_freeaddrinfo(info);
	if (passive) {
		struct rdma_cm_id *listener = id;

		must(rdma_listen(listener, 1) ?: rdma_get_request(listener, &id), "listen");
	}

	must(weftdv_set_qp_flags(id->qp, QP_FLAGS), "ask for weft's extensions");
	inbox_mr = rdma_reg_msgs(id, &inbox, sizeof(inbox));
	must(inbox_mr ? 0 : errno, "register memory");
	post_receive();
	must(passive ? rdma_accept(id, NULL) : rdma_connect(id, NULL), "connect");
	must(weftdv_query_qp_flags(id->qp, &flags), "query the QP");
	if ((flags & QP_FLAGS) != QP_FLAGS)
		errx(1, "the peer does not have weft's extensions");
}

/* Returns the opcode of the peer's next message, or -1 if it does not come in time. */
static int next_message(struct weftdv_region *region, int timeout_ms)
{
	struct pollfd channel = { .fd = id->recv_cq_channel->fd, .events = POLLIN };
	struct ibv_cq *cq;
	struct ibv_wc wc;
	void *context;

	for (;;) {
		must(ibv_req_notify_cq(id->recv_cq, 1), "arm the CQ");
		if (ibv_poll_cq(id->recv_cq, 1, &wc) == 1)
			break;
		if (!poll(&channel, 1, timeout_ms))
			return -1;
		must(ibv_get_cq_event(id->recv_cq_channel, &cq, &context), "get an event");
		ibv_ack_cq_events(cq, 1);
	}
	if (wc.status)
		errx(1, "lost the connection: %s", ibv_wc_status_str(wc.status));
	*region = inbox;
	post_receive();
	return wc.opcode;
}

/* Returns false if the peer refused a Write. The requests behind it are then flushed. */
static bool await_requests(void)
{
	bool refused = false;
	struct ibv_wc wc;

	do {
		must(rdma_get_send_comp(id, &wc) < 0 ? errno : 0, "wait for a completion");
		refused |= wc.status == IBV_WC_REM_ACCESS_ERR;
		if (wc.status && !refused)
			errx(1, "lost the connection: %s", ibv_wc_status_str(wc.status));
	} while (wc.wr_id != AWAITED);
	return !refused;
}

/* An empty Send. From the sender it asks for a window; from the receiver it says "saved". */
static void knock(void)
{
	must(rdma_post_sendv(id, (void *)AWAITED, NULL, 0, IBV_SEND_SIGNALED | IBV_SEND_SOLICITED),
	     "post a Send");
	await_requests();
}

/* Registers the window if need be. Its addresses count from zero. */
static struct ibv_mr *advertise(struct ibv_mr *mr)
{
	struct weftdv_region window = { .length = WINDOW, .access = IBV_ACCESS_REMOTE_WRITE };

	mr = mr ?: ibv_reg_mr_iova(id->pd, data, WINDOW, 0,
				   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	must(mr ? 0 : errno, "register memory");
	window.rkey = mr->rkey;
	must(weftdv_post_advert(id->qp, AWAITED, IBV_SEND_SIGNALED | IBV_SEND_SOLICITED, &window),
	     "advertise");
	await_requests();
	return mr;
}

static void receive_file(void)
{
	struct weftdv_region written;
	struct ibv_mr *mr = NULL;
	size_t filled = WINDOW;
	int patience_ms = IDLE_MS;

	while (filled == WINDOW) {
		int opcode;

		mr = advertise(mr);
		opcode = next_message(&written, patience_ms);
		if (opcode < 0) {
			must(ibv_dereg_mr(mr), "withdraw the window");
			mr = NULL;
			warnx("the sender is slow; window withdrawn");
			/* It may be the path that is slow, and then no window would ever fill. */
			if (patience_ms < INT_MAX / 2)
				patience_ms *= 2;
			opcode = next_message(&written, FOR_EVER);
		}
		if (opcode != WEFTDV_WC_NOTIFY)
			continue;

		/* Nothing checks the address of an empty Write, so the peer may have made it up. */
		if (written.addr > WINDOW || written.length > WINDOW - written.addr)
			errx(1, "the sender wrote outside the window");
		filled = written.addr + written.length;
		if (fwrite(data, 1, filled, stdout) != filled || fflush(stdout))
			err(1, "cannot write");
	}
	knock();
}

/* Reads and Writes piece by piece; the first *@filled bytes have been read already. */
static bool fill_window(const struct weftdv_region *window, struct ibv_mr *mr, size_t *filled)
{
	bool last = false;

	for (size_t at = 0; !last; at += PIECE) {
		size_t length;

		if (at == *filled)
			*filled += fread(data + at, 1, PIECE, stdin);
		if (ferror(stdin))
			err(1, "cannot read");
		length = *filled - at < PIECE ? *filled - at : PIECE;
		last = length < PIECE || at + PIECE == WINDOW;
		must(rdma_post_write(id, last ? (void *)AWAITED : NULL, data + at, length, mr,
				     last ? IBV_SEND_SIGNALED | WEFTDV_SEND_NOTIFY : 0,
				     window->addr + at, window->rkey), "post a Write");
	}
	return await_requests();
}

static void send_file(void)
{
	struct ibv_qp_attr resume = { .qp_state = IBV_QPS_RTS };
	struct ibv_mr *mr = rdma_reg_msgs(id, data, WINDOW);
	struct weftdv_region window;
	size_t filled = 0;

	must(mr ? 0 : errno, "register memory");
	while (next_message(&window, FOR_EVER) == WEFTDV_WC_ADVERT) {
		if (window.length != WINDOW)
			errx(1, "the receiver's window has the wrong size");
		if (fill_window(&window, mr, &filled)) {
			filled = 0;
			continue;
		}
		warnx("a Write was refused; asking for a new window");
		must(ibv_modify_qp(id->qp, &resume, IBV_QP_STATE), "resume");
		knock();
	}
}

int main(int argc, char **argv)
{
	bool receiving = argc == 4 && !strcmp(argv[1], "receive");

	if (!receiving && (argc != 4 || strcmp(argv[1], "send")))
		errx(2, "usage: weftcp receive ADDRESS PORT >FILE, or send ADDRESS PORT <FILE");
	open_connection(argv[2], argv[3], receiving);
	if (receiving)
		receive_file();
	else
		send_file();
	rdma_disconnect(id);
	return 0;
}
