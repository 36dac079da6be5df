// SPDX-License-Identifier: MIT
/*
 * Tells whether interrupted code has its frame. V8 keeps no table of that. Builtins
 * build a frame only on the paths that need one, and some hold their return address
 * in a register while they move arguments.
 *
 * So the code is followed from the pc, up to the first instruction that gives it away.
 * Code that calls, or takes its frame down, has one. Code that builds a frame, returns
 * or jumps away has none, and by then its return address is on top of the stack. Every
 * path agrees, so conditions are ignored. Only moves between registers and the stack are
 * tracked, and the caller checks the address that comes out.
 */
#include "insn.h"
#include "node.h"

/* Compiled JavaScript lacks its frame only near its two ends. */
#define BUDGET_GENERATED	48
#define BUDGET_BUILTIN		400

#define MAX_PENDING		6
#define MAX_BRANCHES		96
#define MAX_STORES		16
#define MAX_LOOP_SIZE		24
#define MAX_ARGUMENTS_SIZE	(1 << 20)
/* Takes the place of a stack pointer that is not known. Nothing can be read there. */
#define NOWHERE			(1ULL << 62)

struct path {
	uint64_t pc;
	uint64_t regs[X86_REGS];
	uint32_t nr_stores;
	struct { uint64_t addr, value; } stores[MAX_STORES];
};

struct search {
	struct unwind_upcall_context *ctx;
	const struct v8_code *code;
	struct path path, pending[MAX_PENDING];
	uint64_t branches[MAX_BRANCHES];
	uint32_t nr_pending, nr_branches;
	uint64_t window_start;
	uint8_t window[128];
};

enum outcome { GOES_ON, DEAD_END, HAS_FRAME, LEAVES };

static uint64_t load(struct search *search, uint64_t addr)
{
	const struct path *path = &search->path;

	for (uint32_t age = 1; age <= path->nr_stores && age <= MAX_STORES; age++) {
		uint32_t i = (path->nr_stores - age) % MAX_STORES;

		if (path->stores[i].addr == addr)
			return path->stores[i].value;
	}
	return addr >> 47 ? 0 : peek(search->ctx, addr);
}

static void store(struct path *path, uint64_t addr, uint64_t value)
{
	uint32_t i = path->nr_stores++ % MAX_STORES;

	path->stores[i].addr = addr;
	path->stores[i].value = value;
}

static void push(struct path *path, uint64_t value)
{
	path->regs[X86_SP] -= WORD;
	store(path, path->regs[X86_SP], value);
}

static uint64_t pop(struct search *search)
{
	search->path.regs[X86_SP] += WORD;
	return load(search, search->path.regs[X86_SP] - WORD);
}

/* Memory other than the stack is not read. */
static uint64_t operand(struct search *search, const struct insn *insn)
{
	uint64_t addr;

	if (!insn->memory)
		return search->path.regs[insn->base];
	addr = insn_address(insn, search->path.regs);
	if (insn->base != X86_SP && addr - REG(search->ctx, SP) >= MAX_ARGUMENTS_SIZE)
		return NOWHERE;
	return load(search, addr);
}

static enum outcome move(struct search *search, const struct insn *insn)
{
	struct path *path = &search->path;
	uint8_t to = insn->op == OP_STORE ? insn->base : insn->reg;
	uint8_t from = insn->op == OP_STORE ? insn->reg : insn->base;

	if (!insn->wide)
		return GOES_ON;
	if (insn->op == OP_STORE && insn->memory) {
		if (insn->base == X86_SP)
			store(path, insn_address(insn, path->regs), path->regs[from]);
		return GOES_ON;
	}
	if (to == X86_BP && from == X86_SP && !insn->memory) {
		pop(search);
		return LEAVES;
	}
	if (to == X86_BP)
		return from == X86_BP && insn->memory && !insn->disp ? HAS_FRAME : DEAD_END;
	if (to == X86_SP && from == X86_BP && !insn->memory)
		return HAS_FRAME;

	if (insn->op == OP_LEA)
		path->regs[to] = insn_address(insn, path->regs);
	else
		path->regs[to] = insn->memory ? operand(search, insn) : path->regs[from];
	return GOES_ON;
}

static void adjust(struct path *path, const struct insn *insn)
{
	if (insn->memory || insn->base != X86_SP || insn->reg == ALU_CMP)
		return;
	if (insn->reg == ALU_ADD)
		path->regs[X86_SP] += insn->imm;
	else if (insn->reg == ALU_SUB)
		path->regs[X86_SP] -= insn->imm;
	else
		path->regs[X86_SP] = NOWHERE;
}

static void set_aside(struct search *search, uint64_t pc)
{
	/* The latest is the likeliest to be a loop's way out. */
	search->nr_pending -= search->nr_pending == MAX_PENDING;
	search->pending[search->nr_pending] = search->path;
	search->pending[search->nr_pending++].pc = pc;
}

/* A small loop is run once, since its first round may be what copies the return address. */
static enum outcome branch(struct search *search, uint64_t target)
{
	struct path *path = &search->path;
	bool loops = path->pc - target <= MAX_LOOP_SIZE;
	uint32_t seen = 0;

	for (uint32_t i = 0; i < search->nr_branches; i++)
		seen += search->branches[i] == path->pc;
	if (seen > loops || search->nr_branches == MAX_BRANCHES)
		return DEAD_END;
	search->branches[search->nr_branches++] = path->pc;
	if (seen || !within(search->code->text, target))
		return GOES_ON;
	set_aside(search, loops ? path->pc : target);
	if (loops)
		path->pc = target;
	return GOES_ON;
}

static enum outcome call(struct search *search, uint64_t target)
{
	struct v8_code callee;

	if (v8_find_builtin(search->ctx, target, &callee) && callee.role == ROLE_LEAF)
		return GOES_ON;
	return HAS_FRAME;
}

/* A switch jumps through its table, or adds the table's address to an entry of it. */
static enum outcome jump_indirectly(struct search *search, const struct insn *insn, uint64_t pc)
{
	uint32_t before = peek(search->ctx, pc - 3);
	uint8_t rex = before, op = before >> 8, modrm = before >> 16;

	if (insn->index != X86_NONE || !v8_is_builtin(search->code))
		return DEAD_END;
	if (!insn->memory && (rex & 0xf8) == 0x48 && (op == OP_ADD || op == OP_ADD_TO) &&
	    modrm >= 0xc0)
		return DEAD_END;
	return LEAVES;
}

static enum outcome indirect(struct search *search, const struct insn *insn, uint64_t pc)
{
	switch (insn->reg & 7) {
	case INDIRECT_CALL:
		return HAS_FRAME;
	case INDIRECT_JUMP:
		return jump_indirectly(search, insn, pc);
	case INDIRECT_PUSH:
		push(&search->path, operand(search, insn));
		return GOES_ON;
	default:
		return GOES_ON;
	}
}

static enum outcome execute(struct search *search, const struct insn *insn)
{
	struct path *path = &search->path;
	uint64_t pc = path->pc, value;

	path->pc = insn->next;
	switch (insn->op) {
	case OP_PUSH:
		push(path, path->regs[insn->reg]);
		break;
	case OP_PUSH_8:
	case OP_PUSH_32:
		push(path, insn->imm);
		break;
	case OP_POP:
		if (insn->reg == X86_BP)
			return HAS_FRAME;
		path->regs[insn->reg] = pop(search);
		break;
	case OP_POP_TO:
		value = pop(search);
		if (insn->memory && insn->base == X86_SP)
			store(path, insn_address(insn, path->regs), value);
		break;
	case OP_STORE:
	case OP_LOAD:
	case OP_LEA:
		return move(search, insn);
	case OP_ALU_8:
	case OP_ALU_32:
		adjust(path, insn);
		break;
	case OP_SET:
		path->regs[insn->reg] = insn->imm;
		break;
	case OP_XOR_TO:
	case OP_XOR:
		if (!insn->memory && insn->base == insn->reg)
			path->regs[insn->reg] = 0;
		break;
	case OP_ADD:
	case OP_SUB:
		if (insn->reg == X86_SP)
			path->regs[X86_SP] = NOWHERE;
		break;
	case OP_BRANCH_8:
	case OP_BRANCH_32:
		return branch(search, insn->next + insn->imm);
	case OP_JUMP_8:
	case OP_JUMP_32:
		path->pc += insn->imm;
		return within(search->code->text, path->pc) ? GOES_ON : LEAVES;
	case OP_CALL:
		return call(search, insn->next + insn->imm);
	case OP_INDIRECT:
		return indirect(search, insn, pc);
	case OP_LEAVE:
		return HAS_FRAME;
	case OP_RET:
	case OP_RET_POP:
		/* It is returning to the code whose frame it has built. */
		return search->code->role == ROLE_PROLOGUE ? HAS_FRAME : LEAVES;
	case OP_INT3:
	case OP_UD2:
		return DEAD_END;
	default:
		break;
	}
	return GOES_ON;
}

static bool fetch(struct search *search, struct insn *insn, uint64_t pc)
{
	uint64_t left = search->code->text.end - pc;

	if (!within(search->code->text, pc))
		return false;
	if (pc - search->window_start > sizeof(search->window) - INSN_WINDOW) {
		if (vunwind_read(search->ctx, search->window, pc,
				 left < sizeof(search->window) ? left : sizeof(search->window)))
			return false;
		search->window_start = pc;
	}
	return v8_decode(insn, search->window + (pc - search->window_start), pc);
}

static enum outcome follow(struct search *search, int budget)
{
	while (budget--) {
		enum outcome outcome = DEAD_END;
		struct insn insn;

		if (fetch(search, &insn, search->path.pc))
			outcome = execute(search, &insn);
		if (outcome == DEAD_END && search->nr_pending)
			search->path = search->pending[--search->nr_pending];
		else if (outcome != GOES_ON)
			return outcome;
	}
	return DEAD_END;
}

/* Baseline code starts by calling a builtin to build its frame, and ends by jumping to one. */
static enum outcome follow_baseline(struct search *search)
{
	struct insn insn = { .next = search->code->text.start };

	for (int i = 0; i < BUDGET_GENERATED && insn.next <= search->path.pc; i++) {
		if (insn.next == search->path.pc)
			return LEAVES;
		if (!fetch(search, &insn, insn.next) || insn.op == OP_CALL ||
		    insn.op == OP_INDIRECT)
			break;
	}
	return HAS_FRAME;
}

static void start(struct search *search, struct unwind_upcall_context *ctx,
		  const struct v8_code *code)
{
	/* The context numbers the first eight as DWARF does. */
	static const uint8_t dwarf[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	search->ctx = ctx;
	search->code = code;
	search->nr_pending = 0;
	search->nr_branches = 0;
	search->window_start = 0;
	search->path.pc = REG(ctx, IP);
	search->path.nr_stores = 0;
	for (size_t i = 0; i < X86_REGS; i++) {
		size_t reg = i < ARRAY_SIZE(dwarf) ? dwarf[i] : i;

		search->path.regs[i] = ctx->valid >> reg & 1 ? ctx->regs[reg] : 0;
	}
}

enum v8_frame_state v8_frame_state(struct unwind_upcall_context *ctx, const struct v8_code *code,
				   struct v8_frame *frame)
{
	bool generated = !v8_is_builtin(code);
	struct search search;
	enum outcome outcome;
	uint64_t sp;

	start(&search, ctx, code);
	if (code->role == ROLE_TRAMPOLINE)
		outcome = LEAVES;
	else if (code->role == ROLE_BASELINE)
		outcome = follow_baseline(&search);
	else
		outcome = follow(&search, generated ? BUDGET_GENERATED : BUDGET_BUILTIN);
	if (outcome != LEAVES)
		return outcome == HAS_FRAME || generated ? FRAME_BUILT : FRAME_UNKNOWN;

	frame->pc = pop(&search);
	/* While arguments move, the caller has no stack pointer to speak of. */
	sp = search.path.regs[X86_SP];
	frame->sp = sp > frame->sp && sp <= frame->bp ? sp : frame->sp + WORD;
	return FRAME_ABSENT;
}
