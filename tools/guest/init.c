// SPDX-License-Identifier: GPL-2.0
/*
 * Process 1 of the guest: sets up the system, runs one command for tools/vm,
 * checks the kernel's health, and only then reports the exit status. If it
 * dies on the way, the kernel panics and the host sees no status.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "init.h"

void die(const char *what)
{
	dprintf(STDERR_FILENO, "init: %s: %m\n", what);
	_exit(EXIT_FAILURE);
}

int main(void)
{
	static struct command command;
	struct child child;
	uint32_t status;
	int port;

	/* Anywhere else, this would mount over / and kill every process. */
	if (getpid() != 1) {
		dprintf(STDERR_FILENO, "init: only tools/vm can run this\n");
		return EXIT_FAILURE;
	}

	modules_load();
	system_enter_root();
	port = port_open();
	port_receive_command(&command);
	system_prepare(&command);

	command_start(&command, &child);
	status = relay(port, &child);

	sync();
	system_check();
	port_send(MSG_STATUS, &status, sizeof(status));
	for (;;)
		pause();
}
