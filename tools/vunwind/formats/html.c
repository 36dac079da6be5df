// SPDX-License-Identifier: GPL-2.0
/* A page that holds the whole profile, and makes the views itself: see page.js. */
#include "base/embed.h"
#include "formats/formats.h"
#include "formats/json.h"

EMBED(page_markup, "formats/page.html");
EMBED(page_script, "formats/page.js");

#define NUMBERS(json, key, nr, i, value) \
	json_column(json, key, i, nr, json_int(json, NULL, value))
#define NAMES(json, key, nr, i, name) \
	json_column(json, key, i, nr, json_text(json, NULL, text_of(name)))

static void put_look(struct json *json, const struct look *look)
{
	const u8 colour[] = { look->red, look->green, look->blue };

	json_open(json, NULL, '{');
	json_text(json, "name", look->name);
	NUMBERS(json, "colour", G_N_ELEMENTS(colour), i, colour[i]);
	json_close(json, '}');
}

static void put_settings(struct json *json, const struct profile *profile,
			 const struct style *style)
{
	json_text(json, "title", style->title);
	json_text(json, "measure", text_of(profile->measure.name));
	json_text(json, "unit", unit_of(profile));
	json_bool(json, "compared", profile->compared);
	json_text(json, "noManagedFrame", NO_MANAGED_FRAME);
	json_column(json, "kinds", i, NR_KINDS, put_look(json, &looks[i]));

	json_open(json, "view", '{');
	json_text(json, "by", grouping_names[style->view.by]);
	json_bool(json, "managed", style->view.managed);
	json_bool(json, "reversed", style->view.reversed);
	json_bool(json, "lines", style->view.lines);
	json_close(json, '}');
}

static void put_code(struct json *json, const struct profile *p)
{
	struct intern files = INTERN(GQuark);

	json_open(json, "functions", '{');
	NAMES(json, "name", p->functions.nr, i, function_at(p, i)->name);
	NAMES(json, "object", p->functions.nr, i, function_at(p, i)->object);
	NUMBERS(json, "kind", p->functions.nr, i, function_at(p, i)->kind);
	json_close(json, '}');

	json_open(json, "frames", '{');
	NUMBERS(json, "function", p->frames.nr, i, frame_at(p, i)->function);
	NUMBERS(json, "file", p->frames.nr, i, intern(&files, &frame_at(p, i)->file));
	NUMBERS(json, "line", p->frames.nr, i, frame_at(p, i)->line);
	json_close(json, '}');

	NAMES(json, "files", files.nr, i, *(GQuark *)intern_at(&files, i));
	intern_free(&files);
}

static void put_groups(struct json *json, const struct profile *p)
{
	json_open(json, "groups", '{');
	NAMES(json, grouping_names[BY_NAME], p->threads.nr, i, thread_at(p, i)->name);
	NAMES(json, grouping_names[BY_THREAD], p->threads.nr, i, thread_label(thread_at(p, i)));
	NAMES(json, grouping_names[BY_PROCESS], p->threads.nr, i, thread_label(&(struct thread){
		.pid = thread_at(p, i)->pid, .process = thread_at(p, i)->process }));
	json_close(json, '}');
}

static void put_stacks(struct json *json, const struct profile *p)
{
	json_open(json, "nodes", '{');
	NUMBERS(json, "parent", p->nodes.nr, i, node_at(p, i)->parent);
	NUMBERS(json, "frame", p->nodes.nr, i, node_at(p, i)->frame);
	json_close(json, '}');

	json_open(json, "stacks", '{');
	NUMBERS(json, "series", p->stacks.nr, i, stack_at(p, i)->series);
	NUMBERS(json, "thread", p->stacks.nr, i, stack_at(p, i)->thread);
	NUMBERS(json, "node", p->stacks.nr, i, stack_at(p, i)->node);
	NUMBERS(json, "amount", p->stacks.nr, i, amount_of(p, stack_at(p, i)));
	json_close(json, '}');
}

void write_html(FILE *out, const struct profile *profile, const struct style *style)
{
	struct json json = { out };

	fprintf(out, "<!DOCTYPE html>\n%s<script id=\"profile\" type=\"application/json\">",
		page_markup);
	json_open(&json, NULL, '{');
	put_settings(&json, profile, style);
	put_code(&json, profile);
	put_groups(&json, profile);
	put_stacks(&json, profile);
	json_close(&json, '}');
	fprintf(out, "</script>\n<script>\n%s</script>\n", page_script);
}
