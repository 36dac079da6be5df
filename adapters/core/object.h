/* SPDX-License-Identifier: MIT */
/*
 * Looking into an ELF object of the target. Not for callbacks. It does without
 * dlopen() and dlsym(), which would change what dlerror() tells the program.
 */
#ifndef VUNWIND_OBJECT_H
#define VUNWIND_OBJECT_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * struct object - a loaded object, for as long as it stays loaded
 * @path: its file as the target knows it, or "" for the program
 * @base: what its addresses are relative to
 * @phdrs: its program headers, which can be read directly
 * @nr_phdrs: how many there are
 * @exports_all: its file's symbol table counts as exported. The tool sets this
 *	for the program, which may be static.
 */
struct object {
	const char *path;
	uint64_t base;
	const Elf64_Phdr *phdrs;
	int nr_phdrs;
	bool exports_all;
};

/* Calls @visit for each object, until it returns true. Returns whether it did. */
bool object_each(bool (*visit)(const struct object *object, void *arg), void *arg);

/* Finds the object that has loaded @addr. */
bool object_at(struct object *object, uint64_t addr);

/* The program header of this PT_* type that covers @addr, or NULL. */
const Elf64_Phdr *object_segment(const struct object *object, uint32_t type, uint64_t addr);

/* Differs between objects that are loaded at one address in turn, unless they are one build. */
uint64_t object_fingerprint(const struct object *object);

/* The value of the first dynamic entry with this DT_* tag, or 0. */
uint64_t object_dynamic(const struct object *object, int64_t tag);

/* The address of what @object itself exports as @name, with this STT_* type; or 0. */
uint64_t object_export(const struct object *object, const char *name, int type);

/* The address of the function that the first object to export @name has; or 0. */
uint64_t object_any_function(const char *name);

/* The address at which @object's code finds its variable: the program may have a copy. */
uint64_t object_variable(const struct object *object, const char *name);

/* The address of @name's slot in the global offset table, or 0; and its symbol. */
uint64_t object_slot(const struct object *object, const char *name, Elf64_Sym *symbol);

/* Finds @name, with this STT_* type, in the symbol table of @object's file. */
bool object_file_symbol(const struct object *object, const char *name, int type,
			Elf64_Sym *symbol);

/*
 * The address of something that @object does not export; or 0, as when its file
 * is stripped. It is only an address to try a callback's safe read at.
 */
uint64_t object_private(const struct object *object, const char *name, int type);
/* The same for a variable of one word. */
uint64_t object_private_word(const struct object *object, const char *name);

/* In the preload only. Makes @object, and no other, call @function in place of its import. */
bool object_redirect(const struct object *object, const char *name, void *function);

#endif /* VUNWIND_OBJECT_H */
