/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The arm64 side of <linux/perf_upcall_arch.h>: what every upcall does with
 * registers. The rest is in arch/arm64/kernel/perf_upcall.c.
 */
#ifndef __ASM_PERF_UPCALL_H
#define __ASM_PERF_UPCALL_H

#include <linux/irq-entry-common.h>
#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <vdso/unwind_upcall.h>

#include <asm/fpsimd.h>
#include <asm/gcs.h>
#include <asm/mmu.h>
#include <asm/mte.h>
#include <asm/pointer_auth.h>
#include <asm/ptrace.h>
#include <asm/vdso.h>

/*
 * Areas go below this, which is a little below where a PIE is loaded. Nothing
 * grows into that range.
 */
#define ARCH_UPCALL_AREA_END	round_down(DEFAULT_MAP_WINDOW_64 / 3 * 2, SZ_4G)

/**
 * struct arch_upcall - the program's state while an upcall runs
 * @regs: its registers, whole: syscallno and orig_x0 restart a system call, and
 *	pstate says how far a single step or an indirect branch has got
 * @extra_saved: @extra is in use
 * @por_saved: @por is in use
 * @muted: the walk met a breakpoint or a watchpoint, so all are switched off
 * @stepping: TIF_SINGLESTEP, which is clear in flight
 * @any_saved: any of those
 * @suspended: once @muted, those that the program itself was stepping over
 * @lent_vl: for a stand-in, the thread's vector length; else 0
 * @por: its permission overlays, if they deny it the area
 * @extra: what only a callback can change; kept for the next upcall
 */
struct arch_upcall {
	struct pt_regs			regs;
	union {
		struct {
			bool		extra_saved;
			bool		por_saved;
			bool		muted;
			bool		stepping;
		};
		u32			any_saved;
	};
	unsigned int			suspended;
	unsigned int			lent_vl;
	u64				por;
	struct arch_upcall_extra	*extra;
};

struct arch_upcall_thread {
	struct pt_regs			regs;
	unsigned long			tpidr;
	u64				por;
	u64				sctlr;
#ifdef CONFIG_ARM64_PTR_AUTH
	struct ptrauth_keys_user	keys;
#endif
	unsigned int			vl;
	bool				no_counter;
};

void arm64_upcall_reset(struct arch_upcall *saved);
unsigned int arm64_upcall_streaming_vl(void);

static __always_inline bool arm64_upcall_compat_mm(void)
{
	return IS_ENABLED(CONFIG_COMPAT) && (current->mm->context.flags & MMCF_AARCH32);
}

static __always_inline unsigned int arch_upcall_obstacle(void)
{
	if (unlikely(arm64_upcall_compat_mm()))
		return UNWIND_UPCALL_COMPAT;
	/* An abandoned walk would leave its return addresses there. */
	if (unlikely(task_gcs_el0_enabled(current)))
		return UNWIND_UPCALL_SHADOW_STACK;
	return 0;
}

static __always_inline bool arch_upcall_regs_ok(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

/* TLBs are flushed by broadcast, so nothing notes where an address space has run. */
static inline const struct cpumask *arch_upcall_cpus(struct mm_struct *mm)
{
	return cpu_online_mask;
}

/* Interrupts are off wherever TTBR0 is another's, and no NMI reads there. */
static __always_inline bool arch_upcall_can_read(void)
{
	return true;
}

/* As in a walk, tags are not checked. */
static __always_inline void arch_upcall_begin_read(void)
{
	if (system_supports_mte())
		asm volatile(SET_PSTATE_TCO(1) : : : "memory");
}

static __always_inline void arch_upcall_end_read(void)
{
	mte_disable_tco_entry(current);
}

static __always_inline unsigned long arch_upcall_link_register(struct pt_regs *regs)
{
	return procedure_link_pointer(regs);
}

static inline void arch_upcall_set_frame(struct pt_regs *regs, unsigned long pc, unsigned long fp)
{
	regs->pc = pc;
	regs->regs[29] = fp;
}

/* Neither a tag nor an authentication code is within it. */
static __always_inline u64 arch_upcall_address_mask(void)
{
	return TASK_SIZE_64 - 1;
}

static inline unsigned long arch_upcall_marker(unsigned int reason)
{
	unsigned long vdso = (unsigned long)READ_ONCE(current->mm->context.vdso);

	if (!vdso || arm64_upcall_compat_mm())
		return 0;
	return vdso + vdso_offset_vunwind_markers + reason * VUNWIND_MARKER_SIZE;
}

/* The tracer cannot change TIF_SINGLESTEP meanwhile, for its stops are held. */
static __always_inline void arch_upcall_save(struct arch_upcall *saved, struct pt_regs *regs)
{
	saved->regs = *regs;
	if (unlikely(test_thread_flag(TIF_SINGLESTEP))) {
		clear_thread_flag(TIF_SINGLESTEP);
		saved->stepping = true;
	}
}

static __always_inline void arch_upcall_reset(struct arch_upcall *saved)
{
	if (unlikely(saved->any_saved))
		arm64_upcall_reset(saved);
}

static __always_inline void arch_upcall_restore(struct arch_upcall *saved, struct pt_regs *regs)
{
	*regs = saved->regs;
	if (likely(!saved->any_saved))
		return;

	arm64_upcall_reset(saved);
	if (saved->stepping)
		set_thread_flag(TIF_SINGLESTEP);
	saved->stepping = false;
}

/* The vector length in bytes, on which the size of a frame can depend; or 0. */
static __always_inline unsigned int arm64_upcall_vl(void)
{
	unsigned int vl = unlikely(test_thread_flag(TIF_SME)) ? arm64_upcall_streaming_vl() : 0;

	return vl ?: task_get_sve_vl(current);
}

/* x0 to x30, sp and pc stand in pt_regs by their DWARF numbers. */
static __always_inline void arch_upcall_export(const struct arch_upcall *saved, u64 *to)
{
	BUILD_BUG_ON(offsetof(struct user_pt_regs, pc) != VUNWIND_PC_REG * sizeof(u64));

	memcpy(to, &saved->regs.user_regs, (VUNWIND_PC_REG + 1) * sizeof(u64));
	to[VUNWIND_ARM64_VG] = (saved->lent_vl ?: arm64_upcall_vl()) / 8;
	to[VUNWIND_ARM64_CODE_MASK] = arch_upcall_address_mask();
}

/*
 * BTYPE ends up clear, so no landing pad is needed. TCO turns tag checks off: a
 * walk knows addresses but not their tags, and a mismatch could raise a signal
 * later. The program's choices against side channels stay.
 */
static __always_inline void arm64_upcall_jump(struct pt_regs *regs, unsigned long pc,
					      unsigned long slot)
{
	regs->pc = pc;
	regs->sp = slot;
	regs->regs[0] = slot;
	regs->regs[29] = 0;
	regs->regs[30] = 0;
	regs->pstate &= PSR_SSBS_BIT | PSR_DIT_BIT;
	if (system_supports_mte())
		regs->pstate |= PSR_TCO_BIT;
	forget_syscall(regs);
}

static __always_inline void arch_upcall_enter(struct pt_regs *regs, unsigned long vdso,
					      unsigned long slot)
{
	arm64_upcall_jump(regs, vdso + vdso_offset_vunwind_entry, slot);
}

static __always_inline bool arch_upcall_service(struct pt_regs *regs, unsigned long vdso,
						unsigned long *service,
						unsigned long *operand)
{
	*service = regs->regs[0];
	*operand = regs->regs[1];
	return regs->pc == vdso + vdso_offset_vunwind_service_done;
}

#endif /* __ASM_PERF_UPCALL_H */
