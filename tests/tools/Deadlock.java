// SPDX-License-Identifier: GPL-2.0

import java.util.concurrent.CountDownLatch;

/** Two threads each hold the lock that the other wants. */
public class Deadlock {
    static final CountDownLatch holding = new CountDownLatch(2);

    static void transfer(Object from, Object to) {
        synchronized (from) {
            holding.countDown();
            while (holding.getCount() > 0)
                Thread.yield();
            synchronized (to) {
                throw new AssertionError();
            }
        }
    }

    public static void main(String[] args) {
        Object a = new Object(), b = new Object();
        Thread[] both = new Thread[2];

        for (int i = 0; i < 2; i++) {
            Object from = i == 0 ? a : b, to = i == 0 ? b : a;

            both[i] = new Thread("teller") {
                @Override
                public void run() {
                    transfer(from, to);
                }
            };
            both[i].start();
        }
        for (Thread each : both)
            while (holding.getCount() > 0 || each.getState() != Thread.State.BLOCKED)
                Thread.yield();
        System.out.println("stuck");
    }
}
