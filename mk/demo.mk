# SPDX-License-Identifier: GPL-2.0
#
# The demonstration, and the flame graph tool that it ends with.

PROGRAMS += build/libexec/vunwind/vunwind-flame
HOST_SUITES += tests/tools/flame

build/libexec/vunwind/vunwind-flame: tools/vunwind/vunwind-flame
	install -D $< $@

# Through the environment, so that only the guest's shell interprets it.
unexport CMD
demo: export DEMO_COMMAND := $(value CMD)

.PHONY: demo
demo: ## Compare fp, dwarf and upcall on a stock program, or on CMD='...'
	@scripts/packages demo
	@$(MAKE) -s all
	@scripts/demo
