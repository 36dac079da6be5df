// SPDX-License-Identifier: GPL-2.0
/*
 * Virtual threads that yield deep in their stacks, and so work with most of their
 * frames still frozen. Their one carrier is named "measured".
 *
 *   MILLISECONDS  runs for that much CPU time
 *   serve ROUNDS  warms up, prints "ready", and runs until it is killed
 *   sleep ROUNDS  the same, but a thread sleeps in native code, on frozen frames
 */
public class Virtual implements Runnable {
	/* Which line calls at each depth. It has no period, so a missing frame shows. */
	static final long PATH = 0x9e3779b97f4a7c15L;
	static final int DEPTH = 60;
	static final Object LOCK = new Object();
	static volatile Object sink;
	static long milliseconds, rounds, warm = -1;
	static boolean sleeps;

	static void work() {
		if (Listing.ON) Listing.note("java::Known.burn@Known.java@0", "Java_Known_burn"); Known.burn(Known.burnCount);
	}

	/* Compiled code passes some of these on the stack. */
	static long wide(int depth, long a, long b, long c, long d, long e, long f, long g) {
		return descend(depth) + a + b + c + d + e + f + g;
	}

	/* The suite may forbid compiling this. */
	static long interpreted(int depth) { return descend(depth); }

	static void pause() {
		if (Listing.ON) Listing.note(); Thread.yield();
	}

	static long descend(int depth) {
		long sum = 0;

		if (depth == DEPTH)
			pause();
		else if (depth % 7 == 3)
			sum = interpreted(depth + 1);
		else if ((PATH >> depth & 1) == 0)
			sum = descend(depth + 1);
		else
			sum = wide(depth + 1, depth, 2, 3, 4, 5, 6, 7);
		if (depth == 30)
			pause();
		if (depth % 4 == 0)
			work();
		return sum + 1;
	}

	/* From version 24 a thread that waits for a monitor is frozen by the JVM itself. */
	static void contend() {
		if (Listing.ON) Listing.note();
		synchronized (LOCK) {
			pause();
		}
	}

	/* Collections move the chunks, and make the JVM start new ones. */
	static boolean goesOn() {
		if (Listing.ON) Listing.note();
		sink = new byte[20000];
		if (rounds++ == warm) {
			Known.burnCount = sleeps ? -1 : Known.burnCount;
			System.out.println("ready");
		}
		/* A listing needs a thread's second round too. */
		if (Listing.ON) Listing.note(Known.CLOCK); return Known.cpuMilliseconds() < milliseconds || rounds < 2;
	}

	@Override
	public void run() {
		do {
			descend(0);
			contend();
		} while (goesOn());
	}

	/* By reflection, so that version 17 can compile this. */
	static Thread start(Runnable task) throws ReflectiveOperationException {
		return (Thread)Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
	}

	public static void main(String[] args) throws Exception {
		System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
		System.setProperty("jdk.virtualThreadScheduler.maxPoolSize", "1");
		System.loadLibrary("known");
		Known.burnCount = 4000;
		/* Linking runs Java code of the JVM's own. */
		start(new Virtual()).join();
		start(Known::nameMeasured).join();

		sleeps = args[0].equals("sleep");
		milliseconds = args.length > 1 ? Long.MAX_VALUE : Long.parseLong(args[0]);
		warm = args.length > 1 ? Long.parseLong(args[1]) : -1;
		for (Thread thread : new Thread[] { start(new Virtual()), start(new Virtual()) })
			thread.join();
	}
}
