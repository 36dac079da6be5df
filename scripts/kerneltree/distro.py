# SPDX-License-Identifier: GPL-2.0
"""Products that start from someone else's config: the user's, or Debian's."""

import gzip
import lzma
import os
import re
from pathlib import Path

from . import graft
from .products import Kernel, Product, settings
from .util import BUILD, Error, run, say, update

# Debian names files here that only its own builders have.
KEY_OPTIONS = ["CONFIG_MODULE_SIG_KEY", "CONFIG_SYSTEM_TRUSTED_KEYS",
               "CONFIG_SYSTEM_REVOCATION_KEYS"]


def read_config(path: Path) -> str:
    if not path.is_file():
        raise Error(f"there is no kernel config at '{path}'")
    data = path.read_bytes()
    try:
        if path.suffix in (".gz", ".xz"):
            data = (gzip if path.suffix == ".gz" else lzma).decompress(data)
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise Error(f"cannot unpack '{path}': {error}") from None
    text = data.decode(errors="replace")
    if settings(text).get("CONFIG_X86_64") != "y":
        raise Error(f"'{path}' is not the config of an x86-64 kernel")
    return text


def objects(names: list[str]) -> list[str]:
    """Make's targets for these files. The vDSO is built whole, by its tool."""
    vdso = "arch/x86/entry/vdso/"
    return sorted({vdso if "/vdso" in name else name[:-1] + "o"
                   for name in names if name.endswith((".c", ".S"))})


class Foreign(Kernel):
    """A whole config, with the feature switched as @wanted says."""

    wanted = {"CONFIG_PERF_EVENTS": "y", "CONFIG_PERF_UPCALL": "y"}

    def workarounds(self) -> list[Path]:
        return []

    def origin(self) -> Path:
        raise NotImplementedError

    def recipe(self) -> str:
        text = read_config(self.origin())
        values = settings(text)
        dropped = [name for name in KEY_OPTIONS if name in values and
                   not re.match(r'"(pkcs11:|")', values[name]) and
                   not os.path.isfile(os.path.join(
                       self.source.pristine, values[name].strip('"')))]
        names = "|".join([*dropped, *self.wanted])
        return re.sub(rf"(?m)^(# )?({names})[= ].*\n?", "", text) + "\n" + \
            "".join(f"{name}={value}\n" for name, value in self.wanted.items())

    def configure(self) -> None:
        update(self.obj / ".config", self.recipe().encode())
        run("make", "-s", *self.make_arguments(), "olddefconfig")
        self.require(self.wanted)


class Package(Foreign):
    first_build = "from minutes to many hours, by the config,"

    def origin(self) -> Path:
        if not os.environ.get("CONFIG"):
            raise Error("name a config: make kernel-deb "
                        f"CONFIG=/boot/config-{os.uname().release}")
        return Path(os.environ["CONFIG"]).expanduser()

    def modules(self) -> list[str]:
        """The first word of each line of LSMOD, or nothing to keep all."""
        if not os.environ.get("LSMOD"):
            return []
        path = Path(os.environ["LSMOD"]).expanduser()
        try:
            lines = path.read_text(encoding="utf-8-sig").splitlines()
        except (OSError, UnicodeError) as error:
            raise Error(f"cannot read '{path}': {error}") from None
        names = {line.split()[0].replace("-", "_")
                 for line in lines if line.split()} - {"Module"}
        if not names or not all(re.fullmatch(r"\w+", name) for name in names):
            raise Error(f"'{path}' is not a list of modules, as lsmod's is")
        return sorted(names)

    def recipe(self) -> str:
        return super().recipe() + "".join(
            f"# module {name}\n" for name in self.modules())

    def workarounds(self) -> list[Path]:
        patch = graft.PATCHES / "common/package/only-modules.patch"
        return [patch] if self.modules() else []

    def compile(self) -> None:
        for old in self.home.glob("linux-*"):
            old.unlink()
        self.make("LOCALVERSION=-vunwind", "KDEB_CHANGELOG_DIST=unstable",
                  f"ONLY_MODULES={' '.join(self.modules())}", "bindeb-pkg")

    def publish(self) -> None:
        # Not linux-libc-dev, which would displace the system's.
        for kind in "headers", "image":
            for package in self.home.glob(f"linux-{kind}-*.deb"):
                name = package.name.partition("_")[0]
                for old in self.result().glob(f"{name}_*.deb"):
                    old.unlink()
                update(self.result() / package.name, package.read_bytes())
                say(f"Wrote {self.result() / package.name}")

    def result(self) -> Path:
        return BUILD / "kernel-deb"


class Stock(Foreign):
    """Compiles only what we add or touch, with warnings as errors."""

    first_build = "about 3 minutes"

    def origin(self) -> Path:
        return Path("/usr/src/linux-config-6.12/config.amd64_none_amd64.xz")

    def sources(self) -> list[str]:
        return [name for name in self.changes()
                if not name.endswith("upcall_test.c")]

    def compile(self) -> None:
        self.make("KCFLAGS=-Werror", "--keep-going", *objects(self.sources()))

    def publish(self) -> None:
        update(self.result(), "\n".join(objects(self.sources())).encode())

    def result(self) -> Path:
        return BUILD / f"{self.name}.objects"


class StockOff(Stock):
    wanted = Stock.wanted | {"CONFIG_PERF_UPCALL": "n"}

    def sources(self) -> list[str]:
        return list(graft.pristine(self.source, self.changes()))


PRODUCTS: dict[str, type[Product]] = {
    "package": Package,
    "stock": Stock,
    "stock-off": StockOff,
}
