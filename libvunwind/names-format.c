// SPDX-License-Identifier: MIT
/* The ELF headers of an empty table of names. */
#include <errno.h>
#include <string.h>
#include <sys/random.h>

#include "names.h"

#define FIELD_AT(field)		offsetof(struct names_header, field)
#define FIELD_SIZE(field)	sizeof(((struct names_header *)0)->field)

_Static_assert(sizeof(struct names_header) <= NAMES_TEXT, "the header must fit its page");

static void format_file_header(Elf64_Ehdr *ehdr)
{
	*ehdr = (Elf64_Ehdr) {
		.e_ident	= { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
				    ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type		= ET_DYN,
		.e_machine	= ELF_MACHINE,
		.e_version	= EV_CURRENT,
		.e_phoff	= FIELD_AT(load),
		.e_shoff	= FIELD_AT(sections),
		.e_ehsize	= sizeof(Elf64_Ehdr),
		.e_phentsize	= sizeof(Elf64_Phdr),
		.e_phnum	= 2,
		.e_shentsize	= sizeof(Elf64_Shdr),
		.e_shnum	= NR_SECTIONS,
		.e_shstrndx	= SEC_SHSTRTAB,
	};
}

static void format_segments(const struct vunwind_names *names, struct names_header *header)
{
	header->load = (Elf64_Phdr) {
		.p_type		= PT_LOAD,
		.p_flags	= PF_R | PF_X,
		.p_filesz	= names->symtab,
		.p_memsz	= names->symtab,
		.p_align	= NAMES_PAGE,
	};
	header->notes = (Elf64_Phdr) {
		.p_type		= PT_NOTE,
		.p_flags	= PF_R,
		.p_offset	= FIELD_AT(build_id),
		.p_vaddr	= FIELD_AT(build_id),
		.p_filesz	= FIELD_SIZE(build_id) + FIELD_SIZE(version),
		.p_memsz	= FIELD_SIZE(build_id) + FIELD_SIZE(version),
		.p_align	= 4,
	};
}

static Elf64_Shdr *add_section(struct names_header *header, enum names_section index,
			       const char *name, uint32_t type, size_t offset, size_t size)
{
	Elf64_Shdr *section = &header->sections[index];
	Elf64_Shdr *strings = &header->sections[SEC_SHSTRTAB];

	section->sh_type = type;
	section->sh_offset = offset;
	section->sh_size = size;
	section->sh_addralign = type == SHT_STRTAB ? 1 : 4;
	if (type == SHT_NOTE || index == SEC_TEXT) {
		section->sh_flags = SHF_ALLOC;
		section->sh_addr = offset;
	}

	section->sh_name = strings->sh_size;
	memcpy(header->shstrtab + strings->sh_size, name, strlen(name) + 1);
	strings->sh_size += strlen(name) + 1;
	return section;
}

/*
 * perf prefers its cached copy of a file to the file, and a copy made by an
 * earlier recording lacks the newer names. A debug link comes before both, so
 * the file links to itself. perf does not check the link's CRC.
 */
static void format_debuglink(const struct vunwind_names *names, struct names_header *header)
{
	const char *basename = strrchr(names->path, '/') + 1;
	size_t len = strlen(basename);

	memcpy(header->debuglink, basename, len + 1);
	add_section(header, SEC_DEBUGLINK, ".gnu_debuglink", SHT_PROGBITS,
		    FIELD_AT(debuglink), (len + 4) / 4 * 4 + 4);
}

static void format_sections(const struct vunwind_names *names, struct names_header *header)
{
	Elf64_Shdr *section;

	add_section(header, SEC_SHSTRTAB, ".shstrtab", SHT_STRTAB, FIELD_AT(shstrtab), 1);
	add_section(header, SEC_BUILD_ID, ".note.gnu.build-id", SHT_NOTE,
		    FIELD_AT(build_id), FIELD_SIZE(build_id));
	add_section(header, SEC_VERSION, ".note.vunwind", SHT_NOTE,
		    FIELD_AT(version), FIELD_SIZE(version));
	add_section(header, SEC_STRTAB, ".strtab", SHT_STRTAB, names->strtab, 1);

	section = add_section(header, SEC_TEXT, ".text", SHT_PROGBITS,
			      NAMES_TEXT, names->symtab - NAMES_TEXT);
	section->sh_flags |= SHF_EXECINSTR;

	section = add_section(header, SEC_SYMTAB, ".symtab", SHT_SYMTAB,
			      names->symtab, sizeof(Elf64_Sym));
	section->sh_link = SEC_STRTAB;
	section->sh_info = 1;
	section->sh_addralign = 8;
	section->sh_entsize = sizeof(Elf64_Sym);
}

int vunwind_names_format(const struct vunwind_names *names, struct names_header *header)
{
	format_file_header(&header->ehdr);
	format_segments(names, header);
	format_sections(names, header);
	format_debuglink(names, header);
	header->text_end = NAMES_TEXT;

	header->version.nhdr = (Elf64_Nhdr) { sizeof("vunwind"), 4, NAMES_NOTE_VERSION };
	memcpy(header->version.owner, "vunwind", sizeof("vunwind"));
	header->version.version = NAMES_FORMAT_VERSION;

	/* The build id is what takes the file into perf's cache and archives. */
	header->build_id.nhdr = (Elf64_Nhdr) { sizeof("GNU"), NAMES_BUILD_ID_SIZE,
					       NT_GNU_BUILD_ID };
	memcpy(header->build_id.owner, "GNU", sizeof("GNU"));
	return getrandom(header->build_id.id, NAMES_BUILD_ID_SIZE, GRND_INSECURE) < 0 ? -errno : 0;
}
