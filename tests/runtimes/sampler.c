// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the place of the kernel, so that an adapter can be tried at many more
 * instructions than a guest has time for. Linked with the adapters, and preloaded.
 * A timer's signal interrupts the thread that names itself "measured", or with
 * $SAMPLE_AT_ONCE the one that registers, and the handler calls the callback as a
 * walk would. libgcc steps from native code into a JIT's, and the stack ends where
 * it leaves that again. With $SAMPLE_NATIVE, libgcc steps every frame instead, and
 * native ones are listed too. The table of names is libvunwind's, in anonymous memory.
 *
 * Each sample is a line in the file "samples": its status, its pc, and its frames,
 * innermost first, with tabs between them. A frame is its name, its file and its
 * line or 0, with unit separators between them.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include "../../libvunwind/names.h"

/* From the end of one sample to the next, unless SAMPLE_PERIOD_NS says otherwise. */
#define PERIOD_NS	30000
/* No runtime has a use for this one. PHP takes SIGPROF. */
#define SAMPLE_SIGNAL	SIGSTKFLT
#define MAX_NAMES	(1 << 20)
#define MAX_NATIVE	1024
#define NR_REGS		(UNWIND_UPCALL_X86_IP + 1)
/* rbx, rbp and r12 to r15. */
#define CALLEE_SAVED	0xf048

static const int signal_regs[NR_REGS] = {
	REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
	REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
};

static vunwind_callback *callback;
static void *argument;
static uint64_t kept;
static const struct unwind_upcall_range *code;
static uint32_t nr_code;
static struct vunwind_names *table;
static timer_t timer;
static int output;

static char frames[1 << 16];
static size_t frames_len;
static bool cut, guessed, rooted, with_native;

/* From the interrupted frame outwards. The pc after the root's is 0. */
static uint64_t native[MAX_NATIVE][NR_REGS];
static int nr_native;

static void start(void);

int vunwind_probe(void)
{
	return 0;
}

static void *map_zeros(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	return memory;
}

int vunwind_names_open(struct vunwind_names **names, const char *runtime, uint32_t max_names,
		       uint32_t flags)
{
	struct vunwind_names *new = map_zeros(sizeof(*new));

	new->path[0] = '/';
	vunwind_names_lay_out(new, MAX_NAMES);
	vunwind_names_set_index(new, map_zeros(vunwind_names_index_size(new)));
	new->header = map_zeros(new->size);
	new->text = (char *)new->header + NAMES_TEXT;
	table = new;
	*names = new;
	return vunwind_names_format(new, new->header);
}

int vunwind_register(vunwind_callback *new, void *arg, const struct unwind_upcall_range *ranges,
		     uint32_t nr_ranges)
{
	callback = new;
	argument = arg;
	code = ranges;
	nr_code = nr_ranges;
	if (getenv("SAMPLE_AT_ONCE"))
		start();
	return 1;
}

int vunwind_unregister(int id)
{
	return -ENOENT;
}

static int read_memory(struct unwind_upcall_context *ctx, void *dst, uint64_t addr, uint64_t len)
{
	struct iovec to = { dst, len }, from = { (void *)addr, len };
	static pid_t self;

	self = self ?: getpid();
	return process_vm_readv(self, &to, 1, &from, 1, 0) == len ? 0 : -EFAULT;
}

/* One thread adds the symbols, so they are sorted. */
static const Elf64_Sym *symbol_at(uint64_t value)
{
	const Elf64_Sym *symbols = (void *)table->header + table->symtab;
	size_t low = 0, high = table->header->sections[SEC_SYMTAB].sh_size / sizeof(*symbols);

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].st_value <= value)
			low = middle;
		else
			high = middle;
	}
	return value - symbols[low].st_value < symbols[low].st_size ? &symbols[low] : NULL;
}

static const char *native_name(uint64_t address)
{
	static struct { uint64_t address; const char *name; } known[1 << 14];
	size_t at = address % (1 << 14);
	Dl_info info;

	if (known[at].address != address) {
		known[at].address = address;
		known[at].name = dladdr((void *)address, &info) ? info.dli_sname : NULL;
	}
	return known[at].name ?: "[unknown]";
}

static int print_frame(char *out, size_t room, uint64_t address)
{
	uint64_t value = address - (uintptr_t)table->header, line;
	const Elf64_Sym *symbol = symbol_at(value);
	const char *name;
	char *file;

	if (!symbol && with_native)
		return snprintf(out, room, "\t%s\x1f\x1f%d", native_name(address), 0);
	if (!symbol)
		return snprintf(out, room, "\t%#lx\x1f\x1f%d", address, 0);
	name = (char *)table->header + table->strtab + symbol->st_name;
	line = strtoul(name + strlen(name) + 1, &file, 10);
	value -= symbol->st_value;
	return snprintf(out, room, "\t%s\x1f%s\x1f%lu", name, *file ? file + 1 : "",
			value < NAMES_BARE_SIZE ? 0 : line + value - NAMES_BARE_SIZE);
}

static int emit(struct unwind_upcall_context *ctx, uint64_t address)
{
	size_t room = sizeof(frames) - frames_len;
	size_t len = print_frame(frames + frames_len, room, address);

	if (len >= room) {
		cut = true;
		return -ENOSPC;
	}
	frames_len += len;
	return 0;
}

static int gap(struct unwind_upcall_context *ctx, uint32_t reason)
{
	cut = true;
	return 0;
}

static int call(struct unwind_upcall_context *ctx, uint32_t event, uint32_t flags)
{
	size_t before = frames_len;
	int result;

	ctx->event = event;
	ctx->flags = flags;
	result = callback(ctx);
	if (result == UNWIND_UPCALL_DECLINED)
		frames_len = before;
	guessed |= ctx->flags & UNWIND_UPCALL_FRAME_GUESSED;
	cut |= result == UNWIND_UPCALL_FAILED;
	rooted |= result == UNWIND_UPCALL_OUTERMOST;
	return result;
}

/* Also tells the callback which range it is. */
static bool in_code(struct unwind_upcall_context *ctx)
{
	uint64_t pc = ctx->regs[UNWIND_UPCALL_X86_IP];

	for (ctx->range = 0; ctx->range < nr_code; ctx->range++) {
		if (pc >= code[ctx->range].start && pc < code[ctx->range].end)
			return true;
	}
	return false;
}

static _Unwind_Reason_Code stop_in_code(struct _Unwind_Context *frame, void *arg)
{
	struct unwind_upcall_context *ctx = arg;

	ctx->regs[UNWIND_UPCALL_X86_IP] = _Unwind_GetIP(frame);
	if (!in_code(ctx))
		return _URC_NO_REASON;
	ctx->regs[UNWIND_UPCALL_X86_SP] = _Unwind_GetCFA(frame);
	ctx->regs[UNWIND_UPCALL_X86_BP] = _Unwind_GetGR(frame, UNWIND_UPCALL_X86_BP);
	return _URC_END_OF_STACK;
}

static void walk(struct unwind_upcall_context *ctx)
{
	uint32_t flags = UNWIND_UPCALL_FRAME_EXACT_PC;

	call(ctx, UNWIND_UPCALL_EVENT_BEGIN, 0);
	for (; !cut && ctx->anchor; flags = 0)
		call(ctx, UNWIND_UPCALL_EVENT_ANCHOR, flags);
	if (nr_code && !in_code(ctx)) {
		_Unwind_Backtrace(stop_in_code, ctx);
		flags = 0;
	}
	while (!cut && in_code(ctx) &&
	       call(ctx, UNWIND_UPCALL_EVENT_CODE, flags) == UNWIND_UPCALL_STEPPED)
		flags = ctx->flags & UNWIND_UPCALL_FRAME_STEP_EXACT ? UNWIND_UPCALL_FRAME_EXACT_PC : 0;
}

static _Unwind_Reason_Code note_native(struct _Unwind_Context *frame, void *unused)
{
	uint64_t *regs = native[nr_native];
	int interrupted;

	regs[UNWIND_UPCALL_X86_IP] = _Unwind_GetIPInfo(frame, &interrupted);
	if (!nr_native && !interrupted)
		return _URC_NO_REASON;
	regs[UNWIND_UPCALL_X86_SP] = _Unwind_GetCFA(frame);
	for (int i = 0; i < NR_REGS; i++) {
		if (CALLEE_SAVED >> i & 1)
			regs[i] = _Unwind_GetGR(frame, i);
	}
	return ++nr_native < MAX_NATIVE ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static sigjmp_buf unwinding;

static void give_up(int number)
{
	siglongjmp(unwinding, 1);
}

/* libgcc faults where a table is wrong, as that of GHC's StgRun() is. */
static void list_native(void)
{
	struct sigaction guard = { .sa_handler = give_up, .sa_flags = SA_NODEFER }, old;

	nr_native = 0;
	sigaction(SIGSEGV, &guard, &old);
	if (!sigsetjmp(unwinding, 0))
		_Unwind_Backtrace(note_native, NULL);
	sigaction(SIGSEGV, &old, NULL);
}

/* Offers a native frame as the vDSO does. Returns whether the callback has stepped it. */
static bool visit(struct unwind_upcall_context *ctx, int index, bool exact)
{
	uint32_t flags = exact ? UNWIND_UPCALL_FRAME_EXACT_PC : 0;
	uint64_t sp = native[index][UNWIND_UPCALL_X86_SP], shown;
	size_t start, end;
	bool has_code;

	if (index) {
		memcpy(ctx->regs, native[index], sizeof(native[index]));
		ctx->valid = CALLEE_SAVED | 1 << UNWIND_UPCALL_X86_SP | 1 << UNWIND_UPCALL_X86_IP;
	}
	ctx->cfa = index + 1 < nr_native ? native[index + 1][UNWIND_UPCALL_X86_SP] : 0;
	shown = ctx->regs[UNWIND_UPCALL_X86_IP] - !exact;
	start = frames_len;
	emit(ctx, shown);
	end = frames_len;

	ctx->regs[UNWIND_UPCALL_X86_IP] -= !exact;
	has_code = in_code(ctx);
	ctx->regs[UNWIND_UPCALL_X86_IP] += !exact;
	if (has_code && call(ctx, UNWIND_UPCALL_EVENT_CODE, flags) == UNWIND_UPCALL_STEPPED) {
		/* The callback's frames stand in its place. */
		memmove(frames + start, frames + end, frames_len - end);
		frames_len -= end - start;
		return true;
	}
	while (!cut && ctx->anchor >= sp && ctx->anchor < ctx->cfa) {
		ctx->anchor = 0;
		if (call(ctx, UNWIND_UPCALL_EVENT_ANCHOR, flags) == UNWIND_UPCALL_STEPPED)
			return true;
	}
	return false;
}

/* libgcc starts from the signal's context, which is how it goes on after a callback's step. */
static void walk_native(struct unwind_upcall_context *ctx, greg_t *context)
{
	bool exact = true, stepped = true;
	gregset_t saved;

	memcpy(saved, context, sizeof(saved));
	call(ctx, UNWIND_UPCALL_EVENT_BEGIN, UNWIND_UPCALL_FRAME_EXACT_PC);
	rooted = false;
	while (stepped && !cut) {
		for (int i = 0; i < NR_REGS; i++)
			context[signal_regs[i]] = ctx->regs[i];
		context[REG_RIP] -= !exact;
		list_native();

		stepped = false;
		for (int i = 0; !stepped && !cut && !rooted && i < nr_native; i++) {
			if (native[i][UNWIND_UPCALL_X86_IP])
				stepped = visit(ctx, i, exact && !i);
		}
		exact = ctx->flags & UNWIND_UPCALL_FRAME_STEP_EXACT;
	}
	memcpy(context, saved, sizeof(saved));
	rooted |= nr_native && !native[nr_native - 1][UNWIND_UPCALL_X86_IP];
	cut |= !rooted || ctx->anchor;
}

static long period = PERIOD_NS;

static void arm(void)
{
	timer_settime(timer, 0, &(struct itimerspec) { .it_value.tv_nsec = period }, NULL);
}

static void report(uint64_t pc)
{
	const char *status = guessed ? "guessed" : "whole";
	char head[64];
	struct iovec line[] = {
		{ head, snprintf(head, sizeof(head), "%s\t%lx", cut ? "cut" : status, pc) },
		{ frames, frames_len },
		{ "\n", 1 },
	};

	if ((frames_len || cut) && writev(output, line, 3) < 0)
		abort();
}

static void sample(int number, siginfo_t *info, void *context)
{
	struct unwind_upcall_context ctx = {
		.size	= sizeof(ctx),
		.arg	= (uintptr_t)argument,
		.read	= (uintptr_t)read_memory,
		.emit	= (uintptr_t)emit,
		.gap	= (uintptr_t)gap,
		.kept	= kept,
	};
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	int saved = errno;

	for (int i = 0; i <= UNWIND_UPCALL_X86_IP; i++) {
		ctx.regs[i] = regs[signal_regs[i]];
		ctx.valid |= 1ULL << i;
	}
	frames_len = 0;
	cut = false;
	guessed = false;
	if (with_native)
		walk_native(&ctx, regs);
	else
		walk(&ctx);
	kept = ctx.kept;
	report(regs[REG_RIP]);
	arm();
	errno = saved;
}

static void start(void)
{
	struct sigaction action = { .sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL };
	const char *wanted = getenv("SAMPLE_PERIOD_NS");

	period = wanted ? strtol(wanted, NULL, 10) : period;
	with_native = getenv("SAMPLE_NATIVE");
	event._sigev_un._tid = gettid();
	output = open("samples", O_WRONLY | O_CREAT | O_TRUNC, 0644);
	if (!callback || output < 0 || sigaction(SAMPLE_SIGNAL, &action, NULL) ||
	    timer_create(CLOCK_MONOTONIC, &event, &timer))
		abort();
	arm();
}

int pthread_setname_np(pthread_t thread, const char *name)
{
	if (!strcmp(name, "measured"))
		start();
	else if (!strcmp(name, "done"))
		timer_delete(timer);
	return 0;
}
