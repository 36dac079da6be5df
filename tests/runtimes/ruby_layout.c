// SPDX-License-Identifier: GPL-2.0
/*
 * This compiles, and exits with 0, only if the Ruby adapter agrees with Ruby 3.1's
 * headers. $INTERNALS is the one that it installs for its JIT. Later versions
 * install only their public ones, which cover strings and arrays.
 */
#ifdef INTERNALS
#include INTERNALS
#define offsetof		__builtin_offsetof
#else
#include <ruby.h>
#include <ruby/version.h>
#endif

#include "../../adapters/ruby/layout.h"

#define IS(ours, theirs)	_Static_assert((ours) == (theirs), #ours)
#define AT(ours, type, field)	IS(ours, offsetof(type, field))

IS(OBJECT_TYPE_MASK, RUBY_T_MASK);
IS(OBJECT_CLASS, RUBY_T_CLASS);
IS(OBJECT_MODULE, RUBY_T_MODULE);
IS(OBJECT_STRING, RUBY_T_STRING);
IS(OBJECT_ARRAY, RUBY_T_ARRAY);

AT(STRING_TEXT, struct RString, as.heap.ptr);
IS(STRING_IS_APART, RSTRING_NOEMBED);
AT(ARRAY_LENGTH, struct RArray, as.heap.len);
AT(ARRAY_OWN_ITEMS, struct RArray, as.ary);
AT(ARRAY_ITEMS, struct RArray, as.heap.ptr);
IS(ARRAY_IS_EMBEDDED, RARRAY_EMBED_FLAG);
IS(ARRAY_LENGTH_SHIFT, RARRAY_EMBED_LEN_SHIFT);

#if RUBY_API_VERSION_MAJOR == 4
static const struct ruby_layout layout = RUBY_4_0;

AT(STRING_LENGTH, struct RString, len);
AT(STRING_TEXT, struct RString, as.embed.ary);
#else
static const struct ruby_layout layout = RUBY_3_1;
#endif

#ifdef INTERNALS
AT(CONTEXT_STACK, rb_execution_context_t, vm_stack);
AT(CONTEXT_STACK_WORDS, rb_execution_context_t, vm_stack_size);
AT(CONTEXT_FRAME, rb_execution_context_t, cfp);
AT(CONTEXT_TAG, rb_execution_context_t, tag);
AT(TAG_RESUME, struct rb_vm_tag, buf[1]);
AT(TAG_PREVIOUS, struct rb_vm_tag, prev);

AT(FRAME_PC, rb_control_frame_t, pc);
AT(FRAME_CODE, rb_control_frame_t, iseq);
AT(FRAME_ENVIRONMENT, rb_control_frame_t, ep);
AT(sizeof(rb_control_frame_t) - FRAME_JIT_FROM_END, rb_control_frame_t, jit_return);
IS(KIND_MASK, VM_FRAME_MAGIC_MASK);
IS(KIND_C_METHOD, VM_FRAME_MAGIC_CFUNC);
IS(KIND_HANDLER, VM_FRAME_MAGIC_RESCUE);
IS(KIND_DUMMY, VM_FRAME_MAGIC_DUMMY);
IS(FLAG_VALID, RUBY_FIXNUM_FLAG);
IS(FLAG_LOCAL, VM_ENV_FLAG_LOCAL);
IS(FLAG_FINISH, VM_FRAME_FLAG_FINISH);

AT(CODE_BODY, rb_iseq_t, body);
AT(BODY_TYPE, struct rb_iseq_constant_body, type);
AT(BODY_SIZE, struct rb_iseq_constant_body, iseq_size);
AT(BODY_INSTRUCTIONS, struct rb_iseq_constant_body, iseq_encoded);
AT(BODY_PATH, struct rb_iseq_constant_body, location.pathobj);
AT(BODY_BASE_LABEL, struct rb_iseq_constant_body, location.base_label);
AT(BODY_LABEL, struct rb_iseq_constant_body, location.label);
AT(BODY_PARENT, struct rb_iseq_constant_body, parent_iseq);
AT(BODY_METHOD, struct rb_iseq_constant_body, local_iseq);
IS(BODY_IS_METHOD, ISEQ_TYPE_METHOD);
IS(BODY_IS_RESCUE, ISEQ_TYPE_RESCUE);
IS(BODY_IS_ENSURE, ISEQ_TYPE_ENSURE);
IS(BODY_IS_EVAL, ISEQ_TYPE_EVAL);
AT(EXTENT_LAST_LINE, rb_code_location_t, end_pos.lineno);
AT(LINES_ENTRIES, struct iseq_insn_info, body);
AT(LINES_COUNT, struct iseq_insn_info, size);
AT(LINES_INDEX, struct iseq_insn_info, succ_index_table);
IS(LINES_ENTRY_SIZE, sizeof(struct iseq_insn_info_entry));

IS(OBJECT_VARIABLES, imemo_svar << RUBY_FL_USHIFT | RUBY_T_IMEMO);
IS(OBJECT_METHOD, imemo_ment << RUBY_FL_USHIFT | RUBY_T_IMEMO);
AT(STRING_LENGTH, struct RString, as.heap.len);
AT(STRING_LENGTH, struct RString, as.embed.ary);
IS(STRING_LENGTH_MASK << STRING_LENGTH_SHIFT, RSTRING_EMBED_LEN_MASK);

AT(VARIABLES_METHOD, struct vm_svar, cref_or_me);
AT(METHOD_DEFINITION, rb_callable_method_entry_t, def);
AT(METHOD_OWNER, rb_callable_method_entry_t, owner);
AT(DEFINITION_ID, rb_method_definition_t, original_id);
IS(ID_SERIAL_SHIFT, RUBY_ID_SCOPE_SHIFT);

AT(CLASS_EXTENSION, struct RClass, ptr);
AT(EXTENSION_VARIABLES, rb_classext_t, iv_tbl);
AT(TABLE_FIRST, st_table, entries_start);
AT(TABLE_END, st_table, entries_bound);
AT(TABLE_ENTRIES, st_table, entries);

static bool internals_agree(void)
{
	return layout.frame_size == sizeof(rb_control_frame_t) &&
	       layout.body_extent == offsetof(struct rb_iseq_constant_body,
					      location.code_location) &&
	       layout.body_lines == offsetof(struct rb_iseq_constant_body, insns_info) &&
	       layout.last_operator == tLAST_OP_ID;
}
#else
static bool internals_agree(void)
{
	return true;
}
#endif

int main(void)
{
	return !internals_agree() ||
	       layout.array_length_mask << ARRAY_LENGTH_SHIFT != RARRAY_EMBED_LEN_MASK;
}
