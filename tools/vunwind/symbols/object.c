// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/elf-file.h"
#include "symbols/listings.h"
#include "symbols/managed-lines.h"
#include "symbols/object.h"
#include "symbols/source.h"

#define MAX_REPORTED	5

struct private_object {
	struct object object;
	/* Gives false if there is nothing to read. */
	bool (*load)(struct private_object *self);
	struct symtab *symtab;
	struct elf_file *elf;
	struct source *source;
	struct managed_lines *lines;
	/* Where to open it, if not at its path. */
	const char *via;
	const char *anchor;
	u64 anchor_address;
};

static GHashTable *objects;
static GPtrArray *missing;
static const char *jit_folder = "/tmp";

static bool load_file(struct private_object *self)
{
	const struct object *object = &self->object;

	self->elf = elf_file_open(self->via ?: object->path, &object->id,
				  object->kind == OBJECT_MANAGED);
	if (!self->elf)
		return false;
	elf_file_symbols(self->elf, self->symtab);
	if (object->kind == OBJECT_MANAGED)
		self->lines = managed_lines_open(elf_file_elf(self->elf));
	return true;
}

/* Anonymous code need not come from a JIT, so a map is not missed. */
static bool load_jit(struct private_object *self)
{
	g_autofree char *path = g_build_filename(jit_folder, self->object.path, NULL);

	read_jit_map(self->via ?: path, self->symtab);
	return true;
}

static bool load_kernel(struct private_object *self)
{
	return read_kallsyms(&self->object.id, self->anchor, self->anchor_address, self->symtab);
}

static struct private_object *find_or_add(const char *path, const struct build_id *id, u64 where)
{
	char hex[BUILD_ID_TEXT];
	char *key = g_strdup_printf("%s %llx %s", build_id_text(id, hex), where, path);
	struct private_object *self;

	if (!objects)
		objects = g_hash_table_new(g_str_hash, g_str_equal);
	self = g_hash_table_lookup(objects, key);
	if (self) {
		g_free(key);
		return self;
	}

	self = g_new0(struct private_object, 1);
	g_hash_table_insert(objects, key, self);
	self->object.number = g_hash_table_size(objects);
	self->object.path = key + strlen(key) - strlen(path);
	self->object.id = *id;
	return self;
}

static struct object *as_file(struct private_object *self)
{
	g_autofree char *name = g_strdup(last_part(self->object.path));

	if (g_str_has_suffix(name, DELETED))
		name[strlen(name) - strlen(DELETED)] = '\0';
	if (g_pattern_match_simple(NAMES_FILES, name) ||
	    g_pattern_match_simple("jitted-*.so", name))
		self->object.kind = OBJECT_MANAGED;
	self->object.name = name_of(name);
	self->load = load_file;
	return &self->object;
}

struct object *object_of_file(const char *path, const struct build_id *id)
{
	return as_file(find_or_add(path, id, 0));
}

struct object *object_of_open_file(const char *path, int fd)
{
	struct private_object *self = find_or_add(path, &(struct build_id){}, 2ULL + (u32)fd);

	self->via = text_of(name_printf("/proc/self/fd/%d", fd));
	return as_file(self);
}

struct object *object_of_jit(u32 pid, const char *folder)
{
	g_autofree char *path = g_strdup_printf("%s%sperf-%u.map", folder ?: "", folder ? "/" : "",
						pid);
	struct private_object *self = find_or_add(path, &(struct build_id){}, 1);

	self->via = folder ? self->object.path : NULL;
	self->object.kind = OBJECT_MANAGED;
	self->object.name = name_of("anon");
	self->load = load_jit;
	return &self->object;
}

struct object *object_of_kernel(const struct build_id *id, const char *symbol, u64 address)
{
	struct private_object *self = find_or_add(KERNEL_PATH, id, address);

	self->object.kind = OBJECT_KERNEL;
	self->object.name = name_of(KERNEL_PATH);
	self->anchor = g_intern_string(symbol);
	self->anchor_address = address;
	self->load = load_kernel;
	return &self->object;
}

static void load(struct private_object *self)
{
	self->symtab = symtab_new();
	if (!self->load(self)) {
		missing = missing ?: g_ptr_array_new();
		g_ptr_array_add(missing, &self->object);
	}
	symtab_finish(self->symtab);
}

bool object_address(struct object *object, u64 offset, u64 *address)
{
	struct private_object *self = (struct private_object *)object;

	if (!self->symtab)
		load(self);
	return self->elf && elf_file_address(self->elf, offset, address);
}

unsigned int object_describe(struct object *object, u64 offset, unsigned int want,
			     struct place places[MAX_PLACES])
{
	struct private_object *self = (struct private_object *)object;
	u64 address = offset;
	const char *symbol;

	places[0] = (struct place){};
	if (!object_address(object, offset, &address) && self->elf)
		return 1;
	symbol = symtab_find(self->symtab, address);
	if (symbol)
		places[0].function = self->elf ? demangle(symbol) : name_of(symbol);

	if (self->lines && want & WANT_LINES)
		managed_lines_find(self->lines, address, places);
	if (!want || !self->elf || self->lines)
		return 1;
	if (!self->source)
		self->source = source_open(self->elf);
	return source_describe(self->source, address, want, places);
}

void objects_set_jit_folder(const char *folder)
{
	jit_folder = folder;
}

void objects_report_missing(void)
{
	u32 nr = missing ? missing->len : 0;

	for (u32 i = 0; i < MIN(nr, MAX_REPORTED); i++) {
		const struct object *object = missing->pdata[i];
		const char *path = text_of(name_of(object->path));

		if (build_id_equal(&object->id, &foreign_build_id))
			warnx("no names for %s: it is another kernel's, of an unknown build", path);
		else if (((struct private_object *)object)->via)
			warnx("no names for %s: it cannot be read", path);
		else
			warnx("no names for %s: the recorded build is neither here nor in %s", path,
			      build_id_cache());
	}
	if (nr > MAX_REPORTED)
		warnx("no names for %u more objects", nr - MAX_REPORTED);
	g_clear_pointer(&missing, g_ptr_array_unref);
}
