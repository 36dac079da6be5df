# SPDX-License-Identifier: GPL-2.0
"""What Node's suites share: the releases, and judging by Error.stack."""

import functools
import json
import os
import re
from pathlib import Path

from runtimetest import ALL, Skip, conda, run

Place = tuple[str, str, int]

CACHE = Path(os.environ.get("VUNWIND_CACHE", Path.home() / ".cache/vunwind"))
# 18 is Debian's, and the other numbers are conda-forge's.
RELEASES = ["installed"] + ["18", "20", "22", "24", "26"] * ALL


def debian() -> Path:
    """Debian's Node, unpacked beside whichever is installed."""
    root = CACHE / "debian-node"
    if not (root / "complete").exists():
        versions = re.findall(r"\| (\S+) \|",
                              run("apt-cache", "madison", "libnode108"))
        if not versions:
            raise Skip("apt has no libnode108")
        root.mkdir(parents=True, exist_ok=True)
        run("apt-get", "download", *(
            f"{package}={versions[0]}"
            for package in ("libnode108", "libnode-dev", "nodejs")), cwd=root)
        for package in root.glob("*.deb"):
            run("dpkg", "-x", package, root)
            package.unlink()
        script = root / "usr/bin/unpacked-node"
        script.write_text(
            '#!/bin/sh\nhere=${0%/*}\nLD_LIBRARY_PATH=$here/../lib/'
            'x86_64-linux-gnu:$LD_LIBRARY_PATH exec "$here/node" "$@"\n')
        script.chmod(0o755)
        (root / "complete").touch()
    return root / "usr/bin/unpacked-node"


@functools.lru_cache(maxsize=None)
def node(release: str) -> Path:
    if release == "installed":
        return Path("/usr/bin/node")
    if release == "18":
        return debian()
    return conda(f"nodejs={release}") / "bin/node"


@functools.lru_cache(maxsize=None)
def major(release: str) -> int:
    return int(run(node(release), "--version")[1:].split(".")[0])


def places(sample) -> list[Place]:
    """A sample's JavaScript frames, innermost first."""
    return [(frame.sym[len("js::"):-len(frame.file or "") - 1], frame.file,
             frame.line or 0)
            for frame in sample.user if frame.sym.startswith("js::")]


@functools.lru_cache(maxsize=None)
def last_line(file: str, first: int) -> int:
    lines = Path(file).read_text().split("\n")
    indent = re.match(r"\t*", lines[first - 1])
    assert indent
    return next(n for n, line in enumerate(lines, 1)
                if n > first and line.startswith(indent[0] + "}"))


class Truth:
    """The stacks that node_load.js has written.

    Each caller must be at the line of its call, and the innermost function
    at one of its own lines.
    """

    def __init__(self, path: Path | str) -> None:
        self.spans = {}
        stacks = json.loads(Path(path).read_text())
        for (name, file, _, first), *rest in stacks:
            callers = tuple((name, file, line) for name, file, line, _ in rest)
            self.spans[name, file, callers] = first, last_line(file, first)

    def fault(self, sample) -> str | None:
        found = places(sample)
        if not found:
            return "no JavaScript"
        name, file, line = found[0]
        span = self.spans.get((name, file, tuple(found[1:])))
        if not span:
            return "not Error.stack: " + " ".join(
                f"{name}:{line}" for name, _, line in found[:5])
        if line and not span[0] <= line <= span[1]:
            return f"{name} has no line {line}"
        return None
