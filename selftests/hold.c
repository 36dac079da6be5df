// SPDX-License-Identifier: GPL-2.0
/* Keeps an upcall in flight; see hold.h. */
#include "hold.h"

static int wait_for_release(struct unwind_upcall_context *ctx)
{
	struct hold *h = (void *)ctx->arg;

	if (ctx->event != UNWIND_UPCALL_EVENT_BEGIN || __builtin_thread_pointer() != h->tls)
		return UNWIND_UPCALL_DECLINED;
	increment(h->entered);
	while (!load(h->released))
		compiler_barrier();
	return UNWIND_UPCALL_DECLINED;
}

struct hold *hold_new(void)
{
	struct hold *h = map_shared(sizeof(*h));

	CHECK(h);
	h->body = trigger;
	h->runtime = add_callback(wait_for_release, h);
	CHECK(h->runtime > 0);
	return h;
}

static void victim(void *arg)
{
	struct hold *h = arg;

	h->tls = __builtin_thread_pointer();
	store(h->tid, raw_syscall(SYS_gettid));
	CHECK(await(load(h->go)));
	at_depth(HOLD_DEPTH, h->body, h->arg);
	store(h->resumed, true);
}

static void catch_victim(struct hold *h)
{
	struct perf_event_attr attr;

	attr_trigger(&attr);
	CHECK(await(load(h->tid)));
	CHECK(!sampler_open(&h->sampler, &attr, h->tid, -1));
	sampler_enable(&h->sampler);
	store(h->go, true);
	CHECK(await(load(h->entered)));
	CHECK(!load(h->resumed));
}

void hold_thread(struct hold *h)
{
	h->is_thread = true;
	h->thread = start_thread(victim, h);
	catch_victim(h);
}

void hold_child(struct hold *h)
{
	spawn(victim, h);
	catch_victim(h);
}

void hold_release(struct hold *h)
{
	store(h->released, true);
}

int hold_finish(struct hold *h)
{
	int status;

	hold_release(h);
	status = h->is_thread ? pthread_join(h->thread, NULL) : reap(h->tid);
	sampler_drain(&h->sampler);
	return status;
}
