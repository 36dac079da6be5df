// SPDX-License-Identifier: GPL-2.0
/* This compiles only if the PHP adapter agrees with PHP's headers. */
#include <php.h>
#include <zend_fibers.h>
#include <zend_generators.h>

#include "../../adapters/php/layout.h"

#define IS(ours, theirs)	_Static_assert((ours) == (theirs), #ours)
#define AT(ours, type, field)	IS(ours, offsetof(type, field))

IS(__builtin_strcmp(KNOWN_BUILD, ZEND_MODULE_BUILD_ID), 0);
IS(__builtin_strncmp(KNOWN_VERSION, PHP_VERSION, sizeof(KNOWN_VERSION) - 1), 0);

AT(GLOBALS_FRAME, zend_executor_globals, current_execute_data);
AT(GLOBALS_THROWING_OP, zend_executor_globals, opline_before_exception);
AT(GLOBALS_EXCEPTION_OPS, zend_executor_globals, exception_op);
IS(NR_EXCEPTION_OPS * OP_SIZE, sizeof(executor_globals.exception_op));
AT(GLOBALS_CONTEXT, zend_executor_globals, current_fiber_context);
AT(GLOBALS_FIBER, zend_executor_globals, active_fiber);

AT(FRAME_OP, zend_execute_data, opline);
AT(FRAME_FUNCTION, zend_execute_data, func);
AT(FRAME_THIS, zend_execute_data, This.value.obj);
AT(FRAME_INFO, zend_execute_data, This.u1.type_info);
AT(FRAME_PREVIOUS, zend_execute_data, prev_execute_data);
IS(INFO_TOP, ZEND_CALL_TOP);
IS(INFO_GENERATOR, ZEND_CALL_GENERATOR);

AT(FUNCTION_TYPE, zend_function, common.type);
AT(FUNCTION_FLAGS, zend_function, common.fn_flags);
AT(FUNCTION_NAME, zend_function, common.function_name);
AT(FUNCTION_CLASS, zend_function, common.scope);
AT(FUNCTION_NR_OPS, zend_op_array, last);
AT(FUNCTION_OPS, zend_op_array, opcodes);
AT(FUNCTION_FILE, zend_op_array, filename);
AT(FUNCTION_FIRST_LINE, zend_op_array, line_start);
AT(FUNCTION_LAST_LINE, zend_op_array, line_end);
IS(TYPE_INTERNAL, ZEND_INTERNAL_FUNCTION);
IS(TYPE_USER, ZEND_USER_FUNCTION);
IS(TYPE_EVAL, ZEND_EVAL_CODE);
IS(FLAG_TRAMPOLINE, ZEND_ACC_CALL_VIA_TRAMPOLINE);

AT(OP_LINE, zend_op, lineno);
IS(OP_SIZE, sizeof(zend_op));

AT(STRING_HASH, zend_string, h);
AT(STRING_LENGTH, zend_string, len);
AT(STRING_TEXT, zend_string, val);
AT(CLASS_NAME, zend_class_entry, name);

AT(GENERATOR_FRAME, zend_generator, execute_data);
AT(GENERATOR_DELEGATE, zend_generator, node.parent);
AT(GENERATOR_PLACEHOLDER, zend_generator, execute_fake);

AT(FIBER_CONTEXT, zend_fiber, context);
AT(CONTEXT_HANDLE, zend_fiber_context, handle);
AT(CONTEXT_KIND, zend_fiber_context, kind);
AT(CONTEXT_STACK, zend_fiber_context, stack);
IS(CONTEXT_TO_CALLER, offsetof(zend_fiber, caller) - offsetof(zend_fiber, context));

int main(void)
{
	return 0;
}
