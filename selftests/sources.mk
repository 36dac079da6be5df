# SPDX-License-Identifier: GPL-2.0
#
# How the selftests are put together. Every NAME_test.c is a test program.

# Linked into every program.
SELFTEST_HELPERS := fuse hold load process sampler system workload
# Programs that are not tests by themselves.
SELFTEST_TOOLS := served counters subject

SELFTEST_CFLAGS := -Wall -O1 -fomit-frame-pointer -fasynchronous-unwind-tables
# Callbacks may not call anything that is bound lazily.
SELFTEST_LDFLAGS := -pthread -Wl,-z,now -Wl,--eh-frame-hdr
SELFTEST_COMPAT_FLAGS := -m32 -nostdlib -static
