// SPDX-License-Identifier: MIT
/*
 * Registers the callback, once, for the preload or for the agent. Any thread may try.
 *
 * The preload tells the JVM nothing. An agent would be seen: JAVA_TOOL_OPTIONS is
 * announced on standard error, and a JVM with a native agent refuses to write a
 * class archive. Once it has generated its interpreter, and before it runs any
 * Java code, the JVM creates its VM thread. So its pthread_create() comes here.
 */
#include <errno.h>
#include <pthread.h>

#include "hotspot.h"

/* In a JVMFlag's flags: who set it, or 0 if nobody did. */
#define FLAG_ORIGIN		0xf

enum state { UNSEEN, WAITING, CLAIMED };

static struct unwind_upcall_range code_cache;
/* Not imported: before glibc 2.34 it is in libpthread, which most programs do not load. */
static typeof(pthread_create) *real_create;

static uint64_t find_flag(const char *name)
{
	uint64_t flag = load_word(vm.flag_table);

	for (uint64_t i = load_word(vm.nr_flags); i; i--, flag += vm.JVMFlag_sizeof) {
		const char *text = (const char *)load_word(flag + vm.JVMFlag_name);

		if (text && !strcmp(text, name))
			return flag;
	}
	return 0;
}

/*
 * Turns DebugNonSafepoints on, unless the user chose, or a compiler's thread has
 * started. Returns whether it holds for all code: another agent may have set it late.
 */
static bool ask_for_scopes(void)
{
	uint64_t flag = find_flag("DebugNonSafepoints");
	bool *value;

	if (!flag)
		return false;
	value = (bool *)load_word(flag + vm.JVMFlag_addr);
	if (load_int(flag + vm.JVMFlag_flags) & FLAG_ORIGIN)
		return *value;
	if (load_int(vm.Threads_number_of_threads) > 1)
		return false;
	*value = true;
	return true;
}

static void start(const struct object *libjvm)
{
	if (!hotspot_read_code() || !adapter_open(&hotspot_adapter))
		return;
	vm.names = hotspot_adapter.names;
	vm.scopes_everywhere = ask_for_scopes();
	vm.stub_list = object_private_word(libjvm, "_ZN12StubCodeDesc5_listE");
	code_cache.start = vm.code_cache.start;
	code_cache.end = vm.code_cache.end;
	adapter_register(&hotspot_adapter, NULL, &code_cache);
}

void hotspot_try_start(uint64_t addr)
{
	static struct object libjvm;
	static enum state state;
	enum state was = __atomic_exchange_n(&state, CLAIMED, __ATOMIC_ACQUIRE);

	if (was == CLAIMED)
		return;
	if (was == UNSEEN && (!object_at(&libjvm, addr) || !hotspot_read_layout(&libjvm)))
		return;
	if (hotspot_has_code())
		start(&libjvm);
	else
		__atomic_store_n(&state, WAITING, __ATOMIC_RELEASE);
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *),
			 void *arg)
{
	int saved = errno;

	hotspot_try_start((uintptr_t)__builtin_return_address(0));
	errno = saved;
	return real_create(thread, attr, fn, arg);
}

static void notice(const struct object *object)
{
	real_create = (void *)object_any_function("pthread_create");
	if (!real_create || !object_redirect(object, "pthread_create", create_thread))
		adapter_refuse(&hotspot_adapter, "cannot follow the start of this JVM");
}

struct adapter hotspot_adapter = {
	.name		= "hotspot",
	.frames		= "java",
	.symbol		= "gHotSpotVMStructs",
	.symbol_type	= STT_OBJECT,
	.notice		= notice,
	.callback	= hotspot_callback,
};
LIST_ADAPTER(hotspot_adapter);
