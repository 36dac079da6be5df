/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names for addresses. An object is what a mapping is of: an ELF file, a
 * runtime's names file, a JIT's /tmp/perf-PID.map, or the kernel. Its files are
 * looked for when a name is first asked of it, and it lasts as long as the program.
 */
#ifndef VUNWIND_OBJECT_H
#define VUNWIND_OBJECT_H

#include "symbols/build-id.h"

#define NAMES_FILES	"vunwind-*.names"
#define DELETED		" (deleted)"

enum object_kind { OBJECT_NATIVE, OBJECT_MANAGED, OBJECT_KERNEL };

struct object {
	/* From 1. */
	u32 number;
	enum object_kind kind;
	/* The last part of its path. */
	GQuark name;
	const char *path;
	struct build_id id;
};

/* A function, and the line in it that an address is at or calls from. Unknown is 0. */
struct place {
	GQuark function;
	GQuark file;
	u32 line;
};

#define MAX_PLACES	128

/* What object_describe() is to find beyond the symbol. */
#define WANT_INLINED	(1 << 0)
#define WANT_LINES	(1 << 1)

/* With an empty @id, the file at @path is trusted. @path may be "[vdso]". */
struct object *object_of_file(const char *path, const struct build_id *id);

/* The file that a process knows as @path. @fd must stay open, or be -1. */
struct object *object_of_open_file(const char *path, int fd);

/* Its offsets are addresses. With a NULL @folder, see objects_set_jit_folder(). */
struct object *object_of_jit(u32 pid, const char *folder);

/* So are the kernel's. @symbol was at @address, unless that is 0. */
struct object *object_of_kernel(const struct build_id *id, const char *symbol, u64 address);

/*
 * Fills in the function that holds @offset into the object, and then those
 * inlined there, outermost first. Returns how many, which is at least one.
 */
unsigned int object_describe(struct object *object, u64 offset, unsigned int want,
			     struct place places[MAX_PLACES]);

/* The address that an ELF object was linked to have at @offset. */
bool object_address(struct object *object, u64 offset, u64 *address);

/* Where the maps of JITs are, if not in /tmp. */
void objects_set_jit_folder(const char *folder);

/* Warns of the objects that were asked for names, and whose files were not found. */
void objects_report_missing(void);

#endif /* VUNWIND_OBJECT_H */
