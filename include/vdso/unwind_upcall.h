/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The protocol between the kernel and the unwinder in its own vDSO. The two
 * ship together, so none of this is ABI.
 *
 * A slot, from low addresses to high:
 *
 *	guard page | stack | struct vunwind_slot, with the frames | cache
 *
 * One upcall owns a slot at a time. The process can write all of it at any
 * moment, so the kernel reads each field once and trusts none.
 *
 * A walk can be abandoned at any instruction, and the slot's next owner finds
 * the cache as it was left: publish every cache entry with one last store.
 *
 * The kernel knows four addresses in the vDSO:
 *
 * vunwind_entry	 An upcall starts here. The first argument and the stack
 *			 pointer both hold the slot's address.
 * vunwind_recover	 A fault, a trap, a system call from elsewhere or a slow
 *			 callback goes on here. The first argument and the stack
 *			 pointer hold the slot's address, the second argument a
 *			 VUNWIND_CAUSE_*. Other registers are undefined.
 * vunwind_service_done	 Follows the one system call instruction that asks for a
 *			 service: the first argument is a VUNWIND_SERVICE_*, the
 *			 second its operand. The system call number is ignored;
 *			 -1 keeps it harmless outside an upcall.
 * vunwind_markers	 The marker for reason R is VUNWIND_MARKER_SIZE * R bytes
 *			 further on.
 */
#ifndef __VDSO_UNWIND_UPCALL_H
#define __VDSO_UNWIND_UPCALL_H

#include <uapi/linux/unwind_upcall.h>
#include <asm/vdso/unwind_upcall.h>

/* Ends the upcall, with the result in nr and status. Does not return. */
#define VUNWIND_SERVICE_DONE		0
/* Describes the mapping at the operand in map. Returns 0, or -ENOENT. */
#define VUNWIND_SERVICE_LOOKUP		1
/*
 * Saves the FPU state, PKRU and the segment bases until the upcall ends, and
 * gives the FPU the state that a function expects. Saves errno too, if the
 * operand gives its offset from the thread pointer and its page is resident.
 * Returns 0, or -ENOMEM.
 */
#define VUNWIND_SERVICE_SAVE_FPU	2
/*
 * Returns the return address that a uretprobe took from the stack address in
 * the operand, or 0.
 */
#define VUNWIND_SERVICE_URETPROBE	3
/* As a lookup, of the first mapping that ends above the operand. */
#define VUNWIND_SERVICE_ABOVE		4
/* As a lookup, of the mapping before the one at the operand. */
#define VUNWIND_SERVICE_BELOW		5
/*
 * Has the generation change when the executable mapping at the operand does, as
 * if it were an object's. Returns 0, or -ENOENT.
 */
#define VUNWIND_SERVICE_WATCH		6
/*
 * Gives map the bounds of all the code that has gone since the generation in the
 * operand. They may be equal. Returns 0, or -ENOENT if that is too long ago.
 */
#define VUNWIND_SERVICE_GONE		7

#define VUNWIND_CAUSE_FAULT		1	/* bad address, or any trap */
#define VUNWIND_CAUSE_NOT_RESIDENT	2	/* a page was not read in time */
#define VUNWIND_CAUSE_SYSCALL		3
#define VUNWIND_CAUSE_TIMEOUT		4	/* only while runtime is set */

/* After this many recoveries in one upcall, the kernel ends it. */
#define VUNWIND_MAX_RECOVERIES		256

#define VUNWIND_MAP_READ		(1 << 0)  /* readable, and not a device */
#define VUNWIND_MAP_EXEC		(1 << 1)
#define VUNWIND_MAP_OBJECT		(1 << 2)  /* a private file, or the vDSO */
#define VUNWIND_MAP_UPROBES		(1 << 3)  /* starts with the trampoline */
#define VUNWIND_MAP_WRITE		(1 << 4)

#define VUNWIND_RUNTIME_RETIRED		(1 << 0)

#ifndef __ASSEMBLY__

/**
 * struct vunwind_map - one mapping
 * @start: its first address
 * @end: the address after it
 * @offset: for an object, the file offset that @start maps
 * @header: for an object, the nearest readable mapping of the file's first
 *	page at or below @start, or 0
 * @header_end: where that mapping ends
 * @flags: VUNWIND_MAP_*
 */
struct vunwind_map {
	__u64 start;
	__u64 end;
	__u64 offset;
	__u64 header;
	__u64 header_end;
	__u64 flags;
};

/* A struct unwind_upcall_runtime, with VUNWIND_RUNTIME_* for flags. */
struct vunwind_runtime {
	__u64 callback;
	__u64 arg;
	__u64 ranges;
	__s64 errno_offset;
	__u32 nr_ranges;
	__u32 flags;
};

/**
 * struct vunwind_slot - what the kernel and the walker tell each other
 * @regs: the interrupted registers, and then any that are the same in all frames
 * @generation: changes when an object's code or a device is mapped, unmapped,
 *	moved or reprotected; never 0. Anonymous and shared mappings, a JIT's
 *	among them, leave it alone unless watched.
 * @missed: an address besides the interrupted one whose rule the kernel lacked, or 0
 * @start_stack: the stack pointer with which the process started
 * @cache_size: bytes of cache, which starts VUNWIND_SLOT_SIZE bytes from here
 *	and is zero at first
 * @max_frames: how many frames are wanted, from 1 to UNWIND_UPCALL_MAX_DEPTH
 * @nr_runtimes: the length of @runtimes
 * @nr: from the walker: frames so far. The kernel zeroes it, and takes that
 *	many frames from an aborted upcall too.
 * @status: from the walker: UNWIND_UPCALL_MISC_* but MARKED, for the kernel
 *	adds the last marker. See vunwind_status_flags(). Zeroed likewise.
 * @runtime: from the walker: 1 + the index of the runtime whose callback is
 *	running, or 0. Zeroed likewise.
 * @misses: from the walker: rules that were not in the cache. Zeroed likewise.
 * @sframe_lookups: from the walker: those that SFrame gave. Zeroed likewise.
 * @eh_frame_lookups: the same for .eh_frame
 * @map: the answer to VUNWIND_SERVICE_LOOKUP
 * @runtimes: in order of registration
 * @frames: from the walker: the interrupted address, then its callers
 *
 * The kernel writes every field above @map before each upcall.
 */
struct vunwind_slot {
	__u64 regs[VUNWIND_SLOT_REGS];
	__u64 generation;
	__u64 missed;
	__u64 start_stack;
	__u32 cache_size;
	__u32 max_frames;
	__u32 nr_runtimes;
	__u32 nr;
	__u32 status;
	__u32 runtime;
	__u32 misses;
	__u16 sframe_lookups;
	__u16 eh_frame_lookups;
	struct vunwind_map map;
	struct vunwind_runtime runtimes[UNWIND_UPCALL_MAX_RUNTIMES];
	__u64 frames[UNWIND_UPCALL_MAX_DEPTH];
};

/* The walker sets GUESSED for a guess, and DERIVED for a derived rule. This is the ABI's way. */
static inline __u32 vunwind_status_flags(__u32 status)
{
	const __u32 guessed = UNWIND_UPCALL_MISC_GUESSED, derived = UNWIND_UPCALL_MISC_DERIVED;

	status &= guessed | derived | UNWIND_UPCALL_MISC_GAP;
	if (status & derived)
		status ^= status & guessed ? derived : guessed;
	return status;
}

#endif /* __ASSEMBLY__ */

/* The size of struct vunwind_slot, in whole pages. */
#define VUNWIND_SLOT_SIZE		(64 << 10)
/* The size of the cache, unless the process registers another. */
#define VUNWIND_DEFAULT_CACHE		(368 << 10)

#endif /* __VDSO_UNWIND_UPCALL_H */
