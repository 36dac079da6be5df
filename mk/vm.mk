# SPDX-License-Identifier: GPL-2.0
#
# The parts of tools/vm that are compiled.

GUEST_CFLAGS := -O2 -Wall -Werror -D_GNU_SOURCE
GUEST_INIT := $(addprefix tools/guest/,init.c command.c modules.c port.c relay.c system.c)
GUEST_FILES := $(OUT)/guest/initrd $(GUEST_TOOLS:%=$(OUT)/guest/%)

PROGRAMS += $(GUEST_FILES)
HOST_SUITES += tests/vm/runner

kernel kernel-debug kernel-off: $(GUEST_FILES)

$(OUT)/guest/init: $(GUEST_INIT) tools/guest/init.h
	@mkdir -p $(@D)
	$(TARGET_CC) $(GUEST_CFLAGS) -static -s -o $@ $(GUEST_INIT)

$(OUT)/guest/initrd: $(OUT)/guest/init
	cd $(@D) && echo init | cpio --quiet -o -H newc -R 0:0 >initrd.new
	mv $@.new $@

$(OUT)/guest/tsc-khz: tools/guest/tsc-khz.c
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -o $@ $<
