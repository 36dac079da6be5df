// SPDX-License-Identifier: GPL-2.0
/* Nothing that a thread keeps in registers or below its stack pointer changes. */
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/auxv.h>

#include "assembly.h"
#include "harness.h"
#include "load.h"

#define XSAVE_BYTES	4096
#define XSAVE_VECTORS	0xe7	/* x87, SSE, AVX, AVX-512 */
#define HWCAP2_FSGSBASE	(1 << 1)
#define FLAGS_TESTED	0x240cd5 /* ID AC OF DF SF ZF AF PF CF */

enum { AX, CX, DX, BX, SP, BP, SI, DI, R8, R9, R10, R11, R12, R13, R14, R15, FLAGS, NR_REGS };

struct xstate {
	_Alignas(64) __u16 fcw;
	__u16 fsw, ftw, fop;
	__u64 fip, fdp;
	__u32 mxcsr, mxcsr_mask;
	__u8 st[8][16];
	__u8 xmm[16 * 16];
	__u8 unused[96];
	__u64 present, header[7];
	__u8 extended[XSAVE_BYTES - 576];
};

/* probe() has no register to spare, so it finds all of these by name. */
__u64 regs_in[NR_REGS], regs_out[NR_REGS], real_sp;
struct xstate xstate_in, xstate_before, xstate_after, xstate_caller;
struct timespec moment = { .tv_nsec = 200000 };

/*
 * Loads regs_in and xstate_in, causes each kind of event, and stores regs_out.
 * rdi and rsi are the arguments of nanosleep(); rax, rcx and r11 are loaded once
 * the system call and the loop are done with them.
 */
asm(".macro xstate op, area\n"
"	mov $0xe7, %eax\n"
"	xor %edx, %edx\n"
"	\\op \\area(%rip)\n"
".endm\n"
".macro each_reg op\n"
"	.set .Loffset, 0\n"
"	.irp reg, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15\n"
"	\\op \\reg\n"
"	.set .Loffset, .Loffset + 8\n"
"	.endr\n"
".endm\n"
".macro load_reg reg\n"
"	mov regs_in + .Loffset(%rip), %\\reg\n"
".endm\n"
".macro store_reg reg\n"
"	mov %\\reg, regs_out + .Loffset(%rip)\n"
".endm\n"
".pushsection .text\n"
"probe:	.cfi_startproc\n"
"	.irp reg, rbx,rbp,r12,r13,r14,r15\n"
"	push %\\reg\n"
"	.endr\n"
"	pushf\n"
"	xstate xsave64, xstate_caller\n"
"	xstate xrstor64, xstate_in\n"
"	xstate xsave64, xstate_before\n"
"	push regs_in + 16 * 8(%rip)\n"
"	popf\n"
"	mov %rsp, real_sp(%rip)\n"
"	each_reg load_reg\n"
"	mov $35, %eax\n"		/* nanosleep */
"	syscall\n"
"	mov $50000, %ecx\n"
"1:	loop 1b\n"
"	mov regs_in + 0 * 8(%rip), %rax\n"
"	mov regs_in + 1 * 8(%rip), %rcx\n"
"	mov regs_in + 11 * 8(%rip), %r11\n"
"	movq $1, trigger_page(%rip)\n"
"	movq $1, fault_page(%rip)\n"
"	each_reg store_reg\n"
"	mov real_sp(%rip), %rsp\n"
"	pushf\n"
"	pop regs_out + 16 * 8(%rip)\n"
"	popf\n"
"	xstate xsave64, xstate_after\n"
"	xstate xrstor64, xstate_caller\n"
"	.irp reg, r15,r14,r13,r12,rbp,rbx\n"
"	pop %\\reg\n"
"	.endr\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

static void fill_random(void *buf, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((__u8 *)buf)[i] = random();
}

static bool has_pkru(void)
{
	unsigned int a, b, c, d;

	return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (c & bit_OSPKE);
}

static __u32 read_pkru(void)
{
	__u32 pkru = 0;

	if (has_pkru())
		asm volatile("rdpkru" : "=a" (pkru) : "c" (0) : "rdx");
	return pkru;
}

static void make_xstate(struct xstate *x)
{
	__u32 enabled;

	asm("xgetbv" : "=a" (enabled) : "c" (0) : "rdx");
	x->present = enabled & XSAVE_VECTORS;
	x->fcw = 0x0f7f;	/* round to zero */
	x->mxcsr = 0xffa0;	/* the same, flush to zero, inexact */
	x->ftw = 0xff;
	fill_random(x->st, sizeof(x->st));
	fill_random(x->xmm, sizeof(x->xmm));
	fill_random(x->extended, sizeof(x->extended));
}

static void probe_with_sp(__u64 sp)
{
	fill_random(regs_in, sizeof(regs_in));
	regs_in[SP] = sp;
	regs_in[DI] = (__u64)&moment;
	regs_in[FLAGS] &= FLAGS_TESTED;
	rearm_fault_page();
	errno = EDOM;
	probe();
	CHECK(errno == EDOM);
	regs_out[FLAGS] &= FLAGS_TESTED;
	CHECK(!memcmp(regs_in, regs_out, sizeof(regs_in)));
	CHECK(!memcmp(xstate_in.xmm, xstate_after.xmm, sizeof(xstate_in.xmm)));
	CHECK(!memcmp(&xstate_before, &xstate_after, sizeof(xstate_after)));
}

/* Probes with @room bytes between the stack pointer and a page that faults. */
static void probe_on_stack(size_t room)
{
	static char pattern[4 * PAGE];
	char *guard = map_anon(PAGE + sizeof(pattern)), *stack = guard + PAGE;

	CHECK(guard && !mprotect(guard, PAGE, PROT_NONE));
	fill_random(pattern, sizeof(pattern));
	memcpy(stack, pattern, sizeof(pattern));
	make_xstate(&xstate_in);
	while (another_round()) {
		probe_with_sp((__u64)stack + room);
		CHECK(!memcmp(stack, pattern, sizeof(pattern)));
	}
}

LOAD_FIXTURE();

TEST_UNDER_LOAD(registers_and_red_zone)
{
	probe_on_stack(3 * PAGE);
}

TEST_UNDER_LOAD(tiny_stack)
{
	probe_on_stack(16);
}

TEST_UNDER_LOAD(junk_stack_pointer)
{
	static const __u64 junk[] = {
		0, 1, -1ULL, -8ULL, 0x7ffffffff000, 0x8000000000000000, 0xffffffff81000000,
		0xffffffffff600000, 0xdeadbeefdeadbeef,
	};

	make_xstate(&xstate_in);
	for (size_t i = 0; another_round(); i++)
		probe_with_sp(junk[i % ARRAY_SIZE(junk)]);
}

static struct {
	struct xstate xstate;
	bool pkru, bases;
	int calls;
} vandal;

/* Leaves every other time by a trap, so that no epilogue can tidy up. */
static int clobber(struct unwind_upcall_context *ctx)
{
	int calls = increment(vandal.calls);

	asm volatile("xrstor64 %0" : : "m" (vandal.xstate), "a" (XSAVE_VECTORS), "d" (0));
	if (vandal.pkru)
		asm volatile("wrpkru" : : "a" (0xa5a5a5a0), "c" (0), "d" (0));
	if (vandal.bases)
		asm volatile("wrfsbase %0; wrgsbase %0" : : "r" (0x1000UL));
	if (calls % 2)
		asm volatile("std; ud2");
	return UNWIND_UPCALL_DECLINED;
}

TEST_UNDER_LOAD(callback_clobbers_everything)
{
	__u64 fs, now, gs = 0x12345000;
	__u32 pkru = read_pkru();

	make_xstate(&vandal.xstate);
	vandal.xstate.fcw = 0x007f;
	vandal.xstate.mxcsr = 0x3f80;
	vandal.pkru = has_pkru();
	vandal.bases = getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
	CHECK(!raw_syscall(SYS_arch_prctl, ARCH_GET_FS, &fs));
	CHECK(!raw_syscall(SYS_arch_prctl, ARCH_SET_GS, gs));
	CHECK(add_callback(clobber, NULL) > 0);

	probe_on_stack(3 * PAGE);

	CHECK(load(vandal.calls) > 1);
	CHECK(read_pkru() == pkru);
	CHECK(!raw_syscall(SYS_arch_prctl, ARCH_GET_FS, &now) && now == fs);
	CHECK(!raw_syscall(SYS_arch_prctl, ARCH_GET_GS, &now) && now == gs);
}

DECLARE_FRAME(trigger_without_key0);

/* Between the two WRPKRUs nothing but trigger_page is touched. */
static void FRAME(trigger_without_key0)(void *after)
{
	__u32 pkru = read_pkru(), during = pkru | 3;

	asm volatile("wrpkru; movq $1, %[page]; rdpkru; xchg %%eax, %[other]; wrpkru"
		     : [page] "=m" (trigger_page[0]), "+a" (during), [other] "+&r" (pkru)
		     : "c" (0), "d" (0));
	*(__u32 *)after = pkru;
}

static int decline(struct unwind_upcall_context *ctx)
{
	return UNWIND_UPCALL_DECLINED;
}

TEST(thread_that_denies_itself_key_0)
{
	long key = raw_syscall(SYS_pkey_alloc, 0, 0);
	struct perf_event_attr attr;
	struct sampler s;
	__u32 after;

	if (key < 0)
		SKIP(return, "needs protection keys");
	unregister_rseq();
	ASSERT_EQ(0, raw_syscall(SYS_pkey_mprotect, trigger_page, PAGE,
				 PROT_READ | PROT_WRITE, key));
	attr_trigger(&attr);
	ASSERT_EQ(0, sampler_start(&s, &attr));
	/* Cold, warm, and with a callback, whose state is saved on top. */
	for (int round = 0; round < 3; round++) {
		ASSERT_TRUE(round < 2 || add_callback(decline, NULL) > 0);
		EXPECT_WHOLE(sample_call(&s, 3, trigger_without_key0, &after), 3);
		EXPECT_EQ(0, frame_index(sampler_last(&s), trigger_without_key0));
		EXPECT_EQ(read_pkru() | 3, after);
	}
}

TEST_HARNESS_MAIN
