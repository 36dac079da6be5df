/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INLINE_FRAMES_H
#define __PERF_INLINE_FRAMES_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <stddef.h>

struct callchain_cursor;
struct dso;
struct inline_node;
struct symbol;

#if defined(HAVE_DWARF_SUPPORT) || defined(HAVE_LIBDW_SUPPORT)
struct inline_node *inline_frames__read(struct dso *dso, u64 addr, struct symbol *sym);
int inline_frames__expand_last(struct callchain_cursor *cursor, u64 ip);
#else
static inline struct inline_node *inline_frames__read(struct dso *dso __maybe_unused,
						      u64 addr __maybe_unused,
						      struct symbol *sym __maybe_unused)
{
	return NULL;
}

static inline int inline_frames__expand_last(struct callchain_cursor *cursor __maybe_unused,
					     u64 ip __maybe_unused)
{
	return 0;
}
#endif

#endif /* __PERF_INLINE_FRAMES_H */
