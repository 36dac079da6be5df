# SPDX-License-Identifier: GPL-2.0
"""What tells whether a Java stack is right: the JVM's own stack traces, and
the bytecode as javap lists it.
"""

import bisect
import collections
import functools
import re
from pathlib import Path
from typing import Callable, Iterable

from runtimetest import BUILT, HERE, JAVA, Sample, Word, conda, run

# A frame's name, file and line.
Place = tuple[str, str, int]
Oracle = Callable[[Sample], str | None]

H2 = "/usr/share/java/h2.jar"
# The JVM makes or rewrites these, so no class file says what they should be.
GENERATED = re.compile(r"\+0x|^java::jdk\.internal\.event\.|"
                       r"^java::java\.lang\.invoke\.(\w+\$Holder|"
                       r"MethodHandle\.(linkTo|invoke)|VarHandleGuards)")


def jdk(version: int) -> Path:
    """The folder of its programs."""
    return JAVA if version == 17 else (
        conda(f"openjdk={version}") / "lib/jvm/bin")


def lines_with(source: str, comment: str) -> set[int]:
    text = (HERE / source).read_text().splitlines()
    return {n for n, line in enumerate(text, 1) if line.endswith(comment)}


def places(sample: Sample) -> tuple[Place, ...]:
    """The Java frames and those of known.c, outermost first."""
    return tuple((frame.sym, frame.file or "", frame.line or 0)
                 if frame.sym.startswith("java::") else (frame.sym, "", 0)
                 for frame in reversed(sample.user)
                 if frame.sym.startswith(("java::", "Java_Known_")))


@functools.lru_cache(maxsize=None)
def listed(*argv: Word) -> set[tuple[Place, ...]]:
    """The stacks that a program prints by Listing.java."""
    def place(word: str) -> Place:
        name, file, line = f"{word}@@0".split("@")[:3]
        return name, file, int(line)

    text = run(argv[0], "-Dknown=true", "-XX:+UnlockDiagnosticVMOptions",
               "-XX:+ShowHiddenFrames", *argv[1:])
    return {tuple(map(place, line.split())) for line in text.splitlines()}


class Bytecode:
    """For each method, its file, its lines, and the names that each invokes.
    Overloads count as one method.
    """

    def __init__(self, version: int, methods: Iterable[str]):
        self.files: dict[str, str] = {}
        self.calls: dict[str, dict[int, set[str]]] = collections.defaultdict(
            lambda: collections.defaultdict(set))
        classes = {method[6:].rpartition(".")[0] for method in methods
                   if method[:6] == "java::" and not GENERATED.search(method)}
        text = run(jdk(version) / "javap", "-J-XX:TieredStopAtLevel=1",
                   "-J-XX:+UseSerialGC", "-cp", f"{BUILT}:{H2}", "-p", "-c",
                   "-l", *classes)
        for file, owner, body in re.findall(
                r'^Compiled from "(.*)"\n(?:\w.* )??(?:class|interface) '
                r"([\w.$]+)((?s:.*?))^}", text, re.M):
            for head, code in re.findall(r"^  (\S.*)\n((?:    .*\n)*)", body,
                                         re.M):
                self.add_method(file, owner, head, code)

    def add_method(self, file: str, owner: str, head: str, code: str) -> None:
        found = re.search(r"([\w.$]+)\(|static {}", head)
        if not found:
            return
        name = {None: "<clinit>", owner: "<init>"}.get(found[1], found[1])
        self.files[f"java::{owner}.{name}"] = file
        calls = self.calls[f"java::{owner}.{name}"]
        table = sorted((int(at), int(line)) for line, at in
                       re.findall(r"^ +line (\d+): (\d+)", code, re.M))
        for _, line in table:
            calls[line].update()
        for at, callee in re.findall(r"(\d+): invoke.*// (?:Interface)?Method "
                                     r'(?:\S+\.)?"?([\w$<>]+)"?:', code):
            nearest = bisect.bisect(table, (int(at), 1 << 16)) - 1
            calls[table[nearest][1] if table else 0].add(callee)

    def misplaced(self, place: Place) -> str | None:
        """A frame that calls no other may have any of its lines, or none."""
        name, file, line = place
        if name[:6] != "java::" or GENERATED.search(name) or (
                file == self.files.get(name)
                and (not line or line in self.calls[name])):
            return None
        return f"{name} is not at {file}:{line}"

    def false_call(self, caller: Place, callee: Place) -> str | None:
        if GENERATED.search(caller[0]) or GENERATED.search(callee[0]) or (
                callee[0].rpartition(".")[2]
                in self.calls[caller[0]].get(caller[2], ())):
            return None
        return f"{caller[0]} does not call {callee[0]} at line {caller[2]}"


def methods_in(samples: list[Sample]) -> set[str]:
    return {frame.sym for sample in samples for frame in sample.user}


def trace_oracle(stacks: Iterable[tuple[Place, ...]], bytecode: Bytecode
                 ) -> Callable[[tuple[Place, ...]], str | None]:
    """A stack must be the start of a listed one. Only its innermost frame may
    be at another of its lines.
    """
    known = {(stack[:n], stack[n][0]) for stack in stacks
             for n in range(len(stack))}

    def fault(stack: tuple[Place, ...]) -> str | None:
        if stack and (stack[:-1], stack[-1][0]) not in known:
            return "not a stack that the JVM listed"
        return bytecode.misplaced(stack[-1]) if stack else None

    return fault


def direct_calls(sample: Sample) -> list[tuple[Place, Place]]:
    """Caller and callee, where no native code stands between them."""
    frames = [(frame.sym, frame.file or "", frame.line or 0)
              for frame in sample.user]
    return [(caller, callee) for callee, caller in zip(frames, frames[1:])
            if callee[0][:6] == caller[0][:6] == "java::"]


def bytecode_oracle(bytecode: Bytecode) -> Oracle:
    """Finds a caller whose line does not invoke its callee."""
    misplaced = functools.lru_cache(maxsize=None)(bytecode.misplaced)
    false_call = functools.lru_cache(maxsize=None)(bytecode.false_call)

    def fault(sample: Sample) -> str | None:
        faults = [*map(misplaced, places(sample)),
                  *(false_call(*call) for call in direct_calls(sample)
                    if not call[0][0].endswith(".enterSpecial"))]
        return next(filter(None, faults), None)

    return fault
