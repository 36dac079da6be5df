# SPDX-License-Identifier: GPL-2.0
"""What the oracles share: TAP output, and running the toolchains."""

import subprocess
import sys

BINUTILS = ("system", "2.44", "2.45.1", "2.46.1")
NO_MICROMAMBA = 77


class Tap:
    """Prints results as they come, and the plan last."""

    def __init__(self):
        self.count = 0
        self.failed = False

    def result(self, passed, name):
        self.count += 1
        self.failed |= not passed
        print(f"{'ok' if passed else 'not ok'} {self.count} {name}",
              flush=True)

    def skip(self, name, why):
        self.result(True, f"{name} # SKIP {why}")

    def finish(self):
        print(f"1..{self.count}")
        sys.exit(self.failed)


def output(*command, **options):
    return subprocess.run(command, check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


def each_binutils(tap, name):
    """Yields each version that is to be had, with its folder of programs."""
    for version in BINUTILS:
        try:
            folder = output("sh", "-c",
                            '. tests/host/binutils.sh && binutils "$0"',
                            version)
        except subprocess.CalledProcessError as error:
            if error.returncode != NO_MICROMAMBA:
                raise
            tap.skip(f"{name}, binutils {version}", "needs micromamba")
            continue
        yield version, folder.strip()
