// SPDX-License-Identifier: GPL-2.0
/*
 * Java whose time goes to exceptions that leave an interpreted method for a
 * compiled one, in a thread named "measured". Every stack has spin() in it.
 */
public class Thrown extends Thread {
	static final RuntimeException THROWN = new RuntimeException();

	/* The suite forbids compiling this. */
	static void thrower() { throw THROWN; }

	static void catcher() {
		try {
			thrower();
		} catch (RuntimeException e) {
			return;
		}
	}

	static void spin(int rounds) {
		for (int i = 0; i < rounds; i++)
			catcher();
	}

	@Override
	public void run() { spin(600000); }

	public static void main(String[] args) {
		Thrown thread = new Thrown();

		for (int i = 0; i < 2000; i++)
			spin(2);
		thread.setName("measured");
		thread.start();
	}
}
