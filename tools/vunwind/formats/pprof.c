// SPDX-License-Identifier: GPL-2.0
/* pprof's format. A comparison is as pprof -diff_base makes it: the baseline is negative. */
#include <zlib.h>

#include "formats/formats.h"
#include "pprof.pb-c.h"

#define GZIP_WINDOW	(MAX_WBITS + 16)
#define MEMORY_LEVEL	8
#define CHUNK		(64 << 10)

struct writer {
	FILE *out;
	const struct profile *profile;
	z_stream gzip;
	GByteArray *packed;
	struct intern strings, mappings, functions;
};

static void flush(struct writer *self, int how)
{
	u8 chunk[CHUNK];

	self->gzip.next_in = self->packed->data;
	self->gzip.avail_in = self->packed->len;
	do {
		self->gzip.next_out = chunk;
		self->gzip.avail_out = sizeof(chunk);
		if (deflate(&self->gzip, how) == Z_STREAM_ERROR)
			fail("zlib failed");
		fwrite(chunk, 1, sizeof(chunk) - self->gzip.avail_out, self->out);
	} while (!self->gzip.avail_out);
	g_byte_array_set_size(self->packed, 0);
}

static void put(struct writer *self, const Pprof__Part *part)
{
	u32 at = self->packed->len;

	g_byte_array_set_size(self->packed, at + pprof__part__get_packed_size(part));
	pprof__part__pack(part, self->packed->data + at);
	if (self->packed->len >= CHUNK)
		flush(self, Z_NO_FLUSH);
}

/* A part with one element in one of its lists. */
#define put_one(self, list, element)				\
	do {							\
		Pprof__Part part = PPROF__PART__INIT;		\
		typeof(*part.list) one = (element);		\
								\
		part.n_##list = 1;				\
		part.list = &one;				\
		put(self, &part);				\
	} while (0)

/* The next three write what they are asked for the first time, and give its number. */
static u32 string(struct writer *self, GQuark name)
{
	u32 nr = self->strings.nr, id = intern(&self->strings, &name);

	if (id == nr)
		put_one(self, strings, (char *)text_of(name));
	return id;
}

static u32 mapping(struct writer *self, GQuark object)
{
	u32 nr = self->mappings.nr;
	Pprof__Mapping message = PPROF__MAPPING__INIT;

	message.id = intern(&self->mappings, &object) + 1;
	if (message.id > nr) {
		message.file = string(self, object);
		message.has_functions = true;
		put_one(self, mappings, &message);
	}
	return message.id;
}

/* With no system name, pprof leaves the name as it is. */
static u32 function(struct writer *self, const struct frame *frame)
{
	u32 nr = self->functions.nr;
	Pprof__Function message = PPROF__FUNCTION__INIT;

	message.id = intern(&self->functions, &(struct frame){ frame->function, frame->file }) + 1;
	if (message.id > nr) {
		message.name = string(self, function_at(self->profile, frame->function)->name);
		message.file = string(self, frame->file);
		put_one(self, functions, &message);
	}
	return message.id;
}

static void put_location(struct writer *self, u32 id)
{
	const struct frame *frame = frame_at(self->profile, id);
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT, *lines = &line;

	line.function = function(self, frame);
	line.line = frame->line;
	location.id = id + 1;
	location.mapping = mapping(self, function_at(self->profile, frame->function)->object);
	location.n_lines = 1;
	location.lines = &lines;
	put_one(self, locations, &location);
}

struct labels {
	Pprof__Label all[5], *pointers[5];
	u32 nr;
};

static void add_label(struct writer *self, struct labels *labels, const char *key, GQuark text)
{
	Pprof__Label *label = &labels->all[labels->nr];

	if (!text)
		return;
	pprof__label__init(label);
	label->key = string(self, name_of(key));
	label->text = string(self, text);
	labels->pointers[labels->nr++] = label;
}

static void put_sample(struct writer *self, const struct stack *stack, GArray *locations)
{
	const struct profile *profile = self->profile;
	const struct thread *thread = thread_at(profile, stack->thread);
	u64 sign = stack->series ? -1 : 1;
	int64_t values[] = { sign * stack->samples, sign * stack->weight };
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	struct labels labels = {};

	add_label(self, &labels, "thread", thread->name);
	add_label(self, &labels, "process", thread->process);
	add_label(self, &labels, "tid", thread->tid ? name_printf("%d", thread->tid) : 0);
	add_label(self, &labels, "pid", thread->pid ? name_printf("%d", thread->pid) : 0);
	add_label(self, &labels, "pprof::base", stack->series ? name_of("true") : 0);

	g_array_set_size(locations, 0);
	for (u32 node = stack->node; node != ROOT; node = node_at(profile, node)->parent)
		g_array_append_vals(locations, &(uint64_t){ node_at(profile, node)->frame + 1 }, 1);

	sample.n_locations = locations->len;
	sample.locations = (uint64_t *)locations->data;
	sample.n_values = G_N_ELEMENTS(values);
	sample.values = values;
	sample.n_labels = labels.nr;
	sample.labels = labels.pointers;
	put_one(self, samples, &sample);
}

static void put_measures(struct writer *self, const char *title)
{
	const struct profile *profile = self->profile;
	Pprof__Measure count = PPROF__MEASURE__INIT, weight = PPROF__MEASURE__INIT;
	Pprof__Measure *measures[] = { &count, &weight };
	int64_t comment = string(self, name_of(title));
	Pprof__Part part = PPROF__PART__INIT;

	count.name = string(self, name_of("samples"));
	count.unit = string(self, name_of("count"));
	weight.name = string(self, profile->measure.name);
	weight.unit = profile->measure.is_time ? string(self, name_of("nanoseconds")) : count.unit;

	part.n_measures = G_N_ELEMENTS(measures);
	part.measures = measures;
	part.period_measure = &weight;
	part.period = profile->measure.period;
	part.duration = profile->end - profile->start;
	part.n_comments = 1;
	part.comments = &comment;
	put(self, &part);
}

void write_pprof(FILE *out, const struct profile *profile, const struct style *style)
{
	g_autoptr(GArray) locations = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GByteArray) packed = g_byte_array_new();
	struct writer self = {
		.out = out,
		.profile = profile,
		.packed = packed,
		.strings = INTERN(GQuark),
		.mappings = INTERN(GQuark),
		.functions = INTERN(struct frame),
	};

	if (deflateInit2(&self.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		fail("zlib failed");

	/* The first string must be empty. The first mapping is taken for the program's. */
	string(&self, 0);
	mapping(&self, 0);
	put_measures(&self, style->title);
	for (u32 i = 0; i < profile->frames.nr; i++)
		put_location(&self, i);
	for (u32 i = 0; i < profile->stacks.nr; i++)
		put_sample(&self, stack_at(profile, i), locations);
	flush(&self, Z_FINISH);

	deflateEnd(&self.gzip);
	intern_free(&self.strings);
	intern_free(&self.mappings);
	intern_free(&self.functions);
}
