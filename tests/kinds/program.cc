// SPDX-License-Identifier: GPL-2.0
/* C++: the standard library's threads and streams, and exceptions. */
#include <ostream>
#include <thread>

#include "kinds.h"

struct sink : std::streambuf {
	FRAME int overflow(int c) override
	{
		probe();
		return c;
	}
};

struct guard {
	FRAME ~guard()
	{
		probe();
	}
};

extern "C" {

static FRAME void prints(void)
{
	sink buffer;
	std::ostream out(&buffer);

	out << 7;
}

static FRAME void in_thread(void)
{
	std::thread(prints).join();
}

static FRAME void thrower(void)
{
	throw 1;
}

static FRAME void guarded(void)
{
	guard local;

	thrower();
}

static FRAME void catcher(void (*fn)(void))
{
	try {
		fn();
	} catch (int) {
		leaf();
	}
}

static FRAME void cleanup(void)
{
	catcher(guarded);
}

static FRAME void step_throw(void)
{
	toggle_stepping();
	catcher(thrower);
	toggle_stepping();
}

/* The first throw spends most of its time binding symbols. */
static FRAME void second_throw(void)
{
	catcher(thrower);
	step_throw();
}

const struct kind kinds[] = { KIND(in_thread), KIND(cleanup), KIND(second_throw), {} };

}
