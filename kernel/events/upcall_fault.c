// SPDX-License-Identifier: GPL-2.0
/*
 * The page faults of an upcall in flight.
 *
 * They must not do what the program's own would: grow the stack, reach a
 * device or a userfaultfd, count as perf events or raise a signal. Nor may they
 * wait without end. So the thread itself only maps what is in memory already,
 * and fills the area. Hooks in mm/ turn it back before it would ask a file
 * system, read swap or reclaim, and all of that is a job for a worker.
 */
#include <linux/file.h>
#include <linux/hugetlb.h>
#include <linux/memcontrol.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/shmem_fs.h>
#include <linux/userfaultfd_k.h>

#include "upcall.h"

/* Would a fault at @index of @vma's file have to read it? */
static bool upcall_needs_read(struct vm_area_struct *vma, pgoff_t index)
{
	struct address_space *mapping;
	struct folio *folio;
	bool cached;

	if (!vma->vm_file || vma_is_anonymous(vma) || vma_is_shmem(vma) ||
	    is_vm_hugetlb_page(vma) || vma_is_dax(vma))
		return false;

	/* Past the end of the file, the fault fails by itself. */
	mapping = vma->vm_file->f_mapping;
	if (!mapping->a_ops->read_folio ||
	    index >= DIV_ROUND_UP(i_size_read(mapping->host), PAGE_SIZE))
		return false;

	folio = filemap_get_folio(mapping, index);
	if (IS_ERR(folio))
		return true;

	/* The mark would have the fault itself start the next read. */
	cached = folio_test_uptodate(folio);
	if (cached && !folio_test_writeback(folio))
		folio_clear_readahead(folio);
	folio_put(folio);

	return !cached;
}

/* The mapping at @address, if an upcall may fault there. The mmap lock is held. */
struct vm_area_struct *upcall_fault_vma(struct mm_struct *mm, unsigned long address,
					unsigned int flags)
{
	struct vm_area_struct *vma = vma_lookup(mm, address);
	vm_flags_t need = VM_READ;

	if (flags & FAULT_FLAG_WRITE)
		need = VM_WRITE;
	else if (flags & FAULT_FLAG_INSTRUCTION)
		need = VM_EXEC;

	if (!vma || !(vma->vm_flags & need) || userfaultfd_armed(vma))
		return NULL;
	if (!upcall_vma_is_device(vma) || perf_upcall_is_area(vma))
		return vma;
	/* The vDSO's data has no file. Its fault maps the time namespace of whoever makes it. */
	return vma->vm_file || upcall_standing_in() || upcall_in_job() ? NULL : vma;
}

/* As handle_mm_fault(), but the process pays for no page table of the pool's. */
vm_fault_t upcall_handle_fault(struct vm_area_struct *vma, unsigned long address,
			       unsigned int flags)
{
	struct mem_cgroup *old_memcg;
	vm_fault_t fault;

	if (!upcall_vma_is_pooled(vma))
		return handle_mm_fault(vma, address, flags, NULL);

	old_memcg = set_active_memcg(root_mem_cgroup);
	fault = handle_mm_fault(vma, address, flags, NULL);
	set_active_memcg(old_memcg);
	return fault;
}

/* These can wait in more places than have a hook. */
static bool upcall_fault_is_slow(struct vm_area_struct *vma, unsigned int flags)
{
	return is_vm_hugetlb_page(vma) || vma_is_dax(vma) ||
	       ((flags & FAULT_FLAG_WRITE) && !perf_upcall_is_area(vma));
}

/*
 * Faults on @vma, and releases the mmap lock. Returns 0 to try the access again,
 * -ENOMEM, -ETIME if the page did not come in, or another error.
 */
static int upcall_fault(struct upcall_flight *flight, struct vm_area_struct *vma,
			unsigned long address, unsigned int flags)
{
	bool pooled = upcall_vma_is_pooled(vma);
	vm_fault_t fault = VM_FAULT_RETRY;
	int err;

	if (vma->vm_file && upcall_needs_read(vma, linear_page_index(vma, address))) {
		pgoff_t index = linear_page_index(vma, address);
		struct file *file = get_file(vma->vm_file);

		mmap_read_unlock(current->mm);
		err = upcall_job_read(flight, file, index);
		fput(file);
		return err && err != -ENOMEM ? -ETIME : err;
	}

	/* With RETRY_NOWAIT, a fault that gives up keeps the lock. */
	if (!upcall_fault_is_slow(vma, flags))
		fault = upcall_handle_fault(vma, address, flags | FAULT_FLAG_ALLOW_RETRY |
					    FAULT_FLAG_RETRY_NOWAIT);
	if (!(fault & VM_FAULT_COMPLETED))
		mmap_read_unlock(current->mm);
	if (pooled && (fault & UPCALL_FAULT_NO_ROOM))
		return upcall_wait_for_room(flight, 1) ? 0 : -ENOMEM;
	if (!(fault & (VM_FAULT_RETRY | VM_FAULT_OOM)))
		return vm_fault_to_errno(fault, 0);

	err = upcall_job_fault(flight, address, flags);
	return err == -ETIME && (fault & VM_FAULT_OOM) ? -ENOMEM : err;
}

/*
 * Gives memory to the first page of slot @index, which the kernel fills in.
 * Returns 0 to look for a slot again, or else a reason.
 */
unsigned int upcall_fault_in_slot(struct upcall_flight *flight, u32 index)
{
	/* The thread's protection keys are no bar to the kernel. */
	const unsigned int flags = FAULT_FLAG_WRITE | FAULT_FLAG_REMOTE;
	unsigned long address = upcall_slot_address(flight->area, index);
	unsigned int reason = upcall_read_lock(flight);
	struct vm_area_struct *vma;

	if (reason)
		return reason;

	vma = upcall_fault_vma(current->mm, address, flags);
	if (!vma || flight->area != flight->um->area) {
		mmap_read_unlock(current->mm);
		return 0;
	}
	return upcall_fault(flight, vma, address, flags) == -ENOMEM ? UNWIND_UPCALL_NO_MEMORY : 0;
}

/**
 * perf_upcall_page_fault - handle a page fault of the upcall in flight
 * @regs: its user registers
 * @address: the address that it could not access
 * @flags: FAULT_FLAG_WRITE, FAULT_FLAG_INSTRUCTION or neither
 *
 * Context: may sleep.
 */
void perf_upcall_page_fault(struct pt_regs *regs, unsigned long address,
			    unsigned int flags)
{
	struct upcall_flight *flight = current->upcall.flight;
	unsigned int reason = upcall_read_lock(flight);
	struct vm_area_struct *vma;
	int err = -EFAULT;

	if (reason) {
		upcall_end(reason);
		return;
	}

	vma = upcall_fault_vma(current->mm, address, flags);
	if (vma)
		err = upcall_fault(flight, vma, address, flags);
	else
		mmap_read_unlock(current->mm);

	if (err == -ENOMEM)
		upcall_end(UNWIND_UPCALL_NO_MEMORY);
	else if (err)
		upcall_recover(regs, err == -ETIME ? VUNWIND_CAUSE_NOT_RESIDENT :
						     VUNWIND_CAUSE_FAULT);
}
