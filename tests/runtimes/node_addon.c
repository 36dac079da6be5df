// SPDX-License-Identifier: GPL-2.0
/* An addon for any Node. Its few declarations are Node-API's, whose ABI is stable. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>

typedef void *napi_callback(void *env, void *info);

int napi_get_cb_info(void *env, void *info, size_t *argc, void **argv, void **self, void **data);
int napi_call_function(void *env, void *self, void *function, size_t argc, void **argv,
		       void **result);
int napi_get_value_string_utf8(void *env, void *value, char *to, size_t size, size_t *len);
int napi_create_function(void *env, const char *name, size_t len, napi_callback *callback,
			 void *data, void **result);
int napi_set_named_property(void *env, void *object, const char *name, void *value);

static void *argument(void *env, void *info)
{
	size_t argc = 1;
	void *value;

	napi_get_cb_info(env, info, &argc, &value, NULL, NULL);
	return value;
}

void *addon_name(void *env, void *info)
{
	char name[16] = "";

	napi_get_value_string_utf8(env, argument(env, info), name, sizeof(name), NULL);
	pthread_setname_np(pthread_self(), name);
	return NULL;
}

void *addon_call(void *env, void *info)
{
	void *function = argument(env, info), *result = NULL;

	napi_call_function(env, function, function, 0, NULL, &result);
	return result;
}

/* Has sampler.c take a sample here. */
void *addon_sample(void *env, void *info)
{
	raise(SIGSTKFLT);
	return NULL;
}

static void add(void *env, void *exports, const char *name, napi_callback *callback)
{
	void *function;

	napi_create_function(env, name, strlen(name), callback, NULL, &function);
	napi_set_named_property(env, exports, name, function);
}

void *napi_register_module_v1(void *env, void *exports)
{
	add(env, exports, "name", addon_name);
	add(env, exports, "call", addon_call);
	add(env, exports, "sample", addon_sample);
	return exports;
}
