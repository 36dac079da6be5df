// SPDX-License-Identifier: GPL-2.0
/*
 * What a process keeps for its upcalls, and how that follows the changes that
 * the program makes to its address space. A process that was never sampled and
 * never used the prctl has none of it.
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "upcall.h"

/* A failed try costs the mmap lock, held for writing: not on every sample. */
#define UPCALL_RETRY_DELAY	(HZ / 50 + 1)
/* For how long a program may act on what it has read in its maps. */
#define UPCALL_REVIVAL		(60 * HZ)

static struct upcall_mm *upcall_mm_alloc(gfp_t gfp)
{
	struct upcall_mm *um = kzalloc_obj(*um, gfp);

	if (um) {
		um->generation = 1;
		upcall_layout_init(&um->layout, 0, 0, 0);
		spin_lock_init(&um->lock);
		INIT_LIST_HEAD(&um->flights);
		raw_spin_lock_init(&um->ask_lock);
		INIT_LIST_HEAD(&um->asks);
		INIT_LIST_HEAD(&um->guests);
		mutex_init(&um->attach_lock);
	}
	return um;
}

/* Returns the state of @mm, new if need be, or NULL. */
struct upcall_mm *upcall_mm_get(struct mm_struct *mm, gfp_t gfp)
{
	struct upcall_mm *um = READ_ONCE(mm->upcall);

	if (um)
		return um;

	/* It knows of no mapping yet, so it need not wait for a change to one. */
	um = upcall_mm_alloc(gfp);
	if (um && cmpxchg(&mm->upcall, NULL, um))
		kfree(um);
	return READ_ONCE(mm->upcall);
}

/* The same with the mmap lock held for writing. Or -EINTR or -ENOMEM, without. */
struct upcall_mm *upcall_mm_lock(void)
{
	struct upcall_mm *um;

	/* A process that has this state needs the hooks. */
	if (!READ_ONCE(current->mm->upcall))
		upcall_enable();

	um = upcall_mm_get(current->mm, GFP_KERNEL_ACCOUNT);
	if (!um)
		return ERR_PTR(-ENOMEM);
	return mmap_write_lock_killable(current->mm) ? ERR_PTR(-EINTR) : um;
}

/* A CPU that is switched to @mm after this sees what was written before. */
static bool upcall_cpu_runs(int cpu, void *mm)
{
	guard(rcu)();
	return READ_ONCE(cpu_curr_snapshot(cpu)->mm) == mm;
}

static void upcall_recall_cpu(void *mm)
{
	if (current->mm == mm && perf_upcall_in_flight())
		set_thread_flag(TIF_UPCALL);
}

/*
 * Once this returns, no walk that began before it runs another instruction in
 * user mode. A thread that is on a CPU gets its TIF_UPCALL from the interrupt,
 * and any other has it from being switched away. Each then finds the new epoch
 * in the exit loop, and starts again with what the caller has changed.
 */
void upcall_mm_recall(struct mm_struct *mm)
{
	struct upcall_mm *um = mm->upcall;

	mmap_assert_write_locked(mm);

	/* Pairs with upcall_try_redirect(). */
	smp_store_release(&um->epoch, um->epoch + 1);
	/* Pairs with switch_mm(): a CPU that the mask lacks sees the epoch. */
	smp_mb();
	on_each_cpu_cond_mask(upcall_cpu_runs, upcall_recall_cpu, mm, true, arch_upcall_cpus(mm));
}

static void upcall_mm_set_area(struct mm_struct *mm, struct upcall_area *area)
{
	struct upcall_mm *um = mm->upcall;
	struct upcall_area *old = um->area;

	/* Pairs with the dependent loads of upcall_flight_get_area(). */
	smp_store_release(&um->area, area);
	if (old) {
		/* No replay goes on using it, either. */
		WRITE_ONCE(um->generation, um->generation + 1);
		upcall_mm_recall(mm);
		upcall_area_put(old);
	}
}

/* Gives the process an area of the pool's. Returns 0, -ENOMEM, or -ENOSPC for now. */
static int upcall_mm_borrow_area(struct mm_struct *mm)
{
	struct upcall_area *area = upcall_pool_map(&mm->upcall->layout);

	if (IS_ERR(area))
		return PTR_ERR(area);
	upcall_mm_set_area(mm, area);
	return 0;
}

/* Returns why the process can have no vDSO or no area, or 0. */
static unsigned int upcall_mm_equip(struct mm_struct *mm, struct upcall_mm *um)
{
	if (!um->vdso)
		WRITE_ONCE(um->vdso, arch_upcall_find_vdso(mm));
	if (!um->vdso)
		return UNWIND_UPCALL_NO_VDSO;

	upcall_guests_announce(mm);
	return !um->area && upcall_mm_borrow_area(mm) == -ENOMEM ? UNWIND_UPCALL_NO_MEMORY : 0;
}

/* Gives @flight the area that its process uses now. Returns false if none. */
static bool upcall_flight_get_area(struct upcall_flight *flight)
{
	struct upcall_area *area, *old = flight->area;

	scoped_guard(rcu) {
		area = READ_ONCE(flight->um->area);
		if (area == old)
			return area;
		if (area && !refcount_inc_not_zero(&area->users))
			area = NULL;
	}
	flight->replay.generation = 0;
	flight->slot = NULL;
	flight->vacancy = -1;
	flight->area = area;
	upcall_area_put(old);
	return area;
}

/* Gives @flight a vDSO and an area. Returns a reason, or 0 to try the redirect again. */
unsigned int upcall_mm_prepare(struct upcall_flight *flight)
{
	unsigned long retry = READ_ONCE(flight->um->retry);
	struct upcall_mm *um = flight->um;
	unsigned int reason;

	if (upcall_flight_get_area(flight) && READ_ONCE(um->vdso))
		return 0;

	/* A thread may sleep with its request open, and outlast the recording. */
	if (!upcall_recording())
		return UNWIND_UPCALL_DISABLED;
	if (retry && time_in_range(jiffies, retry - UPCALL_RETRY_DELAY, retry))
		return READ_ONCE(um->retry_reason) ?: UNWIND_UPCALL_NO_MEMORY;
	if (!flight->area && !upcall_wait_for_room(flight, upcall_pool_overhead(&um->layout)))
		return UNWIND_UPCALL_NO_MEMORY;

	reason = upcall_write_lock(flight);
	if (reason)
		return reason;
	reason = upcall_mm_equip(current->mm, um);
	WRITE_ONCE(um->retry_reason, reason);
	WRITE_ONCE(um->retry, reason ? jiffies + UPCALL_RETRY_DELAY : 0);
	upcall_flight_get_area(flight);
	mmap_write_unlock(current->mm);

	return reason;
}

/* Unmaps @area, which is the pool's, as upcall_area_unmap() does. */
int upcall_mm_withdraw(struct mm_struct *mm, struct upcall_area *area)
{
	struct upcall_mm *um = mm->upcall;

	if (um->area == area) {
		WRITE_ONCE(um->gone.start, area->start);
		WRITE_ONCE(um->gone.size, area->size);
		WRITE_ONCE(um->gone.time, jiffies);
	}
	return upcall_area_unmap(area, mm);
}

/**
 * perf_upcall_revive - map an area again that the program still expects
 * @address: where it has faulted, in user mode, and found no mapping
 *
 * A collector or a leak checker reads its maps, and then each mapping. It must
 * not die because an area went in between.
 *
 * Context: may sleep.
 * Return: true if the program should try the access again.
 */
bool perf_upcall_revive(unsigned long address)
{
	struct mm_struct *mm = current->mm;
	struct upcall_mm *um = mm ? READ_ONCE(mm->upcall) : NULL;
	struct vm_area_struct *vma;
	bool revived;

	/* A JIT's faults are many, and must not stop its other threads. */
	if (!um || !in_range(address, READ_ONCE(um->gone.start), READ_ONCE(um->gone.size)) ||
	    jiffies - READ_ONCE(um->gone.time) > UPCALL_REVIVAL)
		return false;
	if (mmap_write_lock_killable(mm))
		return true;

	/* While the pool makes room, the program can only try again. */
	revived = !um->area && upcall_mm_borrow_area(mm) == -ENOSPC;
	vma = vma_lookup(mm, address);
	revived |= vma && perf_upcall_is_area(vma);
	mmap_write_unlock(mm);
	return revived;
}

/* Maps the area that the process asks for. Called under upcall_mm_lock(). */
int upcall_mm_register(struct upcall_mm *um, const struct upcall_layout *layout)
{
	struct upcall_area *area, *old = um->area;
	struct mm_struct *mm = current->mm;

	if (old && old->registered)
		return -EEXIST;

	area = upcall_area_map(layout, true);
	if (!area)
		return -ENOMEM;

	/* If the program has sealed the old one, it stays mapped and unused. */
	if (old)
		do_munmap(mm, old->start, old->size, NULL);

	um->layout = *layout;
	WRITE_ONCE(um->retry, 0);
	upcall_mm_set_area(mm, area);
	return 0;
}

/* Counts @vma as an object's code until it changes. The mmap lock is held. */
void upcall_mm_watch(const struct vm_area_struct *vma)
{
	struct upcall_mm *um = vma->vm_mm->upcall;

	spin_lock(&um->lock);
	um->watched.start = um->watched.end ? min(um->watched.start, vma->vm_start) : vma->vm_start;
	um->watched.end = max(um->watched.end, vma->vm_end);
	spin_unlock(&um->lock);
}

/* Begins a generation, in which the code from @start to @end is gone. */
static void upcall_mm_remove_code(struct upcall_mm *um, unsigned long start, unsigned long end)
{
	spin_lock(&um->lock);
	um->removals[um->nr_removals++ % UPCALL_REMOVALS] = (struct upcall_removal) {
		.generation = um->generation + 1, .start = start, .end = end,
	};
	WRITE_ONCE(um->generation, um->generation + 1);
	spin_unlock(&um->lock);
}

/* Serves VUNWIND_SERVICE_GONE. */
int upcall_mm_removed(struct upcall_mm *um, u64 generation, struct vunwind_map *map)
{
	int err = 0;

	*map = (struct vunwind_map) { };

	spin_lock(&um->lock);
	for (u64 nr = um->nr_removals; nr; nr--) {
		const struct upcall_removal *removal = &um->removals[(nr - 1) % UPCALL_REMOVALS];

		if (um->nr_removals - nr == UPCALL_REMOVALS)
			err = -ENOENT;
		if (err || removal->generation <= generation)
			break;
		map->start = map->end ? min_t(u64, map->start, removal->start) : removal->start;
		map->end = max_t(u64, map->end, removal->end);
	}
	spin_unlock(&um->lock);
	return err;
}

/* No rule can be for what is new. But a walk may remember something else there. */
void __perf_upcall_vma_added(struct vm_area_struct *vma)
{
	struct upcall_mm *um = vma->vm_mm->upcall;

	if (!perf_upcall_is_area(vma) &&
	    (upcall_vma_is_device(vma) || ((vma->vm_flags & VM_EXEC) && upcall_vma_is_object(vma))))
		WRITE_ONCE(um->generation, um->generation + 1);
}

void __perf_upcall_vma_changed(struct vm_area_struct *vma)
{
	unsigned long start = vma->vm_start, end = vma->vm_end;
	struct mm_struct *mm = vma->vm_mm;
	struct upcall_mm *um = mm->upcall;
	bool vdso = um->vdso && in_range(um->vdso, start, end - start);
	bool code = vma->vm_flags & VM_EXEC;

	/* What is left of an area is the program's; the next sample maps another. */
	if (perf_upcall_is_area(vma)) {
		if (vma->vm_private_data == um->area)
			upcall_mm_set_area(mm, NULL);
		return;
	}

	upcall_guests_changed(mm, start, end);
	if (vdso || (code && upcall_vma_is_object(vma))) {
		upcall_mm_remove_code(um, start, end);
	} else if (code && start < um->watched.end && end > um->watched.start) {
		upcall_mm_remove_code(um, um->watched.start, um->watched.end);
		um->watched.end = 0;
	} else if (upcall_vma_is_device(vma)) {
		/* It may be moving to where a walk remembers memory. */
		WRITE_ONCE(um->generation, um->generation + 1);
	}

	if (vdso) {
		WRITE_ONCE(um->vdso, 0);
		upcall_mm_recall(mm);
	}
}

/* The mmap lock is held. */
unsigned long __perf_upcall_unasked_pages(struct mm_struct *mm)
{
	struct upcall_area *area = mm->upcall->area;

	return area && !area->registered ? area->size >> PAGE_SHIFT : 0;
}

/* A child keeps what its parent asked for. Both mmap locks are held. */
int perf_upcall_dup_mm(struct mm_struct *mm, struct mm_struct *oldmm)
{
	struct upcall_mm *old = oldmm->upcall;
	struct upcall_layout standard;

	if (likely(!old))
		return 0;

	upcall_layout_init(&standard, 0, 0, 0);
	if (!old->opted_out && !rcu_access_pointer(old->runtimes) && list_empty(&old->guests) &&
	    !memcmp(&old->layout, &standard, sizeof(standard)))
		return 0;

	mm->upcall = upcall_mm_alloc(GFP_KERNEL_ACCOUNT);
	if (!mm->upcall)
		return -ENOMEM;

	mm->upcall->opted_out = old->opted_out;
	mm->upcall->has_runtimes = old->has_runtimes;
	mm->upcall->layout = old->layout;
	return upcall_runtimes_dup(mm->upcall, old) ?: upcall_guests_dup(mm, old);
}

void perf_upcall_exit_mm(struct mm_struct *mm)
{
	struct upcall_mm *um = mm->upcall;

	if (likely(!um))
		return;

	mm->upcall = NULL;
	upcall_guests_exit(um);
	upcall_area_put(um->area);
	kfree(rcu_access_pointer(um->runtimes));
	kfree(um);
}
