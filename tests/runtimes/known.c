// SPDX-License-Identifier: GPL-2.0
/* The native methods of Known.java. */
#define _GNU_SOURCE
#include <jni.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

void Java_Known_burn(JNIEnv *env, jclass class, jint count)
{
	volatile jint left = count;

	while (left < 0)
		pause();
	while (left > 0)
		left--;
}

void Java_Known_viaNative(JNIEnv *env, jclass class, jint depth)
{
	static jmethodID method;

	if (!method)
		method = (*env)->GetStaticMethodID(env, class, "fromNative", "(I)V");
	(*env)->CallStaticVoidMethod(env, class, method, depth);
}

jlong Java_Known_cpuMilliseconds(JNIEnv *env, jclass class)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void Java_Known_nameMeasured(JNIEnv *env, jclass class)
{
	pthread_setname_np(pthread_self(), "measured");
}
