/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HIST_HINT_H
#define __PERF_HIST_HINT_H

struct hist_entry;

void hist_hints__enable(void);
void hist_hints__disable(void);

struct hist_entry *hist_hints__find(const struct hist_entry *key);
void hist_hints__note(const struct hist_entry *key, struct hist_entry *he);

#endif /* __PERF_HIST_HINT_H */
