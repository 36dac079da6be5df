// SPDX-License-Identifier: GPL-2.0
/* uprobes change code, registers and return addresses under the walker. */
#include <link.h>

#include "assembly.h"
#include "harness.h"
#include "load.h"

#define UPROBE_PMU	"/sys/bus/event_source/devices/uprobe/type"
#define UPROBE_RETURN	1

/* Turns an address in the program, which comes first, into an offset in its file. */
static int to_offset(struct dl_phdr_info *info, size_t size, void *arg)
{
	__u64 *addr = arg;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *phdr = &info->dlpi_phdr[i];
		__u64 within = *addr - info->dlpi_addr - phdr->p_vaddr;

		if (phdr->p_type == PT_LOAD && within < phdr->p_filesz) {
			*addr = phdr->p_offset + within;
			return 1;
		}
	}
	return -1;
}

static void attr_uprobe(struct perf_event_attr *attr, void *fn, __u64 config)
{
	attr_init(attr, read_number(UPROBE_PMU), config, 1);
	attr->uprobe_path = (__u64)"/proc/self/exe";
	attr->probe_offset = (__u64)fn;
	CHECK(dl_iterate_phdr(to_offset, &attr->probe_offset) == 1);
}

/* A probe that only counts. */
static int count_hits(void *fn, __u64 config)
{
	struct perf_event_attr attr;
	int fd;

	attr_uprobe(&attr, fn, config);
	attr_clear(&attr, ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT | ATTR_UNWIND_UPCALL);
	attr.sample_period = 0;
	attr.disabled = 0;
	fd = event_open(&attr, 0, -1);
	CHECK(fd >= 0);
	return fd;
}

static long hits(int fd)
{
	long count;

	CHECK(read(fd, &count, sizeof(count)) == sizeof(count));
	return count;
}

static void call_triple(void *unused)
{
	CHECK(triple(14) == 42);
}

TEST(sample_at_a_probe)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_uprobe(&attr, triple, 0);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (int i = 0; i < 3; i++) {
		EXPECT_WHOLE(sample_call(&s, 4, call_triple, NULL), 4);
		EXPECT_EQ(1, s.nr_samples);
		EXPECT_EQ(0, stack_find(sampler_last(&s), triple, (char *)triple + 5));
	}
}

/* Its upcall comes one instruction late, and must teach the rule for the probe too. */
TEST(replay_at_a_probe)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_uprobe(&attr, (void *)__start_frame_descend, 0);
	attr_set(&attr, ATTR_UNWIND_REPLAY);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	for (int i = 0; i < 3; i++)
		EXPECT_WHOLE(sample_call(&s, 1, spin, NULL), 1);
	EXPECT_EQ(1, s.nr_replayed);
	EXPECT_EQ((__u64)__start_frame_descend, sampler_last(&s)->ips[0]);
}

TEST(return_probes_are_seen_through)
{
	int fd = count_hits((void *)__start_frame_descend, UPROBE_RETURN);
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 5, trigger, NULL), 5);
	EXPECT_EQ(5, hits(fd));
}

static int calls;

static int call_probed_code(struct unwind_upcall_context *ctx)
{
	increment(calls);
	triple(1);
	return UNWIND_UPCALL_DECLINED;
}

TEST(no_hit_in_flight)
{
	int fd = count_hits(triple, 0);
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_LT(0, add_callback(call_probed_code, NULL));
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_LT(2, frame_index(sample_call(&s, 2, trigger, NULL), from_root));
	EXPECT_LT(0, calls);
	EXPECT_EQ(0, hits(fd));
	call_triple(NULL);
	EXPECT_EQ(1, hits(fd));
}

LOAD_FIXTURE();

TEST_UNDER_LOAD(probes_hit_once)
{
	int entries = count_hits(triple, 0), returns = count_hits(provoke, UPROBE_RETURN);
	long i;

	for (i = 0; another_round(); i++) {
		for (int j = 0; j < 10; j++)
			CHECK(triple(i + j) == 3 * (i + j));
		provoke();
	}
	CHECK(hits(entries) == 10 * i && hits(returns) == i);
}

TEST_HARNESS_MAIN
