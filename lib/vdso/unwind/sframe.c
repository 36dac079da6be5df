// SPDX-License-Identifier: GPL-2.0
/*
 * The SFrame decoder, for sections of versions 1 to 3 as GNU ld links
 * them: one header, and function descriptors sorted by address. An unsorted
 * section, which a JIT may register, is searched from end to end.
 */
#include "reader.h"
#include "sframe.h"

#define SFRAME_F_SORTED		0x1
#define SFRAME_F_FRAME_POINTER	0x2
#define SFRAME_F_PCREL		0x4
#define SFRAME_F_KNOWN		(SFRAME_F_SORTED | SFRAME_F_FRAME_POINTER | SFRAME_F_PCREL)

#define FDE_START_ORDER(info)	((info) & 0xf)
#define FDE_PCMASK		0x10
#define FDE_SIGNAL		0x80
#define FDE_TYPE(info2)		((info2) & 0x1f)
#define FDE_TYPE_FLEXIBLE	1
#define FDE_V1_REP_SIZE		16

#define FRE_BASE_SP		0x1
#define FRE_NR_WORDS(info)	(((info) >> 1) & 0xf)
#define FRE_WORD_ORDER(info)	(((info) >> 5) & 0x3)

#define FLEX_REG_BASED		0x1
#define FLEX_DEREF		0x2
#define FLEX_REG(control)	((control) >> 3)

/* How many empty or overlapping functions may stand between an address and its own. */
#define MAX_SKIPPED_FDES	1024

struct sframe_header {
	u16 magic;
	u8 version;
	u8 flags;
	u8 abi;
	s8 fixed_fp;
	s8 fixed_ra;
	u8 aux_len;
	u32 nr_fdes;
	u32 nr_fres;
	u32 fre_len;
	u32 fde_off;
	u32 fre_off;
} __packed;

/* A section whose two arrays are known to lie within bounds. */
struct sframe {
	u64 table;
	u64 fdes;
	u64 fres;
	u32 nr_fdes;
	u32 fre_len;
	u32 stride;
	u8 version;
	bool sorted;
	bool pcrel;
};

struct sframe_func {
	u64 start;
	u32 size;
	u32 nr_fres;
	u8 info;
	u8 type;
	u8 rep_size;
	bool after_plt;
	struct vunwind_cursor fres;
};

static __always_inline void read_header(struct sframe_header *hdr, u64 table)
{
	hdr->magic = vunwind_field(table, struct sframe_header, magic);
	hdr->version = vunwind_field(table, struct sframe_header, version);
	hdr->flags = vunwind_field(table, struct sframe_header, flags);
	hdr->abi = vunwind_field(table, struct sframe_header, abi);
	hdr->fixed_fp = vunwind_field(table, struct sframe_header, fixed_fp);
	hdr->fixed_ra = vunwind_field(table, struct sframe_header, fixed_ra);
	hdr->aux_len = vunwind_field(table, struct sframe_header, aux_len);
	hdr->nr_fdes = vunwind_field(table, struct sframe_header, nr_fdes);
	hdr->fre_len = vunwind_field(table, struct sframe_header, fre_len);
	hdr->fde_off = vunwind_field(table, struct sframe_header, fde_off);
	hdr->fre_off = vunwind_field(table, struct sframe_header, fre_off);
}

/* Returns a reason. */
static int sframe_open(struct sframe *sf, u64 table, u64 size)
{
	struct sframe_header hdr;
	u64 body;

	if (size < sizeof(hdr) || table + size < table)
		return UNWIND_UPCALL_BAD_TABLE;
	read_header(&hdr, table);

	/* If no input has any function, ld leaves the header blank. */
	if (!hdr.nr_fdes && (!hdr.magic || hdr.magic == VUNWIND_SFRAME_MAGIC))
		return UNWIND_UPCALL_NO_TABLE;
	if (hdr.magic != VUNWIND_SFRAME_MAGIC || !hdr.version ||
	    hdr.version > VUNWIND_SFRAME_LATEST ||
	    (hdr.flags & ~SFRAME_F_KNOWN) || hdr.abi != VUNWIND_SFRAME_ABI ||
	    hdr.fixed_fp || hdr.fixed_ra != -VUNWIND_RA_SIZE)
		return UNWIND_UPCALL_BAD_TABLE;

	sf->stride = hdr.version == 1 ? 17 : hdr.version == 2 ? 20 : 16;
	body = sizeof(hdr) + hdr.aux_len;
	if (body + hdr.fde_off + (u64)hdr.nr_fdes * sf->stride > size ||
	    body + hdr.fre_off + hdr.fre_len > size)
		return UNWIND_UPCALL_BAD_TABLE;

	sf->table = table;
	sf->fdes = table + body + hdr.fde_off;
	sf->fres = table + body + hdr.fre_off;
	sf->nr_fdes = hdr.nr_fdes;
	sf->fre_len = hdr.fre_len;
	sf->version = hdr.version;
	sf->sorted = hdr.flags & SFRAME_F_SORTED;
	sf->pcrel = hdr.flags & SFRAME_F_PCREL;
	return 0;
}

unsigned int vunwind_sframe_version(u64 table, u64 size)
{
	struct sframe sf;

	return sframe_open(&sf, table, size) ? 0 : sf.version;
}

static __always_inline u64 fde_at(const struct sframe *sf, u32 index)
{
	return sf->fdes + (u64)index * sf->stride;
}

static __always_inline u64 fde_start(const struct sframe *sf, u64 fde)
{
	u64 offset = sf->version == 3 ? vunwind_u64(fde) : (u64)(s32)vunwind_u32(fde);

	return (sf->pcrel ? fde : sf->table) + offset;
}

/* The fields after the start address begin alike in all versions. */
static __always_inline u64 fde_fields(const struct sframe *sf, u64 fde)
{
	return fde + (sf->version == 3 ? 8 : 4);
}

static __always_inline u32 fde_size(const struct sframe *sf, u64 fde)
{
	return vunwind_u32(fde_fields(sf, fde));
}

static __always_inline u32 bisect(const struct sframe *sf, u64 pc, u8 version, bool pcrel)
{
	const struct sframe known = {
		.table = sf->table, .fdes = sf->fdes, .stride = sf->stride,
		.version = version, .pcrel = pcrel,
	};
	u32 low = 0, high = sf->nr_fdes;

	while (low < high) {
		u32 mid = low + (high - low) / 2;

		if (fde_start(&known, fde_at(&known, mid)) <= pc)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

/* How many functions start at or below @pc. Each format has a loop of its own. */
static u32 count_below(const struct sframe *sf, u64 pc)
{
	if (sf->version == 3)
		return sf->pcrel ? bisect(sf, pc, 3, true) : bisect(sf, pc, 3, false);
	return sf->pcrel ? bisect(sf, pc, 2, true) : bisect(sf, pc, 2, false);
}

/* Whether an FDE is a PLT's, in a version that ld 2.43 or earlier could have written. */
static bool is_old_plt(const struct sframe *sf, u32 index)
{
	return VUNWIND_PLT_HAS_TABLES && sf->version < 3 && index < sf->nr_fdes &&
	       (vunwind_u8(fde_fields(sf, fde_at(sf, index)) + 12) & FDE_PCMASK);
}

/*
 * Those linkers give the second FDE of .plt.sec the wrong size, so that it runs
 * on into the functions behind it, or starts with the first of them.
 */
static u32 plt_size(const struct sframe *sf, u32 index, const struct sframe_func *func)
{
	u64 before = fde_at(sf, index - 1), after = fde_at(sf, index + 1);

	if (index && fde_size(sf, before) && fde_start(sf, before) == func->start)
		return 0;
	if (index + 1 == sf->nr_fdes || !fde_size(sf, after))
		return func->size;
	return vunwind_min(func->size, fde_start(sf, after) - func->start);
}

/* Returns the FDE that covers @pc, or 0, and gives @func its extent. */
static u64 find_fde(const struct sframe *sf, u64 pc, struct sframe_func *func)
{
	u32 index = sf->sorted ? count_below(sf, pc) : sf->nr_fdes;
	u32 skipped = 0;

	while (index--) {
		u64 fde = fde_at(sf, index);

		func->start = fde_start(sf, fde);
		func->size = fde_size(sf, fde);
		if (sf->sorted && is_old_plt(sf, index))
			func->size = plt_size(sf, index, func);
		if (pc >= func->start && pc - func->start < func->size) {
			func->after_plt = sf->sorted && index >= 2 && is_old_plt(sf, index - 1);
			return fde;
		}
		if (sf->sorted && (func->size || ++skipped > MAX_SKIPPED_FDES))
			break;
	}
	return 0;
}

static bool read_func(const struct sframe *sf, u64 fde, struct sframe_func *func)
{
	u64 fields = fde_fields(sf, fde);
	struct vunwind_cursor *c = &func->fres;

	c->pos = sf->fres;
	c->end = sf->fres + sf->fre_len;
	cursor_skip(c, vunwind_u32(fields + 4));

	if (sf->version == 3) {
		func->nr_fres = cursor_uint(c, 2);
		func->info = cursor_u8(c);
		func->type = FDE_TYPE(cursor_u8(c));
		func->rep_size = cursor_u8(c);
	} else {
		func->nr_fres = vunwind_u32(fields + 8);
		func->info = vunwind_u8(fields + 12) & ~FDE_SIGNAL;
		func->type = 0;
		func->rep_size = sf->version == 1 ? FDE_V1_REP_SIZE : vunwind_u8(fields + 13);
	}
	return cursor_ok(c) && FDE_START_ORDER(func->info) <= 2 &&
	       func->type <= FDE_TYPE_FLEXIBLE &&
	       (func->rep_size || !(func->info & FDE_PCMASK));
}

/*
 * Finds the last FRE that starts at or below @pc, and gives @row its extent.
 * On success @words spans its data words, and *@info says how to read them.
 */
static int find_fre(const struct sframe_func *func, u64 pc, struct vunwind_row *row,
		    struct vunwind_cursor *words, u8 *info)
{
	unsigned int start_size = 1U << FDE_START_ORDER(func->info);
	struct vunwind_cursor c = func->fres;
	int ret = UNWIND_UPCALL_NO_TABLE;
	u64 base = func->start;
	u32 i;

	row->start = base;
	row->end = base + func->size;
	if (func->info & FDE_PCMASK) {
		base = pc - (pc - base) % func->rep_size;
		row->start = base;
		row->end = vunwind_min(row->end, base + func->rep_size);
	}

	for (i = 0; i < func->nr_fres; i++) {
		u64 start = base + cursor_uint(&c, start_size);

		if (start > pc) {
			row->end = vunwind_min(row->end, start);
			break;
		}
		*info = cursor_u8(&c);
		words->pos = c.pos;
		if (start < row->start || FRE_WORD_ORDER(*info) > 2 ||
		    !cursor_skip(&c, FRE_NR_WORDS(*info) << FRE_WORD_ORDER(*info)))
			return UNWIND_UPCALL_BAD_TABLE;
		words->end = c.pos;
		row->start = start;
		ret = 0;
	}
	return ret;
}

static void read_plain(struct vunwind_cursor *c, u8 info, struct vunwind_row *row)
{
	unsigned int size = 1U << FRE_WORD_ORDER(info);

	row->cfa.reg = info & FRE_BASE_SP ? VUNWIND_SP : VUNWIND_FP;
	row->cfa.offset = (s32)cursor_sint(c, size);
	if (VUNWIND_HAS_LINK && cursor_more(c))
		vunwind_row_set(row, VUNWIND_RA,
				vunwind_rule(VUNWIND_RULE_SAVED, 0, (s32)cursor_sint(c, size)));
	if (cursor_more(c))
		vunwind_row_set(row, VUNWIND_FP,
				vunwind_rule(VUNWIND_RULE_SAVED, 0, (s32)cursor_sint(c, size)));
}

/* Returns false if the rule is left at its default. */
static bool read_flexible_rule(struct vunwind_cursor *c, unsigned int size,
			       struct vunwind_rule *rule)
{
	u64 control = cursor_more(c) ? cursor_uint(c, size) : 0;

	if (!control)
		return false;
	if (FLEX_REG(control) >= VUNWIND_NR_REGS)
		return cursor_fail(c);

	rule->how = control & FLEX_REG_BASED ? VUNWIND_RULE_REG : VUNWIND_RULE_CFA;
	if (control & FLEX_DEREF)
		rule->how |= VUNWIND_RULE_DEREF;
	rule->reg = FLEX_REG(control);
	rule->offset = (s32)cursor_sint(c, size);
	return true;
}

static void read_flexible(struct vunwind_cursor *c, u8 info, struct vunwind_row *row)
{
	unsigned int size = 1U << FRE_WORD_ORDER(info);
	struct vunwind_rule rule;

	if (!read_flexible_rule(c, size, &row->cfa) ||
	    (row->cfa.how & ~VUNWIND_RULE_DEREF) != VUNWIND_RULE_REG)
		cursor_fail(c);
	if (read_flexible_rule(c, size, &rule))
		vunwind_row_set(row, VUNWIND_RA, rule);
	if (read_flexible_rule(c, size, &rule))
		vunwind_row_set(row, VUNWIND_FP, rule);
}

/* ld 2.44 to 2.46 give .plt.got, which pushes nothing, one row of sp + 16. */
static bool is_bad_plt_got(const struct sframe_func *func, const struct vunwind_row *row)
{
	return (func->info & FDE_PCMASK) && func->nr_fres == 1 &&
	       row->cfa.reg == VUNWIND_SP && row->cfa.offset == 16;
}

/* ld 2.43 and earlier give the first entry of .plt.sec the two rows of .plt's. */
static bool is_bad_plt_sec(const struct sframe_func *func, const struct vunwind_row *row)
{
	return func->after_plt && func->size == 16 && func->nr_fres == 2 &&
	       row->cfa.reg == VUNWIND_SP &&
	       (row->start == func->start ? row->cfa.offset == 16 && row->end == row->start + 6 :
					    row->cfa.offset == 24 && row->start == func->start + 6);
}

int vunwind_sframe_find(u64 table, u64 size, u64 pc, struct vunwind_row *row)
{
	struct vunwind_cursor words = {};
	struct sframe_func func;
	struct sframe sf;
	u8 info = 0;
	u64 fde;
	int ret;

	ret = sframe_open(&sf, table, size);
	if (ret)
		return ret;
	fde = find_fde(&sf, pc, &func);
	if (!fde)
		return UNWIND_UPCALL_NO_TABLE;
	if (func.start + func.size < func.start || !read_func(&sf, fde, &func))
		return UNWIND_UPCALL_BAD_TABLE;

	/*
	 * Version 3 calls a function without rows outermost, but gas also
	 * writes one for CFI that it cannot translate. Claim nothing for it.
	 */
	ret = find_fre(&func, pc, row, &words, &info);
	if (ret)
		return ret;

	vunwind_row_init(row, VUNWIND_SP, VUNWIND_RA_SIZE);
	row->function_end = func.start + func.size;
	row->partial = true;
	row->signal = func.info & FDE_SIGNAL;
	if (!FRE_NR_WORDS(info)) {
		row->ruled = VUNWIND_REG(VUNWIND_RA);
		row->regs[VUNWIND_RA].how = VUNWIND_RULE_UNDEFINED;
	} else if (func.type == FDE_TYPE_FLEXIBLE) {
		read_flexible(&words, info, row);
	} else {
		read_plain(&words, info, row);
	}
	if (words.pos != words.end)
		return UNWIND_UPCALL_BAD_TABLE;

	if (VUNWIND_PLT_HAS_TABLES && (is_bad_plt_got(&func, row) || is_bad_plt_sec(&func, row)))
		row->cfa.offset = VUNWIND_RA_SIZE;
	return 0;
}
