"""Several old releases against one new build: evidence from each to the next, and one result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from sphinx_compiler_links.cores import Spread
from sphinx_compiler_links.moves.names import GONE, Place, is_external, is_reference, page_name
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.tasks.diff.assets import FileOutcomes, files_of, with_file_chains
from sphinx_compiler_links.tasks.diff.builds import display_name
from sphinx_compiler_links.tasks.diff.compare import (
    ROUNDS,
    Comparison,
    OutlineCache,
    find_losses,
    serve,
    some_of,
    with_suggestions,
)
from sphinx_compiler_links.tasks.diff.listing import Listing
from sphinx_compiler_links.tasks.diff.losses import Outcomes, Serving, as_published
from sphinx_compiler_links.tasks.diff.objects import Successor
from sphinx_compiler_links.tasks.diff.order import newest_first
from sphinx_compiler_links.tasks.diff.suggest import Basis, Loss, LostName
from sphinx_compiler_links.tasks.diff.write import confident_moves
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.progress import Progress, no_progress

K = TypeVar("K")
V = TypeVar("V", Loss, LostName, Successor)
S = TypeVar("S", bound=Loss | LostName | Successor)


def compare_releases(
    sites: Mapping[str, Site],
    new: Serving,
    *,
    advice: Resolver | None = None,
    excludes: Excludes | None = None,
    files: Sequence[str] = (),
    progress: Progress = no_progress,
    spread: Spread = map,
    trusts_names: bool = True,
) -> Comparison:
    """`sites` are by location. Without `trusts_names`, a match that no text backs is a guess."""
    sites = {location: sites[location] for location in newest_first(sites, new.site)}
    releases = _Releases(sites, excludes, files, OutlineCache(progress, spread), trusts_names)
    if len(sites) > 1:
        result = releases.settled(new, advice)
    else:
        [result] = releases.each(new, advice)
        if not trusts_names and not result.by_text:
            result = merge([result], new, advice)
    return replace(result, releases=list(map(display_name, sites)), old_notes=releases.notes())


@dataclass
class _Releases:
    """Compares each old release with the new build.

    `sites` has the newest first. Few are held with their text, so that many fit in memory.
    """

    sites: Mapping[str, Site]
    excludes: Excludes | None
    files: Sequence[str]
    texts: OutlineCache
    trusts_names: bool
    _notes: dict[str, list[str]] = field(default_factory=dict)
    # Where the releases send each lost name, with None for one that is unsure.
    _ends: dict[object, set[object]] = field(default_factory=dict)

    def settled(self, new: Serving, advice: Resolver | None) -> Comparison:
        """The moves from one release are evidence in another, as they would be in a second run."""
        result = merge(self.each(new, advice), new, advice)
        if all(len(ends) == 1 for ends in self._ends.values()):
            return result  # The releases agree, so none has news for another.
        urls = new.store.urls if new.store else None
        for _ in range(ROUNDS):
            mended, _ = serve(new.site, new.catalog, confident_moves(result), urls)
            left = merge(self.each(mended, None), mended)
            places = _newly_sure(result.places, left.places)
            names = _newly_sure(result.names, left.names)
            if not places and not names:
                break
            gained = replace(result, places={**result.places, **places}, names=names)
            result = merge([result, gained], new, advice)
        return result

    def each(self, new: Serving, advice: Resolver | None) -> Iterator[Comparison]:
        """Each release against the new build, with the evidence of the release after it."""
        # The last release with text, and the last of all if that has none.
        later: list[Comparison] = []
        for location, site in self.sites.items():
            comparison = find_losses(site, new, self.excludes, self.files)
            name = display_name(location)
            self._notes.setdefault(name, comparison.notes_on_old(name))
            for rest in later if comparison.has_losses else ():
                comparison = _traced(comparison, self._step(site, rest.old, new), rest)
            yield (comparison := self._suggest(comparison, new, advice))
            self._note_ends(comparison.places)
            self._note_ends(comparison.names)
            others = (rest for rest in later if rest.by_text and not comparison.by_text)
            later = [*others, comparison]
            self.texts.keep_only([new.site, *(rest.old for rest in later)])

    def notes(self) -> list[str]:
        """Each once, with the releases that it is about."""
        about = defaultdict(list)
        for name, notes in self._notes.items():
            for note in notes:
                about[note].append(name)
        return [
            note
            if len(names) == len(self._notes) or names[0] in note
            else f"{note} ({some_of(names)})"
            for note, names in about.items()
        ]

    def _note_ends(self, found: Mapping[K, V]) -> None:
        for lost, end in found.items():
            self._ends.setdefault(lost, set()).add(end.new if end.basis is Basis.SURE else None)

    def _step(self, old: Site, later: Site, new: Serving) -> Comparison:
        between = as_published(replace(later, assets=files_of(later)) if self.files else later, new)
        return self._suggest(find_losses(old, between, self.excludes, self.files), between, None)

    def _suggest(self, comparison: Comparison, new: Serving, advice: Resolver | None) -> Comparison:
        comparison = with_suggestions(comparison, new, advice, self.texts)
        return comparison if self.trusts_names or comparison.by_text else _doubted(comparison)


def _newly_sure(before: Mapping[K, V], after: Mapping[K, V]) -> dict[K, V]:
    unsure = (name for name in after if name in before and before[name].basis is not Basis.SURE)
    return {name: after[name] for name in unsure if after[name].basis is Basis.SURE}


def _doubted(comparison: Comparison) -> Comparison:
    """`merge` makes sure again what follows from moves, labels and names that stayed."""

    def doubt(found: V) -> V:
        return _with_basis(found, Basis.GUESS)

    led_to = comparison.outcomes.led_to
    return replace(
        comparison,
        places={
            at: loss if at in led_to else doubt(loss) for at, loss in comparison.places.items()
        },
        names={name: doubt(successor) for name, successor in comparison.names.items()},
    )


def _with_basis(found: V, limit: Basis) -> V:
    """The same suggestion, but no surer than the limit."""
    basis = min(found.basis, limit)
    if isinstance(found, Successor):
        return found._replace(basis=basis)
    return replace(found, basis=basis)


class _Surest(dict[K, S]):
    """Keeps the surest suggestion for each name, and among equals the first."""

    def __init__(self, first: Iterable[tuple[K, S]] = ()) -> None:
        super().__init__(first)
        self._lacks_text: set[K] = set()

    def offer(self, name: K, found: S | None, *, by_text: bool = True) -> bool:
        if found is None:
            return False
        had_text = name not in self._lacks_text
        if name in self and (self[name].basis, had_text) >= (found.basis, by_text):
            return False
        self[name] = found
        (self._lacks_text.discard if by_text else self._lacks_text.add)(name)
        return True


def _traced(comparison: Comparison, step: Comparison, rest: Comparison) -> Comparison:
    """With where its losses went by the `step` to the next release, and the `rest` of the way."""
    # What a mere record says of its own names must not keep this release's text from being heard.
    is_weaker = comparison.by_text and not rest.by_text
    places, names = _Surest(comparison.places.items()), _Surest(comparison.names.items())
    for place in comparison.outcomes.lost:
        first = _end_of(place, step)
        if not first or not first.new or first.basis is Basis.NEAREST:
            continue
        if not (is_weaker and first.new == place) and (end := _onward(first.new, rest)):
            places.offer(place, _with_basis(replace(end, old=place), first.basis))
    if step.listings and rest.listings:
        for name in comparison.outcomes.lost_names:
            if (line := step.names.get(name)) or not is_weaker:
                names.offer(name, _name_onward(line or Successor(name, Basis.SURE, name), rest))
    onward = {lost.old: lost for lost in rest.files.lost}
    files = _Surest((lost.old, lost) for lost in comparison.files.lost)
    for lost in step.files.lost:
        if lost.old in files and lost.new and (new := onward.get(lost.new, lost).new):
            moved = replace(onward.get(lost.new, lost), old=lost.old, line=(lost.old, new))
            files.offer(lost.old, _with_basis(moved, lost.basis))
    return replace(
        comparison,
        places=places,
        names={name: line._replace(by=name) for name, line in names.items()},
        files=replace(comparison.files, lost=list(files.values())),
    )


def _end_of(place: Place, comparison: Comparison) -> Loss | None:
    """Where a place is by one comparison. None if it was not compared."""
    end = comparison.outcomes.ends.get(place)
    return Loss(place, end.place, Basis.SURE) if end else comparison.places.get(place)


def _onward(place: Place, rest: Comparison) -> Loss | None:
    end = _end_of(place, rest)
    if place.page == GONE or is_external(place.page):
        end = Loss(place, place, Basis.SURE)
    elif end is None and (page := _end_of(Place(place.page), rest)):
        end = _with_basis(page, Basis.GUESS)
    # To let a URL go is the user's decision, for each name.
    return _with_basis(end, Basis.GUESS) if end and end.new == Place(GONE) else end


def _name_onward(line: Successor, rest: Comparison) -> Successor | None:
    assert rest.listings is not None
    if line.new == GONE:
        return None
    if not is_reference(line.new):
        end = _onward(Place.of(line.new), rest)
        if end is None or end.new is None or end.basis is Basis.NEAREST:
            return None
        return _with_basis(line._replace(new=page_name(str(end.new))), end.basis)
    if last := rest.names.get(line.new):
        return _with_basis(last, line.basis)
    is_listed = line.new in rest.listings[1].places
    return line._replace(new=rest.renamed.get(line.new, line.new)) if is_listed else None


def merge(
    comparisons: Iterable[Comparison], new: Serving, advice: Resolver | None = None
) -> Comparison:
    """One finding for each loss of any of them. Among equally sure suggestions the first counts.

    It goes by their `outcomes`, `places` and `names`, and lists the losses anew. It has no notes on
    the old sites.
    """
    total = _Total(new.site)
    for comparison in comparisons:
        total.add(comparison)
    return with_suggestions(total.comparison(new), new, advice, None)


class _Total:
    """All that any old site had, as one site, and the best suggestion for each loss."""

    def __init__(self, new: Site) -> None:
        self._old, self._outcomes, self._files = Site(), Outcomes(), FileOutcomes()
        self._sum = Comparison(
            self._old, new, self._outcomes, [], {}, True, self._files, old_notes=()
        )
        self._places = _Surest[Place, Loss]()
        self._names = _Surest[str, Successor]()
        self._lost_files = _Surest[str, LostName]()
        # For a member, the line that mended it in the release that placed it.
        self._lines: dict[str, Successor | None] = {}

    def add(self, other: Comparison) -> None:
        self._add_site(other.old)
        own, theirs = self._outcomes, other.outcomes
        own.ends = theirs.ends | own.ends
        own.astray |= theirs.astray
        own.lost_names = sorted({*own.lost_names, *theirs.lost_names})
        for place in theirs.lost:
            led_to = theirs.led_to.get(place)
            if self._places.offer(
                place, other.places[place], by_text=other.by_text or bool(led_to)
            ):
                own.led_to.pop(place, None)
                own.led_to |= {place: led_to} if led_to else {}
        for name, line in other.names.items():
            if self._names.offer(name, line, by_text=other.by_text):
                self._lines[name] = other.names.get(line.by)
        self._files.compared |= other.files.compared
        for file in other.files.lost:
            self._lost_files.offer(file.old, file)
        listings = self._sum.listings
        if other.listings:
            own_names = listings[0] if listings else Listing(self._old, {}, {})
            listings = own_names.over(other.listings[0]), other.listings[1]
        self._sum = replace(
            self._sum,
            respelled={**self._sum.respelled, **other.respelled},
            by_text=self._sum.by_text and other.by_text,
            listings=listings,
            unlisted=sorted({*self._sum.unlisted, *other.unlisted}),
        )

    def _add_site(self, site: Site) -> None:
        own = self._old
        for name, page in site.pages.items():
            first = own.pages.setdefault(name, page)
            if first != page:
                anchors = (first.anchors or frozenset()) | (page.anchors or frozenset())
                sections = {**first.sections, **page.sections, **first.sections}
                own.pages[name] = replace(first, anchors=anchors or None, sections=sections)
        own.labels = site.labels | own.labels
        own.unrecorded = sorted({*own.unrecorded, *site.unrecorded})

    def comparison(self, new: Serving) -> Comparison:
        outcomes = self._outcomes
        outcomes.lost = list(self._places)
        outcomes.ends = {at: end for at, end in outcomes.ends.items() if at not in self._places}
        self._files.lost = with_file_chains(dict(sorted(self._lost_files.items())), new)
        names = {
            name: line if self._names.get(line.by) == self._lines[name] else line._replace(by=name)
            for name, line in self._names.items()
        }
        # An anchor with no successor goes to its page, which another release may have placed.
        places = {
            at: loss
            for at, loss in self._places.items()
            if not at.anchor or loss.basis is not Basis.NEAREST
        }
        return replace(self._sum, places=places, names=names)
