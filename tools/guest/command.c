// SPDX-License-Identifier: GPL-2.0
/* Starts the command in a session of its own, on streams like the host's. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "init.h"

#define NOBODY		65534
#define NOBODY_HOME	"/run/nobody"

static void open_streams(uint32_t flags, int ours[3], int theirs[3])
{
	int i, ends[2], first_pipe = 0;

	if (flags & START_TERMINAL) {
		if (openpty(&ours[0], &theirs[0], NULL, NULL, NULL))
			die("openpty");
		ours[1] = dup(ours[0]);
		theirs[1] = dup(theirs[0]);
		first_pipe = 2;
		if (flags & START_TERMINAL_STDERR) {
			ours[2] = -1;
			theirs[2] = dup(theirs[0]);
			first_pipe = 3;
		}
	}
	for (i = first_pipe; i < 3; i++) {
		/* Given a pipe, perf uses that in the place of perf.data. */
		if (flags & START_NO_PIPE(i) ?
		    socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends))
			die("pipe");
		ours[i] = ends[i == 0];
		theirs[i] = ends[i != 0];
	}
}

static void drop_privileges(void)
{
	int fd;

	/* So that /dev/stdout and its kin can still be opened. */
	for (fd = 0; fd < 3; fd++)
		if (fchown(fd, NOBODY, NOBODY))
			die("fchown");
	if (mkdir(NOBODY_HOME, 0700) || chown(NOBODY_HOME, NOBODY, NOBODY) ||
	    setenv("HOME", NOBODY_HOME, 1))
		die(NOBODY_HOME);
	if (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY))
		die("become nobody");
}

static void execute(const struct command *command, const int streams[3])
{
	int fd, status;

	setsid();
	for (fd = 0; fd < 3; fd++)
		dup2(streams[fd], fd);
	closefrom(3);
	if (command->flags & START_TERMINAL && ioctl(0, TIOCSCTTY, 0))
		die("take the terminal");
	if (chdir(command->folder))
		die(command->folder);

	environ = command->envp;
	if (command->flags & START_UNPRIVILEGED)
		drop_privileges();
	execvp(command->argv[0], command->argv);

	status = errno == ENOENT ? 127 : 126;
	dprintf(STDERR_FILENO, "vm: %s: %m\n", command->argv[0]);
	_exit(status);
}

void command_start(const struct command *command, struct child *child)
{
	const struct rlimit files = { 1024, 524288 };
	int i, theirs[3];

	/* As under systemd: a program may raise its own limit this far. */
	setrlimit(RLIMIT_NOFILE, &files);
	open_streams(command->flags, child->fd, theirs);
	child->terminal = command->flags & START_TERMINAL;
	child->pid = fork();
	if (child->pid < 0)
		die("fork");
	if (!child->pid)
		execute(command, theirs);

	for (i = 0; i < 3; i++) {
		close(theirs[i]);
		if (child->fd[i] >= 0)
			fcntl(child->fd[i], F_SETFL, O_NONBLOCK);
	}

	/* The host takes silence for a hang, however busy the command is. */
	setpriority(PRIO_PROCESS, 0, -20);
}
