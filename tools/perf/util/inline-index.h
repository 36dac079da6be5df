/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INLINE_INDEX_H
#define __PERF_INLINE_INDEX_H

#include <elfutils/libdw.h>
#include <linux/types.h>

struct inline_index;

/* A function, or a call of one that was inlined into @caller. */
struct inline_scope {
	Dwarf_Die			die;
	const struct inline_scope	*caller;
};

struct inline_index *inline_index__new(const char *path);
const struct inline_scope *inline_index__find(struct inline_index *index, u64 addr,
					      Dwarf_Die *unit_die);

#endif /* __PERF_INLINE_INDEX_H */
