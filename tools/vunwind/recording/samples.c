// SPDX-License-Identifier: GPL-2.0
/*
 * A sample can lack two things: the user frames that answer its cookie and, if
 * it is of a context switch, the time at which its thread ran again. They come
 * in either order, and the frames may come however late.
 */
#include "recording/copied-stack.h"
#include "recording/samples.h"

/* Beyond this, the oldest sample goes on without its frames. Only lost records get there. */
#define MAX_HELD_BYTES	(32 << 20)

struct held {
	struct sample sample;
	/* In session.held, by age. */
	GList by_age;
	/* While it lacks frames: in session.unanswered, and in its cookie's queue. */
	GList by_need, by_cookie;
	struct request *request;
	bool lacks_end;
	/* What sample.user points to, if not into a record of its own. */
	void *frames;
};

struct request {
	u64 cookie;
	u32 tid;
	GQueue samples;
};

struct session {
	struct recording *recording;
	struct header *header;
	struct reader *reader;
	struct tasks tasks;
	GQueue held, unanswered;
	size_t unanswered_bytes;
	GHashTable *requests;
	/* The last count of each member of a group, by id. */
	GHashTable *counts;
	/* A thread that ran would have left a trace, and every known thread was recorded. */
	bool silence_is_sleep;
	u64 last_loss;
};

static guint hash_request(const void *key)
{
	const struct request *request = key;

	return (request->cookie ^ request->cookie >> 32) * 31 + request->tid;
}

static gboolean same_request(const void *left, const void *right)
{
	const struct request *a = left, *b = right;

	return a->cookie == b->cookie && a->tid == b->tid;
}

/* A group's leader samples for all, and each member counts for how far it has gone. */
static void deliver_members(struct session *session, struct sample sample)
{
	for (u32 i = 0; i < sample.fields.nr_members; i++) {
		const u64 *member = sample.fields.members + i * sample.fields.stride;
		void *id = GSIZE_TO_POINTER(member[1]);
		u64 last = GPOINTER_TO_SIZE(g_hash_table_lookup(session->counts, id));

		sample.stamp.event = event_by_id(session->header, member[1]);
		if (!sample.stamp.event || member[0] <= last)
			continue;
		g_hash_table_insert(session->counts, id, GSIZE_TO_POINTER(member[0]));
		sample.weight = member[0] - last;
		session->reader->sample(session->reader, &sample);
		sample.record = NULL;
	}
}

static void deliver_if_complete(struct session *session, struct held *held)
{
	if (held->request || held->lacks_end)
		return;

	if (held->sample.fields.members)
		deliver_members(session, held->sample);
	else
		session->reader->sample(session->reader, &held->sample);
	g_queue_unlink(&session->held, &held->by_age);
	process_put(held->sample.process);
	space_put(held->sample.space);
	g_free(held->sample.record);
	g_free(held->frames);
	g_free(held);
}

static struct held *hold(struct session *session, struct task *task, const struct stamp *stamp)
{
	struct held *held = g_new(struct held, 1);

	*held = (struct held){
		.sample = {
			.stamp = *stamp,
			.thread_name = task->name,
			.process_name = task->process->name,
			.process = process_get(task->process),
			.space = space_get(task->process->space),
			.kernel_object = session->tasks.kernel,
		},
		.by_age.data = held,
		.by_need.data = held,
		.by_cookie.data = held,
	};
	g_queue_push_tail_link(&session->held, &held->by_age);
	return held;
}

void set_user_frames(struct sample *sample, struct addresses user, u16 misc)
{
	sample->status = misc & STATUS_MASK;
	sample->reason = UNWIND_UPCALL_MISC_REASON(misc);
	if (!sample->reason)
		sample->status = 0;

	if (user.nr && user.at[user.nr - 1] == MARKER_BASE + REASON_UNDELIVERED)
		sample->reason = REASON_UNDELIVERED;
	if (user.nr && sample->reason > UNWIND_UPCALL_ROOT && (misc & UNWIND_UPCALL_MISC_MARKED))
		user.nr--;
	while (user.nr && user.at[user.nr - 1] - MARKER_BASE < NR_REASONS)
		user.nr--;
	sample->user = user;
}

static bool read_answer(const struct record *record, u64 *cookie, struct addresses *frames)
{
	struct cursor body = record_from(&record->header, sizeof(record->header));
	u64 nr;

	*cookie = take_u64(&body);
	nr = take_u64(&body);
	*frames = (struct addresses){ take(&body, nr, sizeof(u64)), nr };
	return !body.overrun;
}

/* @answer is NULL if none came. */
static void take_answer(struct held *held, const struct record *answer)
{
	struct sample *sample = &held->sample;
	struct addresses frames;
	u64 cookie;

	if (answer && read_answer(answer, &cookie, &frames)) {
		if (held->lacks_end) {
			held->frames = g_memdup2(frames.at, frames.nr * sizeof(u64));
			frames.at = held->frames;
		}
		set_user_frames(sample, frames, answer->header.misc);
		return;
	}
	sample->reason = REASON_UNDELIVERED;
	if (sample->fields.ip &&
	    (sample->record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		sample->user = (struct addresses){ sample->fields.ip, 1 };
}

static size_t bytes_of(const struct held *held)
{
	return sizeof(*held) + held->sample.record->header.size;
}

static void answer_one(struct session *session, struct held *held, const struct record *answer)
{
	struct request *request = g_steal_pointer(&held->request);

	g_queue_unlink(&request->samples, &held->by_cookie);
	if (!request->samples.length)
		g_hash_table_remove(session->requests, request);
	g_queue_unlink(&session->unanswered, &held->by_need);
	session->unanswered_bytes -= bytes_of(held);
	take_answer(held, answer);
	deliver_if_complete(session, held);
}

static void give_up_beyond(struct session *session, size_t bytes)
{
	while (session->unanswered_bytes > bytes)
		answer_one(session, g_queue_peek_head(&session->unanswered), NULL);
}

/* Clocks differ between CPUs, so the answer may have been stamped first. */
static void await_answer(struct session *session, struct task *task, struct held *held, u64 cookie)
{
	struct request key = { cookie, task->tid };
	struct addresses frames;

	if (task->answer && read_answer(task->answer, &cookie, &frames) && cookie == key.cookie) {
		take_answer(held, task->answer);
		return;
	}

	held->request = g_hash_table_lookup(session->requests, &key);
	if (!held->request) {
		held->request = g_memdup2(&key, sizeof(key));
		g_hash_table_add(session->requests, held->request);
	}
	g_queue_push_tail_link(&held->request->samples, &held->by_cookie);
	g_queue_push_tail_link(&session->unanswered, &held->by_need);
	session->unanswered_bytes += bytes_of(held);
}

static bool on_answer(struct session *session, struct record *record)
{
	struct request key = { .tid = record->stamp.tid }, *request;
	struct addresses frames;
	struct task *task;

	if (!read_answer(record, &key.cookie, &frames))
		return false;
	while ((request = g_hash_table_lookup(session->requests, &key)))
		answer_one(session, g_queue_peek_head(&request->samples), record);

	task = task_of(&session->tasks, record->stamp.pid, record->stamp.tid);
	g_free(task->answer);
	task->answer = record;
	return true;
}

static void end_wait(struct session *session, struct task *task, u64 time)
{
	struct held *held = (struct held *)g_steal_pointer(&task->wait);

	if (!held)
		return;
	held->sample.weight = time - MIN(time, held->sample.stamp.time);
	held->lacks_end = false;
	deliver_if_complete(session, held);
}

/*
 * A thread that was asleep when recording began has no sample. If it never wakes,
 * a deferred record for it is the stack that it has had all along.
 */
static void end_first_wait(struct session *session, struct task *task, u64 time)
{
	struct stamp stamp = {
		session->reader->switches, session->header->start, task->process->pid, task->tid
	};
	struct held *held;

	if (!task->silent || !session->silence_is_sleep || time <= stamp.time)
		return;
	held = hold(session, task, &stamp);
	held->sample.state = STATE_WAITING;
	held->sample.weight = time - stamp.time;
	take_answer(held, task->answer);
	deliver_if_complete(session, held);
}

/* Gives the cookie's address, or NULL. Frames of a guest or a hypervisor are left out. */
static const u64 *split_chain(struct sample *sample, struct addresses *user)
{
	const u64 *at = sample->fields.chain + 1, *end = at + sample->fields.chain[0];
	struct addresses *part = user;

	for (*user = (struct addresses){ at }; at < end; at++) {
		if (*at < (u64)PERF_CONTEXT_MAX) {
			if (part)
				part->nr++;
			continue;
		}
		if (*at == CONTEXT_USER_DEFERRED && at + 1 < end)
			return at + 1;
		if (*at == (u64)PERF_CONTEXT_KERNEL)
			part = &sample->kernel;
		else
			part = *at == (u64)PERF_CONTEXT_USER ? user : NULL;
		if (part)
			*part = (struct addresses){ at + 1 };
	}
	return NULL;
}

static void find_frames(struct session *session, struct task *task, struct held *held)
{
	struct sample *sample = &held->sample;
	struct addresses user;
	const u64 *cookie = split_chain(sample, &user);

	if (cookie) {
		await_answer(session, task, held, *cookie);
		return;
	}
	if (!user.nr) {
		held->frames = unwind_copied_stack(sample, &user.nr);
		user.at = held->frames;
	}
	set_user_frames(sample, user, sample->record->header.misc);
}

/*
 * A timer that is late, as in a virtual machine, gives one sample for several
 * periods. Waits are exact, and would then look longer than they were.
 */
static void count_missed_ticks(struct session *session, struct task *task, struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->stamp.event->attr;
	u64 time = sample->stamp.time, since = MIN(task->counted_until ?: time, time);

	if (attr->exclude_kernel || attr->exclude_user || !sample->weight)
		return;
	/* It may have slept among the records that were lost. */
	if (since <= session->last_loss)
		since = time;
	sample->weight *= MAX((time - since) / sample->weight, 1);
	task->counted_until = MIN(since + sample->weight, time);
}

static bool on_sample(struct session *session, struct record *record)
{
	const struct stamp *stamp = &record->stamp;
	const struct perf_event_attr *attr = &stamp->event->attr;
	struct fields fields;
	struct task *task;
	struct held *held;

	if (!read_fields(stamp->event, &record->header, &fields))
		return false;
	task = task_of(&session->tasks, stamp->pid, stamp->tid);
	task->silent = false;
	/* In case the record of its waking was lost. */
	if (stamp->event == session->reader->switches || event_is_clock(stamp->event))
		end_wait(session, task, stamp->time);

	held = hold(session, task, stamp);
	held->sample.record = record;
	held->sample.fields = fields;
	held->sample.weight = fields.period ? *fields.period : attr->freq ? 1 : attr->sample_period;
	if (stamp->event == session->reader->switches) {
		held->sample.state = STATE_WAITING;
		held->sample.weight = 0;
		/* An idle CPU waits for nothing, and nor does a thread on its last way out. */
		held->lacks_end = (s32)task->tid > 0 && !task->exited;
		if (held->lacks_end)
			task->wait = &held->sample;
		task->counted_until = 0;
	} else if (session->reader->switches && event_is_clock(stamp->event) && fields.chain) {
		count_missed_ticks(session, task, &held->sample);
	}
	if (fields.chain)
		find_frames(session, task, held);
	deliver_if_complete(session, held);
	give_up_beyond(session, MAX_HELD_BYTES);
	return true;
}

/*
 * perf record gives the stacks of the threads that are asleep as it starts, with no
 * time. Make of each the sample that it lacks, which a merged recording can then hold.
 */
static void begin_first_wait(struct session *session, const struct record *answer)
{
	struct task *task = task_of(&session->tasks, answer->stamp.pid, answer->stamp.tid);
	struct record start = {
		{ session->reader->switches, session->header->start, task->process->pid, task->tid },
		{ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER },
	};
	g_autoptr(GByteArray) bytes = NULL;
	struct addresses frames;
	struct record *record;
	u64 cookie;

	if (!task->silent || !session->silence_is_sleep || !start.stamp.time ||
	    !read_answer(answer, &cookie, &frames) || !frames.nr)
		return;
	bytes = g_byte_array_append(g_byte_array_new(), (u8 *)&start, sizeof(start));
	if (!append_deferred_sample(bytes, &start.stamp, frames.at[0], cookie))
		return;
	record = g_memdup2(bytes->data, bytes->len);
	record->header.size = bytes->len - offsetof(struct record, header);
	if (!on_sample(session, record))
		g_free(record);
}

static void on_switch(struct session *session, const struct record *record)
{
	struct task *task = task_of(&session->tasks, record->stamp.pid, record->stamp.tid);

	if (record->header.type == PERF_RECORD_SWITCH_CPU_WIDE)
		session->silence_is_sleep = false;
	if (!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		end_first_wait(session, task, record->stamp.time);
		end_wait(session, task, record->stamp.time);
		task->counted_until = record->stamp.time;
	} else if (task->wait && (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)) {
		task->wait->state = STATE_PREEMPTED;
	}
	task->silent = false;
}

static bool on_other(struct session *session, struct record *record)
{
	struct cursor body = record_from(&record->header, sizeof(record->header));
	const struct stamp *stamp = &record->stamp;

	switch (record->header.type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		on_switch(session, record);
		break;
	case PERF_RECORD_LOST:
		take_u64(&body);
		session->reader->lost += take_u64(&body);
		session->last_loss = stamp->time;
		break;
	case PERF_RECORD_EXIT:
		if (session->reader->switches)
			end_wait(session, task_of(&session->tasks, stamp->pid, stamp->tid),
				 stamp->time);
		break;
	}
	return tasks_update(&session->tasks, record);
}

static void on_record(struct session *session, struct record *record)
{
	struct header *header = session->header;
	struct reader *reader = session->reader;
	const struct held *oldest = g_queue_peek_head(&session->held);
	u64 time = record->stamp.time;
	bool sound;

	if (time) {
		header->start = MIN(header->start ?: time, time);
		header->end = MAX(header->end, time);
	}
	reader->settled = oldest ? oldest->sample.stamp.time : time;

	/* These two keep a record that is sound. */
	if (record->header.type == PERF_RECORD_SAMPLE) {
		sound = on_sample(session, record);
	} else if (record->header.type == RECORD_DEFERRED) {
		sound = on_answer(session, record);
		if (sound && !time)
			begin_first_wait(session, record);
	} else {
		sound = on_other(session, record);
		if (sound)
			reader->other(reader, record);
		g_clear_pointer(&record, g_free);
	}
	if (!sound) {
		recording_skip(session->recording);
		g_free(record);
	}
}

static void end_all_waits(struct session *session)
{
	GHashTableIter iter;
	void *task;

	g_hash_table_iter_init(&iter, session->tasks.by_tid);
	while (g_hash_table_iter_next(&iter, NULL, &task)) {
		end_first_wait(session, task, session->header->end);
		end_wait(session, task, session->header->end);
	}
}

static bool has_clock(const struct header *header)
{
	for (u32 i = 0; i < header->events->len; i++) {
		if (event_is_clock(event_at(header, i)))
			return true;
	}
	return false;
}

void read_samples(struct recording *recording, struct reader *reader)
{
	struct session session = {
		.recording = recording,
		.header = recording_header(recording),
		.reader = reader,
		.requests = g_hash_table_new_full(hash_request, same_request, g_free, NULL),
		.counts = g_hash_table_new(NULL, NULL),
	};
	struct record *record;

	session.silence_is_sleep = reader->switches && has_clock(session.header);
	tasks_init(&session.tasks, session.header);
	while ((record = recording_next(recording)))
		on_record(&session, record);
	give_up_beyond(&session, 0);
	end_all_waits(&session);

	tasks_free(&session.tasks);
	g_hash_table_unref(session.requests);
	g_hash_table_unref(session.counts);
}
