// SPDX-License-Identifier: GPL-2.0
/*
 * Inlined ROUNDS: Java whose time goes to an inlined method with no safepoint in
 * it, and to a stub. The thread is named "measured" once it is compiled. With a
 * second argument it then prints "ready".
 */
public class Inlined extends Thread {
	static final long[] FROM = new long[800], TO = new long[800];
	static final boolean VARIABLE = Boolean.getBoolean("variable");
	static long rounds, state = 1;
	static int steps = 500;

	/*
	 * A short loop of a constant length leaves no debug information. With -Dvariable=true
	 * it polls for a safepoint, or under the serial collector is at least checked first.
	 */
	static long heavy(long x) {
		for (int i = 0; i < (VARIABLE ? steps : 500); i++) // heavy
			x = x * x + (x >>> 7); // heavy
		return x;
	}

	/* The suite forbids inlining this, so the next safepoint is in neighbour(). */
	static void apart(long x) { state = x; }

	static void neighbour(long x) { apart(x); }

	static void host() { neighbour(heavy(state)); }

	/* Its name ends outside the basic plane. The suite forbids inlining it. */
	static void copy𠀀() { System.arraycopy(FROM, 0, TO, 0, (int)(state & 1) + 798); }

	@Override
	public void run() {
		for (long i = 0; i < rounds; i++) {
			host();
			copy𠀀();
		}
	}

	public static void main(String[] args) {
		Inlined thread = new Inlined();

		rounds = 16000;
		thread.run();
		rounds = Long.parseLong(args[0]);
		thread.setName("measured");
		thread.start();
		if (args.length > 1)
			System.out.println("ready");
	}
}
