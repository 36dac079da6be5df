# SPDX-License-Identifier: GPL-2.0
"""The rows of a file's tables as readelf has them, and as print-rows has.

A row is written as print-rows writes it, with registers by number. readelf
writes "u" for a register without a rule as well as for an undefined one, so
the two are alike here; the decoder tests tell them apart. The extent that a
decoder gives a row must not reach into a different row.
"""

import re
from typing import NamedTuple

from lib.toolchains import output


class Machine(NamedTuple):
    print_rows: str
    names: list[str]
    fp: int
    sp: int
    ra: int
    # How many bytes a call pushes.
    pushed: int


X86 = Machine("build/host/print-rows",
              "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15"
              .split(), fp=6, sp=7, ra=16, pushed=8)
ARM64 = Machine("build/host/arm64-print-rows",
                [f"x{n}" for n in range(31)] + ["sp"],
                fp=29, sp=31, ra=30, pushed=0)


def extents(start, end, rows):
    """From (address, row) to (start, end, row), without empty ones."""
    ends = [address for address, _ in rows[1:]] + [end]
    for (address, row), stop in zip(rows, ends):
        if max(address, start) < min(stop, end):
            yield max(address, start), min(stop, end), row


def written(cfa, rules):
    return " ".join([f"cfa={cfa}"] + [f"r{reg}={rule}" for reg, rule
                                      in sorted(rules.items())])


def dwarf_row(machine, ra, columns, text):
    """The CIE has the return address in column ra."""
    numbers = {name: reg for reg, name in enumerate(machine.names)}
    numbers["ra"] = ra
    cfa, *rules = re.sub(r"(r\d+) \(\w+\)", r"\1+0", text).split()
    known = {numbers[name]: rule for name, rule in zip(columns, rules)
             if name in numbers and rule not in ("u", "s")}
    if ra != machine.ra:
        known[machine.ra] = known.get(ra, f"r{ra}+0")
    return written(re.sub(r"^\w+(?=[+-])", lambda m: f"r{numbers[m[0]]}", cfa),
                   known)


def dwarf_rows(machine, path):
    columns, initial, memo = {}, {}, {}
    text = output("readelf", "--debug-dump=frames-interp",
                  "--debug-dump=no-follow-links", path)
    for record in text.split("\n\n"):
        head, *lines = record.strip().split("\n")
        fde = re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", head)
        cie = fde[1] if fde else head[:8]
        if " CIE " in head:
            columns[cie] = int(head.rpartition("ra=")[2])
        rows = []
        for line in lines[1:]:
            key = columns[cie], lines[0], line[16:]
            if key not in memo:
                memo[key] = dwarf_row(machine, columns[cie],
                                      lines[0].split()[2:], line[16:])
            rows.append((int(line[:16], 16), memo[key]))
        if " CIE " in head and rows:
            initial[cie] = rows[-1][1]
        elif fde:
            start, end = int(fde[2], 16), int(fde[3], 16)
            yield from extents(start, end, rows or [(start, initial[cie])])


def sframe_row(machine, text):
    if "RA undefined" in text:
        return f"cfa=r{machine.sp}+{machine.pushed}"
    # Whether the return address is signed makes no difference.
    cfa, fp, ra = (text.replace("[s]", "").replace("sp", f"r{machine.sp}")
                   .replace("fp", f"r{machine.fp}").split())
    rules = {machine.ra: "c-8"} if machine.pushed else {}
    return written(cfa, rules | {
        reg: rule for reg, rule in ((machine.fp, fp), (machine.ra, ra))
        if rule not in ("u", "U", "f")})


def sframe_rows(machine, readelf, path):
    for function in output(readelf, "--sframe", path).split("func idx")[1:]:
        head, columns, *lines = function.strip().split("\n")
        start, size = re.search(r"pc = (\w+), size = (\d+)", head).groups()
        start, end = int(start, 16), int(start, 16) + int(size)
        rows = [(int(line.split()[0], 16),
                 sframe_row(machine, line.split(None, 1)[1]))
                for line in lines]
        if "[m]" not in columns:
            yield from extents(start, end, rows)
            continue
        # The one row that is corrected on purpose: ld's for .plt.got.
        if rows == [(0, "cfa=r7+16 r16=c-8")]:
            rows = [(0, "cfa=r7+8 r16=c-8")]
        for entry in range(start, end, 16):
            yield from extents(entry, min(entry + 16, end),
                               [(entry + at, row) for at, row in rows])


def differences(rows, answers):
    if len(answers) != 2 * len(rows):
        yield f"{len(answers)} answers for {len(rows)} rows"
    for (start, end, row), first, last in zip(rows, answers[::2],
                                              answers[1::2]):
        for answer in {first, last}:
            low, high, ours = answer.removesuffix(" quick").split(" ", 2)
            if ours != row or int(low, 16) < start or int(high, 16) > end:
                yield f"readelf {start:x} {end:x} {row}; ours {answer}"


def compare(tap, machine, name, kind, path, rows, least_quick=0):
    rows = list(rows)
    addresses = "".join(f"{start:x}\n{end - 1:x}\n" for start, end, _ in rows)
    answers = output(machine.print_rows, kind, path,
                     input=addresses).splitlines()
    wrong = list(differences(rows, answers))
    quick = sum(answer.endswith(" quick") for answer in answers) / len(answers)
    for difference in wrong[:10]:
        print(f"# {difference}")
    tap.result(len(rows) > 50 and not wrong and quick >= least_quick,
               f"{name}: {len(rows)} rows, {len(wrong)} differ, "
               f"{quick:.1%} by the quick decoder too")
