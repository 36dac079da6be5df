# SPDX-License-Identifier: GPL-2.0
"""Reads patches/series, the list of commits. docs/series.md has its syntax."""

import fnmatch
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, NamedTuple

from . import graft
from .source import Source
from .util import Error

KINDS = ("commit", "base", "patch", "file", "name", "test", "wait", "body",
         "edit")


class Rule(NamedTuple):
    kind: str
    words: tuple[str, ...]
    text: str
    place: str


@dataclass
class Commit:
    """@mail has its message, and @diffs what it does to the kernel's files."""

    mail: bytes = b""
    diffs: dict[str, bytes] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)


def _rules() -> Iterator[Rule]:
    """A rule is a line of words, and the indented lines below it."""
    text = (graft.PATCHES / "series").read_text()
    for found in re.finditer(r"(?m)^([^#\s].*)\n((?:\n*\t.*\n)*)", text):
        place = f"patches/series:{len(text[:found.start(2)].splitlines())}"
        kind, *words = found[1].split()
        if kind not in KINDS or not (words or kind == "commit"):
            raise Error(f"{place}: this is not a rule; see docs/series.md")
        yield Rule(kind, tuple(words), re.sub(r"(?m)^\t", "", found[2]), place)


def _named(patches: list[Path], rule: Rule) -> list[Path]:
    return [patch for patch in patches
            if fnmatch.fnmatch(patch.stem, f"????-{rule.words[0]}")]


def _take(commit: Commit, rule: Rule,
          left: dict[Path, dict[str, bytes]]) -> None:
    if not _named(list(graft.PATCHES.rglob("*.patch")), rule):
        raise Error(f"{rule.place}: no base has a patch NNNN-{rule.words[0]}")
    for patch in _named(list(left), rule):
        commit.mail = commit.mail or graft.message(patch)
        for pattern in rule.words[1:] or ["*"]:
            for name in fnmatch.filter(left[patch], pattern):
                commit.diffs[name] = commit.diffs.get(name, b"") + \
                    left[patch].pop(name)


def upcalls(source: Source) -> list[Commit]:
    """A commit for another base, or of only its patches, is left out."""
    patches = graft.series(source)
    left = {patch: graft.diffs(patch) for patch in patches}
    author = graft.message(patches[0]).partition(b"Subject:")[0]
    commits: list[Commit] = []
    for rule in _rules():
        if rule.kind == "commit":
            mail = f"Subject: {' '.join(rule.words)}\n\n{rule.text}".encode()
            commits.append(Commit(author + mail if rule.words else b""))
        elif not commits:
            raise Error(f"{rule.place}: no commit has begun")
        elif rule.kind == "base":
            if source.version not in rule.words:
                commits[-1].mail = b""
        elif rule.kind == "patch":
            _take(commits[-1], rule, left)
        else:
            commits[-1].rules.append(rule)

    for patch, diffs in left.items():
        if diffs:
            raise Error(f"no commit takes {patch.name}'s change to "
                        f"{', '.join(diffs)}: add it to patches/series")
    return [commit for commit in commits if commit.mail]


def fixes(source: Source) -> list[Commit]:
    return [Commit(graft.message(patch), graft.diffs(patch))
            for patch in graft.fixes(source)]
