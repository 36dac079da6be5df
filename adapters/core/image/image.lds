/* SPDX-License-Identifier: MIT */
/*
 * An image is a callback and what that calls. It is mapped whole, at any address,
 * with no dynamic linker and no right to write. An offset in its file is the address.
 */
PHDRS
{
	text PT_LOAD FILEHDR PHDRS FLAGS(5);
}

SECTIONS
{
	. = SIZEOF_HEADERS;
	.note : { *(.note.gnu.build-id) } :text
	.rodata : { *(.rodata .rodata.*) }
	.text : { *(.text .text.*) }

	.data : { *(.data .data.* .bss .bss.* COMMON .tdata .tdata.* .tbss .tbss.*) }
	.got : { *(.got) }
	.rela : { *(.rela.*) }

	/DISCARD/ : {
		*(.eh_frame .note.* .comment .init_array* .fini_array* adapters)
	}
}

ASSERT(SIZEOF(.data) == 0, "a callback uses a variable, or a table of pointers");
/* On arm64 the linker reserves the first word. */
ASSERT(SIZEOF(.got) <= 8 && SIZEOF(.rela) == 0, "a callback needs a relocation");
