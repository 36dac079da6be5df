# SPDX-License-Identifier: GPL-2.0
"""Runs a long make, showing its warnings and a count in place of its steps."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from .util import Error, say

STEP = re.compile(r"  [A-Z][A-Z0-9_]+( \[M\])? +\S")
PROBLEM = re.compile(r"\b(warning|error)\b|\*\*\*", re.IGNORECASE)

# With these fixed, an unchanged tree links to an unchanged kernel.
IDENTITY = {
    "KBUILD_BUILD_TIMESTAMP": "Thu Jan  1 00:00:00 UTC 1970",
    "KBUILD_BUILD_USER": "vunwind",
    "KBUILD_BUILD_HOST": "vunwind",
    "KBUILD_BUILD_VERSION": "1",
}

# Kbuild would read a meaning of its own into what our Makefile exports.
FOREIGN = ("MAKEFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "MFLAGS", "CFLAGS",
           "LDFLAGS", "DESTDIR", "PREFIX", "KERNEL", "CONFIG", "O", "V",
           "ALL")


class Meter:
    """One line that is redrawn on a terminal, and repeated in a log."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.steps = 0
        self.start = self.shown = time.monotonic()
        self.terminal = sys.stderr.isatty()

    def text(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self.start), 60)
        return f"{self.label}: {self.steps} steps, {minutes}:{seconds:02}"

    def step(self) -> None:
        self.steps += 1
        if time.monotonic() - self.shown > (0.2 if self.terminal else 30):
            self.shown = time.monotonic()
            self.show(self.text(), "" if self.terminal else "\n")

    def show(self, text: str, end: str = "\n") -> None:
        erase = "\r\033[K" if self.terminal else ""
        print(erase + text, end=end, file=sys.stderr, flush=True)


def environment() -> dict[str, str]:
    return IDENTITY | {name: value for name, value in os.environ.items()
                       if name not in FOREIGN}


def make(label: str, arguments: list[str], log: Path, lock: int) -> None:
    """Run make, which keeps @lock held should it outlive us."""
    jobs = os.environ.get("JOBS") or len(os.sched_getaffinity(0))
    meter = Meter(label)
    chatter = []
    with open(log, "w", buffering=1) as record, subprocess.Popen(
            ["make", f"-j{jobs}", "--no-print-directory", *arguments],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, env=environment(), pass_fds=[lock],
            text=True, errors="replace") as child:
        for line in child.stdout or ():
            record.write(line)
            if STEP.match(line):
                meter.step()
            else:
                chatter.append(line.rstrip())
    meter.show(meter.text())
    if child.returncode or any(PROBLEM.search(line) for line in chatter):
        say("\n".join(chatter))
    if child.returncode:
        raise Error(f"{label} failed; the whole log is in {log}")
