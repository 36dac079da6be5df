/* SPDX-License-Identifier: GPL-2.0 */
/* The constants and single instructions that differ between architectures. */
#ifndef SELFTESTS_UNWIND_UPCALL_ARCH_H
#define SELFTESTS_UNWIND_UPCALL_ARCH_H

#include <linux/prctl.h>
#include <linux/types.h>
#include <stddef.h>

#define ELF_MACHINE		EM_AARCH64
/* What glibc registers rseq with. */
#define RSEQ_SIGNATURE		0xd428bc00
/* Whether an event that asks for no upcall can have its callchain deferred. */
#define DEFERS_FRAME_POINTERS	0
/* Whether a watchpoint fires ahead of its store, and so again after a signal handler. */
#define WATCHPOINT_REPEATS	1
#define NR_TRAPS		10

#define UPCALL_REG_SP		UNWIND_UPCALL_ARM64_SP
#define UPCALL_REG_FP		UNWIND_UPCALL_ARM64_FP
#define UPCALL_REG_PC		UNWIND_UPCALL_ARM64_PC
#define CALLEE_SAVED_REGS	((2ULL << UPCALL_REG_FP) - (1ULL << UNWIND_UPCALL_ARM64_X19))

/* The size of the frame of trigger(). */
#define TRIGGER_FRAME		16
/* An offset into from_root() that passes for a return address. */
#define ROOT_RETURN		20

/* The call in from_root() */
#define ROOT_CALL_CODE		"\x40\0\x3f\xd6"
#define SYSCALL_CODE		"\x01\0\0\xd4"
/* How vunwind_entry starts: stp xzr, xzr, [sp, #-16]! */
#define ENTRY_CODE		"\xff\x7f\xbf\xa9"

#define read_sysreg(name) ({						\
	__u64 __value;							\
									\
	asm volatile("mrs %0, " name : "=r" (__value));			\
	__value;							\
})
#define write_sysreg(name, value) ({ asm volatile("msr " name ", %0" : : "r" ((__u64)(value))); })

#define DEFAULT_FP_CONTROL	0
#define ODD_FP_CONTROL		0x01c00000	/* round to zero, flush to zero */
#define fp_control()		read_sysreg("fpcr")
#define set_fp_control(value)	write_sysreg("fpcr", value)

#define read_ticks()		read_sysreg("cntvct_el0")
#define return_address_slot()	((void **)__builtin_frame_address(0) + 1)

static inline void illegal_instruction(void)
{
	asm volatile("udf #0");
}

static inline void breakpoint_instruction(void)
{
	asm volatile("brk #0");
}

/* An exclusive load must be aligned. */
static inline void bad_operand(void)
{
	asm volatile("add x0, sp, #15; ldxr x0, [x0]" : : : "x0");
}

static inline void recurse_for_ever(void)
{
	asm volatile("1: str x30, [sp, #-16]!; bl 1b");
}

static inline void fill_with_breakpoints(void *code, size_t size)
{
	for (size_t i = 0; i < size / 4; i++)
		((__u32 *)code)[i] = 0xd4200000;
}

/* Calls @site with the registers of system call @nr. A return needs no landing pad. */
static inline void call_site(void *site, long nr, long arg)
{
	asm volatile("mov x8, %1; mov x0, %2; adr x30, 1f; ret %0; 1:"
		     : : "r" (site), "r" (nr), "r" (arg) : "x0", "x8", "x30", "memory");
}

/* With @stack as the first argument too. */
static inline void jump_with_stack(void *code, void *stack)
{
	asm volatile("mov x0, %1; mov sp, x0; mov x30, xzr; ret %0"
		     : : "r" (code), "r" (stack) : "x0", "x30", "memory");
}

/* A vector register that the compiler is unlikely to use. */
static inline __u64 read_spare_vector(void)
{
	__u64 value;

	asm volatile("fmov %0, d27" : "=r" (value));
	return value;
}

static inline void write_spare_vector(__u64 value)
{
	asm volatile("fmov d27, %0" : : "r" (value) : "v27");
}

/* A function that enables the guarded control stack cannot return while it is on. */
#define set_shadow_stack(on) ({							\
	register long __x0 asm("x0") = PR_SET_SHADOW_STACK_STATUS;		\
										\
	asm volatile("mov x1, %1; mov x2, xzr; mov x3, xzr; mov x4, xzr\n"	\
		     "mov x8, %2; svc #0"					\
		     : "+r" (__x0)						\
		     : "i" ((on) ? PR_SHADOW_STACK_ENABLE : 0), "i" (SYS_prctl)	\
		     : "x1", "x2", "x3", "x4", "x8", "memory");			\
	__x0;									\
})

#endif
