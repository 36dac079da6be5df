// SPDX-License-Identifier: GPL-2.0
/* Reaches OpenSSL's bn_gather5(), which moves sp and has no CFI to say so. */
#include <openssl/bn.h>

int main(void)
{
	BIGNUM *three = BN_new(), *big = BN_new();

	/* Six words, since multiples of eight take another path. */
	BN_set_word(three, 3);
	BN_set_bit(big, 6 * 64);
	BN_sub_word(big, 1);
	return !BN_mod_exp_mont_consttime(BN_new(), three, big, big, BN_CTX_new(), NULL);
}
