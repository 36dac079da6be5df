/* SPDX-License-Identifier: MIT */
/* What the parts of the vunwind command share. */
#ifndef VUNWIND_COMMAND_H
#define VUNWIND_COMMAND_H

/* As env(1) has them, so that they stand apart from a command's own. */
#define EXIT_TROUBLE		125
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127
#define EXIT_USAGE		2

/* asprintf(), but it exits when memory runs out. */
char *format(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

/* The path of @relative under the folder that holds this program's bin/ or libexec/. */
char *installed(const char *relative);

/* Sets the environment that gives each runtime in a new program its adapter. */
void prepare_runtimes(void);

int run_main(int argc, char **argv);

#endif /* VUNWIND_COMMAND_H */
