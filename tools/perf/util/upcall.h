/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UPCALL_H
#define __PERF_UPCALL_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

#include "../../../include/uapi/linux/unwind_upcall.h"

struct callchain_cursor;
struct callchain_param;
struct evlist;
struct evsel;
struct machine;
struct map;
struct mmap;
struct nsinfo;
struct option;
struct perf_sample;
struct perf_tool;
struct target;
union perf_event;

/* upcall-event.c: asking the kernel. */
int upcall__parse_word(const char *word, struct callchain_param *param);
int upcall__parse_words(char *words, struct callchain_param *param);
void evsel__config_upcall(struct evsel *evsel, const struct callchain_param *param);
const char *evsel__upcall_mode(const struct evsel *evsel);
bool evsel__replay_fallback(struct evsel *evsel, int err);
bool evlist__has_upcall(struct evlist *evlist);
void evlist__config_upcall(struct evlist *evlist);
int upcall__query_system(struct unwind_upcall_info *info);
int evsel__upcall_strerror(struct evsel *evsel, struct target *target, int err,
			   char *msg, size_t size);
int evlist__upcall_strerror(struct evlist *evlist, struct target *target, int err,
			    char *msg, size_t size);

/* upcall-stack.c: showing the answer. */
#define UPCALL_STATUS_FIELD	"unwind"
#define UPCALL_REPLAY_FIELD	"replayed"
#define OPT_MAX_STACK(s, l, v, h) \
	OPT_CALLBACK(s, l, v, "n", h ", no limit for upcall stacks", upcall__parse_max_stack)

const char *upcall__reason_name(unsigned int reason);
struct map *upcall__marker_map(u64 addr);
bool upcall__is_names_file(const char *path);
bool upcall__is_replayed(const struct perf_sample *sample);
bool upcall__has_user_stack(const struct perf_sample *sample);
u64 upcall__user_context(const struct perf_sample *sample);
bool upcall__has_call_sites(const struct perf_sample *sample);
void upcall__apply_status(struct perf_sample *sample, struct machine *machine);
int upcall__fprintf_status(const struct perf_sample *sample, FILE *fp);
int upcall__parse_max_stack(const struct option *opt, const char *arg, int unset);
int upcall__max_stack(const struct perf_sample *sample, int max_stack);
struct nsinfo *upcall__nsinfo_for(const char *path, struct nsinfo *nsi);
void upcall__drop_stale_names(const char *name, const char *cached, struct nsinfo *nsi);
int upcall__mark_dso_hits(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct evsel *evsel,
			  struct machine *machine);

/* upcall-lock.c: user stacks in perf lock. */
bool upcall__in_args(int argc, const char **argv);
char *upcall__format_user_frames(struct callchain_cursor *cursor, struct machine *machine,
				 bool csv);

/* upcall-tally.c: perf record's summary, and its records for threads that sleep. */
struct upcall_output {
	int			(*write)(const struct perf_tool *tool, union perf_event *event,
					 struct perf_sample *sample, struct machine *machine);
	const struct perf_tool	*tool;
	bool			is_pipe;
};

#define UPCALL_OUTPUT(write, tool, is_pipe) (&(struct upcall_output){ write, tool, is_pipe })

int upcall_tally__start(struct evlist *evlist);
void upcall_tally__read(struct mmap *map);
int upcall_tally__ask(const struct upcall_output *out, bool ending);
int upcall_tally__timeout(void);
void upcall_tally__finish(FILE *fp);

#endif /* __PERF_UPCALL_H */
