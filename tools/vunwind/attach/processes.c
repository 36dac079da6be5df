// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "attach/processes.h"
#include "live/proc.h"

#define PF_KTHREAD	0x00200000

/* The fields of /proc/PID/stat, as proc(5) counts them. */
enum { STAT_STATE = 3, STAT_PPID, STAT_FLAGS = 9, STAT_STARTTIME = 22, STAT_STARTSTACK = 28 };

static u64 field(char **fields, int number)
{
	return strtoull(fields[number - STAT_STATE], NULL, 10);
}

bool running_read(struct running *process, u32 pid)
{
	g_autofree char *stat = proc_read(pid, "stat");
	const char *name_end = stat ? strrchr(stat, ')') : NULL;
	g_auto(GStrv) fields = g_strsplit(name_end && name_end[1] ? name_end + 2 : "", " ", 0);

	if (g_strv_length(fields) <= STAT_STARTSTACK - STAT_STATE ||
	    field(fields, STAT_FLAGS) & PF_KTHREAD)
		return false;
	*process = (struct running){
		.pid = pid,
		.parent = field(fields, STAT_PPID),
		.born = field(fields, STAT_STARTTIME) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK)),
		.stack = field(fields, STAT_STARTSTACK),
	};
	return true;
}

u64 running_age(const struct running *process)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec - process->born;
}

static int by_birth(const void *left, const void *right)
{
	const struct running *a = left, *b = right;

	return (a->born > b->born) - (a->born < b->born);
}

GArray *running_list(void)
{
	GArray *list = g_array_new(false, false, sizeof(struct running));
	g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
	struct running process;
	const char *name;

	while (folder && (name = g_dir_read_name(folder))) {
		if (g_ascii_isdigit(*name) && running_read(&process, strtoul(name, NULL, 10)))
			g_array_append_val(list, process);
	}
	g_array_sort(list, by_birth);
	return list;
}

/* Each line is ID:CONTROLLERS:PATH. perf goes by perf_event's, or else by the one with none. */
bool running_in_cgroup(u32 pid, const char *path)
{
	g_autofree char *text = proc_read(pid, "cgroup"), *own = NULL;
	g_autofree char *wanted = g_build_path("/", "/", path, "/", NULL);
	char *line = text ? strstr(text, "perf_event") ?: strstr(text, "::") : NULL;
	char *start = line ? strchr(line, '/') : NULL;

	if (!start)
		return false;
	*strchrnul(start, '\n') = '\0';
	own = g_strconcat(start, "/", NULL);
	return g_str_has_prefix(own, wanted);
}

/* The link's text, since a stat() of the file could wait for its server. */
static char *program_of(u32 pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/exe", proc_living_thread(pid));

	return g_file_read_link(path, NULL);
}

static bool same_program(u32 one, u32 other)
{
	g_autofree char *first = program_of(one), *second = program_of(other);

	return first && !g_strcmp0(first, second);
}

void add_workers(GArray *pids)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) all = running_list();

	for (u32 i = 0; i < pids->len; i++)
		g_hash_table_add(listed, GUINT_TO_POINTER(g_array_index(pids, u32, i)));
	for (u32 i = 0; i < pids->len; i++) {
		u32 pid = g_array_index(pids, u32, i);

		for (u32 j = 0; j < all->len; j++) {
			const struct running *child = &g_array_index(all, struct running, j);

			if (child->parent == pid && same_program(pid, child->pid) &&
			    g_hash_table_add(listed, GUINT_TO_POINTER(child->pid)))
				g_array_append_val(pids, child->pid);
		}
	}
}
