// SPDX-License-Identifier: GPL-2.0
/*
 * The managed runtimes of a process. The kernel only keeps the list and copies
 * it into each walk's slot; the walker does the calling.
 *
 * Changes are made under upcall_mm_lock(), to a copy, which RCU then swaps in.
 */
#include <linux/nospec.h>
#include <linux/slab.h>

#include "upcall.h"

/* A callback is retired at this many time-outs, unless they are far apart. */
#define UPCALL_MAX_STRIKES	4
#define UPCALL_STRIKE_MEMORY	(120 * HZ)

/**
 * struct upcall_runtime - one registration
 * @public: what the walker is told
 * @id: what the process calls it
 * @strikes: its recent time-outs
 * @struck: the latest, in jiffies
 *
 * Strikes are counted in place with no lock. One that is lost to a race only
 * delays the retirement.
 */
struct upcall_runtime {
	struct vunwind_runtime	public;
	u32			id;
	u32			strikes;
	unsigned long		struck;
};

struct upcall_runtimes {
	struct rcu_head		rcu;
	u32			nr;
	u32			last_id;
	struct upcall_runtime	list[UNWIND_UPCALL_MAX_RUNTIMES];
};

static struct upcall_runtimes *runtimes_locked(struct upcall_mm *um)
{
	return rcu_dereference_protected(um->runtimes,
					 lockdep_is_held(&current->mm->mmap_lock));
}

static struct upcall_runtimes *runtimes_copy(struct upcall_mm *um)
{
	struct upcall_runtimes *old = runtimes_locked(um);
	struct upcall_runtimes *new = kzalloc_obj(*new, GFP_KERNEL_ACCOUNT);

	if (!new || !old)
		return new;

	/* A strike that lands meanwhile may be lost; the next one counts. */
	data_race(*new = *old);
	return new;
}

static void runtimes_commit(struct upcall_mm *um, struct upcall_runtimes *new)
{
	struct upcall_runtimes *old = runtimes_locked(um);

	rcu_assign_pointer(um->runtimes, new);
	WRITE_ONCE(um->has_runtimes, new->nr);
	upcall_mm_recall(current->mm);
	if (old)
		kfree_rcu(old, rcu);
}

static int runtimes_find(const struct upcall_runtimes *runtimes, u32 id)
{
	for (u32 i = 0; runtimes && i < runtimes->nr; i++)
		if (runtimes->list[i].id == id)
			return i;
	return -ENOENT;
}

/* A callback keeps its strikes when only its ranges are replaced. */
static void runtime_set(struct upcall_runtime *runtime,
			const struct unwind_upcall_runtime *rt)
{
	if (runtime->public.callback != rt->callback) {
		runtime->public.flags = 0;
		runtime->strikes = 0;
	}
	runtime->public.callback = rt->callback;
	runtime->public.arg = rt->arg;
	runtime->public.ranges = rt->ranges;
	runtime->public.errno_offset = rt->errno_offset;
	runtime->public.nr_ranges = rt->nr_ranges;
}

int upcall_runtime_add(struct upcall_mm *um, const struct unwind_upcall_runtime *rt)
{
	struct upcall_runtimes *new = runtimes_copy(um);
	struct upcall_runtime *runtime;
	int id;

	if (!new)
		return -ENOMEM;
	if (new->nr == UNWIND_UPCALL_MAX_RUNTIMES) {
		kfree(new);
		return -ENOSPC;
	}

	/* A stale id names nothing, until two thousand million have gone by. */
	do {
		id = new->last_id % INT_MAX + 1;
		new->last_id = id;
	} while (runtimes_find(new, id) >= 0);

	runtime = &new->list[new->nr++];
	*runtime = (struct upcall_runtime) { .id = id };
	runtime_set(runtime, rt);

	runtimes_commit(um, new);
	return id;
}

/* Replaces registration @id by @rt, or by nothing. */
static int runtime_change(struct upcall_mm *um, u32 id,
			  const struct unwind_upcall_runtime *rt)
{
	int index = runtimes_find(runtimes_locked(um), id);
	struct upcall_runtimes *new;

	if (index < 0)
		return index;

	new = runtimes_copy(um);
	if (!new)
		return -ENOMEM;

	if (rt) {
		runtime_set(&new->list[index], rt);
	} else {
		new->nr--;
		for (u32 i = index; i < new->nr; i++)
			new->list[i] = new->list[i + 1];
	}

	runtimes_commit(um, new);
	return 0;
}

int upcall_runtime_replace(struct upcall_mm *um, const struct unwind_upcall_runtime *rt)
{
	return runtime_change(um, rt->id, rt);
}

int upcall_runtime_remove(struct upcall_mm *um, u32 id)
{
	return runtime_change(um, id, NULL);
}

/* Makes registration @id do nothing. This needs no memory, and @mm may be another's. */
void upcall_runtime_void(struct mm_struct *mm, u32 id)
{
	struct upcall_runtimes *runtimes;
	int index;

	runtimes = rcu_dereference_protected(mm->upcall->runtimes, lockdep_is_held(&mm->mmap_lock));
	index = runtimes_find(runtimes, id);
	if (index < 0)
		return;

	/* A walk that copies half of this is recalled. */
	data_race(runtimes->list[index].public = (struct vunwind_runtime) { });
	upcall_mm_recall(mm);
}

/* @old is the current process's, which is forking. */
int upcall_runtimes_dup(struct upcall_mm *um, struct upcall_mm *old)
{
	if (!runtimes_locked(old))
		return 0;

	RCU_INIT_POINTER(um->runtimes, runtimes_copy(old));
	return rcu_access_pointer(um->runtimes) ? 0 : -ENOMEM;
}

/* Returns how many runtimes it wrote at @to. There was a list at some time. */
u32 upcall_runtimes_export(struct upcall_mm *um, struct vunwind_runtime *to)
{
	struct upcall_runtimes *runtimes;

	guard(rcu)();
	runtimes = rcu_dereference(um->runtimes);
	for (u32 i = 0; i < runtimes->nr; i++) {
		/* Only the flags can change, and either value will do. */
		data_race(to[i] = runtimes->list[i].public);
	}
	return runtimes->nr;
}

void upcall_runtimes_query(struct upcall_mm *um, struct unwind_upcall_info *info)
{
	struct upcall_runtimes *runtimes = runtimes_locked(um);

	info->nr_runtimes = runtimes ? runtimes->nr : 0;
	for (u32 i = 0; i < info->nr_runtimes; i++)
		if (READ_ONCE(runtimes->list[i].public.flags) & VUNWIND_RUNTIME_RETIRED)
			info->nr_retired++;
}

/* The walker says that the callback at @index has run out of time. */
void upcall_runtime_strike(struct upcall_mm *um, u32 index)
{
	struct upcall_runtimes *runtimes;
	struct upcall_runtime *runtime;
	u32 strikes = 1;

	guard(rcu)();
	runtimes = rcu_dereference(um->runtimes);
	if (!runtimes || index >= runtimes->nr)
		return;
	runtime = &runtimes->list[array_index_nospec(index, UNWIND_UPCALL_MAX_RUNTIMES)];

	if (jiffies - READ_ONCE(runtime->struck) < UPCALL_STRIKE_MEMORY)
		strikes += READ_ONCE(runtime->strikes);
	WRITE_ONCE(runtime->strikes, strikes);
	WRITE_ONCE(runtime->struck, jiffies);

	if (strikes >= UPCALL_MAX_STRIKES)
		WRITE_ONCE(runtime->public.flags, VUNWIND_RUNTIME_RETIRED);
}
