// SPDX-License-Identifier: GPL-2.0
/*
 * The records of .eh_frame, and the sorted table in .eh_frame_hdr that leads to
 * them. Their instructions are run by cfi.c.
 */
#include "cfi.h"
#include "eh-frame.h"
#include "eh-pointer.h"

#define USUAL_ENCODING		(DW_EH_PE_pcrel | DW_EH_PE_sdata4)

/* See VUNWIND_USUAL_CIE_0. */
#define USUAL_CIE_SIZE		(VUNWIND_USUAL_CIE_0 + 4)
/* The bytes of its instructions, and the bits of its last word that precede them. */
#define USUAL_INSNS		(USUAL_CIE_SIZE - 17)
#define USUAL_INSNS_SHIFT	(64 - 8 * USUAL_INSNS)
/* Length, distance back to the CIE, start, size, and 0 bytes of data. */
#define USUAL_FDE_HEAD		17

#define LENGTH_64		0xffffffff
#define MAX_AUGMENTATION	8
#define PAIR_SIZE		8
/* The end of a search among this many pairs is unrolled. */
#define LAST_PAIRS		512

/* How far from an empty FDE we look for the one that it hides. */
#define MAX_NEIGHBOURS		1024

/* Sets @c to the record at @addr, after its length. The terminator is empty. */
static __always_inline bool open_record(const struct vunwind_eh *eh, u64 addr,
					struct vunwind_cursor *c)
{
	u64 len;

	c->pos = addr;
	c->end = eh->end;
	if (addr < eh->start)
		return false;
	len = cursor_uint(c, 4);
	if (unlikely(len == LENGTH_64))
		len = cursor_uint(c, 8);
	if (!vunwind_within(c->pos, len, eh->start, c->end))
		return false;
	c->end = c->pos + len;
	return true;
}

/*
 * Goes on from the letter after one that we do not know. How much of @data that
 * has is unknown too, but the encoding can still be found if it comes last.
 */
static void skip_augmentation(struct vunwind_cursor *data, u64 letters, struct vunwind_cie *cie)
{
	bool has_encoding = false;

	for (; letters; letters >>= 8) {
		if ((u8)letters == 'S')
			cie->signal = true;
		else if (has_encoding)
			cursor_fail(data);
		else
			has_encoding = (u8)letters == 'R';
	}
	if (has_encoding && cursor_more(data))
		cie->encoding = vunwind_u8(data->end - 1);
	else if (has_encoding)
		cursor_fail(data);
}

/* Reads the data that the letters after "z" announce, low byte first. */
static void read_augmentation(struct vunwind_cursor *c, u64 letters, struct vunwind_cie *cie)
{
	u64 len = cursor_uleb(c);
	struct vunwind_cursor data = *c;

	if (!cursor_skip(c, len))
		return;
	data.end = c->pos;

	for (; letters; letters >>= 8) {
		switch (letters & 0xff) {
		case 'R':
			cie->encoding = cursor_u8(&data);
			break;
		case 'P':
			vunwind_eh_number(&data, cursor_u8(&data));
			break;
		case 'L':
			cursor_u8(&data);
			break;
		case 'S':
			cie->signal = true;
			break;
		default:
			skip_augmentation(&data, letters >> 8, cie);
			letters = 0;
		}
	}
	if (!cursor_ok(&data))
		cursor_fail(c);
}

static noinline bool read_cie(const struct vunwind_eh *eh, u64 addr, struct vunwind_cie *cie)
{
	u64 letters = 0, letter, column;
	struct vunwind_cursor c;
	unsigned int i;
	u8 version;

	if (!open_record(eh, addr, &c) || c.end - c.pos > VUNWIND_MAX_CIE || cursor_uint(&c, 4))
		return false;
	version = cursor_u8(&c);
	if (version != 1 && version != 3 && version != 4)
		return false;

	for (i = 0; (letter = cursor_u8(&c)); i++) {
		if (i == MAX_AUGMENTATION)
			return false;
		letters |= letter << (8 * i);
	}
	/* Addresses of 8 bytes, and no segment selector. */
	if (version == 4 && cursor_uint(&c, 2) != 8)
		return false;
	cie->code_align = cursor_uleb(&c);
	cie->data_align = cursor_sleb(&c);
	column = version == 1 ? cursor_u8(&c) : cursor_uleb(&c);

	cie->encoding = DW_EH_PE_absptr;
	cie->signal = false;
	cie->augmented = (letters & 0xff) == 'z';
	if (cie->augmented)
		read_augmentation(&c, letters >> 8, cie);
	else if (letters)
		return false;
	if (!cursor_ok(&c) || (VUNWIND_HAS_LINK ? column > VUNWIND_PC : column != VUNWIND_RA) ||
	    cie->code_align - 1 > 0xff)
		return false;
	if (VUNWIND_HAS_LINK)
		cie->column = column;

	/* C++ has the usual instructions behind a personality routine. */
	cie->usual = c.end - c.pos == USUAL_INSNS && column == VUNWIND_RA &&
		     cie->data_align == (u64)VUNWIND_DATA_FACTOR &&
		     vunwind_u64(c.pos + USUAL_INSNS - 8) >> USUAL_INSNS_SHIFT ==
		     VUNWIND_USUAL_CIE_2 >> USUAL_INSNS_SHIFT;
	cie->insns = c;
	return true;
}

static __always_inline bool is_usual_cie(u64 addr)
{
	return vunwind_u64(addr) == VUNWIND_USUAL_CIE_0 &&
	       vunwind_u64(addr + 8) == VUNWIND_USUAL_CIE_1 &&
	       vunwind_u64(addr + USUAL_CIE_SIZE - 8) == VUNWIND_USUAL_CIE_2;
}

/* Reads what an FDE covers, which follows its pointer to the CIE. */
static __always_inline bool read_extent(struct vunwind_cursor *c, u8 encoding,
					u64 *start, u64 *end)
{
	if (likely(encoding == USUAL_ENCODING)) {
		if (!cursor_skip(c, 8))
			return false;
		*start = c->pos - 8 + (s32)vunwind_u32(c->pos - 8);
		*end = *start + vunwind_u32(c->pos - 4);
	} else {
		struct vunwind_cursor copy = *c;

		*start = vunwind_eh_address(&copy, encoding);
		*end = *start + vunwind_eh_number(&copy, encoding);
		*c = copy;
	}
	return cursor_ok(c) && *start <= *end;
}

/**
 * struct fde - an FDE, read as far as its instructions
 * @start: the first address that it covers
 * @end: the address after the last
 * @insns: the instructions
 * @cie: its CIE
 */
struct fde {
	u64 start;
	u64 end;
	struct vunwind_cursor insns;
	const struct vunwind_cie *cie;
};

static noinline bool read_any_fde(const struct vunwind_eh *eh, u64 addr, struct fde *fde,
				  struct vunwind_cie *cie)
{
	struct vunwind_cursor c;
	u64 back;

	if (!open_record(eh, addr, &c))
		return false;
	back = cursor_uint(&c, 4);
	if (!back || !read_cie(eh, c.pos - 4 - back, cie) ||
	    !read_extent(&c, cie->encoding, &fde->start, &fde->end))
		return false;
	if (cie->augmented && !cursor_skip(&c, cursor_uleb(&c)))
		return false;
	fde->insns = c;
	fde->cie = cie;
	return true;
}

/* An FDE of the usual CIE has its fields at fixed places. Fails for any other. */
static __always_inline bool read_usual_fde(const struct vunwind_eh *eh, u64 addr, struct fde *fde)
{
	static const struct vunwind_cie usual = {
		.code_align = VUNWIND_CODE_FACTOR, .data_align = VUNWIND_DATA_FACTOR,
		.column = VUNWIND_RA, .encoding = USUAL_ENCODING, .usual = true,
	};
	u64 start = eh->start, end = eh->end, len, back;

	if (!vunwind_within(addr, USUAL_FDE_HEAD, start, end))
		return false;
	len = vunwind_u32(addr) + 4ULL;
	back = vunwind_u32(addr + 4) - 4ULL;
	if (len < USUAL_FDE_HEAD || len > end - addr || back < USUAL_CIE_SIZE ||
	    back > addr - start || !is_usual_cie(addr - back) || vunwind_u8(addr + 16))
		return false;

	fde->start = addr + 8 + (s32)vunwind_u32(addr + 8);
	fde->end = fde->start + vunwind_u32(addr + 12);
	fde->insns = (struct vunwind_cursor){ addr + USUAL_FDE_HEAD, addr + len };
	fde->cie = &usual;
	return true;
}

/* With UNWIND_UPCALL_NO_TABLE too, @row has an extent. */
int vunwind_eh_row(const struct vunwind_eh *eh, u64 addr, u64 pc, struct vunwind_row *row)
{
	struct vunwind_cie cie;
	struct fde fde;

	if (!read_usual_fde(eh, addr, &fde) && !read_any_fde(eh, addr, &fde, &cie))
		return UNWIND_UPCALL_BAD_TABLE;

	row->base = addr;
	row->limit = eh->end;
	row->start = fde.start;
	row->end = fde.end;
	row->function_end = fde.end;
	if (pc < fde.start || pc >= fde.end)
		return UNWIND_UPCALL_NO_TABLE;
	return vunwind_cfi_run(fde.cie, fde.insns, pc, row);
}

static noinline int next_of_any(const struct vunwind_eh *eh, struct vunwind_eh_scan *scan)
{
	struct vunwind_cursor c;
	struct vunwind_cie cie;
	u64 back;

	do {
		scan->fde = scan->next;
		if (scan->fde == eh->end)
			return UNWIND_UPCALL_NO_TABLE;
		if (!open_record(eh, scan->fde, &c))
			return UNWIND_UPCALL_BAD_TABLE;
		if (!cursor_more(&c))
			return UNWIND_UPCALL_NO_TABLE;
		scan->next = c.end;
		back = cursor_uint(&c, 4);
	} while (!back && cursor_ok(&c));

	scan->cie = c.pos - 4 - back;
	if (!back || !read_cie(eh, scan->cie, &cie) ||
	    !read_extent(&c, cie.encoding, &scan->start, &scan->end))
		return UNWIND_UPCALL_BAD_TABLE;
	if (cie.encoding == USUAL_ENCODING) {
		scan->usual[1] = scan->usual[0];
		scan->usual[0] = scan->cie;
	}
	return 0;
}

/* C++ keeps changing between two CIEs, and reading one costs as much as ten FDEs. */
int vunwind_eh_next(const struct vunwind_eh *eh, struct vunwind_eh_scan *scan)
{
	u64 addr = scan->next, len, cie;

	if (!vunwind_within(addr, USUAL_FDE_HEAD, eh->start, eh->end))
		return next_of_any(eh, scan);
	len = vunwind_u32(addr) + 4ULL;
	cie = addr + 4 - vunwind_u32(addr + 4);
	if (!cie || (cie != scan->usual[0] && cie != scan->usual[1]) || len < USUAL_FDE_HEAD ||
	    len > eh->end - addr || len > LENGTH_64)
		return next_of_any(eh, scan);

	scan->fde = addr;
	scan->next = addr + len;
	scan->cie = cie;
	scan->start = addr + 8 + (s32)vunwind_u32(addr + 8);
	scan->end = scan->start + vunwind_u32(addr + 12);
	return scan->start <= scan->end ? 0 : UNWIND_UPCALL_BAD_TABLE;
}

bool vunwind_eh_header(struct vunwind_eh *eh, u64 hdr, u64 size)
{
	struct vunwind_cursor c = { hdr, hdr + size };
	u8 start_encoding, count_encoding, pair_encoding;
	u64 count;

	if (cursor_u8(&c) != 1)
		return false;
	start_encoding = cursor_u8(&c);
	count_encoding = cursor_u8(&c);
	pair_encoding = cursor_u8(&c);

	eh->start = vunwind_eh_address(&c, start_encoding);
	eh->hdr = hdr;
	eh->pairs = 0;
	eh->nr_pairs = 0;
	if (!cursor_ok(&c))
		return false;

	/* A linker that gave up on sorting leaves the table out. */
	if (count_encoding == DW_EH_PE_omit ||
	    pair_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return true;
	count = vunwind_eh_address(&c, count_encoding);
	if (cursor_ok(&c) && count <= (c.end - c.pos) / PAIR_SIZE) {
		eh->pairs = c.pos;
		eh->nr_pairs = count;
	}
	return true;
}

static __always_inline u64 fde_of(const struct vunwind_eh *eh, u64 pair)
{
	return eh->hdr + (s32)vunwind_u32(pair + 4);
}

/*
 * An empty function shares its address with the next. ld may sort it after that
 * one. lld keeps only the first pair of the two, so look among the next records.
 */
static noinline int find_near_empty(const struct vunwind_eh *eh, u64 pair, u64 pc,
				    struct vunwind_row *row)
{
	struct vunwind_eh_scan scan = { .next = fde_of(eh, pair) };
	unsigned int i;
	int ret;

	for (i = 0; i < MAX_NEIGHBOURS && pair > eh->pairs; i++) {
		pair -= PAIR_SIZE;
		ret = vunwind_eh_row(eh, fde_of(eh, pair), pc, row);
		if (ret != UNWIND_UPCALL_NO_TABLE)
			return ret;
		if (row->start != row->end)
			break;
	}
	for (i = 0; i < MAX_NEIGHBOURS && !vunwind_eh_next(eh, &scan); i++)
		if (pc >= scan.start && pc < scan.end)
			return vunwind_eh_row(eh, scan.fde, pc, row);
	return UNWIND_UPCALL_NO_TABLE;
}

/* The pair that is @distance pairs after @pair, if it starts at or below @key; else @pair. */
static __always_inline u64 probe(u64 pair, u64 distance, s32 key)
{
	u64 other = pair + distance * PAIR_SIZE;

	return (s32)vunwind_u32(other) <= key ? other : pair;
}

/*
 * Returns the last pair that starts at or below @pc, or else the first; 0 if there
 * is none. An address that is too far for the key is in no FDE that is found.
 */
static __always_inline u64 search_pairs(const struct vunwind_eh *eh, u64 pc)
{
	u64 count = eh->nr_pairs, pair = eh->pairs, left;
	s32 key = (s32)(pc - eh->hdr);

	if (!count)
		return 0;

	/* The first probe leaves a power of two, which is cheap to halve. */
	left = 1ULL << (63 - __builtin_clzll(count));
	pair = probe(pair, count - left, key);
	while (left > 1 && left != LAST_PAIRS) {
		left /= 2;
		pair = probe(pair, left, key);
	}
	if (left == 1)
		return pair;

#pragma GCC unroll 9
	for (left = LAST_PAIRS / 2; left; left /= 2)
		pair = probe(pair, left, key);
	return pair;
}

/*
 * lld sorts the pairs as unsigned numbers. With code on both sides of the header,
 * the lower part then comes last. Returns 0 for any other table.
 */
static noinline u64 search_unsigned(const struct vunwind_eh *eh, u64 pc)
{
	u64 count = eh->nr_pairs, pair = eh->pairs;

	if (!count || (s32)vunwind_u32(pair) <= (s32)vunwind_u32(pair + (count - 1) * PAIR_SIZE))
		return 0;
	for (; count > 1; count -= count / 2)
		if (vunwind_u32(pair + count / 2 * PAIR_SIZE) <= (u32)(pc - eh->hdr))
			pair += count / 2 * PAIR_SIZE;
	return pair;
}

static int find_at(const struct vunwind_eh *eh, u64 pair, u64 pc, struct vunwind_row *row)
{
	int ret;

	if (!pair)
		return UNWIND_UPCALL_NO_TABLE;
	ret = vunwind_eh_row(eh, fde_of(eh, pair), pc, row);
	if (ret == UNWIND_UPCALL_NO_TABLE && row->start == row->end)
		return find_near_empty(eh, pair, pc, row);
	return ret;
}

int vunwind_eh_find(const struct vunwind_eh *eh, u64 pc, struct vunwind_row *row)
{
	int ret = find_at(eh, search_pairs(eh, pc), pc, row);

	return ret == UNWIND_UPCALL_NO_TABLE ? find_at(eh, search_unsigned(eh, pc), pc, row) : ret;
}

static __always_inline bool take_usual(const struct fde *fde, u64 pc, struct vunwind_range *code,
				       struct vunwind_cursor *insns)
{
	*code = (struct vunwind_range){ fde->start, fde->end };
	*insns = fde->insns;
	return pc >= fde->start && pc < fde->end && fde->cie->usual && !fde->cie->signal &&
	       fde->cie->code_align == VUNWIND_CODE_FACTOR;
}

static noinline bool take_any(const struct vunwind_eh *eh, u64 addr, u64 pc,
			      struct vunwind_range *code, struct vunwind_cursor *insns)
{
	struct vunwind_cie cie;
	struct fde fde;

	return read_any_fde(eh, addr, &fde, &cie) && take_usual(&fde, pc, code, insns);
}

bool vunwind_eh_find_usual(const struct vunwind_eh *eh, u64 pc, struct vunwind_range *code,
			   struct vunwind_cursor *insns)
{
	u64 pair = search_pairs(eh, pc), addr;
	struct fde fde;

	if (!pair)
		return false;
	addr = fde_of(eh, pair);
	if (likely(read_usual_fde(eh, addr, &fde)))
		return take_usual(&fde, pc, code, insns);
	return take_any(eh, addr, pc, code, insns);
}
