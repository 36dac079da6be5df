// SPDX-License-Identifier: GPL-2.0
/* arm64: see machine.h. */
#include <asm/perf_regs.h>
#include <elf.h>
#include <string.h>

#include "base/base.h"
#include "machine/machine.h"

#define NOP		0xd503201f
#define PAGE_SHIFT	12

const struct machine machine = {
	.name		= "arm64",
	.elf		= EM_AARCH64,
	.compat		= EM_ARM,
	.jump_slot	= R_AARCH64_JUMP_SLOT,
	.glob_dat	= R_AARCH64_GLOB_DAT,
	.registers	= {
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
		16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29,
		PERF_REG_ARM64_LR, PERF_REG_ARM64_SP,
	},
	.nr_registers	= 32,
	.sp		= PERF_REG_ARM64_SP,
	.ip		= PERF_REG_ARM64_PC,
	.sp_name	= "sp",
	.fp_name	= "x29",
};

static u64 adrp_page(u32 insn, u64 pc)
{
	const u64 sign = 1 << 20;
	u64 pages = (insn >> 3 & 0x1ffffc) | (insn >> 29 & 3);

	return ((pc >> PAGE_SHIFT) + (pages ^ sign) - sign) << PAGE_SHIFT;
}

/* Landing pads and authentication change its size. It ends with a jump and its padding. */
size_t machine_read_stub(const void *code, size_t left, u64 address, u64 entry_size, u64 *slot)
{
	bool jumped = false;
	size_t size = 0;
	u64 page = 0;
	u32 insn;

	for (*slot = 0; size + sizeof(insn) <= left; size += sizeof(insn)) {
		memcpy(&insn, code + size, sizeof(insn));
		if (jumped && insn != NOP)
			break;
		if ((insn & 0x9f00001f) == 0x90000010)		/* adrp x16 */
			page = adrp_page(insn, address + size);
		else if ((insn & 0xffc003ff) == 0xf9400211)	/* ldr x17, [x16, #N] */
			*slot = page + (insn >> 10 & 0xfff) * sizeof(u64);
		else if ((insn & 0xfffffc1f) == 0xd61f0000)	/* br */
			jumped = true;
	}
	return size;
}
