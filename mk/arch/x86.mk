# SPDX-License-Identifier: GPL-2.0
#
# The host's own architecture, which has every part.

KERNEL ?= 6.12
OUT := build
# The other parts use what the first defines.
PARTS := mk/runtimes.mk $(filter-out mk/runtimes.mk,$(sort $(wildcard mk/*.mk)))

TARGET_CC := gcc
TARGET_LD := ld
TARGET_AR := ar
TARGET_PKG_CONFIG := pkg-config

MACHINE_CFLAGS := -DELF_MACHINE=EM_X86_64
CALLBACK_CFLAGS := -fno-plt

EXAMPLES := tinyvm
GUEST_TOOLS := tsc-khz
