// SPDX-License-Identifier: GPL-2.0
/*
 * usage: tracer step|sample COUNT REPORT COMMAND...
 *
 * Runs the walker on a program that cannot host it, from outside, by ptrace.
 *
 * step    Single-steps the first thread for at most COUNT instructions, and compares each
 *         stack with the calls that were executed, as stepper.c does. REPORT gets a line for
 *         each instruction whose stack was not the true one, and then the totals.
 * sample  Stops a running thread each millisecond, at most COUNT times. REPORT gets a line
 *         for each stack: its status, and then its addresses.
 *
 * Both end with the program's mappings.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mirror.h"
#include "tracee.h"

#define MAX_DEPTH	UNWIND_UPCALL_DEFAULT_DEPTH
#define COLD_PERIOD	16

/* From best to worst. */
enum verdict { WHOLE, DERIVED, GUESSED, CUT, MISGUESSED, WRONG, NR_VERDICTS };

static const char *const verdict_names[NR_VERDICTS] = {
	"whole", "derived", "guessed", "cut", "misguessed", "wrong",
};

static struct call {
	u64 ret;
	u64 at;
} truth[MAX_DEPTH];

static unsigned int depth;
static struct vunwind_slot *warm, *cold;
static char maps[1 << 20];
static FILE *report;
static pid_t child;

static bool read_file(char *text, size_t size, const char *name, pid_t tid)
{
	ssize_t got = 0;
	size_t len = 0;
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", child, tid, name);
	fd = open(path, O_RDONLY);
	while (fd >= 0 && (got = read(fd, text + len, size - 1 - len)) > 0)
		len += got;
	if (fd >= 0)
		close(fd);
	if (len)
		text[len] = 0;
	return len;
}

static void open_child(pid_t tid)
{
	warm->generation = mirror_open(tid);
	read_file(maps, sizeof(maps), "maps", tid);
}

/* Leaves it stopped at its first instruction. */
static void launch(char **command)
{
	int status;

	child = fork();
	if (!child) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execvp(command[0], command);
		err(2, "%s", command[0]);
	}
	if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
		errx(2, "cannot trace %s", command[0]);
	tracee_get_regs(child, warm);
	warm->start_stack = warm->regs[VUNWIND_SP];
	cold->start_stack = warm->start_stack;
}

static enum verdict judge(const struct vunwind_slot *slot, int reason)
{
	bool guessed = slot->status & UNWIND_UPCALL_MISC_GUESSED;
	unsigned int right = 1;

	while (right < slot->nr && right <= depth &&
	       slot->frames[right] == truth[depth - right].ret - 1)
		right++;
	if (right < slot->nr || (reason == UNWIND_UPCALL_ROOT && right != depth + 1))
		return guessed ? MISGUESSED : WRONG;
	if (reason != UNWIND_UPCALL_ROOT)
		return CUT;
	return guessed ? GUESSED : slot->status & UNWIND_UPCALL_MISC_DERIVED ? DERIVED : WHOLE;
}

static enum verdict check(bool from_cold)
{
	enum verdict verdict = judge(warm, process_walk(warm));

	verdict = vunwind_max(verdict, judge(warm, process_walk_carefully(warm)));
	if (!from_cold)
		return verdict;
	memcpy(cold->regs, warm->regs, sizeof(cold->regs));
	cold->generation++;
	return vunwind_max(verdict, judge(cold, process_walk(cold)));
}

/* Brings the truth up to date with the instruction at @pc, which had this @sp. */
static void follow(u64 pc, u64 sp)
{
	enum tracee_insn insn = tracee_classify(ptrace(PTRACE_PEEKTEXT, child, pc, 0));
	u64 now = warm->regs[VUNWIND_SP];

	if (insn == TRACEE_SYSTEM_CALL)
		open_child(child);
	else
		mirror_update();
	while (depth && truth[depth - 1].at < now)
		depth--;
	if (insn == TRACEE_LINK_RETURN && depth && truth[depth - 1].at == now)
		depth--;
	if (insn != TRACEE_CALL || now != sp - VUNWIND_RA_SIZE)
		return;
	if (depth == MAX_DEPTH - 1)
		errx(2, "the stack is too deep");
	truth[depth].ret = VUNWIND_HAS_LINK ? warm->regs[VUNWIND_RA] :
					      (u64)ptrace(PTRACE_PEEKDATA, child, now, 0);
	truth[depth++].at = now;
}

/* Each returns the program's status, or -1 if it is still there. */
static int step(unsigned long limit)
{
	unsigned long counts[NR_VERDICTS] = {}, steps;
	int status = -1, i;

	open_child(child);
	for (steps = 0; steps < limit && status == -1; steps++) {
		u64 pc = warm->regs[VUNWIND_PC], sp = warm->regs[VUNWIND_SP];
		enum verdict verdict = check(steps % COLD_PERIOD == 0);

		counts[verdict]++;
		if (verdict > DERIVED)
			fprintf(report, "place %s %llx\n", verdict_names[verdict], pc);
		/* A repeated string instruction traps once for each element. */
		while (warm->regs[VUNWIND_PC] == pc && status == -1) {
			if (ptrace(PTRACE_SINGLESTEP, child, 0, 0) || waitpid(child, &i, 0) < 0)
				err(2, "PTRACE_SINGLESTEP");
			if (WIFSTOPPED(i) && WSTOPSIG(i) != SIGTRAP)
				errx(2, "the program got signal %d", WSTOPSIG(i));
			if (WIFSTOPPED(i))
				tracee_get_regs(child, warm);
			else
				status = i;
		}
		if (status == -1)
			follow(pc, sp);
	}
	for (i = 0; i < NR_VERDICTS; i++)
		fprintf(report, "count %s %lu\n", verdict_names[i], counts[i]);
	return status;
}

/* Another thread's exit can take this one and its memory away at any moment. */
static bool print_stack(pid_t tid)
{
	unsigned int i;

	if (!tracee_get_regs(tid, warm))
		return false;
	open_child(tid);
	process_walk(warm);
	if (!tracee_get_regs(tid, warm))
		return false;

	fprintf(report, "stack %x", warm->status);
	for (i = 0; i < warm->nr; i++)
		fprintf(report, " %llx", warm->frames[i]);
	fputc('\n', report);
	return true;
}

/* Returns false if the thread is not running, or has gone. *@ended is for the first thread. */
static bool sample_thread(pid_t tid, int *ended)
{
	bool sampled = false;
	char stat[512];
	int status;

	if (!read_file(stat, sizeof(stat), "stat", tid) || strrchr(stat, ')')[2] != 'R' ||
	    ptrace(PTRACE_SEIZE, tid, 0, 0))
		return false;
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	while (waitpid(tid, &status, __WALL) == tid) {
		if (!WIFSTOPPED(status)) {
			if (tid == child)
				*ended = status;
			break;
		}
		sampled = print_stack(tid);
		/* A signal may have come first. */
		if (!ptrace(PTRACE_DETACH, tid, 0, status >> 16 ? 0 : WSTOPSIG(status)))
			break;
	}
	return sampled;
}

static int sample(unsigned long limit)
{
	unsigned long count = 0;
	int status = -1;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", child);
	ptrace(PTRACE_DETACH, child, 0, 0);
	while (count < limit && status == -1 && !waitpid(child, &status, WNOHANG)) {
		DIR *threads = opendir(path);
		struct dirent *entry;

		while (threads && (entry = readdir(threads)))
			if (entry->d_name[0] != '.')
				count += sample_thread(strtol(entry->d_name, NULL, 10), &status);
		if (threads)
			closedir(threads);
		usleep(1000);
	}
	return status;
}

int main(int argc, char **argv)
{
	bool stepping = argc > 1 && !strcmp(argv[1], "step");
	int status;

	if (argc < 5 || (!stepping && strcmp(argv[1], "sample") != 0))
		errx(2, "usage: tracer step|sample COUNT REPORT COMMAND...");
	report = fopen(argv[3], "we");
	if (!report)
		err(2, "%s", argv[3]);
	cold = process_slot(VUNWIND_DEFAULT_CACHE);
	warm = process_slot(VUNWIND_DEFAULT_CACHE);

	launch(argv + 4);
	status = (stepping ? step : sample)(strtoul(argv[2], NULL, 0));
	if (status == -1)
		kill(child, SIGKILL);
	fputs(maps, report);
	if (fclose(report))
		err(2, "%s", argv[3]);
	if (status > 0)
		errx(1, "%s ended with status %#x", argv[4], status);
	return 0;
}
