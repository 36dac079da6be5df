// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/build-id.h"

/* As in tools/perf/util/mapped-file.c. */
#define STAND_IN_TAG	"kept"

const struct build_id foreign_build_id = { BUILD_ID_MAX, STAND_IN_TAG };

struct build_id build_id_from(const void *data, size_t size)
{
	struct build_id id = { .size = MIN(size, BUILD_ID_MAX) };

	memcpy(id.data, data, id.size);
	return id;
}

/* An old perf pads a short id with zeros, and does not give its size. */
bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && !memcmp(a->data, b->data, BUILD_ID_MAX);
}

const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		g_snprintf(text + 2 * i, 3, "%02x", id->data[i]);
	return text;
}

bool build_id_is_stand_in(const struct build_id *id)
{
	return id->size == BUILD_ID_MAX && !memcmp(id->data, STAND_IN_TAG, strlen(STAND_IN_TAG));
}

struct build_id build_id_of_running_kernel(void)
{
	g_autofree char *notes = NULL;
	Elf64_Nhdr note;
	size_t size = 0;

	g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL);
	for (size_t at = 0; at + sizeof(note) <= size;) {
		size_t name = at + sizeof(note), data;

		memcpy(&note, notes + at, sizeof(note));
		data = name + (note.n_namesz + 3UL) / 4 * 4;
		at = data + (note.n_descsz + 3UL) / 4 * 4;
		if (at <= size && note.n_type == NT_GNU_BUILD_ID && !strcmp(notes + name, "GNU"))
			return build_id_from(notes + data, note.n_descsz);
	}
	return (struct build_id){};
}

static char *configured_cache(void)
{
	g_autofree char *path = g_build_filename(g_get_home_dir(), ".perfconfig", NULL);
	g_autoptr(GKeyFile) config = g_key_file_new();

	if (!g_key_file_load_from_file(config, getenv("PERF_CONFIG") ?: path, 0, NULL))
		return NULL;
	return g_key_file_get_string(config, "buildid", "dir", NULL);
}

const char *build_id_cache(void)
{
	static const char *folder;

	if (!folder)
		folder = getenv("PERF_BUILDID_DIR");
	if (!folder || !*folder)
		folder = configured_cache() ?: g_build_filename(g_get_home_dir(), ".debug", NULL);
	return folder;
}

char *build_id_cached(const struct build_id *id, const char *file)
{
	char hex[BUILD_ID_TEXT] = "";

	build_id_text(id, hex);
	return g_strdup_printf("%s/.build-id/%.2s/%s/%s", build_id_cache(), hex, hex + 2, file);
}
