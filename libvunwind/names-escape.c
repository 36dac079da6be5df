// SPDX-License-Identifier: MIT
/*
 * Turns any bytes into one line of text that means nothing to a terminal, a
 * demangler or a reader of folded stacks. This runs in callbacks.
 */
#include <stdbool.h>

#include "names.h"

struct sink {
	char *out;
	size_t room;
	size_t len;
};

/* The bound matters: another thread may change a name between two passes. */
static void put(struct sink *sink, unsigned char byte)
{
	if (sink->len < sink->room)
		sink->out[sink->len] = (char)byte;
	sink->len++;
}

static void put_escaped(struct sink *sink, unsigned char byte)
{
	static const char hex[] = "0123456789abcdef";

	put(sink, '\\');
	put(sink, 'x');
	put(sink, hex[byte >> 4]);
	put(sink, hex[byte & 15]);
}

static bool harmless(uint32_t c)
{
	/* Controls, the escape itself, and the separator of folded stacks. */
	if (c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == '\\' || c == ';')
		return false;
	/* Line breaks and changes of writing direction. */
	if ((c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069))
		return false;
	/* What XML, and so a flame graph, cannot hold. */
	return (c < 0xd800 || c > 0xdfff) && c != 0xfffe && c != 0xffff && c <= 0x10ffff;
}

/* The length of the harmless UTF-8 character at @s, or 0. */
static size_t character_at(const unsigned char *s, size_t left)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t len = 2 + (s[0] >= 0xe0) + (s[0] >= 0xf0);
	uint32_t c = s[0] & (0x7f >> len);

	if (s[0] < 0x80)
		return harmless(s[0]);
	if (s[0] < 0xc0 || s[0] >= 0xf8 || len > left)
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		c = c << 6 | (s[i] & 0x3f);
	}
	return c >= smallest[len] && harmless(c) ? len : 0;
}

/* perf would show these as C++, Rust or OCaml, and not as they were given. */
static bool looks_mangled(const unsigned char *s, size_t len)
{
	if (len >= 2 && s[0] == '_' && (s[1] == 'Z' || s[1] == 'R'))
		return true;
	return len >= 5 && s[0] == 'c' && s[1] == 'a' && s[2] == 'm' && s[3] == 'l' &&
	       s[4] >= 'A' && s[4] <= 'Z';
}

size_t vunwind_names_escape(char *out, size_t room, const unsigned char *name, size_t len)
{
	struct sink sink = { .out = out, .room = room };
	bool cut = len > VUNWIND_NAME_MAX;
	size_t i = 0;

	if (cut)
		len = VUNWIND_NAME_MAX;
	if (!len)
		put(&sink, '?');
	if (looks_mangled(name, len))
		put_escaped(&sink, name[i++]);

	while (i < len) {
		size_t n = character_at(name + i, len - i);

		if (!n)
			put_escaped(&sink, name[i++]);
		while (n--)
			put(&sink, name[i++]);
	}
	for (i = 0; cut && i < 3; i++)
		put(&sink, '.');
	return sink.len;
}
