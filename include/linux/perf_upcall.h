/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hooks by which the rest of the kernel drives perf upcalls. The protocol
 * is at the top of kernel/events/upcall.c.
 */
#ifndef _LINUX_PERF_UPCALL_H
#define _LINUX_PERF_UPCALL_H

#include <linux/mm_types.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <uapi/linux/unwind_upcall.h>

struct arch_upcall;
struct kernel_clone_args;

/* Called only in flight. */
void perf_upcall_syscall(struct pt_regs *regs);
void perf_upcall_page_fault(struct pt_regs *regs, unsigned long address,
			    unsigned int flags);
struct arch_upcall *perf_upcall_saved(void);

#ifdef CONFIG_PERF_UPCALL

/* Being in flight is system call work, which not every architecture keeps apart. */
#ifdef CONFIG_GENERIC_ENTRY
#define test_task_in_upcall(task)	test_task_syscall_work(task, UPCALL)
#define set_in_upcall()			set_syscall_work(UPCALL)
#define clear_in_upcall()		clear_syscall_work(UPCALL)
#else
#define test_task_in_upcall(task)	test_tsk_thread_flag(task, TIF_IN_UPCALL)
#define set_in_upcall()			set_thread_flag(TIF_IN_UPCALL)
#define clear_in_upcall()		clear_thread_flag(TIF_IN_UPCALL)
#endif

/* perf's own hooks */
int perf_upcall_check_attr(struct perf_event_attr *attr);
void perf_upcall_init_event(struct perf_event *event);
void perf_upcall_get_event(const struct perf_event *event);
void perf_upcall_put_event(const struct perf_event *event);
int perf_upcall_permit(struct perf_event *event, struct task_struct *task);
struct perf_callchain_entry *perf_upcall_callchain(struct perf_event *event,
						   struct pt_regs *regs);
void __perf_upcall_sample_written(struct perf_event *event, struct perf_sample_data *data);
u16 __perf_upcall_sample_status(const struct perf_sample_data *data);
bool __perf_upcall_bpf_callchain(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs);
void perf_upcall_iterate(void (*output)(struct perf_event *, void *), void *data);

/* The life of a process */
void perf_upcall_init_task(struct task_struct *task);
bool perf_upcall_spawns_stand_in(const struct kernel_clone_args *args);
bool perf_upcall_is_stand_in(void);
void perf_upcall_exec(bool secure);
void perf_upcall_exit(void);
int perf_upcall_dup_mm(struct mm_struct *mm, struct mm_struct *oldmm);
void perf_upcall_exit_mm(struct mm_struct *mm);
void __perf_upcall_vma_added(struct vm_area_struct *vma);
void __perf_upcall_vma_changed(struct vm_area_struct *vma);
bool perf_upcall_is_area(const struct vm_area_struct *vma);
unsigned long __perf_upcall_unasked_pages(struct mm_struct *mm);
bool perf_upcall_revive(unsigned long address);
gfp_t perf_upcall_gfp(gfp_t gfp);
int perf_upcall_prctl(unsigned long op, unsigned long arg,
		      unsigned long unused1, unsigned long unused2);

/* Entry and exit */
unsigned long __perf_upcall_exit_work(struct pt_regs *regs, unsigned long ti_work);
void __perf_upcall_nmi_return(struct pt_regs *regs);
void __perf_upcall_sched_out(void);
void perf_upcall_enter_guest(void);
bool perf_upcall_catch_trap(struct pt_regs *regs);
bool perf_upcall_catch_signal(void);

/* Are the current thread's user registers an upcall's, and not its own? */
static inline bool perf_upcall_in_flight(void)
{
	return perf_upcall_in_use() && test_task_in_upcall(current);
}

static inline bool perf_upcall_defers(const struct perf_event *event)
{
	return event->attr.defer_callchain &&
	       !event->attr.exclude_callchain_user &&
	       current->mm && !(current->flags & PF_KTHREAD);
}

static inline void perf_upcall_sample_written(struct perf_event *event,
					      struct perf_sample_data *data)
{
	if (event->attr.defer_callchain &&
	    (data->sample_flags & PERF_SAMPLE_CALLCHAIN))
		__perf_upcall_sample_written(event, data);
}

/* What to add to the misc field of a sample's header. */
static inline u16 perf_upcall_sample_status(const struct perf_event *event,
					    const struct perf_sample_data *data)
{
	return event->attr.unwind_replay ? __perf_upcall_sample_status(data) : 0;
}

/* Returns true if it has filled in a BPF helper's user stack. */
static inline bool perf_upcall_bpf_callchain(struct perf_callchain_entry_ctx *ctx,
					     struct pt_regs *regs)
{
	return perf_upcall_in_use() && __perf_upcall_bpf_callchain(ctx, regs);
}

/* Every handler of the NMI that interrupted @regs has run. */
static inline void perf_upcall_nmi_return(struct pt_regs *regs)
{
	if (perf_upcall_in_use() && user_mode(regs) && test_thread_flag(TIF_UPCALL))
		__perf_upcall_nmi_return(regs);
}

/* Makes the exit loop check the time limit, so that it needs no timer. */
static inline void perf_upcall_tick(void)
{
	if (perf_upcall_in_flight())
		set_thread_flag(TIF_UPCALL);
}

/* The current thread is leaving its CPU. */
static inline void perf_upcall_sched_out(void)
{
	if (perf_upcall_in_flight())
		__perf_upcall_sched_out();
}

/* Returns the part of @ti_work that the exit loop may go on to do. */
static inline unsigned long perf_upcall_exit_work(struct pt_regs *regs,
						  unsigned long ti_work)
{
	if (!perf_upcall_in_use())
		return ti_work;
	if (unlikely(ti_work & _TIF_SIGPENDING))
		WRITE_ONCE(current->upcall.unsettled, true);
	if (likely(!(ti_work & _TIF_UPCALL) && !READ_ONCE(current->upcall.cookie)))
		return ti_work;
	return __perf_upcall_exit_work(regs, ti_work);
}

static inline void perf_upcall_init_mm(struct mm_struct *mm)
{
	mm->upcall = NULL;
}

/* @vma is new, or has just been reprotected. The mmap lock is held for writing. */
static inline void perf_upcall_vma_added(struct vm_area_struct *vma)
{
	if (perf_upcall_in_use() && READ_ONCE(vma->vm_mm->upcall))
		__perf_upcall_vma_added(vma);
}

/* @vma is about to be unmapped or reprotected, under the same lock. */
static inline void perf_upcall_vma_changed(struct vm_area_struct *vma)
{
	if (perf_upcall_in_use() && READ_ONCE(vma->vm_mm->upcall))
		__perf_upcall_vma_changed(vma);
}

/* How much of total_vm is an area that the program did not ask for. */
static inline unsigned long perf_upcall_unasked_pages(struct mm_struct *mm)
{
	return unlikely(mm->upcall) ? __perf_upcall_unasked_pages(mm) : 0;
}

#else /* !CONFIG_PERF_UPCALL */

static inline int perf_upcall_check_attr(struct perf_event_attr *attr)
{
	if (attr->defer_callchain || attr->defer_output || attr->unwind_upcall ||
	    attr->unwind_replay)
		return -EINVAL;
	return 0;
}

static inline int perf_upcall_permit(struct perf_event *event,
				     struct task_struct *task)
{
	return 0;
}

static inline struct perf_callchain_entry *
perf_upcall_callchain(struct perf_event *event, struct pt_regs *regs)
{
	return NULL;
}

static inline int perf_upcall_dup_mm(struct mm_struct *mm, struct mm_struct *oldmm)
{
	return 0;
}

static inline int perf_upcall_prctl(unsigned long op, unsigned long arg,
				    unsigned long unused1, unsigned long unused2)
{
	return -EINVAL;
}

static inline unsigned long perf_upcall_exit_work(struct pt_regs *regs,
						  unsigned long ti_work)
{
	return ti_work;
}

static inline bool perf_upcall_spawns_stand_in(const struct kernel_clone_args *args)
{
	return false;
}

struct perf_callchain_entry_ctx;
struct perf_sample_data;

static inline u16 perf_upcall_sample_status(const struct perf_event *event,
					    const struct perf_sample_data *data)
{
	return 0;
}

static inline bool perf_upcall_bpf_callchain(struct perf_callchain_entry_ctx *ctx,
					     struct pt_regs *regs)
{
	return false;
}

static inline void perf_upcall_sample_written(struct perf_event *event,
					      struct perf_sample_data *data) { }
static inline void perf_upcall_init_event(struct perf_event *event) { }
static inline void perf_upcall_get_event(const struct perf_event *event) { }
static inline void perf_upcall_put_event(const struct perf_event *event) { }
static inline void perf_upcall_init_task(struct task_struct *task) { }
static inline void perf_upcall_exec(bool secure) { }
static inline void perf_upcall_exit(void) { }
static inline void perf_upcall_init_mm(struct mm_struct *mm) { }
static inline void perf_upcall_exit_mm(struct mm_struct *mm) { }
static inline void perf_upcall_vma_added(struct vm_area_struct *vma) { }
static inline void perf_upcall_vma_changed(struct vm_area_struct *vma) { }
static inline void perf_upcall_nmi_return(struct pt_regs *regs) { }
static inline void perf_upcall_tick(void) { }
static inline void perf_upcall_sched_out(void) { }
static inline void perf_upcall_enter_guest(void) { }
static inline unsigned long perf_upcall_unasked_pages(struct mm_struct *mm) { return 0; }
static inline gfp_t perf_upcall_gfp(gfp_t gfp) { return gfp; }
static inline bool perf_upcall_revive(unsigned long address) { return false; }
static inline bool perf_upcall_is_area(const struct vm_area_struct *vma) { return false; }
static inline bool perf_upcall_is_stand_in(void) { return false; }
static inline bool perf_upcall_in_flight(void) { return false; }
static inline bool perf_upcall_defers(const struct perf_event *event) { return false; }
static inline bool perf_upcall_catch_trap(struct pt_regs *regs) { return false; }
static inline bool perf_upcall_catch_signal(void) { return false; }

#endif /* CONFIG_PERF_UPCALL */

/* Must a fault with @flags give VM_FAULT_RETRY, and not ask a file system or swap? */
static inline bool perf_upcall_fault_must_not_wait(unsigned int flags)
{
	return unlikely(flags & FAULT_FLAG_RETRY_NOWAIT) && perf_upcall_in_flight();
}

#endif /* _LINUX_PERF_UPCALL_H */
