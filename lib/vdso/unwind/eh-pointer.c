// SPDX-License-Identifier: GPL-2.0
/* See eh-pointer.h. */
#include "eh-pointer.h"

u64 vunwind_eh_number(struct vunwind_cursor *c, u8 encoding)
{
	switch (encoding & DW_EH_PE_FORMAT) {
	case DW_EH_PE_sdata4:
		return cursor_sint(c, 4);
	case DW_EH_PE_udata4:
		return cursor_uint(c, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_uint(c, 8);
	case DW_EH_PE_udata2:
		return cursor_uint(c, 2);
	case DW_EH_PE_sdata2:
		return cursor_sint(c, 2);
	case DW_EH_PE_uleb128:
		return cursor_uleb(c);
	case DW_EH_PE_sleb128:
		return cursor_sleb(c);
	}
	return cursor_fail(c);
}

u64 vunwind_eh_address(struct vunwind_cursor *c, u8 encoding)
{
	u64 base = c->pos;

	if (!(encoding & ~DW_EH_PE_FORMAT))
		base = 0;
	else if ((encoding & ~DW_EH_PE_FORMAT) != DW_EH_PE_pcrel)
		return cursor_fail(c);
	return base + vunwind_eh_number(c, encoding);
}
