# SPDX-License-Identifier: GPL-2.0
#
# The selftests on x86, with each C library, and the other tests of safety.

include mk/lib/selftests.mk

SELFTEST_CC_musl := musl-gcc
$(eval $(call selftest_rules,musl))

TEST_PROGRAMS += build/selftests/musl-suite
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
