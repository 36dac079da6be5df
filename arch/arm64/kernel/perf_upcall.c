// SPDX-License-Identifier: GPL-2.0
/*
 * The arm64 side of <linux/perf_upcall_arch.h>, off the fast path: mostly the
 * state beyond pt_regs that a runtime's callback can change. The walker itself
 * touches none of that state, and asks us to save it before it calls anything else.
 */
#include <linux/mm.h>
#include <linux/perf_upcall_arch.h>
#include <linux/prctl.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include <asm/fpsimd.h>
#include <asm/perf_upcall_trap.h>
#include <asm/sysreg.h>
#include <asm-generic/perf_upcall.h>

/**
 * struct arch_upcall_extra - saved once in every upcall of a process with a runtime
 * @tpidr: the thread pointer
 * @tpidr2: SME's record of a lazy save of ZA
 * @por: the permission overlays
 * @program_errno: errno
 * @svcr: whether streaming mode and ZA are on
 * @fpmr: the modes of FP8
 * @fp_type: whether the vector registers are in @fpsimd or in @vectors
 * @uses_sve: TIF_SVE
 * @sve_size: how much of @vectors is the Z and P registers
 * @za_size: how much after that is ZA and ZT0
 * @room: the length of @vectors
 * @fpsimd: FPCR, FPSR and perhaps the V registers
 * @vectors: what has no fixed size
 */
struct arch_upcall_extra {
	unsigned long			tpidr;
	u64				tpidr2;
	u64				por;
	struct upcall_errno		program_errno;
	u64				svcr;
	u64				fpmr;
	enum fp_type			fp_type;
	bool				uses_sve;
	unsigned int			sve_size;
	unsigned int			za_size;
	unsigned int			room;
	struct user_fpsimd_state	fpsimd;
	u8				vectors[] __counted_by(room);
};

unsigned long arch_upcall_find_vdso(struct mm_struct *mm)
{
	unsigned long vdso = (unsigned long)mm->context.vdso;

	return upcall_vdso_intact(mm, vdso, vdso_end - vdso_start) ? vdso : 0;
}

/* The current thread's vector length if it is in streaming mode, or 0. Preemption is off. */
unsigned int arm64_upcall_streaming_vl(void)
{
	u64 svcr = system_supports_sme() ? read_sysreg_s(SYS_SVCR) : 0;

	/* A softirq may take the registers at any time, and leaves the flag set. */
	barrier();
	if (test_thread_flag(TIF_FOREIGN_FPSTATE))
		svcr = current->thread.svcr;
	return svcr & SVCR_SM_MASK ? task_get_sme_vl(current) : 0;
}

static unsigned int vl_in_mode(const struct task_struct *task, u64 svcr)
{
	return svcr & SVCR_SM_MASK ? task_get_sme_vl(task) : task_get_sve_vl(task);
}

static u64 read_por(void)
{
	return system_supports_poe() ? read_sysreg_s(SYS_POR_EL0) : POR_EL0_INIT;
}

static void write_por(u64 por)
{
	if (system_supports_poe()) {
		write_sysreg_s(por, SYS_POR_EL0);
		isb();
	}
}

static void write_tpidr2(u64 tpidr2)
{
	if (system_supports_tpidr2())
		write_sysreg_s(tpidr2, SYS_TPIDR2_EL0);
}

/* The state is in the thread structure, and stays there until the return to user mode. */
static void save_vectors(struct arch_upcall_extra *extra)
{
	const struct thread_struct *thread = &current->thread;

	extra->svcr = thread->svcr;
	extra->fpmr = thread->uw.fpmr;
	extra->fp_type = thread->fp_type;
	extra->uses_sve = test_thread_flag(TIF_SVE);
	extra->fpsimd = thread->uw.fpsimd_state;
	if (extra->sve_size)
		memcpy(extra->vectors, thread->sve_state, extra->sve_size);
	if (extra->za_size)
		memcpy(extra->vectors + extra->sve_size, thread->sme_state, extra->za_size);
}

/* The buffers are still there: only exec and a change of vector length free them. */
static void restore_vectors(const struct arch_upcall_extra *extra)
{
	struct thread_struct *thread = &current->thread;

	/* After this, nothing saves the callback's registers over what follows. */
	fpsimd_flush_task_state(current);

	thread->svcr = extra->svcr;
	thread->uw.fpmr = extra->fpmr;
	thread->fp_type = extra->fp_type;
	update_thread_flag(TIF_SVE, extra->uses_sve);
	thread->uw.fpsimd_state = extra->fpsimd;
	if (extra->sve_size)
		memcpy(thread->sve_state, extra->vectors, extra->sve_size);
	if (extra->za_size)
		memcpy(thread->sme_state, extra->vectors + extra->sve_size, extra->za_size);
}

/* What a function expects: no streaming mode, no ZA, default rounding and no traps. */
static void reset_vectors(void)
{
	struct thread_struct *thread = &current->thread;

	fpsimd_flush_task_state(current);

	thread->svcr = 0;
	thread->uw.fpmr = 0;
	thread->fp_type = FP_STATE_FPSIMD;
	thread->uw.fpsimd_state.fpcr = 0;
	thread->uw.fpsimd_state.fpsr = 0;
	write_tpidr2(0);
}

/* Makes saved->extra fit the state in the thread structure. */
static struct arch_upcall_extra *fit_extra(struct arch_upcall *saved, gfp_t gfp)
{
	size_t sve_size = current->thread.fp_type == FP_STATE_SVE ? sve_state_size(current) : 0;
	size_t za_size = thread_za_enabled(&current->thread) ? sme_state_size(current) : 0;
	struct arch_upcall_extra *extra = saved->extra;

	if (!extra || extra->room < sve_size + za_size) {
		extra = kmalloc(struct_size(extra, vectors, sve_size + za_size), gfp);
		if (!extra)
			return NULL;
		extra->room = sve_size + za_size;
		kfree(saved->extra);
		saved->extra = extra;
	}
	extra->sve_size = sve_size;
	extra->za_size = za_size;
	return extra;
}

int arch_upcall_save_extra(struct arch_upcall *saved, long errno_offset, gfp_t gfp)
{
	struct arch_upcall_extra *extra;

	/* The walker asks again after it has abandoned a callback. */
	if (saved->extra_saved) {
		reset_vectors();
		return 0;
	}

	fpsimd_save_and_flush_current_state();
	extra = fit_extra(saved, gfp);
	if (!extra)
		return -ENOMEM;

	save_vectors(extra);
	extra->tpidr = read_sysreg(tpidr_el0);
	extra->tpidr2 = system_supports_tpidr2() ? read_sysreg_s(SYS_TPIDR2_EL0) : 0;
	extra->por = read_por();
	upcall_save_errno(&extra->program_errno, untagged_addr(extra->tpidr), errno_offset);
	/* An interrupt may take a snapshot. */
	barrier();
	saved->extra_saved = true;

	reset_vectors();
	return 0;
}

/*
 * The area has protection key 0, which a thread may deny itself. Like a signal
 * handler, its upcall gets that key back.
 */
bool arch_upcall_gain_access(struct arch_upcall *saved)
{
	u64 por = read_por();

	if (saved->extra_saved || saved->por_saved || (por & POE_MASK) == POE_RWX)
		return false;

	saved->por = por;
	saved->por_saved = true;
	write_por((por & ~POE_MASK) | POE_RWX);
	return true;
}

/* What the walker, and the next callback, rely on. */
static void restore_thread_registers(const struct arch_upcall_extra *extra)
{
	write_sysreg(extra->tpidr, tpidr_el0);
	write_por(extra->por);
}

void arm64_upcall_reset(struct arch_upcall *saved)
{
	if (saved->extra_saved) {
		restore_vectors(saved->extra);
		write_tpidr2(saved->extra->tpidr2);
		restore_thread_registers(saved->extra);
		upcall_restore_errno(&saved->extra->program_errno);
	}
	if (saved->por_saved)
		write_por(saved->por);
	if (IS_ENABLED(CONFIG_HAVE_HW_BREAKPOINT) && saved->muted)
		hw_breakpoint_suspend_user(saved->suspended);

	saved->extra_saved = false;
	saved->por_saved = false;
	saved->muted = false;
}

void arch_upcall_free(struct arch_upcall *saved)
{
	kfree(saved->extra);
}

void arch_upcall_recover(struct arch_upcall *saved, struct pt_regs *regs,
			 unsigned long vdso, unsigned long slot, unsigned int cause)
{
	if (saved->extra_saved)
		restore_thread_registers(saved->extra);

	arm64_upcall_jump(regs, vdso + vdso_offset_vunwind_recover, slot);
	regs->regs[1] = cause;
}

void arch_upcall_snapshot(struct arch_upcall_thread *thread, struct task_struct *task,
			  const struct arch_upcall *saved)
{
	thread->regs = saved ? saved->regs : *task_pt_regs(task);
	thread->tpidr = task == current ? read_sysreg(tpidr_el0) : task->thread.uw.tp_value;
	thread->por = task == current ? read_por() : task->thread.por_el0;
	thread->vl = task == current ? arm64_upcall_vl() : vl_in_mode(task, task->thread.svcr);
	thread->sctlr = task->thread.sctlr_user;
#ifdef CONFIG_ARM64_PTR_AUTH
	thread->keys = task->thread.keys_user;
#endif
	thread->no_counter = test_tsk_thread_flag(task, TIF_TSC_SIGSEGV);

	if (saved && saved->extra_saved) {
		thread->tpidr = saved->extra->tpidr;
		thread->por = saved->extra->por;
		thread->vl = vl_in_mode(task, saved->extra->svcr);
	}
	if (saved && saved->por_saved)
		thread->por = saved->por;
}

void arch_upcall_assume(struct arch_upcall *saved, const struct arch_upcall_thread *thread)
{
	/* No callback may see its parent's vector registers or keys. Nor has it a GCS. */
	flush_thread();
	clear_thread_flag(TIF_32BIT);
	set_tsc_mode(thread->no_counter ? PR_TSC_SIGSEGV : PR_TSC_ENABLE);
	saved->lent_vl = thread->vl;

	guard(preempt)();

	write_sysreg(thread->tpidr, tpidr_el0);
	write_por(thread->por);
	current->thread.sctlr_user = thread->sctlr;
	update_sctlr_el1(thread->sctlr);
#ifdef CONFIG_ARM64_PTR_AUTH
	current->thread.keys_user = thread->keys;
	ptrauth_keys_install_user(&current->thread.keys_user);
#endif
}
