# SPDX-License-Identifier: GPL-2.0
#
# `make test ARM64=1` adds the suites that boot an arm64 guest. They run on the
# host, and read their recordings with its build of perf 7.3.

MAKE_ARM64 = $(MAKE) ARCH=arm64 KERNEL=7.3 KERNEL_SRC="$(MAINLINE_SRC)"

.PHONY: arm64
arm64: ## Build what `make test ARM64=1` needs
	@KERNEL=7.3 KERNEL_SRC="$(MAINLINE_SRC)" scripts/kbuild base-perf
	@$(MAKE_ARM64) kernel perf $(if $(DEBUG_KERNEL),kernel-debug)
	@$(MAKE_ARM64) -s -j$(or $(JOBS),$(shell nproc)) test-programs

ifdef ARM64
HOST_SUITES += $(addprefix tests/arm64/,stock-programs tool adapters python perl php ruby)
HOST_SUITES += tests/arm64/selftests tests/arm64/pseudo-nmi
HOST_SUITES += tests/arm64/walker
HOST_SUITES += $(if $(DEBUG_KERNEL),tests/arm64/debug-selftests tests/arm64/nohz)
test: arm64
endif
