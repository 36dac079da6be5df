/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs a self-checking workload in a child, on all CPUs, while its parent
 * samples it and its descendants as hard as one kind of event allows.
 */
#ifndef SELFTESTS_UNWIND_UPCALL_LOAD_H
#define SELFTESTS_UNWIND_UPCALL_LOAD_H

#include "helpers.h"

/* With CONFIG_PERF_UPCALL_TEST: takes a CPU's number, and sends it an NMI. */
#define NMI_HOOK "/sys/kernel/debug/perf_upcall/nmi"

enum load {
	LOAD_CLOCK, LOAD_SWITCHES, LOAD_FAULTS, LOAD_BREAKPOINT, LOAD_SYSCALLS, LOAD_NMI,
	LOAD_CYCLES,
};

/*
 * Returns the child's wait status, or -1 if too few upcalls completed or a
 * record was malformed.
 */
int run_under_load(enum load load, void (*workload)(void *), void *arg);

/* Can a PMU sample cycles? */
bool has_pmu(void);
/* How many upcalls a run takes: LOAD_UPCALLS in the environment, or 100. */
long load_upcalls(void);
/* For the workload: counts a round, and says whether another is wanted. */
bool another_round(void);
/* Causes each kind of event. */
void provoke(void);
void provoke_for_ever(void *unused);
/* Makes the next write to fault_page fault. */
void rearm_fault_page(void);
extern __u64 fault_page[];

#define LOAD_VARIANT_IF(condition, name, kind)			\
	static void __attribute__((__constructor__)) add_##name(void) \
	{							\
		static const FIXTURE_VARIANT(load) data = { kind }; \
		static struct __fixture_variant_metadata v = { #name, &data }; \
								\
		if (condition)					\
			__register_fixture_variant(&_load_fixture_object, &v); \
	}

/*
 * Defines the fixture "load", with a variant for each kind of event. There is one more
 * where a PMU counts cycles, and one where the kernel sends NMIs in its place.
 */
#define LOAD_FIXTURE()						\
	FIXTURE(load) {};					\
	FIXTURE_VARIANT(load) { enum load load; };		\
	FIXTURE_SETUP(load) {}					\
	FIXTURE_TEARDOWN(load) {}				\
	LOAD_VARIANT_IF(!access(NMI_HOOK, F_OK), nmi, LOAD_NMI)	\
	LOAD_VARIANT_IF(has_pmu(), cycles, LOAD_CYCLES)		\
	FIXTURE_VARIANT_ADD(load, clock) { LOAD_CLOCK }; \
	FIXTURE_VARIANT_ADD(load, switches) { LOAD_SWITCHES }; \
	FIXTURE_VARIANT_ADD(load, faults) { LOAD_FAULTS }; \
	FIXTURE_VARIANT_ADD(load, breakpoint) { LOAD_BREAKPOINT }; \
	FIXTURE_VARIANT_ADD(load, syscalls) { LOAD_SYSCALLS }

/* A test whose body is the workload. It fails by CHECK(). */
#define TEST_UNDER_LOAD(name)					\
	static void name(void *unused);				\
	TEST_F(load, name)					\
	{							\
		EXPECT_EQ(0, run_under_load(variant->load, name, NULL)); \
	}							\
	static void name(void *unused)

#endif
