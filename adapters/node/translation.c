// SPDX-License-Identifier: MIT
/*
 * Reads a translation: the list of frames, each followed by its values, that V8 would
 * build at a deoptimization point. One may say that its next few items are the same as
 * those in the same places of an earlier one, its basis.
 */
#include "node.h"

/* Indexes into the deoptimization data, and then into each point's three elements. */
#define DEOPT_TRANSLATIONS	0
#define DEOPT_POINTS		12
enum { POINT_TRANSLATION = 1, POINT_EXIT, POINT_SIZE };

enum { LAST_INTERPRETED = 1, LAST_JAVASCRIPT = 3, BEGIN = 14, BEGIN_WITH_FEEDBACK, SAME = 44 };

#define MAX_OPERANDS		6
#define MAX_ITEMS		(1 << 16)

/* How many operands each kind of item has. */
static const char operands[SAME + 2] = "643321343331003311101111111111111111101111121";

struct item {
	uint32_t kind;
	uint32_t operands[MAX_OPERANDS];
};

/**
 * struct translation - a place in a translation
 * @own: its bytes
 * @basis: those of its basis
 * @same: how many more items are to come from there
 * @behind: how many items of the basis have been passed over, but not yet read
 */
struct translation {
	struct v8_reader own, basis;
	uint32_t same, behind;
};

static int32_t with_sign(uint32_t operand)
{
	return operand & 1 ? -(int32_t)(operand >> 1) : (int32_t)(operand >> 1);
}

static bool read_item(struct v8_reader *reader, struct item *item)
{
	item->kind = v8_read_byte(reader);
	if (item->kind > SAME) {
		*item = (struct item) { SAME, { item->kind - SAME - 1 } };
		return true;
	}
	for (int i = 0; i < operands[item->kind] - '0'; i++)
		item->operands[i] = v8_read_number(reader);
	return !reader->failed;
}

static bool next_item(struct translation *translation, struct item *item)
{
	if (!translation->same) {
		if (!read_item(&translation->own, item))
			return false;
		if (item->kind != SAME) {
			translation->behind++;
			return true;
		}
		translation->same = item->operands[0];
	}
	for (; translation->behind; translation->behind--)
		read_item(&translation->basis, item);
	return translation->same-- && read_item(&translation->basis, item);
}

static int64_t point_element(struct unwind_upcall_context *ctx, const struct v8_code *code,
			     uint32_t point, int which)
{
	uint64_t word = v8_element(ctx, code->deopt, DEOPT_POINTS + point * POINT_SIZE + which);

	return v8_is_small(word) ? v8_small(word) : -1;
}

int64_t v8_exit_offset(struct unwind_upcall_context *ctx, const struct v8_code *code,
		       uint32_t point)
{
	return point_element(ctx, code, point, POINT_EXIT) ?: -1;
}

/* Returns how many frames of JavaScript it has, builtins included. */
static int32_t open_translation(struct translation *translation, struct unwind_upcall_context *ctx,
				const struct v8_code *code, uint32_t point)
{
	int64_t offset = point_element(ctx, code, point, POINT_TRANSLATION);
	struct span bytes;
	struct item begin = {};

	if (offset < 0 || !v8_reader_open(&translation->own, ctx,
					  v8_element(ctx, code->deopt, DEOPT_TRANSLATIONS)))
		return 0;
	translation->own.left.start += offset;
	bytes = translation->own.left;
	if (bytes.start >= bytes.end || !read_item(&translation->own, &begin) ||
	    (begin.kind != BEGIN && begin.kind != BEGIN_WITH_FEEDBACK) ||
	    begin.operands[0] > offset)
		return 0;
	bytes.start -= begin.operands[0];
	v8_reader_start(&translation->basis, ctx, bytes);
	translation->same = 0;
	translation->behind = 1;
	return with_sign(begin.operands[2]);
}

int v8_translate(struct unwind_upcall_context *ctx, const struct v8_code *code, uint32_t point,
		 struct v8_activation *frames, int room)
{
	struct translation translation;
	int32_t left = open_translation(&translation, ctx, code, point);
	struct item item = {};
	int nr = 0;

	for (int i = 0; left > 0; i++) {
		if (i == MAX_ITEMS || nr == room || !next_item(&translation, &item))
			return 0;
		left -= item.kind <= LAST_JAVASCRIPT;
		if (item.kind <= LAST_INTERPRETED)
			frames[nr++] = (struct v8_activation) {
				.offset = with_sign(item.operands[0]),
				.function = with_sign(item.operands[1]),
				.bytecode = with_sign(item.operands[2]),
			};
	}
	return nr;
}
