// SPDX-License-Identifier: GPL-2.0
/*
 * The program that tests execute. Its argument says what it does:
 *
 * getppid  one such system call, whose stack has SUBJECT_FRAMES frames
 * fresh    fails unless exec has cleared all that the prctl had set
 * sample   fails unless it can sample its own whole stack
 * pageout  the same, with its unwind tables out of memory
 * grow     the same, and then uses all the stack that its limit allows
 * mlockall fails unless it can lock all that it had before its getppid() was sampled
 * exit     nothing
 */
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "assembly.h"
#include "helpers.h"

static void check_fresh(void)
{
	struct unwind_upcall_info info = upcall_info();

	CHECK(!info.state && !info.area_addr && !info.nr_runtimes);
	CHECK(!info.started && !info.completed);
}

/* Keeps the tables off the pages of the strings that come before them. */
asm(".pushsection .rodata1, \"a\"\n"
"	.balign 4096\n"
"	.space 4096\n"
".popsection");

static bool evict_tables(void)
{
	void *page = (void *)((__u64)__GNU_EH_FRAME_HDR & -PAGE);
	unsigned char resident = 1;

	/* Only a page that is mapped can be paged out. */
	load(*(char *)page);
	raw_syscall(SYS_madvise, page, PAGE, MADV_PAGEOUT);
	raw_syscall(SYS_mincore, page, PAGE, &resident);
	return !resident;
}

static void evict_and_trigger(void *unused)
{
	CHECK(await(evict_tables()));
	trigger(NULL);
}

static void sample_self(void (*fn)(void *))
{
	struct perf_event_attr attr;
	struct sampler s;

	attr_trigger(&attr);
	CHECK(!sampler_start(&s, &attr));
	CHECK(stack_has_depth(sample_call(&s, SUBJECT_DEPTH, fn, NULL), SUBJECT_DEPTH));
}

static void grow_stack(void)
{
	struct rlimit limit;
	char *start;
	size_t size = find_mapping("[stack]", &start);

	sample_self(trigger);
	CHECK(!getrlimit(RLIMIT_STACK, &limit));
	store(*(start + size - limit.rlim_cur), 1);
	/* That could have gone into the area. */
	CHECK(find_mapping("[stack]", &start) == limit.rlim_cur);
}

static void lock_all(void)
{
	struct rlimit limit;

	become_nobody();
	limit.rlim_cur = read_field("/proc/self/status", "VmSize:") << 10;
	limit.rlim_max = limit.rlim_cur;
	CHECK(!setrlimit(RLIMIT_MEMLOCK, &limit));
	at_depth(SUBJECT_DEPTH, call_getppid, NULL);
	CHECK(upcall_info().area_addr && !mlockall(MCL_CURRENT));
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	if (!strcmp(argv[1], "getppid"))
		at_depth(SUBJECT_DEPTH, call_getppid, NULL);
	else if (!strcmp(argv[1], "fresh"))
		check_fresh();
	else if (!strcmp(argv[1], "sample"))
		sample_self(trigger);
	else if (!strcmp(argv[1], "pageout"))
		sample_self(evict_and_trigger);
	else if (!strcmp(argv[1], "grow"))
		grow_stack();
	else if (!strcmp(argv[1], "mlockall"))
		lock_all();
	else
		CHECK(!strcmp(argv[1], "exit"));
	return 0;
}
