// SPDX-License-Identifier: GPL-2.0
/* A program that passes for a CPython of the far future, or that damages its own tables. */
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE	4096UL

const unsigned long Py_Version = 0x036300f0;
char PyCode_Type[512], _PyRuntime[4096], _Py_NoneStruct[16];

const char *Py_GetVersion(void)
{
	return "3.99.0";
}

void _PyEval_EvalFrameDefault(void)
{
}

static void *writable(void *addr, size_t len)
{
	uintptr_t page = (uintptr_t)addr & -PAGE;

	if (mprotect((void *)page, (uintptr_t)addr + len - page, PROT_READ | PROT_WRITE))
		_exit(1);
	return addr;
}

static Elf64_Dyn *entry(long tag)
{
	Elf64_Dyn *dyn = _DYNAMIC;

	while (dyn->d_tag != tag)
		dyn++;
	return writable(dyn, sizeof(*dyn));
}

/* Every chain is a cycle. */
static void knot_hash_table(void)
{
	uint32_t *table = (uint32_t *)entry(DT_HASH)->d_un.d_ptr;
	size_t len = 2 + table[0] + table[1];

	writable(table, len * sizeof(*table));
	for (size_t i = 2; i < len; i++)
		table[i] = 1;
}

/* A terabyte of them, all readable. */
static void stretch_relocations(void)
{
	size_t size = 1UL << 40;

	entry(DT_JMPREL)->d_un.d_ptr = (uintptr_t)mmap(NULL, size, PROT_READ,
						       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	entry(DT_PLTRELSZ)->d_un.d_val = size;
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "cycle"))
		knot_hash_table();
	else if (!strcmp(argv[1], "endless"))
		stretch_relocations();
	else if (!strcmp(argv[1], "wild"))
		entry(DT_STRTAB)->d_un.d_ptr = -PAGE;
	puts("ready");
	fflush(stdout);
	return pause();
}
