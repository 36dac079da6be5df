// SPDX-License-Identifier: GPL-2.0
/*
 * All threads are asked before any frame is named, so that their stacks are of
 * nearly one moment. The mappings are read before and after.
 */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "live/maps.h"
#include "live/proc.h"
#include "live/snapshot.h"

/* A thread that moves this often while it is asked is taken for running. */
#define MAX_TRIES	3

/* What is known of a thread before its frames have names. */
struct glimpse {
	struct sighting sighting;
	/* The texts of its files in /proc. The second is NULL unless we are root. */
	char *syscall, *kernel;
	u64 *frames;
	struct unwind_upcall_stack stack;
	int error;
};

static const char *state_name(char letter)
{
	static const char *const names[128] = {
		['R'] = "running", ['S'] = "sleeping", ['D'] = "uninterruptible",
		['T'] = "stopped", ['t'] = "traced", ['Z'] = "zombie", ['I'] = "idle",
		['P'] = "parked",
	};

	return names[letter & 127];
}

static GQuark call_name(const struct glimpse *glimpse)
{
	static const char *const names[] = {
#include "syscalls.inc"
	};
	bool native = UNWIND_UPCALL_MISC_REASON(glimpse->stack.status) != UNWIND_UPCALL_COMPAT;
	unsigned long nr;

	if (!glimpse->syscall || !g_ascii_isdigit(*glimpse->syscall) || glimpse->error == ESRCH)
		return 0;
	nr = strtoul(glimpse->syscall, NULL, 10);
	if (native && nr < G_N_ELEMENTS(names) && names[nr])
		return name_of(names[nr]);
	return name_printf("syscall_%lu", nr);
}

/* TID (NAME) STATE ... Returns false if the thread has gone. */
static bool read_state(struct sighting *sighting)
{
	g_autofree char *stat = proc_read(sighting->tid, "stat");
	char *first = stat ? strchr(stat, '(') : NULL, *last = stat ? strrchr(stat, ')') : NULL;

	if (!first || !last || !last[1] || !state_name(last[2]))
		return false;
	*last = '\0';
	sighting->name = name_of(first + 1);
	sighting->state = name_of(state_name(last[2]));
	return true;
}

/* Returns 0 or an errno. The frames last until the next call. */
static int ask(u32 tid, struct unwind_upcall_stack *stack)
{
	static u64 frames[UNWIND_UPCALL_MAX_DEPTH + 1];

	*stack = (struct unwind_upcall_stack){
		.size = sizeof(*stack),
		.tid = tid,
		.max_frames = G_N_ELEMENTS(frames),
		.frames = (uintptr_t)frames,
	};
	if (!prctl(PR_UNWIND_UPCALL, (unsigned long)UNWIND_UPCALL_THREAD_STACK, stack, 0UL, 0UL))
		return 0;
	stack->nr = 0;
	return errno;
}

static void forget_kernel(struct glimpse *glimpse)
{
	g_clear_pointer(&glimpse->syscall, g_free);
	g_clear_pointer(&glimpse->kernel, g_free);
}

/* Returns whether the kernel's part and the user's are of one sleep. */
static bool ask_both(struct glimpse *glimpse)
{
	u32 tid = glimpse->sighting.tid;
	g_autofree char *again = NULL;

	forget_kernel(glimpse);
	glimpse->syscall = proc_read(tid, "syscall");
	glimpse->kernel = proc_read(tid, "stack");
	glimpse->error = ask(tid, &glimpse->stack);
	if (!glimpse->stack.nr)
		return true;

	/* It has the arguments, sp and pc too. */
	again = proc_read(tid, "syscall");
	return (glimpse->stack.state & UNWIND_UPCALL_STACK_STOOD_IN) &&
	       !g_strcmp0(again, glimpse->syscall) && g_strcmp0(again, "running\n");
}

static bool look_at(struct glimpse *glimpse)
{
	GQuark running = name_of(state_name('R'));

	for (int tries = 1;; tries++) {
		if (!read_state(&glimpse->sighting)) {
			forget_kernel(glimpse);
			return false;
		}
		if (ask_both(glimpse))
			break;
		if (glimpse->sighting.state == running || tries == MAX_TRIES) {
			glimpse->sighting.state = running;
			forget_kernel(glimpse);
			break;
		}
	}
	glimpse->frames = g_memdup2((void *)(uintptr_t)glimpse->stack.frames,
				    glimpse->stack.nr * sizeof(u64));
	return true;
}

/* Each line is "[<0>] NAME+0x1/0x2", and the innermost comes first. */
static u32 call_kernel_text(struct profile *profile, u32 node, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);

	for (u32 i = g_strv_length(lines); i--;) {
		struct function function = { 0, name_of(KERNEL_PATH), KIND_KERNEL };
		char *name = strchr(lines[i], ' ');

		if (!name)
			continue;
		*strchrnul(name, '+') = '\0';
		function.name = name_of(name + 1);
		node = profile_call(profile, node, profile_frame(profile, function, 0, 0));
	}
	return node;
}

/* @sample has the mappings. */
static struct sighting name_frames(struct glimpse *glimpse, struct sample sample,
				   struct namer *namer)
{
	struct sighting sighting = glimpse->sighting;

	if (!glimpse->error) {
		set_user_frames(&sample, (struct addresses){ glimpse->frames, glimpse->stack.nr },
				glimpse->stack.status);
	} else if (glimpse->error != ESRCH) {
		warnx("no user stack for thread %u: %s", sighting.tid, strerror(glimpse->error));
		sample.reason = REASON_UNDELIVERED;
	}
	sighting.call = call_name(glimpse);
	sighting.outcome = outcome_of(&sample);
	sighting.node = call_kernel_text(namer->profile, call_user_stack(namer, &sample),
					 glimpse->kernel);
	forget_kernel(glimpse);
	g_free(glimpse->frames);
	return sighting;
}

bool snapshot_allowed(u32 pid)
{
	struct unwind_upcall_stack stack;
	u32 tid = proc_living_thread(pid);

	if (!proc_status(pid, "Tgid")) {
		warnx("there is no process %u", pid);
		return false;
	}
	switch (ask(tid, &stack)) {
	case EINVAL:
		fail("this kernel gives no stacks on request: see 'vunwind check'");
	case EOPNOTSUPP:
		fail("upcalls are switched off: set kernel.perf_event_upcall=1");
	case EACCES:
	case EPERM:
		warnx("no right to attach to process %u: become root, or if it is yours %s", pid,
		      "see kernel.yama.ptrace_scope");
		return false;
	}
	return true;
}

bool snapshot_take(struct snapshot *snapshot, u32 pid, struct namer *namer)
{
	g_autoptr(GArray) glimpses = g_array_new(false, false, sizeof(struct glimpse));
	struct process before = { .space = maps_space(proc_living_thread(pid), NULL) };
	g_autoptr(GArray) tids = proc_threads(pid);
	struct sample sample = { .process = &before };

	for (u32 i = 0; i < tids->len; i++) {
		struct glimpse glimpse = { .sighting.tid = g_array_index(tids, u32, i) };

		if (look_at(&glimpse))
			g_array_append_val(glimpses, glimpse);
	}
	sample.space = maps_space(proc_living_thread(pid), before.space);

	snapshot->threads = g_array_new(false, false, sizeof(struct sighting));
	for (u32 i = 0; i < glimpses->len; i++) {
		struct sighting sighting = name_frames(&g_array_index(glimpses, struct glimpse, i),
						       sample, namer);

		g_array_append_val(snapshot->threads, sighting);
	}
	space_put(sample.space);
	space_put(before.space);

	if (!glimpses->len) {
		warnx("process %u has ended", pid);
		return false;
	}
	snapshot->pid = g_array_index(snapshot->threads, struct sighting, 0).tid;
	snapshot->name = g_array_index(snapshot->threads, struct sighting, 0).name;
	return true;
}
