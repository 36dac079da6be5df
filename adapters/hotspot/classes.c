// SPDX-License-Identifier: MIT
/*
 * Finds how the objects that hold a virtual thread's frozen frames are laid out.
 * That depends on the JVM's options, so it is read from their classes, which the
 * JVM loads before it generates its interpreter.
 */
#include "hotspot.h"

#define MAX_VM_CLASSES		128
#define MAX_METHODS		256
#define MAX_FIELD_BYTES		1024

/* A field's flags. Three of them each add a number to its description. */
#define FIELD_INJECTED		0x02
#define FIELD_EXTRAS		0x15

struct numbers {
	uint8_t bytes[MAX_FIELD_BYTES];
	size_t at, len;
};

static uint16_t target_short(uint64_t addr)
{
	uint16_t value;

	return target_read(&value, addr, sizeof(value)) ? value : 0;
}

static bool symbol_is(const struct hotspot *vm, uint64_t symbol, const char *text)
{
	size_t len = strlen(text);
	char copy[64];

	return len <= sizeof(copy) && target_short(symbol + vm->Symbol_length) == len &&
	       target_read(copy, symbol + vm->Symbol_body, len) && !memcmp(copy, text, len);
}

static uint64_t pool_symbol(const struct hotspot *vm, uint64_t class, uint16_t index)
{
	uint64_t pool = target_word(class + vm->InstanceKlass_constants);

	return target_word(pool + vm->ConstantPool_sizeof + index * WORD);
}

static uint64_t find_class(const struct hotspot *vm, const char *name)
{
	for (int i = 0; i < MAX_VM_CLASSES; i++) {
		uint64_t class = target_word(vm->vm_classes + i * WORD);

		if (class && symbol_is(vm, target_word(class + vm->Klass_name), name))
			return class;
	}
	return 0;
}

static uint64_t find_method(const struct hotspot *vm, uint64_t class, const char *name)
{
	uint64_t methods = target_word(class + vm->InstanceKlass_methods);

	for (int i = 0; i < MAX_METHODS && i < target_int(methods + vm->Array_length); i++) {
		uint64_t method = target_word(methods + vm->Array_methods + i * WORD);
		uint64_t constant = target_word(method + vm->Method_constMethod);
		uint16_t index = target_short(constant + vm->ConstMethod_name_index);

		if (symbol_is(vm, pool_symbol(vm, class, index), name))
			return method;
	}
	return 0;
}

static uint32_t next_number(const struct hotspot *vm, struct numbers *numbers)
{
	uint32_t number = 0;

	for (int i = 0; numbers->at < numbers->len; i++) {
		if (add_to_number(vm, &number, i, numbers->bytes[numbers->at++]))
			break;
	}
	return number;
}

/* Returns its offset, or 0. Two counts come first, and then five numbers or more for each. */
static uint32_t find_field(const struct hotspot *vm, uint64_t class, const char *name)
{
	uint64_t array = target_word(class + vm->InstanceKlass_fieldinfo_stream);
	struct numbers numbers = { .len = target_int(array + vm->Array_length) };

	if (numbers.len > sizeof(numbers.bytes) ||
	    !target_read(numbers.bytes, array + vm->Array_bytes, numbers.len))
		return 0;
	next_number(vm, &numbers);
	next_number(vm, &numbers);
	while (numbers.at < numbers.len) {
		enum { NAME, SIGNATURE, OFFSET, ACCESS, FLAGS, COUNT };
		uint32_t field[COUNT];
		uint64_t symbol;

		for (int i = 0; i < COUNT; i++)
			field[i] = next_number(vm, &numbers);
		for (int i = __builtin_popcount(field[FLAGS] & FIELD_EXTRAS); i; i--)
			next_number(vm, &numbers);
		if (field[FLAGS] & FIELD_INJECTED)
			symbol = target_word(vm->vm_symbols + field[NAME] * WORD);
		else
			symbol = pool_symbol(vm, class, field[NAME]);
		if (symbol_is(vm, symbol, name))
			return field[OFFSET];
	}
	return 0;
}

static void read_references(const struct hotspot *vm, struct continuations *cont)
{
	bool zgc = hotspot_flag_is_on(vm, "UseZGC"), old = vm->version < 25;

	cont->moving = zgc || hotspot_flag_is_on(vm, "UseShenandoahGC");
	if (zgc && (!old || hotspot_flag_is_on(vm, "ZGenerational"))) {
		cont->references = REFERENCE_COLOURED;
	} else if (hotspot_flag_is_on(vm, "UseCompressedOops")) {
		cont->references = REFERENCE_NARROW;
		cont->narrow_base = target_word(old ? vm->narrow_oop_base :
						      vm->CompressedOops_base);
		cont->narrow_shift = target_int(old ? vm->narrow_oop_shift :
						      vm->CompressedOops_shift) & 15;
	}
}

void hotspot_read_classes(struct hotspot *vm)
{
	uint64_t continuation = find_class(vm, "jdk/internal/vm/Continuation");
	uint64_t chunk = find_class(vm, "jdk/internal/vm/StackChunk");
	struct continuations *cont = &vm->continuations;

	if (!continuation || !chunk)
		return;
	read_references(vm, cont);
	cont->enter_special = find_method(vm, continuation, "enterSpecial");
	cont->tail = find_field(vm, continuation, "tail");
	cont->chunk.parent = find_field(vm, chunk, "parent");
	cont->chunk.owner = find_field(vm, chunk, "cont");
	cont->chunk.flags = find_field(vm, chunk, "flags");
	cont->chunk.sp = find_field(vm, chunk, "sp");
	cont->chunk.bottom = find_field(vm, chunk, "bottom");
	/* The stack follows the fields. The low bits of their size are flags. */
	if (cont->tail && cont->chunk.parent && cont->chunk.owner && cont->chunk.flags &&
	    cont->chunk.sp && cont->chunk.bottom)
		cont->chunk.stack = target_int(chunk + vm->Klass_layout_helper) & -WORD;
}
