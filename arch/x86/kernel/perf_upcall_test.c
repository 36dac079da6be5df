// SPDX-License-Identifier: GPL-2.0
/*
 * What the selftests cannot get from an emulated machine.
 *
 * Writing a CPU's number to perf_upcall/nmi in debugfs sends that CPU a real
 * NMI, which lands on whatever instruction it is running. The handler raises
 * the software event for alignment faults, which x86 has no other use for.
 *
 * Writing a thread's id to perf_upcall/sigbus has task work force SIGBUS on it,
 * as a machine check's does.
 */
#include <linux/cpumask.h>
#include <linux/debugfs.h>
#include <linux/init.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include <asm/apic.h>
#include <asm/nmi.h>

/* NMIs merge, so at most one is on its way to each CPU. */
static struct cpumask upcall_test_pending;

static int upcall_test_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!cpumask_test_and_clear_cpu(smp_processor_id(), &upcall_test_pending))
		return NMI_DONE;

	perf_sw_event(PERF_COUNT_SW_ALIGNMENT_FAULTS, 1, regs, 0);
	return NMI_HANDLED;
}

static int upcall_test_send(void *unused, u64 cpu)
{
	/* Keeps the CPU online. */
	guard(preempt)();

	if (cpu >= nr_cpu_ids || !cpu_online(cpu))
		return -EINVAL;
	if (!cpumask_test_and_set_cpu(cpu, &upcall_test_pending))
		__apic_send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(upcall_test_fops, NULL, upcall_test_send, "%llu\n");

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

static int __init upcall_test_init(void)
{
	int err = register_nmi_handler(NMI_LOCAL, upcall_test_nmi, 0, "perf_upcall_test");
	struct dentry *dir;

	if (err)
		return err;

	dir = debugfs_create_dir("perf_upcall", NULL);
	debugfs_create_file_unsafe("nmi", 0200, dir, NULL, &upcall_test_fops);
	debugfs_create_file_unsafe("sigbus", 0200, dir, NULL, &upcall_test_sigbus_fops);
	return 0;
}
late_initcall(upcall_test_init);
