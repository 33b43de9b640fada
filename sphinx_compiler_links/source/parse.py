"""A source file through its real parser, and where in its text each reference stands.

Neither parser gives positions. So patterns propose places, each place gets a character of its
own, and those whose character comes out of the parser in a reference are the real ones.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from sphinx_compiler_links.source.document import (
    FALSE_LINE_ENDS,
    REFERENCE_ROLES,
    Document,
    Reference,
    split_title,
)
from sphinx_compiler_links.source.objects import OBJECT_ROLES

_DEFAULT_ROLE = re.compile(r"`(?<![\w`]`)(?=([^\s`][^`]{0,2000})`(?![\w`]))")
_LINK = re.compile(
    r"\][(:]\s*(?:<([^<>\n]+)>|((?:\\\S|[^\s()<>\\]|\([^\s()]*\)){1,2000}))|<(project:[^\s<>]+)>"
)
# To docutils, a byte of a file that is not UTF-8 is no quote or dash, and may hide a role.
_LEGACY_BYTES = {0xDC00 + n: bytes([n]).decode("cp1252", "replace") for n in range(0x80, 0x100)}
_AS_PARSED = dict.fromkeys(map(ord, FALSE_LINE_ENDS), " ") | _LEGACY_BYTES
# The two planes for private use.
_FIRST_MARK, _MARKS = 0xF0000, 0x20000


class Occurrence(NamedTuple):
    """A reference, and the span of its target in the text."""

    reference: Reference
    start: int
    end: int
    # False for one that takes its text from its target.
    has_text: bool = True


class TooDeepError(Exception):
    """The markup is nested deeper than a parser can follow."""


@lru_cache(maxsize=2)  # `fix` reads a file for its ids, then with marks, then to prove an edit.
def parse(text: str, suffix: str) -> Document:
    """Raises `TooDeepError`. Imports come late, since a run may have nothing to parse."""
    from sphinx_compiler_links.source.myst import parse_myst
    from sphinx_compiler_links.source.rst import parse_rst

    try:
        return (parse_myst if suffix == ".md" else parse_rst)(text.translate(_AS_PARSED))
    except RecursionError:
        raise TooDeepError from None


def possible_references(
    text: str, suffix: str, *, objects: bool = False, default_role: bool = False
) -> Iterator[Occurrence]:
    """All references, and whatever looks like one in code and comments. This is quick.

    The roles of `objects` and the `default_role` are many, so they come only on request. Of two
    with one span, the later one is right.
    """
    *patterns, after_text = _role_patterns(objects)
    roles = [("", role, 1) for role in _DEFAULT_ROLE.finditer(text)] if default_role else []
    roles += ((role[1], role, 2) for pattern in patterns for role in pattern.finditer(text))
    if "`:" in text:
        roles += ((role[2], role, 1) for role in after_text.finditer(text))
    for kind, role, group in roles:
        title, target = split_title(role[group])
        end = role.end(group) - (title is not None)
        found = _occurrence(text, kind.lower(), end - len(target), end)
        yield found._replace(has_text=title is not None)
    for link in _LINK.finditer(text) if suffix == ".md" else ():
        has_text = not link[3] and text[link.start() - 1 : link.start()] != "["
        yield _occurrence(text, "link", *link.span(link.lastindex or 0))._replace(has_text=has_text)


def real_references(
    text: str, suffix: str, possible: Sequence[Occurrence]
) -> dict[Occurrence, bool]:
    """Those that may be references, each with whether the parser is sure. Raises `TooDeepError`."""
    parts, position, marked = [], 0, []
    for number, found in enumerate(sorted(possible, key=lambda found: found.start)):
        if found.start >= position:
            mark = chr(_FIRST_MARK + number % _MARKS)
            target = _with_mark(text[found.start : found.end], mark)
            parts += [text[position : found.start], target]
            position = found.end
            reference = _occurrence(target, found.reference.kind, 0, len(target)).reference
            marked.append((found, mark, _plain(reference)))
    document = parse("".join([*parts, text[position:]]), suffix) if marked else Document()
    sure = set(map(_plain, document.references))
    unsure = set().union(*document.in_directives).difference(*document.code)
    return {found: key in sure for found, mark, key in marked if key in sure or mark in unsure}


def line_starts(text: str) -> list[int]:
    """By the index that a toctree's entries have."""
    return [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text)), len(text)]


@cache
def _role_patterns(objects: bool) -> list[re.Pattern[str]]:
    """For rST, for MyST, and for rST with the role after its text."""
    names = "|".join([*REFERENCE_ROLES, *sorted(OBJECT_ROLES if objects else ())])
    kinds = rf"(?i:(?:std:)?({names}))"
    return [
        re.compile(rf":(?<!\\:){kinds}:`([^`]{{1,2000}})`"),
        re.compile(rf"\{{(?<!\\\{{){kinds}\}}`+([^`]{{1,2000}})`"),
        re.compile(rf"`([^`]{{1,2000}})`:{kinds}:"),
    ]


def _occurrence(text: str, kind: str, start: int, end: int) -> Occurrence:
    target = text[start:end]
    if "\\" in target or "&" in target:
        from markdown_it.common.utils import unescapeAll

        target = unescapeAll(target) if kind == "link" else re.sub(r"\\(.)", r"\1", target)
    return Occurrence(Reference(kind, target), start, end)


def _with_mark(target: str, mark: str) -> str:
    """In place of its last letter, and as wide, so that tables and underlines still fit."""
    index = max((n for n, letter in enumerate(target) if letter.isalnum()), default=0)
    is_wide = unicodedata.east_asian_width(target[index : index + 1] or " ") in "WF"
    return target[:index] + mark * (1 + is_wide) + target[index + 1 :]


def _plain(reference: Reference) -> Reference:
    return reference._replace(target=" ".join(reference.target.translate(_AS_PARSED).split()))
