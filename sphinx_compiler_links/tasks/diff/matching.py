"""Finds the successor of each lost item, be it a page or a part of one, by adding up evidence."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from operator import mul
from typing import NamedTuple

from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.tasks.diff.evidence import Comparer, Evidence, Item

# A score of 1 is about as much as an equal name gives.
_PLAUSIBLE = 0.9
_LIKELY = 1.3
_CONVINCING = 1.8
_CLEAR_LEAD = 0.4
# A new item that continues one old item is surely another's successor too if it gained this share.
_MERGED_PAGE, _MERGED_SECTION = 0.4, 0.25
# What a mere likeness to such an item, or to a stranger, is still worth.
_DOUBTFUL = 0.4
# Less than this of any evidence is next to none.
_SOME = 0.2
# The shares at which a successor counts as the whole item, and as a part of it.
_WHOLE, _HALF, _PIECE, _CRUMB = 0.75, 0.5, 0.1, 0.04
# What the text of its subsections counts for a section, so that it does not beat the only one.
_UNDER = 0.9
# Two texts are this much alike if one is a copy of the other.
_COPY = 0.8
# A section with fewer words is mostly its subsections, so they count as its text would.
_CONTAINER_WORDS, _CONTENTS = 80, 1.0
# So few newcomers in a group are all worth a look, even with nothing in common with the item.
_FEW = 20


class Match(NamedTuple):
    """The likeliest successor of an item.

    `shared` says that the successor also continues some other item, `faint` that little speaks for
    it.
    """

    place: Place
    confident: bool
    shared: bool
    faint: bool = False


class _Option(NamedTuple):
    """A possible successor, which is `taken` if it also continues another item."""

    score: float
    other: int
    taken: bool
    evidence: Evidence


def match(
    old: Sequence[Item],
    new: Sequence[Item],
    settled: Mapping[Place, Place],
    lost: Collection[Place],
    weights: Evidence,
    homes: Mapping[str, str],
) -> dict[Place, Match]:
    """`settled` has the successors that are known, and `homes` those of whole groups.

    An item with no plausible successor is left out.
    """
    return _Matcher(old, new, settled, weights, homes).run(lost) if lost else {}


class _Matcher:
    def __init__(
        self,
        old: Sequence[Item],
        new: Sequence[Item],
        settled: Mapping[Place, Place],
        weights: Evidence,
        homes: Mapping[str, str],
    ) -> None:
        self._old, self._new, self._weights, self._homes = old, new, weights, homes
        self._old_at = {item.place: number for number, item in enumerate(old)}
        self._new_at = {item.place: number for number, item in enumerate(new)}
        self._sources: dict[int, list[int]] = {}
        # Where items and groups went: the settled ones, and then the confident matches too.
        self._went: dict[Place | None, Place] = {}
        self._groups: dict[str, Counter[str]] = defaultdict(Counter)
        self._children: dict[Place | None, Counter[Place | None]] = defaultdict(Counter)
        self._owners: dict[int, int] = {}
        for before, after in settled.items():
            if before in self._old_at and after in self._new_at:
                self._sources.setdefault(self._new_at[after], []).append(self._old_at[before])
                self._settle(self._old_at[before], self._new_at[after])
        self._comparer = Comparer(old, new, self._sources, homes)
        self._evidence: dict[int, dict[int, Evidence]] = defaultdict(dict)

    def run(self, lost: Collection[Place]) -> dict[Place, Match]:
        """The second round decides what the first left open, and knows where the rest went."""
        wanted = [self._old_at[place] for place in lost]
        candidates = self._comparer.candidates(wanted)
        for item, near in self._near_neighbours(wanted).items():
            candidates[item] |= near
        found = self._decide(candidates)
        for item, best in found.items():
            if best.confident:
                self._settle(item, self._new_at[best.place])
                if not best.shared:
                    self._owners[self._new_at[best.place]] = item
        still_open = [item for item in wanted if self._old[item].place not in self._went]
        sure = {item: best for item, best in found.items() if best.confident}
        found = sure | self._decide(self._near_neighbours(still_open))
        return {self._old[item].place: best for item, best in found.items()}

    def _settle(self, item: int, other: int) -> None:
        self._went[self._old[item].place] = self._new[other].place
        self._groups[self._old[item].group][self._new[other].group] += 1
        self._children[self._old[item].parent][self._new[other].parent] += 1

    def _near_neighbours(self, wanted: list[int]) -> dict[int, set[int]]:
        newcomers = defaultdict(list)
        for other, new in enumerate(self._new):
            if other not in self._sources and other not in self._owners:
                newcomers[new.group].append(other)
        likeliest = {group: went.most_common(2) for group, went in self._groups.items()}
        candidates: dict[int, set[int]] = {}
        for item in wanted:
            old, beside = self._old[item], []
            if before := self._went.get(old.before):
                beside.append(self._new[self._new_at[before]].after)
            if after := self._went.get(old.after):
                beside.append(self._new[self._new_at[after]].before)
            beside += (parent for parent, _ in self._children[old.place].most_common(2))
            candidates[item] = {self._new_at[place] for place in beside if place in self._new_at}
            groups = {group for group, _ in likeliest.get(old.group, ())}
            for group in groups.union(filter(None, [self._homes.get(old.group)])):
                if len(newcomers[group]) <= _FEW:
                    candidates[item].update(newcomers[group])
        return candidates

    def _decide(self, candidates: Mapping[int, set[int]]) -> dict[int, Match]:
        for item, others in candidates.items():
            self._compare(item, others)
            self._compare(item, set(self._pieces(item)))
        sizes = {group: went.total() for group, went in self._groups.items()}
        ranked = {item: self._rank(item, self._owners, sizes) for item in candidates}
        # Where several want one successor, the likeliest owns it, and the others think again.
        owners: dict[int, int] = {}
        for item in sorted(filter(ranked.get, ranked), key=lambda item: -ranked[item][0].score):
            owners.setdefault(ranked[item][0].other, item)
        owners |= self._owners
        found = {}
        for item, first in ranked.items():
            options = self._rank(item, owners, sizes)
            if options and options[0].score >= _PLAUSIBLE:
                best = options[0]
                confident = best.other == first[0].other and self._is_convincing(item, options)
                place, is_faint = self._new[best.other].place, best.score < _LIKELY
                found[item] = Match(place, confident, best.taken, is_faint and not confident)
        return found

    def _compare(self, item: int, others: set[int]) -> None:
        known = self._evidence[item]
        if fresh := sorted(others - known.keys()):
            known.update(zip(fresh, self._comparer.compare(item, fresh), strict=True))

    def _pieces(self, item: int) -> dict[int, list[int]]:
        """Where a section was cut up, its pieces, by the section that they are under."""
        pieces = defaultdict(list)
        for other, evidence in self._evidence[item].items() if self._old[item].place.anchor else ():
            new = self._new[other]
            if new.parent and _CRUMB < evidence.phrases < _WHOLE:
                parent = self._new_at[new.parent]
                if parent not in self._sources or new.is_entry:
                    pieces[parent].append(other)
        return pieces

    def _rank(
        self, item: int, owners: Mapping[int, int], sizes: Mapping[str, int]
    ) -> list[_Option]:
        old, compared, pieces = self._old[item], self._evidence[item], self._pieces(item)
        # An entry with a part of a section's text stands for it only if it is named after it.
        passed_over = {
            other
            for other in chain.from_iterable(() if old.is_entry else pieces.values())
            if self._new[other].is_entry and compared[other].wording < _HALF
        }
        options = []
        for other in compared.keys() - passed_over:
            rival = owners.get(other, item)
            evidence = self._in_context(item, other, rival, sizes)
            if other in pieces:
                evidence = _with_pieces(evidence, [compared[piece] for piece in pieces[other]])
            taken = rival != item or other in self._sources
            options.append(_Option(self._score(old, evidence, taken), other, taken, evidence))
        return sorted(options, key=lambda option: (-option.score, option.other))

    def _in_context(self, item: int, other: int, rival: int, sizes: Mapping[str, int]) -> Evidence:
        """With what depends on where the other items went."""
        old, new, evidence = self._old[item], self._new[other], self._evidence[item][other]
        went_there = self._groups[old.group][new.group] if old.group in sizes else 0
        group = went_there and went_there / sizes[old.group]
        children = self._children.get(old.place)
        values = [
            *evidence[:-4],
            1 if self._homes.get(old.group) == new.group else group,
            self._order(old, new),
            new.parent is not None and self._went.get(old.parent) == new.parent,
            children[new.place] / (children.total() + 0.5) if children else 0,
        ]
        if rival != item and max(evidence.phrases, evidence.ids, evidence.remnant) > _PIECE:
            values[:3] = self._comparer.arrived_beyond(item, other, rival)
        return Evidence(*values)

    def _score(self, old: Item, evidence: Evidence, taken: bool) -> float:
        text, ids, remnant, *likeness = map(mul, evidence, self._weights)
        is_stranger = self._is_stranger(old, evidence)
        # With no text, its ids include the one that only repeats its heading.
        arrived = text + remnant + (0 if is_stranger and not old.words else ids)
        if taken and _is_container(old):
            arrived += _CONTENTS * evidence.children
        return float(arrived + sum(likeness) * (_DOUBTFUL if taken or is_stranger else 1))

    def _is_stranger(self, old: Item, evidence: Evidence) -> bool:
        """Whether only a generic heading leads to another page, where more could be expected."""
        if not old.is_generic or not (old.words or old.group in self._homes):
            return False
        return max(evidence.remnant, evidence.vocabulary, evidence.group, evidence.children) < _SOME

    def _is_convincing(self, item: int, options: Sequence[_Option]) -> bool:
        old, (best, *others) = self._old[item], options
        if old.place.anchor:
            others = [other for other in others if self._competes(other, best)]
        elif _is_split(best.evidence, [other.evidence for other in others]):
            return False
        if others and best.score - others[0].score < _CLEAR_LEAD:
            return False
        if best.taken:
            return _is_merged(old, self._new[best.other], best.evidence)
        return best.score >= _CONVINCING

    def _competes(self, option: _Option, best: _Option) -> bool:
        """Of a section that was cut up, the likeliest piece will do: the rest is on its page."""
        one, other = self._new[best.other], self._new[option.other]
        if one.place == other.parent or other.place == one.parent:
            return False
        is_cut_up = best.evidence.remnant == 1 and one.group == other.group
        return not is_cut_up or best.evidence.phrases + option.evidence.phrases > 1 + _PIECE

    def _order(self, old: Item, new: Item) -> float:
        pairs = [pair for pair in [(old.before, new.before), (old.after, new.after)] if any(pair)]
        agree = sum(b is not None and self._went.get(a) == b for a, b in pairs)
        return agree / len(pairs) if pairs else 0


def _is_container(item: Item) -> bool:
    return bool(item.place.anchor) and len(item.words) < _CONTAINER_WORDS


def _with_pieces(own: Evidence, pieces: Sequence[Evidence]) -> Evidence:
    text = own.phrases + _UNDER * sum(piece.phrases for piece in pieces)
    remnant = max(own.remnant, *(piece.remnant for piece in pieces))
    return own._replace(phrases=min(1, text), remnant=remnant, unrelated=0)


def _is_merged(old: Item, new: Item, evidence: Evidence) -> bool:
    """Whether an item is surely in one that continues another."""
    if (evidence.phrases if old.words else evidence.ids) >= _MERGED_PAGE:
        return True
    return bool(old.place.anchor) and (
        (evidence.remnant == 1 and evidence.phrases >= _MERGED_SECTION)
        or (old.title == new.title and evidence.vocabulary >= _COPY)
        or (_is_container(old) and evidence.children >= _HALF)
    )


def _is_split(best: Evidence, others: Sequence[Evidence]) -> bool:
    """Which piece of a split page stands for the whole is a choice, unless one takes its place."""
    if max(best.phrases, best.name, best.title, best.children) >= _WHOLE:
        return False
    if best.opening >= _HALF and max(best.labels, best.wording) >= _WHOLE:
        return False
    return any(
        other.opening > max(best.opening, _PIECE)
        or other.labels > best.labels
        or other.phrases > max(best.phrases / 2, _PIECE)
        for other in others
    )
