// SPDX-License-Identifier: GPL-2.0
/* Exceptions to single-step: a throw through cleanups and C frames, and a rethrow. */
extern "C" {
#include "shapes.h"
}

namespace {

long cleanups;

struct guard {
	~guard() { cleanups++; }
};

long thrower(long n)
{
	guard held;

	throw n;
}

long rethrower(long n)
{
	guard held;

	try {
		return shape_variable(thrower, n);
	} catch (long) {
		throw;
	}
}

}

long catch_some(long n)
{
	try {
		return shape_saves(rethrower, n);
	} catch (...) {
		return cleanups;
	}
}
