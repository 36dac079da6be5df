// SPDX-License-Identifier: GPL-2.0
/*
 * The area: the mapping named [unwind], which is cut into slots.
 *
 * Its pages are the kernel's own, mapped by PFN. So they cannot be pinned,
 * swapped or replaced, and the kernel reads them in any context without touching
 * user addresses. An area that the process registered is charged to it. One that
 * a recording caused is the pool's: see upcall_pool.c.
 *
 * The program may read it as it may any of its mappings. What no upcall has used
 * then reads as one blank page, and takes no more memory.
 */
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "upcall.h"

/* With one slot for each CPU none ever lacks; these spare some restarts. */
#define UPCALL_SPARE_SLOTS	6
#define UPCALL_DEFAULT_MAX_SLOTS 256

/* Areas end at a random one of this many pages. */
#define UPCALL_PLACE_PAGES	(min(256UL * SZ_1G, ARCH_UPCALL_AREA_END / 2) / PAGE_SIZE)

#define UPCALL_AREA_FLAGS						\
	(VM_READ | VM_WRITE | VM_MAYREAD | VM_MAYWRITE | VM_SHARED |	\
	 VM_MAYSHARE | VM_IO | VM_PFNMAP | VM_DONTCOPY | VM_DONTEXPAND |	\
	 VM_DONTDUMP)

static_assert(sizeof(struct vunwind_slot) <= VUNWIND_SLOT_SIZE);
static_assert(offsetof(struct vunwind_slot, frames) < PAGE_SIZE);

/* Takes the sizes of struct unwind_upcall_area. */
int upcall_layout_init(struct upcall_layout *layout, u32 nr_slots, u32 stack_size,
		       u32 cache_size)
{
	nr_slots = nr_slots ?: min_t(u32, num_online_cpus() + UPCALL_SPARE_SLOTS,
				     UPCALL_DEFAULT_MAX_SLOTS);
	stack_size = stack_size ?: UNWIND_UPCALL_MIN_STACK;
	cache_size = cache_size ?: VUNWIND_DEFAULT_CACHE;

	if (nr_slots > UNWIND_UPCALL_MAX_SLOTS ||
	    stack_size < UNWIND_UPCALL_MIN_STACK || stack_size > UNWIND_UPCALL_MAX_STACK ||
	    cache_size < UNWIND_UPCALL_MIN_CACHE || cache_size > UNWIND_UPCALL_MAX_CACHE)
		return -ERANGE;

	layout->nr_slots = nr_slots;
	layout->stack_size = PAGE_ALIGN(stack_size);
	layout->cache_size = PAGE_ALIGN(cache_size);
	return 0;
}

void upcall_area_put(struct upcall_area *area)
{
	if (!area || !refcount_dec_and_test(&area->users))
		return;

	for (u32 i = 0; i < area->layout.nr_slots; i++) {
		if (area->slots[i])
			upcall_slot_empty(area, area->slots[i]);
		kfree(area->slots[i]);
	}
	kfree_rcu(area, rcu);
}

/* The first VMA of @area from @addr on. The mmap lock is held for writing. */
static struct vm_area_struct *area_next_vma(struct upcall_area *area, struct mm_struct *mm,
					    unsigned long addr)
{
	/* One that is retired may have been moved anywhere. */
	bool in_place = mm->upcall->area == area;
	struct vm_area_struct *vma;
	struct vma_iterator vmi;

	if (!area->nr_vmas)
		return NULL;

	vma_iter_init(&vmi, mm, in_place ? max(addr, area->start) : addr);
	for_each_vma_range(vmi, vma, in_place ? area->start + area->size : TASK_SIZE_MAX)
		if (perf_upcall_is_area(vma) && vma->vm_private_data == area)
			return vma;
	return NULL;
}

static void area_zap_slot(struct upcall_area *area, struct mm_struct *mm, u32 index)
{
	pgoff_t nr = upcall_slot_pages(&area->layout), first = index * nr;
	struct vm_area_struct *vma;

	for (vma = area_next_vma(area, mm, 0); vma; vma = area_next_vma(area, mm, vma->vm_end)) {
		pgoff_t start = max(first, vma->vm_pgoff);
		pgoff_t end = min(first + nr, vma->vm_pgoff + vma_pages(vma));

		if (start < end)
			zap_special_vma_range(vma, vma->vm_start +
					      ((start - vma->vm_pgoff) << PAGE_SHIFT),
					      (end - start) << PAGE_SHIFT);
	}
}

/*
 * Frees the pages of the slots that have been idle for @age jiffies. @mm is
 * locked for writing, or is NULL if the area is mapped nowhere any more.
 */
void upcall_area_empty(struct upcall_area *area, struct mm_struct *mm, unsigned long age)
{
	for (u32 i = 0; i < area->layout.nr_slots; i++) {
		struct upcall_slot *slot = READ_ONCE(area->slots[i]);

		if (!upcall_slot_is_idle(slot, age) || !upcall_slot_take(slot))
			continue;
		if (mm)
			area_zap_slot(area, mm, i);
		upcall_slot_empty(area, slot);
		upcall_slot_release(slot);
	}
}

/* @mm is the current one, and locked for writing. A sealed VMA gives -EPERM. */
int upcall_area_unmap(struct upcall_area *area, struct mm_struct *mm)
{
	struct vm_area_struct *vma;
	unsigned long addr = 0;
	int err = 0;

	while ((vma = area_next_vma(area, mm, addr))) {
		addr = vma->vm_end;
		err = do_munmap(mm, vma->vm_start, addr - vma->vm_start, NULL) ?: err;
	}
	return err;
}

/* Has any upcall, or a write by the program, given memory to page @pgoff? */
static bool area_has_page(struct upcall_area *area, pgoff_t pgoff)
{
	u32 nr = upcall_slot_pages(&area->layout);
	struct upcall_slot *slot = READ_ONCE(area->slots[pgoff / nr]);

	return slot && READ_ONCE(slot->pages[pgoff % nr]);
}

/* Not the global zero page, which mprotect() would make writable here. */
static vm_fault_t area_map_blank(struct upcall_area *area, struct vm_fault *vmf)
{
	struct page *page;
	vm_fault_t ret;

	if (!READ_ONCE(area->blank)) {
		page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
		if (!page)
			return VM_FAULT_OOM;
		if (cmpxchg(&area->blank, NULL, page))
			__free_page(page);
	}
	ret = vmf_insert_pfn_prot(vmf->vma, vmf->address, page_to_pfn(READ_ONCE(area->blank)),
				  vm_get_page_prot(VM_READ | VM_SHARED));

	/* Pairs with upcall_slot_page()'s cmpxchg: we zap, or area_fault() does. */
	smp_mb();
	if (area_has_page(area, vmf->pgoff))
		zap_special_vma_range(vmf->vma, vmf->address, PAGE_SIZE);
	return ret;
}

static vm_fault_t area_fault(struct vm_fault *vmf)
{
	struct upcall_area *area = vmf->vma->vm_private_data;
	bool for_upcall = perf_upcall_in_flight() || upcall_in_job();
	gfp_t gfp = for_upcall && !area->registered ? UPCALL_GFP : GFP_KERNEL_ACCOUNT;
	u32 nr = upcall_slot_pages(&area->layout);
	struct upcall_slot *slot;
	struct page *page;

	/* Each slot starts with a guard page, which stops only upcalls. */
	if (vmf->pgoff >= area->size >> PAGE_SHIFT || (for_upcall && !(vmf->pgoff % nr)))
		return VM_FAULT_SIGSEGV;
	if (!for_upcall && !(vmf->flags & FAULT_FLAG_WRITE) && !area_has_page(area, vmf->pgoff))
		return area_map_blank(area, vmf);

	slot = upcall_slot_get(area, vmf->pgoff / nr, gfp);
	if (!slot)
		return VM_FAULT_OOM;
	page = upcall_slot_page(area, slot, vmf->pgoff % nr, gfp);
	if (IS_ERR(page))
		return PTR_ERR(page) == -ENOSPC ? UPCALL_FAULT_NO_ROOM : VM_FAULT_OOM;

	if (READ_ONCE(area->blank))
		zap_special_vma_range(vmf->vma, vmf->address, PAGE_SIZE);
	return vmf_insert_pfn(vmf->vma, vmf->address, page_to_pfn(page));
}

static vm_fault_t area_pfn_mkwrite(struct vm_fault *vmf)
{
	struct upcall_area *area = vmf->vma->vm_private_data;

	return pte_page(vmf->orig_pte) == READ_ONCE(area->blank) ? area_fault(vmf) : 0;
}

static void area_open(struct vm_area_struct *vma)
{
	struct upcall_area *area = vma->vm_private_data;

	if (!area->nr_vmas++)
		refcount_inc(&area->users);
}

/* Threads keep the area until their next upcall, so its memory must go now. */
static void area_close(struct vm_area_struct *vma)
{
	struct upcall_area *area = vma->vm_private_data;

	if (--area->nr_vmas)
		return;

	if (area->blank)
		__free_page(area->blank);
	upcall_area_empty(area, NULL, 0);
	if (!area->registered)
		upcall_pool_unmapped(area);
	upcall_area_put(area);
}

static const char *area_name(struct vm_area_struct *vma)
{
	return "[unwind]";
}

/*
 * Not a vm_special_mapping, which refuses to be split: a program that maps
 * over a part of us must succeed, as it would if we were not there.
 */
static const struct vm_operations_struct area_ops = {
	.open		= area_open,
	.close		= area_close,
	.fault		= area_fault,
	.pfn_mkwrite	= area_pfn_mkwrite,
	.name		= area_name,
};

bool perf_upcall_is_area(const struct vm_area_struct *vma)
{
	return vma->vm_ops == &area_ops;
}

/*
 * Finds a place that nothing of the program's grows into: not its stack, its heap
 * or its mmap()s. In a hole among those, it may believe that the addresses are
 * still its own. An area that comes back gets the place that it had.
 */
static unsigned long area_place(struct upcall_mm *um, unsigned long size)
{
	struct vm_unmapped_area_info info = {
		.flags		= VM_UNMAPPED_AREA_TOPDOWN,
		.length		= size,
		.low_limit	= ARCH_UPCALL_AREA_END / 4,
	};

	if (!um->place) {
		um->place = ARCH_UPCALL_AREA_END;
		if (current->flags & PF_RANDOMIZE)
			um->place -= PAGE_SIZE * get_random_u32_below(UPCALL_PLACE_PAGES);
	}
	info.high_limit = um->place;
	return vm_unmapped_area(&info);
}

/*
 * Maps a new area into the current process, whose mmap lock is held for
 * writing. Returns a reference to it, or NULL for lack of memory or room.
 */
struct upcall_area *upcall_area_map(const struct upcall_layout *layout, bool registered)
{
	unsigned long size = upcall_area_size(layout);
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	struct upcall_area *area;
	unsigned long start;

	start = area_place(mm->upcall, size);
	if (IS_ERR_VALUE(start))
		return NULL;

	area = kzalloc(struct_size(area, slots, layout->nr_slots), GFP_KERNEL_ACCOUNT);
	if (!area)
		return NULL;

	refcount_set(&area->users, 1);
	area->registered = registered;
	area->layout = *layout;
	area->start = start;
	area->size = size;

	vma = install_limited_mapping(mm, start, size, UPCALL_AREA_FLAGS, &area_ops, area);
	if (IS_ERR(vma)) {
		kfree(area);
		return NULL;
	}
	area_open(vma);
	return area;
}
