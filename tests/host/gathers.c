// SPDX-License-Identifier: GPL-2.0
/* Reaches OpenSSL's bn_gather5(), which moves sp and has no CFI to say so. */
#include <stddef.h>

void *BN_CTX_new(void);
int BN_hex2bn(void **number, const char *text);
int BN_mod_exp_mont_consttime(void *result, const void *base, const void *exponent,
			      const void *modulus, void *context, void *montgomery);

int main(void)
{
	void *result = NULL, *three = NULL, *big = NULL;

	BN_hex2bn(&result, "0");
	BN_hex2bn(&three, "3");
	BN_hex2bn(&big, "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
			"ffffffffffffffffffffffffffffffff");
	return !BN_mod_exp_mont_consttime(result, three, big, big, BN_CTX_new(), NULL);
}
