// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "record/perf.h"
#include "symbols/build-id.h"
#include "vunwind.h"

#define LOG		"log"
#define CGROUP_ROOT	"/sys/fs/cgroup/"
/* In KiB. Only root may lock more than perf's default. */
#define MIN_BUFFER	512
#define MAX_BUFFER	8192
#define ALL_BUFFERS	131072

static char *find_perf(void)
{
	char *path = getenv("VUNWIND_PERF") ?: installed("libexec/vunwind/bin/perf");

	return getenv("VUNWIND_PERF") || !access(path, F_OK) ? path : installed("bin/perf");
}

/* A switch happens in the kernel. Where that is barred, perf would quietly record none. */
static void check_switches(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.disabled = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0)
		close(fd);
	else if (errno == EACCES)
		fail("to see threads wait, become root or set kernel.perf_event_paranoid to 1");
}

G_GNUC_PRINTF(2, 3) static void add(GPtrArray *words, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	g_ptr_array_add(words, g_strdup_vprintf(fmt, args));
	va_end(args);
}

static void add_events(GPtrArray *words, const struct options *options)
{
	add(words, "--call-graph=upcall,%u", options->depth);
	add(words, "--freq=%u", options->frequency);

	/* This clock only tells a thread that never stops from one that never runs. */
	if (options->mode == MODE_OFF_CPU)
		add(words, "--event=cpu-clock/freq=19,call-graph=no,name=running/I");
	else
		add(words, "--event=%s", options->event ?: "cpu-clock/name=cpu-clock/I");

	if (options->mode == MODE_WALL || options->mode == MODE_OFF_CPU) {
		check_switches();
		add(words, "--event=context-switches/period=1,name=" OFF_CPU_EVENT "/");
		add(words, "--switch-events");
		/* A merged recording has each wait's length there. */
		add(words, "--period");
	}
}

const char *cgroup_from_root(const char *path)
{
	return g_str_has_prefix(path, CGROUP_ROOT) ? path + strlen(CGROUP_ROOT) - 1 : path;
}

static void add_target(GPtrArray *words, const struct options *options, pid_t command)
{
	const char *cgroup = options->cgroup;

	if (options->all || cgroup)
		add(words, "--all-cpus");
	else if (options->pids)
		add(words, "--pid=%s", options->pids);
	else
		add(words, "--pid=%d", command);

	if (cgroup)
		add(words, "--cgroup=%s", cgroup_from_root(cgroup));
}

static void add_buffer(GPtrArray *words, const struct options *options)
{
	long size = MAX_BUFFER;

	while (size > MIN_BUFFER && size * sysconf(_SC_NPROCESSORS_ONLN) > ALL_BUFFERS)
		size /= 2;
	if (options->buffer)
		add(words, "--mmap-pages=%s", options->buffer);
	else if (!geteuid())
		add(words, "--mmap-pages=%ldK", size);
}

G_GNUC_NORETURN static void become_perf(GPtrArray *words, int line, const char *folder)
{
	int log = open(g_build_filename(folder, LOG, NULL), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	/* Ctrl-C is for the command. perf stops when it is told to, or when we are gone. */
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM, 0, 0, 0);

	add(words, "--control=fd:%d,%d", dup(line), dup(line));
	g_ptr_array_add(words, NULL);
	if (dup2(nothing, STDIN_FILENO) >= 0 && dup2(log, STDOUT_FILENO) >= 0 &&
	    dup2(log, STDERR_FILENO) >= 0)
		execv(words->pdata[0], (char **)words->pdata);
	warn("cannot run %s", (char *)words->pdata[0]);
	_exit(EXIT_TROUBLE);
}

/* perf's own summary is in brackets. Ours takes its place. */
static void show_log(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, LOG, NULL), *text = NULL;
	g_auto(GStrv) lines = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return;
	lines = g_strsplit(text, "\n", 0);
	for (char **line = lines; *line; line++) {
		if (**line && !g_str_has_prefix(*line, "[ perf record"))
			fprintf(stderr, "perf: %s\n", text_of(name_of(*line)));
	}
}

static bool tell(const struct child *perf, const char *order)
{
	char reply[8];

	return send(perf->line, order, strlen(order), MSG_NOSIGNAL) > 0 &&
	       read(perf->line, reply, sizeof(reply)) > 0;
}

void perf_start(struct child *perf, const struct options *options, pid_t command,
		const char *folder)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	int line;

	add(words, "%s", find_perf());
	add(words, "--buildid-dir");
	add(words, "%s", build_id_cache());
	add(words, "record");
	add(words, "--output=%s/" PERF_DATA, folder);
	add(words, "--no-bpf-event");
	/* Or perf 7.3 would keep no copy of the vDSO. */
	add(words, "--no-buildid-mmap");
	/* After half a second, perf would go on without the rest of a process's names. */
	add(words, "--proc-map-timeout=%d", G_MAXINT);
	/* So that we can tell when it began and ended, in its own terms. */
	add(words, "--clockid=monotonic");
	add_events(words, options);
	add_target(words, options, command);
	add_buffer(words, options);

	line = child_fork(perf);
	if (line >= 0)
		become_perf(words, line, folder);
	/* It answers from its main loop. */
	if (!tell(perf, "ping\n") && !perf_stop(perf, folder))
		fail("perf could not start recording");
}

bool perf_stop(struct child *perf, const char *folder)
{
	tell(perf, "stop\n");
	while (!child_poll(perf))
		wait_for_signal(&(struct child){}, NSEC_PER_SEC);
	show_log(folder);
	return !perf->status;
}
