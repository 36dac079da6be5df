// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/proc.h"
#include "vunwind.h"

#define PATIENCE_MS	2000

noinline char *proc_read(u32 tid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/%s", tid, tid, name);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

u32 proc_status(u32 tid, const char *key)
{
	g_autofree char *status = proc_read(tid, "status");
	g_autofree char *start = g_strdup_printf("\n%s:\t", key);
	const char *line = status ? strstr(status, start) : NULL;

	return line ? strtoul(memrchr(line, '\t', 1 + strcspn(line + 1, "\n")), NULL, 10) : 0;
}

static bool parse_pid(const char *word, u32 *pid)
{
	guint64 number = 0;

	g_ascii_string_to_unsigned(word, 10, 1, G_MAXINT, &number, NULL);
	*pid = number;
	return number;
}

GArray *proc_parse_pids(char **words)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *pids = g_array_new(false, false, sizeof(u32));
	g_autofree char *line = g_strjoinv(" ", words);
	/* As pidof, pgrep and perf -p have them. */
	g_auto(GStrv) each = g_strsplit_set(line, ", \t\r\n", 0);
	u32 pid;

	for (char **word = each; *word; word++) {
		if (!**word)
			continue;
		if (!parse_pid(*word, &pid))
			errx(EXIT_USAGE, "'%s' is no process id", text_of(name_of(*word)));
		pid = proc_status(pid, "Tgid") ?: pid;
		if (g_hash_table_add(seen, GUINT_TO_POINTER(pid)))
			g_array_append_val(pids, pid);
	}
	if (!pids->len)
		errx(EXIT_USAGE, "give the id of a process");
	return pids;
}

GArray *proc_threads(u32 pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	GArray *tids = g_array_new(false, false, sizeof(u32));
	const char *name;
	u32 tid;

	while (folder && (name = g_dir_read_name(folder))) {
		if (parse_pid(name, &tid))
			g_array_append_val(tids, tid);
	}
	return tids;
}

static bool has_memory(u32 tid)
{
	g_autofree char *sizes = proc_read(tid, "statm");

	return sizes && *sizes != '0';
}

u32 proc_living_thread(u32 pid)
{
	g_autoptr(GArray) tids = has_memory(pid) ? NULL : proc_threads(pid);

	for (u32 i = 0; tids && i < tids->len; i++) {
		if (has_memory(g_array_index(tids, u32, i)))
			return g_array_index(tids, u32, i);
	}
	return pid;
}

/* A file server that is stuck may hold its client beyond SIGKILL, so a child goes ahead. */
G_GNUC_NORETURN static void try_path(const char *path, int line)
{
	struct statfs about;
	char byte;
	int fd;

	/* It must not keep the reader of our output waiting. */
	dup2(line, STDIN_FILENO);
	close_range(STDOUT_FILENO, ~0U, 0);

	fd = statfs(path, &about) ? -1 : open_regular(path);
	_exit(fd < 0 || read(fd, &byte, 1) < 0);
}

bool answers_in_time(const char *path)
{
	struct pollfd ended = {};
	int line[2];
	pid_t child;

	child = pipe(line) ? -1 : fork();
	if (child < 0)
		fail_errno("cannot start a process");
	if (!child)
		try_path(path, line[1]);

	close(line[1]);
	ended.fd = line[0];
	if (poll(&ended, 1, PATIENCE_MS) > 0)
		waitpid(child, NULL, 0);
	else
		kill(child, SIGKILL);
	close(line[0]);
	return ended.revents;
}
