/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VUNWIND_COPIED_STACK_H
#define VUNWIND_COPIED_STACK_H

#include "recording/samples.h"

/*
 * The user frames of a sample of --call-graph dwarf or lbr, which the caller
 * frees. For any other sample there are none.
 */
u64 *unwind_copied_stack(const struct sample *sample, u32 *nr);

#endif /* VUNWIND_COPIED_STACK_H */
