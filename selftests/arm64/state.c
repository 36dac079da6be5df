// SPDX-License-Identifier: GPL-2.0
/* All that a thread keeps in registers, but SVE's and SME's; see state.h. */
#include <errno.h>
#include <string.h>

#include "assembly.h"
#include "load.h"
#include "state.h"

#define NZCV		0xf0000000
#define FPSR_FLAGS	0x0800009f

#define EACH_VECTOR(insn)							\
	".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,"	\
	"24,25,26,27,28,29,30,31\n" insn "\n.endr\n"

#define ALL_VECTORS								\
	"v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10",	\
	"v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20",	\
	"v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31"

struct registers {
	_Alignas(16) __u64 x[31];
	__u64 sp;
	__u64 v[32][2];
	__u64 nzcv, fpcr, fpsr;
};

/* What run_probe() loads, what it finds afterwards, and its caller's. */
struct registers probed[3];

_Static_assert(sizeof(struct registers) == 800, "run_probe() has the layout");

/*
 * Causes each kind of event. x28 points at probed[], x27 and x26 at the pages to
 * write, and x8 and x0 ask for nanosleep(). x0 is loaded again once the system
 * call and the loop are done with it.
 */
asm(".macro each_general op, at\n"
"	.irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,29,30\n"
"	\\op x\\n, [x28, #\\at + 8 * \\n]\n"
"	.endr\n"
".endm\n"
".macro store_all at\n"
"	each_general str, \\at\n"
"	mov x0, sp\n"
"	str x0, [x28, #\\at + 248]\n"
	EACH_VECTOR("str q\\n, [x28, #\\at + 256 + 16 * \\n]")
"	mrs x0, nzcv; str x0, [x28, #\\at + 768]\n"
"	mrs x0, fpcr; str x0, [x28, #\\at + 776]\n"
"	mrs x0, fpsr; str x0, [x28, #\\at + 784]\n"
".endm\n"
".macro load_all at\n"
"	ldr x0, [x28, #\\at + 248]\n"
"	mov sp, x0\n"
	EACH_VECTOR("ldr q\\n, [x28, #\\at + 256 + 16 * \\n]")
"	ldr x0, [x28, #\\at + 768]; msr nzcv, x0\n"
"	ldr x0, [x28, #\\at + 776]; msr fpcr, x0\n"
"	ldr x0, [x28, #\\at + 784]; msr fpsr, x0\n"
"	each_general ldr, \\at\n"
".endm\n"
".pushsection .text\n"
"run_probe: .cfi_startproc\n"
"	mov x9, x28\n"
"	adrp x28, probed\n"
"	add x28, x28, :lo12:probed\n"
"	store_all 1600\n"
"	load_all 0\n"
"	svc #0\n"
"	mov x0, #50000\n"
"1:	sub x0, x0, #1\n"
"	cbnz x0, 1b\n"
"	ldr x0, [x28]\n"
"	str x0, [x27]\n"
"	str x0, [x26]\n"
"	store_all 800\n"
"	load_all 1600\n"
"	mov x28, x9\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

void probe_prepare(void)
{
	fill_random(probed[0].v, sizeof(probed[0].v));
	probed[0].fpcr = ODD_FP_CONTROL;
}

void probe_with_sp(__u64 sp)
{
	static const struct timespec moment = { .tv_nsec = 200000 };
	struct registers *in = &probed[0];

	fill_random(in->x, sizeof(in->x));
	in->nzcv = in->x[0] & NZCV;
	in->fpsr = in->x[0] & FPSR_FLAGS;
	in->sp = sp;
	in->x[0] = (__u64)&moment;
	in->x[8] = SYS_nanosleep;
	in->x[26] = (__u64)fault_page;
	in->x[27] = (__u64)trigger_page;
	/* It is not stored, but all the others are through it. */
	in->x[28] = 0;
	rearm_fault_page();
	errno = EDOM;
	run_probe();
	CHECK(errno == EDOM);
	CHECK(!memcmp(in, &probed[1], offsetof(struct registers, fpsr) + sizeof(in->fpsr)));
}

static __u64 thread_pointer;

void vandal_prepare(void)
{
	thread_pointer = read_sysreg("tpidr_el0");
}

void vandalize(bool trap)
{
	clobber_vectors();
	write_sysreg("tpidr_el0", 0x1000);
	if (trap)
		illegal_instruction();
}

void vandal_check(void)
{
	CHECK(read_sysreg("tpidr_el0") == thread_pointer);
}

bool has_vectors(void)
{
	return true;
}

/* Not even those that a function must keep are put back. */
void clobber_vectors(void)
{
	asm volatile(EACH_VECTOR("movi v\\n\\().16b, #0x5a"));
	write_sysreg("fpcr", 0x00400000);
	write_sysreg("fpsr", FPSR_FLAGS);
}

bool trigger_holding_vectors(void)
{
	__u64 before[32][2], after[32][2] = {};

	fill_random(before, sizeof(before));
	set_fp_control(ODD_FP_CONTROL);
	write_sysreg("fpsr", 0);
	asm volatile(EACH_VECTOR("ldr q\\n, [%0, #16 * \\n]")
		     "str %0, [%2]\n"
		     EACH_VECTOR("str q\\n, [%1, #16 * \\n]")
		     : : "r" (before), "r" (after), "r" (trigger_page) : ALL_VECTORS, "memory");
	return fp_control() == ODD_FP_CONTROL && !read_sysreg("fpsr") &&
	       !memcmp(before, after, sizeof(after));
}
