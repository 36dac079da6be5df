// SPDX-License-Identifier: GPL-2.0
/* One thread writes to the cache and to another's stack while the kernel replays them. */
#include "harness.h"
#include "load.h"
#include "vunwind_slot.h"

#define DEPTH		12
#define KERNEL_ADDRESS	0xffffffff81000000

/* The parts of a cache: its generation, stack bounds and count of rows; and its entries. */
#define HEAD_WORDS	4
#define HEAD_SIZE	(16 << 10)

static struct {
	__u64 *cache;
	__u64 *stack;
	pid_t tid;
	long rounds;
} victim;

/* It never returns, so its callers' frames are free to be written to. */
static void run_victim(void *unused)
{
	store(victim.stack, (__u64 *)__builtin_dwarf_cfa() - 1);
	store(victim.tid, raw_syscall(SYS_gettid));
	for (;;) {
		spin(NULL);
		call_getppid(NULL);
		increment(victim.rounds);
	}
}

static void start_victim(void *unused)
{
	CHECK(!pin_to_cpu(0));
	at_depth(DEPTH, run_victim, NULL);
}

static __u64 junk(void)
{
	const __u64 values[] = {
		0, 1, -1ULL, KERNEL_ADDRESS, KERNEL_ADDRESS + 1, CONTEXT_DEFERRED + 1,
		(__u64)PERF_CONTEXT_KERNEL + 1, 1ULL << 47, (__u64)victim.stack,
		(__u64)random() << 33 ^ random(),
		/* Rules: by sp, by fp, the root; and by sp with the furthest save. */
		1ULL << 40 | random() % 64, 2ULL << 40 | 0xfeffffffff, 3ULL << 40 | 0xffffffff,
		1ULL << 40 | 0x80ULL << 32,
		/* An outline at the furthest place. */
		0xffff04ffffffffff,
	};

	return values[random() % ARRAY_SIZE(values)];
}

/* Makes a chain that is whole, and passes through @ret. */
static void plant(__u64 ret)
{
	__u64 *entry = victim.cache + HEAD_SIZE / 8 + (ret & 0x1ffe);

	store(entry[0], ret);
	store(entry[1], 1ULL << 40);
	store(victim.stack[0], ret);
	store(victim.stack[1], (__u64)__start_frame_from_root + ROOT_RETURN);
}

static void scribble(void)
{
	static __u64 *used[1024];
	size_t nr = 0;

	for (size_t i = HEAD_SIZE / 8; i < VUNWIND_DEFAULT_CACHE / 8; i++)
		if (victim.cache[i] && nr < ARRAY_SIZE(used))
			used[nr++] = &victim.cache[i];

	for (int i = 0; i < 4; i++) {
		switch (random() % 8) {
		case 0:
			store(victim.cache[1 + random() % (HEAD_WORDS - 1)], junk());
			break;
		case 1:
			store(victim.stack[random() % DEPTH], junk());
			break;
		case 2 ... 4:
			plant(junk());
			break;
		default:
			if (nr)
				store(*used[random() % nr], junk());
		}
	}
}

FIXTURE(scribble) {};
FIXTURE_VARIANT(scribble) { bool nmi; };
FIXTURE_SETUP(scribble) {}
FIXTURE_TEARDOWN(scribble) {}
FIXTURE_VARIANT_ADD(scribble, clock) { false };

static void __attribute__((__constructor__)) add_nmi(void)
{
	static const FIXTURE_VARIANT(scribble) nmi = { true };
	static struct __fixture_variant_metadata v = { "nmi", &nmi };

	if (!access(NMI_HOOK, F_OK))
		__register_fixture_variant(&_scribble_fixture_object, &v);
}

/* The sampler counts a record with a kernel address or a marker in it as malformed. */
TEST_F(scribble, recording_holds_only_user_addresses)
{
	struct unwind_upcall_area area = { .size = sizeof(area), .nr_slots = 1 };
	long wanted = 5 * load_upcalls(), replayed = 0, lies = 0, missed = 0;
	__u64 truth[DEPTH];
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area));
	victim.cache = (__u64 *)(area.addr + area.len - VUNWIND_DEFAULT_CACHE);
	start_thread(start_victim, NULL);
	ASSERT_EQ(0, pin_to_cpu(1));
	ASSERT_TRUE(await(load(victim.tid)));
	memcpy(truth, victim.stack, sizeof(truth));

	if (variant->nmi)
		attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, 1);
	else
		attr_clock(&attr);
	attr_set(&attr, ATTR_UNWIND_REPLAY);
	ASSERT_EQ(0, sampler_open(&s, &attr, victim.tid, -1));
	sampler_enable(&s);

	for (int round = 0; replayed < wanted || missed < wanted || !lies; round++) {
		/* Now and then let it recover: a cache of no generation is emptied. */
		if (round % 16 == 0) {
			memcpy(victim.stack, truth, sizeof(truth));
			store(victim.cache[0], 0);
		} else if (round % 16 > 6) {
			scribble();
		}
		if (variant->nmi)
			ASSERT_EQ(0, write_number(NMI_HOOK, 0));
		spin(NULL);

		sampler_drain(&s);
		ASSERT_EQ(0, s.nr_malformed);
		for (size_t i = 0; i < s.nr_samples; i++) {
			const struct stack *stack = s.samples[i].replayed;

			replayed += !!stack;
			missed += !stack;
			lies += stack && !stack_has_depth(stack, DEPTH);
		}
		sampler_forget(&s);
	}
	TH_LOG("%ld replayed, %ld of them false; %ld missed", replayed, lies, missed);
	store(victim.rounds, 0);
	EXPECT_TRUE(await(load(victim.rounds)));
}

TEST_HARNESS_MAIN
