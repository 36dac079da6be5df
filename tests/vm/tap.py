# SPDX-License-Identifier: GPL-2.0
"""Runs a suite's functions, each in a new folder, and prints TAP."""

import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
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
    """Arguments pick the tests whose names contain them."""
    tests = [function for function in TESTS if any(
        word in function.__name__ for word in sys.argv[1:] or [""])]
    failed = False
    print(f"1..{len(tests)}", flush=True)
    for number, function in enumerate(tests, 1):
        name = function.__name__.replace("_", " ")
        with tempfile.TemporaryDirectory(prefix="a b,c ") as folder:
            os.chdir(folder)
            try:
                function()
                print(f"ok {number} {name}", flush=True)
            except Exception:
                failed = True
                print(f"not ok {number} {name}")
                for line in traceback.format_exc().splitlines():
                    print(f"# {line!a}")
            os.chdir(TOP)
    sys.exit(failed)
