// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* On-demand regions: nothing is pinned, and data follows the current mapping. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "lib/dv.h"
#include "lib/fixture.h"
#include "lib/frame.h"
#include "lib/trap.h"

#define RIGHTS (ALL_RIGHTS | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_ON_DEMAND)
#define PAGE ((size_t)getpagesize())
#define SIZE (300 * KIB)
#define FAULTS_PER_USER 32
#define PAGEMAP_SWAPPED_BIT 62

static u8 *map(void *where, size_t size, int protection)
{
	void *memory = mmap(where, size, protection,
			    MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED : 0), -1, 0);

	if (memory == MAP_FAILED)
		fail("mmap(): %m");
	return memory;
}

static struct buffer untouched(struct end *end, size_t size)
{
	return register_memory(end->pd, map(NULL, size, PROT_READ | PROT_WRITE), size, RIGHTS);
}

static size_t resident_pages(struct buffer buffer)
{
	unsigned char flags[buffer.size / PAGE];
	size_t count = 0;

	must(mincore(buffer.data, buffer.size, flags));
	for (size_t i = 0; i < sizeof(flags); i++)
		count += flags[i] & 1;
	return count;
}

static size_t swapped_pages(struct buffer buffer)
{
	int fd = must_open(open("/proc/self/pagemap", O_RDONLY));
	u64 entries[buffer.size / PAGE];
	size_t count = 0;

	if (pread(fd, entries, sizeof(entries), (uintptr_t)buffer.data / PAGE * sizeof(u64)) < 0)
		fail("reading the page map: %m");
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		count += entries[i] >> PAGEMAP_SWAPPED_BIT & 1;
	close(fd);
	return count;
}

static void expect_arrival(enum ibv_wr_opcode opcode, struct buffer sink)
{
	struct buffer source = random_buffer(client->pd, sink.size, ALL_RIGHTS);

	transfer(client, server, opcode, source, sink);
	expect_same(sink.data, source.data, sink.size);
	deregister(client->pd, source);
}

TEST_F(pair, every_operation_faults_at_both_ends)
{
	pair_connect(&pair);
	for (int i = 0; i < DATA_OPCODES; i++) {
		struct buffer source = untouched(client, SIZE), sink = untouched(server, SIZE);

		doing("%s", opcode_name(data_opcodes[i]));
		ASSERT_EQ(resident_pages(sink), 0);
		fill_random(source.data + SIZE / 3, SIZE / 3);
		transfer(client, server, data_opcodes[i], slice(source, 1, SIZE - 4),
			 slice(sink, 3, SIZE - 4));
		expect_same(sink.data + 3, source.data + 1, SIZE - 4);
	}
}

TEST_F(pair, one_key_covers_the_address_space)
{
	struct buffer all;

	pair_connect(&pair);
	all = register_memory(server->pd, NULL, SIZE_MAX, RIGHTS);
	for (int i = 0; i < DATA_OPCODES; i++)
		expect_arrival(data_opcodes[i], (struct buffer){
			map(NULL, SIZE, PROT_READ | PROT_WRITE), SIZE, all.lkey, all.rkey });
}

TEST_F(pair, atomics)
{
	struct buffer word, found;
	struct ibv_send_wr *bad;
	struct ibv_sge sge;

	pair_connect(&pair);
	word = untouched(server, PAGE);
	found = slice(untouched(client, PAGE), 0, sizeof(u64));
	sge = as_sge(found);
	for (u64 i = 0; i < 3; i++) {
		struct ibv_send_wr wr = {
			.wr_id = i, .sg_list = &sge, .num_sge = 1,
			.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .send_flags = IBV_SEND_SIGNALED,
			.wr.atomic = { (uintptr_t)word.data, 5, 0, word.rkey },
		};

		must(ibv_post_send(client->id->qp, &wr, &bad));
		expect_completion(client->send_cq, i, IBV_WC_SUCCESS);
		EXPECT_EQ(*(u64 *)found.data, 5 * i);
	}
	EXPECT_EQ(*(u64 *)word.data, 15);
}

TEST_F(pair, data_follows_the_mapping)
{
	struct buffer sink;
	u8 *moved, first;

	pair_connect(&pair);
	sink = untouched(server, SIZE);
	expect_arrival(IBV_WR_RDMA_WRITE, sink);

	must(munmap(sink.data, SIZE));
	map(sink.data, SIZE, PROT_READ | PROT_WRITE);
	expect_arrival(IBV_WR_RDMA_WRITE, sink);

	must(madvise(sink.data, SIZE, MADV_DONTNEED));
	expect_arrival(IBV_WR_RDMA_READ, sink);

	moved = mremap(sink.data, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED,
		       map(NULL, SIZE, PROT_NONE));
	ASSERT_NE(moved, MAP_FAILED);
	map(sink.data, SIZE, PROT_READ | PROT_WRITE);
	first = moved[0];
	memset(moved, first, SIZE);
	expect_arrival(IBV_WR_SEND, sink);
	expect_same(moved, moved + 1, SIZE - 1);
}

TEST_F(pair, a_child_keeps_its_own_copy)
{
	int go[2], status;
	struct buffer sink;
	pid_t child;

	pair_connect(&pair);
	sink = untouched(server, SIZE);
	memset(sink.data, 1, SIZE);
	must(pipe(go));
	child = must_open(fork());
	if (!child)
		_exit(read(go[0], &status, 1) != 1 || sink.data[0] != 1 ||
		      memcmp(sink.data, sink.data + 1, SIZE - 1));
	expect_arrival(IBV_WR_RDMA_WRITE, sink);
	ASSERT_EQ(write(go[1], "", 1), 1);
	ASSERT_EQ(waitpid(child, &status, 0), child);
	EXPECT_EQ(status, 0);
}

static void page_out(struct buffer buffer)
{
	struct wait wait = {};

	while (swapped_pages(buffer) < buffer.size / PAGE) {
		must(madvise(buffer.data, buffer.size, MADV_PAGEOUT));
		keep_waiting(&wait, "the pages to be swapped out");
	}
}

/* paging_test.sh has added swap space. */
TEST_F(pair, swapped_pages_come_back)
{
	struct buffer source, sink;
	static u8 expected[SIZE];

	pair_connect(&pair);
	source = untouched(client, SIZE);
	sink = untouched(server, SIZE);
	for (int i = 0; i < DATA_OPCODES; i++) {
		doing("%s", opcode_name(data_opcodes[i]));
		fill_random(source.data, SIZE);
		fill_random(sink.data, SIZE);
		memcpy(expected, sink.data, SIZE);
		memcpy(expected + 5, source.data + 5, SIZE - 10);
		page_out(source);
		page_out(sink);
		transfer(client, server, data_opcodes[i], slice(source, 5, SIZE - 10),
			 slice(sink, 5, SIZE - 10));
		expect_same(sink.data, expected, SIZE);
	}
}

TEST_F(pair, prefetch)
{
	struct buffer buffer;
	struct ibv_sge sge;

	pair_connect(&pair);
	buffer = untouched(server, 64 * PAGE);
	sge = as_sge(buffer);
	must(ibv_advise_mr(server->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE,
			   IBV_ADVISE_MR_FLAG_FLUSH, &sge, 1));
	EXPECT_EQ(resident_pages(buffer), 64);
	must(munmap(buffer.data, PAGE));
	EXPECT_EQ(ibv_advise_mr(server->pd, IBV_ADVISE_MR_ADVICE_PREFETCH,
				IBV_ADVISE_MR_FLAG_FLUSH, &sge, 1), EFAULT);
}

TEST_F(pair, a_read_only_address_fails_the_write)
{
	struct buffer sink;

	pair_connect(&pair);
	sink = untouched(server, SIZE);
	must(mprotect(sink.data, SIZE, PROT_READ));
	post_op(client, 1, IBV_WR_RDMA_WRITE, random_buffer(client->pd, SIZE, 0), sink);
	expect_completion(client->send_cq, 1, IBV_WC_REM_ACCESS_ERR);
	expect_broken(server, IBV_EVENT_QP_ACCESS_ERR);
	expect_broken(client, IBV_EVENT_QP_FATAL);
	EXPECT_EQ(sink.data[0], 0);
}

TEST_F(pair, a_kernel_address_fails_the_read)
{
	struct buffer all, sink;

	pair_connect(&pair);
	all = register_memory(server->pd, NULL, SIZE_MAX, RIGHTS);
	all.data = (u8 *)(UINTPTR_MAX << 31) + 16 * MIB;
	sink = blank_buffer(client->pd, PAGE, ALL_RIGHTS);
	post_op(client, 1, IBV_WR_RDMA_READ, sink, all);
	expect_completion(client->send_cq, 1, IBV_WC_REM_ACCESS_ERR);
	expect_broken(server, IBV_EVENT_QP_ACCESS_ERR);
	expect_broken(client, IBV_EVENT_QP_FATAL);
	expect_blank(sink);
}

TEST_F(pair, an_unmapped_source_fails_the_send)
{
	struct buffer source;

	pair_connect(&pair);
	source = untouched(client, PAGE);
	map(source.data, PAGE, PROT_NONE);
	post_send(client, 1, source);
	expect_completion(client->send_cq, 1, IBV_WC_LOC_PROT_ERR);
	expect_broken(client, IBV_EVENT_QP_FATAL);
	expect_broken(server, IBV_EVENT_QP_FATAL);
}

TEST_F(pair, a_good_entry_does_not_hide_a_bad_one_at_its_address)
{
	struct ibv_sge sges[2];
	struct buffer source;

	pair_connect(&pair);
	source = untouched(client, 2 * PAGE);
	map(source.data + PAGE, PAGE, PROT_NONE);
	sges[0] = as_sge(slice(source, PAGE - 1, 1));
	sges[1] = as_sge(slice(source, PAGE - 1, 2));
	post(client, (struct request){ 1, IBV_WR_SEND, .sges = sges, .sge_count = 2 });
	expect_completion(client->send_cq, 1, IBV_WC_LOC_PROT_ERR);
	expect_broken(client, IBV_EVENT_QP_FATAL);
	expect_broken(server, IBV_EVENT_QP_FATAL);
}

TEST_F(pair, with_recovery_a_bad_address_fails_only_its_request)
{
	struct buffer hole, local;

	pair_connect_with(&pair, WEFTDV_QP_RECOVERY);
	hole = untouched(server, SIZE);
	local = random_buffer(client->pd, SIZE, ALL_RIGHTS);
	map(hole.data + SIZE - PAGE, PAGE, PROT_NONE);
	/* The Write draws a NAK, and the Read's response ends with the E bit. */
	post_op(client, 1, IBV_WR_RDMA_WRITE, local, hole);
	recover_from(client, 1, IBV_WC_REM_ACCESS_ERR, TERM_BOUNDS);
	post_op(client, 2, IBV_WR_RDMA_READ, local, hole);
	recover_from(client, 2, IBV_WC_REM_ACCESS_ERR, TERM_READ_INVALID_STAG);
	expect_alive(&pair);
}

TEST_F(pair, a_blocked_fault_holds_up_only_its_connection)
{
	struct pair other;
	struct buffer sink;
	int faults;

	pair_connect(&pair);
	pair_open(&other);
	sink = untouched(server, PAGE);
	faults = trap_faults(sink);
	post_op(client, 1, IBV_WR_RDMA_WRITE, random_buffer(client->pd, 8, 0), sink);
	expect_done(client, 1, IBV_WR_RDMA_WRITE);
	wait_readable(faults, "the fault");

	expect_alive(&other);
	transfer(&other.client, &other.server, IBV_WR_SEND, untouched(&other.client, PAGE),
		 untouched(&other.server, PAGE));
	pair_close(&other);
	end_close(server);
	end_close(client);
	close(faults);
}

TEST_F(pair, faults_beyond_a_user_s_share_wait_their_turn)
{
	static struct pair pairs[FAULTS_PER_USER + 2];
	size_t size = ARRAY_SIZE(pairs) * PAGE;
	u8 *pages = map(NULL, size, PROT_READ | PROT_WRITE);
	int faults = trap_faults((struct buffer){ .data = pages, .size = size });
	struct uffd_msg message;

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct end *from = &pairs[i].client, *to = &pairs[i].server;

		pair_open(&pairs[i]);
		post_recv(to, i, register_memory(to->pd, pages + i * PAGE, PAGE, RIGHTS));
		post_send(from, i, random_buffer(from->pd, 8, 0));
		expect_done(from, i, IBV_WR_SEND);
	}
	for (int i = 0; i < FAULTS_PER_USER; i++)
		read_all(faults, &message, sizeof(message));
	settle();
	EXPECT_FALSE(is_readable(faults));

	close(faults);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		expect_received(&pairs[i].server, i, 8);
}

TEST_HARNESS_MAIN
