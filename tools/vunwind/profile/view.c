// SPDX-License-Identifier: GPL-2.0
#include "profile/view.h"

const char *const grouping_names[NR_GROUPINGS] = { "name", "thread", "process", "none" };

struct viewer {
	struct profile *to;
	const struct profile *from;
	const struct view *view;
	/* For each old frame, thread and stack, the new one's number plus one. */
	u32 *frames, *threads, *stacks;
	GArray *path;
};

static struct thread group_of(const struct thread *thread, enum grouping by)
{
	switch (by) {
	case BY_THREAD:
		return *thread;
	case BY_NAME:
		return (struct thread){ .name = thread->name };
	case BY_PROCESS:
		return (struct thread){ .pid = thread->pid, .process = thread->process };
	default:
		return (struct thread){};
	}
}

static u32 new_thread(struct viewer *self, u32 old)
{
	if (!self->threads[old]) {
		struct thread group = group_of(thread_at(self->from, old), self->view->by);

		self->threads[old] = 1 + intern(&self->to->threads, &group);
	}
	return self->threads[old] - 1;
}

static u32 new_frame(struct viewer *self, u32 old)
{
	struct frame frame = *frame_at(self->from, old);
	struct function function = *function_at(self->from, frame.function);

	if (self->frames[old])
		return self->frames[old] - 1;

	if (self->view->flat && self->view->lines && frame.line)
		function.name = name_printf("%s (%s:%u)", text_of(function.name),
					    last_part(text_of(frame.file)), frame.line);
	if (self->view->flat)
		function.object = 0;
	if (self->view->flat || !self->view->lines)
		frame = (struct frame){};
	self->frames[old] = 1 + profile_frame(self->to, function, frame.file, frame.line);
	return self->frames[old] - 1;
}

static u32 label_frame(struct viewer *self, GQuark name, enum kind kind)
{
	return profile_frame(self->to, (struct function){ name, 0, kind }, 0, 0);
}

/* Replaces the old frames in the path by the new ones that the view keeps. */
static void translate_path(struct viewer *self)
{
	u32 *frames = (u32 *)self->path->data, kept = 0;
	bool managed = false;

	for (u32 i = 0; i < self->path->len; i++) {
		u32 function = frame_at(self->from, frames[i])->function;
		enum kind kind = function_at(self->from, function)->kind;

		managed |= kind == KIND_MANAGED;
		if (!self->view->managed || kind == KIND_MANAGED || kind == KIND_GUESSED ||
		    kind == KIND_INCOMPLETE)
			frames[kept++] = new_frame(self, frames[i]);
	}
	g_array_set_size(self->path, kept);

	if (self->view->managed ? !managed : !kept) {
		const char *name = self->view->managed ? NO_MANAGED_FRAME : "[unknown]";
		u32 frame = label_frame(self, name_of(name), KIND_NATIVE);

		g_array_append_val(self->path, frame);
	}
}

static u32 new_node(struct viewer *self, u32 old, u32 node)
{
	u32 nr;

	profile_path(self->from, old, self->path);
	translate_path(self);
	nr = self->path->len;
	for (u32 i = 0; i < nr; i++) {
		u32 at = self->view->reversed ? nr - 1 - i : i;

		node = profile_call(self->to, node, g_array_index(self->path, u32, at));
	}
	return node;
}

static u32 add_stack(struct viewer *self, struct stack stack)
{
	u32 base = ROOT;

	stack.thread = new_thread(self, stack.thread);
	if (self->view->flat && self->view->by != BY_NONE) {
		GQuark label = thread_label(thread_at(self->to, stack.thread));

		base = profile_call(self->to, ROOT, label_frame(self, label, KIND_THREAD));
	}
	stack.node = new_node(self, stack.node, base);
	return profile_count(self->to, stack);
}

static void add_moments(struct viewer *self)
{
	for (u32 i = 0; i < self->from->moments->len; i++) {
		struct moment moment = g_array_index(self->from->moments, struct moment, i);

		moment.stack = self->stacks[moment.stack];
		if (moment.stack--)
			g_array_append_val(self->to->moments, moment);
	}
}

void view_add(struct profile *to, u32 as, const struct profile *from, u32 series,
	      const struct view *view, double scale)
{
	struct viewer self = {
		.to = to,
		.from = from,
		.view = view,
		.frames = g_new0(u32, from->frames.nr),
		.threads = g_new0(u32, from->threads.nr),
		.stacks = g_new0(u32, from->stacks.nr),
		.path = g_array_new(false, false, sizeof(u32)),
	};

	for (u32 i = 0; i < from->stacks.nr; i++) {
		struct stack stack = *stack_at(from, i);

		if (stack.series != series)
			continue;
		stack.series = as;
		if (scale != 1)
			stack.weight = MIN((double)stack.weight * scale, (double)G_MAXINT64);
		self.stacks[i] = 1 + add_stack(&self, stack);
	}
	if (to->moments && from->moments)
		add_moments(&self);

	g_free(self.frames);
	g_free(self.threads);
	g_free(self.stacks);
	g_array_unref(self.path);
}
