/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every part of the profiling commands takes for granted. They are short
 * programs with one thread: an error ends them, and so does a lack of memory.
 */
#ifndef VUNWIND_BASE_H
#define VUNWIND_BASE_H

#include <err.h>
#include <glib.h>

#include <linux/compiler.h>

#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

extern int failure_status;

#define fail(...)	errx(failure_status, __VA_ARGS__)
#define fail_errno(...)	err(failure_status, __VA_ARGS__)

/*
 * Every name that comes from outside passes through here. The result is UTF-8
 * on one line, which XML and a terminal can hold. Equal names get equal numbers.
 */
GQuark name_of(const char *bytes);
GQuark name_printf(const char *fmt, ...) G_GNUC_PRINTF(1, 2);

/* The text of a name. That of 0 is empty. */
static inline const char *text_of(GQuark name)
{
	return name ? g_quark_to_string(name) : "";
}

/* What follows the last slash. */
const char *last_part(const char *path);

/* Opens a regular file to read, and leaves a device or a FIFO untouched. Or gives -1. */
int open_regular(const char *path);

#endif /* VUNWIND_BASE_H */
