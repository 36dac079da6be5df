# SPDX-License-Identifier: GPL-2.0
"""Finds the kernel's source and unpacks it, once, into the cache.

The cache is keyed on the source alone, so every checkout shares it:

    linux-KEY/pristine      never written after it is unpacked
    linux-KEY/NAME/src      hard links to the above, with our files grafted in
    linux-KEY/NAME/obj      that tree's O= folder
"""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import arch
from .util import TOP, Error, cache, locked, read, run, say, update


@dataclass(frozen=True)
class Source:
    version: str
    home: Path

    @property
    def pristine(self) -> Path:
        return self.home / "pristine"

    @property
    def patches(self) -> Path:
        return TOP / "patches" / self.version


def _origin(version: str) -> Path:
    given = os.environ.get("KERNEL_SRC")
    if given:
        if not os.path.exists(given):
            raise Error(f"KERNEL_SRC: '{given}' does not exist")
        return Path(given).resolve()
    for folder in Path("/usr/src"), cache() / "sources":
        tarball = folder / f"linux-source-{version}.tar.xz"
        if tarball.exists():
            return tarball
    say(f"Downloading Debian's linux-source-{version}")
    run(TOP / "scripts/fetch-kernel", version, tarball)
    return tarball


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def _key(origin: Path) -> str:
    """Name a tarball by its content, and a tree by its files' metadata."""
    if origin.is_dir():
        if not (origin / "Kbuild").exists():
            raise Error(f"'{origin}' is not a Linux source tree")
        listing = run("find", origin, "-name", ".git", "-prune", "-o", "-type",
                      "f", "-printf", r"%P %s %T@\n")
        return _digest(b"".join(sorted(listing.splitlines())))
    stat = origin.stat()
    identity = f"{origin} {stat.st_size} {stat.st_mtime_ns} {stat.st_ino}"
    memo = cache() / "keys" / _digest(os.fsencode(identity))
    key = read(memo) or _digest(origin.read_bytes()).encode()
    update(memo, key)
    return key.decode()


def _version_of(tree: Path, origin: Path) -> str:
    found = re.search(rb"^VERSION = (\d+)\nPATCHLEVEL = (\d+)$",
                      read(tree / "Makefile") or b"", re.MULTILINE)
    if not found:
        raise Error(f"'{origin}' holds no Linux source tree")
    return b".".join(found.groups()).decode()


def _unpack(origin: Path, pristine: Path) -> None:
    say(f"Unpacking {origin} into {pristine}")
    new = pristine.with_suffix(".new")
    shutil.rmtree(new, ignore_errors=True)
    new.mkdir()
    try:
        if origin.is_dir():
            run("rsync", "-a", "--exclude=/.git", f"{origin}/", new)
        else:
            run("tar", "-xf", origin, "-C", new, "--strip-components=1",
                "--no-same-owner")
        _version_of(new, origin)
        if (new / ".config").exists():
            run("make", "-s", "mrproper", cwd=new)
        new.rename(pristine)
    finally:
        shutil.rmtree(new, ignore_errors=True)


def find() -> Source:
    """The source that KERNEL and KERNEL_SRC in the environment select."""
    target = arch.find()
    version = os.environ.get("KERNEL") or target.base
    if target.cross and version != target.base:
        raise Error(f"only Linux {target.base} is ported to {target.name}")
    known = sorted(path.name for path in TOP.glob("patches/[0-9]*"))
    if version not in known:
        raise Error(f"there is no patch series for Linux {version}; "
                    f"KERNEL can be: {', '.join(known)}")
    origin = _origin(version)
    source = Source(version, cache() / f"linux-{_key(origin)}")
    if not source.pristine.exists():
        with locked(source.home / "lock", "source"):
            if not source.pristine.exists():
                _unpack(origin, source.pristine)
    actual = _version_of(source.pristine, origin)
    if actual != version:
        raise Error(f"'{origin}' is Linux {actual}, but KERNEL is {version}")
    return source
