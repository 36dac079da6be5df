# SPDX-License-Identifier: GPL-2.0
"""The architectures that products are built for."""

import functools
import os
import re
from dataclasses import dataclass
from pathlib import Path

from .util import BUILD, TOP, Error, run


@dataclass(frozen=True)
class Arch:
    name: str       # its folder in arch/
    machine: str    # its name to compilers
    base: str       # the default of KERNEL
    image: str      # the kernel, as QEMU boots it
    vdso: str       # a pattern for the vDSO with its symbols
    cross: bool

    @property
    def build(self) -> Path:
        """Where its products are published."""
        return BUILD / self.name if self.cross else BUILD

    @property
    def suffix(self) -> str:
        """What tells its trees from the host's."""
        return f"-{self.name}" if self.cross else ""

    @property
    def foreign(self) -> str:
        """A pattern for the paths that only other architectures build."""
        others = "|".join(name for name in ARCHES if name != self.name)
        return rf"\S+/(?:{others})(?:/|\.c$)"

    @functools.cached_property
    def prefix(self) -> str:
        """What precedes "gcc" in the name of its compiler."""
        if not self.cross:
            return ""
        return run(TOP / "scripts/cross-gcc").decode().strip()

    def make_arguments(self) -> list[str]:
        if not self.cross:
            return []
        return [f"ARCH={self.name}", f"CROSS_COMPILE={self.prefix}"]


X86 = Arch("x86", "x86_64", "6.12", "bzImage",
           "entry/vdso/**/vdso64.so.dbg", cross=False)
ARM64 = Arch("arm64", "aarch64", "7.3", "Image",
             "kernel/vdso/vdso.so.dbg", cross=True)
ARCHES = {arch.name: arch for arch in (X86, ARM64)}


def is_port(name: str) -> bool:
    """Is this file for an architecture that only a cross compiler builds?"""
    return bool(re.match(X86.foreign, name))


def find() -> Arch:
    """The one that ARCH in the environment selects."""
    name = (os.environ.get("ARCH") or X86.name).replace(X86.machine, X86.name)
    if name not in ARCHES:
        raise Error(f"there is no port to {name}; "
                    f"ARCH can be: {', '.join(ARCHES)}")
    return ARCHES[name]
