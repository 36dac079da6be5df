/* SPDX-License-Identifier: GPL-2.0 */
/* From recordings to the files that the options name. */
#ifndef VUNWIND_EXPORTS_H
#define VUNWIND_EXPORTS_H

#include "commands/options.h"

#define FORMATS_HELP								\
	"  .html             html        a page with search, zoom and every view\n"	\
	"  .svg              svg         a flame graph\n"			\
	"  .txt              text        a table of functions\n"		\
	"  .folded, -        folded      a line for each stack\n"		\
	"  .pb.gz            pprof\n"						\
	"  .json             firefox     for the Firefox Profiler\n"		\
	"  .speedscope.json  speedscope\n"					\
	"  .data             perf        a recording with the stacks in their samples\n"

/* Fails if an output cannot be written, or would replace one of @inputs, which ends in NULL. */
void check_outputs(const struct options *options, char *const *inputs);

/* What to ask of a recording for these outputs. collect() writes one that is a recording. */
struct question question_for(const struct options *options, const char *path);

/* collect(), but it fails if there are no samples. */
struct answer read_recording(const struct options *options, const char *path);

/* All that export and flame do. The recording is the argument, or perf.data. */
void export_recording(struct options *options);

/* Says what the profile lacks. */
void warn_of_losses(const struct options *options, const struct answer *answer);

/* @before is the baseline of a comparison, or NULL. */
void write_outputs(const struct options *options, const struct answer *answer,
		   const struct answer *before);

#endif /* VUNWIND_EXPORTS_H */
