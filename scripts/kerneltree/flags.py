# SPDX-License-Identifier: GPL-2.0
"""Finds the options that each of our C files is compiled with."""

import functools
import re
import shlex
import subprocess
from pathlib import Path

from . import arch
from .source import Source
from .util import BUILD, TOP, Error, read

TAKE_A_PATH = ("-I", "-include", "-isystem", "-idirafter", "-iquote")

# For a program that a test compiles by itself.
DEFAULT = ["-D_GNU_SOURCE", "-isystem", str(BUILD / "include"),
           f"-I{BUILD}/kselftest/unwind_upcall", f"-I{TOP}/libvunwind",
           f"-I{TOP}/selftests/x86", "-isystem", "/usr/include/python3.11"]


def in_kernel(file: str) -> bool:
    return file.startswith(("arch/", "include/", "kernel/", "lib/vdso/"))


def portable(options: list[str]) -> list[str]:
    """Those that decide what the source means, which any compiler takes."""
    return [option for before, option in zip(["", *options], options)
            if before in TAKE_A_PATH or option.startswith(
                (*TAKE_A_PATH, "-D", "-U", "-std=", "-nostdinc", "-m32", "-O",
                 "-ffreestanding", "-funsigned-char", "-fshort-wchar",
                 "-fms-extensions", "-fcf-protection", "--sysroot="))]


class Compilers:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.arch = arch.find()

    def knows(self, file: str) -> bool:
        """Only ARCH=arm64 has that port's compiler, and needs no more."""
        if self.arch.cross:
            return arch.is_port(file)
        return not arch.is_port(file)

    def command(self, file: str) -> tuple[Path, list[str]]:
        """The folder that the compiler runs in, and its options."""
        if in_kernel(file):
            return self.kernel(file)
        if file.startswith("tools/perf/"):
            home = self.source.home / "perf"
            options = saved(home / "obj" / file.removeprefix("tools/perf/"))
            if not options:
                raise Error(f"{file} has not been built: run 'make perf'")
            return home / "src/tools/perf", options
        return TOP, self.ours.get(file, DEFAULT)

    def kernel(self, file: str) -> tuple[Path, list[str]]:
        # The checkout's headers may be newer than their grafted copies.
        newest = [f"-I{TOP}/{folder}" for folder in (
            f"arch/{self.arch.name}/include", "include", "include/uapi")]
        # An architecture builds the walker as it builds its entry.
        if file.startswith("lib/vdso/"):
            file = "arch/x86/entry/vdso/vunwind.c"
        for product in "guest", "debug":
            obj = self.source.home / (product + self.arch.suffix) / "obj"
            if options := saved(obj / file):
                return obj, newest + options
        raise Error(f"{file} has not been built: "
                    "run 'make kernel kernel-debug'")

    @functools.cached_property
    def ours(self) -> dict[str, list[str]]:
        """From the commands that our Makefile would run."""
        plan = subprocess.run(
            ["make", "-nBk", f"ARCH={self.arch.name}", "test-programs"],
            cwd=TOP, capture_output=True, text=True).stdout
        found: dict[str, list[str]] = {}
        for line in plan.replace("\\\n", " ").splitlines():
            if re.match(r"\s*(cc|(\S+-gnu-)?gcc|clang)\b", line):
                words = shlex.split(line)
                for word in words:
                    if word.endswith(".c"):
                        found.setdefault(word, portable(words))
        return found


def saved(path: Path) -> list[str]:
    """The options that Kbuild noted beside the object of this source file."""
    text = (read(path.with_name(f".{path.stem}.o.cmd")) or b"").decode()
    found = re.search(r"^(?:saved)?cmd_\S+ := \S+ (.*) -c -o ", text,
                      re.MULTILINE)
    words = shlex.split(found[1].replace("$(pound)", "#")) if found else []
    return [word for word in words if not word.startswith("-Wp,")]
