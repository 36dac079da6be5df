/* SPDX-License-Identifier: GPL-2.0 */
/* Finding an .eh_frame that no header points to. */
#ifndef _VDSO_UNWIND_EH_SEARCH_H
#define _VDSO_UNWIND_EH_SEARCH_H

#include "elf.h"

#pragma GCC visibility push(hidden)

/*
 * Looks among the object's constants, and gives what it finds to @code.
 * Returns false if the walk's budget ran out first.
 */
bool vunwind_search_eh_frame(const struct vunwind_elf *elf, struct vunwind_code *code);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_EH_SEARCH_H */
