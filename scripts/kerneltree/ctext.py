# SPDX-License-Identifier: GPL-2.0
"""Reads C just well enough to leave out whole definitions.

It does not preprocess, and relies on the kernel's style: a definition starts a
line, and so do the braces of a function.
"""

import functools
import re
from dataclasses import dataclass, field
from typing import Callable, Iterator

NOT_CODE = re.compile(r'''/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"'''
                      r"|'(?:\\.|[^'\\\n])'", re.DOTALL)
DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*\n", re.MULTILINE)
NAME = re.compile(r"(\.|->|\b(?:struct|union|enum) |\b)([A-Za-z_]\w*)")
ATTRIBUTE = re.compile(
    r"\b__(?:attribute__|aligned|section|printf|acquires|releases|must_hold)"
    r"\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
    r"|\b__(?:read_mostly|ro_after_init|initdata|packed|maybe_unused)\b")
STRUCT = re.compile(r"(?ms)^struct \w+ \{.*?^\}")
PRIVATE = re.compile(r"static|typedef|FIXTURE|(?:struct|union|enum) \w* ?\{")
EMPTY_CONDITION = re.compile(
    r"^#\s*if.*\n\n*(?:#\s*(?:else|elif).*\n\n*)*#\s*endif.*\n", re.MULTILINE)
EMPTY_ELSE = re.compile(r"^#\s*else.*\n\n*(?=#\s*endif)", re.MULTILINE)


def blank(pattern: re.Pattern[str], text: str) -> str:
    """Puts spaces over each match, so that all positions stay."""
    return pattern.sub(lambda found: re.sub(r".", " ", found[0]), text)


@functools.lru_cache(maxsize=None)
def code_of(text: str) -> str:
    return blank(NOT_CODE, text)


def names_in(code: str) -> set[str]:
    """A tag is given as in struct:page, and a member as in .flags."""
    return {kind.replace(" ", ":").replace("->", ".") + name
            for kind, name in NAME.findall(code)}


@dataclass(eq=False)
class Piece:
    """A definition or declaration, a comment, or a directive."""

    text: str
    kind: str
    defines: set[str] = field(default_factory=set)
    uses: set[str] = field(default_factory=set)
    private: bool = False


def _declared(code: str) -> set[str]:
    code = ATTRIBUTE.sub("", blank(DIRECTIVE, code)).strip()
    code = re.sub(r"\bFRAME\((\w+)\)", r"\1", code)
    found = {f"{keyword}:{tag}" for keyword, tag in re.findall(
        r"\b(struct|union|enum)\s+(\w+)\s*\{", code.partition("(")[0])}
    if members := re.match(r"(?s)(?:typedef )?enum\b[\w\s]*\{(.*)\}", code):
        found |= set(re.findall(r"(?:^|,)\s*(\w+)", members[1]))
    if re.fullmatch(r"(struct|union|enum) \w+;", code):
        return set()
    if macro := re.match(r"(?s)(?:static )?((?:DEFINE|DECLARE|LIST)_\w+)"
                         r"\((.*)\)", code):
        place = "PER_CPU" in macro[1]
        return set(re.findall(r"\w+", macro[2].split(",")[place])[:1])
    if test := re.match(r"(?:TEST\w*\((?:\w+, )??(\w+)(?:, (?:SIG\w+|\d+))?\)"
                        r"|FIXTURE\w*\((\w+))", code):
        return {f"test:{test[1]}" if test[1] else test[2]}
    if code == "LOAD_FIXTURE();":
        return {"TEST_UNDER_LOAD"}
    if re.match(r"\w+\s*\(|\w+$", code):
        return set()

    # Only what precedes the parameters, the value or the body names it.
    if found or re.match(r"(?:typedef |static )?(?:struct|union|enum)\s*\{",
                         code):
        code = code.partition("\n}" if "\n}" in code else "}")[2]
    if not re.search("[(=]", code):
        return found | set(re.findall(r"(\w+)(?:\[.*?\])*[,;]", code))
    name = re.search(r"\(\*(\w+)\)\s*\(|(\w+)\s*[(=\[;]", code)
    return found | ({name[1] or name[2]} if name else set())


def _end_of_item(code: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"[(){};]").finditer(code, start):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        end = code.index("\n", mark.end()) + 1
        if not depth and not code[mark.end():end].strip() and (
                mark[0] != ")" or code.startswith(("\n", "#"), end)):
            return end
    return len(code)


def pieces(text: str) -> list[Piece]:
    """Their texts add up to @text."""
    code = code_of(text)
    plain = blank(DIRECTIVE, code)
    result = []
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        if not text[start:end].strip():
            piece = Piece(text[start:end], "blank")
        elif not code[start:end].strip():
            comment = NOT_CODE.search(text, start)
            end = text.index("\n", comment.end() if comment else start) + 1
            piece = Piece(text[start:end], "comment")
        elif directive := DIRECTIVE.match(code, start):
            end = directive.end()
            macro = re.match(r"\s*#\s*define\s+(\w+)", directive[0])
            piece = Piece(text[start:end], "item" if macro else "directive",
                          {macro[1]} if macro else set(), private=True)
        else:
            end = _end_of_item(plain, start)
            piece = Piece(text[start:end], "item", _declared(code[start:end]),
                          private=bool(PRIVATE.match(code, start)))
        if piece.text.startswith("asm("):
            piece.defines = set(re.findall(r'"(\w+):', piece.text))
            piece.uses = names_in(piece.text)
        elif not piece.text.startswith("#include"):
            piece.uses = names_in(code[start:end])
        result.append(piece)
        start = end
    return result


def _paragraphs(whole: list[Piece]) -> Iterator[list[Piece]]:
    paragraph: list[Piece] = []
    for piece in whole:
        if piece.kind != "blank":
            paragraph.append(piece)
        elif paragraph:
            yield paragraph
            paragraph = []
    if paragraph:
        yield paragraph


def _kept(paragraph: list[Piece], keep: Callable[[Piece], bool]) -> str:
    """A comment goes with what follows, but a lone first one with them all."""
    comments = [piece for piece in paragraph if piece.kind == "comment"]
    text, follows = "", False
    for piece in reversed(paragraph):
        if piece.kind != "comment":
            follows = piece.kind == "directive" or keep(piece)
        if follows or (text and comments == [piece] == paragraph[:1]):
            text = piece.text + text
    return text


def join(whole: list[Piece], keep: Callable[[Piece], bool]) -> str:
    """The text without the items that @keep refuses, or their comments."""
    if all(keep(piece) for piece in whole if piece.kind == "item"):
        return "".join(piece.text for piece in whole)

    kept: list[str] = []
    text = ""
    for paragraph in reversed(list(_paragraphs(whole))):
        if paragraph[0] is whole[0]:
            head = next((at for at, piece in enumerate(paragraph)
                         if piece.kind != "comment"), len(paragraph))
            text = "".join(piece.text for piece in paragraph[:head]) + \
                _kept(paragraph[head:], keep)
        elif all(piece.kind == "comment" for piece in paragraph):
            text = text and "".join(piece.text for piece in paragraph)
        else:
            text = _kept(paragraph, keep)
        kept.insert(0, text)
    return tidy("\n".join(filter(None, kept)))


def tidy(text: str) -> str:
    """Takes out conditions with nothing in them, and doubled blank lines."""
    while EMPTY_CONDITION.search(text):
        text = EMPTY_CONDITION.sub("", text)
    return re.sub(r"\n{3,}", "\n\n", EMPTY_ELSE.sub("", text)).rstrip() + "\n"
