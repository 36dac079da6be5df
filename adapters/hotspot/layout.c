// SPDX-License-Identifier: MIT
/* Reads the tables in which libjvm describes its structures and its flags. */
#include <stdio.h>

#include "hotspot.h"

#define NOT_FOUND		(~0ULL)
/* Several times the length of any of the tables. */
#define MAX_ENTRIES		8192
/* In a JVMFlag's flags: who set it, or 0 if nobody did. */
#define FLAG_ORIGIN		0xf

#define MEMBER(name)		offsetof(struct hotspot, name)
#define WANT_FIELD(class, field, first, last) \
	{ #class, #field, MEMBER(class##field), first, last },
#define WANT_ALIAS(member, class, field, first, last) \
	{ class, field, MEMBER(member), first, last },
#define WANT_SIZE(class) \
	{ #class, "", MEMBER(class##_sizeof), 17, 25 },

static const struct wanted {
	const char *class;
	const char *field;
	size_t member;
	int first, last;
} wanted[] = {
	HOTSPOT_FIELDS(WANT_FIELD, WANT_ALIAS, WANT_SIZE)
};

static uint64_t *member(struct hotspot *vm, const struct wanted *one)
{
	return (uint64_t *)((char *)vm + one->member);
}

static uint64_t exported(const struct object *libjvm, const char *name)
{
	return target_word(object_export(libjvm, name, STT_OBJECT));
}

/* @field is the address of its name, or 0 for the size of the class. */
static void offer(struct hotspot *vm, const char *class, uint64_t field, uint64_t value_at)
{
	for (const struct wanted *one = wanted; one < wanted + ARRAY_SIZE(wanted); one++) {
		if (!strcmp(one->class, class) &&
		    (field ? target_equals(field, one->field) : !*one->field))
			*member(vm, one) = target_word(value_at);
	}
}

/* Returns false if the table is empty, as it is until libjvm's constructors run. */
static bool read_fields(struct hotspot *vm, const struct object *libjvm)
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
			offer(vm, class, target_word(entry + field_name),
			      entry + (target_int(entry + is_static) ? address : offset));
	}
	return i;
}

static void read_sizes(struct hotspot *vm, const struct object *libjvm)
{
	uint64_t type_name = exported(libjvm, "gHotSpotVMTypeEntryTypeNameOffset");
	uint64_t size = exported(libjvm, "gHotSpotVMTypeEntrySizeOffset");
	uint64_t stride = exported(libjvm, "gHotSpotVMTypeEntryArrayStride");
	uint64_t entry = exported(libjvm, "gHotSpotVMTypes");
	char class[64];

	for (int i = 0; i < MAX_ENTRIES && target_word(entry + type_name); i++, entry += stride) {
		if (target_string(class, sizeof(class), target_word(entry + type_name)))
			offer(vm, class, 0, entry + size);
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

static bool has_all_wanted(struct hotspot *vm)
{
	for (const struct wanted *one = wanted; one < wanted + ARRAY_SIZE(wanted); one++) {
		if (*member(vm, one) == NOT_FOUND && vm->version >= one->first &&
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
	for (const struct wanted *one = wanted; one < wanted + ARRAY_SIZE(wanted); one++)
		*member(vm, one) = NOT_FOUND;
	if (!read_fields(vm, libjvm))
		return NOT_READY;
	read_sizes(vm, libjvm);
	if (!read_version(vm) || !has_all_wanted(vm))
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
