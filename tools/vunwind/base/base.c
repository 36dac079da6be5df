// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "base/base.h"

/* In bytes. A longer name ends in "...". */
#define MAX_NAME	16384

int failure_status = 1;

static bool is_text(gunichar c)
{
	return !g_unichar_iscntrl(c) && c != 0x2028 && c != 0x2029 && c != 0xfffe && c != 0xffff;
}

static bool is_plain(const char *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (!g_ascii_isprint(bytes[i]))
			return false;
	}
	return true;
}

GQuark name_of(const char *bytes)
{
	size_t len = strnlen(bytes, MAX_NAME);
	GString *text;
	GQuark name;
	char *valid;

	if (!bytes[len] && is_plain(bytes, len))
		return g_quark_from_string(bytes);

	valid = g_utf8_make_valid(bytes, len);
	text = g_string_sized_new(len);
	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		g_string_append_unichar(text, is_text(c) ? c : '?');
	}
	if (bytes[len])
		g_string_append(text, "...");
	name = g_quark_from_string(text->str);
	g_string_free(text, true);
	g_free(valid);
	return name;
}

GQuark name_printf(const char *fmt, ...)
{
	va_list args;
	GQuark name;
	char *bytes;

	va_start(args, fmt);
	bytes = g_strdup_vprintf(fmt, args);
	va_end(args);
	name = name_of(bytes);
	g_free(bytes);
	return name;
}

const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

int open_regular(const char *path)
{
	struct stat st;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}
