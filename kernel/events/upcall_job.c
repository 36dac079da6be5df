// SPDX-License-Identifier: GPL-2.0
/*
 * What a worker does for an upcall in flight, because it could take any time:
 * reading a file or swap, and reclaiming memory. The thread waits for a job only
 * as long as it may. The job goes on regardless, so a later walk finds it done.
 */
#include <linux/completion.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/memcontrol.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "upcall.h"

/* Unwind tables are searched, so the pages around one are wanted next. */
#define UPCALL_READ_AROUND	32
/* A fault that has waited for a page must be made again to map it. */
#define UPCALL_FAULT_TRIES	4

/**
 * struct upcall_job - one piece of work
 * @work: runs it
 * @done: completed when @error is set
 * @users: the worker and the thread
 * @run: does it
 * @memcg: the thread's, which pays for the program's own pages
 * @file: what to read from, or NULL
 * @mm: where to fault, or NULL
 * @where: the page of @file, or the address in @mm
 * @flags: FAULT_FLAG_*
 * @error: what @run returned
 */
struct upcall_job {
	struct work_struct	work;
	struct completion	done;
	refcount_t		users;
	int			(*run)(const struct upcall_job *job);
	struct mem_cgroup	*memcg;
	struct file		*file;
	struct mm_struct	*mm;
	unsigned long		where;
	unsigned int		flags;
	int			error;
};

/* Our own, so that jobs which hang hold up nothing but other jobs. */
static struct workqueue_struct *upcall_job_wq __ro_after_init;

void upcall_job_put(struct upcall_job *job)
{
	if (job && refcount_dec_and_test(&job->users))
		kfree(job);
}

static void upcall_job_work(struct work_struct *work)
{
	struct upcall_job *job = container_of(work, typeof(*job), work);
	struct mem_cgroup *old_memcg = set_active_memcg(job->memcg);

	job->error = job->run(job);

	set_active_memcg(old_memcg);
	mem_cgroup_put(job->memcg);
	/* First, or a program that has exited might keep a mount busy. */
	if (job->file)
		__fput_sync(job->file);
	if (job->mm)
		mmput_async(job->mm);
	complete_all(&job->done);
	upcall_job_put(job);
}

/* Is the current task working for an upcall? */
bool upcall_in_job(void)
{
	struct work_struct *work = current_work();

	return work && work->func == upcall_job_work;
}

/**
 * perf_upcall_gfp - limit an allocation that is short of memory
 * @gfp: its flags
 *
 * A sample is worth neither a stall nor an OOM kill. This covers allocations
 * that take no flags from us, such as those of page tables and swapped pages.
 *
 * Return: flags with which an upcall does not reclaim, and its job does not kill.
 */
gfp_t perf_upcall_gfp(gfp_t gfp)
{
	if (!gfpflags_allow_blocking(gfp) || (gfp & __GFP_NOFAIL))
		return gfp;
	if (perf_upcall_in_flight())
		return (gfp & ~__GFP_DIRECT_RECLAIM) | __GFP_NOWARN;
	return upcall_in_job() ? gfp | __GFP_NORETRY | __GFP_NOWARN : gfp;
}

/*
 * Runs a copy of @what, unless the thread's last job still hangs. Returns the
 * job's result, -ETIME or -ENOMEM.
 */
static int upcall_job_run(struct upcall_flight *flight, const struct upcall_job *what)
{
	struct upcall_job *job;

	if (!upcall_job_wq || (flight->job && !completion_done(&flight->job->done)))
		return -ETIME;

	job = kmemdup(what, sizeof(*job), UPCALL_GFP);
	if (!job)
		return -ENOMEM;

	INIT_WORK(&job->work, upcall_job_work);
	init_completion(&job->done);
	refcount_set(&job->users, 2);
	job->memcg = get_mem_cgroup_from_mm(current->mm);
	if (job->file)
		get_file(job->file);
	if (job->mm)
		mmget(job->mm);

	upcall_job_put(flight->job);
	flight->job = job;
	queue_work(upcall_job_wq, &job->work);

	return upcall_wait_for(flight, &job->done) ? job->error : -ETIME;
}

static int upcall_read_page(const struct upcall_job *job)
{
	struct address_space *mapping = job->file->f_mapping;
	const struct cred *old_cred = override_creds(job->file->f_cred);
	struct file_ra_state ra = { };
	struct folio *folio;

	file_ra_state_init(&ra, mapping);
	page_cache_sync_readahead(mapping, &ra, job->file,
				  round_down(job->where, UPCALL_READ_AROUND), UPCALL_READ_AROUND);

	/* Or a hole punch could free the blocks that are read into the cache. */
	filemap_invalidate_lock_shared(mapping);
	folio = read_mapping_folio(mapping, job->where, job->file);
	filemap_invalidate_unlock_shared(mapping);

	revert_creds(old_cred);
	if (IS_ERR(folio))
		return PTR_ERR(folio);
	folio_put(folio);
	return 0;
}

/* Reads a page into the cache. If its server hangs, no address space is held. */
int upcall_job_read(struct upcall_flight *flight, struct file *file, pgoff_t index)
{
	struct upcall_job job = { .run = upcall_read_page, .file = file, .where = index };

	return upcall_job_run(flight, &job);
}

static int upcall_fault_page(const struct upcall_job *job)
{
	unsigned int flags = job->flags | FAULT_FLAG_REMOTE | FAULT_FLAG_ALLOW_RETRY;
	vm_fault_t fault = VM_FAULT_RETRY;

	for (int i = 0; i < UPCALL_FAULT_TRIES && (fault & VM_FAULT_RETRY); i++) {
		struct vm_area_struct *vma;
		bool pooled;

		mmap_read_lock(job->mm);
		vma = upcall_fault_vma(job->mm, job->where, flags);
		pooled = vma && upcall_vma_is_pooled(vma);
		fault = vma ? upcall_handle_fault(vma, job->where, flags) : VM_FAULT_SIGSEGV;
		if (!(fault & (VM_FAULT_RETRY | VM_FAULT_COMPLETED)))
			mmap_read_unlock(job->mm);
		/* The thread faults again, and waits for room itself. */
		if (pooled && (fault & UPCALL_FAULT_NO_ROOM))
			return 0;
	}
	return vm_fault_to_errno(fault, 0);
}

/* Makes a fault that may wait and reclaim. */
int upcall_job_fault(struct upcall_flight *flight, unsigned long address, unsigned int flags)
{
	struct upcall_job job = {
		.run = upcall_fault_page, .mm = current->mm, .where = address, .flags = flags,
	};

	return upcall_job_run(flight, &job);
}

static int __init upcall_job_init(void)
{
	upcall_job_wq = alloc_workqueue("perf_upcall", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return upcall_job_wq ? 0 : -ENOMEM;
}
late_initcall(upcall_job_init);
