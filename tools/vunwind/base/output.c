// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"

#define MAX_OPEN	64
#define MAX_LINKS	40

/* A signal handler reads this. */
static char *volatile unfinished[MAX_OPEN];

static void remove_unfinished(void)
{
	for (int i = 0; i < MAX_OPEN; i++) {
		if (unfinished[i])
			unlink(unfinished[i]);
	}
}

static void on_signal(int number)
{
	remove_unfinished();
	signal(number, SIG_DFL);
	raise(number);
}

static void clean_up_at_death(void)
{
	static const int deadly[] = { SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXFSZ };
	static bool done;

	if (done)
		return;
	done = true;
	atexit(remove_unfinished);
	for (size_t i = 0; i < G_N_ELEMENTS(deadly); i++) {
		if (signal(deadly[i], on_signal) == SIG_IGN)
			signal(deadly[i], SIG_IGN);
	}
}

static void replace_unfinished(const char *old, char *new)
{
	for (int i = 0; i < MAX_OPEN; i++) {
		if (unfinished[i] == old) {
			unfinished[i] = new;
			return;
		}
	}
	fail("at most %d files can be written at once", MAX_OPEN);
}

/* A link stays a link, even if there is nothing at its end yet. */
static char *follow_links(const char *name)
{
	char *path = g_strdup(name), *link;

	for (int i = 0; i < MAX_LINKS && (link = g_file_read_link(path, NULL)); i++) {
		char *folder = g_path_get_dirname(path);

		g_free(path);
		path = g_path_is_absolute(link) ? g_strdup(link) :
						  g_build_filename(folder, link, NULL);
		g_free(folder);
		g_free(link);
	}
	return path;
}

static bool is_stream(const char *name)
{
	struct stat st;

	if (stat(name, &st)) {
		if (errno != ENOENT)
			fail_errno("cannot write %s", name);
		return false;
	}
	if (S_ISDIR(st.st_mode))
		fail("cannot write %s: it is a folder", name);
	if (access(name, W_OK))
		fail_errno("cannot write %s", name);
	return !S_ISREG(st.st_mode);
}

static bool is_standard_output(const char *name)
{
	return !strcmp(name, "-") || !strcmp(name, "/dev/stdout");
}

static FILE *open_temporary(struct output *output)
{
	struct stat old;
	char *folder;
	int fd;

	output->target = follow_links(output->name);
	folder = g_path_get_dirname(output->target);
	output->temporary = g_build_filename(folder, ".vunwind-XXXXXX", NULL);
	g_free(folder);

	fd = g_mkstemp_full(output->temporary, O_WRONLY | O_CLOEXEC, 0666);
	if (fd < 0)
		return NULL;
	replace_unfinished(NULL, output->temporary);
	if (!stat(output->target, &old))
		fchmod(fd, old.st_mode & 0777);
	return fdopen(fd, "w");
}

struct output *output_open(const char *name)
{
	struct output *output = g_new0(struct output, 1);

	clean_up_at_death();
	output->name = name;
	if (is_standard_output(name))
		output->file = stdout;
	else
		output->file = is_stream(name) ? fopen(name, "we") : open_temporary(output);
	if (!output->file)
		fail_errno("cannot write %s", name);
	return output;
}

static void output_free(struct output *output)
{
	if (output->temporary)
		replace_unfinished(output->temporary, NULL);
	g_free(output->temporary);
	g_free(output->target);
	g_free(output);
}

void output_commit(struct output *output)
{
	if (fflush(output->file) || ferror(output->file) ||
	    (output->file != stdout && fclose(output->file)) ||
	    (output->temporary && rename(output->temporary, output->target)))
		fail_errno("cannot write %s", output->name);
	output_free(output);
}

void output_probe(const char *name)
{
	struct output *output;

	if (is_standard_output(name) || is_stream(name))
		return;
	output = output_open(name);
	fclose(output->file);
	if (output->temporary)
		unlink(output->temporary);
	output_free(output);
}

void output_spare(const char *name, const char *input)
{
	struct stat ours, theirs;

	if (is_standard_output(name) || stat(name, &ours) || !S_ISREG(ours.st_mode))
		return;
	if (strcmp(input, "-") ? stat(input, &theirs) : fstat(STDIN_FILENO, &theirs))
		return;
	if (ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
		fail("writing %s would destroy the recording", name);
}
