// SPDX-License-Identifier: GPL-2.0
/* Spends its time all over the C library, for as many rounds as the argument says. */
#include <fnmatch.h>
#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

#define WORDS	12

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int compare_keys(const void *a, const void *b)
{
	return strverscmp(a, b);
}

static char *make_word(long n)
{
	time_t when = n * 86399;
	char date[32], *word;
	struct tm fields;

	strftime(date, sizeof(date), "%F %a", gmtime_r(&when, &fields));
	if (asprintf(&word, "%g %lx %s", pow(1.5, (double)(n % 40)) + sin((double)n), n, date) < 0)
		abort();
	return word;
}

static int matches(const char *word)
{
	regmatch_t groups[2];
	wchar_t wide[64];
	regex_t pattern;
	int found;

	if (regcomp(&pattern, "([0-9]+-)+[0-9]+ (Mon|Tue)", REG_EXTENDED))
		abort();
	found = !regexec(&pattern, word, 2, groups, 0) + !fnmatch("*1?7*", word, 0);
	regfree(&pattern);
	return found + (mbstowcs(wide, word, 64) > 0);
}

static void *work(void *rounds)
{
	FILE *out = fopen("/dev/null", "w");
	char *words[WORDS];
	long round, i;

	for (round = 0; out && round < *(long *)rounds; round++) {
		void *tree = NULL;

		for (i = 0; i < WORDS; i++)
			words[i] = make_word(round * 7919 + i * 104729);
		qsort(words, WORDS, sizeof(*words), compare);
		fprintf(out, "%d %f\n", matches(words[0]), strtod(words[1], NULL));
		for (i = 0; i < WORDS; i++)
			tsearch(words[i], &tree, compare_keys);
		tdestroy(tree, free);
	}
	return out && !fclose(out) ? rounds : NULL;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 0) : 1;
	pthread_t thread;

	return !work(&rounds) || pthread_create(&thread, NULL, work, &rounds) ||
	       pthread_join(thread, NULL);
}
