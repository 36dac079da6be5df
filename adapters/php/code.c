// SPDX-License-Identifier: MIT
/* Reads PHP's machine code, for what its loop and its fibers do with the stack. */
#include <stdio.h>

#include "../core/scan.h"
#include "php.h"

#define MAX_PROLOGUE		64
#define MAX_EPILOGUE		64
#define MAX_SWITCH		256

#define MAKE_ROOM		"48 83 ec ??"		/* sub $N, %rsp */
#define SAVE_FRAME		"4c 89 74 24 ??"	/* mov %r14, N(%rsp) */
#define SET_FRAME		"49 89 fe"		/* mov %rdi, %r14 */
#define RESTORE_FRAME		"4c 8b 74 24 %02x"	/* mov N(%rsp), %r14 */
#define GIVE_ROOM		"48 83 c4 %02x"		/* add $N, %rsp */
#define RETURN			"c3"
#define START_FIBER		"55 ff e3"		/* push %rbp; jmp *%rbx */
#define PUSH_CONTEXT		"48 8d 64 24 c0"	/* lea -0x40(%rsp), %rsp */
#define SWITCH_STACK		"48 89 fc"		/* mov %rdi, %rsp */
#define POP_CONTEXT		"48 8d 64 24 48"	/* lea 0x48(%rsp), %rsp */
#define JUMP_TO_CONTEXT		"41 ff e0"		/* jmp *%r8 */
#define LOAD_FIRST_ARGUMENT	"48 8b 3d ?? ?? ?? ??"	/* mov N(%rip), %rdi */
#define LOAD_SECOND_ARGUMENT	"48 8b 35 ?? ?? ?? ??"	/* mov N(%rip), %rsi */

static uint8_t byte_at(uint64_t addr)
{
	uint8_t byte;

	return target_read(&byte, addr, 1) ? byte : 0;
}

static uint32_t count_pushes(uint64_t start, uint64_t end)
{
	uint32_t count = 0;

	for (; start < end; start++)
		count += (byte_at(start) & 0xf8) == 0x50;
	return count;
}

static uint64_t scan_past_with(struct span code, const char *format, uint8_t operand)
{
	char pattern[sizeof(RESTORE_FRAME)];

	snprintf(pattern, sizeof(pattern), format, operand);
	return scan_past(code, pattern);
}

static bool describe_loop(struct php_loop *loop, struct span code)
{
	struct span prologue = { code.start, code.start + MAX_PROLOGUE };
	uint64_t made = scan_past(prologue, MAKE_ROOM), saved = scan_past(prologue, SAVE_FRAME);
	uint64_t given;
	uint8_t room;

	if (!made || !saved)
		return false;
	room = byte_at(made - 1);
	loop->saved_frame = byte_at(saved - 1);
	loop->frame_size = room + WORD * count_pushes(code.start, made - 1);
	loop->entry = (struct span) { code.start, scan_past(prologue, SET_FRAME) };

	loop->exit.start = scan_past_with(code, RESTORE_FRAME, loop->saved_frame);
	given = scan_past_with(span_from(code, loop->exit.start), GIVE_ROOM, room);
	loop->exit.end = scan_past(span_from(code, given), RETURN);
	return loop->entry.end && loop->exit.end &&
	       loop->exit.end - loop->exit.start <= MAX_EPILOGUE;
}

/* Returns the code of both functions. They are in assembly, with no unwind tables. */
static struct span describe_switch(struct php_switch *found, const struct object *object)
{
	uint64_t make = object_export(object, "make_fcontext", STT_FUNC), end;
	struct span code = { make, make + MAX_SWITCH };
	struct php_switch fibers;

	if (!make || !object_segment(object, PT_LOAD, code.end))
		return (struct span) {};
	fibers.start = scan_code(code, START_FIBER);
	fibers.jump = scan_code(span_from(code, fibers.start), PUSH_CONTEXT);
	fibers.switched = scan_past(span_from(code, fibers.jump), SWITCH_STACK);
	fibers.popped = scan_past(span_from(code, fibers.switched), POP_CONTEXT);
	end = scan_past(span_from(code, fibers.popped), JUMP_TO_CONTEXT);
	if (!end)
		return (struct span) {};
	*found = fibers;
	return (struct span) { make, end };
}

static uint64_t loaded_word(const struct object *object, struct span code, const char *load)
{
	uint64_t addr = scan_operand(scan_past(code, load));

	return addr && object_segment(object, PT_LOAD, addr) ? target_word(addr) : 0;
}

/* This function of opcache's passes the buffer to mprotect(). */
static bool take_jit(const struct object *object, void *arg)
{
	struct span code = scan_export(object, OPCACHE_SYMBOL), *jit = arg;

	jit->start = loaded_word(object, code, LOAD_FIRST_ARGUMENT);
	jit->end = jit->start + loaded_word(object, code, LOAD_SECOND_ARGUMENT);
	return jit->start;
}

struct span php_find_jit(void)
{
	struct span jit = {};

	object_each(take_jit, &jit);
	return jit;
}

static void add_range(struct settings *settings, struct span span, uint32_t flags)
{
	struct unwind_upcall_range *range = &settings->ranges[settings->nr_ranges];

	if (!span.start || span.end <= span.start)
		return;
	for (; range > settings->ranges && range[-1].start > span.start; range--)
		range[0] = range[-1];
	*range = (struct unwind_upcall_range) {
		.start	= span.start,
		.end	= span.end,
		.flags	= flags,
	};
	settings->nr_ranges++;
}

bool php_find_code(struct php *php, const struct object *object)
{
	struct span loop = scan_export(object, "execute_ex");
	const Elf64_Phdr *text = object_segment(object, PT_LOAD, loop.start);

	if (!loop.start || !text || !describe_loop(&php->loop, loop))
		return false;
	php->code.start = object->base + text->p_vaddr;
	php->code.end = php->code.start + text->p_filesz;

	add_range(&php->settings, loop, UNWIND_UPCALL_RANGE_NATIVE);
	add_range(&php->settings, scan_cold_part(object, loop.start), UNWIND_UPCALL_RANGE_NATIVE);
	add_range(&php->settings, describe_switch(&php->fibers, object), 0);
	add_range(&php->settings, php_find_jit(), 0);
	return true;
}
