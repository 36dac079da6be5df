// SPDX-License-Identifier: GPL-2.0
#include "formats/formats.h"

const struct look looks[NR_KINDS] = {
	[KIND_NATIVE]		= { "native",		"",	225, 175,  60, "yellow" },
	[KIND_INLINED]		= { "inlined",		"_[i]",	 80, 200, 205, "lightblue" },
	[KIND_KERNEL]		= { "kernel",		"_[k]",	110, 165, 225, "blue" },
	[KIND_MANAGED]		= { "managed",		"_[j]",	 95, 195,  95, "green" },
	[KIND_GUESSED]		= { "guessed",		"",	170, 130, 225, "purple" },
	[KIND_INCOMPLETE]	= { "incomplete",	"",	225,  60, 200, "magenta" },
	[KIND_WAIT]		= { "waiting",		"",	205, 215, 225, "darkgray" },
	[KIND_THREAD]		= { "thread",		"",	190, 190, 190, "grey" },
};
