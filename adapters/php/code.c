// SPDX-License-Identifier: MIT
/* Reads PHP's machine code, for what its loop and its fibers do with the stack. */
#include "../core/scan.h"
#include "php.h"

#define MAX_SWITCH		256

/* Returns the code of both functions. They are in assembly, with no unwind tables. */
static struct span describe_switch(struct php_switch *found, const struct object *object)
{
	uint64_t make = object_export(object, "make_fcontext", STT_FUNC), end;
	const struct php_switch_code *known = &php_switch_code;
	struct span code = { make, make + MAX_SWITCH };
	struct php_switch fibers;

	if (!make || !object_segment(object, PT_LOAD, code.end))
		return (struct span) {};
	fibers.start = scan_code(code, known->start);
	fibers.jump = scan_code(span_from(code, fibers.start), known->push);
	fibers.switched = scan_past(span_from(code, fibers.jump), known->switch_to);
	fibers.popped = scan_past(span_from(code, fibers.switched), known->pop);
	end = scan_past(span_from(code, fibers.popped), known->jump);
	if (!end)
		return (struct span) {};
	*found = fibers;
	return (struct span) { make, end };
}

/* This function of opcache's passes the buffer to mprotect(). */
static bool take_jit(const struct object *object, void *arg)
{
	struct span *jit = arg;

	*jit = php_protected(object, scan_export(object, OPCACHE_SYMBOL));
	return jit->start;
}

struct span php_find_jit(void)
{
	struct span jit = {};

	object_each(take_jit, &jit);
	return jit;
}

static void add_range(struct settings *settings, struct span span, uint32_t flags)
{
	struct unwind_upcall_range *range = &settings->ranges[settings->nr_ranges];

	if (!span.start || span.end <= span.start)
		return;
	for (; range > settings->ranges && range[-1].start > span.start; range--)
		range[0] = range[-1];
	*range = (struct unwind_upcall_range) {
		.start	= span.start,
		.end	= span.end,
		.flags	= flags,
	};
	settings->nr_ranges++;
}

bool php_find_code(struct php *php, const struct object *object)
{
	struct span loop = scan_export(object, "execute_ex");
	const Elf64_Phdr *text = object_segment(object, PT_LOAD, loop.start);

	if (!loop.start || !text || !php_describe_loop(&php->loop, object, loop))
		return false;
	php->code.start = object->base + text->p_vaddr;
	php->code.end = php->code.start + text->p_filesz;

	add_range(&php->settings, loop, UNWIND_UPCALL_RANGE_NATIVE);
	add_range(&php->settings, scan_cold_part(object, loop.start), UNWIND_UPCALL_RANGE_NATIVE);
	add_range(&php->settings, describe_switch(&php->fibers, object), 0);
	add_range(&php->settings, php_find_jit(), 0);
	return true;
}
