/* SPDX-License-Identifier: MIT */
/* Offsets and constants of PHP 8.2, which exports none. tests/runtimes/php_layout.c checks them. */
#ifndef VUNWIND_PHP_LAYOUT_H
#define VUNWIND_PHP_LAYOUT_H

#define KNOWN_VERSION		"8.2"
#define KNOWN_BUILD		"API20220829,NTS"

/* zend_executor_globals */
#define GLOBALS_FRAME		488
#define GLOBALS_THROWING_OP	880
#define GLOBALS_EXCEPTION_OPS	888
#define NR_EXCEPTION_OPS	3
#define GLOBALS_CONTEXT		1672
#define GLOBALS_FIBER		1680

/* zend_execute_data */
#define FRAME_OP		0
#define FRAME_FUNCTION		24
#define FRAME_THIS		32
#define FRAME_INFO		40
#define FRAME_PREVIOUS		48
#define INFO_TOP		(1 << 17)
#define INFO_GENERATOR		(1 << 24)

/* zend_op_array. A zend_internal_function has the first four. */
#define FUNCTION_TYPE		0
#define FUNCTION_FLAGS		4
#define FUNCTION_NAME		8
#define FUNCTION_CLASS		16
#define FUNCTION_NR_OPS		80
#define FUNCTION_OPS		88
#define FUNCTION_FILE		152
#define FUNCTION_FIRST_LINE	160
#define FUNCTION_LAST_LINE	164
#define TYPE_INTERNAL		1
#define TYPE_USER		2
#define TYPE_EVAL		4
#define FLAG_TRAMPOLINE		(1 << 18)

/* zend_op */
#define OP_LINE			24
#define OP_SIZE			32

/* zend_string and zend_class_entry */
#define STRING_HASH		8
#define STRING_LENGTH		16
#define STRING_TEXT		24
#define CLASS_NAME		8

/* zend_generator */
#define GENERATOR_FRAME		56
#define GENERATOR_DELEGATE	152
#define GENERATOR_PLACEHOLDER	184

/* zend_fiber, its zend_fiber_context, and from there to its caller */
#define FIBER_CONTEXT		64
#define CONTEXT_HANDLE		0
#define CONTEXT_KIND		8
#define CONTEXT_STACK		32
#define CONTEXT_TO_CALLER	104

#endif /* VUNWIND_PHP_LAYOUT_H */
