"""How alike an old item and a new one are in one respect. Rare features count most."""

from __future__ import annotations

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from zlib import crc32

Features = Collection[int]

# A search reads this many of an item's rarest features, and at most this many index entries.
_PROBES = 48
_ENTRIES = 400
_NUMBERING = re.compile(r"^(?:\d+\.)+\s")
_WORD = re.compile(r"[^\W_]+")


class Respect:
    """The features of every old and new item. Items are known by their positions."""

    def __init__(self, old: Iterable[Features], new: Iterable[Features]) -> None:
        # Arrays take a tenth of the memory of sets.
        self.old = [array("q", features) for features in old]
        self.new = [array("q", features) for features in new]
        self._old_counts = Counter(chain.from_iterable(self.old))
        self._new_counts = Counter(chain.from_iterable(self.new))

    def search(self, wanted: Iterable[int], limit: int) -> dict[int, list[int]]:
        """For each old item, the new ones that share most of its rare features."""
        probes = {item: self._rarest(self.old[item]) for item in wanted}
        asked = set(chain.from_iterable(probes.values()))
        holders = defaultdict(list)
        for item, features in enumerate(self.new):
            for feature in asked.intersection(features):
                holders[feature].append(item)
        found = {}
        for item, rarest in probes.items():
            votes = Counter(chain.from_iterable(map(holders.__getitem__, rarest))).most_common(
                limit
            )
            found[item] = [other for other, count in votes if 3 * count > votes[0][1]]
        return found

    def _rarest(self, features: Features) -> list[int]:
        counts = self._new_counts
        rarest = sorted(filter(counts.__contains__, features), key=counts.__getitem__)[:_PROBES]
        entries = 0
        for taken, feature in enumerate(rarest):
            entries += counts[feature]
            if entries > _ENTRIES:
                return rarest[:taken]
        return rarest


class Likeness(Respect):
    """The cosine of two items, with features weighted by inverse document frequency."""

    def __init__(self, old: Iterable[Features], new: Iterable[Features]) -> None:
        super().__init__(old, new)
        items = len(self.old) + len(self.new)
        counts = self._old_counts + self._new_counts
        self._weight = {f: math.log(1 + items / n) ** 2 for f, n in counts.items()}.__getitem__
        self._new_sizes: dict[int, float] = {}

    def compare(self, item: int, others: Iterable[int]) -> list[float]:
        features = set(self.old[item])
        size = sum(map(self._weight, features))
        return [
            sum(map(self._weight, shared)) / math.sqrt(size * self._size(other))
            if (shared := features.intersection(self.new[other]))
            else 0
            for other in others
        ]

    def _size(self, other: int) -> float:
        if other not in self._new_sizes:
            self._new_sizes[other] = sum(map(self._weight, self.new[other]))
        return self._new_sizes[other]


class Arrival(Respect):
    """The share of an old item that is in a new one, and that was not there before.

    `sources` has the old items that a new one is known to continue. A feature that several old
    items have is shared out among them, so boilerplate says little, and an item needs features
    worth `enough` to reach a share of 1.
    """

    def __init__(
        self,
        old: Iterable[Features],
        new: Iterable[Features],
        sources: Mapping[int, Sequence[int]],
        enough: float,
    ) -> None:
        self._enough = enough
        old = [array("q", features) for features in old]
        gained = (
            set(features).difference(*(old[source] for source in sources[item]))
            if item in sources
            else features
            for item, features in enumerate(new)
        )
        super().__init__(old, gained)

    def compare(self, item: int, others: Iterable[int]) -> list[float]:
        features = set(self.old[item])
        size = max(self._worth(features), self._enough)
        return [self._worth(features.intersection(self.new[other])) / size for other in others]

    def beyond(self, item: int, other: int, rival: int) -> float:
        """Like `compare`, but what may have come from the old item `rival` does not count."""
        features = set(self.old[item])
        own = features.difference(self.old[rival]).intersection(self.new[other])
        return self._worth(own) / max(self._worth(features), self._enough)

    def _worth(self, features: Features) -> float:
        return sum(map((1.0).__truediv__, map(self._old_counts.__getitem__, features)))


def vocabulary(words: Sequence[int]) -> Features:
    """Each word, and a second feature for one that recurs, since that is what a text is about."""
    counts = Counter(words)
    return [*counts, *(-word for word, count in counts.items() if count > 2)]


def phrases(words: Sequence[int], stride: int) -> Features:
    """One in `stride` of the runs of three words. A run is taken in every text or in none."""
    runs = set(map(hash, zip(words, words[1:], words[2:], strict=False)))
    return runs if stride == 1 else [run for run in runs if not run % stride]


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
