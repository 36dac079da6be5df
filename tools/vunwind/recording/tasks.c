// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "recording/tasks.h"

#define KEPT_AFTER_EXIT	256

static GQuark unnamed(u32 tid)
{
	return tid ? name_printf(":%d", tid) : name_of("swapper");
}

struct process *process_get(struct process *process)
{
	process->holders++;
	return process;
}

void process_put(struct process *process)
{
	if (!process || --process->holders)
		return;
	if (g_hash_table_lookup(process->table, GUINT_TO_POINTER(process->pid)) == process)
		g_hash_table_remove(process->table, GUINT_TO_POINTER(process->pid));
	space_put(process->space);
	g_free(process);
}

static struct process *find_process(struct tasks *tasks, u32 pid)
{
	return g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
}

/* It takes the place of any other of that pid, and is for set_process(). */
static struct process *new_process(struct tasks *tasks, u32 pid)
{
	struct process *process = g_new0(struct process, 1);

	process->pid = pid;
	process->name = unnamed(pid);
	process->table = tasks->processes;
	g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(pid), process);
	return process;
}

static void set_process(struct task *task, struct process *process)
{
	struct process *old = task->process;

	task->process = process_get(process);
	process_put(old);
}

static void free_task(void *arg)
{
	struct task *task = arg;

	process_put(task->process);
	g_free(task->answer);
	g_free(task);
}

struct task *task_of(struct tasks *tasks, u32 pid, u32 tid)
{
	struct task *task = g_hash_table_lookup(tasks->by_tid, GUINT_TO_POINTER(tid));

	if (!task) {
		task = g_new0(struct task, 1);
		task->tid = tid;
		task->name = unnamed(tid);
		g_hash_table_insert(tasks->by_tid, GUINT_TO_POINTER(tid), task);
	}
	if (!task->process || task->process->pid != pid)
		set_process(task, find_process(tasks, pid) ?: new_process(tasks, pid));
	return task;
}

static void set_name(struct task *task, GQuark name)
{
	task->name = name;
	if (task->tid == task->process->pid)
		task->process->name = name;
}

static bool on_comm(struct tasks *tasks, const struct record *record)
{
	struct cursor body = record_from(&record->header, sizeof(record->header));
	u32 pid = take_u32(&body), tid = take_u32(&body);
	const char *name = peek_string(&body);
	struct task *task;

	if (!name)
		return false;
	task = task_of(tasks, pid, tid);
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		set_process(task, new_process(tasks, pid));
		/* Another thread may have taken the leader's place. */
		task->exited = false;
	}
	set_name(task, name_of(name));
	/* Those that perf makes up from /proc have no time. */
	task->silent = !record->stamp.time;
	return true;
}

static void on_fork(struct tasks *tasks, struct task *child, struct task *parent, u16 misc)
{
	u32 pid = child->process->pid;

	child->exited = false;
	if (misc & PERF_RECORD_MISC_FORK_EXEC)
		return;
	if (child->tid == pid && child != parent) {
		set_process(child, new_process(tasks, pid));
		child->process->space = space_get(parent->process->space);
	}
	set_name(child, parent->name);
}

static void on_exit_of(struct tasks *tasks, struct task *task)
{
	task->exited = true;
	task->counted_until = 0;
	task->silent = false;
	g_queue_push_tail(&tasks->exited, GUINT_TO_POINTER(task->tid));
	if (tasks->exited.length <= KEPT_AFTER_EXIT)
		return;

	task = g_hash_table_lookup(tasks->by_tid, g_queue_pop_head(&tasks->exited));
	if (task && task->exited && !task->wait)
		g_hash_table_remove(tasks->by_tid, GUINT_TO_POINTER(task->tid));
}

static bool on_fork_or_exit(struct tasks *tasks, const struct record *record)
{
	struct cursor body = record_from(&record->header, sizeof(record->header));
	u32 pid = take_u32(&body), ppid = take_u32(&body);
	u32 tid = take_u32(&body), ptid = take_u32(&body);
	struct task *task;

	if (body.overrun)
		return false;
	task = task_of(tasks, pid, tid);
	if (record->header.type == PERF_RECORD_EXIT)
		on_exit_of(tasks, task);
	else
		on_fork(tasks, task, task_of(tasks, ppid, ptid), record->header.misc);
	return true;
}

/* See tools/perf/util/mapped-file.c. */
static void resolve_alias(const struct header *header, struct mmap2_record *record,
			  const char *path)
{
	g_autofree char *alias = g_strdup_printf("%s [inode %u:%u:%llu:%llu]", path, record->major,
						 record->minor, record->inode, record->generation);
	const struct build_id *id = g_hash_table_lookup(header->build_ids, alias);

	if (!id)
		return;
	record->mmap.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	record->id_size = id->size;
	memset(record->reserved, 0, sizeof(record->reserved));
	memcpy(record->id, id->data, sizeof(record->id));
}

static struct build_id find_build_id(const struct header *header, struct mmap_record *record,
				     const char *path)
{
	struct mmap2_record *mmap2 = (struct mmap2_record *)record;
	const struct build_id *id;

	if (record->header.type == PERF_RECORD_MMAP2) {
		if (!(record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
			resolve_alias(header, mmap2, path);
		if ((record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) && mmap2->id_size)
			return build_id_from(mmap2->id, mmap2->id_size);
	}
	id = g_hash_table_lookup(header->build_ids, path);
	if (id)
		return *id;
	return header->foreign && path[0] == '[' ? foreign_build_id : (struct build_id){};
}

static bool is_anonymous(const char *path)
{
	static const char *const starts[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[heap]", "[stack",
		"[anon",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
		if (g_str_has_prefix(path, starts[i]))
			return true;
	}
	return false;
}

static bool on_mmap(struct tasks *tasks, struct perf_event_header *header)
{
	struct cursor rest = record_from(header, header->type == PERF_RECORD_MMAP2 ?
					 sizeof(struct mmap2_record) : sizeof(struct mmap_record));
	struct mmap_record *record = (struct mmap_record *)header;
	const char *path = peek_string(&rest);
	struct mapping mapping;
	struct build_id id;

	if (!path)
		return false;
	if (header->misc & PERF_RECORD_MISC_MMAP_DATA)
		return true;

	/* The name goes on with that of a symbol, and the offset is its address. */
	if (g_str_has_prefix(path, KERNEL_PATH)) {
		id = find_build_id(tasks->header, record, KERNEL_PATH);
		tasks->kernel = object_of_kernel(&id, path + strlen(KERNEL_PATH), record->offset);
	}
	if ((header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
		return true;

	id = find_build_id(tasks->header, record, path);
	mapping = (struct mapping){ record->start, record->start + record->size, record->offset };
	if (!id.size && is_anonymous(path)) {
		mapping.object = object_of_jit(record->pid, NULL);
		mapping.offset = mapping.start;
	} else {
		mapping.object = object_of_file(path, &id);
	}
	space_map(&task_of(tasks, record->pid, record->tid)->process->space, &mapping);
	return true;
}

bool tasks_update(struct tasks *tasks, struct record *record)
{
	switch (record->header.type) {
	case PERF_RECORD_COMM:
		return on_comm(tasks, record);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return on_fork_or_exit(tasks, record);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return on_mmap(tasks, &record->header);
	default:
		return true;
	}
}

void tasks_init(struct tasks *tasks, const struct header *header)
{
	*tasks = (struct tasks){
		.header = header,
		.by_tid = g_hash_table_new_full(NULL, NULL, NULL, free_task),
		.processes = g_hash_table_new(NULL, NULL),
	};
}

void tasks_free(struct tasks *tasks)
{
	g_hash_table_unref(tasks->by_tid);
	g_hash_table_unref(tasks->processes);
	g_queue_clear(&tasks->exited);
}
