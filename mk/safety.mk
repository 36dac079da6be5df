# SPDX-License-Identifier: GPL-2.0
#
# The selftests, with each C library. selftests/Makefile builds the same files
# inside a kernel tree.

include selftests/sources.mk

SELFTEST_CC_glibc := gcc
SELFTEST_CC_musl := musl-gcc

define selftest_rules
SELFTESTS_$(1) := $(addprefix build/selftests/$(1)/, \
	$(basename $(notdir $(wildcard selftests/*_test.c))))
SELFTEST_TOOLS_$(1) := $(addprefix build/selftests/$(1)/,$(SELFTEST_TOOLS))

build/selftests/$(1)/%.o: selftests/%.c | $(HEADERS)
	@mkdir -p $$(@D)
	$(SELFTEST_CC_$(1)) $(SELFTEST_CFLAGS) -Werror -D_GNU_SOURCE= \
		$(KSELFTEST_CFLAGS) -idirafter include -idirafter arch/$(ARCH)/include \
		-MD -MP -c -o $$@ $$<

$$(SELFTESTS_$(1)) $$(SELFTEST_TOOLS_$(1)): %: %.o \
		$(SELFTEST_HELPERS:%=build/selftests/$(1)/%.o)
	$(SELFTEST_CC_$(1)) $(SELFTEST_LDFLAGS) -o $$@ $$^

build/selftests/$(1)/compat: selftests/compat.S
	@mkdir -p $$(@D)
	gcc $(SELFTEST_COMPAT_FLAGS) -o $$@ $$<

build/selftests/$(1)-suite: $$(SELFTESTS_$(1)) $$(SELFTEST_TOOLS_$(1)) \
		build/selftests/$(1)/compat
	printf '#!/bin/sh\nexec tests/safety/selftests %s\n' \
		'$$(filter-out %/debug_test %/nohz_test,$$(SELFTESTS_$(1)))' >$$@
	chmod +x $$@
endef

$(foreach libc,glibc musl,$(eval $(call selftest_rules,$(libc))))
-include $(wildcard build/selftests/*/*.d)

build/selftests/debug-suite: build/selftests/glibc-suite
	printf '#!/bin/sh\nLOAD_UPCALLS=20 exec tests/safety/selftests %s\n' \
		'$(filter-out %/nohz_test,$(SELFTESTS_glibc))' >$@
	chmod +x $@

TEST_PROGRAMS += build/selftests/musl-suite build/selftests/debug-suite
GUEST_SUITES += build/selftests/glibc-suite tests/safety/debuggers
HOST_SUITES += tests/safety/first-use

ifdef DEBUG_KERNEL
DEBUG_SUITES += build/selftests/debug-suite
HOST_SUITES += tests/safety/nohz
endif

ifdef ALL
GUEST_SUITES += build/selftests/musl-suite
endif

SOAK_MINUTES ?= 20

.PHONY: soak kselftests

soak: packages ## Mix the selftests' loads on the debug kernel for SOAK_MINUTES=20
	@scripts/packages test
	@$(MAKE) kernel-debug perf build/selftests/glibc-suite build/selftests/musl-suite
	tools/vm --debug -- tests/safety/soak $(SOAK_MINUTES) \
		$$((15000 * $(SOAK_MINUTES))) </dev/null

# QEMU 7.2 mistakes a user-mode iret's own accesses for the kernel's, under SMAP.
kselftests: packages ## Compare the kernel's own selftests with and without upcalls
	@scripts/packages test kselftests
	@$(MAKE) kernel perf build/selftests/glibc/counters
	@tests/safety/kselftests build
	tools/vm --append clearcpuid=smap -- tests/safety/kselftests run </dev/null
