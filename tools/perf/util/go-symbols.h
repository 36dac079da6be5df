/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_GO_SYMBOLS_H
#define __PERF_GO_SYMBOLS_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

struct dso;
struct symsrc;

#ifdef HAVE_LIBELF_SUPPORT
bool symsrc__is_go(struct symsrc *ss);
int dso__load_go_symbols(struct dso *dso, struct symsrc *ss);
const char *dso__go_line(struct dso *dso, u64 addr, unsigned int *line);
#else
static inline const char *dso__go_line(struct dso *dso __maybe_unused, u64 addr __maybe_unused,
				       unsigned int *line __maybe_unused)
{
	return NULL;
}
#endif

#endif /* __PERF_GO_SYMBOLS_H */
