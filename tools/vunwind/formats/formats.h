/* SPDX-License-Identifier: GPL-2.0 */
/* The writers. None checks for errors in writing: the stream remembers them. */
#ifndef VUNWIND_FORMATS_H
#define VUNWIND_FORMATS_H

#include <stdio.h>

#include "profile/view.h"

struct style {
	const char *title;
	/* In pixels. The SVG picture leaves out narrower frames. */
	double min_width;
	/* The table's length, or 0 for all. */
	u32 rows;
	/* How the HTML page starts out. */
	struct view view;
};

typedef void format_writer(FILE *out, const struct profile *profile, const struct style *style);

/* These three take a flat view. */
format_writer write_folded, write_svg, write_table;
format_writer write_html, write_pprof, write_speedscope;
/* This takes moments. */
format_writer write_firefox;

/* How a kind of frame shows. */
struct look {
	const char *name;
	/* In folded stacks, as other flame graph tools have it. */
	const char *suffix;
	u8 red, green, blue;
	const char *firefox_colour;
};

extern const struct look looks[NR_KINDS];

#endif /* VUNWIND_FORMATS_H */
