// SPDX-License-Identifier: GPL-2.0
/*
 * The report on one object. Coverage is what the vDSO's decoders answer when
 * asked about every byte of code, less the padding between functions and the
 * linker's stubs, which the walker knows without a table.
 */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "compare.h"
#include "runtime.h"
#include "unwind/eh-index.h"
#include "unwind/object.h"
#include "unwind/sframe.h"

#define MAX_PADDING	64
/* Every object has this much start-up code without CFI. */
#define SMALL_GAP	512

/* An SFrame header's size, and where its fields are. */
#define SFRAME_HEADER	28
#define SFRAME_VERSION	2
#define SFRAME_NR_FDES	8
/* From this version on, the walker reads SFrame before .eh_frame. */
#define SFRAME_TRUSTED	3

struct share {
	u64 covered;
	u64 corrupt;
};

/**
 * struct survey - what is known of one object
 * @image: the object
 * @tables: where the walker found its tables
 * @eh: bytes of code by what .eh_frame says of them
 * @sframe: likewise for SFrame
 * @covered: bytes that either covers
 * @missing: bytes that neither does
 * @widest: the longest run of those
 * @comparison: of the tables, where both cover the code
 */
struct survey {
	struct image image;
	struct vunwind_code tables;
	struct share eh;
	struct share sframe;
	u64 covered;
	u64 missing;
	struct vunwind_range widest;
	struct comparison comparison;
};

static const char *section_name(Elf *elf, const Elf64_Shdr *header)
{
	const char *name = NULL;
	size_t names;

	if (header && !elf_getshdrstrndx(elf, &names))
		name = elf_strptr(elf, names, header->sh_name);
	return name ?: "";
}

static bool has_section(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf, section)))
		if (!strcmp(section_name(elf, elf64_getshdr(section)), name))
			return true;
	return false;
}

static bool is_padding(u64 start, u64 end)
{
	/* int3, and the bytes of which long NOPs are made. */
	static const u8 filler[] = { 0xcc, 0x90, 0x66, 0x2e, 0x0f, 0x1f, 0x40, 0x44, 0x80, 0x84, 0 };

	if (end - start >= MAX_PADDING)
		return false;
	while (start < end && memchr(filler, vunwind_u8(start), sizeof(filler)))
		start++;
	return start == end;
}

static void add_gap(struct survey *s, u64 start, u64 end)
{
	if (is_padding(start, end))
		return;
	s->missing += end - start;
	if (end - start > s->widest.end - s->widest.start)
		s->widest = (struct vunwind_range){ start, end };
}

static unsigned int sframe_version(const struct vunwind_code *tables)
{
	if (!tables->sframe || tables->sframe_size <= SFRAME_VERSION ||
	    vunwind_u16(tables->sframe) != VUNWIND_SFRAME_MAGIC)
		return 0;
	return vunwind_u8(tables->sframe + SFRAME_VERSION);
}

/* A linker that drops every function leaves a header, or zeros. */
static bool sframe_is_empty(const struct vunwind_code *tables)
{
	static const u8 zeros[SFRAME_HEADER];
	u64 size = vunwind_min(tables->sframe_size, SFRAME_HEADER);

	if (size == SFRAME_HEADER && sframe_version(tables))
		return !vunwind_u32(tables->sframe + SFRAME_NR_FDES);
	return !memcmp((const void *)tables->sframe, zeros, size);
}

/* Each asks one table about @pc, and lowers *@next to where the answer may change. */
static int ask_eh_frame(struct survey *s, u64 pc, struct vunwind_row *row, u64 *next)
{
	const struct vunwind_code *tables = &s->tables;
	int reason;

	if (!tables->eh.end)
		return UNWIND_UPCALL_NO_TABLE;
	if (tables->eh.nr_pairs)
		reason = vunwind_eh_find(&tables->eh, pc, row);
	else
		reason = vunwind_index_find(&s->image.walk, tables, pc, row);
	*next = vunwind_min(*next, reason ? pc + 1 : row->end);
	return reason;
}

static int ask_sframe(struct survey *s, u64 pc, struct vunwind_row *row, u64 *next)
{
	const struct vunwind_code *tables = &s->tables;
	int reason;

	if (!tables->sframe || sframe_is_empty(tables))
		return UNWIND_UPCALL_NO_TABLE;
	reason = vunwind_sframe_find(tables->sframe, tables->sframe_size, pc, row);
	*next = vunwind_min(*next, reason ? pc + 1 : row->end);
	return reason;
}

static void add_share(struct share *share, int reason, u64 len)
{
	if (!reason)
		share->covered += len;
	else if (reason == UNWIND_UPCALL_BAD_TABLE)
		share->corrupt += len;
}

static void survey_range(struct survey *s, u64 addr, u64 size)
{
	u64 pc = s->image.bias + addr, gap = pc, end, next;
	struct vunwind_code *code = vunwind_code_at(&s->image.walk, pc);

	if (!code)
		return;
	vunwind_object_open(&s->image.walk, code);
	s->tables = *code;

	for (end = pc + vunwind_min(size, code->map.end - pc); pc < end; pc = next) {
		struct vunwind_row eh, sframe;
		int by_eh, by_sframe;

		next = end;
		by_eh = ask_eh_frame(s, pc, &eh, &next);
		by_sframe = ask_sframe(s, pc, &sframe, &next);
		add_share(&s->eh, by_eh, next - pc);
		add_share(&s->sframe, by_sframe, next - pc);
		if (!by_eh && !by_sframe)
			compare_rows(&s->comparison, &eh, &sframe, pc, next);
		if (by_eh && by_sframe)
			continue;
		add_gap(s, gap, pc);
		s->covered += next - pc;
		gap = next;
	}
	add_gap(s, gap, end);
}

static void survey_code(struct survey *s)
{
	const struct image *image = &s->image;
	Elf_Scn *section = NULL;
	size_t i;

	while ((section = elf_nextscn(image->elf, section))) {
		const Elf64_Shdr *header = elf64_getshdr(section);
		const char *name = section_name(image->elf, header);

		if (header && (header->sh_flags & SHF_EXECINSTR) && !strstr(name, "plt") &&
		    strcmp(name, ".init") != 0 && strcmp(name, ".fini") != 0)
			survey_range(s, header->sh_addr, header->sh_size);
	}
	if (s->covered || s->missing)
		return;

	/* Without section headers, whatever is executable has to count as code. */
	for (i = 0; i < image->nr_segments; i++)
		if (image->segments[i].p_type == PT_LOAD && image->segments[i].p_filesz)
			survey_range(s, image->segments[i].p_vaddr, image->segments[i].p_filesz);
}

/* Rounds down, so that 100% means all of it. */
static void print_share(const struct survey *s, u64 bytes)
{
	u64 tenths = bytes * 1000 / (s->covered + s->missing);

	printf("%llu.%llu%% of the code", tenths / 10, tenths % 10);
}

static void print_table(const struct survey *s, const struct share *share)
{
	print_share(s, share->covered);
	puts(share->corrupt ? "; corrupt" : "");
}

static void print_tables(const struct survey *s)
{
	const struct vunwind_code *tables = &s->tables;

	printf("  .eh_frame:  ");
	if (tables->eh.end) {
		printf("%s a sorted table, ", tables->eh.nr_pairs ? "with" : "without");
		print_table(s, &s->eh);
	} else {
		puts(tables->corrupt ? "corrupt" : "none");
	}

	printf("  SFrame:     ");
	if (!tables->sframe) {
		puts("none");
	} else if (sframe_is_empty(tables)) {
		puts("empty");
	} else if (sframe_version(tables) > VUNWIND_SFRAME_LATEST) {
		printf("version %u, which is too new to read\n", sframe_version(tables));
	} else if (sframe_version(tables)) {
		printf("version %u, ", sframe_version(tables));
		print_table(s, &s->sframe);
	} else {
		puts("corrupt");
	}

	printf("  covered:    ");
	print_share(s, s->covered);
	if (s->missing)
		printf("; %llu bytes are not, the longest run at %#llx-%#llx", s->missing,
		       s->widest.start - s->image.bias, s->widest.end - s->image.bias);
	putchar('\n');
}

static void print_comparison(const struct survey *s)
{
	if (!s->comparison.bytes)
		return;

	if (sframe_version(&s->tables) >= SFRAME_TRUSTED)
		puts("  read first: SFrame; .eh_frame serves its holes, the registers that it does\n"
		     "              not restore, and steps that give no plausible caller");
	else
		puts("  read first: .eh_frame, since SFrame before version 3 can be wrong in silence");
	if (!s->comparison.nr)
		printf("  compared:   the tables agree on the %llu bytes that both cover\n",
		       s->comparison.bytes);
	compare_print(&s->comparison, &s->image);
}

static void advise(const char *advice)
{
	printf("  advice:     %s\n", advice);
}

static void print_advice(const struct survey *s)
{
	const struct vunwind_code *tables = &s->tables;
	bool gap = s->missing > SMALL_GAP || !s->covered;
	Elf *elf = s->image.elf;

	if (tables->corrupt || s->eh.corrupt || s->sframe.corrupt)
		advise("A table is unusable. Reinstall or relink the file.");
	if (s->comparison.nr && sframe_version(tables) >= SFRAME_TRUSTED)
		advise("Stacks through those functions follow SFrame. If that is the wrong table,\n"
		       "              assemble their files without --gsframe.");
	if (tables->eh.end && !tables->eh.nr_pairs)
		advise("Link with -Wl,--eh-frame-hdr, to spare the first samples a search.");
	if (!tables->sframe && has_section(elf, ".sframe"))
		advise("No program header leads to its SFrame. Link with -fuse-ld=bfd.");

	if (gap && has_section(elf, ".gopclntab")) {
		advise("None needed: rules are derived from its code. Its stacks count as derived.");
	} else if (gap) {
		advise("Compile with -fasynchronous-unwind-tables, keep .eh_frame when stripping,\n"
		       "              and give assembly .cfi directives. Failing that, use -fno-omit-frame-pointer.");
		if (!tables->sframe)
			advise("-Wa,--gsframe adds SFrame, but before binutils 2.46 --gc-sections drops it.");
	}
}

const char *check_object(int fd, const char *name, struct runtimes *runtimes)
{
	struct survey s = {};
	const char *problem = image_open(&s.image, fd);

	if (!problem) {
		if (runtimes)
			runtimes_add(runtimes, s.image.elf);
		survey_code(&s);
		putchar('\n');
		put_name(name, stdout);
		puts(s.covered || s.missing ? ":" : ": has no code");
	}
	if (s.covered || s.missing) {
		print_tables(&s);
		print_comparison(&s);
		print_advice(&s);
	}
	free(s.comparison.differences);
	image_close(&s.image);
	return problem;
}
