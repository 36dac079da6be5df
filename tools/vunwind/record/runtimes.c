// SPDX-License-Identifier: GPL-2.0
#include "attach/lease.h"
#include "live/proc.h"
#include "record/perf.h"
#include "record/runtimes.h"

/* With -p: the processes that are recorded, and all that were there before the recording. */
static GHashTable *followed, *older;

static bool has(GHashTable *set, u32 pid)
{
	return g_hash_table_contains(set, GUINT_TO_POINTER(pid));
}

static void add(GHashTable *set, u32 pid)
{
	g_hash_table_add(set, GUINT_TO_POINTER(pid));
}

static void start_following(const char *list, const GArray *all)
{
	g_autoptr(GArray) pids = proc_parse_pids((char *[]){ (char *)list, NULL });

	followed = g_hash_table_new(NULL, NULL);
	older = g_hash_table_new(NULL, NULL);
	for (u32 i = 0; i < pids->len; i++)
		add(followed, g_array_index(pids, u32, i));
	for (u32 i = 0; i < all->len; i++)
		add(older, g_array_index(all, struct running, i).pid);
}

/* perf follows a process into the children that it has from then on. */
static bool is_recorded(const struct options *options, const struct running *process)
{
	if (options->cgroup)
		return running_in_cgroup(process->pid, cgroup_from_root(options->cgroup));
	if (options->all)
		return true;
	if (has(followed, process->parent) && !has(older, process->pid))
		add(followed, process->pid);
	return has(followed, process->pid);
}

/* An id may be given to another process. */
static void forget_the_dead(const GArray *recorded)
{
	g_hash_table_remove_all(followed);
	for (u32 i = 0; i < recorded->len; i++)
		add(followed, g_array_index(recorded, struct running, i).pid);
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
	if (followed)
		forget_the_dead(recorded);
	leases_renew(recorded);
}
