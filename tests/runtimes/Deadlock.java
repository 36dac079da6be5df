// SPDX-License-Identifier: GPL-2.0

import java.util.concurrent.CountDownLatch;

/** Two threads, each of which waits for the other's monitor. */
public class Deadlock {
	static final CountDownLatch both = new CountDownLatch(2);

	static void cross(Object first, Object second) {
		synchronized (first) {
			both.countDown();
			while (both.getCount() > 0)
				Thread.yield();
			synchronized (second) { // stuck
				System.out.println("no deadlock");
			}
		}
	}

	static class Worker extends Thread {
		final Object first, second;

		Worker(String name, Object first, Object second) {
			super(name);
			this.first = first;
			this.second = second;
		}

		@Override
		public void run() {
			cross(first, second); // called
		}
	}

	public static void main(String[] args) throws InterruptedException {
		Object a = new Object(), b = new Object();
		Thread east = new Worker("east", a, b), west = new Worker("west", b, a);

		east.start();
		west.start();
		while (east.getState() != Thread.State.BLOCKED || west.getState() != Thread.State.BLOCKED)
			Thread.sleep(10);
		System.out.println("ready");
		east.join();
	}
}
