// SPDX-License-Identifier: GPL-2.0
/* This compiles, and exits with 0, only if the Perl adapter agrees with Perl's headers. */
#define PERL_CORE
#include <EXTERN.h>
#include <perl.h>

#include "../../adapters/perl/layout.h"

#define IS(ours, theirs)	_Static_assert((ours) == (theirs), #ours)
#define AT(ours, type, field)	IS(ours, offsetof(type, field))

IS(KNOWN_VERSION, PERL_VERSION);

AT(INTERPRETER_OP, PerlInterpreter, Iop);
AT(INTERPRETER_SAVED, PerlInterpreter, Isavestack_ix);
AT(INTERPRETER_STATEMENT, PerlInterpreter, Icurcop);
AT(INTERPRETER_STACK, PerlInterpreter, Icurstackinfo);
AT(INTERPRETER_MAIN_ROOT, PerlInterpreter, Imain_root);
AT(INTERPRETER_EVAL_ROOT, PerlInterpreter, Ieval_root);
IS(INTERPRETER_SIZE, sizeof(PerlInterpreter));

AT(STACK_CONTEXTS, PERL_SI, si_cxstack);
AT(STACK_PREVIOUS, PERL_SI, si_prev);
AT(STACK_TOP, PERL_SI, si_cxix);
AT(STACK_TOP_CALL, PERL_SI, si_cxsubix);

AT(CONTEXT_TYPE, PERL_CONTEXT, cx_type);
AT(CONTEXT_EVAL_BITS, PERL_CONTEXT, blk_u16);
AT(CONTEXT_SAVED, PERL_CONTEXT, blk_oldsaveix);
AT(CONTEXT_STATEMENT, PERL_CONTEXT, blk_oldcop);
AT(CONTEXT_RETURN, PERL_CONTEXT, blk_sub.retop);
AT(CONTEXT_RETURN, PERL_CONTEXT, blk_eval.retop);
AT(CONTEXT_SUB, PERL_CONTEXT, blk_sub.cv);
AT(CONTEXT_SUB, PERL_CONTEXT, blk_format.cv);
IS(CONTEXT_SIZE, sizeof(PERL_CONTEXT));

IS(TYPE_MASK, CXTYPEMASK);
IS(TYPE_SORT, CXt_NULL);
IS(TYPE_SUB, CXt_SUB);
IS(TYPE_FORMAT, CXt_FORMAT);
IS(TYPE_EVAL, CXt_EVAL);
IS(TYPE_DEFER, CXt_DEFER);
IS(SUB_IS_REPEATED, CXp_MULTICALL);
IS(SUB_IS_FAKE, CXp_SUB_RE_FAKE);
IS(EVAL_IS_BLOCK, CXp_EVALBLOCK);
IS(EVAL_IS_TRY, CXp_TRY);

AT(NODE_NEXT, OP, op_next);
AT(NODE_SIBLING, OP, op_sibparent);
AT(NODE_FORMER_OPCODE, OP, op_targ);
AT(NODE_FLAGS, OP, op_flags);
AT(NODE_FIRST_CHILD, UNOP, op_first);
AT(STATEMENT_LINE, COP, cop_line);
AT(STATEMENT_FILE, COP, cop_file);
AT(STATEMENT_SERIAL, COP, cop_seq);
IS(FLAGS_HAS_CHILDREN, OPf_KIDS);

IS(OPCODE_NULL, OP_NULL);
IS(OPCODE_ENTERSUB, OP_ENTERSUB);
IS(OPCODE_LEAVESUB, OP_LEAVESUB);
IS(OPCODE_LEAVESUBLV, OP_LEAVESUBLV);
IS(OPCODE_NEXTSTATE, OP_NEXTSTATE);
IS(OPCODE_SCOPE, OP_SCOPE);
IS(OPCODE_RETURN, OP_RETURN);
IS(OPCODE_REQUIRE, OP_REQUIRE);
IS(OPCODE_DOFILE, OP_DOFILE);

AT(SLOT_INDEX, OPSLOT, opslot_offset);
AT(SLOT_NODE, OPSLOT, opslot_op);
AT(SLAB_HEAD, OPSLAB, opslab_head);
AT(SLAB_SLOTS, OPSLAB, opslab_slots);

AT(VALUE_BODY, SV, sv_any);
AT(VALUE_FLAGS, SV, sv_flags);
IS(VALUE_TYPE_MASK, SVTYPEMASK);
IS(VALUE_IS_SUB, SVt_PVCV);
IS(VALUE_IS_FORMAT, SVt_PVFM);
IS(VALUE_HAS_NAME, SVf_OOK);
AT(SUB_STASH, XPVCV, xcv_stash);
AT(SUB_START, XPVCV, xcv_start_u);
AT(SUB_ROOT, XPVCV, xcv_root_u);
AT(SUB_GLOB, XPVCV, xcv_gv_u);
AT(SUB_FLAGS, XPVCV, xcv_flags);
IS(SUB_IS_NATIVE, CVf_ISXSUB);
IS(SUB_HAS_NO_GLOB, CVf_NAMED);
IS(SUB_IS_LEXICAL, CVf_LEXICAL);
AT(GLOB_NAME, XPVGV, xiv_u.xivu_namehek);
AT(GLOB_STASH, XPVGV, xnv_u.xgv_stash);
AT(STASH_NAME, struct xpvhv_with_aux, xhv_aux.xhv_name_u);
AT(STASH_NR_NAMES, struct xpvhv_with_aux, xhv_aux.xhv_name_count);

AT(KEY_HASH, HEK, hek_hash);
AT(KEY_LENGTH, HEK, hek_len);
AT(KEY_TEXT, HEK, hek_key);
IS(KEY_IS_UTF8, HVhek_UTF8);

static U16 bits_of(OP op)
{
	U16 bits;

	memcpy(&bits, (char *)&op + NODE_BITS, sizeof(bits));
	return bits;
}

int main(void)
{
	PERL_CONTEXT eval = { .blk_u16 = 1 << EVAL_OPCODE_SHIFT };

	return bits_of((OP) { .op_type = BITS_OPCODE }) != BITS_OPCODE ||
	       bits_of((OP) { .op_slabbed = 1 }) != BITS_IN_SLAB ||
	       bits_of((OP) { .op_moresib = 1 }) != BITS_HAS_SIBLING || CxOLD_OP_TYPE(&eval) != 1;
}
