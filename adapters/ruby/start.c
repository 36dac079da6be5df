// SPDX-License-Identifier: MIT
/* Recognizes an object that is Ruby. The adapter sets no hook in it, and calls nothing of it. */
#include <stdio.h>

#include "../core/scan.h"
#include "ruby.h"

#define MAX_TRIES		32

static const struct ruby_layout layouts[] = { RUBY_3_1, RUBY_4_0 };

static bool find_layout(struct ruby *ruby, const char *version)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (!strncmp(version, layouts[i].version, strlen(layouts[i].version))) {
			ruby->layout = layouts[i];
			return true;
		}
	}
	return false;
}

static struct span find_loop(const struct object *object)
{
	struct span caller = scan_export(object, "rb_iseq_eval");
	struct span loop = scan_export(object, "rb_vm_exec");

	for (int i = 0; i < MAX_TRIES; i++) {
		if (ruby_has_own_setjmp(object, loop))
			return loop;
		loop = scan_next_jump(object, &caller);
	}
	return (struct span) {};
}

/* rb_id2str() jumps to a function that passes the array to rb_ary_entry(). */
static uint64_t find_symbols(const struct object *object)
{
	struct span code = scan_export(object, "rb_id2str");

	return ruby_first_argument(object, scan_next_jump(object, &code));
}

static bool find_code(struct ruby *ruby, const struct object *object)
{
	ruby->loop = find_loop(object);
	ruby->symbols = find_symbols(object);
	ruby->settings.ranges[ruby->settings.nr_ranges++] = (struct unwind_upcall_range) {
		.start	= ruby->loop.start,
		.end	= ruby->loop.end,
		.flags	= UNWIND_UPCALL_RANGE_NATIVE,
	};
	return ruby->loop.start && ruby->symbols && tls_find(&ruby->context, object, "rb_errinfo");
}

static enum verdict describe(struct settings *settings, const struct object *object)
{
	bool is_release = target_int(object_variable(object, "ruby_patchlevel")) >= 0;
	struct ruby *ruby = (struct ruby *)settings;
	char version[32];

	if (!target_string(version, sizeof(version), object_variable(object, "ruby_version")))
		return ABSENT;
	snprintf(settings->version, sizeof(settings->version), "Ruby %s%s", version,
		 is_release ? "" : "dev");

	if (!is_release || !find_layout(ruby, version))
		adapter_refuse(&ruby_adapter, "%s is not supported, only releases of 3.1 and 4.0",
			       settings->version);
	else if (!find_code(ruby, object))
		adapter_refuse(&ruby_adapter,
			       "this build of %s is not supported: its code is not as GCC optimizes it",
			       settings->version);
	else
		return DESCRIBED;
	return REFUSED;
}

struct adapter ruby_adapter = {
	.name		= "ruby",
	.symbol		= "ruby_run_node",
	.symbol_type	= STT_FUNC,
	.size		= sizeof(struct ruby),
	.describe	= describe,
	.callback	= ruby_callback,
};
LIST_ADAPTER(ruby_adapter);
