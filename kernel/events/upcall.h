/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the upcall code share. Start at upcall.c. */
#ifndef _KERNEL_EVENTS_UPCALL_H
#define _KERNEL_EVENTS_UPCALL_H

#include <linux/jiffies.h>
#include <linux/perf_upcall.h>
#include <linux/refcount.h>
#include <linux/sched/cputime.h>
#include <linux/tick.h>
#include <vdso/unwind_upcall.h>

#include <asm/perf_upcall.h>

/* The values of kernel.perf_event_upcall. */
enum upcall_mode {
	UPCALL_NEVER,
	UPCALL_ON_REQUEST,
	UPCALL_WHEN_DEFERRED,
};

/* A sample is not worth an OOM kill, or a line in the log. */
#define UPCALL_GFP	(GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN)

/* How many frames fit in the first page of a struct vunwind_slot. */
#define UPCALL_FIRST_FRAMES \
	((u32)((PAGE_SIZE - offsetof(struct vunwind_slot, frames)) / sizeof(u64)))
#define UPCALL_PAGE_FRAMES	((u32)(PAGE_SIZE / sizeof(u64)))

/**
 * struct upcall_slot - the kernel's side of a slot
 * @owner: the thread that has it, which is on a CPU, or NULL
 * @cookie: the request whose walk the slot's memory holds
 * @lent: that walk is unfinished, and its thread would like to go on with it
 * @shared: the first page of its struct vunwind_slot, once it has one
 * @pages: all pages of that structure; NULL where never touched
 * @addr: that structure's user address
 */
struct upcall_slot {
	struct task_struct	*owner;
	u64			cookie;
	bool			lent;
	struct vunwind_slot	*shared;
	struct page		**pages;
	unsigned long		addr;
} ____cacheline_aligned_in_smp;

/* The shape of an area, in whole pages. */
struct upcall_layout {
	u32			nr_slots;
	u32			stack_size;
	u32			cache_size;
};

/**
 * struct upcall_area - the mapping named [unwind]
 * @users: its VMAs, the process, and each thread that used it last
 * @registered: the process asked for it
 * @layout: its shape
 * @start: where it was mapped
 * @size: its length in bytes
 * @resident: how many of @pages exist
 * @pages: filled on demand, and freed only with the area
 * @slots: its slots
 */
struct upcall_area {
	refcount_t		users;
	bool			registered;
	struct upcall_layout	layout;
	unsigned long		start;
	unsigned long		size;
	atomic_long_t		resident;
	struct page		**pages;
	struct upcall_slot	slots[];
};

/* Indices of the counters. Those below the first are the reasons. */
enum upcall_counter {
	UPCALL_STARTED = UNWIND_UPCALL_MAX_REASONS,
	UPCALL_COMPLETED,
	UPCALL_RESTARTED,
	UPCALL_GUESSED,
	UPCALL_MISSES,
	UPCALL_NR_COUNTERS
};

/**
 * struct upcall_mm - a process that was sampled, or used the prctl
 * @area: the area that new walks use, or NULL
 * @vdso: where the vDSO is, or 0 if that must be checked again
 * @generation: for struct vunwind_slot
 * @epoch: a walk that began under another value must start again
 * @runtimes: the registered runtimes, or NULL
 * @opted_out: the process refuses upcalls
 * @debt: until when, in jiffies, slow walks have used up their share; or 0
 * @retry: when, in jiffies, to try again for an area or a vDSO; or 0
 * @retry_reason: why the last try failed
 * @layout: the shape for the next area
 * @counters: by enum upcall_counter
 *
 * All but @debt and @counters change under the mmap lock, held for writing.
 * The structure lasts as long as the address space.
 */
struct upcall_mm {
	struct upcall_area		*area;
	unsigned long			vdso;
	u64				generation;
	unsigned long			epoch;
	struct upcall_runtimes __rcu	*runtimes;
	bool				opted_out;
	unsigned long			debt;
	unsigned long			retry;
	unsigned int			retry_reason;
	struct upcall_layout		layout;
	atomic_long_t			counters[UPCALL_NR_COUNTERS];
};

/**
 * struct upcall_flight - what one thread keeps for its upcalls
 * @arch: the program's registers
 * @um: its process
 * @area: the area that it used last, or NULL
 * @slot: the slot of @area that it used last, or NULL
 * @page_in: a read that it gave up waiting for, or NULL
 * @epoch: &upcall_mm.epoch when this walk began
 * @vdso: the vDSO that this walk runs in
 * @start_cpu: the thread's CPU time when the upcall began
 * @start_time: jiffies, likewise
 * @max_frames: how many frames this walk may return
 * @nr: how many frames of the last answer are in @slot
 * @holding: the thread owns @slot
 * @run: zero when an upcall begins
 * @run.held: the TIF flags that wait for it to end
 * @run.waited: jiffies spent waiting for file pages
 * @run.recoveries: how often it was sent to the recovery point
 * @run.verdict: the reason to end it with, or UPCALL_DONE
 * @run.hurried: a slow callback was cut off already
 */
struct upcall_flight {
	struct arch_upcall	arch;
	struct upcall_mm	*um;
	struct upcall_area	*area;
	struct upcall_slot	*slot;
	struct upcall_page_in	*page_in;
	unsigned long		epoch;
	unsigned long		vdso;
	u64			start_cpu;
	unsigned long		start_time;
	u32			max_frames;
	u32			nr;
	bool			holding;
	struct {
		unsigned long	held;
		u32		waited;
		u16		recoveries;
		u8		verdict;
		bool		hurried;
	} run;
};

/* Verdicts that are not reasons. */
#define UPCALL_DONE		UNWIND_UPCALL_MAX_REASONS
#define UPCALL_RESTART		(UNWIND_UPCALL_MAX_REASONS + 1)

static inline u16 upcall_status(unsigned int reason)
{
	return reason << UNWIND_UPCALL_MISC_REASON_SHIFT;
}

/* upcall.c */
u64 upcall_request(struct perf_event *event, struct pt_regs *regs);
void upcall_end(unsigned int verdict);
void upcall_recover(struct pt_regs *regs, unsigned int cause);

/* upcall_area.c */
int upcall_layout_init(struct upcall_layout *layout, u32 nr_slots,
		       u32 stack_size, u32 cache_size);
struct upcall_area *upcall_area_map(const struct upcall_layout *layout);
void upcall_area_put(struct upcall_area *area);
int upcall_slot_populate(struct upcall_area *area, struct upcall_slot *slot);
struct upcall_slot *upcall_slot_find(struct upcall_area *area);

static inline bool upcall_slot_take(struct upcall_slot *slot)
{
	return !cmpxchg_acquire(&slot->owner, NULL, current);
}

static inline void upcall_slot_release(struct upcall_slot *slot)
{
	/* Pairs with upcall_slot_take(). */
	smp_store_release(&slot->owner, NULL);
}

/* Takes @slot back, if it still holds the walk for @cookie. */
static inline bool upcall_slot_retake(struct upcall_slot *slot, u64 cookie)
{
	if (!slot || !upcall_slot_take(slot))
		return false;
	if (slot->cookie == cookie)
		return true;
	upcall_slot_release(slot);
	return false;
}

/*
 * May the walk in flight still use its slot? The answer holds until preemption
 * is enabled, and "no" is final.
 */
static inline bool upcall_slot_hold(struct upcall_flight *flight)
{
	lockdep_assert_preemption_disabled();

	if (likely(flight->holding))
		return true;

	flight->holding = upcall_slot_retake(flight->slot, current->upcall.cookie);
	if (flight->holding)
		WRITE_ONCE(flight->slot->lent, false);
	else
		flight->slot = NULL;
	return flight->holding;
}

/* upcall_fault.c */
void upcall_page_in_put(struct upcall_page_in *page_in);

/* upcall_limit.c */
extern int sysctl_perf_event_upcall;
extern unsigned int sysctl_perf_event_upcall_max_us;

void upcall_charge(struct upcall_flight *flight, u64 used);
bool __upcall_backed_off(struct upcall_mm *um);

/* Would @event like an upcall? If not, it gets frame pointers and no reason. */
static inline bool upcall_wanted(const struct perf_event *event)
{
	return event->attr.unwind_upcall ||
	       (READ_ONCE(sysctl_perf_event_upcall) == UPCALL_WHEN_DEFERRED &&
		event->upcall.permitted);
}

static inline u64 upcall_limit_ns(void)
{
	return (u64)READ_ONCE(sysctl_perf_event_upcall_max_us) * NSEC_PER_USEC;
}

/* The thread's CPU time, at most one tick behind. */
static inline u64 upcall_cpu_time(void)
{
	if (tick_nohz_full_enabled())
		return task_sched_runtime(current);
	return READ_ONCE(current->se.sum_exec_runtime);
}

static inline bool upcall_backed_off(struct upcall_mm *um)
{
	return unlikely(READ_ONCE(um->debt)) && __upcall_backed_off(um);
}

/* upcall_mm.c */
DECLARE_PER_CPU(unsigned long [UPCALL_NR_COUNTERS], upcall_counters);

struct upcall_mm *upcall_mm_lock(void);
unsigned int upcall_mm_prepare(struct upcall_flight *flight);
int upcall_mm_register(struct upcall_mm *um, const struct upcall_layout *layout);
void upcall_mm_recall(struct mm_struct *mm);

static inline void upcall_count_add(struct upcall_mm *um, unsigned int counter, u32 n)
{
	this_cpu_add(upcall_counters[counter], n);
	if (likely(um))
		atomic_long_add(n, &um->counters[counter]);
}

static inline void upcall_count(struct upcall_mm *um, unsigned int counter)
{
	upcall_count_add(um, counter, 1);
}

/* An ELF object's code is mapped privately; a JIT's is anonymous or shared. */
static inline bool upcall_vma_is_object(const struct vm_area_struct *vma)
{
	return vma->vm_file && vma->vm_ops && !(vma->vm_flags & VM_MAYSHARE);
}

/* Could reading @vma have side effects? */
static inline bool upcall_vma_is_device(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP)) ||
	       (vma->vm_file && vma->vm_ops &&
		!S_ISREG(file_inode(vma->vm_file)->i_mode));
}

/* upcall_record.c */
void upcall_record_slot(const struct upcall_slot *slot, u32 nr, u64 cookie,
			u16 status);
void upcall_record_fallback(u64 cookie, u16 status, u32 depth);

/* upcall_runtime.c */
int upcall_runtime_add(struct upcall_mm *um, const struct unwind_upcall_runtime *rt);
int upcall_runtime_replace(struct upcall_mm *um, const struct unwind_upcall_runtime *rt);
int upcall_runtime_remove(struct upcall_mm *um, u32 id);
int upcall_runtimes_dup(struct upcall_mm *um, struct upcall_mm *old);
u32 upcall_runtimes_export(struct upcall_mm *um, struct vunwind_runtime *to);
void upcall_runtimes_query(struct upcall_mm *um, struct unwind_upcall_info *info);
void upcall_runtime_strike(struct upcall_mm *um, u32 index);

#endif /* _KERNEL_EVENTS_UPCALL_H */
