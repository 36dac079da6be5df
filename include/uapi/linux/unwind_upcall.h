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

/* Room for enum unwind_upcall_reason, in the status and in the counters. */
#define UNWIND_UPCALL_MAX_REASONS	64

/*
 * Why a walk ended: X(value, NAME, name, walk, ...) for each UNWIND_UPCALL_<NAME>
 * of enum unwind_upcall_reason. walk is 1 if the vDSO can give the reason, and 0
 * if only the kernel can. Columns may be added, so let X take more arguments.
 *
 * For each reason after ROOT, the vDSO exports a symbol __vdso_unwind_cut_<name>,
 * whose address serves as a marker frame. Values are never reused; treat an
 * unknown one as an incomplete stack.
 */
#define UNWIND_UPCALL_REASONS(X)						\
	/* Nobody asked for an upcall: frame pointers, completeness unknown. */	\
	X(0, UNKNOWN, unknown, 0)						\
	/* The walk reached the thread's outermost frame. */			\
	X(1, ROOT, root, 1)							\
	/* The walker stopped. The frames so far are right. */			\
	X(2, DEPTH, depth, 1)							\
	X(3, BAD_STACK, bad_stack, 1)						\
	X(4, BAD_PC, bad_pc, 1)							\
	X(5, NO_TABLE, no_table, 1)						\
	X(6, BAD_TABLE, bad_table, 1)						\
	X(7, NO_REGISTER, no_register, 1)					\
	X(8, NOT_RESIDENT, not_resident, 1)					\
	X(9, RUNTIME, runtime, 1)						\
	X(10, NAMES_FULL, names_full, 1)					\
	/* The kernel ended the upcall. */					\
	X(11, TIMEOUT, timeout, 1)						\
	X(12, FAULT, fault, 1)							\
	X(13, EXIT, exit, 0)							\
	/* No upcall ran: the kernel followed frame pointers. */		\
	X(14, EXEC, exec, 0)							\
	X(15, NO_SLOT, no_slot, 0)						\
	X(16, NO_MEMORY, no_memory, 0)						\
	X(17, NO_VDSO, no_vdso, 0)						\
	X(18, COMPAT, compat, 0)						\
	X(19, SHADOW_STACK, shadow_stack, 0)					\
	X(20, WORKER, worker, 0)						\
	X(21, OPTED_OUT, opted_out, 0)						\
	X(22, DISABLED, disabled, 0)						\
	X(23, DENIED, denied, 0)						\
	X(24, BACKOFF, backoff, 0)						\
	/* The kernel did not start the upcall, or ended it. */			\
	X(25, LOCKED, locked, 0)

/*
 * The status, in perf_event_header::misc of a deferred callchain, and of a sample
 * whose user frames were replayed. In any other sample these bits are zero.
 *
 * GUESSED: at least one frame was found without a table, as by frame pointer,
 *          or a runtime said that it guessed.
 * DERIVED: only with GUESSED. Each such frame was found by a rule that was derived
 *          from its function's instructions, and none by a mere guess.
 * GAP:     a marker inside the stack stands for a runtime's missing frames.
 * MARKED:  the last frame is the reason's marker, which does not count towards
 *          the depth. Set for every cut stack if the task has the 64-bit vDSO.
 */
#define UNWIND_UPCALL_MISC_REASON_SHIFT	3
#define UNWIND_UPCALL_MISC_REASON_MASK	(0x3f << UNWIND_UPCALL_MISC_REASON_SHIFT)
#define UNWIND_UPCALL_MISC_GUESSED	(1 << 9)
#define UNWIND_UPCALL_MISC_GAP		(1 << 10)
#define UNWIND_UPCALL_MISC_MARKED	(1 << 11)
#define UNWIND_UPCALL_MISC_DERIVED	(1 << 12)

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
/*
 * arg: struct unwind_upcall_stack *. Gives the user stack of any thread as it is
 * now. One that is in the kernel is neither woken nor made to wait: a short-lived
 * child of the caller takes the upcall in its place.
 *
 * EACCES      the caller may not attach to the thread with ptrace
 * EAGAIN      the caller may not have another child
 * EOPNOTSUPP  also: kernel.perf_event_upcall is 0
 * ERANGE      max_frames is outside its limits
 * ESRCH       no such thread, or it has no address space
 * ETIMEDOUT   it has been in the single step of a uprobe for a second
 */
#define UNWIND_UPCALL_THREAD_STACK	6
/*
 * arg: struct unwind_upcall_attach *. Maps files into another process and registers
 * a runtime there. None of its threads stops or wakes. Returns a descriptor, and the
 * attachment lasts until that is closed. Kept by fork, cleared by exec.
 *
 * EACCES      the caller may not attach to the thread with ptrace
 * EBADF       a piece's descriptor is not that of a regular file
 * EEXIST      the process has something mapped where a piece is to go
 * ENOSPC      it has UNWIND_UPCALL_MAX_RUNTIMES runtimes
 * EOPNOTSUPP  also: kernel.perf_event_upcall is 0
 * EPERM       it has opted out
 * ESRCH       no such thread, or it has no address space
 * ETIMEDOUT   its address space has been locked for five seconds
 * or whatever mmap() would give the caller for a piece
 */
#define UNWIND_UPCALL_ATTACH		7
/*
 * arg: a thread's id. Undoes UNWIND_UPCALL_ATTACH_KEEP for each attachment of its
 * process, and returns for how many. One that has no descriptor left is gone on return,
 * also from the processes that share it through fork.
 *
 * EACCES, ESRCH and ETIMEDOUT are as above.
 */
#define UNWIND_UPCALL_DETACH		8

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

#define __UNWIND_UPCALL_REASON(value, NAME, name, walk) UNWIND_UPCALL_##NAME = value,

enum unwind_upcall_reason {
	UNWIND_UPCALL_REASONS(__UNWIND_UPCALL_REASON)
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
 * @cache_misses: frames whose rule had to be looked up in the tables
 * @stacks: stacks by enum unwind_upcall_reason, fallbacks included
 * @sframe_lookups: those of @cache_misses that SFrame answered
 * @eh_frame_lookups: those that .eh_frame answered
 * @pool_resident: bytes that the areas which the kernel made take in all
 *	processes, page tables included. kernel.perf_event_upcall_max_kb limits it.
 * @replayed: stacks that the kernel found by cached rules. No other counter has them.
 * @derived: those of @guessed with UNWIND_UPCALL_MISC_DERIVED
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
	__u64 cache_misses;
	__u64 stacks[UNWIND_UPCALL_MAX_REASONS];
	__u64 sframe_lookups;
	__u64 eh_frame_lookups;
	__u64 pool_resident;
	__u64 replayed;
	__u64 derived;
};

/* unwind_upcall_stack::state: the thread did not take the upcall itself. */
#define UNWIND_UPCALL_STACK_STOOD_IN	(1 << 0)

/**
 * struct unwind_upcall_stack - a thread's user stack
 * @size: the size of this structure
 * @flags: zero
 * @tid: the thread, in the caller's PID namespace
 * @max_frames: the length of @frames, from 2 to UNWIND_UPCALL_MAX_DEPTH + 1. One
 *	entry is kept for a marker.
 * @frames: address of an array of __u64, for the frames as a deferred callchain has them
 * @nr: out: how many there are. 0 if the thread exits, execs or is a worker.
 * @status: out: UNWIND_UPCALL_MISC_*
 * @cookie: out: that of the thread's samples which still wait for this very stack,
 *	or 0. Their record comes all the same when the thread wakes.
 * @state: out: UNWIND_UPCALL_STACK_*
 * @reserved: zero
 */
struct unwind_upcall_stack {
	__u32 size;
	__u32 flags;
	__s32 tid;
	__u32 max_frames;
	__u64 frames;
	__u32 nr;
	__u32 status;
	__u64 cookie;
	__u32 state;
	__u32 reserved;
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
 * @errno_offset: where errno is from the thread pointer, or 0. It gets its
 *	value back however a callback ends.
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
	__s64 errno_offset;
};

/**
 * struct unwind_upcall_piece - a part of a file that an attachment maps
 * @addr: where in the process; like the next two, a multiple of the page size
 * @len: its length in bytes
 * @offset: where it starts in the file
 * @fd: the file, which stays open as long as the attachment lasts
 * @prot: PROT_READ, perhaps with PROT_EXEC, for a private mapping; or with
 *	PROT_WRITE for a shared one
 *
 * If the process unmaps, moves or reprotects a piece, its runtime is called no more.
 */
struct unwind_upcall_piece {
	__u64 addr;
	__u64 len;
	__u64 offset;
	__s32 fd;
	__u32 prot;
};

#define UNWIND_UPCALL_MAX_PIECES	8

/* unwind_upcall_attach::flags: it outlasts its descriptors, until UNWIND_UPCALL_DETACH. */
#define UNWIND_UPCALL_ATTACH_KEEP	(1 << 0)

/**
 * struct unwind_upcall_attach - a runtime for a process that has not asked for one
 * @size: the size of this structure
 * @flags: UNWIND_UPCALL_ATTACH_*
 * @tid: any of its threads, in the caller's PID namespace
 * @nr_pieces: the length of @pieces, from 1 to UNWIND_UPCALL_MAX_PIECES
 * @pieces: address of an array of struct unwind_upcall_piece
 * @runtime: address of a struct unwind_upcall_runtime, whose addresses are the process's
 * @key: tells attachments apart, as by the address of what they describe. If the
 *	process has one with this key, nothing is mapped and the caller shares that.
 * @addr: out: where the first piece is, of the one that the caller now holds
 *
 * The process may exec at any time. To be sure that it has not, read that piece
 * through a /proc/PID/mem that was opened before the process was examined.
 */
struct unwind_upcall_attach {
	__u32 size;
	__u32 flags;
	__s32 tid;
	__u32 nr_pieces;
	__u64 pieces;
	__u64 runtime;
	__u64 key;
	__u64 addr;
};

/*
 * unwind_upcall_range::flags
 *
 * NATIVE: the code has ordinary unwind tables. The walker finds the CFA with
 *         them before it calls the callback.
 */
#define UNWIND_UPCALL_RANGE_NATIVE	(1 << 0)

/**
 * struct unwind_upcall_range - code that belongs to a runtime
 * @start: its first address
 * @end: the address after it
 * @frame: recorded in place of an address in the range, or 0
 * @sframe: address of an SFrame section that describes the code, or 0.
 *	Function addresses in it are relative, as in an ELF object.
 * @sframe_size: that section's length in bytes
 * @flags: UNWIND_UPCALL_RANGE_*. A range with an unknown flag is ignored.
 *
 * A runtime's ranges are sorted by address and do not overlap. They take
 * precedence over an object's own tables, and over the ranges of runtimes
 * registered later. The walker keeps nothing of them from one walk to the next.
 */
struct unwind_upcall_range {
	__u64 start;
	__u64 end;
	__u64 frame;
	__u64 sframe;
	__u32 sframe_size;
	__u32 flags;
};

/*
 * The callback:  int callback(struct unwind_upcall_context *ctx);
 *
 * It runs on the sampled thread, with that thread's segment bases, in the state
 * that the C ABI promises to a function, and has UNWIND_UPCALL_CALLBACK_STACK
 * bytes of stack above a guard page. It may use any register. The thread was
 * interrupted at an arbitrary instruction, and the callback can be abandoned at
 * any of its own, so it takes no lock, allocates nothing, calls nothing that is
 * bound lazily, and publishes what it writes with one last store.
 *
 * For a thread that sleeps it runs on a stand-in, with that thread's registers and
 * segment bases. The thread may wake meanwhile, and then the result is dropped.
 * There errno does not get its value back.
 *
 * A callback that faults, traps, makes a system call or is too slow is
 * abandoned, as if it had returned UNWIND_UPCALL_FAILED. One that is too slow
 * again and again is retired, until it is replaced by another.
 */
#define UNWIND_UPCALL_CALLBACK_STACK	(32 << 10)
#define UNWIND_UPCALL_SCRATCH_WORDS	16

/* Why the callback is called. It must decline an event that it does not know. */
enum unwind_upcall_event {
	/* A walk starts. The callback may set the anchor; it emits nothing. */
	UNWIND_UPCALL_EVENT_BEGIN = 0,
	/* The frame's pc is in one of the runtime's ranges. */
	UNWIND_UPCALL_EVENT_CODE = 1,
	/* The frame holds the anchor: sp <= anchor < cfa. */
	UNWIND_UPCALL_EVENT_ANCHOR = 2,
	/*
	 * The walk broke before it came to the anchor. The callback may add the
	 * frames that it has left, which follow a marker. There are no registers.
	 */
	UNWIND_UPCALL_EVENT_END = 3,
};

/* What the callback returns. Any other value counts as FAILED. */
enum unwind_upcall_result {
	/* Nothing to say: what it emitted in this call is dropped. */
	UNWIND_UPCALL_DECLINED = 0,
	/* What it emitted follows the native frame, as that frame's callers. */
	UNWIND_UPCALL_ADDED = 1,
	/* What it emitted, if anything, stands in place of the native frame. */
	UNWIND_UPCALL_REPLACED = 2,
	/* As REPLACED, and regs and valid now describe the caller. */
	UNWIND_UPCALL_STEPPED = 3,
	/* As REPLACED, and the frame has no caller: the stack is whole. */
	UNWIND_UPCALL_OUTERMOST = 4,
	/*
	 * A marker stands for what it emitted in this call and for its frames
	 * further down. The walk goes on without it.
	 */
	UNWIND_UPCALL_FAILED = 5,
};

/*
 * unwind_upcall_context::flags
 *
 * EXACT_PC:   pc is an interrupted instruction rather than a return address.
 * INNERMOST:  this is the frame in which the thread was sampled.
 * STEP_EXACT: from the callback, with STEPPED: the new pc is exact.
 * GUESSED:    from the callback, with any result that keeps its frames: they,
 *             or the caller's registers, may be wrong, as after a search of the
 *             stack. The stack gets UNWIND_UPCALL_MISC_GUESSED.
 *
 * In EVENT_BEGIN the callback may set two promises, which make walks cheaper:
 *
 * FEW_REGS:     in this walk it needs no register but pc, sp and the frame pointer,
 *               except where the thread was interrupted. valid may lack the rest.
 * GENERAL_ONLY: it never uses any but the general registers, and never changes
 *               errno. Later walks may call it without saving them. This binds
 *               whatever is registered with the same callback and arg, until that
 *               code is unmapped from a file, or else for the life of the process.
 */
#define UNWIND_UPCALL_FRAME_EXACT_PC	(1 << 0)
#define UNWIND_UPCALL_FRAME_INNERMOST	(1 << 1)
#define UNWIND_UPCALL_FRAME_STEP_EXACT	(1 << 2)
#define UNWIND_UPCALL_FRAME_GUESSED	(1 << 3)
#define UNWIND_UPCALL_PROMISE_FEW_REGS		(1 << 4)
#define UNWIND_UPCALL_PROMISE_GENERAL_ONLY	(1 << 5)

/* Indexes into unwind_upcall_context::regs: x86-64's DWARF numbers. */
enum unwind_upcall_x86_reg {
	UNWIND_UPCALL_X86_AX,
	UNWIND_UPCALL_X86_DX,
	UNWIND_UPCALL_X86_CX,
	UNWIND_UPCALL_X86_BX,
	UNWIND_UPCALL_X86_SI,
	UNWIND_UPCALL_X86_DI,
	UNWIND_UPCALL_X86_BP,
	UNWIND_UPCALL_X86_SP,
	UNWIND_UPCALL_X86_R8,
	UNWIND_UPCALL_X86_R9,
	UNWIND_UPCALL_X86_R10,
	UNWIND_UPCALL_X86_R11,
	UNWIND_UPCALL_X86_R12,
	UNWIND_UPCALL_X86_R13,
	UNWIND_UPCALL_X86_R14,
	UNWIND_UPCALL_X86_R15,
	UNWIND_UPCALL_X86_IP,
};

/*
 * The same for arm64, where xN has the number N. The link register is valid only
 * where the thread was interrupted, and may be signed; so may the pc that a callback
 * gives. A callback runs without tag checks, and its addresses may have tags.
 */
enum unwind_upcall_arm64_reg {
	UNWIND_UPCALL_ARM64_X0 = 0,
	UNWIND_UPCALL_ARM64_X19 = 19,
	UNWIND_UPCALL_ARM64_FP = 29,
	UNWIND_UPCALL_ARM64_LR = 30,
	UNWIND_UPCALL_ARM64_SP = 31,
	UNWIND_UPCALL_ARM64_PC = 32,
};

/* Room for any architecture's registers. */
#define UNWIND_UPCALL_MAX_REGS		40

/**
 * struct unwind_upcall_context - the callback's argument
 * @size: the size of this structure. Later kernels may add fields at the end.
 * @event: an enum unwind_upcall_event
 * @flags: UNWIND_UPCALL_FRAME_* and UNWIND_UPCALL_PROMISE_*
 * @range: for EVENT_CODE, the index of the range
 * @arg: unwind_upcall_runtime::arg
 * @cfa: the caller's stack pointer, or 0 if unknown. It is known for
 *	EVENT_ANCHOR, and for EVENT_CODE if a table describes the frame.
 * @anchor: a stack address, or 0. Any call may set it, to ask for EVENT_ANCHOR
 *	at the frame that holds it. It is cleared before that call. An anchor
 *	that a whole stack does not hold leaves a marker.
 * @valid: bit N says that @regs[N] is known. All general registers are known
 *	where the thread was interrupted; elsewhere pc, sp and those
 *	callee-saved registers that the tables so far have described.
 * @regs: the frame's registers. Changes count only with STEPPED, which needs
 *	pc and sp to be valid and one of them to differ. sp need not grow.
 * @scratch: zero when a walk starts, and kept between its calls
 * @read: int read(ctx, void *dst, __u64 addr, __u64 len). Copies memory.
 *	Returns 0, or -EFAULT where reading would fault or could have an effect.
 * @emit: int emit(ctx, __u64 address). Adds a frame, callee before caller; the
 *	profiler finds its name as for any address. Returns 0, -ENOSPC once the
 *	stack has the depth that was asked for, or -EINVAL in EVENT_BEGIN.
 * @gap: int gap(ctx, __u32 reason). As @emit, but adds the marker for
 *	UNWIND_UPCALL_RUNTIME or UNWIND_UPCALL_NAMES_FULL in place of frames
 *	that the runtime cannot give. Any other reason is -EINVAL.
 * @emit_many: int emit_many(ctx, const __u64 *addresses, __u64 nr). As @emit for
 *	each in turn, up to the first that fails.
 * @readable: int readable(ctx, __u64 addr, __u64 len, __u64 bounds[2]). Returns
 *	-EFAULT, or 0 with the start and the end of a span that has those bytes,
 *	and in which plain loads have no effect during this walk. Such a load can
 *	still fault, as when its page was unmapped, and that abandons the callback.
 * @kept: zero, or what an EVENT_BEGIN of this callback and arg left here in an
 *	earlier walk. It never comes from another process, nor from before an
 *	object's code was last unmapped.
 *
 * Each registration has its own context, which lasts for one walk. A walk may be
 * dropped between any two calls, and start again with EVENT_BEGIN.
 */
struct unwind_upcall_context {
	__u32 size;
	__u32 event;
	__u32 flags;
	__u32 range;
	__u64 arg;
	__u64 cfa;
	__u64 anchor;
	__u64 valid;
	__u64 regs[UNWIND_UPCALL_MAX_REGS];
	__u64 scratch[UNWIND_UPCALL_SCRATCH_WORDS];
	__u64 read;
	__u64 emit;
	__u64 gap;
	__u64 emit_many;
	__u64 readable;
	__u64 kept;
};

#endif /* __ASSEMBLY__ */
#endif /* _UAPI_LINUX_UNWIND_UPCALL_H */
