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

DEFINE_PER_CPU(unsigned long [UPCALL_NR_COUNTERS], upcall_counters);

static struct upcall_mm *upcall_mm_alloc(gfp_t gfp)
{
	struct upcall_mm *um = kzalloc_obj(*um, gfp);

	if (um) {
		um->generation = 1;
		upcall_layout_init(&um->layout, 0, 0, 0);
	}
	return um;
}

/*
 * Returns the current process's state, new if need be, with its mmap lock held
 * for writing. Or -EINTR or -ENOMEM, without the lock.
 */
struct upcall_mm *upcall_mm_lock(void)
{
	struct mm_struct *mm = current->mm;
	struct upcall_mm *um;

	if (mmap_write_lock_killable(mm))
		return ERR_PTR(-EINTR);
	if (mm->upcall)
		return mm->upcall;

	um = upcall_mm_alloc(UPCALL_GFP);
	if (!um) {
		mmap_write_unlock(mm);
		return ERR_PTR(-ENOMEM);
	}
	/* Pairs with the dependent loads of samples in other threads. */
	smp_store_release(&mm->upcall, um);
	return um;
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
	on_each_cpu_mask(mm_cpumask(mm), upcall_recall_cpu, mm, true);
}

static void upcall_mm_set_area(struct mm_struct *mm, struct upcall_area *area)
{
	struct upcall_mm *um = mm->upcall;
	struct upcall_area *old = um->area;

	WRITE_ONCE(um->area, area);
	if (old) {
		upcall_mm_recall(mm);
		upcall_area_put(old);
	}
}

/* Returns 0 if the process now has a vDSO and an area, or else the reason. */
static unsigned int upcall_mm_equip(struct mm_struct *mm, struct upcall_mm *um)
{
	if (!um->vdso)
		WRITE_ONCE(um->vdso, arch_upcall_find_vdso(mm));
	if (!um->vdso)
		return UNWIND_UPCALL_NO_VDSO;

	if (!um->area)
		upcall_mm_set_area(mm, upcall_area_map(&um->layout));
	return um->area ? 0 : UNWIND_UPCALL_NO_MEMORY;
}

static void upcall_flight_set_area(struct upcall_flight *flight, struct upcall_area *area)
{
	if (flight->area == area)
		return;

	if (area)
		refcount_inc(&area->users);
	upcall_area_put(flight->area);
	flight->area = area;
	flight->slot = NULL;
}

/* Gives @flight the area that its process uses now. Returns 0 or a reason. */
unsigned int upcall_mm_prepare(struct upcall_flight *flight)
{
	unsigned long retry = READ_ONCE(flight->um->retry);
	struct upcall_mm *um = flight->um;
	struct mm_struct *mm = current->mm;
	unsigned int reason;

	if (READ_ONCE(um->vdso) && READ_ONCE(um->area)) {
		if (flight->area == READ_ONCE(um->area))
			return 0;

		/* A new thread's first sample need not stop the others. */
		if (mmap_read_lock_killable(mm))
			return UNWIND_UPCALL_EXIT;
		upcall_flight_set_area(flight, um->area);
		mmap_read_unlock(mm);
		if (flight->area)
			return 0;
	}

	if (retry && time_in_range(jiffies, retry - UPCALL_RETRY_DELAY, retry))
		return READ_ONCE(um->retry_reason) ?: UNWIND_UPCALL_NO_MEMORY;

	if (mmap_write_lock_killable(mm))
		return UNWIND_UPCALL_EXIT;
	reason = upcall_mm_equip(mm, um);
	WRITE_ONCE(um->retry_reason, reason);
	WRITE_ONCE(um->retry, reason ? jiffies + UPCALL_RETRY_DELAY : 0);
	upcall_flight_set_area(flight, um->area);
	mmap_write_unlock(mm);

	return reason;
}

/* Maps the area that the process asks for. Called under upcall_mm_lock(). */
int upcall_mm_register(struct upcall_mm *um, const struct upcall_layout *layout)
{
	unsigned long old_start = 0, old_size = 0;
	struct mm_struct *mm = current->mm;
	struct upcall_area *area;

	if (um->area) {
		if (um->area->registered)
			return -EEXIST;
		old_start = um->area->start;
		old_size = um->area->size;
	}

	area = upcall_area_map(layout);
	if (!area)
		return -ENOMEM;

	area->registered = true;
	um->layout = *layout;
	WRITE_ONCE(um->retry, 0);
	upcall_mm_set_area(mm, area);

	/* If the program has sealed the old one, it stays mapped and unused. */
	if (old_size)
		do_munmap(mm, old_start, old_size, NULL);
	return 0;
}

void __perf_upcall_vma_changed(struct vm_area_struct *vma)
{
	struct mm_struct *mm = vma->vm_mm;
	struct upcall_mm *um = mm->upcall;
	bool vdso = um->vdso && in_range(um->vdso, vma->vm_start, vma->vm_end - vma->vm_start);

	/* What is left of an area is the program's; the next sample maps another. */
	if (perf_upcall_is_area(vma)) {
		if (vma->vm_private_data == um->area)
			upcall_mm_set_area(mm, NULL);
		return;
	}

	if (vdso || upcall_vma_is_device(vma) ||
	    (upcall_vma_is_object(vma) && (vma->vm_flags & VM_EXEC)))
		WRITE_ONCE(um->generation, um->generation + 1);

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
	if (!old->opted_out && !rcu_access_pointer(old->runtimes) &&
	    !memcmp(&old->layout, &standard, sizeof(standard)))
		return 0;

	mm->upcall = upcall_mm_alloc(GFP_KERNEL_ACCOUNT);
	if (!mm->upcall)
		return -ENOMEM;

	mm->upcall->opted_out = old->opted_out;
	mm->upcall->layout = old->layout;
	return upcall_runtimes_dup(mm->upcall, old);
}

void perf_upcall_exit_mm(struct mm_struct *mm)
{
	struct upcall_mm *um = mm->upcall;

	if (likely(!um))
		return;

	mm->upcall = NULL;
	upcall_area_put(um->area);
	kfree(rcu_access_pointer(um->runtimes));
	kfree(um);
}
