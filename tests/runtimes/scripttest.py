# SPDX-License-Identifier: GPL-2.0
"""What the suites for PHP, Perl and Ruby share.

Each has a load, which takes the same words. With "known" it prints the
runtime's own backtraces of its work: lists of [name, file, line], innermost
first. "run SECONDS" does that work for so much CPU time. "serve" prints
"ready" and never stops. "sleep" prints a backtrace and "ready", and sleeps.
"""

import collections
import functools
import json
import re
import subprocess
from pathlib import Path
from typing import Callable

from runtimetest import (BUILT, Sample, Suite, Word, run, score, signalled,
                         sleeping_stacks, words)

# A frame's symbol and line.
Stack = tuple[tuple[str, int | None], ...]


def owners(source: list[str]) -> dict[int, int]:
    """The first line of the named function that holds each line."""
    found, first, end = {}, 0, ""
    for number, text in enumerate(source, 1):
        if head := re.match(r"(\s*)(function|sub|def) \w", text):
            first, end = number, head[1] + "(}|end)$"
        found[number] = first
        if first and re.match(end, text):
            first = 0
    return found


class Oracle:
    """Judges the samples of a load that command runs.

    loop is the native function that managed frames follow. enters(callee,
    caller) says whether a new loop runs the callee, or None if it may.
    """

    def __init__(self, prefix: str, command: list[Word], loop: str,
                 enters: Callable[[str, str], bool | None]) -> None:
        self.prefix, self.command = f"{prefix}::", command
        self.loop, self.enters = loop, enters
        self.load = str(command[-1])
        self.source = Path(self.load).read_text().splitlines()
        self.owners = owners(self.source)

    def plain(self, stack: Stack) -> Stack:
        """Leaves out what the runtime's backtrace does not have."""
        return stack

    def parse(self, backtrace: list[list]) -> Stack:
        return self.plain(tuple(
            (self.prefix + name + (f":{file}" if file else ""), line)
            for name, file, line in backtrace))

    def stack(self, sample: Sample) -> Stack:
        return self.plain(tuple(
            (frame.sym, frame.line or None) for frame in sample.user
            if frame.sym.startswith(self.prefix)))

    @functools.cached_property
    def known(self) -> dict[tuple[str, Stack], set[int | None]]:
        """The lines at which a function was seen, under these callers."""
        lines = collections.defaultdict(set)
        for backtrace in json.loads(run(*self.command, "known")):
            stack = self.parse(backtrace)
            for at, (name, line) in enumerate(stack):
                lines[name, stack[at + 1:]].add(line)
        return dict(lines)

    def is_named_at(self, builtin: str, caller: str, line: int | None) -> bool:
        return caller.endswith(self.load) and bool(line) and any(
            word in self.source[(line or 0) - 1]
            for word in re.findall(r"\w+", builtin[len(self.prefix):]))

    @functools.lru_cache(maxsize=None)
    def unseen(self, stack: Stack, lineless: bool,
               lexing: bool = False) -> str | None:
        """Callers' lines must be exact. The innermost frame may be anywhere
        in its function, or be a builtin that its caller's line names.
        """
        if not stack:
            return "no managed frame"
        (name, line), callers = stack[0], stack[1:]
        seen = self.known.get((name, callers))
        if not seen and callers and self.is_named_at(name, *callers[0]):
            return self.unseen(callers, False)
        if not seen:
            return f"the runtime never saw {[line for _, line in stack[:4]]}"
        if line in seen or lineless and not line:
            return None
        # Code in a string may be at any line, or still be compiling.
        if not name.endswith(self.load):
            if (line or 0) - lexing <= max(other or 0 for other in seen):
                return None
        elif line in self.owners and any(
                self.owners.get(other or 0) == self.owners[line]
                for other in seen):
            return None
        return f"line {line} is not the innermost function's"

    def misplaced(self, sample: Sample) -> str | None:
        names = sample.names()
        for frame in sample.user:
            if frame.sym.startswith(self.prefix) and frame.line and (
                    not frame.sym.endswith(f":{frame.file}")):
                return "in the wrong file"
        places = [at for at, name in enumerate(names)
                  if name.startswith(self.prefix)]
        for at in places:
            if not names[at - 1].startswith(
                    (self.prefix, self.loop, "[unknown]")):
                return "not after the loop"
        for callee, caller in zip(places, places[1:]):
            enters = self.enters(names[callee], names[caller])
            if enters is not None and enters != (caller > callee + 1):
                return "after the wrong loop"
        return None

    def judge(self, samples: list[Sample], least: int, scenarios: list[str],
              percent: float = 99, lineless: bool = False) -> list[Sample]:
        """Scores the samples of the load's work, and returns the whole ones.

        percent of them must be right and whole, and have each scenario.
        """
        working = [at for at, sample in enumerate(samples)
                   if any("work:/" in frame.sym for frame in sample.user)]
        assert working, "no sample of the work"
        # A thread that has started the work may run for a moment more.
        threads = {samples[at].tid for at in working}
        samples = [sample for sample in samples[working[0]:working[-1] + 1]
                   if sample.status != "none" and sample.tid in threads]
        # Perl ends a string with a line of its own, which its lexer counts.
        score(samples, lambda sample: self.unseen(
            self.stack(sample), lineless, "Perl_yylex" in sample.names())
            or self.misplaced(sample), percent, least)
        whole = [sample for sample in samples
                 if sample.status in ("whole", "derived")]
        assert 100 * len(whole) >= percent * len(samples), "too few are whole"
        names = {name for sample in whole for name in sample.names()}
        for scenario in scenarios:
            assert any(scenario in name for name in names), f"no {scenario}"
        return whole

    def check_hot_lines(self, samples: list[Sample]) -> None:
        """The lines that are marked as hot cost the same."""
        hot = [number for number, text in enumerate(self.source, 1)
               if text.endswith(" hot")]
        counts = collections.Counter(self.stack(sample)[0][1]
                                     for sample in samples)
        found = [counts[line] for line in hot]
        assert 0 < max(found) <= 4 * min(found), f"{hot} have {found}"

    def signalled(self, seconds: float, *env: str) -> list[Sample]:
        """Samples of the load on the host, with their native frames."""
        return signalled("SAMPLE_NATIVE=1", *env, *self.command, "run",
                         seconds)

    def under_vunwind(self) -> str:
        """A command for the guest, which records the load from its start."""
        return "RECORD -c 99991 -e cpu-clock -m 2048 -- " + words(
            "vunwind", "run", "--", *self.command, "run", 0.05)

    def check_asleep(self, suite: Suite, command: str) -> None:
        """One thread of an asleep() command has the load's backtrace."""
        printed = re.search(r"^\[\[.*", suite.result(command).err, re.M)
        threads = sleeping_stacks(suite, command)
        assert printed and all(
            thread["unwind"] in ("whole", "derived") for thread in threads)
        stacks = [self.plain(tuple(
            (frame["function"], frame.get("line") or None)
            for frame in thread["frames"]
            if (frame["function"] or "").startswith(self.prefix)
            and not frame["function"].endswith("sleep")))
            for thread in threads]
        assert self.parse(json.loads(printed[0])) in stacks, stacks


def altered(path: Word, old: bytes, new: bytes) -> Path:
    """A copy of a file, in which the one old is new."""
    data, copy = Path(str(path)).read_bytes(), Path(Path(str(path)).name)
    assert data.count(old) == 1, f"{data.count(old)} times {old!r}"
    copy.write_bytes(data.replace(old, new))
    copy.chmod(0o755)
    return copy.resolve()


def check_refusal(cause: str, *argv: Word) -> None:
    """The command prints 42 as ever, and the adapter one line with cause."""
    done = subprocess.run(
        ["env", f"LD_PRELOAD={BUILT / 'sampler.so'}", *map(str, argv)],
        capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "42"), done
    assert re.fullmatch(rf"vunwind: no \w+ frames in this process: {cause}\n",
                        done.stderr), done.stderr
