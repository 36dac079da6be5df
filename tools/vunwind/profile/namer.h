/* SPDX-License-Identifier: GPL-2.0 */
/* Turns addresses into a profile's frames, and looks each up only once. */
#ifndef VUNWIND_NAMER_H
#define VUNWIND_NAMER_H

#include "profile/profile.h"
#include "recording/samples.h"

struct namer {
	struct profile *profile;
	/* As for object_describe(). */
	unsigned int want;
	struct intern known;
	GArray *frames;
	/* A marker's frame plus one, or 0. */
	u32 markers[NR_REASONS];
};

void namer_init(struct namer *namer, struct profile *profile, unsigned int want);
void namer_free(struct namer *namer);

/* Each adds frames on top of the node @caller, and gives the new node. NULL is unknown. */
u32 call_user(struct namer *namer, u32 caller, const struct mapping *mapping, u64 address);
u32 call_kernel(struct namer *namer, u32 caller, struct object *kernel, u64 address);
u32 call_marker(struct namer *namer, u32 caller, unsigned int reason);

/* The node of its user frames, with their markers. */
u32 call_user_stack(struct namer *namer, const struct sample *sample);

#endif /* VUNWIND_NAMER_H */
