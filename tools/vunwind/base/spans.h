/* SPDX-License-Identifier: GPL-2.0 */
/* Ranges of addresses that may nest: add them all, sort once, and look up. */
#ifndef VUNWIND_SPANS_H
#define VUNWIND_SPANS_H

#include "base/base.h"

GArray *spans_new(void);
void spans_add(GArray *spans, u64 start, u64 end, u32 value);
void spans_sort(GArray *spans);

/* The value of the innermost span around @address, and of equal ones the last added. */
bool spans_find(const GArray *spans, u64 address, u32 *value);

#endif /* VUNWIND_SPANS_H */
