// SPDX-License-Identifier: MIT
/*
 * Recognizes an object that is CPython, and registers the callback for it. It
 * sets no hook in CPython, so nothing of the adapter runs between samples. The
 * callback calls nothing in CPython either, so the program may unload it.
 */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

#include "python.h"

static uint64_t first_thread;

/* A host of plug-ins may load several. */
static struct python pythons[UNWIND_UPCALL_MAX_RUNTIMES];

static void refuse(const struct python *python, const char *(*get_version)(void))
{
	static const char *(*refused)(void);

	if (get_version != refused)
		python_refuse(python, get_version());
	refused = get_version;
}

static bool still_loaded(const struct python *python)
{
	struct object object;

	return object_at(&object, python->eval) &&
	       object_variable(&object, "_PyRuntime") == python->runtime &&
	       object_variable(&object, "Py_Version") == python->version_at &&
	       word_at((void *)python->version_at, 0) == python->version;
}

/* A free structure for @new, or NULL if there is none or it is registered already. */
static struct python *make_room(const struct python *new)
{
	struct python *room = NULL;

	for (struct python *old = pythons; old < pythons + ARRAY_SIZE(pythons); old++) {
		if (old->id && !still_loaded(old) && !vunwind_unregister(old->id))
			old->id = 0;
		if (old->id && old->runtime == new->runtime)
			return NULL;
		if (!old->id && !room)
			room = old;
	}
	if (!room)
		adapter_refuse(&python_adapter, "it has too many copies of Python");
	return room;
}

static void notice(const struct object *object)
{
	uint64_t get_version = object_export(object, "Py_GetVersion", STT_FUNC);
	struct python new = {}, *python;

	if (!get_version)
		return;
	if (!python_describe(&new, object)) {
		refuse(&new, (const char *(*)(void))get_version);
		return;
	}

	python = make_room(&new);
	if (!python || !adapter_open(&python_adapter))
		return;
	*python = new;
	python->names = python_adapter.names;
	python->first_thread = first_thread;
	python->id = adapter_register(&python_adapter, python, NULL);
}

struct adapter python_adapter = {
	.name		= "python",
	/* A loader's forwarding stubs have the functions, but not the types. */
	.symbol		= "PyCode_Type",
	.symbol_type	= STT_OBJECT,
	.notice		= notice,
	.callback	= python_callback,
};
LIST_ADAPTER(python_adapter);

/* Before any object is noticed. A library that comes later may come in another thread. */
__attribute__((constructor(101))) static void note_first_thread(void)
{
	if (syscall(SYS_gettid) == getpid())
		first_thread = (uintptr_t)__builtin_thread_pointer();
}
