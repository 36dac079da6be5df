// SPDX-License-Identifier: GPL-2.0
/*
 * perf is not the command's parent: it attaches to the command before that
 * starts, as it would to any process. So the command has the terminal to itself
 * and its status is its own, and every kind of target is recorded the same way.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <vunwind.h>

#include "attach/lease.h"
#include "commands/exports.h"
#include "live/proc.h"
#include "record/folder.h"
#include "record/perf.h"
#include "record/runtimes.h"
#include "record/summary.h"
#include "symbols/object.h"
#include "vunwind.h"

#define PROGRESS_INTERVAL	(NSEC_PER_SEC / 4)

static const char usage[] =
	"Usage: vunwind record [OPTION...] [--] COMMAND [ARGUMENT...]\n"
	"       vunwind record [OPTION...] -p PID | -a | --cgroup PATH\n"
	"\n"
	"Profiles COMMAND and its children, or what is already running until Ctrl-C.\n"
	"Writes profile.html and profile.data, or each -o FILE:\n"
	"\n"
	FORMATS_HELP;

struct run {
	const struct options *options;
	const char *folder, *data;
	struct child command;
	/* Known only for processes that were already running. */
	u64 start, end;
	bool complete;
};

static u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* Returns @list in the form that perf takes. */
static char *checked_pids(const char *list)
{
	g_autoptr(GArray) pids = proc_parse_pids((char *[]){ (char *)list, NULL });
	GString *text = g_string_new(NULL);

	for (u32 i = 0; i < pids->len; i++) {
		u32 pid = g_array_index(pids, u32, i);

		if (kill(pid, 0) && errno == ESRCH)
			fail("there is no process %u", pid);
		g_string_append_printf(text, "%s%u", i ? "," : "", pid);
	}
	return g_string_free(text, false);
}

static void check_target(struct options *options)
{
	int nr = !!options->pids + options->all + !!options->cgroup;

	if (nr > 1)
		fail_usage("-p, -a and --cgroup exclude each other");
	if (!nr && !options->nr_arguments)
		fail_usage("give a command, or -p, -a or --cgroup");
	if (options->vm && (options->pids || options->cgroup || !options->nr_arguments))
		fail_usage("--vm starts a new machine, and so can only record a command");
	if (options->pids)
		options->pids = checked_pids(options->pids);
}

static const char *target_name(const struct options *options)
{
	g_autofree char *command = g_strjoinv(" ", options->arguments);

	if (options->pids)
		return text_of(name_printf("process %s", options->pids));
	if (options->cgroup)
		return text_of(name_printf("cgroup %s", options->cgroup));
	return text_of(name_of(options->all ? "the whole machine" : command));
}

/* A line that is drawn again and again would tear a command's own output. */
static bool shows_progress(const struct options *options)
{
	return isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	       (!options->nr_arguments || !isatty(STDOUT_FILENO));
}

static void show_progress(const struct run *run, u64 elapsed)
{
	struct stat st = {};

	stat(run->data, &st);
	fprintf(stderr, "%.1f s, %.1f MB\033[K\r", (double)elapsed / NSEC_PER_SEC,
		(double)st.st_size / 1e6);
}

/* With a command, a signal is the command's to answer. */
static void watch(struct run *run, struct child *perf)
{
	const struct options *options = run->options;
	u64 start = now(), limit = options->duration ?: G_MAXUINT64, elapsed;
	bool progress = shows_progress(options);

	while ((elapsed = now() - start) < limit && !child_poll(perf)) {
		if (options->nr_arguments && child_poll(&run->command))
			break;
		if (progress)
			show_progress(run, elapsed);
		runtimes_follow(options, start + elapsed);
		if (wait_for_signal(&run->command, MIN(limit - elapsed, PROGRESS_INTERVAL)) &&
		    !options->nr_arguments)
			break;
	}
	if (progress)
		fputs("\033[K", stderr);
}

static void record_here(struct run *run)
{
	const struct options *options = run->options;
	bool started = true;
	struct child perf;
	u64 start;

	if (options->nr_arguments)
		command_prepare(&run->command, options->arguments, true);
	runtimes_follow(options, now());
	perf_start(&perf, options, run->command.pid, run->folder);
	start = now();
	fprintf(stderr, "Recording %s%s\n", target_name(options),
		options->nr_arguments || options->duration ? "" : "; Ctrl-C stops");

	if (options->nr_arguments)
		started = command_start(&run->command);
	if (started)
		watch(run, &perf);
	if (options->pids) {
		run->start = start;
		run->end = now();
	}

	if (!perf_stop(&perf, run->folder))
		warnx("perf ended with status %d; going on with what it wrote", perf.status);
	leases_end();
	run->complete = started;
}

/* The guest only records. Exporting is faster here, and can write to any folder. */
static void record_in_guest(struct run *run, char **argv)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	char *vm = installed("libexec/vunwind/vunwind-vm");

	g_ptr_array_add(words, access(vm, F_OK) ? installed("../tools/vm") : vm);
	g_ptr_array_add(words, "--");
	g_ptr_array_add(words, installed("libexec/vunwind/vunwind-record"));
	g_ptr_array_add(words, g_strconcat("--raw=", run->folder, NULL));
	while (*argv++)
		g_ptr_array_add(words, *argv);

	command_prepare(&run->command, (char **)words->pdata, false);
	if (!command_start(&run->command))
		exit(EXIT_TROUBLE);
	child_wait(&run->command);
	run->complete = !access(run->data, F_OK);
	objects_set_jit_folder(run->folder);
}

static int serve_host(struct run *run)
{
	time_t start = time(NULL);

	record_here(run);
	if (!run->complete)
		unlink(run->data);
	folder_save_maps(run->folder, start);
	leases_remove_files();
	return child_wait(&run->command);
}

static void export_run(const struct run *run)
{
	struct question question = question_for(run->options, run->data);
	struct answer answer;

	/* It is the only one, under whatever name perf gave it. */
	question.event = NULL;
	question.start = run->start;
	question.end = run->end;

	folder_keep(true);
	answer = collect(&question);
	if (answer.profile) {
		print_summary(stderr, &answer);
		warn_of_losses(run->options, &answer);
		write_outputs(run->options, &answer, NULL);
	} else {
		warnx("there are no samples, and nothing is written: record for longer, or raise -F");
	}
	folder_keep(false);
}

/* The build id cache is the one folder that the guest always writes through to. */
static const char *choose_folder(const struct options *options)
{
	g_autofree char *shared = g_build_filename(g_get_home_dir(), ".debug", NULL);

	if (options->raw)
		return options->raw;
	if (!options->vm)
		return folder_make(g_get_tmp_dir());
	setenv("PERF_BUILDID_DIR", shared, 1);
	mkdir(shared, 0755);
	return folder_make(shared);
}

int main(int argc, char **argv)
{
	struct options options = parse_options(RECORD, usage, argc, argv);
	struct run run = { &options };

	failure_status = EXIT_TROUBLE;
	check_target(&options);
	if (!options.outputs->len && options.format) {
		g_ptr_array_add(options.outputs, "-");
	} else if (!options.outputs->len) {
		g_ptr_array_add(options.outputs, "profile.html");
		g_ptr_array_add(options.outputs, "profile.data");
	}
	options.style.title = options.style.title ?: target_name(&options);
	if (!options.raw)
		check_outputs(&options, (char *[]){ NULL });
	if (!options.vm && vunwind_probe() == -ENOSYS)
		fail("this kernel makes no upcalls.\n"
		     "Add --vm to run a command in QEMU, on a kernel that does. For this machine,\n"
		     "'make kernel-deb CONFIG=/boot/config-$(uname -r)' in vunwind's source builds one.");

	hold_signals();
	run.folder = choose_folder(&options);
	run.data = g_build_filename(run.folder, PERF_DATA, NULL);
	if (options.raw)
		return serve_host(&run);
	if (options.vm)
		record_in_guest(&run, argv);
	else
		record_here(&run);

	if (run.complete) {
		/* A command that outlasts --duration still gets its signals. */
		if (child_poll(&run.command))
			release_signals();
		export_run(&run);
	}
	/* perf has copied them into its cache. */
	leases_remove_files();
	return child_wait(&run.command);
}
