// SPDX-License-Identifier: GPL-2.0
/*
 * Java whose every stack can be listed.
 *
 *   MILLISECONDS  runs for that much CPU time, in a thread named "measured"
 *   serve ROUNDS  warms up, prints "ready", and runs in that thread until it is killed
 *   sleep ROUNDS  the same, but the thread sleeps in native code
 */
public class Known extends Thread {
	static final RuntimeException THROWN = new RuntimeException();
	static final Shape[] SHAPES = { new Dot(), new Line(), new Square() };
	static final long[] NUMBERS = new long[2000];
	static final String ARRAYCOPY = "java::java.lang.System.arraycopy@System.java@0";
	static final String CLOCK = "java::Known.cpuMilliseconds@Known.java@0 Java_Known_cpuMilliseconds";
	static volatile Object sink;
	static long milliseconds;
	/* Not a constant, so that no compiled code depends on it. */
	static int burnCount = 1000;

	/* Sleeps for good if count is negative. */
	static native void burn(int count);
	/* Calls fromNative(depth). */
	static native void viaNative(int depth);
	static native long cpuMilliseconds();
	/* Names the kernel's thread, which for a virtual thread is its carrier. */
	static native void nameMeasured();

	interface Shape {
		long area(long side);
	}

	static class Dot implements Shape {
		public long area(long side) { if (Listing.ON) Listing.note(); return 0; }
	}

	static class Line implements Shape {
		public long area(long side) { if (Listing.ON) Listing.note(); return side; }
	}

	static class Square implements Shape {
		public long area(long side) { if (Listing.ON) Listing.note(); return side * side; }
	}

	static long shapes() {
		long sum = 0;

		for (int i = 0; i < 600; i++)
			sum += SHAPES[i % 3].area(i);
		return sum;
	}

	static void inlinedInner() {
		if (Listing.ON) Listing.note("java::Known.burn@Known.java@0", "Java_Known_burn"); burn(burnCount);
	}

	static void inlinedOuter() { inlinedInner(); }

	/* The suite forbids inlining this, and forces it for the two above. */
	static void compiled() { inlinedOuter(); }

	/* The suite forbids compiling these three. */
	static long interpretedLeaf(long n) { if (Listing.ON) Listing.note(); return n + 1; }

	static long interpretedLoop() {
		long sum = interpretedLeaf(0);

		for (int i = 0; i < 100; i++) sum += sum * i; // hot
		return sum;
	}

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

		if (Listing.ON) Listing.note(ARRAYCOPY); System.arraycopy(NUMBERS, 0, copy, 0, copy.length);
		sink = copy;
	}

	static void thrower() { if (Listing.ON) Listing.note(); throw THROWN; }

	static void catcher() {
		try {
			thrower();
		} catch (RuntimeException e) {
			sink = e;
		}
	}

	static void round() {
		NUMBERS[0] = shapes();
		NUMBERS[1] = interpretedLoop();
		recurse(12);
		viaNative(1);
		copy();
		catcher();
	}

	@Override
	public void run() {
		for (long now = 0; now <= milliseconds;) {
			round();
			if (Listing.ON) Listing.note(CLOCK); now = cpuMilliseconds();
		}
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
		milliseconds = args.length > 1 ? Long.MAX_VALUE : Long.parseLong(args[0]);
		for (int i = args.length > 1 ? Integer.parseInt(args[1]) : 0; i > 0; i--)
			round();
		if (args[0].equals("sleep"))
			burnCount = -1;
		thread.setName("measured");
		thread.start();
		if (args.length > 1)
			System.out.println("ready");
	}
}
