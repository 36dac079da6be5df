# SPDX-License-Identifier: GPL-2.0
#
# vunwind record, stacks, export, diff and flame: see docs/profiling.md.
# vunwind attach and detach: see docs/runtimes.md.

PROFILE_PACKAGES := glib-2.0 libdw libelf jansson libprotobuf-c libzstd zlib
# Expanded late, since make may have yet to install the packages.
PROFILE_CFLAGS = -std=gnu11 -O2 -g -Wall -Wextra -Wno-unused-parameter \
	-Wno-missing-field-initializers -Werror -fno-strict-aliasing -D_GNU_SOURCE= \
	$(MACHINE_CFLAGS) -iquote tools/vunwind -iquote . \
	-iquote $(OUT)/obj/pprof -iquote $(OUT)/obj/syscalls -Itools/vunwind/include \
	-I$(OUT)/include/vunwind -Wa,-Itools/vunwind \
	$(patsubst -I%,-isystem %,$(shell $(TARGET_PKG_CONFIG) --cflags $(PROFILE_PACKAGES)))
PROFILE_LIBS = -Wl,--gc-sections -Wl,--as-needed -liberty \
	$(shell $(TARGET_PKG_CONFIG) --libs $(PROFILE_PACKAGES))

PROFILE_COMMANDS := record stacks attach detach export diff flame
PROFILE_SOURCES := $(filter-out %/markers.c $(PROFILE_COMMANDS:%=tools/vunwind/commands/%.c), \
	$(wildcard $(foreach part,base symbols recording profile formats record live attach commands, \
		tools/vunwind/$(part)/*.c))) \
	tools/vunwind/machine/$(ARCH).c \
	tools/vunwind/run.c tools/vunwind/util.c $(OUT)/obj/pprof/pprof.pb-c.c

$(OUT)/obj/pprof/pprof.pb-c.c $(OUT)/obj/pprof/pprof.pb-c.h &: tools/vunwind/formats/pprof.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $(<F)

$(OUT)/obj/syscalls/syscalls.inc:
	@mkdir -p $(@D)
	$(TARGET_CC) -dM -E -include asm/unistd.h -x c /dev/null | \
		sed -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9]*\)$$/[\2] = "\1",/p' >$@

# One member of the archive, since nothing but their list refers to the adapters.
$(OUT)/obj/glibc/adapters.o: $(call adapter_objects,$(ATTACHABLE))
	$(TARGET_LD) -r -o $@ $^

# $(1): the build's name; $(2): its compiler; $(3): where the programs go
define profile_rules
$(OUT)/obj/$(1)/%.o: %.c | $(RUNTIME_HEADERS) $(OUT)/obj/pprof/pprof.pb-c.h \
		$(OUT)/obj/syscalls/syscalls.inc
	@mkdir -p $$(@D)
	$(2) $$(PROFILE_CFLAGS) -MD -MP -c -o $$@ $$<

$(OUT)/obj/$(1)/tools/vunwind/formats/svg.o: tools/vunwind/formats/svg.js
$(OUT)/obj/$(1)/tools/vunwind/formats/html.o: $(addprefix tools/vunwind/formats/page.,html js)

$(OUT)/obj/$(1)/parts.a: $(PROFILE_SOURCES:%.c=$(OUT)/obj/$(1)/%.o) $(OUT)/obj/glibc/adapters.o
	rm -f $$@
	$(TARGET_AR) rcsD $$@ $$^

$(PROFILE_COMMANDS:%=$(3)/vunwind-%): $(3)/vunwind-%: \
		$(OUT)/obj/$(1)/tools/vunwind/commands/%.o $(OUT)/obj/$(1)/parts.a $(OUT)/lib/libvunwind.a \
		| $(IMAGES)
	@mkdir -p $$(@D)
	$(2) -Wl,-z,now -Wl,-z,relro -o $$@ $$^ $$(PROFILE_LIBS)

-include $(wildcard $(OUT)/obj/$(1)/tools/vunwind/*.d $(OUT)/obj/$(1)/tools/vunwind/*/*.d)
endef

$(eval $(call profile_rules,profile,$(TARGET_CC),$(OUT)/libexec/vunwind))
$(eval $(call profile_rules,profile-asan,gcc -O1 $$(SANITIZE),$(OUT)/tests/bin/asan))

$(OUT)/libexec/vunwind/incomplete-or-guessed.so: tools/vunwind/recording/markers.c \
		tools/vunwind/recording/status.h $(RUNTIME_HEADERS)
	@mkdir -p $(@D)
	$(TARGET_CC) $(PROFILE_CFLAGS) -shared -nostdlib -Wl,-z,separate-code -o $@ $<

$(OUT)/share/bash-completion/completions/vunwind: tools/vunwind/completion.sh
	install -Dm644 $< $@

PROFILE_PROGRAMS := $(PROFILE_COMMANDS:%=$(OUT)/libexec/vunwind/vunwind-%) \
	$(OUT)/libexec/vunwind/incomplete-or-guessed.so \
	$(OUT)/share/bash-completion/completions/vunwind
PROGRAMS += $(PROFILE_PROGRAMS)
HOST_SUITES += $(addprefix tests/tools/,flame reading formats names record stacks)

TEST_PROGRAMS += $(OUT)/tests/bin/sleepers
$(OUT)/tests/bin/sleepers: tests/tools/sleepers.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -Wall -Werror -D_GNU_SOURCE -fno-optimize-sibling-calls -pthread -o $@ $<

ifdef ALL
TEST_PROGRAMS += $(OUT)/tests/bin/asan/vunwind-export
HOST_SUITES += tests/tools/viewers
test: viewer-packages
endif

.PHONY: viewer-packages
viewer-packages:
	@scripts/packages viewers

.PHONY: profiler
profiler: runtimes $(PROFILE_PROGRAMS) ## Also build the other subcommands of vunwind
