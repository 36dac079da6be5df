# SPDX-License-Identifier: GPL-2.0
#
# The suites for libvunwind and the adapters, and the programs that they record.

HOST_SUITES += $(addprefix tests/runtimes/,interface library python java node overhead)

RUNTIME_TESTS := build/tests/runtimes
RUNTIME_TEST_CFLAGS := -O2 -g -Wall -Werror -fPIC -fno-optimize-sibling-calls
TEST_PROGRAMS += $(addprefix $(RUNTIME_TESTS)/,extension.abi3.so libknown.so Known.class) \
	build/musl/lib/libvunwind.so build/musl/lib/libvunwind.a

$(RUNTIME_TESTS)/extension.abi3.so: tests/runtimes/extension.c \
		$(filter-out %/main.c,$(wildcard examples/tinyvm/*.[ch])) build/lib/libvunwind.a
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) -Ibuild/include/vunwind -isystem /usr/include/python3.11 \
		-shared -Wl,-z,now -o $@ $(filter-out %.h,$^)

$(RUNTIME_TESTS)/libknown.so: tests/runtimes/known.c
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) $(JNI_CFLAGS) -shared -o $@ $<

$(RUNTIME_TESTS)/Known.class: tests/runtimes/Known.java
	$(JAVA_HOME_17)/bin/javac -d $(@D) $<
