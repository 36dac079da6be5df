// SPDX-License-Identifier: GPL-2.0
/* A process lies to the kernel in each way open to it, and hurts only its own stacks. */
#include <setjmp.h>

#include "assembly.h"
#include "harness.h"
#include "load.h"
#include "vunwind_slot.h"

static __u64 random64(void)
{
	static __thread __u64 x = 0x9e3779b97f4a7c15;

	x ^= x << 13;
	x ^= x >> 7;
	x ^= x << 17;
	return x;
}

/* Half of these are the kind of value that a check may have missed. */
static __u64 awkward64(void)
{
	static const __u64 values[] = {
		0, 1, 2, 40, 48, 608, PAGE, 8000, 8001, 0xffff, 0x7fffffff, 0xffffffff, -1ULL,
		CONTEXT_DEFERRED, (__u64)PERF_CONTEXT_KERNEL, 0xffffffff81000000,
	};
	__u64 x = random64();

	return x & 1 ? x : values[(x >> 8) % ARRAY_SIZE(values)];
}

FIXTURE(hostile) {
	struct sampler s;
};

FIXTURE_SETUP(hostile)
{
	struct perf_event_attr attr;

	attr_trigger(&attr);
	attr.sample_max_stack = UNWIND_UPCALL_MAX_DEPTH;
	ASSERT_EQ(0, sampler_start(&self->s, &attr));
}

/* A record with a kernel address or a context marker counts as malformed. */
FIXTURE_TEARDOWN(hostile)
{
	EXPECT_DELIVERED(&self->s);
}

static struct claim {
	__u32 nr, status, filled;
	__u64 frame;
} claim;

static void *service_site;

static int lie(struct unwind_upcall_context *ctx)
{
	struct vunwind_slot *slot = slot_of(ctx);

	for (__u32 i = 0; i < claim.filled; i++)
		store(slot->frames[i], claim.frame);
	slot->max_frames = -1;
	slot->nr = claim.nr;
	slot->status = claim.status;
	call_site(service_site, -1, VUNWIND_SERVICE_DONE);
	return UNWIND_UPCALL_DECLINED;
}

#define STATUS(reason) (UNWIND_UPCALL_##reason << UNWIND_UPCALL_MISC_REASON_SHIFT)

static const struct stack *make_claim(struct sampler *s, struct claim c)
{
	claim = c;
	return sample_call(s, 2, trigger, NULL);
}

/* Finds the instruction at which the kernel takes a result. */
static bool start_lying(struct sampler *s)
{
	CHECK(add_callback(lie, NULL) > 0);
	for (int i = 0; (service_site = vdso_syscall_site(i)); i++)
		if (make_claim(s, (struct claim) { 1, STATUS(ROOT), 1, 0x1234 })->nr == 1)
			return true;
	return false;
}

TEST_F(hostile, absurd_counts_and_reasons)
{
	static const struct claim claims[] = {
		{ 0, STATUS(ROOT) },
		{ UNWIND_UPCALL_MAX_DEPTH, STATUS(ROOT) },	/* in pages never touched */
		{ UNWIND_UPCALL_MAX_DEPTH + 1, STATUS(ROOT), UNWIND_UPCALL_MAX_DEPTH },
		{ 0x10001, STATUS(ROOT) },
		{ 0x80000000, STATUS(ROOT) },
		{ -1, STATUS(ROOT) },
		{ 1, 0 },
		{ 1, STATUS(DENIED) },
		{ 1, -1 },
	};

	ASSERT_TRUE(start_lying(&self->s));
	for (size_t i = 0; i < ARRAY_SIZE(claims); i++) {
		EXPECT_CUT(make_claim(&self->s, claims[i]), FAULT);
		EXPECT_EQ(0, frame_index(sampler_last(&self->s), trigger));
	}
}

TEST_F(hostile, kernel_addresses_markers_and_flags)
{
	static const __u64 frames[] = {
		0xffffffff81000000, CONTEXT_DEFERRED, (__u64)PERF_CONTEXT_KERNEL, -1ULL,
	};
	const __u32 flags = UNWIND_UPCALL_MISC_GUESSED | UNWIND_UPCALL_MISC_GAP;

	ASSERT_TRUE(start_lying(&self->s));
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++) {
		struct claim c = { 1003, STATUS(ROOT) | ~UNWIND_UPCALL_MISC_REASON_MASK, 1003,
				   frames[i] };
		const struct stack *stack = make_claim(&self->s, c);

		EXPECT_EQ(1003, stack->nr);
		EXPECT_EQ(PERF_RECORD_MISC_USER | STATUS(ROOT) | flags, stack->misc);
	}
}

static __u32 misdeed;
static int signals;

static OPAQUE int overflow(int depth)
{
	char room[512];

	store(room[0], depth);
	return depth < 0 ? 0 : overflow(depth + 1) + load(room[0]);
}

#define NR_MISDEEDS (6 + NR_TRAPS)

static int misbehave(struct unwind_upcall_context *ctx)
{
	static char scratch[8];

	switch (misdeed) {
	case 0:
		raw_syscall(SYS_exit_group, 1);
		break;
	case 1:
		raw_syscall(SYS_rt_sigreturn);
		break;
	case 2:
		((void (*)(void))scratch)();
		break;
	case 3:
		store(*(char *)misbehave, 0);
		break;
	case 4:
		read_byte((void *)0xffffffff81000000);
		break;
	case 5:
		overflow(0);
		break;
	default:
		raise_trap(NR_MISDEEDS - 1 - misdeed);
	}
	return UNWIND_UPCALL_DECLINED;
}

static void count_signal(int sig)
{
	increment(signals);
}

TEST_F(hostile, callback_traps)
{
	for (int sig = 1; sig < SIGCHLD; sig++)
		signal(sig, count_signal);
	signal(SIGSYS, count_signal);
	ASSERT_LT(0, add_callback(misbehave, NULL));
	for (misdeed = 0; misdeed < NR_MISDEEDS; misdeed++) {
		const struct stack *stack = sample_call(&self->s, 3, trigger, NULL);

		/* Only the runtime's frames are missing. */
		EXPECT_TRUE((stack->misc & UNWIND_UPCALL_MISC_GAP) &&
			    frame_index(stack, from_root) > 3) {
			TH_LOG("misdeed %u", misdeed);
			stack_print(stack);
		}
	}
	EXPECT_EQ(0, signals);
}

/* A walk that was made to loop would run to the limit and back the process off. */
static void restart_walks_sometimes(unsigned int round)
{
	if (round % 64 == 63)
		CHECK(!upcall_prctl(UNWIND_UPCALL_OPT_OUT, 0));
}

static void scribble(void *unused)
{
	for (unsigned int round = 0;; round++) {
		struct unwind_upcall_info info = upcall_info();
		struct vunwind_slot *slot;

		for (int i = 0; info.area_addr && i < 8; i++) {
			__u64 slot_size = info.area_size / info.nr_slots;
			__u64 base = info.area_addr + random64() % 2 * slot_size;

			/* The top of the stack, the slot's head and frames, and the cache. */
			slot = (void *)(base + PAGE + UNWIND_UPCALL_MIN_STACK);
			store(((__u64 *)slot)[(long)(random64() % 256) - 128], awkward64());
			store(((__u64 *)slot)[random64() % ((VUNWIND_SLOT_SIZE +
						VUNWIND_DEFAULT_CACHE) / 8)], awkward64());
			store(slot->nr, awkward64());
		}
		spin(NULL);
		restart_walks_sometimes(round);
	}
}

LOAD_FIXTURE();

TEST_UNDER_LOAD(area_scribbled_on)
{
	start_thread(scribble, NULL);
	for (unsigned int round = 0; another_round(); round++) {
		provoke();
		restart_walks_sometimes(round);
	}
}

static sigjmp_buf escape;

static void leave(int sig)
{
	siglongjmp(escape, 1);
}

/* Outside an upcall a service is system call -1, and the vDSO is just code. */
static void enter_by_hand(void *entry)
{
	static char room[64 << 10];
	stack_t alt = { .ss_sp = room, .ss_size = sizeof(room) };
	struct sigaction sa = { .sa_handler = leave, .sa_flags = SA_ONSTACK };
	struct unwind_upcall_info before = upcall_info();
	struct vunwind_slot *slot = map_anon(1 << 20) + UNWIND_UPCALL_MIN_STACK;

	CHECK(!sigaltstack(&alt, NULL) && !sigaction(SIGSEGV, &sa, NULL));
	CHECK(!sigaction(SIGILL, &sa, NULL) && !sigaction(SIGTRAP, &sa, NULL));
	slot->regs[UPCALL_REG_PC] = (__u64)trigger;
	slot->regs[UPCALL_REG_SP] = (__u64)&sa;
	slot->generation = 1;
	slot->cache_size = VUNWIND_DEFAULT_CACHE;
	slot->max_frames = 100;
	if (!sigsetjmp(escape, 1))
		jump_with_stack(entry, slot);
	CHECK(slot->status && !slot->map.end);
	CHECK(upcall_info().completed == before.completed);
}

/* The entry is not exported. */
TEST_F(hostile, entered_by_hand)
{
	char *vdso;
	size_t size = find_mapping("[vdso]", &vdso);
	void *entry = memmem(vdso, size, ENTRY_CODE, sizeof(ENTRY_CODE) - 1);

	ASSERT_NE(NULL, entry);
	enter_by_hand(entry);
	EXPECT_EQ(0, sampler_drain(&self->s));
	EXPECT_WHOLE(sample_call(&self->s, 3, trigger, NULL), 3);
}

/* A runtime with a wild callback or wild ranges is accepted, and then used. */
TEST_F(hostile, random_prctls)
{
	__u32 *arg = map_anon(PAGE);
	int accepted = 0;

	for (int i = 0; i < 4000 || upcall_info().completed < 20; i++) {
		long op = random64() % (UNWIND_UPCALL_DETACH + 2), ret;

		memset(arg, 0, 64);
		arg[0] = random64() % 4 ? 48 : awkward64();
		for (int n = random64() % 5; n > 0; n--)
			arg[1 + random64() % 11] = awkward64();
		ret = upcall_prctl(op, random64() % 4 ? (__u64)arg : awkward64());
		accepted += ret >= 0;
		ASSERT_TRUE(ret >= 0 || ret == -EINVAL || ret == -E2BIG || ret == -EFAULT ||
			    ret == -ENOMEM || ret == -EEXIST || ret == -ERANGE ||
			    ret == -ENOSPC || ret == -ENOENT || ret == -ESRCH);
		if (op == UNWIND_UPCALL_ADD_RUNTIME && ret > 0) {
			upcall_prctl(UNWIND_UPCALL_OPT_OUT, 0);
			trigger(NULL);
			if (upcall_info().nr_runtimes > 3)
				upcall_prctl(UNWIND_UPCALL_REMOVE_RUNTIME, ret);
		}
	}
	sampler_drain(&self->s);
	EXPECT_LT(20, accepted);
}

TEST_HARNESS_MAIN
