/* SPDX-License-Identifier: GPL-2.0 */
/* The functions in frames.S. */
#ifndef FRAMES_H
#define FRAMES_H

void cfa_in_rbx(void (*fn)(void));
void cfa_by_expression(void (*fn)(void));
void return_in_register(void (*fn)(void));
void return_moved(void (*fn)(void));
void outermost(void (*fn)(void));
void call_on_stack(void (*fn)(void), void *top);
void traps_at_once(void);
void ends_in_call(void (*fn)(void));
void bare_restorer(void);
void bare_with_fp(void (*fn)(void));
void bare_without_fp(void (*fn)(void), const void *rbp);
void opaque_with_fp(void (*fn)(void));
void opaque_without_fp(void (*fn)(void), const void *rbp);
void bare_on_stack(void (*fn)(void), void *top);
void bare_with_room(void);
void forgets_all(void (*fn)(void));
void forgets_locals(void (*fn)(void));

#endif /* FRAMES_H */
