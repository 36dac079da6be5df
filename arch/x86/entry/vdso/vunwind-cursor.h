/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a run of bytes from front to back. A read past the end gives zero
 * and spoils the cursor for good, so one check after many reads is enough.
 */
#ifndef _VDSO_VUNWIND_CURSOR_H
#define _VDSO_VUNWIND_CURSOR_H

#include "vunwind-env.h"

/* A cursor is spoilt if pos is above end. */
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

/* An unsigned number of 1, 2, 4 or 8 bytes. */
static __always_inline u64 vunwind_uint(u64 addr, unsigned int size)
{
	if (size == 1)
		return vunwind_u8(addr);
	if (size == 2)
		return vunwind_u16(addr);
	return size == 4 ? vunwind_u32(addr) : vunwind_u64(addr);
}

static __always_inline s64 vunwind_extend(u64 value, unsigned int bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

static __always_inline u64 cursor_uint(struct vunwind_cursor *c, unsigned int size)
{
	return cursor_skip(c, size) ? vunwind_uint(c->pos - size, size) : 0;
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

#endif /* _VDSO_VUNWIND_CURSOR_H */
