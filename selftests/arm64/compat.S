/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A 32-bit program that needs no C library. It takes a page fault two
 * calls deep with frame pointers, then exits with the errno of our prctl.
 *
 * arm64's tools make no A32 code, so this is the whole file, word by word.
 */
#define BASE	0x10000

.macro call target
	.long	0xeb000000 + (\target - . - 8) / 4
.endm

.macro enter
	.long	0xe1a0c00d	/* mov ip, sp */
	.long	0xe92dd800	/* push {fp, ip, lr, pc} */
	.long	0xe24cb004	/* sub fp, ip, #4 */
.endm

.macro leave
	.long	0xe89da800	/* ldm sp, {fp, sp, pc} */
.endm

	.data
header:
	.ascii	"\177ELF\1\1\1"
	.balign	16, 0
	.short	2, 40		/* ET_EXEC, EM_ARM */
	.long	1, BASE + start - header, segment - header, 0
	.long	0x05000000	/* EABI 5 */
	.short	segment - header, start - segment, 1, 0, 0, 0
segment:			/* PT_LOAD, with all rights and a page at 2 * BASE */
	.long	1, 0, BASE, BASE, end - header, BASE + 4096, 7, 4096

start:
	.long	0xe3a0b000	/* mov fp, #0 */
	call	outer
	.long	0xe3050744	/* movw r0, #0x5744 */
	.long	0xe345054e	/* movt r0, #0x554e: PR_UNWIND_UPCALL */
	.long	0xe3a01002	/* mov r1, #2: opt out */
	.long	0xe3a02000	/* mov r2, #0 */
	.long	0xe3a03000	/* mov r3, #0 */
	.long	0xe3a04000	/* mov r4, #0 */
	.long	0xe3a070ac	/* mov r7, #172: prctl */
	.long	0xef000000	/* svc #0 */
	.long	0xe2600000	/* neg r0, r0 */
	.long	0xe3a070f8	/* mov r7, #248: exit_group */
	.long	0xef000000	/* svc #0 */

outer:
	enter
	call	inner
	leave

inner:
	enter
	.long	0xe3a00802	/* mov r0, #2 * BASE */
	.long	0xe5800000	/* str r0, [r0] */
	leave
end:
