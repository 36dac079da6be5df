/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VUNWIND_DEMANGLE_H
#define VUNWIND_DEMANGLE_H

#include "base/base.h"

/* A C++, Rust or OCaml symbol as its source has it. Any other as it is. */
GQuark demangle(const char *symbol);

#endif /* VUNWIND_DEMANGLE_H */
