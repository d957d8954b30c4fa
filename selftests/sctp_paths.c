// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Associations between weft ends. sctp_paths_test.sh gives each interface a
 * second address of each family.
 */
#include "lib/fixture.h"
#include "lib/sweep.h"

#define FILTER(rule) "nft 'add table inet cut; " \
		     "add chain inet cut in { type filter hook input priority 0; }; " \
		     "add rule inet cut in " rule "'"
#define NO_FILTER "nft flush ruleset"

#define CROWD(verb) "seq -f 'address " verb " 203.0.113.%g/32 dev client0' 40 | ip -batch -"

#define SSN_COUNT 65536
#define BURST 64

static const struct host client_spare = { "client", "198.51.100.1", "2001:db8:1::1" };
static const struct host server_spare = { "server", "198.51.100.2", "2001:db8:1::2" };

static void connect_to_wildcard(int family)
{
	union address wildcard = { .ipv6 = { .sin6_family = family } };
	struct listener listener;
	u16 port = fresh_port();

	host_run(&server_host, NO_FILTER);
	wildcard.ipv6.sin6_port = htons(port);
	must(try_listen(&listener, &server_host, wildcard));
	listener.address = host_address(&server_host, family, port);
	pair_request(&pair, &listener);
	pair_accept(&pair);
	listener_close(&listener);
}

/* The server hears nothing at its first address, nor from the client's. */
static void survive(int family, const char *cut)
{
	struct buffer message, inbox;

	connect_to_wildcard(family);
	message = random_buffer(client->pd, 8 * MIB, 0);
	inbox = blank_buffer(server->pd, message.size, ALL_RIGHTS);

	/* With no buffer for it, the message is still under way when the path goes. */
	post_send(client, 1, message);
	host_run(&server_host, cut);
	post_recv(server, 1, inbox);
	expect_received(server, 1, message.size);
	expect_done(client, 1, IBV_WR_SEND);
	expect_only(inbox, 0, message.data, message.size);
	sweep_mixed(&pair);
	host_run(&server_host, "nft list ruleset | grep -q 'packets [1-9]'");
	host_run(&server_host, NO_FILTER);
	expect_alive(&pair);
}

TEST_F(pair, survives_its_primary_path_over_ipv4)
{
	survive(AF_INET, FILTER("ip daddr 192.0.2.2 counter drop; "
				"add rule inet cut in ip saddr 192.0.2.1 drop"));
}

TEST_F(pair, survives_its_primary_path_over_ipv6)
{
	survive(AF_INET6, FILTER("ip6 daddr 2001:db8::2 counter drop; "
				 "add rule inet cut in ip6 saddr 2001:db8::1 drop"));
}

/* Whether @end's association has a path to @address, as /proc spells it. */
static bool has_path(struct end *end, const char *address)
{
	char line[1024], ports[32], *remote = NULL;
	FILE *file;

	snprintf(ports, sizeof(ports), "%u %5u ", ntohs(rdma_get_src_port(end->id)),
		 ntohs(rdma_get_dst_port(end->id)));
	host_enter(end->host);
	file = must_get(fopen("/proc/thread-self/net/sctp/assocs", "r"));
	while (!remote && fgets(line, sizeof(line), file))
		if (strstr(line, ports))
			remote = strstr(line, "<->");
	fclose(file);
	if (!remote)
		fail("the %s has no association with ports %s", end->host->name, ports);
	return strstr(remote, address);
}

TEST_F(pair, wildcard_listener_offers_every_address)
{
	connect_to_wildcard(AF_INET);
	EXPECT_TRUE(has_path(client, server_host.ipv4));
	EXPECT_TRUE(has_path(client, server_spare.ipv4));
}

TEST_F(pair, bound_listener_offers_one_and_a_client_all)
{
	pair_connect(&pair);
	EXPECT_TRUE(has_path(client, server_host.ipv4));
	EXPECT_FALSE(has_path(client, server_spare.ipv4));
	EXPECT_TRUE(has_path(server, client_host.ipv4));
	EXPECT_TRUE(has_path(server, client_spare.ipv4));
}

TEST_F(pair, many_ipv4_addresses_leave_room_for_ipv6_paths)
{
	host_run(&client_host, CROWD("add"));
	connect_to_wildcard(AF_INET6);
	host_run(&client_host, CROWD("delete"));
	EXPECT_TRUE(has_path(server, "2001:0db8:0000:0000:0000:0000:0000:0001"));
	EXPECT_TRUE(has_path(server, "2001:0db8:0001:0000:0000:0000:0000:0001"));
}

/* A time-out would be RDMA_CM_EVENT_UNREACHABLE. */
static void expect_refusal(const struct host *host_with_tcp, int family)
{
	struct listener listener;
	struct cm_event event;

	doing("TCP on the %s, family %d", host_with_tcp->name, family);
	bed_reset();
	host_configure(host_with_tcp, (struct settings){ .transport = "tcp" });
	listener_open(&listener, &server_host, family);
	end_resolve(client, listener.address);
	end_connect(client);
	event = expect_cm_event(client, RDMA_CM_EVENT_REJECTED);
	if (event.status != -ECONNREFUSED || is_readable(listener.events->fd))
		fail("the status is %d, or the listener heard of it", event.status);
	listener_close(&listener);
	pair_close(&pair);
}

TEST_F(pair, transports_differ)
{
	expect_refusal(&client_host, AF_INET);
	expect_refusal(&client_host, AF_INET6);
	expect_refusal(&server_host, AF_INET);
	expect_refusal(&server_host, AF_INET6);
}

/* The firewall answers as a host does that has never loaded SCTP. */
TEST_F(pair, server_has_no_sctp)
{
	host_run(&server_host, FILTER("ip protocol sctp reject with icmp type prot-unreachable"));
	expect_refusal(&server_host, AF_INET);
	host_run(&server_host, NO_FILTER);
}

TEST_F_TIMEOUT(pair, sequence_numbers_wrap, 600)
{
	struct buffer source, sink;

	host_run(&server_host, NO_FILTER);
	pair_connect(&pair);
	source = random_buffer(client->pd, SSN_COUNT + BURST, 0);
	sink = blank_buffer(server->pd, source.size, ALL_RIGHTS);
	for (size_t i = 0; i < source.size; i++) {
		post(client, (struct request){
			i, IBV_WR_RDMA_WRITE, slice(source, i, 1), slice(sink, i, 1),
			.unsignalled = (i + 1) % BURST,
		});
		if ((i + 1) % BURST == 0)
			expect_done(client, i, IBV_WR_RDMA_WRITE);
	}
	set_patience(60);
	barrier(client, server);
	expect_only(sink, 0, source.data, source.size);
}

TEST_HARNESS_MAIN
