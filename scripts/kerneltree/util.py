# SPDX-License-Identifier: GPL-2.0
"""What the build scripts share: places, locks, atomic writes and errors."""

import contextlib
import fcntl
import os
import subprocess
import sys
from pathlib import Path
from typing import Callable, Iterator, NoReturn, Optional, Union

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / "build"


class Error(Exception):
    """A failure whose message tells the user all there is to know."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def cache() -> Path:
    """The folder that all of this user's checkouts share."""
    path = Path(os.environ.get("VUNWIND_CACHE") or
                Path.home() / ".cache/vunwind").resolve()
    if any(c.isspace() or c == ":" for c in str(path)):
        raise Error(f"Linux cannot be built under '{path}': set VUNWIND_CACHE "
                    "to a folder with no space or colon in its path")
    path.mkdir(parents=True, exist_ok=True)
    return path


@contextlib.contextmanager
def locked(path: Path, what: str) -> Iterator[int]:
    """Hold a lock. A child that is given the descriptor shares it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"{what}: waiting for another build to finish")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()


def read(path: Path) -> Optional[bytes]:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def update(path: Path, data: bytes, executable: bool = False) -> None:
    """Give a file this content, leaving it alone if it has it already.

    The file is replaced, never rewritten: it may be in use, or be a hard
    link into the pristine tree.
    """
    if read(path) == data and os.access(path, os.X_OK) == executable:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    new = path.with_name(f".{path.name}.{os.getpid()}")
    new.write_bytes(data)
    new.chmod(0o755 if executable else 0o644)
    new.replace(path)


def run(*argv: Union[str, Path], cwd: Optional[Path] = None,
        stdin: bytes = b"") -> bytes:
    """Run a quick command and return its output, which shows on failure."""
    done = subprocess.run(argv, cwd=cwd, input=stdin, capture_output=True)
    if done.returncode:
        output = (done.stdout + done.stderr).decode(errors="replace")
        raise Error(f"{argv[0]} failed:\n{output.rstrip()}")
    return done.stdout


def git(folder: Path, *argv: Union[str, Path], stdin: bytes = b"") -> bytes:
    """Run git in a scratch repository, whatever the user's settings are."""
    return run("env", "-i", f"PATH={os.environ['PATH']}",
               "GIT_CONFIG_NOSYSTEM=1", "git", "-c", "user.name=vunwind",
               "-c", "user.email=vunwind", *argv, cwd=folder, stdin=stdin)


def script(main: Callable[[], None]) -> NoReturn:
    """Run a script's main(), turning foreseen failures into one message."""
    try:
        main()
    except (Error, OSError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(0)
