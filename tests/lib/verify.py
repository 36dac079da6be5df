# SPDX-License-Identifier: GPL-2.0
"""Compares replay with the upcall, in a recording that has both.

With the kernel's parameter set, a replayed sample also asks for an upcall.
perf shows only the second stack, so this reads the file by itself.
"""

import struct
from pathlib import Path

PARAMETER = "/sys/module/upcall_replay/parameters/verify"

SAMPLE, DEFERRED = 9, 22
CONTEXT_USER, CONTEXT_DEFERRED = 2**64 - 512, 2**64 - 640
STATUS = 0x1ff8


def records(path):
    """The type, status and words of each record of a plain perf.data."""
    data = Path(path).read_bytes()
    at, size = struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        kind, misc, size = struct.unpack_from("<IHH", data, at)
        yield kind, misc & STATUS, struct.unpack_from(f"<{size // 8 - 1}Q",
                                                      data, at + 8)
        at += size


def compare(path):
    """Returns how many samples have both stacks, which must be equal."""
    replays, upcalls = [], {}
    for kind, status, words in records(path):
        if kind == SAMPLE and status:
            end = words.index(CONTEXT_DEFERRED)
            frames = words[words.index(CONTEXT_USER) + 1:end]
            replays.append((words[end + 1], (status, frames)))
        elif kind == DEFERRED:
            upcalls[words[0]] = status, words[2:2 + words[1]]

    # No upcall follows in a thread that goes on to exit (13) or to exec (14).
    pairs = [(replay, upcalls[cookie]) for cookie, replay in replays
             if upcalls.get(cookie, (13 << 3,))[0] >> 3 & 63 not in (13, 14)]
    for pair in pairs:
        assert pair[0] == pair[1], "\n".join(
            f"{name} {status:#x}: {' '.join(map(hex, frames))}"
            for name, (status, frames) in zip(("replay", "upcall"), pair))
    assert len(pairs) >= 0.95 * len(replays), \
        f"upcalls for only {len(pairs)} of {len(replays)} replays"
    return len(pairs)
