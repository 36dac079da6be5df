// SPDX-License-Identifier: GPL-2.0
/* What bpf_get_stack() gives with kernel.perf_event_upcall=3, and what that costs. */
#include <linux/bpf.h>
#include <sys/ioctl.h>

#include "assembly.h"
#include "harness.h"

#define MAX_FRAMES	32

FIXTURE(bpf) {
	__u64 *frames;
};

/* Runs a program at each getppid() of this thread. It leaves the stack in a shared array. */
FIXTURE_SETUP(bpf)
{
	union bpf_attr map = {
		.map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .max_entries = 1,
		.value_size = (MAX_FRAMES + 1) * sizeof(__u64), .map_flags = BPF_F_MMAPABLE,
	};
	int map_fd = raw_syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map)), event, prog;
	const struct bpf_insn insns[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_6, BPF_REG_1 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_current_pid_tgid },
		{ BPF_JMP32 | BPF_JNE | BPF_K, BPF_REG_0, .off = 6, .imm = getpid() },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_6 },
		{ BPF_LD | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_VALUE, .imm = map_fd },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, .imm = MAX_FRAMES * sizeof(__u64) },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_4, .imm = BPF_F_USER_STACK },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_stack },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = 1 },
		{ BPF_JMP | BPF_EXIT },
	};
	union bpf_attr load = {
		.prog_type = BPF_PROG_TYPE_TRACEPOINT, .insn_cnt = ARRAY_SIZE(insns),
		.insns = (__u64)insns, .license = (__u64)"GPL",
	};
	struct perf_event_attr attr;

	if (map_fd < 0 && access("/proc/sys/kernel/unprivileged_bpf_disabled", F_OK))
		SKIP(return, "needs CONFIG_BPF_SYSCALL");
	self->frames = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, map_fd, 0);
	ASSERT_NE(MAP_FAILED, self->frames);
	prog = raw_syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	ASSERT_LE(0, prog);

	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	attr_clear(&attr, ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT | ATTR_UNWIND_UPCALL);
	attr.sample_type = 0;
	attr.disabled = 0;
	event = event_open(&attr, 0, -1);
	ASSERT_EQ(0, ioctl(event, PERF_EVENT_IOC_SET_BPF, prog));
	ASSERT_EQ(0, write_number(SYSCTL_MODE, 3));
	at_depth(2 * MAX_FRAMES, spin, NULL);
}

FIXTURE_TEARDOWN(bpf) {}

/* The stack that the program got below at_depth(), in the form of an upcall's. */
static const struct stack *probe(const __u64 *frames, int depth, void (*fn)(void *))
{
	static __u64 ips[MAX_FRAMES];
	static struct stack stack = { .reason = UNWIND_UPCALL_ROOT, .ips = ips };

	at_depth(depth, fn, NULL);
	for (stack.nr = 0; frames[stack.nr]; stack.nr++)
		ips[stack.nr] = frames[stack.nr] - !!stack.nr;
	return &stack;
}

TEST_F(bpf, whole_once_a_path_is_seen)
{
	const size_t call_size = sizeof(ROOT_CALL_CODE) - 1;

	EXPECT_EQ(1, probe(self->frames, 5, call_getppid)->nr);
	for (int depth = 5; depth < 10; depth++)
		EXPECT_WHOLE(probe(self->frames, depth, call_getppid), depth);
	EXPECT_EQ(1, upcall_info().started);

	EXPECT_EQ(0, memcmp((char *)self->frames[11] - call_size, ROOT_CALL_CODE, call_size));
	EXPECT_EQ(MAX_FRAMES, probe(self->frames, 2 * MAX_FRAMES, call_getppid)->nr);
	EXPECT_EQ(1, upcall_info().started);
}

TEST_F(bpf, only_by_the_administrators_choice)
{
	probe(self->frames, 5, call_getppid);
	ASSERT_EQ(0, write_number(SYSCTL_MODE, 2));
	EXPECT_EQ(1, probe(self->frames, 5, call_getppid)->nr);
	ASSERT_TRUE(await(!upcall_info().area_addr));
}

TEST_F(bpf, respects_a_refusal)
{
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(1, probe(self->frames, 5, call_getppid)->nr);
	EXPECT_EQ(0, upcall_info().started);
}

TEST_F(bpf, lesson_writes_no_record)
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	probe(self->frames, 5, call_getppid);
	EXPECT_EQ(1, upcall_info().completed);
	EXPECT_EQ(0, sampler_drain(&s));
}

TEST_F(bpf, sample_joins_a_lesson)
{
	struct perf_event_attr attr;
	struct sampler s;

	ASSERT_EQ(0, attr_tracepoint(&attr, GETPPID));
	ASSERT_EQ(0, sampler_start(&s, &attr));
	EXPECT_WHOLE(sample_call(&s, 2 * MAX_FRAMES, call_getppid, NULL), 2 * MAX_FRAMES);
	EXPECT_DELIVERED(&s);
	EXPECT_EQ(1, upcall_info().completed);
}

TEST_F(bpf, rules_last_between_rare_probes)
{
	probe(self->frames, 5, call_getppid);
	sleep_ms(3500);
	EXPECT_WHOLE(probe(self->frames, 5, call_getppid), 5);
}

TEST_F(bpf, frame_pointers_from_where_the_rules_end)
{
	long long start = clock_ns(CLOCK_MONOTONIC), seconds;
	const struct stack *stack;

	for (int i = 0; i < 1000; i++)
		stack = probe(self->frames, 5, bare_outer);
	seconds = (clock_ns(CLOCK_MONOTONIC) - start) / (1000 * NSEC_PER_MSEC);

	EXPECT_EQ(1, frame_index(stack, call_getppid));
	EXPECT_EQ(2, frame_index(stack, bare));
	EXPECT_EQ(4, frame_index(stack, descend));
	/* That stack cannot be learnt, so the thread is not asked again and again. */
	EXPECT_GE(3 + seconds, upcall_info().started);
}

TEST_HARNESS_MAIN
