# SPDX-License-Identifier: GPL-2.0
#
# The parts of tools/vm that are compiled.

GUEST_CFLAGS := -O2 -Wall -Werror -D_GNU_SOURCE
GUEST_INIT := $(addprefix tools/guest/,init.c command.c modules.c port.c relay.c system.c)
GUEST_FILES := build/guest/initrd build/guest/tsc-khz

PROGRAMS += $(GUEST_FILES)
HOST_SUITES += tests/vm/runner

kernel kernel-debug kernel-off: $(GUEST_FILES)

build/guest/init: $(GUEST_INIT) tools/guest/init.h
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -static -s -o $@ $(GUEST_INIT)

build/guest/initrd: build/guest/init
	cd $(@D) && echo init | cpio --quiet -o -H newc -R 0:0 >initrd.new
	mv $@.new $@

build/guest/tsc-khz: tools/guest/tsc-khz.c
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -o $@ $<
