/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of rules_walk(), in kernel/events/upcall_rules.h. */
#ifndef __ASM_PERF_UPCALL_RULES_H
#define __ASM_PERF_UPCALL_RULES_H

#include <vdso/unwind_cache.h>

/* The numbers that a derived rule has for these registers. */
#define RULES_REG_FP		29
#define RULES_REG_SP		31

/* The bits of a return address that are not its signature. */
static __always_inline u64 arch_rules_code_mask(const struct vunwind_scope *scope)
{
	return scope->user_mask;
}

/*
 * Steps from the return address *@pc for as long as @calls has a rule by sp that
 * stays within @limit. Adds each frame to *@out, and its bits to *@seen. It stops
 * before a load that faults.
 */
static __always_inline void arch_rules_follow_sp(u64 *pc, u64 *sp, u64 **out, u64 *seen,
						 u64 calls, u32 mask, u64 limit, u64 code_mask)
{
	for (;;) {
		u64 entry = calls + (*pc & mask) * 8, key, at, cfa, ret;
		union vunwind_packed_rule rule;

		rules_load(key, entry, fault);
		if (unlikely(key != *pc)) {
			entry = calls + (vunwind_second(*pc) & mask) * 8;
			rules_load(key, entry, fault);
			if (key != *pc)
				break;
		}
		rules_load(rule.word, entry + offsetof(struct vunwind_entry, rule), fault);
		if (rule.kind != VUNWIND_KIND_SP)
			break;
		at = *sp + vunwind_rule_locals(rule);
		cfa = at + 8 + vunwind_rule_above(rule);
		if (cfa > limit)
			break;
		rules_load(ret, at, fault);
		*pc = ret & code_mask;
		*sp = cfa;
		*++*out = *pc - 1;
		*seen |= *pc - 1;
	}
fault:
	return;
}

#endif /* __ASM_PERF_UPCALL_RULES_H */
