/* SPDX-License-Identifier: MIT */
/*
 * Finding what a stripped object does not export, from its code and its unwind
 * tables. Not for callbacks. Each function returns 0 or an empty span on failure,
 * and fails when it is given one.
 */
#ifndef VUNWIND_SCAN_H
#define VUNWIND_SCAN_H

#include "machine.h"
#include "object.h"

/* The function that holds @addr, by @object's .eh_frame. */
struct span scan_function(const struct object *object, uint64_t addr);

/* The same for a function that @object exports. */
struct span scan_export(const struct object *object, const char *name);

/* The part that the compiler has split off that function as seldom run. */
struct span scan_cold_part(const struct object *object, uint64_t addr);

/* The first place in @code with these bytes, which are written as in "48 8d 3d ?? ?? ?? ?? e8". */
uint64_t scan_code(struct span code, const char *pattern);

/* The same, but returns the address after them. */
uint64_t scan_past(struct span code, const char *pattern);

/* The next function whose start @code jumps to. @code shrinks to the rest. */
struct span scan_next_jump(const struct object *object, struct span *code);

/* The first place in @object's constant data with these @len bytes. */
uint64_t scan_constants(const struct object *object, const char *bytes, size_t len);

static inline struct span span_from(struct span span, uint64_t start)
{
	return within(span, start) ? (struct span) { start, span.end } : (struct span) {};
}

#endif /* VUNWIND_SCAN_H */
