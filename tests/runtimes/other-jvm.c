// SPDX-License-Identifier: GPL-2.0
/*
 * other-jvm AGENT: passes for a JVM, and loads the agent. If VERSION is not 0, it has
 * HotSpot's table of structures, with nothing in it but that version.
 */
#include <dlfcn.h>
#include <jvmti.h>
#include <stddef.h>
#include <stdint.h>

#if VERSION
struct entry {
	const char *type, *field;
	int64_t is_static;
	const void *address;
};

static const int version = VERSION;
static const struct entry entries[2] = {
	{ "Abstract_VM_Version", "_vm_major_version", 1, &version },
};

const struct entry *gHotSpotVMStructs = entries;
uint64_t gHotSpotVMStructEntryTypeNameOffset = offsetof(struct entry, type);
uint64_t gHotSpotVMStructEntryFieldNameOffset = offsetof(struct entry, field);
uint64_t gHotSpotVMStructEntryIsStaticOffset = offsetof(struct entry, is_static);
uint64_t gHotSpotVMStructEntryAddressOffset = offsetof(struct entry, address);
uint64_t gHotSpotVMStructEntryArrayStride = sizeof(struct entry);
#endif

static jint get_version(jvmtiEnv *env, jint *number)
{
	return 0;
}

static jint get_env(JavaVM *vm, void **env, jint number)
{
	static const struct jvmtiInterface_1_ table = { .GetVersionNumber = (void *)get_version };
	static jvmtiEnv jvmti = &table;

	*env = &jvmti;
	return JNI_OK;
}

int main(int argc, char **argv)
{
	jint (*attach)(JavaVM *vm, char *options, void *reserved);
	struct JNIInvokeInterface_ invoke = { .GetEnv = get_env };
	JavaVM vm = &invoke;

	attach = dlsym(dlopen(argv[1], RTLD_NOW), "Agent_OnAttach");
	return attach(&vm, NULL, NULL);
}
