# SPDX-License-Identifier: GPL-2.0
"""Running compilers and each generation of binutils."""

import subprocess

BINUTILS = ("system", "2.44", "2.45.1", "2.46.1")
NO_MICROMAMBA = 77


def output(*command, **options):
    return subprocess.run(command, check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


def each_binutils(tap, name):
    """Yields each version that is to be had, with its folder of programs."""
    for version in BINUTILS:
        try:
            folder = output("sh", "-c",
                            '. tests/lib/binutils.sh && binutils "$0"',
                            version)
        except subprocess.CalledProcessError as error:
            if error.returncode != NO_MICROMAMBA:
                raise
            tap.skip(f"{name}, binutils {version}", "needs micromamba")
            continue
        yield version, folder.strip()
