# SPDX-License-Identifier: GPL-2.0
"""Builds the programs with known stacks, each once, in the current folder."""

import functools
import itertools
import os
import shutil
import struct
from pathlib import Path

from lib.perftest import TOP, binutils, run, section
from lib.tap import ALL
from lib.toolchains import build_go

HERE = Path(__file__).resolve().parent
VERIFY = bool(os.environ.get("KINDS_VERIFY"))
CFLAGS = ("-O2", "-Wall", "-Werror", "-D_GNU_SOURCE", "-fomit-frame-pointer",
          "-fno-optimize-sibling-calls", "-fstack-clash-protection",
          f"-I{HERE}", *["-DTWICE"] * VERIFY)
IBT = ("-fcf-protection", "-Wl,-z,ibtplt")
COLLECTED = ("-Wa,--gsframe", "-ffunction-sections", "-Wl,--gc-sections")
KEEP_FP = ("-fno-omit-frame-pointer",)
NO_TABLES = ("-fno-asynchronous-unwind-tables",)
BARE = "-Wl,--no-eh-frame-hdr"
PAGE = 4096
SEGMENT = struct.Struct("<2I6Q")
PT_LOAD, PT_PHDR = 1, 6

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
def frames(generation=None, flags=()):
    return link("frames", ["frames.c", "frames.S"], "-Wl,-z,now", *flags,
                generation=generation)


@once
def calls(*flags, generation=None):
    output = link("calls", ["calls.c"], "-Wl,-z,lazy", *flags,
                  generation=generation)
    assert ("-static" in flags) != bool(section(output, ".eh_frame_hdr"))
    assert (IBT[1] in flags) == bool(section(output, ".plt.sec"))
    return output


@once
def musl(name, static, *flags):
    sources = ["frames.c", "frames.S"] if name == "frames" else ["calls.c"]
    output = link(name, sources, *["-static"] * static, *flags,
                  compiler="musl-gcc")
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


def crowd(count=300_000, *flags):
    """Four of the functions call each other. Neighbours' frames differ."""
    callees = {0: "f100000", 100000: "f200000", 200000: "f299999",
               299999: "probe"}
    Path("crowd.s").write_text("".join(
        f".type f{n},@function\nf{n}: .cfi_startproc\n"
        f"sub ${8 + n % 7 * 16},%rsp\n.cfi_def_cfa_offset {16 + n % 7 * 16}\n"
        f"call {callees.get(n, 'leaf')}\nadd ${8 + n % 7 * 16},%rsp\nret\n"
        f".cfi_endproc\n.size f{n},.-f{n}\n" for n in range(count)) +
        '.globl f0\n.section .note.GNU-stack,""\n')
    return link("crowd", ["crowd.c"], "crowd.s", *flags)


def segments(data):
    """Type, flags, offset, address, the same, two sizes and alignment."""
    table, count = struct.unpack_from("<Q16xH", data, 0x20)
    return [SEGMENT.unpack_from(data, table + SEGMENT.size * n)
            for n in range(count)]


def headers_at_end(build, *arguments):
    """Moves the program headers to a new last segment, as editors do."""
    output = Path(shutil.copy(build(*arguments), fresh("edited")))
    data = bytearray(output.read_bytes())
    table = segments(data)
    loads = [entry for entry in table if entry[0] == PT_LOAD]
    base = loads[0][3] - loads[0][2]
    offset = (max(len(data), loads[-1][3] + loads[-1][6] - base) // PAGE +
              2) * PAGE
    size = SEGMENT.size * (len(table) + 1)
    place = (4, offset, base + offset, base + offset, size, size, PAGE)
    table = [(PT_PHDR, *place) if entry[0] == PT_PHDR else entry
             for entry in table] + [(PT_LOAD, *place)]

    old, = struct.unpack_from("<Q", data, 0x20)
    data[old:old + size - SEGMENT.size] = bytes(size - SEGMENT.size)
    struct.pack_into("<Q", data, 0x20, offset)
    struct.pack_into("<H", data, 0x38, len(table))
    output.write_bytes(data.ljust(offset, b"\0") +
                       b"".join(SEGMENT.pack(*entry) for entry in table))
    return f"./{output}"


@once
def layouts(linker):
    """lld puts far_text first, so that the tables lie between the code.

    ld would put it last, where perf gives its file offset to the bss.
    """
    Path("far.ld").write_text("SECTIONS { far_text : { *(far_text) } } "
                              "INSERT AFTER .fini;")
    return link("layouts", ["layouts.c"], f"-fuse-ld={linker}",
                "-Wl,-z,now,--section-start=far_text=0x40ff0",
                *["-Wl,-T,far.ld"] * (linker == "bfd"))


def two_in_a_page():
    """lld leaves no gap in the file between the two segments of code."""
    output = layouts("lld")
    first, second = (entry for entry in segments(Path(output).read_bytes())
                     if entry[0] == PT_LOAD and entry[1] & 1)
    assert (first[2] + first[5] - 1) // PAGE == second[2] // PAGE
    assert first[3] - first[2] != second[3] - second[2]
    return output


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


def tableless(*flags):
    output = fresh("plugin") + ".so"
    run("objcopy", "-R", ".eh_frame", plugin(256, BARE, *flags), output)
    return output


def wrong_eh_frame(generation):
    """Its .eh_frame says that the function is outermost. SFrame is right."""
    flags = (*binutils(generation), SFRAME)
    data = Path(plugin(256, *flags)).read_bytes()
    start, size = section(plugin(256, *flags), ".eh_frame")
    # From "offset rbp, 2" to "undefined rip".
    return damaged(flags, (".eh_frame", data.index(
        b"\x86\x02", start, start + size) - start, b"\x07\x10"))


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
    ".eh_frame of an unknown version": ("derived", [[FP], FUTURE_CIE]),
    "corrupt .eh_frame": ("derived", [[FP], WILD_EH_FRAME]),
    "both tables corrupt":
        ("derived", [[FP, SFRAME], WILD_SFRAME, WILD_EH_FRAME]),
}


@once
def cxx(compiler, *flags):
    return link("cxx", ["program.cc"], *flags, compiler=compiler)


def rust():
    run("/usr/bin/rustc", "-O", "-o", "rust", HERE / "program.rs",
        f"-Clink-arg={compiled('gcc', 'probe.c', ())}")
    return "rust"


@once
def go():
    build_go(HERE / "program.go", "go")
    return "go"


def cgo():
    build_go(HERE / "busy.go", "cgo")
    return "./cgo 300"


def unifdef():
    """A tool from the kernel's tree, and all the headers for it to read."""
    tree = run(TOP / "scripts/kbuild", "--where", "guest").strip()
    run("musl-gcc", "-O2", "-static", "-o", "unifdef",
        f"{tree}/src/scripts/unifdef.c")
    Path("headers").write_bytes(b"".join(
        path.read_bytes() for path in Path("/usr/include/linux").glob("*.h")))
    return "./unifdef -Uunused headers >/dev/null"


def numpy():
    return f"/usr/bin/python3 {shutil.copy(HERE / 'busy.py', '.')}"


def java():
    run("javac", "-d", ".", HERE / "Chain.java")
    return shutil.which("java")


def native_method():
    output = Path(fresh("native") + ".so").resolve()
    run("gcc", *CFLAGS, "-O0", *KEEP_FP, "-shared", "-fPIC", "-o", output,
        "-Dprobe=Java_Chain_probe", HERE / "probe.c")
    return str(output)


def ocaml():
    shutil.copy(HERE / "program.ml", ".")
    run("ocamlopt", "-o", "ocaml", "program.ml",
        compiled("gcc", "probe.c", ()))
    return "ocaml"


WHOLE = [("whole", root) for root in ("_* @libc _", "_* @ld-linux")]
# Within a try, OCaml 4's tables are 16 bytes off at its calls to the
# collector: the stub at the function's end has the row of the code before it.
OCAML_GC = ("derived", "_* caml_call_gc _+ @libc _")
GO = [("whole|derived|guessed", root) for root in (
    "_* runtime.goexit%", "_* runtime.mcall", "_* runtime.morestack%",
    "_* runtime.clone%", "_* runtime.rt0_go%", "_* @libc @libc",
    "_* @libc @libc _start")]

# The language, the command or what builds it, the stacks that are right, and
# what share must have them.
REAL = {
    "gold": ("C++", "ld.gold -r -o /tmp/all.o --whole-archive "
             "/usr/lib/x86_64-linux-gnu/libc.a", WHOLE, 0.99),
    "rustc": ("Rust", "/usr/bin/rustc --emit=metadata -o /tmp/out program.rs",
              WHOLE, 0.99),
    "gofmt": ("Go", "/usr/bin/gofmt -l /usr/lib/go/src/go/ast", GO, 0.99),
    "ocamlopt": ("OCaml", "ocamlopt.opt -w -a -i /usr/lib/ocaml/list.ml",
                 WHOLE + [OCAML_GC], 0.99),
    "unifdef": ("C with musl", unifdef, [("derived", "_* _start")], 0.99),
    "cgo": ("Go and C", cgo, GO + WHOLE, 0.99),
}
if ALL:
    REAL["python3"] = (
        "Python with NumPy", numpy,
        [("whole|derived", root) for _, root in WHOLE], 0.99)
