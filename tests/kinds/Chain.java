// SPDX-License-Identifier: GPL-2.0

/** Takes samples below methods that are interpreted at first, and then compiled. */
class Chain {
    static native void probe();

    static void inner(int turn) {
        if (turn % 1000 == 0) {
            probe();
        }
    }

    static void outer(int turn) {
        inner(turn);
    }

    public static void main(String[] args) {
        System.load(args[0]);
        for (int turn = 0; turn < 20000; turn++) {
            outer(turn);
        }
    }
}
