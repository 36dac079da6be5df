/* SPDX-License-Identifier: GPL-2.0 */
/* The encodings in which .eh_frame writes addresses. A bad one spoils the cursor. */
#ifndef _VDSO_UNWIND_EH_POINTER_H
#define _VDSO_UNWIND_EH_POINTER_H

#include "reader.h"

#pragma GCC visibility push(hidden)

#define DW_EH_PE_absptr		0x00
#define DW_EH_PE_uleb128	0x01
#define DW_EH_PE_udata2		0x02
#define DW_EH_PE_udata4		0x03
#define DW_EH_PE_udata8		0x04
#define DW_EH_PE_sleb128	0x09
#define DW_EH_PE_sdata2		0x0a
#define DW_EH_PE_sdata4		0x0b
#define DW_EH_PE_sdata8		0x0c
#define DW_EH_PE_FORMAT		0x0f
#define DW_EH_PE_pcrel		0x10
#define DW_EH_PE_datarel	0x30
#define DW_EH_PE_omit		0xff

/* Reads a number in the format of @encoding, whatever that is relative to. */
u64 vunwind_eh_number(struct vunwind_cursor *c, u8 encoding);

/* Reads an address, which may be absolute or relative to its own place. */
u64 vunwind_eh_address(struct vunwind_cursor *c, u8 encoding);

#pragma GCC visibility pop

#endif /* _VDSO_UNWIND_EH_POINTER_H */
