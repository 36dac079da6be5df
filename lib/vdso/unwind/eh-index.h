/* SPDX-License-Identifier: GPL-2.0 */
/* Lookups in an .eh_frame that has no sorted table. */
#ifndef _VDSO_UNWIND_EH_INDEX_H
#define _VDSO_UNWIND_EH_INDEX_H

#include "map.h"

#pragma GCC visibility push(hidden)

/* Finds @pc in the .eh_frame of @code. UNWIND_UPCALL_TIMEOUT takes another walk. May fault. */
int vunwind_index_find(struct vunwind_walk *walk, const struct vunwind_code *code,
		       u64 pc, struct vunwind_row *row);

/* Forgets every index. */
void vunwind_index_reset(struct vunwind_walk *walk);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_EH_INDEX_H */
