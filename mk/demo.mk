# SPDX-License-Identifier: GPL-2.0
#
# The demonstration.

# Through the environment, so that only the guest's shell interprets it.
unexport CMD
demo: export DEMO_COMMAND := $(value CMD)

.PHONY: demo
demo: ## Compare fp, dwarf and upcall, and profile a stock program or CMD='...'
	@$(MAKE) -s all
	@scripts/demo
