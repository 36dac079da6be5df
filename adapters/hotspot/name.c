// SPDX-License-Identifier: MIT
/*
 * Names frames, in the callback: "java::package.Class.method" for a method, with
 * its file and line, and "jvm::what" for other generated code.
 *
 * Unloading a class frees its addresses for others, and nothing in a method tells
 * it from the last one that was there. So the memo knows a method by the text of
 * its names.
 */
#include "../core/memo.h"
#include "../core/name.h"
#include "frame.h"

#define MAX_STUB_NAME		64
#define MAX_STUBS		1024
/* Enough of a symbol to fill a name even if it shrinks by half. */
#define MAX_SYMBOL		(2 * (VUNWIND_NAME_MAX + 4UL))
/* A constructor may span its whole class. Lines beyond these get symbols of their own. */
#define MAX_SPAN		1024

/* A StubCodeDesc, which the JVM's tables do not describe. */
struct stub {
	uint64_t next;
	uint64_t group;
	uint64_t name;
	struct span code;
};

/* The Symbols that name a method. @file may be 0. */
struct symbols {
	uint64_t class, method, file;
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

/* Copies a symbol's text, and pads it to a word. Returns its length, or 0. */
static size_t read_symbol(struct unwind_upcall_context *ctx, uint8_t copy[MAX_SYMBOL + WORD],
			  uint64_t symbol)
{
	const struct hotspot *vm = vm_of(ctx);
	size_t len = symbol ? peek_short(ctx, symbol + vm->Symbol_length) : 0;

	if (len > MAX_SYMBOL)
		len = MAX_SYMBOL;
	if (!len || vunwind_read(ctx, copy, symbol + vm->Symbol_body, len))
		return 0;
	memset(copy + len, 0, WORD);
	return len;
}

static bool add_symbol(struct unwind_upcall_context *ctx, struct name *name, uint64_t symbol)
{
	uint8_t copy[MAX_SYMBOL + WORD];
	size_t len = read_symbol(ctx, copy, symbol);

	for (size_t i = 0; i < len;)
		i += add_modified_utf8(name, copy + i, len - i);
	return len;
}

static uint64_t mix_symbol(struct unwind_upcall_context *ctx, uint64_t hash, uint64_t symbol)
{
	uint8_t copy[MAX_SYMBOL + WORD];
	size_t len = read_symbol(ctx, copy, symbol);

	for (size_t i = 0; i < len; i += WORD)
		hash = memo_mix(hash, word_at(copy, i));
	return memo_mix(hash, len);
}

static uint64_t pool_symbol(struct unwind_upcall_context *ctx, uint64_t pool, uint64_t index_at)
{
	uint16_t index = peek_short(ctx, index_at);

	return index ? peek(ctx, pool + vm_of(ctx)->ConstantPool_sizeof + index * WORD) : 0;
}

static bool find_symbols(struct unwind_upcall_context *ctx, struct symbols *symbols,
			 const struct method *method)
{
	const struct hotspot *vm = vm_of(ctx);
	uint64_t pool = peek(ctx, method->constant + vm->ConstMethod_constants);
	uint64_t class = pool ? peek(ctx, pool + vm->ConstantPool_pool_holder) : 0;

	if (!class)
		return false;
	symbols->class = peek(ctx, class + vm->Klass_name);
	symbols->method = pool_symbol(ctx, pool, method->constant + vm->ConstMethod_name_index);
	symbols->file = pool_symbol(ctx, pool, pool + vm->ConstantPool_source_file_name_index);
	return true;
}

/* *@address becomes 0 if the table is full. */
static bool intern(struct unwind_upcall_context *ctx, uint64_t *address,
		   const struct symbols *symbols, struct lines lines)
{
	uint32_t span = lines.first ? lines.last - lines.first + 1 : 0;
	struct name name, file;

	name_start(&name, "java::");
	if (!add_symbol(ctx, &name, symbols->class))
		return false;
	for (size_t i = 0; i < name.len; i++) {
		if (name.text[i] == '/')
			name.text[i] = '.';
	}
	name_add_byte(&name, '.');
	if (!add_symbol(ctx, &name, symbols->method))
		return false;
	name_start(&file, "");
	add_symbol(ctx, &file, symbols->file);
	*address = address_with_line(vm_of(ctx)->settings.names, &name, &file, lines.first,
				     span < MAX_SPAN ? span : MAX_SPAN, lines.line);
	return true;
}

static bool emit(struct unwind_upcall_context *ctx, const struct method *method, int bci,
		 uint64_t key)
{
	struct vunwind_names *names = vm_of(ctx)->settings.names;
	struct symbols symbols;
	uint64_t hash, address;
	struct lines lines;

	if (!find_symbols(ctx, &symbols, method))
		return !vunwind_emit_gap(ctx);
	lines = jvm_find_lines(ctx, method, bci);
	hash = memo_mix((uint64_t)lines.first << 32 | lines.last, lines.line);
	hash = mix_symbol(ctx, hash, symbols.class);
	hash = mix_symbol(ctx, hash, symbols.method);
	hash = mix_symbol(ctx, hash, symbols.file);

	address = memo_find(names, hash);
	if (!address) {
		if (!intern(ctx, &address, &symbols, lines))
			return !vunwind_emit_gap(ctx);
		memo_keep(names, hash, address);
	}
	if (key)
		memo_keep(names, key, address);
	return !vunwind_emit_interned(ctx, address);
}

bool jvm_emit_method(struct unwind_upcall_context *ctx, uint64_t addr, int bci, uint64_t key)
{
	struct method method;

	if (!jvm_read_method(ctx, &method, addr))
		return !vunwind_emit_gap(ctx);
	return emit(ctx, &method, bci, key);
}

bool jvm_emit_interpreted(struct unwind_upcall_context *ctx, uint64_t addr, uint64_t running,
			  uint64_t saved)
{
	struct method method;
	uint64_t bcp;

	if (!jvm_read_method(ctx, &method, addr))
		return !vunwind_emit_gap(ctx);
	bcp = within(method.code, running) ? running : saved;
	return emit(ctx, &method,
		    within(method.code, bcp) ? (int)(bcp - method.code.start) : BCI_UNKNOWN, 0);
}

/* The address of the name of the routine at @pc, in a blob that holds many. */
static uint64_t routine_name(struct unwind_upcall_context *ctx, const struct blob *blob,
			     uint64_t pc)
{
	const struct hotspot *vm = vm_of(ctx);
	struct stub stub = { .next = vm->stub_list ? peek(ctx, vm->stub_list) : 0 };

	for (int i = 0; i < MAX_STUBS && stub.next; i++) {
		if (vunwind_read(ctx, &stub, stub.next, sizeof(stub)))
			break;
		if (within(stub.code, pc) && within(blob->extent, stub.code.start))
			return stub.name;
	}
	return blob_word(blob, vm->CodeBlob_name);
}

static uint64_t intern_stub(struct unwind_upcall_context *ctx, uint64_t text)
{
	struct stream stream = { .ctx = ctx, .at = text };
	struct name name;

	name_start(&name, "jvm::");
	for (uint8_t c; name.len < MAX_STUB_NAME && (c = jvm_next_byte(&stream));)
		name_add_byte(&name, c);
	if (stream.failed)
		name_start(&name, "jvm::stub");
	return vunwind_names_intern(vm_of(ctx)->settings.names, name.text, name.len);
}

void jvm_emit_stub(struct unwind_upcall_context *ctx, const struct blob *blob, uint64_t pc)
{
	static const char trampoline[] = "jvm::call trampoline";
	const struct hotspot *vm = vm_of(ctx);
	struct vunwind_names *names = vm->settings.names;
	uint64_t address;

	if (blob->compiled) {
		address = vunwind_names_intern(names, trampoline, sizeof(trampoline) - 1);
	} else if (jvm_blob_is(ctx, blob, "StubRoutines") ||
		   jvm_blob_is(ctx, blob, "MethodHandles")) {
		/* These blobs are never freed. */
		uint64_t key = memo_mix(blob->extent.start, pc);

		address = memo_find(names, key);
		if (!address) {
			address = intern_stub(ctx, routine_name(ctx, blob, pc));
			memo_keep(names, key, address);
		}
	} else {
		address = intern_stub(ctx, blob_word(blob, vm->CodeBlob_name));
	}
	vunwind_emit_interned(ctx, address);
}
