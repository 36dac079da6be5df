# SPDX-License-Identifier: GPL-2.0
"""Makes the version that a file has before a rule's commit.

Like ctext.py this relies on the kernel's style: a statement has its own lines.
"""

import functools
import re
import textwrap
from typing import Callable, Optional

from .ctext import DIRECTIVE, blank, code_of
from .plan import Rule

# A function, structure or table: what precedes its brace, and what follows.
BLOCK = re.compile(r"(?ms)^(\w[^;{}]*\{\n)(.*?)^\}")
CASE = re.compile(r"\t+(case .*|default):")
LOCAL = re.compile(r"(?m)^\t+(?!return\b|goto\b|else\b|do\b)\w+[\w *]*[ *]\w+"
                   r"(?:[\[,;]| [=_])[^;]*?;?(?<=;) *\n")
# Empty conditions, stray blank lines, and braces around one statement.
BLEMISHES = [
    (r"^#if.*\n#endif\n|^\t+if \(.*\) \{\n\t+\}\n", ""),
    (r"^(.*[^{\n]\n\n|.*\{\n)\n+(.+\n)", r"\1\2"),
    (r"^(.+\n)\n(\t+\})", r"\1\2"),
    (r"^(\t+)((?:if|for|while) \(.*\)) \{\n(\1\t.*;\n)\1\}\n", r"\1\2\n\3"),
]


def _statement(code: list[str], at: int) -> range:
    """The lines of the one at line @at, and of an 'if' that has no other."""
    def depth(first: int, last: int) -> int:
        text = "".join(code[first:last + 1])
        return sum(map(text.count, "({")) - sum(map(text.count, ")}"))

    def until(first: int, ends: Callable[[int], object]) -> range:
        last = next((last for last in range(at, len(code) - 1)
                     if depth(first, last) <= 0 and ends(last)), len(code) - 1)
        return range(first, last + 1)

    if CASE.match(code[at]):
        return until(at, lambda last: CASE.match(code[last + 1]) or
                     depth(at, last + 1) < 0)
    # A list with no statement in it, as an enum is, loses just that line.
    if re.fullmatch(r"\t\w+( = .*)?,\s*", code[at]) and \
            ";" not in "".join(code):
        return range(at, at + 1)
    first = at
    while first and (code[first - 1].strip()[-1:] not in ";{}:" or
                     depth(first, at) < 0):
        first -= 1
    # An entry of a table goes whole, and a member of a lone value by itself.
    if code[at].lstrip().startswith("."):
        first = first - 1 if code[first - 1].strip() == "{" else at
        return until(first, lambda last: code[last].rstrip().endswith(","))
    return until(first, lambda last: code[last].rstrip().endswith((";", "}")))


def _without_name(body: str, name: str) -> str:
    lines = body.splitlines(True)
    code = blank(DIRECTIVE, code_of(body)).splitlines(True)
    gone: set[int] = set()
    for at, line in enumerate(code):
        if at not in gone and re.search(rf"\b{name}\b", line):
            statement = _statement(code, at)
            gone.update(statement)
            above = statement.start - 1
            while above >= 0 and re.match(r"\s*/?\*", lines[above]) and \
                    not code[above].strip():
                gone.add(above)
                above -= 1
    return "".join(line for at, line in enumerate(lines) if at not in gone)


def _without_locals(body: str, before: str) -> str:
    """Takes out the variables that only what has gone was using."""
    code, old = code_of(body), code_of(before)
    for line in LOCAL.finditer(code):
        for one in re.finditer(r"(?s)([ ,]) ?\**(\w+)(?:\[\w*\])?(?: __\w+)?"
                               r"( =(?:[^,;({]|[({].*[)}])*)?(?=[,;])",
                               line[0]):
            word = re.compile(rf"(?<![\w.>]){one[2]}\b")
            if len(word.findall(code)) == 1 < len(word.findall(old)):
                start, end = (line.start() + at for at in one.span())
                if one[1] != ",":
                    start, end = (start, end + 1) if code[end] == "," \
                        else line.span()
                return _without_locals(body[:start] + body[end:], before)
    return body


def _tidy(body: str, before: str) -> str:
    """Mends only what was not like that @before."""
    body = _without_locals(body, before)
    for pattern, mended in BLEMISHES:
        body = re.sub(pattern, lambda found: found[0] if found[0] in before
                      else found.expand(mended), body, flags=re.MULTILINE)
    return body.strip("\n") + "\n"


@functools.lru_cache(maxsize=None)
def _blocks(text: str) -> list[re.Match[str]]:
    return list(BLOCK.finditer(blank(DIRECTIVE, code_of(text))))


def _change(text: str, head: str, new: Callable[[str], str]) -> str:
    """Of each block whose head matches."""
    for found in reversed(_blocks(text)):
        start, end = found.span(2)
        body = text[start:end]
        if re.search(head, found[1]) and new(body) != body:
            text = text[:start] + _tidy(new(body), body) + text[end:]
    return text


def _wait(text: str, name: str, block: Optional[str]) -> str:
    text = re.sub(rf"\nconfig {name}\n(?:\n*\t.*\n)*", "", text)
    # The member's line of kernel-doc.
    text = re.sub(rf"(?m)^ \* @{name}\b.*\n(?: \*\t.*\n)*"
                  rf"(?=(?: \*.*\n)*struct {block} \{{)", "", text)
    return _change(
        text, rf"\b{block}(\(| \{{|\[)" if block else "",
        lambda body: _without_name(body, name) if name in body else body)


def _edit(text: str, function: str, diff: str) -> str:
    """White space need not match in what is to be replaced."""
    early, final = ("\n".join(re.findall(rf"(?m)^\{sign}(.*)", diff))
                    for sign in "-+")
    pattern = r"\s+".join(map(re.escape, final.split()))
    return _change(text, rf"\b{function}\(",
                   lambda body: re.sub(pattern, lambda _: early, body))


def parts(rule: Rule) -> list[Rule]:
    """What a rule holds back: one rule for each name that waits."""
    if rule.kind != "wait":
        return [rule] if rule.kind in ("body", "edit") else []
    at = rule.words.index("in") if "in" in rule.words else len(rule.words)
    return [rule._replace(words=(name, *rule.words[at + 1:]))
            for name in rule.words[:at]]


@functools.lru_cache(maxsize=None)
def version(text: str, rule: Rule) -> str:
    name, block, *_ = *rule.words, None
    if not name or name not in text or (block or "") not in text:
        return text
    if rule.kind == "wait":
        return _wait(text, name, block)
    if rule.kind == "edit":
        return _edit(text, name, rule.text)
    return _change(text, rf"\b{name}\(",
                   lambda _: textwrap.indent(rule.text, "\t"))
