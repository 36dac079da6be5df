# SPDX-License-Identifier: GPL-2.0
"""What the two suites for CPython share."""

import functools
import re
from pathlib import Path
from typing import Callable

from lib.perftest import ARCH, GUEST_BUILD
from runtimetest import (ALL, BUILT, HERE, TOP, Sample, Skip, Suite, Word,
                         conda, run, words)

EVAL = "_PyEval_EvalFrameDefault"
DEBIAN = "/usr/bin/python3"
# A t is for a free-threaded build.
VERSIONS = "3.11 3.12 3.13 3.13t 3.14 3.14t 3.15".split() \
    if ALL and not ARCH else ["3.11"]

Check = Callable[[str, str], None]


def python(version: str) -> str:
    """Debian's interpreter or conda-forge's."""
    if version == "3.11":
        return DEBIAN
    package = f"python={version}"
    if version.endswith("t"):
        package = f"python={version[:-1]}.*=*_cp{version.replace('.', '')}"
    return str(conda(package) / f"bin/python{version}")


def includes(interpreter: str) -> list[str]:
    """The compiler's options for its headers."""
    path = Path(interpreter).resolve()
    folder = path.parents[1] / "include" / path.name
    return [f"-isystem{folder}", f"-isystem{folder}/internal/mimalloc"]


@functools.cache
def modules(interpreter: str) -> Path | str:
    """Where its extension is. The limited API lacks free-threaded builds."""
    if ARCH:
        # The guest's extension has a suffix that the host's Python ignores.
        return f"{GUEST_BUILD}/tests/runtimes:{BUILT}"
    if not re.search(r"\dt$", interpreter):
        return BUILT
    folder = Path(Path(interpreter).name).resolve()
    folder.mkdir()
    run("gcc", "-O2", "-fPIC", "-fno-optimize-sibling-calls", "-shared",
        "-Wl,-z,now", f"-I{TOP}/build/include/vunwind", *includes(interpreter),
        "-o", folder / "extension.so", HERE / "extension.c",
        *(source for source in TOP.glob("examples/tinyvm/*.c")
          if source.name != "main.c"), TOP / "build/lib/libvunwind.a")
    return folder


def plainly(interpreter: str, *argv: Word) -> list[Word]:
    return ["env", f"PYTHONPATH={modules(interpreter)}", interpreter, *argv]


def under_vunwind(*argv: Word) -> str:
    return words("env", f"PYTHONPATH={modules(str(argv[0]))}", "vunwind",
                 "run", "--", *argv)


def skip(why: Skip) -> None:
    raise why


def each_version(suite: Suite, what: str,
                 command: Callable[[str], str] | None = None,
                 but: str = "") -> Callable[[Check], None]:
    """Decorates check(command's name, interpreter), for each of VERSIONS."""
    def register(check: Check) -> None:
        for version in VERSIONS:
            title = f"Python {version} {what}"
            name = f"{check.__name__}{version}"
            if version == but or not suite.wants(title):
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
    for inner, callee, caller in zip(["", *names], names, names[1:]):
        starts_run = caller[:4] == "py::" and callee[:4] != "py::"
        # The loop's cold part has no symbol in a stripped interpreter.
        if starts_run and not callee.startswith((EVAL, "[unknown]")):
            return True
        # A loop has no frame as it starts, and as it ends. Only freeing its
        # last frame's variables can then run another.
        if (loops and callee.startswith(EVAL) and not starts_run
                and not inner.startswith("_PyEval_FrameClearAndPop")):
            return True
        loops += starts_run or callee.startswith(EVAL)
    return False
