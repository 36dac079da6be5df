// SPDX-License-Identifier: GPL-2.0
/* The format of a deferred callchain, which later perf knows by itself. */
#include <errno.h>
#include <inttypes.h>

#include "deferred-record.h"
#include "event.h"
#include "sample.h"

int deferred_callchain__parse_record(union perf_event *event, struct perf_sample *sample)
{
	struct perf_record_callchain_deferred *record = &event->callchain_deferred;

	if (event->header.size < sizeof(*record) ||
	    record->nr > (event->header.size - sizeof(*record)) / sizeof(u64))
		return -EFAULT;

	sample->callchain = (struct ip_callchain *)&record->nr;
	sample->deferred_cookie = record->cookie;
	return 0;
}

void deferred_callchain__parse_cookie(struct perf_sample *sample)
{
	const struct ip_callchain *chain = sample->callchain;

	if (chain->nr >= 2 && chain->ips[chain->nr - 2] == PERF_CONTEXT_USER_DEFERRED) {
		sample->deferred_callchain = true;
		sample->deferred_cookie = chain->ips[chain->nr - 1];
	}
}

size_t perf_event__fprintf_callchain_deferred(union perf_event *event, FILE *fp)
{
	const struct perf_record_callchain_deferred *record = &event->callchain_deferred;
	size_t ret;

	ret = fprintf(fp, " cookie: %#" PRI_lx64 " misc: %#x nr: %" PRI_lu64 "\n",
		      record->cookie, event->header.misc, record->nr);
	for (unsigned int i = 0; i < record->nr; i++)
		ret += fprintf(fp, "..... %2u: %016" PRI_lx64 "\n", i, record->ips[i]);
	return ret;
}
