# SPDX-License-Identifier: GPL-2.0
#
# The vDSO's unwinder as ordinary user code: its tests, oracles and fuzzers.

VDSO_x86 := arch/x86/entry/vdso
VDSO_arm64 := arch/arm64/kernel/vdso
walker_cflags = -g -O2 -Wall -Werror -fno-strict-aliasing -D_GNU_SOURCE \
	-Iinclude -Iarch/$(1)/include -Itools/vunwind/include -Ilib/vdso -Itests/walker
WALKER_CFLAGS := $(call walker_cflags,x86)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all

WALKER_CC_plain := gcc -fPIC -mgeneral-regs-only
WALKER_CC_asan := gcc $(SANITIZE)
WALKER_CC_fuzz := clang $(SANITIZE) -fsanitize=fuzzer-no-link

# The build's name, how it is compiled, and the architecture whose stacks it walks.
define walker_rules
WALKER_$(1) := $(patsubst %.c,build/host/$(1)/walker/%.o, \
	$(notdir $(wildcard lib/vdso/unwind/*.c $(VDSO_$(3))/*.c)))

build/host/$(1)/walker/%.o: lib/vdso/unwind/%.c
	@mkdir -p $$(@D)
	$(WALKER_CC_$(2)) $(call walker_cflags,$(3)) -MD -MP -c -o $$@ $$<

build/host/$(1)/walker/%.o: $(VDSO_$(3))/%.c
	@mkdir -p $$(@D)
	$(WALKER_CC_$(2)) $(call walker_cflags,$(3)) -MD -MP -c -o $$@ $$<

build/host/$(1)/tests/%.o: tests/walker/%.c
	@mkdir -p $$(@D)
	$(filter-out -mgeneral-regs-only,$(WALKER_CC_$(2))) $(call walker_cflags,$(3)) \
		-MD -MP -c -o $$@ $$<
endef

$(foreach build,plain asan fuzz,$(eval $(call walker_rules,$(build),$(build),x86)))
$(foreach build,plain fuzz,$(eval $(call walker_rules,arm64-$(build),$(build),arm64)))
-include $(wildcard build/host/*/*/*.d)

FUZZERS := $(addprefix build/host/fuzz-,sframe eh object code runtime replay)

$(FUZZERS): build/host/%: build/host/fuzz/tests/%.o build/host/fuzz/tests/fuzz.o \
		$(WALKER_fuzz)
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^

ARM64_FUZZERS := $(addprefix build/host/fuzz-arm64-,sframe eh code replay)

$(ARM64_FUZZERS): build/host/fuzz-arm64-%: build/host/arm64-fuzz/tests/fuzz-%.o \
		build/host/arm64-fuzz/tests/fuzz.o $(WALKER_arm64-fuzz)
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^

ARM64_WALKERS := $(addprefix build/host/arm64-,print-rows print-walks)

$(ARM64_WALKERS): build/host/arm64-%: build/host/arm64-plain/tests/%.o \
		build/host/arm64-plain/tests/process.o $(WALKER_arm64-plain)
	gcc -o $@ $^

build/host/stepper.o: build/host/plain/tests/stepper.o build/host/plain/tests/process.o \
		$(WALKER_plain)
	ld -r -o $@ $^

build/host/stepper.so: build/host/stepper.o
	gcc -shared -Wl,-z,now,-Bsymbolic -o $@ $<

build/host/hidden.so: build/host/plain/tests/hidden.o build/host/plain/tests/process.o \
		$(WALKER_plain)
	gcc -shared -Wl,-z,now,-Bsymbolic -o $@ $^

build/host/tracer: build/host/%: build/host/plain/tests/%.o build/host/plain/tests/mirror.o \
		build/host/plain/tests/tracee.o build/host/plain/tests/process.o $(WALKER_plain)
	gcc -pie -o $@ $^

build/host/print-rows: build/host/%: build/host/plain/tests/%.o \
		build/host/plain/tests/process.o $(WALKER_plain)
	gcc -o $@ $^

build/host/test-decoders: build/host/%: build/host/asan/tests/%.o \
		build/host/asan/tests/process.o $(WALKER_asan)
	gcc $(SANITIZE) -o $@ $^

build/host/test-walk: build/host/%: build/host/plain/tests/%.o \
		build/host/plain/tests/process.o build/host/plain/tests/shapes.o $(WALKER_plain)
	gcc -o $@ $^

build/host/test-runtimes: build/host/%: build/host/plain/tests/%.o \
		build/host/plain/tests/process.o build/host/plain/tests/shapes.o $(WALKER_plain)
	gcc -Wl,--wrap=vunwind_service -o $@ $^

build/host/test-derive: build/host/%: build/host/plain/tests/%.o \
		build/host/plain/tests/process.o $(WALKER_plain) tests/walker/bare.S
	gcc -o $@ $^

build/host/test-objects: build/host/%: build/host/plain/tests/%.o \
		build/host/plain/tests/process.o build/host/plain/tests/object.o $(WALKER_plain)
	gcc -o $@ $^

# The benchmark's chain of calls, with each way to unwind it.
CHAINS := $(addprefix build/host/chain-,eh.so sframe.so fp.so)
CHAIN_CFLAGS_sframe := -Wa,--gsframe
CHAIN_CFLAGS_fp := -fno-omit-frame-pointer

$(CHAINS): build/host/chain-%.so: bench/host-chain.c bench/host-chain.h
	@mkdir -p $(@D)
	gcc -O2 -Wall -Werror -fPIC -shared -fno-ipa-icf -DCHAIN=chain_$* \
		$(CHAIN_CFLAGS_$*) -Wl,-soname,$(@F) -o $@ $<
	$(if $(filter sframe,$*),objcopy -R .eh_frame -R .eh_frame_hdr $@)

build/bench/host: bench/host.c build/host/plain/tests/process.o $(WALKER_plain) $(CHAINS)
	@mkdir -p $(@D)
	gcc $(WALKER_CFLAGS) -fno-omit-frame-pointer -o $@ $^ -lunwind \
		-Wl,-rpath,'$$ORIGIN/../host'

# vunwind check, and a build of it for the tests.
CHECK := build/libexec/vunwind/vunwind-check
CHECK_SOURCES := $(wildcard tools/vunwind/check/*)
CHECK_PARTS := build/obj/profile/parts.a build/lib/libvunwind.a
CHECK_USES := $(foreach part,map elf object eh-search eh-index eh-frame eh-pointer cfi sframe, \
	%/$(part).o)

$(CHECK): $(CHECK_SOURCES) $(filter $(CHECK_USES),$(WALKER_plain)) $(CHECK_PARTS) $(HEADERS)
	@mkdir -p $(@D)
	gcc $(WALKER_CFLAGS) $(UAPI_CFLAGS) -o $@ $(filter %.c %.o %.a,$^) $(PROFILE_LIBS)

build/host/vunwind-check: $(CHECK_SOURCES) $(filter $(CHECK_USES),$(WALKER_asan)) \
		$(CHECK_PARTS) $(HEADERS)
	$(WALKER_CC_asan) $(WALKER_CFLAGS) $(UAPI_CFLAGS) -o $@ $(filter %.c %.o %.a,$^) \
		$(PROFILE_LIBS)

.PHONY: steps fuzz
steps: build/host/stepper.so ## Check the walker at each of 7 million instructions
	ALL=1 tests/walker/steps

fuzz: $(FUZZERS) $(ARM64_FUZZERS) ## Fuzz the walker, for FUZZ_SECONDS=1800 of CPU time each
	tests/walker/fuzz $(or $(FUZZ_SECONDS),1800)

PROGRAMS += $(CHECK)
TEST_PROGRAMS += $(FUZZERS) build/bench/host \
	$(addprefix build/host/,stepper.so hidden.so tracer print-rows vunwind-check)
TEST_PROGRAMS += $(ARM64_FUZZERS) $(ARM64_WALKERS)
HOST_SUITES += $(addprefix build/host/test-,decoders derive objects runtimes walk)
HOST_SUITES += $(addprefix tests/walker/,structure rows hidden steps traced fuzz arm64)
HOST_SUITES += tests/tools/check-command tests/kinds/headerless
