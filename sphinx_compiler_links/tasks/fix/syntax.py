"""Finds references in reStructuredText and MyST, with the positions that parsers do not give.

All text here is a file's bytes read as Latin-1, so that a position in it is one in the file.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_CODE_DIRECTIVES = "code-block|code-cell|code|sourcecode|doctest|testcode|testoutput|raw|math"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_RST_CODE = re.compile(rf"\.\. +(?:{_CODE_DIRECTIVES}) ?::|(?!\.\. ).*::$")
_LIST_MARK = re.compile(r"(?:[-*+]|\d+[.)]|#\.) +")
_RST_LITERAL = re.compile(
    r"(?<![`\w])``(?=\S)(?:(?! ``\w)[^\n]|\n(?![ \t\r]*\n)){1,2000}?(?<=\S)``(?!`)"
)
_FENCE = re.compile(
    r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,}|:{3,})\s*(?:\{([\w:-]+)\})?(.*)"
)
_CODE_SPAN = re.compile(
    r"(\{[\w:+.-]+\})?(?<![`\\])(`+)(?!`)(?:[^\n]|\n(?![ \t\r]*\n)){1,2000}?(?<!`)\2(?!`)"
)

_KINDS = r"(?:std:)?(doc|ref|numref|any)"
_ROLE = re.compile(rf"(?:(?<![\w:+\\]):{_KINDS}:|\{{{_KINDS}\}})`([^`]{{1,2000}})`")
_TITLED = re.compile(r"(?<!\\)<([^<>]+)>\Z")
_RST_TOCTREE = re.compile(r"\.\. +toctree ?::$")
_LINK = re.compile(
    r"\]\(\s*(?:<([^<>\n]+)>|((?:[^\s()<>]|\([^\s()]*\))+))(?=\s*\)|\s+[\"'(])"
    r"|^ {0,3}\[(?!\^)[^\]\n]+\]:[ \t]*(?:<([^<>\n]+)>|(\S+))(?=[ \t]*(?:[\"'(\r]|$))"
    r"|<(project:[^\s<>]+)>",
    re.MULTILINE | re.ASCII,
)
_SPACE = " \t\r\n"


class Reference(NamedTuple):
    """`kind` is a role's name, `link` or `entry`. An entry has the number of its toctree."""

    kind: str
    start: int
    end: int
    toctree: int = 0


class Source(NamedTuple):
    """`prose` is the text with its code blanked out."""

    prose: str
    references: list[Reference]


def read_rst(text: str) -> Source:
    lines = _LINE.findall(text)
    entries: list[Reference] = []
    parts, position = [], 0
    # The indentation of the line that opened a block of code or a toctree.
    code_indent = toctree_indent = None
    toctree = 0
    for line in lines:
        body = line.strip(_SPACE)
        indent = len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs())
        if body and code_indent is not None and indent <= code_indent:
            code_indent = None
        if body and toctree_indent is not None and indent <= toctree_indent:
            toctree_indent = None
        parts.append(line if code_indent is None else _blank(line))
        if toctree_indent is not None:
            entries += _entry(line, position, toctree)
        elif code_indent is None:
            if mark := _LIST_MARK.match(body):
                body, indent = body[mark.end() :], indent + mark.end()
            if _RST_TOCTREE.match(body):
                toctree_indent, toctree = indent, position
            elif _RST_CODE.match(body):
                code_indent = indent
        position += len(line)
    prose = "".join(parts)
    unquoted = _RST_LITERAL.sub(lambda found: _blank(found[0]), prose)
    return Source(prose, [*entries, *_roles(unquoted, ":")])


def read_myst(text: str) -> Source:
    parts, references, position = [], [], 0
    for directive, block in _myst_blocks(text):
        parts.append(block if directive is None else _blank(block))
        if directive == "eval-rst":
            references += [
                Reference(kind, start + position, end + position, toctree + position)
                for kind, start, end, toctree in read_rst(block).references
            ]
            parts[-1] = re.sub(r"(?m)^(?![ \t]*\.\. _).*", lambda found: _blank(found[0]), block)
        elif directive == "toctree":
            for line in _LINE.finditer(block):
                references += _entry(line[0], position + line.start(), position)
        position += len(block)
    prose = "".join(parts)
    unquoted = _CODE_SPAN.sub(lambda found: found[0] if found[1] else _blank(found[0]), prose)
    links = (
        Reference("link", *link.span(link.lastindex or 0)) for link in _LINK.finditer(unquoted)
    )
    return Source(prose, [*references, *_roles(unquoted, "{"), *links])


def _myst_blocks(text: str) -> Iterator[tuple[str | None, str]]:
    """Markdown with None, and the body of a fence that holds none with its directive's name."""
    open_fences: list[str] = []
    fence = directive = ""
    body: list[str] = []
    for line in _LINE.findall(text):
        found = _FENCE.match(line)
        marks, name, rest = found.groups("") if found else ("", "", "")
        is_bare = bool(marks) and not name and not rest.strip()
        if fence and not (is_bare and marks.startswith(fence)):
            body.append(line)
            continue
        if fence:
            yield directive, "".join(body)
            fence, body = "", []
        elif is_bare and open_fences and marks.startswith(open_fences[-1]):
            open_fences.pop()
        elif marks and _holds_markdown(marks, name):
            open_fences.append(marks)
        elif marks:
            fence, directive = marks, name
        yield None, _blank(line) if marks and not name else line
    yield directive, "".join(body)


def _holds_markdown(marks: str, directive: str) -> bool:
    if not directive:
        return marks[0] == ":"
    return directive not in {*_CODE_DIRECTIVES.split("|"), "eval-rst", "toctree"}


def _roles(prose: str, opening: str) -> Iterator[Reference]:
    for role in _ROLE.finditer(prose):
        if role[0][0] == opening and not role[3].startswith("!"):
            yield Reference(role[1] or role[2], *_target(role[3], role.start(3)))


def _entry(line: str, position: int, toctree: int) -> list[Reference]:
    body = line.strip(_SPACE)
    if not body or body.startswith((":", "---")):
        return []
    return [Reference("entry", *_target(body, position + line.index(body)), toctree)]


def _target(text: str, position: int) -> tuple[int, int]:
    """The span of the target in `target` or `Title <target>`."""
    titled = _TITLED.search(text)
    start, end = titled.span(1) if titled else (0, len(text))
    return position + start, position + end


def _blank(text: str) -> str:
    return re.sub(r"[^\r\n]+", lambda found: " " * len(found[0]), text)
