// SPDX-License-Identifier: MIT
/*
 * Recognizes an object that is Node. The adapter sets no flag and no hook, and
 * needs nothing that V8 does as it starts.
 */
#include <stdio.h>

#include "../core/scan.h"
#include "node.h"

#define VERSION(field)		"_ZN2v88internal7Version6" field "_E"

#define SCANNER_SIZE		33
/* add $48, %rsp; pop %rbp; ret */
#define SCANNER_END		"48 83 c4 30 5d c3"

#define LOWEST_ADDRESS		4096
#define USER_END		(1ULL << 47)

static int version_part(const struct object *object, const char *symbol)
{
	return target_int(object_export(object, symbol, STT_OBJECT));
}

/* Without a symbol table it is left to the vDSO, which derives its rule. */
static void find_scanner(struct v8 *v8, const struct object *object)
{
	uint64_t start = object_private(object, "PushAllRegistersAndIterateStack", STT_FUNC);
	struct span code = { start, start + SCANNER_SIZE };

	if (start && object_segment(object, PT_LOAD, start) && scan_code(code, SCANNER_END))
		v8->scanner = code;
}

static void add_range(struct settings *settings, struct span span)
{
	if (span.start < span.end)
		settings->ranges[settings->nr_ranges++] = (struct unwind_upcall_range) {
			.start = span.start, .end = span.end
		};
}

/*
 * Each isolate puts its code where it likes, when it starts. So the callback is asked
 * about all that is not V8's own C++, and declines what its thread's isolate lacks.
 */
static const char *choose_ranges(struct v8 *v8, const struct object *object)
{
	const Elf64_Phdr *segment = object_segment(object, PT_LOAD, v8->blob.start);
	bool scanner_first;
	struct span text;

	if (!segment || segment != object_segment(object, PT_LOAD, v8->blob.end - 1))
		return "the builtins";
	text.start = object->base + segment->p_vaddr;
	text.end = text.start + segment->p_memsz;
	if (v8->release.bare_scanner)
		find_scanner(v8, object);
	scanner_first = v8->scanner.start < v8->blob.start;

	add_range(&v8->settings, (struct span) { LOWEST_ADDRESS, text.start });
	add_range(&v8->settings, scanner_first ? v8->scanner : v8->blob);
	add_range(&v8->settings, scanner_first ? v8->blob : v8->scanner);
	add_range(&v8->settings, (struct span) { text.end, USER_END });
	return NULL;
}

static enum verdict describe(struct settings *settings, const struct object *object)
{
	int major = version_part(object, VERSION("major"));
	int minor = version_part(object, VERSION("minor"));
	int build = version_part(object, VERSION("build"));
	const struct v8_release *release = v8_find_release(major, minor);
	struct v8 *v8 = (struct v8 *)settings;
	const char *missing;

	if (!major) {
		adapter_refuse(&node_adapter, "this Node does not export the version of its V8");
		return REFUSED;
	}
	if (!release) {
		snprintf(settings->version, sizeof(settings->version), "Node with V8 %d.%d.%d",
			 major, minor, build);
		adapter_refuse(&node_adapter,
			       "V8 %d.%d.%d is not that of Node 18, 20, 22, 24 or 26",
			       major, minor, build);
		return REFUSED;
	}
	v8->release = *release;
	snprintf(settings->version, sizeof(settings->version), "Node %d with V8 %d.%d.%d",
		 release->node, major, minor, build);

	missing = v8_describe_heap(v8, object) ?: v8_describe_isolate(v8, object) ?:
		  v8_describe_builtins(v8, object) ?: choose_ranges(v8, object);
	if (!missing)
		return DESCRIBED;
	adapter_refuse(&node_adapter, "cannot find %s in this build of %s", missing,
		       settings->version);
	return REFUSED;
}

struct adapter node_adapter = {
	.name		= "node",
	.frames		= "js",
	.symbol		= "node_module_register",
	.symbol_type	= STT_FUNC,
	.size		= sizeof(struct v8),
	.describe	= describe,
	.callback	= node_callback,
};
LIST_ADAPTER(node_adapter);
