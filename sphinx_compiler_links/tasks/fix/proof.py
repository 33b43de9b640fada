"""Proves an edit to rST or MyST: parsed before and after, the text differs in its links alone."""

from __future__ import annotations

import inspect
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sphinx_compiler_links.files import line_numbers
from sphinx_compiler_links.source.document import Document
from sphinx_compiler_links.source.folder import source_text
from sphinx_compiler_links.source.parse import TooDeepError, parse
from sphinx_compiler_links.source.redirect_from import DIRECTIVE_NAME as REDIRECT_FROM
from sphinx_compiler_links.source.scan import scan
from sphinx_compiler_links.tasks.fix.extent import PUNCTUATION
from sphinx_compiler_links.tasks.fix.mend import Mend, mended
from sphinx_compiler_links.tasks.fix.spelling import plain

_LANGUAGES = {".rst": ".rst", ".rest": ".rst", ".md": ".md", ".markdown": ".md", ".myst": ".md"}
# These may hold reStructuredText or anything else, so only their tables and titles are parsed.
_MAY_HOLD_RST = re.compile(r"\.(?:txt|inc|pyi?)$|\.rst[._]\w+$").search
_TABLE_BORDER = re.compile(rb"\+[-=]+\+|= +=")
_IS_UNDERLINED = re.compile(rb"[^\r\n]{0,500}\r?\n[ \t#]*([!-/:-@\[-`{-~])\1{3}").match

# docutils reads 0.25 MB a second, in a hundred times as much memory.
MAX_PARSED_BYTES = 4 * 1024 * 1024
# For the search of the harmful edits, among those of one block or of the file.
_MAX_SEARCHED_BYTES = 512 * 1024

# A block starts at the margin after a blank line, unless that is inside a fence or a simple table.
_BLOCK_START = re.compile(
    rb"""^(?P<fence>`{3,}|~{3,}|:{3,}) (?s:.*?) (?:^(?P=fence)|\Z)
    | ^=+(?:[ ]+=+)+[ \t]*\r?\n (?s:.*?) (?:^=+(?:[ ]+=+)+[ \t]*\r?(?=\n[ \t]*\r?\n)|\Z)
    | (?P<gap>\n[ \t]*\r?\n)(?=\S)""",
    re.MULTILINE | re.VERBOSE,
)
# Docstrings, and the comments that sphinx-gallery takes for text.
_IN_PYTHON = re.compile(rb"""("{3}|'{3})(?P<string>(?s:.*?))\1|(?P<comment>(?:^#.*\n?)+)""", re.M)

_CHANGES_MORE = "the edit would change more than the link, such as a table or a section's id"
_CUT = "the parser takes it for a part of a longer link"
_TOO_DEEP = "the file's markup is nested too deeply to be parsed"
_TOO_LARGE = "its block is too large to show that the edit changes nothing else"


class _Syntax(NamedTuple):
    language: str
    # Whether sections' ids are addresses that the edit must not change.
    keeps_ids: bool
    # Takes the markup out of the code around it.
    unwrap: Callable[[str], str] = str


def proved(content: bytes, mends: Sequence[Mend], path: str, language: str | None) -> list[Mend]:
    """The mends, each with a doubt if it does harm. `language` overrules the file's suffix."""
    name = path.lower()
    is_page = language is not None
    language = language or _LANGUAGES.get(name[name.rfind(".") :])
    if language and REDIRECT_FROM.encode() in content:
        mends = _outside_old_names(content, mends, language)
    sure = [mend for mend in mends if mend.is_sure]
    doubts: dict[Mend, str] = {}
    if sure and language:
        # Elsewhere, the id of a heading with a URL in it is only the link once more.
        keeps_ids = is_page or any((above / "conf.py").is_file() for above in Path(path).parents)
        doubts = _harm_to_source(content, sure, _Syntax(language, keeps_ids))
    elif sure and _MAY_HOLD_RST(name):
        doubts = _harm_to_columns(content, sure, is_python=name.endswith((".py", ".pyi")))
    return [mend._replace(doubt=doubts[mend]) if mend in doubts else mend for mend in mends]


def _outside_old_names(content: bytes, mends: Sequence[Mend], language: str) -> list[Mend]:
    """A URL in a `redirect-from` directive is an old one on purpose."""
    blocks = scan(source_text(content), language, with_blocks=True).blocks
    spans = (range(b.first + 1, b.last + 2) for b in blocks if b.name == REDIRECT_FROM)
    kept = set().union(*spans)
    lines = line_numbers(content, (mend.start for mend in mends))
    return [mend for mend, line in zip(mends, lines, strict=True) if line not in kept]


def _harm_to_source(content: bytes, mends: list[Mend], syntax: _Syntax) -> dict[Mend, str]:
    """A file with harm is searched block by block, which keeps the work linear."""
    whole = _Excerpt(content, 0, len(content), syntax)
    if not whole.harm(mends):
        return {}
    doubts: dict[Mend, str] = {}
    for (start, end), inside in _by_span(_blocks(content), mends):
        doubts |= _Excerpt(content, start, end, syntax).search([[mend] for mend in inside])
    if len(content) > MAX_PARSED_BYTES:
        return doubts
    # What is left concerns several blocks: two links with one name must keep one address.
    same_links = defaultdict(list)
    for mend in mends:
        if mend not in doubts:
            same_links[content[mend.start : mend.end]].append(mend)
    return doubts | whole.search(list(same_links.values()))


def _harm_to_columns(content: bytes, mends: list[Mend], *, is_python: bool) -> dict[Mend, str]:
    syntax = _Syntax(".rst", False, _from_python if is_python else str)
    texts = (found.span(found.lastgroup or 0) for found in _IN_PYTHON.finditer(content))
    doubts: dict[Mend, str] = {}
    for (start, end), inside in _by_span(list(texts) if is_python else _blocks(content), mends):
        borders = [found.start() for found in _TABLE_BORDER.finditer(content, start, end)] or [0]
        at_risk = [
            [mend]
            for mend in inside
            if borders[0] < mend.start < borders[-1] or _IS_UNDERLINED(content, mend.end, end)
        ]
        doubts |= _Excerpt(content, start, end, syntax).search(at_risk)
    return doubts


def _from_python(text: str) -> str:
    return re.sub(r"(?m)^#+ ?", "", text) if text.startswith("#") else inspect.cleandoc(text)


def _blocks(content: bytes) -> list[tuple[int, int]]:
    starts = [0, *(found.end() for found in _BLOCK_START.finditer(content) if found["gap"])]
    return list(zip(starts, [*starts[1:], len(content)], strict=True))


def _by_span(
    spans: list[tuple[int, int]], mends: Iterable[Mend]
) -> Iterable[tuple[tuple[int, int], list[Mend]]]:
    inside = defaultdict(list)
    for mend in mends:
        index = bisect_right(spans, mend.start, key=lambda span: span[0]) - 1
        if index >= 0 and mend.end <= spans[index][1]:
            inside[spans[index]].append(mend)
    return inside.items()


class _Excerpt:
    """A span of a file that can be parsed alone."""

    def __init__(self, content: bytes, start: int, end: int, syntax: _Syntax) -> None:
        self._content, self._start, self._syntax = content[start:end], start, syntax

    def search(self, groups: list[list[Mend]]) -> dict[Mend, str]:
        """The doubt about each harmful mend. Those of a group are made together or not at all."""
        every = [mend for group in groups for mend in group]
        if not (harm := every and self.harm(every)):
            return {}
        if len(groups) == 1 or len(groups) * len(self._content) > _MAX_SEARCHED_BYTES:
            return dict.fromkeys(every, harm)
        harmless: list[Mend] = []
        doubts: dict[Mend, str] = {}
        for group in groups:
            if doubt := self.harm([*harmless, *group]):
                doubts |= dict.fromkeys(group, doubt)
            else:
                harmless += group
        return doubts

    def harm(self, mends: Iterable[Mend]) -> str | None:
        if len(self._content) > MAX_PARSED_BYTES:
            return _TOO_LARGE
        own = [Mend(m.start - self._start, m.end - self._start, m.new) for m in mends]
        try:
            before, after = self._before, self._parse(mended(self._content, own))
        except TooDeepError:
            return _TOO_DEEP
        links = _Links((source_text(self._content[m.start : m.end]), m.new or "") for m in own)
        keeps_ids = self._syntax.keeps_ids or any(url[:1] == "#" for url in before.targets())
        if (
            (keeps_ids and (before.ids, before.labels) != (after.ids, after.labels))
            or after.problems > before.problems
            or not _all_match(before.shape, after.shape, links.explain)
        ):
            return _CHANGES_MORE
        return None if _all_match(before.targets(), after.targets(), links.has) else _CUT

    @cached_property
    def _before(self) -> Document:
        return self._parse(self._content)

    def _parse(self, content: bytes) -> Document:
        return parse(self._syntax.unwrap(source_text(content)), self._syntax.language)


def _all_match(before: list[str], after: list[str], match: Callable[[str, str], bool]) -> bool:
    return len(before) == len(after) and all(
        old == new or match(_one_line(old), _one_line(new))
        for old, new in zip(before, after, strict=True)
    )


class _Links:
    """Each old link with its new one, both as written and as a parser may have decoded them."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._new: dict[str, set[str]] = defaultdict(set)
        # How far into an old link its first change lies, and how long that link is.
        self._shapes: set[tuple[int, int]] = set()
        for pair in set(pairs):
            for old, new in {(*map(_one_line, pair),), (*map(plain, pair),)}:
                self._new[old].add(new)
                self._shapes.add((_agreement(old, 0, new, 0), len(old)))

    def has(self, old: str, new: str) -> bool:
        """Whether a whole link has changed. A parser may count the punctuation after it."""
        if old[-1:] == new[-1:] and not old[-1:].isalnum() and old not in self._new:
            old, new = (link.rstrip(f"{PUNCTUATION}_") for link in (old, new))
        return new in self._new.get(old, ())

    def explain(self, before: str, after: str) -> bool:
        """Whether two texts differ only where one has an old link, and the other its new one."""
        if self.has(before, after):
            return True
        at = to = 0
        while True:
            same = _agreement(before, at, after, to)
            at, to = at + same, to + same
            if (at, to) == (len(before), len(after)):
                return True
            if (ends := max(self._ends(before, at, after, to, same), default=None)) is None:
                return False
            at, to = ends

    def _ends(
        self, before: str, at: int, after: str, to: int, same: int
    ) -> Iterator[tuple[int, int]]:
        """Where each link that accounts for a difference ends, in both texts."""
        for back, length in self._shapes:
            old = before[at - back : at - back + length] if back <= same else ""
            for new in self._new.get(old, ()):
                if after.startswith(new, to - back):
                    yield at - back + len(old), to - back + len(new)


def _agreement(first: str, start: int, second: str, other_start: int) -> int:
    """For how many characters two texts agree, from these positions on."""
    limit = min(len(first) - start, len(second) - other_start)
    return next((n for n in range(limit) if first[start + n] != second[other_start + n]), limit)


def _one_line(text: str) -> str:
    return " ".join(text.split())
