# SPDX-License-Identifier: GPL-2.0
#
# A cross-build against Debian's arm64 packages: see docs/arm64.md.

KERNEL ?= 7.3
OUT := build/arm64
PARTS := $(addprefix mk/,bench-common.mk kernel.mk lib/selftests.mk runtimes.mk tool.mk vm.mk \
	arch/arm64/programs.mk)
PARTS += mk/arch/arm64/walker.mk

CROSS := $(shell scripts/cross-gcc)
SYSROOT := $(shell scripts/arm64-root)
ifeq ($(and $(CROSS),$(SYSROOT)),)
$(error cannot get Debian's compiler and packages for arm64)
endif

TARGET_CC := $(CROSS)gcc --sysroot=$(SYSROOT)
TARGET_LD := $(CROSS)ld
TARGET_AR := $(CROSS)ar
TARGET_PKG_CONFIG := $(SYSROOT)/pkg-config

MACHINE_CFLAGS := -DELF_MACHINE=EM_AARCH64 -fsigned-char -mbranch-protection=standard
# The compiler's atomic functions use a variable, which an image cannot have.
CALLBACK_CFLAGS := -mno-outline-atomics

# adapters/core/arm64/unported.c refuses their runtimes.
UNPORTED_ADAPTERS := ghc hotspot node
