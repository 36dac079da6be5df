// SPDX-License-Identifier: GPL-2.0
/* For each line of input, that many rounds under 20 frames. */

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

public class Nest {
	static int nest(int depth, int sum) {
		if (depth > 0)
			return nest(depth - 1, sum) + 1;
		for (int i = 0; i < 20000; i++)
			sum = sum * 31 + (sum >> 7);
		return sum;
	}

	public static void main(String[] args) throws IOException {
		BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
		int sum = 1;

		for (String line; (line = input.readLine()) != null; System.out.println(sum))
			for (int left = Integer.parseInt(line); left > 0; left--)
				sum = nest(18, sum);
	}
}
