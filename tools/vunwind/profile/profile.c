// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "profile/profile.h"

struct profile *profile_new(void)
{
	struct profile *profile = g_new(struct profile, 1);

	*profile = (struct profile){
		.functions = INTERN(struct function),
		.frames = INTERN(struct frame),
		.nodes = INTERN(struct node),
		.threads = INTERN(struct thread),
		.stacks = INTERN_UP_TO(struct stack, samples),
	};
	profile_call(profile, G_MAXUINT32, G_MAXUINT32);
	return profile;
}

void profile_free(struct profile *profile)
{
	intern_free(&profile->functions);
	intern_free(&profile->frames);
	intern_free(&profile->nodes);
	intern_free(&profile->threads);
	intern_free(&profile->stacks);
	if (profile->moments)
		g_array_unref(profile->moments);
	g_free(profile);
}

u32 profile_frame(struct profile *profile, struct function function, GQuark file, u32 line)
{
	return intern(&profile->frames,
		      &(struct frame){ intern(&profile->functions, &function), file, line });
}

u32 profile_call(struct profile *profile, u32 caller, u32 frame)
{
	return intern(&profile->nodes, &(struct node){ caller, frame });
}

u32 profile_count(struct profile *profile, struct stack stack)
{
	u32 id = intern(&profile->stacks, &stack);

	stack_at(profile, id)->samples += stack.samples;
	stack_at(profile, id)->weight += stack.weight;
	return id;
}

void profile_path(const struct profile *profile, u32 node, GArray *frames)
{
	u32 depth = 0;

	for (u32 at = node; at != ROOT; at = node_at(profile, at)->parent)
		depth++;
	g_array_set_size(frames, depth);
	for (u32 at = node; at != ROOT; at = node_at(profile, at)->parent)
		g_array_index(frames, u32, --depth) = node_at(profile, at)->frame;
}

const char *unit_of(const struct profile *profile)
{
	if (profile->measure.period)
		return "samples";
	return profile->measure.is_time ? "ns" : "events";
}

const char *amount_text(const struct profile *profile, u64 amount)
{
	static char texts[4][48];
	static unsigned int turn;
	char *text = texts[turn++ % G_N_ELEMENTS(texts)], *at = text;
	char digits[24];
	int nr;

	if (!profile->measure.period && profile->measure.is_time) {
		bool brief = amount < NSEC_PER_SEC;

		g_snprintf(text, sizeof(texts[0]), brief ? "%.2f ms" : "%.2f s",
			   (double)amount / (double)(brief ? NSEC_PER_MSEC : NSEC_PER_SEC));
		return text;
	}

	nr = g_snprintf(digits, sizeof(digits), "%llu", amount);
	for (int i = 0; i < nr; i++) {
		if (i && (nr - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	*at++ = ' ';
	g_stpcpy(at, unit_of(profile));
	return text;
}

GQuark thread_label(const struct thread *thread)
{
	if (thread->name && thread->tid)
		return name_printf("%s (thread %d)", text_of(thread->name), thread->tid);
	if (thread->name)
		return thread->name;
	if (thread->process)
		return name_printf("%s (process %d)", text_of(thread->process), thread->pid);
	return name_of("all threads");
}
