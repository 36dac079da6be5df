/* SPDX-License-Identifier: GPL-2.0 */
/* The harness of every suite in C but the selftests. See tap.py. */
#ifndef TESTS_TAP_H
#define TESTS_TAP_H

#include <stdbool.h>
#include <stdio.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

struct test {
	const char *name;
	void (*run)(void);
};

#define TEST(fn)	{ #fn, fn }

static bool test_failed;

static inline void check_equal(unsigned long long got, unsigned long long wanted,
			       const char *what, int line)
{
	if (got == wanted)
		return;
	printf("# line %d: %s is %#llx, not %#llx\n", line, what, got, wanted);
	test_failed = true;
}

#define CHECK_EQ(got, wanted)	check_equal(got, wanted, #got, __LINE__)
#define CHECK(condition)	check_equal(!!(condition), 1, #condition, __LINE__)

static inline int run_tests(const struct test *tests, size_t count)
{
	bool failed = false;
	size_t i;

	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("1..%zu\n", count);
	for (i = 0; i < count; i++) {
		test_failed = false;
		tests[i].run();
		printf("%s %zu %s\n", test_failed ? "not ok" : "ok", i + 1, tests[i].name);
		failed |= test_failed;
	}
	return failed;
}

#endif /* TESTS_TAP_H */
