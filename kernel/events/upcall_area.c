// SPDX-License-Identifier: GPL-2.0
/*
 * The area: the mapping named [unwind], which is cut into slots.
 *
 * Its pages are the kernel's own, charged to the process and mapped by PFN. So
 * they cannot be pinned, swapped or replaced, and the kernel reads them in any
 * context without touching user addresses.
 */
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/sched/coredump.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "upcall.h"

/* With one slot for each CPU none ever lacks; these spare some restarts. */
#define UPCALL_SPARE_SLOTS	6
#define UPCALL_DEFAULT_MAX_SLOTS 256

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

static unsigned long slot_size(const struct upcall_layout *layout)
{
	return PAGE_SIZE + layout->stack_size + VUNWIND_SLOT_SIZE + layout->cache_size;
}

static struct page *area_get_page(struct upcall_area *area, struct page **where,
				  gfp_t gfp)
{
	struct page *page = READ_ONCE(*where);

	if (page)
		return page;

	page = alloc_page(gfp | __GFP_ZERO);
	if (!page)
		return NULL;

	if (cmpxchg(where, NULL, page))
		__free_page(page);
	else
		atomic_long_inc(&area->resident);
	return READ_ONCE(*where);
}

int upcall_slot_populate(struct upcall_area *area, struct upcall_slot *slot)
{
	struct page *page = area_get_page(area, slot->pages, UPCALL_GFP);

	if (!page)
		return -ENOMEM;

	WRITE_ONCE(slot->shared, page_address(page));
	return 0;
}

/*
 * Takes the lowest free slot, which keeps memory and warm caches together. One
 * that is only lent comes last, since taking it costs its thread a new walk.
 */
struct upcall_slot *upcall_slot_find(struct upcall_area *area)
{
	for (unsigned int pass = 0; pass < 2; pass++) {
		for (u32 i = 0; i < area->layout.nr_slots; i++) {
			struct upcall_slot *slot = &area->slots[i];

			if (READ_ONCE(slot->owner) || (!pass && READ_ONCE(slot->lent)))
				continue;
			if (upcall_slot_take(slot))
				return slot;
		}
	}
	return NULL;
}

void upcall_area_put(struct upcall_area *area)
{
	if (!area || !refcount_dec_and_test(&area->users))
		return;

	for (unsigned long i = 0; i < area->size >> PAGE_SHIFT; i++)
		if (area->pages[i])
			__free_page(area->pages[i]);
	kvfree(area->pages);
	kvfree(area);
}

static vm_fault_t area_fault(struct vm_fault *vmf)
{
	struct upcall_area *area = vmf->vma->vm_private_data;
	unsigned long offset = vmf->pgoff << PAGE_SHIFT;
	struct page *page;

	/* Each slot starts with a guard page. */
	if (offset >= area->size || offset % slot_size(&area->layout) == 0)
		return VM_FAULT_SIGSEGV;

	page = area_get_page(area, &area->pages[vmf->pgoff],
			     perf_upcall_in_flight() ? UPCALL_GFP : GFP_KERNEL_ACCOUNT);
	if (!page)
		return VM_FAULT_OOM;

	return vmf_insert_pfn(vmf->vma, vmf->address, page_to_pfn(page));
}

static void area_open(struct vm_area_struct *vma)
{
	struct upcall_area *area = vma->vm_private_data;

	refcount_inc(&area->users);
}

static void area_close(struct vm_area_struct *vma)
{
	upcall_area_put(vma->vm_private_data);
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
	.open	= area_open,
	.close	= area_close,
	.fault	= area_fault,
	.name	= area_name,
};

bool perf_upcall_is_area(const struct vm_area_struct *vma)
{
	return vma->vm_ops == &area_ops;
}

/*
 * Finds a place on the side of mmap_base that mmap() does not search. In any
 * other hole, the program may believe that the addresses are still its own.
 */
static unsigned long area_place(struct mm_struct *mm, unsigned long size)
{
	struct vm_unmapped_area_info info = { .length = size };

	if (mm_flags_test(MMF_TOPDOWN, mm)) {
		info.low_limit = mm->mmap_base + PAGE_SIZE;
		info.high_limit = DEFAULT_MAP_WINDOW;
	} else {
		info.flags = VM_UNMAPPED_AREA_TOPDOWN;
		info.low_limit = mm->mmap_base / 2;
		info.high_limit = mm->mmap_base - PAGE_SIZE;
	}
	return vm_unmapped_area(&info);
}

static struct upcall_area *area_alloc(const struct upcall_layout *layout,
				      unsigned long start, unsigned long size)
{
	struct upcall_area *area;

	area = kvzalloc(struct_size(area, slots, layout->nr_slots), UPCALL_GFP);
	if (!area)
		return NULL;

	area->pages = kvcalloc(size >> PAGE_SHIFT, sizeof(*area->pages), UPCALL_GFP);
	if (!area->pages) {
		kvfree(area);
		return NULL;
	}

	refcount_set(&area->users, 1);
	area->layout = *layout;
	area->start = start;
	area->size = size;

	for (u32 i = 0; i < layout->nr_slots; i++) {
		unsigned long offset = i * slot_size(layout) + PAGE_SIZE + layout->stack_size;

		area->slots[i].addr = start + offset;
		area->slots[i].pages = &area->pages[offset >> PAGE_SHIFT];
	}
	return area;
}

static int area_install(struct mm_struct *mm, struct upcall_area *area)
{
	struct vm_area_struct *vma;

	vma = install_limited_mapping(mm, area->start, area->size, UPCALL_AREA_FLAGS,
				      &area_ops, area);
	if (IS_ERR(vma))
		return PTR_ERR(vma);

	area_open(vma);
	return 0;
}

/*
 * Maps a new area into the current process, whose mmap lock is held for
 * writing. Returns a reference to it, or NULL for lack of memory or room.
 */
struct upcall_area *upcall_area_map(const struct upcall_layout *layout)
{
	unsigned long size = layout->nr_slots * slot_size(layout);
	struct mm_struct *mm = current->mm;
	struct upcall_area *area;
	unsigned long start;

	start = area_place(mm, size);
	if (IS_ERR_VALUE(start))
		return NULL;

	area = area_alloc(layout, start, size);
	if (area && area_install(mm, area)) {
		upcall_area_put(area);
		return NULL;
	}
	return area;
}
