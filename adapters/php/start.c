// SPDX-License-Identifier: MIT
/* Recognizes an object that is PHP. The adapter calls nothing of it. */
#include <stdio.h>

#include "../core/scan.h"
#include "php.h"

/* Until PHP has started, it has its version only in this header's text. */
#define BANNER			"X-Powered-By: PHP/"

static enum verdict describe(struct settings *settings, const struct object *object)
{
	uint64_t banner = scan_constants(object, BANNER, strlen(BANNER));
	struct php *php = (struct php *)settings;
	char version[32];

	if (!banner)
		return ABSENT;
	target_string(version, sizeof(version), banner + strlen(BANNER));
	if (strncmp(version, KNOWN_VERSION ".", strlen(KNOWN_VERSION ".")) != 0) {
		adapter_refuse(&php_adapter, "PHP %s is not supported, only " KNOWN_VERSION,
			       version);
		return REFUSED;
	}

	php->globals = object_variable(object, "executor_globals");
	php->fiber_class = object_variable(object, "zend_ce_fiber");
	if (!php->globals || !scan_constants(object, KNOWN_BUILD, sizeof(KNOWN_BUILD))) {
		adapter_refuse(&php_adapter,
			       "this build of PHP %s is not supported: it is thread-safe or for debugging",
			       version);
		return REFUSED;
	}
	if (!php_find_code(php, object)) {
		adapter_refuse(&php_adapter,
			       "this build of PHP %s is not supported: execute_ex() is not as GCC compiles it without frame pointers",
			       version);
		return REFUSED;
	}
	snprintf(settings->version, sizeof(settings->version), "PHP %s", version);
	return DESCRIBED;
}

struct adapter php_adapter = {
	.name		= "php",
	.symbol		= "zend_execute",
	.symbol_type	= STT_FUNC,
	.size		= sizeof(struct php),
	.describe	= describe,
	.callback	= php_callback,
};
LIST_ADAPTER(php_adapter);
