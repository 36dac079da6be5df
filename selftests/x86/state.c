// SPDX-License-Identifier: GPL-2.0
/* All that a thread keeps in registers; see state.h. */
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "assembly.h"
#include "load.h"
#include "pkru.h"
#include "state.h"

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

/* run_probe() has no register to spare, so it finds all of these by name. */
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
"run_probe: .cfi_startproc\n"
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

void probe_prepare(void)
{
	make_xstate(&xstate_in);
}

void probe_with_sp(__u64 sp)
{
	fill_random(regs_in, sizeof(regs_in));
	regs_in[SP] = sp;
	regs_in[DI] = (__u64)&moment;
	regs_in[FLAGS] &= FLAGS_TESTED;
	rearm_fault_page();
	errno = EDOM;
	run_probe();
	CHECK(errno == EDOM);
	regs_out[FLAGS] &= FLAGS_TESTED;
	CHECK(!memcmp(regs_in, regs_out, sizeof(regs_in)));
	CHECK(!memcmp(xstate_in.xmm, xstate_after.xmm, sizeof(xstate_in.xmm)));
	CHECK(!memcmp(&xstate_before, &xstate_after, sizeof(xstate_after)));
}

static struct {
	struct xstate xstate;
	bool has_pkru, has_bases;
	__u32 pkru;
	__u64 fs, gs;
} vandal;

void vandal_prepare(void)
{
	make_xstate(&vandal.xstate);
	vandal.xstate.fcw = 0x007f;
	vandal.xstate.mxcsr = 0x3f80;
	vandal.has_pkru = has_pkru();
	vandal.has_bases = getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
	vandal.pkru = read_pkru();
	vandal.gs = 0x12345000;
	CHECK(!raw_syscall(SYS_arch_prctl, ARCH_GET_FS, &vandal.fs));
	CHECK(!raw_syscall(SYS_arch_prctl, ARCH_SET_GS, vandal.gs));
}

void vandalize(bool trap)
{
	asm volatile("xrstor64 %0" : : "m" (vandal.xstate), "a" (XSAVE_VECTORS), "d" (0));
	if (vandal.has_pkru)
		asm volatile("wrpkru" : : "a" (0xa5a5a5a0), "c" (0), "d" (0));
	if (vandal.has_bases)
		asm volatile("wrfsbase %0; wrgsbase %0" : : "r" (0x1000UL));
	if (trap)
		asm volatile("std; ud2");
}

void vandal_check(void)
{
	__u64 now;

	CHECK(read_pkru() == vandal.pkru);
	CHECK(!raw_syscall(SYS_arch_prctl, ARCH_GET_FS, &now) && now == vandal.fs);
	CHECK(!raw_syscall(SYS_arch_prctl, ARCH_GET_GS, &now) && now == vandal.gs);
}

bool has_vectors(void)
{
	return __builtin_cpu_supports("avx2");
}

void clobber_vectors(void)
{
	static const __u32 round_up = 0x5f80;

	asm volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
		     "vpcmpeqd %%ymm\\n, %%ymm\\n, %%ymm\\n\n"
		     ".endr\n"
		     "ldmxcsr %0; fninit" : : "m" (round_up) : "memory");
}

bool trigger_holding_vectors(void)
{
	struct {
		__u64 vectors[16][4];
		__u64 x87;	/* a double */
		__u32 mxcsr, unused;
	} before = { .x87 = 1ULL << 62, .mxcsr = ODD_FP_CONTROL }, state;

	fill_random(before.vectors, sizeof(before.vectors));
	state = before;
	asm volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
		     "vmovdqu 32*\\n(%2), %%ymm\\n\n"
		     ".endr\n"
		     "fldl %0; ldmxcsr %1\n"
		     "movq $1, (%3)\n"
		     "fstpl %0; stmxcsr %1\n"
		     ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
		     "vmovdqu %%ymm\\n, 32*\\n(%2)\n"
		     ".endr\n"
		     "vzeroupper"
		     : "+m" (state.x87), "+m" (state.mxcsr)
		     : "r" (state.vectors), "r" (trigger_page) : "memory");
	return !memcmp(&before, &state, sizeof(state));
}
