// SPDX-License-Identifier: GPL-2.0
/*
 * What the selftests cannot get from an emulated machine.
 *
 * Writing a CPU's number to perf_upcall/nmi in debugfs sends that CPU a real
 * NMI, which lands on whatever instruction it is running. The handler raises
 * the software event for alignment faults, which x86 has no other use for.
 */
#include <linux/cpumask.h>
#include <linux/debugfs.h>
#include <linux/init.h>
#include <linux/perf_event.h>
#include <linux/perf_upcall_test.h>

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

int __init arch_upcall_test_init(struct dentry *dir)
{
	int err = register_nmi_handler(NMI_LOCAL, upcall_test_nmi, 0, "perf_upcall_test");

	if (!err)
		debugfs_create_file_unsafe("nmi", 0200, dir, NULL, &upcall_test_fops);
	return err;
}
