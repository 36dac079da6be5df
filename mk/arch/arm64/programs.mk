# SPDX-License-Identifier: GPL-2.0
#
# What x86 builds together with programs that only it has.

CHECK := $(OUT)/libexec/vunwind/vunwind-check
CHECK_SOURCES := $(wildcard tools/vunwind/check/*) \
	$(patsubst %,lib/vdso/unwind/%.c,map elf object eh-search eh-index eh-frame eh-pointer \
		cfi sframe)
PROGRAMS += $(CHECK)

$(CHECK): $(CHECK_SOURCES) $(wildcard lib/vdso/unwind/*.h) $(OUT)/obj/profile/parts.a \
		$(OUT)/lib/libvunwind.a $(HEADERS)
	@mkdir -p $(@D)
	$(TARGET_CC) -g -O2 -Wall -Werror -fno-strict-aliasing -D_GNU_SOURCE $(MACHINE_CFLAGS) \
		-Iinclude -Iarch/arm64/include -Itools/vunwind/include -Ilib/vdso $(UAPI_CFLAGS) \
		-o $@ $(filter %.c %.a,$^) $(PROFILE_LIBS)

RUNTIME_TESTS := $(OUT)/tests/runtimes
EXTENSION := $(RUNTIME_TESTS)/extension.cpython-311-aarch64-linux-gnu.so
BENCH_PROGRAMS := $(addprefix $(OUT)/bench/,sample sample-fp attached)
TEST_PROGRAMS += $(EXTENSION) $(addprefix $(RUNTIME_TESTS)/,spin tls_reader.o) $(BENCH_PROGRAMS)

$(EXTENSION): tests/runtimes/extension.c \
		$(filter-out %/main.c,$(wildcard examples/tinyvm/*.[ch])) $(OUT)/lib/libvunwind.a
	@mkdir -p $(@D)
	$(TARGET_CC) -O2 -g -Wall -Werror -fPIC -fno-optimize-sibling-calls \
		-mbranch-protection=standard -I$(OUT)/include/vunwind \
		-isystem $(SYSROOT)/usr/include/python3.11 -shared -Wl,-z,now \
		-o $@ $(filter-out %.h,$^)

$(RUNTIME_TESTS)/spin:
	@mkdir -p $(@D)
	echo 'int main(void) { for (;;) ; }' | $(TARGET_CC) -O2 -o $@ -xc -

$(RUNTIME_TESTS)/tls_reader.o: tests/runtimes/tls_reader.c $(call folder_objects,core)
	@mkdir -p $(@D)
	$(TARGET_CC) -O2 -Wall -Werror -fPIC -I$(OUT)/include/vunwind -c -o $@ $<

.PHONY: bench no-tests
bench: all
	@$(MAKE) -s $(BENCH_PROGRAMS)
	@bench/run --arch arm64 $(BENCH)

test test-all: no-tests
no-tests:
	$(error The suites run on the host: make test ARM64=1 ONLY=arm64)
