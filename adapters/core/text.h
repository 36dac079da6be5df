/* SPDX-License-Identifier: MIT */
/* For a callback whose runtime gives nothing that lasts to go by but a name's text. */
#ifndef VUNWIND_TEXT_H
#define VUNWIND_TEXT_H

#include "memo.h"
#include "name.h"

static inline void name_add_text(struct name *name, const char *text, size_t len)
{
	len = name_room(name, len);
	memcpy(name->text + name->len, text, len);
	name->len += len;
}

#define name_add_literal(name, text)	name_add_text(name, text, sizeof(text) - 1)

static inline uint64_t memo_mix_name(uint64_t hash, const struct name *name)
{
	uint64_t tail = name->len;
	size_t at = 0;

	for (; at + WORD <= name->len; at += WORD)
		hash = memo_mix(hash, word_at(name->text, at));
	for (; at < name->len; at++)
		tail = tail << 8 | (uint8_t)name->text[at];
	return memo_mix(hash, tail);
}

#endif /* VUNWIND_TEXT_H */
