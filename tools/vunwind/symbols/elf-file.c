// SPDX-License-Identifier: GPL-2.0
/*
 * libdwfl finds separate debug files, reads MiniDebugInfo, and asks debuginfod
 * if DEBUGINFOD_URLS is set. Each object has a session of its own there.
 */
#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/spans.h"
#include "symbols/elf-file.h"
#include "symbols/plt.h"

/* Where libdwfl is told that the object lies. */
#define MODULE_START	(1ULL << 32)
#define MODULE_END	(1ULL << 62)

struct elf_file {
	struct build_id id;
	bool managed;
	int fd;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Addr bias;
	/* From offsets in the file to program headers. */
	GArray *segments;
};

static bool has_id(int fd, const struct build_id *id)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	struct build_id found = {};
	const void *bits;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bits) : 0;

	if (size > 0)
		found = build_id_from(bits, size);
	elf_end(elf);
	return build_id_equal(&found, id);
}

static int if_build(int fd, const struct build_id *id)
{
	if (fd < 0 || !id->size || has_id(fd, id))
		return fd;
	close(fd);
	return -1;
}

/* The section headers come last in it. */
static int open_own_vdso(void)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd >= 0 && write(fd, image, image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr)) < 0) {
		close(fd);
		return -1;
	}
	return fd;
}

/* The path comes first, because a names file there may have grown since it was cached. */
int elf_file_find(const char *path, const struct build_id *id)
{
	bool vdso = !strcmp(path, VDSO_PATH);
	g_autofree char *cached = build_id_cached(id, vdso ? "vdso" : "elf");
	int fd;

	elf_version(EV_CURRENT);
	if (build_id_is_stand_in(id))
		return open_regular(cached);
	fd = if_build(vdso ? open_own_vdso() : open_regular(path), id);
	return fd < 0 && id->size ? if_build(open_regular(cached), id) : fd;
}

static int find_elf(Dwfl_Module *module, void **arg, const char *name, Dwarf_Addr base,
		    char **path, Elf **elf)
{
	struct elf_file *file = *arg;

	if (file->fd < 0) {
		dwfl_module_report_build_id(module, file->id.data, file->id.size, 0);
		return dwfl_build_id_find_elf(module, arg, name, base, path, elf);
	}
	/* A mapped file that shrinks would end this program. */
	if (file->managed)
		*elf = elf_begin(file->fd, ELF_C_READ, NULL);
	*path = strdup(name);
	return file->fd;
}

static int find_debuginfo(Dwfl_Module *module, void **arg, const char *name, Dwarf_Addr base,
			  const char *path, const char *link, GElf_Word crc, char **found)
{
	struct elf_file *file = *arg;
	g_autofree char *cached = build_id_cached(&file->id, "debug");
	Dwarf_Addr bias;
	int fd = -1;

	if (file->managed)
		return -1;

	/* Once it has the debug file, libdwfl asks for the part that dwz split off. */
	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	if (file->id.size && bias == (Dwarf_Addr)-1)
		fd = if_build(open_regular(cached), &file->id);
	if (fd < 0)
		return dwfl_standard_find_debuginfo(module, arg, name, base, path, link, crc,
						    found);
	*found = strdup(cached);
	return fd;
}

static void index_segments(struct elf_file *file)
{
	GElf_Phdr header;

	file->segments = spans_new();
	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type == PT_LOAD)
			spans_add(file->segments, header.p_offset,
				  header.p_offset + header.p_filesz, i);
	}
	spans_sort(file->segments);
}

struct elf_file *elf_file_open(const char *path, const struct build_id *id, bool managed)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf,
		.find_debuginfo = find_debuginfo,
	};
	int fd = elf_file_find(path, id);
	struct elf_file *file;
	Dwfl *session;
	void **arg;

	if (fd < 0 && (managed || !id->size || build_id_is_stand_in(id)))
		return NULL;

	file = g_new(struct elf_file, 1);
	*file = (struct elf_file){ .id = *id, .managed = managed, .fd = fd };
	session = dwfl_begin(&callbacks);
	file->module = session ? dwfl_report_module(session, path, MODULE_START, MODULE_END) : NULL;
	if (!file->module)
		fail("libdwfl: %s", dwfl_errmsg(-1));
	dwfl_report_end(session, NULL, NULL);
	dwfl_module_info(file->module, &arg, NULL, NULL, NULL, NULL, NULL, NULL);
	*arg = file;

	file->elf = dwfl_module_getelf(file->module, &file->bias);
	if (!file->elf) {
		dwfl_end(session);
		g_free(file);
		return NULL;
	}
	index_segments(file);
	return file;
}

bool elf_file_address(const struct elf_file *file, u64 offset, u64 *address)
{
	GElf_Phdr header;
	u32 index;

	if (!spans_find(file->segments, offset, &index) || !gelf_getphdr(file->elf, index, &header))
		return false;
	*address = offset - header.p_offset + header.p_vaddr;
	return true;
}

/* The bytes from a symbol to the end of its section, or 0 if it is not code. */
static u64 room_for(Elf *elf, const GElf_Sym *sym, GElf_Word section)
{
	int type = GELF_ST_TYPE(sym->st_info);
	GElf_Shdr header;

	/* GHC's runtime has code that counts as an object. */
	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE && type != STT_OBJECT)
		return 0;
	if (!gelf_getshdr(elf_getscn(elf, section), &header) || !(header.sh_flags & SHF_EXECINSTR))
		return 0;
	if (sym->st_value - header.sh_addr >= header.sh_size)
		return 0;
	return header.sh_addr + header.sh_size - sym->st_value;
}

/* The linker writes NAME@VERSION or NAME@@VERSION into a full symbol table. */
static const char *without_version(const char *name, struct symtab *symtab)
{
	const char *at = strchr(name, '@');
	g_autofree char *stem = NULL;

	if (!at || at == name || !g_ascii_isupper(at[at[1] == '@' ? 2 : 1]))
		return name;
	stem = g_strndup(name, at - name);
	return symtab_keep(symtab, stem);
}

void elf_file_symbols(struct elf_file *file, struct symtab *symtab)
{
	int nr = dwfl_module_getsymtab(file->module);

	for (int i = 1; i < nr; i++) {
		GElf_Word section;
		GElf_Addr address;
		const char *name;
		GElf_Sym sym;
		Elf *elf;
		u64 room;

		name = dwfl_module_getsym_info(file->module, i, &sym, &address, &section, &elf,
					       NULL);
		room = name && *name ? room_for(elf, &sym, section) : 0;
		if (!room)
			continue;
		address -= file->bias;
		symtab_add(symtab, &(struct symbol){
			.name = file->managed ? name : without_version(name, symtab),
			.start = address,
			.end = address + (sym.st_size ?: room),
			.sized = sym.st_size,
			.weak = GELF_ST_BIND(sym.st_info) == STB_WEAK,
			.global = GELF_ST_BIND(sym.st_info) == STB_GLOBAL,
		});
	}
	if (!file->managed)
		plt_symbols(file->elf, symtab);
}

Elf *elf_file_elf(const struct elf_file *file)
{
	return file->elf;
}

Dwarf *elf_file_dwarf(struct elf_file *file, u64 *shift)
{
	Dwarf_Addr bias = 0;
	Dwarf *dwarf = dwfl_module_getdwarf(file->module, &bias);

	*shift = file->bias - bias;
	return dwarf;
}
