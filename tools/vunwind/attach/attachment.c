// SPDX-License-Identifier: GPL-2.0
/*
 * An attachment is five mappings in a row, of three files:
 *
 *	preamble, settings	read only	a sealed memfd, after the image
 *	image			executable	the same
 *	index and memo		shared		a memfd
 *	table of names		shared		the names file
 *	its .text		executable	the same
 *
 * All the addresses that the callback will follow are written in beforehand.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "adapters/core/adapter.h"
#include "attach/attachment.h"
#include "attach/region.h"
#include "libvunwind/names.h"
#include "vunwind.h"

#define MAX_PLACES	8
#define FIXED_SIZE	(F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)
#define POLL_US		1000

enum { PIECE_DATA, PIECE_IMAGE, PIECE_INDEX, PIECE_NAMES, PIECE_TEXT, NR_PIECES };

/* What comes before the settings. @key and @addr are also read back, from any version's. */
struct preamble {
	u64 key, addr;
	struct vunwind_names names;
} __attribute__((__aligned__(16)));

struct parcel {
	const struct finding *finding;
	char *image;
	size_t image_size;
	/* With the process's addresses, once it has a place. */
	struct vunwind_names names;
	struct unwind_upcall_piece pieces[NR_PIECES];
};

G_GNUC_PRINTF(2, 3) static const char *trouble(int error, const char *fmt, ...)
{
	g_autofree char *text = NULL;
	const char *kept;
	va_list args;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	kept = text_of(name_of(text));
	errno = error;
	return kept;
}

static const char *load_image(struct parcel *parcel)
{
	g_autofree char *name = g_strdup_printf("lib/vunwind/%s.image",
						parcel->finding->adapter->name);
	g_autofree char *path = installed(name);
	const Elf64_Ehdr *ehdr;

	if (!g_file_get_contents(path, &parcel->image, &parcel->image_size, NULL))
		return trouble(ENOENT, "cannot read %s", path);
	ehdr = (const Elf64_Ehdr *)parcel->image;
	if (parcel->image_size < sizeof(*ehdr) || memcmp(ehdr->e_ident, ELFMAG, SELFMAG) != 0 ||
	    ehdr->e_entry >= parcel->image_size)
		return trouble(ENOEXEC, "%s is damaged", path);
	return NULL;
}

static void set_piece(struct parcel *parcel, int index, int fd, u64 offset, u64 len, u32 prot)
{
	parcel->pieces[index] = (struct unwind_upcall_piece){
		.len = whole_pages(len), .offset = offset, .fd = fd, .prot = PROT_READ | prot,
	};
}

static const char *make_names(struct parcel *parcel, u32 pid)
{
	struct vunwind_names *names = &parcel->names;
	int fd = vunwind_names_create(names, finding_frames(parcel->finding), (pid_t)pid);

	if (fd == -EINVAL)
		return trouble(EINVAL, "VUNWIND_MAX_NAMES is not a number from 1 to 16777216");
	if (fd < 0)
		return trouble(-fd, "cannot make a names file: %s (%s)", strerror(-fd),
			       "VUNWIND_DIR must be a writable folder on a mount that allows exec");
	set_piece(parcel, PIECE_NAMES, fd, 0, names->size, PROT_WRITE);
	set_piece(parcel, PIECE_TEXT, fd, NAMES_TEXT, names->symtab - NAMES_TEXT, PROT_EXEC);
	return NULL;
}

/* Returns a descriptor, or -1. */
static int make_memfd(const struct parcel *parcel, const char *part, u64 size)
{
	g_autofree char *name = g_strdup_printf(NAMES_PREFIX "%s.%s",
						parcel->finding->adapter->name, part);
	int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || !ftruncate(fd, (off_t)whole_pages(size)))
		return fd;
	close(fd);
	return -1;
}

static bool write_at(int fd, const void *bytes, size_t len, u64 offset)
{
	return pwrite(fd, bytes, len, (off_t)offset) == (ssize_t)len;
}

static void choose_place(struct parcel *parcel)
{
	struct unwind_upcall_piece *pieces = parcel->pieces;
	u64 size = 0, addr;

	for (int i = 0; i < NR_PIECES; i++)
		size += pieces[i].len;
	addr = region_pick(size);
	for (int i = 0; i < NR_PIECES; addr += pieces[i++].len)
		pieces[i].addr = addr;

	vunwind_names_set_index(&parcel->names, (void *)pieces[PIECE_INDEX].addr);
	parcel->names.header = (void *)pieces[PIECE_NAMES].addr;
	parcel->names.text = (void *)pieces[PIECE_TEXT].addr;
}

static bool fill_memfd(const struct parcel *parcel)
{
	const struct unwind_upcall_piece *data = &parcel->pieces[PIECE_DATA];
	const struct finding *finding = parcel->finding;
	struct preamble preamble = { finding->key, data->addr, parcel->names };

	finding->settings->names = (void *)(data->addr + offsetof(struct preamble, names));
	return write_at(data->fd, parcel->image, parcel->image_size, 0) &&
	       write_at(data->fd, &preamble, sizeof(preamble), data->offset) &&
	       write_at(data->fd, finding->settings, finding->adapter->size,
			data->offset + sizeof(preamble)) &&
	       !fcntl(data->fd, F_ADD_SEALS, FIXED_SIZE | F_SEAL_WRITE);
}

/* Returns a descriptor, or a negative errno. */
static int submit(const struct parcel *parcel, struct unwind_upcall_attach *request)
{
	u64 settings = parcel->pieces[PIECE_DATA].addr + sizeof(struct preamble);
	u32 nr_ranges = MIN(parcel->finding->settings->nr_ranges, SETTINGS_MAX_RANGES);
	struct unwind_upcall_runtime runtime = {
		.size = sizeof(runtime),
		.nr_ranges = nr_ranges,
		.ranges = nr_ranges ? settings + offsetof(struct settings, ranges) : 0,
		.callback = parcel->pieces[PIECE_IMAGE].addr +
			    ((const Elf64_Ehdr *)parcel->image)->e_entry,
		.arg = settings,
	};
	int fd;

	request->nr_pieces = NR_PIECES;
	request->pieces = (uintptr_t)parcel->pieces;
	request->runtime = (uintptr_t)&runtime;
	fd = prctl(PR_UNWIND_UPCALL, (unsigned long)UNWIND_UPCALL_ATTACH, request, 0UL, 0UL);
	request->runtime = 0;
	return fd < 0 ? -errno : fd;
}

/* Returns as submit(). What the memfd holds depends on the place. */
static int try_a_place(struct parcel *parcel, struct unwind_upcall_attach *request)
{
	u64 data_size = sizeof(struct preamble) + parcel->finding->adapter->size;
	u64 data_offset = whole_pages(parcel->image_size);
	int fd = make_memfd(parcel, "image", data_offset + data_size), result;

	if (fd < 0)
		return -errno;
	set_piece(parcel, PIECE_IMAGE, fd, 0, parcel->image_size, PROT_EXEC);
	set_piece(parcel, PIECE_DATA, fd, data_offset, data_size, 0);
	choose_place(parcel);
	result = fill_memfd(parcel) ? submit(parcel, request) : -errno;
	close(fd);
	return result;
}

/* Returns as submit(). */
static int deliver(struct parcel *parcel, struct unwind_upcall_attach *request)
{
	u64 size = vunwind_names_index_size(&parcel->names);
	int index = make_memfd(parcel, "index", size), result;

	if (index < 0)
		return -errno;
	set_piece(parcel, PIECE_INDEX, index, 0, size, PROT_WRITE);
	result = fcntl(index, F_ADD_SEALS, FIXED_SIZE) ? -errno : -EEXIST;
	for (int i = 0; i < MAX_PLACES && result == -EEXIST; i++)
		result = try_a_place(parcel, request);
	close(index);
	return result;
}

static const char *kernel_trouble(int error)
{
	switch (error) {
	case EPERM:
		return trouble(error, "it has opted out of upcalls");
	case EOPNOTSUPP:
		return trouble(error, "upcalls are switched off: set kernel.perf_event_upcall=1");
	case EINVAL:
		return trouble(error, "this kernel cannot attach: see 'vunwind check'");
	case ENOSPC:
		return trouble(error, "it has %d runtimes already", UNWIND_UPCALL_MAX_RUNTIMES);
	case EEXIST:
		return trouble(error, "it uses the addresses where an adapter would go");
	case ETIMEDOUT:
		return trouble(error, "it keeps its address space locked");
	case ESRCH:
		return trouble(error, "it has ended, or has become another program");
	default:
		return trouble(error, "cannot map the adapter: %s", strerror(error));
	}
}

/* After an exec the kernel has given it to another program, which this descriptor cannot read. */
static bool has_arrived(int memory, const struct unwind_upcall_attach *request)
{
	u64 words[2];

	return pread(memory, words, sizeof(words), (off_t)request->addr) == sizeof(words) &&
	       words[0] == request->key && words[1] == request->addr;
}

static const char *hand_over(struct attachment *attachment, struct parcel *parcel,
			     const struct examination *examination, bool keep)
{
	struct unwind_upcall_attach request = {
		.size = sizeof(request),
		.flags = keep ? UNWIND_UPCALL_ATTACH_KEEP : 0,
		.tid = (int)examination->tid,
		.key = parcel->finding->key,
	};
	int fd = deliver(parcel, &request);

	if (fd < 0)
		return kernel_trouble(-fd);
	if (!has_arrived(examination->memory, &request)) {
		if (keep)
			attachments_unkeep(examination->tid);
		close(fd);
		return kernel_trouble(ESRCH);
	}
	*attachment = (struct attachment){ .fd = fd, .addr = request.addr };
	if (request.addr == parcel->pieces[PIECE_DATA].addr)
		attachment->names = g_strdup(parcel->names.path);
	return NULL;
}

const char *attachment_make(struct attachment *attachment, const struct examination *examination,
			    const struct finding *finding, bool keep)
{
	struct parcel parcel = { finding };
	const char *problem = load_image(&parcel) ?: make_names(&parcel, examination->pid);
	int error = errno;

	if (!problem) {
		problem = hand_over(attachment, &parcel, examination, keep);
		error = errno;
		if (problem || !attachment->names)
			unlink(parcel.names.path);
		close(parcel.pieces[PIECE_NAMES].fd);
	}
	g_free(parcel.image);
	errno = error;
	return problem;
}

int attachments_unkeep(u32 tid)
{
	int nr = prctl(PR_UNWIND_UPCALL, (unsigned long)UNWIND_UPCALL_DETACH, (unsigned long)tid,
		       0UL, 0UL);

	return nr < 0 ? -errno : nr;
}

/* The kernel's worker drops the last reference a tick after it has unmapped the file. */
bool names_file_is_free(const char *path, gint64 deadline)
{
	const struct names_header locked_in_file = { .hold.in_file = 1 };
	int fd = open_regular(path);
	bool released;

	if (fd < 0)
		return false;
	released = vunwind_names_released(fd, &locked_in_file);
	while (!released && g_get_monotonic_time() < deadline) {
		g_usleep(POLL_US);
		released = vunwind_names_released(fd, &locked_in_file);
	}
	close(fd);
	return released;
}

void require_upcalls(void)
{
	if (vunwind_probe() == -ENOSYS)
		fail("this kernel makes no upcalls: see 'vunwind check'");
}
