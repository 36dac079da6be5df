// SPDX-License-Identifier: GPL-2.0
/*
 * The slots of an area: which one an upcall takes, and their memory.
 *
 * The kernel reads a slot's pages only while it owns the slot, and a walk that
 * finds another cookie there starts again. So whoever takes a slot may free its
 * pages, once they are out of the page tables.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "upcall.h"

/* A slot that another CPU has used within this time is in that CPU's caches. */
#define UPCALL_SLOT_WARM	2

/* Returns slot @index, new if need be, or NULL. The mmap lock is held. */
struct upcall_slot *upcall_slot_get(struct upcall_area *area, u32 index, gfp_t gfp)
{
	struct upcall_slot *slot = READ_ONCE(area->slots[index]);

	if (slot)
		return slot;

	slot = kzalloc(struct_size(slot, pages, upcall_slot_pages(&area->layout)), gfp);
	if (!slot)
		return NULL;

	slot->addr = upcall_slot_address(area, index);
	slot->head = &slot->pages[upcall_slot_head(&area->layout)];
	slot->cpu = -1;
	seqcount_init(&slot->seq);
	if (cmpxchg(&area->slots[index], NULL, slot))
		kfree(slot);
	return READ_ONCE(area->slots[index]);
}

/* A page of the pool says so in its private word. */
static struct page *upcall_page_alloc(gfp_t gfp)
{
	bool pooled = !(gfp & __GFP_ACCOUNT);
	struct page *page;

	if (pooled && !upcall_pool_charge(1))
		return ERR_PTR(-ENOSPC);

	page = alloc_page(gfp | __GFP_ZERO);
	if (!page) {
		upcall_pool_uncharge(pooled);
		return ERR_PTR(-ENOMEM);
	}
	set_page_private(page, pooled);
	return page;
}

static void upcall_page_free(struct page *page)
{
	upcall_pool_uncharge(page_private(page));
	set_page_private(page, 0);
	__free_page(page);
}

/*
 * Returns page @index of @slot, new if need be. It comes from the pool unless @gfp
 * charges it to the process. Fails with -ENOMEM, or -ENOSPC if the pool is full.
 * The mmap lock is held.
 */
struct page *upcall_slot_page(struct upcall_area *area, struct upcall_slot *slot,
			      u32 index, gfp_t gfp)
{
	struct page **where = &slot->pages[index];
	struct page *page = READ_ONCE(*where);

	if (!page) {
		page = upcall_page_alloc(gfp);
		if (IS_ERR(page))
			return page;
		if (cmpxchg(where, NULL, page))
			upcall_page_free(page);
		else
			atomic_long_inc(&area->resident);
		page = READ_ONCE(*where);
	}

	WRITE_ONCE(slot->used, jiffies);
	WRITE_ONCE(slot->filled, true);
	if (where == slot->head)
		WRITE_ONCE(slot->shared, page_address(page));
	return page;
}

/* The caller owns @slot, or the last reference. No page table has its pages. */
void upcall_slot_empty(struct upcall_area *area, struct upcall_slot *slot)
{
	WRITE_ONCE(slot->shared, NULL);
	WRITE_ONCE(slot->filled, false);
	WRITE_ONCE(slot->lent, false);
	WRITE_ONCE(slot->cpu, -1);
	slot->cookie = 0;

	for (u32 i = 0; i < upcall_slot_pages(&area->layout); i++) {
		if (!slot->pages[i])
			continue;
		upcall_page_free(slot->pages[i]);
		slot->pages[i] = NULL;
		atomic_long_dec(&area->resident);
	}
}

static bool upcall_slot_warm_elsewhere(const struct upcall_slot *slot)
{
	int cpu = READ_ONCE(slot->cpu);

	return cpu >= 0 && cpu != smp_processor_id() &&
	       jiffies - READ_ONCE(slot->used) <= UPCALL_SLOT_WARM;
}

/* From best to worst. Taking a slot that is lent costs its thread a new walk. */
enum upcall_choice { UPCALL_OURS, UPCALL_COLD, UPCALL_NOT_LENT, UPCALL_ANY };

static bool upcall_slot_suits(const struct upcall_slot *slot, enum upcall_choice choice)
{
	if (choice != UPCALL_ANY && READ_ONCE(slot->lent))
		return false;
	if (choice == UPCALL_OURS)
		return READ_ONCE(slot->cpu) == smp_processor_id();
	return choice != UPCALL_COLD || !upcall_slot_warm_elsewhere(slot);
}

/**
 * upcall_slot_find - take a slot for the current thread
 * @area: where
 * @last: the slot that the thread had before, or NULL
 * @vacancy: set to the index of a slot that would suit if it had memory
 *
 * A thread that moves takes its slot along, and otherwise the lowest are used,
 * which keeps memory and cached rules together. But CPUs that are busy at the
 * same time get a slot each, or they would pass its cache lines back and forth.
 *
 * Context: preemption is off.
 * Return: the slot, which has memory, or NULL.
 */
struct upcall_slot *upcall_slot_find(struct upcall_area *area, struct upcall_slot *last,
				     int *vacancy)
{
	if (last && !READ_ONCE(last->lent) &&
	    (READ_ONCE(last->cookie) == current->upcall.last_cookie ||
	     !upcall_slot_warm_elsewhere(last)) && upcall_slot_take_filled(last))
		return last;

	for (enum upcall_choice choice = UPCALL_OURS; choice <= UPCALL_ANY; choice++) {
		for (u32 i = 0; i < area->layout.nr_slots; i++) {
			struct upcall_slot *slot = READ_ONCE(area->slots[i]);

			if (choice == UPCALL_COLD && (!slot || !READ_ONCE(slot->shared))) {
				*vacancy = i;
				return NULL;
			}
			if (slot && upcall_slot_suits(slot, choice) &&
			    upcall_slot_take_filled(slot))
				return slot;
		}
	}
	return NULL;
}
