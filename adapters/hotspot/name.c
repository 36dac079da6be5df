// SPDX-License-Identifier: MIT
/*
 * Names frames, in the callback: "java::package.Class.method" for a method and
 * "jvm::what" for other generated code. A method is named anew in every sample,
 * because unloading a class frees its addresses for others.
 */
#include "hotspot.h"

#define MAX_STUB_NAME		64
/* Several times what the compilers inline unless told otherwise. */
#define MAX_SCOPES		256

/* A number in debug information: bytes from LAST_BYTE_LIMIT up have a successor. */
#define LAST_BYTE_LIMIT		192
#define BITS_PER_BYTE		6
#define MAX_NUMBER_BYTES	5

static uint16_t peek_short(struct unwind_upcall_context *ctx, uint64_t addr)
{
	uint16_t value;

	return vunwind_read(ctx, &value, addr, sizeof(value)) ? 0 : value;
}

static bool add_symbol(struct unwind_upcall_context *ctx, struct name *name, uint64_t symbol)
{
	uint16_t len = symbol ? peek_short(ctx, symbol + vm.Symbol_length) : 0;

	return len && name_add_memory(ctx, name, symbol + vm.Symbol_body, len);
}

static bool name_method(struct unwind_upcall_context *ctx, struct name *name, uint64_t method)
{
	uint64_t constant = peek(ctx, method + vm.Method_constMethod);
	uint64_t pool = constant ? peek(ctx, constant + vm.ConstMethod_constants) : 0;
	uint64_t class = pool ? peek(ctx, pool + vm.ConstantPool_pool_holder) : 0;
	uint16_t index;

	name_start(name, "java::");
	if (!class || !add_symbol(ctx, name, peek(ctx, class + vm.Klass_name)))
		return false;
	for (size_t i = 0; i < name->len; i++) {
		if (name->text[i] == '/')
			name->text[i] = '.';
	}
	name_add_byte(name, '.');
	index = peek_short(ctx, constant + vm.ConstMethod_name_index);
	return add_symbol(ctx, name, peek(ctx, pool + vm.ConstantPool_sizeof + index * WORD));
}

void emit_method(struct unwind_upcall_context *ctx, uint64_t method)
{
	struct name name;

	if (name_method(ctx, &name, method))
		vunwind_emit_name(ctx, vm.names, name.text, name.len);
	else
		vunwind_emit_gap(ctx);
}

void emit_stub(struct unwind_upcall_context *ctx, const struct blob *blob)
{
	char text[MAX_STUB_NAME] = "call trampoline";
	struct name name;

	if (!blob->compiled &&
	    vunwind_read(ctx, text, blob_word(blob, vm.CodeBlob_name), sizeof(text)))
		memcpy(text, "stub", sizeof("stub"));
	name_start(&name, "jvm::");
	for (size_t i = 0; i < sizeof(text) && text[i]; i++)
		name_add_byte(&name, text[i]);
	vunwind_emit_name(ctx, vm.names, name.text, name.len);
}

/* Reads a number at *@pos, and moves on. Outside the blob, all numbers are 0. */
static uint32_t read_number(const struct blob *blob, uint64_t *pos)
{
	uint32_t sum = 0;

	for (int i = 0; i < MAX_NUMBER_BYTES && within(blob->extent, *pos); i++) {
		uint32_t byte = *(const uint8_t *)(*pos)++;

		sum += byte << (i * BITS_PER_BYTE);
		if (byte < LAST_BYTE_LIMIT)
			break;
	}
	return sum;
}

void emit_compiled(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc)
{
	uint64_t scopes = blob_word(blob, vm.CompiledMethod_scopes_data_begin);
	uint64_t metadata = blob->extent.start + blob_int(blob, vm.nmethod_metadata_offset);
	uint64_t descriptor = find_descriptor(blob, pc);
	uint32_t scope = descriptor ? load_int(descriptor + vm.PcDesc_scope_decode_offset) : 0;

	/* A scope starts with its caller's offset and its method's index, from 1. */
	for (int i = 0; scope && i < MAX_SCOPES; i++) {
		uint64_t pos = scopes + scope;

		scope = read_number(blob, &pos);
		if (scope)
			emit_method(ctx, peek(ctx, metadata + (read_number(blob, &pos) - 1) * WORD));
	}
	if (scope)
		vunwind_emit_gap(ctx);
	emit_method(ctx, blob_word(blob, vm.CompiledMethod_method));
}
