// SPDX-License-Identifier: MIT
/* Recognizes an object that is Perl. The adapter sets no hook in it, and calls nothing of it. */
#include <stdio.h>

#include "../core/scan.h"
#include "perl.h"

#define MAX_OPTIONS		1024

/* A number of @size bytes that @object exports, or 0. */
static unsigned int constant(const struct object *object, const char *name, size_t size)
{
	unsigned int value = 0;

	return target_read(&value, object_variable(object, name), size) ? value : 0;
}

static bool has_known_layout(const struct object *object)
{
	char options[MAX_OPTIONS];

	return constant(object, "PL_interp_size", sizeof(uint16_t)) == INTERPRETER_SIZE &&
	       target_string(options, sizeof(options),
			     object_variable(object, "PL_bincompat_options")) &&
	       strstr(options, " USE_ITHREADS") && !strstr(options, "DEBUG");
}

/* S_docatch() is the one function that an eval block's first op jumps to. */
static struct span find_catch(const struct object *object)
{
	struct span code = scan_export(object, "Perl_pp_entertry");

	return scan_next_jump(object, &code);
}

static bool find_code(struct perl *perl, const struct object *object)
{
	struct span loop = scan_export(object, "Perl_runops_standard");

	perl->settings.ranges[perl->settings.nr_ranges++] = (struct unwind_upcall_range) {
		.start	= loop.start,
		.end	= loop.end,
		.flags	= UNWIND_UPCALL_RANGE_NATIVE,
	};
	perl->calls[0] = scan_export(object, "Perl_call_sv");
	perl->calls[1] = scan_export(object, "Perl_eval_sv");
	perl->calls[2] = scan_export(object, "Perl_amagic_call");
	perl->main = scan_export(object, "perl_run");
	perl->enter = scan_export(object, "Perl_pp_entersub");
	perl->catch = find_catch(object);
	return loop.start && perl->calls[0].start && perl->calls[1].start && perl->calls[2].start &&
	       perl->main.start && perl->catch.start && perl->enter.start &&
	       find_return_slot(&perl->loop_caller, object, loop) &&
	       tls_find(&perl->interpreter, object, "Perl_set_context");
}

static enum verdict describe(struct settings *settings, const struct object *object)
{
	unsigned int version = constant(object, "PL_version", 1);

	if (!version)
		return ABSENT;
	snprintf(settings->version, sizeof(settings->version), "Perl %u.%u.%u",
		 constant(object, "PL_revision", 1), version, constant(object, "PL_subversion", 1));

	if (version != KNOWN_VERSION)
		adapter_refuse(&perl_adapter, "%s is not supported, only 5.%d", settings->version,
			       KNOWN_VERSION);
	else if (!has_known_layout(object))
		adapter_refuse(&perl_adapter,
			       "this build of %s is not supported: it has no threads, or is for debugging",
			       settings->version);
	else if (!find_code((struct perl *)settings, object))
		adapter_refuse(&perl_adapter,
			       "this build of %s is not supported: its code is not as GCC optimizes it",
			       settings->version);
	else
		return DESCRIBED;
	return REFUSED;
}

struct adapter perl_adapter = {
	.name		= "perl",
	.symbol		= "Perl_runops_standard",
	.symbol_type	= STT_FUNC,
	.size		= sizeof(struct perl),
	.describe	= describe,
	.callback	= perl_callback,
};
LIST_ADAPTER(perl_adapter);
