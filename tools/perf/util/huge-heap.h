/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HUGE_HEAP_H
#define __PERF_HUGE_HEAP_H

void huge_heap__advise(void);

#endif /* __PERF_HUGE_HEAP_H */
