// SPDX-License-Identifier: GPL-2.0
/* Compile ARGUMENT...: javac, in a thread named "measured". */
public class Compile {
	public static void main(String[] args) {
		new Thread(() -> {
			if (com.sun.tools.javac.Main.compile(args) != 0)
				System.exit(1);
		}, "measured").start();
	}
}
