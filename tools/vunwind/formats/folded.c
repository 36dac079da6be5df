// SPDX-License-Identifier: GPL-2.0
/* A line for each stack. A comparison has two figures, the baseline's first. */
#include "formats/formats.h"
#include "profile/tree.h"

struct folder {
	FILE *out;
	const struct profile *profile;
	/* By function. */
	GPtrArray *labels;
	GString *line;
	/* By depth, where the line ends. */
	GArray *ends;
};

static bool fold(const struct visit *visit, void *arg)
{
	struct folder *self = arg;
	const struct profile *profile = self->profile;
	u32 function;

	g_array_set_size(self->ends, visit->depth + 1);
	if (visit->node == ROOT)
		return true;

	function = frame_at(profile, node_at(profile, visit->node)->frame)->function;
	g_string_truncate(self->line, g_array_index(self->ends, size_t, visit->depth - 1));
	if (visit->depth > 1)
		g_string_append_c(self->line, ';');
	g_string_append(self->line, self->labels->pdata[function]);
	g_array_index(self->ends, size_t, visit->depth) = self->line->len;

	if (visit->self[0] || visit->self[1]) {
		fwrite(self->line->str, 1, self->line->len, self->out);
		if (profile->compared)
			fprintf(self->out, " %llu", visit->self[1]);
		fprintf(self->out, " %llu\n", visit->self[0]);
	}
	return true;
}

void write_folded(FILE *out, const struct profile *profile, const struct style *style)
{
	g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) ends = g_array_new(false, true, sizeof(size_t));
	g_autoptr(GString) line = g_string_new(NULL);

	for (u32 i = 0; i < profile->functions.nr; i++) {
		const struct function *function = function_at(profile, i);
		char *label = g_strconcat(text_of(function->name), looks[function->kind].suffix,
					  NULL);

		g_ptr_array_add(labels, g_strdelimit(label, ";", ':'));
	}
	tree_walk(profile, fold, &(struct folder){ out, profile, labels, line, ends });
}
