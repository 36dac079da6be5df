// SPDX-License-Identifier: GPL-2.0
/*
 * prctl(PR_UNWIND_UPCALL): copies the arguments in and checks them. Operations
 * and errors are listed in include/uapi/linux/unwind_upcall.h.
 */
#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "upcall.h"

/* The first version of each structure. These never change. */
#define UPCALL_INFO_SIZE_V0	608
#define UPCALL_AREA_SIZE_V0	40
#define UPCALL_RUNTIME_SIZE_V0	48
#define UPCALL_STACK_SIZE_V0	48
#define UPCALL_ATTACH_SIZE_V0	48

static_assert(offsetofend(struct unwind_upcall_info, stacks) == UPCALL_INFO_SIZE_V0);
static_assert(offsetofend(struct unwind_upcall_area, len) == UPCALL_AREA_SIZE_V0);
static_assert(offsetofend(struct unwind_upcall_runtime, errno_offset) == UPCALL_RUNTIME_SIZE_V0);
static_assert(offsetofend(struct unwind_upcall_stack, reserved) == UPCALL_STACK_SIZE_V0);
static_assert(offsetofend(struct unwind_upcall_attach, addr) == UPCALL_ATTACH_SIZE_V0);

/* Returns the size that the caller gave its structure, or an error. */
static int upcall_copy_in(void *to, size_t size, size_t min_size, void __user *from)
{
	u32 user_size;

	if (get_user(user_size, (u32 __user *)from))
		return -EFAULT;
	if (user_size < min_size)
		return -EINVAL;
	if (user_size > PAGE_SIZE)
		return -E2BIG;

	return copy_struct_from_user(to, size, from, user_size) ?: user_size;
}

static int upcall_query_state(struct upcall_mm *um, struct unwind_upcall_info *info)
{
	struct upcall_area *area;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;

	if (um->opted_out)
		info->state |= UNWIND_UPCALL_STATE_OPTED_OUT;
	if (upcall_backed_off(um))
		info->state |= UNWIND_UPCALL_STATE_BACKED_OFF;

	area = um->area;
	if (area) {
		if (area->registered)
			info->state |= UNWIND_UPCALL_STATE_REGISTERED;
		info->area_addr = area->start;
		info->area_size = area->size;
		info->area_resident = atomic_long_read(&area->resident) << PAGE_SHIFT;
		info->nr_slots = area->layout.nr_slots;
	}
	upcall_runtimes_query(um, info);

	mmap_read_unlock(current->mm);
	return 0;
}

static noinline int upcall_query(void __user *arg)
{
	struct upcall_mm *um = READ_ONCE(current->mm->upcall);
	struct unwind_upcall_info info;
	int size, err;
	u32 flags;

	size = upcall_copy_in(&info, sizeof(info), UPCALL_INFO_SIZE_V0, arg);
	if (size < 0)
		return size;
	flags = info.flags;
	if ((flags & ~UNWIND_UPCALL_QUERY_SYSTEM) || info.reserved)
		return -EINVAL;

	memset(&info, 0, sizeof(info));
	info.size = min_t(u32, size, sizeof(info));
	info.flags = flags;
	info.mode = READ_ONCE(sysctl_perf_event_upcall);
	info.pool_resident = (u64)upcall_pool_pages() << PAGE_SHIFT;

	err = um ? upcall_query_state(um, &info) : 0;
	if (err)
		return err;
	upcall_count_query(um, &info);

	return copy_to_user(arg, &info, info.size) ? -EFAULT : 0;
}

static int upcall_register_area(struct unwind_upcall_area __user *arg)
{
	struct unwind_upcall_area area;
	struct upcall_layout layout;
	struct upcall_mm *um;
	int err;

	err = upcall_copy_in(&area, sizeof(area), UPCALL_AREA_SIZE_V0, arg);
	if (err < 0)
		return err;
	if (area.flags || area.reserved)
		return -EINVAL;

	err = upcall_layout_init(&layout, area.nr_slots, area.stack_size, area.cache_size);
	if (err)
		return err;

	/* Find out now if the answer has nowhere to go, and change nothing. */
	if (put_user(area.addr, &arg->addr) || put_user(area.len, &arg->len))
		return -EFAULT;

	um = upcall_mm_lock();
	if (IS_ERR(um))
		return PTR_ERR(um);
	err = upcall_mm_register(um, &layout);
	if (!err) {
		area.addr = um->area->start;
		area.len = um->area->size;
	}
	mmap_write_unlock(current->mm);

	return err ?: put_user(area.addr, &arg->addr) ?: put_user(area.len, &arg->len);
}

static int upcall_opt_out(unsigned long arg)
{
	struct upcall_mm *um;

	if (arg > 1)
		return -EINVAL;

	um = upcall_mm_lock();
	if (IS_ERR(um))
		return PTR_ERR(um);
	WRITE_ONCE(um->opted_out, arg);
	upcall_mm_recall(current->mm);
	mmap_write_unlock(current->mm);
	return 0;
}

static int upcall_copy_runtime(struct unwind_upcall_runtime *rt, void __user *arg, bool replace)
{
	int size = upcall_copy_in(rt, sizeof(*rt), UPCALL_RUNTIME_SIZE_V0, arg);

	if (size < 0)
		return size;
	if (rt->flags || (rt->id && !replace) || (!rt->callback && !rt->nr_ranges) ||
	    (rt->nr_ranges && !rt->ranges) ||
	    rt->callback >= TASK_SIZE_MAX || rt->ranges >= TASK_SIZE_MAX)
		return -EINVAL;
	return 0;
}

static int upcall_set_runtime(void __user *arg, bool replace)
{
	struct unwind_upcall_runtime rt;
	struct upcall_mm *um;
	int ret;

	ret = upcall_copy_runtime(&rt, arg, replace);
	if (ret)
		return ret;

	um = upcall_mm_lock();
	if (IS_ERR(um))
		return PTR_ERR(um);
	ret = replace ? upcall_runtime_replace(um, &rt) : upcall_runtime_add(um, &rt);
	mmap_write_unlock(current->mm);
	return ret;
}

static int upcall_remove_runtime(unsigned long id)
{
	struct upcall_mm *um;
	int err;

	if (id > INT_MAX)
		return -ENOENT;

	um = upcall_mm_lock();
	if (IS_ERR(um))
		return PTR_ERR(um);
	err = upcall_runtime_remove(um, id);
	mmap_write_unlock(current->mm);
	return err;
}

static int upcall_get_stack(void __user *arg)
{
	struct unwind_upcall_stack stack;
	int size, err;

	size = upcall_copy_in(&stack, sizeof(stack), UPCALL_STACK_SIZE_V0, arg);
	if (size < 0)
		return size;
	if (stack.flags || stack.reserved)
		return -EINVAL;
	if (stack.max_frames < 2 || stack.max_frames > UNWIND_UPCALL_MAX_DEPTH + 1)
		return -ERANGE;

	err = upcall_thread_stack(&stack);
	if (err)
		return err;
	return copy_to_user(arg, &stack, min_t(size_t, size, sizeof(stack))) ? -EFAULT : 0;
}

static int upcall_attach_runtime(struct unwind_upcall_attach __user *arg)
{
	struct unwind_upcall_attach request;
	struct unwind_upcall_runtime rt;
	int err;

	err = upcall_copy_in(&request, sizeof(request), UPCALL_ATTACH_SIZE_V0, arg);
	if (err < 0)
		return err;
	if ((request.flags & ~UNWIND_UPCALL_ATTACH_KEEP) || !request.nr_pieces ||
	    request.nr_pieces > UNWIND_UPCALL_MAX_PIECES)
		return -EINVAL;

	return upcall_copy_runtime(&rt, u64_to_user_ptr(request.runtime), false) ?:
	       upcall_attach(&request, &rt, &arg->addr);
}

int perf_upcall_prctl(unsigned long op, unsigned long arg, unsigned long unused1,
		      unsigned long unused2)
{
	if (unused1 || unused2)
		return -EINVAL;
	if (in_compat_syscall())
		return -EOPNOTSUPP;

	switch (op) {
	case UNWIND_UPCALL_QUERY:
		return upcall_query((void __user *)arg);
	case UNWIND_UPCALL_REGISTER_AREA:
		return upcall_register_area((void __user *)arg);
	case UNWIND_UPCALL_OPT_OUT:
		return upcall_opt_out(arg);
	case UNWIND_UPCALL_ADD_RUNTIME:
		return upcall_set_runtime((void __user *)arg, false);
	case UNWIND_UPCALL_REPLACE_RUNTIME:
		return upcall_set_runtime((void __user *)arg, true);
	case UNWIND_UPCALL_REMOVE_RUNTIME:
		return upcall_remove_runtime(arg);
	case UNWIND_UPCALL_THREAD_STACK:
		return upcall_get_stack((void __user *)arg);
	case UNWIND_UPCALL_ATTACH:
		return upcall_attach_runtime((void __user *)arg);
	case UNWIND_UPCALL_DETACH:
		return arg > INT_MAX ? -ESRCH : upcall_detach(arg);
	default:
		return -EINVAL;
	}
}
