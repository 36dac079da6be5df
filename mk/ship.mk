# SPDX-License-Identifier: GPL-2.0
#
# Installation, packages and the series for review.

PREFIX ?= /usr/local

HOST_SUITES += $(addprefix tests/scripts/,build install series)

ifdef ALL
HOST_SUITES += tests/scripts/kernel-package
test: debian-kernel
endif

.PHONY: debian-kernel
debian-kernel:
	@scripts/packages stock
	@DEB_BUILD_PROFILES=pkg.linux-upstream.nokerneldbg $(MAKE) kernel-deb KERNEL=6.12 \
		CONFIG=/usr/src/linux-config-6.12/config.amd64_none_amd64.xz \
		LSMOD=configs/guest.modules

.PHONY: manual installable install deb kernel-deb patches check-patches \
	check-stock check-stock-off

manual:
	@scripts/packages install
	@scripts/kbuild perf-manual

installable: all manual
test: manual

# Paths go through the environment, so that no shell interprets them.
install: export INSTALL_ROOT := $(DESTDIR)$(PREFIX)
install: installable ## Install under PREFIX=/usr/local
	@scripts/install "$$INSTALL_ROOT"
	@echo "Installed vunwind, vunwind-perf and vunwind-vm in $$INSTALL_ROOT/bin"

deb: installable ## Build a Debian package of the same
	@scripts/make-deb

kernel-deb: export CONFIG := $(CONFIG)
kernel-deb: export LSMOD := $(LSMOD)
kernel-deb: packages ## Build a kernel package from your own CONFIG=FILE [LSMOD=FILE]
	@scripts/packages kernel-deb
	@scripts/kbuild package

patches: packages ## Write the series, with its new files, to build/patches
	@scripts/export-patches

check-patches: packages ## Run checkpatch on that series, and compile each commit
	@scripts/export-patches --checkpatch --compile

check-stock: ## Compile our files and hooks under Debian's stock config
check-stock-off: ## Compile the hooks under it with CONFIG_PERF_UPCALL off
check-stock check-stock-off: packages
	@scripts/packages stock kernel-deb
	@scripts/kbuild $(@:check-%=%)
