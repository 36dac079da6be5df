/* SPDX-License-Identifier: MIT */
/*
 * Node names its own frames, under flags that "vunwind run" gives it, so there
 * is no callback. This adapter keeps those flags from harming the program.
 */
#ifndef VUNWIND_NODE_H
#define VUNWIND_NODE_H

#include "../core/adapter.h"

extern struct adapter node_adapter;

/* files.c. Keeps V8 from dying for want of its map and, unless @keep_log, from leaving a log. */
void node_guard_files(const struct object *node, bool keep_log);

#endif /* VUNWIND_NODE_H */
