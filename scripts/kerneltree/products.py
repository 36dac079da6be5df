# SPDX-License-Identifier: GPL-2.0
"""What is built from the kernel's tree, and how.

Each product has a tree and a lock of its own, so that none waits for
another, and sees only the changes in its scope. A digest of those changes
says, without running make, whether the product is up to date.
"""

import contextlib
import hashlib
from pathlib import Path
from typing import Iterator

from . import arch, graft, progress
from .source import Source
from .util import BUILD, TOP, Error, locked, read, run, say, update

PERF_OPTIONS = [
    "prefix=/usr", "BUILD_BPF_SKEL=0", "NO_CAPSTONE=1", "NO_JEVENTS=1",
    "NO_JVMTI=1", "NO_LIBAUDIT=1", "NO_LIBBABELTRACE=1", "NO_LIBBPF=1",
    "NO_LIBCRYPTO=1", "NO_LIBDEBUGINFOD=1", "NO_LIBLLVM=1", "NO_LIBNUMA=1",
    "NO_LIBPERL=1", "NO_LIBPFM4=1", "NO_LIBPYTHON=1", "NO_LIBUNWIND=1",
    "NO_SDT=1", "NO_SHELLCHECK=1", "NO_PERF_READ_VDSO32=1",
    "NO_PERF_READ_VDSOX32=1", "NO_RUST=1",
    # Some 6.12.y releases call strlcpy() there without declaring it.
    "CFLAGS_jitdump.o=-include linux/string.h",
]


class Product:
    scope = ""
    first_build = ""

    def __init__(self, source: Source, name: str) -> None:
        self.source = source
        self.name = name
        self.arch = arch.find()
        self.label = f"{name}{self.arch.suffix} {source.version}"
        self.home = source.home / (name + self.arch.suffix)
        self.src = self.home / "src"
        self.obj = self.home / "obj"
        self.lock = -1

    def recipe(self) -> str:
        """What decides the result, besides the source."""
        return ""

    def make_arguments(self) -> list[str]:
        return ["-C", str(self.src), f"O={self.obj}",
                *self.arch.make_arguments()]

    def configure(self) -> None:
        """Prepare the grafted tree for make."""

    def compile(self) -> None:
        raise NotImplementedError

    def publish(self) -> None:
        """Copy the results into build/, each in one step."""
        raise NotImplementedError

    def result(self) -> Path:
        """One of the files that publish() writes."""
        raise NotImplementedError

    def make(self, *arguments: str) -> None:
        progress.make(self.label, [*self.make_arguments(), *arguments],
                      self.home / "log", self.lock)

    def workarounds(self) -> list[Path]:
        """Patches that are no part of the series."""
        return []

    def changes(self) -> graft.Files:
        scope = f"(?!{self.arch.foreign})(?:{self.scope})"
        return graft.changes(self.source, scope, self.workarounds())

    def digest(self, files: graft.Files) -> bytes:
        inputs = (self.source.home.name, self.recipe(), files)
        return hashlib.sha256(repr(inputs).encode()).hexdigest().encode()

    @contextlib.contextmanager
    def tree(self) -> Iterator[bytes]:
        """Lock the tree and bring it up to date. Yields its digest."""
        with locked(self.home / "lock", self.label) as self.lock:
            files = self.changes()
            digest = self.digest(files)
            if read(self.home / "built") != digest:
                (self.home / "built").unlink(missing_ok=True)
                if not self.obj.exists() and self.first_build:
                    say(f"{self.label}: the first build takes "
                        f"{self.first_build} on two cores")
                self.obj.mkdir(exist_ok=True)
                graft.graft(self.source, self.src, files)
                self.configure()
            yield digest

    def build(self) -> None:
        stamp = self.arch.build / "stamps" / self.name
        wanted = self.digest(self.changes())
        if read(stamp) == wanted and self.result().exists():
            return
        with self.tree() as digest:
            if read(self.home / "built") != digest:
                self.compile()
                update(self.home / "built", digest)
            stamp.unlink(missing_ok=True)
            self.publish()
            update(stamp, digest)


def settings(config: str) -> dict[str, str]:
    """The options that a config sets, the last word on each winning."""
    pairs = (line.split("=", 1) for line in config.splitlines()
             if line.startswith("CONFIG_"))
    return {name: value for name, value in pairs}


class Kernel(Product):
    # Not tools/: a change to objtool's headers would rebuild every object.
    scope = r"(?!tools/|Documentation/|MAINTAINERS)"
    first_build = "about 10 minutes"
    fragments = ["guest.config"]
    suffix = ""

    def workarounds(self) -> list[Path]:
        return sorted(self.source.patches.glob("guest/*.patch"))

    def recipe(self) -> str:
        paths = [TOP / "configs" / name for name in self.fragments]
        for stem in self.source.version, self.arch.name:
            for suffix in sorted({"", self.suffix}):
                paths += TOP.glob(f"configs/{stem}{suffix}.config")
        wanted = settings("".join(path.read_text() for path in paths))
        return "".join(f"{name}={value}\n" for name, value in wanted.items())

    def configure(self) -> None:
        fragment = self.home / "fragment"
        update(fragment, self.recipe().encode())
        run("make", "-s", *self.make_arguments(), "allnoconfig",
            f"KCONFIG_ALLCONFIG={fragment}")
        self.require(settings(self.recipe()))

    def require(self, wanted: dict[str, str]) -> None:
        """Kconfig drops an option silently when it lacks a dependency."""
        actual = settings((self.obj / ".config").read_text())
        lost = [f"{name}={value}" for name, value in wanted.items()
                if actual.get(name, "n") != value]
        if lost:
            raise Error(f"{self.label}: Kconfig refused {', '.join(lost)}")

    def compile(self) -> None:
        self.make("--keep-going", self.arch.image)

    def publish(self) -> None:
        folder = self.obj / "arch" / self.arch.name
        vdso = next(folder.glob(self.arch.vdso))
        for name in ("vmlinux", ".config", "System.map", str(vdso),
                     str(folder / "boot" / self.arch.image)):
            update(self.result().with_name(Path(name).name.lstrip(".")),
                   (self.obj / name).read_bytes())

    def result(self) -> Path:
        return self.arch.build / "kernel" \
            / (self.source.version + self.suffix) / self.arch.image


class DebugKernel(Kernel):
    first_build = "about 12 minutes"
    fragments = ["guest.config", "debug.config"]
    suffix = "-debug"


class OffKernel(Kernel):
    fragments = ["guest.config", "off.config"]
    suffix = "-off"


class Perf(Product):
    scope = r"tools/(?!testing/)|include/uapi/"
    first_build = "about 2 minutes"

    def recipe(self) -> str:
        return " ".join(PERF_OPTIONS)

    def make_arguments(self) -> list[str]:
        return ["-C", str(self.src / "tools/perf"), "-f", "Makefile.perf",
                f"O={self.obj}", *PERF_OPTIONS, *self.cross_options()]

    def cross_options(self) -> list[str]:
        if not self.arch.cross:
            return []
        root = run(TOP / f"scripts/{self.arch.name}-root").decode().strip()
        return [*self.arch.make_arguments(), f"PKG_CONFIG={root}/pkg-config",
                f"EXTRA_CFLAGS=--sysroot={root}"]

    def compile(self) -> None:
        self.make(str(self.obj / "perf"))

    def publish(self) -> None:
        update(self.result().with_name("perf-archive"),
               (self.src / "tools/perf/perf-archive.sh").read_bytes(), True)
        update(self.result(), (self.obj / "perf").read_bytes(), True)

    def result(self) -> Path:
        return self.arch.build / "bin/perf"


class PerfManual(Product):
    """The pages that our patches change, named apart from the system's."""

    scope = r"tools/perf/Documentation/"

    def compile(self) -> None:
        folder = self.src / "tools/perf/Documentation"
        for page in self.changes():
            name = Path(page).stem
            run("asciidoctor", "-b", "manpage", "-a", "compat-mode",
                "-a", "reproducible", "-a", "mansource=vunwind", "-I.",
                "-rasciidoctor-extensions", "-o", self.obj / f"{name}.1",
                f"{name}.txt", cwd=folder)

    def publish(self) -> None:
        for page in self.obj.glob("*.1"):
            update(self.result().with_name(f"vunwind-{page.name}"),
                   page.read_bytes())

    def result(self) -> Path:
        return BUILD / "share/man/man1/vunwind-perf-record.1"


class Headers(Product):
    scope = r"(arch/\w+/)?include/uapi/"

    def compile(self) -> None:
        self.make("headers")

    def publish(self) -> None:
        exported = graft.load_folder(self.obj / "usr/include")
        ours = {Path(name).parts[0] for name in exported}
        include = self.arch.build / "include"
        for name in set(graft.load_folder(include)) - set(exported):
            if Path(name).parts[0] in ours:
                (include / name).unlink()
        graft.store(include, exported)

        # -I on this empty folder resolves "../kselftest_harness.h".
        folder = self.result().parent
        (folder / "unwind_upcall").mkdir(parents=True, exist_ok=True)
        for name in "kselftest.h", "kselftest_harness.h":
            path = self.source.pristine / "tools/testing/selftests" / name
            update(folder / name, path.read_bytes())

    def result(self) -> Path:
        return self.arch.build / "kselftest/kselftest_harness.h"


PRODUCTS: dict[str, type[Product]] = {
    "guest": Kernel,
    "debug": DebugKernel,
    "off": OffKernel,
    "perf": Perf,
    "perf-manual": PerfManual,
    "headers": Headers,
}
