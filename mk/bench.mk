# SPDX-License-Identifier: GPL-2.0
# The benchmark: see docs/performance.md.

BENCH_PROGRAMS := $(addprefix build/bench/,sample sample-fp unsampled account resident.so \
	attached Nest.class nest)

# Built with the tests, so that they do not rot between runs.
TEST_PROGRAMS += $(BENCH_PROGRAMS)

build/bench/unsampled: bench/unsampled.c bench/clock.h
	@mkdir -p $(@D)
	$(CC) $(BENCH_CFLAGS) -static -o $@ $<

build/bench/account: bench/account.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BENCH_CFLAGS) -o $@ $<

build/bench/Nest.class: bench/services/Nest.java
	$(JAVA_HOME_17)/bin/javac -d $(@D) $<

build/bench/nest: bench/services/Nest.hs
	@mkdir -p $@.obj
	ghc -v0 -O -outputdir $@.obj -o $@ $<

build/bench/resident.so: bench/resident.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BENCH_CFLAGS) -shared -fPIC -o $@ $<

.PHONY: bench
bench: all ## Measure what a sample costs; BENCH='--kvm samples', say
	@scripts/packages test bench
	@$(MAKE) -s kernel-off $(BENCH_PROGRAMS) build/bench/host build/tests/bin/sleepers
	@bench/run $(BENCH)
	@$(if $(BENCH),:,bench/export)
	@$(if $(BENCH),:,tools/vm --icount -- bench/threads </dev/null)
	@$(if $(BENCH),:,$(MAKE_ARM64) bench)
