// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "commands/exports.h"

#define DEFAULT_ROWS	20

static const char usage[] =
	"Usage: vunwind diff [OPTION...] BEFORE AFTER\n"
	"\n"
	"Compares two recordings, and lists the functions that changed most. In a picture,\n"
	"a frame is as wide as both together: red if it grew, and blue if it shrank.\n";

/* Modifiers and terms aside. */
static bool same_event(const struct measure *a, const struct measure *b)
{
	const char *left = text_of(a->name), *right = text_of(b->name);
	size_t len = MIN(strlen(left), strlen(right));

	return !strncmp(left, right, len) && strchr(":/", left[len]) && strchr(":/", right[len]);
}

static void check_measures(const struct measure *before, const struct measure *after)
{
	if (same_event(before, after))
		return;
	if (!before->is_time || !after->is_time)
		fail("%s cannot be compared with %s: choose one event with --event",
		     text_of(before->name), text_of(after->name));
	warnx("comparing the time of %s with that of %s", text_of(before->name),
	      text_of(after->name));
}

int main(int argc, char **argv)
{
	struct options options = parse_options(DIFF, usage, argc, argv);
	struct style *style = &options.style;
	char **paths = options.arguments;
	struct answer before, after;

	if (options.nr_arguments != 2)
		fail_usage("give two recordings");
	if (style->view.by == BY_THREAD || style->view.by == BY_PROCESS)
		fail_usage("two recordings share no thread or process: use --by name or --by none");
	if (!options.outputs->len) {
		g_ptr_array_add(options.outputs, "-");
		style->rows = DEFAULT_ROWS;
	}
	style->title = style->title ?: text_of(name_printf("From %s to %s", paths[0], paths[1]));

	check_outputs(&options, paths);
	before = read_recording(&options, paths[0]);
	after = read_recording(&options, paths[1]);
	check_measures(&before.profile->measure, &after.profile->measure);
	write_outputs(&options, &after, &before);
	return 0;
}
