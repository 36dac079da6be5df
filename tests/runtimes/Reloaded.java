// SPDX-License-Identifier: GPL-2.0

import java.nio.charset.StandardCharsets;

/*
 * Reloaded GENERATIONS: loads, runs and unloads four variants of one class in turn,
 * so that they take each other's addresses. They differ in one thing each: the
 * class's name, its file's, or the line. Each has a caller of its own.
 */
public class Reloaded extends Thread {
	static int generations;

	public static class Body implements Runnable {
		static long state;

		public void run() { long x = state; for (int i = 0; i < 300; i++) x = x * x + i; state = x; } // body
	}

	static class Loader extends ClassLoader {
		Runnable load(String text) throws ReflectiveOperationException {
			byte[] bytes = text.getBytes(StandardCharsets.ISO_8859_1);

			return (Runnable)defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
		}
	}

	/* The suite forbids compiling these four. */
	static void viaPlain(Runnable body) { for (int i = 0; i < 3000; i++) body.run(); }
	static void viaName(Runnable body) { for (int i = 0; i < 3000; i++) body.run(); }
	static void viaFile(Runnable body) { for (int i = 0; i < 3000; i++) body.run(); }
	static void viaLine(Runnable body) { for (int i = 0; i < 3000; i++) body.run(); }

	void generation(int number, String plain) throws ReflectiveOperationException {
		/* A table of lines with one entry, up to the high byte of its line. */
		String table = "\0\0\0\6\0\1\0\0";

		switch (number % 4) {
		case 0 -> viaPlain(new Loader().load(plain));
		case 1 -> viaName(new Loader().load(plain.replace("$Body", "$Copy")));
		case 2 -> viaFile(new Loader().load(plain.replace("Reloaded.java", "Replaced.java")));
		case 3 -> viaLine(new Loader().load(plain.replace(table + "\0", table + "\1")));
		}
	}

	@Override
	public void run() {
		try (var in = Reloaded.class.getResourceAsStream("Reloaded$Body.class")) {
			String plain = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);

			for (int i = 0; i < generations; i++) {
				generation(i, plain);
				System.gc();
			}
		} catch (java.io.IOException | ReflectiveOperationException e) {
			throw new IllegalStateException(e);
		}
	}

	public static void main(String[] args) {
		Reloaded thread = new Reloaded();

		generations = Integer.parseInt(args[0]);
		thread.setName("measured");
		thread.start();
	}
}
