// SPDX-License-Identifier: GPL-2.0
/* Where the area goes, what it costs, and what happens when the program takes it. */
#include <sys/personality.h>
#include <sys/resource.h>

#include "harness.h"
#include "hold.h"
#include "load.h"
#include "vunwind_slot.h"

#define PATTERN 0x5a

static bool holds_pattern(const char *bytes, size_t size)
{
	return bytes[0] == PATTERN && !memcmp(bytes, bytes + 1, size - 1);
}

static char *map_pattern(void *addr, size_t size)
{
	char *p = mmap(addr, size, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | (addr ? MAP_FIXED : 0), -1, 0);

	CHECK(p != MAP_FAILED);
	return memset(p, PATTERN, size);
}

/* As an allocator finds room for an aligned block: map, unmap, map at that address. */
TEST(stays_out_of_the_programs_holes)
{
	const size_t size = 256 << 20;
	struct perf_event_attr attr;
	struct sampler s;
	char *hole;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	hole = map_anon(size);
	ASSERT_EQ(0, munmap(hole, size));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
	EXPECT_EQ(hole, map_anon(size));
}

TEST(leaves_rlimit_as_to_the_program)
{
	const size_t room = 128 << 20;
	struct rlimit limit = { .rlim_max = RLIM_INFINITY };
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	limit.rlim_cur = (read_field("/proc/self/status", "VmSize:") << 10) + room;
	ASSERT_EQ(0, setrlimit(RLIMIT_AS, &limit));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
	EXPECT_NE(NULL, map_anon(room));
	EXPECT_EQ(NULL, map_anon(PAGE));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
}

/* In a fresh program, which is small enough for the usual hard limit. */
TEST(leaves_rlimit_memlock_to_the_program)
{
	struct perf_event_attr attr;
	pid_t pid = spawn_stopped(exec_subject, "mlockall");
	struct sampler s;

	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	ASSERT_EQ(0, sampler_open(&s, &attr, pid, -1));
	sampler_enable(&s);
	kill(pid, SIGCONT);
	EXPECT_EQ(0, reap(pid));
}

#define STACK_LIMIT (256L << 20)

/* Without randomness, the room above the first mmap() is just what the stack may use. */
static void exec_with_large_stack(void *unused)
{
	struct rlimit limit = { STACK_LIMIT, STACK_LIMIT };

	CHECK(!setrlimit(RLIMIT_STACK, &limit) && personality(ADDR_NO_RANDOMIZE) != -1);
	exec_subject("grow");
}

TEST(leaves_the_stack_its_room)
{
	EXPECT_EQ(0, reap(spawn(exec_with_large_stack, NULL)));
}

static void exec_with_personality(void *persona)
{
	CHECK(personality((long)persona) != -1);
	exec_subject("sample");
}

TEST(fits_in_each_layout)
{
	EXPECT_EQ(0, reap(spawn(exec_with_personality, (void *)ADDR_NO_RANDOMIZE)));
	EXPECT_EQ(0, reap(spawn(exec_with_personality, (void *)ADDR_COMPAT_LAYOUT)));
}

/* Each of these takes a mapping away, and returns memory that must stay as it is. */
static char *unmap(char *start, size_t size)
{
	CHECK(!munmap(start, size));
	return NULL;
}

static char *unmap_a_page(char *start, size_t size)
{
	return unmap(start + 12 * PAGE, PAGE);
}

static char *map_over(char *start, size_t size)
{
	return map_pattern(start, size);
}

static char *move(char *start, size_t size)
{
	CHECK(mremap(start, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, map_anon(size)) !=
	      MAP_FAILED);
	return NULL;
}

static char *protect(char *start, size_t size)
{
	CHECK(!mprotect(start, size, PROT_READ));
	return NULL;
}

FIXTURE(taken) {};

FIXTURE_VARIANT(taken) {
	const char *mapping;
	char *(*take)(char *start, size_t size);
	bool ends_upcalls;
};

FIXTURE_VARIANT_ADD(taken, area_unmapped) { "[unwind]", unmap };
FIXTURE_VARIANT_ADD(taken, area_split) { "[unwind]", unmap_a_page };
FIXTURE_VARIANT_ADD(taken, area_mapped_over) { "[unwind]", map_over };
FIXTURE_VARIANT_ADD(taken, area_moved) { "[unwind]", move };
FIXTURE_VARIANT_ADD(taken, area_read_only) { "[unwind]", protect };
FIXTURE_VARIANT_ADD(taken, vdso_moved) { "[vdso]", move };
FIXTURE_VARIANT_ADD(taken, vdso_unmapped) { "[vdso]", unmap, true };
FIXTURE_VARIANT_ADD(taken, vdso_mapped_over) { "[vdso]", map_over, true };

FIXTURE_SETUP(taken) {}
FIXTURE_TEARDOWN(taken) {}

TEST_F(taken, in_flight)
{
	struct hold *h = hold_new();
	char *start, *data;
	size_t size;

	hold_thread(h);
	size = find_mapping(variant->mapping, &start);
	ASSERT_LT(0, size);
	data = variant->take(start, size);
	EXPECT_EQ(0, hold_finish(h));
	EXPECT_TRUE(h->resumed);
	EXPECT_TRUE(!data || holds_pattern(data, size));
	EXPECT_DELIVERED(&h->sampler);
	EXPECT_EQ(variant->ends_upcalls, sampler_count(&h->sampler, UNWIND_UPCALL_NO_VDSO));
	if (!variant->ends_upcalls)
		EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
}

LOAD_FIXTURE();

TEST_UNDER_LOAD(area_mapped_over_again_and_again)
{
	const size_t size = 16 * PAGE;
	int taken = 0;

	start_thread(provoke_for_ever, NULL);
	while (another_round()) {
		struct unwind_upcall_info info = upcall_info();
		char *data;

		provoke();
		if (!info.area_addr)
			continue;
		/* The first slot's stack and registers. The rest becomes the program's. */
		data = map_pattern((void *)info.area_addr, size);
		provoke();
		CHECK(holds_pattern(data, size));
		CHECK(!munmap(data + PAGE, info.area_size - PAGE));
		taken++;
	}
	CHECK(taken);
}

static int touch(struct unwind_upcall_context *ctx)
{
	store(*(char *)ctx->arg, 0);
	return UNWIND_UPCALL_DECLINED;
}

/* Even after the program has read it. */
TEST(guard_page_stops_an_upcall)
{
	struct unwind_upcall_area area = { .size = sizeof(area) };
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area));
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	ASSERT_LT(0, add_callback(touch, (void *)(area.addr + PAGE)));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
	ASSERT_LT(0, add_callback(touch, (void *)area.addr));
	EXPECT_TRUE(sample_call(&s, 2, trigger, NULL)->misc & UNWIND_UPCALL_MISC_GAP);
	EXPECT_EQ(0, load(*(char *)area.addr));
	EXPECT_TRUE(sample_call(&s, 2, trigger, NULL)->misc & UNWIND_UPCALL_MISC_GAP);
}

static void read_each_page(const char *start, size_t size)
{
	for (size_t at = 0; at < size; at += PAGE)
		load(start[at]);
}

/* As a conservative collector or a leak checker does. */
TEST(all_of_it_can_be_read_at_no_cost)
{
	struct perf_event_attr attr;
	struct sampler s;
	__u64 resident;
	char *start;
	size_t size;

	attr_trigger(&attr);
	attr.sample_max_stack = UNWIND_UPCALL_MAX_DEPTH;
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
	resident = upcall_info().area_resident;
	size = find_mapping("[unwind]", &start);
	read_each_page(start, size);
	EXPECT_GE(resident, upcall_info().area_resident);
	/* This walk writes to pages that were read as blank. */
	EXPECT_WHOLE(sample_call(&s, 3000, trigger, NULL), 3000);
}

TEST(it_can_still_be_read_just_after_it_has_gone)
{
	struct perf_event_attr attr;
	char *start, *again;
	struct sampler s;
	size_t size;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
	size = find_mapping("[unwind]", &start);
	sampler_close(&s);
	ASSERT_TRUE(await(!find_mapping("[unwind]", &again)));
	read_each_page(start, size);

	/* The first page of its first slot is blank now. */
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 2, trigger, NULL), 2);
	sampler_close(&s);
	EXPECT_TRUE(await(!find_mapping("[unwind]", &again)));
}

static void *slot_on[2];
static int turn, handovers;

static int note_slot(struct unwind_upcall_context *ctx)
{
	store(slot_on[load(turn) % 2], slot_of(ctx));
	return UNWIND_UPCALL_DECLINED;
}

#define NR_HANDOVERS 200

static void take_turns_on(void *cpu)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	CHECK(!pin_to_cpu((long)cpu) && !sampler_start(&s, &attr));
	for (int mine = (int)(long)cpu; mine < NR_HANDOVERS; mine += 2) {
		while (load(turn) != mine)
			compiler_barrier();
		CHECK(stack_has_depth(sample_call(&s, 2, trigger, NULL), 2));
		handovers += slot_on[0] == slot_on[1];
		increment(turn);
	}
}

/* They never collide, and still must not pass one slot back and forth. */
TEST(busy_cpus_get_a_slot_each)
{
	pthread_t other;

	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	ASSERT_LT(0, add_callback(note_slot, NULL));
	other = start_thread(take_turns_on, (void *)1);
	take_turns_on(NULL);
	pthread_join(other, NULL);
	EXPECT_GT(NR_HANDOVERS / 2, handovers);
	EXPECT_EQ(NR_HANDOVERS, upcall_info().stacks[UNWIND_UPCALL_ROOT]);
}

#define BIG_STACK	UNWIND_UPCALL_MAX_STACK
#define BIG_SLOTS	8

static void fill_area(void *unused)
{
	struct unwind_upcall_area area = {
		.size = sizeof(area), .nr_slots = BIG_SLOTS, .stack_size = BIG_STACK,
	};

	CHECK(!upcall_prctl(UNWIND_UPCALL_REGISTER_AREA, &area));
	for (int i = 0; i < BIG_SLOTS; i++)
		for (size_t at = PAGE; at <= BIG_STACK; at += PAGE)
			store(*(char *)(area.addr + i * (area.len / BIG_SLOTS) + at), 1);
	CHECK(upcall_info().area_resident == BIG_SLOTS * BIG_STACK);
	raise(SIGSTOP);
}

TEST(charged_to_the_cgroup_and_freed)
{
	const char *cgroup = cgroup_create();
	pid_t pid = spawn_stopped(fill_area, NULL);
	int status;

	ASSERT_EQ(0, write_number(cgroup_file("cgroup.procs"), pid));
	kill(pid, SIGCONT);
	ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));
	ASSERT_TRUE(WIFSTOPPED(status));
	EXPECT_LE(BIG_SLOTS * BIG_STACK, read_number(cgroup_file("memory.current")));

	kill(pid, SIGCONT);
	EXPECT_EQ(0, reap(pid));
	/* Each CPU keeps some charge in stock. */
	EXPECT_TRUE(await(read_number(cgroup_file("memory.current")) <
			  (1 << 20) + nr_cpus() * (256 << 10)));
	EXPECT_EQ(0, rmdir(cgroup));
}

#define NR_THREADS	2000
#define NR_TURNS	2
#define THREAD_STACK	(32UL << 10)

static pthread_barrier_t all_started;

static void *take_turns(void *unused)
{
	pthread_barrier_wait(&all_started);
	for (int i = 0; i < NR_TURNS; i++) {
		at_depth(10, call_getppid, NULL);
		sched_yield();
	}
	return NULL;
}

TEST(two_thousand_threads)
{
	char *stacks = map_anon(NR_THREADS * THREAD_STACK);
	static pthread_t threads[NR_THREADS];
	pthread_attr_t thread_attr;
	struct unwind_upcall_info info;
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	ASSERT_EQ(0, sampler_open(&s, &attr, -1, EACH_CPU));
	sampler_enable(&s);
	pthread_barrier_init(&all_started, NULL, NR_THREADS);
	pthread_attr_init(&thread_attr);
	for (int i = 0; i < NR_THREADS; i++) {
		pthread_attr_setstack(&thread_attr, stacks + i * THREAD_STACK, THREAD_STACK);
		ASSERT_EQ(0, pthread_create(&threads[i], &thread_attr, take_turns, NULL));
	}
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);

	info = upcall_info();
	TH_LOG("%llu of %d samples whole, %llu restarts, %llu KiB resident",
	       info.stacks[UNWIND_UPCALL_ROOT], NR_THREADS * NR_TURNS, info.restarted,
	       info.area_resident >> 10);
	EXPECT_LE(NR_THREADS * NR_TURNS * 999 / 1000, info.stacks[UNWIND_UPCALL_ROOT]);
	EXPECT_GT(8 << 20, info.area_resident);
}

TEST_HARNESS_MAIN
