# SPDX-License-Identifier: GPL-2.0
"""The rows of bench/run's table for adapters: each runtime's service in
bench/services/, sampled without its adapter and with it.
"""

import subprocess
import sys
from typing import Callable, Sequence

HEAD = ["", "frames", "default", "no-replay", "frames", "attached",
        "of no-replay"]

PYTHON = "-S bench/services/nest.py"
JAVA = "-XX:+UseSerialGC -XX:-UsePerfData -cp build/bench Nest"

# By row: conda-forge's package, or none for Debian's; and the command.
SERVICES = {
    "python 3.11": ("", f"/usr/bin/python3 {PYTHON} often"),
    "python 3.11, entered once": ("", f"/usr/bin/python3 {PYTHON} once"),
    "python 3.14": ("python=3.14", f"bin/python3 {PYTHON} once"),
    "hotspot 17": ("", f"/usr/lib/jvm/java-17-openjdk-amd64/bin/java {JAVA}"),
    "node": ("", "/usr/bin/node bench/services/nest.js"),
    "ruby": ("", "/usr/bin/ruby --disable-gems bench/services/nest.rb"),
    "php": ("", "/usr/bin/php -n bench/services/nest.php"),
    "perl": ("", "/usr/bin/perl bench/services/nest.pl"),
    "ghc": ("", "build/bench/nest"),
}

# A sample must cost much less than its period. Without an adapter, these cost
# about as much as the short one.
PERIOD, LONG_PERIOD = 100003, 400009
GENERATED = "hotspot", "node", "ghc"


def command(package: str, line: str) -> str | None:
    if not package:
        return line
    done = subprocess.run(["scripts/conda-env", package], text=True,
                          stdout=subprocess.PIPE)
    return None if done.returncode else f"{done.stdout.strip()}/{line}"


def rows(run: Callable[[Sequence[str]], list[list[float]]],
         build: str, wanted: Sequence[str]) -> list[list[str]]:
    """Measures the rows that start with a wanted word, or else all."""
    commands = {}
    for name, service in SERVICES.items():
        if wanted and not name.startswith(tuple(wanted)):
            continue
        if line := command(*service):
            period = LONG_PERIOD if name.startswith(GENERATED) else PERIOD
            commands[name] = f"{build}/bench/attached {period} {line}"
        else:
            print(f"bench: no row for {name}", file=sys.stderr)

    table = [HEAD]
    for name, result in zip(commands, run(list(commands.values())),
                            strict=True):
        default, _, upcall, frames, attached, all_frames = result
        table.append([name, f"{frames:.0f}", f"{default:,.0f}",
                      f"{upcall:,.0f}", f"{all_frames:.0f}",
                      f"{attached:,.0f}", f"{attached / upcall:.2f}"])
    return table
