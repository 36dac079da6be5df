# SPDX-License-Identifier: GPL-2.0
#
# The selftests, with each C library. selftests/Makefile builds the same files
# inside a kernel tree.

include selftests/sources.mk

SELFTEST_CC_glibc := gcc
SELFTEST_CC_musl := musl-gcc

define selftest_rules
SELFTESTS_$(1) := $(addprefix build/selftests/$(1)/, \
	$(basename $(notdir $(wildcard selftests/*_test.c))))
SELFTEST_TOOLS_$(1) := $(addprefix build/selftests/$(1)/,$(SELFTEST_TOOLS))

build/selftests/$(1)/%.o: selftests/%.c | $(HEADERS)
	@mkdir -p $$(@D)
	$(SELFTEST_CC_$(1)) $(SELFTEST_CFLAGS) -Werror -D_GNU_SOURCE= \
		$(KSELFTEST_CFLAGS) -idirafter include -MD -MP -c -o $$@ $$<

$$(SELFTESTS_$(1)) $$(SELFTEST_TOOLS_$(1)): %: %.o \
		$(SELFTEST_HELPERS:%=build/selftests/$(1)/%.o)
	$(SELFTEST_CC_$(1)) $(SELFTEST_LDFLAGS) -o $$@ $$^

build/selftests/$(1)/compat: selftests/compat.S
	@mkdir -p $$(@D)
	gcc $(SELFTEST_COMPAT_FLAGS) -o $$@ $$<

build/selftests/$(1)-suite: $$(SELFTESTS_$(1)) $$(SELFTEST_TOOLS_$(1)) \
		build/selftests/$(1)/compat
	printf '#!/bin/sh\nexec tests/selftests %s\n' \
		'$$(filter-out %/debug_test,$$(SELFTESTS_$(1)))' >$$@
	chmod +x $$@
endef

$(foreach libc,glibc musl,$(eval $(call selftest_rules,$(libc))))
-include $(wildcard build/selftests/*/*.d)
