# SPDX-License-Identifier: GPL-2.0
#
# What is built from the kernel's tree. scripts/kbuild decides what is stale.

.PHONY: kernel kernel-debug kernel-off perf headers

kernel: ## Build the guest's kernel
	@scripts/kbuild guest

kernel-debug: ## Build the kernel of tools/vm --debug
	@scripts/kbuild debug

kernel-off: ## Build it without the feature, for tools/vm --kernel 6.12-off
	@scripts/kbuild off

perf: ## Build build/bin/perf
	@scripts/kbuild perf

headers: $(HEADERS) ## Export the kernel's headers to build/include

$(HEADERS): FORCE
	@scripts/kbuild headers

.PHONY: packages
packages:
	@scripts/packages build \
		$(if $(KERNEL_SRC)$(filter-out 6.12,$(KERNEL)),,source)
