"""Mends the links of one file after another."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sphinx_compiler_links.files import read_bytes, wide_encoding_of
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.links import path_below
from sphinx_compiler_links.site.folder import PAGE_SUFFIXES
from sphinx_compiler_links.site.markup import Edit, apply_edits
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.tasks.fix import columns
from sphinx_compiler_links.tasks.fix.mend import Mend
from sphinx_compiler_links.tasks.fix.root import Root, read_root
from sphinx_compiler_links.tasks.fix.selection import Selected
from sphinx_compiler_links.tasks.fix.urls import Urls
from sphinx_compiler_links.tasks.rewrite import (
    UNCERTAIN,
    Rewrite,
    Text,
    line_numbers,
    unreadable,
)

_MARKUP_SUFFIXES = (*PAGE_SUFFIXES, ".xml", ".svg")
_SNIFFED_BYTES = 8192


class Fixer:
    """What is live is told by `root`, or else by `record`. Raises `InputError`."""

    def __init__(self, catalog: Catalog, record: Site | None, root: str | None) -> None:
        self._root: Root | None = None if root is None else read_root(root, catalog, record)
        if self._root:
            catalog, resolver, layout = self._root.catalog, self._root.resolver, self._root.layout
        else:
            resolver = catalog.resolver(record.live() if record else None)
            layout = record.layout if record else None
        self._bases = (*catalog.bases.current, *catalog.bases.legacy)
        self.lacks_base_url = bool(catalog.moves.pages) and not self._bases and not self._root
        mapper = catalog.link_mapper(resolver, layout)
        self._urls = Urls(mapper, self._is_file, knows_live=resolver.live is not None)

    def rewrite(self, file: Selected) -> Rewrite | None:
        """None for a binary file that the user did not name."""
        if file.problem:
            return unreadable(file.path, file.problem)
        if not file.is_named and _starts_as_binary(file.path):
            return None
        try:
            text = Text.of(read_bytes(file.path))
        except InputError as error:
            return unreadable(file.path, error.message)
        if text.is_binary and not file.is_named:
            return None
        is_html = file.path.lower().endswith(_MARKUP_SUFFIXES)
        mends = list(self._urls.mends(text.content, is_html=is_html))
        if self._root:
            mends += self._root.mends(file.real_path, text.content)
        mends = list(_apart(mends))
        if doubt := _doubt_about(file.path, text):
            mends = [mend._replace(doubt=doubt) for mend in mends]
        elif file.path.endswith(columns.SUFFIXES):
            is_rst = file.path.endswith(".rst")
            mends = list(columns.with_column_doubts(text.content, mends, has_titles=is_rst))
        return _rewrite(file.path, text, mends)

    def _is_file(self, url: str) -> bool:
        paths = (path_below(base, url.partition("#")[0].partition("?")[0]) for base in self._bases)
        return self._root is not None and any(map(self._root.has_file, filter(None, paths)))


def _starts_as_binary(path: str) -> bool:
    """Spares reading a large binary file to its end. A full read reports any error."""
    with suppress(OSError), open(path, "rb") as file:
        start = file.read(_SNIFFED_BYTES)
        return Text(start).is_binary and not wide_encoding_of(start)
    return False


def _doubt_about(path: str, text: Text) -> str | None:
    if text.is_binary:
        return "a link of another length could damage a binary file"
    if os.path.splitext(path)[1].lower() in {".po", ".pot"}:
        return "a message catalog splits long URLs, and must agree with its sources"
    return None


def _apart(mends: Iterable[Mend]) -> Iterator[Mend]:
    """In order, without those that lie inside an earlier one."""
    end = 0
    for mend in sorted(mends, key=lambda mend: mend.start):
        if mend.start >= end:
            end = mend.end
            yield mend


def _rewrite(path: str, text: Text, mends: list[Mend]) -> Rewrite:
    mended, left, edits = [], [], []
    lines = line_numbers(text.content, (mend.start for mend in mends))
    for (start, end, new, doubt), line in zip(mends, lines, strict=True):
        old = text.content[start:end].decode(errors="replace")
        change = f"{old} -> {new}" if new else old
        if doubt or new is None:
            left.append(Finding(UNCERTAIN, f"{change} is left: {doubt}", path, line, old, new))
        else:
            mended.append(Finding("legacy", change, path, line, old, new))
            edits.append(Edit(start, end, new.encode()))
    content = apply_edits(text.content, edits) if edits else text.content
    return Rewrite(path, text, content, tuple(mended), tuple(left))
