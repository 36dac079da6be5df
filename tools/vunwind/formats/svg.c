// SPDX-License-Identifier: GPL-2.0
/*
 * A flame graph. Debian's flamegraph.pl does not serve: it pastes names into
 * its script, and cannot colour by kind.
 */
#include "base/embed.h"
#include "formats/formats.h"
#include "profile/tree.h"

/* svg.js has the first three too. */
#define MARGIN		10
#define WIDTH		1180
#define LETTER		7.1
#define ROW		16
#define HEADING		48
#define MAX_SHADE	30

EMBED(svg_script, "formats/svg.js");

struct painter {
	FILE *out;
	const struct profile *profile;
	double min_width;
	u64 all;
	u32 rows;
};

static double pixels(const struct painter *self, u64 amount)
{
	return self->all ? (double)amount / (double)self->all * WIDTH : 0;
}

static bool shows(const struct painter *self, const struct visit *visit)
{
	return visit->node == ROOT ||
	       pixels(self, visit->total[0] + visit->total[1]) >= self->min_width;
}

static bool measure(const struct visit *visit, void *arg)
{
	struct painter *self = arg;

	if (visit->node == ROOT)
		self->all = visit->total[0] + visit->total[1];
	if (shows(self, visit))
		self->rows = MAX(self->rows, visit->depth + 1);
	return shows(self, visit);
}

static void put_text(FILE *out, const char *text, ssize_t len)
{
	g_autofree char *escaped = g_markup_escape_text(text, len);

	fputs(escaped, out);
}

static void put_label(FILE *out, const char *name, double width)
{
	long room = (long)(width / LETTER);

	if (room < 3)
		return;
	if (g_utf8_strlen(name, -1) <= room) {
		put_text(out, name, -1);
	} else {
		put_text(out, name, g_utf8_offset_to_pointer(name, room - 2) - name);
		fputs("..", out);
	}
}

/* In a comparison, red has grown and blue has shrunk. */
static void put_fill(const struct painter *self, const struct visit *visit,
		     const struct function *function)
{
	const struct look *look = &looks[function->kind];
	int shade = g_str_hash(text_of(function->name)) % MAX_SHADE;
	double now = visit->total[0], before = visit->total[1];

	if (self->profile->compared) {
		int pale = 240 - (int)(170 * ABS(now - before) / MAX(MAX(now, before), 1));

		fprintf(self->out, "rgb(%d,%d,%d)", now > before ? 240 : pale, pale,
			now < before ? 240 : pale);
	} else {
		fprintf(self->out, "rgb(%d,%d,%d)", look->red + shade, look->green + shade,
			look->blue + shade);
	}
}

static bool paint(const struct visit *visit, void *arg)
{
	const struct painter *self = arg;
	const struct profile *profile = self->profile;
	struct function function = { name_of("all"), 0, KIND_THREAD };
	double x = MARGIN + pixels(self, visit->before);
	double width = pixels(self, visit->total[0] + visit->total[1]);
	u32 y = HEADING + (self->rows - 1 - visit->depth) * ROW;
	FILE *out = self->out;

	if (!shows(self, visit))
		return false;
	if (visit->node != ROOT)
		function = *function_of_node(profile, visit->node);

	fputs("<g><title>", out);
	put_text(out, text_of(function.name), -1);
	if (profile->compared)
		fprintf(out, " (%s before, %s after)", amount_text(profile, visit->total[1]),
			amount_text(profile, visit->total[0]));
	else
		fprintf(out, " (%s, %.2f%%)", amount_text(profile, visit->total[0]),
			100 * width / WIDTH);
	fprintf(out,
		"</title><rect x=\"%.3f\" y=\"%u\" width=\"%.3f\" height=\"%d\" rx=\"2\" fill=\"",
		x, y, width, ROW - 1);
	put_fill(self, visit, &function);
	fprintf(out, "\"/><text x=\"%.1f\" y=\"%u\">", x + 3, y + ROW - 5);
	put_label(out, text_of(function.name), width);
	fputs("</text></g>\n", out);
	return true;
}

void write_svg(FILE *out, const struct profile *profile, const struct style *style)
{
	struct painter self = { out, profile, style->min_width };
	u32 width = WIDTH + 2 * MARGIN, height;

	tree_walk(profile, measure, &self);
	height = HEADING + self.rows * ROW + MARGIN;

	fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\"\n"
		"     viewBox=\"0 0 %u %u\" font-family=\"DejaVu Sans Mono,monospace\" font-size=\"11.7\">\n"
		"<style>g, #search { cursor: pointer } .found rect { fill: #ff4040 }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
		"<text id=\"search\" x=\"%d\" y=\"42\" text-anchor=\"end\"></text>\n"
		"<text x=\"%u\" y=\"24\" text-anchor=\"middle\" font-size=\"17\">",
		width, height, width, height, MARGIN + WIDTH, width / 2);
	put_text(out, style->title, -1);
	fputs("</text>\n", out);
	tree_walk(profile, paint, &self);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", svg_script);
}
