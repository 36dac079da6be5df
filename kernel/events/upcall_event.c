// SPDX-License-Identifier: GPL-2.0
/*
 * An event that defers its user callchains: what it may ask for when it is
 * opened, and what its samples hold in place of user frames.
 */
#include <linux/capability.h>
#include <linux/ptrace.h>

#include "upcall.h"

/* PERF_CONTEXT_KERNEL, PERF_CONTEXT_USER_DEFERRED and the cookie. */
#define UPCALL_CHAIN_EXTRA	3

int perf_upcall_check_attr(struct perf_event_attr *attr)
{
	if (!attr->unwind_upcall)
		return attr->unwind_replay ? -EINVAL : 0;

	if (!attr->defer_callchain || !(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return -EINVAL;
	if (attr->sample_max_stack > UNWIND_UPCALL_MAX_DEPTH)
		return -EOVERFLOW;
	if (READ_ONCE(sysctl_perf_event_upcall) == UPCALL_NEVER)
		return -EOPNOTSUPP;

	if (!attr->sample_max_stack)
		attr->sample_max_stack = UNWIND_UPCALL_DEFAULT_DEPTH;
	return 0;
}

/*
 * The rest of perf takes sample_max_stack for a bound on its own callchain
 * buffers. An upcall's frames never pass through those.
 */
void perf_upcall_init_event(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	event->upcall.depth = min_t(u16, attr->sample_max_stack, UNWIND_UPCALL_MAX_DEPTH);
	if (attr->unwind_upcall)
		attr->sample_max_stack = min_t(int, attr->sample_max_stack,
					       sysctl_perf_event_max_stack);
}

static bool upcall_may_signal(struct task_struct *task)
{
	guard(rcu)();
	return ns_capable_noaudit(__task_cred(task)->user_ns, CAP_KILL);
}

/*
 * An upcall acts on its target, so it takes the rights that sigtrap does. They
 * are noted for every deferred event, as the sysctl may yet grant it upcalls.
 * The caller holds @task's exec_update_lock.
 */
int perf_upcall_permit(struct perf_event *event, struct task_struct *task)
{
	struct perf_upcall_event *rights = &event->upcall;
	unsigned int mode = PTRACE_MODE_ATTACH_REALCREDS;

	if (!event->attr.defer_callchain)
		return 0;
	if (!event->attr.unwind_upcall)
		mode |= PTRACE_MODE_NOAUDIT;

	rights->privileged = perfmon_capable() && (!task || upcall_may_signal(task));
	rights->permitted = rights->privileged || (task && ptrace_may_access(task, mode));
	if (task)
		rights->secure_execs = task->upcall.secure_execs;

	if (event->attr.unwind_upcall && !rights->permitted)
		return -EACCES;
	return event->attr.unwind_replay ? upcall_replay_prepare() : 0;
}

/* Under RCU, which keeps the buffer and its two sysctls still. */
static noinline struct perf_callchain_entry *upcall_kernel_chain(struct perf_event *event,
								 struct pt_regs *regs)
{
	int room = sysctl_perf_event_max_stack +
		   sysctl_perf_event_max_contexts_per_stack - UPCALL_CHAIN_EXTRA;
	struct perf_callchain_entry_ctx ctx = { };
	struct perf_callchain_entry *entry;
	int rctx;

	if (unlikely(room < 0))
		return NULL;

	entry = get_callchain_entry(&rctx);
	if (unlikely(!entry))
		return NULL;

	ctx.entry = entry;
	ctx.max_stack = min_t(int, event->attr.sample_max_stack, room);
	entry->nr = 0;
	entry->ip[entry->nr++] = PERF_CONTEXT_KERNEL;
	perf_callchain_kernel(&ctx, regs);

	entry->ip[entry->nr] = PERF_CONTEXT_USER_DEFERRED;
	entry->ip[entry->nr + 1] = upcall_request(event, regs);
	entry->nr += 2;

	put_callchain_entry(rctx);
	return entry;
}

/* For each context, a struct perf_callchain_entry of just the marker and the cookie. */
static DEFINE_PER_CPU(u64 [PERF_NR_CONTEXTS][4], upcall_short_chains);

/* Any context, with preemption off until the sample is written. */
struct perf_callchain_entry *perf_upcall_callchain(struct perf_event *event,
						   struct pt_regs *regs)
{
	struct upcall_flight *flight = READ_ONCE(current->upcall.flight);
	struct perf_callchain_entry *entry;
	u64 cookie;

	/* A BPF program would take the chain for one by frame pointer, and as short. */
	if (event->attr.unwind_replay && !READ_ONCE(event->prog) &&
	    !(flight && READ_ONCE(flight->um->has_runtimes)))
		return upcall_replay_callchain(event, regs);
	if (!user_mode(regs) && !event->attr.exclude_callchain_kernel)
		return upcall_kernel_chain(event, regs);

	cookie = upcall_request(event, regs);
	entry = (void *)this_cpu_ptr(upcall_short_chains[interrupt_context_level()]);
	entry->nr = 2;
	entry->ip[0] = PERF_CONTEXT_USER_DEFERRED;
	entry->ip[1] = cookie;
	return entry;
}
