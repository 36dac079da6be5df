// SPDX-License-Identifier: MIT
/*
 * The adapter as a JVMTI agent, for -agentpath and jcmd. It takes one event, as
 * the JVM starts, and no more: nothing of it runs between samples.
 */
#include <jvmti.h>

#include "hotspot.h"

static void start(jvmtiEnv *jvmti)
{
	struct object libjvm;

	if (!object_at(&libjvm, (uintptr_t)(*jvmti)->GetVersionNumber) ||
	    adapter_start(&hotspot_adapter, &libjvm) == ABSENT)
		adapter_refuse(&hotspot_adapter, "this JVM is not HotSpot");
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
	adapter_refuse(&hotspot_adapter, "this JVM has no JVMTI");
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
		adapter_refuse(&hotspot_adapter, "this JVM will not report its start");
	return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *jvm, char *options, void *reserved)
{
	jvmtiEnv *jvmti = get_jvmti(jvm);

	if (jvmti)
		start(jvmti);
	return JNI_OK;
}
