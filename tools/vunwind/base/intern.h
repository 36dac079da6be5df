/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An array that is also a set: each distinct key gets the next number, from 0.
 * Profiles are made of such tables. They have millions of small items, so an
 * item has no allocation and no pointer of its own.
 */
#ifndef VUNWIND_INTERN_H
#define VUNWIND_INTERN_H

#include "base/base.h"

struct intern {
	u32 key_size;
	u32 item_size;
	u32 nr;
	u32 nr_slots;
	char *items;
	u32 *slots;
};

/* The key is the whole item, or what comes before @member. It must have no padding. */
#define INTERN(type)		((struct intern){ sizeof(type), sizeof(type) })
#define INTERN_UP_TO(type, member) ((struct intern){ offsetof(type, member), sizeof(type) })

/* A new item is zero beyond its key. Adding one may move the others. */
u32 intern(struct intern *table, const void *key);
void intern_free(struct intern *table);

static inline void *intern_at(const struct intern *table, u32 id)
{
	return table->items + (size_t)id * table->item_size;
}

#endif /* VUNWIND_INTERN_H */
