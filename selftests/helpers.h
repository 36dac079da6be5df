/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the selftests share: the sampler, code with a known stack, the prctl
 * and a few ways to look at the system. Calls return -errno on failure.
 *
 * musl has no unwind tables, so a stack is whole with both C libraries only
 * where it runs from our own code to from_root(). Hence raw_syscall().
 */
#ifndef SELFTESTS_UNWIND_UPCALL_HELPERS_H
#define SELFTESTS_UNWIND_UPCALL_HELPERS_H

#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>

#include "arch.h"
#include "sampler.h"

#define PAGE		4096UL
#define NSEC_PER_MSEC	1000000LL

/* The compiler leaves such a function, and calls to it, as written. */
#define OPAQUE __attribute__((__noipa__))
#define compiler_barrier() ({ asm volatile("" : : : "memory"); })
#define load(x) __atomic_load_n(&(x), __ATOMIC_SEQ_CST)
#define store(x, value) __atomic_store_n(&(x), value, __ATOMIC_SEQ_CST)
/* A plain store. An emulator may begin store()'s XCHG with a read, or miss its watchpoint. */
#define poke(x) ({ __atomic_store_n(&(x), 1, __ATOMIC_RELAXED); compiler_barrier(); })
#define increment(x) __atomic_add_fetch(&(x), 1, __ATOMIC_SEQ_CST)

/* Defines a function with a section of its own, so that its bounds are known. */
#define FRAME_SECTION(name) __section__("frame_" #name)
#define FRAME(name) (OPAQUE __attribute__((FRAME_SECTION(name))) name)
#define DECLARE_FRAME(name) extern const char __start_frame_##name[], __stop_frame_##name[]
/* The index of that function's innermost frame in a stack, or -1. */
#define frame_index(stack, name) stack_find(stack, __start_frame_##name, __stop_frame_##name)

/* workload.c, and the architecture's code.c */

long raw_syscall6(long nr, long a, long b, long c, long d, long e, long f);
#define __raw_syscall(nr, a, b, c, d, e, f, ...) \
	raw_syscall6(nr, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* A system call with unwind tables. It returns -errno and leaves errno alone. */
#define raw_syscall(...) __raw_syscall(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* Calls @fn from a frame whose table says that it is the outermost. */
void from_root(void (*fn)(void *), void *arg);
/* Calls @fn below from_root() and @depth frames of descend(), with no frame pointers. */
void at_depth(int depth, void (*fn)(void *), void *arg);
/* Whether the stack is whole, and ends in at_depth(@depth)'s frames exactly. */
bool stack_has_depth(const struct stack *stack, int depth);
/* Causes one sample of attr_trigger(), whose stack has come when it returns. */
void trigger(void *unused);
/* trigger(), with its return address at @sp for the moment. */
void trigger_with_sp(void *sp);
/* Calls getppid(), for the tracepoint GETPPID. */
void call_getppid(void *unused);
/* Burns some tens of microseconds. */
void spin(void *unused);
/* A read that the compiler cannot see to be bad. */
char read_byte(const void *addr);

#define GETPPID "syscalls/sys_enter_getppid"

extern __u64 trigger_page[];
DECLARE_FRAME(from_root);
DECLARE_FRAME(descend);
DECLARE_FRAME(trigger);
DECLARE_FRAME(call_getppid);
DECLARE_FRAME(spin);

/* system.c */

#define SYSCTL_MODE	"/proc/sys/kernel/perf_event_upcall"
#define SYSCTL_MAX_US	"/proc/sys/kernel/perf_event_upcall_max_us"
#define SYSCTL_MAX_KB	"/proc/sys/kernel/perf_event_upcall_max_kb"
#define LARGEST_MAX_US	10000000
#define SYSCTL_PARANOID	"/proc/sys/kernel/perf_event_paranoid"
#define SYSCTL_MAP_COUNT "/proc/sys/vm/max_map_count"
#define SYSCTL_YAMA	"/proc/sys/kernel/yama/ptrace_scope"
#define SYSCTL_SUID_DUMPABLE "/proc/sys/fs/suid_dumpable"

#define upcall_prctl(op, arg) raw_syscall(SYS_prctl, PR_UNWIND_UPCALL, op, arg)
/* This process's state and counters, and the system's. Both abort on failure. */
struct unwind_upcall_info upcall_info(void);
struct unwind_upcall_info upcall_system_info(void);
/* Registers a runtime that has only a callback. Returns its id. */
int add_callback(int (*callback)(struct unwind_upcall_context *), void *arg);

#define ASKED_FRAMES	128

/* A thread's stack, by UNWIND_UPCALL_THREAD_STACK. */
struct asked {
	struct unwind_upcall_stack request;
	struct stack stack;
	__u64 frames[ASKED_FRAMES];
};

int ask_for_stack(struct asked *asked, pid_t tid);

const char *reason_name(unsigned int reason);
/* The address of a cut reason's marker, or 0. */
__u64 reason_marker(unsigned int reason);
/* The address of a symbol that the vDSO exports, or 0. */
__u64 vdso_symbol(const char *name);
/* The vDSO's @index-th system call instruction; one of them asks for services. */
void *vdso_syscall_site(int index);
/* The first line of /proc/self/maps that holds @name. Returns its length, or 0. */
size_t find_mapping(const char *name, char **start);

/* Reads at most @size - 1 bytes and ends them with a zero. Returns how many. */
long read_text(const char *path, char *buf, size_t size);
int write_text(const char *path, const char *text);
long read_number(const char *path);
int write_number(const char *path, long value);
/* The number after the first @key in a file. */
long read_field(const char *path, const char *key);

/* Zeroed memory, private or shared with children; NULL on failure. */
void *map_anon(size_t size);
void *map_shared(size_t size);
int nr_cpus(void);
/* How many interrupts @cpu has taken for irq_work. */
long self_interrupts(int cpu);
/* Moves the calling thread to a CPU, counted modulo nr_cpus(). */
int pin_to_cpu(int cpu);
long long clock_ns(clockid_t clock);
void sleep_ms(long ms);
void fill_random(void *buf, size_t size);

/* Waits up to half a minute for a condition, and says whether it came. */
#define await(condition) ({						\
	long long __end = clock_ns(CLOCK_MONOTONIC) + 30000 * NSEC_PER_MSEC; \
	bool __met;							\
									\
	while (!(__met = (condition)) && clock_ns(CLOCK_MONOTONIC) < __end) \
		sleep_ms(1);						\
	__met;								\
})

/* process.c */

#define NOBODY 65534

#define trace(request, ...) raw_syscall(SYS_ptrace, PTRACE_##request, __VA_ARGS__)

/* For threads and children, where the harness's macros do not work. */
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
_Noreturn void check_failed(const char *file, int line, const char *what);

/* A child that runs @fn and exits with 0. */
pid_t spawn(void (*fn)(void *), void *arg);
/* The same, but it is stopped when this returns and runs after SIGCONT. */
pid_t spawn_stopped(void (*fn)(void *), void *arg);
/* Waits for a child to end, and returns its wait status. */
int reap(pid_t pid);
pthread_t start_thread(void (*fn)(void *), void *arg);
/* The path of a program that was built beside this one, until the next call. */
const char *tool_path(const char *name);
/* For spawn(): becomes subject.c's program, with @command as its argument. */
void exec_subject(void *command);
/* For spawn(): becomes the 32-bit program of the architecture's compat.S. */
void exec_compat(void *unused);
void become_nobody(void);
/* Keeps the kernel from writing to the rseq area that glibc gave this thread. */
void unregister_rseq(void);
/* Makes the current directory a tmpfs that only this process tree sees, once. */
void enter_scratch(void);
int copy_file(const char *from, const char *to, mode_t mode);
/* Makes a cgroup with the memory controller. Returns its path, for rmdir(). */
const char *cgroup_create(void);
/* The path of one of that group's files, until the next call. */
const char *cgroup_file(const char *name);

/* subject.c's system call has this stack: raw_syscall6(), its caller, at_depth(). */
#define SUBJECT_DEPTH	7
#define SUBJECT_FRAMES	(SUBJECT_DEPTH + 3)

#endif
