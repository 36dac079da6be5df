// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "profile/namer.h"

struct known {
	u64 offset;
	/* Its number, or for none one of these. */
	u64 object;
	/* In namer.frames. */
	u32 first, nr;
};

#define NO_USER_OBJECT		(1ULL << 32)
#define NO_KERNEL_OBJECT	(2ULL << 32)

void namer_init(struct namer *namer, struct profile *profile, unsigned int want)
{
	*namer = (struct namer){
		.profile = profile,
		.want = want,
		.known = INTERN_UP_TO(struct known, first),
		.frames = g_array_new(false, false, sizeof(u32)),
	};
}

void namer_free(struct namer *namer)
{
	intern_free(&namer->known);
	g_array_unref(namer->frames);
}

static struct function cut_marker(const char *reason)
{
	return (struct function){ name_printf("[incomplete: %s]", reason), 0, KIND_INCOMPLETE };
}

static struct function function_for(const struct object *object, GQuark name, bool inlined)
{
	static const enum kind kinds[] = {
		[OBJECT_NATIVE] = KIND_NATIVE,
		[OBJECT_MANAGED] = KIND_MANAGED,
		[OBJECT_KERNEL] = KIND_KERNEL,
	};
	struct function function = { name, object->name, kinds[object->kind] };

	/* The vDSO has a symbol for each, which can stand within a stack. */
	if (g_str_has_prefix(text_of(name), MARKER_PREFIX))
		return cut_marker(text_of(name) + strlen(MARKER_PREFIX));

	if (!name && text_of(object->name)[0] == '[')
		function.name = object->name;
	else if (!name)
		function.name = name_printf("[%s]", text_of(object->name));
	/* Each process has a file of its own, but a function is the same in all. */
	if (object->kind == OBJECT_MANAGED)
		function.object = 0;
	else if (inlined)
		function.kind = KIND_INLINED;
	return function;
}

static void add_frame(struct namer *namer, struct function function, GQuark file, u32 line)
{
	u32 frame = profile_frame(namer->profile, function, file, line);

	g_array_append_val(namer->frames, frame);
}

static void learn(struct namer *namer, struct known *known, struct object *object)
{
	enum kind kind = known->object == NO_KERNEL_OBJECT ? KIND_KERNEL : KIND_NATIVE;
	struct place places[MAX_PLACES];

	known->first = namer->frames->len;
	if (!object) {
		known->nr = 1;
		add_frame(namer, (struct function){ name_of("[unknown]"), 0, kind }, 0, 0);
		return;
	}
	known->nr = object_describe(object, known->offset, namer->want, places);
	for (u32 i = 0; i < known->nr; i++)
		add_frame(namer, function_for(object, places[i].function, i), places[i].file,
			  places[i].line);
}

static u32 call(struct namer *namer, u32 node, struct object *object, struct known key)
{
	u32 id = intern(&namer->known, &key);
	struct known *known = intern_at(&namer->known, id);

	if (!known->nr)
		learn(namer, known, object);
	for (u32 i = 0; i < known->nr; i++)
		node = profile_call(namer->profile, node,
				    g_array_index(namer->frames, u32, known->first + i));
	return node;
}

u32 call_user(struct namer *namer, u32 caller, const struct mapping *mapping, u64 address)
{
	if (!mapping || !mapping->object)
		return call(namer, caller, NULL, (struct known){ 0, NO_USER_OBJECT });
	return call(namer, caller, mapping->object, (struct known){
		address - mapping->start + mapping->offset, mapping->object->number });
}

u32 call_kernel(struct namer *namer, u32 caller, struct object *kernel, u64 address)
{
	if (!kernel)
		return call(namer, caller, NULL, (struct known){ 0, NO_KERNEL_OBJECT });
	return call(namer, caller, kernel, (struct known){ address, kernel->number });
}

u32 call_marker(struct namer *namer, u32 caller, unsigned int reason)
{
	if (!namer->markers[reason]) {
		const char *name = reason_name(reason);
		struct function marker = { name_printf("[%s]", name), 0, KIND_GUESSED };

		if (reason < REASON_GUESSED)
			marker = cut_marker(name);
		namer->markers[reason] = 1 + profile_frame(namer->profile, marker, 0, 0);
	}
	return profile_call(namer->profile, caller, namer->markers[reason] - 1);
}

static u32 call_user_frames(struct namer *namer, u32 node, const struct sample *sample)
{
	bool after_calls = !has_call_sites(sample);

	if (sample->status & UNWIND_UPCALL_MISC_GUESSED)
		node = call_marker(namer, node, kind_of_guess(sample->status));
	for (u32 i = sample->user.nr; i--;) {
		u64 address = sample->user.at[i] - (i && after_calls);

		node = call_user(namer, node, find_mapping(sample, address), address);
	}
	return node;
}

static bool has_marker(const struct profile *profile, u32 node)
{
	for (; node != ROOT; node = node_at(profile, node)->parent) {
		if (function_of_node(profile, node)->kind == KIND_INCOMPLETE)
			return true;
	}
	return false;
}

u32 call_user_stack(struct namer *namer, const struct sample *sample)
{
	u32 node = ROOT;

	if (sample->reason > UNWIND_UPCALL_ROOT)
		node = call_marker(namer, node, sample->reason);
	node = call_user_frames(namer, node, sample);
	/* Without a copy of the vDSO, the marker within has no name. */
	if (outcome_of(sample) == REASON_GAP && !has_marker(namer->profile, node))
		node = call_user_frames(namer, call_marker(namer, ROOT, REASON_GAP), sample);
	return node;
}
