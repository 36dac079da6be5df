// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "recording/header.h"

#define MAX_EVENTS	65536
#define MAX_SECTION	(256 << 20)

static bool is_software(const struct event *event, u64 config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

bool event_is_clock(const struct event *event)
{
	return is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_switch(const struct event *event)
{
	return !event->attr.freq && event->attr.sample_period == 1 &&
	       (is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
		g_str_has_prefix(text_of(event->name), "sched:sched_switch"));
}

/* For a recording that has lost the names which perf gave. */
static GQuark default_name(const struct event *event)
{
	static const char *const software[] = {
		"cpu-clock", "task-clock", "page-faults", "context-switches",
	};
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < G_N_ELEMENTS(software))
		return name_of(software[attr->config]);
	if (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES)
		return name_of("cycles");
	return name_printf("event-%u", event->index + 1);
}

static void add_event(struct header *header, const void *attr, size_t size, struct cursor ids)
{
	struct event *event;

	if (size < PERF_ATTR_SIZE_VER0)
		fail("%s is damaged: an event's description is too short", header->name);
	if (header->events->len == MAX_EVENTS)
		fail("%s has more than %d events", header->name, MAX_EVENTS);

	event = g_new0(struct event, 1);
	memcpy(&event->attr, attr, MIN(size, sizeof(event->attr)));
	event->index = header->events->len;
	event->name = default_name(event);
	event->ids = g_array_new(false, false, sizeof(u64));
	g_ptr_array_add(header->events, event);
	while (ids.left >= sizeof(u64)) {
		u64 id = take_u64(&ids);

		g_array_append_val(event->ids, id);
		g_hash_table_insert(header->by_id, GSIZE_TO_POINTER(id), event);
	}
}

/* A feature's strings have their padded length in front. */
static const char *take_string(struct cursor *cursor)
{
	u32 size = take_u32(cursor);
	struct cursor string = { take(cursor, size, 1), size };

	return string.at ? peek_string(&string) : NULL;
}

static void read_event_names(struct header *header, struct cursor cursor)
{
	u32 nr = take_u32(&cursor), attr_size = take_u32(&cursor);

	for (u32 i = 0; i < MIN(nr, header->events->len); i++) {
		struct event *event = header->events->pdata[i];
		const char *name;
		u32 nr_ids;

		take(&cursor, attr_size, 1);
		nr_ids = take_u32(&cursor);
		name = take_string(&cursor);
		take(&cursor, nr_ids, sizeof(u64));
		if (name)
			event->name = name_of(name);
	}
}

static void read_build_ids(struct header *header, struct cursor cursor)
{
	struct build_id_record entry;

	while (cursor.left >= sizeof(entry)) {
		struct cursor path = {};
		struct build_id id;

		memcpy(&entry, take(&cursor, 1, sizeof(entry)), sizeof(entry));
		path.left = entry.header.size - sizeof(entry);
		path.at = take(&cursor, path.left, 1);
		if (!path.at || !peek_string(&path))
			return;
		id = build_id_from(entry.id, entry.header.misc & MISC_BUILD_ID_SIZE ? entry.size :
										      BUILD_ID_MAX);
		g_hash_table_insert(header->build_ids, g_strdup(path.at),
				    g_memdup2(&id, sizeof(id)));
	}
}

static void add_feature(struct header *header, u64 feature, struct cursor cursor)
{
	struct utsname system;

	if (feature >= NR_FEATURES)
		return;
	/* Only the table of build ids comes in pieces. */
	if (!header->features[feature])
		header->features[feature] = g_byte_array_new();
	else if (feature != FEATURE_BUILD_IDS || header->features[feature]->len > MAX_SECTION)
		return;
	g_byte_array_append(header->features[feature], cursor.at, cursor.left);

	switch (feature) {
	case FEATURE_BUILD_IDS:
		read_build_ids(header, cursor);
		break;
	case FEATURE_EVENTS:
		read_event_names(header, cursor);
		break;
	case FEATURE_OS_RELEASE:
		header->foreign = uname(&system) || g_strcmp0(take_string(&cursor), system.release);
		break;
	case FEATURE_TIMES:
		header->start = take_u64(&cursor);
		header->end = take_u64(&cursor);
		break;
	}
}

static void take_tracing_data(struct header *header, u32 size, struct stream *stream)
{
	g_autoptr(GByteArray) data = g_byte_array_new();

	stream_take(stream, size, size <= MAX_SECTION ? data : NULL);
	add_feature(header, FEATURE_TRACING_DATA, (struct cursor){ data->data, data->len });
}

void header_update(struct header *header, const struct perf_event_header *record,
		   struct stream *stream)
{
	struct cursor body = record_from(record, sizeof(*record)), copy = body;
	const void *attr;
	u64 number;

	switch (record->type) {
	case RECORD_ATTR:
		take_u32(&copy);
		number = take_u32(&copy);
		attr = take(&body, number, 1);
		if (attr)
			add_event(header, attr, number, body);
		break;
	case RECORD_FEATURE:
		number = take_u64(&body);
		add_feature(header, number, body);
		break;
	case RECORD_BUILD_ID:
		add_feature(header, FEATURE_BUILD_IDS, record_from(record, 0));
		break;
	case RECORD_TRACING_DATA:
		take_tracing_data(header, take_u32(&body), stream);
		break;
	case RECORD_AUXTRACE:
		stream_take(stream, take_u64(&body), NULL);
		break;
	}
	if (body.overrun)
		stream_give_up(stream, "is damaged");
}

/* Gives NULL unless all of it is in the file. */
static void *read_section(int fd, struct section section)
{
	struct stat st;
	void *bytes;

	if (fstat(fd, &st) || section.size > MIN((u64)st.st_size, MAX_SECTION))
		return NULL;
	bytes = g_malloc(section.size + 1);
	if (pread(fd, bytes, section.size, section.offset) == (ssize_t)section.size)
		return bytes;
	g_free(bytes);
	return NULL;
}

static void read_events(struct header *header, int fd, const struct file_header *file)
{
	g_autofree void *attrs = read_section(fd, file->attrs);
	struct cursor cursor = { attrs, file->attrs.size };
	u64 all_ids = 0;

	if (!attrs || file->attr_size < sizeof(struct section))
		fail("%s is cut short or damaged: its list of events is missing", header->name);

	while (cursor.left >= file->attr_size) {
		size_t size = file->attr_size - sizeof(struct section);
		const void *attr = take(&cursor, size, 1);
		g_autofree void *ids = NULL;
		struct section where;

		where.offset = take_u64(&cursor);
		where.size = take_u64(&cursor);
		ids = read_section(fd, where);
		all_ids += where.size;
		if (!ids || all_ids > MAX_SECTION)
			fail("%s is cut short or damaged: its events' ids are missing",
			     header->name);
		add_event(header, attr, size, (struct cursor){ ids, where.size });
	}
}

/* A table of them follows the records. */
static bool read_features(struct header *header, int fd, const struct file_header *file)
{
	u64 entry = file->data.offset + file->data.size;

	for (u32 feature = 0; feature < NR_FEATURES; feature++) {
		g_autofree void *bytes = NULL;
		struct section where;

		if (!(file->features[0] & 1ULL << feature))
			continue;
		if (pread(fd, &where, sizeof(where), entry) != sizeof(where))
			return false;
		entry += sizeof(where);
		bytes = read_section(fd, where);
		if (!bytes)
			return false;
		add_feature(header, feature, (struct cursor){ bytes, where.size });
	}
	return true;
}

static size_t read_fully(const char *name, int fd, void *into, size_t size)
{
	size_t done = 0;
	ssize_t got;

	while (done < size && (got = read(fd, into + done, size - done))) {
		if (got > 0)
			done += got;
		else if (errno != EINTR)
			fail_errno("cannot read %s", name);
	}
	return done;
}

static struct stream *read_file(struct header *header, int fd)
{
	struct file_header file;

	if (lseek(fd, 0, SEEK_CUR) < 0)
		fail("%s was recorded to a file, and cannot be read from a pipe", header->name);
	if (pread(fd, &file, sizeof(file), 0) != sizeof(file))
		fail("%s is cut short: it ends within its header", header->name);
	read_events(header, fd, &file);

	/* perf writes the size last. */
	if (!file.data.size)
		warnx("perf did not finish %s; some names may be missing", header->name);
	else if (!read_features(header, fd, &file))
		warnx("%s has lost its end; some names may be missing", header->name);
	if (lseek(fd, file.data.offset, SEEK_SET) < 0)
		fail("%s is damaged: its records cannot be found", header->name);
	return stream_new(header->name, fd, file.data.offset, file.data.size ?: UNTIL_END);
}

struct stream *header_read(struct header *header, const char *name, int fd)
{
	const size_t pipe_size = offsetof(struct file_header, attr_size);
	struct file_header file = {};
	size_t got = read_fully(name, fd, &file, pipe_size);

	*header = (struct header){
		.name = name,
		.events = g_ptr_array_new(),
		.by_id = g_hash_table_new(NULL, NULL),
		.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};

	if (!got)
		fail("%s is empty", name);
	if (!memcmp(file.magic, SWAPPED_MAGIC, sizeof(file.magic)))
		fail("%s was recorded on a big-endian machine, and cannot be read here", name);
	if (memcmp(file.magic, FILE_MAGIC, sizeof(file.magic)) != 0)
		fail("%s is not a perf recording", name);
	if (file.size == pipe_size)
		return stream_new(name, fd, pipe_size, UNTIL_END);
	return read_file(header, fd);
}
