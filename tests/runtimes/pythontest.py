# SPDX-License-Identifier: GPL-2.0
"""What the two suites for CPython share."""

import functools
import shlex
from typing import Callable

from runtimetest import ALL, BUILT, Sample, Skip, Suite, Word, conda

EVAL = "_PyEval_EvalFrameDefault"
DEBIAN = "/usr/bin/python3"
VERSIONS = ["3.11", "3.12", "3.13", "3.14"] if ALL else ["3.11"]

Check = Callable[[str, str], None]


def python(version: str) -> str:
    """Debian's interpreter or conda-forge's."""
    if version == "3.11":
        return DEBIAN
    return str(conda(f"python={version}") / f"bin/python{version}")


def under_vunwind(*argv: Word) -> str:
    words = ["env", f"PYTHONPATH={BUILT}", "vunwind", "run", "--", *argv]
    return shlex.join(map(str, words))


def skip(why: Skip) -> None:
    raise why


def each_version(suite: Suite, what: str,
                 command: Callable[[str], str] | None = None
                 ) -> Callable[[Check], None]:
    """Decorates check(command's name, interpreter), for each of VERSIONS."""
    def register(check: Check) -> None:
        for version in VERSIONS:
            title = f"Python {version} {what}"
            name = f"{check.__name__}{version}"
            if not suite.wants(title):
                continue
            try:
                path = python(version)
            except Skip as why:
                suite.test(title)(functools.partial(skip, why))
            else:
                suite.test(title, **{name: command(path)} if command else {})(
                    functools.partial(check, name, path))
    return register


def misplaced(sample: Sample) -> bool:
    """Python frames and the eval loop's own do not come in pairs."""
    names = sample.names()
    loops = 0
    for callee, caller in zip(names, names[1:]):
        starts_run = caller[:4] == "py::" and callee[:4] != "py::"
        # The loop's cold part has no symbol in a stripped interpreter.
        if starts_run and not callee.startswith((EVAL, "[unknown]")):
            return True
        # The innermost loop has no frame as it starts, and as it ends.
        if loops and callee.startswith(EVAL) and not starts_run:
            return True
        loops += starts_run or callee.startswith(EVAL)
    return False
