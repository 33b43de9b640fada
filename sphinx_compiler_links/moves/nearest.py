"""The nearest of some names to one that does not exist, by difflib's measure."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from functools import cached_property
from heapq import nlargest
from operator import itemgetter

# Up to this many names are all compared. Of more, an index picks this many.
_COMPARED = 24
# How many entries of the index one search reads, starting with the rarest pieces.
_ENTRIES = 3000
_PIECE = 4
# difflib is quadratic, and nobody mistypes a name this far in.
_LONGEST = 300


def nearest(name: str, names: Iterable[str], cutoff: float = 0) -> str | None:
    """As `difflib.get_close_matches` chooses, which is asked only about those that could win."""
    name = name[-_LONGEST:]
    positions: dict[str, int] = defaultdict(int)
    for index, letter in enumerate(name):
        positions[letter] |= 1 << index
    bounds = ((_best_ratio(len(name), positions, other[-_LONGEST:]), other) for other in names)
    matcher = SequenceMatcher(b=name)
    best: tuple[float, str] | None = None
    for bound, other in sorted(bounds, reverse=True):
        if bound < cutoff or (best and (bound, other) < best):
            break
        matcher.set_seq1(other[-_LONGEST:])
        if (ratio := matcher.ratio()) >= cutoff and (best is None or (ratio, other) > best):
            best = ratio, other
    return best[1] if best else None


class NameIndex:
    """For many searches among many names. The time of one does not grow with their number."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = sorted(names)

    def nearest(self, name: str, cutoff: float = 0, unless: str | None = None) -> str | None:
        names = self._names if len(self._names) <= _COMPARED else self._likely(name)
        return nearest(name, (other for other in names if other != unless), cutoff)

    def _likely(self, name: str) -> list[str]:
        """Those that share the most of its rare pieces, and its neighbours in the alphabet."""
        holders = filter(None, map(self._by_piece.get, _pieces(name)))
        shared: Counter[str] = Counter()
        left = _ENTRIES
        for names in sorted(holders, key=len):
            shared.update(names[:left])
            if (left := left - len(names)) <= 0:
                break
        likely = [other for other, _ in nlargest(_COMPARED, shared.items(), itemgetter(1))]
        place = bisect_left(self._names, name)
        return [*likely, *self._names[max(place - 3, 0) : place + 3]]

    @cached_property
    def _by_piece(self) -> dict[str, list[str]]:
        """The shortest names come first, since they win among equals."""
        index = defaultdict(list)
        for name in sorted(self._names, key=len):
            for piece in _pieces(name):
                index[piece].append(name)
        return index


def _pieces(name: str) -> Iterable[str]:
    # The margins give a short name some pieces that a slip leaves whole.
    text = f"  {name[-_LONGEST:].lower()}  "
    return dict.fromkeys(text[start : start + _PIECE] for start in range(len(text) - _PIECE + 1))


def _best_ratio(length: int, positions: dict[str, int], other: str) -> float:
    """The ratio of the longest common subsequence, found with a bit for each of our letters."""
    row = everything = (1 << length) - 1
    for mask in filter(None, map(positions.get, other)):
        matched = row & mask
        row = (row + matched) | (row - matched)
    common = length - (row & everything).bit_count()
    return 2 * common / (length + len(other)) if length or other else 1
