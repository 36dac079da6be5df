// SPDX-License-Identifier: GPL-2.0
#include "profile/collect.h"
#include "profile/namer.h"
#include "recording/merged.h"

#define LEFT_OUT	G_MAXUINT32

struct series {
	struct measure measure;
	struct tally tally;
};

struct collector {
	struct reader reader;
	const struct question *question;
	const struct header *header;
	enum mode mode;
	struct namer namer;
	struct merged *merged;
	/* Both by an event's index. Waits and CPU time can count in one series. */
	u32 *series_of;
	struct series *series;
	u32 nr_events;
	GQuark launcher;
	u32 wait_frames[STATE_PREEMPTED + 1];
};

static u32 node_of(struct collector *self, const struct sample *sample)
{
	struct namer *namer = &self->namer;
	u32 node = call_user_stack(namer, sample);

	for (u32 i = sample->kernel.nr; i--;)
		node = call_kernel(namer, node, sample->kernel_object, sample->kernel.at[i]);
	if (sample->state != STATE_RUNNING)
		node = profile_call(namer->profile, node, self->wait_frames[sample->state]);
	return node;
}

static void tally(struct series *series, const struct sample *sample)
{
	if (!series->tally.samples++ && sample->state == STATE_RUNNING)
		series->measure.period = sample->weight;
	if (series->measure.period != sample->weight)
		series->measure.period = 0;
	if (sample->reason || sample->user.nr)
		series->tally.by_reason[outcome_of(sample)]++;
}

static void on_sample(struct reader *reader, const struct sample *sample)
{
	struct collector *self = (struct collector *)reader;
	struct profile *profile = self->namer.profile;
	const struct stamp *stamp = &sample->stamp;
	struct thread thread = {
		stamp->pid, stamp->tid, sample->process_name, sample->thread_name
	};
	u32 series = stamp->event->index < self->nr_events ? self->series_of[stamp->event->index] :
							     LEFT_OUT;
	struct moment moment = { stamp->time, sample->weight };

	if (sample->thread_name == self->launcher)
		return;
	if (self->merged)
		merged_add_sample(self->merged, sample, reader->settled);
	if (series == LEFT_OUT || !sample->weight)
		return;
	/* An idle CPU is nobody's time. */
	if (self->mode == MODE_WALL && !stamp->tid)
		return;

	tally(&self->series[series], sample);
	moment.stack = profile_count(profile, (struct stack){
		.series = series,
		.thread = intern(&profile->threads, &thread),
		.node = node_of(self, sample),
		.samples = 1,
		.weight = sample->weight,
	});
	if (profile->moments)
		g_array_append_val(profile->moments, moment);
}

static void on_other(struct reader *reader, const struct record *record)
{
	struct collector *self = (struct collector *)reader;

	if (self->merged)
		merged_add_other(self->merged, record);
}

static bool has_stacks(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
}

static bool is_cpu_time(const struct event *event)
{
	return event_is_clock(event) && has_stacks(event);
}

static bool is_wait(const struct event *event)
{
	return event_is_switch(event) && has_stacks(event) &&
	       (event->attr.sample_type & PERF_SAMPLE_TIME);
}

static bool has_switch_records(const struct event *event)
{
	return event->attr.context_switch;
}

static const struct event *find_event(const struct header *header,
				      bool (*suits)(const struct event *))
{
	for (u32 i = 0; i < header->events->len; i++) {
		if (suits(event_at(header, i)))
			return event_at(header, i);
	}
	return NULL;
}

/* A name may be given without its terms and modifiers, as "cycles" for "cycles:u". */
static bool is_named(const struct event *event, const char *name)
{
	const char *text = text_of(event->name);

	return g_str_has_prefix(text, name) && strchr(":/", text[strlen(name)]);
}

static enum mode choose_mode(const struct question *question, const struct header *header)
{
	const struct event *waits = find_event(header, is_wait);

	if (question->mode != MODE_DEFAULT)
		return question->mode;
	if (question->event || !waits || !is_named(waits, OFF_CPU_EVENT))
		return MODE_CPU;
	return find_event(header, is_cpu_time) ? MODE_WALL : MODE_OFF_CPU;
}

static void plan_time(struct collector *self)
{
	const struct event *waits = find_event(self->header, is_wait);
	const struct event *cpu = find_event(self->header, is_cpu_time);
	bool wall = self->mode == MODE_WALL;

	if (!waits || !find_event(self->header, has_switch_records))
		fail("%s does not say when threads waited: record with vunwind record --wall",
		     self->header->name);
	if (wall && !cpu)
		fail("%s has the waiting but no CPU time: leave out --wall", self->header->name);

	self->reader.switches = waits;
	self->series[0].measure = (struct measure){ name_of(wall ? "wall" : OFF_CPU_EVENT), true };
	self->series_of[waits->index] = 0;
	if (wall)
		self->series_of[cpu->index] = 0;
}

static void plan(struct collector *self)
{
	self->nr_events = self->header->events->len;
	self->series = g_new0(struct series, self->nr_events + 1);
	self->series_of = g_new(u32, self->nr_events + 1);
	self->mode = choose_mode(self->question, self->header);

	for (u32 i = 0; i < self->nr_events; i++) {
		const struct event *event = event_at(self->header, i);
		bool counts = self->mode == MODE_CPU && has_stacks(event);

		if (self->question->mode == MODE_CPU && event_is_switch(event))
			counts = false;
		self->series_of[i] = counts ? i : LEFT_OUT;
		self->series[i].measure = (struct measure){ event->name, event_is_clock(event) };
	}
	if (self->mode != MODE_CPU)
		plan_time(self);
}

static u32 choose_series(const struct collector *self)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const char *wanted = self->question->event;
	u32 best = LEFT_OUT, nr = 0;

	for (u32 i = 0; i < self->nr_events; i++) {
		const struct series *series = &self->series[i];

		if (!series->tally.samples)
			continue;
		g_string_append_printf(names, "%s%s", nr++ ? ", " : "",
				       text_of(series->measure.name));
		if (wanted && !strcmp(wanted, text_of(series->measure.name)))
			return i;
		if (wanted && !is_named(event_at(self->header, i), wanted))
			continue;
		if (best == LEFT_OUT || series->tally.samples > self->series[best].tally.samples)
			best = i;
	}

	if (!nr && !find_event(self->header, has_stacks))
		fail("%s has no samples with stacks: record with --call-graph upcall",
		     self->header->name);
	if (!nr)
		return LEFT_OUT;
	if (best == LEFT_OUT)
		fail("there are no samples of %s, only of %s", wanted, names->str);
	if (!wanted && nr > 1)
		g_printerr("Showing %s; --event chooses among %s\n",
			   text_of(self->series[best].measure.name), names->str);
	return best;
}

static u32 wait_frame(struct profile *profile, const char *name)
{
	return profile_frame(profile, (struct function){ name_of(name), 0, KIND_WAIT }, 0, 0);
}

struct answer collect(const struct question *question)
{
	struct recording *recording = recording_open(question->path);
	struct header *header = recording_header(recording);
	struct profile *profile = profile_new();
	struct collector self = {
		.reader = { .sample = on_sample, .other = on_other },
		.question = question,
		.header = header,
		.launcher = name_of(LAUNCHER_NAME),
		.wait_frames[STATE_WAITING] = wait_frame(profile, "[waiting]"),
		.wait_frames[STATE_PREEMPTED] = wait_frame(profile, "[preempted]"),
	};
	struct answer answer = {};

	plan(&self);
	namer_init(&self.namer, profile, question->want);
	if (question->timeline)
		profile->moments = g_array_new(false, false, sizeof(struct moment));
	if (question->merged)
		self.merged = merged_new(header, question->merged, question->markers);
	header->start = question->start ?: header->start;
	header->end = question->end ?: header->end;

	read_samples(recording, &self.reader);
	recording_close(recording);
	namer_free(&self.namer);

	answer.series = choose_series(&self);
	if (answer.series != LEFT_OUT) {
		profile->measure = self.series[answer.series].measure;
		profile->start = header->start;
		profile->end = header->end;
		answer.profile = profile;
		answer.tally = self.series[answer.series].tally;
		answer.lost = self.reader.lost;
		if (self.merged)
			merged_commit(self.merged);
	}
	g_free(self.series);
	g_free(self.series_of);
	return answer;
}
