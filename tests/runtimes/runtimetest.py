# SPDX-License-Identifier: GPL-2.0
"""What the suites for managed runtimes add to perftest."""

import collections
import functools
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

from lib.perftest import (FIELDS, PROBE, Frame, Sample, Suite, expect,
                          parse_script, run)
from lib.tap import ALL, TOP, Skip, note

__all__ = ["ALL", "BUILT", "FIELDS", "HERE", "JAVA", "PROBE", "TOP", "VUNWIND",
           "Sample", "Skip", "Suite", "Word", "asleep", "attached",
           "check_cycles", "conda", "counted_suite", "cycled", "during",
           "expect", "note", "parse_script", "run", "score", "service",
           "signalled", "sleeping_stacks", "words"]

# A word of a command line.
Word = str | Path | float

HERE = Path(__file__).resolve().parent
BUILT = TOP / "build/tests/runtimes"
VUNWIND = TOP / "build/bin/vunwind"
JAVA = Path("/usr/lib/jvm/java-17-openjdk-amd64/bin")


def conda(package: str) -> Path:
    """The prefix of an environment that has this package of conda-forge's."""
    done = subprocess.run([TOP / "scripts/conda-env", package],
                          stdout=subprocess.PIPE, text=True)
    if done.returncode == 77:
        raise Skip(f"{package} needs micromamba")
    assert done.returncode == 0, f"no {package}"
    return Path(done.stdout.strip())


def counted_suite(name):
    """A suite whose guest has a clock that counts instructions.

    A sample can then land on any instruction, and a busy host changes nothing.
    The clock leaps whenever the guest waits, so commands get no time limit.
    """
    return Suite(name, seconds=0, vm=["--icount"])


@functools.lru_cache(maxsize=None)
def signalled_frame(text: str) -> Frame:
    name, file, line = text.split("\x1f")
    return Frame(name, "", "", False, file, int(line))


def signalled(*argv: Word) -> list[Sample]:
    """Samples a command on the host, with sampler.c: managed frames only."""
    run("env", f"LD_LIBRARY_PATH={BUILT}", "LD_PRELOAD=sampler.so",
        f"PYTHONPATH={BUILT}", *argv)
    samples = []
    with open("samples", errors="replace") as lines:
        for line in lines:
            status, pc, *frames = line.rstrip("\n").split("\t")
            samples.append(Sample(f"at {pc}", 0, "signal", status))
            for frame in frames:
                samples[-1].add(signalled_frame(frame))
    os.unlink("samples")
    return samples


def service(script: str) -> str:
    """A command for the guest that has the functions of service.sh."""
    return f". {shlex.quote(str(HERE / 'service.sh'))}\n{script}"


def words(*argv: Word) -> str:
    return shlex.join(str(word) for word in argv)


def attached(*argv: Word, seconds: float = 0.15,
             record: str = "RECORD -c 99991 -e cpu-clock -m 2048") -> str:
    """A command that starts a service plainly, waits for its line "ready",
    attaches, records it and its children, and detaches. The maps must then be
    clean. suite.recording() has the samples, and the result's out has all that
    the service printed.
    """
    return service(f"""start {words(*argv)}
        attach
        patiently {record} $UNHURRIED -p "$(family)" -- sleep {seconds}
        detach
        await_clean_maps""")


def asleep(*argv: Word) -> str:
    """A command that starts a service plainly, and runs vunwind stacks once it
    has printed "ready" and all its threads sleep. See sleeping_stacks().
    """
    return service(f"""start {words(*argv)} >&2
        await all_asleep
        patiently vunwind stacks --json "$pid"
        await_clean_maps""")


def sleeping_stacks(suite: Suite, command: str) -> list[dict]:
    """The threads of an asleep() command, as vunwind stacks --json has them.
    What the service printed is in the result's err.
    """
    return json.loads(suite.succeeded(command).out)["processes"][0]["threads"]


CYCLES = int(os.environ.get("CYCLES", 100))


def cycled(start: str, load: str, seconds: float = 0.05,
           options: str = "") -> str:
    """A command that attaches to a service, records it and detaches, CYCLES
    times. start is shell code that leaves it warm, by service.sh's start, or
    launch and await. load is shell code that is run all the while, and must
    always print the same. Nothing keeps the samples' names. options are for
    perf record.
    """
    return service(f"""{start}
        cycles {CYCLES} {seconds} {shlex.quote(load)} \\
            REPLAY -q -B -N -m 64 -F 997 -e cpu-clock {options}""")


def check_cycles(suite: Suite, command: str, heap_kib: int = 1024,
                 named: int | None = None) -> None:
    """Judges a cycled() command. heap_kib is what the service's own private
    memory may grow by under its load, attached to or not. named is how many
    cycles sampled managed frames, for a runtime that has no names file.
    """
    out = suite.succeeded(command).out
    before, after = (
        {name: int(size) for name, size in re.findall(
            r"(\w+): (\d+)", re.search(f"^memory {when}.*", out, re.M)[0])}
        for when in ("before", "after"))
    growth = {name: after[name] - before[name] for name in before}
    if named is None:
        named = len(re.findall("^named$", out, re.M))
    loads = int(re.search(r"^loads (\d+)$", out, re.M)[1])
    note(f"{CYCLES} cycles, {named} with managed frames, {loads} loads; "
         f"growth in KiB: {growth}")
    assert loads and 2 * named > CYCLES, "it was hardly under load"
    # Page tables are what a forgotten mapping would keep.
    for name, most in (("RssAnon", heap_kib), ("RssShmem", heap_kib),
                       ("VmPTE", 32 + heap_kib // 256), ("SUnreclaim", 2048)):
        assert growth[name] <= most, f"{name} grew by {growth[name]} KiB"


def during(samples: list[Sample], pattern: str) -> list[Sample]:
    """From the first sample that matches to the last: a thread's start and
    end have stacks that no test lists.
    """
    hits = [n for n, sample in enumerate(samples) if sample.matches(pattern)]
    assert hits, f"never seen: {pattern}"
    return samples[hits[0]:hits[-1] + 1]


def score(samples, fault, percent, least):
    """No stack that is called whole has a fault(sample), and this share of
    the samples reaches the root with none.
    """
    assert len(samples) >= least, f"{len(samples)} samples, not {least}"
    counts, causes = collections.Counter(), collections.defaultdict(list)
    for sample in samples:
        status = sample.status.replace("derived", "guessed")
        if status not in ("whole", "guessed"):
            kind, why = "cut", sample.status
        elif why := fault(sample):
            kind = f"wrong and {status}"
        else:
            kind = f"right and {status}"
        counts[kind] += 1
        if why:
            causes[kind, why].append(sample)
    note(f"{len(samples)} samples: " + ", ".join(
        f"{counts[kind]} {kind}" for kind in (
            "right and whole", "right and guessed", "wrong and guessed",
            "cut", "wrong and whole")))
    for kind, why in sorted(causes, reverse=True)[:8]:
        found = causes[kind, why]
        note(f"{len(found)} x {kind}, {why}: {found[0]}"[:1200])
    assert not counts["wrong and whole"], "a wrong stack is not marked"
    right = counts["right and whole"] + counts["right and guessed"]
    assert 100 * right >= percent * len(samples), f"under {percent}%"
