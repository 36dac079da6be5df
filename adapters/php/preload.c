// SPDX-License-Identifier: MIT
/*
 * Under the preload PHP is described before it has loaded opcache, let alone made
 * room for the JIT. So opcache's mprotect() is watched, and the buffer gets a
 * registration of its own, which only steps out of it.
 */
#include <errno.h>
#include <sys/mman.h>

#include "php.h"

static int jit_callback(struct unwind_upcall_context *ctx)
{
	return ctx->event == UNWIND_UPCALL_EVENT_CODE ? php_leave_jit(ctx) : UNWIND_UPCALL_DECLINED;
}

/* PHP has one thread. A server that restarts in place makes a new buffer. */
static void register_jit(struct span protected)
{
	static struct unwind_upcall_range range;
	static struct php php;
	static int id;
	struct object object;

	if (!php_adapter.names || (id > 0 && range.start == protected.start &&
				   range.end == protected.end))
		return;
	if (php_find_jit().start != protected.start ||
	    !object_at(&object, object_any_function(php_adapter.symbol)) ||
	    (id > 0 && vunwind_unregister(id)))
		return;

	id = 0;
	php = (struct php) { .settings.names = php_adapter.names };
	range = (struct unwind_upcall_range) { .start = protected.start, .end = protected.end };
	if (php_find_code(&php, &object))
		id = vunwind_register(jit_callback, &php, &range, 1);
}

static int watch_mprotect(void *addr, size_t len, int protection)
{
	int result = mprotect(addr, len, protection), saved = errno;

	if (!result && protection & PROT_EXEC)
		register_jit((struct span) { (uintptr_t)addr, (uintptr_t)addr + len });
	errno = saved;
	return result;
}

static void notice(const struct object *object)
{
	if (php_adapter.names)
		object_redirect(object, "mprotect", watch_mprotect);
}

static struct adapter opcache_adapter = {
	.name		= "php",
	.symbol		= OPCACHE_SYMBOL,
	.symbol_type	= STT_FUNC,
	.notice		= notice,
};
LIST_ADAPTER(opcache_adapter);
