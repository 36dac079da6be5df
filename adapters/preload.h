/* SPDX-License-Identifier: MIT */
/*
 * Each adapter's look at an object. The object is relocated, but may not have
 * run its constructors, and may be shown twice. One call runs at a time.
 */
#ifndef VUNWIND_PRELOAD_H
#define VUNWIND_PRELOAD_H

#include "object.h"

void python_notice(const struct object *object);
void hotspot_notice(const struct object *object);
void node_notice(const struct object *object);

#endif /* VUNWIND_PRELOAD_H */
