# SPDX-License-Identifier: GPL-2.0
"""Builds the programs with known stacks, each once, in the current folder."""

import functools
import itertools
import os
import shutil
import struct
from pathlib import Path

from perftest import binutils, run, section

HERE = Path(__file__).resolve().parent
CFLAGS = ("-O2", "-Wall", "-Werror", "-D_GNU_SOURCE", "-fomit-frame-pointer",
          "-fno-optimize-sibling-calls", "-fstack-clash-protection",
          f"-I{HERE}")
IBT = ("-fcf-protection", "-Wl,-z,ibtplt")
COLLECTED = ("-Wa,--gsframe", "-ffunction-sections", "-Wl,--gc-sections")

once = functools.lru_cache(maxsize=None)
serial = itertools.count()


def fresh(name):
    return f"./{name}-{next(serial)}"


@once
def compiled(compiler, source, flags):
    output = fresh("object") + ".o"
    run(compiler, *CFLAGS, *flags, "-c", "-o", output, HERE / source)
    return output


def link(name, sources, *flags, compiler="gcc", generation=None):
    if generation:
        flags += (*binutils(generation), "-Wa,--gsframe")
    for_compiler = tuple(
        flag for flag in flags if flag.startswith(("-B", "-Wa", "-f"))
        and not flag.startswith("-fuse-ld"))
    output = fresh(name)
    for_c = "gcc" if compiler.endswith("++") else compiler
    objects = [compiled(compiler if source.endswith(".cc") else for_c, source,
                        for_compiler)
               for source in ["main.c", "probe.c", *sources]]
    run(compiler, "-o", output, *objects, *flags)
    assert not generation or section(output, ".sframe")
    return output


@once
def frames(generation=None):
    return link("frames", ["frames.c", "frames.S"], "-Wl,-z,now",
                generation=generation)


@once
def calls(*flags, generation=None):
    output = link("calls", ["calls.c"], "-Wl,-z,lazy", *flags,
                  generation=generation)
    assert ("-static" in flags) != bool(section(output, ".eh_frame_hdr"))
    assert (IBT[1] in flags) == bool(section(output, ".plt.sec"))
    return output


@once
def musl(name, static):
    sources = ["frames.c", "frames.S"] if name == "frames" else ["calls.c"]
    output = link(name, sources, *["-static"] * static, compiler="musl-gcc")
    assert not section(output, ".eh_frame_hdr")
    return output


def stripped(flag):
    output = fresh("stripped")
    run("strip", "-o", output, calls(flag))
    return output


def sectionless(flag):
    output = Path(stripped(flag))
    data = bytearray(output.read_bytes())
    table, = struct.unpack_from("<Q", data, 0x28)
    data[0x28:0x30] = bytes(8)
    data[0x3a:0x40] = bytes(6)
    output.write_bytes(data[:table])
    return output


def crowd():
    """Four of 300,000 functions call each other. Neighbours' frames differ."""
    callees = {0: "f100000", 100000: "f200000", 200000: "f299999",
               299999: "probe"}
    Path("crowd.s").write_text("".join(
        f".type f{n},@function\nf{n}: .cfi_startproc\n"
        f"sub ${8 + n % 7 * 16},%rsp\n.cfi_def_cfa_offset {16 + n % 7 * 16}\n"
        f"call {callees.get(n, 'leaf')}\nadd ${8 + n % 7 * 16},%rsp\nret\n"
        f".cfi_endproc\n.size f{n},.-f{n}\n" for n in range(300000)) +
        '.globl f0\n.section .note.GNU-stack,""\n')
    return link("crowd", ["crowd.c"], "crowd.s")


def compat():
    output = fresh("compat")
    run("gcc", *CFLAGS, "-m32", "-O0", "-fno-omit-frame-pointer", "-o", output,
        HERE / "compat.c")
    return output


@once
def libraries():
    return link("libraries", ["libraries.c"])


@once
def plugin(frame, *flags):
    output = fresh("plugin") + ".so"
    run("gcc", "-shared", "-nostdlib", f"-DFRAME={frame}", *flags, "-o",
        output, HERE / "plugin.S")
    return output


def damaged(flags, *changes):
    """A plugin with (section, offset, bytes) written over it."""
    output = fresh("plugin") + ".so"
    data = bytearray(Path(plugin(256, *flags)).read_bytes())
    for name, offset, junk in changes:
        start = section(plugin(256, *flags), name)[0] + offset
        data[start:start + len(junk)] = junk
    Path(output).write_bytes(data)
    return output


SFRAME, FP = "-Wa,--gsframe", "-DKEEP_FP"
FUTURE_SFRAME = (".sframe", 2, b"\x09")
WILD_SFRAME = (".sframe", 8, b"\x7f" * 20)
FUTURE_CIE = (".eh_frame", 8, b"\x09")
WILD_EH_FRAME = (".eh_frame", 0, b"\x7f" * 48)

# The status once the next source has taken over, and how to make the library.
DAMAGE = {
    "SFrame of an unknown version": ("whole", [[SFRAME], FUTURE_SFRAME]),
    "corrupt SFrame": ("whole", [[SFRAME], WILD_SFRAME]),
    "SFrame and a corrupt .eh_frame": ("whole", [[SFRAME], WILD_EH_FRAME]),
    ".eh_frame of an unknown version": ("guessed", [[FP], FUTURE_CIE]),
    "corrupt .eh_frame": ("guessed", [[FP], WILD_EH_FRAME]),
    "both tables corrupt":
        ("guessed", [[FP, SFRAME], WILD_SFRAME, WILD_EH_FRAME]),
}


@once
def cxx(compiler):
    return link("cxx", ["program.cc"], compiler=compiler)


def rust():
    run("/usr/bin/rustc", "-O", "-o", "rust", HERE / "program.rs",
        f"-Clink-arg={compiled('gcc', 'probe.c', ())}")
    return "rust"


def go():
    here = Path.cwd()
    run("/usr/bin/go", "build", "-o", "go", HERE / "program.go",
        env={**os.environ, "GOCACHE": str(here / "go-cache"),
             "GOPATH": str(here / "go-path"), "GOPROXY": "off"})
    return "go"


def ocaml():
    shutil.copy(HERE / "program.ml", ".")
    run("ocamlopt", "-o", "ocaml", "program.ml",
        compiled("gcc", "probe.c", ()))
    return "ocaml"


WHOLE = [("whole", root) for root in ("_* @libc _", "_* @ld-linux", "_")]

# Within a try, OCaml 4's tables are 16 bytes off at its calls to the
# collector: the stub at the function's end has the row of the code before it.
OCAML_GC = ("cut:bad_pc", "_* caml_call_gc _ !bad_pc")

# The language, the command, the stacks that are right, and what share must
# have them. Go has no tables, and some of its runtime has no frame pointer.
REAL = {
    "gold": ("C++", "ld.gold -r -o /tmp/all.o --whole-archive "
             "/usr/lib/x86_64-linux-gnu/libc.a", WHOLE, 0.99),
    "rustc": ("Rust", "/usr/bin/rustc --emit=metadata -o /tmp/out program.rs",
              WHOLE, 0.99),
    "gofmt": ("Go", "/usr/bin/gofmt -l /usr/lib/go/src/go/ast",
              [("guessed", "_* @gofmt @gofmt")], 0.85),
    "ocamlopt": ("OCaml", "ocamlopt.opt -w -a -i /usr/lib/ocaml/list.ml",
                 WHOLE + [OCAML_GC], 0.99),
}
