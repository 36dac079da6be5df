/* SPDX-License-Identifier: GPL-2.0 */
/* Has the kernel map an adapter into a process, and take it out again. */
#ifndef VUNWIND_ATTACHMENT_H
#define VUNWIND_ATTACHMENT_H

#include "attach/examine.h"

struct attachment {
	/* It lasts at least until this is closed. */
	int fd;
	/* Where it is in the process. */
	u64 addr;
	/* Its names file, which the caller frees. NULL if it was there already, and is shared. */
	char *names;
};

/*
 * @finding is FOUND_READY. With @keep it lasts until attachments_unkeep().
 * Returns NULL or why not, with errno set: ESRCH if the process has ended or called exec.
 */
const char *attachment_make(struct attachment *attachment, const struct examination *examination,
			    const struct finding *finding, bool keep);

/* Returns how many attachments of the thread's process were kept, or a negative errno. */
int attachments_unkeep(u32 tid);

/* Whether no attachment has this names file. It waits until @deadline, of g_get_monotonic_time(). */
bool names_file_is_free(const char *path, gint64 deadline);

/* Exits, with advice, unless this kernel makes upcalls. */
void require_upcalls(void);

#endif /* VUNWIND_ATTACHMENT_H */
