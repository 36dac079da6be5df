/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Named stacks and their weights, as tables that refer to each other by number.
 * This is all that a format's writer sees.
 */
#ifndef VUNWIND_PROFILE_H
#define VUNWIND_PROFILE_H

#include "base/intern.h"

enum kind {
	KIND_NATIVE,
	KIND_INLINED,
	KIND_KERNEL,
	KIND_MANAGED,
	/* From here on they stand for no code. */
	KIND_GUESSED,
	KIND_INCOMPLETE,
	KIND_WAIT,
	KIND_THREAD,
	NR_KINDS
};

struct function {
	GQuark name, object;
	enum kind kind;
};

struct frame {
	u32 function;
	GQuark file;
	u32 line;
};

/* A path of calls. It comes after its parent in the table. */
struct node {
	u32 parent, frame;
};

/* The empty path, which has no frame. */
#define ROOT	0

/* Or a group of threads, in which what they do not share is 0. */
struct thread {
	u32 pid, tid;
	GQuark process, name;
};

struct stack {
	/* Which of a recording's events, or in a comparison 1 for the baseline. */
	u32 series;
	u32 thread, node;
	u32 zero;
	u64 samples, weight;
};

/* One sample. */
struct moment {
	u64 time, weight;
	u32 stack;
};

struct measure {
	/* Such as "cpu-clock" or "wall". */
	GQuark name;
	/* Weights are nanoseconds, and otherwise events. */
	bool is_time;
	/* The weight of every sample, or 0 if they differ. */
	u64 period;
};

struct profile {
	struct intern functions, frames, nodes, threads, stacks;
	/* NULL unless a timeline is wanted. */
	GArray *moments;
	struct measure measure;
	u64 start, end;
	bool compared;
};

#define function_at(p, id)	((struct function *)intern_at(&(p)->functions, id))
#define frame_at(p, id)		((struct frame *)intern_at(&(p)->frames, id))
#define node_at(p, id)		((struct node *)intern_at(&(p)->nodes, id))
#define thread_at(p, id)	((struct thread *)intern_at(&(p)->threads, id))
#define stack_at(p, id)		((struct stack *)intern_at(&(p)->stacks, id))

static inline const struct function *function_of_node(const struct profile *profile, u32 node)
{
	return function_at(profile, frame_at(profile, node_at(profile, node)->frame)->function);
}

struct profile *profile_new(void);
void profile_free(struct profile *profile);

/* Each gives the number of what it finds or adds. */
u32 profile_frame(struct profile *profile, struct function function, GQuark file, u32 line);
u32 profile_call(struct profile *profile, u32 caller, u32 frame);
u32 profile_count(struct profile *profile, struct stack stack);

/* Sets @frames, an array of u32, to those of @node, outermost first. */
void profile_path(const struct profile *profile, u32 node, GArray *frames);

/* What is drawn: samples if they all weigh the same, and otherwise their weight. */
static inline u64 amount_of(const struct profile *profile, const struct stack *stack)
{
	return profile->measure.period ? stack->samples : stack->weight;
}

/* "samples", "ns" or "events". */
const char *unit_of(const struct profile *profile);

/* For people, with its unit. The text lasts until the fourth call after. */
const char *amount_text(const struct profile *profile, u64 amount);

GQuark thread_label(const struct thread *thread);

#endif /* VUNWIND_PROFILE_H */
