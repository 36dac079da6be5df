/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes JSON as it goes, so that a profile need not fit in memory twice.
 * Jansson encodes the strings. The result has no '<', and so can stand in a page.
 *
 * Each function writes a member called @key, or with NULL an element of an array.
 */
#ifndef VUNWIND_JSON_H
#define VUNWIND_JSON_H

#include <stdio.h>

#include "base/base.h"

struct json {
	FILE *out;
	bool needs_comma;
};

/* @bracket is '{' or '[', and '}' or ']'. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_text(struct json *json, const char *key, const char *utf8);
void json_int(struct json *json, const char *key, s64 value);
void json_bool(struct json *json, const char *key, bool value);
void json_none(struct json *json, const char *key);
void json_empty(struct json *json, const char *key);

/* Nanoseconds, as milliseconds with no digit lost. */
void json_milliseconds(struct json *json, const char *key, u64 nanoseconds);

/* An array of what @statement writes for each @i below @nr. */
#define json_column(json, key, i, nr, statement)	\
	do {						\
		json_open(json, key, '[');		\
		for (u32 i = 0; i < (nr); i++)		\
			statement;			\
		json_close(json, ']');			\
	} while (0)

#endif /* VUNWIND_JSON_H */
