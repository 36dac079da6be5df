// SPDX-License-Identifier: MIT
/*
 * The agent's entry points. It takes one event, as the JVM starts, and no more:
 * nothing of it runs between samples. It never fails the JVM's start.
 */
#include <jvmti.h>

#include "hotspot.h"

static struct unwind_upcall_range code_cache;

static void start(jvmtiEnv *jvmti)
{
	static bool tried;

	/* Nested uses of "vunwind run", or a second attach, load the agent again. */
	if (__atomic_exchange_n(&tried, true, __ATOMIC_RELAXED))
		return;
	if (!hotspot_read_layout((*jvmti)->GetVersionNumber) || !hotspot_read_code())
		return;
	code_cache.start = vm.code_cache.start;
	code_cache.end = vm.code_cache.end;
	adapter_start("java", &vm.names, hotspot_callback, &code_cache, 1);
}

static void JNICALL on_vm_start(jvmtiEnv *jvmti, JNIEnv *jni)
{
	start(jvmti);
}

static jvmtiEnv *get_jvmti(JavaVM *jvm)
{
	jvmtiEnv *jvmti;

	if ((*jvm)->GetEnv(jvm, (void **)&jvmti, JVMTI_VERSION_1_0) == JNI_OK)
		return jvmti;
	adapter_refuse("java", "this JVM has no JVMTI");
	return NULL;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *jvm, char *options, void *reserved)
{
	/* Early: after the code cache is made, and before any Java code runs. */
	jvmtiCapabilities capabilities = { .can_generate_early_vmstart = 1 };
	jvmtiEventCallbacks callbacks = { .VMStart = on_vm_start };
	jvmtiEnv *jvmti = get_jvmti(jvm);

	if (!jvmti)
		return JNI_OK;
	/* Without the capability the event still comes, only later. */
	(*jvmti)->AddCapabilities(jvmti, &capabilities);
	if ((*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks)) ||
	    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_START, NULL))
		adapter_refuse("java", "this JVM will not report its start");
	return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *jvm, char *options, void *reserved)
{
	jvmtiEnv *jvmti = get_jvmti(jvm);

	if (jvmti)
		start(jvmti);
	return JNI_OK;
}
