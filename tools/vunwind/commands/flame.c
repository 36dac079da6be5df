// SPDX-License-Identifier: GPL-2.0
/* "vunwind export" with two formats, whatever the output is called. */
#include "commands/exports.h"

static const char usage[] =
	"Usage: vunwind flame [OPTION...] [RECORDING]\n"
	"\n"
	"Draws a flame graph of RECORDING, by default perf.data, or prints its folded\n"
	"stacks. 'vunwind export' has more formats and views.\n";

int main(int argc, char **argv)
{
	struct options options = parse_options(FLAME, usage, argc, argv);

	if (!options.outputs->len)
		g_ptr_array_add(options.outputs, options.format ? "-" : "flame.svg");
	/* The last one counts. */
	g_ptr_array_remove_range(options.outputs, 0, options.outputs->len - 1);
	options.format = options.format ?: "svg";
	export_recording(&options);
	return 0;
}
