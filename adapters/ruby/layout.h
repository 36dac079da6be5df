/* SPDX-License-Identifier: MIT */
/*
 * Offsets and constants of Ruby, which exports none. tests/runtimes/ruby_layout.c
 * checks them against the headers that a version installs.
 */
#ifndef VUNWIND_RUBY_LAYOUT_H
#define VUNWIND_RUBY_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* rb_execution_context_t */
#define CONTEXT_STACK		0
#define CONTEXT_STACK_WORDS	8
#define CONTEXT_FRAME		16
#define CONTEXT_TAG		24

/* struct rb_vm_tag, with the buffer of __builtin_setjmp() */
#define TAG_RESUME		24
#define TAG_PREVIOUS		56

/* rb_control_frame_t */
#define FRAME_PC		0
#define FRAME_CODE		16
#define FRAME_ENVIRONMENT	32
#define FRAME_JIT_FROM_END	8

/* The flags that an environment's pointer points at */
#define KIND_MASK		0x7fff0001
#define KIND_C_METHOD		0x55550001
#define KIND_HANDLER		0x78880001
#define KIND_DUMMY		0x79990001
#define FLAG_VALID		0x01
#define FLAG_LOCAL		0x02
#define FLAG_FINISH		0x20

/* rb_iseq_t and its body */
#define CODE_BODY		16
#define BODY_TYPE		0
#define BODY_SIZE		4
#define BODY_INSTRUCTIONS	8
#define BODY_PATH		64
#define BODY_BASE_LABEL		72
#define BODY_LABEL		80
#define BODY_PARENT		168
#define BODY_METHOD		176
#define BODY_IS_METHOD		1
#define BODY_IS_RESCUE		4
#define BODY_IS_ENSURE		5
#define BODY_IS_EVAL		6
#define EXTENT_LAST_LINE	8
#define LINES_ENTRIES		0
#define LINES_COUNT		16
#define LINES_INDEX		24
#define LINES_ENTRY_SIZE	12

/* Any object */
#define OBJECT_TYPE_MASK	0x1f
#define OBJECT_CLASS		0x02
#define OBJECT_MODULE		0x03
#define OBJECT_STRING		0x05
#define OBJECT_ARRAY		0x07
#define OBJECT_INTERNAL_MASK	0xf01f
#define OBJECT_VARIABLES	0x201a
#define OBJECT_METHOD		0x601a

/* RString and RArray */
#define STRING_LENGTH		16
#define STRING_TEXT		24
#define STRING_IS_APART		0x2000
#define STRING_LENGTH_SHIFT	14
#define STRING_LENGTH_MASK	0x1f
#define ARRAY_LENGTH		16
#define ARRAY_OWN_ITEMS		16
#define ARRAY_ITEMS		32
#define ARRAY_IS_EMBEDDED	0x2000
#define ARRAY_LENGTH_SHIFT	15

/* struct vm_svar, rb_callable_method_entry_t and rb_method_definition_t */
#define VARIABLES_METHOD	8
#define METHOD_DEFINITION	16
#define METHOD_OWNER		32
#define DEFINITION_ID		32
#define ID_SERIAL_SHIFT		4

/* Before 3.2, a class has its name among its instance variables, in an st_table. */
#define CLASS_EXTENSION		24
#define EXTENSION_VARIABLES	8
#define TABLE_FIRST		32
#define TABLE_END		40
#define TABLE_ENTRIES		48

/**
 * struct ruby_layout - what differs between versions
 * @version: how its ruby_version starts
 * @frame_size: sizeof(rb_control_frame_t)
 * @body_extent: in an iseq's body: location.code_location
 * @body_lines: in an iseq's body: insns_info
 * @last_operator: tLAST_OP_ID, up to which an ID is its own serial number
 * @array_length_mask: RARRAY_EMBED_LEN_MASK, shifted down
 * @singleton_flag: FL_SINGLETON
 * @class_name: in a class: classpath, or 0 if that is an instance variable
 * @class_attached: in a class: attached_object
 * @class_named_byte: in a class: the byte whose lowest bit is permanent_classpath
 * @has_length_in_flags: an embedded string has its length there, and its text in place of that
 * @hides_handlers: a backtrace shows a rescue or an ensure clause as the frame that it is in,
 *	and names an eval after that too
 */
struct ruby_layout {
	char version[8];
	uint8_t frame_size;
	uint8_t body_extent;
	uint8_t body_lines;
	uint8_t last_operator;
	uint8_t array_length_mask;
	uint16_t singleton_flag;
	uint8_t class_name;
	uint8_t class_attached;
	uint8_t class_named_byte;
	bool has_length_in_flags;
	bool hides_handlers;
};

#define RUBY_3_1 {									\
	.version = "3.1.", .frame_size = 64, .body_extent = 100, .body_lines = 120,	\
	.last_operator = 169, .array_length_mask = 0x03, .singleton_flag = 0x1000,	\
	.has_length_in_flags = true,							\
}

#define RUBY_4_0 {									\
	.version = "4.0.", .frame_size = 56, .body_extent = 96, .body_lines = 112,	\
	.last_operator = 171, .array_length_mask = 0x7f, .singleton_flag = 0x2000,	\
	.class_name = 152, .class_attached = 136, .class_named_byte = 149,		\
	.hides_handlers = true,								\
}

#endif /* VUNWIND_RUBY_LAYOUT_H */
