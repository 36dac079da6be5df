// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "attach/attachment.h"
#include "attach/lease.h"
#include "live/proc.h"

/* How long the kernel gets to close the files. */
#define RELEASE_US	(G_USEC_PER_SEC / 2)

/* What is held for one process. A child of fork shares an attachment, with its own descriptor. */
struct lease {
	/* What it was when it was last examined: its libraries in KiB, and the rest. */
	u32 code_size;
	struct running process;
	bool starting;
	/* Of struct attachment. */
	GArray *held;
};

/* From a process's id to its lease. */
static GHashTable *leases;
static GPtrArray *files;

static void lease_free(void *arg)
{
	struct lease *lease = arg;

	for (u32 i = 0; i < lease->held->len; i++)
		close(g_array_index(lease->held, struct attachment, i).fd);
	g_array_unref(lease->held);
	g_free(lease);
}

static GHashTable *leases_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, lease_free);
}

/* Takes it out of the table, or makes one. */
static struct lease *lease_take(u32 pid)
{
	struct lease *lease = leases ? g_hash_table_lookup(leases, GUINT_TO_POINTER(pid)) : NULL;

	if (lease) {
		g_hash_table_steal(leases, GUINT_TO_POINTER(pid));
	} else {
		lease = g_new0(struct lease, 1);
		lease->held = g_array_new(false, false, sizeof(struct attachment));
	}
	return lease;
}

/* A server's workers would all say the same. */
static void complain(u32 pid, const char *frames, const char *cause)
{
	static GHashTable *said;
	GQuark name = name_of(cause);

	said = said ?: g_hash_table_new(NULL, NULL);
	if (g_hash_table_add(said, GUINT_TO_POINTER(name)))
		warnx("no %s frames in process %u: %s", frames, pid, text_of(name));
}

static void hold(struct lease *lease, const struct attachment *new)
{
	files = files ?: g_ptr_array_new_with_free_func(g_free);
	if (new->names)
		g_ptr_array_add(files, new->names);
	for (u32 i = 0; !new->names && i < lease->held->len; i++) {
		if (g_array_index(lease->held, struct attachment, i).addr == new->addr) {
			close(new->fd);
			return;
		}
	}
	g_array_append_val(lease->held, *new);
}

static void take_finding(struct lease *lease, const struct examination *examination,
			 const struct finding *finding)
{
	struct attachment attachment;
	const char *problem;

	lease->starting |= finding->state == FOUND_STARTING;
	if (finding->state == FOUND_REFUSED)
		complain(examination->pid, finding_frames(finding), finding->cause);
	if (finding->state != FOUND_READY)
		return;
	problem = attachment_make(&attachment, examination, finding, false);
	if (!problem)
		hold(lease, &attachment);
	else if (errno != ESRCH)
		complain(examination->pid, finding_frames(finding), problem);
}

/* Most processes have no runtime, so one that is out of reach is passed over in silence. */
static void look_into(struct lease *lease, u32 pid)
{
	struct examination examination;
	const char *problem = examine(&examination, pid);

	lease->starting = false;
	if (!problem) {
		for_each_finding(finding, &examination)
			take_finding(lease, &examination, finding);
	} else if (errno != ESRCH && errno != EACCES && examination.maps && examination.maps->len) {
		complain(pid, "managed", problem);
	}
	examination_end(&examination);
}

void lease_process(u32 pid)
{
	struct lease *lease = lease_take(pid);

	look_into(lease, pid);
	leases = leases ?: leases_new();
	g_hash_table_insert(leases, GUINT_TO_POINTER(pid), lease);
}

static void renew(struct lease *lease, const struct running *process)
{
	u32 code_size = proc_status(proc_living_thread(process->pid), "VmLib");

	if (lease->process.pid && !lease->starting && lease->code_size == code_size &&
	    lease->process.born == process->born && lease->process.stack == process->stack)
		return;
	lease->code_size = code_size;
	lease->process = *process;
	look_into(lease, process->pid);
}

/* Each attachment is a descriptor. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* The old ones end last, by when a child has its share of its dead parent's attachment. */
void leases_renew(const GArray *processes)
{
	GHashTable *renewed = leases_new();

	allow_many_files();
	for (u32 i = 0; i < processes->len; i++) {
		const struct running *process = &g_array_index(processes, struct running, i);
		struct lease *lease = lease_take(process->pid);

		renew(lease, process);
		g_hash_table_insert(renewed, GUINT_TO_POINTER(process->pid), lease);
	}
	leases_end();
	leases = renewed;
}

void leases_end(void)
{
	g_clear_pointer(&leases, g_hash_table_unref);
}

void leases_remove_files(void)
{
	gint64 deadline = g_get_monotonic_time() + RELEASE_US;

	for (u32 i = 0; files && i < files->len; i++) {
		if (names_file_is_free(files->pdata[i], deadline))
			unlink(files->pdata[i]);
	}
	g_clear_pointer(&files, g_ptr_array_unref);
}
