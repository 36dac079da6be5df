/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The guest's half of tools/vm. The two talk over one virtio port, in
 * messages of a header and up to MSG_MAX bytes. The kernel's console goes
 * elsewhere, so that it never mixes with the command's output.
 */
#ifndef GUEST_INIT_H
#define GUEST_INIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define MSG_MAX		32768

enum msg_type {
	/* From the host, before MSG_START. Long strings come in pieces. */
	MSG_ARGUMENTS	= 'a',	/* argv, each with its NUL */
	MSG_ENVIRONMENT	= 'v',	/* envp, likewise */
	MSG_SHARES	= 'm',	/* pairs of 9p tag and mount point, likewise */
	MSG_SYSTEM	= 'u',	/* a folder whose etc and usr replace the host's */
	MSG_FOLDER	= 'd',	/* where the command starts */
	MSG_START	= 'g',	/* u32 of START_* */

	/* From the host, after it. */
	MSG_STDIN	= '0',	/* empty at the end of input */
	MSG_CLOSE	= 'c',	/* u32: nobody reads this descriptor now */
	MSG_SIGNAL	= 'k',	/* u32 */
	MSG_RESIZE	= 'w',	/* struct winsize */
	MSG_PING	= 'p',	/* sent back as it is */

	/* From the guest. */
	MSG_STDOUT	= '1',
	MSG_STDERR	= '2',
	MSG_READY	= 'r',	/* ready for one MSG_STDIN */
	MSG_FAULT	= 'f',	/* text: why the run fails, whatever its status */
	MSG_STATUS	= 'x',	/* u32; always the last */
};

#define START_TERMINAL		0x1	/* stdin and stdout are a terminal */
#define START_TERMINAL_STDERR	0x2	/* and so is stderr */
#define START_UNPRIVILEGED	0x4
#define START_NO_PIPE(fd)	(0x8 << (fd))	/* the host's is not a pipe */

struct msg {
	uint32_t type;
	uint32_t size;
	char data[MSG_MAX];
};

struct command {
	char **argv;
	char **envp;
	char **shares;
	char *system;
	char *folder;
	uint32_t flags;
};

/* A running command. A descriptor is ours, and -1 once it is closed. */
struct child {
	pid_t pid;
	int fd[3];
	bool terminal;
};

/* init.c */
void die(const char *what) __attribute__((noreturn));

/* port.c */
int port_open(void);
void port_send(enum msg_type type, const void *data, size_t size);
void port_receive(struct msg *msg);
uint32_t msg_number(const struct msg *msg);
void port_receive_command(struct command *command);

/* modules.c */
void modules_load(void);

/* system.c */
void system_enter_root(void);
void system_prepare(const struct command *command);
void system_check(void);

/* command.c */
void command_start(const struct command *command, struct child *child);

/* relay.c */
uint32_t relay(int port, struct child *child);

#endif /* GUEST_INIT_H */
