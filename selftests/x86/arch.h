/* SPDX-License-Identifier: GPL-2.0 */
/* The constants and single instructions that differ between architectures. */
#ifndef SELFTESTS_UNWIND_UPCALL_ARCH_H
#define SELFTESTS_UNWIND_UPCALL_ARCH_H

#include <asm/prctl.h>
#include <linux/types.h>
#include <string.h>

#define ELF_MACHINE		EM_X86_64
/* What glibc registers rseq with. */
#define RSEQ_SIGNATURE		0x53053053
/* Whether an event that asks for no upcall can have its callchain deferred. */
#define DEFERS_FRAME_POINTERS	1
/* Whether a watchpoint fires ahead of its store, and so again after a signal handler. */
#define WATCHPOINT_REPEATS	0
#define NR_TRAPS		9

#define UPCALL_REG_SP		UNWIND_UPCALL_X86_SP
#define UPCALL_REG_FP		UNWIND_UPCALL_X86_BP
#define UPCALL_REG_PC		UNWIND_UPCALL_X86_IP
#define CALLEE_SAVED_REGS	(1ULL << UNWIND_UPCALL_X86_BX | 1ULL << UNWIND_UPCALL_X86_BP | \
				 15ULL << UNWIND_UPCALL_X86_R12)

/* The size of the frame of trigger(). */
#define TRIGGER_FRAME		8
/* An offset into from_root() that passes for a return address. */
#define ROOT_RETURN		1

/* The call in from_root() */
#define ROOT_CALL_CODE		"\xff\xd6"
#define SYSCALL_CODE		"\x0f\x05"
/* How vunwind_entry starts: push $0; push $0; call */
#define ENTRY_CODE		"\x6a\0\x6a\0\xe8"

#define DEFAULT_FP_CONTROL	0x1f80
#define ODD_FP_CONTROL		0x7f80
#define fp_control()		__builtin_ia32_stmxcsr()
#define set_fp_control(value)	__builtin_ia32_ldmxcsr(value)

#define read_ticks()		__builtin_ia32_rdtsc()
#define return_address_slot()	((void **)__builtin_dwarf_cfa() - 1)

static inline void illegal_instruction(void)
{
	asm volatile("ud2");
}

static inline void breakpoint_instruction(void)
{
	asm volatile("int3");
}

static inline void bad_operand(void)
{
	asm volatile("xorl %%ecx, %%ecx; divl %%ecx" : : : "rax", "rcx", "rdx");
}

static inline void recurse_for_ever(void)
{
	asm volatile("1: call 1b");
}

static inline void fill_with_breakpoints(void *code, size_t size)
{
	memset(code, 0xcc, size);
}

/* Calls @site with the registers of system call @nr. */
static inline void call_site(void *site, long nr, long arg)
{
	asm volatile("call *%0" : : "r" (site), "a" (nr), "D" (arg) : "memory");
}

/* With @stack as the first argument too. */
static inline void jump_with_stack(void *code, void *stack)
{
	asm volatile("mov %%rdi, %%rsp; jmp *%0" : : "a" (code), "D" (stack) : "memory");
}

/* A vector register that the compiler is unlikely to use. */
static inline __u64 read_spare_vector(void)
{
	__u64 value;

	asm volatile("movq %%xmm9, %0" : "=r" (value));
	return value;
}

static inline void write_spare_vector(__u64 value)
{
	asm volatile("movq %0, %%xmm9" : : "r" (value) : "xmm9");
}

/* A function that enables the shadow stack cannot return while it is on. */
#define set_shadow_stack(on) ({							\
	long __ret = SYS_arch_prctl;						\
										\
	asm volatile("syscall" : "+a" (__ret)					\
		     : "D" ((on) ? ARCH_SHSTK_ENABLE : ARCH_SHSTK_DISABLE),	\
		       "S" (ARCH_SHSTK_SHSTK)					\
		     : "rcx", "r11", "memory");					\
	__ret;									\
})

#endif
