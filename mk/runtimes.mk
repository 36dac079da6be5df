# SPDX-License-Identifier: GPL-2.0
#
# libvunwind, the adapters, the vunwind command and the example. Under build/,
# bin, lib, libexec and share are laid out as they are installed.

JAVA_HOME_17 ?= /usr/lib/jvm/java-17-openjdk-amd64
JNI_CFLAGS := -isystem $(JAVA_HOME_17)/include -isystem $(JAVA_HOME_17)/include/linux

RUNTIME_HEADERS := $(OUT)/include/vunwind/vunwind.h \
	$(OUT)/include/vunwind/linux/unwind_upcall.h
RUNTIME_CFLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Wno-unused-parameter -Werror \
	-fPIC $(MACHINE_CFLAGS) $(CALLBACK_CFLAGS) -ffunction-sections -fdata-sections \
	-I$(OUT)/include/vunwind
# A callback must not meet a symbol that is still to be bound.
RUNTIME_LDFLAGS := -Wl,-z,now -Wl,-z,relro -Wl,-z,defs -Wl,--build-id
# Debian's musl has no kernel headers of its own.
MUSL_CFLAGS := -idirafter /usr/include -idirafter /usr/include/x86_64-linux-gnu

runtime_objects = $(patsubst %.c,$(OUT)/obj/$(1)/%.o,$(wildcard $(2)))
# Those of some folders in adapters/, with the architecture's parts.
folder_objects = $(call runtime_objects,glibc, \
	$(foreach folder,$(1),adapters/$(folder)/*.c adapters/$(folder)/$(ARCH)/*.c))

ADAPTER_FOLDERS := $(filter-out $(UNPORTED_ADAPTERS), \
	$(sort $(patsubst adapters/%/,%,$(dir $(wildcard adapters/*/*.c)))))

$(OUT)/include/vunwind/vunwind.h: libvunwind/vunwind.h
	install -Dm644 $< $@
$(OUT)/include/vunwind/linux/unwind_upcall.h: include/uapi/linux/unwind_upcall.h
	@mkdir -p $(@D)
	sed 's/_UAPI_LINUX/_LINUX/' $< >$@
$(OUT)/lib/pkgconfig/vunwind.pc: libvunwind/vunwind.pc
	install -Dm644 $< $@
$(OUT)/share/man/man3/libvunwind.3: libvunwind/libvunwind.3
	install -Dm644 $< $@
$(OUT)/share/man/man1/vunwind.1: tools/vunwind/vunwind.1
	install -Dm644 $< $@

# $(1): the C library; $(2): its compiler; $(3): where the library goes
define libvunwind_rules
$(OUT)/obj/$(1)/%.o: %.c | $(RUNTIME_HEADERS)
	@mkdir -p $$(@D)
	$(2) $$(RUNTIME_CFLAGS) -MD -MP -c -o $$@ $$<

$(3)/libvunwind.a: $(call runtime_objects,$(1),libvunwind/*.c)
	@mkdir -p $$(@D)
	rm -f $$@
	$(TARGET_AR) rcsD $$@ $$^

$(3)/libvunwind.so.1: $(call runtime_objects,$(1),libvunwind/*.c) libvunwind/libvunwind.map
	@mkdir -p $$(@D)
	$(2) -shared $(RUNTIME_LDFLAGS) -Wl,-soname,$$(@F) -Wl,-Bsymbolic-functions \
		-Wl,--version-script,libvunwind/libvunwind.map -o $$@ $$(filter %.o,$$^)

$(3)/libvunwind.so: $(3)/libvunwind.so.1
	ln -sf $$(<F) $$@
endef

$(eval $(call libvunwind_rules,glibc,$(TARGET_CC),$(OUT)/lib))
$(eval $(call libvunwind_rules,musl,musl-gcc $(MUSL_CFLAGS),$(OUT)/musl/lib))
-include $(wildcard $(OUT)/obj/glibc/*/*.d $(OUT)/obj/glibc/*/*/*.d \
	$(OUT)/obj/glibc/*/*/*/*.d $(OUT)/obj/glibc/*/*/*/*/*.d $(OUT)/obj/musl/*/*.d)

# An image can have neither a canary nor a pair of pointers that is loaded as one constant.
IMAGE_CFLAGS := -fno-stack-protector -U_FORTIFY_SOURCE -fno-tree-slp-vectorize
# So that a callback can give UNWIND_UPCALL_PROMISE_GENERAL_ONLY.
IMAGE_CFLAGS += -mgeneral-regs-only
$(OUT)/obj/glibc/libvunwind/%.o: RUNTIME_CFLAGS += $(IMAGE_CFLAGS)

# An adapter holds its own copy of the library, and exports none of it. It is
# never unloaded, since its callback stays registered.
$(OUT)/obj/glibc/adapters/%.o: RUNTIME_CFLAGS += -fvisibility=hidden $(IMAGE_CFLAGS)
$(OUT)/obj/glibc/adapters/hotspot/agent.o: RUNTIME_CFLAGS += $(JNI_CFLAGS)

# The preload must not export the agent's entry points: another agent's calls to
# its own would bind to them.
ADAPTERS := $(patsubst %,$(OUT)/lib/vunwind/libvunwind-%.so,preload \
	$(filter hotspot,$(ADAPTER_FOLDERS)))
$(OUT)/lib/vunwind/libvunwind-preload.so: $(filter-out %/agent.o, \
	$(call folder_objects,$(ADAPTER_FOLDERS)))
$(OUT)/lib/vunwind/libvunwind-hotspot.so: $(filter-out %/core/preload.o, \
	$(call folder_objects,core hotspot))
# The C library's own memcpy() uses vector registers.
$(ADAPTERS): $(call folder_objects,core/image)
$(ADAPTERS): $(OUT)/lib/libvunwind.a adapters/core/exports.map
	@mkdir -p $(@D)
	$(TARGET_CC) -shared $(RUNTIME_LDFLAGS) -Wl,-z,nodelete -Wl,--version-script,$(filter %.map,$^) \
		-o $@ $(filter %.o,$^) $(OUT)/lib/libvunwind.a

# One file under both names, so that a process never has two copies.
$(OUT)/lib/vunwind/libvunwind-python.so: $(OUT)/lib/vunwind/libvunwind-preload.so
	ln -sf $(<F) $@

# The adapters that can describe a process from outside, and what the tool has of them.
ATTACHABLE := $(sort $(patsubst adapters/%/,%,$(dir \
	$(shell grep -l '^\s\.describe\s' $(ADAPTER_FOLDERS:%=adapters/%/*.c)))))
adapter_objects = $(filter-out $(addprefix %/,preload.o agent.o) \
	$(addprefix %/core/,adapter.o self.o old-libc.o), \
	$(call folder_objects,core $(1)))

# The linker keeps what NAME_callback reaches, and the script refuses what cannot be mapped.
IMAGES := $(ATTACHABLE:%=$(OUT)/lib/vunwind/%.image)
$(foreach name,$(ATTACHABLE), \
	$(eval $(OUT)/lib/vunwind/$(name).image: $(call adapter_objects,$(name))))
$(OUT)/obj/glibc/adapters/core/image/%.o: RUNTIME_CFLAGS += -ffreestanding \
	-fno-tree-loop-distribute-patterns
$(IMAGES): $(OUT)/lib/vunwind/%.image: adapters/core/image/image.lds \
		$(call folder_objects,core/image) $(OUT)/lib/libvunwind.a
	@mkdir -p $(@D)
	$(TARGET_LD) -pie --no-dynamic-linker -z text -z noexecstack --gc-sections --build-id \
		--strip-debug -T $(filter %.lds,$^) --require-defined=$*_callback -e $*_callback \
		-o $@ $(filter %.o,$^) $(OUT)/lib/libvunwind.a
	chmod a-x $@

$(OUT)/bin/vunwind: $(call runtime_objects,glibc,tools/vunwind/*.c) \
		$(OUT)/lib/libvunwind.a
	@mkdir -p $(@D)
	$(TARGET_CC) $(RUNTIME_LDFLAGS) -o $@ $^

$(OUT)/examples/tinyvm: $(call runtime_objects,glibc,examples/tinyvm/*.c) $(OUT)/lib/libvunwind.a
	@mkdir -p $(@D)
	$(TARGET_CC) $(RUNTIME_LDFLAGS) -o $@ $^

RUNTIME_PROGRAMS := $(RUNTIME_HEADERS) $(OUT)/lib/libvunwind.a $(OUT)/lib/libvunwind.so \
	$(OUT)/lib/pkgconfig/vunwind.pc $(ADAPTERS) $(OUT)/lib/vunwind/libvunwind-python.so \
	$(IMAGES) $(OUT)/bin/vunwind $(EXAMPLES:%=$(OUT)/examples/%) \
	$(OUT)/share/man/man1/vunwind.1 $(OUT)/share/man/man3/libvunwind.3
PROGRAMS += $(RUNTIME_PROGRAMS)

.PHONY: runtimes
runtimes: $(RUNTIME_PROGRAMS) ## Build the library, the adapters and the vunwind command
