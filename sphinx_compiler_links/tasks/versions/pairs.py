"""Which page of one version is which page of another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.counterparts import Counterparts, is_index, old_pages_of
from sphinx_compiler_links.moves.names import Move
from sphinx_compiler_links.moves.table import Table
from sphinx_compiler_links.tasks.versions.builds import BuiltVersion, VersionSet


class Pairs:
    """Finds a page's counterpart in another version.

    It goes by the moves of the two versions, those of `catalog`, and the `others`.
    """

    def __init__(
        self, versions: VersionSet, catalog: Catalog, others: Iterable[Table] = ()
    ) -> None:
        builds, others = versions.builds, list(others)
        presets = catalog.preset_tables({page for build in builds for page in build.site.pages})
        no_moves = Catalog(presets=catalog.presets)
        self._own_moves = {b: [*_tables(no_moves.over(b.catalog)), *others] for b in builds}
        # Those in force for each version.
        self.moves = {b: [*_tables(catalog.over(b.catalog)), *presets] for b in builds}
        self.live = {build: build.site.live() for build in builds}
        self._old_pages = {b: old_pages_of([*self.moves[b], *others], b.site.pages) for b in builds}
        self.between = cache(self._counterparts)

    def counterpart(self, here: BuiltVersion, there: BuiltVersion, page: str) -> str | None:
        return same_name(here, there, page) or self.between(here, there).of(page)

    def _counterparts(self, here: BuiltVersion, there: BuiltVersion) -> Counterparts:
        moves, old_pages = self.moves[here], self._old_pages[here]
        return Counterparts(
            here.site.pages, moves, old_pages, self.live[there], self._own_moves[there]
        )


def same_name(here: BuiltVersion, there: BuiltVersion, page: str) -> str | None:
    return next(filter(there.site.pages.__contains__, here.site.layout.docnames(page)), None)


def _tables(catalog: Catalog) -> list[Table]:
    return [catalog.page_moves.table, *catalog.recorded]


class PageNames:
    """Each name that any version has for a page, with that page in every version."""

    def __init__(self, versions: VersionSet, catalog: Catalog) -> None:
        self._builds = versions.newest_first()
        self._ages = {build: age for age, build in enumerate(self._builds)}
        self._given, self.all_moves = catalog.page_moves.table, _merged(self._builds, catalog)
        self.pairs = Pairs(versions, catalog, self.all_moves)
        self._holders: dict[str, list[BuiltVersion]] = defaultdict(list)
        for build in self._builds:
            for name in build.site.pages:
                self._holders[name].append(build)
        self._direct = {build: self._paired_directly(build) for build in self._builds}
        # The other names of each page, the newest first.
        self._aliases: dict[str, dict[str, None]] = defaultdict(dict)
        for found in self._direct.values():
            for name, page in found.items():
                self._aliases[name][page] = None

    def page_for(self, name: str, there: BuiltVersion) -> str | None:
        """The name may also be one that lived only between two of the versions."""
        if name in there.site.pages:
            return name
        if name not in self._holders:
            return self.pairs.between(there, there).of(name)
        found = self._direct[there].get(name)
        # As when one version declares `a b`, and the next has edited that to `a c`.
        return found or next(filter(there.site.pages.__contains__, self.others(name)), None)

    def others(self, name: str) -> list[str]:
        """The page's names in all versions, the nearest first, which is `name`."""
        found = [name]
        for alias in found:
            new = (other for other in self._aliases.get(alias, ()) if other not in found)
            found += [other for other in new if not self._are_apart(name, other)]
        return found

    def newest_with(self, name: str) -> BuiltVersion | None:
        return next(iter(self._holders.get(name, ())), None)

    def moves_so_far(self, build: BuiltVersion) -> list[Table]:
        """Its own, and those of the others whose old names no page has from this version on."""
        age = self._ages[build]
        done = (
            {old: move for old, move in table.by_old.items() if last.get(move, age + 1) > age}
            for table, last in self._last_live
        )
        return [*_tables(build.catalog), *map(Table, done)]

    @cached_property
    def _last_live(self) -> list[tuple[Table, dict[Move, int]]]:
        """Each table, with the age of the newest version in which each move is still to come."""
        found = []
        for table in (self._given, *self.all_moves):
            ages: dict[Move, int] = {}
            for name, (newest, *_) in self._holders.items():
                if step := table.page_step(name):
                    ages[step.move] = min(self._ages[newest], ages.get(step.move, len(self._ages)))
            found.append((table, ages))
        return found

    def _paired_directly(self, there: BuiltVersion) -> dict[str, str]:
        missing = (name for name in self._holders if name not in there.site.pages)
        found = {name: page for name in missing if (page := self._pair(name, there))}
        self.pairs.between.cache_clear()  # They would take memory for each two versions.
        return found

    def _pair(self, name: str, there: BuiltVersion) -> str | None:
        age = self._ages[there]
        here = min(self._holders[name], key=lambda build: abs(self._ages[build] - age))
        if found := same_name(here, there, name):
            return found
        found = self.pairs.counterpart(here, there, name)
        if age > self._ages[here]:
            # For an older version, a move that came later still is at most a backported rename.
            later = None if found in here.site.pages else found
            found = self.pairs.between(here, there).earlier(name) or later
        return None if found is None or self._is_only_sent(name, found) else found

    def _is_only_sent(self, name: str, other: str) -> bool:
        """Any version may show that an index was another page, and not only these two."""
        return (is_index(name) or is_index(other)) and self._are_apart(name, other)

    def _are_apart(self, name: str, other: str) -> bool:
        return any(other in build.site.pages for build in self._holders[name])


def _merged(builds: list[BuiltVersion], catalog: Catalog) -> list[Table]:
    """The moves of all versions, and then their presets'. For each old name, the newest counts."""
    own, recorded = dict[str, Move](), dict[str, Move]()
    for build in reversed(builds):
        own |= build.catalog.page_moves.table.by_old
        for table in build.catalog.recorded if catalog.presets else ():
            recorded |= table.by_old
    return [Table(own), Table(recorded)]
