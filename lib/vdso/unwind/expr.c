// SPDX-License-Identifier: GPL-2.0
/*
 * DWARF expressions, as call frame information may use them: in PLTs, signal
 * trampolines, realigned frames and hand-written cryptography.
 *
 * An expression can branch backwards, so its steps are counted. It reads
 * memory only where vunwind_readable() allows.
 */
#include "expr.h"
#include "map.h"

#define DW_OP_addr		0x03
#define DW_OP_deref		0x06
#define DW_OP_const1u		0x08	/* then 1s, 2u, 2s, 4u, 4s, 8u */
#define DW_OP_const8s		0x0f
#define DW_OP_constu		0x10
#define DW_OP_consts		0x11
#define DW_OP_dup		0x12
#define DW_OP_drop		0x13
#define DW_OP_over		0x14
#define DW_OP_pick		0x15
#define DW_OP_swap		0x16
#define DW_OP_rot		0x17
#define DW_OP_abs		0x19
#define DW_OP_and		0x1a
#define DW_OP_div		0x1b
#define DW_OP_minus		0x1c
#define DW_OP_mod		0x1d
#define DW_OP_mul		0x1e
#define DW_OP_neg		0x1f
#define DW_OP_not		0x20
#define DW_OP_or		0x21
#define DW_OP_plus		0x22
#define DW_OP_plus_uconst	0x23
#define DW_OP_shl		0x24
#define DW_OP_shr		0x25
#define DW_OP_shra		0x26
#define DW_OP_xor		0x27
#define DW_OP_bra		0x28
#define DW_OP_eq		0x29
#define DW_OP_ge		0x2a
#define DW_OP_gt		0x2b
#define DW_OP_le		0x2c
#define DW_OP_lt		0x2d
#define DW_OP_ne		0x2e
#define DW_OP_skip		0x2f
#define DW_OP_lit0		0x30
#define DW_OP_lit31		0x4f
#define DW_OP_reg0		0x50
#define DW_OP_reg31		0x6f
#define DW_OP_breg31		0x8f
#define DW_OP_regx		0x90
#define DW_OP_bregx		0x92
#define DW_OP_deref_size	0x94
#define DW_OP_nop		0x96

#define MAX_DEPTH		32
#define MAX_STEPS		256

/* The first failure stays in reason; until it is seen, values are zero. */
struct machine {
	const struct vunwind_expr_env *env;
	struct vunwind_cursor code;
	u64 start;
	int reason;
	unsigned int depth;
	u64 stack[MAX_DEPTH];
};

static u64 fail(struct machine *m, int reason)
{
	if (!m->reason)
		m->reason = reason;
	return 0;
}

static noinline void push(struct machine *m, u64 value)
{
	if (m->depth < MAX_DEPTH)
		m->stack[m->depth++] = value;
	else
		fail(m, UNWIND_UPCALL_BAD_TABLE);
}

static noinline u64 pop(struct machine *m)
{
	return m->depth ? m->stack[--m->depth] : fail(m, UNWIND_UPCALL_BAD_TABLE);
}

static u64 pick(struct machine *m, unsigned int index)
{
	return index < m->depth ? m->stack[m->depth - 1 - index] : fail(m, UNWIND_UPCALL_BAD_TABLE);
}

static noinline u64 leb(struct machine *m, bool sign)
{
	return cursor_leb(&m->code, sign);
}

static u64 reg_value(struct machine *m, u64 reg)
{
	const struct vunwind_frame *frame = m->env->frame;

	if (reg >= VUNWIND_NR_REGS || !vunwind_frame_has(frame, reg))
		return vunwind_constant_reg(m->env->walk->slot, reg) ?:
		       fail(m, UNWIND_UPCALL_NO_REGISTER);
	return frame->regs[reg];
}

static u64 deref(struct machine *m, u64 addr, unsigned int size)
{
	if (!size || size > 8 || (size & (size - 1)))
		return fail(m, UNWIND_UPCALL_BAD_TABLE);
	if (m->reason || !addr || !vunwind_readable(m->env->walk, addr, size))
		return fail(m, UNWIND_UPCALL_BAD_STACK);
	return vunwind_load(addr, size);
}

static void branch(struct machine *m, bool taken)
{
	u64 offset = cursor_sint(&m->code, 2);

	if (!taken || !cursor_ok(&m->code))
		return;
	m->code.pos += offset;
	if (m->code.pos < m->start)
		cursor_fail(&m->code);
}

/* Moves the top of the stack below the next @count entries, one or two. */
static void sink(struct machine *m, unsigned int count)
{
	u64 top = pop(m), second = pop(m), third = count > 1 ? pop(m) : 0;

	push(m, top);
	if (count > 1)
		push(m, third);
	push(m, second);
}

static u64 binary(struct machine *m, u8 op)
{
	u64 b = pop(m), a = pop(m);

	switch (op) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (!b)
			break;
		return b == -1ULL ? -a : (u64)((s64)a / (s64)b);
	case DW_OP_mod:
		if (!b)
			break;
		return a % b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (s64)a >> vunwind_min(b, 63);
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_ge:
		return (s64)a >= (s64)b;
	case DW_OP_gt:
		return (s64)a > (s64)b;
	case DW_OP_le:
		return (s64)a <= (s64)b;
	case DW_OP_lt:
		return (s64)a < (s64)b;
	}
	return fail(m, UNWIND_UPCALL_BAD_TABLE);
}

/* Runs an operation that leaves one new value on the stack, and returns that. */
static u64 compute(struct machine *m, u8 op)
{
	unsigned int size;
	u64 value;

	switch (op) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op - DW_OP_lit0;
	case DW_OP_reg0 ... DW_OP_reg31:
		return reg_value(m, op - DW_OP_reg0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return reg_value(m, op - DW_OP_breg0) + leb(m, true);
	case DW_OP_regx:
	case DW_OP_bregx:
		value = reg_value(m, leb(m, false));
		return op == DW_OP_bregx ? value + leb(m, true) : value;
	case DW_OP_addr:
		return cursor_uint(&m->code, 8);
	case DW_OP_const1u ... DW_OP_const8s:
		size = 1U << (op - DW_OP_const1u) / 2;
		value = cursor_uint(&m->code, size);
		return op & 1 ? (u64)vunwind_extend(value, size * 8) : value;
	case DW_OP_constu:
	case DW_OP_consts:
		return leb(m, op == DW_OP_consts);
	case DW_OP_dup:
	case DW_OP_over:
		return pick(m, op == DW_OP_over);
	case DW_OP_pick:
		return pick(m, cursor_u8(&m->code));
	case DW_OP_deref:
		return deref(m, pop(m), 8);
	case DW_OP_deref_size:
		return deref(m, pop(m), cursor_u8(&m->code));
	case DW_OP_abs:
		value = pop(m);
		return (s64)value < 0 ? -value : value;
	case DW_OP_neg:
		return -pop(m);
	case DW_OP_not:
		return ~pop(m);
	case DW_OP_plus_uconst:
		return pop(m) + leb(m, false);
	}
	return binary(m, op);
}

static void execute(struct machine *m, u8 op)
{
	switch (op) {
	case DW_OP_nop:
		break;
	case DW_OP_drop:
		pop(m);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		sink(m, op == DW_OP_rot ? 2 : 1);
		break;
	case DW_OP_skip:
	case DW_OP_bra:
		branch(m, op == DW_OP_skip || pop(m));
		break;
	default:
		push(m, compute(m, op));
	}
}

int vunwind_expr(const struct vunwind_expr_env *env, u64 expr, u64 limit, u64 *value)
{
	unsigned int steps;
	struct machine m;
	u64 len;

	m.env = env;
	m.code.pos = expr;
	m.code.end = limit;
	m.reason = 0;
	m.depth = 0;

	len = leb(&m, false);
	m.start = m.code.pos;
	if (!vunwind_within(m.start, len, expr, m.code.end))
		return UNWIND_UPCALL_BAD_TABLE;
	m.code.end = m.start + len;

	if (env->cfa)
		push(&m, *env->cfa);
	for (steps = 0; steps < MAX_STEPS && cursor_more(&m.code) && !m.reason; steps++)
		execute(&m, cursor_u8(&m.code));

	if (m.code.pos != m.code.end)
		fail(&m, UNWIND_UPCALL_BAD_TABLE);
	*value = pop(&m);
	return m.reason;
}
