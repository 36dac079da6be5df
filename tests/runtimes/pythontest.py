# SPDX-License-Identifier: GPL-2.0
"""What the two suites for CPython share."""

import functools
import os
import shlex
import subprocess

from runtimetest import BUILT, TOP, Skip

EVAL = "_PyEval_EvalFrameDefault"
VERSIONS = ["3.11"]
if os.environ.get("ALL") == "1":
    VERSIONS += ["3.12", "3.13", "3.14"]


def python(version):
    """Debian's interpreter or conda-forge's; None without micromamba."""
    if version == "3.11":
        return "/usr/bin/python3"
    done = subprocess.run([TOP / "scripts/conda-env", f"python={version}"],
                          stdout=subprocess.PIPE, text=True)
    if done.returncode == 77:
        return None
    assert done.returncode == 0, f"no Python {version}"
    return f"{done.stdout.strip()}/bin/python{version}"


def under_vunwind(*argv):
    words = ["env", f"PYTHONPATH={BUILT}", "vunwind", "run", "--", *argv]
    return shlex.join(map(str, words))


def skip(version):
    raise Skip(f"Python {version} needs micromamba")


def each_version(suite, what, command):
    """Decorates check(command's name, interpreter), for each of VERSIONS."""
    def register(check):
        for version in VERSIONS:
            title = f"Python {version} {what}"
            name = f"{check.__name__}{version}"
            if path := suite.wants(title) and python(version):
                suite.test(title, **{name: command(path)})(
                    functools.partial(check, name, path))
            else:
                suite.test(title)(functools.partial(skip, version))
    return register


def misplaced(sample):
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
