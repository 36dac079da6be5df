// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "commands/options.h"
#include "vunwind.h"

#define DEFAULT_FREQUENCY	499
#define MAX_FREQUENCY		100000
#define DEFAULT_MIN_WIDTH	0.1
#define MAX_SECONDS		1e9

#define VIEWERS	(RECORD | EXPORT | DIFF)
#define READERS	(EXPORT | DIFF | FLAME)
#define ALL	(VIEWERS | FLAME)

/* An option with a letter has that for its key. */
enum {
	CGROUP = 256, WALL, OFF_CPU, CPU, DEPTH, BUFFER, VM, RAW, FORMAT, FOLDED, BY, MANAGED,
	REVERSED, LINES, NO_INLINE, NORMALIZE, TITLE, MIN_WIDTH, NO_ATTACH,
};

static const struct known_option {
	int key;
	unsigned int commands;
	const char *name, *value, *help;
} known[] = {
	{ 'o', RECORD | EXPORT, "output", "FILE", "its name gives the format; may be repeated" },
	{ 'o', DIFF, "output", "FILE", ".txt, .html, .svg, .folded or .pb.gz; may be repeated" },
	{ 'o', FLAME, "output", "FILE", "default: flame.svg, or with --folded -" },
	{ FORMAT, VIEWERS, "format", "NAME", "this format, whatever the output's name" },
	{ FOLDED, FLAME, "folded", NULL, "write one line for each stack" },
	{ 'p', RECORD, "pid", "PID,...", "record running processes" },
	{ 'a', RECORD, "all", NULL, "record the whole machine" },
	{ CGROUP, RECORD, "cgroup", "PATH", "record a cgroup" },
	{ NO_ATTACH, RECORD, "no-attach", NULL, "give running runtimes no adapter" },
	{ 'd', RECORD, "duration", "SECONDS", "stop recording after this long" },
	{ VM, RECORD, "vm", NULL, "run COMMAND in QEMU, on a kernel with upcalls" },
	{ WALL, VIEWERS, "wall", NULL, "CPU time and waiting together" },
	{ OFF_CPU, VIEWERS, "off-cpu", NULL, "only the waiting" },
	{ CPU, EXPORT | DIFF, "cpu", NULL, "leave the waiting out" },
	{ 'e', RECORD, "event", "NAME", "sample this perf event, and not CPU time" },
	{ 'e', READERS, "event", "NAME", "default: the one with the most samples" },
	{ 'F', RECORD, "frequency", "HZ", "default: " G_STRINGIFY(DEFAULT_FREQUENCY) },
	{ DEPTH, RECORD, "depth", "FRAMES", "default: " G_STRINGIFY(UNWIND_UPCALL_DEFAULT_DEPTH) },
	{ BUFFER, RECORD, "buffer", "SIZE", "for each CPU, such as 16M" },
	{ RAW, RECORD, "raw", "FOLDER", NULL },
	{ BY, VIEWERS, "by", "GROUP", "group stacks by name, thread, process or none" },
	{ MANAGED, VIEWERS, "managed", NULL, "only the frames of Python, Java and the like" },
	{ REVERSED, VIEWERS, "reversed", NULL, "start from the innermost frame" },
	{ LINES, VIEWERS, "lines", NULL, "tell a function's source lines apart" },
	{ NO_INLINE, ALL, "no-inline", NULL, "leave out inlined native functions" },
	{ NORMALIZE, DIFF, "normalize", NULL, "scale BEFORE to the total of AFTER" },
	{ TITLE, ALL, "title", "TEXT", "the picture's heading" },
	{ MIN_WIDTH, ALL, "min-width", "PIXELS",
	  "leave narrower frames out of an SVG (default: " G_STRINGIFY(DEFAULT_MIN_WIDTH) ")" },
	{ 'h', ALL, "help", NULL, "show this" },
};

void fail_usage(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	errx(EXIT_USAGE, "%s; see '%s --help'", g_strdup_vprintf(fmt, args),
	     program_invocation_short_name);
}

static void show_help(enum command command, const char *usage)
{
	printf("%s\n", usage);
	for (const struct known_option *it = known; it < known + G_N_ELEMENTS(known); it++) {
		g_autofree char *name = g_strjoin(" ", it->name, it->value, NULL);

		if (!(it->commands & command) || !it->help)
			continue;
		if (it->key < CGROUP)
			printf("  -%c, --%-17s %s\n", it->key, name, it->help);
		else
			printf("      --%-17s %s\n", name, it->help);
	}
	exit(0);
}

static double real_number(const char *option, double least, double most)
{
	char *end;
	double value = g_ascii_strtod(optarg, &end);

	if (end == optarg || *end || !(value >= least && value <= most))
		fail_usage("--%s takes a number from %.10g to %.10g, not '%s'", option, least, most,
			   optarg);
	return value;
}

static u32 whole_number(const char *option, u32 most)
{
	guint64 value;

	if (!g_ascii_string_to_unsigned(optarg, 10, 1, most, &value, NULL))
		fail_usage("--%s takes a whole number from 1 to %u, not '%s'", option, most,
			   optarg);
	return value;
}

static enum grouping grouping(void)
{
	for (enum grouping by = 0; by < NR_GROUPINGS; by++) {
		if (!strcmp(optarg, grouping_names[by]))
			return by;
	}
	fail_usage("--by takes name, thread, process or none, not '%s'", optarg);
}

static void set_mode(struct options *options, enum mode mode)
{
	if (options->mode != MODE_DEFAULT && options->mode != mode)
		fail_usage("--wall, --off-cpu and --cpu exclude each other");
	options->mode = mode;
}

static void take_recording_option(struct options *options, int key)
{
	switch (key) {
	case 'p':
		options->pids = g_strjoin(",", optarg, options->pids, NULL);
		break;
	case 'a':
		options->all = true;
		break;
	case CGROUP:
		options->cgroup = optarg;
		break;
	case NO_ATTACH:
		options->no_attach = true;
		break;
	case 'd':
		options->duration = real_number("duration", 0.001, MAX_SECONDS) * NSEC_PER_SEC;
		break;
	case 'F':
		options->frequency = whole_number("frequency", MAX_FREQUENCY);
		break;
	case DEPTH:
		options->depth = whole_number("depth", UNWIND_UPCALL_MAX_DEPTH);
		break;
	case BUFFER:
		options->buffer = optarg;
		break;
	case VM:
		options->vm = true;
		break;
	case RAW:
		options->raw = optarg;
		break;
	}
}

static void take_style_option(struct style *style, int key)
{
	switch (key) {
	case BY:
		style->view.by = grouping();
		break;
	case MANAGED:
		style->view.managed = true;
		break;
	case REVERSED:
		style->view.reversed = true;
		break;
	case LINES:
		style->view.lines = true;
		break;
	case TITLE:
		style->title = *optarg ? optarg : NULL;
		break;
	case MIN_WIDTH:
		style->min_width = real_number("min-width", 0, G_MAXINT);
		break;
	}
}

static void take_option(struct options *options, int key)
{
	switch (key) {
	case 'o':
		g_ptr_array_add(options->outputs, optarg);
		break;
	case FORMAT:
	case FOLDED:
		options->format = key == FORMAT ? optarg : "folded";
		break;
	case WALL:
		set_mode(options, MODE_WALL);
		break;
	case OFF_CPU:
		set_mode(options, MODE_OFF_CPU);
		break;
	case CPU:
		set_mode(options, MODE_CPU);
		break;
	case 'e':
		options->event = optarg;
		break;
	case NO_INLINE:
		options->no_inline = true;
		break;
	case NORMALIZE:
		options->normalize = true;
		break;
	default:
		take_recording_option(options, key);
		take_style_option(&options->style, key);
	}
}

struct options parse_options(enum command command, const char *usage, int argc, char **argv)
{
	/* A command to record has options of its own. */
	g_autoptr(GString) letters = g_string_new(command == RECORD ? "+" : "");
	struct option longs[G_N_ELEMENTS(known) + 1] = {}, *next = longs;
	struct options options = {
		.command = command,
		.outputs = g_ptr_array_new(),
		.style = { .min_width = DEFAULT_MIN_WIDTH, .view.by = NR_GROUPINGS },
		.frequency = DEFAULT_FREQUENCY,
		.depth = UNWIND_UPCALL_DEFAULT_DEPTH,
	};
	int key;

	/* Messages start with "vunwind export", as it was typed. */
	argv[0] = g_strdelimit(g_strdup(last_part(argv[0])), "-", ' ');
	program_invocation_short_name = argv[0];

	for (const struct known_option *it = known; it < known + G_N_ELEMENTS(known); it++) {
		if (!(it->commands & command))
			continue;
		*next++ = (struct option){ it->name, !!it->value, NULL, it->key };
		if (it->key < CGROUP)
			g_string_append_printf(letters, "%c%s", it->key, it->value ? ":" : "");
	}
	while ((key = getopt_long(argc, argv, letters->str, longs, NULL)) != -1) {
		if (key == 'h')
			show_help(command, usage);
		if (key == '?')
			errx(EXIT_USAGE, "see '%s --help'", argv[0]);
		take_option(&options, key);
	}

	if (options.event && (options.mode == MODE_WALL || options.mode == MODE_OFF_CPU))
		fail_usage("--wall and --off-cpu measure time, and take no --event");
	options.arguments = argv + optind;
	options.nr_arguments = argc - optind;
	return options;
}
