# SPDX-License-Identifier: GPL-2.0
"""What the suites for managed runtimes add to perftest."""

import collections
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "perf"))

from perftest import (FIELDS, PROBE, TOP, Skip, Suite,  # noqa: E402
                      expect, note, parse_script, run)

__all__ = ["BUILT", "FIELDS", "HERE", "JAVA", "PROBE", "TOP", "VUNWIND",
           "Skip", "Suite", "counted_suite", "expect", "note", "parse_script",
           "python", "run", "score"]

BUILT = TOP / "build/tests/runtimes"
VUNWIND = TOP / "build/bin/vunwind"
JAVA = Path("/usr/lib/jvm/java-17-openjdk-amd64/bin")


def counted_suite(name):
    """A suite whose guest has a clock that counts instructions.

    A sample can then land on any instruction, and a busy host changes nothing.
    The clock leaps whenever the guest waits, so commands get no time limit.
    """
    return Suite(name, seconds=0, vm=["--icount"])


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


def score(samples, fault, percent, least):
    """This share of the samples reaches the root with no fault(sample)."""
    assert len(samples) >= least, f"{len(samples)} samples, not {least}"
    wrong = collections.defaultdict(list)
    for sample in samples:
        rooted = sample.status in ("whole", "guessed")
        why = fault(sample) if rooted else sample.status
        if why:
            wrong[why].append(sample)
    right = len(samples) - sum(map(len, wrong.values()))
    guessed = sum(sample.status == "guessed" for sample in samples)
    note(f"{right} of {len(samples)} are right and reach the root: "
         f"{100 * right / len(samples):.2f}% ({guessed} with a guess)")
    for why in sorted(wrong, key=lambda why: -len(wrong[why]))[:6]:
        note(f"{len(wrong[why])} x {why}: {wrong[why][0]}"[:1200])
    assert 100 * right >= percent * len(samples), f"under {percent}%"
