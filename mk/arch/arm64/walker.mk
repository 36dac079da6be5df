# SPDX-License-Identifier: GPL-2.0
#
# The walker as a program that single-steps another, in the guest.

TRACER := $(OUT)/tests/tracer
TEST_PROGRAMS += $(TRACER)

$(TRACER): $(addprefix tests/walker/,tracer.c mirror.c process.c) tests/arm64/tracee.c \
		$(wildcard lib/vdso/unwind/*.[ch] arch/arm64/kernel/vdso/*.[ch] \
			arch/arm64/include/asm/vdso/*.h include/vdso/*.h)
	@mkdir -p $(@D)
	$(TARGET_CC) -O2 -Wall -Werror -fno-strict-aliasing -D_GNU_SOURCE -pie -Iinclude \
		-Iarch/arm64/include -Itools/vunwind/include -Ilib/vdso -Itests/walker \
		-o $@ $(filter %.c,$^)
