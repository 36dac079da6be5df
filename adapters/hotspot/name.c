// SPDX-License-Identifier: MIT
/*
 * Names frames, in the callback: "java::package.Class.method" for a method and
 * "jvm::what" for other generated code. A method is named anew in every sample,
 * because unloading a class frees its addresses for others.
 */
#include "hotspot.h"

#define MAX_STUB_NAME		64
#define MAX_STUBS		1024
/* Several times what the compilers inline unless told otherwise. */
#define MAX_SCOPES		256

/* A number in debug information: bytes from LAST_BYTE_LIMIT up have a successor. */
#define LAST_BYTE_LIMIT		192
#define BITS_PER_BYTE		6
#define MAX_NUMBER_BYTES	5

/* A StubCodeDesc, which the JVM's tables do not describe. */
struct stub {
	uint64_t next;
	uint64_t group;
	uint64_t name;
	struct span code;
};

/* The ten bits of the surrogate at @bytes, if it is of the half that starts at @first; or -1. */
static int surrogate(const uint8_t *bytes, uint8_t first)
{
	if (bytes[0] != 0xed || (bytes[1] & 0xf0) != first || (bytes[2] & 0xc0) != 0x80)
		return -1;
	return (bytes[1] & 0x0f) << 6 | (bytes[2] & 0x3f);
}

/*
 * The JVM's UTF-8 has two bytes for a zero, and two surrogates for a character
 * above 0xffff. Appends what is at @bytes, and returns how many it took.
 */
static size_t add_modified_utf8(struct name *name, const uint8_t *bytes, size_t left)
{
	if (left >= 2 && bytes[0] == 0xc0 && bytes[1] == 0x80) {
		name_add_byte(name, 0);
		return 2;
	}
	if (left >= 6 && surrogate(bytes, 0xa0) >= 0 && surrogate(bytes + 3, 0xb0) >= 0) {
		name_add_character(name, 0x10000 + (surrogate(bytes, 0xa0) << 10) +
				   surrogate(bytes + 3, 0xb0));
		return 6;
	}
	name_add_byte(name, bytes[0]);
	return 1;
}

static bool add_symbol(struct unwind_upcall_context *ctx, struct name *name, uint64_t symbol)
{
	size_t len = symbol ? peek_short(ctx, symbol + vm.Symbol_length) : 0;
	/* Enough to fill a name even if it shrinks by half. */
	uint8_t copy[2 * sizeof(name->text)];

	if (len > sizeof(copy))
		len = sizeof(copy);
	if (!len || vunwind_read(ctx, copy, symbol + vm.Symbol_body, len))
		return false;
	for (size_t i = 0; i < len;)
		i += add_modified_utf8(name, copy + i, len - i);
	return true;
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
		name_emit(ctx, vm.names, &name);
	else
		vunwind_emit_gap(ctx);
}

/* The address of the name of the routine at @pc. A few blobs hold many routines. */
static uint64_t stub_name(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc)
{
	bool shared = blob_is(ctx, blob, "StubRoutines") || blob_is(ctx, blob, "MethodHandles");
	struct stub stub = { .next = shared && vm.stub_list ? peek(ctx, vm.stub_list) : 0 };

	for (int i = 0; i < MAX_STUBS && stub.next; i++) {
		if (vunwind_read(ctx, &stub, stub.next, sizeof(stub)))
			break;
		if (within(stub.code, pc) && within(blob->extent, stub.code.start))
			return stub.name;
	}
	return blob_word(blob, vm.CodeBlob_name);
}

void emit_stub(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc)
{
	char text[MAX_STUB_NAME] = "call trampoline";
	struct name name;

	if (!blob->compiled && vunwind_read(ctx, text, stub_name(ctx, blob, pc), sizeof(text)))
		memcpy(text, "stub", sizeof("stub"));
	name_start(&name, "jvm::");
	for (size_t i = 0; i < sizeof(text) && text[i]; i++)
		name_add_byte(&name, text[i]);
	name_emit(ctx, vm.names, &name);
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

void emit_host(struct unwind_upcall_context *ctx, const struct blob *blob)
{
	emit_method(ctx, blob_word(blob, vm.CompiledMethod_method));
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
	emit_host(ctx, blob);
}
