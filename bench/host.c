// SPDX-License-Identifier: GPL-2.0
/*
 * The vDSO's walker on this machine, in real time, beside its peers.
 *
 * It descends through a chain of distinct functions, and at the bottom times
 * each unwinder over the same stack. A figure is thread CPU time, the least of
 * many repeats, divided by the frames.
 * It fails unless every stack is whole.
 */
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <err.h>
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unwind.h>

#include "host-chain.h"
#include "process.h"
#include "unwind/cfi.h"
#include "unwind/packed.h"

#define MAX_FRAMES	UNWIND_UPCALL_DEFAULT_DEPTH
#define PASSES		30
#define REPEATS		10
#define BATCH_NS	200000

static const int depths[] = { 12, 32, 120 };
#define NR_DEPTHS	(sizeof(depths) / sizeof(depths[0]))

static struct vunwind_slot *slot;
static void *frames[MAX_FRAMES];
static void *chain_top;
static unsigned int (*subject)(void);
static unsigned int nr_frames;
static double ns_per_frame;

/* libunwind has a function of this name too, so libgcc's is looked up. */
static __typeof__(_Unwind_Backtrace) *libgcc_backtrace;
static __typeof__(_Unwind_GetIP) *libgcc_get_ip;

static noinline unsigned int walk_warm(void)
{
	process_capture(slot);
	slot->nr = 0;
	slot->status = 0;
	vunwind_main(slot);
	if (slot->status != UNWIND_UPCALL_ROOT << UNWIND_UPCALL_MISC_REASON_SHIFT)
		errx(1, "a stack was not whole: status %#x", slot->status);
	return slot->nr;
}

/* A new generation: emptying the cache and finding each object count too. */
static unsigned int walk_cold(void)
{
	slot->generation++;
	return walk_warm();
}

static noinline unsigned int walk_frame_pointers(void)
{
	void **frame = __builtin_frame_address(0);
	unsigned int count = 0;

	for (; count < MAX_FRAMES && (void *)frame < chain_top; frame = frame[0])
		frames[count++] = frame[1];
	return count;
}

static unsigned int walk_libunwind(void)
{
	return unw_backtrace(frames, MAX_FRAMES);
}

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *arg)
{
	unsigned int *count = arg;

	frames[(*count)++] = (void *)libgcc_get_ip(context);
	return *count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static unsigned int walk_libgcc(void)
{
	unsigned int count = 0;

	libgcc_backtrace(collect, &count);
	return count;
}

static double time_batch(long walks)
{
	struct timespec start, end;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	while (walks--)
		nr_frames = subject();
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
	return (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
}

static void at_bottom(void)
{
	double best, ns;
	long walks = 1;
	int i;

	while ((best = time_batch(walks)) < BATCH_NS || time_batch(walks) < BATCH_NS)
		walks *= 2;
	for (i = 0; i < REPEATS; i++) {
		ns = time_batch(walks);
		best = ns < best ? ns : best;
	}
	ns_per_frame = best / (double)walks / nr_frames;
}

static struct row {
	const char *name, *table;
	chain_fn *chain;
	unsigned int (*walk)(void);
	double best[NR_DEPTHS];
} rows[] = {
	{ "frame-pointer loop", "none", chain_fp, walk_frame_pointers },
	{ "vunwind, warm", ".eh_frame", chain_eh, walk_warm },
	{ "vunwind, warm", "SFrame", chain_sframe, walk_warm },
	{ "libunwind's unw_backtrace", ".eh_frame", chain_eh, walk_libunwind },
	{ "vunwind, cold", ".eh_frame", chain_eh, walk_cold },
	{ "vunwind, cold", "SFrame", chain_sframe, walk_cold },
	{ "libgcc's _Unwind_Backtrace", ".eh_frame", chain_eh, walk_libgcc },
	{}
};

static noinline void time_row(struct row *row)
{
	chain_top = __builtin_frame_address(0);
	subject = row->walk;
	for (size_t i = 0; i < NR_DEPTHS; i++) {
		/* Eight frames are not the chain's. */
		row->chain(depths[i] - 8, at_bottom);
		if (nr_frames < (unsigned int)depths[i] - 8)
			errx(1, "%s found only %u of %d frames", row->name, nr_frames, depths[i]);
		if (!row->best[i] || ns_per_frame < row->best[i])
			row->best[i] = ns_per_frame;
	}
}

static void print_row(const struct row *row)
{
	printf("| %s | %s |", row->name, row->table);
	for (size_t i = 0; i < NR_DEPTHS; i++)
		printf(" %.1f |", row->best[i]);
	putchar('\n');
}

int main(void)
{
	void *libgcc = dlopen("libgcc_s.so.1", RTLD_NOW);

	if (!libgcc)
		errx(1, "%s", dlerror());
	libgcc_backtrace = dlsym(libgcc, "_Unwind_Backtrace");
	libgcc_get_ip = dlsym(libgcc, "_Unwind_GetIP");
	slot = process_slot(VUNWIND_DEFAULT_CACHE);

	/* The rows take turns, so that a slow spell of the machine hits them all. */
	for (int pass = 0; pass < PASSES; pass++) {
		for (struct row *row = rows; row->name; row++)
			time_row(row);
	}

	puts("| Unwinder, ns a frame | Table | 12 frames | 32 frames | 120 frames |");
	puts("|---|---|--:|--:|--:|");
	for (struct row *row = rows; row->name; row++)
		print_row(row);
	return 0;
}
