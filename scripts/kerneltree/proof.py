# SPDX-License-Identifier: GPL-2.0
"""Proves that each commit of a series builds.

Only what a commit changes is built. One that has passed is not tried again
while it and those before it stay the same.
"""

import functools
import json
import re
from pathlib import Path

from . import graft, products, reach
from .source import Source
from .util import BUILD, Error, read, run, update

SELFTESTS = graft.FOLDERS["selftests"]
UAPI = "include/uapi/linux/unwind_upcall.h"
# The vDSO's build runs the first. Our perf is built without the second.
NO_OBJECT = "arch/x86/tools/vdso2c.c", "tools/perf/util/data-convert-bt.c"
FUNCTION = re.compile(rb"(?m)^\w[^(\n]*\b(\w+)\([^;{]*\)\n\{")


class Step(products.Product):
    """A product that is taken through the commits, in their order."""

    def __init__(self, source: Source, name: str) -> None:
        super().__init__(source, name)
        self.first_build = ""
        self.files: graft.Files = {}
        self.touched: list[str] = []
        # What did not build, and is tried again with the next commit.
        self.unbuilt: list[str] = []
        # What compile() has found out, for later commits.
        self.notes: dict[str, str] = {}

    def changes(self) -> graft.Files:
        return self.files

    def make(self, *arguments: str) -> None:
        super().make("--keep-going", *arguments)

    def check(self, files: graft.Files) -> None:
        files = {name: file for name, file in sorted(files.items())
                 if re.match(self.scope, name)
                 and not re.match(self.arch.foreign, name)}
        if files == self.files:
            return
        self.touched = self.unbuilt = [
            name for name in files
            if files[name] != self.files.get(name) or name in self.unbuilt]
        self.files = files
        passed = self.home / "passed" / self.digest(files).decode()
        if not passed.exists():
            with self.tree():
                self.compile()
            update(passed, json.dumps(self.notes).encode())
        self.notes = json.loads(passed.read_text())
        self.unbuilt = []


class ObjectStep(Step):
    """Compiles the files that a commit changes, and resolves their symbols."""

    def build_objects(self, sources: list[str]) -> list[Path]:
        raise NotImplementedError

    def is_ours(self, name: str) -> bool:
        return name.endswith(".c") and \
            not (self.source.pristine / name).exists()

    @functools.cached_property
    def own_names(self) -> set[str]:
        """The functions that the whole series adds."""
        files = graft.changes(self.source, self.scope)
        new, old = ({name.decode() for file in side.values()
                     for name in FUNCTION.findall(file.data)}
                    for side in (files, graft.pristine(self.source, files)))
        return new - old

    def compile(self) -> None:
        sources = [name for name in self.touched
                   if name.endswith((".c", ".cpp"))
                   and reach.program_of(name) != "vdso"
                   and name not in NO_OBJECT]
        lists = b"".join(file.data for name, file in self.files.items()
                         if name.endswith(("Makefile", "Build"))).decode()
        for name, built in zip(sources, self.build_objects(sources)):
            # Make compiles on request what it would never link.
            if self.is_ours(name) and built.name not in lists.split():
                raise Error(f"no Makefile of this commit builds {name}")
            self.notes[name] = run("nm", "-gP", built).decode()
        self.unbuilt = []

        symbols = [line.split()[:2] for listing in self.notes.values()
                   for line in listing.splitlines()]
        missing = {name for name, kind in symbols if kind == "U" and
                   (name in self.own_names or "upcall" in name)} - \
            {name for name, kind in symbols if kind != "U"}
        if missing:
            raise Error(f"this commit lacks {', '.join(sorted(missing))}")


class KernelStep(ObjectStep, products.Kernel):
    """Also links the vDSO."""

    def recipe(self) -> str:
        """With all the code that has a hook, and with the test hooks."""
        return super().recipe() + "".join(
            f"CONFIG_{name}=y\n" for name in
            "VIRTUALIZATION KVM KVM_AMD X86_MCE PERF_UPCALL_TEST".split())

    def configure(self) -> None:
        wanted = self.digest({name: file for name, file in self.files.items()
                              if "Kconfig" in name})
        if read(self.obj / "configured") != wanted:
            (self.obj / "configured").unlink(missing_ok=True)
            super().configure()
            update(self.obj / "configured", wanted)

    def require(self, wanted: dict[str, str]) -> None:
        """No code of ours may come before the option that builds it."""
        if any(map(self.is_ours, self.files)):
            super().require({"CONFIG_PERF_UPCALL": "y"})

    def build_objects(self, sources: list[str]) -> list[Path]:
        objects = [f"{name[:-1]}o" for name in sources]
        vdso = ["arch/x86/entry/vdso/"] * any(
            reach.program_of(name) == "vdso" for name in self.touched)
        self.make("KCFLAGS=-Werror -g0", *objects + vdso or ["prepare"])
        return [self.obj / name for name in objects]


class PerfStep(ObjectStep, products.Perf):
    scope = rf"tools/(?!testing/|perf/Documentation/)|{UAPI}"

    def check(self, files: graft.Files) -> None:
        if any(name.startswith("tools/perf/") for name in files):
            super().check(files)

    def build_objects(self, sources: list[str]) -> list[Path]:
        objects = [self.obj / Path(name).relative_to("tools/perf")
                   .with_suffix(".o") for name in sources]
        # A single object does not wait for this library's headers.
        library = self.obj / "libsymbol/libsymbol.a"
        # perf's Makefile has this rule for C only.
        cxx = [f"--eval={self.obj}/%.o: %.cpp prepare FORCE; $(MAKE) -f "
               "$(srctree)/tools/build/Makefile.build dir=$(build-dir) $@"] * \
            any(name.endswith(".cpp") for name in sources)
        for targets in [library] * (not library.exists()), objects:
            if targets:
                self.make("DEBUG=1", "EXTRA_CFLAGS=-g0 -O0", *cxx,
                          *map(str, targets))
        return objects


class SelftestStep(Step):
    """Builds the programs that the commit changes, by their own Makefile."""

    scope = rf"{SELFTESTS}|{UAPI}|include/vdso/|arch/\w+/include/asm/vdso/"

    def make_arguments(self) -> list[str]:
        headers = f"-isystem {self.obj} -isystem {BUILD}/include"
        return ["-C", str(self.src / SELFTESTS), f"OUTPUT={self.obj}",
                f"KHDR_INCLUDES={headers}", "USERCFLAGS=-Werror"]

    def compile(self) -> None:
        graft.store(self.obj, {"linux/unwind_upcall.h": self.files[UAPI]})
        programs = [str(self.obj / Path(name).stem) for name in self.touched
                    if re.search(rb"(?m)^(TEST_HARNESS_MAIN|int main|_start:)",
                                 self.files[name].data)]
        if programs:
            self.make("--silent", *programs)


def steps(source: Source) -> list[Step]:
    products.Headers(source, "headers").build()
    return [KernelStep(source, "series"), PerfStep(source, "series-perf"),
            SelftestStep(source, "series-selftests")]
