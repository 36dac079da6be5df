/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WALKER_SHAPES_H
#define WALKER_SHAPES_H

typedef long (*shape_fn)(long n);

long shape_leaf(long n);

/* Each calls @next at least once, from a frame of its own kind. */
long shape_saves(shape_fn next, long n);
long shape_variable(shape_fn next, long n);
long shape_aligned(shape_fn next, long n);
long shape_realigned(shape_fn next, long n);
long shape_large(shape_fn next, long n);
long shape_cold(shape_fn next, long n);
long shape_tail(shape_fn next, long n);

/* In throws.cc. Returns how many cleanups ran. */
long catch_some(long n);

#endif /* WALKER_SHAPES_H */
