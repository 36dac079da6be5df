# SPDX-License-Identifier: GPL-2.0
#
# As tools/testing/selftests/unwind_upcall in a kernel tree. Run `make headers`
# at its top first. For musl, add CC=musl-gcc.

include sources.mk

vdso_arch := $(if $(filter arm64 aarch64,$(or $(ARCH),$(shell uname -m))),arm64,x86)

CFLAGS += $(SELFTEST_CFLAGS) $(KHDR_INCLUDES) -idirafter $(top_srcdir)/include
CFLAGS += -idirafter $(top_srcdir)/arch/$(vdso_arch)/include
LDFLAGS += $(SELFTEST_LDFLAGS)
LOCAL_HDRS += $(wildcard *.h)

TEST_GEN_PROGS := $(basename $(wildcard *_test.c))
TEST_GEN_PROGS_EXTENDED := $(SELFTEST_TOOLS)
TEST_GEN_FILES := compat
EXTRA_CLEAN = $(helpers)

include ../lib.mk

helpers := $(SELFTEST_HELPERS:%=$(OUTPUT)/%.o)

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): $(helpers)

$(helpers): $(OUTPUT)/%.o: %.c $(LOCAL_HDRS)
	$(CC) $(CFLAGS) -c -o $@ $<

$(OUTPUT)/compat: compat.S
	$(CC) $(SELFTEST_COMPAT_FLAGS) $(KHDR_INCLUDES) -o $@ $<
