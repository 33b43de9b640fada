"""What only a build shows, such as autodoc's ids. For the sources it is unknown, not absent."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.source.folder import SourceFolder

UNSEEN = (
    "only a build shows whether the old name is still there; "
    "add --moves with the site record of a build that has these moves"
)
# Sphinx numbers these by itself, or makes them of a formula's label.
_ON_ANY_PAGE = re.compile(r"id\d+|index-\d+|equation-.+").fullmatch


def resolvers(
    sources: SourceFolder, catalog: Catalog, record: Site | None
) -> tuple[Resolver, Resolver | None]:
    """One for what is known to be live, and one for all that may be, if that is more.

    A link is mended only if they agree on it.
    """
    folders = bool(record and record.layout.folders)
    by_sources = catalog.resolver(Live(sources, folders=folders))
    if record and _has_the_moves(record, catalog):
        built = _Widened(
            sources,
            lambda page: page in record.pages and not _is_named(by_sources, page),
            partial(_was_built, sources, by_sources, record),
        )
        return Resolver(by_sources.tables, Live(built, folders=folders)), None
    possible = _Widened(
        sources,
        partial(_may_be_generated, sources, by_sources),
        partial(_may_have, sources, by_sources),
    )
    return by_sources, Resolver(by_sources.tables, Live(possible, folders=folders))


def _has_the_moves(record: Site, catalog: Catalog) -> bool:
    """A record from before a move has the old names as live ones."""
    return record.source == "record" and catalog.moves.pairs().keys() <= record.moves.keys()


def _was_built(
    sources: SourceFolder, resolver: Resolver, record: Site, page: str, anchor: str
) -> bool:
    is_there = page in record.pages and anchor in (record.pages[page].anchors or ())
    return is_there and (
        not _is_named(resolver, page, anchor) or _may_have(sources, resolver, page, anchor)
    )


def _is_named(resolver: Resolver, page: str, anchor: str = "") -> bool:
    """Whether an exact move says that it has left. A wildcard says that of nothing."""
    name = str(Place(page, anchor))
    return any(name in (table.anchors if anchor else table.pages) for table in resolver.tables)


def _may_be_generated(sources: SourceFolder, resolver: Resolver, page: str) -> bool:
    step = resolver.page_step(page)
    return step is not None and "*" in step.move.old and sources.may_generate(page)


def _may_have(sources: SourceFolder, resolver: Resolver, page: str, anchor: str) -> bool:
    words = sources.id_makers(page)
    if _is_named(resolver, page, anchor):
        return anchor.rpartition(".")[2] in words
    if words or _ON_ANY_PAGE(anchor):
        return True
    # Where a wildcard sends it to a page that lacks it, it may be an id of the theme's.
    end = resolver.resolve(page, anchor)
    is_lost = end.moved and end.anchor and end.page in sources
    return bool(is_lost and not sources.id_makers(end.page) and end.anchor not in sources[end.page])


class _Widened(Mapping[str, Collection[str] | None]):
    """The pages and ids of the sources, and more that can only be asked for by name."""

    def __init__(
        self,
        sources: SourceFolder,
        has_page: Callable[[str], bool],
        has_anchor: Callable[[str, str], bool],
    ) -> None:
        self._sources, self._has_page, self._has_anchor = sources, has_page, has_anchor

    def __contains__(self, page: object) -> bool:
        return page in self._sources or self._has_page(str(page))

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, page: str) -> Collection[str] | None:
        if page in self._sources:
            return _WidenedIds(self._sources[page], partial(self._has_anchor, page))
        if page in self:
            return None
        raise KeyError(page)


class _WidenedIds(Collection[str]):
    def __init__(self, known: Collection[str], has_also: Callable[[str], bool]) -> None:
        self._known, self._has_also = known, has_also

    def __contains__(self, anchor: object) -> bool:
        return anchor in self._known or self._has_also(str(anchor))

    def __iter__(self) -> Iterator[str]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)

    def __bool__(self) -> bool:
        return True
