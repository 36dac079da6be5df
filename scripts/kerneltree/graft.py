# SPDX-License-Identifier: GPL-2.0
"""Turns our files and patches into changes to a kernel tree.

Patches are applied to scratch copies of the pristine files, and the result
is written to the tree only where it differs. So a file's time stamp moves
only when its content does, and Kbuild rebuilds no more than it must.
"""

import fnmatch
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Iterable, NamedTuple

from .source import Source
from .util import TOP, Error, read, run, update

PATCHES = TOP / "patches"
FIXES = PATCHES / "perf-fixes"

# Our folders, and where each goes in the kernel's tree.
FOLDERS = {
    "Documentation": "Documentation",
    "arch": "arch",
    "include": "include",
    "kernel": "kernel",
    "lib/vdso": "lib/vdso",
    "selftests": "tools/testing/selftests/unwind_upcall",
    "tools/perf": "tools/perf",
}

LITTER = re.compile(r"(^|/)(\.(?!gitignore$)|#|__pycache__/)"
                    r"|(~|\.o|\.orig|\.rej|\.tmp(\.[\w.]+)?)$")


class File(NamedTuple):
    data: bytes
    executable: bool


Files = dict[str, File]


def load(path: Path) -> File:
    return File(path.read_bytes(), bool(path.stat().st_mode & 0o100))


def load_folder(folder: Path) -> Files:
    names = (str(path.relative_to(folder)) for path in folder.rglob("*")
             if path.is_file())
    return {name: load(folder / name) for name in sorted(names)
            if not LITTER.search(name)}


def store(folder: Path, files: Files) -> None:
    for name, file in files.items():
        update(folder / name, file.data, file.executable)


def series_folders(source: Source) -> list[Path]:
    return [PATCHES / "common", source.patches]


def fixes_folders(source: Source) -> list[Path]:
    return [FIXES, FIXES / source.version]


def in_order(folders: list[Path]) -> list[Path]:
    return sorted((patch for folder in folders
                   for patch in folder.glob("*.patch")),
                  key=lambda patch: patch.name)


def series(source: Source) -> list[Path]:
    """The patches that add upcalls."""
    return in_order(series_folders(source))


def fixes(source: Source) -> list[Path]:
    """Those that mend perf, and have nothing to do with upcalls."""
    return in_order(fixes_folders(source))


def every_patch(source: Source) -> list[Path]:
    return fixes(source) + series(source)


def diffs(patch: Path) -> dict[str, bytes]:
    """What it does to each file."""
    parts = re.split(rb"(?m)^(?=diff --git )", patch.read_bytes())[1:]
    return {part.split()[2][2:].decode(): part for part in parts}


def touched(patch: Path) -> list[str]:
    return list(diffs(patch))


def message(patch: Path) -> bytes:
    """Its mail's headers and text."""
    return re.split(rb"(?m)^(?:---$|diff --git )", patch.read_bytes(), 1)[0]


def pristine(source: Source, names: Iterable[str]) -> Files:
    return {name: load(source.pristine / name) for name in names
            if (source.pristine / name).is_file()}


def apply(source: Source, files: Files, changes: dict[str, bytes]) -> Files:
    """@files, which stand in for pristine ones, with these diffs applied."""
    with tempfile.TemporaryDirectory() as folder:
        store(Path(folder), pristine(source, changes) |
              {name: files[name] for name in changes if name in files})
        run("patch", "-p1", "--fuzz=0", "--force", "--silent",
            "--no-backup-if-mismatch", "--reject-file=-", cwd=Path(folder),
            stdin=b"".join(changes.values()))
        return files | {name: load(Path(folder, name)) for name in changes}


def patched(source: Source, patches: list[Path],
            also: Iterable[str] = ()) -> Files:
    """The files that the patches touch, and @also, as they leave them."""
    files = pristine(source, also)
    for patch in patches:
        try:
            files = apply(source, files, diffs(patch))
        except Error as error:
            raise Error(f"{patch.name} does not apply: {error}") from None
    return dict(sorted(files.items()))


def new_files(source: Source) -> Files:
    """Our own files, by their paths in the kernel's tree.

    A base lists those that it has no need of in its "unused-files", as globs.
    """
    files = {f"{there}/{name}": file for here, there in FOLDERS.items()
             for name, file in load_folder(TOP / here).items()}
    unused = (read(source.patches / "unused-files") or b"").decode()
    for pattern in unused.splitlines():
        for name in fnmatch.filter(files, pattern):
            del files[name]
    for name in files:
        if (source.pristine / name).exists():
            raise Error(f"Linux {source.version} has its own {name}: "
                        "change that with a patch (scripts/kpatch)")
    return files


def changes(source: Source, scope: str, extra: Iterable[Path] = ()) -> Files:
    """All that we add or change among the paths that match @scope.

    The patches in @extra go on top of the series.
    """
    patches = [patch for patch in [*every_patch(source), *extra]
               if any(re.match(scope, name) for name in touched(patch))]
    files = new_files(source) | patched(source, patches)
    return {name: file for name, file in sorted(files.items())
            if re.match(scope, name)}


def graft(source: Source, tree: Path, files: Files) -> None:
    """Make @tree the pristine one plus @files. The caller holds its lock."""
    manifest = tree.with_name("grafted")
    if not tree.exists():
        new = tree.with_suffix(".new")
        shutil.rmtree(new, ignore_errors=True)
        run("cp", "-al", source.pristine, new)
        new.rename(tree)
    before = set(os.fsdecode(read(manifest) or b"").splitlines())

    # Listed first, so that an interrupted graft leaves nothing unrecorded.
    update(manifest, os.fsencode("\n".join(sorted(before | set(files)))))
    for name in before - set(files):
        if (source.pristine / name).exists():
            store(tree, {name: load(source.pristine / name)})
        else:
            (tree / name).unlink(missing_ok=True)
    store(tree, files)
    update(manifest, os.fsencode("\n".join(files)))
