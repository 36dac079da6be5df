// SPDX-License-Identifier: GPL-2.0
/*
 * What x86-64 machine code says of a return address, and the frames that are known
 * without a table. This is no disassembler: it knows a few sequences by their bytes.
 */
#include "../../../../lib/vdso/unwind/code.h"
#include "vunwind-insn.h"

/* Where a signal's ucontext has r8-r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip. */
#define UC_GREGS		40

/* Limits on a realigned frame. */
#define MIN_ALIGNMENT		32
#define MAX_ALIGNMENT		256
#define MAX_PUSHES		6

noinline u64 vunwind_peek_at_edge(const struct vunwind_code *code, u64 addr)
{
	u64 start = code->map.start, end = code->map.end, bytes = 0;
	unsigned int i;

	for (i = 0; i < 8; i++)
		if (addr + i >= start && addr + i < end)
			bytes |= (u64)vunwind_u8(addr + i) << (8 * i);
	return bytes;
}

u64 vunwind_peek(const struct vunwind_code *code, u64 addr)
{
	return peek(code, addr);
}

bool vunwind_is_restorer(const struct vunwind_code *code, u64 pc)
{
	u64 bytes = vunwind_peek(code, pc);

	if (starts(bytes, SYSCALL, 2))
		return starts(vunwind_peek(code, pc - 7), MOV_15_RAX, 7) ||
		       starts(vunwind_peek(code, pc - 5), MOV_15_EAX, 5);
	if (starts(bytes, MOV_15_RAX, 7))
		return starts(vunwind_peek(code, pc + 7), SYSCALL, 2);
	return starts(bytes, MOV_15_EAX | SYSCALL << 40, 7);
}

/* makecontext() returns to the first byte of glibc's __start_context(). */
bool vunwind_is_coroutine_start(const struct vunwind_code *code, u64 pc)
{
	u64 bytes = vunwind_peek(code, pc);

	if (starts(bytes, ENDBR64, 4))
		bytes = vunwind_peek(code, pc + 4);
	return starts(bytes, MOV_RBX_RSP | MOV_TOP_RDI << 24, 7);
}

/* This is asked of every new return address, so rule most of them out at once. */
static __always_inline bool may_be_planted(u32 bytes)
{
	return bytes == MOV_15_RAX || bytes == ENDBR64 || (u16)bytes == MOV_15_EAX ||
	       (bytes & 0xffffff) == MOV_RBX_RSP;
}

bool vunwind_is_planted(const struct vunwind_code *code, u64 ret)
{
	return may_be_planted(peek(code, ret)) &&
	       (vunwind_is_restorer(code, ret) || vunwind_is_coroutine_start(code, ret));
}

bool vunwind_is_thread_start(const struct vunwind_code *code, u64 ret)
{
	u64 bytes = vunwind_peek(code, ret - 1);

	/* A goroutine returns to the call between the two NOPs of goexit(). */
	if (starts(bytes, BYTES2(OP_NOP, OP_CALL), 2) && (u8)(bytes >> 48) == OP_NOP)
		return !starts(vunwind_peek(code, ret - 5), OP_CALL, 1);
	/* Go's clone() would exit with 111. */
	if (starts(vunwind_peek(code, ret - 3), CALL_R12 | MOV_111_EDI << 24, 8))
		return true;
	/* musl's clone() */
	return starts(vunwind_peek(code, ret - 6),
		      XOR_EBP_EBP | OP_POP_RDI << 16 | CALL_R9 << 24, 6);
}

/* The length of "call *operand" without prefixes, or 0 for other @bytes. */
static unsigned int indirect_call_length(u64 bytes)
{
	if ((u8)bytes != OP_GROUP5 || (bytes >> 11 & 7) != 2)
		return 0;
	return 1 + operand_length(bytes >> 8);
}

bool vunwind_follows_call(const struct vunwind_code *code, u64 ret, u64 *target)
{
	u64 bytes = vunwind_peek(code, ret - 8);
	unsigned int len;

	*target = 0;
	if ((u8)(bytes >> 24) == OP_CALL) {
		*target = ret + (s32)(bytes >> 32);
		return true;
	}
	for (len = 2; len < 8; len++)
		if (indirect_call_length(bytes >> (64 - 8 * len)) == len)
			return true;
	return false;
}

static noinline bool is_ordinary_return(const struct vunwind_code *code, u64 ret)
{
	u64 target;

	return !(code->map.flags & VUNWIND_MAP_READ) ||
	       (vunwind_follows_call(code, ret, &target) && !vunwind_is_planted(code, ret));
}

/* Direct, through a register, or through memory at a register plus one byte or four. */
static __always_inline bool is_usual_call(u64 ret)
{
	return vunwind_u8(ret - 5) == OP_CALL || (vunwind_u16(ret - 2) & 0xf8ff) == 0xd0ff ||
	       (vunwind_u16(ret - 3) & 0xf8ff) == 0x50ff ||
	       (vunwind_u16(ret - 6) & 0xf8ff) == 0x90ff;
}

bool vunwind_is_ordinary_return(const struct vunwind_code *code, u64 ret)
{
	if (likely((code->map.flags & VUNWIND_MAP_READ) && ret - 6 >= code->map.start &&
		   ret + 4 <= code->map.end && is_usual_call(ret) &&
		   !may_be_planted(vunwind_u32(ret))))
		return true;
	return is_ordinary_return(code, ret);
}

int vunwind_from_signal(struct vunwind_walk *walk, struct vunwind_frame *frame, u64 *cfa)
{
	static const u8 order[VUNWIND_NR_REGS] = {
		8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16,
	};
	u64 gregs = frame->regs[VUNWIND_SP] + UC_GREGS;
	unsigned int i;

	if (!vunwind_readable(walk, gregs, sizeof(frame->regs)))
		return UNWIND_UPCALL_BAD_STACK;
	for (i = 0; i < VUNWIND_NR_REGS; i++)
		frame->regs[order[i]] = vunwind_u64(gregs + 8ULL * i);
	frame->valid = VUNWIND_ALL_REGS;
	frame->exact = true;
	frame->guessed = 0;
	*cfa = frame->regs[VUNWIND_SP];
	return 0;
}

/*
 * Having realigned the stack, gcc pushes a copy of the return address, then rbp, and soon
 * after that the CFA. gas writes no SFrame for such a function before version 3. In a
 * recursion the next record has that return address too, so the CFA must lie below it.
 */
u64 vunwind_cfa_by_record(struct vunwind_walk *walk, u64 sp, u64 fp, u64 ret)
{
	u64 at, cfa, original, above = vunwind_u64(fp);

	if ((fp + 16) % MIN_ALIGNMENT)
		return fp + 16;
	for (at = fp - 8; at >= sp && fp - at <= MAX_PUSHES * 8ULL; at -= 8)
		if (vunwind_read_word(walk, at, &cfa) && cfa - (fp + 24) < MAX_ALIGNMENT &&
		    (above <= fp || cfa <= above) &&
		    vunwind_read_word(walk, cfa - 8, &original) && original == ret)
			return cfa;
	return fp + 16;
}
