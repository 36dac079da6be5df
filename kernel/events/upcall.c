// SPDX-License-Identifier: GPL-2.0
/*
 * perf upcalls: a sampled thread unwinds its own stack, in the vDSO.
 *
 * Request   A sample, in any context, ends its callchain with a cookie and sets
 *           TIF_UPCALL. Samples share the cookie until it is answered: see
 *           upcall_request.c.
 * Redirect  The exit loop, ahead of signal delivery, saves the registers,
 *           takes a slot and points the thread at the vDSO. The upcall is now
 *           in flight: its system calls, faults and traps come to us. Signals
 *           and task work are held.
 * Finish    The exit loop again, whether the walk is done or must end. It puts
 *           the registers back, writes the record and lets held work go on.
 * Repeat    A sample between that and the return to user mode gets the same
 *           record again. A new upcall for it could go on for ever, with a
 *           tracepoint on the exit path.
 * Replay    A sample whose rules are all cached needs none of this: see
 *           upcall_replay.c.
 * Ask       Anyone who may trace a thread can have its stack without a sample:
 *           see upcall_ask.c.
 *
 * A walk only reads the program's state, which stands still meanwhile, so it
 * can always be abandoned and begun again. Two things rest on that:
 *
 * - A thread owns a slot only while it is on a CPU. It lends the slot out when
 *   it is switched away, and starts again if somebody took it. So there is a
 *   slot for every thread if there is one for every CPU.
 * - Whoever takes away the area, the vDSO or a runtime need not wait for the
 *   walks that use it. See upcall_mm_recall().
 */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include "upcall.h"

#define CREATE_TRACE_POINTS
#include <trace/events/perf_upcall.h>

#define UPCALL_HELD_WORK \
	(_TIF_SIGPENDING | _TIF_NOTIFY_SIGNAL | _TIF_NOTIFY_RESUME)

/* The reasons that the vDSO may give, as a mask. */
#define UPCALL_WALK_REASON(value, NAME, name, walk)	| (u64)(walk) << (value)
#define UPCALL_WALK_REASONS	(0 UNWIND_UPCALL_REASONS(UPCALL_WALK_REASON))

DEFINE_STATIC_KEY_FALSE(perf_upcall_key);

/*
 * Switches the hooks on, for good: a request, a flight or a registered area can
 * outlast every event, for as long as its thread sleeps. The caller holds no lock.
 */
void upcall_enable(void)
{
	static_branch_enable(&perf_upcall_key);
}

/*
 * Closes the open request, with @nr frames from the flight's slot or else by
 * frame pointer. The user registers are the program's, and preemption is off.
 */
static __always_inline void upcall_answer(struct upcall_flight *flight, u16 status, u32 nr)
{
	struct perf_upcall_task *task = &current->upcall;
	u64 cookie = task->cookie;
	u16 depth = READ_ONCE(task->depth);
	bool awaited;

	if (unlikely(!nr))
		status = (status & UNWIND_UPCALL_MISC_REASON_MASK) |
			 UNWIND_UPCALL_MISC_GUESSED;
	if (likely(flight))
		flight->nr = nr;
	task->status = status;
	task->last_cookie = cookie;
	WRITE_ONCE(task->depth, 0);

	/*
	 * A sample that finds the request open must come before our record,
	 * and one that finds it closed must be able to repeat it.
	 */
	barrier();
	WRITE_ONCE(task->answered, true);
	WRITE_ONCE(task->cookie, 0);
	barrier();
	awaited = READ_ONCE(task->awaited);
	WRITE_ONCE(task->awaited, false);

	upcall_ask_answer(flight, status, nr);
	if (unlikely(awaited && flight && flight->ask)) {
		/* A sample of the whole CPU has hit a stand-in, whose stack this is not. */
		upcall_record_fallback(cookie, upcall_status(UNWIND_UPCALL_WORKER), 0);
		awaited = false;
	}

	if (unlikely(!nr)) {
		upcall_count_fallback(status);
		if (awaited)
			upcall_record_fallback(cookie, status, depth);
		return;
	}
	upcall_count(flight, UNWIND_UPCALL_MISC_REASON(status));
	if (unlikely(status & UNWIND_UPCALL_MISC_GUESSED)) {
		upcall_count(flight, UPCALL_GUESSED);
		if (status & UNWIND_UPCALL_MISC_DERIVED)
			upcall_count(flight, UPCALL_DERIVED);
	}
	if (likely(awaited))
		upcall_record_slot(flight->slot, nr, cookie, status);
}

static void upcall_decline(unsigned int reason)
{
	guard(preempt)();
	upcall_answer(current->upcall.flight, upcall_status(reason), 0);
}

static __always_inline void upcall_drop_slot(struct upcall_flight *flight)
{
	if (flight->holding) {
		flight->holding = false;
		upcall_slot_release(flight->slot);
	}
}

/* Can the first @nr frames be read? The walker touched each page it wrote. */
static bool upcall_frames_exist(const struct upcall_slot *slot, u32 nr)
{
	struct page **page = slot->head;

	for (u32 have = UPCALL_FIRST_FRAMES; have < nr; have += UPCALL_PAGE_FRAMES)
		if (!READ_ONCE(*++page))
			return false;
	return true;
}

static noinline void upcall_count_misses(struct upcall_flight *flight, u32 misses)
{
	const struct vunwind_slot *shared = flight->slot->shared;

	upcall_count_add(flight, UPCALL_MISSES, min_t(u32, misses, U16_MAX));
	upcall_count_add(flight, UPCALL_SFRAME, READ_ONCE(shared->sframe_lookups));
	upcall_count_add(flight, UPCALL_EH_FRAME, READ_ONCE(shared->eh_frame_lookups));
}

/* Returns how many of the slot's frames to use, and their status. */
static __always_inline u32 upcall_collect(struct upcall_flight *flight,
					  unsigned int verdict, u16 *status)
{
	unsigned int reason = verdict;
	u32 nr, claim, misses;

	*status = upcall_status(verdict == UPCALL_DONE ? UNWIND_UPCALL_FAULT : verdict);
	if (unlikely(!flight->holding))
		return 0;

	nr = READ_ONCE(flight->slot->shared->nr);
	claim = READ_ONCE(flight->slot->shared->status);
	misses = READ_ONCE(flight->slot->shared->misses);
	if (unlikely(misses))
		upcall_count_misses(flight, misses);

	if (likely(verdict == UPCALL_DONE)) {
		upcall_count(flight, UPCALL_COMPLETED);
		reason = UNWIND_UPCALL_MISC_REASON(claim);
		if (unlikely(!(UPCALL_WALK_REASONS & BIT_ULL(reason))))
			return 0;
	} else if (nr < 2) {
		/* Frame pointers may get further than that. */
		return 0;
	}
	if (unlikely(!nr || nr > flight->max_frames ||
		     !upcall_frames_exist(flight->slot, nr)))
		return 0;

	*status = upcall_status(reason) | vunwind_status_flags(claim);
	return nr;
}

/* Every upcall ends here, with preemption off. */
static void upcall_finish(struct pt_regs *regs, unsigned int verdict)
{
	struct upcall_flight *flight = current->upcall.flight;
	u64 used = upcall_cpu_time() - flight->start_cpu;
	unsigned int bit;
	u16 status;
	u32 nr;

	nr = upcall_collect(flight, verdict, &status);
	if (flight->missed && flight->holding)
		upcall_replay_note(flight);
	arch_upcall_restore(&flight->arch, regs);
	/* From here on, a sample may replay from them. */
	barrier();
	clear_in_upcall();

	if (unlikely(flight->run.held))
		for_each_set_bit(bit, &flight->run.held, BITS_PER_LONG)
			set_thread_flag(bit);
	if (unlikely(used))
		upcall_charge(flight, used,
			      verdict == UNWIND_UPCALL_TIMEOUT || flight->run.hurried);

	trace_perf_upcall_end(current->upcall.cookie, status, nr);
	upcall_answer(flight, status, nr);
	upcall_drop_slot(flight);
}

static __always_inline void upcall_fill_slot(struct upcall_flight *flight)
{
	struct vunwind_slot *shared = flight->slot->shared;
	struct upcall_mm *um = flight->um;

	flight->max_frames = max_t(u32, READ_ONCE(current->upcall.depth), 1);

	arch_upcall_export(&flight->arch, shared->regs);
	flight->generation = READ_ONCE(um->generation);
	shared->generation = flight->generation;
	/* At a uprobe, the thread has gone one step further by now. */
	shared->missed = flight->missed == shared->regs[VUNWIND_PC_REG] ? 0 : flight->missed;
	shared->start_stack = current->mm->start_stack;
	shared->cache_size = flight->area->layout.cache_size;
	shared->max_frames = flight->max_frames;
	shared->nr_runtimes = 0;
	shared->nr = 0;
	shared->status = 0;
	shared->runtime = 0;
	shared->misses = 0;
	shared->sframe_lookups = 0;
	shared->eh_frame_lookups = 0;
	if (rcu_access_pointer(um->runtimes))
		shared->nr_runtimes = upcall_runtimes_export(um, shared->runtimes);
}

/*
 * Takes a slot and points @regs at the walker. Returns 0, a reason, or
 * UPCALL_RESTART if upcall_prepare() has work to do first.
 */
static __always_inline unsigned int upcall_try_redirect(struct upcall_flight *flight,
							struct pt_regs *regs)
{
	struct upcall_slot *slot = flight->slot;
	struct upcall_mm *um = flight->um;
	unsigned int reason;

	guard(preempt)();

	/* Pairs with upcall_mm_recall(): what we read below is no older. */
	flight->epoch = smp_load_acquire(&um->epoch);

	reason = upcall_thread_obstacle(um);
	if (unlikely(reason))
		return reason;

	flight->vdso = READ_ONCE(um->vdso);
	if (unlikely(!flight->vdso || !flight->area || flight->area != READ_ONCE(um->area)))
		return UPCALL_RESTART;

	/*
	 * What a replay lacked goes where all threads find it. Otherwise the
	 * thread's last slot has its rules, and is in this CPU's caches.
	 */
	if (flight->missed && upcall_slot_take_first(flight->area)) {
		slot = flight->area->slots[0];
		WRITE_ONCE(slot->cpu, smp_processor_id());
		flight->slot = slot;
	} else if (unlikely(!slot || READ_ONCE(slot->cpu) != smp_processor_id() ||
			    READ_ONCE(slot->lent) || !upcall_slot_take(slot))) {
		flight->vacancy = -1;
		slot = upcall_slot_find(flight->area, slot, &flight->vacancy);
		if (!slot)
			return flight->vacancy < 0 ? UNWIND_UPCALL_NO_SLOT : UPCALL_RESTART;
		WRITE_ONCE(slot->cpu, smp_processor_id());
		WRITE_ONCE(slot->lent, false);
		flight->slot = slot;
	} else if (unlikely(!READ_ONCE(slot->shared))) {
		/* It was emptied just now. */
		upcall_slot_release(slot);
		return UPCALL_RESTART;
	}

	flight->holding = true;
	WRITE_ONCE(slot->cookie, current->upcall.cookie);
	WRITE_ONCE(slot->used, jiffies);

	upcall_fill_slot(flight);
	arch_upcall_enter(regs, flight->vdso, slot->addr);
	upcall_count(flight, UPCALL_STARTED);
	return 0;
}

/* The part of a redirect that may sleep. Returns 0 or a reason. */
static noinline unsigned int upcall_prepare(struct upcall_flight *flight)
{
	unsigned int reason = upcall_mm_prepare(flight);
	int vacancy = flight->vacancy;

	flight->vacancy = -1;
	return reason ?: vacancy < 0 ? 0 : upcall_fault_in_slot(flight, vacancy);
}

static __always_inline unsigned int upcall_redirect(struct upcall_flight *flight,
						    struct pt_regs *regs)
{
	/* Each further try means that another thread got in between. */
	for (unsigned int tries = 0; tries < 16; tries++) {
		unsigned int reason = upcall_try_redirect(flight, regs);

		if (likely(reason != UPCALL_RESTART))
			return reason;
		reason = upcall_prepare(flight);
		if (reason)
			return reason;
	}
	return UNWIND_UPCALL_NO_SLOT;
}

struct upcall_flight *upcall_flight_alloc(struct upcall_mm *um, gfp_t gfp)
{
	struct upcall_flight *flight = um ? kzalloc_obj(*flight, gfp) : NULL;

	if (flight) {
		flight->um = um;
		flight->vacancy = -1;
	}
	return flight;
}

static noinline unsigned int upcall_first_flight(void)
{
	/* No upcall is in flight yet, so nothing else keeps these from reclaim. */
	struct upcall_mm *um = upcall_mm_get(current->mm, GFP_NOWAIT);
	struct upcall_flight *flight = upcall_flight_alloc(um, GFP_NOWAIT);

	if (!flight)
		return UNWIND_UPCALL_NO_MEMORY;

	flight->missed = instruction_pointer(task_pt_regs(current));
	upcall_count_attach(flight);
	/* A sample may look at it from now on. */
	barrier();
	WRITE_ONCE(current->upcall.flight, flight);
	return 0;
}

static __always_inline void upcall_save(struct upcall_flight *flight, struct pt_regs *regs)
{
	memset(&flight->run, 0, sizeof(flight->run));
	flight->start_cpu = upcall_cpu_time();
	flight->start_time = jiffies;
	arch_upcall_save(&flight->arch, regs);
	set_in_upcall();
}

/* Saves the program's state. Returns false if no upcall can start now. */
static __always_inline bool upcall_begin(struct pt_regs *regs)
{
	unsigned int reason = 0;

	/* The end of the step runs the exit loop again. */
	if (upcall_in_uprobe_step())
		return false;

	if (unlikely(!arch_upcall_regs_ok(regs)))
		reason = UNWIND_UPCALL_COMPAT;
	else if (unlikely(!current->upcall.flight))
		reason = upcall_first_flight();
	if (unlikely(reason)) {
		upcall_decline(reason);
		return false;
	}

	trace_perf_upcall_start(current->upcall.cookie, instruction_pointer(regs));
	upcall_save(current->upcall.flight, regs);
	return true;
}

/* Ends the upcall in flight at the next pass of the exit loop. */
void upcall_end(unsigned int verdict)
{
	current->upcall.flight->run.verdict = verdict;
	set_thread_flag(TIF_UPCALL);
}

/* Sends the upcall in flight to the vDSO's recovery point. */
void upcall_recover(struct pt_regs *regs, unsigned int cause)
{
	struct upcall_flight *flight = current->upcall.flight;

	/* With no slot, the walk is about to start again in any case. */
	if (!flight->slot)
		return;

	/* The access is made again if the thread's own rights were all that barred it. */
	if (cause == VUNWIND_CAUSE_FAULT && arch_upcall_gain_access(&flight->arch))
		return;

	if (++flight->run.recoveries > VUNWIND_MAX_RECOVERIES)
		upcall_end(UNWIND_UPCALL_FAULT);
	else
		arch_upcall_recover(&flight->arch, regs, flight->vdso,
				    flight->slot->addr, cause);
}

/* Returns 0 to go on with an unfinished walk, or else a verdict. */
static noinline unsigned int upcall_review(struct upcall_flight *flight,
					   struct pt_regs *regs)
{
	u64 used = upcall_cpu_time() - flight->start_cpu;
	u64 limit = upcall_limit_ns();
	u32 runtime;

	/* We may not get to look again until the next tick. */
	if (used + TICK_NSEC > limit)
		return UNWIND_UPCALL_TIMEOUT;
	if (!flight->holding || flight->epoch != READ_ONCE(flight->um->epoch))
		return UPCALL_RESTART;

	/* Half way, give up on a callback and leave the rest to native frames. */
	runtime = READ_ONCE(flight->slot->shared->runtime);
	if (runtime && used > limit / 2 && !flight->run.hurried) {
		flight->run.hurried = true;
		upcall_runtime_strike(flight->um, runtime - 1);
		upcall_recover(regs, VUNWIND_CAUSE_TIMEOUT);
	}
	return 0;
}

/*
 * Looks at the upcall in flight, and finishes it if its time has come. Returns
 * 0 if it goes on, UPCALL_RESTART if it needs a new redirect, else its verdict.
 */
static __always_inline unsigned int upcall_check(struct upcall_flight *flight,
						 struct pt_regs *regs)
{
	unsigned int verdict;

	guard(preempt)();

	if (unlikely(!upcall_slot_hold(flight)) && flight->run.verdict == UPCALL_DONE)
		flight->run.verdict = 0;

	verdict = flight->run.verdict ?: upcall_review(flight, regs);
	if (unlikely(verdict == UPCALL_RESTART)) {
		upcall_drop_slot(flight);
		arch_upcall_reset(&flight->arch);
		upcall_count(flight, UPCALL_RESTARTED);
	} else if (verdict) {
		upcall_finish(regs, verdict);
	}
	return verdict;
}

static noinline void upcall_abort(struct pt_regs *regs, unsigned int reason)
{
	guard(preempt)();
	upcall_finish(regs, reason);
}

/*
 * Puts off the program's own work: signals, ptrace stops, the freezer, rseq and
 * task work. It must see the program's registers, and run on the program's time.
 * Returns false if the thread is to die instead.
 */
noinline bool upcall_hold_work(struct upcall_flight *flight)
{
	unsigned long work = read_thread_flags() & UPCALL_HELD_WORK;
	unsigned int bit;

	flight->run.held |= work;
	for_each_set_bit(bit, &work, BITS_PER_LONG)
		clear_thread_flag(bit);

	/* A sender queues its signal or work first, and then sets the flag. */
	smp_mb__after_atomic();
	return !__fatal_signal_pending(current);
}

static __always_inline void upcall_clear_flag(void)
{
	clear_thread_flag(TIF_UPCALL);
	/* Another CPU may have set the flag, for something that it wrote before. */
	smp_mb__after_atomic();
	barrier();
}

/* Returns true if it has saved the program's state for an upcall. */
static __always_inline bool upcall_depart(struct pt_regs *regs)
{
	if (upcall_standing_in())
		*regs = current->upcall.flight->ask->thread.regs;
	upcall_ask_notice();
	return READ_ONCE(current->upcall.cookie) && upcall_begin(regs);
}

static __always_inline unsigned long upcall_exit_work(struct pt_regs *regs, unsigned long ti_work)
{
	unsigned int verdict;

	upcall_clear_flag();

	if (perf_upcall_in_flight())
		verdict = upcall_check(current->upcall.flight, regs);
	else if (upcall_depart(regs))
		verdict = UPCALL_RESTART;
	else
		return ti_work;

	if (verdict == UPCALL_RESTART) {
		verdict = upcall_redirect(current->upcall.flight, regs);
		if (unlikely(verdict))
			upcall_abort(regs, verdict);
	}
	if (verdict)
		return ti_work;

	if (unlikely(read_thread_flags() & UPCALL_HELD_WORK) &&
	    !upcall_hold_work(current->upcall.flight)) {
		upcall_abort(regs, UNWIND_UPCALL_EXIT);
		return ti_work;
	}
	if (tick_nohz_full_enabled())
		upcall_watch(current->upcall.flight);
	return ti_work & ~UPCALL_HELD_WORK;
}

unsigned long __perf_upcall_exit_work(struct pt_regs *regs, unsigned long ti_work)
{
	ti_work = upcall_exit_work(regs, ti_work);

	/* The program must not run on in a stand-in. */
	if (upcall_standing_in() && !perf_upcall_in_flight()) {
		upcall_stand_in_leave();
		do_exit(0);
	}
	return ti_work;
}

/* Starts an upcall from an NMI, if that takes no lock, no memory and no timer. */
static bool upcall_begin_in_nmi(struct upcall_flight *flight, struct pt_regs *regs)
{
	unsigned long ip = instruction_pointer(regs);

	if (!flight || perf_upcall_in_flight() || !current->upcall.cookie ||
	    tick_nohz_full_enabled() || upcall_in_uprobe_step() || !arch_upcall_regs_ok(regs))
		return false;

	upcall_save(flight, regs);
	if (upcall_try_redirect(flight, regs)) {
		clear_in_upcall();
		return false;
	}
	clear_thread_flag(TIF_UPCALL);
	/* The program stands interrupted, perhaps in a critical section. */
	rseq_note_user_irq_entry();
	trace_perf_upcall_start(current->upcall.cookie, ip);
	return true;
}

/*
 * An NMI is about to return to user mode, which it does without the exit loop.
 * Any other work that the thread has comes with an interrupt of its own.
 */
void __perf_upcall_nmi_return(struct pt_regs *regs)
{
	if (!upcall_begin_in_nmi(current->upcall.flight, regs))
		perf_upcall_kick();
}

void __perf_upcall_sched_out(void)
{
	struct upcall_flight *flight = current->upcall.flight;

	if (flight->holding) {
		WRITE_ONCE(flight->slot->lent, true);
		upcall_drop_slot(flight);
		set_thread_flag(TIF_UPCALL);
	}
}

/* Until the thread does return to user mode, its samples repeat this answer. */
void perf_upcall_enter_guest(void)
{
	upcall_clear_flag();
	upcall_ask_notice();
	if (READ_ONCE(current->upcall.cookie))
		upcall_decline(UNWIND_UPCALL_WORKER);
}

/* For a handler that must note more of the program's state. */
struct arch_upcall *perf_upcall_saved(void)
{
	return &current->upcall.flight->arch;
}

/* A trap in user mode. Returns true if it was an upcall's, and is dealt with. */
bool perf_upcall_catch_trap(struct pt_regs *regs)
{
	if (!perf_upcall_in_flight())
		return false;

	upcall_recover(regs, VUNWIND_CAUSE_FAULT);
	return true;
}

/* A machine check, or a fault that no other hook saw: the walk must not go on. */
bool perf_upcall_catch_signal(void)
{
	if (!perf_upcall_in_flight())
		return false;

	upcall_end(UNWIND_UPCALL_FAULT);
	return true;
}

void perf_upcall_init_task(struct task_struct *task)
{
	task->upcall = (struct perf_upcall_task) {
		.secure_execs = current->upcall.secure_execs,
	};
	clear_tsk_thread_flag(task, TIF_UPCALL);
}

/*
 * The thread will not return to this address space. PF_EXITING or in_execve
 * is set, so no new request can open.
 */
static void upcall_flush(unsigned int reason)
{
	struct perf_upcall_task *task = &current->upcall;
	struct upcall_flight *flight = task->flight;

	upcall_ask_notice();
	if (perf_upcall_in_flight())
		upcall_abort(task_pt_regs(current), reason);
	else if (READ_ONCE(task->cookie))
		upcall_decline(reason);

	WRITE_ONCE(task->answered, false);
	if (!flight)
		return;

	WRITE_ONCE(task->flight, NULL);
	upcall_count_detach(flight);
	upcall_job_put(flight->job);
	upcall_area_put(flight->area);
	arch_upcall_free(&flight->arch);
	kfree(flight);
}

void perf_upcall_exec(bool secure)
{
	upcall_flush(UNWIND_UPCALL_EXEC);
	current->upcall.secure_execs += secure;
}

void perf_upcall_exit(void)
{
	upcall_flush(UNWIND_UPCALL_EXIT);
}
