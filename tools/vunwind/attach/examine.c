// SPDX-License-Identifier: GPL-2.0
/*
 * A read of another process may wait for ever, and what it gives may be made to
 * mislead. So the adapters run in a child, which has a time limit and may crash.
 * It leaves its findings in memory that is shared with it.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapters/core/adapter.h"
#include "attach/examine.h"
#include "attach/processes.h"
#include "attach/region.h"
#include "attach/remote.h"
#include "live/proc.h"

#define PATIENCE_MS	10000
/* For so long after its birth, a process may still be loading. */
#define YOUTH		(2 * NSEC_PER_SEC)
#define PRELOAD		"/libvunwind-preload.so"

/* In the child: what the adapter that is running describes. */
static struct finding *current;

void adapter_refuse(const struct adapter *adapter, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_vsnprintf(current->cause, sizeof(current->cause), format, args);
	va_end(args);
}

static size_t settings_room(void)
{
	size_t room = 0;

	for_each_adapter(each)
		room = MAX(room, (*each)->size);
	return (room + 15) & -16UL;
}

static size_t findings_size(void)
{
	return sizeof(struct findings) + UNWIND_UPCALL_MAX_RUNTIMES * settings_room();
}

static bool is_found(const struct findings *found, u64 key)
{
	for (u32 i = 0; i < found->nr; i++) {
		if (found->list[i].key == key)
			return true;
	}
	return false;
}

static void try_adapter(struct findings *found, const struct adapter *adapter,
			const struct object *object)
{
	u64 key = adapter_key(adapter, object);
	enum verdict verdict;

	if (!key || is_found(found, key) || found->nr == G_N_ELEMENTS(found->list))
		return;
	current = &found->list[found->nr];
	*current = (struct finding){ .adapter = adapter, .key = key };
	current->settings = (void *)(found + 1) + found->nr * settings_room();
	memset(current->settings, 0, adapter->size);

	verdict = adapter->describe(current->settings, object);
	current->settings->version[sizeof(current->settings->version) - 1] = '\0';
	current->state = verdict == DESCRIBED ? FOUND_READY :
			 verdict == REFUSED ? FOUND_REFUSED : FOUND_STARTING;
	found->nr += verdict != ABSENT;
}

static bool try_adapters(const struct object *object, void *found)
{
	for_each_adapter(each)
		try_adapter(found, *each, object);
	return false;
}

/* If it is stuck, it must hold neither our output nor an attachment. */
G_GNUC_NORETURN static void be_examiner(const struct examination *examination, int line)
{
	int memory = fcntl(examination->memory, F_DUPFD, STDERR_FILENO);

	if (dup2(line, STDIN_FILENO) < 0 || dup2(memory, STDOUT_FILENO) < 0)
		_exit(1);
	close_range(STDERR_FILENO, ~0U, 0);

	remote_start(examination->tid, STDOUT_FILENO, examination->maps);
	object_each(try_adapters, examination->found);
	_exit(write(STDIN_FILENO, "", 1) != 1);
}

/* Returns 0 or an errno. */
static int run_examiner(const struct examination *examination)
{
	struct pollfd done = { .events = POLLIN };
	int line[2], error = ETIMEDOUT;
	pid_t child;

	if (pipe2(line, O_CLOEXEC))
		return errno;
	child = fork();
	if (!child)
		be_examiner(examination, line[1]);
	if (child < 0)
		error = errno;
	close(line[1]);

	done.fd = line[0];
	if (child > 0 && poll(&done, 1, PATIENCE_MS) > 0) {
		waitpid(child, NULL, 0);
		error = done.revents & POLLIN ? 0 : EBADMSG;
	} else if (child > 0) {
		kill(child, SIGKILL);
	}
	close(line[0]);
	return error;
}

/* This process learns which servers are stuck, so that each is waited for only once. */
static void try_servers(const struct examination *examination)
{
	for (u32 i = 0; i < examination->maps->len; i++) {
		const struct map_line *line = &g_array_index(examination->maps, struct map_line, i);

		if (line->executable && line->inode)
			maps_stuck(examination->tid, line);
	}
}

bool has_preload(const GArray *maps)
{
	for (u32 i = 0; i < maps->len; i++) {
		if (strstr(g_array_index(maps, struct map_line, i).path, PRELOAD))
			return true;
	}
	return false;
}

/* An object that is not relocated yet looks wrong, and a preload may be about to register. */
static void settle(const struct examination *examination)
{
	struct running process;
	bool young = running_read(&process, examination->pid) && running_age(&process) < YOUTH;

	for (u32 i = 0; i < examination->found->nr; i++) {
		struct finding *finding = &examination->found->list[i];

		if (has_names(examination->maps, finding_frames(finding), false))
			finding->state = FOUND_ADAPTED;
		else if (young && (finding->state == FOUND_REFUSED || has_preload(examination->maps)))
			finding->state = FOUND_STARTING;
	}
}

static u64 breadth(const struct finding *finding)
{
	const struct settings *settings = finding->settings;
	u64 bytes = 0;

	for (u32 i = 0; i < MIN(settings->nr_ranges, SETTINGS_MAX_RANGES); i++)
		bytes += settings->ranges[i].end - settings->ranges[i].start;
	return bytes;
}

/* A runtime's ranges hide those of the ones that are registered after it. */
static int narrowest_first(const void *left, const void *right)
{
	return (breadth(left) > breadth(right)) - (breadth(left) < breadth(right));
}

static const char *trouble(int error)
{
	errno = error;
	switch (error) {
	case ENOENT:
	case ESRCH:
		errno = ESRCH;
		return "there is no such process, or it has no address space";
	case EPERM:
	case EACCES:
		errno = EACCES;
		return "no right to attach: become root, or if it is yours see kernel.yama.ptrace_scope";
	case ETIMEDOUT:
		return "its memory cannot be read in time";
	case EBADMSG:
		return "an adapter crashed on what is in its memory";
	default:
		return g_strerror(error);
	}
}

const char *examine(struct examination *examination, u32 pid)
{
	g_autofree char *path = NULL;
	int error;

	*examination = (struct examination){ .pid = pid, .tid = proc_living_thread(pid) };
	examination->found = mmap(NULL, findings_size(), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (examination->found == MAP_FAILED)
		fail_errno("cannot map memory");

	path = g_strdup_printf("/proc/%u/mem", examination->tid);
	examination->memory = open(path, O_RDONLY | O_CLOEXEC);
	if (examination->memory < 0)
		return trouble(errno);
	examination->maps = maps_read(examination->tid);
	if (!examination->maps->len)
		return trouble(proc_status(examination->tid, "VmSize") ? ETIMEDOUT : ESRCH);

	try_servers(examination);
	error = run_examiner(examination);
	if (error)
		return trouble(error);
	settle(examination);
	qsort(examination->found->list, examination->found->nr, sizeof(struct finding),
	      narrowest_first);
	return NULL;
}

void examination_end(struct examination *examination)
{
	if (examination->memory >= 0)
		close(examination->memory);
	if (examination->maps)
		g_array_unref(examination->maps);
	munmap(examination->found, findings_size());
}

const char *finding_title(const struct finding *finding)
{
	const char *version = finding->settings->version;

	return *version ? text_of(name_of(version)) : finding->adapter->name;
}

const char *finding_frames(const struct finding *finding)
{
	return adapter_frames(finding->adapter);
}
