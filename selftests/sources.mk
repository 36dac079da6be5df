# SPDX-License-Identifier: GPL-2.0
#
# How the selftests are put together. Every NAME_test.c is a test program. Sources
# and headers are here, or in the folder $(SELFTEST_ARCH).

# Linked into every program.
SELFTEST_HELPERS := code fuse hold load process sampler state system workload
# Programs that are not tests by themselves.
SELFTEST_TOOLS := served counters subject

SELFTEST_CFLAGS := -Wall -O1 -fomit-frame-pointer -fasynchronous-unwind-tables
# Callbacks may not call anything that is bound lazily.
SELFTEST_LDFLAGS := -pthread -Wl,-z,now -Wl,--eh-frame-hdr

# $(call selftest_compat,COMPILER) makes the 32-bit program.
ifeq ($(SELFTEST_ARCH),arm64)
SELFTEST_CFLAGS += -mbranch-protection=standard -mno-outline-atomics
selftest_compat = $(1) -c -o $@.o $< && \
	`$(1) -print-prog-name=objcopy` -O binary $@.o $@ && chmod +x $@
else
selftest_compat = $(1) -m32 -nostdlib -static -o $@ $<
endif
