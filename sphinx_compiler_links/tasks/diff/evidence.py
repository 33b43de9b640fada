"""What speaks for a new item as the successor of an old one. An item is a page or a part."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.tasks.diff.similarity import (
    Arrival,
    Features,
    Likeness,
    containment,
    phrases,
    plain,
    spelling,
    tokens,
    vocabulary,
)

# Beyond this many words, only a sample of the phrases is compared, which bounds the memory.
_WORDS_IN_FULL = 1_000_000
# Beyond this many items, those that have a predecessor are searched only for what they gained.
_SEARCHED_IN_FULL = 2000
# With this many rare phrases in one new item and few in any other, the search can stop.
_OBVIOUS = 12
_NAMESAKES = 4
# Two texts seldom have this share of their rare phrases in common by chance.
_REMNANT = 0.15
# Texts of this length on one subject are at least this much alike, however they are worded.
_TELLING_WORDS = 40
_SAME_SUBJECT = 0.15


class Item(NamedTuple):
    """A page or a part of one, as the matcher sees it.

    `group` is a page's folder, or a part's page. `before` and `after` are in reading order.
    """

    place: Place
    name: str
    title: str
    ids: Collection[str]
    words: Sequence[int]
    group: str
    before: Place | None
    after: Place | None
    # The first words of a page. Where it is split, a visitor with no fragment wants these.
    opening: Sequence[int] = ()
    # The section that it is in, or the page that lists it.
    parent: Place | None = None
    # The labels on a page's title, and the keys of the links to it.
    labels: Collection[str] = ()
    links: Collection[int] = ()
    # Its heading is so short that any page may have it, as with "Troubleshooting".
    is_generic: bool = False
    # It documents an object or an option, and has no heading.
    is_entry: bool = False


class Evidence(NamedTuple):
    """What speaks for one successor, each from 0 to 1. The same record holds the weights."""

    # The shares of the old item's text and ids that arrived in the new one.
    phrases: float = 0
    ids: float = 0
    # More of its phrases arrived than chance explains, though it may have been rewritten.
    remnant: float = 0
    # The shares of its opening, its labels and the links to it that arrived.
    opening: float = 0
    labels: float = 0
    links: float = 0
    # How alike the two are.
    vocabulary: float = 0
    name: float = 0
    title: float = 0
    path: float = 0
    # One's name or title is the other's with words added.
    wording: float = 0
    # Both have enough text to tell, and it is about different things.
    unrelated: float = 0
    # The share of the old item's group that went to the new one's, or 1 if it went as a whole.
    group: float = 0
    # The shares of its two neighbours, its parent and its children that are the new one's.
    order: float = 0
    parent: float = 0
    children: float = 0


class Comparer:
    """Compares items, which it knows by their positions in `old` and `new`."""

    def __init__(
        self,
        old: Sequence[Item],
        new: Sequence[Item],
        sources: Mapping[int, Sequence[int]],
        homes: Mapping[str, str],
    ) -> None:
        self._old, self._new, self._homes = old, new, homes
        stride = 1 + sum(len(item.words) for item in old) // _WORDS_IN_FULL

        def arrival(field: str, of: Callable[[Any], Features], enough: float) -> Arrival[Any]:
            before, after = (list(map(attrgetter(field), side)) for side in (old, new))
            return Arrival(before, after, of, sources, enough)

        self._phrases = arrival("words", partial(phrases, stride=stride), max(1, 6 / stride))
        self._ids, self._labels = arrival("ids", tokens, 1), arrival("labels", tokens, 1)
        self._openings, self._links = arrival("opening", phrases, 6), arrival("links", set, 1)
        self._vocabulary = Likeness(old, new, lambda item: vocabulary(item.words))
        self._names = Likeness(old, new, lambda item: spelling(item.name))
        self._titles = Likeness(old, new, lambda item: spelling(item.title))
        self._paths = Likeness(old, new, lambda item: tokens(plain(str(item.place)).split()))
        self._namesakes = Counter(item.name for item in old)
        self._same_titles = Counter(item.title for item in old)
        self._in_group = Counter((item.group, item.name) for item in old if item.group in homes)
        self._sources = sources

    def candidates(self, wanted: Collection[int]) -> dict[int, set[int]]:
        """A few new items for each old one, so that the time does not grow with their product."""
        if len(self._new) <= _NAMESAKES:
            return {item: set(range(len(self._new))) for item in wanted}
        found = self._with_same_name(wanted)
        by_text = self._phrases.search(wanted)
        obvious = {
            item: votes[0][0]
            for item, votes in by_text.items()
            if len(votes) == 1 and votes[0][1] >= _OBVIOUS
        }
        is_large = len(self._new) > _SEARCHED_IN_FULL
        rest = [item for item in wanted if item not in obvious or not is_large]
        among: Collection[int] = range(len(self._new)) if rest else ()
        if len(among) > _SEARCHED_IN_FULL:
            among = sorted(set(among).difference(obvious.values(), self._sources))
        likenesses = (self._vocabulary, self._titles, self._names, self._paths)
        for votes in (
            by_text,
            *(part.search(rest) for part in (self._ids, self._openings)),
            *(part.search(wanted) for part in (self._labels, self._links)),
            *(likeness.search(rest, among) for likeness in likenesses),
        ):
            for item, others in votes.items():
                found[item].update(other for other, _ in others)
        return found

    def _with_same_name(self, wanted: Collection[int]) -> dict[int, set[int]]:
        by_name = defaultdict(list)
        for other, new in enumerate(self._new):
            for name in {new.name, new.title}:
                by_name[name].append(other)
        rare = {name: others for name, others in by_name.items() if len(others) <= _NAMESAKES}
        return {
            item: {*rare.get(self._old[item].name, ()), *rare.get(self._old[item].title, ())}
            for item in wanted
        }

    def compare(self, item: int, others: Sequence[int]) -> list[Evidence]:
        old = self._old[item]
        new = [self._new[other] for other in others]
        # A name that many old items have, like "Examples", is likely to turn up by chance.
        anywhere = self._namesakes[old.name] ** -0.25, self._same_titles[old.title] ** -0.25
        home, at_home = self._homes.get(old.group), max(self._in_group[old.group, old.name], 1)
        worth = [(at_home**-0.25,) * 2 if other.group == home else anywhere for other in new]
        # Where there is text to go by, names that merely share a word say little.
        sharpness = 2 if len(old.words) >= _TELLING_WORDS else 1
        alike = self._vocabulary.compare(item, others)
        lengths = [min(len(old.words), len(other.words)) for other in new]
        telling = [min(1, length / _TELLING_WORDS) for length in lengths]
        arrived = self._phrases.compare(item, others)
        names, titles = (part.compare(item, others) for part in (self._names, self._titles))
        columns = (
            arrived,
            self._ids.compare(item, others),
            [self._remnant(item, share) for share in arrived],
            self._openings.compare(item, others),
            self._labels.compare(item, others),
            [share**0.5 for share in self._links.compare(item, others)],
            [share * trust**0.5 for share, trust in zip(alike, telling, strict=True)],
            [share**sharpness * w for share, (w, _) in zip(names, worth, strict=True)],
            [share**sharpness * w for share, (_, w) in zip(titles, worth, strict=True)],
            self._paths.compare(item, others),
            [
                max(
                    containment(old.name, other.name) * name_worth,
                    containment(old.title, other.title) * title_worth,
                )
                for other, (name_worth, title_worth) in zip(new, worth, strict=True)
            ],
            [t * max(0, 1 - a / _SAME_SUBJECT) for a, t in zip(alike, telling, strict=True)],
        )
        return [Evidence(*row) for row in zip(*columns, strict=True)]

    def arrived_beyond(self, item: int, other: int, rival: int) -> tuple[float, float, float]:
        """The first of the evidence, without what may have come from `rival`."""
        [text], [ids] = (part.compare(item, [other], rival) for part in (self._phrases, self._ids))
        return text, ids, self._remnant(item, text)

    def _remnant(self, item: int, share: float) -> float:
        return share and min(1, share / _REMNANT, share * self._phrases.size(item) / _OBVIOUS)
