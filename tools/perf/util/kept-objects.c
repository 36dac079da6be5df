// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the objects that a recording maps, until it is known which have samples.
 *
 * perf record fills the build id cache at the end, by path. By then a container
 * may have ended, and a program may have been deleted or rebuilt. So each
 * object is opened as soon as it is mapped, and one that its path no longer
 * leads to goes into the cache from that descriptor.
 *
 * An open file keeps its mount busy, which a program would notice. So a file is
 * held only on a mount that perf uses anyway. Elsewhere it is left alone if
 * perf can see it, and otherwise replaced by a copy where that is affordable.
 *
 * The watch's thread and those that synthesize records add objects, under the
 * lock. The rest is for the main thread.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/resource.h>
#include <linux/hashtable.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "copyfile.h"
#include "debug.h"
#include "dso.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "hashmap.h"
#include "kept-objects.h"
#include "machine.h"
#include "mapped-file.h"
#include "mmap-watch.h"
#include "mutex.h"
#include "upcall.h"

#define HASH_ORDER	14
#define MAX_COPIED	(1ULL << 30)
/* Descriptors that are left for the rest of perf. */
#define SPARE_FDS	256
#define TEMP_DIR	"/tmp"

static const char *const used_dirs[] = { "/", ".", TEMP_DIR };

/**
 * struct object - a file that was mapped
 * @by_file: in keeper.by_file
 * @by_path: in keeper.by_path
 * @to_copy: in keeper.to_copy, or empty
 * @file: what the record said
 * @id: its build id, or a stand-in
 * @modified: its time of modification, if it was @reached
 * @fd: the file or, if @copied, a copy; or -1
 * @reached: it was opened once
 * @copied: see @fd
 * @needs_alias: readers must not go by its path
 * @path: the storage of @file's
 */
struct object {
	struct hlist_node	by_file;
	struct hlist_node	by_path;
	struct list_head	to_copy;
	struct mapped_file	file;
	struct build_id		id;
	struct timespec		modified;
	int			fd;
	bool			reached;
	bool			copied;
	bool			needs_alias;
	char			path[];
};

static struct keeper {
	struct mutex		lock;
	struct mmap_watch	*watch;
	bool			use_cache;
	bool			saved;
	int			used_mounts[ARRAY_SIZE(used_dirs)];
	long			max_fd;
	u64			copied;
	struct list_head	to_copy;
	DECLARE_HASHTABLE(by_file, HASH_ORDER);
	DECLARE_HASHTABLE(by_path, HASH_ORDER);
} *keeper;

static u64 file_hash(const struct mapped_file *file)
{
	u64 key = file->ino;

	memcpy(&key, file->bid.data, min_t(size_t, file->bid.size, sizeof(key)));
	return key ^ str_hash(file->path);
}

/* But for the generation, which perf's objects do not always tell apart. */
static bool same_file(const struct mapped_file *a, const struct mapped_file *b)
{
	return build_id__same(&a->bid, &b->bid) && a->maj == b->maj && a->min == b->min &&
	       a->ino == b->ino && !strcmp(a->path, b->path);
}

static struct object *findnew_object(const struct mapped_file *file)
{
	u64 hash = file_hash(file);
	size_t size = strlen(file->path) + 1;
	struct object *object;

	hash_for_each_possible(keeper->by_file, object, by_file, hash) {
		if (same_file(&object->file, file) && object->file.generation == file->generation)
			return object;
	}

	object = zalloc(sizeof(*object) + size);
	if (!object)
		return NULL;
	object->file = *file;
	object->file.path = memcpy(object->path, file->path, size);
	object->id = file->bid;
	if (!file->bid.size)
		mapped_file__stand_in(file, NULL, &object->id);
	object->fd = -1;
	INIT_LIST_HEAD(&object->to_copy);
	hash_add(keeper->by_file, &object->by_file, hash);
	hash_add(keeper->by_path, &object->by_path, str_hash(file->path));
	return object;
}

static int mount_id(int fd)
{
	char line[64];
	int id = -1;
	FILE *info;

	scnprintf(line, sizeof(line), "/proc/self/fdinfo/%d", fd);
	info = fopen(line, "re");
	if (!info)
		return -1;
	while (fgets(line, sizeof(line), info) && sscanf(line, "mnt_id: %d", &id) != 1)
		;
	fclose(info);
	return id;
}

static bool on_used_mount(int fd)
{
	int id = mount_id(fd);

	for (size_t i = 0; i < ARRAY_SIZE(used_dirs); i++) {
		if (id == keeper->used_mounts[i])
			return true;
	}
	return false;
}

static const char *id_text(const struct object *object, char text[SBUILD_ID_SIZE])
{
	for (size_t i = 0; i < object->id.size; i++)
		sprintf(text + 2 * i, "%02x", object->id.data[i]);
	return text;
}

/* A names file grows under one build id, so a copy of it is soon out of date. */
static bool is_cached(const struct object *object)
{
	char id[SBUILD_ID_SIZE];

	return !upcall__is_names_file(object->path) && build_id_cache__cached(id_text(object, id));
}

/* Takes over @fd. Returns whether it is now held on a mount that perf does not use. */
static bool hold(struct object *object, int fd, bool visible)
{
	bool foreign;

	if (keeper->use_cache && fd < keeper->max_fd && !is_cached(object)) {
		foreign = !on_used_mount(fd);
		if (!foreign || !visible) {
			object->fd = fd;
			return foreign;
		}
	}
	close(fd);
	return false;
}

/* Returns as hold() does. */
static bool reach(struct object *object, const struct perf_record_mmap2 *event)
{
	int fd = mapped_file__open_here(&object->file);
	bool visible = fd >= 0;
	struct stat st = {};

	if (!visible)
		fd = mapped_file__open_there(&object->file, event);
	if (fd < 0)
		return false;

	fstat(fd, &st);
	object->reached = true;
	object->modified = st.st_mtim;
	if (!object->file.bid.size && !fd__build_id(fd, &object->id))
		mapped_file__stand_in(&object->file, &st, &object->id);
	return hold(object, fd, visible);
}

static void add_mapped(const struct perf_record_mmap2 *event)
{
	struct mapped_file file;
	struct object *object;

	if (!mapped_file__init(&file, event))
		return;

	mutex_lock(&keeper->lock);
	object = findnew_object(&file);
	if (object && !object->reached && reach(object, event) && !upcall__is_names_file(file.path))
		list_add_tail(&object->to_copy, &keeper->to_copy);
	mutex_unlock(&keeper->lock);
}

static void replace_by_copy(struct object *object)
{
	char path[] = TEMP_DIR "/perf-object-XXXXXX";
	struct stat st;
	int copy;

	if (fstat(object->fd, &st) || keeper->copied + st.st_size > MAX_COPIED)
		return;
	copy = mkostemp(path, O_CLOEXEC);
	if (copy < 0)
		return;
	unlink(path);
	if (copyfile_offset(object->fd, 0, copy, 0, st.st_size)) {
		close(copy);
		return;
	}
	close(object->fd);
	object->fd = copy;
	object->copied = true;
	keeper->copied += st.st_size;
}

static void make_copies(void)
{
	struct object *object, *next;

	mutex_lock(&keeper->lock);
	list_for_each_entry_safe(object, next, &keeper->to_copy, to_copy) {
		list_del_init(&object->to_copy);
		replace_by_copy(object);
	}
	mutex_unlock(&keeper->lock);
}

/*
 * For a record made from /proc/PID/maps, which gets the file's build id. Returns
 * false if nothing is being kept. These objects are not copied: with -a that
 * would be every library of every container.
 */
bool kept_objects__add_running(struct perf_record_mmap2 *event)
{
	struct mapped_file file;
	struct object *object;

	if (!keeper || !mapped_file__init(&file, event))
		return false;

	mutex_lock(&keeper->lock);
	object = findnew_object(&file);
	if (object && !object->reached)
		reach(object, event);
	if (object && !build_id__is_stand_in(&object->id))
		mmap2__set_build_id(event, &object->id);
	mutex_unlock(&keeper->lock);
	return true;
}

/* A file can be overwritten in place. */
static bool is_unchanged(const struct object *object, int fd)
{
	struct build_id bid;
	struct stat st;

	if (!build_id__is_stand_in(&object->id))
		return fd__build_id(fd, &bid) && build_id__same(&bid, &object->id);
	return !object->reached ||
	       (!fstat(fd, &st) && !memcmp(&st.st_mtim, &object->modified, sizeof(st.st_mtim)));
}

static bool add_to_cache(const struct object *object, int fd)
{
	char id[SBUILD_ID_SIZE], path[FD_PATH_SIZE];

	if (is_cached(object))
		return true;
	if (fd < 0)
		return false;

	id_text(object, id);
	if (upcall__is_names_file(object->path))
		build_id_cache__remove_s(id);
	fd__path(fd, path);
	return !build_id_cache__add(id, path, path, NULL, /*is_kallsyms=*/false, /*is_vdso=*/false,
				    object->path, NULL);
}

static bool shares_path(const struct object *object)
{
	struct object *other;

	hash_for_each_possible(keeper->by_path, other, by_path, str_hash(object->path)) {
		if (!strcmp(other->path, object->path) && !build_id__same(&other->id, &object->id))
			return true;
	}
	return false;
}

/* Does for @object what perf, going by its path, would not. False if it is lost. */
static bool save_object(struct object *object, bool by_inode)
{
	int here = mapped_file__open_here(&object->file), source = -1;
	bool in_place = here >= 0 && is_unchanged(object, here), ok = true;

	if (in_place)
		source = here;
	else if (object->fd >= 0 && (object->copied || is_unchanged(object, object->fd)))
		source = object->fd;

	/* The header's table would give one id to all files of a name. */
	if (by_inode && (!in_place || shares_path(object)))
		object->needs_alias = true;
	if (keeper->use_cache && (!in_place || object->needs_alias))
		ok = add_to_cache(object, source);

	if (here >= 0)
		close(here);
	return ok;
}

static bool save_by_inode(struct dso *dso)
{
	const struct dso_id *id = dso__id(dso);
	struct mapped_file file = {
		.path = dso__long_name(dso), .maj = id->maj, .min = id->min, .ino = id->ino,
	};
	struct object *object;
	bool ok = true;

	hash_for_each_possible(keeper->by_file, object, by_file, file_hash(&file)) {
		if (!same_file(&object->file, &file))
			continue;
		ok &= save_object(object, /*by_inode=*/true);
		/* Or perf would read an id from whatever is at the path. */
		if (object->needs_alias && !dso__has_build_id(dso))
			RC_CHK_ACCESS(dso)->hit = 0;
	}
	return ok;
}

static bool save_by_id(struct dso *dso)
{
	const char *path = dso__long_name(dso);
	struct object *object;
	bool ok = true;

	hash_for_each_possible(keeper->by_path, object, by_path, str_hash(path)) {
		if (!build_id__same(&object->id, dso__bid(dso)) || strcmp(object->path, path) != 0)
			continue;
		ok = save_object(object, /*by_inode=*/false);
		if (ok)
			break;
	}
	return ok;
}

static int save_dso(struct dso *dso, struct machine *machine __maybe_unused,
		    void *arg __maybe_unused)
{
	bool ok;

	if (!dso__hit(dso))
		return 0;

	ok = save_by_inode(dso);
	if (dso__has_build_id(dso))
		ok &= save_by_id(dso);
	if (!ok)
		pr_warning("No names for %s: it was gone before perf could keep a copy.\n",
			   dso__long_name(dso));
	return 0;
}

/* Call this when the objects with samples have been marked, before the header is written. */
void kept_objects__save(struct machine *machine)
{
	struct object *object;
	size_t bucket;

	if (!keeper)
		return;
	if (keeper->watch)
		mmap_watch__drain(keeper->watch);

	mutex_lock(&keeper->lock);
	machine__for_each_dso(machine, save_dso, NULL);
	hash_for_each(keeper->by_file, bucket, object, by_file) {
		if (object->needs_alias)
			mapped_file__add_alias(&object->file, machine, &object->id);
	}
	keeper->saved = true;
	mutex_unlock(&keeper->lock);
}

static void find_limits(void)
{
	struct rlimit limit = {};

	for (size_t i = 0; i < ARRAY_SIZE(used_dirs); i++) {
		int fd = open(used_dirs[i], O_PATH | O_CLOEXEC);

		keeper->used_mounts[i] = mount_id(fd);
		if (fd >= 0)
			close(fd);
	}

	/* The command has been forked by now, and keeps its own limit. */
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	keeper->max_fd = sysconf(_SC_OPEN_MAX) - SPARE_FDS;
}

/*
 * Call this once the events are open. Without @use_cache, objects are only told
 * apart. With @no_ids nothing will be saved, so new ones need no watching.
 */
void kept_objects__start(struct evlist *evlist, bool use_cache, bool no_ids)
{
	static const struct mmap_watch_ops ops = { .mapped = add_mapped, .idle = make_copies };
	char error[STRERR_BUFSIZE];

	if (!evlist__has_upcall(evlist))
		return;

	keeper = zalloc(sizeof(*keeper));
	if (keeper) {
		mutex_init(&keeper->lock);
		INIT_LIST_HEAD(&keeper->to_copy);
		keeper->use_cache = use_cache && !no_ids;
		if (no_ids)
			return;
		find_limits();
		keeper->watch = mmap_watch__new(evlist__get_tracking_event(evlist), &ops);
	}
	if (!keeper || !keeper->watch)
		pr_warning("Cannot watch for new mappings: %s.\n"
			   "Objects that are gone when recording ends will have no names.\n",
			   str_error_r(errno, error, sizeof(error)));
}

/* If perf never looked for samples, as with a pipe, any object may have some. */
void kept_objects__stop(void)
{
	struct hlist_node *next;
	struct object *object;
	size_t bucket;

	if (!keeper)
		return;

	mmap_watch__delete(keeper->watch);
	hash_for_each_safe(keeper->by_file, bucket, next, object, by_file) {
		if (object->fd >= 0) {
			if (!keeper->saved && !build_id__is_stand_in(&object->id))
				save_object(object, /*by_inode=*/false);
			close(object->fd);
		}
		free(object);
	}
	mutex_destroy(&keeper->lock);
	zfree(&keeper);
}
