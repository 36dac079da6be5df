# SPDX-License-Identifier: GPL-2.0
#
# As tools/testing/selftests/unwind_upcall in a kernel tree. Run `make headers`
# at its top first. For musl, add CC=musl-gcc.

ARCH ?= $(shell uname -m)
SELFTEST_ARCH := $(patsubst aarch64,arm64,$(ARCH:x86_64=x86))
VPATH := $(SELFTEST_ARCH)

include sources.mk

CFLAGS += $(SELFTEST_CFLAGS) $(KHDR_INCLUDES) -iquote . -iquote $(SELFTEST_ARCH)
CFLAGS += -idirafter $(top_srcdir)/include -idirafter $(top_srcdir)/arch/$(SELFTEST_ARCH)/include
LDFLAGS += $(SELFTEST_LDFLAGS)
LOCAL_HDRS += $(wildcard *.h $(SELFTEST_ARCH)/*.h)

TEST_GEN_PROGS := $(basename $(notdir $(wildcard *_test.c $(SELFTEST_ARCH)/*_test.c)))
TEST_GEN_PROGS_EXTENDED := $(SELFTEST_TOOLS)
TEST_GEN_FILES := compat
EXTRA_CLEAN = $(helpers)

include ../lib.mk

helpers := $(SELFTEST_HELPERS:%=$(OUTPUT)/%.o)

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): $(helpers)

$(helpers): $(OUTPUT)/%.o: %.c $(LOCAL_HDRS)
	$(CC) $(CFLAGS) -c -o $@ $<

$(OUTPUT)/compat: compat.S
	$(call selftest_compat,$(CC) $(KHDR_INCLUDES))
