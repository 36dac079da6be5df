// SPDX-License-Identifier: MIT
/*
 * A program may bring an older C library than the system's, and dies if a preload
 * needs what that lacks. So the adapters import nothing newer than glibc 2.17,
 * and these take the place of the rest. They are not exported.
 */
#define _GNU_SOURCE
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int fstat(int fd, struct stat *buf)
{
	return (int)syscall(SYS_fstat, fd, buf);
}

ssize_t getrandom(void *buffer, size_t length, unsigned int flags)
{
	return syscall(SYS_getrandom, buffer, length, flags);
}

int memfd_create(const char *name, unsigned int flags)
{
	return (int)syscall(SYS_memfd_create, name, flags);
}
