// SPDX-License-Identifier: GPL-2.0
#include "commands/exports.h"

static const char usage[] =
	"Usage: vunwind export [OPTION...] [RECORDING]\n"
	"\n"
	"Reads RECORDING, by default perf.data, and writes profile.html or each -o FILE.\n"
	"'-' is the standard input or output.\n"
	"\n"
	FORMATS_HELP;

int main(int argc, char **argv)
{
	struct options options = parse_options(EXPORT, usage, argc, argv);

	if (!options.outputs->len)
		g_ptr_array_add(options.outputs, options.format ? "-" : "profile.html");
	export_recording(&options);
	return 0;
}
