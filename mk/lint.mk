# SPDX-License-Identifier: GPL-2.0
#
# The linters take each file's flags from a build, so they need one.

.PHONY: lint lint-packages

lint: lint-packages all ## Run the linters; `make test LINT=1` includes them
	@$(MAKE) -s kernel-debug test-programs
	@scripts/lint

lint-packages:
	@scripts/packages test lint

# make has a variable of this name built in.
ifeq ($(origin LINT),default)
undefine LINT
endif

ifdef LINT
HOST_SUITES += scripts/lint
test: lint-packages kernel-debug
endif
