# SPDX-License-Identifier: GPL-2.0
"""Services to attach to. Each prints "ready", and runs until it is killed.

It imports only what is built in, for the sake of the static interpreter.
"""

import _thread
import posix
import sys
import time

PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 22, 38


def ready():
    posix.write(1, b"ready\n")


def probe():
    posix.getpgid(0)  # probe


def tick():
    while True:
        probe()  # tick
        time.sleep(0.02)


def ticking():
    ready()
    tick()


def cross(first, second, mine, other):
    with first:
        mine.release()
        other.acquire()
        second.acquire()  # stuck


def deadlock():
    a, b, east, west = (_thread.allocate_lock() for _ in range(4))
    east.acquire()
    west.acquire()
    _thread.start_new_thread(cross, (a, b, east, west))
    while east.locked():
        time.sleep(0.01)
    ready()
    cross(b, a, west, east)


def workers():
    """Two at once, one more for each SIGUSR1, and another program."""
    import _signal

    def fork(*_):
        if not posix.fork():
            tick()

    fork()
    fork()
    posix.posix_spawn("/bin/sleep", ["sleep", "1000"], {})
    _signal.signal(_signal.SIGUSR1, fork)
    ticking()


def sandboxed():
    """Any system call but the few that ticking() makes is fatal."""
    import ctypes
    import struct

    write, getpgid, clock_gettime, clock_nanosleep = 1, 121, 228, 230
    allowed = write, getpgid, clock_gettime, clock_nanosleep
    load, jump_if_equal, answer = 0x20, 0x15, 0x06
    kill, allow = 0x80000000, 0x7fff0000
    steps = [(load, 0, 0, 0),
             *((jump_if_equal, len(allowed) - at, 0, number)
               for at, number in enumerate(allowed)),
             (answer, 0, 0, kill), (answer, 0, 0, allow)]
    code = ctypes.create_string_buffer(
        b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl = ctypes.CDLL(None).prctl
    assert not prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    assert not prctl(PR_SET_SECCOMP, 2, program, 0, 0)
    ticking()


def opted_out():
    import ctypes

    arguments = (ctypes.c_ulong(int(word, 0)) for word in sys.argv[2:])
    assert not ctypes.CDLL(None).prctl(*arguments)
    ticking()


def serving():
    """Answers each line in one FIFO with a sum in another."""
    ready()
    while True:
        with open(sys.argv[2]) as question:
            count = int(question.read())
        with open(sys.argv[3], "w") as answer:
            print(sum(n * n for n in range(count)), file=answer)


globals()[sys.argv[1]]()
