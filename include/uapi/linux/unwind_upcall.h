/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * User stacks for perf, unwound by the sampled thread itself.
 *
 * A profiler needs only the first part of this file, which says how to read
 * the status of a PERF_RECORD_CALLCHAIN_DEFERRED. The prctl is for a process
 * that wants a say in how it is unwound; one that never calls it is unwound
 * all the same.
 */
#ifndef _UAPI_LINUX_UNWIND_UPCALL_H
#define _UAPI_LINUX_UNWIND_UPCALL_H

#include <linux/types.h>

/* Limits on perf_event_attr::sample_max_stack when unwind_upcall is set. */
#define UNWIND_UPCALL_DEFAULT_DEPTH	1024
#define UNWIND_UPCALL_MAX_DEPTH		8000

/*
 * Why a walk ended: X(value, NAME, name). For each, the vDSO exports a symbol
 * __vdso_unwind_cut_<name>, whose address serves as a marker frame. Values
 * are never reused; treat an unknown one as an incomplete stack.
 */
#define UNWIND_UPCALL_CUT_REASONS(X)					\
	/* The walker stopped. The frames so far are right. */		\
	X(2,  DEPTH,		depth)					\
	X(3,  BAD_STACK,	bad_stack)				\
	X(4,  BAD_PC,		bad_pc)					\
	X(5,  NO_TABLE,		no_table)				\
	X(6,  BAD_TABLE,	bad_table)				\
	X(7,  NO_REGISTER,	no_register)				\
	X(8,  NOT_RESIDENT,	not_resident)				\
	X(9,  RUNTIME,		runtime)				\
	X(10, NAMES_FULL,	names_full)				\
	/* The kernel ended the upcall. */				\
	X(11, TIMEOUT,		timeout)				\
	X(12, FAULT,		fault)					\
	X(13, EXIT,		exit)					\
	/* No upcall ran: the kernel followed frame pointers. */	\
	X(14, EXEC,		exec)					\
	X(15, NO_SLOT,		no_slot)				\
	X(16, NO_MEMORY,	no_memory)				\
	X(17, NO_VDSO,		no_vdso)				\
	X(18, COMPAT,		compat)					\
	X(19, SHADOW_STACK,	shadow_stack)				\
	X(20, WORKER,		worker)					\
	X(21, OPT_OUT,		opt_out)				\
	X(22, DISABLED,		disabled)				\
	X(23, DENIED,		denied)					\
	X(24, BACKOFF,		backoff)

/* Room for reasons, in the status and in the counters. */
#define UNWIND_UPCALL_MAX_REASONS	64

/*
 * The status, in perf_event_header::misc of a deferred callchain.
 *
 * GUESSED: at least one frame was found by frame pointer, without a table.
 * GAP:     a marker inside the stack stands for a runtime's missing frames.
 * MARKED:  the last frame is the reason's marker, which does not count towards
 *          the depth. Set for every cut stack if the task has the 64-bit vDSO.
 */
#define UNWIND_UPCALL_MISC_REASON_SHIFT	3
#define UNWIND_UPCALL_MISC_REASON_MASK	(0x3f << UNWIND_UPCALL_MISC_REASON_SHIFT)
#define UNWIND_UPCALL_MISC_GUESSED	(1 << 9)
#define UNWIND_UPCALL_MISC_GAP		(1 << 10)
#define UNWIND_UPCALL_MISC_MARKED	(1 << 11)

#define UNWIND_UPCALL_MISC_REASON(misc) \
	(((misc) & UNWIND_UPCALL_MISC_REASON_MASK) >> UNWIND_UPCALL_MISC_REASON_SHIFT)

/*
 * prctl(PR_UNWIND_UPCALL, op, arg, 0, 0)
 *
 * Each structure starts with its size. A shorter one than the kernel's, down
 * to the first version, reads as if padded with zeros; a longer one is taken
 * if the excess is zero. Every operation can fail with:
 *
 * EINVAL      unknown op or flag, nonzero unused argument or reserved field,
 *             size too small, or a kernel without this feature
 * E2BIG       size above a page, or nonzero bytes that the kernel does not know
 * EFAULT      arg cannot be read or written
 * ENOMEM      out of memory
 * EOPNOTSUPP  the caller is not a 64-bit program
 */
#define PR_UNWIND_UPCALL		0x554e5744	/* "UNWD" */

/* arg: struct unwind_upcall_info *, with size and flags set. */
#define UNWIND_UPCALL_QUERY		0
/*
 * arg: struct unwind_upcall_area *. Maps the area now, with the caller's sizes.
 *
 * EEXIST  the process has registered its area already
 * ERANGE  a size is outside its limits
 * ENOMEM  also: RLIMIT_AS or vm.max_map_count leaves no room
 */
#define UNWIND_UPCALL_REGISTER_AREA	1
/*
 * arg: 1 to refuse upcalls in this process, 0 to take them again. Kept by
 * fork, cleared by exec.
 */
#define UNWIND_UPCALL_OPT_OUT		2
/*
 * arg: struct unwind_upcall_runtime *. Returns an id above zero. Kept by fork,
 * cleared by exec.
 *
 * EINVAL  also: neither a callback nor ranges, or an address outside user space
 * ENOSPC  UNWIND_UPCALL_MAX_RUNTIMES are registered
 */
#define UNWIND_UPCALL_ADD_RUNTIME	3
/*
 * arg: struct unwind_upcall_runtime *, whose id names the registration that it
 * replaces in one step. On return no walk uses the old callback or ranges.
 *
 * ENOENT  no such id
 */
#define UNWIND_UPCALL_REPLACE_RUNTIME	4
/*
 * arg: an id. On return no walk uses the callback or ranges.
 *
 * ENOENT  no such id
 */
#define UNWIND_UPCALL_REMOVE_RUNTIME	5

#define UNWIND_UPCALL_MAX_RUNTIMES	8

/* unwind_upcall_info::flags: count for the whole system, not this process. */
#define UNWIND_UPCALL_QUERY_SYSTEM	(1 << 0)

/* unwind_upcall_info::state */
#define UNWIND_UPCALL_STATE_OPTED_OUT	(1 << 0)
#define UNWIND_UPCALL_STATE_REGISTERED	(1 << 1)
#define UNWIND_UPCALL_STATE_BACKED_OFF	(1 << 2)

/* Limits for struct unwind_upcall_area. Sizes are rounded up to pages. */
#define UNWIND_UPCALL_MAX_SLOTS		1024
#define UNWIND_UPCALL_MIN_STACK		(48 << 10)
#define UNWIND_UPCALL_MAX_STACK		(1 << 20)
#define UNWIND_UPCALL_MIN_CACHE		(64 << 10)
#define UNWIND_UPCALL_MAX_CACHE		(4 << 20)

#ifndef __ASSEMBLY__

#define __UNWIND_UPCALL_REASON(value, NAME, name) UNWIND_UPCALL_##NAME = value,

enum unwind_upcall_reason {
	/* Nobody asked for an upcall: frame pointers, completeness unknown. */
	UNWIND_UPCALL_UNKNOWN = 0,
	/* The walk reached the thread's outermost frame. */
	UNWIND_UPCALL_ROOT = 1,
	UNWIND_UPCALL_CUT_REASONS(__UNWIND_UPCALL_REASON)
};

/**
 * struct unwind_upcall_info - state and counters
 * @size: in: the size of this structure; out: how much of it was filled in
 * @flags: in: UNWIND_UPCALL_QUERY_*
 * @mode: the sysctl kernel.perf_event_upcall
 * @state: UNWIND_UPCALL_STATE_*
 * @area_addr: where the area is mapped, or 0
 * @area_size: its length in bytes
 * @area_resident: how many of those bytes have memory
 * @nr_slots: how many upcalls can run at once
 * @nr_runtimes: registered runtimes, retired ones included
 * @nr_retired: runtimes whose callback is no longer called
 * @reserved: zero
 * @started: times that a thread was sent into the vDSO
 * @completed: times that one handed back a result
 * @restarted: walks begun again, having lost their slot or been recalled
 * @guessed: stacks with UNWIND_UPCALL_MISC_GUESSED
 * @stacks: stacks by enum unwind_upcall_reason, fallbacks included
 *
 * A process counts from its first upcall or its first other operation of this
 * prctl, and starts again at fork and exec.
 */
struct unwind_upcall_info {
	__u32 size;
	__u32 flags;
	__u32 mode;
	__u32 state;
	__u64 area_addr;
	__u64 area_size;
	__u64 area_resident;
	__u32 nr_slots;
	__u32 nr_runtimes;
	__u32 nr_retired;
	__u32 reserved;
	__u64 started;
	__u64 completed;
	__u64 restarted;
	__u64 guessed;
	__u64 stacks[UNWIND_UPCALL_MAX_REASONS];
};

/**
 * struct unwind_upcall_area - the sizes of the area; 0 picks a default
 * @size: the size of this structure
 * @flags: zero
 * @nr_slots: how many upcalls can run at once
 * @stack_size: bytes of stack in a slot
 * @cache_size: bytes of cache in a slot
 * @reserved: zero
 * @addr: out: where the area is mapped
 * @len: out: its length in bytes
 *
 * It replaces an area that the kernel made. A child of fork keeps the sizes,
 * and gets an area of its own when it is first sampled.
 */
struct unwind_upcall_area {
	__u32 size;
	__u32 flags;
	__u32 nr_slots;
	__u32 stack_size;
	__u32 cache_size;
	__u32 reserved;
	__u64 addr;
	__u64 len;
};

/**
 * struct unwind_upcall_runtime - a managed runtime's registration
 * @size: the size of this structure
 * @flags: zero
 * @id: zero to add a runtime; the id to replace one
 * @nr_ranges: the length of @ranges
 * @ranges: address of an array of struct unwind_upcall_range
 * @callback: address of the callback, or 0
 * @arg: passed to the callback
 *
 * The kernel copies this structure but never follows its addresses. What they
 * point to must last until the registration is replaced or removed.
 */
struct unwind_upcall_runtime {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 nr_ranges;
	__u64 ranges;
	__u64 callback;
	__u64 arg;
};

#endif /* __ASSEMBLY__ */
#endif /* _UAPI_LINUX_UNWIND_UPCALL_H */
