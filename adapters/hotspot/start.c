// SPDX-License-Identifier: MIT
/* Recognizes an object that is HotSpot, and describes it once it has generated its interpreter. */
#include "hotspot.h"

static struct span text_of(const struct object *object)
{
	for (int i = 0; i < object->nr_phdrs; i++) {
		const Elf64_Phdr *phdr = &object->phdrs[i];
		uint64_t start = object->base + phdr->p_vaddr;

		if (phdr->p_type == PT_LOAD && phdr->p_flags & PF_X)
			return (struct span) { start, start + phdr->p_memsz };
	}
	return (struct span) {};
}

/* An agent may have set the flag after the compilers' threads started. */
static bool has_scopes_everywhere(const struct hotspot *vm)
{
	return hotspot_flag_is_on(vm, "DebugNonSafepoints") &&
	       (hotspot_flag_was_chosen(vm, hotspot_find_flag(vm, "DebugNonSafepoints")) ||
		target_int(vm->Threads_number_of_threads) <= 1);
}

static enum verdict describe(struct settings *settings, const struct object *libjvm)
{
	struct hotspot *vm = (struct hotspot *)settings;
	enum verdict verdict = hotspot_read_layout(vm, libjvm);

	if (verdict == DESCRIBED)
		verdict = hotspot_read_code(vm);
	if (verdict != DESCRIBED)
		return verdict;

	if (vm->continuations.barrier)
		hotspot_read_classes(vm);
	if (hotspot_ask_for_scopes)
		hotspot_ask_for_scopes(vm);
	vm->scopes_everywhere = has_scopes_everywhere(vm);
	vm->libjvm = text_of(libjvm);
	vm->stub_list = object_private_word(libjvm, "_ZN12StubCodeDesc5_listE");
	settings->ranges[0].start = vm->code_cache.start;
	settings->ranges[0].end = vm->code_cache.end;
	settings->nr_ranges = 1;
	return DESCRIBED;
}

struct adapter hotspot_adapter = {
	.name		= "hotspot",
	.frames		= "java",
	.symbol		= "gHotSpotVMStructs",
	.symbol_type	= STT_OBJECT,
	.size		= sizeof(struct hotspot),
	.describe	= describe,
	.notice		= hotspot_notice,
	.callback	= hotspot_callback,
};
LIST_ADAPTER(hotspot_adapter);
