// SPDX-License-Identifier: GPL-2.0
#include <jansson.h>

#include "formats/json.h"

static int put_encoded(const char *bytes, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(bytes[i], out);
	}
	return 0;
}

static void put_string(struct json *json, const char *utf8)
{
	json_t *string = json_string(utf8);

	if (!string || json_dump_callback(string, put_encoded, json->out, JSON_ENCODE_ANY))
		fail("cannot encode a name as JSON");
	json_decref(string);
}

static void start_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		putc_unlocked(',', json->out);
	json->needs_comma = true;
	if (key) {
		put_string(json, key);
		putc_unlocked(':', json->out);
	}
}

void json_open(struct json *json, const char *key, char bracket)
{
	start_value(json, key);
	putc_unlocked(bracket, json->out);
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	putc_unlocked(bracket, json->out);
	json->needs_comma = true;
}

void json_text(struct json *json, const char *key, const char *utf8)
{
	start_value(json, key);
	put_string(json, utf8);
}

void json_int(struct json *json, const char *key, s64 value)
{
	start_value(json, key);
	fprintf(json->out, "%lld", value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	start_value(json, key);
	fputs(value ? "true" : "false", json->out);
}

void json_none(struct json *json, const char *key)
{
	start_value(json, key);
	fputs("null", json->out);
}

void json_empty(struct json *json, const char *key)
{
	json_open(json, key, '[');
	json_close(json, ']');
}

void json_milliseconds(struct json *json, const char *key, u64 nanoseconds)
{
	start_value(json, key);
	fprintf(json->out, "%llu.%06llu", nanoseconds / NSEC_PER_MSEC, nanoseconds % NSEC_PER_MSEC);
}
