// SPDX-License-Identifier: GPL-2.0
/*
 * perf drains the CPUs' buffers in turn, and marks the end of each round. A
 * record can be older than those of its own round and the last, but of no
 * earlier one. So two rounds are held, however long the recording is.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "recording/recording.h"

/* Where there are no rounds, the older half goes on when this many bytes are held. */
#define MAX_HELD	(256 << 20)

struct input {
	struct stream *stream;
	u64 time;
};

struct recording {
	struct header header;
	GArray *inputs;
	bool has_rounds;
	/* Those from @next up to @ready are sorted, and can be handed out. */
	GPtrArray *queue;
	u32 next, ready;
	size_t held;
	u64 latest, latest_last_round;
	u64 skipped;
};

static struct record *queued(const struct recording *recording, u32 index)
{
	return recording->queue->pdata[index];
}

static size_t size_of(const struct perf_event_header *header)
{
	return offsetof(struct record, header) + header->size;
}

static int by_time(const void *left, const void *right)
{
	const struct record *a = *(struct record *const *)left, *b = *(struct record *const *)right;

	return (a->stamp.time > b->stamp.time) - (a->stamp.time < b->stamp.time);
}

/* The sort is stable, which keeps records without a time in their order. */
static void release(struct recording *recording, u64 until)
{
	g_ptr_array_sort(recording->queue, by_time);
	while (recording->ready < recording->queue->len &&
	       queued(recording, recording->ready)->stamp.time <= until)
		recording->ready++;
}

static void enqueue(struct recording *recording, struct input *input,
		    const struct perf_event_header *header)
{
	struct record *record;
	struct stamp stamp;

	if (!recording->header.events->len || !read_stamp(&recording->header, header, &stamp)) {
		recording_skip(recording);
		return;
	}
	record = g_malloc(size_of(header));
	record->stamp = stamp;
	memcpy((void *)record + offsetof(struct record, header), header, header->size);
	g_ptr_array_add(recording->queue, record);

	input->time = stamp.time;
	recording->latest = MAX(recording->latest, stamp.time);
	recording->held += size_of(header);
	if (recording->held > MAX_HELD) {
		g_ptr_array_sort(recording->queue, by_time);
		recording->ready = (recording->queue->len + 1) / 2;
	}
}

/* Reads a record from the input that is furthest behind. */
static void read_one(struct recording *recording)
{
	struct input *inputs = (struct input *)recording->inputs->data;
	const struct perf_event_header *header;
	u32 at = 0;

	for (u32 i = 1; i < recording->inputs->len; i++) {
		if (inputs[i].time < inputs[at].time)
			at = i;
	}

	header = stream_next(inputs[at].stream);
	if (!header) {
		stream_free(inputs[at].stream);
		g_array_remove_index(recording->inputs, at);
		if (!recording->inputs->len)
			release(recording, G_MAXUINT64);
	} else if (header->type < RECORD_ATTR) {
		enqueue(recording, &inputs[at], header);
	} else if (header->type != RECORD_ROUND) {
		header_update(&recording->header, header, inputs[at].stream);
	} else if (recording->has_rounds) {
		release(recording, recording->latest_last_round);
		recording->latest_last_round = recording->latest;
	}
}

struct record *recording_next(struct recording *recording)
{
	struct record *record;

	if (recording->next == recording->ready) {
		g_ptr_array_remove_range(recording->queue, 0, recording->ready);
		recording->next = 0;
		recording->ready = 0;
		while (!recording->ready && recording->inputs->len)
			read_one(recording);
		if (!recording->ready)
			return NULL;
	}
	record = queued(recording, recording->next++);
	recording->held -= size_of(&record->header);
	return record;
}

static void add_input(struct recording *recording, struct stream *stream)
{
	g_array_append_vals(recording->inputs, &(struct input){ stream }, 1);
}

static int open_main_file(const char *path, bool folder)
{
	g_autofree char *inner = g_build_filename(path, "data", NULL);
	int fd;

	if (!strcmp(path, "-"))
		return STDIN_FILENO;
	fd = open(folder ? inner : path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	if (errno != ENOENT)
		fail_errno("cannot read %s", path);
	fail(folder ? "%s is a folder, and not a perf recording" : "%s does not exist", path);
}

static void add_threads_files(struct recording *recording, const char *folder)
{
	for (unsigned int i = 0;; i++) {
		g_autofree char *path = g_strdup_printf("%s/data.%u", folder, i);
		int fd = open(path, O_RDONLY | O_CLOEXEC);

		if (fd < 0 && errno == ENOENT)
			return;
		if (fd < 0)
			fail_errno("cannot read %s", path);
		add_input(recording, stream_new(g_intern_string(path), fd, 0, UNTIL_END));
	}
}

struct recording *recording_open(const char *path)
{
	struct recording *recording = g_new0(struct recording, 1);
	bool piped = !strcmp(path, "-");
	bool folder = !piped && g_file_test(path, G_FILE_TEST_IS_DIR);

	recording->inputs = g_array_new(false, false, sizeof(struct input));
	recording->queue = g_ptr_array_new();
	add_input(recording, header_read(&recording->header, piped ? "the standard input" : path,
					 open_main_file(path, folder)));
	if (folder && recording->header.features[FEATURE_FOLDER])
		add_threads_files(recording, path);
	recording->has_rounds = recording->inputs->len == 1;

	/* A pipe has described its events by the time of the kernel's first record. */
	while (!recording->queue->len && recording->inputs->len)
		read_one(recording);
	return recording;
}

struct header *recording_header(struct recording *recording)
{
	return &recording->header;
}

void recording_skip(struct recording *recording)
{
	recording->skipped++;
}

/* The header stays: its events are still in use. */
void recording_close(struct recording *recording)
{
	if (recording->skipped)
		warnx("%s is damaged: %llu of its records make no sense, and are left out",
		      recording->header.name, recording->skipped);
	g_ptr_array_unref(g_steal_pointer(&recording->queue));
}
