/* SPDX-License-Identifier: GPL-2.0 */
/* What every architecture's side of <linux/perf_upcall_arch.h> has in common. */
#ifndef _ASM_GENERIC_PERF_UPCALL_H
#define _ASM_GENERIC_PERF_UPCALL_H

#include <linux/mm.h>
#include <linux/string.h>
#include <linux/uaccess.h>

/* The vDSO is still ours if it is mapped, executable and was never written to. */
static inline bool upcall_vdso_intact(struct mm_struct *mm, unsigned long vdso, size_t size)
{
	struct vm_area_struct *vma = vma_lookup(mm, vdso);
	const char *name;

	if (!vma || vma->vm_start != vdso || vma->vm_end != vdso + size)
		return false;
	if (vma->vm_file || vma->anon_vma || !vma->vm_ops || !vma->vm_ops->name)
		return false;
	if ((vma->vm_flags & VM_ACCESS_FLAGS) != (VM_READ | VM_EXEC))
		return false;

	name = vma->vm_ops->name(vma);
	return name && !strcmp(name, "[vdso]");
}

/**
 * struct upcall_errno - the program's errno while callbacks run
 * @addr: where it is, or NULL if it is not to be restored
 * @value: what it was
 */
struct upcall_errno {
	int __user	*addr;
	int		value;
};

static inline void upcall_save_errno(struct upcall_errno *saved, unsigned long thread_pointer,
				     long offset)
{
	saved->addr = (int __user *)(thread_pointer + offset);
	if (!offset || copy_from_user_nofault(&saved->value, saved->addr, sizeof(int)))
		saved->addr = NULL;
}

/* If a callback changed it, its page is resident and writable. */
static inline void upcall_restore_errno(const struct upcall_errno *saved)
{
	int now;

	if (saved->addr && !copy_from_user_nofault(&now, saved->addr, sizeof(now)) &&
	    now != saved->value)
		copy_to_user_nofault(saved->addr, &saved->value, sizeof(now));
}

#endif /* _ASM_GENERIC_PERF_UPCALL_H */
