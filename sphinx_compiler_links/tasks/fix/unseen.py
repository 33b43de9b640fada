"""What only a build shows, such as autodoc's ids. For the sources it is unknown, not absent."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property, partial

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.derived import (
    implied_moves,
    needs_places,
    object_at,
    to_references,
)
from sphinx_compiler_links.moves.names import (
    PYTHON,
    Kind,
    Move,
    Origin,
    Place,
    bare,
    is_reference,
    kind_of,
    label_name,
    may_be_index,
    object_name,
    page_name,
)
from sphinx_compiler_links.moves.references import ReferenceResolver, owners_of
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolution, Resolver, Search
from sphinx_compiler_links.moves.table import MoveSet, Step, Table
from sphinx_compiler_links.site.content import is_serial
from sphinx_compiler_links.site.links import ADD_RECORD
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.objects import SourceObjects

UNSEEN = f"only a build shows whether the old name is still there; {ADD_RECORD}"


class KnownNames:
    """The live labels and objects, as far as the sources and a record show them."""

    def __init__(self, sources: SourceFolder, catalog: Catalog, record: Site | None) -> None:
        self._sources, self._moves, self._record = sources, catalog.moves, record or Site()
        self.is_current = bool(record and _has_the_moves(record, catalog))
        self._has_objects = self.is_current and self._record.objects is not None
        self.catalog = catalog
        self.need_places = needs_places(catalog.moves) and not _renames_labels_only(catalog.moves)
        self._objects = sources.objects if self.need_places else SourceObjects()
        if self.need_places:
            # A record from before the moves may have a name at its old place.
            self.catalog = catalog.at(self.places if self.is_current else self.in_sources)

    @property
    def are_all(self) -> bool:
        """Whether a build has no others."""
        return self._has_objects or self._objects.are_all

    @cached_property
    def in_sources(self) -> dict[str, str]:
        tables = (self._moves.pages, self._moves.references) if self.need_places else ()
        targets = {bare(move.new) for table in tables for move in to_references(table)}
        labels = self._sources.label_places(checked=targets)
        places = {label_name(label): page_name(str(place)) for label, place in labels.items()}
        return places | self._objects.places

    @cached_property
    def places(self) -> dict[str, str]:
        return self.in_record | self.in_sources

    @cached_property
    def in_record(self) -> dict[str, str]:
        record, moves = self._record, self._moves.references
        labels = record.label_places()
        objects = record.foreign_places | (record.objects or {})
        if self.is_current:
            return {name: at for name, at in labels.items() if name not in moves.pages} | objects
        # An inventory keeps old names as aliases, and an older record has them as live ones.
        labels = {name: at for name, at in labels.items() if not moves.page_step(name)}
        exact = ReferenceResolver([Table(moves.pages)], self.in_sources)
        return labels | {name: at for name, at in objects.items() if not exact.page_step(name)}

    @cached_property
    def types(self) -> dict[str, str]:
        known = {name: kind for name, kind in self._objects.types.items() if kind}
        return self._record.object_types | known

    @cached_property
    def resolver(self) -> ReferenceResolver:
        """Unlike the catalog's, it knows the objects that are live at no known place."""
        places = dict.fromkeys(self._objects.types, "") | self.places
        maybe = [] if self.are_all else [self._maybe_implied()]
        return ReferenceResolver([*self.catalog.references.tables, *maybe], places)

    def may_be_old(self, name: str) -> bool:
        """For a name whose moves end nowhere. A wildcard also matches what never was one."""
        return not self.are_all or self._is_exact(name)

    def doubt_about(self, old: str, end: Resolution) -> str | None:
        """What speaks against an old object's new name. An exact move is the user's word."""
        is_exact, objects = self._is_exact(old), self._objects
        if not end.moved and not is_exact:
            return f"only a build shows whether the new name is there; {ADD_RECORD}"
        is_member = old not in self._moves.references.pages
        has_owner = is_member and _owner_of(end.page) in objects.types
        if not end.moved and (self._has_objects or (objects.are_all and has_owner)):
            return "nothing under --root defines the new name"
        recorded = self._record.objects or {}
        if old in recorded and recorded[old] != recorded.get(end.page):
            return f"the site record still has the old name; {ADD_RECORD}"
        if is_exact or not (step := self.resolver.page_step(old)):
            return None
        pattern = bare(step.move.old)
        takes_any = pattern == "*" or ("*" in pattern and "*" not in step.move.new)
        if takes_any and self._sources.settings.adds_names:
            return "its wildcard may also match the name of another project's object"
        may_be_live = takes_any or not objects.unlisted.isdisjoint((old, _owner_of(old)))
        return UNSEEN if may_be_live and not self.are_all else None

    def unplaced(self, end: Resolution) -> str | None:
        """The doubt about a page or an anchor that ends at a name with no known place."""
        if end.outcome is not Outcome.UNPLACED:
            return None
        if self._has_objects:
            return "the site record does not have the label or the object that it has moved to"
        return f"it has moved to a label or an object that the sources do not place; {ADD_RECORD}"

    def _is_exact(self, name: str) -> bool:
        exact = self._exact.resolve(name)
        is_same = exact.place == self.resolver.resolve(name).place
        return is_same and exact.outcome is not Outcome.UNKNOWN

    @cached_property
    def _exact(self) -> ReferenceResolver:
        """Without wildcards, and without moves that may not be implied after all."""
        tables = [Table(table.pages) for table in self.catalog.references.tables]
        return ReferenceResolver(tables, self.resolver.places)

    def _maybe_implied(self) -> Table:
        """The moves that anchor moves imply if their targets are autodoc's objects."""
        guesses = {}
        for move in self._moves.pages.anchors.values():
            if is_reference(move.new):
                guesses[move.new] = move.old
            elif anchor := Place.of(move.new).anchor:
                guesses[object_at(anchor)] = move.new
        return implied_moves(self._moves.pages, guesses | self.places)


def resolvers(
    sources: SourceFolder, names: KnownNames, record: Site | None
) -> tuple[Resolver, Resolver | None]:
    """One for what is known to be live, and one for all that may be, if that is more.

    A link is mended only if they agree on it.
    """
    folders = bool(record and record.layout.folders)
    files = record.live().files if record and record.assets and names.is_current else ()
    tables = names.catalog.page_tables(sources)

    def resolver(pages: Mapping[str, Collection[str] | None]) -> Resolver:
        live = Live(pages, files, folders)
        if names.is_current or not names.need_places:
            return Resolver(tables, live)
        return _PartlyPlaced(tables, live, sources, names)

    by_sources = resolver(sources)
    if record and names.is_current:
        built = _Widened(
            sources,
            lambda page: page in record.pages and not _is_named(by_sources, page),
            partial(_was_built, sources, by_sources, record),
        )
        return resolver(built), None
    possible = _Widened(
        sources,
        partial(_may_be_generated, sources, by_sources),
        partial(_may_have, sources, by_sources),
    )
    return by_sources, resolver(possible)


class _PartlyPlaced(Resolver):
    """Ends as `UNPLACED` wherever a place that the sources lack may decide."""

    def __init__(
        self, tables: list[Table], live: Live, sources: SourceFolder, names: KnownNames
    ) -> None:
        self._sources, self._names = sources, names
        self._placed = set(map(Place.of, names.in_sources.values()))
        # The catalog has put an exact move for each known name in place of these.
        wildcards = {m.old: m for m in to_references(names.catalog.moves.pages) if "*" in m.new}
        if wildcards and not names.are_all:
            tables = [Table(tables[0].by_old | wildcards), *tables[1:]]
        super().__init__(tables, live)

    def page_step(self, page: str) -> Step | None:
        return self._with_object(page.rpartition("/")[2], super().page_step(page))

    def _search(self, page: str, anchor: str) -> Search:
        """An id that only may be there is no reason to pass over a move to a name."""
        step = self.tables[0].anchor_step(page, anchor) if anchor else None
        step = self._with_object(bare(object_at(anchor)), step) if "." in anchor else step
        is_derived = step and step.move.origin is Origin.ALIAS and self._names.are_all
        if step and (is_derived or is_reference(step.move.new)):
            if (page, anchor) in self._placed or anchor in (self._sources.get(page) or ()):
                return Resolution(Outcome.LIVE, page, anchor, anchor_found=True)
            if (end := (yield from self._follow(step, ""))).outcome is not Outcome.DANGLING:
                return end._replace(anchor_found=True)
        return (yield from super()._search(page, anchor))

    def _with_object(self, text: str, step: Step | None) -> Step | None:
        """An old object takes its anchor and its page along, which only an exact move beats."""
        if (step and "*" not in step.move.old) or self._names.are_all:
            return step
        end = self._names.resolver.resolve(object_name(PYTHON, text))
        has_left = end.moved or (end.outcome is Outcome.DANGLING and "." in text)
        if has_left and kind_of(end.page) is Kind.OBJECT and end.page not in self._names.in_sources:
            return Step(Move(text, end.page, Origin.ALIAS), end.page)
        return step


def _renames_labels_only(moves: MoveSet) -> bool:
    """Then no place matters, which spares a second look at every source."""
    kinds = {kind_of(name) for move in moves.references.moves() for name in (move.old, move.new)}
    return kinds <= {Kind.LABEL, Kind.GONE} and not needs_places(MoveSet(moves.pages.moves()))


def _owner_of(name: str) -> str:
    return next((owner for owner, _, _ in owners_of(name)), "")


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
    is_wildcard = step is not None and "*" in step.move.old
    # Not part of `may_generate`: there it would hide the loss of a document with such a name.
    return is_wildcard and bool(may_be_index(page) or sources.may_generate(page))


def _may_have(sources: SourceFolder, resolver: Resolver, page: str, anchor: str) -> bool:
    words = sources.id_makers(page)
    if _is_named(resolver, page, anchor):
        return anchor.rpartition(".")[2] in words
    # Any page may have ids that Sphinx counts, or makes of a formula's label.
    if words or is_serial(anchor) or anchor.startswith("equation-"):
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
