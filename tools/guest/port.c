// SPDX-License-Identifier: GPL-2.0
/* Messages to and from the host. Every call blocks, and no call fails. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "init.h"

#define MSG_HEADER	offsetof(struct msg, data)

struct strings {
	char *data;
	size_t size;
};

static int port = -1;

/* The port appears, and then connects, some time after the driver's probe. */
int port_open(void)
{
	struct pollfd state = { .events = POLLIN };
	glob_t found;

	while (glob("/dev/vport*", 0, NULL, &found))
		usleep(1000);
	port = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
	if (port < 0)
		die(found.gl_pathv[0]);
	globfree(&found);

	state.fd = port;
	while (poll(&state, 1, -1) < 0 || state.revents & POLLHUP)
		usleep(1000);
	return port;
}

void port_send(enum msg_type type, const void *data, size_t size)
{
	static struct msg msg;
	size_t done = 0;

	msg.type = type;
	msg.size = size;
	if (size)
		memcpy(msg.data, data, size);

	while (done < MSG_HEADER + size) {
		ssize_t n = write(port, (char *)&msg + done,
				  MSG_HEADER + size - done);

		if (n < 0)
			die("write to the host");
		done += n;
	}
}

static void read_all(void *data, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t n = read(port, (char *)data + done, size - done);

		if (n <= 0)
			die("read from the host");
		done += n;
	}
}

void port_receive(struct msg *msg)
{
	read_all(msg, MSG_HEADER);
	if (msg->size > MSG_MAX) {
		errno = EMSGSIZE;
		die("read from the host");
	}
	read_all(msg->data, msg->size);
}

uint32_t msg_number(const struct msg *msg)
{
	uint32_t number;

	memcpy(&number, msg->data, sizeof(number));
	return number;
}

static void append(struct strings *strings, const struct msg *msg)
{
	char *data = realloc(strings->data, strings->size + msg->size + 1);

	if (!data)
		die("realloc");
	memcpy(data + strings->size, msg->data, msg->size);
	strings->data = data;
	strings->size += msg->size;
	data[strings->size] = '\0';
}

static char **split(const struct strings *strings)
{
	char **list = calloc(strings->size + 1, sizeof(*list));
	size_t at, n = 0;

	if (!list)
		die("calloc");
	for (at = 0; at < strings->size; at += strlen(strings->data + at) + 1)
		list[n++] = strings->data + at;
	return list;
}

void port_receive_command(struct command *command)
{
	static struct strings argv, envp, shares, system, folder;
	static struct msg msg;

	for (port_receive(&msg); msg.type != MSG_START; port_receive(&msg)) {
		if (msg.type == MSG_ARGUMENTS)
			append(&argv, &msg);
		else if (msg.type == MSG_ENVIRONMENT)
			append(&envp, &msg);
		else if (msg.type == MSG_SHARES)
			append(&shares, &msg);
		else if (msg.type == MSG_SYSTEM)
			append(&system, &msg);
		else if (msg.type == MSG_FOLDER)
			append(&folder, &msg);
	}
	command->argv = split(&argv);
	command->envp = split(&envp);
	command->shares = split(&shares);
	command->system = system.data;
	command->folder = folder.data;
	command->flags = msg_number(&msg);
}
