# SPDX-License-Identifier: GPL-2.0
"""Finds the parts of our files that a commit's hooks lead to, by their names.

A name leads to what has it in the same file or in a header, and from there to
the functions and variables that are not static.
"""

import collections
import functools
import re
from typing import Iterable

from . import ctext
from .ctext import Piece

ASSEMBLER_NAME = re.compile(r"(?m)^\s*(?:SYM_\w+\(|FUNC\s+|\.globl\s+)(\w+)")
POINTER = re.compile(r"(?m)^\t(?:const )?struct (\w+)\s[\w\s]*\*+(\w+)\W*;")

# A piece, and the name of its file.
Home = tuple[str, Piece]


def is_source(name: str) -> bool:
    return name.endswith((".c", ".h", ".S"))


@functools.lru_cache(maxsize=None)
def program_of(name: str) -> str:
    """Each has names of its own. All can use the kernel's headers."""
    if name.startswith("tools/"):
        return "selftests" if name.startswith("tools/testing/") else "perf"
    return "vdso" if re.match(r"(?!include/).*/vdso/", name) else "kernel"


@functools.lru_cache(maxsize=None)
def pieces(name: str, text: str) -> list[Piece]:
    """Assembler is taken whole or not at all."""
    if not name.endswith(".S"):
        whole = ctext.pieces(text)
        for piece in whole:
            if POINTER.search(piece.text) and ctext.STRUCT.match(piece.text):
                piece.uses = ctext.names_in(
                    POINTER.sub("", ctext.code_of(piece.text)))
        return whole
    code = ctext.code_of(text)
    return [Piece(text, "item", set(ASSEMBLER_NAME.findall(code)),
                  ctext.names_in(code))]


@functools.lru_cache(maxsize=None)
def _pointers(name: str, text: str) -> dict[Piece, Piece]:
    """A structure needs what it points to only once that member is used.

    Gives a piece for each such member, with the structure that has it.
    """
    return {Piece("", "item", {f".{member}"}, {f"struct:{tag}"}): piece
            for piece in pieces(name, text) if ctext.STRUCT.match(piece.text)
            for tag, member in POINTER.findall(piece.text)}


def _runs_unasked(piece: Piece) -> bool:
    return piece.kind == "item" and bool(re.match(
        r"\w+_initcall\(|TEST_HARNESS_MAIN|.*constructor", piece.text))


class Reach:
    """What is reached among @texts, as more and more is asked for."""

    def __init__(self, texts: dict[str, str]) -> None:
        self.pieces = {name: pieces(name, text)
                       for name, text in texts.items()}
        # With the names that led to each.
        self.reached: dict[Piece, str] = {}
        self.files: set[str] = set()
        # By name, and then by scope.
        self.homes: dict[str, dict[str, list[Home]]] = {}
        self.owners: dict[Piece, Piece] = {}
        # Members whose names were used before their structure was reached.
        self.early: dict[Piece, list[Home]] = collections.defaultdict(list)
        for file, whole in self.pieces.items():
            pointers = _pointers(file, texts[file])
            self.owners |= pointers
            for piece in *whole, *pointers:
                for name in piece.defines:
                    self.homes.setdefault(name, {}).setdefault(
                        self._scope(file, piece), []).append((file, piece))

    @staticmethod
    def _scope(file: str, piece: Piece) -> str:
        if file.endswith(".h"):
            return "" if file.startswith("include/") else program_of(file)
        private = piece.private or file.endswith("_test.c")
        return file if private else program_of(file)

    def anywhere(self, name: str) -> list[Home]:
        return [home for homes in self.homes.get(name, {}).values()
                for home in homes]

    def meanings(self, file: str, names: Iterable[str]) -> list[Home]:
        """What @names can stand for in @file, which need not be ours."""
        scopes = file, program_of(file), ""
        return [home for name in names if name in self.homes
                for scope in scopes
                for home in self.homes[name].get(scope, ())]

    def follow(self, homes: Iterable[Home], origin: str) -> None:
        todo = collections.deque((home, origin) for home in homes)
        while todo:
            (file, piece), path = todo.popleft()
            if piece in self.reached:
                continue
            if (owner := self.owners.get(piece)) and owner not in self.reached:
                self.early[owner].append((file, piece))
                continue
            self.reached[piece] = path
            leads = self.meanings(file, sorted(piece.uses)) + \
                self.early.pop(piece, [])
            if piece.text and file not in self.files:
                self.files.add(file)
                leads += [(file, other) for other in self.pieces[file]
                          if other.kind == "directive" or _runs_unasked(other)]
            path += f" > {min(piece.defines, default=file)}"
            todo += [(home, path) for home in leads]

    def unused(self) -> set[str]:
        """The texts of the items, but tests, to which nothing has led."""
        return {piece.text for whole in self.pieces.values() for piece in whole
                if piece not in self.reached
                and not piece.text.startswith("TEST")}

    def add_unused(self, unused: set[str]) -> None:
        """Such an item, as an assertion is, comes once all its names have."""
        waiting = [(file, piece) for file in self.files
                   for piece in self.pieces[file] if piece.text in unused]
        while ready := [
                piece for file, piece in waiting if piece not in self.reached
                and all(other in self.reached or other.defines & piece.defines
                        for _, other in self.meanings(file, piece.uses))]:
            self.reached |= dict.fromkeys(ready, "its file")
