// SPDX-License-Identifier: GPL-2.0
/*
 * The guest as the command finds it, and the checks that follow the command.
 *
 * The root is the host's, read-only and cached, under an overlay in memory:
 * everything can be written, and nothing reaches the host. The shares are
 * the exception.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/swap.h>
#include <unistd.h>

#include "init.h"

#define OPTIONS_9P	"trans=virtio,version=9p2000.L,msize=512000"
#define KMEMLEAK	"/sys/kernel/debug/kmemleak"

/* kmemleak reports no object that is younger than this. */
#define KMEMLEAK_MIN_AGE_S	5

/* A bad page, an oops, a warning or a soft lockup. */
#define BAD_TAINTS	(1 << 5 | 1 << 7 | 1 << 9 | 1 << 14)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

static const struct {
	const char *type, *where, *options;
} pseudo_mounts[] = {
	{ "proc",	"/proc" },
	{ "sysfs",	"/sys" },
	{ "devtmpfs",	"/dev" },
	{ "devpts",	"/dev/pts",	"gid=5,mode=620,ptmxmode=666" },
	{ "tmpfs",	"/dev/shm" },
	{ "mqueue",	"/dev/mqueue" },
	{ "tmpfs",	"/run",		"mode=755" },
	{ "debugfs",	"/sys/kernel/debug" },
	{ "tracefs",	"/sys/kernel/tracing" },
	{ "cgroup2",	"/sys/fs/cgroup" },
};

static const char * const links[][2] = {
	{ "/proc/self/fd",	"/dev/fd" },
	{ "/proc/self/fd/0",	"/dev/stdin" },
	{ "/proc/self/fd/1",	"/dev/stdout" },
	{ "/proc/self/fd/2",	"/dev/stderr" },
};

/* Create a folder's parents, and let an unprivileged user pass through. */
static void open_way_to(const char *folder)
{
	char path[PATH_MAX], *slash = path;
	struct stat st;

	snprintf(path, sizeof(path), "%s", folder);
	while ((slash = strchr(slash + 1, '/'))) {
		*slash = '\0';
		if (stat(path, &st))
			mkdir(path, 0755);
		else if (!(st.st_mode & 0001))
			chmod(path, st.st_mode | 0011);
		*slash = '/';
	}
}

static int mount_at(const char *source, const char *where, const char *type,
		    unsigned long flags, const char *options)
{
	mkdir(where, 0755);
	return mount(source, where, type, flags, options);
}

static bool write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool written;

	if (fd < 0)
		return false;
	written = write(fd, text, strlen(text)) >= 0;
	close(fd);
	return written;
}

static size_t read_file(const char *path, char *text, size_t size)
{
	FILE *file = fopen(path, "r");
	size_t length;

	if (!file)
		die(path);
	length = fread(text, 1, size - 1, file);
	text[length] = '\0';
	fclose(file);
	return length;
}

void system_enter_root(void)
{
	size_t i;

	if (mount_at("root", "/host", "9p", MS_RDONLY,
		     OPTIONS_9P ",cache=loose"))
		die("mount the host's root");
	if (mount_at("tmpfs", "/private", "tmpfs", 0, "size=100%") ||
	    mkdir("/private/upper", 0755) || mkdir("/private/work", 0755) ||
	    mount_at("overlay", "/new", "overlay", 0,
		     "lowerdir=/host,upperdir=/private/upper,workdir=/private/work,redirect_dir=on"))
		die("mount the overlay");

	/* After a mere chroot, the kernel would refuse user namespaces. */
	if (chdir("/new") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot("."))
		die("switch root");

	/* A kernel from the user's own config may lack some of these. */
	for (i = 0; i < ARRAY_SIZE(pseudo_mounts); i++)
		if (mount_at(pseudo_mounts[i].type, pseudo_mounts[i].where,
			     pseudo_mounts[i].type, 0, pseudo_mounts[i].options) &&
		    errno != ENODEV && errno != ENOENT)
			die(pseudo_mounts[i].where);
	for (i = 0; i < ARRAY_SIZE(links); i++)
		if (symlink(links[i][0], links[i][1]))
			die(links[i][1]);
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	if (fd < 0)
		return;
	if (ioctl(fd, SIOCSIFFLAGS, &request))
		die("raise the loopback interface");
	close(fd);
}

/* Another architecture's programs. /bin, /lib and /sbin are links into /usr. */
static void replace_system(const char *folder)
{
	if (chdir(folder) || mount("etc", "/etc", NULL, MS_BIND, NULL) ||
	    mount("usr", "/usr", NULL, MS_BIND, NULL) || chdir("/"))
		die(folder);
}

void system_prepare(const struct command *command)
{
	char **share;

	if (command->system)
		replace_system(command->system);

	/* All of them first: a chmod must not reach the host through a share. */
	for (share = command->shares; *share; share += 2)
		open_way_to(share[1]);
	for (share = command->shares; *share; share += 2)
		if (mount_at(share[0], share[1], "9p", 0,
			     OPTIONS_9P ",cache=mmap"))
			die(share[1]);

	if (!access("/proc/swaps", F_OK) && !access("/dev/vda", F_OK) &&
	    swapon("/dev/vda", 0))
		die("swapon");
	chmod("/dev/fuse", 0666);
	raise_loopback();
	write_file(KMEMLEAK, "scan=off");
}

static void check_leaks(void)
{
	static char report[MSG_MAX];
	size_t length;

	/* If kmemleak gave up by itself, the scan fails, and so does the run. */
	read_file("/proc/cmdline", report, sizeof(report));
	if (access(KMEMLEAK, F_OK) || strstr(report, "kmemleak=off"))
		return;

	/* An object is a leak only if it is the same in two scans. */
	if (!write_file(KMEMLEAK, "scan"))
		die("scan for leaks");
	sleep(KMEMLEAK_MIN_AGE_S);
	if (!write_file(KMEMLEAK, "scan"))
		die("scan for leaks");

	length = read_file(KMEMLEAK, report, sizeof(report));
	if (length)
		port_send(MSG_FAULT, report, length);
}

/* The host reads the console too, but the command may have silenced that. */
static void check_taint(void)
{
	static const char fault[] = "the kernel is tainted by a warning or an oops";
	char text[32];

	read_file("/proc/sys/kernel/tainted", text, sizeof(text));
	if (strtoul(text, NULL, 10) & BAD_TAINTS)
		port_send(MSG_FAULT, fault, strlen(fault));
}

void system_check(void)
{
	check_leaks();
	check_taint();
}
