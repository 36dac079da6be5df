/* SPDX-License-Identifier: GPL-2.0 */
/* The decoder of .eh_frame. See row.h for what a decoder promises. */
#ifndef _VDSO_UNWIND_EH_FRAME_H
#define _VDSO_UNWIND_EH_FRAME_H

#include "reader.h"
#include "row.h"

#pragma GCC visibility push(hidden)

#define VUNWIND_MAX_CIE		1024

/**
 * struct vunwind_eh - where an object's .eh_frame is
 * @start: the first byte that a record may have
 * @end: the byte after the last
 * @hdr: the address of .eh_frame_hdr
 * @pairs: the address of its sorted table
 * @nr_pairs: the length of that, or 0 if the records have to be scanned
 */
struct vunwind_eh {
	u64 start;
	u64 end;
	u64 hdr;
	u64 pairs;
	u64 nr_pairs;
};

/**
 * struct vunwind_eh_scan - a pass over the records of an .eh_frame
 * @next: the record to read next
 * @fde: the FDE that was read last
 * @start: the first address that it covers
 * @end: the address after the last
 * @cie: its CIE
 * @usual: the last two CIEs that had the usual encoding; zero at first
 */
struct vunwind_eh_scan {
	u64 next;
	u64 fde;
	u64 start;
	u64 end;
	u64 cie;
	u64 usual[2];
};

/* Fills in all of @eh but its end from the .eh_frame_hdr at @hdr. */
bool vunwind_eh_header(struct vunwind_eh *eh, u64 hdr, u64 size);

/* Finds @pc through the sorted table. */
int vunwind_eh_find(const struct vunwind_eh *eh, u64 pc, struct vunwind_row *row);

/*
 * Finds the FDE for @pc likewise, if its CIE is that of ordinary compiled code, and
 * gives the @code that it covers and its @insns.
 */
bool vunwind_eh_find_usual(const struct vunwind_eh *eh, u64 pc, struct vunwind_range *code,
			   struct vunwind_cursor *insns);

/* Finds @pc in the FDE at @addr. */
int vunwind_eh_row(const struct vunwind_eh *eh, u64 addr, u64 pc, struct vunwind_row *row);

/* Reads the next FDE. Returns UNWIND_UPCALL_NO_TABLE after the last. */
int vunwind_eh_next(const struct vunwind_eh *eh, struct vunwind_eh_scan *scan);

/* Whether the record at @addr, which has 16 bytes at least, looks like a CIE. */
static __always_inline bool vunwind_eh_is_cie(u64 addr)
{
	/* A version up to 4 and "z", after a short length and an id of zero. */
	return (u16)(vunwind_u16(addr + 8) - ('z' << 8 | 1)) < 4 &&
	       vunwind_u64(addr) - 12 <= VUNWIND_MAX_CIE - 12;
}

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_EH_FRAME_H */
