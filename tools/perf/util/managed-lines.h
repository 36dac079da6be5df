/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MANAGED_LINES_H
#define __PERF_MANAGED_LINES_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <stddef.h>

struct dso;
struct symsrc;

#ifdef HAVE_LIBELF_SUPPORT
void dso__load_managed_lines(struct dso *dso, struct symsrc *ss);
const char *dso__managed_line(struct dso *dso, u64 addr, unsigned int *line);
#else
static inline const char *dso__managed_line(struct dso *dso __maybe_unused, u64 addr __maybe_unused,
					    unsigned int *line __maybe_unused)
{
	return NULL;
}
#endif

#endif /* __PERF_MANAGED_LINES_H */
