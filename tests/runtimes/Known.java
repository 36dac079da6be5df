// SPDX-License-Identifier: GPL-2.0
/*
 * Java whose every stack can be listed.
 *
 *   -Dknown=true  prints them, outermost first, from the JVM's own stack traces
 *   MILLISECONDS  runs for that much CPU time, in a thread named "measured"
 */
public class Known extends Thread {
	static final boolean LISTING = Boolean.getBoolean("known");
	static final RuntimeException THROWN = new RuntimeException();
	static final Shape[] SHAPES = { new Dot(), new Line(), new Square() };
	static final long[] NUMBERS = new long[2000];
	static volatile Object sink;
	static long milliseconds;

	static native void burn(int count);
	/* Calls fromNative(depth). */
	static native void viaNative(int depth);
	static native long cpuMilliseconds();

	/* Lists the caller's stack, with the frames of what it is about to call. */
	static void note(String... callees) {
		StackTraceElement[] trace = new Throwable().getStackTrace();
		StringBuilder line = new StringBuilder();

		for (int i = trace.length - 1; i > 0; i--) {
			line.append("java::" + trace[i].getClassName() + "." + trace[i].getMethodName() + " ");
			if (trace[i].isNativeMethod())
				line.append("Java_Known_" + trace[i].getMethodName() + " ");
		}
		System.out.println(line + String.join(" ", callees));
	}

	interface Shape {
		long area(long side);
	}

	static class Dot implements Shape {
		public long area(long side) { if (LISTING) note(); return 0; }
	}

	static class Line implements Shape {
		public long area(long side) { if (LISTING) note(); return side; }
	}

	static class Square implements Shape {
		public long area(long side) { if (LISTING) note(); return side * side; }
	}

	static long shapes() {
		long sum = 0;

		for (int i = 0; i < 600; i++)
			sum += SHAPES[i % 3].area(i);
		return sum;
	}

	static void inlinedInner() {
		if (LISTING) note("java::Known.burn", "Java_Known_burn");
		burn(1000);
	}

	static void inlinedOuter() { inlinedInner(); }

	/* The suite forbids inlining this, and forces it for the two above. */
	static void compiled() { inlinedOuter(); }

	/* The suite forbids compiling these two. */
	static long interpretedLeaf(long n) { if (LISTING) note(); return n + 1; }

	static void interpreted() {
		for (long i = 0; i < 50; i = interpretedLeaf(i))
			if (i % 10 == 0)
				compiled();
	}

	static void recurse(int depth) {
		if (depth > 0)
			recurse(depth - 1);
		else
			interpreted();
	}

	static void fromNative(int depth) {
		if (depth > 0)
			viaNative(depth - 1);
		else
			interpreted();
	}

	static void copy() {
		long[] copy = new long[NUMBERS.length];

		if (LISTING) note("java::java.lang.System.arraycopy");
		System.arraycopy(NUMBERS, 0, copy, 0, copy.length);
		sink = copy;
	}

	static void thrower() { if (LISTING) note(); throw THROWN; }

	static void catcher() {
		try {
			thrower();
		} catch (RuntimeException e) {
			sink = e;
		}
	}

	static void round() {
		NUMBERS[0] = shapes();
		recurse(12);
		viaNative(1);
		copy();
		catcher();
	}

	@Override
	public void run() {
		if (LISTING) note("java::Known.cpuMilliseconds", "Java_Known_cpuMilliseconds");
		do
			round();
		while (cpuMilliseconds() < milliseconds);
	}

	/* The least time that some rounds take, once the compilers are done with them. */
	static long fastest() {
		long best = Long.MAX_VALUE;

		for (int batch = 0; batch < 20; batch++) {
			long start = System.nanoTime();

			for (int i = 0; i < 100; i++)
				round();
			best = Math.min(best, System.nanoTime() - start);
		}
		return best;
	}

	public static void main(String[] args) {
		Known thread = new Known();

		System.loadLibrary("known");
		if (args[0].equals("time")) {
			System.out.println(fastest());
			return;
		}
		/* Linking native methods runs Java code of the JVM's own. */
		round();
		cpuMilliseconds();
		milliseconds = Long.parseLong(args[0]);
		thread.setName("measured");
		thread.start();
	}
}
