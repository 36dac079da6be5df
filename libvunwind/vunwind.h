/* SPDX-License-Identifier: MIT */
/*
 * libvunwind: lets a managed runtime put its own frames, by name, into the
 * stacks that "perf record --call-graph upcall" takes. See libvunwind(3).
 *
 * A function that can fail returns a negative errno, and leaves errno alone.
 */
#ifndef VUNWIND_H
#define VUNWIND_H

#include <stddef.h>
#include <stdint.h>

#include <linux/unwind_upcall.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns an enum unwind_upcall_result. The UAPI header has the rules. */
typedef int vunwind_callback(struct unwind_upcall_context *ctx);

/* Returns 0, or -ENOSYS if this kernel makes no upcalls. */
int vunwind_probe(void);

/*
 * Registers a runtime and returns its id, which is above zero. There may be no
 * @callback, or no @ranges. @ranges are not copied: they and their tables must
 * stay as they are until they are replaced or removed.
 *
 * -ENOSYS  this kernel makes no upcalls
 * -EINVAL  neither callback nor ranges; ranges empty, out of order or overlapping
 * -ENOSPC  the process has too many runtimes
 */
int vunwind_register(vunwind_callback *callback, void *arg,
		     const struct unwind_upcall_range *ranges, uint32_t nr_ranges);

/*
 * Replace a registration in one step, or remove it. Once either has returned
 * 0, no walk uses the old callback or ranges. -ENOENT: no such @id.
 */
int vunwind_replace(int id, vunwind_callback *callback, void *arg,
		    const struct unwind_upcall_range *ranges, uint32_t nr_ranges);
int vunwind_unregister(int id);

/* A name longer than this is cut, and ends in "...". */
#define VUNWIND_NAME_MAX	1024

/*
 * Allocate the file's blocks at once. Without this, interning on a full disk
 * faults: harmless in a callback, but SIGBUS anywhere else.
 */
#define VUNWIND_NAMES_RESERVE	(1U << 0)

/* A table of names, in a file that perf reads. A child of fork shares it. */
struct vunwind_names;

/*
 * Creates a table for @max_names, or if that is 0, for $VUNWIND_MAX_NAMES or
 * 32768. @runtime, up to 32 letters, digits and underscores, goes into the
 * file's name.
 *
 * -ENOSYS  this kernel makes no upcalls
 * -EINVAL  a bad @runtime, flag or $VUNWIND_MAX_NAMES, or over 16777216 names
 * -EPERM   the folder is on a mount that forbids execution
 * or whatever creating the file gave
 */
int vunwind_names_open(struct vunwind_names **names, const char *runtime,
		       uint32_t max_names, uint32_t flags);

/*
 * No callback may use the table any more. When the last process that shares it
 * closes it or exits, a file with names shrinks to fit them and stays, for the
 * report. One without is removed.
 */
void vunwind_names_close(struct vunwind_names *names);

const char *vunwind_names_path(const struct vunwind_names *names);

/*
 * The rest is safe in a callback: it takes no lock, makes no system call and
 * can be abandoned anywhere.
 */

/*
 * Returns an address that perf shows as the @len bytes at @name, or 0 if the
 * table is full. Bytes that are not printable UTF-8 are shown as \xNN.
 */
uint64_t vunwind_names_intern(struct vunwind_names *names, const char *name, size_t len);

/* The lines of one function that share a symbol. */
#define VUNWIND_LINES_MAX	4096

/*
 * A function and the lines that it spans, which count from 1. All of it together
 * is its identity. @file is cut and escaped as a name is. @first_line and
 * @nr_lines are 0 where they are not known.
 */
struct vunwind_function {
	const char *name;
	size_t name_len;
	const char *file;
	size_t file_len;
	uint32_t first_line;
	uint32_t nr_lines;
};

/*
 * Return an address that perf shows as @function, with no line or at @line, or
 * 0 if the table is full. A @line of 0 is none. One outside the span gets another
 * symbol of the same name. A table that runs short drops lines before names.
 */
uint64_t vunwind_names_intern_function(struct vunwind_names *names,
				       const struct vunwind_function *function);
uint64_t vunwind_names_intern_line(struct vunwind_names *names,
				   const struct vunwind_function *function, uint32_t line);

/* Copies memory. Returns 0, or -EFAULT. */
int vunwind_read(struct unwind_upcall_context *ctx, void *dst, uint64_t addr, size_t len);

/*
 * Add one frame, callee before caller: an address, a name or a line (a marker,
 * if the table is full), or a marker for frames that the runtime cannot find. They
 * return 0, or -ENOSPC once the stack is as deep as the profiler wants it.
 */
int vunwind_emit(struct unwind_upcall_context *ctx, uint64_t address);
int vunwind_emit_name(struct unwind_upcall_context *ctx, struct vunwind_names *names,
		      const char *name, size_t len);
int vunwind_emit_line(struct unwind_upcall_context *ctx, struct vunwind_names *names,
		      const struct vunwind_function *function, uint32_t line);
int vunwind_emit_gap(struct unwind_upcall_context *ctx);

#ifdef __cplusplus
}
#endif

#endif /* VUNWIND_H */
