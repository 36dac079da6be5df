// SPDX-License-Identifier: GPL-2.0
/*
 * The x86-64 side of <linux/perf_upcall_arch.h>, off the fast path: mostly the
 * state beyond pt_regs that a runtime's callback can change. The walker itself
 * touches none of that state, and asks us to save it before it calls anything else.
 */
#include <linux/mm.h>
#include <linux/perf_upcall_arch.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include <asm/fpu/api.h>
#include <asm/fsgsbase.h>
#include <asm/gsseg.h>
#include <asm/pkru.h>
#include <asm/shstk.h>
#include <asm/tsc.h>
#include <asm-generic/perf_upcall.h>

/* Off the fast path, but for a process with a runtime once in every upcall. */
struct arch_upcall_extra {
	unsigned long		fsbase;
	unsigned long		gsbase;
	u16			ds;
	u16			es;
	u16			fs;
	u16			gs;
	u32			pkru;
	struct upcall_errno	program_errno;
	unsigned int		fpu_size;
	u8			fpu[] __counted_by(fpu_size);
};

unsigned long arch_upcall_find_vdso(struct mm_struct *mm)
{
	unsigned long vdso = (unsigned long)mm->context.vdso;

	return upcall_vdso_intact(mm, vdso, vdso64_image.size) ? vdso : 0;
}

static void save_segments(struct arch_upcall_extra *extra)
{
	guard(preempt)();

	savesegment(ds, extra->ds);
	savesegment(es, extra->es);
	savesegment(fs, extra->fs);
	savesegment(gs, extra->gs);
	extra->fsbase = x86_fsbase_read_cpu();
	extra->gsbase = x86_gsbase_read_cpu_inactive();
	extra->pkru = read_pkru();
}

static void restore_segments(const struct arch_upcall_extra *extra)
{
	u16 ds, es, fs, gs;

	guard(preempt)();

	savesegment(ds, ds);
	savesegment(es, es);
	savesegment(fs, fs);
	savesegment(gs, gs);
	if (unlikely(ds != extra->ds || es != extra->es ||
		     fs != extra->fs || gs != extra->gs)) {
		loadsegment(ds, extra->ds);
		loadsegment(es, extra->es);
		loadsegment(fs, extra->fs);
		load_gs_index(extra->gs);
	}

	/* Without FSGSBASE, a context switch trusts the copies in the thread. */
	if (unlikely(x86_fsbase_read_cpu() != extra->fsbase)) {
		x86_fsbase_write_cpu(extra->fsbase);
		current->thread.fsbase = extra->fsbase;
	}
	if (unlikely(x86_gsbase_read_cpu_inactive() != extra->gsbase)) {
		x86_gsbase_write_cpu_inactive(extra->gsbase);
		current->thread.gsbase = extra->gsbase;
	}
	write_pkru(extra->pkru);
}

/* An empty x87 stack, default rounding and no exceptions, as the psABI says. */
static void reset_fpu_controls(void)
{
	static const u32 mxcsr = MXCSR_DEFAULT;

	fpregs_lock_and_load();
	asm volatile("fninit; ldmxcsr %0" : : "m" (mxcsr));
	fpregs_unlock();
}

int arch_upcall_save_extra(struct arch_upcall *saved, long errno_offset, gfp_t gfp)
{
	struct arch_upcall_extra *extra = saved->extra;
	struct fpu *fpu = x86_task_fpu(current);
	unsigned int size = fpu->fpstate->size;

	/* The walker asks again after it has abandoned a callback. */
	if (saved->extra_saved) {
		reset_fpu_controls();
		return 0;
	}

	/* The state can have grown since the last upcall, but not during one. */
	if (!extra || extra->fpu_size != size) {
		extra = kmalloc(struct_size(extra, fpu, size), gfp);
		if (!extra)
			return -ENOMEM;
		extra->fpu_size = size;
		kfree(saved->extra);
		saved->extra = extra;
	}

	fpregs_lock();
	fpu_sync_fpstate(fpu);
	memcpy(extra->fpu, &fpu->fpstate->regs, size);
	fpregs_unlock();
	save_segments(extra);
	upcall_save_errno(&extra->program_errno, extra->fsbase, errno_offset);
	saved->extra_saved = true;

	reset_fpu_controls();
	return 0;
}

/*
 * The area has protection key 0, which a thread may deny itself. Like a signal
 * handler, its upcall gets that key back.
 */
bool arch_upcall_gain_access(struct arch_upcall *saved)
{
	const u32 key0 = PKRU_AD_BIT | PKRU_WD_BIT;
	u32 pkru = read_pkru();

	if (saved->any_saved || !(pkru & key0))
		return false;

	saved->pkru = pkru;
	saved->pkru_saved = true;
	write_pkru(pkru & ~key0);
	return true;
}

static void restore_callback_state(const struct arch_upcall_extra *extra)
{
	struct fpu *fpu = x86_task_fpu(current);

	fpregs_lock();
	set_thread_flag(TIF_NEED_FPU_LOAD);
	/* No CPU's registers are as new as memory: see struct fpu. */
	fpu->last_cpu = -1;
	unsafe_memcpy(&fpu->fpstate->regs, extra->fpu, extra->fpu_size,
		      /* Dynamic features make an fpstate longer than its type. */);
	fpregs_unlock();

	restore_segments(extra);
	upcall_restore_errno(&extra->program_errno);
}

void x86_upcall_restore_extra(struct arch_upcall *saved)
{
	if (saved->extra_saved)
		restore_callback_state(saved->extra);
	if (saved->pkru_saved)
		write_pkru(saved->pkru);
	saved->any_saved = 0;
}

void arch_upcall_free(struct arch_upcall *saved)
{
	kfree(saved->extra);
}

/* Interrupts may be off, so a callback's FPU controls stay as it left them. */
void arch_upcall_recover(struct arch_upcall *saved, struct pt_regs *regs,
			 unsigned long vdso, unsigned long slot, unsigned int cause)
{
	if (saved->extra_saved)
		restore_segments(saved->extra);

	x86_upcall_jump(regs, vdso + vdso64_image.sym_vunwind_recover, slot);
	regs->si = cause;
}

void arch_upcall_snapshot(struct arch_upcall_thread *thread, struct task_struct *task,
			  const struct arch_upcall *saved)
{
	thread->regs = saved ? saved->regs : *task_pt_regs(task);
	thread->fsbase = x86_fsbase_read_task(task);
	thread->gsbase = x86_gsbase_read_task(task);
	thread->pkru = task == current ? read_pkru() : task->thread.pkru;
	thread->no_tsc = test_tsk_thread_flag(task, TIF_NOTSC);

	if (saved && saved->extra_saved) {
		thread->fsbase = saved->extra->fsbase;
		thread->gsbase = saved->extra->gsbase;
		thread->pkru = saved->extra->pkru;
	}
	if (saved && saved->pkru_saved)
		thread->pkru = saved->pkru;
}

void arch_upcall_assume(struct arch_upcall *saved, const struct arch_upcall_thread *thread)
{
	/* Its parent may have a shadow stack, but it has none. */
	reset_thread_features();
	if (thread->no_tsc)
		disable_TSC();

	guard(preempt)();

	loadsegment(ds, 0);
	loadsegment(es, 0);
	loadsegment(fs, 0);
	load_gs_index(0);
	x86_fsbase_write_cpu(thread->fsbase);
	x86_gsbase_write_cpu_inactive(thread->gsbase);
	current->thread.fsbase = thread->fsbase;
	current->thread.gsbase = thread->gsbase;
	write_pkru(thread->pkru);
}
