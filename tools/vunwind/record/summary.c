// SPDX-License-Identifier: GPL-2.0
#include "record/summary.h"

#define ROWS		10
#define MANAGED_ROWS	5

#define RAISE_LIMIT	"raise the sysctl kernel.perf_event_upcall_max_us"
#define SEE_CHECK	"'vunwind check PROGRAM' says which object lacks a sound table, and what to do"

/* For the reasons that have one. docs/accuracy.md says more. */
static const char *const cures[NR_REASONS] = {
	[UNWIND_UPCALL_DEPTH]		= "raise --depth",
	[UNWIND_UPCALL_BAD_STACK]	=
		"look for a corrupt stack, or a switch of stacks without CFI",
	[UNWIND_UPCALL_BAD_PC]		=
		"in a coroutine's first function, make the return address .cfi_undefined",
	[UNWIND_UPCALL_NO_TABLE]	= SEE_CHECK,
	[UNWIND_UPCALL_BAD_TABLE]	= SEE_CHECK,
	[UNWIND_UPCALL_NO_REGISTER]	= "keep .eh_frame beside SFrame",
	[UNWIND_UPCALL_NOT_RESIDENT]	=
		"read the program's files once first, or copy them to a local disk",
	[UNWIND_UPCALL_RUNTIME]		= "a runtime's callback failed; see runtimes.md",
	[UNWIND_UPCALL_NAMES_FULL]	= "raise VUNWIND_MAX_NAMES",
	[UNWIND_UPCALL_TIMEOUT]		=
		"link with -Wl,--eh-frame-hdr, or raise kernel.perf_event_upcall_max_us",
	[UNWIND_UPCALL_FAULT]		=
		"look for code that overwrites or unmaps [unwind] or the vDSO",
	[UNWIND_UPCALL_NO_SLOT]		= "have the program register an area with more slots",
	[UNWIND_UPCALL_NO_MEMORY]	=
		"raise kernel.perf_event_upcall_max_kb, RLIMIT_AS or vm.max_map_count",
	[UNWIND_UPCALL_NO_VDSO]		= "do not boot with vdso=0, or unmap the vDSO",
	[UNWIND_UPCALL_COMPAT]		= "build a 32-bit program with -fno-omit-frame-pointer",
	[UNWIND_UPCALL_SHADOW_STACK]	= "turn shadow stacks off for the run",
	[UNWIND_UPCALL_OPTED_OUT]	= "the program refuses upcalls; ask its author",
	[UNWIND_UPCALL_DISABLED]	= "set the sysctl kernel.perf_event_upcall to 1",
	[UNWIND_UPCALL_DENIED]		= "record as root",
	[UNWIND_UPCALL_BACKOFF]		= RAISE_LIMIT,
	[UNWIND_UPCALL_LOCKED]		= RAISE_LIMIT,
	[REASON_UNDELIVERED]		=
		"a thread gives its stack when it wakes, so record for longer",
	[REASON_GAP]			=
		"a runtime could not give all its frames; see runtimes.md",
};

static bool has_managed_frames(const struct profile *profile)
{
	for (u32 i = 0; i < profile->functions.nr; i++) {
		if (function_at(profile, i)->kind == KIND_MANAGED)
			return true;
	}
	return false;
}

static void print_hottest(FILE *out, const struct answer *answer, bool managed, u32 rows)
{
	struct profile *profile = profile_new();

	profile->measure = answer->profile->measure;
	view_add(profile, 0, answer->profile, answer->series,
		 &(struct view){ BY_NONE, .managed = managed, .flat = true }, 1);
	write_table(out, profile, &(struct style){ .rows = rows });
	fputc('\n', out);
	profile_free(profile);
}

/* Of those with a cure, if there are any. */
static unsigned int commonest_cut(const u64 *counts)
{
	unsigned int best = 0;

	for (unsigned int reason = UNWIND_UPCALL_ROOT + 1; reason < REASON_GUESSED; reason++) {
		if (!counts[reason] || (cures[best] && !cures[reason]))
			continue;
		if (!best || (cures[reason] && !cures[best]) || counts[reason] > counts[best])
			best = reason;
	}
	return best;
}

static void print_outcomes(FILE *out, const u64 *counts)
{
	u64 whole = counts[UNWIND_UPCALL_ROOT], guessed = counts[REASON_GUESSED];
	u64 derived = counts[REASON_DERIVED], all = 0, tenths;
	unsigned int cut = commonest_cut(counts);

	for (unsigned int reason = UNWIND_UPCALL_ROOT; reason < NR_REASONS; reason++)
		all += counts[reason];
	if (!all)
		return;

	/* Rounded down, so that 100% means all. */
	tenths = 1000 * whole / all;
	fprintf(out, "%llu.%llu%% of %llu user stacks are whole (", tenths / 10, tenths % 10, all);
	if (derived)
		fprintf(out, "%llu derived, ", derived);
	fprintf(out, "%llu guessed, %llu incomplete).\n", guessed, all - whole - derived - guessed);
	if (cut)
		fprintf(out, "%llu cut by '%s': %s.\n", counts[cut], reason_name(cut),
			cures[cut] ?: "that needs no cure");
}

void print_summary(FILE *out, const struct answer *answer)
{
	const struct profile *profile = answer->profile;

	fprintf(out, "\n%llu samples of %s, over %.2f s\n\n", answer->tally.samples,
		text_of(profile->measure.name), (double)(profile->end - profile->start) / NSEC_PER_SEC);
	print_hottest(out, answer, false, ROWS);
	if (has_managed_frames(profile)) {
		fputs("Among managed frames alone:\n", out);
		print_hottest(out, answer, true, MANAGED_ROWS);
	}
	print_outcomes(out, answer->tally.by_reason);
}
