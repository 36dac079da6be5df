/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that perf upcalls need of an architecture, which selects HAVE_PERF_UPCALL.
 *
 * The core calls these, and none calls the core. They act on the current thread.
 * <asm/perf_upcall.h> may define any of them inline. It includes the header of the
 * generic entry code that the architecture uses, and supplies:
 *
 * struct arch_upcall	 The program's state while an upcall runs; zero at first.
 * struct arch_upcall_thread  What a stand-in takes on, with a pt_regs named regs.
 * ARCH_UPCALL_AREA_END	 Areas go below this, where nothing of the program's grows.
 *
 * <asm/perf_upcall_rules.h> supplies arch_rules_follow_sp(), which may do nothing.
 *
 * The architecture also defines TIF_UPCALL, and its handlers call the hooks of
 * <linux/perf_upcall.h> ahead of all else that they do for user mode:
 * perf_upcall_page_fault() and perf_upcall_catch_trap() in flight, and
 * perf_upcall_revive() before a SIGSEGV for a missing mapping. Without
 * GENERIC_ENTRY, it defines TIF_IN_UPCALL and calls perf_upcall_syscall() too.
 *
 * An NMI from user mode either leaves by the exit loop, or ends with
 * perf_upcall_nmi_return() and returns to the registers that leaves.
 */
#ifndef _LINUX_PERF_UPCALL_ARCH_H
#define _LINUX_PERF_UPCALL_ARCH_H

#include <asm/perf_upcall.h>

/* Why the thread can take no upcall, or 0. Any context. */
unsigned int arch_upcall_obstacle(void);
/* Can the walker follow the code that @regs were running? */
bool arch_upcall_regs_ok(struct pt_regs *regs);
/* Where the vDSO is, if it is still the kernel's; or 0. The mmap lock is held. */
unsigned long arch_upcall_find_vdso(struct mm_struct *mm);
/* The CPUs that may be running @mm. Not every architecture keeps mm_cpumask(). */
const struct cpumask *arch_upcall_cpus(struct mm_struct *mm);

/* Saves @regs, with all that restarting a system call depends on. */
void arch_upcall_save(struct arch_upcall *saved, struct pt_regs *regs);
/* Fills in vunwind_slot::regs. */
void arch_upcall_export(const struct arch_upcall *saved, u64 *to);
/* Points @regs at vunwind_entry. */
void arch_upcall_enter(struct pt_regs *regs, unsigned long vdso, unsigned long slot);
/* Points @regs at vunwind_recover. Interrupts may be off. */
void arch_upcall_recover(struct arch_upcall *saved, struct pt_regs *regs,
			 unsigned long vdso, unsigned long slot, unsigned int cause);
/* Is this system call the walker's? If so, what does it ask for? */
bool arch_upcall_service(struct pt_regs *regs, unsigned long vdso,
			 unsigned long *service, unsigned long *operand);
/* Serves VUNWIND_SERVICE_SAVE_FPU. */
int arch_upcall_save_extra(struct arch_upcall *saved, long errno_offset, gfp_t gfp);
/* Lifts a bar to the area that the thread set itself. False if there is none. */
bool arch_upcall_gain_access(struct arch_upcall *saved);
/* Undoes the last two, for a walk that starts again. Preemption is off. */
void arch_upcall_reset(struct arch_upcall *saved);
/* The same, and puts the program's registers back in @regs. */
void arch_upcall_restore(struct arch_upcall *saved, struct pt_regs *regs);
/* The thread will take no more upcalls in this address space. */
void arch_upcall_free(struct arch_upcall *saved);

/*
 * Copies the state of @task, which is the current one or on no CPU. If it is in
 * flight, @saved has some of that.
 */
void arch_upcall_snapshot(struct arch_upcall_thread *thread, struct task_struct *task,
			  const struct arch_upcall *saved);
/* Makes all of that but its regs the current task's, whose upcall will use @saved. */
void arch_upcall_assume(struct arch_upcall *saved, const struct arch_upcall_thread *thread);

/* Can this context read the thread's user memory, with page faults disabled? */
bool arch_upcall_can_read(void);
/* Between these, such a read raises no signal, now or later. Preemption is off. */
void arch_upcall_begin_read(void);
void arch_upcall_end_read(void);
/* Where a leaf returns to, or 0 if every call pushes that. */
unsigned long arch_upcall_link_register(struct pt_regs *regs);
/* Makes @regs a caller's, as far as perf_callchain_user() looks. */
void arch_upcall_set_frame(struct pt_regs *regs, unsigned long pc, unsigned long fp);

/* The bits that a user address can have set. */
u64 arch_upcall_address_mask(void);
/* The frame that names @reason, or 0 if the process has none. Any context. */
unsigned long arch_upcall_marker(unsigned int reason);

#endif /* _LINUX_PERF_UPCALL_ARCH_H */
