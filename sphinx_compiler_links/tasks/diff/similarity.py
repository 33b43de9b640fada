"""How alike an old item and a new one are in one respect. Rare features count most.

Items are known by their positions. Their features are numbers, kept in arrays, which take a
tenth of the memory of sets.
"""

from __future__ import annotations

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, compress
from typing import Generic, TypeVar
from zlib import crc32

T = TypeVar("T")
Features = Collection[int]
# For each old item, some new ones with the number of its rare features that they have; most first.
Votes = dict[int, list[tuple[int, int]]]

# A search reads this many of an item's rarest features, and at most this many index entries.
_PROBES = 48
_ENTRIES = 400
_RESULTS = 3
# So many items of each side are enough to tell common features from rare ones.
_SAMPLE = 1000
_FILLERS = {"a", "an", "and", "for", "how", "in", "of", "on", "the", "to", "using", "with", "your"}
_ENDING = re.compile(r"(?<=...)(?:ings?|ed|e?s|e)$")
_NUMBERING = re.compile(r"^(?:\d+\.)+\s")
_WORD = re.compile(r"[^\W_]+")


class Likeness(Generic[T]):
    """The cosine of two items, with features weighted by inverse document frequency."""

    def __init__(self, old: Sequence[T], new: Sequence[T], of: Callable[[T], Features]) -> None:
        self._old = cache(lambda item: array("q", of(old[item])))
        self._new = cache(lambda item: array("q", of(new[item])))
        sample = [*map(self._old, _sample(len(old))), *map(self._new, _sample(len(new)))]
        counts = Counter(chain.from_iterable(sample))
        by_count = [math.log(1 + len(sample) / max(n, 1)) ** 2 for n in range(len(sample) + 1)]
        self._weights = {feature: by_count[count] for feature, count in counts.items()}
        self._unseen = by_count[0]
        self._new_size = cache(lambda item: self._size(self._new(item)))

    def search(self, wanted: Iterable[int], among: Iterable[int]) -> Votes:
        return _search({i: self._old(i) for i in wanted}, {i: self._new(i) for i in among})

    def compare(self, item: int, others: Iterable[int]) -> list[float]:
        features = set(self._old(item))
        size = self._size(features)
        return [
            self._size(shared) / math.sqrt(size * self._new_size(other))
            if (shared := features.intersection(self._new(other)))
            else 0
            for other in others
        ]

    def _size(self, features: Features) -> float:
        return sum(map(self._weights.get, features, [self._unseen] * len(features)))


class Arrival(Generic[T]):
    """The share of an old item that is in a new one, and that was not there before.

    `sources` has the old items that a new one is known to continue. A feature that several old
    items have is worth little, so that boilerplate proves nothing, and an item needs features
    worth `enough` to reach a share of 1.
    """

    def __init__(
        self,
        old: Sequence[T],
        new: Sequence[T],
        of: Callable[[T], Features],
        sources: Mapping[int, Sequence[int]],
        enough: float,
    ) -> None:
        self._enough = enough
        self._old = [array("q", of(item)) for item in old]
        self._counts = Counter(chain.from_iterable(self._old))
        self._by_count: list[float] = [max(count, 1) ** -2.0 for count in range(len(old) + 1)]
        self._sizes: dict[int, float] = {}
        self._new = {}
        for number, item in enumerate(new):
            own = sources.get(number, ())
            if any(old[source] == item for source in own):
                continue
            if gained := set(of(item)).difference(*map(self._old.__getitem__, own)):
                self._new[number] = array("q", gained)

    def search(self, wanted: Iterable[int]) -> Votes:
        return _search({item: self._old[item] for item in wanted}, self._new)

    def size(self, item: int) -> float:
        if item not in self._sizes:
            self._sizes[item] = max(self._worth(self._old[item]), self._enough)
        return self._sizes[item]

    def compare(self, item: int, others: Iterable[int], rival: int | None = None) -> list[float]:
        """What may have come from the old item `rival` does not count as arrived."""
        features = set(self._old[item])
        size = self.size(item)
        if rival is not None:
            features.difference_update(self._old[rival])
        return [self._worth(features.intersection(self._new.get(o, ()))) / size for o in others]

    def _worth(self, features: Features) -> float:
        return sum(map(self._by_count.__getitem__, map(self._counts.__getitem__, features)))


def _sample(size: int) -> range:
    return range(0, size, 1 + size // _SAMPLE)


def _search(wanted: Mapping[int, Features], among: Mapping[int, Features]) -> Votes:
    if not wanted:
        return {}
    counts = Counter(chain.from_iterable(among.values()))
    probes = {item: _rarest(features, counts) for item, features in wanted.items()}
    asked = set(chain.from_iterable(probes.values()))
    holders = defaultdict(list)
    for other, features in among.items():
        for feature in asked.intersection(features):
            holders[feature].append(other)
    found = {}
    for item, rarest in probes.items():
        votes = Counter(chain.from_iterable(map(holders.__getitem__, rarest))).most_common(_RESULTS)
        found[item] = [(other, count) for other, count in votes if 5 * count > votes[0][1]]
    return found


def _rarest(features: Features, counts: Mapping[int, int]) -> list[int]:
    rarest = sorted(filter(counts.__contains__, features), key=counts.__getitem__)[:_PROBES]
    entries = 0
    for taken, feature in enumerate(rarest):
        entries += counts[feature]
        if entries > _ENTRIES:
            return rarest[:taken]
    return rarest


def vocabulary(words: Sequence[int]) -> Features:
    """Each word, and a second feature for one that recurs, since that is what a text is about."""
    counts = Counter(words)
    return [*counts, *(-word for word, count in counts.items() if count > 2)]


def phrases(words: Sequence[int], stride: int = 1) -> Features:
    """About one in `stride` of the runs of three words, picked alike in every text."""
    runs = zip(words, words[1:], words[2:], strict=False)
    if stride == 1:
        return set(map(hash, runs))
    first_bytes = array("I", words).tobytes()[::4]
    return set(map(hash, compress(runs, first_bytes.translate(_one_in(stride)))))


@cache
def _one_in(stride: int) -> bytes:
    return bytes(byte % stride == 0 for byte in range(256))


def containment(name: str, other: str) -> float:
    """How far one name is the other with words added, as `security-privacy` is `security`."""
    fewer, more = sorted((_stems(name), _stems(other)), key=len)
    shared = len(fewer & more)
    return shared and (shared / len(fewer)) ** 2 * (shared / len(more)) ** 0.25


@lru_cache(maxsize=4096)
def _stems(name: str) -> frozenset[str]:
    """The starts of its words, by which `hosted` is like `hosting`."""
    words = plain(name).split()
    telling = [word for word in words if word not in _FILLERS] or words
    return frozenset(_ENDING.sub("", word)[:6] for word in telling)


def tokens(names: Iterable[str]) -> Features:
    return {crc32(name.encode(errors="replace")) for name in names}


def plain(name: str) -> str:
    """A name or a title without its case, punctuation and section number."""
    return " ".join(_WORD.findall(_NUMBERING.sub("", name).lower()))


@lru_cache(maxsize=4096)
def spelling(name: str) -> Features:
    """Runs of three letters, by which `install` is like `installation`."""
    letters = f" {plain(name)} ".encode()
    return set(map(hash, zip(letters, letters[1:], letters[2:], strict=False)))
