// SPDX-License-Identifier: GPL-2.0
/* The prctl, the vDSO's symbols, and files in /proc and /sys; see helpers.h. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "helpers.h"

static struct unwind_upcall_info query(__u32 flags)
{
	struct unwind_upcall_info info = { .size = sizeof(info), .flags = flags };
	long err = upcall_prctl(UNWIND_UPCALL_QUERY, &info);

	if (err) {
		fprintf(stderr, "# UNWIND_UPCALL_QUERY: %s\n", strerror(-err));
		abort();
	}
	return info;
}

struct unwind_upcall_info upcall_info(void)
{
	return query(0);
}

struct unwind_upcall_info upcall_system_info(void)
{
	return query(UNWIND_UPCALL_QUERY_SYSTEM);
}

int add_callback(int (*callback)(struct unwind_upcall_context *), void *arg)
{
	struct unwind_upcall_runtime runtime = {
		.size = sizeof(runtime),
		.callback = (__u64)callback,
		.arg = (__u64)arg,
	};

	return upcall_prctl(UNWIND_UPCALL_ADD_RUNTIME, &runtime);
}

#define REASON_NAME(value, NAME, name, ...) \
	[value] = #name,

const char *reason_name(unsigned int reason)
{
	static const char * const names[UNWIND_UPCALL_MAX_REASONS] = {
		UNWIND_UPCALL_REASONS(REASON_NAME)
	};

	return reason < UNWIND_UPCALL_MAX_REASONS && names[reason] ? names[reason] : "invalid";
}

__u64 reason_marker(unsigned int reason)
{
	char name[64];

	snprintf(name, sizeof(name), "__vdso_unwind_cut_%s", reason_name(reason));
	return vdso_symbol(name);
}

/* The vDSO is mapped whole and linked at 0, section headers included. */
__u64 vdso_symbol(const char *name)
{
	const void *base = (void *)getauxval(AT_SYSINFO_EHDR);
	const Elf64_Ehdr *ehdr = base;
	const Elf64_Shdr *shdr = base + ehdr->e_shoff;

	for (int i = 0; i < ehdr->e_shnum; i++) {
		const Elf64_Sym *sym = base + shdr[i].sh_offset;
		const char *names = base + shdr[shdr[i].sh_link].sh_offset;

		if (shdr[i].sh_type != SHT_DYNSYM)
			continue;
		for (size_t j = 0; j < shdr[i].sh_size / sizeof(*sym); j++)
			if (!strcmp(names + sym[j].st_name, name))
				return (__u64)base + sym[j].st_value;
	}
	return 0;
}

size_t find_mapping(const char *name, char **start)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], *dash;
	size_t size = 0;

	if (!maps)
		return 0;
	while (!size && fgets(line, sizeof(line), maps)) {
		if (!strstr(line, name))
			continue;
		*start = (char *)strtoul(line, &dash, 16);
		size = (char *)strtoul(dash + 1, NULL, 16) - *start;
	}
	fclose(maps);
	return size;
}

void *vdso_syscall_site(int index)
{
	const size_t length = sizeof(SYSCALL_CODE) - 1;
	char *vdso = NULL, *at;
	size_t size = find_mapping("[vdso]", &vdso);

	CHECK(size);
	for (at = vdso; (at = memmem(at, vdso + size - at, SYSCALL_CODE, length)); at++)
		if (!index--)
			break;
	return at;
}

long read_text(const char *path, char *buf, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	long len = 0, n;

	buf[0] = 0;
	if (fd < 0)
		return -errno;
	while ((n = raw_syscall(SYS_read, fd, buf + len, size - 1 - len)) > 0)
		len += n;
	close(fd);
	buf[len] = 0;
	return n < 0 ? n : len;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	long n;

	if (fd < 0)
		return -errno;
	n = raw_syscall(SYS_write, fd, text, strlen(text));
	close(fd);
	return n < 0 ? n : 0;
}

long read_field(const char *path, const char *key)
{
	char text[8192], *at;
	long err = read_text(path, text, sizeof(text));

	if (err < 0)
		return err;
	at = strstr(text, key);
	return at ? strtol(at + strlen(key), NULL, 10) : -ENODATA;
}

long read_number(const char *path)
{
	return read_field(path, "");
}

int write_number(const char *path, long value)
{
	char text[32];

	snprintf(text, sizeof(text), "%ld", value);
	return write_text(path, text);
}

static void *map_zeroes(size_t size, int flags)
{
	void *p = mmap(NULL, size, PROT_READ | PROT_WRITE,
		       flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return p == MAP_FAILED ? NULL : p;
}

void *map_anon(size_t size)
{
	return map_zeroes(size, MAP_PRIVATE);
}

void *map_shared(size_t size)
{
	return map_zeroes(size, MAP_SHARED);
}

/* Not sysconf(), which in musl counts the caller's affinity mask. */
int nr_cpus(void)
{
	long last = read_field("/sys/devices/system/cpu/online", "-");

	return last < 0 ? 1 : last + 1;
}

int pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % nr_cpus(), &set);
	return raw_syscall(SYS_sched_setaffinity, 0, sizeof(set), &set);
}

long long clock_ns(clockid_t clock)
{
	struct timespec now = {};

	raw_syscall(SYS_clock_gettime, clock, &now);
	return now.tv_sec * 1000 * NSEC_PER_MSEC + now.tv_nsec;
}

void sleep_ms(long ms)
{
	struct timespec time = { ms / 1000, ms % 1000 * NSEC_PER_MSEC };

	raw_syscall(SYS_nanosleep, &time);
}

long self_interrupts(int cpu)
{
	static char text[1 << 16];
	char *at;

	read_text("/proc/interrupts", text, sizeof(text));
	at = strstr(text, "IRQ work interrupts");
	CHECK(at && (at = memrchr(text, ':', at - text)));
	for (at++; cpu; cpu--)
		strtol(at, &at, 10);
	return strtol(at, NULL, 10);
}

int ask_for_stack(struct asked *asked, pid_t tid)
{
	struct unwind_upcall_stack *request = &asked->request;
	int err;

	*request = (struct unwind_upcall_stack) {
		.size = sizeof(*request),
		.tid = tid,
		.max_frames = ASKED_FRAMES,
		.frames = (__u64)asked->frames,
	};
	err = upcall_prctl(UNWIND_UPCALL_THREAD_STACK, request);
	asked->stack = (struct stack) {
		.tid = tid,
		.misc = request->status,
		.reason = UNWIND_UPCALL_MISC_REASON(request->status),
		.nr = request->nr,
		.ips = asked->frames,
	};
	return err;
}

void fill_random(void *buf, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((__u8 *)buf)[i] = random();
}
