// SPDX-License-Identifier: GPL-2.0
/*
 * The system calls of an upcall in flight. The walker's are requests for a
 * service; any other ends the callback that made it. Nothing here tells a
 * process more than its own /proc/self/maps would.
 */
#include <linux/mm.h>
#include <linux/uprobes.h>

#include "upcall.h"

/* How many mappings to search for the start of an object. */
#define UPCALL_HEADER_SEARCH	256

static void upcall_find_header(struct vm_area_struct *vma, struct vunwind_map *map)
{
	struct address_space *file = vma->vm_file->f_mapping;
	struct vma_iterator vmi;

	vma_iter_init(&vmi, vma->vm_mm, vma->vm_start);
	for (unsigned int i = 0; vma && i < UPCALL_HEADER_SEARCH; i++) {
		if (upcall_vma_is_object(vma) && vma->vm_file->f_mapping == file &&
		    !vma->vm_pgoff && (vma->vm_flags & VM_READ)) {
			map->header = vma->vm_start;
			map->header_end = vma->vm_end;
			return;
		}
		vma = vma_prev(&vmi);
	}
}

static void upcall_describe(struct vm_area_struct *vma, unsigned long vdso,
			    struct vunwind_map *map)
{
	*map = (struct vunwind_map) { .start = vma->vm_start, .end = vma->vm_end };

	if (vma->vm_flags & VM_EXEC)
		map->flags |= VUNWIND_MAP_EXEC;
	if (vma->vm_flags & VM_WRITE)
		map->flags |= VUNWIND_MAP_WRITE;
#ifdef CONFIG_UPROBES
	if (vma->vm_start == uprobe_get_trampoline_vaddr())
		map->flags |= VUNWIND_MAP_UPROBES;
#endif
	if (upcall_vma_is_device(vma))
		return;
	if (vma->vm_flags & VM_READ)
		map->flags |= VUNWIND_MAP_READ;

	if (vma->vm_start == vdso) {
		map->flags |= VUNWIND_MAP_OBJECT;
		map->header = vma->vm_start;
		map->header_end = vma->vm_end;
	} else if (upcall_vma_is_object(vma)) {
		map->flags |= VUNWIND_MAP_OBJECT;
		map->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
		upcall_find_header(vma, map);
	}
}

static struct vm_area_struct *upcall_find_vma(struct mm_struct *mm, unsigned long service,
					      unsigned long addr)
{
	VMA_ITERATOR(vmi, mm, addr);
	struct vm_area_struct *vma;

	if (service == VUNWIND_SERVICE_ABOVE)
		return find_vma(mm, addr);
	if (service == VUNWIND_SERVICE_BELOW)
		return vma_find(&vmi, addr + 1) ? vma_prev(&vmi) : NULL;

	vma = vma_lookup(mm, addr);
	if (service != VUNWIND_SERVICE_WATCH)
		return vma;
	if (!vma || !(vma->vm_flags & VM_EXEC))
		return NULL;
	upcall_mm_watch(vma);
	return vma;
}

/* If the slot went while the thread slept, nobody will look for the answer. */
static long upcall_reply(struct upcall_flight *flight, const struct vunwind_map *map)
{
	guard(preempt)();
	if (upcall_slot_hold(flight))
		flight->slot->shared->map = *map;
	return 0;
}

static noinline long upcall_lookup(struct upcall_flight *flight, unsigned long service,
				   unsigned long addr)
{
	unsigned int reason = upcall_read_lock(flight);
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	struct vunwind_map map;

	if (reason) {
		upcall_end(reason);
		return -EINTR;
	}
	vma = upcall_find_vma(mm, service, addr);
	if (vma)
		upcall_describe(vma, flight->vdso, &map);
	mmap_read_unlock(mm);

	return vma ? upcall_reply(flight, &map) : -ENOENT;
}

static noinline long upcall_gone(struct upcall_flight *flight, u64 generation)
{
	struct vunwind_map map;

	return upcall_mm_removed(flight->um, generation, &map) ?: upcall_reply(flight, &map);
}

static unsigned long upcall_uretprobe(unsigned long stack)
{
#ifdef CONFIG_UPROBES
	struct return_instance *ri = current->utask ? current->utask->return_instances : NULL;

	for (; ri; ri = ri->next)
		if (ri->stack == stack)
			return ri->orig_ret_vaddr;
#endif
	return 0;
}

void perf_upcall_syscall(struct pt_regs *regs)
{
	struct upcall_flight *flight = current->upcall.flight;
	unsigned long service, operand;
	long ret;

	if (unlikely(!arch_upcall_service(regs, flight->vdso, &service, &operand))) {
		upcall_recover(regs, VUNWIND_CAUSE_SYSCALL);
		return;
	}
	if (likely(service == VUNWIND_SERVICE_DONE)) {
		upcall_end(UPCALL_DONE);
		return;
	}

	switch (service) {
	case VUNWIND_SERVICE_LOOKUP:
	case VUNWIND_SERVICE_ABOVE:
	case VUNWIND_SERVICE_BELOW:
	case VUNWIND_SERVICE_WATCH:
		ret = upcall_lookup(flight, service, operand);
		break;
	case VUNWIND_SERVICE_GONE:
		ret = upcall_gone(flight, operand);
		break;
	case VUNWIND_SERVICE_SAVE_FPU:
		ret = arch_upcall_save_extra(&flight->arch, operand, UPCALL_GFP);
		break;
	case VUNWIND_SERVICE_URETPROBE:
		ret = upcall_uretprobe(operand);
		break;
	default:
		ret = -EINVAL;
	}
	regs_set_return_value(regs, ret);
}
