// SPDX-License-Identifier: GPL-2.0
#include "formats/formats.h"
#include "formats/json.h"
#include "formats/threads.h"

#define LINE_WIDTH	100
#define NAME_WIDTH	44

/* Threads that show alike. */
struct group {
	GQuark state, call;
	u32 node;
	u32 zero;
	/* Of const struct sighting. */
	GPtrArray *threads;
};

static const struct snapshot *snapshot_at(const GArray *snapshots, u32 index)
{
	return &g_array_index(snapshots, struct snapshot, index);
}

static const struct sighting *sighting_at(const struct snapshot *snapshot, u32 index)
{
	return &g_array_index(snapshot->threads, struct sighting, index);
}

static const char *plural(u32 nr)
{
	return nr == 1 ? "" : "s";
}

static void print_frame(FILE *out, const struct profile *profile, u32 node)
{
	const struct frame *frame = frame_at(profile, node_at(profile, node)->frame);
	const struct function *function = function_at(profile, frame->function);
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "    %-*s ", NAME_WIDTH, text_of(function->name));
	if (function->kind == KIND_NATIVE)
		g_string_append_printf(line, " %s", text_of(function->object));
	else if (function->kind < KIND_GUESSED)
		g_string_append_printf(line, " [%s]", looks[function->kind].name);
	if (frame->file)
		g_string_append_printf(line, " %s", text_of(frame->file));
	if (frame->line)
		g_string_append_printf(line, ":%u", frame->line);
	fprintf(out, "%s\n", g_strchomp(line->str));
}

static void print_group(FILE *out, const struct profile *profile, const struct group *group)
{
	u32 nr = group->threads->len;
	int column;

	fputc('\n', out);
	column = fprintf(out, "%u thread%s %s%s%s:", nr, plural(nr), text_of(group->state),
			 group->call ? " in " : "", text_of(group->call));
	for (u32 i = 0; i < nr; i++) {
		const struct sighting *thread = group->threads->pdata[i];

		if (column > LINE_WIDTH - 28)
			column = fprintf(out, "\n ");
		column += fprintf(out, " %u (%s)%s", thread->tid, text_of(thread->name),
				  i + 1 < nr ? "," : "");
	}
	fputc('\n', out);
	for (u32 node = group->node; node != ROOT; node = node_at(profile, node)->parent)
		print_frame(out, profile, node);
}

static void print_process(FILE *out, const struct profile *profile, const struct snapshot *process)
{
	struct intern groups = INTERN_UP_TO(struct group, threads);
	u32 nr = process->threads->len;

	for (u32 i = 0; i < nr; i++) {
		const struct sighting *thread = sighting_at(process, i);
		u32 id = intern(&groups, &(struct group){ thread->state, thread->call, thread->node });
		struct group *group = intern_at(&groups, id);

		group->threads = group->threads ?: g_ptr_array_new();
		g_ptr_array_add(group->threads, (void *)thread);
	}

	fprintf(out, "Process %u (%s), %u thread%s\n", process->pid, text_of(process->name), nr,
		plural(nr));
	for (u32 id = 0; id < groups.nr; id++) {
		const struct group *group = intern_at(&groups, id);

		print_group(out, profile, group);
		g_ptr_array_unref(group->threads);
	}
	intern_free(&groups);
}

void write_threads_text(FILE *out, struct profile *profile, const GArray *snapshots)
{
	for (u32 i = 0; i < snapshots->len; i++) {
		if (i)
			fputc('\n', out);
		print_process(out, profile, snapshot_at(snapshots, i));
	}
}

void write_threads_folded(FILE *out, struct profile *profile, const GArray *snapshots)
{
	u32 any = intern(&profile->threads, &(struct thread){});

	profile->measure.period = 1;
	for (u32 i = 0; i < snapshots->len; i++) {
		const struct snapshot *process = snapshot_at(snapshots, i);

		for (u32 j = 0; j < process->threads->len; j++)
			profile_count(profile, (struct stack){
				.thread = any,
				.node = sighting_at(process, j)->node,
				.samples = 1,
				.weight = 1,
			});
	}
	write_folded(out, profile, NULL);
}

static void json_name(struct json *json, const char *key, GQuark name)
{
	if (name)
		json_text(json, key, text_of(name));
	else
		json_none(json, key);
}

static void json_frame(struct json *json, const struct profile *profile, u32 node)
{
	const struct frame *frame = frame_at(profile, node_at(profile, node)->frame);
	const struct function *function = function_at(profile, frame->function);

	json_open(json, NULL, '{');
	json_name(json, "function", function->name);
	json_text(json, "kind", looks[function->kind].name);
	json_name(json, "object", function->object);
	json_name(json, "file", frame->file);
	if (frame->line)
		json_int(json, "line", frame->line);
	else
		json_none(json, "line");
	json_close(json, '}');
}

static GQuark outcome_name(u32 outcome)
{
	if (outcome == UNWIND_UPCALL_ROOT)
		return name_of("whole");
	if (outcome >= REASON_GUESSED)
		return name_of(reason_name(outcome));
	return outcome ? name_printf("cut:%s", reason_name(outcome)) : 0;
}

static void json_thread(struct json *json, const struct profile *profile,
			const struct sighting *thread)
{
	json_open(json, NULL, '{');
	json_int(json, "tid", thread->tid);
	json_text(json, "name", text_of(thread->name));
	json_name(json, "state", thread->state);
	json_name(json, "syscall", thread->call);
	json_name(json, "unwind", outcome_name(thread->outcome));
	json_open(json, "frames", '[');
	for (u32 node = thread->node; node != ROOT; node = node_at(profile, node)->parent)
		json_frame(json, profile, node);
	json_close(json, ']');
	json_close(json, '}');
}

static void json_process(struct json *json, const struct profile *profile,
			 const struct snapshot *process)
{
	json_open(json, NULL, '{');
	json_int(json, "pid", process->pid);
	json_text(json, "name", text_of(process->name));
	json_column(json, "threads", i, process->threads->len,
		    json_thread(json, profile, sighting_at(process, i)));
	json_close(json, '}');
}

void write_threads_json(FILE *out, struct profile *profile, const GArray *snapshots)
{
	struct json json = { out };

	json_open(&json, NULL, '{');
	json_column(&json, "processes", i, snapshots->len,
		    json_process(&json, profile, snapshot_at(snapshots, i)));
	json_close(&json, '}');
	fputc('\n', out);
}
