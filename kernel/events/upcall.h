/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the upcall code share. Start at upcall.c. */
#ifndef _KERNEL_EVENTS_UPCALL_H
#define _KERNEL_EVENTS_UPCALL_H

#include <linux/completion.h>
#include <linux/fs.h>
#include <linux/jiffies.h>
#include <linux/perf_upcall.h>
#include <linux/perf_upcall_arch.h>
#include <linux/refcount.h>
#include <linux/sched/cputime.h>
#include <linux/seqlock.h>
#include <linux/tick.h>
#include <linux/uprobes.h>
#include <vdso/unwind_cache.h>
#include <vdso/unwind_upcall.h>

/* The values of kernel.perf_event_upcall. */
enum upcall_mode {
	UPCALL_NEVER,
	UPCALL_ON_REQUEST,
	UPCALL_WHEN_DEFERRED,
	UPCALL_FOR_BPF,
};

/* For what the process did not ask for, and so does not pay for. */
#define UPCALL_GFP	(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

/* The least that kernel.perf_event_upcall_max_kb can be. */
#define UPCALL_POOL_MIN_KB	2048

/* From the area's fault handler, and only to an upcall: the pool is full. */
#define UPCALL_FAULT_NO_ROOM	VM_FAULT_SIGBUS

/* How many frames fit in the first page of a struct vunwind_slot. */
#define UPCALL_FIRST_FRAMES \
	((u32)((PAGE_SIZE - offsetof(struct vunwind_slot, frames)) / sizeof(u64)))
#define UPCALL_PAGE_FRAMES	((u32)(PAGE_SIZE / sizeof(u64)))

/**
 * struct upcall_slot - the kernel's side of a slot
 * @owner: the thread that has it, which is on a CPU; a task that empties it; or NULL
 * @cookie: the request whose walk the slot's memory holds
 * @used: when it was last used, in jiffies
 * @seq: odd while it has an owner, who may be writing to its cache
 * @cpu: on which CPU it was last used, or -1
 * @lent: that walk is unfinished, and its thread would like to go on with it
 * @filled: one of @pages exists
 * @shared: the first page of its struct vunwind_slot, while it has one
 * @head: the entries of @pages for that structure
 * @addr: that structure's user address
 * @pages: all its pages, from the guard on; NULL where they have no memory
 */
struct upcall_slot {
	struct task_struct	*owner;
	u64			cookie;
	unsigned long		used;
	seqcount_t		seq;
	int			cpu;
	bool			lent;
	bool			filled;
	struct vunwind_slot	*shared;
	struct page		**head;
	unsigned long		addr;
	struct page		*pages[];
};

/* The shape of an area, in whole pages. */
struct upcall_layout {
	u32			nr_slots;
	u32			stack_size;
	u32			cache_size;
};

/**
 * struct upcall_area - the mapping named [unwind]
 * @users: its VMAs together, the process, the pool, and each thread that used it last
 * @nr_vmas: into how many VMAs it is split; under the mmap lock
 * @registered: the process asked for it. Otherwise it is the pool's.
 * @sealed: the pool has found that it cannot be unmapped
 * @layout: its shape
 * @start: where it was mapped
 * @size: its length in bytes
 * @mapped: when, in jiffies
 * @resident: how many pages its slots have
 * @blank: what the program reads in place of the others, once it has
 * @mm: for the pool, under its lock: where it is mapped, or NULL
 * @link: in the pool's list
 * @rcu: lets a thread take a reference without the mmap lock
 * @slots: NULL until a slot is first used, and then kept with the area
 */
struct upcall_area {
	refcount_t		users;
	unsigned int		nr_vmas;
	bool			registered;
	bool			sealed;
	struct upcall_layout	layout;
	unsigned long		start;
	unsigned long		size;
	unsigned long		mapped;
	atomic_long_t		resident;
	struct page		*blank;
	struct mm_struct	*mm;
	struct list_head	link;
	struct rcu_head		rcu;
	struct upcall_slot	*slots[];
};

/* Indices of the counters. Those below the first are the reasons. */
enum upcall_counter {
	UPCALL_STARTED = UNWIND_UPCALL_MAX_REASONS,
	UPCALL_COMPLETED,
	UPCALL_RESTARTED,
	UPCALL_GUESSED,
	UPCALL_MISSES,
	UPCALL_SFRAME,
	UPCALL_EH_FRAME,
	UPCALL_REPLAYED,
	UPCALL_DERIVED,
	UPCALL_NR_COUNTERS
};

/* Code that was unmapped or reprotected, and the generation that began with that. */
struct upcall_removal {
	u64			generation;
	unsigned long		start;
	unsigned long		end;
};

#define UPCALL_REMOVALS		8

/**
 * struct upcall_mm - a process that was sampled, or used the prctl
 * @area: the area that new walks use, or NULL
 * @vdso: where the vDSO is, or 0 if that must be checked again
 * @generation: for struct vunwind_slot
 * @epoch: a walk that began under another value must start again
 * @runtimes: the registered runtimes, or NULL
 * @has_runtimes: there is one at least
 * @opted_out: the process refuses upcalls
 * @debt: until when, in jiffies, slow walks have used up their share; or 0
 * @slow_debt: the same for walks that finished, of which much is forgiven
 * @impatient: until when, in jiffies, no upcall waits for the mmap lock; or 0
 * @retry: when, in jiffies, to try again for an area or a vDSO; or 0
 * @retry_reason: why the last try failed
 * @layout: the shape for the next area
 * @place: where that should end, or 0 if it is the first
 * @gone: the area that the pool took away last
 * @gone.start: where it was
 * @gone.size: its length, or 0
 * @gone.time: when it went, in jiffies
 * @watched: takes in the code that the walker has asked to have watched
 * @watched.start: its first address
 * @watched.end: the address after it, or 0
 * @asks: who is waiting for the stack of one of its threads
 * @ask_lock: protects that, and their answers
 * @guests: its attachments
 * @attach_lock: held by the worker that adds or removes one, outside the mmap lock
 * @removals: the latest of them, in a ring
 * @nr_removals: how many there have been
 * @lock: protects @flights and @removals, and @watched against readers of the mmap lock
 * @flights: those of its threads
 * @counters: by enum upcall_counter: what is not counted in @flights
 *
 * Anyone writes the debts, @impatient and @counters. The rest changes under the
 * mmap lock, held for writing. The structure lasts as long as the address space.
 */
struct upcall_mm {
	struct upcall_area		*area;
	unsigned long			vdso;
	u64				generation;
	unsigned long			epoch;
	struct upcall_runtimes __rcu	*runtimes;
	bool				has_runtimes;
	bool				opted_out;
	unsigned long			debt;
	unsigned long			slow_debt;
	unsigned long			impatient;
	unsigned long			retry;
	unsigned int			retry_reason;
	struct upcall_layout		layout;
	unsigned long			place;
	struct {
		unsigned long		start;
		unsigned long		size;
		unsigned long		time;
	} gone;
	struct {
		unsigned long		start;
		unsigned long		end;
	} watched;
	struct list_head		asks;
	raw_spinlock_t			ask_lock;
	struct list_head		guests;
	struct mutex			attach_lock;
	struct upcall_removal		removals[UPCALL_REMOVALS];
	u64				nr_removals;
	spinlock_t			lock;
	struct list_head		flights;
	atomic_long_t			counters[UPCALL_NR_COUNTERS];
};

/**
 * struct upcall_ask - a wait for a thread's stack
 * @link: in &upcall_mm.asks
 * @users: the task that asks, and the stand-in
 * @task: the thread; only compared with, but by the task that asks
 * @mm: its address space, which each user holds
 * @depth: how many frames are wanted
 * @caught: what an interrupt has made of the thread
 * @thread: its registers, for the stand-in
 * @cookie: that of its open request at the same time, or 0
 * @done: completed with the answer:
 * @status: UNWIND_UPCALL_MISC_*
 * @stood_in: the stand-in gave it
 * @chain: the frames, with room for a marker
 */
struct upcall_ask {
	struct list_head		link;
	refcount_t			users;
	struct task_struct		*task;
	struct mm_struct		*mm;
	u32				depth;
	int				caught;
	struct arch_upcall_thread	thread;
	u64				cookie;
	struct completion		done;
	u16				status;
	bool				stood_in;
	struct perf_callchain_entry	chain;
};

#define UPCALL_LESSONS_ORDER	4

/**
 * struct upcall_lessons - the upcalls that BPF has lately asked of a thread
 * @since: when the count began, in jiffies
 * @failures: how many followed one that found no whole stack
 * @taken: the addresses that they were for, by hash
 */
struct upcall_lessons {
	unsigned long		since;
	unsigned int		failures;
	unsigned long		taken[1 << UPCALL_LESSONS_ORDER];
};

/**
 * struct upcall_flight - what one thread keeps for its upcalls
 * @arch: the program's registers
 * @um: its process
 * @area: the area that it used last, or NULL
 * @slot: the slot of @area that it used last, or NULL
 * @ask: for a stand-in, whom it answers; else NULL
 * @job: the last that it gave to a worker, or NULL
 * @epoch: &upcall_mm.epoch when this walk began
 * @vdso: the vDSO that this walk runs in
 * @generation: &upcall_mm.generation when this walk began
 * @missed: where the thread was when a replay last failed; 0 after an upcall
 * @replay: what the upcall after that left
 * @replay.generation: in which the rest holds, or 0
 * @replay.slot: the slot of @area that it used
 * @replay.scope: that slot's cache, and the thread's stack
 * @replay.tries: counts the samples that got as far as reading them
 * @start_cpu: the thread's CPU time when the upcall began
 * @start_time: jiffies, likewise
 * @max_frames: how many frames this walk may return
 * @nr: how many frames of the last answer are in @slot
 * @vacancy: the slot that needs memory before it can start, or -1
 * @holding: the thread owns @slot
 * @run: zero when an upcall begins
 * @run.held: the TIF flags that wait for it to end
 * @run.waited: nanoseconds spent waiting
 * @run.recoveries: how often it was sent to the recovery point
 * @run.verdict: the reason to end it with, or UPCALL_DONE
 * @run.hurried: a slow callback was cut off already
 * @lessons: limits those
 * @link: in &upcall_mm.flights
 * @counters: by enum upcall_counter; only the thread writes them, and its samples
 */
struct upcall_flight {
	struct arch_upcall	arch;
	struct upcall_mm	*um;
	struct upcall_area	*area;
	struct upcall_slot	*slot;
	struct upcall_ask	*ask;
	struct upcall_job	*job;
	unsigned long		epoch;
	unsigned long		vdso;
	u64			generation;
	unsigned long		missed;
	struct {
		u64			generation;
		struct upcall_slot	*slot;
		struct vunwind_scope	scope;
		unsigned int		tries;
	} replay;
	u64			start_cpu;
	unsigned long		start_time;
	u32			max_frames;
	u32			nr;
	int			vacancy;
	bool			holding;
	struct {
		unsigned long	held;
		u64		waited;
		u16		recoveries;
		u8		verdict;
		bool		hurried;
	} run;
	struct upcall_lessons	lessons;
	struct list_head	link;
	unsigned long		counters[UPCALL_NR_COUNTERS];
};

/* Verdicts that are not reasons. */
#define UPCALL_DONE		UNWIND_UPCALL_MAX_REASONS
#define UPCALL_RESTART		(UNWIND_UPCALL_MAX_REASONS + 1)

static inline u16 upcall_status(unsigned int reason)
{
	return reason << UNWIND_UPCALL_MISC_REASON_SHIFT;
}

/* upcall.c */
void upcall_enable(void);
struct upcall_flight *upcall_flight_alloc(struct upcall_mm *um, gfp_t gfp);
void upcall_end(unsigned int verdict);
void upcall_recover(struct pt_regs *regs, unsigned int cause);
bool upcall_hold_work(struct upcall_flight *flight);

/* upcall_request.c */
u64 upcall_request(struct perf_event *event, struct pt_regs *regs);
void upcall_request_lesson(struct pt_regs *regs, u16 depth);

/* upcall_ask.c */
struct mm_struct *upcall_access(struct task_struct *task);
int upcall_thread_stack(struct unwind_upcall_stack *stack);
void upcall_ask_put(struct upcall_ask *ask);
void __upcall_ask_notice(struct upcall_mm *um);
void __upcall_ask_answer(struct upcall_mm *um, struct upcall_flight *flight, u16 status, u32 nr);

/* The current process's state, if somebody is waiting for the stack of any of its threads. */
static inline struct upcall_mm *upcall_asked(void)
{
	struct upcall_mm *um = current->mm ? READ_ONCE(current->mm->upcall) : NULL;

	return um && unlikely(!list_empty(&um->asks)) ? um : NULL;
}

static inline void upcall_ask_notice(void)
{
	struct upcall_mm *um = upcall_asked();

	if (um)
		__upcall_ask_notice(um);
}

static inline void upcall_ask_answer(struct upcall_flight *flight, u16 status, u32 nr)
{
	struct upcall_mm *um = upcall_asked();

	if (um)
		__upcall_ask_answer(um, flight, status, nr);
}

/* upcall_stand_in.c */
int upcall_stand_in(struct upcall_ask *ask);
void upcall_stand_in_leave(void);

static inline bool upcall_standing_in(void)
{
	struct upcall_flight *flight = current->upcall.flight;

	return flight && unlikely(flight->ask);
}

/* upcall_attach.c */
int upcall_attach(const struct unwind_upcall_attach *request,
		  const struct unwind_upcall_runtime *rt, u64 __user *addr);
int upcall_detach(pid_t tid);
void upcall_guests_announce(struct mm_struct *mm);
void upcall_guests_changed(struct mm_struct *mm, unsigned long start, unsigned long end);
int upcall_guests_dup(struct mm_struct *mm, struct upcall_mm *old);
void upcall_guests_exit(struct upcall_mm *um);

/* upcall_area.c */
int upcall_layout_init(struct upcall_layout *layout, u32 nr_slots,
		       u32 stack_size, u32 cache_size);
struct upcall_area *upcall_area_map(const struct upcall_layout *layout, bool registered);
int upcall_area_unmap(struct upcall_area *area, struct mm_struct *mm);
void upcall_area_empty(struct upcall_area *area, struct mm_struct *mm, unsigned long age);
void upcall_area_put(struct upcall_area *area);

/* How many pages of a slot, its guard and its stack, come before struct vunwind_slot. */
static inline u32 upcall_slot_head(const struct upcall_layout *layout)
{
	return 1 + layout->stack_size / PAGE_SIZE;
}

static inline u32 upcall_slot_pages(const struct upcall_layout *layout)
{
	return upcall_slot_head(layout) + (VUNWIND_SLOT_SIZE + layout->cache_size) / PAGE_SIZE;
}

static inline unsigned long upcall_area_size(const struct upcall_layout *layout)
{
	return PAGE_SIZE * layout->nr_slots * upcall_slot_pages(layout);
}

/* Where the struct vunwind_slot of slot @index is mapped. */
static inline unsigned long upcall_slot_address(const struct upcall_area *area, u32 index)
{
	return area->start + PAGE_SIZE * (index * upcall_slot_pages(&area->layout) +
					  upcall_slot_head(&area->layout));
}

static inline bool upcall_vma_is_pooled(const struct vm_area_struct *vma)
{
	const struct upcall_area *area = vma->vm_private_data;

	return perf_upcall_is_area(vma) && !area->registered;
}

/* upcall_slot.c */
struct upcall_slot *upcall_slot_get(struct upcall_area *area, u32 index, gfp_t gfp);
struct page *upcall_slot_page(struct upcall_area *area, struct upcall_slot *slot,
			      u32 index, gfp_t gfp);
void upcall_slot_empty(struct upcall_area *area, struct upcall_slot *slot);
struct upcall_slot *upcall_slot_find(struct upcall_area *area, struct upcall_slot *last,
				     int *vacancy);

/* Does @slot, which may be NULL, have pages that were not used for @age jiffies? */
static inline bool upcall_slot_is_idle(const struct upcall_slot *slot, unsigned long age)
{
	return slot && READ_ONCE(slot->filled) &&
	       (!age || time_after_eq(jiffies, READ_ONCE(slot->used) + age));
}

static inline bool upcall_slot_take(struct upcall_slot *slot)
{
	if (cmpxchg_acquire(&slot->owner, NULL, current))
		return false;
	raw_write_seqcount_begin(&slot->seq);
	return true;
}

static inline void upcall_slot_release(struct upcall_slot *slot)
{
	raw_write_seqcount_end(&slot->seq);
	/* Pairs with upcall_slot_take(). */
	smp_store_release(&slot->owner, NULL);
}

/* Takes @slot if it is free and has memory. */
static inline bool upcall_slot_take_filled(struct upcall_slot *slot)
{
	if (READ_ONCE(slot->owner) || !upcall_slot_take(slot))
		return false;
	if (READ_ONCE(slot->shared))
		return true;
	upcall_slot_release(slot);
	return false;
}

/* The same for the first slot of @area, unless it holds a walk that is to go on. */
static inline bool upcall_slot_take_first(struct upcall_area *area)
{
	struct upcall_slot *slot = READ_ONCE(area->slots[0]);

	return slot && !READ_ONCE(slot->lent) && upcall_slot_take_filled(slot);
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

/* upcall_count.c */
DECLARE_PER_CPU(unsigned long [UPCALL_NR_COUNTERS], upcall_counters);

void upcall_count_fallback(u16 status);
void upcall_count_attach(struct upcall_flight *flight);
void upcall_count_detach(struct upcall_flight *flight);
void upcall_count_query(struct upcall_mm *um, struct unwind_upcall_info *info);

static inline void upcall_count_add(struct upcall_flight *flight, unsigned int counter, u32 n)
{
	this_cpu_add(upcall_counters[counter], n);
	/* A query may read it meanwhile, and either value will do. */
	data_race(flight->counters[counter] += n);
}

static inline void upcall_count(struct upcall_flight *flight, unsigned int counter)
{
	upcall_count_add(flight, counter, 1);
}

/* upcall_fault.c */
struct vm_area_struct *upcall_fault_vma(struct mm_struct *mm, unsigned long address,
					unsigned int flags);
vm_fault_t upcall_handle_fault(struct vm_area_struct *vma, unsigned long address,
			       unsigned int flags);
unsigned int upcall_fault_in_slot(struct upcall_flight *flight, u32 index);

/* upcall_job.c */
int upcall_job_read(struct upcall_flight *flight, struct file *file, pgoff_t index);
int upcall_job_fault(struct upcall_flight *flight, unsigned long address, unsigned int flags);
void upcall_job_put(struct upcall_job *job);
bool upcall_in_job(void);

/* upcall_limit.c */
extern int sysctl_perf_event_upcall;
extern unsigned int sysctl_perf_event_upcall_max_us;

void upcall_charge(struct upcall_flight *flight, u64 used, bool timed_out);
void upcall_watch(const struct upcall_flight *flight);
bool __upcall_backed_off(struct upcall_mm *um);

/* Would @event like an upcall? If not, it gets frame pointers and no reason. */
static inline bool upcall_wanted(const struct perf_event *event)
{
	return event->attr.unwind_upcall ||
	       (READ_ONCE(sysctl_perf_event_upcall) >= UPCALL_WHEN_DEFERRED &&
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

/* Why the current task can take no upcall, whatever its process; or 0. */
static __always_inline unsigned int upcall_task_obstacle(void)
{
	if (unlikely(current->flags & (PF_EXITING | PF_USER_WORKER | PF_VCPU)))
		return current->flags & PF_EXITING ? UNWIND_UPCALL_EXIT :
						     UNWIND_UPCALL_WORKER;
	return unlikely(current->in_execve) ? UNWIND_UPCALL_EXEC : 0;
}

/* Why this thread can take no upcall, or 0. */
static __always_inline unsigned int upcall_thread_obstacle(struct upcall_mm *um)
{
	if (likely(um)) {
		if (unlikely(READ_ONCE(um->opted_out)))
			return UNWIND_UPCALL_OPTED_OUT;
		if (upcall_backed_off(um))
			return UNWIND_UPCALL_BACKOFF;
	}
	return arch_upcall_obstacle();
}

/* Why @event, which wants an upcall, cannot have one now; or 0. */
static __always_inline unsigned int upcall_obstacle(const struct perf_event *event)
{
	const struct perf_upcall_event *rights = &event->upcall;
	unsigned int reason = upcall_task_obstacle();

	if (unlikely(READ_ONCE(sysctl_perf_event_upcall) == UPCALL_NEVER))
		return UNWIND_UPCALL_DISABLED;
	if (unlikely(reason))
		return reason;
	if (!rights->privileged &&
	    (!rights->permitted || rights->secure_execs != current->upcall.secure_execs))
		return UNWIND_UPCALL_DENIED;
	return upcall_thread_obstacle(READ_ONCE(current->mm->upcall));
}

/* Are the user registers those of a uprobe's single step? */
static __always_inline bool upcall_in_uprobe_step(void)
{
#ifdef CONFIG_UPROBES
	return unlikely(current->utask) && current->utask->active_uprobe;
#else
	return false;
#endif
}

/* upcall_mm.c */
struct upcall_mm *upcall_mm_get(struct mm_struct *mm, gfp_t gfp);
struct upcall_mm *upcall_mm_lock(void);
unsigned int upcall_mm_prepare(struct upcall_flight *flight);
int upcall_mm_register(struct upcall_mm *um, const struct upcall_layout *layout);
int upcall_mm_withdraw(struct mm_struct *mm, struct upcall_area *area);
void upcall_mm_watch(const struct vm_area_struct *vma);
int upcall_mm_removed(struct upcall_mm *um, u64 generation, struct vunwind_map *map);
void upcall_mm_recall(struct mm_struct *mm);

/* An ELF object's code is mapped privately; a JIT's is anonymous or shared. */
static inline bool upcall_vma_is_object(const struct vm_area_struct *vma)
{
	return vma->vm_file && vma->vm_ops && !(vma->vm_flags & VM_MAYSHARE);
}

/* Could reading @vma have side effects? */
static inline bool upcall_vma_is_device(const struct vm_area_struct *vma)
{
	if (vma->vm_file && vma->vm_ops && !S_ISREG(file_inode(vma->vm_file)->i_mode))
		return true;
	/* A DAX file can have these flags too. */
	return (vma->vm_flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP)) &&
	       !(vma->vm_file && IS_DAX(vma->vm_file->f_mapping->host));
}

/* upcall_pool.c */
extern unsigned long sysctl_perf_event_upcall_max_kb;

bool upcall_recording(void);
void upcall_pool_hold(void);
void upcall_pool_release(void);
unsigned long upcall_pool_pages(void);
unsigned long upcall_pool_overhead(const struct upcall_layout *layout);
int upcall_pool_await_room(unsigned long nr_pages);
bool upcall_pool_charge(unsigned long nr_pages);
void upcall_pool_uncharge(unsigned long nr_pages);
struct upcall_area *upcall_pool_map(const struct upcall_layout *layout);
void upcall_pool_unmapped(struct upcall_area *area);

/* upcall_record.c */
void upcall_record_slot(const struct upcall_slot *slot, u32 nr, u64 cookie,
			u16 status);
void upcall_record_fallback(u64 cookie, u16 status, u32 depth);
void upcall_undo_uretprobes(struct perf_callchain_entry *entry);

/* The last frame for a stack with @status, or 0. */
static inline unsigned long upcall_marker(u16 status)
{
	unsigned int reason = UNWIND_UPCALL_MISC_REASON(status);

	if (likely(reason <= UNWIND_UPCALL_ROOT) || reason == UNWIND_UPCALL_NO_VDSO)
		return 0;
	return arch_upcall_marker(reason);
}

/* upcall_replay.c */
int upcall_replay_prepare(void);
void upcall_replay_note(struct upcall_flight *flight);
struct pt_regs *upcall_replay_regs(struct pt_regs *regs);
bool upcall_replay_allowed(struct pt_regs *regs);
u32 upcall_replay_part(struct pt_regs *regs, u64 *out, u32 room, bool *done);
struct perf_callchain_entry *upcall_replay_callchain(struct perf_event *event,
						     struct pt_regs *regs);

/* upcall_runtime.c */
int upcall_runtime_add(struct upcall_mm *um, const struct unwind_upcall_runtime *rt);
int upcall_runtime_replace(struct upcall_mm *um, const struct unwind_upcall_runtime *rt);
int upcall_runtime_remove(struct upcall_mm *um, u32 id);
void upcall_runtime_void(struct mm_struct *mm, u32 id);
int upcall_runtimes_dup(struct upcall_mm *um, struct upcall_mm *old);
u32 upcall_runtimes_export(struct upcall_mm *um, struct vunwind_runtime *to);
void upcall_runtimes_query(struct upcall_mm *um, struct unwind_upcall_info *info);
void upcall_runtime_strike(struct upcall_mm *um, u32 index);

/* upcall_wait.c */
unsigned int upcall_read_lock(struct upcall_flight *flight);
unsigned int upcall_write_lock(struct upcall_flight *flight);
bool upcall_wait_for(struct upcall_flight *flight, struct completion *done);
bool upcall_wait_for_room(struct upcall_flight *flight, unsigned long nr_pages);
bool upcall_worker_lock(struct mm_struct *mm, u64 ns);

#endif /* _KERNEL_EVENTS_UPCALL_H */
