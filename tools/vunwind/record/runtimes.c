// SPDX-License-Identifier: GPL-2.0
#include "attach/lease.h"
#include "live/proc.h"
#include "record/perf.h"
#include "record/runtimes.h"

/* With -p: the processes that were named, and all that there were before the recording. */
static GHashTable *followed, *older;

static bool has(GHashTable *set, u32 pid)
{
	return g_hash_table_contains(set, GUINT_TO_POINTER(pid));
}

static void start_following(const char *list, const GArray *all)
{
	g_autoptr(GArray) pids = proc_parse_pids((char *[]){ (char *)list, NULL });

	followed = g_hash_table_new(NULL, NULL);
	older = g_hash_table_new(NULL, NULL);
	for (u32 i = 0; i < pids->len; i++)
		g_hash_table_add(followed, GUINT_TO_POINTER(g_array_index(pids, u32, i)));
	for (u32 i = 0; i < all->len; i++)
		g_hash_table_add(older, GUINT_TO_POINTER(g_array_index(all, struct running, i).pid));
}

/* perf follows a process into the children that it has from then on. */
static bool is_recorded(const struct options *options, const struct running *process)
{
	if (options->cgroup)
		return running_in_cgroup(process->pid, cgroup_from_root(options->cgroup));
	if (options->all)
		return true;
	if (has(followed, process->parent) && !has(older, process->pid))
		g_hash_table_add(followed, GUINT_TO_POINTER(process->pid));
	return has(followed, process->pid);
}

void runtimes_follow(const struct options *options, u64 now)
{
	g_autoptr(GArray) all = NULL, recorded = NULL;
	static u64 next;

	if (options->no_attach || !(options->pids || options->all || options->cgroup) || now < next)
		return;
	next = now + NSEC_PER_SEC;

	all = running_list();
	if (options->pids && !followed)
		start_following(options->pids, all);
	recorded = g_array_new(false, false, sizeof(struct running));
	for (u32 i = 0; i < all->len; i++) {
		const struct running *process = &g_array_index(all, struct running, i);

		if (is_recorded(options, process))
			g_array_append_val(recorded, *process);
	}
	leases_renew(recorded);
}
