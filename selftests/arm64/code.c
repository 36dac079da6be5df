// SPDX-License-Identifier: GPL-2.0
/* Code whose instructions or frames must be just so; see assembly.h. */
#include <linux/rseq.h>
#include <string.h>

#include "assembly.h"
#include "load.h"

OPAQUE long raw_syscall6(long nr, long a, long b, long c, long d, long e, long f)
{
	register long x0 asm("x0") = a;
	register long x1 asm("x1") = b;
	register long x2 asm("x2") = c;
	register long x3 asm("x3") = d;
	register long x4 asm("x4") = e;
	register long x5 asm("x5") = f;
	register long x8 asm("x8") = nr;

	asm volatile("svc #0"
		     : "+r" (x0), "+r" (x8)
		     : "r" (x1), "r" (x2), "r" (x3), "r" (x4), "r" (x5)
		     : "memory");
	return x0;
}

/* x29 is zero below, so that a walk by frame pointers finds nothing. */
asm(".pushsection frame_from_root, \"ax\"\n"
"	.balign 4\n"
"	.globl from_root\n"
"from_root:\n"
"	.cfi_startproc\n"
"	.cfi_undefined x30\n"
"	stp x29, x30, [sp, #-16]!\n"
"	mov x29, xzr\n"
"	mov x2, x0\n"
"	mov x0, x1\n"
"	blr x2\n"
"	ldp x29, x30, [sp], #16\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

/* The old sp is kept inverted, or the walker would find it by reading on. */
asm(".pushsection frame_trigger, \"ax\"\n"
"	.balign 4\n"
"	.globl trigger_with_sp\n"
"trigger_with_sp:\n"
"	.cfi_startproc\n"
"	adrp x2, trigger_page\n"
"	mov x1, sp\n"
"	mvn x1, x1\n"
"	mov sp, x0\n"
"	.cfi_def_cfa_offset 16\n"
"	.cfi_offset x30, -16\n"
"	str x1, [x2]\n"
"	mvn x1, x1\n"
"	mov sp, x1\n"
"	.cfi_def_cfa_offset 0\n"
"	.cfi_restore x30\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

asm(".pushsection frame_bare, \"ax\"\n"
"	.balign 4\n"
"	.globl bare_outer\n"
"bare_outer:\n"
"	stp x29, x30, [sp, #-16]!\n"
"	mov x29, sp\n"
"	bl bare_inner\n"
"	ldp x29, x30, [sp], #16\n"
"	ret\n"
"bare_inner:\n"
"	stp x29, x30, [sp, #-16]!\n"
"	mov x29, sp\n"
"	bl call_getppid\n"
"	ldp x29, x30, [sp], #16\n"
"	ret\n"
".popsection");

asm(".pushsection .text\n"
"	.globl without_tables\n"
"without_tables:\n"
"	stp x29, x30, [sp, #-16]!; mov x29, sp; and sp, x29, #-64; bl 1f\n"
"	mov sp, x29; ldp x29, x30, [sp], #16; ret\n"
"1:	str x30, [sp, #-32]!; bl trigger; ldr x30, [sp], #32; ret\n"
".popsection");

asm(".pushsection .text\n"
"	.globl clobber_fp\n"
"clobber_fp: .cfi_startproc\n"
"	stp x29, x30, [sp, #-16]!; .cfi_def_cfa_offset 16\n"
"	.cfi_offset x29, -16; .cfi_offset x30, -8\n"
"	mov x29, xzr; bl trigger\n"
"	ldp x29, x30, [sp], #16; .cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

asm(".pushsection .text\n"
"	.globl triple\n"
"triple: .cfi_startproc\n"
"	add x0, x0, x0, lsl #1\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

/* perf steps over its watchpoint too, and that step must be the tracer's as well. */
asm(".macro step insn:vararg\n"
"0:	\\insn\n"
"	.pushsection .data\n"
"	.quad 0b\n"
"	.popsection\n"
".endm\n"
".pushsection .data\n"
"	.balign 8\n"
"	.globl steps\n"
"steps:\n"
".popsection\n"
".pushsection .text\n"
"	.globl stepped\n"
"stepped: .cfi_startproc\n"
"	step adrp x9, fault_page\n"
"	step adrp x10, trigger_page\n"
"	step mov x0, x9\n"
"	step mov x1, #4096\n"
"	step mov x2, #4\n"		/* MADV_DONTNEED */
"	step mov x8, #233\n"		/* madvise */
"	step svc #0\n"
"	step\n"			/* Both the kernel and the CPU report that step. */
"	step str x1, [x9]\n"
"	step str x1, [x10]\n"
"	step mov x8, #172\n"		/* getpid */
"	step svc #0\n"
"	b stepped\n"
"	.cfi_endproc\n"
".popsection\n"
".pushsection .data\n"
"	.globl steps_end\n"
"steps_end:\n"
".popsection");

OPAQUE bool try_increment(struct rseq *rseq, __u32 cpu, long *counter)
{
	asm goto(".pushsection .data\n"
		 "	.balign 32\n"
		 "9:	.quad 0, 1f, 2f - 1f, 3f\n"
		 ".popsection\n"
		 "	adrp x9, 9b\n"
		 "	add x9, x9, :lo12:9b\n"
		 "	str x9, %[cs]\n"
		 "1:	ldr w9, %[cpu_id]\n"
		 "	cmp w9, %w[cpu]\n"
		 "	b.ne %l[aborted]\n"
		 "	ldr x9, [%[counter]]\n"
		 "	mov x10, #20000\n"
		 "	str x10, [%[trigger]]\n"
		 "	str x10, [%[fault]]\n"
		 "4:	sub x10, x10, #1\n"
		 "	cbnz x10, 4b\n"
		 "	add x9, x9, #1\n"
		 "	str x9, [%[counter]]\n"
		 "2:	b 5f\n"
		 "	.inst %c[signature]\n"
		 "3:	b %l[aborted]\n"
		 "5:"
		 : : [cs] "Q" (rseq->rseq_cs), [cpu_id] "Q" (rseq->cpu_id), [cpu] "r" (cpu),
		     [counter] "r" (counter), [trigger] "r" (trigger_page),
		     [fault] "r" (fault_page), [signature] "i" ((long)RSEQ_SIGNATURE)
		 : "x9", "x10", "memory", "cc" : aborted);
	return true;
aborted:
	return false;
}

void write_call(char *to, void (*callee)(void *), bool derivable)
{
	const __u32 code[] = {
		0xa9bf7bfd,		/* stp x29, x30, [sp, #-16]! */
		0x910003fd,		/* mov x29, sp */
		0x58000101,		/* ldr x1, the word after this code */
		0xd63f0020,		/* blr x1 */
		0xaa3d03e1,		/* mvn x1, x29 */
		0xaa2103e1,		/* mvn x1, x1 */
		0xd503201f,		/* nop */
		derivable ? 0xd503201f : 0x9100003f,	/* nop, or mov sp, x1 */
		0xa8c17bfd,		/* ldp x29, x30, [sp], #16 */
		0xd65f03c0,		/* ret */
	};

	memcpy(to, code, sizeof(code));
	memcpy(to + sizeof(code), &callee, sizeof(callee));
}

void raise_trap(unsigned int nth)
{
	switch (nth) {
	case 0:
		illegal_instruction();
		break;
	case 1:
		breakpoint_instruction();
		break;
	case 2:
		asm volatile("hlt #0");
		break;
	case 3:
		asm volatile("hvc #0");
		break;
	case 4:
		bad_operand();
		break;
	case 5:
		read_sysreg("sctlr_el1");
		break;
	case 6:	/* The kernel emulates this one for the program. */
		read_sysreg("midr_el1");
		break;
	case 7:	/* A misaligned pc */
		asm volatile("adr x0, . + 2; br x0" : : : "x0");
		break;
	case 8:
		asm volatile("mov x0, xzr; mov sp, x0; str x0, [sp, #-16]!" : : : "x0");
		break;
	case 9:	/* smstart, in a thread that has never used SME */
		asm volatile(".inst 0xd503477f");
		break;
	}
}
