// SPDX-License-Identifier: GPL-2.0
#include "recording/status.h"

#define REASON_NAME(value, NAME, name, ...) \
	[value] = #name,

const char *reason_name(unsigned int reason)
{
	static const char *const names[NR_REASONS] = {
		[REASON_UNDELIVERED] = "undelivered",
		[REASON_GAP] = "gap",
		[REASON_GUESSED] = "guessed",
		[REASON_DERIVED] = "derived",
		UNWIND_UPCALL_REASONS(REASON_NAME)
	};

	return names[reason] ?: text_of(name_printf("%u", reason));
}
