// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Repeats each step of set-up with its first allocation failing, then its second,
 * and so on. A step gives a clean error or works. The guest's verdict finds leaks.
 */
#include <fcntl.h>
#include <limits.h>

#include "lib/fixture.h"
#include "lib/peer.h"
#include "lib/raw.h"

#define TEST_LIMIT 600

static const char *injector;

static int open_knob(const char *name, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/kernel/debug/%s/%s", injector, name);
	return check_descriptor(open(path, flags), path);
}

static void set_knob(const char *name, long value)
{
	int fd = open_knob(name, O_WRONLY);

	must_open(dprintf(fd, "%ld", value));
	close(fd);
}

static long knob(const char *name)
{
	int fd = open_knob(name, O_RDONLY);
	char text[32] = "";

	must_open(read(fd, text, sizeof(text) - 1));
	close(fd);
	return atol(text);
}

/* Allocations count only between these two. */
static void arm(void)
{
	set_knob("probability", 100);
}

static void disarm(void)
{
	int error = errno;

	set_knob("probability", 0);
	errno = error;
}

/* Takes what a call returned: 0, an errno, or -1. Returns true for success. */
static bool went_well(int status)
{
	int error = status < 0 ? errno : status;

	/* The last two are the kernel's words for no port's entry, and no HMAC for SCTP. */
	if (error && error != ENOMEM && error != ENOBUFS && error != EADDRINUSE &&
	    !(error == ENOSYS && over_sctp()))
		fail("a lack of memory was reported as: %s", strerror(error));
	return !error;
}

/*
 * fail-nth would see only this thread. An injector sees them all, and fails an
 * allocation when its count, which cannot be read or reset, reaches a multiple of
 * the interval. So the count is known whenever it has just fired, unless the interval is 1.
 */
static void schedule_failure(unsigned int nth)
{
	long interval = knob("interval");

	set_knob("interval", (interval == 1 ? 0 : interval) + nth);
	set_knob("times", 1);
}

/* Brings the count up to the interval. The regions' memory stays taken until the test ends. */
static void use_up_failure(void)
{
	struct ibv_pd *pd = must_get(ibv_alloc_pd(host_context(&server_host)));
	static u8 byte;

	arm();
	while (knob("times"))
		ibv_reg_mr(pd, &byte, sizeof(byte), 0);
	disarm();
}

static unsigned int sweep_with(const char *name, bool (*step)(void))
{
	unsigned int nth = 0;
	bool worked;

	injector = name;
	do {
		doing("%s, allocation %u", name, ++nth);
		schedule_failure(nth);
		worked = step();
	} while (!knob("times"));
	if (!worked)
		fail("it failed though no allocation did");

	use_up_failure();
	return nth - 1;
}

static void sweep(bool (*step)(void))
{
	unsigned int objects = sweep_with("failslab", step);
	unsigned int pages = sweep_with("fail_page_alloc", step);

	fprintf(stderr, "# %u objects and %u pages were refused\n", objects, pages);
	if (!objects)
		fail("no allocation was made to fail");
}

static struct ibv_pd *pd;
static struct ibv_cq *cq;
static u8 memory[3 * 4096];

static void create_basics(void)
{
	pd = must_get(ibv_alloc_pd(host_context(&server_host)));
	cq = must_get(ibv_create_cq(pd->context, 1, NULL, NULL, 0));
}

/* Makes @call with the injector armed. */
#define ARMED(call) ({ arm(); typeof(call) result = (call); disarm(); result; })

static bool was_made(const void *object)
{
	return went_well(object ? 0 : -1);
}

static bool make_cq(void)
{
	struct ibv_cq *made = ARMED(ibv_create_cq(pd->context, 200, NULL, NULL, 0));
	bool worked = was_made(made) && went_well(ARMED(ibv_resize_cq(made, 400)));

	if (made)
		must(ibv_destroy_cq(made));
	return worked;
}

static bool make_srq(void)
{
	struct ibv_srq_init_attr attr = { .attr = { 100, 1, 0 } };
	struct ibv_srq *made = ARMED(ibv_create_srq(pd, &attr));
	bool worked = was_made(made) &&
		      went_well(ARMED(ibv_modify_srq(made, &(struct ibv_srq_attr){ .max_wr = 400 },
						     IBV_SRQ_MAX_WR)));

	if (made)
		must(ibv_destroy_srq(made));
	return worked;
}

static bool make_qp(void)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .cap = { 100, 100, 1, 1, 0 }, .qp_type = IBV_QPT_RC,
	};
	struct ibv_qp *made = ARMED(ibv_create_qp(pd, &attr));

	if (made)
		must(ibv_destroy_qp(made));
	return was_made(made);
}

static bool make_region(void)
{
	struct ibv_mr *made = ARMED(ibv_reg_mr(pd, memory, 1, 0));
	bool worked = was_made(made) &&
		      went_well(ARMED(ibv_rereg_mr(made, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
						   memory, sizeof(memory), 0)));

	if (made)
		must(ibv_dereg_mr(made));
	return worked;
}

static bool make_on_demand_region(void)
{
	struct ibv_mr *made = ARMED(ibv_reg_mr(pd, memory, 1, IBV_ACCESS_ON_DEMAND));

	if (made)
		must(ibv_dereg_mr(made));
	return was_made(made);
}

static bool make_window(void)
{
	struct ibv_mw *made = ARMED(ibv_alloc_mw(pd, IBV_MW_TYPE_2));

	if (made)
		must(ibv_dealloc_mw(made));
	return was_made(made);
}

TEST_F_TIMEOUT(pair, objects, TEST_LIMIT)
{
	create_basics();
	sweep(make_cq);
	sweep(make_srq);
	sweep(make_qp);
	sweep(make_region);
	sweep(make_on_demand_region);
	sweep(make_window);
}

static bool make_link(void)
{
	bool worked;

	host_enter(&server_host);
	worked = !ARMED(system("rdma link add spare type weft netdev lo 2>/dev/null"));
	if (worked != !access("/sys/class/infiniband/spare", F_OK))
		fail("the link is %s", worked ? "missing" : "there, though adding it failed");
	if (worked)
		host_run(&server_host, "rdma link delete spare");
	return worked;
}

/* An allocation counts if weft is among this many of its callers. */
static void set_depth(long depth)
{
	injector = "failslab";
	set_knob("stacktrace-depth", depth);
	injector = "fail_page_alloc";
	set_knob("stacktrace-depth", depth);
}

/* Further down are the core's hundreds of files in sysfs. */
TEST_F_TIMEOUT(pair, links, TEST_LIMIT)
{
	set_depth(7);
	sweep(make_link);
	set_depth(32);
}

static bool make_listener(void)
{
	struct listener listener;
	bool worked;

	listener_bind(&listener, &server_host, AF_INET);
	worked = went_well(ARMED(rdma_listen(listener.id, 1)));
	listener_close(&listener);
	return worked;
}

TEST_F_TIMEOUT(pair, listening, TEST_LIMIT)
{
	sweep(make_listener);
}

/* Accepts each request, as the client may ask twice, until the client has an outcome. */
static bool see_through(struct listener *listener)
{
	struct wait wait = {};
	bool accepted = false;

	while (!is_readable(client->events->fd)) {
		keep_waiting(&wait, "the connection to be made or to fail");
		if (!is_readable(listener->events->fd))
			continue;
		disarm();
		end_close(server);
		end_take_request(server, listener);
		arm();
		accepted = went_well(rdma_accept(server->id, &server->offer));
	}
	return next_cm_event(client->events).type == RDMA_CM_EVENT_ESTABLISHED && accepted;
}

static bool connect_by_cm(void)
{
	struct listener listener;
	bool worked;

	listener_open(&listener, &server_host, AF_INET);
	end_resolve(client, listener.address);
	arm();
	worked = went_well(rdma_connect(client->id, &client->offer)) && see_through(&listener);
	disarm();
	if (worked)
		barrier(client, server);
	end_close(client);
	end_close(server);
	listener_close(&listener);
	return worked;
}

TEST_F_TIMEOUT(pair, connecting, TEST_LIMIT)
{
	/* Less than the wait for a reply, which must not be what ends an attempt. */
	set_patience(5);
	sweep(connect_by_cm);
}

static bool answer_second_request(struct peer *peer)
{
	struct wait wait = {};
	u8 byte;

	while (!is_readable(peer->weft.events->fd)) {
		keep_waiting(&wait, "the connection to be made or to fail");
		if (peer->fd < 0 && is_readable(peer->listening))
			peer->fd = must_open(accept(peer->listening, NULL, NULL));
		if (peer->fd >= 0 && recv(peer->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 1) {
			peer_read_request(peer);
			peer_queue_greeting(peer);
			peer_flush(peer);
			break;
		}
	}
	return next_cm_event(peer->weft.events).type == RDMA_CM_EVENT_ESTABLISHED;
}

/* The peer knows only revision 1, and hangs up on any other. */
static bool connect_at_the_second_try(void)
{
	struct peer *peer = peer_create(WEFT_INITIATES);
	struct end *weft = &peer->weft;
	bool worked;

	peer->greeting = (struct greeting){ .key = MPA_REPLY_KEY, .revision = 1 };
	peer_await_request(peer);
	arm();
	peer_hang_up(peer);
	worked = answer_second_request(peer);
	disarm();
	if (worked)
		peer_serve(peer, 100);
	end_close(weft);
	peer_destroy(peer);
	return worked;
}

TEST_F_TIMEOUT(pair, asking_again, TEST_LIMIT)
{
	sweep(connect_at_the_second_try);
}

static bool move(struct end *end, enum ibv_qp_state state, struct end *peer)
{
	struct command command = move_command(end->id->qp->handle, state, peer->id->qp->qp_num);

	return went_well(try_command(end->id->verbs, command, NULL));
}

/* Once both are ready, a failure may only cost another dial. */
static bool connect_directly(void)
{
	bool worked;

	pair_init_local(&pair);
	end_resolve(client, host_address(&server_host, AF_INET, fresh_port()));
	end_resolve(server, host_address(&server_host, AF_INET, fresh_port()));
	post_recv(server, 1, NO_BUFFER);
	arm();
	worked = move(server, IBV_QPS_RTR, client) && move(client, IBV_QPS_RTR, server) &&
		 move(client, IBV_QPS_RTS, server);
	if (worked) {
		post_send(client, 2, NO_BUFFER);
		expect_done(client, 2, IBV_WR_SEND);
	}
	disarm();
	if (worked)
		expect_received(server, 1, 0);
	end_close(client);
	end_close(server);
	return worked;
}

TEST_F_TIMEOUT(pair, the_rendezvous, TEST_LIMIT)
{
	sweep(connect_directly);
}

static struct buffer source, sink;

/* Here a failure may cost time, and nothing else. */
static bool move_data(void)
{
	for (size_t i = 0; i < DATA_OPCODES; i++) {
		arm();
		transfer(client, server, data_opcodes[i], source, sink);
		disarm();
		expect_only(sink, 0, source.data, source.size);
		fill_blank(sink);
	}
	return true;
}

TEST_F_TIMEOUT(pair, traffic, TEST_LIMIT)
{
	pair_connect(&pair);
	source = random_buffer(client->pd, 12 * KIB, ALL_RIGHTS);
	sink = blank_buffer(server->pd, source.size, ALL_RIGHTS);
	sweep(move_data);
}

TEST_HARNESS_MAIN
