// SPDX-License-Identifier: MIT
/*
 * The parts of a compiled method, in the callback. Up to version 21 they all lie
 * in its blob. Version 25 keeps debug information and metadata in the C heap.
 */
#include "../core/memo.h"
#include "frame.h"

#define C2_LEVEL		4

uint64_t jvm_host(const struct hotspot *vm, const struct blob *blob)
{
	return blob_word(blob, vm->version < 25 ? vm->CompiledMethod_method : vm->nmethod_method);
}

bool jvm_is_c1(const struct hotspot *vm, const struct blob *blob)
{
	return (uint8_t)blob_int(blob, vm->nmethod_comp_level) < C2_LEVEL;
}

struct span jvm_null_checks(const struct hotspot *vm, const struct blob *blob)
{
	uint64_t data;

	if (vm->version < 25)
		return (struct span) { blob_part(blob, vm->nmethod_nul_chk_table_offset),
				       blob_part(blob, vm->nmethod_nmethod_end_offset) };
	data = blob_word(blob, vm->nmethod_immutable_data);
	return (struct span) { data + (uint16_t)blob_int(blob, vm->nmethod_nul_chk_table_offset),
			       data + (uint16_t)blob_int(blob, vm->nmethod_handler_table_offset) };
}

uint64_t jvm_verified_entry(const struct hotspot *vm, const struct blob *blob)
{
	if (vm->version < 25)
		return blob_word(blob, vm->nmethod_verified_entry_point);
	return blob->code + (uint16_t)blob_int(blob, vm->nmethod_verified_entry_offset);
}

uint64_t jvm_frame_complete(const struct hotspot *vm, const struct blob *blob)
{
	int32_t offset = blob_int(blob, vm->CodeBlob_frame_complete_offset);

	return blob->code + (vm->version < 25 ? offset : (int16_t)offset);
}

static bool is_deopt_handler(const struct hotspot *vm, const struct blob *blob, uint64_t pc)
{
	if (vm->version < 25)
		return pc == blob_word(blob, vm->CompiledMethod_deopt_handler_begin) ||
		       pc == blob_word(blob, vm->CompiledMethod_deopt_mh_handler_begin);
	return pc == blob_part(blob, vm->nmethod_deopt_handler_offset) ||
	       pc == blob_part(blob, vm->nmethod_deopt_mh_handler_offset);
}

uint64_t jvm_original_pc(struct unwind_upcall_context *ctx, const struct blob *blob,
			 const struct frame *frame)
{
	const struct hotspot *vm = vm_of(ctx);

	if (!is_deopt_handler(vm, blob, frame->pc))
		return frame->pc;
	return peek(ctx, frame->sp + blob_int(blob, vm->nmethod_orig_pc_offset));
}

struct debug_info jvm_debug_info(const struct hotspot *vm, const struct blob *blob)
{
	struct debug_info info = { .blob = blob };
	struct span table;

	if (vm->version < 25) {
		table.start = blob_part(blob, vm->nmethod_scopes_pcs_offset);
		table.end = blob_part(blob, vm->nmethod_dependencies_offset);
		info.scopes = blob_word(blob, vm->CompiledMethod_scopes_data_begin);
		info.metadata = blob_part(blob, vm->nmethod_metadata_offset);
	} else {
		uint64_t data = blob_word(blob, vm->nmethod_immutable_data);

		table.start = data + blob_int(blob, vm->nmethod_scopes_pcs_offset);
		table.end = data + blob_int(blob, vm->nmethod_scopes_data_offset);
		info.scopes = table.end;
		info.metadata = blob_word(blob, vm->CodeBlob_mutable_data) +
				blob_int(blob, vm->CodeBlob_relocation_size);
	}
	info.key = memo_mix(blob->extent.start, blob_int(blob, vm->nmethod_compile_id));
	info.descriptors = table.start + vm->PcDesc_sizeof;
	info.native = table.end <= info.descriptors;
	if (!info.native)
		info.count = (table.end - info.descriptors) / vm->PcDesc_sizeof - 1;
	return info;
}

/* Each safepoint has one map of its references. */
bool jvm_describes_all(struct unwind_upcall_context *ctx, const struct debug_info *info)
{
	const struct hotspot *vm = vm_of(ctx);
	uint64_t maps = blob_word(info->blob, vm->CodeBlob_oop_maps);

	if (vm->scopes_everywhere)
		return true;
	return (int32_t)info->count >
	       (maps ? peek_int(ctx, maps + vm->ImmutableOopMapSet_count) : 0);
}

struct descriptor jvm_next_descriptor(struct unwind_upcall_context *ctx,
				      const struct debug_info *info, uint64_t pc)
{
	const struct hotspot *vm = vm_of(ctx);
	struct descriptor found = {};
	uint64_t record = 0;

	if (!within(info->blob->extent, pc))
		return found;
	for (uint64_t first = 0, limit = info->count; first < limit;) {
		uint64_t middle = (first + limit) / 2;
		uint64_t addr = info->descriptors + middle * vm->PcDesc_sizeof;
		uint64_t end = info->blob->code + peek_int(ctx, addr + vm->PcDesc_pc_offset);

		if (end < pc) {
			first = middle + 1;
		} else {
			limit = middle;
			record = addr;
			found.pc = end;
		}
	}
	if (record)
		found.scope = peek_int(ctx, record + vm->PcDesc_scope_decode_offset);
	return found;
}

uint32_t jvm_scope_at(struct unwind_upcall_context *ctx, const struct debug_info *info,
		      uint64_t pc)
{
	struct vunwind_names *names = vm_of(ctx)->settings.names;
	uint64_t key = memo_mix(~info->key, pc);
	uint32_t scope = memo_find(names, key);
	struct descriptor next;

	if (scope)
		return scope;
	next = jvm_next_descriptor(ctx, info, pc);
	if (next.pc != pc)
		return 0;
	memo_keep(names, key, next.scope);
	return next.scope;
}

/* A scope is its caller's offset, and then its method's index and its bytecode's, from 1. */
struct scope jvm_read_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
			    uint32_t offset)
{
	struct stream stream = { .ctx = ctx, .at = info->scopes + offset };
	struct scope scope = { .caller = jvm_next_number(&stream) };
	uint32_t index = jvm_next_number(&stream), bci = jvm_next_number(&stream);

	scope.method = index ? peek(ctx, info->metadata + (index - 1) * WORD) : 0;
	/* 0 stands for the method's entry. */
	scope.bci = bci ? (int)bci - 1 : 0;
	return scope;
}
