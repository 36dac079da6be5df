/* SPDX-License-Identifier: MIT */
/*
 * What an architecture's folder gives every adapter. For any context.
 *
 * MACHINE_*		its numbers in ELF
 * MACHINE_REG()	a register's index in the context. IP and SP are always there.
 * thread_self()	pthread_self(), given what find_thread_offset() has returned
 * thread_vector_slot()	where a thread has the address of its vector of blocks
 * struct return_slot	where a function keeps its return address, by find_return_slot()
 * return_address()	that address, in an EVENT_CODE for the function; or 0
 */
#ifndef VUNWIND_MACHINE_H
#define VUNWIND_MACHINE_H

#include <elf.h>
#include <vunwind.h>

#include "memory.h"

struct object;

#ifdef __aarch64__
#include "arm64/arm64.h"
#else
#include "x86/x86.h"
#endif

#endif /* VUNWIND_MACHINE_H */
