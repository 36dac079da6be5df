// SPDX-License-Identifier: GPL-2.0
/*
 * usage: print-rows eh|sframe FILE <ADDRESSES
 *
 * Maps FILE as a loader would, finds its tables as the walker does, and prints
 * the row at each hexadecimal address, in the notation of readelf. The quick
 * decoder is asked too: the last word is "quick" if it answers, and must agree.
 */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "outline.h"
#include "process.h"
#include "unwind/learn.h"
#include "unwind/object.h"

#define PAGE		4096UL
#define MAX_IMAGE	(1UL << 32)

static const char *const names[VUNWIND_NR_REGS + 1] = {
	"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11",
	"r12", "r13", "r14", "r15", "ra", "other",
};

/* Returns the bias. */
static u64 load(const char *path)
{
	char *base = mmap(NULL, MAX_IMAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open(path, O_RDONLY);
	Elf64_Ehdr header;
	Elf64_Phdr seg;
	unsigned int i;

	if (base == MAP_FAILED || fd < 0 || read(fd, &header, sizeof(header)) != sizeof(header))
		err(1, "%s", path);
	for (i = 0; i < header.e_phnum; i++) {
		u64 slack;

		if (pread(fd, &seg, sizeof(seg), (off_t)(header.e_phoff + i * sizeof(seg))) < 0)
			err(1, "%s", path);
		slack = seg.p_vaddr % PAGE;
		if (seg.p_type == PT_LOAD && seg.p_filesz &&
		    mmap(base + seg.p_vaddr - slack, seg.p_filesz + slack,
			 PROT_READ | (seg.p_flags & PF_X ? PROT_EXEC : 0), MAP_PRIVATE | MAP_FIXED,
			 fd, (off_t)(seg.p_offset - slack)) == MAP_FAILED)
			err(1, "%s", path);
	}
	close(fd);
	return (u64)base;
}

static void print_rule(const char *name, struct vunwind_rule rule)
{
	bool deref = rule.how & VUNWIND_RULE_DEREF;

	printf(" %s=", name);
	switch (rule.how & ~VUNWIND_RULE_DEREF) {
	case VUNWIND_RULE_CFA:
		printf("%c%+d", deref ? 'c' : 'v', rule.offset);
		break;
	case VUNWIND_RULE_REG:
		printf(deref ? "(%s%+d)" : "%s%+d", names[rule.reg], rule.offset);
		break;
	case VUNWIND_RULE_EXPR:
		printf(deref || !strcmp(name, "cfa") ? "exp" : "vexp");
		break;
	default:
		printf("u");
	}
}

static void print_row(const struct vunwind_row *row)
{
	unsigned int reg;

	print_rule("cfa", row->cfa);
	for (reg = 0; reg < VUNWIND_NR_REGS; reg++)
		if ((row->ruled & VUNWIND_REG(reg)) && row->regs[reg].how)
			print_rule(names[reg], row->regs[reg]);
}

/* Every address of the row that the outline takes in must agree. */
static void check_outline(struct vunwind_code *code, u64 pc, const struct vunwind_row *row)
{
	struct vunwind_outline outline;
	u64 first, last;

	if (!code->eh.end || !outline_find(&code->eh, pc, &outline))
		return;
	first = vunwind_max(row->start, outline.code.start);
	last = vunwind_min(row->end, outline.code.end) - 1;
	printf(outline_agrees(&outline, first, row) && outline_agrees(&outline, last, row) ?
	       " quick" : " disagrees");
}

int main(int argc, char **argv)
{
	struct vunwind_walk walk = { .budget = VUNWIND_NO_BUDGET };
	char line[32];
	u64 bias;

	if (argc != 3)
		errx(2, "usage: print-rows eh|sframe FILE <ADDRESSES");
	bias = load(argv[2]);
	walk.slot = process_slot(VUNWIND_DEFAULT_CACHE);
	walk.cache = vunwind_cache_of(walk.slot);

	while (fgets(line, sizeof(line), stdin)) {
		u64 pc = bias + strtoull(line, NULL, 16);
		struct vunwind_code *code = vunwind_code_at(&walk, pc);
		struct vunwind_row row;
		int reason;

		if (!code)
			errx(1, "%llx is not code", pc - bias);
		vunwind_object_open(&walk, code);
		code->sframe_first = false;
		if (!strcmp(argv[1], "eh"))
			code->sframe = 0;
		else
			code->eh.end = 0;

		reason = vunwind_object_find(&walk, code, pc, &row);
		if (reason) {
			printf("0 0 %s\n", reason == UNWIND_UPCALL_NO_TABLE ? "none" : "corrupt");
			continue;
		}
		printf("%llx %llx", row.start - bias, row.end - bias);
		print_row(&row);
		check_outline(code, pc, &row);
		putchar('\n');
	}
	return 0;
}
