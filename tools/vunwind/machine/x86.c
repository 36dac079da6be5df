// SPDX-License-Identifier: GPL-2.0
/* x86-64: see machine.h. */
#include <asm/perf_regs.h>
#include <elf.h>
#include <string.h>

#include "base/base.h"
#include "machine/machine.h"

#define STUB_SIZE	16
/* jmp *OFFSET(%rip) */
#define JUMP		"\xff\x25"
#define JUMP_SIZE	6

const struct machine machine = {
	.name		= "x86-64",
	.elf		= EM_X86_64,
	.compat		= EM_386,
	.jump_slot	= R_X86_64_JUMP_SLOT,
	.glob_dat	= R_X86_64_GLOB_DAT,
	.registers	= {
		PERF_REG_X86_AX, PERF_REG_X86_DX, PERF_REG_X86_CX, PERF_REG_X86_BX,
		PERF_REG_X86_SI, PERF_REG_X86_DI, PERF_REG_X86_BP, PERF_REG_X86_SP,
		PERF_REG_X86_R8, PERF_REG_X86_R9, PERF_REG_X86_R10, PERF_REG_X86_R11,
		PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
	},
	.nr_registers	= 16,
	.sp		= PERF_REG_X86_SP,
	.ip		= PERF_REG_X86_IP,
	.sp_name	= "rsp",
	.fp_name	= "rbp",
};

size_t machine_read_stub(const void *code, size_t left, u64 address, u64 entry_size, u64 *slot)
{
	size_t size = entry_size == STUB_SIZE / 2 ? STUB_SIZE / 2 : STUB_SIZE;
	const void *jump;
	s32 offset;

	*slot = 0;
	if (left < size)
		return 0;
	jump = memmem(code, size - sizeof(offset), JUMP, strlen(JUMP));
	if (jump) {
		memcpy(&offset, jump + strlen(JUMP), sizeof(offset));
		*slot = address + (jump - code) + JUMP_SIZE + offset;
	}
	return size;
}
