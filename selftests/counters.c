// SPDX-License-Identifier: GPL-2.0
/* Prints the system's counters, a name and a number on each line. */
#include <stdio.h>

#include "helpers.h"

int main(void)
{
	struct unwind_upcall_info info = upcall_system_info();

	printf("started %llu\ncompleted %llu\nrestarted %llu\n",
	       info.started, info.completed, info.restarted);
	printf("sframe_lookups %llu\neh_frame_lookups %llu\npool_resident %llu\n",
	       info.sframe_lookups, info.eh_frame_lookups, info.pool_resident);
	for (unsigned int reason = 0; reason < UNWIND_UPCALL_MAX_REASONS; reason++)
		if (info.stacks[reason])
			printf("%s %llu\n", reason_name(reason), info.stacks[reason]);
	return 0;
}
