# SPDX-License-Identifier: GPL-2.0
#
# The suites that drive perf. Each boots a guest to record, and reads the
# recordings on the host. They build most of their programs themselves.

TEST_PROGRAMS += build/tests/bin/workload
HOST_SUITES += tests/perf/format tests/perf/sframe
PERF_SUITES := tests/perf/commands tests/perf/stock-programs tests/kinds/run

.PHONY: test-perf
test-perf: kernel perf build/tests/bin/workload ## Test perf's commands, stock programs and kinds of stack
	@tests/run --host $(PERF_SUITES)

build/tests/bin/workload: tests/perf/workload.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Werror -D_GNU_SOURCE -fomit-frame-pointer \
		-fno-optimize-sibling-calls $(UAPI_CFLAGS) -o $@ $<
