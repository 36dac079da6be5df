# SPDX-License-Identifier: GPL-2.0
#
# A cross-build against Debian's arm64 packages: see docs/arm64.md.

KERNEL ?= 7.3
OUT := build/arm64
PARTS := $(addprefix mk/,kernel.mk runtimes.mk tool.mk vm.mk)

CROSS := $(shell scripts/cross-gcc)
SYSROOT := $(shell scripts/arm64-root)
ifeq ($(and $(CROSS),$(SYSROOT)),)
$(error cannot get Debian's compiler and packages for arm64)
endif

TARGET_CC := $(CROSS)gcc --sysroot=$(SYSROOT)
TARGET_LD := $(CROSS)ld
TARGET_AR := $(CROSS)ar
TARGET_PKG_CONFIG := $(SYSROOT)/pkg-config
