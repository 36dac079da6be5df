// SPDX-License-Identifier: MIT
/* Reads PHP's code on x86, where the loop has its frame in r14 and its instruction in r15. */
#include <stdio.h>

#include "../../core/scan.h"
#include "../php.h"

#define MAX_PROLOGUE		64
#define MAX_EPILOGUE		64
#define MAX_STUB_FRAME		320

#define MAKE_ROOM		"48 83 ec ??"		/* sub $N, %rsp */
#define SAVE_FRAME		"4c 89 74 24 ??"	/* mov %r14, N(%rsp) */
#define SET_FRAME		"49 89 fe"		/* mov %rdi, %r14 */
#define RESTORE_FRAME		"4c 8b 74 24 %02x"	/* mov N(%rsp), %r14 */
#define GIVE_ROOM		"48 83 c4 %02x"		/* add $N, %rsp */
#define RETURN			"c3"
#define LOAD_FIRST_ARGUMENT	"48 8b 3d ?? ?? ?? ??"	/* mov N(%rip), %rdi */
#define LOAD_SECOND_ARGUMENT	"48 8b 35 ?? ?? ?? ??"	/* mov N(%rip), %rsi */

const struct php_switch_code php_switch_code = {
	.start		= "55 ff e3",		/* push %rbp; jmp *%rbx */
	.push		= "48 8d 64 24 c0",	/* lea -0x40(%rsp), %rsp */
	.switch_to	= "48 89 fc",		/* mov %rdi, %rsp */
	.pop		= "48 8d 64 24 48",	/* lea 0x48(%rsp), %rsp */
	.jump		= "41 ff e0",		/* jmp *%r8 */
};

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

bool php_describe_loop(struct php_loop *loop, const struct object *object, struct span code)
{
	struct span prologue = { code.start, code.start + MAX_PROLOGUE };
	uint64_t made = scan_past(prologue, MAKE_ROOM), saved = scan_past(prologue, SAVE_FRAME);
	uint64_t given;
	uint8_t room;

	if (!made || !saved)
		return false;
	loop->frame_register = MACHINE_REG(R14);
	loop->op_register = MACHINE_REG(R15);
	loop->max_stub_frame = MAX_STUB_FRAME;
	room = byte_at(made - 1);
	loop->saved_frame = byte_at(saved - 1);
	loop->return_address = room + WORD * count_pushes(code.start, made - 1);
	loop->entry = (struct span) { code.start, scan_past(prologue, SET_FRAME) };

	loop->exit.start = scan_past_with(code, RESTORE_FRAME, loop->saved_frame);
	given = scan_past_with(span_from(code, loop->exit.start), GIVE_ROOM, room);
	loop->exit.end = scan_past(span_from(code, given), RETURN);
	return loop->entry.end && loop->exit.end &&
	       loop->exit.end - loop->exit.start <= MAX_EPILOGUE;
}

static uint64_t loaded_word(const struct object *object, struct span code, const char *load)
{
	uint64_t addr = scan_operand(scan_past(code, load));

	return addr && object_segment(object, PT_LOAD, addr) ? target_word(addr) : 0;
}

struct span php_protected(const struct object *object, struct span code)
{
	uint64_t start = loaded_word(object, code, LOAD_FIRST_ARGUMENT);

	return (struct span) { start, start + loaded_word(object, code, LOAD_SECOND_ARGUMENT) };
}
