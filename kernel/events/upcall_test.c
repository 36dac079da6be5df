// SPDX-License-Identifier: GPL-2.0
/*
 * What the selftests cannot get from an emulated machine.
 *
 * Writing a thread's id to perf_upcall/sigbus in debugfs has task work force
 * SIGBUS on it, as a machine check's does.
 */
#include <linux/debugfs.h>
#include <linux/init.h>
#include <linux/perf_upcall_test.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/task_work.h>

static void upcall_test_force(struct callback_head *work)
{
	kfree(work);
	force_sig(SIGBUS);
}

static int upcall_test_sigbus(void *unused, u64 tid)
{
	struct task_struct *task __free(put_task) = find_get_task_by_vpid(tid);
	struct callback_head *work;
	int err;

	if (!task)
		return -ESRCH;
	work = kmalloc(sizeof(*work), GFP_KERNEL);
	if (!work)
		return -ENOMEM;

	init_task_work(work, upcall_test_force);
	err = task_work_add(task, work, TWA_RESUME);
	if (err)
		kfree(work);
	return err;
}
DEFINE_DEBUGFS_ATTRIBUTE(upcall_test_sigbus_fops, NULL, upcall_test_sigbus, "%llu\n");

int __init __weak arch_upcall_test_init(struct dentry *dir)
{
	return 0;
}

static int __init upcall_test_init(void)
{
	struct dentry *dir = debugfs_create_dir("perf_upcall", NULL);

	debugfs_create_file_unsafe("sigbus", 0200, dir, NULL, &upcall_test_sigbus_fops);
	return arch_upcall_test_init(dir);
}
late_initcall(upcall_test_init);
