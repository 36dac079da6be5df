# SPDX-License-Identifier: GPL-2.0
# The benchmark's programs that every architecture has.

BENCH_CFLAGS := -O2 -Wall -Werror -D_GNU_SOURCE $(UAPI_CFLAGS) -iquote bench/$(ARCH)
BENCH_SAMPLE := bench/sample.c bench/stacks.c bench/stacks.h bench/clock.h bench/$(ARCH)/machine.h

$(OUT)/bench/sample-fp: BENCH_CFLAGS += -fno-omit-frame-pointer
$(OUT)/bench/sample $(OUT)/bench/sample-fp: $(BENCH_SAMPLE) $(HEADERS)
	@mkdir -p $(@D)
	$(TARGET_CC) $(BENCH_CFLAGS) -o $@ $(filter %.c,$^)

$(OUT)/bench/attached: bench/attached.c bench/clock.h $(HEADERS)
	@mkdir -p $(@D)
	$(TARGET_CC) $(BENCH_CFLAGS) -o $@ $<
