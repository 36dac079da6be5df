// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profile/collect.h"
#include "record/child.h"
#include "vunwind.h"

#define SIGNAL_STATUS	128

static sigset_t held, old_mask;

void hold_signals(void)
{
	static const int numbers[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP };
	struct sigaction action;

	/* Ignoring it would lose the children's status. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&held);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		/* As under nohup. */
		if (numbers[i] == SIGHUP && !sigaction(SIGHUP, NULL, &action) &&
		    action.sa_handler == SIG_IGN)
			continue;
		sigaddset(&held, numbers[i]);
	}
	sigprocmask(SIG_BLOCK, &held, &old_mask);
}

/* One that came while recording was being stopped meant no more than that. */
void release_signals(void)
{
	while (sigtimedwait(&held, NULL, &(struct timespec){}) > 0)
		;
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
}

int child_fork(struct child *child)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		fail_errno("cannot make a socket");
	*child = (struct child){ .pid = fork(), .line = ends[0] };
	if (child->pid < 0)
		fail_errno("cannot start a process");
	close(ends[!!child->pid]);
	if (child->pid)
		return -1;
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	return ends[1];
}

bool child_poll(struct child *child)
{
	int status;

	if (child->pid && waitpid(child->pid, &status, WNOHANG) == child->pid) {
		child->pid = 0;
		child->status = WIFEXITED(status) ? WEXITSTATUS(status) :
						    SIGNAL_STATUS + WTERMSIG(status);
	}
	return !child->pid;
}

bool wait_for_signal(const struct child *child, u64 nanoseconds)
{
	struct timespec limit = { nanoseconds / NSEC_PER_SEC, nanoseconds % NSEC_PER_SEC };
	siginfo_t info;

	if (sigtimedwait(&held, &info, &limit) < 0 || info.si_signo == SIGCHLD)
		return false;
	/* A key on the terminal has reached the child already. */
	if (child->pid && (info.si_code != SI_KERNEL || info.si_signo == SIGHUP))
		kill(child->pid, info.si_signo);
	return true;
}

int child_wait(struct child *child)
{
	while (!child_poll(child))
		wait_for_signal(child, NSEC_PER_SEC);
	return child->status;
}

void command_prepare(struct child *child, char **argv, bool with_adapters)
{
	pid_t parent = getpid();
	int line = child_fork(child), error;
	char byte = 0;

	if (line < 0) {
		if (read(child->line, &byte, 1) != 1)
			fail("cannot prepare to run '%s'", argv[0]);
		return;
	}

	prctl(PR_SET_NAME, LAUNCHER_NAME, 0, 0, 0);
	/* perf is this process's sibling, and Yama would let only an ancestor in. */
	prctl(PR_SET_PTRACER, parent, 0, 0, 0);
	if (with_adapters)
		prepare_runtimes();
	if (write(line, &byte, 1) != 1 || read(line, &byte, 1) != 1)
		_exit(EXIT_TROUBLE);

	execvp(argv[0], argv);
	error = errno;
	warn("cannot run '%s'", argv[0]);
	send(line, &byte, 1, MSG_NOSIGNAL);
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* A successful exec closes the other end. */
bool command_start(struct child *child)
{
	char byte = 0;

	return send(child->line, &byte, 1, MSG_NOSIGNAL) == 1 && read(child->line, &byte, 1) == 0;
}
