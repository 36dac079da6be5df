# SPDX-License-Identifier: GPL-2.0
#
# The suites for libvunwind and the adapters, and the programs that they record.

HOST_SUITES += $(addprefix tests/runtimes/,interface outcome library python \
	python-probes java node overhead)

RUNTIME_TESTS := build/tests/runtimes
RUNTIME_TEST_CFLAGS := -O2 -g -Wall -Werror -fPIC -fno-optimize-sibling-calls
TEST_PROGRAMS += $(addprefix $(RUNTIME_TESTS)/,extension.abi3.so libknown.so Known.class \
	Thrown.class inlined.jar python_host python_host-linked libneeds-python.so \
	sampler.so) build/musl/lib/libvunwind.so build/musl/lib/libvunwind.a

$(RUNTIME_TESTS)/extension.abi3.so: tests/runtimes/extension.c \
		$(filter-out %/main.c,$(wildcard examples/tinyvm/*.[ch])) build/lib/libvunwind.a
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) -Ibuild/include/vunwind -isystem /usr/include/python3.11 \
		-shared -Wl,-z,now -o $@ $(filter-out %.h,$^)

$(RUNTIME_TESTS)/sampler.so: tests/runtimes/sampler.c \
		$(filter-out %/agent.o,$(call folder_objects,$(ADAPTER_FOLDERS))) \
		build/lib/libvunwind.a
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) -Ibuild/include/vunwind -shared -Wl,-z,now -o $@ $^

# service.sh's.
$(RUNTIME_TESTS)/sampler.so: | $(RUNTIME_TESTS)/spin
TEST_PROGRAMS += $(RUNTIME_TESTS)/spin
$(RUNTIME_TESTS)/spin:
	@mkdir -p $(@D)
	echo 'int main(void) { for (;;) ; }' | gcc -O2 -o $@ -xc -

HOST_SUITES += tests/runtimes/node-probes
TEST_PROGRAMS += $(RUNTIME_TESTS)/addon.node
$(RUNTIME_TESTS)/addon.node: tests/runtimes/node_addon.c
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) -shared -o $@ $<

$(RUNTIME_TESTS)/libknown.so: tests/runtimes/known.c
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) $(JNI_CFLAGS) -shared -o $@ $<

$(RUNTIME_TESTS)/%.class: tests/runtimes/%.java
	$(JAVA_HOME_17)/bin/javac -d $(@D) $<

# The HotSpot suite's programs, some of which call each other.
JAVA_PROGRAMS := Known Listing Virtual Reloaded Thrown Compile Queries
TEST_PROGRAMS += $(JAVA_PROGRAMS:%=$(RUNTIME_TESTS)/%.class)
$(JAVA_PROGRAMS:%=$(RUNTIME_TESTS)/%.class) &: $(JAVA_PROGRAMS:%=tests/runtimes/%.java)
	$(JAVA_HOME_17)/bin/javac -d $(RUNTIME_TESTS) $^

TEST_PROGRAMS += $(RUNTIME_TESTS)/safepoints.so
$(RUNTIME_TESTS)/safepoints.so: $(addprefix tests/runtimes/,safepoints.c sampler.c) \
		$(filter-out %/agent.o,$(call folder_objects,core hotspot)) \
		build/lib/libvunwind.a
	gcc $(RUNTIME_TEST_CFLAGS) -Ibuild/include/vunwind -shared -o $@ $^ \
		-Wl,-z,now,--wrap=jvm_emit_running

# A class archive takes classes only from a jar.
$(RUNTIME_TESTS)/inlined.jar: tests/runtimes/Inlined.java
	$(JAVA_HOME_17)/bin/javac -encoding UTF-8 -d $(@D)/inlined $<
	$(JAVA_HOME_17)/bin/jar cf $@ -C $(@D)/inlined .

$(RUNTIME_TESTS)/python_host: tests/runtimes/python_host.c
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) -o $@ $<

$(RUNTIME_TESTS)/python_host-linked: tests/runtimes/python_host.c
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) -DLINKED -fno-pic -no-pie -o $@ $< -lpython3.11

# Debian's CPython as a static program, and with musl. Neither loads expat or zlib.
HOST_SUITES += tests/runtimes/attaching
TEST_PROGRAMS += $(addprefix $(RUNTIME_TESTS)/,python-static python-musl python-shared \
	Deadlock.class misfit)
PYTHON_PARTS := $(addprefix /usr/lib/python3.11/config-3.11-x86_64-linux-gnu/, \
	python.o libpython3.11.a) -lm -Wl,-S,--unresolved-symbols=ignore-all

$(RUNTIME_TESTS)/python-static:
	@mkdir -p $(@D)
	gcc -fno-lto -static -o $@ $(PYTHON_PARTS) 2>$@.log

$(RUNTIME_TESTS)/python-musl: tests/runtimes/glibc-names.c
	@mkdir -p $(@D)
	musl-gcc -O2 -Wall -Werror -fno-builtin -fno-lto -no-pie -o $@ $< $(PYTHON_PARTS) \
		-Wl,--export-dynamic-symbol='Py*',--export-dynamic-symbol='_Py*'

$(RUNTIME_TESTS)/python-shared:
	@mkdir -p $(@D)
	gcc -fno-lto -o $@ $(firstword $(PYTHON_PARTS)) -lpython3.11

$(RUNTIME_TESTS)/misfit: tests/runtimes/misfit.c
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) -rdynamic -Wl,-z,now,--hash-style=sysv -o $@ $<

$(RUNTIME_TESTS)/libneeds-python.so:
	@mkdir -p $(@D)
	gcc -shared -o $@ -Wl,--no-as-needed -lpython3.11

HOST_SUITES += $(addprefix tests/runtimes/,names-table names-readers)
TEST_PROGRAMS += $(RUNTIME_TESTS)/names-host.so

$(RUNTIME_TESTS)/names-host.so: tests/runtimes/names-host.c adapters/core/memo.h \
		$(patsubst %.c,build/obj/glibc/%.o,$(wildcard libvunwind/names-*.c libvunwind/read-text.c))
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) -Ibuild/include/vunwind -shared -o $@ $(filter-out %.h,$^)

HOST_SUITES += tests/runtimes/ghc
TEST_PROGRAMS += $(addprefix $(RUNTIME_TESTS)/,shapes shapes-threaded ghc_layout.o)

$(RUNTIME_TESTS)/ghc_layout.o: tests/runtimes/ghc_layout.c adapters/ghc/layout.h
	@mkdir -p $(@D)
	gcc -isystem /usr/lib/ghc/include -c -o $@ $<

# The preload, and so the host's sampler, sees only what a program exports.
$(addprefix $(RUNTIME_TESTS)/,shapes shapes-threaded): tests/runtimes/Shapes.hs tests/runtimes/shapes.c
	@mkdir -p $@.obj
	ghc -v0 -O -g -rtsopts $(if $(filter %-threaded,$@),-threaded) -optl-rdynamic \
		-outputdir $@.obj -o $@ $^

TEST_PROGRAMS += $(if $(ALL),$(RUNTIME_TESTS)/colour)
$(RUNTIME_TESTS)/colour: tests/runtimes/Colour.hs
	@mkdir -p $@.obj
	ghc -v0 -O -outputdir $@.obj -o $@ $<

HOST_SUITES += $(addprefix tests/runtimes/,tls php perl ruby)
TEST_PROGRAMS += $(addprefix $(RUNTIME_TESTS)/,tls_reader.o php_layout perl_layout ruby_layout)

$(RUNTIME_TESTS)/tls_reader.o: tests/runtimes/tls_reader.c $(wildcard adapters/core/*.h) \
		build/obj/glibc/adapters/core/x86/tls.o
	@mkdir -p $(@D)
	gcc $(RUNTIME_TEST_CFLAGS) -Ibuild/include/vunwind -c -o $@ $<

php_HEADERS := $(addprefix /usr/include/php/20220829/,. main Zend TSRM)
perl_HEADERS := /usr/lib/x86_64-linux-gnu/perl/5.36/CORE
ruby_HEADERS := /usr/include/ruby-3.1.0 /usr/include/x86_64-linux-gnu/ruby-3.1.0
$(addprefix $(RUNTIME_TESTS)/,php_layout perl_layout ruby_layout): $(RUNTIME_TESTS)/%_layout: \
		tests/runtimes/%_layout.c adapters/%/layout.h
	@mkdir -p $(@D)
	gcc -O1 -D_GNU_SOURCE $(addprefix -isystem ,$($*_HEADERS)) -o $@ $<
