// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "adapters/core/adapter.h"
#include "attach/advice.h"
#include "attach/examine.h"
#include "attach/region.h"

/* The names of the adapters that found a runtime. */
static GPtrArray *finders;

void print_unadapted(const char *title, const char *advice)
{
	printf("\nruntime: %s, with no adapter: stacks will not name its functions\n", title);
	printf("  advice:     %s\n", advice);
}

static bool is_served(const struct examination *examination, const struct finding *finding,
		      bool upcalls)
{
	return finding->state == FOUND_ADAPTED ||
	       has_names(examination->maps, finding_frames(finding), true) ||
	       (!upcalls && has_preload(examination->maps));
}

static void advise(const struct examination *examination, const struct finding *finding,
		   bool upcalls)
{
	g_autofree char *advice = NULL;

	if (is_served(examination, finding, upcalls)) {
		printf("\nruntime: %s, with its adapter\n", finding_title(finding));
		return;
	}
	if (*finding->cause)
		advice = g_strdup_printf("There is none for it: %s.", text_of(name_of(finding->cause)));
	else
		advice = g_strdup_printf("Run 'vunwind attach %u'. %s", examination->pid,
					 "'vunwind record' and 'vunwind stacks' do so themselves.");
	print_unadapted(finding_title(finding), advice);
}

const char *advise_on_runtimes(unsigned int pid, bool upcalls)
{
	struct examination examination;
	const char *problem = examine(&examination, pid);

	finders = g_ptr_array_new();
	if (!problem) {
		for_each_finding(finding, &examination) {
			advise(&examination, finding, upcalls);
			g_ptr_array_add(finders, (char *)finding->adapter->name);
		}
	}
	examination_end(&examination);
	return problem;
}

bool adapter_was_found(const char *name)
{
	return finders && g_ptr_array_find_with_equal_func(finders, name, g_str_equal, NULL);
}

bool adapter_exists(const char *name)
{
	for_each_adapter(each) {
		if (!strcmp((*each)->name, name))
			return true;
	}
	return false;
}
