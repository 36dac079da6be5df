// SPDX-License-Identifier: GPL-2.0
/*
 * The page faults of an upcall in flight.
 *
 * They must not do what the program's own would: grow the stack, reach a
 * device or a userfaultfd, count as perf events or raise a signal. Nor may they
 * wait without end, and a file's server can make a read take for ever. So a
 * worker reads the page, and the thread waits for it only as long as it may.
 */
#include <linux/completion.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/hugetlb.h>
#include <linux/memcontrol.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>
#include <linux/userfaultfd_k.h>
#include <linux/workqueue.h>

#include "upcall.h"

/* Unwind tables are searched, so the pages around one are wanted next. */
#define UPCALL_READ_AROUND	32

/**
 * struct upcall_page_in - a worker's read of one file page
 * @work: runs it
 * @done: completed when @error is set
 * @users: the worker and the thread
 * @file: what to read from
 * @index: which page
 * @memcg: who pays for it
 * @error: how it went
 */
struct upcall_page_in {
	struct work_struct	work;
	struct completion	done;
	refcount_t		users;
	struct file		*file;
	pgoff_t			index;
	struct mem_cgroup	*memcg;
	int			error;
};

/* Our own, so that reads which hang hold up nothing but other such reads. */
static struct workqueue_struct *upcall_wq __ro_after_init;

void upcall_page_in_put(struct upcall_page_in *page_in)
{
	if (page_in && refcount_dec_and_test(&page_in->users))
		kfree(page_in);
}

static int upcall_read_page(struct file *file, pgoff_t index)
{
	struct address_space *mapping = file->f_mapping;
	struct file_ra_state ra = { };
	struct folio *folio;

	file_ra_state_init(&ra, mapping);
	page_cache_sync_readahead(mapping, &ra, file, round_down(index, UPCALL_READ_AROUND),
				  UPCALL_READ_AROUND);

	folio = read_mapping_folio(mapping, index, file);
	if (IS_ERR(folio))
		return PTR_ERR(folio);
	folio_put(folio);
	return 0;
}

static void upcall_page_in_work(struct work_struct *work)
{
	struct upcall_page_in *page_in = container_of(work, typeof(*page_in), work);
	struct mem_cgroup *old_memcg = set_active_memcg(page_in->memcg);
	const struct cred *old_cred = override_creds(page_in->file->f_cred);

	page_in->error = upcall_read_page(page_in->file, page_in->index);

	revert_creds(old_cred);
	set_active_memcg(old_memcg);
	mem_cgroup_put(page_in->memcg);
	/* First, or a program that has exited might keep a mount busy. */
	__fput_sync(page_in->file);
	complete_all(&page_in->done);
	upcall_page_in_put(page_in);
}

/* Starts a read, unless the thread's last one still hangs. */
static bool upcall_page_in_start(struct upcall_flight *flight, struct file *file,
				 pgoff_t index)
{
	struct upcall_page_in *page_in;

	if (!upcall_wq || (flight->page_in && !completion_done(&flight->page_in->done)))
		return false;

	page_in = kmalloc_obj(*page_in, UPCALL_GFP);
	if (!page_in)
		return false;

	INIT_WORK(&page_in->work, upcall_page_in_work);
	init_completion(&page_in->done);
	refcount_set(&page_in->users, 2);
	page_in->file = get_file(file);
	page_in->index = index;
	page_in->memcg = get_mem_cgroup_from_mm(current->mm);

	upcall_page_in_put(flight->page_in);
	flight->page_in = page_in;
	queue_work(upcall_wq, &page_in->work);
	return true;
}

/* Returns 0 once the page is read, or else a VUNWIND_CAUSE_*. */
static unsigned int upcall_page_in_wait(struct upcall_flight *flight)
{
	long budget = nsecs_to_jiffies(upcall_limit_ns()) - flight->run.waited;
	long left;

	/* A signal, a ptrace stop or the freezer is waiting for us already. */
	if (budget <= 0 || (flight->run.held & _TIF_SIGPENDING))
		return VUNWIND_CAUSE_NOT_RESIDENT;

	left = wait_for_completion_interruptible_timeout(&flight->page_in->done, budget);
	if (left <= 0) {
		flight->run.waited += budget;
		return VUNWIND_CAUSE_NOT_RESIDENT;
	}
	flight->run.waited += budget - left;

	return flight->page_in->error ? VUNWIND_CAUSE_NOT_RESIDENT : 0;
}

/* Would a fault at @index of @vma's file have to ask the file system? */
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

static bool upcall_may_fault(struct vm_area_struct *vma, unsigned int flags)
{
	vm_flags_t need = VM_READ;

	if (flags & FAULT_FLAG_WRITE)
		need = VM_WRITE;
	else if (flags & FAULT_FLAG_INSTRUCTION)
		need = VM_EXEC;

	/* The kernel's own mappings have no file: the area, and the vDSO's data. */
	return vma && (vma->vm_flags & need) && !userfaultfd_armed(vma) &&
	       !(vma->vm_file && upcall_vma_is_device(vma));
}

/* Returns 0 to try the access again, or else a VUNWIND_CAUSE_*. */
static unsigned int upcall_fault(struct upcall_flight *flight, unsigned long address,
				 unsigned int flags)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	vm_fault_t fault;

	do {
		if (fatal_signal_pending(current) || mmap_read_lock_killable(mm))
			return 0;

		vma = vma_lookup(mm, address);
		if (!upcall_may_fault(vma, flags)) {
			mmap_read_unlock(mm);
			return VUNWIND_CAUSE_FAULT;
		}

		if (vma->vm_file && upcall_needs_read(vma, linear_page_index(vma, address))) {
			bool started = upcall_page_in_start(flight, vma->vm_file,
							    linear_page_index(vma, address));

			mmap_read_unlock(mm);
			return started ? upcall_page_in_wait(flight) : VUNWIND_CAUSE_NOT_RESIDENT;
		}

		fault = handle_mm_fault(vma, address, flags, NULL);
		if (!(fault & (VM_FAULT_RETRY | VM_FAULT_COMPLETED)))
			mmap_read_unlock(mm);
		flags |= FAULT_FLAG_TRIED;
	} while (fault & VM_FAULT_RETRY);

	if (fault & VM_FAULT_OOM) {
		upcall_end(UNWIND_UPCALL_NO_MEMORY);
		return 0;
	}
	return fault & VM_FAULT_ERROR ? VUNWIND_CAUSE_FAULT : 0;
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
	unsigned int cause;

	cause = upcall_fault(current->upcall.flight, address,
			     flags | FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_KILLABLE);
	if (cause)
		upcall_recover(regs, cause);
}

static int __init upcall_fault_init(void)
{
	upcall_wq = alloc_workqueue("perf_upcall", WQ_UNBOUND, 0);
	return upcall_wq ? 0 : -ENOMEM;
}
late_initcall(upcall_fault_init);
