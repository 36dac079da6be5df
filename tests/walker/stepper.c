// SPDX-License-Identifier: GPL-2.0
/*
 * Single-steps the program that it is linked or preloaded into, and compares
 * the walker with the truth at every instruction: cold, warm, and in a careful
 * walk, which tracks every register.
 *
 * The truth is kept from the calls that are executed. A frame is gone once sp
 * is above its return address. Where the walker calls a stack whole and it is
 * not the true one, libgcc is asked too: if it goes the same wrong way, the
 * tables say so, and the place is listed but not held against the walker.
 * Where the walker cuts a stack or guesses wrong, it matters whether libgcc
 * finds the true one.
 *
 * STEP_REPORT  the file to which the report is appended
 * STEP_LIMIT   how many instructions to check at most
 * STEP_COLD    check only every Nth instruction with a cold cache
 */
#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unwind.h>

#include "process.h"

#define TRAP_FLAG	0x100
#define MAX_DEPTH	UNWIND_UPCALL_DEFAULT_DEPTH
#define MAX_PLACES	256

/* From best to worst. */
enum verdict { WHOLE, DERIVED, GUESSED, BOTH_FAIL, CUT, MISGUESSED, AS_LIBGCC, WRONG, NR_VERDICTS };

static const char *const verdict_names[NR_VERDICTS] = {
	"whole", "derived", "guessed", "both_fail", "cut", "misguessed", "as_libgcc", "wrong",
};

struct call {
	u64 ret;
	u64 at;
};

struct stack {
	struct call calls[MAX_DEPTH];
	unsigned int depth;
};

static struct place {
	u64 pc;
	enum verdict verdict;
	unsigned long count;
} places[MAX_PLACES];

/* The truth has its outermost call first; libgcc's stack its innermost. */
static struct stack truth, libgcc;
static struct vunwind_slot *warm, *cold;
static unsigned long steps, limit, cold_period, counts[NR_VERDICTS], sframe_lookups;
static u64 last_pc, last_sp, last_ax;
static const char *report;
static volatile sig_atomic_t stopping;

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *unused)
{
	if (!_Unwind_GetIP(context) || libgcc.depth == MAX_DEPTH)
		return _URC_END_OF_STACK;
	libgcc.calls[libgcc.depth].ret = _Unwind_GetIP(context);
	libgcc.calls[libgcc.depth++].at = _Unwind_GetCFA(context) - 8;
	return _URC_NO_REASON;
}

static void ask_libgcc(void *unused)
{
	libgcc.depth = 0;
	_Unwind_Backtrace(collect, NULL);
}

/* Has libgcc walk, and returns which of its frames is the interrupted one. */
static unsigned int libgcc_interrupted(void)
{
	unsigned int first = 0;

	vunwind_try(warm, ask_libgcc, NULL);
	while (first < libgcc.depth && libgcc.calls[first].ret != last_pc)
		first++;
	return first;
}

static bool libgcc_is_right(void)
{
	unsigned int first = libgcc_interrupted(), i;

	if (libgcc.depth - first != truth.depth + 1)
		return false;
	for (i = 1; i <= truth.depth; i++)
		if (libgcc.calls[first + i].ret != truth.calls[truth.depth - i].ret)
			return false;
	return true;
}

/* Whether libgcc gives our frames too, up to and with the untrue one at @bad. */
static bool same_as_libgcc(const struct vunwind_slot *slot, unsigned int bad)
{
	unsigned int first = libgcc_interrupted(), i;

	if (bad == slot->nr)
		return libgcc.depth - first == slot->nr;
	for (i = 1; i <= bad; i++)
		if (first + i >= libgcc.depth || libgcc.calls[first + i].ret != slot->frames[i] + 1)
			return false;
	return bad;
}

static enum verdict judge(const struct vunwind_slot *slot, int reason)
{
	bool guessed = slot->status & UNWIND_UPCALL_MISC_GUESSED;
	bool derived = slot->status & UNWIND_UPCALL_MISC_DERIVED;
	unsigned int right = slot->frames[0] == last_pc;

	while (right && right < slot->nr && right <= truth.depth &&
	       slot->frames[right] == truth.calls[truth.depth - right].ret - 1)
		right++;
	if (reason != UNWIND_UPCALL_ROOT)
		return libgcc_is_right() ? CUT : BOTH_FAIL;
	if (right == slot->nr && right == truth.depth + 1)
		return guessed ? GUESSED : derived ? DERIVED : WHOLE;
	if (guessed)
		return libgcc_is_right() ? CUT : MISGUESSED;
	return same_as_libgcc(slot, right) ? AS_LIBGCC : WRONG;
}

static void tally(enum verdict verdict)
{
	struct place *place;

	counts[verdict]++;
	if (verdict <= DERIVED)
		return;
	for (place = places; place < places + MAX_PLACES; place++) {
		if (!place->count || (place->pc == last_pc && place->verdict == verdict)) {
			*place = (struct place){ last_pc, verdict, place->count + 1 };
			return;
		}
	}
}

static void set_regs(struct vunwind_slot *slot, const ucontext_t *context)
{
	static const int gregs[VUNWIND_NR_REGS] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};
	unsigned int i;

	for (i = 0; i < VUNWIND_NR_REGS; i++)
		slot->regs[i] = context->uc_mcontext.gregs[gregs[i]];
}

static void check(const ucontext_t *context)
{
	enum verdict verdict;

	set_regs(warm, context);
	verdict = judge(warm, process_walk(warm));
	verdict = vunwind_max(verdict, judge(warm, process_walk_carefully(warm)));

	if (steps % cold_period == 0) {
		set_regs(cold, context);
		cold->generation++;
		verdict = vunwind_max(verdict, judge(cold, process_walk(cold)));
		sframe_lookups += cold->sframe_lookups;
	}
	tally(verdict);
}

/* Brings the truth up to date with the instruction at last_pc. */
static void follow(u64 pc, u64 sp)
{
	u64 insn = last_pc;

	/* The instruction after a system call runs before the next trap. */
	if (insn && process_is_system_call((const u8 *)insn)) {
		if ((last_ax >= SYS_mmap && last_ax <= SYS_brk) || last_ax == SYS_mremap)
			warm->generation = process_refresh();
		insn += 2;
	}
	while (truth.depth && truth.calls[truth.depth - 1].at < sp)
		truth.depth--;
	if (insn && insn != pc && sp == last_sp - 8 && process_is_call((const u8 *)insn)) {
		if (truth.depth == MAX_DEPTH - 1)
			abort();
		truth.calls[truth.depth++] = (struct call){ vunwind_u64(sp), sp };
	}
}

static void on_step(int sig, siginfo_t *info, void *arg)
{
	ucontext_t *context = arg;
	greg_t *gregs = context->uc_mcontext.gregs;

	if (stopping || steps == limit) {
		gregs[REG_EFL] &= ~TRAP_FLAG;
		return;
	}
	follow(gregs[REG_RIP], gregs[REG_RSP]);
	/* A repeated string instruction traps once for each element. */
	if (last_pc == (u64)gregs[REG_RIP])
		return;
	last_pc = gregs[REG_RIP];
	last_sp = gregs[REG_RSP];
	last_ax = gregs[REG_RAX];
	check(context);
	steps++;
}

static unsigned long setting(const char *name, unsigned long otherwise)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 0) : otherwise;
}

/* Lookups are answered from a copy of the mappings, which would miss growth. */
static noinline void grow_stack(void)
{
	volatile char bytes[1 << 20];

	bytes[0] = 0;
	(void)bytes[0];
}

/* Sets TRAP_FLAG. */
__asm__(".text\n"
	"start_stepping:\n"
	"	.cfi_startproc\n"
	"	pushf\n"
	"	.cfi_adjust_cfa_offset 8\n"
	"	orl	$0x100, (%rsp)\n"
	"	popf\n"
	"	.cfi_adjust_cfa_offset -8\n"
	"	ret\n"
	"	.cfi_endproc\n");
__attribute__((visibility("hidden"))) void start_stepping(void);

static __attribute__((constructor)) void start(void)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };
	u64 here = (u64)__builtin_frame_address(0);

	report = getenv("STEP_REPORT");
	if (!report)
		errx(2, "STEP_REPORT is not set");
	limit = setting("STEP_LIMIT", ~0UL);
	cold_period = vunwind_max(setting("STEP_COLD", 1), 1);
	unsetenv("LD_PRELOAD");

	/* Only the calls that led here are taken on trust. */
	ask_libgcc(NULL);
	while (libgcc.depth && libgcc.calls[libgcc.depth - 1].at > here)
		truth.calls[truth.depth++] = libgcc.calls[--libgcc.depth];

	grow_stack();
	cold = process_slot(VUNWIND_DEFAULT_CACHE);
	warm = process_slot(VUNWIND_DEFAULT_CACHE);
	if (sigaction(SIGTRAP, &action, NULL))
		err(2, "sigaction");
	start_stepping();
	/* The first trap comes after that has returned, to here. */
	barrier();
}

static void print_place(FILE *out, const struct place *place)
{
	Dl_info info = {};

	if (!dladdr((void *)place->pc, &info))
		info.dli_fname = "program";
	fprintf(out, "place %s %lu %s %#llx\n", verdict_names[place->verdict], place->count,
		info.dli_fname, place->pc - (u64)info.dli_fbase);
}

static __attribute__((destructor)) void stop(void)
{
	unsigned int i;
	FILE *out;

	stopping = true;
	out = fopen(report, "a");
	if (!out)
		err(2, "%s", report);
	for (i = 0; i < MAX_PLACES && places[i].count; i++)
		print_place(out, &places[i]);
	for (i = 0; i < NR_VERDICTS; i++)
		fprintf(out, "count %s %lu\n", verdict_names[i], counts[i]);
	fprintf(out, "lookups sframe %lu\n", sframe_lookups);
	if (fclose(out))
		err(2, "%s", report);
}
