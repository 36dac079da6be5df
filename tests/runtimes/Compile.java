// SPDX-License-Identifier: GPL-2.0

import java.util.Arrays;

/* Compile TIMES ARGUMENT...: javac, the last time in a thread named "measured". */
public class Compile {
	static void compile(String[] args) {
		if (com.sun.tools.javac.Main.compile(Arrays.copyOfRange(args, 1, args.length)) != 0)
			System.exit(1);
	}

	public static void main(String[] args) {
		for (int i = Integer.parseInt(args[0]); i > 1; i--)
			compile(args);
		new Thread(() -> compile(args), "measured").start();
	}
}
