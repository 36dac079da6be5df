// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/intern.h"
#include "live/maps.h"
#include "live/proc.h"
#include "symbols/space.h"

struct device {
	dev_t number;
	bool tried, stuck;
};

struct inode {
	dev_t device;
	u64 number;
	/* A names file that forks share grows as each is asked, and so is read for each. */
	u64 process;
	bool tried;
	int fd;
};

static bool parse_line(const char *text, struct map_line *line)
{
	unsigned int major, minor;
	char rights[5];
	int path = 0;

	if (sscanf(text, "%llx-%llx %4s %llx %x:%x %llu %n", &line->start, &line->end, rights,
		   &line->offset, &major, &minor, &line->inode, &path) != 7)
		return false;
	line->device = makedev(major, minor);
	line->executable = strchr(rights, 'x');
	line->path = g_intern_string(text + path);
	return true;
}

GArray *maps_read(u32 tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/maps", tid), *text = NULL;
	GArray *lines = g_array_new(false, false, sizeof(struct map_line));
	struct map_line line;

	if (answers_in_time(path))
		text = proc_read(tid, "maps");
	else
		warnx("process %u keeps its address space locked, so its frames have no names", tid);

	for (char *rest = text, *one; (one = strsep(&rest, "\n"));) {
		if (parse_line(one, &line))
			g_array_append_val(lines, line);
	}
	return lines;
}

static bool is_stuck(dev_t number, const char *path, const char *name)
{
	static struct intern devices = { offsetof(struct device, tried), sizeof(struct device) };
	u32 id = intern(&devices, &number);
	struct device *device = intern_at(&devices, id);

	if (!device->tried && !answers_in_time(path)) {
		warnx("the file system of %s does not answer", text_of(name_of(name)));
		device->stuck = true;
	}
	device->tried = true;
	return device->stuck;
}

/* An overlay shows another device than maps does, but the same inode. */
static int open_inode(const char *path, u64 inode)
{
	int fd = open_regular(path);
	struct stat about;

	if (fd < 0 || (!fstat(fd, &about) && about.st_ino == inode))
		return fd;
	close(fd);
	return -1;
}

/* Only root may use map_files, which also has the files that were deleted. */
static char *path_by_link(u32 tid, const struct map_line *line)
{
	return g_strdup_printf("/proc/%u/map_files/%llx-%llx", tid, line->start, line->end);
}

static char *path_by_name(u32 tid, const struct map_line *line)
{
	return g_strdup_printf("/proc/%u/root%s", tid, line->path);
}

bool maps_stuck(u32 tid, const struct map_line *line)
{
	g_autofree char *path = geteuid() ? path_by_name(tid, line) : path_by_link(tid, line);

	return is_stuck(line->device, path, line->path);
}

int maps_open_own(u32 tid, const struct map_line *line)
{
	g_autofree char *link = path_by_link(tid, line), *inside = path_by_name(tid, line);
	g_autofree char *program = g_strdup_printf("/proc/%u/exe", tid);
	int fd;

	if (maps_stuck(tid, line))
		return -1;
	fd = open_regular(link);
	if (fd < 0)
		fd = open_inode(inside, line->inode);
	return fd < 0 && g_str_has_suffix(line->path, DELETED) ? open_inode(program, line->inode) :
								 fd;
}

int maps_open(u32 tid, const struct map_line *line)
{
	static struct intern inodes = { offsetof(struct inode, tried), sizeof(struct inode) };
	u32 process = g_pattern_match_simple("*/" NAMES_FILES "*", line->path) ?
		      proc_status(tid, "Tgid") : 0;
	u32 id = intern(&inodes, &(struct inode){ line->device, line->inode, process });
	struct inode *inode = intern_at(&inodes, id);

	if (!inode->tried || inode->fd < 0)
		inode->fd = maps_open_own(tid, line);
	inode->tried = true;
	return inode->fd;
}

static struct mapping mapping_of(u32 tid, const struct map_line *line, struct object *jit)
{
	struct mapping mapping = { line->start, line->end, line->offset };

	if (!strcmp(line->path, VDSO_PATH)) {
		mapping.object = object_of_file(VDSO_PATH, &(struct build_id){});
	} else if (!line->inode || !strcmp(line->path, "/dev/zero" DELETED)) {
		mapping.object = jit;
		mapping.offset = line->start;
	} else {
		mapping.object = object_of_open_file(line->path, maps_open(tid, line));
	}
	return mapping;
}

struct space *maps_space(u32 tid, const struct space *earlier)
{
	g_autofree char *folder = g_strdup_printf("/proc/%u/root/tmp", tid);
	struct object *jit = object_of_jit(proc_status(tid, "NStgid"), folder);
	g_autoptr(GArray) lines = maps_read(tid);
	struct space *space = NULL;

	for (u32 i = lines->len; i--;) {
		const struct map_line *line = &g_array_index(lines, struct map_line, i);
		const struct mapping *old = space_find(earlier, line->start);
		struct mapping new;

		if (!line->executable)
			continue;
		new = mapping_of(tid, line, jit);
		if (old && (old->object != new.object ||
			    old->start - old->offset != new.start - new.offset))
			new.object = NULL;
		space_map(&space, &new);
	}
	return space;
}
