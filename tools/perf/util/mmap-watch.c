// SPDX-License-Identifier: GPL-2.0
/*
 * Hears of each mapping of code as it is made.
 *
 * perf record's own buffers have the same records, but wake it only when they
 * are half full, and by then the process may be long gone. So a second event
 * follows the same tasks, with small buffers that wake a thread at every
 * record. It costs nothing while nothing is mapped.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <linux/compiler.h>
#include <linux/zalloc.h>
#include <internal/lib.h>
#include <internal/mmap.h>
#include <perf/cpumap.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>

#include "../perf-sys.h"
#include "event.h"
#include "evsel.h"
#include "mmap-watch.h"
#include "mutex.h"

/* Room for about 300 records. */
#define RING_PAGES	8

struct mmap_watch {
	const struct mmap_watch_ops *ops;
	/* Held while the rings are read. */
	struct mutex		lock;
	struct perf_mmap	*rings;
	int			nr_rings;
	int			*fds;
	int			nr_fds;
	int			epoll_fd;
	int			stop_fd;
	pthread_t		thread;
	sem_t			started;
};

/* Returns when every mapping made so far has been passed on. */
void mmap_watch__drain(struct mmap_watch *watch)
{
	mutex_lock(&watch->lock);
	for (int i = 0; i < watch->nr_rings; i++) {
		struct perf_mmap *ring = &watch->rings[i];
		union perf_event *event;

		if (perf_mmap__read_init(ring) < 0)
			continue;
		while ((event = perf_mmap__read_event(ring))) {
			if (event->header.type == PERF_RECORD_MMAP2)
				watch->ops->mapped(&event->mmap2);
			perf_mmap__consume(ring);
		}
		perf_mmap__read_done(ring);
	}
	watch->ops->idle();
	mutex_unlock(&watch->lock);
}

static void *watch_thread(void *arg)
{
	struct mmap_watch *watch = arg;
	struct epoll_event ready;

	/* The main thread cannot enter a mount namespace while it shares this. */
	unshare(CLONE_FS);
	sem_post(&watch->started);

	for (;;) {
		int nr = epoll_wait(watch->epoll_fd, &ready, 1, -1);

		if (nr < 0 && errno == EINTR)
			continue;
		if (nr < 0 || ready.data.fd == watch->stop_fd)
			return NULL;
		mmap_watch__drain(watch);
	}
}

static int start_thread(struct mmap_watch *watch)
{
	sigset_t all, old;
	int err;

	/* Signals have to interrupt the main thread's poll(). */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&watch->thread, NULL, watch_thread, watch);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err)
		return -err;

	while (sem_wait(&watch->started))
		;
	return 0;
}

/* By edge, since the event of a task that has ended is ready for ever. */
static int wait_for(struct mmap_watch *watch, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.fd = fd };

	return epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

static int add_ring(struct mmap_watch *watch, int fd, struct perf_cpu cpu)
{
	struct perf_mmap *ring = &watch->rings[watch->nr_rings];
	struct perf_mmap_param param = {
		.prot = PROT_READ | PROT_WRITE,
		.mask = RING_PAGES * page_size - 1,
	};

	perf_mmap__init(ring, NULL, /*overwrite=*/false, NULL);
	if (perf_mmap__mmap(ring, &param, fd, cpu))
		return -errno;
	refcount_set(&ring->refcnt, 2);
	watch->nr_rings++;
	return 0;
}

/* A CPU's events share a ring. Those that follow a thread to any CPU cannot. */
static int open_on_cpu(struct mmap_watch *watch, struct evsel *tracking, struct perf_cpu cpu,
		       int nr_threads)
{
	bool all_tasks = tracking->core.system_wide || tracking->cgrp;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.inherit = tracking->core.attr.inherit,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = tracking->core.attr.build_id,
		.watermark = 1,
		.wakeup_watermark = 1,
	};
	int output = -1, err = 0;

	for (int i = 0; !err && i < nr_threads; i++) {
		pid_t pid = all_tasks ? -1 : perf_thread_map__pid(tracking->core.threads, i);
		int fd = sys_perf_event_open(&attr, pid, cpu.cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == ESRCH)
			continue;
		if (fd < 0)
			return -errno;
		watch->fds[watch->nr_fds++] = fd;

		if (output < 0 || cpu.cpu < 0) {
			err = add_ring(watch, fd, cpu);
			output = fd;
		} else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, output)) {
			err = -errno;
		}
		err = err ?: wait_for(watch, fd);
	}
	return err;
}

static int open_events(struct mmap_watch *watch, struct evsel *tracking)
{
	struct perf_cpu_map *cpus = tracking->core.cpus;
	int nr_threads = perf_thread_map__nr(tracking->core.threads);
	int nr_cpus = perf_cpu_map__nr(cpus), err;

	watch->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	watch->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (watch->epoll_fd < 0 || watch->stop_fd < 0)
		return -errno;

	watch->fds = calloc((size_t)nr_cpus * nr_threads, sizeof(*watch->fds));
	watch->rings = calloc(nr_cpus + nr_threads, sizeof(*watch->rings));
	if (!watch->fds || !watch->rings)
		return -ENOMEM;

	err = wait_for(watch, watch->stop_fd);
	for (int i = 0; !err && i < nr_cpus; i++)
		err = open_on_cpu(watch, tracking, perf_cpu_map__cpu(cpus, i), nr_threads);
	return err;
}

static void release(struct mmap_watch *watch)
{
	for (int i = 0; i < watch->nr_rings; i++)
		perf_mmap__munmap(&watch->rings[i]);
	for (int i = 0; i < watch->nr_fds; i++)
		close(watch->fds[i]);
	if (watch->stop_fd >= 0)
		close(watch->stop_fd);
	if (watch->epoll_fd >= 0)
		close(watch->epoll_fd);
	sem_destroy(&watch->started);
	mutex_destroy(&watch->lock);
	free(watch->rings);
	free(watch->fds);
	free(watch);
}

/* Follows the tasks of @tracking, which is open. Returns NULL with errno set if it cannot. */
struct mmap_watch *mmap_watch__new(struct evsel *tracking, const struct mmap_watch_ops *ops)
{
	struct mmap_watch *watch = zalloc(sizeof(*watch));
	int err;

	if (!watch)
		return NULL;

	watch->ops = ops;
	mutex_init(&watch->lock);
	sem_init(&watch->started, 0, 0);
	err = open_events(watch, tracking) ?: start_thread(watch);
	if (!err)
		return watch;

	release(watch);
	errno = -err;
	return NULL;
}

void mmap_watch__delete(struct mmap_watch *watch)
{
	if (!watch)
		return;

	eventfd_write(watch->stop_fd, 1);
	pthread_join(watch->thread, NULL);
	mmap_watch__drain(watch);
	release(watch);
}
