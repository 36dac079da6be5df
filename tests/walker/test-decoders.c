// SPDX-License-Identifier: GPL-2.0
/*
 * The decoders on tables made by hand: what no assembler here writes, and what
 * is corrupt. Each table is in a heap block of its own size, so that ASan sees
 * a read outside it.
 */
#include <stdlib.h>
#include <string.h>

#include "lib/tap.h"
#include "outline.h"
#include "process.h"
#include "unwind/eh-frame.h"
#include "unwind/expr.h"
#include "unwind/packed.h"
#include "unwind/sframe.h"

#define NO_TABLE	UNWIND_UPCALL_NO_TABLE
#define BAD_TABLE	UNWIND_UPCALL_BAD_TABLE
#define CODE		0x1000	/* where the function is, from the table's start */
#define CODE_SIZE	0x40

static u8 table[512];
static size_t len;
static struct vunwind_row row;

struct bytes {
	const u8 *data;
	size_t size;
};

#define BYTES(...)	((struct bytes){ (u8[]){ __VA_ARGS__ }, sizeof((u8[]){ __VA_ARGS__ }) })

static void put(u64 value, size_t size)
{
	memcpy(table + len, &value, size);
	len += size;
}

static void put_bytes(struct bytes bytes)
{
	memcpy(table + len, bytes.data, bytes.size);
	len += bytes.size;
}

static u8 *copy_table(void)
{
	u8 *copy = malloc(len);

	if (!copy)
		abort();
	return memcpy(copy, table, len);
}

static bool rule_is(struct vunwind_rule rule, u16 how, u16 reg, s32 offset)
{
	return rule.how == how && rule.reg == reg && rule.offset == offset;
}

#define CHECK_CFA(reg, offset)	CHECK(rule_is(row.cfa, VUNWIND_RULE_REG, reg, offset))

/* SFrame */

#define SORTED		0x1
#define PCREL		0x4
#define PCMASK		0x10
#define FLEXIBLE	0x100
#define SP_ROW		0x03	/* an FRE's info: one offset of one byte, from sp */

/* A section with an empty function at CODE on each side of a real one. */
static void make_sframe(u8 version, u8 flags, u16 info, u32 nr_fres, struct bytes fres)
{
	u64 stride = version == 1 ? 17 : version == 2 ? 20 : 16;
	unsigned int i;

	len = 0;
	put_bytes(BYTES(0xe2, 0xde, version, flags, 3, 0, 0xf8, 4));
	put(3, 4);
	put(nr_fres, 4);
	put(fres.size + (version == 3 ? 5 : 0), 4);
	put(0, 4);
	put(3 * stride, 4);
	put(~0ULL, 4);	/* an auxiliary header */

	for (i = 0; i < 3; i++) {
		put(CODE - (flags & PCREL ? len : 0), version == 3 ? 8 : 4);
		put(i == 1 ? CODE_SIZE : 0, 8);
		if (version < 3)
			put(nr_fres | (u64)(u8)info << 32 | 16ULL << 40, stride - 12);
	}
	if (version == 3)
		put(nr_fres | (u64)info << 16 | 16ULL << 32, 5);
	put_bytes(fres);
}

static int find_sframe(s64 offset)
{
	u8 *copy = copy_table();
	u64 code = (u64)copy + CODE;
	int reason = vunwind_sframe_find((u64)copy, len, code + offset, &row);

	row.start -= code;
	row.end -= code;
	free(copy);
	return reason;
}

static void sframe_rows_and_holes_in_every_layout(void)
{
	static const u8 flags[] = { 0, SORTED, PCREL, SORTED | PCREL };
	unsigned int i;

	for (i = 0; i < 3 * ARRAY_SIZE(flags); i++) {
		make_sframe(1 + i % 3, flags[i / 3], 0, 2, BYTES(2, SP_ROW, 8, 9, 0x04, 16, 0xf0));
		CHECK_EQ(find_sframe(-1), NO_TABLE);
		CHECK_EQ(find_sframe(1), NO_TABLE);
		CHECK_EQ(find_sframe(CODE_SIZE), NO_TABLE);

		CHECK_EQ(find_sframe(8), 0);
		CHECK_CFA(VUNWIND_SP, 8);
		CHECK(row.start == 2 && row.end == 9 && !(row.ruled & VUNWIND_REG(VUNWIND_FP)));

		CHECK_EQ(find_sframe(9), 0);
		CHECK_CFA(VUNWIND_FP, 16);
		CHECK(rule_is(row.regs[VUNWIND_FP], VUNWIND_RULE_SAVED, 0, -16));
		CHECK(row.start == 9 && row.end == CODE_SIZE && row.partial);
	}
}

static void sframe_repeats_rows_in_a_plt(void)
{
	u8 version;

	for (version = 1; version <= 3; version++) {
		make_sframe(version, SORTED, PCMASK, 2, BYTES(0, SP_ROW, 8, 11, SP_ROW, 16));
		CHECK_EQ(find_sframe(32 + 10), 0);
		CHECK_CFA(VUNWIND_SP, 8);
		CHECK_EQ(find_sframe(32 + 12), 0);
		CHECK_CFA(VUNWIND_SP, 16);
		CHECK(row.start == 32 + 11 && row.end == 48);
	}
}

static void sframe_corrects_plt_got(void)
{
	make_sframe(2, SORTED, PCMASK, 1, BYTES(0, SP_ROW, 16));
	CHECK_EQ(find_sframe(0), 0);
	CHECK_CFA(VUNWIND_SP, 8);
}

/*
 * What ld 2.40 writes under -z ibtplt for one imported function: the two FDEs of
 * .plt, the first again for .plt.sec, and one of 32 bytes that lies in .text.
 * A function of @size bytes starts there too, and sorts @first or second.
 */
static void make_ibt_plt(u32 size, bool first)
{
	const struct {
		u32 start, size, fres, nr_fres, info;
	} function = { 0, size, 15, 1, 0 }, surplus = { 0, 32, 12, 1, PCMASK }, fdes[] = {
		{ -48, 16, 0, 2, 0 }, { -32, 16, 6, 2, PCMASK }, { -16, 16, 0, 2, 0 },
		first ? function : surplus, first ? surplus : function, { 16, 32, 18, 1, 0 },
	};
	struct bytes fres = BYTES(0, SP_ROW, 16, 6, SP_ROW, 24, 0, SP_ROW, 8, 11, SP_ROW, 16,
				  0, SP_ROW, 8, 0, SP_ROW, 40, 0, SP_ROW, 56);
	unsigned int i;

	len = 0;
	put_bytes(BYTES(0xe2, 0xde, 1, SORTED, 3, 0, 0xf8, 0));
	put(ARRAY_SIZE(fdes), 8);
	put(fres.size, 8);
	put(ARRAY_SIZE(fdes) * 17, 4);
	for (i = 0; i < ARRAY_SIZE(fdes); i++) {
		put(CODE + fdes[i].start, 4);
		put_bytes((struct bytes){ (const u8 *)&fdes[i].size, 13 });
	}
	put_bytes(fres);
}

static void sframe_corrects_plt_sec(void)
{
	unsigned int first;

	for (first = 0; first < 2; first++) {
		make_ibt_plt(10, first);
		CHECK_EQ(find_sframe(-48 + 6), 0);
		CHECK_CFA(VUNWIND_SP, 24);
		CHECK_EQ(find_sframe(-16), 0);
		CHECK_CFA(VUNWIND_SP, 8);
		CHECK_EQ(find_sframe(-16 + 6), 0);
		CHECK_CFA(VUNWIND_SP, 8);

		CHECK_EQ(find_sframe(9), 0);
		CHECK_CFA(VUNWIND_SP, 40);
		CHECK_EQ(find_sframe(10), NO_TABLE);
		CHECK_EQ(find_sframe(16), 0);
		CHECK_CFA(VUNWIND_SP, 56);
	}

	/* With no function at its start, the surplus FDE ends at the next. */
	make_ibt_plt(0, true);
	CHECK_EQ(find_sframe(15), 0);
	CHECK(row.cfa.offset == 8 && row.end == 16);
}

static void sframe_may_be_empty(void)
{
	make_sframe(3, SORTED, 0, 1, BYTES(0, SP_ROW, 8));
	memset(table + 8, 0, len - 8);
	CHECK_EQ(find_sframe(0), NO_TABLE);
	memset(table, 0, len);
	len = 28;
	CHECK_EQ(find_sframe(0), NO_TABLE);
}

static void sframe_flexible_rules(void)
{
	make_sframe(3, SORTED, FLEXIBLE, 1, BYTES(0, 6 << 1, 51, 0xf8, 41, 0, 2, 0xe0));
	CHECK_EQ(find_sframe(0), 0);
	CHECK(rule_is(row.cfa, VUNWIND_RULE_REG | VUNWIND_RULE_DEREF, VUNWIND_FP, -8));
	CHECK(rule_is(row.regs[VUNWIND_PC], VUNWIND_RULE_REG, 5, 0));
	CHECK(rule_is(row.regs[VUNWIND_FP], VUNWIND_RULE_SAVED, 0, -32));

	/* A CFA in terms of itself, one in register 31, and one without its offset. */
	make_sframe(3, SORTED, FLEXIBLE, 3,
		    BYTES(0, 2 << 1, 2, 8, 1, 2 << 1, 0xf9, 8, 2, 1 << 1, 57));
	CHECK_EQ(find_sframe(0), BAD_TABLE);
	CHECK_EQ(find_sframe(1), BAD_TABLE);
	CHECK_EQ(find_sframe(2), BAD_TABLE);
}

static void sframe_root_needs_a_row(void)
{
	make_sframe(3, SORTED, 0, 1, BYTES(0, 0));
	CHECK_EQ(find_sframe(0), 0);
	CHECK(vunwind_row_is_root(&row));
	make_sframe(3, SORTED, 0, 0, BYTES(0));
	CHECK_EQ(find_sframe(0), NO_TABLE);
}

static void sframe_refuses_bad_headers(void)
{
	/* magic, version, flags, ABI, return address, and each count or offset */
	static const u8 edits[][2] = {
		{ 0, 0 }, { 2, 0 }, { 2, 4 }, { 3, 0x81 }, { 4, 2 }, { 6, 0 },
		{ 7, 0xff }, { 11, 0xff }, { 19, 0xff }, { 23, 0xff }, { 27, 0xff },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(edits); i++) {
		make_sframe(2, SORTED, 0, 1, BYTES(0, SP_ROW, 8));
		table[edits[i][0]] = edits[i][1];
		CHECK_EQ(find_sframe(0), BAD_TABLE);
	}
	make_sframe(2, SORTED, 0, ~0U, BYTES(0, SP_ROW, 8));
	CHECK_EQ(find_sframe(0), BAD_TABLE);

	make_sframe(3, SORTED, 0, 1, BYTES(0, SP_ROW, 8));
	while (--len)
		CHECK_EQ(find_sframe(0), BAD_TABLE);
}

/* .eh_frame */

static size_t fde_offset;

static void make_eh(struct bytes cie, struct bytes insns)
{
	len = 0;
	put(cie.size + 4, 8);
	put_bytes(cie);
	fde_offset = len;
	put(insns.size + 13, 4);
	put(len, 4);
	put(CODE - len, 4);
	put(CODE_SIZE, 5);
	put_bytes(insns);
}

#define CIE(version, code_align, column) \
	BYTES(version, 'z', 'R', 0, code_align, 0x78, column, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0)
#define USUAL_CIE	CIE(1, 1, 16)

static int find_eh(u64 offset)
{
	u8 *copy = copy_table();
	struct vunwind_eh eh = { .start = (u64)copy, .end = (u64)copy + len };
	int reason = vunwind_eh_row(&eh, eh.start + fde_offset, eh.start + CODE + offset, &row);

	free(copy);
	return reason;
}

static void eh_tells_undefined_from_unchanged(void)
{
	/* undefined rbx; offset rbp; +1; same_value rbp; undefined rip; +1; restore rip */
	make_eh(USUAL_CIE, BYTES(0x07, 3, 0x86, 2, 0x41, 0x08, 6, 0x07, 16, 0x41, 0xd0));
	CHECK_EQ(find_eh(0), 0);
	CHECK_EQ(row.ruled, VUNWIND_REG(3) | VUNWIND_REG(6) | VUNWIND_REG(16));
	CHECK_EQ(row.regs[3].how, VUNWIND_RULE_UNDEFINED);
	CHECK_EQ(find_eh(1), 0);
	CHECK(vunwind_row_is_root(&row) && !(row.ruled & VUNWIND_REG(6)));
	CHECK_EQ(find_eh(2), 0);
	CHECK(!vunwind_row_is_root(&row));
	CHECK_EQ(find_eh(CODE_SIZE), NO_TABLE);
}

/* Runs the quick decoder, with no more slack after @insns than it may read. */
static bool quick(struct bytes insns, u64 start, u64 offset, struct vunwind_outline *outline)
{
	u8 *copy = calloc(1, insns.size + VUNWIND_CFI_OVERREAD);
	struct vunwind_cursor c = { (u64)copy, (u64)copy + insns.size };
	bool found;

	memcpy(copy, insns.data, insns.size);
	found = outline_at(c, (struct vunwind_range){ start, start + CODE_SIZE }, start + offset,
			   outline);
	free(copy);
	return found;
}

/* Where a function starts, for the quick decoder. */
#define BLOCK	0x400000ULL

static void the_quick_decoder_answers_or_declines(void)
{
	/* +1; cfa = r10; +1; cfa = rsp + 16; +2; an expression */
	struct bytes odd = BYTES(0x41, 0x0c, 10, 0, 0x41, 0x0c, 7, 16, 0x42, 0x0f, 1, 0x30);
	struct vunwind_outline outline;

	CHECK(quick(odd, BLOCK, 0, &outline));
	CHECK(outline.code.start == BLOCK && outline.code.end == BLOCK + 1);
	CHECK(!quick(odd, BLOCK, 1, &outline));
	CHECK(quick(odd, BLOCK, 3, &outline));
	CHECK(outline.code.start == BLOCK + 2 && outline.code.end == BLOCK + 4);
	CHECK_EQ(outline_rule(&outline, BLOCK + 3).locals, 8);
	CHECK(!quick(odd, BLOCK, 4, &outline));

	/* An operand beyond the end, a saved sp, nested and unmatched states. */
	CHECK(!quick(BYTES(0x41, 0x83, 2, 0x02), BLOCK, 1, &outline));
	CHECK(!quick(BYTES(0x87, 2), BLOCK, 0, &outline));
	CHECK(!quick(BYTES(0x0a, 0x0a, 0x0b, 0x0b), BLOCK, 0, &outline));
	CHECK(!quick(BYTES(0x0b), BLOCK, 0, &outline));
	/* An advance that would pass the end of the address space. */
	CHECK(!quick(BYTES(0x03, 0xff, 0xff), -2ULL * CODE_SIZE, 0, &outline));
}

static void the_quick_decoder_outlines_a_whole_function(void)
{
	/* push r12; push rbp; 6 bytes; pop rbp; pop r12; ret; 4 bytes; push */
	struct bytes insns = BYTES(0x42, 0x0e, 16, 0x8c, 2, 0x41, 0x0e, 24, 0x86, 3,
				   0x47, 0x0a, 0x0e, 16, 0x42, 0x0e, 8, 0x41, 0x0b, 0x45, 0x0e, 32);
	static const u8 locals[] = {
		0, 0, 8, 16, 16, 16, 16, 16, 16, 16, 8, 8, 0, 16, 16, 16, 16, 16, 24, 24,
	};
	struct vunwind_outline outline;

	/* A block's edge may fall anywhere in it. */
	for (u64 start = BLOCK; start > BLOCK - sizeof(locals); start--) {
		for (u64 offset = 0; offset < sizeof(locals); offset++) {
			u64 pc = start + offset;

			CHECK(quick(insns, start, offset, &outline));
			CHECK_EQ(outline.code.start, pc < BLOCK ? start : BLOCK);
			CHECK_EQ(outline.code.end, pc < BLOCK ? BLOCK : start + CODE_SIZE);
			CHECK_EQ(outline_rule(&outline, pc).locals, locals[offset]);
			CHECK_EQ(outline_rule(&outline, pc).fp, offset < 3 ? 0 : -3);
		}
	}

	/* One that ends among the pops, and one that saves a register there. */
	CHECK(quick(BYTES(0x0a, 0x0e, 16, 0x41, 0x0e, 24), BLOCK, 9, &outline));
	CHECK_EQ(outline_rule(&outline, BLOCK + 9).locals, 16);
	CHECK(quick(BYTES(0x0a, 0x0e, 16, 0x86, 2, 0x41, 0x0b), BLOCK, 9, &outline));
	CHECK(!outline_rule(&outline, BLOCK + 9).locals && !outline_rule(&outline, BLOCK + 9).fp);
}

static void eh_scales_addresses(void)
{
	make_eh(CIE(3, 4, 16), BYTES(0x42, 0x0e, 32));
	CHECK_EQ(find_eh(7), 0);
	CHECK_CFA(VUNWIND_SP, 8);
	CHECK_EQ(find_eh(8), 0);
	CHECK_CFA(VUNWIND_SP, 32);
}

/* In these CIEs, 1, 0x78 and 16 are the usual factors and return column. */
#define WITH_INITIAL(...)	BYTES(__VA_ARGS__, 0x0c, 7, 8, 0x90, 1)

static void eh_reads_version_4(void)
{
	make_eh(WITH_INITIAL(4, 'z', 'R', 0, 8, 0, 1, 0x78, 16, 1, 0x1b), BYTES(0x0e, 32));
	CHECK_EQ(find_eh(0), 0);
	CHECK_CFA(VUNWIND_SP, 32);

	/* Addresses of four bytes, and a segment selector. */
	make_eh(WITH_INITIAL(4, 'z', 'R', 0, 4, 0, 1, 0x78, 16, 1, 0x1b), BYTES(0));
	CHECK_EQ(find_eh(0), BAD_TABLE);
	make_eh(WITH_INITIAL(4, 'z', 'R', 0, 8, 2, 1, 0x78, 16, 1, 0x1b), BYTES(0));
	CHECK_EQ(find_eh(0), BAD_TABLE);
}

static void eh_skips_an_unknown_augmentation(void)
{
	const struct bytes cies[] = {
		WITH_INITIAL(1, 'z', 'R', 'X', 0, 1, 0x78, 16, 1, 0x1b),
		WITH_INITIAL(1, 'z', 'R', 'X', 0, 1, 0x78, 16, 3, 0x1b, 0xff, 0xff),
		WITH_INITIAL(1, 'z', 'X', 'R', 0, 1, 0x78, 16, 3, 0xff, 0xff, 0x1b),
		WITH_INITIAL(1, 'z', 'R', 'X', 'S', 0, 1, 0x78, 16, 2, 0x1b, 0xff),
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cies); i++) {
		make_eh(cies[i], BYTES(0x0e, 32));
		CHECK_EQ(find_eh(0), 0);
		CHECK_CFA(VUNWIND_SP, 32);
		CHECK_EQ(row.signal, i == 3);
	}

	/* Without "z" nothing can be skipped; here nothing says where the encoding is. */
	make_eh(WITH_INITIAL(1, 'X', 0, 1, 0x78, 16), BYTES(0));
	CHECK_EQ(find_eh(0), BAD_TABLE);
	make_eh(WITH_INITIAL(1, 'z', 'X', 'R', 'Y', 0, 1, 0x78, 16, 3, 0x1b, 0x1b, 0x1b),
		BYTES(0));
	CHECK_EQ(find_eh(0), BAD_TABLE);
}

static void eh_refuses_bad_records(void)
{
	make_eh(CIE(2, 1, 16), BYTES(0));
	CHECK_EQ(find_eh(0), BAD_TABLE);
	make_eh(CIE(1, 0, 16), BYTES(0));
	CHECK_EQ(find_eh(0), BAD_TABLE);
	make_eh(CIE(1, 1, 30), BYTES(0));
	CHECK_EQ(find_eh(0), BAD_TABLE);

	make_eh(USUAL_CIE, BYTES(0));
	table[fde_offset + 4]++;	/* a CIE before the section */
	CHECK_EQ(find_eh(0), BAD_TABLE);

	make_eh(USUAL_CIE, BYTES(0x0e, 16));
	while (--len)
		CHECK_EQ(find_eh(0), BAD_TABLE);
}

static void eh_refuses_bad_instructions(void)
{
	u8 remembers[200];

	make_eh(USUAL_CIE, BYTES(0x3f, 0));
	CHECK_EQ(find_eh(0), BAD_TABLE);
	make_eh(USUAL_CIE, BYTES(0x0b));		/* restores nothing */
	CHECK_EQ(find_eh(0), BAD_TABLE);
	make_eh(USUAL_CIE, BYTES(0x0e, 0x80));		/* ends within a number */
	CHECK_EQ(find_eh(0), BAD_TABLE);
	make_eh(USUAL_CIE, BYTES(0x0e, 0x80, 0x80, 0x80, 0x80, 0x10));
	CHECK_EQ(find_eh(0), BAD_TABLE);
	make_eh(USUAL_CIE, BYTES(0x0f, 9, 0x30));	/* ends within an expression */
	CHECK_EQ(find_eh(0), BAD_TABLE);

	memset(remembers, 0x0a, sizeof(remembers));
	make_eh(USUAL_CIE, (struct bytes){ remembers, sizeof(remembers) });
	CHECK_EQ(find_eh(0), BAD_TABLE);
}

/* Expressions, with rsp pointing at two words and no other register known. */

static u64 value;

static int evaluate(struct bytes ops)
{
	static const u64 words[2] = { 0x1122334455667788, 42 };
	static struct vunwind_slot *slot;
	struct vunwind_frame frame = { .valid = VUNWIND_REG(VUNWIND_SP) };
	struct vunwind_walk walk = {};
	struct vunwind_expr_env env = { .frame = &frame, .walk = &walk };
	int reason;
	u8 *copy;

	if (!slot)
		slot = process_slot(VUNWIND_DEFAULT_CACHE);
	walk.slot = slot;
	walk.cache = vunwind_cache_of(slot);
	frame.regs[VUNWIND_SP] = (u64)words;

	len = 0;
	put(ops.size, 1);
	put_bytes(ops);
	copy = copy_table();
	reason = vunwind_expr(&env, (u64)copy, (u64)copy + len, &value);
	free(copy);
	return reason;
}

#define CHECK_VALUE(wanted, ...)	CHECK_EQ(evaluate(BYTES(__VA_ARGS__)) ?: value, wanted)

static void expressions_compute(void)
{
	CHECK_VALUE(50, 0x77, 8, 0x06, 0x23, 8);		/* *(rsp + 8) + 8 */
	CHECK_VALUE(0x7788, 0x92, 7, 0, 0x94, 2);
	CHECK_VALUE(8, 0x3c, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24); /* (12 & 15) >= 11 << 3 */
	CHECK_VALUE(-21, 0x09, 0xd6, 0x32, 0x1b);		/* -42 / 2 */
	CHECK_VALUE(-11, 0x11, 0x56, 0x32, 0x26);		/* -42 >> 2 */
	CHECK_VALUE(42, 0x0b, 0xd6, 0xff, 0x19);
	CHECK_VALUE(20, 0x3a, 0x4e, 0x16, 0x1c);		/* 10 30 swap minus */
	CHECK_VALUE(31, 0x31, 0x32, 0x4f, 0x17, 0x13, 0x13);	/* 1 2 31 rot, drop twice */
	CHECK_VALUE(17, 0x41, 0x32, 0x33, 0x15, 2);
	CHECK_VALUE(20, 0x44, 0x31, 0x28, 1, 0, 0x1f);		/* a branch over neg */
	CHECK_VALUE(-20, 0x44, 0x30, 0x28, 1, 0, 0x1f);
	CHECK_VALUE(1ULL << 63, 0x31, 0x08, 63, 0x24, 0x09, 0xff, 0x1b);
}

static void expressions_fail_safely(void)
{
	CHECK_EQ(evaluate(BYTES(0x2f, 0xfd, 0xff)), BAD_TABLE);		/* for ever */
	CHECK_EQ(evaluate(BYTES(0x30, 0x2f, 0xfc, 0xff)), BAD_TABLE);	/* pushes for ever */
	CHECK_EQ(evaluate(BYTES(0x30, 0x2f, 0x00, 0x80)), BAD_TABLE);
	CHECK_EQ(evaluate(BYTES(0x30, 0x2f, 0x01, 0x00)), BAD_TABLE);
	CHECK_EQ(evaluate(BYTES(0x31, 0x30, 0x1b)), BAD_TABLE);
	CHECK_EQ(evaluate(BYTES(0x30, 0x22)), BAD_TABLE);
	CHECK_EQ(evaluate(BYTES(0x30, 0x30, 0xe0)), BAD_TABLE);
	CHECK_EQ(evaluate(BYTES(0x73, 0)), UNWIND_UPCALL_NO_REGISTER);
	CHECK_EQ(evaluate(BYTES(0x38, 0x06)), UNWIND_UPCALL_BAD_STACK);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(sframe_rows_and_holes_in_every_layout),
		TEST(sframe_repeats_rows_in_a_plt),
		TEST(sframe_corrects_plt_got),
		TEST(sframe_corrects_plt_sec),
		TEST(sframe_may_be_empty),
		TEST(sframe_flexible_rules),
		TEST(sframe_root_needs_a_row),
		TEST(sframe_refuses_bad_headers),
		TEST(eh_tells_undefined_from_unchanged),
		TEST(the_quick_decoder_answers_or_declines),
		TEST(the_quick_decoder_outlines_a_whole_function),
		TEST(eh_scales_addresses),
		TEST(eh_reads_version_4),
		TEST(eh_skips_an_unknown_augmentation),
		TEST(eh_refuses_bad_records),
		TEST(eh_refuses_bad_instructions),
		TEST(expressions_compute),
		TEST(expressions_fail_safely),
	};

	return run_tests(tests, ARRAY_SIZE(tests));
}
