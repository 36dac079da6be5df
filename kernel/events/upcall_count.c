// SPDX-License-Identifier: GPL-2.0
/*
 * The counters. An upcall writes only to its CPU's and its thread's, so that
 * CPUs share no cache line; a query adds them up.
 */
#include "upcall.h"

DEFINE_PER_CPU(unsigned long [UPCALL_NR_COUNTERS], upcall_counters);

/* Counts a stack that no flight answers for. Any context. */
void upcall_count_fallback(u16 status)
{
	struct upcall_mm *um = READ_ONCE(current->mm->upcall);
	unsigned int reason = UNWIND_UPCALL_MISC_REASON(status);
	int guessed = !!(status & UNWIND_UPCALL_MISC_GUESSED);

	this_cpu_inc(upcall_counters[reason]);
	this_cpu_add(upcall_counters[UPCALL_GUESSED], guessed);
	if (um) {
		atomic_long_inc(&um->counters[reason]);
		atomic_long_add(guessed, &um->counters[UPCALL_GUESSED]);
	}
}

void upcall_count_attach(struct upcall_flight *flight)
{
	spin_lock(&flight->um->lock);
	list_add(&flight->link, &flight->um->flights);
	spin_unlock(&flight->um->lock);
}

/* The process keeps what the thread has counted. */
void upcall_count_detach(struct upcall_flight *flight)
{
	spin_lock(&flight->um->lock);
	list_del(&flight->link);
	for (unsigned int i = 0; i < UPCALL_NR_COUNTERS; i++)
		if (flight->counters[i])
			atomic_long_add(flight->counters[i], &flight->um->counters[i]);
	spin_unlock(&flight->um->lock);
}

static u64 *upcall_count_field(struct unwind_upcall_info *info, unsigned int counter)
{
	switch (counter) {
	case UPCALL_STARTED:
		return &info->started;
	case UPCALL_COMPLETED:
		return &info->completed;
	case UPCALL_RESTARTED:
		return &info->restarted;
	case UPCALL_GUESSED:
		return &info->guessed;
	case UPCALL_MISSES:
		return &info->cache_misses;
	case UPCALL_SFRAME:
		return &info->sframe_lookups;
	case UPCALL_EH_FRAME:
		return &info->eh_frame_lookups;
	case UPCALL_REPLAYED:
		return &info->replayed;
	}
	return &info->stacks[counter];
}

static void upcall_count_sum(struct unwind_upcall_info *info, const unsigned long *counters)
{
	for (unsigned int i = 0; i < UPCALL_NR_COUNTERS; i++)
		*upcall_count_field(info, i) += READ_ONCE(counters[i]);
}

/* Fills in the counters of @info, which are zero. @um may be NULL. */
void upcall_count_query(struct upcall_mm *um, struct unwind_upcall_info *info)
{
	struct upcall_flight *flight;
	int cpu;

	if (info->flags & UNWIND_UPCALL_QUERY_SYSTEM) {
		for_each_possible_cpu(cpu)
			upcall_count_sum(info, per_cpu(upcall_counters, cpu));
	} else if (um) {
		spin_lock(&um->lock);
		for (unsigned int i = 0; i < UPCALL_NR_COUNTERS; i++)
			*upcall_count_field(info, i) = atomic_long_read(&um->counters[i]);
		list_for_each_entry(flight, &um->flights, link)
			upcall_count_sum(info, flight->counters);
		spin_unlock(&um->lock);
	}
}
