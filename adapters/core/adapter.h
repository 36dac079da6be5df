/* SPDX-License-Identifier: MIT */
/*
 * What every adapter is, and how it starts. Not for callbacks.
 *
 * An adapter is a folder beside this one, which the core knows only by its
 * struct adapter. Whatever goes wrong in starting it, the program still runs.
 * docs/runtimes.md has the files that such a folder holds.
 */
#ifndef VUNWIND_ADAPTER_H
#define VUNWIND_ADAPTER_H

#include <vunwind.h>

#include "object.h"

/**
 * struct adapter - one runtime's adapter
 * @name: what its frames are called, in messages and in the name of @names' file
 * @symbol: an export by which the object that holds the runtime is known
 * @symbol_type: the STT_* type of that
 * @notice: is shown each object that has @symbol. The object is relocated, but
 *	may not have run its constructors, and may be shown twice. One call runs
 *	at a time.
 * @callback: its callback, or NULL if the runtime names its own frames
 * @names: its table of names, from adapter_open()
 */
struct adapter {
	const char *name;
	const char *symbol;
	int symbol_type;
	void (*notice)(const struct object *object);
	vunwind_callback *callback;
	struct vunwind_names *names;
};

/* Puts an adapter on the preload's list, which the linker gathers. */
#define LIST_ADAPTER(name) \
	static const struct adapter *const name##_entry \
		__attribute__((used, section("adapters"))) = &name

/* Tells the user why the runtime's frames will be missing. The program goes on. */
void adapter_refuse(const struct adapter *adapter, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/*
 * Opens the adapter's names unless they are open, or says why not and returns
 * false. On a kernel without upcalls it says nothing.
 */
bool adapter_open(struct adapter *adapter);

/* Registers the callback, and @range if there is one. Returns the id, or 0 after saying why. */
int adapter_register(const struct adapter *adapter, void *arg,
		     const struct unwind_upcall_range *range);

#endif /* VUNWIND_ADAPTER_H */
