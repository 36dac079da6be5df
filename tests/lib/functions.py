# SPDX-License-Identifier: GPL-2.0
"""For a suite whose tests are functions, each run in a new folder."""

import os
import subprocess
import tempfile
from pathlib import Path

from .tap import TOP, Tap, wanted

VM = TOP / "tools/vm"
TESTS = []


def test(function):
    TESTS.append(function)
    return function


def run(*argv, status=0, **options):
    """Run a command, which must end with this status."""
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    options.setdefault("errors", "surrogateescape")
    done = subprocess.run(argv, capture_output=True, timeout=600, **options)
    assert done.returncode == status, \
        f"status {done.returncode}, not {status}:\n{done.stderr[-4000:]}"
    return done


def same(actual, expected):
    assert actual == expected, f"{actual!r:.2000}\nis not\n{expected!r:.2000}"


def holds(text, part):
    assert part in text, f"no {part!r} in:\n{text[-4000:]}"


def write(path, text, mode=0o644):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    Path(path).chmod(mode)


def main():
    tap = Tap()
    for function in TESTS:
        if wanted(function.__name__):
            with tempfile.TemporaryDirectory(prefix="a b,c ") as folder:
                os.chdir(folder)
                tap.check(function.__name__.replace("_", " "), function)
                os.chdir(TOP)
    tap.finish()
