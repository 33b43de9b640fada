"""What speaks for a new item as the successor of an old one. An item is a page or a part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.tasks.diff.similarity import (
    Arrival,
    Likeness,
    phrases,
    plain,
    spelling,
    tokens,
    vocabulary,
)

# Beyond this many words, only a sample of the phrases is compared, which bounds the memory.
_WORDS_IN_FULL = 1_000_000
# Texts of this length on one subject are at least this much alike, however they are worded.
_TELLING_WORDS = 40
_SAME_SUBJECT = 0.15


class Item(NamedTuple):
    """`group` is a page's folder, or a part's page. `before` and `after` are in reading order."""

    place: Place
    name: str
    title: str
    ids: Collection[str]
    words: Sequence[int]
    group: str
    before: Place | None
    after: Place | None


class Evidence(NamedTuple):
    """Each from 0 to 1. The same record holds the weights."""

    # The shares of the old item's text and ids that arrived in the new one.
    phrases: float
    ids: float
    # How alike the two are.
    vocabulary: float
    name: float
    title: float
    path: float
    # Both have enough text to tell, and it is about different things.
    unrelated: float
    # The share of the old item's group that went to the new one's, and of its two neighbours
    # that are the new one's.
    group: float = 0
    order: float = 0


class Witnesses:
    """Compares items, which it knows by their positions in `old` and `new`."""

    def __init__(
        self, old: Sequence[Item], new: Sequence[Item], sources: Mapping[int, Sequence[int]]
    ) -> None:
        self._old, self._new = old, new
        stride = 1 + sum(len(item.words) for item in old) // _WORDS_IN_FULL
        sides = (old, new)
        runs = [(phrases(item.words, stride) for item in side) for side in sides]
        self._phrases = Arrival(runs[0], runs[1], sources, enough=max(1, 6 / stride))
        ids = [[tokens(item.ids) for item in side] for side in sides]
        self._ids = Arrival(ids[0], ids[1], sources, enough=1)
        self._vocabulary = Likeness(*((vocabulary(i.words) for i in side) for side in sides))
        self._names = Likeness(*((spelling(item.name) for item in side) for side in sides))
        self._titles = Likeness(*((spelling(item.title) for item in side) for side in sides))
        self._paths = Likeness(
            *((tokens(plain(str(item.place)).split()) for item in side) for side in sides)
        )
        self._namesakes = Counter(item.name for item in old)
        self._same_titles = Counter(item.title for item in old)

    def candidates(self, wanted: Collection[int]) -> dict[int, set[int]]:
        """A few new items for each old one, so that the time does not grow with their product."""
        found: dict[int, set[int]] = {item: set() for item in wanted}
        for respect in (
            self._phrases,
            self._ids,
            self._vocabulary,
            self._titles,
            self._names,
            self._paths,
        ):
            for item, others in respect.search(wanted, 3).items():
                found[item].update(others)
        return found

    def compare(self, item: int, others: Sequence[int]) -> list[Evidence]:
        old = self._old[item]
        # A name that many old items have, like "Examples", is likely to turn up by chance.
        name_worth = self._namesakes[old.name] ** -0.25
        title_worth = self._same_titles[old.title] ** -0.25
        alike = self._vocabulary.compare(item, others)
        lengths = [min(len(old.words), len(self._new[other].words)) for other in others]
        telling = [min(1, length / _TELLING_WORDS) for length in lengths]
        columns = (
            self._phrases.compare(item, others),
            self._ids.compare(item, others),
            [share * trust**0.5 for share, trust in zip(alike, telling, strict=True)],
            [share * name_worth for share in self._names.compare(item, others)],
            [share * title_worth for share in self._titles.compare(item, others)],
            self._paths.compare(item, others),
            [t * max(0, 1 - a / _SAME_SUBJECT) for a, t in zip(alike, telling, strict=True)],
        )
        return [Evidence(*row) for row in zip(*columns, strict=True)]

    def arrived_beyond(self, item: int, other: int, rival: int) -> tuple[float, float]:
        """The shares of text and ids that arrived in `other`, and cannot have come from `rival`."""
        return self._phrases.beyond(item, other, rival), self._ids.beyond(item, other, rival)
