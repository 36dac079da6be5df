// SPDX-License-Identifier: MIT
/* Reads the tables in which libjvm describes its structures and its flags. */
#include <stdio.h>

#include "hotspot.h"

#define NOT_FOUND		(~0ULL)
/* Each is a word of that structure. */
#define MAX_WANTED		(sizeof(struct hotspot) / WORD)
/* Several times the length of any of the tables. */
#define MAX_ENTRIES		8192
/* In a JVMFlag's flags: who set it, or 0 if nobody did. */
#define FLAG_ORIGIN		0xf

/* One line of fields.h. A size has "" for its field. */
struct wanted {
	const char *class;
	const char *field;
	uint64_t *value;
	int first, last;
};

struct wishes {
	struct wanted list[MAX_WANTED];
	size_t count;
};

static void want(struct wishes *wishes, uint64_t *value, const char *class, const char *field,
		 int first, int last)
{
	*value = NOT_FOUND;
	wishes->list[wishes->count++] = (struct wanted) { class, field, value, first, last };
}

static void list_wishes(struct hotspot *vm, struct wishes *wishes)
{
	wishes->count = 0;
#define FIELD(class, field, ...)	want(wishes, &vm->class##field, #class, #field, __VA_ARGS__)
#define ALIAS(member, ...)		want(wishes, &vm->member, __VA_ARGS__)
#define SIZE(class)			want(wishes, &vm->class##_sizeof, #class, "", 17, 25)
#include "fields.h"
}

static uint64_t exported(const struct object *libjvm, const char *name)
{
	return target_word(object_export(libjvm, name, STT_OBJECT));
}

/* @field is the address of its name, or 0 for the size of the class. */
static void offer(const struct wishes *wishes, const char *class, uint64_t field, uint64_t value_at)
{
	for (const struct wanted *one = wishes->list; one < wishes->list + wishes->count; one++) {
		if (!strcmp(one->class, class) &&
		    (field ? target_equals(field, one->field) : !*one->field))
			*one->value = target_word(value_at);
	}
}

/* Returns false if the table is empty, as it is until libjvm's constructors run. */
static bool read_fields(const struct wishes *wishes, const struct object *libjvm)
{
	uint64_t type_name = exported(libjvm, "gHotSpotVMStructEntryTypeNameOffset");
	uint64_t field_name = exported(libjvm, "gHotSpotVMStructEntryFieldNameOffset");
	uint64_t is_static = exported(libjvm, "gHotSpotVMStructEntryIsStaticOffset");
	uint64_t address = exported(libjvm, "gHotSpotVMStructEntryAddressOffset");
	uint64_t offset = exported(libjvm, "gHotSpotVMStructEntryOffsetOffset");
	uint64_t stride = exported(libjvm, "gHotSpotVMStructEntryArrayStride");
	uint64_t entry = exported(libjvm, "gHotSpotVMStructs");
	char class[64];
	int i;

	for (i = 0; i < MAX_ENTRIES && target_word(entry + type_name); i++, entry += stride) {
		if (target_string(class, sizeof(class), target_word(entry + type_name)))
			offer(wishes, class, target_word(entry + field_name),
			      entry + (target_int(entry + is_static) ? address : offset));
	}
	return i;
}

static void read_sizes(const struct wishes *wishes, const struct object *libjvm)
{
	uint64_t type_name = exported(libjvm, "gHotSpotVMTypeEntryTypeNameOffset");
	uint64_t size = exported(libjvm, "gHotSpotVMTypeEntrySizeOffset");
	uint64_t stride = exported(libjvm, "gHotSpotVMTypeEntryArrayStride");
	uint64_t entry = exported(libjvm, "gHotSpotVMTypes");
	char class[64];

	for (int i = 0; i < MAX_ENTRIES && target_word(entry + type_name); i++, entry += stride) {
		if (target_string(class, sizeof(class), target_word(entry + type_name)))
			offer(wishes, class, 0, entry + size);
	}
}

/* The tables give offsets, but not the shape of frames or of debug information. */
static bool read_version(struct hotspot *vm)
{
	if (vm->Abstract_VM_Version_vm_major_version == NOT_FOUND) {
		adapter_refuse(&hotspot_adapter, "this JVM is not HotSpot 17, 21 or 25");
		return false;
	}
	vm->version = target_int(vm->Abstract_VM_Version_vm_major_version);
	if (vm->version == 17 || vm->version == 21 || vm->version == 25)
		return true;
	adapter_refuse(&hotspot_adapter, "HotSpot %d is not supported, only 17, 21 and 25",
		       vm->version);
	return false;
}

static bool has_all_wanted(const struct hotspot *vm, const struct wishes *wishes)
{
	for (const struct wanted *one = wishes->list; one < wishes->list + wishes->count; one++) {
		if (*one->value == NOT_FOUND && vm->version >= one->first &&
		    vm->version <= one->last) {
			adapter_refuse(&hotspot_adapter, "this HotSpot %d does not describe %s%s%s",
				       vm->version, one->class, *one->field ? "::" : "",
				       one->field);
			return false;
		}
	}
	return true;
}

enum verdict hotspot_read_layout(struct hotspot *vm, const struct object *libjvm)
{
	struct wishes wishes;

	list_wishes(vm, &wishes);
	if (!read_fields(&wishes, libjvm))
		return NOT_READY;
	read_sizes(&wishes, libjvm);
	if (!read_version(vm) || !has_all_wanted(vm, &wishes))
		return REFUSED;

	snprintf(vm->settings.version, sizeof(vm->settings.version), "HotSpot %d.%d.%d",
		 vm->version, target_int(vm->Abstract_VM_Version_vm_minor_version),
		 target_int(vm->Abstract_VM_Version_vm_security_version));
	return DESCRIBED;
}

uint64_t hotspot_find_flag(const struct hotspot *vm, const char *name)
{
	uint64_t flag = target_word(vm->flag_table), count = target_word(vm->nr_flags);

	for (uint64_t i = 0; i < count && i < MAX_ENTRIES; i++, flag += vm->JVMFlag_sizeof) {
		if (target_equals(target_word(flag + vm->JVMFlag_name), name))
			return flag;
	}
	return 0;
}

bool hotspot_flag_is_on(const struct hotspot *vm, const char *name)
{
	uint64_t flag = hotspot_find_flag(vm, name);
	uint8_t value;

	return flag && target_read(&value, target_word(flag + vm->JVMFlag_addr), 1) && value;
}

bool hotspot_flag_was_chosen(const struct hotspot *vm, uint64_t flag)
{
	return target_int(flag + vm->JVMFlag_flags) & FLAG_ORIGIN;
}
