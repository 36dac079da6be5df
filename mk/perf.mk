# SPDX-License-Identifier: GPL-2.0
#
# The suites that drive perf. Each boots a guest to record, and reads the
# recordings on the host. They build most of their programs themselves.

TEST_PROGRAMS += build/tests/bin/workload
HOST_SUITES += $(addprefix tests/perf/,format sframe commands replay verify tracing bpf names) \
	tests/perf/stock-programs tests/kinds/run

ifdef ALL
HOST_SUITES += tests/kinds/verify
endif

build/tests/bin/workload: tests/perf/workload.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Werror -D_GNU_SOURCE -fomit-frame-pointer \
		-fno-optimize-sibling-calls $(UAPI_CFLAGS) -o $@ $<
