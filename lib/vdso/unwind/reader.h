/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every load from the program's memory, but for those inside the fast loop.
 * Nothing else in the walker turns an address into a pointer.
 *
 * A load needs no alignment, and can fault. Its address must lie within bounds that
 * vunwind_readable() or the kernel has given. Another thread may be writing there, so
 * use the value that was checked, and never load it again.
 */
#ifndef _VDSO_UNWIND_READER_H
#define _VDSO_UNWIND_READER_H

#include "base.h"

/* An unsigned number of 1, 2, 4 or 8 bytes. */
static __always_inline u64 vunwind_load(u64 addr, unsigned int size)
{
	const void *from = (const void *)addr;

	if (size == 1)
		return READ_ONCE(*(const u8 *)from);
	if (size == 2)
		return READ_ONCE(*(const u16 *)from);
	if (size == 4)
		return READ_ONCE(*(const u32 *)from);
	return READ_ONCE(*(const u64 *)from);
}

#define vunwind_u8(addr)	((u8)vunwind_load(addr, 1))
#define vunwind_u16(addr)	((u16)vunwind_load(addr, 2))
#define vunwind_u32(addr)	((u32)vunwind_load(addr, 4))
#define vunwind_u64(addr)	vunwind_load(addr, 8)

/* A member of the structure at @addr. */
#define vunwind_field(addr, type, member) \
	vunwind_load((addr) + offsetof(type, member), sizeof(((type *)0)->member))

/*
 * A run of bytes that is read from front to back. A read past the end gives zero and
 * spoils the cursor for good, so one check after many reads is enough.
 */
struct vunwind_cursor {
	u64 pos;
	u64 end;
};

static __always_inline bool cursor_ok(const struct vunwind_cursor *c)
{
	return c->pos <= c->end;
}

static __always_inline bool cursor_more(const struct vunwind_cursor *c)
{
	return c->pos < c->end;
}

static __always_inline u64 cursor_fail(struct vunwind_cursor *c)
{
	c->pos = ~0ULL;
	c->end = 0;
	return 0;
}

static __always_inline bool cursor_skip(struct vunwind_cursor *c, u64 len)
{
	if (unlikely(!cursor_ok(c) || len > c->end - c->pos))
		return cursor_fail(c);
	c->pos += len;
	return true;
}

static __always_inline u8 cursor_u8(struct vunwind_cursor *c)
{
	if (unlikely(!cursor_more(c)))
		return cursor_fail(c);
	return vunwind_u8(c->pos++);
}

static __always_inline s64 vunwind_extend(u64 value, unsigned int bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

static __always_inline u64 cursor_uint(struct vunwind_cursor *c, unsigned int size)
{
	return cursor_skip(c, size) ? vunwind_load(c->pos - size, size) : 0;
}

static __always_inline s64 cursor_sint(struct vunwind_cursor *c, unsigned int size)
{
	return vunwind_extend(cursor_uint(c, size), size * 8);
}

static __always_inline u64 cursor_leb(struct vunwind_cursor *c, bool sign)
{
	unsigned int shift = 7;
	u8 byte = cursor_u8(c);
	u64 value = byte & 0x7f;

	while (unlikely(byte & 0x80)) {
		if (shift >= 64)
			return cursor_fail(c);
		byte = cursor_u8(c);
		value |= (u64)(byte & 0x7f) << shift;
		shift += 7;
	}
	return sign && shift < 64 ? (u64)vunwind_extend(value, shift) : value;
}

static __always_inline u64 cursor_uleb(struct vunwind_cursor *c)
{
	return cursor_leb(c, false);
}

static __always_inline s64 cursor_sleb(struct vunwind_cursor *c)
{
	return (s64)cursor_leb(c, true);
}

#endif /* _VDSO_UNWIND_READER_H */
