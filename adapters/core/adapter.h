/* SPDX-License-Identifier: MIT */
/*
 * What every adapter is. Only struct settings is for callbacks.
 *
 * An adapter is a folder beside this one, which the core knows only by its
 * struct adapter. It exists once, and serves both the preload, which runs in the
 * process, and "vunwind attach", which does not. docs/adapters.md has the files
 * that such a folder holds.
 */
#ifndef VUNWIND_ADAPTER_H
#define VUNWIND_ADAPTER_H

#include <vunwind.h>

#include "object.h"
#include "target.h"

#define SETTINGS_MAX_RANGES	4

/**
 * struct settings - the first member of each runtime's own structure
 * @names: the table of names, which the core sets after describe()
 * @ranges: the runtime's generated code, sorted
 * @nr_ranges: how many there are
 * @version: for people, as "CPython 3.13.1"
 *
 * That structure is the callback's argument and all that the callback knows. It
 * is plain data, with no pointer to itself or to the adapter, since it may be
 * copied into another process. It is constant once it is registered.
 */
struct settings {
	struct vunwind_names *names;
	struct unwind_upcall_range ranges[SETTINGS_MAX_RANGES];
	uint32_t nr_ranges;
	char version[64];
};

enum verdict {
	DESCRIBED,
	/* The runtime has yet to start. */
	NOT_READY,
	/* After one line by adapter_refuse(). */
	REFUSED,
	/* The object has the symbol but not the runtime, as a program with a copy of it does. */
	ABSENT,
};

/**
 * struct adapter - one runtime's adapter
 * @name: its folder and its image, in letters only
 * @frames: what messages and the names file call its frames, if not @name
 * @symbol: by which the object that holds the runtime is known
 * @symbol_type: the STT_* type of that
 * @size: that of its structure, which starts with a struct settings
 * @describe: fills in that structure, which is zeroed. It reads only through
 *	target.h and object.h. In the preload the object is relocated, but may not
 *	have run its constructors. Otherwise the process is running, and is hostile.
 * @notice: optional, and for the preload only, which then calls it in place of
 *	adapter_start(). It may be shown an object twice, one call at a time.
 *	It is in the folder's preload.c, and is declared PRELOAD_ONLY.
 * @callback: NAME_callback, which is also the entry point of the image
 * @names: the preload's: the table that all copies of the runtime share
 * @copies: the preload's: those that it has met
 * @busy: the preload's: adapter_start() is running
 */
struct adapter {
	const char *name;
	const char *frames;
	const char *symbol;
	int symbol_type;
	size_t size;
	enum verdict (*describe)(struct settings *settings, const struct object *object);
	void (*notice)(const struct object *object);
	vunwind_callback *callback;

	struct vunwind_names *names;
	struct runtime_copy *copies;
	bool busy;
};

/* For what a folder's preload.c defines. In the tool, its address is NULL. */
#define PRELOAD_ONLY	__attribute__((weak, visibility("hidden")))

/* Puts an adapter on the list, which the linker gathers. */
#define LIST_ADAPTER(name) \
	static struct adapter *const name##_entry __attribute__((used, section("adapters"))) = &name

#pragma GCC visibility push(hidden)
extern struct adapter *const __start_adapters[], *const __stop_adapters[];
#pragma GCC visibility pop

#define for_each_adapter(each) \
	for (struct adapter *const *each = __start_adapters; each < __stop_adapters; each++)

static inline const char *adapter_frames(const struct adapter *adapter)
{
	return adapter->frames ?: adapter->name;
}

/* What tells copies of a runtime apart: where @object's code finds the symbol. 0 if it has none. */
static inline uint64_t adapter_key(const struct adapter *adapter, const struct object *object)
{
	uint64_t addr = object_export(object, adapter->symbol, adapter->symbol_type);

	if (addr && adapter->symbol_type == STT_OBJECT)
		return object_variable(object, adapter->symbol);
	return addr;
}

/* Tells the user why the runtime's frames will be missing. The program goes on. */
void adapter_refuse(const struct adapter *adapter, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/*
 * For the preload and agents, in any thread. Describes the runtime in @object and
 * registers the callback, unless that is done or was refused. NOT_READY, which is
 * also the answer while another thread is at it, asks for another call later.
 */
enum verdict adapter_start(struct adapter *adapter, const struct object *object);

#endif /* VUNWIND_ADAPTER_H */
