"""What becomes of a toctree's entries when pages move. The build and `fix` both ask here."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from sphinx_compiler_links.moves.names import INDEXES, Kind, strip_suffix
from sphinx_compiler_links.moves.old_names import old_pages_within_limit
from sphinx_compiler_links.moves.resolver import Resolution, Resolver
from sphinx_compiler_links.source.document import docname_at, split_title

_GLOB_SIGN = re.compile(r"[*?\[]")
_GLOB_PART = re.compile(r"\*\*|[*?]|\[(!?)(\]?[^\]]*)\]|.", re.DOTALL)
_WILDCARDS = {"**": ".*", "*": "[^/]*", "?": "[^/]"}


class Entry(NamedTuple):
    """One line of a toctree."""

    title: str | None
    target: str
    # Its docname or its glob, from the root. Empty for `self`, an index or a URL.
    name: str
    is_glob: bool
    # The documents that it lists as it stands.
    live: Sequence[str] = ()
    # Where its old names lead, and those of these ends that this toctree can list.
    moved: Sequence[Resolution] = ()
    new: Sequence[Resolution] = ()


class Claim(NamedTuple):
    """A toctree's claim to list a page that an old entry leads to. A smaller one is stronger."""

    # The old page became only a section there.
    is_section: bool
    document: str
    # Which of that document's toctrees, from 0.
    number: int
    page: str
    old: str

    @property
    def key(self) -> tuple[str, int, str]:
        return self.document, self.number, self.page


def read_entry(document: str, line: str, has_globs: bool, suffixes: tuple[str, ...]) -> Entry:
    """What a line names, before it is known which pages there are."""
    title, target = split_title(line)
    if target == "self" or "://" in target:
        return Entry(title, target, "", False)
    if has_globs and title is None and _GLOB_SIGN.search(line):
        return Entry(title, target, docname_at(document, line), True)
    return Entry(title, target, docname_at(document, strip_suffix(target, suffixes)), False)


class ToctreeRules:
    """Maps toctree entries to the pages that they now stand for."""

    def __init__(
        self, resolver: Resolver, documents: Collection[str], suffixes: Iterable[str], root: str
    ) -> None:
        self._resolver = resolver
        self._documents = documents
        self._suffixes = tuple(suffixes)
        self._root = root

    def entries(self, document: str, lines: Iterable[str], has_globs: bool) -> list[Entry]:
        """As far as one toctree can tell; `surplus` sees them all."""
        entries = [self._entry(document, line, has_globs) for line in lines]
        listed = {document, self._root, *(entry.name for entry in entries if not entry.is_glob)}
        for index, entry in enumerate(entries):
            new = []
            for end in entry.moved:
                has_source = end.page in self._documents or end.page in INDEXES
                if end.kind is Kind.URL or (has_source and end.page not in listed):
                    listed.add(end.page)
                    new.append(end)
            # Sphinx's glob passes over what is listed above it, but not the other way round.
            listed.update(entry.live)
            entries[index] = entry._replace(new=new)
        return entries

    def claims(self, document: str, number: int, entries: Iterable[Entry]) -> list[Claim]:
        return [
            Claim(bool(end.anchor), document, number, end.page, entry.name)
            for entry in entries
            for end in entry.new
            if end.page in self._documents
        ]

    def matching(self, document: str, glob: str) -> list[str]:
        """The documents that a glob from the root lists, in their order."""
        return [page for page in _matches(glob, self._sorted_documents) if page != document]

    def old_pages_matching(self, glob: str) -> Iterator[str]:
        return _matches(glob, self._sorted_old_pages)

    def _entry(self, document: str, line: str, has_globs: bool) -> Entry:
        entry = read_entry(document, line, has_globs, self._suffixes)
        name = entry.name
        if entry.is_glob:
            live = self.matching(document, name)
            old = [] if live else self.old_pages_matching(name)
            return entry._replace(live=live, moved=self._moved(old))
        if not name or (name in INDEXES.values() and name not in self._documents):
            return entry._replace(name="")
        live = [name] if name in self._documents else []
        return entry._replace(live=live, moved=self._moved([name]))

    def _moved(self, pages: Iterable[str]) -> list[Resolution]:
        # Before the documents are read, an anchor that moved and came back looks like a loop.
        ends = map(self._resolver.resolve, pages)
        return [end for end in ends if end.moved or (end.loop and end.page in self._documents)]

    @cached_property
    def _sorted_documents(self) -> list[str]:
        return sorted(self._documents)

    @cached_property
    def _sorted_old_pages(self) -> list[str]:
        return sorted(old_pages_within_limit(self._resolver))


def surplus(
    live: Mapping[str, Iterable[str]], claims: Iterable[Claim]
) -> set[tuple[str, int, str]]:
    """The key of each claim that would list a page twice, or below itself.

    `live` has the pages that each document lists by their present names.
    """
    parents: dict[str, set[str]] = defaultdict(set)
    for document, pages in live.items():
        for page in pages:
            parents[page].add(document)
    granted, refused = set(), set()
    for claim in sorted(claims):
        # A document may repeat an entry on purpose, as for two builders.
        entry = _, page, document = claim.old, claim.page, claim.document
        if entry in granted or not (parents[page] or _is_above(page, document, parents)):
            parents[page].add(document)
            granted.add(entry)
        else:
            refused.add(claim.key)
    return refused


def _is_above(page: str, document: str, parents: dict[str, set[str]]) -> bool:
    seen, pending = {document}, [document]
    while pending:
        above = parents[pending.pop()] - seen
        seen |= above
        pending += above
    return page in seen


def _matches(glob: str, sorted_pages: Sequence[str]) -> Iterator[str]:
    """Tries only the pages that start as the glob does."""
    start, pattern = _GLOB_SIGN.split(glob)[0], glob_pattern(glob)
    for index in range(bisect_left(sorted_pages, start), len(sorted_pages)):
        if not sorted_pages[index].startswith(start):
            return
        if pattern.fullmatch(sorted_pages[index]):
            yield sorted_pages[index]


@lru_cache(maxsize=1024)
def glob_pattern(glob: str) -> re.Pattern[str]:
    """Sphinx's own dialect, which no library has: `**` crosses folders wherever it stands."""

    def part(found: re.Match[str]) -> str:
        if not found[2]:
            return _WILDCARDS.get(found[0]) or re.escape(found[0])
        return f"[{'^/' if found[1] else ''}{'-'.join(map(re.escape, found[2].split('-')))}]"

    try:
        return re.compile(_GLOB_PART.sub(part, glob))
    except re.error:  # A range that runs backwards.
        return re.compile("(?!)")
