// SPDX-License-Identifier: GPL-2.0
/* What perf lock needs for user stacks, of which it otherwise knows nothing. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "callchain.h"
#include "machine.h"
#include "map.h"
#include "symbol.h"
#include "upcall.h"

/* Later perf has this accessor. */
#ifndef SYMBOL_FLAG_INLINED
#define symbol__inlined(sym)	((sym)->inlined)
#endif

/* Whether these arguments for perf record ask for upcalls. */
bool upcall__in_args(int argc, const char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		if (strstarts(argv[i], "--call-graph=upcall") ||
		    (!strcmp(argv[i - 1], "--call-graph") && strstarts(argv[i], "upcall")))
			return true;
	}
	return false;
}

/*
 * The user frames in @cursor, as perf lock prints the kernel's: on lines of their
 * own or, for @csv, as more of one field. They are named at once, since the
 * process's maps do not last. Returns a string to free, or NULL.
 */
char *upcall__format_user_frames(struct callchain_cursor *cursor, struct machine *machine, bool csv)
{
	struct callchain_cursor_node *node;
	char *text = NULL;
	size_t size;
	FILE *fp;

	fp = cursor ? open_memstream(&text, &size) : NULL;
	if (!fp)
		return NULL;

	callchain_cursor_commit(cursor);
	for (; (node = callchain_cursor_current(cursor)); callchain_cursor_advance(cursor)) {
		const struct symbol *sym = node->ms.sym;

		if (machine__kernel_ip(machine, node->ip))
			continue;

		fprintf(fp, csv ? ": %#" PRIx64 " %s" : "\t\t\t%#" PRIx64 "  %s",
			node->ip, sym ? sym->name : "[unknown]");
		if (sym && node->ms.map && map__map_ip(node->ms.map, node->ip) != sym->start)
			fprintf(fp, "+%#" PRIx64, map__map_ip(node->ms.map, node->ip) - sym->start);
		if (sym && symbol__inlined(sym))
			fputs(" (inlined)", fp);
		if (!csv)
			fputc('\n', fp);
	}
	fclose(fp);
	return text;
}
