// SPDX-License-Identifier: MIT
/*
 * Learns from the code of V8's accessors what they would read. They cannot be called,
 * and an isolate's layout depends on the build. Each is a few moves in any build.
 */
#include "insn.h"
#include "node.h"

#define MAX_INSNS		16
/* An isolate has about 64 KB. */
#define MAX_ISOLATE_SIZE	(1 << 20)

static bool fetch(struct insn *insn, uint64_t pc)
{
	uint8_t bytes[INSN_WINDOW];

	return target_read(bytes, pc, sizeof(bytes)) && v8_decode(insn, bytes, pc);
}

static bool loads(const struct insn *insn)
{
	return insn->op == OP_LOAD && insn->memory;
}

/* Returns false for an instruction that no accessor has. */
static bool execute(const struct insn *insn, uint64_t *regs, uint64_t *source)
{
	uint64_t value = 0;

	switch (insn->op) {
	case OP_HINT:
	case OP_PUSH:
	case OP_POP:
		return true;
	case OP_STORE:
		if (!insn->memory)
			regs[insn->base] = regs[insn->reg];
		return !insn->memory;
	case OP_SET:
		value = insn->imm;
		break;
	case OP_LEA:
		value = insn_address(insn, regs);
		break;
	case OP_MOVSXD:
	case OP_LOAD:
		if (!insn->memory) {
			value = regs[insn->base];
			break;
		}
		*source = insn_address(insn, regs);
		if (insn->thread || !target_read(&value, *source, insn->wide ? 8 : 4))
			return false;
		break;
	default:
		return false;
	}
	regs[insn->reg] = insn->wide ? value : (uint32_t)value;
	return true;
}

uint64_t v8_evaluate(uint64_t function, uint64_t argument, uint64_t *source)
{
	uint64_t regs[X86_REGS] = { [X86_DI] = argument };
	struct insn insn = { .next = function };

	for (int i = 0; i < MAX_INSNS && fetch(&insn, insn.next); i++) {
		if (insn.op == OP_RET)
			return regs[X86_AX];
		if (!execute(&insn, regs, source))
			break;
	}
	return 0;
}

static bool find_isolate(struct v8 *v8, const struct object *object)
{
	v8->isolate_key = object_variable(object, "_ZN2v88internal7Isolate12isolate_key_E");
	if (v8->isolate_key)
		return object_any_function("gnu_get_libc_version");
	return tls_find(&v8->isolate, object, "_ZN2v87Isolate13TryGetCurrentEv");
}

/* It starts from the isolate's CodeRange, and then reads that one's bounds. */
static uint32_t find_code_range(uint64_t function)
{
	struct insn insn = { .next = function };
	uint32_t offset = 0;

	for (int i = 0; i < MAX_INSNS && fetch(&insn, insn.next); i++) {
		if (offset &&
		    (insn.disp == V8_CODE_RANGE_BOUNDS || insn.imm == V8_CODE_RANGE_BOUNDS))
			return offset;
		if (!offset && loads(&insn) && insn.base == X86_DI && insn.disp > 0 &&
		    insn.disp < MAX_ISOLATE_SIZE)
			offset = insn.disp;
	}
	return 0;
}

const char *v8_describe_isolate(struct v8 *v8, const struct object *object)
{
	if (!find_isolate(v8, object))
		return "a thread's isolate";
	v8->code_range = find_code_range(object_export(object, "_ZN2v87Isolate12GetCodeRangeEPPvPm",
						       STT_FUNC));
	return v8->code_range ? NULL : "an isolate's code";
}
