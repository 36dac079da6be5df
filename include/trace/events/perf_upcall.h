/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Both events fire while the thread's request is open and its user registers are
 * its own. So a sample of either shares that request, and causes no other.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM perf_upcall

#if !defined(_TRACE_PERF_UPCALL_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_PERF_UPCALL_H

#include <linux/tracepoint.h>
#include <uapi/linux/unwind_upcall.h>

#define UPCALL_REASON_SYMBOL(value, NAME, name, ...) { value, #name },

TRACE_EVENT(perf_upcall_start,
	TP_PROTO(u64 cookie, unsigned long ip),
	TP_ARGS(cookie, ip),

	TP_STRUCT__entry(
		__field(u64,		cookie)
		__field(unsigned long,	ip)
	),

	TP_fast_assign(
		__entry->cookie	= cookie;
		__entry->ip	= ip;
	),

	TP_printk("cookie=%#llx ip=%#lx", __entry->cookie, __entry->ip)
);

/* With no frames, the stack is found by frame pointer. */
TRACE_EVENT(perf_upcall_end,
	TP_PROTO(u64 cookie, u16 status, u32 frames),
	TP_ARGS(cookie, status, frames),

	TP_STRUCT__entry(
		__field(u64,	cookie)
		__field(u32,	frames)
		__field(u16,	reason)
		__field(u16,	status)
	),

	TP_fast_assign(
		__entry->cookie	= cookie;
		__entry->frames	= frames;
		__entry->reason	= UNWIND_UPCALL_MISC_REASON(status);
		__entry->status	= status;
	),

	TP_printk("cookie=%#llx frames=%u reason=%s status=%#x",
		  __entry->cookie, __entry->frames,
		  __print_symbolic(__entry->reason,
				   UNWIND_UPCALL_REASONS(UPCALL_REASON_SYMBOL)
				   { UNWIND_UPCALL_MAX_REASONS, "invalid" }),
		  __entry->status)
);

#endif /* _TRACE_PERF_UPCALL_H */

#include <trace/define_trace.h>
