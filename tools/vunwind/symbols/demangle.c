// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "symbols/demangle.h"

/* A name can refer to its own parts, and so double with every few bytes. */
#define MAX_DEMANGLED	32768

struct result {
	GString *text;
	jmp_buf enough;
};

static void append(const char *part, size_t len, void *arg)
{
	struct result *result = arg;

	g_string_append_len(result->text, part, len);
	if (result->text->len > MAX_DEMANGLED)
		longjmp(result->enough, 1);
}

/* Rust's older names are also valid C++, so they are tried first. */
static bool from_rust_or_cxx(const char *symbol, GString *text)
{
	struct result result = { .text = text };

	if (setjmp(result.enough))
		return true;
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append, &result))
		return true;
	g_string_truncate(text, 0);
	return cplus_demangle_v3_callback(symbol, DMGL_PARAMS, append, &result);
}

static void from_ocaml(const char *at, GString *text)
{
	while (*at) {
		if (at[0] == '_' && at[1] == '_') {
			g_string_append_c(text, '.');
			at += 2;
		} else if (at[0] == '$' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
			g_string_append_c(text, 16 * g_ascii_xdigit_value(at[1]) +
						g_ascii_xdigit_value(at[2]));
			at += 3;
		} else {
			g_string_append_c(text, *at++);
		}
	}
}

GQuark demangle(const char *symbol)
{
	g_autoptr(GString) text = NULL;
	g_autofree char *stem = NULL;

	if (g_str_has_prefix(symbol, "caml") && g_ascii_isupper(symbol[4])) {
		text = g_string_new(NULL);
		from_ocaml(symbol + 4, text);
		return name_of(text->str);
	}
	if (!g_str_has_prefix(symbol, "_Z") && !g_str_has_prefix(symbol, "_R"))
		return name_of(symbol);

	/* As in NAME@plt. */
	stem = g_strndup(symbol, strcspn(symbol, "@"));
	text = g_string_new(NULL);
	if (!from_rust_or_cxx(stem, text))
		return name_of(symbol);
	return name_of(g_string_append(text, symbol + strlen(stem))->str);
}
