/* SPDX-License-Identifier: MIT */
/* Reading a runtime's thread-local variable from a callback, with glibc or musl. */
#ifndef VUNWIND_TLS_H
#define VUNWIND_TLS_H

#include "callback.h"
#include "object.h"

/**
 * struct tls_variable - where each thread has a variable
 * @module: its object's index in the thread's vector of blocks, or 0
 * @offset: from that block, or with no module from the thread pointer
 * @is_glibc: the vector is glibc's, and not musl's
 */
struct tls_variable {
	uint64_t module;
	int64_t offset;
	bool is_glibc;
};

/*
 * Finds the one variable that @function uses: a short export of @object, or a jump
 * to such a function. The variable itself need not be exported. Not for callbacks.
 */
bool tls_find(struct tls_variable *variable, const struct object *object, const char *function);

/*
 * The thread's value of a variable of one word, or 0 if it has none yet. If the
 * object has taken the place of one that was unloaded, it may be anything.
 */
static inline uint64_t tls_word(struct unwind_upcall_context *ctx,
				const struct tls_variable *variable)
{
	uint64_t block = (uintptr_t)__builtin_thread_pointer(), vector, stride;

	if (variable->module) {
		vector = peek(ctx, thread_vector_slot(block, variable->is_glibc));
		stride = variable->is_glibc ? 2 * WORD : WORD;
		if (variable->module > peek(ctx, variable->is_glibc ? vector - stride : vector))
			return 0;
		block = peek(ctx, vector + variable->module * stride);
		if (!block || block == UINT64_MAX)
			return 0;
	}
	return peek(ctx, block + variable->offset);
}

#endif /* VUNWIND_TLS_H */
