// SPDX-License-Identifier: GPL-2.0
/* Code whose instructions or frames must be just so; see assembly.h. */
#include <linux/rseq.h>
#include <string.h>

#include "assembly.h"
#include "helpers.h"

OPAQUE long raw_syscall6(long nr, long a, long b, long c, long d, long e, long f)
{
	register long r10 asm("r10") = d;
	register long r8 asm("r8") = e;
	register long r9 asm("r9") = f;

	asm volatile("syscall"
		     : "+a" (nr)
		     : "D" (a), "S" (b), "d" (c), "r" (r10), "r" (r8), "r" (r9)
		     : "rcx", "r11", "memory");
	return nr;
}

/* rbp is zero below, so that a walk by frame pointers finds nothing. */
asm(".pushsection frame_from_root, \"ax\"\n"
"	.globl from_root\n"
"from_root:\n"
"	.cfi_startproc\n"
"	.cfi_undefined rip\n"
"	push %rbp\n"
"	xor %ebp, %ebp\n"
"	xchg %rdi, %rsi\n"
"	call *%rsi\n"
"	pop %rbp\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

asm(".pushsection frame_trigger, \"ax\"\n"
"	.globl trigger_with_sp\n"
"trigger_with_sp:\n"
"	.cfi_startproc\n"
"	xchg %rdi, %rsp\n"
"	movq $1, trigger_page(%rip)\n"
"	xchg %rdi, %rsp\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

asm(".pushsection frame_bare, \"ax\"\n"
"	.globl bare_outer\n"
"bare_outer:\n"
"	push %rbp\n"
"	mov %rsp, %rbp\n"
"	call bare_inner\n"
"	pop %rbp\n"
"	ret\n"
"bare_inner:\n"
"	push %rbp\n"
"	mov %rsp, %rbp\n"
"	call call_getppid\n"
"	pop %rbp\n"
"	ret\n"
".popsection");

asm(".pushsection .text\n"
"	.globl without_tables\n"
"without_tables:\n"
"	push %rbp; mov %rsp, %rbp; and $-64, %rsp; call 1f; nop; nop; nop; leave; ret\n"
"1:	sub $24, %rsp; call trigger; nop; nop; nop; add $24, %rsp; ret\n"
".popsection");

asm(".pushsection .text\n"
"	.globl triple\n"
"triple: .cfi_startproc\n"
"	lea (%rdi,%rdi,2), %rax\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

/* The steps end short of the breakpoint: one that hits it makes QEMU 7.2 trap twice. */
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
"	step lea fault_page(%rip), %rdi\n"
"	step mov $4096, %esi\n"
"	step mov $4, %edx\n"		/* MADV_DONTNEED */
"	step mov $28, %eax\n"		/* madvise */
"	step syscall\n"
"	step movq $1, (%rdi)\n"
"	step movq $1, trigger_page(%rip)\n"
"	mov $39, %eax\n"		/* getpid */
"	syscall\n"
"	jmp stepped\n"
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
		 "	lea 9b(%%rip), %%rax\n"
		 "	mov %%rax, %[cs]\n"
		 "1:	cmp %[cpu], %[cpu_id]\n"
		 "	jne %l[aborted]\n"
		 "	mov (%[counter]), %%rax\n"
		 "	movq $1, trigger_page(%%rip)\n"
		 "	movq $1, fault_page(%%rip)\n"
		 "	mov $20000, %%ecx\n"
		 "4:	loop 4b\n"
		 "	inc %%rax\n"
		 "	mov %%rax, (%[counter])\n"
		 "2:	jmp 5f\n"
		 "	.long %c[signature]\n"
		 "3:	jmp %l[aborted]\n"
		 "5:"
		 : : [cs] "m" (rseq->rseq_cs), [cpu_id] "m" (rseq->cpu_id), [cpu] "r" (cpu),
		     [counter] "r" (counter), [signature] "i" (RSEQ_SIGNATURE)
		 : "rax", "rcx", "memory", "cc" : aborted);
	return true;
aborted:
	return false;
}

OPAQUE void clobber_fp(void)
{
	asm volatile("xor %%ebp, %%ebp" : : : "rbp");
	trigger(NULL);
	compiler_barrier();
}

void write_call(char *to, void (*callee)(void *), bool derivable)
{
	/* push %rbp; mov %rsp, %rbp; movabs $callee, %rax; call *%rax */
	static const char call[] = "\x55\x48\x89\xe5\x48\xb8........\xff\xd0";
	/* nop; nop; nop; leave; ret */
	static const char plain[] = "\x90\x90\x90\xc9\xc3";
	/* xchg %rbp, %rsp, which says nothing of the frame; pop %rbp; ret */
	static const char obscure[] = "\x48\x87\xec\x5d\xc3";

	memcpy(to, call, sizeof(call));
	memcpy(to + 6, &callee, sizeof(callee));
	memcpy(to + 16, derivable ? plain : obscure, sizeof(plain));
}

#define VSYSCALL_TIME 0xffffffffff600400

void raise_trap(unsigned int nth)
{
	static char scratch[8];

	switch (nth) {
	case 0:
		asm volatile("ud2");
		break;
	case 1:
		asm volatile("int3");
		break;
	case 2:	/* int1 */
		asm volatile(".byte 0xf1");
		break;
	case 3:
		asm volatile("hlt");
		break;
	case 4:
		bad_operand();
		break;
	case 5:
		asm volatile("pushf; orl $0x100, (%rsp); popf; nop; nop");
		break;
	case 6:	/* exit_group */
		asm volatile("int $0x80" : : "a" (252), "b" (1));
		break;
	case 7:
		((long (*)(void *))VSYSCALL_TIME)(scratch);
		break;
	case 8:
		asm volatile("xor %esp, %esp; push %rax");
		break;
	}
}
