# SPDX-License-Identifier: GPL-2.0
"""Names files of any version, read and written from docs/runtimes/names.md
and without the library.
"""

import collections
import os
import struct
from pathlib import Path

PAGE = TEXT = 4096
EHDR, PHDR, SHDR, SYM = (struct.Struct(layout) for layout in (
    "<16s2HI3QI6H", "<2I6Q", "<2I4Q2I2Q", "<I2BH2Q"))
SECTIONS = ["", ".note.gnu.build-id", ".note.vunwind", ".text", ".symtab",
            ".strtab", ".gnu_debuglink", ".shstrtab"]
SECTION_HEADERS = EHDR.size + 2 * PHDR.size
NOTES = SECTION_HEADERS + len(SECTIONS) * SHDR.size
VERSION_AT = NOTES + 56
# The library's own fields, which are in no section.
HOLD_AT = NOTES + 280
TEXT_END_AT = HOLD_AT + 56

Function = collections.namedtuple("Function", "name file first_line nr_lines",
                                  defaults=("", 0, 0))
Place = collections.namedtuple("Place", "name file line")


def section(data: bytes, name: str) -> tuple[int, int]:
    """Its offset and size."""
    return SHDR.unpack_from(
        data, SECTION_HEADERS + SECTIONS.index(name) * SHDR.size)[4:6]


def read(path: str | Path) -> dict[int, Function]:
    """By the offset of each symbol in the file."""
    data = Path(path).read_bytes()
    version, = struct.unpack_from("<I", data, VERSION_AT)
    start, size = section(data, ".symtab")
    strings = section(data, ".strtab")[0]
    functions = {}
    for at, _, _, index, value, size in SYM.iter_unpack(
            data[start:start + size]):
        if not index:
            continue
        end = data.index(0, strings + at)
        name = data[strings + at:end].decode()
        source = version > 1 and data[end + 1:data.index(0, end + 1)].decode()
        first, _, file = (source or "0:").partition(":")
        functions[value] = Function(name, file, int(first),
                                    size - 2 if source else 0)
    return functions


def places(functions: dict[int, Function]) -> dict[int, Place]:
    """What each frame means, by its offset in the file."""
    found = {}
    for value, (name, file, first, count) in functions.items():
        found[value + 1] = Place(name, file, 0)
        for index in range(count):
            found[value + 2 + index] = Place(name, file, first + index)
    return found


def note(owner: bytes, kind: int, content: bytes) -> bytes:
    return struct.pack("<3I", len(owner), len(content), kind) + owner + content


def header(version: int, link: bytes, text: int, symbols: int,
           room: int, strings: int) -> bytes:
    """For sections of these sizes, and that much room after the symbols."""
    notes = (note(b"GNU\0", 3, os.urandom(20)) +
             note(b"vunwind\0", 1, struct.pack("<I", version)))
    titles = "\0".join(SECTIONS).encode() + b"\0"
    symtab, link_at = TEXT + text, NOTES + len(notes)
    # The type, flags, address, offset, size, link, info, alignment and stride.
    sections = [
        (0,) * 9,
        (7, 2, NOTES, NOTES, 36, 0, 0, 4, 0),
        (7, 2, NOTES + 36, NOTES + 36, 24, 0, 0, 4, 0),
        (1, 6, TEXT, TEXT, text, 0, 0, 4, 0),
        (2, 0, 0, symtab, symbols, 5, 1, 8, SYM.size),
        (3, 0, 0, symtab + symbols + room, strings, 0, 0, 1, 0),
        (1, 0, 0, link_at, (len(link) + 4) // 4 * 4 + 4, 0, 0, 4, 0),
        (3, 0, 0, link_at + 92, len(titles), 0, 0, 1, 0)]
    return b"".join([
        EHDR.pack(b"\x7fELF\2\1\1", 3, 62, 1, 0, EHDR.size, SECTION_HEADERS, 0,
                  EHDR.size, PHDR.size, 2, SHDR.size, len(SECTIONS), 7),
        PHDR.pack(1, 5, 0, 0, 0, symtab, symtab, PAGE),
        PHDR.pack(4, 4, NOTES, NOTES, 0, len(notes), len(notes), 4),
        *(SHDR.pack(titles.index(name.encode() + b"\0") if name else 0, *rest)
          for name, rest in zip(SECTIONS, sections)),
        notes, link.ljust(92, b"\0"), titles]).ljust(TEXT, b"\0")


def write(path: str | Path, functions: list[Function], version: int = 2,
          spare: int = 0) -> dict[int, Function]:
    """With room for spare symbols more. Escapes nothing, and returns the
    functions as read() does.
    """
    symbols, strings, written = bytes(SYM.size), b"\0", {}
    value = TEXT + 4 * (version == 1)
    for function in functions:
        name, file, first, count = written[value] = function
        size = 4 if version == 1 else 2 + count
        symbols += SYM.pack(len(strings), 0x12, 0, 3, value, size)
        strings += name.encode() + b"\0"
        if version > 1:
            strings += (f"{first}:{file}\0" if file else "\0").encode()
        value += size
    text = -(-(value - TEXT) // PAGE) * PAGE
    room = spare * SYM.size
    Path(path).write_bytes(
        header(version, Path(path).name.encode(), text, len(symbols), room,
               len(strings)) + bytes(text) + symbols + bytes(room) + strings)
    return written
