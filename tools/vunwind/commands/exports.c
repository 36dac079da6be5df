// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/resource.h>

#include "base/output.h"
#include "commands/exports.h"
#include "symbols/object.h"
#include "vunwind.h"

/* Where a reader lacks the file, its name still tells. */
#define MARKERS	"libexec/vunwind/incomplete-or-guessed.so"

struct format {
	const char *name, *suffix;
	/* NULL for a recording. */
	format_writer *write;
	enum grouping by;
	bool flat, compares, timeline;
	/* Its viewer can hide lines, or can make all the views. */
	bool has_lines, has_views;
};

static const struct format formats[] = {
	{ "html", ".html", write_html, BY_NAME, .compares = true, .has_lines = true,
	  .has_views = true },
	{ "svg", ".svg", write_svg, BY_NAME, .flat = true, .compares = true },
	{ "text", ".txt", write_table, BY_NONE, .flat = true, .compares = true },
	{ "folded", ".folded", write_folded, BY_NAME, .flat = true, .compares = true },
	{ "pprof", ".pb.gz", write_pprof, BY_THREAD, .compares = true, .has_lines = true },
	{ "speedscope", ".speedscope.json", write_speedscope, BY_NAME },
	{ "firefox", ".json", write_firefox, BY_THREAD, .timeline = true, .has_lines = true },
	{ "perf", ".data" },
};

static const char *output_at(const struct options *options, u32 index)
{
	return options->outputs->pdata[index];
}

static const struct format *format_of(const struct options *options, u32 index)
{
	const char *output = output_at(options, index), *name = options->format;

	if (!name && !strcmp(output, "-"))
		name = options->command == DIFF ? "text" : "folded";
	for (const struct format *it = formats; it < formats + G_N_ELEMENTS(formats); it++) {
		if (name ? !strcmp(name, it->name) : g_str_has_suffix(output, it->suffix))
			return it;
	}
	if (name)
		fail_usage("there is no format '%s'", name);
	fail_usage("the name '%s' does not say which format to write", output);
}

void check_outputs(const struct options *options, char *const *inputs)
{
	u32 recordings = 0;

	for (u32 i = 0; i < options->outputs->len; i++) {
		const struct format *format = format_of(options, i);

		if (options->command == DIFF && !format->compares)
			fail_usage("the %s format cannot hold a comparison", format->name);
		if (!format->write && recordings++)
			fail_usage("only one output can be a recording");
		if (!format->write && !strcmp(output_at(options, i), "-"))
			fail_usage("a recording cannot go to the standard output");
		for (char *const *input = inputs; *input; input++)
			output_spare(output_at(options, i), *input);
		output_probe(output_at(options, i));
	}
}

/* Each object keeps a file or two open. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

struct question question_for(const struct options *options, const char *path)
{
	struct question question = {
		.path = path,
		.mode = options->mode,
		.event = options->event,
		.want = options->no_inline ? 0 : WANT_INLINED,
	};

	for (u32 i = 0; i < options->outputs->len; i++) {
		const struct format *format = format_of(options, i);

		if (options->style.view.lines || format->has_lines)
			question.want |= WANT_LINES;
		question.timeline |= format->timeline;
		if (!format->write) {
			question.merged = output_at(options, i);
			question.markers = installed(MARKERS);
		}
	}
	allow_many_files();
	return question;
}

struct answer read_recording(const struct options *options, const char *path)
{
	struct question question = question_for(options, path);
	struct answer answer = collect(&question);

	if (!answer.profile)
		fail("%s has no samples%s", path, options->mode == MODE_CPU ? " of CPU time" : "");
	warn_of_losses(options, &answer);
	return answer;
}

void warn_of_losses(const struct options *options, const struct answer *answer)
{
	objects_report_missing();
	if (answer->lost)
		warnx("%llu records were lost to a full buffer: raise %s, or lower -F",
		      answer->lost,
		      options->command == RECORD ? "--buffer" : "perf's -m");
}

static double total_weight(const struct answer *answer)
{
	double total = 0;

	for (u32 i = 0; i < answer->profile->stacks.nr; i++) {
		if (stack_at(answer->profile, i)->series == answer->series)
			total += (double)stack_at(answer->profile, i)->weight;
	}
	return total;
}

static void add_baseline(struct profile *profile, const struct answer *answer,
			 const struct answer *before, const struct view *view, bool normalize)
{
	profile->compared = true;
	if (normalize || before->profile->measure.period != profile->measure.period)
		profile->measure.period = 0;
	view_add(profile, 1, before->profile, before->series, view,
		 normalize ? total_weight(answer) / total_weight(before) : 1);
}

static void write_output(const struct options *options, u32 index, const struct answer *answer,
			 const struct answer *before)
{
	const struct format *format = format_of(options, index);
	struct profile *profile = profile_new();
	struct style style = options->style;
	struct output *output;
	struct view view;

	style.title = text_of(name_of(style.title));
	if (style.view.by == NR_GROUPINGS)
		style.view.by = before && format->by == BY_THREAD ? BY_NAME : format->by;
	view = format->has_views ? (struct view){ before ? BY_NAME : BY_THREAD } : style.view;
	view.flat = format->flat;
	view.lines |= format->has_lines;

	profile->measure = answer->profile->measure;
	profile->start = answer->profile->start;
	profile->end = answer->profile->end;
	if (format->timeline)
		profile->moments = g_array_new(false, false, sizeof(struct moment));
	view_add(profile, 0, answer->profile, answer->series, &view, 1);
	if (before)
		add_baseline(profile, answer, before, &view, options->normalize);

	output = output_open(output_at(options, index));
	format->write(output->file, profile, &style);
	output_commit(output);
	profile_free(profile);
}

void write_outputs(const struct options *options, const struct answer *answer,
		   const struct answer *before)
{
	for (u32 i = 0; i < options->outputs->len; i++) {
		if (format_of(options, i)->write)
			write_output(options, i, answer, before);
		if (strcmp(output_at(options, i), "-") != 0)
			fprintf(stderr, "Wrote %s\n", output_at(options, i));
	}
}

void export_recording(struct options *options)
{
	char *path = options->arguments[0] ?: "perf.data";
	struct answer answer;

	if (options->nr_arguments > 1)
		fail_usage("give one recording, and name each output with -o");
	options->style.title = options->style.title ?: path;
	check_outputs(options, (char *[]){ path, NULL });
	answer = read_recording(options, path);
	write_outputs(options, &answer, NULL);
}
