/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The x86-64 side of <linux/perf_upcall_arch.h>: what every upcall does with
 * registers. The rest is in arch/x86/kernel/perf_upcall.c.
 */
#ifndef _ASM_X86_PERF_UPCALL_H
#define _ASM_X86_PERF_UPCALL_H

#include <linux/entry-common.h>
#include <linux/mm_types.h>
#include <linux/sched.h>
#include <vdso/unwind_upcall.h>

#include <asm/prctl.h>
#include <asm/ptrace.h>
#include <asm/tlbflush.h>
#include <asm/vdso.h>

/*
 * Areas go below this, which is a little below where a PIE is loaded. Nothing
 * grows into that range, and the sanitizers count it as the program's.
 */
#define ARCH_UPCALL_AREA_END	round_down(DEFAULT_MAP_WINDOW / 3 * 2, 4 * PUD_SIZE)

/**
 * struct arch_upcall - the program's state while an upcall runs
 * @regs: its registers, whole, so that an interrupted system call restarts
 * @status: thread_info::status, which says what ABI that call had
 * @extra_saved: @extra is in use
 * @pkru_saved: @pkru is in use
 * @any_saved: either is
 * @pkru: its protection keys, if they deny it the area
 * @extra: what only a callback can change; kept for the next upcall
 */
struct arch_upcall {
	struct pt_regs			regs;
	u32				status;
	union {
		struct {
			bool		extra_saved;
			bool		pkru_saved;
		};
		u16			any_saved;
	};
	u32				pkru;
	struct arch_upcall_extra	*extra;
};

struct arch_upcall_thread {
	struct pt_regs	regs;
	unsigned long	fsbase;
	unsigned long	gsbase;
	u32		pkru;
	bool		no_tsc;
};

void x86_upcall_restore_extra(struct arch_upcall *saved);

static __always_inline unsigned int arch_upcall_obstacle(void)
{
	if (unlikely(current->mm->context.vdso_image != &vdso64_image))
		return test_thread_flag(TIF_ADDR32) ? UNWIND_UPCALL_COMPAT :
						      UNWIND_UPCALL_NO_VDSO;
#ifdef CONFIG_X86_USER_SHADOW_STACK
	/* An abandoned walk would leave its return addresses there. */
	if (unlikely(current->thread.features & ARCH_SHSTK_SHSTK))
		return UNWIND_UPCALL_SHADOW_STACK;
#endif
	return 0;
}

/* A 64-bit process can run code in a narrower segment. */
static __always_inline bool arch_upcall_regs_ok(struct pt_regs *regs)
{
	return user_64bit_mode(regs);
}

static inline const struct cpumask *arch_upcall_cpus(struct mm_struct *mm)
{
	return mm_cpumask(mm);
}

static __always_inline bool arch_upcall_can_read(void)
{
	return nmi_uaccess_okay();
}

static __always_inline void arch_upcall_begin_read(void) { }
static __always_inline void arch_upcall_end_read(void) { }

static __always_inline unsigned long arch_upcall_link_register(struct pt_regs *regs)
{
	return 0;
}

/* With no sp, the word there is not taken for the return address at a uprobe. */
static inline void arch_upcall_set_frame(struct pt_regs *regs, unsigned long pc, unsigned long fp)
{
	regs->ip = pc;
	regs->bp = fp;
	regs->sp = 0;
}

static __always_inline u64 arch_upcall_address_mask(void)
{
	return (TASK_SIZE_MAX + PAGE_SIZE) - 1;
}

static inline unsigned long arch_upcall_marker(unsigned int reason)
{
	mm_context_t *context = &current->mm->context;

	if (context->vdso_image != &vdso64_image)
		return 0;
	return (unsigned long)READ_ONCE(context->vdso) + vdso64_image.sym_vunwind_markers +
	       reason * VUNWIND_MARKER_SIZE;
}

static __always_inline void arch_upcall_save(struct arch_upcall *saved,
					     struct pt_regs *regs)
{
	saved->regs = *regs;
	saved->status = current_thread_info()->status;
}

static __always_inline void arch_upcall_reset(struct arch_upcall *saved)
{
	if (unlikely(saved->any_saved))
		x86_upcall_restore_extra(saved);
}

static __always_inline void arch_upcall_restore(struct arch_upcall *saved,
						struct pt_regs *regs)
{
	*regs = saved->regs;
	current_thread_info()->status = saved->status;
	arch_upcall_reset(saved);
}

/* By DWARF number. */
static __always_inline void arch_upcall_export(const struct arch_upcall *saved, u64 *to)
{
	const struct pt_regs *regs = &saved->regs;

	to[0] = regs->ax;
	to[1] = regs->dx;
	to[2] = regs->cx;
	to[3] = regs->bx;
	to[4] = regs->si;
	to[5] = regs->di;
	to[6] = regs->bp;
	to[7] = regs->sp;
	to[8] = regs->r8;
	to[9] = regs->r9;
	to[10] = regs->r10;
	to[11] = regs->r11;
	to[12] = regs->r12;
	to[13] = regs->r13;
	to[14] = regs->r14;
	to[15] = regs->r15;
	to[16] = regs->ip;
}

/* TF, AC, DF and RF end up clear. cx and r11 are as SYSRET wants them. */
static __always_inline void x86_upcall_jump(struct pt_regs *regs, unsigned long ip,
					    unsigned long slot)
{
	regs->ip = ip;
	regs->cx = ip;
	regs->flags = X86_EFLAGS_IF | X86_EFLAGS_FIXED;
	regs->r11 = X86_EFLAGS_IF | X86_EFLAGS_FIXED;
	regs->sp = slot;
	regs->di = slot;
	regs->cs = __USER_CS;
	regs->ss = __USER_DS;
	regs->orig_ax = -1;
}

static __always_inline void arch_upcall_enter(struct pt_regs *regs, unsigned long vdso,
					      unsigned long slot)
{
	x86_upcall_jump(regs, vdso + vdso64_image.sym_vunwind_entry, slot);
}

static __always_inline bool arch_upcall_service(struct pt_regs *regs, unsigned long vdso,
						unsigned long *service,
						unsigned long *operand)
{
	*service = regs->di;
	*operand = regs->si;
	return regs->ip == vdso + vdso64_image.sym_vunwind_service_done;
}

#endif /* _ASM_X86_PERF_UPCALL_H */
