/* SPDX-License-Identifier: MIT */
/*
 * The Ruby adapter.
 *
 * Each fiber has an array of control frames, for C methods too. A call of the
 * loop, rb_vm_exec(), runs a stretch of it that ends in a frame marked to finish,
 * and keeps a tag on the C stack to catch exceptions with. The tags are the anchors.
 */
#ifndef VUNWIND_RUBY_H
#define VUNWIND_RUBY_H

#include "../core/adapter.h"
#include "../core/fetch.h"
#include "../core/text.h"
#include "../core/tls.h"
#include "layout.h"

/**
 * struct ruby - one copy of Ruby in the process
 * @settings: its one range is @loop
 * @layout: that of its version
 * @context: the variable that has the execution context of a thread's current fiber
 * @loop: the code of rb_vm_exec()
 * @symbols: the address of the variable that has the array of all IDs' names
 */
struct ruby {
	struct settings settings;
	struct ruby_layout layout;
	struct tls_variable context;
	struct span loop;
	uint64_t symbols;
};

/* What matters of a control frame. @code is 0 unless it runs Ruby code, and @pc may be. */
struct ruby_frame {
	uint64_t pc;
	uint64_t code;
	uint64_t environment;
	uint64_t flags;
	bool is_compiled;
};

/* A copy of the start of an iseq's body. */
struct ruby_body {
	char bytes[BODY_METHOD + WORD];
};

extern struct adapter ruby_adapter;

static inline const struct ruby *ruby_of(const struct unwind_upcall_context *ctx)
{
	return (const struct ruby *)ctx->arg;
}

static inline const struct ruby_layout *layout_of(const struct unwind_upcall_context *ctx)
{
	return &ruby_of(ctx)->layout;
}

/* The architecture's code.c */

/* Whether @function takes the address of a label of its own, as __builtin_setjmp() does. */
bool ruby_has_own_setjmp(const struct object *object, struct span function);
/* The first variable that @function loads as a first argument, or 0. */
uint64_t ruby_first_argument(const struct object *object, struct span function);
/* Whether the word at @base can be the last of a fiber's C stack. */
bool ruby_may_be_base(struct unwind_upcall_context *ctx, uint64_t base);
/* Whether the frame that holds such a word returns to 0. */
bool ruby_is_first_frame(struct unwind_upcall_context *ctx);

/* walk.c */
int ruby_callback(struct unwind_upcall_context *ctx);

/* line.c */
bool ruby_read_body(struct unwind_upcall_context *ctx, struct ruby_body *body, uint64_t code);
/* The line of the instruction before @pc, or 0. */
uint32_t ruby_line(struct unwind_upcall_context *ctx, const struct ruby_body *body, uint64_t pc);

/* name.c. Emits a frame or a marker. A @line of 0 means its own. Returns false if it is full. */
bool ruby_emit(struct unwind_upcall_context *ctx, const struct ruby_frame *frame, uint32_t line);

/* objects.c. Those that return an object return 0 if there is none. */

/* Appends a String. Returns false if it is not one. */
bool ruby_add_string(struct unwind_upcall_context *ctx, struct name *name, uint64_t string);
uint64_t ruby_array_item(struct unwind_upcall_context *ctx, uint64_t array, uint64_t index);
/* The String that an ID stands for. */
uint64_t ruby_id_name(struct unwind_upcall_context *ctx, uint64_t id);
/* Appends "Class#" or "Class.", unless the class has no name. Returns false if it is broken. */
bool ruby_add_owner(struct unwind_upcall_context *ctx, struct name *name, uint64_t class);

#endif /* VUNWIND_RUBY_H */
