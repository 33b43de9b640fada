"""Where each lost object went. A class or a module takes its members along."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from sphinx_compiler_links.moves.names import GONE, PYTHON, Place, bare, is_reference, page_name
from sphinx_compiler_links.moves.nearest import nearest
from sphinx_compiler_links.moves.references import (
    ReferenceResolver,
    owners_among,
    owners_of,
    untyped,
)
from sphinx_compiler_links.tasks.diff.listing import Listing
from sphinx_compiler_links.tasks.diff.outline import Part, words_of
from sphinx_compiler_links.tasks.diff.suggest import Basis, Loss

# How alike two texts are: the same but for a word or two, on one subject, and unrelated.
_SAME, _ALIKE, _UNRELATED = 0.8, 0.6, 0.3
# A text with fewer words is a bare signature, and one with more is no template.
_SOME_WORDS, _MANY_WORDS = 3, 25
# More namesakes or siblings than this are not looked at, which keeps the time linear.
_FEW = 8
# So many members that went nowhere are one decision, even if their owner stays.
_SEVERAL = 4
_SIGNATURE_WORDS = frozenset(words_of("class exception property static classmethod async"))
# A notice of a deprecation reads the same whatever it is about.
[_DEPRECATED] = words_of("deprecated")
_NOTICE_WORDS = frozenset(
    words_of(
        "deprecated since version this function method class module is has been and it will be "
        "removed in a an the of future next major release library use instead please do not "
        + " ".join(map(str, range(100)))
    )
)
# What an equal name is worth where no text speaks, and how much of that makes a move sure.
_COMMON, _WORD, _COMPOUND, _TELLING = 0, 2, 3, 6
_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        """add all api append apply args as base build call clear client close config connect
        context copy core count create data default delete dict end enter error exception execute
        exit file find flush format from get handler has id index info init is item items iter json
        key keys len list load main manager name new next node open options parse path pop process
        put read remove repr reset result run save seek send set setup size start state status stop
        str string test text to type update util utils validate value values version write""",
    )
)


class Successor(NamedTuple):
    """Where a lost label or object went.

    `new` is a name, a place or `-`. `by` is the old name of the line that leads there.
    """

    new: str
    basis: Basis
    by: str


class ApiEntries:
    """The API entries of one site, with their text."""

    def __init__(self, listing: Listing, parts: Mapping[Place, Part]) -> None:
        self.listing, self.parts, self.kind = listing, parts, listing.kind
        self.named = {untyped(name): name for name in listing.places if is_reference(name)}

    def words(self, place: Place, name: str = "") -> set[int]:
        """Without the name, which a signature has once."""
        part = self.parts.get(place)
        if not part or not part.words:
            return set()
        words = set(Counter(part.words) - Counter(words_of(name))) - _SIGNATURE_WORDS
        return words - _NOTICE_WORDS if _DEPRECATED in words else words

    def text(self, name: str) -> set[int]:
        return self.words(self.listing.place(name), bare(name))

    def is_module(self, name: str) -> bool:
        return self.kind(name).endswith(":module")

    def at(self, place: Place) -> list[str]:
        """The object at a place, or the modules that the section there starts with."""
        entries, part = self.listing.entries, self.parts.get(place)
        if place in entries:
            return [entries[place]]
        places = [Place(place.page, a) for a in (*part.ids, *part.inner_ids)] if part else []
        return [entries[p] for p in places if p in entries and self.is_module(entries[p])]


def likeness(one: set[int], other: set[int]) -> float | None:
    """From 0 to 1. None if there is too little text to tell."""
    if min(len(one), len(other)) < _SOME_WORDS:
        return None
    return float(len(one & other) / (len(one) * len(other)) ** 0.5)


def are_unrelated(share: float | None) -> bool:
    return share is not None and share < _UNRELATED


class ObjectMatcher:
    """Finds the successor of each lost object.

    `find` says where a place of the old site is now, going by its text and its neighbours. `traced`
    has where objects went by way of the releases between.
    """

    def __init__(
        self,
        old: ApiEntries,
        new: ApiEntries,
        moves: ReferenceResolver,
        find: Callable[[Place], Loss],
        traced: Mapping[str, Successor],
    ) -> None:
        self._old, self._new, self._moves, self._find = old, new, moves, find
        self._traced = {name: line for name, line in traced.items() if line.new != GONE}
        self._before, self._after = old.listing.places, new.listing.places
        self._live = new.listing.site.objects or {}
        self._members: dict[str, list[str]] = defaultdict(list)
        places: dict[str, set[str]] = defaultdict(set)
        for name in old.named.values():
            places[_last(name)].add(self._before[name])
            for owner, _, _ in owners_of(name):
                self._members[owner].append(name)
        self._rare = {last for last, found in places.items() if len(found) == 1}
        self._newcomers = {name for name in new.named.values() if name not in self._before}
        self._by_last = _grouped(new.named.values(), _last)
        self._newcomers_by_last = _grouped(sorted(self._newcomers), _last)
        self._newcomers_by_owner = _grouped(sorted(self._newcomers), _owner)
        # Each owner that has a line, less its type, with its new name in place of `new`.
        self._renamed: dict[str, Successor] = {}
        self._found: dict[str, Successor] = {}

    def match(self, lost: Collection[str]) -> dict[str, Successor]:
        """Also has `py:owner.*` for the members of an owner that is not itself lost."""
        owners = owners_among(name for name in lost if name.startswith(PYTHON))
        owners_first = sorted({*lost, *owners}, key=lambda name: (len(untyped(name)), name))
        for name in owners_first:
            if name in lost:
                self._found[name] = self._with_owner(name) or self._alone(name)
            elif self._is_emptied(name) and not any(map(self._with_owner, self._members[name])):
                self._move_members(name)
        self._guess(lost)
        for name in filter(lambda name: untyped(name) in self._members, owners_first):
            self._group(name, lost)
        return self._found

    def _is_emptied(self, owner: str) -> bool:
        return not any(name in self._after for name in self._members[owner])

    def _with_owner(self, name: str) -> Successor | None:
        owner = next(filter(self._renamed.__contains__, _owners(name)), None)
        if owner and (new := _moved(name, owner, self._renamed[owner].new)) in self._after:
            return self._renamed[owner]._replace(new=new)
        return None

    def _alone(self, name: str) -> Successor:
        own = untyped(name)
        if not self._old.listing.is_entry(name):  # It follows the entry, once that is placed.
            return Successor(GONE, Basis.NEAREST, name)
        options = list(self._options(name))
        if (traced := self._traced.get(name)) and traced.new in self._after:
            is_sure = traced.basis is Basis.SURE
            options = [(traced.new, is_sure), *(() if is_sure else options)]
        sure = {self._after[new]: new for new, is_sure in options if is_sure}
        if len(sure) != 1:
            if own.startswith(PYTHON) and own in self._members and self._is_emptied(own):
                self._move_members(own)
            if options:
                return Successor(options[0][0], Basis.GUESS, name)
            return Successor(GONE, Basis.NEAREST, name)
        [new] = sure.values()
        self._renamed[own] = Successor(untyped(new), Basis.SURE, name)
        return Successor(new, Basis.SURE, name)

    def _options(self, name: str) -> Iterator[tuple[str, bool]]:
        """Each object that it may have become, the likeliest first, and whether that is sure."""
        old, new = self._old, self._new
        if retyped := new.named.get(untyped(name)):
            yield retyped, True
            return
        for owner, is_sure in self._by_members(untyped(name)):
            if other := new.named.get(owner):
                yield other, is_sure
                if is_sure:
                    return
        namesakes = list(
            filter(new.listing.is_entry, self._namesakes(name, self._newcomers_by_last))
        )
        found = self._find(old.listing.place(name))
        by_text = new.at(found.new) if found.new and found.basis is not Basis.NEAREST else []
        is_member = self._is_member(name)
        for other in dict.fromkeys([*(by_text if found.confident else ()), *namesakes, *by_text]):
            share = self._likeness(name, other)
            if are_unrelated(share) or other in (_owner(name), name):
                continue
            # Classes have members of one name, and often of one text, with no tie between them.
            is_stranger = is_member and _owner(other) != self._owner_now(name)
            is_kin = old.kind(name) == new.kind(other)
            if other in namesakes and (_last(name) in self._rare or not is_stranger):
                is_only = _last(name) in self._rare and len(namesakes) == 1
                # Its members have had their say.
                is_telling = _worth(name) == _COMPOUND and not self._members.get(untyped(name))
                is_sure = (is_only and is_telling) or (share or 0) >= (
                    _UNRELATED if is_only else _ALIKE
                )
            elif is_stranger or not is_kin:
                continue
            else:
                is_sure = found.confident and self._has_text_of(other, name)
            yield other, is_sure and is_kin and not is_stranger

    def _has_text_of(self, other: str, name: str) -> bool:
        before, after = self._old.text(name), self._new.text(other)
        share = likeness(before, after) or 0
        if len(before) >= _MANY_WORDS:
            return share >= _ALIKE
        # "The width of the box" and "The height of the box" are one template, filled in twice.
        sides = ((name, before - after), (other, after - before))
        return share >= _SAME and any(own.isdisjoint(words_of(_last(n))) for n, own in sides)

    def _move_members(self, owner: str) -> None:
        """With a wildcard, where the old owner or the new one is no object that could move."""
        # With `:canonical:`, a class keeps its old name, but its members do not.
        real = owner in self._after and self._new.listing.entries.get(Place.of(self._after[owner]))
        other = real if real and real != owner else self._traced_owner(owner)
        options = [(other, True)] if other else self._by_members(owner)
        if options and options[0][1]:
            new, line = options[0][0], f"{owner}.*"
            self._renamed[owner] = Successor(new, Basis.SURE, line)
            self._found[line] = Successor(f"{new}.*", Basis.SURE, line)

    def _traced_owner(self, owner: str) -> str | None:
        """The one that most of its members surely went to, with their own names."""
        members, votes = self._members[owner], Counter[str]()
        for name in members:
            line, tail = self._traced.get(name), untyped(name)[len(owner) :]
            if line and line.basis is Basis.SURE and line.new.endswith(tail):
                votes[untyped(line.new).removesuffix(tail)] += line.new in self._after
        return next((o for o, count in votes.items() if 2 * count > max(len(members), 2)), None)

    def _by_members(self, owner: str) -> list[tuple[str, bool]]:
        """The owners, less their types, that have most of its members. A sure one comes alone."""
        members, votes = self._members.get(owner, ()), Counter[str]()
        for name in members:
            tail = untyped(name)[len(owner) :]
            others = self._namesakes(name, self._by_last, self._newcomers_by_last)
            votes.update(untyped(o).removesuffix(tail) for o in others if o.endswith(tail))
        del votes[owner]
        judged = []
        for other, _ in votes.most_common(_FEW):
            pairs = [(name, _moved(name, owner, other)) for name in members]
            pairs = [(name, new) for name, new in pairs if new in self._after]
            if 2 * len(pairs) > len(members) and self._are_kin(owner, other):
                against, points = self._weigh(owner, other, pairs)
                if not against:
                    judged.append((points, len(pairs), other))
        judged.sort(key=lambda row: row[:2], reverse=True)
        is_tied = len(judged) > 1 and judged[0][:2] == judged[1][:2]
        if judged and judged[0][0] >= 2 and not is_tied:
            return [(judged[0][2], True)]
        return [(other, False) for _, _, other in judged]

    def _weigh(self, owner: str, other: str, pairs: list[tuple[str, str]]) -> tuple[bool, int]:
        """Whether the text speaks against the move, and how many things speak for it.

        A member counts if it is new there and no other owner had its name, as inherited ones do.
        """
        telling = [p for p in pairs if _last(p[0]) in self._rare and p[1] in self._newcomers]
        points, old, new = len(telling), self._old.named.get(owner), self._new.named.get(other)
        shares = [self._likeness(*pair) for pair in telling or pairs]
        if old and new and old not in self._after and new in self._newcomers:
            is_module = self._old.is_module(old)
            share = None if is_module else self._likeness(old, new)
            points += is_module or (share or 0) >= _ALIKE
            shares.append(share)
        known = [share for share in shares if share is not None]
        alike, unrelated = sum(s >= _ALIKE for s in known), sum(map(are_unrelated, known))
        by_names = 2 * self._do_names_tell(owner, other, pairs, telling)
        return unrelated > alike, max(points if alike else 0, by_names)

    def _do_names_tell(
        self, owner: str, other: str, pairs: list[tuple[str, str]], telling: list[tuple[str, str]]
    ) -> bool:
        """Whether the names alone make the move sure, which is all that a build has to go by."""
        old, new = self._old.named.get(owner), self._new.named.get(other)
        is_replaced = old and old not in self._after and new in self._newcomers
        worths = [_worth(name) for name, _ in telling]
        if old is None or self._old.is_module(old):
            # Common names count for a little here, since no base class hands them down.
            total = sum(worths) + len(worths) + (_COMPOUND if is_replaced else 0)
            return len(pairs) > 1 and total >= _TELLING
        if is_replaced and new and _last(old) == _last(new) and _last(old) in self._rare:
            return _worth(old) > _COMMON or sum(worths) >= _TELLING
        return len(pairs) == len(self._members[owner]) and sum(worths) >= _TELLING

    def _guess(self, lost: Collection[str]) -> None:
        """What is left may be a new sibling that nothing else became."""
        taken = {successor.new for successor in self._found.values()}
        names = [name for name in lost if self._found[name].basis is Basis.NEAREST]
        unplaced = Counter(map(self._owner_now, names))
        for name in names:
            siblings = self._newcomers_by_owner.get(self._owner_now(name), ())
            if len(siblings) > _FEW**2:
                continue
            free = {
                _last(other): other
                for other in siblings
                if other not in taken and self._old.kind(name) == self._new.kind(other)
                if not are_unrelated(self._likeness(name, other))
            }
            is_only = len(free) == 1 == unplaced[self._owner_now(name)]
            if (last := nearest(_last(name), free, 0 if is_only else 0.6)) is not None:
                self._found[name] = Successor(free[last], Basis.GUESS, name)

    def _group(self, name: str, lost: Collection[str]) -> None:
        """The members of an owner that is itself a guess, or gone, wait for that one decision."""
        own, line = untyped(name), self._found.get(name)
        if line and (line.basis is Basis.SURE or line.by != name):
            return
        members = self._members[own]
        if line and line.new == GONE and any(member in self._live for member in members):
            # A `-` would also excuse the loss of those members one day.
            page = self._find(self._old.listing.place(name)).new
            self._found[name] = line._replace(new=page_name(str(page or GONE)))
            return
        undecided = [
            member
            for member in members
            if member in lost and self._found[member].by == member
            if self._found[member].basis is not Basis.SURE
        ]
        if line is None:
            if len(undecided) < max(len(members), _SEVERAL):
                return
            guesses = self._by_members(own)
            has_hope = (self._found[m].new != GONE for m in undecided if not self._is_member(m))
            if not guesses and any(has_hope):  # A `-` for all would beat such a guess.
                return
            new, basis = (f"{guesses[0][0]}.*", Basis.GUESS) if guesses else (GONE, Basis.NEAREST)
            line = self._found[f"{own}.*"] = Successor(new, basis, f"{own}.*")
        for member in undecided:
            if line.new != GONE:
                new = _moved(member, own, untyped(line.new.removesuffix(".*")))
                if new in self._after:
                    self._found[member] = line._replace(new=new)
            elif self._found[member].new == GONE or self._is_member(member):
                self._found[member] = line

    def _namesakes(self, name: str, *tables: Mapping[str, list[str]]) -> list[str]:
        found = (table.get(_last(name), []) for table in tables)
        few = next((names for names in found if len(names) <= _FEW), [])
        return [other for other in few if other.partition(":")[0] == name.partition(":")[0]]

    def _is_member(self, name: str) -> bool:
        """Of a class or the like, not of a module."""
        owner = self._old.named.get(_owner(name))
        is_typed_so = self._old.kind(name) in ("py:method", "py:attribute")
        return is_typed_so or bool(owner and not self._old.is_module(owner))

    def _owner_now(self, name: str) -> str:
        for owner in _owners(name):
            if owner in self._renamed:
                return _owner(_moved(name, owner, self._renamed[owner].new))
        step = self._moves.page_step(name)
        return _owner(step.target if step and is_reference(step.target) else name)

    def _are_kin(self, owner: str, other: str) -> bool:
        """An owner that is no object is a package or a namespace."""
        old, new = self._old.named.get(owner), self._new.named.get(other)
        if old and new:
            return self._old.kind(old) == self._new.kind(new)
        return all(not n or site.is_module(n) for n, site in ((old, self._old), (new, self._new)))

    def _likeness(self, name: str, other: str) -> float | None:
        return likeness(self._old.text(name), self._new.text(other))


def _grouped(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(key(name), []).append(name)
    return groups


def _owners(name: str) -> Iterator[str]:
    return (owner for owner, _, _ in owners_of(name))


def _owner(name: str) -> str:
    """The name of an object's owner, less its type. At the top, it is the domain."""
    return next(_owners(name), name.partition(":")[0])


def _last(name: str) -> str:
    return next((rest for _, _, rest in owners_of(name)), None) or bare(name)


def _worth(name: str) -> int:
    """How unlikely it is that an unrelated object has the same last name."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W_][^\W_A-Z]*", _last(name))]
    if _COMMON_WORDS.issuperset(words) or _last(name).startswith("__"):
        return _COMMON
    return _COMPOUND if len(words) > 1 else _WORD


def _moved(name: str, owner: str, other: str) -> str:
    """The name that a member has in the other owner."""
    text = untyped(name).partition(":")[2]
    prefix, tail = name[: -len(text)], untyped(name)[len(owner) :]
    return prefix + other.partition(":")[2] + tail
