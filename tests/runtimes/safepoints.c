// SPDX-License-Identifier: GPL-2.0
/*
 * Measures the HotSpot adapter's guesses. It is linked with sampler.c, in a JVM that
 * has DebugNonSafepoints. A compiled frame that was interrupted is emitted twice:
 * from its safepoints alone, as in a JVM that was started plainly, and then in full.
 * "sure" or "unsure" stands between the two, and "end" after them.
 */
#include "../../adapters/hotspot/frame.h"

#define MAX_SAFEPOINTS	65536

/* An ImmutableOopMapSet has two ints, and then two for each map. The first is its pc's offset. */
#define MAP_SIZE	8

typeof(jvm_emit_running) __real_jvm_emit_running, __wrap_jvm_emit_running;

/* Keeps the descriptors that have a map of references. Both tables are sorted. */
static void keep_safepoints(const struct hotspot *vm, struct debug_info *info)
{
	static char kept[MAX_SAFEPOINTS * 16];
	uint64_t maps = blob_word(info->blob, vm->CodeBlob_oop_maps), each = info->descriptors;
	uint64_t end = each + info->count * vm->PcDesc_sizeof;
	int nr_maps = maps ? load_int(maps + vm->ImmutableOopMapSet_count) : 0, map = 1;

	info->descriptors = (uintptr_t)kept;
	for (info->count = 0; each < end && map <= nr_maps; each += vm->PcDesc_sizeof) {
		if (load_int(each + vm->PcDesc_pc_offset) != load_int(maps + map * MAP_SIZE))
			continue;
		memcpy(kept + info->count++ * vm->PcDesc_sizeof, (void *)each, vm->PcDesc_sizeof);
		map++;
	}
}

static void emit_text(struct unwind_upcall_context *ctx, const char *text)
{
	vunwind_emit_name(ctx, vm_of(ctx)->settings.names, text, strlen(text));
}

void __wrap_jvm_emit_running(struct unwind_upcall_context *ctx, const struct debug_info *info,
			     uint64_t pc, enum position position)
{
	struct unwind_upcall_context plain_ctx = *ctx;
	struct debug_info plain_info = *info;
	struct hotspot plain_vm = *vm_of(ctx);

	plain_vm.scopes_everywhere = false;
	plain_ctx.arg = (uintptr_t)&plain_vm;
	keep_safepoints(&plain_vm, &plain_info);
	__real_jvm_emit_running(&plain_ctx, &plain_info, pc, position);
	emit_text(ctx, plain_ctx.flags & UNWIND_UPCALL_FRAME_GUESSED ? "unsure" : "sure");
	__real_jvm_emit_running(ctx, info, pc, position);
	emit_text(ctx, "end");
}
