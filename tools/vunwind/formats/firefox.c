// SPDX-License-Identifier: GPL-2.0
/*
 * The Firefox Profiler's processed format, in the first version whose threads
 * share their tables. The profiler upgrades older versions as it loads them.
 */
#include "formats/formats.h"
#include "formats/json.h"

#define PROCESSED_VERSION	60
#define GECKO_VERSION		32
#define RESOURCE_LIBRARY	1

/* The profiler gives a function one file. */
struct func {
	u32 function;
	GQuark file;
};

struct writer {
	struct json json;
	const struct profile *profile;
	struct intern funcs, strings, files, objects;
};

static u32 string(struct writer *self, GQuark name)
{
	return intern(&self->strings, &name);
}

static GQuark quark_at(const struct intern *table, u32 id)
{
	return *(GQuark *)intern_at(table, id);
}

static void int_or_null(struct json *json, bool present, s64 value)
{
	if (present)
		json_int(json, NULL, value);
	else
		json_none(json, NULL);
}

static void nulls(struct json *json, const char *key, u32 nr)
{
	json_column(json, key, i, nr, json_none(json, NULL));
}

static void repeated(struct json *json, const char *key, u32 nr, s64 value)
{
	json_column(json, key, i, nr, json_int(json, NULL, value));
}

static void open_table(struct json *json, const char *key, u32 nr)
{
	json_open(json, key, '{');
	json_int(json, "length", nr);
}

static void put_empty_table(struct json *json, const char *key, const char *const *columns)
{
	open_table(json, key, 0);
	while (*columns)
		json_empty(json, *columns++);
	json_close(json, '}');
}

static void put_category(struct json *json, const struct look *look)
{
	json_open(json, NULL, '{');
	json_text(json, "name", look->name);
	json_text(json, "color", look->firefox_colour);
	json_column(json, "subcategories", i, 1, json_text(json, NULL, "Other"));
	json_close(json, '}');
}

static void put_meta(struct json *json, const struct profile *profile, const char *title)
{
	const struct measure *measure = &profile->measure;

	json_open(json, "meta", '{');
	json_int(json, "version", GECKO_VERSION);
	json_int(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_text(json, "product", title);
	json_milliseconds(json, "interval",
			  measure->is_time && measure->period ? measure->period : NSEC_PER_MSEC);
	json_int(json, "startTime", 0);
	json_int(json, "processType", 0);
	json_int(json, "stackwalk", 1);
	json_bool(json, "symbolicated", true);
	json_bool(json, "usesOnlyOneStackType", false);
	json_empty(json, "markerSchema");
	json_column(json, "categories", i, NR_KINDS, put_category(json, &looks[i]));
	json_close(json, '}');
}

/* The profiler has no row for ROOT. */
static void put_stacks(struct json *json, const struct profile *profile)
{
	const struct node *nodes = node_at(profile, ROOT + 1);
	u32 nr = profile->nodes.nr - 1;

	open_table(json, "stackTable", nr);
	json_column(json, "frame", i, nr, json_int(json, NULL, nodes[i].frame));
	json_column(json, "prefix", i, nr,
		    int_or_null(json, nodes[i].parent != ROOT, nodes[i].parent - 1));
	json_close(json, '}');
}

static void put_frames(struct writer *self)
{
	const struct profile *profile = self->profile;
	const struct frame *frames = frame_at(profile, 0);
	struct json *json = &self->json;
	u32 nr = profile->frames.nr;

	open_table(json, "frameTable", nr);
	json_column(json, "func", i, nr, json_int(json, NULL, intern(&self->funcs,
		    &(struct func){ frames[i].function, frames[i].file })));
	json_column(json, "category", i, nr,
		    json_int(json, NULL, function_at(profile, frames[i].function)->kind));
	json_column(json, "line", i, nr, int_or_null(json, frames[i].line, frames[i].line));
	repeated(json, "address", nr, -1);
	repeated(json, "inlineDepth", nr, 0);
	repeated(json, "subcategory", nr, 0);
	repeated(json, "innerWindowID", nr, 0);
	nulls(json, "nativeSymbol", nr);
	nulls(json, "column", nr);
	json_close(json, '}');
}

static const struct function *function_of(const struct writer *self, u32 func)
{
	return function_at(self->profile, ((struct func *)intern_at(&self->funcs, func))->function);
}

static s64 index_in(struct intern *table, GQuark name)
{
	return name ? (s64)intern(table, &name) : -1;
}

static bool is_marker(const struct function *function)
{
	return function->kind == KIND_GUESSED || function->kind == KIND_INCOMPLETE;
}

/* Its switch to JavaScript alone then shows the managed frames, and the markers. */
static void put_funcs(struct writer *self)
{
	const struct func *funcs = intern_at(&self->funcs, 0);
	struct json *json = &self->json;
	u32 nr = self->funcs.nr;

	open_table(json, "funcTable", nr);
	json_column(json, "name", i, nr,
		    json_int(json, NULL, string(self, function_of(self, i)->name)));
	json_column(json, "isJS", i, nr,
		    json_bool(json, NULL, function_of(self, i)->kind == KIND_MANAGED));
	json_column(json, "relevantForJS", i, nr,
		    json_bool(json, NULL, is_marker(function_of(self, i))));
	json_column(json, "resource", i, nr,
		    json_int(json, NULL, index_in(&self->objects, function_of(self, i)->object)));
	json_column(json, "source", i, nr,
		    int_or_null(json, funcs[i].file, index_in(&self->files, funcs[i].file)));
	nulls(json, "lineNumber", nr);
	nulls(json, "columnNumber", nr);
	json_close(json, '}');
}

static void put_names(struct writer *self, const char *key, const struct intern *table)
{
	json_column(&self->json, key, i, table->nr,
		    json_int(&self->json, NULL, string(self, quark_at(table, i))));
}

/* Each table is filled by writing those before it. */
static void put_shared(struct writer *self)
{
	static const char *const symbols[] = {
		"libIndex", "address", "name", "functionSize", NULL
	};
	struct json *json = &self->json;

	json_open(json, "shared", '{');
	put_stacks(json, self->profile);
	put_frames(self);
	put_funcs(self);

	open_table(json, "resourceTable", self->objects.nr);
	put_names(self, "name", &self->objects);
	repeated(json, "type", self->objects.nr, RESOURCE_LIBRARY);
	nulls(json, "lib", self->objects.nr);
	nulls(json, "host", self->objects.nr);
	json_close(json, '}');

	open_table(json, "sources", self->files.nr);
	put_names(self, "filename", &self->files);
	nulls(json, "uuid", self->files.nr);
	json_close(json, '}');

	put_empty_table(json, "nativeSymbols", symbols);
	json_column(json, "stringArray", i, self->strings.nr,
		    json_text(json, NULL, text_of(quark_at(&self->strings, i))));
	json_close(json, '}');
}

static void put_samples(struct json *json, const struct profile *profile,
			const struct moment *moments, u32 nr)
{
	bool timed = profile->measure.is_time && !profile->measure.period;

	open_table(json, "samples", nr);
	json_column(json, "stack", i, nr,
		    json_int(json, NULL, stack_at(profile, moments[i].stack)->node - 1));
	json_column(json, "time", i, nr,
		    json_milliseconds(json, NULL,
				      moments[i].time - MIN(moments[i].time, profile->start)));
	json_text(json, "weightType", timed ? "tracing-ms" : "samples");
	if (timed)
		json_column(json, "weight", i, nr,
			    json_milliseconds(json, NULL, moments[i].weight));
	else if (profile->measure.period)
		json_none(json, "weight");
	else
		json_column(json, "weight", i, nr, json_int(json, NULL, moments[i].weight));
	json_close(json, '}');
}

static u32 thread_of(const struct profile *profile, const struct moment *moment)
{
	return stack_at(profile, moment->stack)->thread;
}

static void put_thread(struct json *json, const struct profile *profile,
		       const struct moment *moments, u32 nr)
{
	static const char *const markers[] = {
		"data", "name", "startTime", "endTime", "phase", "category", NULL
	};
	const struct thread *thread = thread_at(profile, thread_of(profile, moments));
	char id[32];

	json_open(json, NULL, '{');
	json_text(json, "name", text_of(thread->name ?: thread_label(thread)));
	json_text(json, "processName", text_of(thread->process));
	json_text(json, "processType", "default");
	json_bool(json, "isMainThread", thread->tid && thread->tid == thread->pid &&
					thread->name == thread->process);
	g_snprintf(id, sizeof(id), "%d", thread->pid);
	json_text(json, "pid", id);
	/* A thread that changes its name has a track for each, and their ids must differ. */
	g_snprintf(id, sizeof(id), "%d.%u", thread->tid, thread_of(profile, moments));
	json_text(json, "tid", id);
	json_int(json, "processStartupTime", 0);
	json_none(json, "processShutdownTime");
	json_int(json, "registerTime", 0);
	json_none(json, "unregisterTime");
	json_empty(json, "pausedRanges");
	put_empty_table(json, "markers", markers);
	put_samples(json, profile, moments, nr);
	json_close(json, '}');
}

static int by_thread_and_time(const void *left, const void *right, void *profile)
{
	const struct moment *a = left, *b = right;

	if (thread_of(profile, a) != thread_of(profile, b))
		return thread_of(profile, a) < thread_of(profile, b) ? -1 : 1;
	return (a->time > b->time) - (a->time < b->time);
}

static void put_threads(struct json *json, const struct profile *profile)
{
	const struct moment *at = (struct moment *)profile->moments->data;
	const struct moment *end = at + profile->moments->len;

	g_array_sort_with_data(profile->moments, by_thread_and_time, (void *)profile);
	json_open(json, "threads", '[');
	while (at < end) {
		const struct moment *first = at;

		while (at < end && thread_of(profile, at) == thread_of(profile, first))
			at++;
		put_thread(json, profile, first, at - first);
	}
	json_close(json, ']');
}

void write_firefox(FILE *out, const struct profile *profile, const struct style *style)
{
	struct writer self = {
		.json.out = out,
		.profile = profile,
		.funcs = INTERN(struct func),
		.strings = INTERN(GQuark),
		.files = INTERN(GQuark),
		.objects = INTERN(GQuark),
	};

	json_open(&self.json, NULL, '{');
	put_meta(&self.json, profile, style->title);
	json_empty(&self.json, "libs");
	put_shared(&self);
	put_threads(&self.json, profile);
	json_close(&self.json, '}');
	fputc('\n', out);

	intern_free(&self.funcs);
	intern_free(&self.strings);
	intern_free(&self.files);
	intern_free(&self.objects);
}
