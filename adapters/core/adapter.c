// SPDX-License-Identifier: MIT
/* Starting an adapter from inside the process. Whatever goes wrong, the program still runs. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapter.h"

/**
 * struct runtime_copy - one copy of a runtime; a host of plug-ins may load several
 * @next: the adapter's next
 * @key: its adapter_key()
 * @symbol: an address in its object
 * @fingerprint: that object's
 * @id: its registration, or 0 if it was refused
 * @settings: the start of the adapter's structure
 */
struct runtime_copy {
	struct runtime_copy *next;
	uint64_t key;
	uint64_t symbol;
	uint64_t fingerprint;
	int id;
	struct settings settings;
};

void adapter_refuse(const struct adapter *adapter, const char *format, ...)
{
	char cause[512];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	fprintf(stderr, "vunwind: no %s frames in this process: %s\n", adapter_frames(adapter), cause);
}

static void refuse_names(const struct adapter *adapter, int err)
{
	const char *folder = getenv("VUNWIND_DIR");

	if (err == -EINVAL)
		adapter_refuse(adapter, "VUNWIND_MAX_NAMES is not a number from 1 to 16777216");
	else
		adapter_refuse(adapter,
			       "cannot make a names file in %s: %s (VUNWIND_DIR must be a writable folder on a mount that allows exec)",
			       folder && *folder ? folder : "/tmp", strerror(-err));
}

/* Says why it fails, unless this kernel makes no upcalls. */
static bool open_names(struct adapter *adapter)
{
	int err = vunwind_probe();

	if (err) {
		if (err != -ENOSYS)
			adapter_refuse(adapter, "cannot query the kernel: %s", strerror(-err));
		return false;
	}

	err = adapter->names ? 0 : vunwind_names_open(&adapter->names, adapter_frames(adapter), 0, 0);
	if (err)
		refuse_names(adapter, err);
	return !err;
}

static bool still_loaded(const struct runtime_copy *copy)
{
	struct object object;

	return object_at(&object, copy->symbol) && object_fingerprint(&object) == copy->fingerprint;
}

static void drop_unloaded(struct adapter *adapter)
{
	struct runtime_copy **link = &adapter->copies;

	while (*link) {
		struct runtime_copy *copy = *link;

		if (still_loaded(copy) || (copy->id && vunwind_unregister(copy->id))) {
			link = &copy->next;
		} else {
			*link = copy->next;
			free(copy);
		}
	}
}

/* Returns the id, or 0. */
static int register_copy(struct adapter *adapter, struct settings *settings)
{
	int id;

	if (!open_names(adapter))
		return 0;
	settings->names = adapter->names;
	id = vunwind_register(adapter->callback, settings, settings->ranges, settings->nr_ranges);
	if (id > 0)
		return id;
	adapter_refuse(adapter, "cannot register with the kernel: %s", strerror(-id));
	return 0;
}

static enum verdict start(struct adapter *adapter, const struct object *object)
{
	uint64_t key = adapter_key(adapter, object);
	struct runtime_copy *copy;
	enum verdict verdict;

	if (!key)
		return ABSENT;
	drop_unloaded(adapter);
	for (copy = adapter->copies; copy; copy = copy->next) {
		if (copy->key == key)
			return copy->id ? DESCRIBED : REFUSED;
	}

	copy = calloc(1, offsetof(struct runtime_copy, settings) + adapter->size);
	if (!copy) {
		adapter_refuse(adapter, "%s", strerror(ENOMEM));
		return REFUSED;
	}
	verdict = adapter->describe(&copy->settings, object);
	if (verdict == NOT_READY || verdict == ABSENT) {
		free(copy);
		return verdict;
	}
	copy->key = key;
	copy->symbol = object_export(object, adapter->symbol, adapter->symbol_type);
	copy->fingerprint = object_fingerprint(object);
	copy->id = verdict == DESCRIBED ? register_copy(adapter, &copy->settings) : 0;
	copy->next = adapter->copies;
	adapter->copies = copy;
	return copy->id ? DESCRIBED : REFUSED;
}

enum verdict adapter_start(struct adapter *adapter, const struct object *object)
{
	enum verdict verdict;
	int saved = errno;

	/* No thread waits: it may hold the dynamic linker's lock, which the other one needs. */
	if (__atomic_exchange_n(&adapter->busy, true, __ATOMIC_ACQUIRE))
		return NOT_READY;
	verdict = start(adapter, object);
	__atomic_store_n(&adapter->busy, false, __ATOMIC_RELEASE);
	errno = saved;
	return verdict;
}
