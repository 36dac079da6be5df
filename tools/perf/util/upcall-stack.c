// SPDX-License-Identifier: GPL-2.0
/*
 * What the commands that read samples make of an upcall's answer.
 *
 * The kernel ends a cut stack with an address in the vDSO. That is no use to a
 * task without the 64-bit vDSO, nor to a reader without a copy of it, so the
 * marker is made again here from the record's status. It has the same name,
 * and lies in a map that belongs to no process and no file. A stack with a
 * guess or a derived rule in it gets a marker there too, ahead of any for a cut.
 *
 * A replayed sample came with its user frames, and has their status in its own
 * header. From there on it is like one that was merged with a record.
 */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <elf.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "addr_location.h"
#include "callchain.h"
#include "debug.h"
#include "dso.h"
#include "event.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "namespaces.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"
#include "upcall.h"
#include "vdso.h"

/* Markers beyond the kernel's reasons: the record never came, or how it did without tables. */
#define UNDELIVERED	UNWIND_UPCALL_MAX_REASONS
#define GUESSED		(UNDELIVERED + 1)
#define DERIVED		(GUESSED + 1)
#define NR_MARKERS	(DERIVED + 1)

/* Not canonical, so that nothing is ever mapped there. */
#define MARKER_BASE	0x7fffffffffff0000ULL

static struct map *marker_map;
static bool max_stack_given;

#define REASON_NAME(value, NAME, name, ...) \
	[value] = #name,

/* NULL for a reason that is no cut, or that this perf does not know. */
const char *upcall__reason_name(unsigned int reason)
{
	static const char *const names[] = {
		UNWIND_UPCALL_REASONS(REASON_NAME)
	};

	if (reason == UNDELIVERED)
		return "undelivered";
	return reason > UNWIND_UPCALL_ROOT && reason < ARRAY_SIZE(names) ? names[reason] : NULL;
}

static void add_marker(struct dso *dso, unsigned int reason)
{
	const char *known = upcall__reason_name(reason);
	struct symbol *sym;
	char name[64];

	if (reason == GUESSED)
		scnprintf(name, sizeof(name), "__vdso_unwind_guessed");
	else if (reason == DERIVED)
		scnprintf(name, sizeof(name), "__vdso_unwind_derived");
	else if (known)
		scnprintf(name, sizeof(name), "__vdso_unwind_cut_%s", known);
	else
		scnprintf(name, sizeof(name), "__vdso_unwind_cut_%u", reason);

	sym = symbol__new(reason, 1, STB_GLOBAL, STT_FUNC, name);
	if (sym)
		dso__insert_symbol(dso, sym);
}

static void make_marker_map(void)
{
	struct dso *dso = dso__new("[upcall]");

	if (!dso)
		return;

	for (unsigned int reason = UNWIND_UPCALL_ROOT + 1; reason < NR_MARKERS; reason++)
		add_marker(dso, reason);
	dso__set_loaded(dso);
	dso__set_has_srcline(dso, false);

	marker_map = map__new2(MARKER_BASE, dso);
	if (marker_map)
		map__set_end(marker_map, MARKER_BASE + NR_MARKERS);
	dso__put(dso);
}

/* Returns a reference, or NULL if @addr is not a marker. */
struct map *upcall__marker_map(u64 addr)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (addr - MARKER_BASE >= NR_MARKERS)
		return NULL;

	pthread_once(&once, make_marker_map);
	return map__get(marker_map);
}

/* A runtime names its frames in an ELF file whose symbol table grows as it runs. */
bool upcall__is_names_file(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *base = slash ? slash + 1 : path;
	const char *dot = strrchr(base, '.');

	return strstarts(base, "vunwind-") && dot && !strcmp(dot, ".names");
}

/* The build id stays as names are added. Drop the cached copy if a new one can be made. */
void upcall__drop_stale_names(const char *name, const char *cached, struct nsinfo *nsi)
{
	struct nscookie cookie;
	bool readable;

	if (!upcall__is_names_file(name))
		return;

	nsinfo__mountns_enter(nsi, &cookie);
	readable = !access(name, R_OK);
	nsinfo__mountns_exit(&cookie);
	if (readable)
		unlink(cached);
}

/* A runtime may give the innermost frame its name. The sample then counts for that. */
static void adopt_managed_leaf(struct perf_sample *sample, struct machine *machine, u64 leaf)
{
	struct thread *thread = machine__find_thread(machine, sample->pid, sample->tid);
	struct map *named, *sampled;

	if (!thread)
		return;

	named = maps__find(thread__maps(thread), leaf);
	sampled = maps__find(thread__maps(thread), sample->ip);
	/* The unwinder's own time stays with the vDSO. */
	if (named && upcall__is_names_file(dso__long_name(map__dso(named))) &&
	    !(sampled && dso__is_vdso(map__dso(sampled))))
		sample->ip = leaf;

	map__put(sampled);
	map__put(named);
	thread__put(thread);
}

/* One that also has a cookie, as in the kernel's test mode, counts as deferred. */
bool upcall__is_replayed(const struct perf_sample *sample)
{
	return UNWIND_UPCALL_MISC_REASON(sample->misc) && sample->callchain &&
	       !sample->deferred_callchain && !sample->merged_callchain && !sample->deferred_cookie;
}

/* Whether the chain has all the user frames that the kernel gave, or ever will. */
bool upcall__has_user_stack(const struct perf_sample *sample)
{
	return sample->merged_callchain || upcall__is_replayed(sample);
}

/* Where PERF_CONTEXT_USER is in the chain, or else the chain's length. */
u64 upcall__user_context(const struct perf_sample *sample)
{
	u64 at = 0;

	while (at < sample->callchain->nr && sample->callchain->ips[at] != PERF_CONTEXT_USER)
		at++;
	return at;
}

static u16 sample_status(const struct perf_sample *sample)
{
	if (sample->deferred_record)
		return sample->deferred_record->header.misc;
	return upcall__is_replayed(sample) ? sample->misc : 0;
}

static unsigned int sample_reason(const struct perf_sample *sample)
{
	if (!sample->deferred_record && !upcall__is_replayed(sample))
		return UNDELIVERED;
	return UNWIND_UPCALL_MISC_REASON(sample_status(sample));
}

/* The walker gives an address within each call. The kernel's fallback gives the next. */
bool upcall__has_call_sites(const struct perf_sample *sample)
{
	unsigned int reason = sample_reason(sample);

	return reason >= UNWIND_UPCALL_ROOT && reason <= UNWIND_UPCALL_NAMES_FULL;
}

/* For a sample with a user stack, whose chain is a copy with room for two more frames. */
void upcall__apply_status(struct perf_sample *sample, struct machine *machine)
{
	const union perf_event *record = sample->deferred_record;
	struct ip_callchain *chain = sample->callchain;
	unsigned int reason = sample_reason(sample);

	if (record && record->callchain_deferred.nr) {
		u64 leaf = record->callchain_deferred.ips[0];

		if (sample->cpumode == PERF_RECORD_MISC_USER && leaf != sample->ip)
			adopt_managed_leaf(sample, machine, leaf);
		if (reason > UNWIND_UPCALL_ROOT &&
		    (record->header.misc & UNWIND_UPCALL_MISC_MARKED))
			chain->nr--;
	}
	if (reason != UNWIND_UPCALL_UNKNOWN && (sample_status(sample) & UNWIND_UPCALL_MISC_GUESSED))
		chain->ips[chain->nr++] = MARKER_BASE +
			(sample_status(sample) & UNWIND_UPCALL_MISC_DERIVED ? DERIVED : GUESSED);
	if (reason > UNWIND_UPCALL_ROOT)
		chain->ips[chain->nr++] = MARKER_BASE + reason;
}

int upcall__fprintf_status(const struct perf_sample *sample, FILE *fp)
{
	unsigned int reason = sample_reason(sample);
	const char *name = upcall__reason_name(reason);
	u16 misc = sample_status(sample);
	const char *guessed = "";

	if (!upcall__has_user_stack(sample))
		return fprintf(fp, " unwind=none");
	if (reason == UNDELIVERED)
		return fprintf(fp, " unwind=%s", name);
	if (reason == UNWIND_UPCALL_UNKNOWN)
		return fprintf(fp, " unwind=unknown");

	if (misc & UNWIND_UPCALL_MISC_GUESSED)
		guessed = misc & UNWIND_UPCALL_MISC_DERIVED ? ",derived" : ",guessed";
	if (reason == UNWIND_UPCALL_ROOT) {
		if (!(misc & UNWIND_UPCALL_MISC_GAP))
			return fprintf(fp, " unwind=%s", *guessed ? guessed + 1 : "whole");
		name = "gap";
	}
	if (!name)
		return fprintf(fp, " unwind=cut:%u%s", reason, guessed);
	return fprintf(fp, " unwind=cut:%s%s", name, guessed);
}

/* --max-stack, for an int or an unsigned int. */
int upcall__parse_max_stack(const struct option *opt, const char *arg, int unset)
{
	long frames = 0;
	char *end;

	if (!unset) {
		frames = strtol(arg, &end, 10);
		if (end == arg || *end || frames < 0 || frames > INT_MAX) {
			pr_err("--max-stack takes a number of frames: %s\n", arg);
			return -1;
		}
	}
	*(int *)opt->value = frames;
	max_stack_given = true;
	return 0;
}

/* An upcall's stack was limited when it was recorded. Only the user cuts it again. */
int upcall__max_stack(const struct perf_sample *sample, int max_stack)
{
	bool is_record = sample->deferred_cookie && !sample->deferred_callchain;

	return (is_record || upcall__has_user_stack(sample)) && !max_stack_given ?
	       INT_MAX : max_stack;
}

/*
 * A handler for deferred records and replayed samples that marks every object in
 * the user stack as hit, so that its build id is kept. A stack goes back and forth
 * among a few objects, and perf record pays for this, so each is looked up only once.
 */
int upcall__mark_dso_hits(const struct perf_tool *tool __maybe_unused,
			  union perf_event *event, struct perf_sample *sample,
			  struct evsel *evsel __maybe_unused, struct machine *machine)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	u64 first = event->header.type == PERF_RECORD_SAMPLE ? upcall__user_context(sample) + 1 : 0;
	struct { u64 start, size; } seen[8];
	unsigned int nr_seen = 0, last = 0;

	if (!thread)
		return -1;

	for (u64 i = first; i < sample->callchain->nr; i++) {
		u64 ip = sample->callchain->ips[i];
		struct map *map;

		if (last < nr_seen && ip - seen[last].start < seen[last].size)
			continue;
		for (last = 0; last < nr_seen && ip - seen[last].start >= seen[last].size; last++)
			;
		map = last < nr_seen ? NULL : maps__find(thread__maps(thread), ip);
		if (!map)
			continue;

		dso__set_hit(map__dso(map));
		last = nr_seen < ARRAY_SIZE(seen) ? nr_seen++ : i % ARRAY_SIZE(seen);
		seen[last].start = map__start(map);
		seen[last].size = map__size(map);
		map__put(map);
	}
	thread__put(thread);
	return 0;
}
