/* SPDX-License-Identifier: GPL-2.0 */
/* The decoder of SFrame. See row.h for what a decoder promises. */
#ifndef _VDSO_UNWIND_SFRAME_H
#define _VDSO_UNWIND_SFRAME_H

#include "row.h"

#pragma GCC visibility push(hidden)

#define VUNWIND_SFRAME_MAGIC	0xdee2
#define VUNWIND_SFRAME_LATEST	3

/* The version of the section at @table, or 0 if it is empty or unusable. */
unsigned int vunwind_sframe_version(u64 table, u64 size);

/* Finds @pc in the section at @table, which is at most @size bytes long. */
int vunwind_sframe_find(u64 table, u64 size, u64 pc, struct vunwind_row *row);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_SFRAME_H */
