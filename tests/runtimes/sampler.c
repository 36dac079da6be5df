// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the place of libvunwind and of the kernel, so that an adapter can be tried
 * at many more instructions than a guest has time for. Linked with the adapters,
 * and preloaded. A timer's signal interrupts the thread that names itself
 * "measured", and the handler calls the callback as a walk would. libgcc steps
 * from native code into a JIT's, and the stack ends where it leaves that again.
 *
 * Each sample is a line in the file "samples": its status, its pc, and its frames,
 * innermost first, with tabs between them.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <vunwind.h>

/* From the end of one sample to the next. */
#define PERIOD_NS	30000

static vunwind_callback *callback;
static void *argument;
static struct unwind_upcall_range code;
static timer_t timer;
static int output;

static char frames[1 << 16];
static size_t frames_len;
static bool cut, guessed;

int vunwind_probe(void)
{
	return 0;
}

int vunwind_names_open(struct vunwind_names **names, const char *runtime, uint32_t max_names,
		       uint32_t flags)
{
	return 0;
}

int vunwind_register(vunwind_callback *new, void *arg, const struct unwind_upcall_range *ranges,
		     uint32_t nr_ranges)
{
	callback = new;
	argument = arg;
	if (nr_ranges)
		code = *ranges;
	return 1;
}

int vunwind_unregister(int id)
{
	return -ENOENT;
}

int vunwind_read(struct unwind_upcall_context *ctx, void *dst, uint64_t addr, size_t len)
{
	struct iovec to = { dst, len }, from = { (void *)addr, len };
	static pid_t self;

	self = self ?: getpid();
	return process_vm_readv(self, &to, 1, &from, 1, 0) == len ? 0 : -EFAULT;
}

int vunwind_emit_name(struct unwind_upcall_context *ctx, struct vunwind_names *names,
		      const char *name, size_t len)
{
	if (len + 1 > sizeof(frames) - frames_len) {
		cut = true;
		return -ENOSPC;
	}
	frames[frames_len++] = '\t';
	for (size_t i = 0; i < len; i++)
		frames[frames_len++] = (char)(name[i] == '\t' || name[i] == '\n' ? '?' : name[i]);
	return 0;
}

int vunwind_emit_gap(struct unwind_upcall_context *ctx)
{
	cut = true;
	return 0;
}

static int call(struct unwind_upcall_context *ctx, uint32_t event, uint32_t flags)
{
	int result;

	ctx->event = event;
	ctx->flags = flags;
	result = callback(ctx);
	guessed |= ctx->flags & UNWIND_UPCALL_FRAME_GUESSED;
	cut |= result == UNWIND_UPCALL_FAILED;
	return result;
}

static bool in_code(const struct unwind_upcall_context *ctx)
{
	return ctx->regs[UNWIND_UPCALL_X86_IP] - code.start < code.end - code.start;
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
	if (code.end && !in_code(ctx)) {
		_Unwind_Backtrace(stop_in_code, ctx);
		flags = 0;
	}
	for (; !cut && in_code(ctx); flags = 0)
		call(ctx, UNWIND_UPCALL_EVENT_CODE, flags);
}

static void arm(void)
{
	timer_settime(timer, 0, &(struct itimerspec) { .it_value.tv_nsec = PERIOD_NS }, NULL);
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
	static const int order[] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};
	struct unwind_upcall_context ctx = { .size = sizeof(ctx), .arg = (uintptr_t)argument };
	const greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	int saved = errno;

	for (int i = 0; i <= UNWIND_UPCALL_X86_IP; i++) {
		ctx.regs[i] = regs[order[i]];
		ctx.valid |= 1ULL << i;
	}
	frames_len = 0;
	cut = false;
	guessed = false;
	walk(&ctx);
	report(regs[REG_RIP]);
	arm();
	errno = saved;
}

static void start(void)
{
	struct sigaction action = { .sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF };

	event._sigev_un._tid = gettid();
	output = open("samples", O_WRONLY | O_CREAT | O_TRUNC, 0644);
	if (!callback || output < 0 || sigaction(SIGPROF, &action, NULL) ||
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
