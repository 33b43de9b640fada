"""Where each lost anchor went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.tasks.diff.evidence import Evidence, Item
from sphinx_compiler_links.tasks.diff.matching import Match, match
from sphinx_compiler_links.tasks.diff.outline import Outline

# A part's name is its heading again, and its path is its page's name with that heading.
_WEIGHTS = Evidence(
    phrases=2,
    ids=0.8,
    remnant=0.9,
    vocabulary=1.7,
    name=0.35,
    title=0.5,
    path=0.7,
    wording=0.55,
    unrelated=-0.9,
    group=0.45,
    order=0.55,
    parent=0.05,
    children=0.5,
)
_GENERIC_WORDS = 2


class _Parts:
    """The parts of a site as items, and the part that each anchor belongs to."""

    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self.items = [item for page in outlines for item in _items(page, outlines[page])]
        self.holder: dict[Place, Place] = {}
        self.inner: set[Place] = set()
        for page, outline in outlines.items():
            for part in outline.parts:
                anchors = (part.anchor, *part.ids, *part.inner_ids)
                self.holder |= {Place(page, anchor): Place(page, part.anchor) for anchor in anchors}
                self.inner.update(Place(page, anchor) for anchor in part.inner_ids)
        counts = Counter(place.anchor for place in self.holder)
        self.unique = {place.anchor: place for place in self.holder if counts[place.anchor] == 1}


def match_anchors(
    old: Mapping[str, Outline],
    new: Mapping[str, Outline],
    settled: Mapping[Place, Place],
    lost: Collection[Place],
) -> dict[Place, Match]:
    """`settled` says where pages and anchors went, as far as that is known."""
    if not lost:
        return {}
    before, after = _Parts(old), _Parts(new)
    known = {
        before.holder[place]: after.holder[end]
        for place, end in settled.items()
        if place in before.holder and place not in before.inner and end in after.holder
    }
    holders = {place: before.holder[place] for place in lost if place in before.holder}
    wanted = [part for part in dict.fromkeys(holders.values()) if part not in known]
    homes = {place.page: end.page for place, end in settled.items() if not place.anchor}
    homes |= {page: new[home].points_to() or home for page, home in homes.items() if home in new}
    parts = match(before.items, after.items, known, wanted, _WEIGHTS, homes)
    parts |= {part: Match(end, confident=True, shared=False) for part, end in known.items()}
    found = {}
    for place, holder in holders.items():
        if best := _within(place, parts.get(holder), before, after):
            found[place] = best
    return found


def _within(place: Place, part: Match | None, before: _Parts, after: _Parts) -> Match | None:
    """The match for one anchor, given the match of the part that holds it."""
    if part and part.place.anchor:
        same = Place(part.place.page, place.anchor)
        if after.holder.get(same) == part.place:
            return part._replace(place=same)
    if place not in before.inner:
        return part
    # It labels a figure or a paragraph, which may have left its section.
    if place.anchor in before.unique and place.anchor in after.unique:
        return Match(after.unique[place.anchor], confident=True, shared=False)
    return part and part._replace(confident=False)


def _items(page: str, outline: Outline) -> Iterator[Item]:
    places = [None, *(Place(page, part.anchor) for part in outline.parts), None]
    parents = outline.parents()
    for number, part in enumerate(outline.parts):
        is_entry = not part.heading
        # An API entry keeps its last name when its module or class changes.
        name = part.anchor.rpartition(".")[2] if is_entry else part.heading
        yield Item(
            Place(page, part.anchor),
            name=name,
            title=part.anchor if is_entry else part.heading,
            # Where there is text, an id that repeats the heading must not outweigh it.
            ids=[*(part.labels() if part.words else part.ids), *part.inner_ids],
            words=part.words,
            group=page,
            before=places[number],
            after=places[number + 2],
            is_generic=not is_entry and len(part.heading.split()) <= _GENERIC_WORDS,
            is_entry=is_entry,
            parent=Place(page, parents[part.anchor]) if part.anchor in parents else None,
        )
