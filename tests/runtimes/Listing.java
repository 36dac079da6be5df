// SPDX-License-Identifier: GPL-2.0
/* With -Dknown=true, a program prints its stacks from the JVM's own stack traces. */
final class Listing {
	static final boolean ON = Boolean.getBoolean("known");

	/*
	 * Lists the caller's stack, outermost first, with the frames of what that line is
	 * about to call. A frame is NAME@FILE@LINE, or only a name.
	 */
	static void note(String... callees) {
		StackTraceElement[] trace = new Throwable().getStackTrace();
		StringBuilder line = new StringBuilder();

		for (int i = trace.length - 1; i > 0; i--) {
			StackTraceElement frame = trace[i];

			line.append("java::").append(frame.getClassName()).append('.');
			line.append(frame.getMethodName()).append('@').append(frame.getFileName());
			line.append('@').append(Math.max(frame.getLineNumber(), 0)).append(' ');
			if (frame.isNativeMethod() && frame.getClassName().equals("Known"))
				line.append("Java_Known_").append(frame.getMethodName()).append(' ');
		}
		System.out.println(line.append(String.join(" ", callees)));
	}
}
