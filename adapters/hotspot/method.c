// SPDX-License-Identifier: MIT
/* A method's bytecodes, and the table of lines that follows them. For the callback. */
#include "frame.h"

#define HAS_LINE_TABLE		1
/* A pair in that table is one byte, or this and two numbers. A zero ends it. */
#define LONG_PAIR		0xff
#define MAX_PAIRS		65536

/* A longer method is not searched for its calls and returns. */
#define MAX_SEARCHED		512

#define IRETURN			172
#define RETURN			177
#define INVOKEVIRTUAL		182
#define INVOKEDYNAMIC		186
/* What the JVM writes over other bytecodes. Its own forms of a call and a return are from here. */
#define BREAKPOINT		202
#define FIRST_REWRITTEN_CALL	227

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

/*
 * How many bytes of the code are from @low to @high, or may be one of those
 * rewritten; or -1. Operands count too, so the number is never too small.
 */
static int count_bytecodes(struct unwind_upcall_context *ctx, const struct method *method,
			   uint8_t low, uint8_t high)
{
	size_t len = method->code.end - method->code.start;
	uint8_t code[MAX_SEARCHED];
	int count = 0;

	if (!len || len > sizeof(code) || vunwind_read(ctx, code, method->code.start, len))
		return -1;
	for (size_t i = 0; i < len; i++)
		count += (code[i] >= low && code[i] <= high) || code[i] == BREAKPOINT ||
			 (code[i] >= FIRST_REWRITTEN_CALL && code[i] <= FIRST_REWRITTEN_CALL + 6);
	return count;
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
