/* SPDX-License-Identifier: GPL-2.0 */
/* Build ids, and perf's cache of the files that have them. */
#ifndef VUNWIND_BUILD_ID_H
#define VUNWIND_BUILD_ID_H

#include "base/base.h"

#define KERNEL_PATH	"[kernel.kallsyms]"
#define VDSO_PATH	"[vdso]"

/* perf keeps no more of one than this. */
#define BUILD_ID_MAX	20
#define BUILD_ID_TEXT	(2 * BUILD_ID_MAX + 1)

struct build_id {
	u8 size;
	u8 data[BUILD_ID_MAX];
};

/* For an object of which it is only known that it is not this machine's. */
extern const struct build_id foreign_build_id;

struct build_id build_id_from(const void *data, size_t size);
bool build_id_equal(const struct build_id *a, const struct build_id *b);
const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT]);

/* Whether it was made up for a file that has none. Only the cache answers to it. */
bool build_id_is_stand_in(const struct build_id *id);

struct build_id build_id_of_running_kernel(void);

/* The cache's folder, and the path there of "elf", "debug", "vdso" or "kallsyms". */
const char *build_id_cache(void);
char *build_id_cached(const struct build_id *id, const char *file);

#endif /* VUNWIND_BUILD_ID_H */
