// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * ledger [--scribble] [--may-fail] VOLUME BACKING
 *
 * Writes and reads VOLUME at random until SIGUSR1, and remembers what every
 * sector must hold, so that a lost or stale write shows as well as a damaged
 * one. At the end it checks BACKING, the file that the server keeps VOLUME in.
 * It prints a line whenever every thread has made progress.
 *
 * --scribble  One word of each sector keeps changing, in the buffers being
 *             written and in the server's pages being read.
 * --may-fail  A thread stops at its first I/O error, and that is no failure.
 */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "lib/check.h"

#define THREADS		6
#define SECTOR_SIZE	512
#define SECTOR_WORDS	(SECTOR_SIZE / sizeof(u64))
#define SCRIBBLED_WORD	0
/* Each thread has so many sectors to itself. */
#define SECTORS		1024
#define MAX_RUN_SHIFT	9
#define ROUNDS_A_LINE	2

struct sector {
	u64 word[SECTOR_WORDS];
};

/* The sectors of one request. */
struct run {
	u32 first, count;
};

struct writer {
	pthread_t thread;
	unsigned int seed;
	u32 base;
	struct sector *buffer;
	u64 stamp;
	/* The stamp of each sector's last acknowledged write, or 0. */
	u64 acknowledged[SECTORS];
	/* A write that failed may have reached any of its sectors. */
	struct run in_doubt;
	atomic_uint rounds;
};

static struct writer writers[THREADS];
static struct sector *backing;
static int volume, scribble, may_fail;
static atomic_bool stopping;

static u64 word_of(u64 stamp, u32 sector, u32 word)
{
	return stamp * 0x9e3779b97f4a7c15 + sector * SECTOR_WORDS + word;
}

static bool holds(const struct sector *data, u32 sector, u64 stamp)
{
	for (u32 i = SCRIBBLED_WORD + 1; i < SECTOR_WORDS; i++)
		if (data->word[i] != word_of(stamp, sector, i))
			return false;
	return true;
}

static void verify(const struct writer *writer, const struct sector *data, struct run run,
		   const char *place)
{
	for (u32 i = run.first; i < run.first + run.count; i++, data++) {
		bool in_doubt = i - writer->in_doubt.first < writer->in_doubt.count;
		u32 sector = writer->base + i;

		if (writer->acknowledged[i] && !holds(data, sector, writer->acknowledged[i]) &&
		    !(in_doubt && holds(data, sector, writer->stamp)))
			fail("sector %u of the %s is not as last written", sector, place);
	}
}

/* Short runs are as likely as long ones. */
static struct run pick_run(struct writer *writer)
{
	u32 limit = 1 << rand_r(&writer->seed) % (MAX_RUN_SHIFT + 1);
	u32 count = limit - rand_r(&writer->seed) % limit / 2;

	return (struct run){ rand_r(&writer->seed) % (SECTORS - count + 1), count };
}

static bool transfer(struct writer *writer, struct run run, bool writing)
{
	off_t offset = (off_t)(writer->base + run.first) * SECTOR_SIZE;
	ssize_t size = run.count * SECTOR_SIZE;
	ssize_t done = writing ? pwrite(volume, writer->buffer, size, offset) :
				 pread(volume, writer->buffer, size, offset);

	if (done != size && !may_fail)
		fail("a %s gave %zd of %zd bytes: %m", writing ? "write" : "read", done, size);
	return done == size;
}

static bool write_run(struct writer *writer, struct run run)
{
	writer->stamp++;
	for (u32 i = 0; i < run.count; i++)
		for (u32 j = 0; j < SECTOR_WORDS; j++)
			writer->buffer[i].word[j] =
				word_of(writer->stamp, writer->base + run.first + i, j);
	if (!transfer(writer, run, true)) {
		writer->in_doubt = run;
		return false;
	}
	for (u32 i = 0; i < run.count; i++)
		writer->acknowledged[run.first + i] = writer->stamp;
	return true;
}

static bool read_run(struct writer *writer, struct run run)
{
	memset(writer->buffer, 0, run.count * SECTOR_SIZE);
	if (!transfer(writer, run, false))
		return false;
	verify(writer, writer->buffer, run, "volume");
	return true;
}

static void *work(void *argument)
{
	struct writer *writer = argument;

	while (!stopping && write_run(writer, pick_run(writer)) &&
	       read_run(writer, pick_run(writer)))
		writer->rounds++;
	return NULL;
}

static void scribble_once(void)
{
	for (struct writer *writer = writers; writer < writers + THREADS; writer++) {
		for (u32 i = 0; i < SECTORS; i++) {
			writer->buffer[i].word[SCRIBBLED_WORD]++;
			backing[writer->base + i].word[SCRIBBLED_WORD]++;
		}
	}
}

static void report_progress(void)
{
	static unsigned int reported[THREADS];

	for (int i = 0; i < THREADS; i++)
		if (writers[i].rounds < reported[i] + ROUNDS_A_LINE)
			return;
	for (int i = 0; i < THREADS; i++)
		reported[i] = writers[i].rounds;
	dprintf(STDOUT_FILENO, "progress\n");
}

static void stop(int)
{
	stopping = true;
}

static void start_writer(int index)
{
	struct writer *writer = &writers[index];
	struct timespec now;

	writer->seed = index;
	writer->base = index * SECTORS;
	writer->buffer = must_get(aligned_alloc(getpagesize(), SECTORS * SECTOR_SIZE));
	/* What an earlier run left must not pass for this one's. */
	clock_gettime(CLOCK_MONOTONIC, &now);
	writer->stamp = now.tv_sec * 1000000000ULL + now.tv_nsec;
	must(pthread_create(&writer->thread, NULL, work, writer));
}

int main(int argc, char **argv)
{
	const struct option options[] = {
		{ "scribble", no_argument, &scribble, 1 },
		{ "may-fail", no_argument, &may_fail, 1 },
		{},
	};
	int option;

	do {
		option = getopt_long(argc, argv, "", options, NULL);
	} while (!option);
	if (option != -1 || argc - optind != 2)
		fail("usage: ledger [--scribble] [--may-fail] VOLUME BACKING");

	volume = must_open(open(argv[optind], O_RDWR | O_DIRECT));
	backing = mmap(NULL, THREADS * SECTORS * SECTOR_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
		       must_open(open(argv[optind + 1], O_RDWR)), 0);
	must(backing == MAP_FAILED ? -1 : 0);
	signal(SIGUSR1, stop);

	for (int i = 0; i < THREADS; i++)
		start_writer(i);
	while (!stopping) {
		if (scribble)
			scribble_once();
		else
			usleep(20000);
		report_progress();
	}
	for (struct writer *writer = writers; writer < writers + THREADS; writer++) {
		must(pthread_join(writer->thread, NULL));
		verify(writer, backing + writer->base, (struct run){ 0, SECTORS }, "backing file");
	}
	return 0;
}
