// SPDX-License-Identifier: GPL-2.0
/* vunwind check: can stacks be unwound here, and if not, what would help? */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "runtime.h"

#define EXIT_USAGE	2
#define DELETED		" (deleted)"
/* No stack has a frame in one. */
#define ADAPTER_IMAGE	"/memfd:vunwind-"

static const char usage[] =
	"usage: vunwind check [FILE... | -p PID]\n"
	"\n"
	"Says whether this kernel has upcalls and whether you may ask for them. For\n"
	"each FILE, or each object in process PID, it gives the unwind tables, the\n"
	"share of code that they cover, the functions in which they differ, and what\n"
	"would mend a gap. For PID it also says which runtimes lack an adapter.\n";

void put_name(const char *name, FILE *out)
{
	for (; *name; name++) {
		unsigned char c = *name;

		if (c < ' ' || c == 0x7f)
			fprintf(out, "\\%03o", c);
		else
			putc(c, out);
	}
}

static bool complain(const char *name, const char *problem)
{
	fflush(stdout);
	fputs("vunwind check: ", stderr);
	put_name(name, stderr);
	fprintf(stderr, ": %s\n", problem);
	return false;
}

static bool check_path(const char *path, const char *name, struct runtimes *runtimes)
{
	/* A FIFO must not block us before we can say what it is. */
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const char *problem;

	if (fd < 0)
		return complain(name, strerror(errno));
	problem = check_object(fd, name, runtimes);
	close(fd);
	return !problem || complain(name, problem);
}

/* The mapped file itself takes privilege; its name, seen from the process, none. */
static bool check_mapping(pid_t pid, unsigned long start, unsigned long end, const char *name,
			  struct runtimes *runtimes)
{
	size_t len = strlen(name), tail = strlen(DELETED);
	char path[PATH_MAX + 64];

	snprintf(path, sizeof(path), "/proc/%d/map_files/%lx-%lx", pid, start, end);
	if (!access(path, R_OK))
		return check_path(path, name, runtimes);
	if (len > tail && !strcmp(name + len - tail, DELETED))
		return complain(name, "reading a deleted file takes the host's CAP_CHECKPOINT_RESTORE");
	snprintf(path, sizeof(path), "/proc/%d/root%s", pid, name);
	return check_path(path, name, runtimes);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static bool is_new(void **seen, const char *name)
{
	char *copy;

	if (tfind(name, seen, compare_names))
		return false;
	copy = strdup(name);
	if (!copy || !tsearch(copy, seen, compare_names)) {
		complain(name, strerror(ENOMEM));
		exit(EXIT_FAILURE);
	}
	return true;
}

static bool check_maps(pid_t pid, FILE *maps, bool upcalls)
{
	unsigned long start, end, generated = 0;
	struct runtimes runtimes = {};
	char *line = NULL, perms[5];
	void *seen = NULL;
	size_t size = 0;
	bool ok = true;

	while (getline(&line, &size, maps) > 0) {
		char *name;
		int at = 0;

		line[strcspn(line, "\n")] = 0;
		start = strtoul(line, &name, 16);
		end = strtoul(name + 1, &name, 16);
		if (sscanf(name, "%4s %*s %*s %*s %n", perms, &at) != 1 || perms[2] != 'x')
			continue;
		name += at;
		if (!strncmp(name, ADAPTER_IMAGE, strlen(ADAPTER_IMAGE)))
			continue;
		if (name[0] == '/' && perms[3] == 'p') {
			if (is_new(&seen, name))
				ok &= check_mapping(pid, start, end, name, &runtimes);
		} else if (strncmp(name, "[v", 2) != 0 && strcmp(name, "[uprobes]") != 0) {
			generated += end - start;
		}
	}
	if (generated)
		printf("\ngenerated code: %lu KiB\n"
		       "  advice:     It is unwound by frame pointer unless its runtime helps.\n",
		       generated >> 10);
	runtimes_print(&runtimes, pid, upcalls);
	tdestroy(seen, free);
	free(line);
	return ok;
}

static bool check_process(pid_t pid)
{
	char path[32], name[32];
	FILE *maps;
	bool ok;

	snprintf(name, sizeof(name), "process %d", pid);
	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return complain(name, strerror(errno == ENOENT ? ESRCH : errno));
	ok = check_maps(pid, maps, check_kernel(pid));
	fclose(maps);
	return ok;
}

static pid_t parse_pid(const char *text)
{
	char *end;
	long pid = strtol(text, &end, 10);

	if (*end || pid < 1 || pid > INT_MAX) {
		complain(text, "not a process id");
		exit(EXIT_USAGE);
	}
	return (pid_t)pid;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "pid", required_argument, NULL, 'p' },
		{}
	};
	pid_t pid = 0;
	bool ok;
	int opt;

	while ((opt = getopt_long(argc, argv, "hp:", options, NULL)) != -1) {
		if (opt != 'p') {
			fputs(usage, opt == 'h' ? stdout : stderr);
			return opt == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
		}
		pid = parse_pid(optarg);
	}
	if (pid && optind < argc) {
		complain(argv[optind], "give either files or -p");
		return EXIT_USAGE;
	}

	/* Files can be checked for another machine, whatever this kernel has. */
	ok = pid ? check_process(pid) : check_kernel(0) || optind < argc;
	for (; optind < argc; optind++)
		ok &= check_path(argv[optind], argv[optind], NULL);
	if (fflush(stdout))
		ok = complain("standard output", strerror(errno));
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
