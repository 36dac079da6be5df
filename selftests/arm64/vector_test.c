// SPDX-License-Identifier: GPL-2.0
/* SVE and SME: their registers last through an upcall, and their frames are walked. */
#include <asm/hwcap.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#include "load.h"
#include "runtime_helpers.h"
#include "state.h"

#define MAX_VL		256
#define SVCR		"s3_3_c4_c2_2"
#define TPIDR2		"s3_3_c13_c0_5"
#define SVCR_SM_ZA	3

#define has_sve()	(getauxval(AT_HWCAP) & HWCAP_SVE)
#define has_sme()	(getauxval(AT_HWCAP2) & HWCAP2_SME)

struct scalable {
	__u8 z[32 * MAX_VL];
	__u8 p[16 * MAX_VL / 8];
	__u8 za[MAX_VL * MAX_VL];
	__u64 svcr;
};

/* Loads @in, causes each event but a system call, and stores @out. */
void hold_sve(const struct scalable *in, struct scalable *out);
/* The same in streaming mode, with ZA. */
void hold_sme(const struct scalable *in, struct scalable *out);
/* Calls @fn below a frame that holds one vector. */
void scalable_frame(void *fn);

_Static_assert(offsetof(struct scalable, za) == 0x2200, "the assembler has the layout");

asm(".arch_extension sve\n"
".arch_extension sme\n"
".macro each_z op, base\n"
"	.irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
"	\\op z\\n, [\\base, #\\n, mul vl]\n"
"	.endr\n"
"	add x9, \\base, #0x2000\n"
"	.irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
"	\\op p\\n, [x9, #\\n, mul vl]\n"
"	.endr\n"
".endm\n"
".macro each_row op, base\n"
"	add x9, \\base, #0x2000\n"
"	add x9, x9, #0x200\n"
"	rdsvl x10, #1\n"
"	mov w12, #0\n"
"1:	\\op za[w12, 0], [x9]\n"
"	add x9, x9, x10\n"
"	add w12, w12, #1\n"
"	cmp w12, w10\n"
"	b.ne 1b\n"
".endm\n"
".macro events\n"
"	mov x10, #50000\n"
"	adrp x9, trigger_page; str x10, [x9]\n"
"	adrp x9, fault_page; str x10, [x9]\n"
"1:	sub x10, x10, #1\n"
"	cbnz x10, 1b\n"
".endm\n"
".macro callee_saved op\n"
"	\\op d8, d9, [sp]; \\op d10, d11, [sp, #16]\n"
"	\\op d12, d13, [sp, #32]; \\op d14, d15, [sp, #48]\n"
".endm\n"
".macro begin\n"
"	.cfi_startproc\n"
"	sub sp, sp, #64\n"
"	.cfi_def_cfa_offset 64\n"
"	callee_saved stp\n"
".endm\n"
".macro finish\n"
"	callee_saved ldp\n"
"	add sp, sp, #64\n"
"	.cfi_def_cfa_offset 0\n"
"	ret\n"
"	.cfi_endproc\n"
".endm\n"
".pushsection .text\n"
"hold_sve: begin\n"
"	each_z ldr, x0\n"
"	events\n"
"	each_z str, x1\n"
"	finish\n"
"hold_sme: begin\n"
"	smstart\n"
"	each_z ldr, x0\n"
"	each_row ldr, x0\n"
"	events\n"
"	each_z str, x1\n"
"	each_row str, x1\n"
"	mrs x10, svcr\n"
"	add x9, x1, #0x12000\n"
"	str x10, [x9, #0x200]\n"
"	smstop\n"
"	finish\n"
"	.globl scalable_frame\n"
"scalable_frame: .cfi_startproc\n"
"	str x30, [sp, #-16]!\n"
"	.cfi_def_cfa_offset 16\n"
"	.cfi_offset x30, -16\n"
"	addvl sp, sp, #-1\n"
/* The CFA is sp + 16 + 8 * VG. */
"	.cfi_escape 0x0f, 8, 0x8f, 16, 0x92, 46, 0, 0x38, 0x1e, 0x22\n"
"	blr x0\n"
"	addvl sp, sp, #1\n"
"	.cfi_def_cfa sp, 16\n"
"	ldr x30, [sp], #16\n"
"	.cfi_def_cfa_offset 0\n"
"	.cfi_restore x30\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

static struct scalable in, out, junk;

static void check_z_and_p(size_t vl)
{
	CHECK(!memcmp(in.z, out.z, 32 * vl) && !memcmp(in.p, out.p, 2 * vl));
}

static void sve_round(void)
{
	size_t vl = prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK;

	memset(out.z, 0, sizeof(out.z));
	rearm_fault_page();
	hold_sve(&in, &out);
	check_z_and_p(vl);
}

static void sme_round(void)
{
	size_t vl = prctl(PR_SME_GET_VL) & PR_SME_VL_LEN_MASK;

	memset(&out, 0, sizeof(out));
	rearm_fault_page();
	write_sysreg(TPIDR2, &in);
	hold_sme(&in, &out);
	CHECK(read_sysreg(TPIDR2) == (__u64)&in && out.svcr == SVCR_SM_ZA);
	write_sysreg(TPIDR2, 0);
	check_z_and_p(vl);
	CHECK(!memcmp(in.za, out.za, vl * vl));
}

static int calls, unclean;

/* With an argument it uses SME too, and leaves streaming mode and ZA on. */
static int clobber(struct unwind_upcall_context *ctx)
{
	increment(calls);
	if (ctx->arg && (read_sysreg(SVCR) || read_sysreg(TPIDR2)))
		increment(unclean);

	asm volatile("each_z ldr, %0" : : "r" (&junk) : "x9");
	if (ctx->arg) {
		write_sysreg(TPIDR2, &junk);
		asm volatile("smstart; each_z ldr, %0; each_row ldr, %0"
			     : : "r" (&junk) : "x9", "x10", "x12", "cc");
	}
	return UNWIND_UPCALL_DECLINED;
}

/* Every other round has a callback. */
static void hold_under_load(void *round)
{
	fill_random(&in, sizeof(in));
	fill_random(&junk, sizeof(junk));
	while (another_round()) {
		int id = add_callback(clobber, (void *)(long)(round == sme_round));

		((void (*)(void))round)();
		provoke();
		CHECK(!upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, id));
		((void (*)(void))round)();
	}
	CHECK(calls && !unclean);
}

LOAD_FIXTURE();

TEST_F(load, sve_registers)
{
	if (!has_sve())
		SKIP(return, "needs SVE");
	EXPECT_EQ(0, run_under_load(variant->load, hold_under_load, sve_round));
}

TEST_F(load, streaming_mode_and_za)
{
	if (!has_sve() || !has_sme())
		SKIP(return, "needs SVE and SME");
	EXPECT_EQ(0, run_under_load(variant->load, hold_under_load, sme_round));
}

static void stream(void *unused)
{
	hold_sme(&in, &out);
	compiler_barrier();
}

TEST(walk_in_streaming_mode)
{
	struct sampler s;

	if (!has_sme())
		SKIP(return, "needs SME");
	ASSERT_EQ(0, start_triggered(&s));
	EXPECT_WHOLE(sample_call(&s, DEPTH, stream, NULL), DEPTH);
	EXPECT_EQ(SVCR_SM_ZA, out.svcr);
}

static void hold_plain_vectors(void *intact)
{
	*(bool *)intact = trigger_holding_vectors();
}

/* As memcpy() may. The thread's first SVE instruction traps to the kernel. */
TEST(callback_is_the_first_to_use_sve)
{
	struct sampler s;
	bool intact;

	if (!has_sve())
		SKIP(return, "needs SVE");
	ASSERT_LT(0, add_callback(clobber, NULL));
	ASSERT_EQ(0, start_triggered(&s));
	EXPECT_WHOLE(sample_call(&s, DEPTH, hold_plain_vectors, &intact), DEPTH);
	EXPECT_FALSE(has_gap(sampler_last(&s)));
	EXPECT_EQ(1, calls);
	EXPECT_TRUE(intact);
}

TEST(frame_whose_size_follows_the_vector_length)
{
	struct sampler s;

	if (!has_sve())
		SKIP(return, "needs SVE");
	ASSERT_EQ(0, start_triggered(&s));
	for (int vl = 16; vl <= MAX_VL; vl *= 2) {
		ASSERT_LT(0, prctl(PR_SVE_SET_VL, vl));
		EXPECT_WHOLE(sample_call(&s, DEPTH, scalable_frame, trigger), DEPTH);
	}
}

static void stop(void *unused)
{
	raw_syscall(SYS_tkill, raw_syscall(SYS_gettid), SIGSTOP);
	compiler_barrier();
}

static void stop_with_short_vectors(void *unused)
{
	CHECK(prctl(PR_SVE_SET_VL, 16) == 16);
	at_depth(DEPTH, scalable_frame, stop);
}

TEST(stand_in_knows_the_threads_vector_length)
{
	struct asked asked;
	pid_t pid;

	if (!has_sve())
		SKIP(return, "needs SVE");
	pid = spawn(stop_with_short_vectors, NULL);
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	ASSERT_EQ(0, ask_for_stack(&asked, pid));
	EXPECT_TRUE(asked.request.state & UNWIND_UPCALL_STACK_STOOD_IN);
	EXPECT_WHOLE(&asked.stack, DEPTH);
	kill(pid, SIGKILL);
}

TEST_HARNESS_MAIN
