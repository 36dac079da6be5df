# SPDX-License-Identifier: GPL-2.0
"""Recordings with known contents, made without perf, and ways to export them.

Every record carries its event's id, as when perf records several events.
"""

import os
import re
import struct
from pathlib import Path

from .functions import TOP, run

VUNWIND = TOP / "build/bin/vunwind"

# No test may ask a server for anything, but one that it has started.
os.environ.pop("DEBUGINFOD_URLS", None)
os.environ["PERF_BUILDID_DIR"] = "cache"

WHOLE, GUESSED, GAP, MARKED = 1 << 3, 1 << 9, 1 << 10, 1 << 11
DEPTH, NO_TABLE = 2 << 3, 5 << 3
IN_KERNEL, IN_USER, DEFERRED = (2**64 - n for n in (128, 512, 640))
KERNEL_TEXT = 0xffffffff81000000
KERNEL_ID = bytes(range(20))
MS = 10**6

# The numbers of the software events, and each one's place in a recording.
EVENTS = {"cpu-clock": 0, "page-faults": 2, "off-cpu": 3}
ROUND = struct.pack("<IHH", 68, 0, 8)


def pack(layout, *values):
    return struct.pack("<" + layout, *values)


def padded(name):
    raw = os.fsencode(name)
    return raw.ljust(len(raw) // 8 * 8 + 8, b"\0")


def counted(words):
    return pack(f"{1 + len(words)}Q", len(words), *words)


def raw_record(kind, misc, body):
    return pack("IHH", kind, misc, 8 + len(body)) + body


def identify(path):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)
    return bytes.fromhex(found[1]) if found else b""


def cached(build_id, name):
    """Where perf would keep this file."""
    digits = build_id.hex()
    path = Path("cache/.build-id", digits[:2], digits[2:], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


class Thread:
    """Its methods give the records that the kernel would write for it."""

    def __init__(self, pid, tid=None):
        self.pid, self.tid = pid, pid if tid is None else tid
        self.ids = pack("II", self.pid, self.tid)

    def record(self, time, kind, misc, body):
        return raw_record(kind, misc, body + self.ids + pack("QQ", time, 1))

    def name(self, time, name, execs=False):
        return self.record(time, 3, execs << 13, self.ids + padded(name))

    def maps(self, time, start, path, build_id=b"", size=1 << 24, offset=0):
        return self.record(
            time, 10, 2 | bool(build_id) << 14,
            self.ids + pack("3QI20sII", start, size, offset, len(build_id),
                            build_id, 5, 2) +
            padded(os.path.abspath(path)))

    def forks(self, time, child):
        return self.record(time, 7, 0, pack("4IQ", child.pid, self.pid,
                                            child.tid, self.tid, time))

    def exits(self, time):
        return self.record(time, 4, 0, pack("4IQ", self.pid, 1, self.tid, 1,
                                            time))

    def sample(self, time, user=(), status=WHOLE, kernel=(), cookie=None,
               event="cpu-clock", period=MS):
        """Frames are innermost first. With no cookie, it is replayed."""
        chain = [IN_KERNEL, *kernel] if kernel else []
        chain += [DEFERRED, cookie] if cookie else [IN_USER, *user]
        return raw_record(
            9, (1 if kernel else 2) | (0 if cookie else status),
            pack("QQ", 1 + EVENTS[event], [*kernel, *user, 0][0]) + self.ids +
            pack("QQ", time, period) + counted(chain))

    def answer(self, time, cookie, user, status=WHOLE):
        return self.record(time, 22, 2 | status,
                           pack("Q", cookie) + counted(user))

    def sleeps(self, time, preempted=False, **stack):
        return self.sample(time, event="off-cpu", period=1, **stack) + \
            self.record(time, 14, 1 << 13 | preempted << 14, b"")

    def wakes(self, time):
        return self.record(time, 14, 0, b"")


def attribute(name):
    """IDENTIFIER, IP, TID, TIME, PERIOD and a deferred CALLCHAIN."""
    waits = name == "off-cpu"
    flags = 1 << 18 | waits << 26 | 3 << 38
    return pack("IIQQQQQ", 1, 136, EVENTS[name], 1 if waits else MS, 0x10127,
                0, flags).ljust(136, b"\0")


def features(events, more):
    names = pack("II", len(events), 136) + b"".join(
        attribute(name) + pack("II", 1, len(padded(name))) + padded(name) +
        pack("Q", 1 + EVENTS[name]) for name in events)
    return dict(sorted({12: names, **more}.items()))


def save(path, records, events=("cpu-clock",), pipe=False, more={}):
    """more has further features, by number."""
    data, extras = b"".join(records), features(events, more)
    if pipe:
        head = b"".join(
            [pack("Q", 16)] +
            [raw_record(64, 0, attribute(name) + pack("Q", 1 + EVENTS[name]))
             for name in events] +
            [raw_record(80, 0, pack("Q", number) + body)
             for number, body in extras.items()])
        Path(path).write_bytes(b"PERFILE2" + head + data)
        return path

    ids = b"".join(pack("Q", 1 + EVENTS[name]) for name in events)
    attrs = b"".join(attribute(name) + pack("QQ", 104 + 8 * at, 8)
                     for at, name in enumerate(events))
    start = 104 + len(ids) + len(attrs)
    head = pack("12Q", 104, 152, 104 + len(ids), len(attrs), start, len(data),
                0, 0, sum(1 << number for number in extras), 0, 0, 0)
    table, at = b"", start + len(data) + 16 * len(extras)
    for body in extras.values():
        table += pack("QQ", at, len(body))
        at += len(body)
    Path(path).write_bytes(b"".join([b"PERFILE2", head, ids, attrs, data,
                                     table, *extras.values()]))
    return path


def library(path, base, names):
    """Builds an object, and gives an address within each of its functions.

    The Nth is at line 10 * N of work.c.
    """
    source = '.file 1 "/src/work.c"\n' + "".join(
        f".type f{n},@function\nf{n}: .loc 1 {10 * n + 10}\nnop\n.skip 15\n"
        f".size f{n},16\n" for n in range(len(names)))
    run("gcc", "-shared", "-nostdlib", "-o", path, "-x", "assembler", "-",
        *([] if path.endswith(".names") else ["-g"]),
        input=re.sub(r"\.(file|loc) .*", "", source)
        if path.endswith(".names") else source)
    run("objcopy", *(f"--redefine-sym=f{n}={name}"
                     for n, name in enumerate(names)), path)
    return [base + 0x1008 + 16 * n for n in range(len(names))]


def kernel(names, shift=0):
    """Its record, and an address in each function. It has moved by shift."""
    cached(KERNEL_ID, "kallsyms").write_text("".join(
        f"{KERNEL_TEXT + 256 * n:x} T {name}\n"
        for n, name in enumerate(["_text", *names, "_etext"])))
    start = KERNEL_TEXT + shift
    record = Thread(2**32 - 1, 0).record(0, 10, 1 | 1 << 14, pack(
        "II3QI20sII", 2**32 - 1, 0, start, 1 << 24, start, 20, KERNEL_ID,
        5, 2) + padded("[kernel.kallsyms]_text"))
    return record, [start + 256 * (n + 1) + 8 for n in range(len(names))]


def export(*argv, **options):
    return run(VUNWIND, "export", *argv, **options)


def unfold(text):
    lines = [line.rpartition(" ") for line in text.splitlines()]
    stacks = {stack: int(count) for stack, _, count in lines}
    assert len(stacks) == len(lines), text
    return stacks


def folded(*argv, **options):
    """Each stack's weight. There must be no warning."""
    done = export("-o", "-", *argv, **options)
    assert not done.stderr, done.stderr
    return unfold(done.stdout)


# It would end a script, a comment, an attribute or a CDATA section.
AWKWARD = "</script><!--<img src=x onerror=\"alert(1)\">" \
    "]]>&amp;\\'\u00e9 (x) 7"


def example(path="perf.data", scale=1):
    """Twenty samples of two processes, with every kind of frame.

    scale multiplies the four that end in parse.
    """
    main, parse, odd, loop = library("program", 0x400000,
                                     ["main", "parse", AWKWARD, "loop"])
    outer, inner = library("vunwind-py-1.names", 0x8000000,
                           ["py::outer", "py::inner"])
    mapped, (entry, write) = kernel(["entry", "sys_write"])
    one, two, other = Thread(100), Thread(100, 101), Thread(200)
    samples = [
        *[(one, [parse, main], WHOLE, [])] * 4 * scale,
        *[(one, [loop, inner, outer, loop, main], WHOLE, [write, entry])] * 5,
        *[(two, [parse, outer, loop, main], WHOLE, [])] * 3,
        *[(two, [odd, main], WHOLE | GUESSED, [])] * 2,
        *[(other, [loop, loop, main], WHOLE, [])] * 5,
        (other, [loop], DEPTH, [])]
    records = [mapped, one.name(1, "app"),
               one.maps(1, 0x400000, "program", identify("program")),
               one.maps(1, 0x8000000, "vunwind-py-1.names"),
               one.forks(2, two), two.name(3, "worker"), one.forks(4, other)]
    for n, (thread, user, status, frames) in enumerate(samples, 1):
        cookie = n if n % 2 else None
        records.append(thread.sample(n * MS, user, status, frames, cookie))
        if cookie:
            records.append(thread.answer(n * MS + 9, n, user, status))
    return save(path, records)
