// SPDX-License-Identifier: GPL-2.0
/* A tracer, and a core dump, show the program and never the upcall. */
#include <elf.h>
#include <sys/procfs.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "arch_ptrace.h"
#include "assembly.h"
#include "harness.h"
#include "hold.h"
#include "load.h"

static void get_regs(pid_t pid, struct user_regs_struct *regs)
{
	struct iovec iov = { regs, sizeof(*regs) };

	CHECK(!trace(GETREGSET, pid, NT_PRSTATUS, &iov));
}

static int wait_for_stop(pid_t pid, struct user_regs_struct *regs)
{
	int status;

	CHECK(waitpid(pid, &status, __WALL) == pid && WIFSTOPPED(status));
	get_regs(pid, regs);
	return WSTOPSIG(status);
}

static pid_t start_tracee(void (*fn)(void *))
{
	pid_t pid = spawn_stopped(fn, NULL);
	struct user_regs_struct regs;

	/* Only the tracee's upcalls count. */
	CHECK(!upcall_prctl(UNWIND_UPCALL_OPT_OUT, 1));
	CHECK(!trace(SEIZE, pid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL));
	wait_for_stop(pid, &regs);
	return pid;
}

/* The two take turns, and waking another emulated CPU for each is slow. */
static pid_t start_nearby(void (*fn)(void *))
{
	CHECK(!pin_to_cpu(sched_getcpu()));
	return start_tracee(fn);
}

LOAD_FIXTURE();

TEST_UNDER_LOAD(system_call_stops)
{
	static const int expected[] = { SYS_madvise, SYS_madvise, SYS_nanosleep, SYS_nanosleep };
	pid_t pid = start_nearby(provoke_for_ever);
	struct user_regs_struct regs;

	while (another_round()) {
		for (int i = 0; i < 4; i++) {
			CHECK(!trace(SYSCALL, pid));
			CHECK(wait_for_stop(pid, &regs) == (SIGTRAP | 0x80));
			CHECK(regs_call(&regs) == expected[i]);
			CHECK(i % 2 ? regs_return(&regs, 0) : regs_enter(&regs));
		}
	}
}

static __u64 single_step(pid_t pid)
{
	struct user_regs_struct regs;

	CHECK(!trace(SINGLESTEP, pid));
	CHECK(wait_for_stop(pid, &regs) == SIGTRAP);
	return regs_pc(&regs);
}

TEST_UNDER_LOAD(single_steps)
{
	pid_t pid = start_nearby(stepped);
	struct user_regs_struct regs;

	while (another_round()) {
		do {
			CHECK(!trace(SYSCALL, pid));
			wait_for_stop(pid, &regs);
		} while (regs_call(&regs) != SYS_getpid || !regs_return(&regs, pid));
		for (const __u64 *step = steps; step < steps_end; step++)
			CHECK(single_step(pid) == *step);
	}
}

static void check_regs_are_the_programs(const struct user_regs_struct *regs)
{
	char *stack;
	size_t size = find_mapping("[stack]", &stack);

	CHECK(regs_pc(regs) >= (__u64)__executable_start && regs_pc(regs) < (__u64)etext);
	CHECK(regs_sp(regs) - (__u64)stack < size);
}

static void stop_then_provoke(void *unused)
{
	raw_syscall(SYS_kill, getpid(), SIGUSR1);
	provoke_for_ever(NULL);
}

/* Every walk reads the return address of provoke_for_ever(), and the program never. */
TEST_UNDER_LOAD(interrupts_and_watchpoints)
{
	pid_t pid = start_tracee(stop_then_provoke);
	struct user_regs_struct regs;
	siginfo_t info;

	CHECK(!trace(CONT, pid) && wait_for_stop(pid, &regs) == SIGUSR1);
	while (single_step(pid) != (__u64)provoke_for_ever)
		;
	get_regs(pid, &regs);
	watch_return_address(pid, &regs);
	while (another_round()) {
		CHECK(!trace(CONT, pid));
		sleep_ms(1);
		CHECK(!trace(INTERRUPT, pid) && wait_for_stop(pid, &regs));
		CHECK(!trace(GETSIGINFO, pid, 0, &info) && info.si_code >> 8 == PTRACE_EVENT_STOP);
		check_watch_unhit(pid);
		check_regs_are_the_programs(&regs);
	}
}

static bool in_trigger(__u64 ip)
{
	return ip >= (__u64)__start_frame_trigger && ip < (__u64)__stop_frame_trigger;
}

TEST(attach_in_flight)
{
	struct hold *h = hold_new();
	struct user_regs_struct regs;

	hold_child(h);
	ASSERT_EQ(0, trace(SEIZE, h->tid));
	ASSERT_EQ(0, trace(INTERRUPT, h->tid));
	sleep_ms(20);
	hold_release(h);
	wait_for_stop(h->tid, &regs);
	EXPECT_TRUE(in_trigger(regs_pc(&regs)));
	ASSERT_EQ(0, trace(DETACH, h->tid));
	EXPECT_EQ(0, hold_finish(h));
	EXPECT_WHOLE(sampler_last(&h->sampler), HOLD_DEPTH);
}

static void dump_with_thread_in_flight(void *arg)
{
	struct rlimit unlimited = { RLIM_INFINITY, RLIM_INFINITY };
	struct hold *h = arg;

	CHECK(!setrlimit(RLIMIT_CORE, &unlimited));
	CHECK(!write_text("/proc/self/coredump_filter", "0"));
	hold_thread(h);
	h->arg = (void *)upcall_info().area_addr;
	abort();
}

/* The saved instruction pointer of thread @tid, in a core file's notes. */
static __u64 core_ip(const char *notes, size_t size, pid_t tid)
{
	for (const char *at = notes; at < notes + size;) {
		const Elf64_Nhdr *note = (const void *)at;
		const char *desc = at + sizeof(*note) + ((note->n_namesz + 3) & ~3);
		struct user_regs_struct regs;
		struct elf_prstatus status;

		at = desc + ((note->n_descsz + 3) & ~3);
		if (note->n_type != NT_PRSTATUS)
			continue;
		memcpy(&status, desc, sizeof(status));
		memcpy(&regs, status.pr_reg, sizeof(regs));
		if (status.pr_pid == tid)
			return regs_pc(&regs);
	}
	return 0;
}

TEST(core_dump_in_flight)
{
	struct hold *h = hold_new();
	const Elf64_Phdr *phdr;
	const Elf64_Ehdr *ehdr;
	char pattern[128];
	const char *core;

	read_text("/proc/sys/kernel/core_pattern", pattern, sizeof(pattern));
	if (strcmp(pattern, "core\n") != 0 || read_number("/proc/sys/kernel/core_uses_pid"))
		SKIP(return, "needs core dumps to be named core");
	enter_scratch();
	ASSERT_EQ(SIGABRT | 0x80, reap(spawn(dump_with_thread_in_flight, h)));

	core = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE, open("core", O_RDONLY), 0);
	ASSERT_NE(MAP_FAILED, core);
	ehdr = (const void *)core;
	phdr = (const void *)(core + ehdr->e_phoff);
	ASSERT_EQ(PT_NOTE, phdr->p_type);
	EXPECT_TRUE(in_trigger(core_ip(core + phdr->p_offset, phdr->p_filesz, h->tid)));
	for (int i = 0; i < ehdr->e_phnum; i++)
		if (phdr[i].p_vaddr == (__u64)h->arg)
			EXPECT_EQ(0, phdr[i].p_filesz);
}

TEST_HARNESS_MAIN
