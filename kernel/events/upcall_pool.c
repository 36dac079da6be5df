// SPDX-License-Identifier: GPL-2.0
/*
 * The pool: the areas that recordings cause, in every process.
 *
 * No process asked for one, so none pays for it. Nor does the profiler: a request
 * has no single owner, and its target could end up waiting for that owner's OOM
 * killer. All draw on one budget instead. They hold only caches and walks that
 * can start again, so a worker takes them back whenever it likes:
 *
 * - the pages of a slot that is idle;
 * - whole areas, the idle ones first, when the budget or the machine runs short;
 * - every area, when the last recording has ended.
 *
 * There is one such worker. An mmap lock comes before upcall_pool_lock.
 */
#include <linux/kthread.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/shrinker.h>
#include <linux/sizes.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "upcall.h"

/* The default budget is this fraction of memory. */
#define UPCALL_POOL_SHARE	32
#define UPCALL_IDLE		(2 * HZ)
#define UPCALL_REAP_PERIOD	HZ
/* When to try again for an area that should be gone. */
#define UPCALL_REAP_RETRY	(HZ / 10)
#define UPCALL_REAP_LOCK_NS	(10 * NSEC_PER_MSEC)

unsigned long sysctl_perf_event_upcall_max_kb __read_mostly = UPCALL_POOL_MIN_KB;

static DECLARE_WAIT_QUEUE_HEAD(upcall_pool_waiters);
static DEFINE_SPINLOCK(upcall_pool_lock);
/* Each area on the list has a reference from it. Reaping goes round it. */
static LIST_HEAD(upcall_pool_list);
static unsigned long upcall_pool_length;

static atomic_long_t upcall_pool_used;
/* Pages that the rest of the kernel would like back. */
static atomic_long_t upcall_pool_owed;
/* Open events that defer their callchains, by attr.unwind_upcall. */
static atomic_t upcall_events[2];

static struct workqueue_struct *upcall_pool_wq __ro_after_init;
static void upcall_reap(struct work_struct *work);
static DECLARE_DELAYED_WORK(upcall_reaper, upcall_reap);

static void upcall_reap_in(unsigned long delay)
{
	if (upcall_pool_wq)
		mod_delayed_work(upcall_pool_wq, &upcall_reaper, delay);
}

/* Could any event that is open, or BPF, cause an upcall? */
bool upcall_recording(void)
{
	int mode = READ_ONCE(sysctl_perf_event_upcall);

	return mode == UPCALL_FOR_BPF ||
	       (mode != UPCALL_NEVER && atomic_read(&upcall_events[true])) ||
	       (mode == UPCALL_WHEN_DEFERRED && atomic_read(&upcall_events[false]));
}

void perf_upcall_get_event(const struct perf_event *event)
{
	if (event->attr.defer_callchain) {
		upcall_enable();
		atomic_inc(&upcall_events[event->attr.unwind_upcall]);
	}
}

void perf_upcall_put_event(const struct perf_event *event)
{
	if (event->attr.defer_callchain &&
	    atomic_dec_and_test(&upcall_events[event->attr.unwind_upcall]))
		upcall_reap_in(0);
}

unsigned long upcall_pool_pages(void)
{
	return atomic_long_read(&upcall_pool_used);
}

/* @eighths of the budget, in pages. */
static unsigned long upcall_pool_mark(unsigned int eighths)
{
	return (READ_ONCE(sysctl_perf_event_upcall_max_kb) >> (PAGE_SHIFT - 10)) * eighths / 8;
}

static bool upcall_pool_has_room(unsigned long nr_pages)
{
	return upcall_pool_pages() + nr_pages <= upcall_pool_mark(8);
}

/* The worker keeps no more than an eighth free. */
static bool upcall_pool_could_hold(unsigned long nr_pages)
{
	return upcall_pool_wq && nr_pages <= upcall_pool_mark(1);
}

/* Returns 0 once a charge is worth trying, or an error if it is interrupted. */
int upcall_pool_await_room(unsigned long nr_pages)
{
	if (upcall_pool_has_room(nr_pages) || !upcall_pool_could_hold(nr_pages))
		return 0;

	upcall_reap_in(0);
	return wait_event_interruptible(upcall_pool_waiters, upcall_pool_has_room(nr_pages));
}

bool upcall_pool_charge(unsigned long nr_pages)
{
	long used = upcall_pool_pages();

	/* Early, so that upcalls seldom have to wait for room. */
	if (used + nr_pages > upcall_pool_mark(7))
		upcall_reap_in(0);

	do {
		if (used + nr_pages > upcall_pool_mark(8))
			return false;
	} while (!atomic_long_try_cmpxchg(&upcall_pool_used, &used, used + nr_pages));
	return true;
}

void upcall_pool_uncharge(unsigned long nr_pages)
{
	atomic_long_sub(nr_pages, &upcall_pool_used);
}

/* What an area takes besides its pages: page tables, and a page of structures. */
unsigned long upcall_pool_overhead(const struct upcall_layout *layout)
{
	return 4 + DIV_ROUND_UP(upcall_area_size(layout), PMD_SIZE);
}

/* As upcall_area_map(), at the pool's cost. Fails with -ENOMEM, or -ENOSPC if it is full. */
struct upcall_area *upcall_pool_map(const struct upcall_layout *layout)
{
	struct mem_cgroup *old_memcg;
	struct upcall_area *area;

	if (!upcall_pool_could_hold(upcall_pool_overhead(layout)))
		return ERR_PTR(-ENOMEM);
	if (!upcall_pool_charge(upcall_pool_overhead(layout)))
		return ERR_PTR(-ENOSPC);

	old_memcg = set_active_memcg(root_mem_cgroup);
	area = upcall_area_map(layout, false);
	set_active_memcg(old_memcg);
	if (!area) {
		upcall_pool_uncharge(upcall_pool_overhead(layout));
		return ERR_PTR(-ENOMEM);
	}

	refcount_inc(&area->users);
	area->mapped = jiffies;
	scoped_guard(spinlock, &upcall_pool_lock) {
		area->mm = current->mm;
		list_add_tail(&area->link, &upcall_pool_list);
		upcall_pool_length++;
	}

	/* The lock orders this against the reaping that the last event began. */
	if (upcall_recording())
		queue_delayed_work(upcall_pool_wq, &upcall_reaper, UPCALL_REAP_PERIOD);
	else
		upcall_reap_in(UPCALL_REAP_RETRY);
	return area;
}

/* Takes @area off the list if it is unmapped and empty. The caller has a reference. */
static bool upcall_pool_forget(struct upcall_area *area)
{
	bool gone;

	spin_lock(&upcall_pool_lock);
	gone = !area->mm && !atomic_long_read(&area->resident);
	if (gone && !list_empty(&area->link)) {
		list_del_init(&area->link);
		upcall_pool_length--;
		refcount_dec(&area->users);
	}
	spin_unlock(&upcall_pool_lock);
	return gone;
}

/* The last VMA of @area has gone. A slot that was in use keeps its pages for now. */
void upcall_pool_unmapped(struct upcall_area *area)
{
	scoped_guard(spinlock, &upcall_pool_lock)
		area->mm = NULL;
	upcall_pool_uncharge(upcall_pool_overhead(&area->layout));
	if (!upcall_pool_forget(area))
		upcall_reap_in(1);
}

/**
 * struct upcall_reaping - one round of the list
 * @age: for how many jiffies what it takes must have been idle
 * @unmap: it takes whole areas, and not the pages of single slots
 * @lock_ns: how long it waits for each mmap lock
 * @target: it stops once the pool has fewer pages than this
 */
struct upcall_reaping {
	unsigned long	age;
	bool		unmap;
	u64		lock_ns;
	unsigned long	target;
};

static bool upcall_area_is_ripe(struct upcall_area *area, const struct upcall_reaping *how)
{
	bool some_idle = false, all_idle = jiffies - area->mapped >= how->age;

	for (u32 i = 0; i < area->layout.nr_slots; i++) {
		struct upcall_slot *slot = READ_ONCE(area->slots[i]);

		if (!slot || !READ_ONCE(slot->filled))
			continue;
		some_idle |= upcall_slot_is_idle(slot, how->age);
		/* An unfinished walk may be waiting for the very room that we make. */
		all_idle &= upcall_slot_is_idle(slot, how->age) && !READ_ONCE(slot->lent);
	}
	return how->unmap && !area->sealed ? all_idle || !how->age : some_idle;
}

/* Returns false if it is worth trying again soon. */
static bool upcall_reap_mapped(struct upcall_area *area, struct mm_struct *mm,
			       const struct upcall_reaping *how)
{
	int err = 0;

	if (!upcall_worker_lock(mm, how->lock_ns))
		return false;

	if (how->unmap) {
		/* munmap() acts on current->mm, whatever it is given. */
		kthread_use_mm(mm);
		err = upcall_mm_withdraw(mm, area);
		kthread_unuse_mm(mm);
		area->sealed = err == -EPERM;
	}
	upcall_area_empty(area, mm, how->age);
	mmap_write_unlock(mm);

	if (!how->unmap)
		return true;
	return area->sealed ? !atomic_long_read(&area->resident) : !err;
}

static bool upcall_reap_area(struct upcall_area *area, const struct upcall_reaping *how)
{
	struct mm_struct *mm;
	bool done;

	spin_lock(&upcall_pool_lock);
	mm = area->mm;
	/* A process that is exiting takes its area along. */
	done = mm && (!upcall_area_is_ripe(area, how) || !mmget_not_zero(mm));
	spin_unlock(&upcall_pool_lock);
	if (done)
		return true;

	if (!mm) {
		upcall_area_empty(area, NULL, 0);
		return upcall_pool_forget(area);
	}
	done = upcall_reap_mapped(area, mm, how);
	mmput_async(mm);
	return done;
}

/* Returns a reference to the area whose turn it is, or NULL. */
static struct upcall_area *upcall_pool_next(void)
{
	struct upcall_area *area;

	spin_lock(&upcall_pool_lock);
	area = list_first_entry_or_null(&upcall_pool_list, struct upcall_area, link);
	if (area) {
		list_move_tail(&area->link, &upcall_pool_list);
		refcount_inc(&area->users);
	}
	spin_unlock(&upcall_pool_lock);
	return area;
}

/* Returns false if something is left that it should have taken. */
static bool upcall_reap_round(const struct upcall_reaping *how)
{
	struct upcall_area *area;
	unsigned long left;
	bool done = true;

	scoped_guard(spinlock, &upcall_pool_lock)
		left = upcall_pool_length;

	while (left-- && upcall_pool_pages() >= how->target && (area = upcall_pool_next())) {
		done &= upcall_reap_area(area, how);
		upcall_area_put(area);
		cond_resched();
	}
	return done;
}

static void upcall_shrink_to(unsigned long target)
{
	static const unsigned long ages[] = { HZ, 2, 0 };
	struct upcall_reaping how = { .unmap = true, .target = target + 1 };

	for (unsigned int i = 0; i < ARRAY_SIZE(ages); i++) {
		how.age = ages[i];
		upcall_reap_round(&how);
	}
}

static void upcall_reap(struct work_struct *work)
{
	struct upcall_reaping how = { .unmap = !upcall_recording() };
	unsigned long owed = atomic_long_xchg(&upcall_pool_owed, 0);
	static unsigned long last_round;
	bool done = true;

	if (upcall_pool_pages() > upcall_pool_mark(7))
		upcall_shrink_to(upcall_pool_mark(6));
	if (owed)
		upcall_shrink_to(upcall_pool_pages() - min(owed, upcall_pool_pages()));

	if (wq_has_sleeper(&upcall_pool_waiters)) {
		wake_up_all(&upcall_pool_waiters);
		/* Some may find the room taken again. */
		queue_delayed_work(upcall_pool_wq, &upcall_reaper, 1);
	}

	/* A probe that fires once an hour must still find its rules. */
	if (how.unmap || (jiffies - last_round >= UPCALL_REAP_PERIOD &&
			  READ_ONCE(sysctl_perf_event_upcall) != UPCALL_FOR_BPF)) {
		last_round = jiffies;
		how.age = how.unmap ? 0 : UPCALL_IDLE;
		/* A process whose lock is held comes last, and delays no other. */
		done = upcall_reap_round(&how);
		how.lock_ns = UPCALL_REAP_LOCK_NS;
		done = done || upcall_reap_round(&how);
	}

	if (how.unmap ? !done : !list_empty(&upcall_pool_list))
		queue_delayed_work(upcall_pool_wq, &upcall_reaper,
				   how.unmap ? UPCALL_REAP_RETRY : UPCALL_REAP_PERIOD);
}

static unsigned long upcall_shrink_count(struct shrinker *shrinker, struct shrink_control *sc)
{
	return upcall_pool_pages() ?: SHRINK_EMPTY;
}

/* The caller may hold an mmap lock, so this only passes the word on. */
static unsigned long upcall_shrink_scan(struct shrinker *shrinker, struct shrink_control *sc)
{
	atomic_long_add(sc->nr_to_scan, &upcall_pool_owed);
	upcall_reap_in(0);
	return 0;
}

static int __init upcall_pool_init(void)
{
	unsigned long share_kb = totalram_pages() / UPCALL_POOL_SHARE * (PAGE_SIZE / SZ_1K);
	struct shrinker *shrinker = shrinker_alloc(0, "perf-upcall");

	upcall_pool_wq = alloc_workqueue("perf_upcall_pool", WQ_UNBOUND | WQ_HIGHPRI, 1);
	if (!shrinker || !upcall_pool_wq) {
		shrinker_free(shrinker);
		return -ENOMEM;
	}

	sysctl_perf_event_upcall_max_kb = max(sysctl_perf_event_upcall_max_kb, share_kb);
	shrinker->count_objects = upcall_shrink_count;
	shrinker->scan_objects = upcall_shrink_scan;
	shrinker_register(shrinker);
	return 0;
}
/* Ahead of the sysctl. */
device_initcall(upcall_pool_init);
