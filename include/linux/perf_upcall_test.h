/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks of CONFIG_PERF_UPCALL_TEST. */
#ifndef _LINUX_PERF_UPCALL_TEST_H
#define _LINUX_PERF_UPCALL_TEST_H

struct dentry;

/* An architecture may add hooks of its own to @dir. */
int arch_upcall_test_init(struct dentry *dir);

#endif /* _LINUX_PERF_UPCALL_TEST_H */
