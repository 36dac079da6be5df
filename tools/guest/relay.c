// SPDX-License-Identifier: GPL-2.0
/*
 * Carries the command's streams to and from the host until it exits.
 *
 * The host sends input only when asked, one message at a time. So the port
 * is always read, and a signal never queues behind input that nobody wants.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init.h"

static struct msg input;
static size_t input_done;

static void close_stream(struct child *child, unsigned int stream)
{
	if (stream < 3 && child->fd[stream] >= 0) {
		close(child->fd[stream]);
		child->fd[stream] = -1;
	}
}

static void feed_input(struct child *child)
{
	ssize_t n = write(child->fd[0], input.data + input_done,
			  input.size - input_done);

	if (n < 0) {
		if (errno != EAGAIN)
			close_stream(child, 0);
		return;
	}
	input_done += n;
	if (input_done == input.size)
		port_send(MSG_READY, NULL, 0);
}

/* Returns whether there may be more to read at once. */
static bool pass_output(struct child *child, int stream)
{
	static char data[MSG_MAX];
	ssize_t n = read(child->fd[stream], data, sizeof(data));

	if (n > 0)
		port_send(stream == 1 ? MSG_STDOUT : MSG_STDERR, data, n);
	else if (!n || errno != EAGAIN)
		close_stream(child, stream);
	return n > 0;
}

static void serve_host(struct child *child)
{
	static struct msg msg;

	port_receive(&msg);
	switch (msg.type) {
	case MSG_STDIN:
		input = msg;
		input_done = 0;
		if (!msg.size)
			close_stream(child, 0);
		break;
	case MSG_CLOSE:
		close_stream(child, msg_number(&msg));
		break;
	case MSG_SIGNAL:
		/* It has no group of its own until its setsid(). */
		if (kill(-child->pid, (int)msg_number(&msg)))
			kill(child->pid, (int)msg_number(&msg));
		break;
	case MSG_RESIZE:
		if (child->terminal)
			ioctl(child->fd[1], TIOCSWINSZ, msg.data);
		break;
	case MSG_PING:
		port_send(MSG_PING, NULL, 0);
		break;
	}
}

/* Reap orphans too. Returns whether the command was among the dead. */
static bool reap(pid_t command, int *status)
{
	pid_t pid;

	while ((pid = waitpid(-1, status, WNOHANG | __WALL)) > 0)
		if (pid == command)
			return true;
	return false;
}

/* What is left must die before the leak check, and one that cannot is a bug. */
static void finish(struct child *child)
{
	int stream;

	kill(-1, SIGKILL);
	for (stream = 1; stream < 3; stream++)
		while (pass_output(child, stream))
			;
	while (waitpid(-1, NULL, __WALL) > 0)
		;
}

static int watch_children(void)
{
	sigset_t set;
	int fd;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigprocmask(SIG_BLOCK, &set, NULL);
	fd = signalfd(-1, &set, 0);
	if (fd < 0)
		die("signalfd");
	return fd;
}

/* Returns the command's exit status, as a shell would give it. */
uint32_t relay(int port, struct child *child)
{
	int status, stream, deaths = watch_children();
	struct signalfd_siginfo info;

	port_send(MSG_READY, NULL, 0);
	while (!reap(child->pid, &status)) {
		struct pollfd fds[] = {
			{ input_done < input.size ? child->fd[0] : -1, POLLOUT },
			{ child->fd[1], POLLIN },
			{ child->fd[2], POLLIN },
			{ port, POLLIN },
			{ deaths, POLLIN },
		};

		if (poll(fds, 5, -1) < 0)
			continue;
		if (fds[0].revents)
			feed_input(child);
		for (stream = 1; stream < 3; stream++)
			if (fds[stream].revents)
				pass_output(child, stream);
		if (fds[3].revents)
			serve_host(child);
		if (fds[4].revents && read(deaths, &info, sizeof(info)) < 0)
			die("read signalfd");
	}
	finish(child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
