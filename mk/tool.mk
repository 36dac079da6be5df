# SPDX-License-Identifier: GPL-2.0
#
# vunwind record, stacks, export, diff and flame: see docs/profiling.md.
# vunwind attach and detach: see docs/runtimes.md.

PROFILE_PACKAGES := glib-2.0 libdw libelf jansson libprotobuf-c libzstd zlib
# Expanded late, since make may have yet to install the packages.
PROFILE_CFLAGS = -std=gnu11 -O2 -g -Wall -Wextra -Wno-unused-parameter \
	-Wno-missing-field-initializers -Werror -fno-strict-aliasing -D_GNU_SOURCE= \
	-iquote tools/vunwind -iquote . \
	-iquote build/obj/pprof -iquote build/obj/syscalls -Itools/vunwind/include \
	-Ibuild/include/vunwind -Wa,-Itools/vunwind \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PROFILE_PACKAGES)))
PROFILE_LIBS = -Wl,--gc-sections -Wl,--as-needed -liberty $(shell pkg-config --libs $(PROFILE_PACKAGES))

PROFILE_COMMANDS := record stacks attach detach export diff flame
PROFILE_SOURCES := $(filter-out %/markers.c $(PROFILE_COMMANDS:%=tools/vunwind/commands/%.c), \
	$(wildcard $(foreach part,base symbols recording profile formats record live attach commands, \
		tools/vunwind/$(part)/*.c))) \
	tools/vunwind/run.c tools/vunwind/util.c build/obj/pprof/pprof.pb-c.c

build/obj/pprof/pprof.pb-c.c build/obj/pprof/pprof.pb-c.h &: tools/vunwind/formats/pprof.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $(<F)

build/obj/syscalls/syscalls.inc:
	@mkdir -p $(@D)
	gcc -dM -E -include asm/unistd.h -x c /dev/null | \
		sed -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9]*\)$$/[\2] = "\1",/p' >$@

# One member of the archive, since nothing but their list refers to the adapters.
build/obj/glibc/adapters.o: $(call adapter_objects,$(ATTACHABLE))
	ld -r -o $@ $^

# $(1): the build's name; $(2): its compiler; $(3): where the programs go
define profile_rules
build/obj/$(1)/%.o: %.c | $(RUNTIME_HEADERS) build/obj/pprof/pprof.pb-c.h \
		build/obj/syscalls/syscalls.inc
	@mkdir -p $$(@D)
	$(2) $$(PROFILE_CFLAGS) -MD -MP -c -o $$@ $$<

build/obj/$(1)/tools/vunwind/formats/svg.o: tools/vunwind/formats/svg.js
build/obj/$(1)/tools/vunwind/formats/html.o: $(addprefix tools/vunwind/formats/page.,html js)

build/obj/$(1)/parts.a: $(PROFILE_SOURCES:%.c=build/obj/$(1)/%.o) build/obj/glibc/adapters.o
	rm -f $$@
	ar rcsD $$@ $$^

$(PROFILE_COMMANDS:%=$(3)/vunwind-%): $(3)/vunwind-%: \
		build/obj/$(1)/tools/vunwind/commands/%.o build/obj/$(1)/parts.a build/lib/libvunwind.a \
		| $(IMAGES)
	@mkdir -p $$(@D)
	$(2) -Wl,-z,now -Wl,-z,relro -o $$@ $$^ $$(PROFILE_LIBS)

-include $(wildcard build/obj/$(1)/tools/vunwind/*.d build/obj/$(1)/tools/vunwind/*/*.d)
endef

$(eval $(call profile_rules,profile,gcc,build/libexec/vunwind))
$(eval $(call profile_rules,profile-asan,gcc -O1 $$(SANITIZE),build/tests/bin/asan))

build/libexec/vunwind/incomplete-or-guessed.so: tools/vunwind/recording/markers.c \
		tools/vunwind/recording/status.h $(RUNTIME_HEADERS)
	@mkdir -p $(@D)
	gcc $(PROFILE_CFLAGS) -shared -nostdlib -Wl,-z,separate-code -o $@ $<

build/share/bash-completion/completions/vunwind: tools/vunwind/completion.sh
	install -Dm644 $< $@

PROFILE_PROGRAMS := $(PROFILE_COMMANDS:%=build/libexec/vunwind/vunwind-%) \
	build/libexec/vunwind/incomplete-or-guessed.so \
	build/share/bash-completion/completions/vunwind
PROGRAMS += $(PROFILE_PROGRAMS)
HOST_SUITES += $(addprefix tests/tools/,flame reading formats names record stacks)

TEST_PROGRAMS += build/tests/bin/sleepers
build/tests/bin/sleepers: tests/tools/sleepers.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -Wall -Werror -D_GNU_SOURCE -fno-optimize-sibling-calls -pthread -o $@ $<

ifdef ALL
TEST_PROGRAMS += build/tests/bin/asan/vunwind-export
HOST_SUITES += tests/tools/viewers
test: viewer-packages
endif

.PHONY: viewer-packages
viewer-packages:
	@scripts/packages viewers

.PHONY: profiler
profiler: runtimes $(PROFILE_PROGRAMS) ## Also build the other subcommands of vunwind
