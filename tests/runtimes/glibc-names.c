// SPDX-License-Identifier: GPL-2.0
/* What a CPython that was compiled against glibc calls, and musl lacks. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__memcpy_chk(void *to, const void *from, size_t len, size_t room)
{
	return memcpy(to, from, len);
}

void *__memmove_chk(void *to, const void *from, size_t len, size_t room)
{
	return memmove(to, from, len);
}

void *__memset_chk(void *to, int byte, size_t len, size_t room)
{
	return memset(to, byte, len);
}

char *__realpath_chk(const char *path, char *resolved, size_t room)
{
	return realpath(path, resolved);
}

int __vsnprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, va_list args)
{
	return vsnprintf(to, size, format, args);
}

int __sprintf_chk(char *to, int flag, size_t room, const char *format, ...)
{
	va_list args;
	int len;

	va_start(args, format);
	len = vsnprintf(to, room < BUFSIZ ? room : BUFSIZ, format, args);
	va_end(args);
	return len;
}

int __open64_2(const char *path, int flags)
{
	return open(path, flags);
}

long __sysconf(int name)
{
	return sysconf(name);
}

int fcntl64(int fd, int command, ...)
{
	va_list args;
	long arg;

	va_start(args, command);
	arg = va_arg(args, long);
	va_end(args);
	return fcntl(fd, command, arg);
}
