// SPDX-License-Identifier: GPL-2.0
/* A thread-local variable for tls_reader.c to find, between two others. */
static __thread long before = 1, variable, after;

long get(void)
{
	return variable;
}

long set(long value)
{
	variable = value;
	return before++ + after++;
}
