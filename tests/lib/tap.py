# SPDX-License-Identifier: GPL-2.0
"""The harness of every suite in Python. tap.sh and tap.h are its kin.

A suite's folder has a link to this one, so it says `from lib.tap import`.
"""

import os
import sys
import traceback
from pathlib import Path
from typing import Callable, NoReturn

TOP = Path(__file__).resolve().parents[2]
# `make test-all` sets this, for the breadth that the quick tier leaves out.
ALL = bool(os.environ.get("ALL"))


class Skip(Exception):
    pass


def note(text: str) -> None:
    for line in text.splitlines():
        print("#", line.encode("ascii", "backslashreplace").decode(),
              flush=True)


def wanted(name: str) -> bool:
    """Arguments on the command line pick the tests that contain them."""
    return any(word in name for word in sys.argv[1:] or [""])


class Tap:
    """Prints results as they come, and the plan last."""

    def __init__(self) -> None:
        self.count = self.passed = self.failed = 0

    def line(self, verdict: str, name: str) -> None:
        self.count += 1
        print(verdict, self.count, name, flush=True)

    def result(self, passed: object, name: str) -> None:
        self.passed += bool(passed)
        self.failed += not passed
        self.line("ok" if passed else "not ok", name)

    def skip(self, name: str, why: object) -> None:
        self.line("ok", f"{name} # SKIP {why}")

    def check(self, name: str, function: Callable[[], object]) -> None:
        """A test that passes unless it raises an exception."""
        try:
            function()
        except Skip as why:
            self.skip(name, why)
        except Exception:
            self.result(False, name)
            note(traceback.format_exc(limit=-3)[:6000])
        else:
            self.result(True, name)

    def finish(self) -> NoReturn:
        """A suite in which nothing passed has shown nothing, and fails."""
        print(f"1..{self.count}")
        sys.exit(bool(self.failed or not self.passed))
