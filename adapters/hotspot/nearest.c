// SPDX-License-Identifier: MIT
#include "frame.h"

uint32_t jvm_nearest_scope(struct unwind_upcall_context *ctx, const struct debug_info *info,
			   uint64_t pc)
{
	return jvm_next_descriptor(ctx, info, pc).scope;
}
