# SPDX-License-Identifier: GPL-2.0
"""Proves that a commit of a series compiles and links.

Only what the commit changes is built, and a commit that has passed once is not
tried again while all that it holds stays the same.
"""

import hashlib
import re
from pathlib import Path

from . import distro, graft, products, reach
from .source import Source
from .util import BUILD, Error, read, run, update

SELFTESTS = graft.FOLDERS["selftests"]


class Step(products.Product):
    """A product as one commit leaves it."""

    first_build = ""
    files: graft.Files = {}
    before: graft.Files = {}

    def changes(self) -> graft.Files:
        return self.files

    def check(self, files: graft.Files) -> None:
        self.before = self.files
        self.files = {name: file for name, file in sorted(files.items())
                      if re.match(self.scope, name)}
        passed = self.home / "passed" / self.digest(self.files).decode()
        if self.files and not passed.exists():
            with self.tree():
                self.compile()
            update(passed, b"")


class KernelStep(Step, products.Kernel):
    """Links the vDSO, and resolves the symbols of the other objects."""

    first_build = ""

    def recipe(self) -> str:
        """With KVM, so that its hook compiles too, and with the test hooks."""
        return super().recipe() + "".join(
            f"CONFIG_{name}=y\n" for name in
            ("VIRTUALIZATION", "KVM", "KVM_AMD", "PERF_UPCALL_TEST"))

    def configure(self) -> None:
        wanted = self.digest({name: file for name, file in self.files.items()
                              if "Kconfig" in name})
        if read(self.obj / "configured") != wanted:
            super().configure()
            update(self.obj / "configured", wanted)

    def require(self, wanted: dict[str, str]) -> None:
        """No code of ours may come before the option that builds it."""
        if any(name.endswith(".c") for name in self.ours()):
            super().require({"CONFIG_PERF_UPCALL": "y"})

    def ours(self) -> list[str]:
        return [name for name in self.files
                if not (self.source.pristine / name).exists()]

    def symbols_of(self, name: str) -> Path:
        """Where those of one of the kernel's own files are remembered."""
        key = self.digest({name: self.files[name]}) + \
            (self.obj / "configured").read_bytes()
        return self.home / "symbols" / hashlib.sha256(key).hexdigest()

    def compile(self) -> None:
        sources = [name for name in self.files if name.endswith((".c", ".S"))
                   and not name.startswith("arch/x86/tools/")]
        ours = self.ours()
        stale = [name for name in sources if name in ours or
                 not self.symbols_of(name).exists()]
        self.make("KCFLAGS=-Werror", "prepare", *distro.objects(stale))

        listing = b""
        for name in sources:
            if reach.program_of(name) == "vdso" and \
               not name.endswith("/extable.c"):
                continue
            if name in stale:
                update(self.symbols_of(name),
                       run("nm", "-gP", self.obj / f"{name[:-1]}o"))
            listing += self.symbols_of(name).read_bytes()
        self.resolve(listing.decode())
        self.find_in_makefiles([name for name in sources if name in ours])

    def resolve(self, listing: str) -> None:
        """Whatever the series calls by a name of its own, it must define."""
        symbols = [line.split()[:2] for line in listing.splitlines()]
        missing = {name for name, kind in symbols if kind == "U"} - \
            {name for name, kind in symbols if kind != "U"}
        defined = {name for file, (data, _) in
                   graft.new_files(self.source).items()
                   if re.match(r"(kernel|arch)/.*\.c", file)
                   for piece in reach.pieces(file, data.decode())
                   if not piece.private for name in piece.defines}
        missing = {name for name in missing
                   if name in defined or re.search("upcall|vunwind", name)}
        if missing:
            raise Error(f"this commit leaves {', '.join(sorted(missing))} "
                        "undefined")

    def find_in_makefiles(self, sources: list[str]) -> None:
        """Kbuild compiles on request what it would never link."""
        lists = b"".join(file.data for name, file in self.files.items()
                         if re.search("Makefile|Kbuild", name)).decode()
        for name in sources:
            if reach.program_of(name) == "kernel" and \
               not re.search(rf"\s{Path(name).stem}\.o\s", lists):
                raise Error(f"no Makefile of this commit builds {name}")


class PerfStep(Step, products.Perf):
    scope = r"tools/(?!testing/|perf/Documentation/)" \
        r"|include/uapi/linux/unwind_upcall"
    first_build = ""

    def check(self, files: graft.Files) -> None:
        if any(name.startswith("tools/perf/") for name in files):
            super().check(files)

    def make_arguments(self) -> list[str]:
        return [*super().make_arguments(), "DEBUG=1", "EXTRA_CFLAGS=-g0 -O0"]


class SelftestStep(Step):
    """Builds the programs that the commit adds, by the kernel's Makefiles."""

    scope = re.escape(SELFTESTS)

    def make_arguments(self) -> list[str]:
        return ["-C", str(self.src / SELFTESTS), f"OUTPUT={self.obj}",
                f"KHDR_INCLUDES=-isystem {BUILD}/include", "USERCFLAGS=-Werror"]

    def changes(self) -> graft.Files:
        return self.files | graft.changes(self.source, "include/vdso/")

    def compile(self) -> None:
        self.make(*(str(self.obj / Path(name).stem)
                    for name in self.files.keys() - self.before.keys()
                    if name.endswith("_test.c")))


def steps(source: Source) -> list[Step]:
    products.Headers(source, "headers").build()
    return [KernelStep(source, "series"), PerfStep(source, "series-perf"),
            SelftestStep(source, "series-selftests")]
