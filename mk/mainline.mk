# SPDX-License-Identifier: GPL-2.0
#
# `make test MAINLINE=1` adds the tests that need Linux 7.3: the selftests on
# that kernel, the hazards that only it has, and its perf with and without our
# patches. They use the programs that were built for the default kernel.

.PHONY: mainline mainline-debug

mainline: ## Build the Linux 7.3 kernel and perfs of `make test MAINLINE=1`
	@for product in guest base-perf stock-perf; do \
		KERNEL=7.3 KERNEL_SRC="$(MAINLINE_SRC)" scripts/kbuild $$product || exit; \
	done

mainline-debug:
	@KERNEL=7.3 KERNEL_SRC="$(MAINLINE_SRC)" scripts/kbuild debug

# musl leaves rseq to the program.
build/mainline/%_test: tests/mainline/%_test.c $(wildcard selftests/*.h selftests/x86/*.h) \
		build/selftests/musl-suite
	@mkdir -p $(@D)
	musl-gcc $(SELFTEST_CFLAGS) -Werror -D_GNU_SOURCE= $(SELFTEST_INCLUDES) \
		$(SELFTEST_LDFLAGS) -o $@ $< \
		$(SELFTEST_HELPERS:%=build/selftests/musl/%.o)

ifdef MAINLINE
TEST_PROGRAMS += $(patsubst tests/%.c,build/%,$(wildcard tests/mainline/*_test.c))
HOST_SUITES += $(addprefix tests/mainline/,selftests hazards stock-perf \
	perf-commands perf-format perf-names perf-replay perf-tracing record)
test: mainline

ifdef DEBUG_KERNEL
HOST_SUITES += tests/mainline/debug-selftests
test: mainline-debug
endif
endif
