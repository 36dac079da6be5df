# SPDX-License-Identifier: GPL-2.0
#
# Run `make help` for the targets. Each part of the project has a file in mk/,
# which builds into build/ and adds to these lists:
#
#   PROGRAMS	   what plain `make` builds
#   TEST_PROGRAMS  what only the tests need
#   HOST_SUITES	   executables that print TAP, run on this machine
#   GUEST_SUITES   the same, run as root under tools/vm
#   DEBUG_SUITES   the same, run under tools/vm --debug
#
# `make test` is one pass over every feature. A part adds the suites that need
# more under LINT, DEBUG_KERNEL, MAINLINE, ARM64 or ALL, which `make test-all`
# sets.
#
# With ARCH=arm64 the parts that are ported build into build/arm64/ instead. They
# take $(OUT) and their tools from mk/arch/.
#
# Paths are relative, since the checkout's own path may hold spaces. A rule
# shows in `make help` if "## text" follows its target.

# Only the command line sets this: the environment may have one for a kernel.
ARCH := x86
ifeq ($(wildcard mk/arch/$(ARCH).mk),)
$(error ARCH can be: $(basename $(notdir $(wildcard mk/arch/*.mk))))
endif
include mk/arch/$(ARCH).mk

export KERNEL KERNEL_SRC VUNWIND_CACHE JOBS ALL
export VUNWIND_KERNEL := $(KERNEL)

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

PROGRAMS :=
TEST_PROGRAMS :=
HOST_SUITES :=
GUEST_SUITES :=
DEBUG_SUITES :=

# For programs that use the patched kernel's headers, or its test harness.
# Their rules depend on $(HEADERS).
HEADERS := $(OUT)/stamps/headers
UAPI_CFLAGS := -isystem $(OUT)/include
KSELFTEST_CFLAGS := $(UAPI_CFLAGS) -I$(OUT)/kselftest/unwind_upcall

include $(PARTS)

.PHONY: all programs test-programs test test-all help clean FORCE

all: packages ## Build the kernel, perf, the guest runner and the library
	@$(MAKE) kernel perf programs

programs: $(PROGRAMS)

test-programs: $(PROGRAMS) $(TEST_PROGRAMS) \
	$(HOST_SUITES) $(GUEST_SUITES) $(DEBUG_SUITES)

test: packages ## Test every feature once, or run the suites that match ONLY=REGEX
	@scripts/packages test $(if $(ALL),applications)
	@$(MAKE) kernel perf $(if $(DEBUG_SUITES),kernel-debug)
	@$(MAKE) -s -j$(or $(JOBS),$(shell nproc)) test-programs
	@tests/run $(if $(ONLY),--only '$(ONLY)') --host $(HOST_SUITES) \
		--guest $(GUEST_SUITES) --debug $(DEBUG_SUITES)

test-all: ## The same with every linter, kernel and runtime version, and the long runs
	@$(MAKE) test LINT=1 DEBUG_KERNEL=1 MAINLINE=1 ARM64=1 ALL=1
	@$(if $(ONLY),:,$(MAKE) -j1 soak kselftests check-stock check-stock-off check-patches)
	@$(if $(ONLY),:,$(MAKE) check-patches KERNEL=7.3 KERNEL_SRC="$(MAINLINE_SRC)")

clean: ## Remove build/, but for patches being edited; the cache stays
	[ ! -d build ] || find build -mindepth 1 -maxdepth 1 ! -name edit \
		-exec rm -rf {} +

help: ## List these targets
	@sed -n 's/^\([a-z][a-z0-9-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | \
		expand -t 18
	@echo
	@echo 'Settings: ARCH=x86|arm64 KERNEL=$(KERNEL) KERNEL_SRC=TREE|TARBALL VUNWIND_CACHE=DIR JOBS=N'
