# SPDX-License-Identifier: GPL-2.0
"""What the suites for arm64 share. Import it before lib.perftest."""

import os
from pathlib import Path

os.environ["PERFTEST_ARCH"] = "arm64"

from lib.perftest import (GUEST_BUILD, MAIN, TOP, Suite,  # noqa: E402
                          expect, note, run)

__all__ = ["GUEST_BUILD", "MAIN", "ROOT", "TOP", "Suite", "cross_gcc",
           "expect", "note", "run"]

ROOT = Path(run(TOP / "scripts/arm64-root").strip())
GCC = run(TOP / "scripts/cross-gcc").strip() + "gcc"


def cross_gcc(*argv: object, source: str = "") -> None:
    run(GCC, f"--sysroot={ROOT}", "-O2", *argv, *["-xc", "-"] * bool(source),
        input=source)
