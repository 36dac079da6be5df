// SPDX-License-Identifier: MIT
/* A method's bytecodes, and the table of lines that follows them. For the callback. */
#include "frame.h"

#define HAS_LINE_TABLE		1
/* A pair in that table is one byte, or this and two numbers. A zero ends it. */
#define LONG_PAIR		0xff
#define MAX_PAIRS		65536

/* A longer method's bytecodes are not searched. */
#define MAX_SEARCHED		512

#define IFEQ			153
#define GOTO			167
#define IRETURN			172
#define RETURN			177
#define INVOKEVIRTUAL		182
#define INVOKEDYNAMIC		186
#define IFNULL			198
#define IFNONNULL		199
/* What the JVM writes over calls and returns. */
#define BREAKPOINT		202
#define FAST_INVOKEVFINAL	227
#define RETURN_FINALIZER	232
#define INVOKEHANDLE		233

bool jvm_read_method(struct unwind_upcall_context *ctx, struct method *method, uint64_t addr)
{
	const struct hotspot *vm = vm_of(ctx);

	method->constant = peek(ctx, addr + vm->Method_constMethod);
	if (!method->constant)
		return false;
	method->code.start = method->constant + vm->ConstMethod_sizeof;
	method->code.end = method->code.start +
			   peek_short(ctx, method->constant + vm->ConstMethod_code_size);
	return true;
}

static int32_t next_signed(struct stream *stream)
{
	uint32_t number = jvm_next_number(stream);

	return (int32_t)(number >> 1 ^ -(number & 1));
}

/* The pairs are in any order. The first at @bci wins, or else the last of the nearest before. */
struct lines jvm_find_lines(struct unwind_upcall_context *ctx, const struct method *method, int bci)
{
	const struct hotspot *vm = vm_of(ctx);
	uint64_t flags = vm->version < 21 ? vm->ConstMethod_flags : vm->ConstMethod_misc_flags;
	struct stream stream = { .ctx = ctx, .at = method->code.end };
	struct lines lines = {};
	uint32_t at = 0, line = 0;
	int best = -1;

	if (!(peek_short(ctx, method->constant + flags) & HAS_LINE_TABLE))
		return lines;
	for (int i = 0; i < MAX_PAIRS; i++) {
		uint8_t pair = jvm_next_byte(&stream);

		if (!pair)
			break;
		at += pair == LONG_PAIR ? next_signed(&stream) : pair >> 3;
		line += pair == LONG_PAIR ? next_signed(&stream) : pair & 7;
		if ((int)at <= bci && (int)at >= best && best != bci) {
			best = (int)at;
			lines.line = line;
		}
		if (!lines.first || line < lines.first)
			lines.first = line;
		if (line > lines.last)
			lines.last = line;
	}
	return stream.failed ? (struct lines) {} : lines;
}

/* Returns its length, or 0. */
static size_t read_code(struct unwind_upcall_context *ctx, uint8_t code[MAX_SEARCHED],
			const struct method *method)
{
	size_t len = method->code.end - method->code.start;

	return len > MAX_SEARCHED || vunwind_read(ctx, code, method->code.start, len) ? 0 : len;
}

/*
 * How many bytes of the code are from @low to @high, or may be one of those
 * rewritten; or -1. Operands count too, so the number is never too small.
 */
static int count_bytecodes(struct unwind_upcall_context *ctx, const struct method *method,
			   uint8_t low, uint8_t high)
{
	uint8_t code[MAX_SEARCHED];
	size_t len = read_code(ctx, code, method);
	int count = 0;

	for (size_t i = 0; i < len; i++)
		count += (code[i] >= low && code[i] <= high) || code[i] == BREAKPOINT ||
			 code[i] == FAST_INVOKEVFINAL || code[i] == RETURN_FINALIZER ||
			 code[i] == INVOKEHANDLE;
	return len ? count : -1;
}

bool jvm_seems_to_loop(struct unwind_upcall_context *ctx, const struct method *method)
{
	uint8_t code[MAX_SEARCHED];
	size_t len = read_code(ctx, code, method);

	for (size_t i = 0; i + 2 < len; i++) {
		int offset = (int16_t)(code[i + 1] << 8 | code[i + 2]);

		if (((code[i] >= IFEQ && code[i] <= GOTO) || code[i] == IFNULL ||
		     code[i] == IFNONNULL) && offset < 0 && (int)i + offset >= 0)
			return true;
	}
	return !len;
}

bool jvm_may_call(struct unwind_upcall_context *ctx, const struct method *method)
{
	return count_bytecodes(ctx, method, INVOKEVIRTUAL, INVOKEDYNAMIC);
}

int jvm_only_return(struct unwind_upcall_context *ctx, const struct method *method)
{
	uint8_t last = peek_short(ctx, method->code.end - 2) >> 8;

	if (last < IRETURN || last > RETURN || count_bytecodes(ctx, method, IRETURN, RETURN) != 1)
		return BCI_UNKNOWN;
	return (int)(method->code.end - method->code.start - 1);
}
