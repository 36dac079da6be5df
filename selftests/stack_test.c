// SPDX-License-Identifier: GPL-2.0
/* Corrupt, absent and dangerous memory: the walk says so, and the program goes on. */
#include <elf.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

#include "assembly.h"
#include "harness.h"

#define PAGEMAP_PRESENT (1ULL << 63)

FIXTURE(stack) {
	struct sampler s;
};

FIXTURE_SETUP(stack)
{
	struct perf_event_attr attr;

	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&self->s, &attr));
}

FIXTURE_TEARDOWN(stack)
{
	EXPECT_WHOLE(sample_call(&self->s, 3, trigger, NULL), 3);
	EXPECT_DELIVERED(&self->s);
}

static const struct stack *sample_with_sp(struct sampler *s, void *sp)
{
	return sample_call(s, 1, trigger_with_sp, sp);
}

DECLARE_FRAME(smash);

static void FRAME(smash)(void *junk)
{
	void **return_address = return_address_slot();
	void *saved = *return_address;

	store(*return_address, junk);
	trigger(NULL);
	store(*return_address, saved);
}

TEST_F(stack, smashed_return_address)
{
	const __u64 junk[] = {
		0, 1, 0x4141414141414141, 0xffffffff81000000, -1ULL, CONTEXT_DEFERRED,
		(__u64)trigger_page + 8, (__u64)&self,
	};

	for (size_t i = 0; i < ARRAY_SIZE(junk); i++) {
		const struct stack *stack = sample_call(&self->s, 5, smash, (void *)junk[i]);

		EXPECT_CUT(stack, BAD_PC);
		EXPECT_EQ(0, frame_index(stack, trigger));
		EXPECT_EQ(1, frame_index(stack, smash));
		EXPECT_EQ(-1, frame_index(stack, descend));
	}
}

TEST_F(stack, unreadable_stack)
{
	char *pages = map_anon(3 * PAGE);
	char *past_end = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
	void *places[] = {
		NULL, (char *)0xffffffff81000000, (char *)0x8000000000000000, past_end,
		pages + PAGE - 4, pages + PAGE, pages + 2 * PAGE,
	};

	ASSERT_EQ(0, mprotect(pages + PAGE, PAGE, PROT_NONE));
	ASSERT_EQ(0, munmap(pages + 2 * PAGE, PAGE));
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		EXPECT_CUT(sample_with_sp(&self->s, places[i]), BAD_STACK);
}

/* The walker remembers that this was readable. */
TEST_F(stack, stack_unmapped_between_walks)
{
	char *page = map_anon(PAGE);

	*(const char **)page = __start_frame_from_root + ROOT_RETURN;
	EXPECT_EQ(UNWIND_UPCALL_ROOT, sample_with_sp(&self->s, page)->reason);
	ASSERT_EQ(0, munmap(page, PAGE));
	EXPECT_CUT(sample_with_sp(&self->s, page), BAD_STACK);
}

static int peek(struct unwind_upcall_context *ctx)
{
	load(*(char *)ctx->arg);
	return UNWIND_UPCALL_DECLINED;
}

TEST_F(stack, wild_read_does_not_grow_the_stack)
{
	char *start, *after;
	size_t size = find_mapping("[stack]", &start);

	EXPECT_CUT(sample_with_sp(&self->s, start - (1 << 20)), BAD_STACK);
	ASSERT_LT(0, add_callback(peek, start - (1 << 20)));
	EXPECT_TRUE(sample_call(&self->s, 3, trigger, NULL)->misc & UNWIND_UPCALL_MISC_GAP);
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, 1));
	EXPECT_EQ(size, find_mapping("[stack]", &after));
}

/* The area stands in for a device: it is VM_IO, and harmless to write. */
TEST_F(stack, device_memory_is_not_read)
{
	struct unwind_upcall_info info;
	const char **word;

	sample_call(&self->s, 1, trigger, NULL);
	info = upcall_info();
	word = (void *)(info.area_addr + info.area_size - PAGE);
	*word = __start_frame_from_root + ROOT_RETURN;
	EXPECT_CUT(sample_with_sp(&self->s, word), BAD_STACK);
}

TEST_F(stack, userfaultfd_is_not_asked)
{
	long uffd = raw_syscall(SYS_userfaultfd, O_NONBLOCK);
	struct uffdio_api api = { .api = UFFD_API };
	char *page = map_anon(PAGE);
	struct uffdio_register range = { { (__u64)page, PAGE }, UFFDIO_REGISTER_MODE_MISSING };
	struct uffd_msg msg;

	ASSERT_EQ(0, raw_syscall(SYS_ioctl, uffd, UFFDIO_API, &api));
	ASSERT_EQ(0, raw_syscall(SYS_ioctl, uffd, UFFDIO_REGISTER, &range));
	EXPECT_CUT(sample_with_sp(&self->s, page), BAD_STACK);
	EXPECT_EQ(-EAGAIN, raw_syscall(SYS_read, uffd, &msg, sizeof(msg)));
}

static bool is_present(const void *addr)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	__u64 entry;

	CHECK(pread(fd, &entry, sizeof(entry), (__u64)addr / PAGE * sizeof(entry)) == 8);
	close(fd);
	return entry & PAGEMAP_PRESENT;
}

#define DEEP 7000

/* Pages out the callers, some pages further up. */
static void page_out_callers(void *unused)
{
	char *from = (char *)((__u64)__builtin_frame_address(0) & -PAGE) + 2 * PAGE;

	CHECK(await(!madvise(from, 16 * PAGE, MADV_PAGEOUT) && !is_present(from + 8 * PAGE)));
	trigger(NULL);
	CHECK(is_present(from + 8 * PAGE));
}

TEST(paged_out_stack)
{
	struct perf_event_attr attr;
	struct sampler s;

	if (read_field("/proc/meminfo", "SwapFree:") < 1024)
		SKIP(return, "needs swap");
	attr_trigger(&attr);
	attr.sample_max_stack = UNWIND_UPCALL_MAX_DEPTH;
	ASSERT_EQ(0, sampler_start(&s, &attr));
	ASSERT_EQ(0, pin_to_cpu(0));
	EXPECT_WHOLE(sample_call(&s, DEEP, page_out_callers, NULL), DEEP);
}

TEST(paged_out_tables)
{
	EXPECT_EQ(0, reap(spawn(exec_subject, "pageout")));
}

static void *compile_call(void (*callee)(void *), bool derivable)
{
	char *page = map_anon(PAGE);

	write_call(page, callee, derivable);
	CHECK(!mprotect(page, PAGE, PROT_READ | PROT_EXEC));
	return page;
}

TEST_F(stack, a_rule_is_derived_from_the_code)
{
	const __u32 flags = UNWIND_UPCALL_MISC_GUESSED | UNWIND_UPCALL_MISC_DERIVED;
	char *code = compile_call(trigger, true);
	const struct stack *stack = sample_call(&self->s, 4, (void *)code, NULL);

	EXPECT_EQ(UNWIND_UPCALL_ROOT, stack->reason);
	EXPECT_EQ(flags, stack->misc & flags);
	EXPECT_EQ(6, frame_index(stack, from_root));
	EXPECT_EQ(1, upcall_info().derived);
}

TEST_F(stack, code_without_tables_is_guessed)
{
	char *code = compile_call(trigger, false);
	const struct stack *stack = sample_call(&self->s, 4, (void *)code, NULL);

	EXPECT_EQ(UNWIND_UPCALL_ROOT, stack->reason);
	EXPECT_TRUE(stack->misc & UNWIND_UPCALL_MISC_GUESSED);
	EXPECT_EQ(1, stack_find(stack, code, code + PAGE));
	EXPECT_EQ(6, frame_index(stack, from_root));
	EXPECT_EQ(1, upcall_info().guessed);
	EXPECT_EQ(0, upcall_info().derived);
}

static int guess(struct unwind_upcall_context *ctx)
{
	if (ctx->event == UNWIND_UPCALL_EVENT_BEGIN) {
		ctx->anchor = ctx->regs[UPCALL_REG_SP];
		return UNWIND_UPCALL_DECLINED;
	}
	ctx->flags |= UNWIND_UPCALL_FRAME_GUESSED;
	return *(int *)ctx->arg;
}

TEST_F(stack, a_callback_can_say_that_it_guessed)
{
	int result = UNWIND_UPCALL_DECLINED;
	int id = add_callback(guess, &result);

	ASSERT_LT(0, id);
	EXPECT_WHOLE(sample_call(&self->s, 3, trigger, NULL), 3);
	EXPECT_EQ(0, upcall_info().guessed);
	result = UNWIND_UPCALL_ADDED;
	EXPECT_TRUE(sample_call(&self->s, 3, trigger, NULL)->misc & UNWIND_UPCALL_MISC_GUESSED);
	EXPECT_EQ(UNWIND_UPCALL_ROOT, sampler_last(&self->s)->reason);
	ASSERT_EQ(0, upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, id));
}

#define CONSTANTS (32UL << 20)

/* A library of one function and much data, as libicudata is, and no .eh_frame_hdr. */
static char *map_library_of_constants(void)
{
	const struct {
		Elf64_Ehdr header;
		Elf64_Phdr code, constants;
	} headers = {
		{ ELFMAG "\2\1", ET_DYN, ELF_MACHINE, .e_phoff = sizeof(Elf64_Ehdr),
		  .e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 2 },
		{ PT_LOAD, PF_R | PF_X, 0, 0, 0, PAGE, PAGE },
		{ PT_LOAD, PF_R, PAGE, PAGE, PAGE, CONSTANTS, CONSTANTS },
	};
	int fd = memfd_create("constants", 0);
	char *base;

	CHECK(write(fd, &headers, sizeof(headers)) > 0 && !ftruncate(fd, PAGE + CONSTANTS));
	CHECK(pwrite(fd, compile_call(trigger, true), 64, PAGE / 2) == 64);
	base = mmap(NULL, PAGE + CONSTANTS, PROT_READ, MAP_PRIVATE, fd, 0);
	CHECK(base != MAP_FAILED && !mprotect(base, PAGE, PROT_READ | PROT_EXEC));
	return base;
}

TEST_F(stack, search_for_tables_leaves_constants_alone)
{
	static unsigned char resident[CONSTANTS / PAGE];
	char *base = map_library_of_constants();
	const struct stack *stack = sample_call(&self->s, 4, (void *)(base + PAGE / 2), NULL);
	int read = 0;

	EXPECT_EQ(6, frame_index(stack, from_root));
	ASSERT_EQ(0, mincore(base + PAGE, CONSTANTS, resident));
	for (size_t i = 0; i < ARRAY_SIZE(resident); i++)
		read += resident[i];
	EXPECT_LT(0, read);
	EXPECT_GT(32, read);
}

static __u64 misses_in_a_walk(struct sampler *s)
{
	__u64 before = upcall_info().cache_misses;

	CHECK(stack_has_depth(sample_call(s, 3, trigger, NULL), 3));
	return upcall_info().cache_misses - before;
}

/* The kernel remembers this many removals. */
#define REMOVALS	8

static char *map_code(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE,
		    open("/proc/self/exe", O_RDONLY), 0);
}

TEST_F(stack, rules_outlast_other_code)
{
	char *code;

	EXPECT_LT(0, misses_in_a_walk(&self->s));
	ASSERT_EQ(0, munmap(compile_call(trigger, true), PAGE));
	EXPECT_EQ(0, misses_in_a_walk(&self->s));

	for (int i = 0; i < 2 * REMOVALS; i++)
		code = map_code(2 * PAGE);
	EXPECT_EQ(0, misses_in_a_walk(&self->s));
	ASSERT_EQ(0, mprotect(code, PAGE, PROT_READ));
	EXPECT_EQ(0, misses_in_a_walk(&self->s));
	ASSERT_EQ(code, mremap(code + PAGE, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code));
	EXPECT_EQ(0, misses_in_a_walk(&self->s));
	ASSERT_EQ(0, munmap(code, PAGE));
	EXPECT_EQ(0, misses_in_a_walk(&self->s));
}

TEST_F(stack, rules_go_with_their_code)
{
	void *own = (void *)((__u64)__start_frame_descend & -PAGE);

	/* However many removals follow that one. */
	for (int others = 0; others <= 2 * REMOVALS; others++) {
		misses_in_a_walk(&self->s);
		ASSERT_EQ(0, mprotect(own, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC));
		ASSERT_EQ(0, mprotect(own, PAGE, PROT_READ | PROT_EXEC));
		for (int i = 0; i < others; i++)
			ASSERT_EQ(0, munmap(map_code(PAGE), PAGE));
		EXPECT_LT(0, misses_in_a_walk(&self->s));
		EXPECT_EQ(0, misses_in_a_walk(&self->s));
	}
}

DECLARE_FRAME(moved);

/* Alone in its page. */
static void __attribute__((__aligned__(PAGE))) FRAME(moved)(void *unused)
{
	trigger(NULL);
	asm volatile(".subsection 1; .balign 4096; .previous");
}

/* As a loader that wants huge pages does. The copy's rules must go when it does. */
TEST_F(stack, code_moved_to_anonymous_memory_keeps_its_tables)
{
	void *text = (void *)__start_frame_moved, *copy = memcpy(map_anon(PAGE), text, PAGE);
	__u64 before;

	ASSERT_EQ(0, mprotect(copy, PAGE, PROT_READ | PROT_EXEC));
	ASSERT_EQ(text, mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, text));
	EXPECT_WHOLE(sample_call(&self->s, 3, moved, NULL), 3);
	EXPECT_EQ(1, frame_index(sampler_last(&self->s), moved));

	before = upcall_info().cache_misses;
	sample_call(&self->s, 3, moved, NULL);
	EXPECT_EQ(before, upcall_info().cache_misses);
	ASSERT_EQ(0, mprotect(text, PAGE, PROT_READ));
	ASSERT_EQ(0, mprotect(text, PAGE, PROT_READ | PROT_EXEC));
	EXPECT_WHOLE(sample_call(&self->s, 3, moved, NULL), 3);
	EXPECT_LT(before, upcall_info().cache_misses);
}

TEST_F(stack, lookups_are_counted_by_table)
{
	struct unwind_upcall_info info;

	misses_in_a_walk(&self->s);
	info = upcall_info();
	EXPECT_LT(0, info.eh_frame_lookups + info.sframe_lookups);
	EXPECT_EQ(info.cache_misses, info.eh_frame_lookups + info.sframe_lookups);
}

TEST_HARNESS_MAIN
