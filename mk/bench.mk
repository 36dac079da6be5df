# SPDX-License-Identifier: GPL-2.0
# The benchmark: see docs/performance.md.

BENCH_CFLAGS := -O2 -Wall -Werror -D_GNU_SOURCE $(UAPI_CFLAGS)
BENCH_SAMPLE := bench/sample.c bench/stacks.c bench/stacks.h bench/clock.h
BENCH_PROGRAMS := $(addprefix build/bench/,sample sample-fp unsampled account resident.so)

# Built with the tests, so that they do not rot between runs.
TEST_PROGRAMS += $(BENCH_PROGRAMS)

build/bench/sample-fp: BENCH_CFLAGS += -fno-omit-frame-pointer
build/bench/sample build/bench/sample-fp: $(BENCH_SAMPLE) $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BENCH_CFLAGS) -o $@ $(filter %.c,$^)

build/bench/unsampled: bench/unsampled.c bench/clock.h
	@mkdir -p $(@D)
	$(CC) $(BENCH_CFLAGS) -static -o $@ $<

build/bench/account: bench/account.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BENCH_CFLAGS) -o $@ $<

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
