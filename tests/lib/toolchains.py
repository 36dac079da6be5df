# SPDX-License-Identifier: GPL-2.0
"""Running compilers and each generation of binutils and Go."""

import os
import subprocess
from pathlib import Path

from .tap import TOP, Skip

BINUTILS = ("system", "2.44", "2.45.1", "2.46.1")
BINUTILS_ARM64 = ("system", "2.45.1", "2.46.1")
GO = ("system", "1.26")
NO_MICROMAMBA = 77


def output(*command, **options):
    return subprocess.run(command, check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


def go_command(version):
    if version == "system":
        return "/usr/bin/go"
    try:
        prefix = output(TOP / "scripts/conda-env", f"go-nocgo={version}")
    except subprocess.CalledProcessError as error:
        if error.returncode == NO_MICROMAMBA:
            raise Skip(f"Go {version} needs micromamba") from error
        raise
    return f"{prefix.strip()}/bin/go"


def run_go(version, folder, *arguments, **options):
    """Go's own files go in the folder, and it asks no server."""
    return output(go_command(version), *arguments, **options, env={
        **os.environ, "GOCACHE": str(folder / "go-cache"),
        "GOPATH": str(folder / "go-path"), "GOPROXY": "off",
        "GOTOOLCHAIN": "local", "CGO_ENABLED": "1", "CC": "gcc"})


def build_go(source, program, *flags, version="system"):
    run_go(version, Path(program).resolve().parent, "build", *flags, "-o",
           program, source)


def each_binutils(tap, name, arch="x86"):
    """Yields each version that is to be had, with its folder of programs."""
    for version in BINUTILS_ARM64 if arch == "arm64" else BINUTILS:
        try:
            folder = output("sh", "-c",
                            '. tests/lib/binutils.sh && binutils "$0" "$1"',
                            version, arch)
        except subprocess.CalledProcessError as error:
            if error.returncode != NO_MICROMAMBA:
                raise
            tap.skip(f"{name}, binutils {version}", "needs micromamba")
            continue
        yield version, folder.strip()
