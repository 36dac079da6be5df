// SPDX-License-Identifier: GPL-2.0
/* The input is an SFrame section. Its last bytes also say where to look. */
#include "fuzz.h"
#include "unwind/sframe.h"

#define HEADER_SIZE	28
#define FUNCTIONS	6

static void look(u64 table, u64 size, u64 pc)
{
	struct vunwind_row row;
	int reason = vunwind_sframe_find(table, size, pc, &row);

	if (!reason)
		fuzz_use_row(&row, pc);
	else
		fuzz_assert(reason == UNWIND_UPCALL_NO_TABLE || reason == UNWIND_UPCALL_BAD_TABLE);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u64 table = (u64)data, fde = table + HEADER_SIZE;
	unsigned int i;

	fuzz_begin();
	look(table, size, table);
	for (i = 1; i <= FUNCTIONS && fde + 4 <= table + size; i++) {
		u64 offset = (s32)vunwind_u32(fde) + (u64)data[size - i];

		look(table, size, table + offset);
		look(table, size, fde + offset);
		fde += data[2] == 1 ? 17 : data[2] == 2 ? 20 : 16;
	}
	return 0;
}
