"""Keeps mapped toctree entries from listing a page twice, or below itself.

That takes all toctrees together, so it is settled once every document is read.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sphinx import addnodes
from sphinx.util import logging

from sphinx_compiler_links.extension.build import Build

# On a toctree node: a `Mapped` for each page that an old entry leads to, as a plain tuple.
MAPPED_PAGES = "compiler_links_mapped"


class Mapped(NamedTuple):
    page: str
    # The old page became only a section there, which is the weaker claim to list it.
    is_section: bool
    is_listed: bool


def drop_surplus_entries(build: Build) -> list[str]:
    """Reads again, and returns, the documents whose toctrees must gain or lose such an entry."""
    env = build.env
    mapped = {document: found for document in env.tocs if (found := _mapped_in(build, document))}
    if not mapped:
        return []
    build.surplus_entries = set(_surplus(build, mapped))
    outdated = [
        document
        for document, entries in sorted(mapped.items())
        if any(e.is_listed == ((document, e.page) in build.surplus_entries) for e in entries)
    ]
    # The first reading has given their warnings.
    with logging.suppress_logging():
        for document in outdated:
            build.app.emit("env-purge-doc", env, document)
            env.clear_doc(document)
            build.app.builder.read_doc(document)
    return outdated


def _mapped_in(build: Build, document: str) -> list[Mapped]:
    trees = build.env.tocs[document].findall(addnodes.toctree)
    return [Mapped(*entry) for tree in trees for entry in tree.attributes.get(MAPPED_PAGES, ())]


def _surplus(build: Build, mapped: dict[str, list[Mapped]]) -> Iterator[tuple[str, str]]:
    parents: dict[str, set[str]] = defaultdict(set)
    for document, pages in build.env.toctree_includes.items():
        by_move = [entry.page for entry in mapped.get(document, ()) if entry.is_listed]
        for page in set(pages):
            if page not in by_move or pages.count(page) > by_move.count(page):
                parents[page].add(document)
    claims = {(e.is_section, document, e.page) for document, found in mapped.items() for e in found}
    granted = set()
    for _, document, page in sorted(claims):
        if not parents[page] and not _is_above(page, document, parents):
            parents[page].add(document)
            granted.add((document, page))
        elif (document, page) not in granted:
            yield document, page


def _is_above(page: str, document: str, parents: dict[str, set[str]]) -> bool:
    seen, pending = {document}, [document]
    while pending:
        above = parents[pending.pop()] - seen
        seen |= above
        pending += above
    return page in seen
