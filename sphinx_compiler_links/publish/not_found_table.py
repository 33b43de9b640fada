"""The table that the 404 page loads: the pages and the unlisted moves of one site, or of several.

A row that several sites have is there once, and ends with the number of their set.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote

from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.moves.redirects import Route
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.shared import SharedSections
from sphinx_compiler_links.moves.unlisted import STEM, Answer, Removed, unlisted_names
from sphinx_compiler_links.publish.script import with_fragment_mark

PAGE = "404"
# Compressed, for up to 10,000 pages, and in proportion for more.
_MAX_BYTES, _PAGES = 190_000, 10_000
_MAX_OLD_NAMES = 10_000


class CoveredSite(NamedTuple):
    """A site, or one version of it, that the 404 page answers for."""

    # Its names below the base: `[""]` if it is alone, or `["2.0", "stable"]`. Links take the first.
    folders: Sequence[str]
    layout: Layout
    # Each live page, with its title or "".
    titles: Mapping[str, str]
    resolver: Resolver


def table_of(sites: Sequence[CoveredSite], default: CoveredSite, mark: str) -> bytes:
    """`sites` are newest first. The table starts with `mark`."""
    answers: dict[str, int] = {}
    sets: dict[str, int] = {}
    shared: dict[str, int] = {}

    def number(answer: Answer, layout: Layout) -> int:
        row = _for_script(answer, layout)
        if row and isinstance(answer, Route) and answer.shared:
            row["shared"] = shared_number(answer.shared, layout)
        return answers.setdefault(_as_json(row), len(answers))

    @cache
    def shared_number(table: SharedSections, layout: Layout) -> int:
        return shared.setdefault(_as_json(_links(table.sections, layout)), len(shared))

    def merged(rows_of_each: Iterable[Iterable[tuple[Any, ...]]]) -> list[list[Any]]:
        having: dict[tuple[Any, ...], int] = {}
        for index, rows in enumerate(rows_of_each):
            for row in rows:
                having[row] = having.get(row, 0) | 1 << index
        return [
            [*row, sets.setdefault(f"{bits:b}"[::-1], len(sets))]
            for row, bits in sorted(having.items())
        ]

    if not any(site.folders == default.folders for site in sites):
        sites = [*sites, default]
    moves = [(unlisted_names(site.resolver), site.layout) for site in sites]
    pages = merged((row for row in site.titles.items() if row[0] != PAGE) for site in sites)
    table = {
        "mark": mark,
        "default": [site.folders for site in sites].index(default.folders),
        "sites": [
            {
                "folders": [folder and f"{folder.strip('/')}/" for folder in site.folders],
                "dirhtml": layout.folders,
                "suffixes": [layout.link_suffix, layout.file_suffix],
                "patterns": [
                    [*name.split(STEM), number(answer, layout)]
                    for name, answer in own.patterns.items()
                ],
            }
            for site, (own, layout) in zip(sites, moves, strict=True)
        ],
        "names": merged(
            ((name, number(answer, layout)) for name, answer in own.names.items())
            for own, layout in moves
        ),
        "answers": list(map(json.loads, answers)),
        "old": merged(_old_names(site.resolver) for site in sites),
        "sets": list(sets),
        "pages": pages,
    }
    if shared:
        table["shared"] = list(map(json.loads, shared))
    return _within_limit(table)


def _old_names(resolver: Resolver) -> Iterator[tuple[str, str]]:
    """With their pages, which an address that is near an old name should offer too."""
    names = [name for table in resolver.tables for name in table.pages]
    for name in names if len(names) <= _MAX_OLD_NAMES else ():
        if (end := resolver.resolve(name)).moved and end.page in resolver.pages:
            yield name, end.page


def _for_script(answer: Answer, layout: Layout) -> dict[str, Any] | None:
    """A route has the keys that `forward.js` reads, with links that start at the site's root."""
    if answer is None:
        return None
    if isinstance(answer, Removed):
        return {"removed": answer.name.replace(STEM, "{*}")}
    ends = _links({"to": answer.target, "other": answer.other}, layout)
    return {**ends, "sections": _links(answer.sections, layout)}


def _links(places: Mapping[str, Place | None], layout: Layout) -> dict[str, str | None]:
    def link(place: Place) -> str:
        url = with_fragment_mark(layout.address(place))
        return url.replace(STEM, "{*}").replace(quote(STEM), "{*}")

    return {key: place and link(place) for key, place in places.items()}


def _within_limit(table: dict[str, Any]) -> bytes:
    """Old names give way, then the titles of the deepest pages, which are shown by name."""
    pages = table["pages"]
    limit = _MAX_BYTES * max(_PAGES, len({row[0] for row in pages}), len(table["names"])) / _PAGES
    titled = sorted((row for row in pages if row[1]), key=lambda row: row[0].count("/"))
    step = len(titled) // 8 + 1
    while True:
        content = _as_json(table).encode(errors="replace")
        if len(content) <= limit or len(zlib.compress(content)) <= limit:
            return content
        if table["old"]:
            table["old"] = []
        elif not titled:
            return content
        else:
            for row in titled[-step:]:
                row[1] = ""
            del titled[-step:]


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
