// SPDX-License-Identifier: GPL-2.0
/* speedscope's own format: a sampled profile for each group of threads, with each stack once. */
#include "formats/formats.h"
#include "formats/json.h"

/* speedscope knows its files by this. Nothing is fetched from it. */
#define SCHEMA	"https://www.speedscope.app/file-format-schema.json"

static void put_frame(struct json *json, const struct profile *profile, const struct frame *frame)
{
	const char *name = text_of(function_at(profile, frame->function)->name);

	json_open(json, NULL, '{');
	json_text(json, "name", name);
	if (frame->line) {
		json_text(json, "file", text_of(frame->file));
		json_int(json, "line", frame->line);
	}
	json_close(json, '}');
}

static void put_path(struct json *json, const struct profile *profile, u32 node, GArray *path)
{
	profile_path(profile, node, path);
	json_column(json, NULL, i, path->len, json_int(json, NULL, g_array_index(path, u32, i)));
}

static u64 weight_of(const struct profile *profile, const struct stack *stack)
{
	return profile->measure.is_time ? stack->weight : amount_of(profile, stack);
}

/* Gives the sum of the weights. */
static u64 put_thread(struct json *json, const struct profile *profile, u32 thread,
		      const GPtrArray *stacks)
{
	g_autoptr(GArray) path = g_array_new(false, false, sizeof(u32));
	const struct stack **all = (const struct stack **)stacks->pdata;
	u64 total = 0;

	for (u32 i = 0; i < stacks->len; i++)
		total += weight_of(profile, all[i]);

	json_open(json, NULL, '{');
	json_text(json, "type", "sampled");
	json_text(json, "name", text_of(thread_label(thread_at(profile, thread))));
	json_text(json, "unit", profile->measure.is_time ? "nanoseconds" : "none");
	json_int(json, "startValue", 0);
	json_int(json, "endValue", total);
	json_column(json, "samples", i, stacks->len, put_path(json, profile, all[i]->node, path));
	json_column(json, "weights", i, stacks->len,
		    json_int(json, NULL, weight_of(profile, all[i])));
	json_close(json, '}');
	return total;
}

void write_speedscope(FILE *out, const struct profile *profile, const struct style *style)
{
	g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func((void *)g_ptr_array_unref);
	struct json *json = &(struct json){ out };
	u64 most = 0;
	u32 busiest = 0;

	while (threads->len < profile->threads.nr)
		g_ptr_array_add(threads, g_ptr_array_new());
	for (u32 i = 0; i < profile->stacks.nr; i++)
		g_ptr_array_add(threads->pdata[stack_at(profile, i)->thread], stack_at(profile, i));

	json_open(json, NULL, '{');
	json_text(json, "$schema", SCHEMA);
	json_text(json, "exporter", "vunwind");
	json_text(json, "name", style->title);
	json_open(json, "shared", '{');
	json_column(json, "frames", i, profile->frames.nr,
		    put_frame(json, profile, frame_at(profile, i)));
	json_close(json, '}');

	json_open(json, "profiles", '[');
	for (u32 i = 0; i < threads->len; i++) {
		u64 total = put_thread(json, profile, i, threads->pdata[i]);

		if (total > most) {
			most = total;
			busiest = i;
		}
	}
	json_close(json, ']');
	json_int(json, "activeProfileIndex", busiest);
	json_close(json, '}');
	fputc('\n', out);
}
