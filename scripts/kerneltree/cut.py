# SPDX-License-Identifier: GPL-2.0
"""Cuts our files into the commits of a series. docs/series.md says how.

A commit has the hooks so far, and what those reach in our files once the rules
of later commits have taken out the calls that lead to their features.
"""

import fnmatch
import functools
import posixpath
import re
import textwrap
from pathlib import Path
from typing import Iterator, Optional

from . import arch, ctext, early, graft, reach
from .graft import File, Files
from .plan import Commit, Rule
from .source import Source
from .util import Error, read

SELFTESTS = graft.FOLDERS["selftests"]
INCLUDE = re.compile(r"(?m)^(?:#define CREATE_TRACE_POINTS\n)?"
                     r'#include [<"](.+?)[>"].*\n')
ASSIGNMENT = re.compile(r"(?m)^([\w$()-]+\s*[:+]?=)((?:.*\\\n)*.*\n)")


@functools.lru_cache(maxsize=None)
def _added_names(pristine: Path, text: str) -> set[str]:
    old = set(ctext.code_of((read(pristine) or b"").decode()).splitlines())
    return ctext.names_in("\n".join(
        line for line in ctext.code_of(text).splitlines()
        if line not in old and not line.startswith("#include")))


@functools.lru_cache(maxsize=None)
def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _early(pristine: Path, text: str,
           rules: list[Rule]) -> tuple[str, set[Rule]]:
    """No rule applies to a name that the kernel's own file has."""
    effective = set()
    names = _words(text)
    for rule in rules:
        if rule.words[0] not in names:
            continue
        new = early.version(text, rule)
        if new != text and not re.search(rf"\b{rule.words[0]}\b".encode(),
                                         read(pristine) or b""):
            text = new
            names = names | _words(rule.text)
            effective.add(rule)
    return text, effective


def _without_words(text: str, words: set[str]) -> str:
    """Takes @words out of a Makefile's lists, and drops those left empty."""
    def shorten(found: re.Match[str]) -> str:
        rest = re.sub(r"[ \t]*(?<![^\s(,])(?:[\w./-]+/)?([\w.-]+)(?![^\s)])",
                      lambda word: "" if word[1] in words else word[0],
                      found[2])
        if rest == found[2]:
            return found[0]
        value = " \\\n\t".join(textwrap.wrap(
            " ".join(rest.replace("\\\n", "").split()), 60,
            break_on_hyphens=False))
        return f"{found[1]} {value}\n" if value else ""
    return ASSIGNMENT.sub(shorten, text)


def is_cut(name: str) -> bool:
    """A port comes when the rest is there, and so in whole files."""
    return reach.is_source(name) and not arch.is_port(name)


class Tree:
    """Our files and the hooked ones, between the rules @done and @later."""

    def __init__(self, source: Source, ours: Files, hooks: Files,
                 done: list[Rule], later: list[Rule]) -> None:
        self.ours, self.hooks = ours, hooks
        self.texts = {name: file.data.decode()
                      for name, file in (ours | hooks).items()}
        self.effective: set[Rule] = set()
        for name, text in self.texts.items():
            if is_cut(name) or "Kconfig" in name:
                self.texts[name], effective = _early(source.pristine / name,
                                                     text, later)
                self.effective |= effective

        self.reach = reach.Reach({name: self.texts[name] for name in ours
                                  if is_cut(name)})
        for name in filter(reach.is_source, hooks):
            self.reach.follow(self.reach.meanings(name, _added_names(
                source.pristine / name, self.texts[name])), name)
        self.named: set[str] = set()
        for rule in done:
            if rule.kind in ("file", "name", "test"):
                for word in rule.words:
                    self.bring(rule, word)

    def bring(self, rule: Rule, word: str) -> None:
        found: list[reach.Home] = []
        files = []
        if rule.kind == "file":
            files = fnmatch.filter(self.ours, re.sub(
                "^selftests", SELFTESTS, word))
            found = [(name, piece) for name in files
                     for piece in self.reach.pieces.get(name, ())]
            for name in filter(reach.is_source, filter(arch.is_port, files)):
                found += self.reach.meanings(name, ctext.names_in(
                    ctext.code_of(self.texts[name])))
        else:
            found = self.reach.anywhere(
                f"test:{word}" if rule.kind == "test" else word)
        if not found and not files:
            raise Error(f"{rule.place}: we have no {rule.kind} {word}")
        self.named.update(files)
        self.reach.follow(found, rule.place)

    def header(self, includer: str, path: str) -> Optional[str]:
        """Which of our files an #include means, if any."""
        folder = posixpath.dirname(includer)
        places = (posixpath.normpath(f"{start}/{path}") for start in (
            folder, f"{folder}/util", "include", "include/uapi",
            "arch/x86/include", SELFTESTS, f"{SELFTESTS}/x86"))
        return next((name for name in places if name in self.ours), None)

    def includes(self, name: str, text: str, present: set[str]) -> str:
        """A header that has not come yet gives way to those it includes."""
        def lines(includer: str, found: re.Match[str]) -> Iterator[str]:
            header = self.header(includer, found[1])
            if header in present or (header is None and includer == name):
                yield found[0]
            elif header:
                for inner in INCLUDE.finditer(self.texts[header]):
                    yield from lines(header, inner)

        def replace(found: re.Match[str]) -> str:
            new = [line for line in dict.fromkeys(lines(name, found))
                   if line == found[0] or line not in seen]
            seen.update(new)
            return "".join(new)

        seen = {found[0] for found in INCLUDE.finditer(text)}
        new = INCLUDE.sub(replace, text)
        return ctext.tidy(new) if new != text and name in self.ours else new

    def absent(self, makefile: str, present: set[str]) -> set[str]:
        """The words by which @makefile could name files that are to come."""
        def stems(names: set[str]) -> set[str]:
            return {Path(name).stem for name in names
                    if name.endswith((".c", ".S")) and
                    arch.is_port(name) == arch.is_port(makefile) and
                    reach.program_of(name) == reach.program_of(makefile)}
        absent = stems(self.ours.keys() - present) - stems(present)
        return {f"{stem}.o" for stem in absent} | \
            (absent if makefile in self.ours else set())

    def files(self, unused: set[str]) -> Files:
        self.reach.add_unused(unused)
        present = self.reach.files | self.named
        result = {}
        for name, file in (self.ours | self.hooks).items():
            if name in self.ours and name not in present:
                continue
            text = self.texts[name]
            if name in self.reach.files:
                text = ctext.join(self.reach.pieces[name],
                                  self.reach.reached.__contains__)
            if is_cut(name):
                text = self.includes(name, text, present)
            elif re.search(r"/(Makefile[.\w]*|K?[Bb]uild|\w+\.mk)$", name):
                text = _without_words(text, self.absent(name, present))
            result[name] = File(text.encode(), file.executable)
        return result


def _trees(source: Source, commits: list[Commit]) -> list[Tree]:
    ours = graft.new_files(source)
    result: list[Tree] = []
    hooks: Files = {}
    for at, commit in enumerate(commits):
        hooks = graft.apply(source, hooks, commit.diffs)
        done = [rule for one in commits[:at + 1] for rule in one.rules]
        # The last feature is taken out first.
        later = [part for one in reversed(commits[at + 1:])
                 for rule in one.rules for part in early.parts(rule)]
        result.append(Tree(source, ours, hooks, done, later))

    effective = set().union(*(tree.effective for tree in result))
    if idle := [f"{part.place}: nothing matches {' in '.join(part.words)}"
                for commit in commits for rule in commit.rules
                for part in early.parts(rule) if part not in effective]:
        raise Error("\n".join(idle))
    return result


def trees(source: Source, commits: list[Commit]) -> list[Files]:
    """All that differs from the pristine tree after each of @commits."""
    each = _trees(source, commits)
    unused = each[-1].reach.unused()
    return [tree.files(unused) for tree in each]


def why(source: Source, commits: list[Commit], name: str) -> str:
    """Which commit brings @name, and through which others."""
    for number, tree in enumerate(_trees(source, commits), 1):
        for _, piece in tree.reach.anywhere(name):
            if path := tree.reach.reached.get(piece):
                return f"{number:04}: {path} > {name}"
    raise Error(f"nothing leads to {name}")
