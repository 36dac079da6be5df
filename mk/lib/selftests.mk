# SPDX-License-Identifier: GPL-2.0
#
# How the selftests are built. selftests/Makefile builds the same files inside a
# kernel tree.

SELFTEST_ARCH := $(ARCH)
include selftests/sources.mk

SELFTEST_DIRS := selftests selftests/$(ARCH)
SELFTEST_INCLUDES := $(KSELFTEST_CFLAGS) $(SELFTEST_DIRS:%=-iquote %) \
	-idirafter include -idirafter arch/$(ARCH)/include

# $(call selftest_objects,LIBC,FOLDER)
define selftest_objects
$(OUT)/selftests/$(1)/%.o: $(2)/%.c | $(HEADERS)
	@mkdir -p $$(@D)
	$(SELFTEST_CC_$(1)) $(SELFTEST_CFLAGS) -Werror -D_GNU_SOURCE= \
		$(SELFTEST_INCLUDES) -MD -MP -c -o $$@ $$<

endef

# $(call selftest_rules,LIBC)
define selftest_rules
SELFTESTS_$(1) := $(addprefix $(OUT)/selftests/$(1)/, \
	$(basename $(notdir $(wildcard $(SELFTEST_DIRS:%=%/*_test.c)))))
SELFTEST_TOOLS_$(1) := $(addprefix $(OUT)/selftests/$(1)/,$(SELFTEST_TOOLS))

$(foreach folder,$(SELFTEST_DIRS),$(eval $(call selftest_objects,$(1),$(folder))))

$$(SELFTESTS_$(1)) $$(SELFTEST_TOOLS_$(1)): %: %.o \
		$(SELFTEST_HELPERS:%=$(OUT)/selftests/$(1)/%.o)
	$(SELFTEST_CC_$(1)) $(SELFTEST_LDFLAGS) -o $$@ $$^

$(OUT)/selftests/$(1)/compat: selftests/$(ARCH)/compat.S
	@mkdir -p $$(@D)
	$$(call selftest_compat,$(TARGET_CC))

$(OUT)/selftests/$(1)-suite: $$(SELFTESTS_$(1)) $$(SELFTEST_TOOLS_$(1)) \
		$(OUT)/selftests/$(1)/compat
	printf '#!/bin/sh\nexec tests/safety/selftests %s\n' \
		'$$(filter-out %/debug_test %/nohz_test,$$(SELFTESTS_$(1)))' >$$@
	chmod +x $$@
endef

SELFTEST_CC_glibc := $(TARGET_CC)
$(eval $(call selftest_rules,glibc))
-include $(wildcard $(OUT)/selftests/*/*.d)

$(OUT)/selftests/debug-suite: $(OUT)/selftests/glibc-suite
	printf '#!/bin/sh\nLOAD_UPCALLS=20 exec tests/safety/selftests %s\n' \
		'$(filter-out %/nohz_test,$(SELFTESTS_glibc))' >$@
	chmod +x $@

TEST_PROGRAMS += $(OUT)/selftests/debug-suite
