/* SPDX-License-Identifier: MIT */
/*
 * Looking into a loaded ELF object. Not for callbacks. It does without dlopen()
 * and dlsym(), which would change what dlerror() tells the program.
 */
#ifndef VUNWIND_OBJECT_H
#define VUNWIND_OBJECT_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * struct object - a loaded object, for as long as it stays loaded
 * @path: its file, or "" for the program
 * @base: what its addresses are relative to
 * @phdrs: its program headers
 * @nr_phdrs: how many there are
 */
struct object {
	const char *path;
	uint64_t base;
	const Elf64_Phdr *phdrs;
	int nr_phdrs;
};

/* Calls @visit for each object, until it returns true. Returns whether it did. */
bool object_each(bool (*visit)(const struct object *object, void *arg), void *arg);

/* Finds the object that has loaded @addr. */
bool object_at(struct object *object, uint64_t addr);

/* The address of what @object itself exports as @name, with this STT_* type; or 0. */
uint64_t object_export(const struct object *object, const char *name, int type);

/* The address of the function that the first object to export @name has; or 0. */
uint64_t object_any_function(const char *name);

/* The address at which @object's code finds its variable: the program may have a copy. */
uint64_t object_variable(const struct object *object, const char *name);

/*
 * The address of a variable of one word that @object does not export; or 0, as
 * when its file is stripped. It is only an address to try a safe read at.
 */
uint64_t object_private_word(const struct object *object, const char *name);

/* Makes @object, and no other, call @function in place of its import @name. */
bool object_redirect(const struct object *object, const char *name, void *function);

#endif /* VUNWIND_OBJECT_H */
