"""Moves of labels and objects: where such a name is now, and which old names there are."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.names import (
    GONE,
    PYTHON,
    Move,
    Origin,
    Place,
    is_reference,
    prefix_of,
)
from sphinx_compiler_links.moves.old_names import WIDENING, OldPages, old_pages_within_limit
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolution, Resolver, Search
from sphinx_compiler_links.moves.table import Step, Table

# By domain, what stands between an object and its member.
SEPARATORS = {"py": ".", "js": ".", "c": ".", "cpp": "::", "rst": ":"}


class _Members(NamedTuple):
    """How the members of an object move: as a wildcard, and what their names start with."""

    move: Move
    old: str
    new: str

    @property
    def widens(self) -> bool:
        return self.old.startswith(self.new)


class ReferenceResolver(Resolver):
    """A resolution's `page` is a label's or an object's name, unless a move names a place.

    `places` has the `page#anchor` or URL of each live name. With None, none is known.
    """

    def __init__(self, tables: Sequence[Table], places: Mapping[str, str] | None) -> None:
        super().__init__(tables, None if places is None else Live(dict.fromkeys(places)))
        self.places = places or {}
        # Why `old_names` is empty, if they are past the limit.
        self.refusal: InputError | None = None
        self.members = cache(_members_of)
        self._steps: dict[str, Step | None] = {}

    def place_of(self, name: str) -> str | None:
        """Where a live or old name is: `page#anchor`, a URL or `-`. That page may have moved."""
        if name in self.places:
            return self.places[name]
        end = self.resolve(name)
        if end.moved and is_reference(end.page):
            return self.places.get(end.page)
        return str(end.place) if end.moved or end.outcome is Outcome.GONE else None

    @cached_property
    def old_names(self) -> dict[str, str]:
        """Each that can be listed, with the live name, the place or the `-` that it ends at."""
        try:
            names = _OldReferences(self).all() if any(self.tables) else []
        except InputError as error:
            self.refusal = error
            return {}
        ends = {}
        for name in names:
            step = self.page_step(name)
            if step and step.target in self.places:  # Nearly all, and there may be a million.
                ends[name] = step.target
            elif (end := self.resolve(name)).moved or end.outcome is Outcome.GONE:
                ends[name] = str(end.place)
        return ends

    def page_step(self, page: str) -> Step | None:
        """A member follows its nearest owner, unless a move of its own says more about it."""
        if page not in self._steps:
            step = super().page_step(page)
            is_exact = step and "*" not in step.move.old and step.move.origin is not Origin.ALIAS
            member = None if is_exact else self._member_step(page)
            self._steps[page] = max(step, member, key=_rank) if step and member else step or member
        return self._steps[page]

    @cached_property
    def owners(self) -> dict[str, Move]:
        """The moves that may take members along, by the old name less its type."""
        exact = [move for table in reversed(self.tables) for move in table.pages.values()]
        # A wildcard that ends in its `*` matches the members themselves.
        if any(not move.old.endswith("*") for table in self.tables for move in table.wildcards):
            plain = Resolver(self.tables, self.live)
            steps = ((name, plain.page_step(name)) for name in old_pages_within_limit(plain))
            filled = [step.move._replace(old=old, new=step.target) for old, step in steps if step]
            exact = [*filled, *exact]
        return {untyped(move.old): move for move in exact if move.old not in self.pages}

    def _member_step(self, name: str) -> Step | None:
        for owner, prefix, rest in owners_of(name):
            if owner in self.owners and (members := self.members(self.owners[owner])):
                if members.move.new == GONE:
                    return Step(members.move, GONE)
                if not members.widens and _text(name).startswith(members.new):
                    return None  # It would only feed on its own result.
                return Step(members.move, prefix + members.new + rest)
        return None

    def _follow(self, step: Step, carried: str) -> Search:
        if step.target == GONE:
            end = Resolution(Outcome.GONE, GONE)
        elif not is_reference(step.move.new):
            end = Resolution(Outcome.MOVED, *step.target.partition("#")[::2])
        else:
            end = yield Place(step.target), step.move
        return self._arrived(end, step)


class _OldReferences(OldPages):
    """Members too. Only a move that makes names longer could be taken back without end."""

    def __init__(self, resolver: ReferenceResolver) -> None:
        super().__init__(resolver)
        self._by_new_owner: dict[str, list[tuple[_Members, int]]] = {}
        moves: Iterable[Move] = resolver.owners.values()
        if moves and not self._by_target:
            # Most objects have no members, and then there is nothing to look for.
            names = sorted([*self._live, *(move.old for move in moves)])
            moves = (m for m in moves if m.new not in self._live or _may_own(m.new, names))
        for move in moves:
            if move.new != GONE and (members := resolver.members(move)):
                bit = WIDENING if members.widens else 0
                if not bit and _depth(members.old) > _depth(members.new):
                    bit = self._next_bit = self._next_bit << 1
                self._by_new_owner.setdefault(untyped(move.new), []).append((members, bit))
        self._has_patterns |= bool(self._by_new_owner)

    def _through_wildcards(self, page: str, used: int) -> Iterator[tuple[str, int]]:
        if self._by_target:
            yield from super()._through_wildcards(page, used)
        for owner, prefix, rest in owners_of(page):
            for members, bit in self._by_new_owner.get(owner, ()):
                old = prefix + members.old + rest
                if not used & bit and old not in self._live and self._takes(old, members.move):
                    yield old, used | bit


def _may_own(name: str, in_order: list[str]) -> bool:
    """Only a Python object's members start with its name, since the others have a type."""
    first, end = (bisect_left(in_order, name + mark) for mark in "./")
    return first < end or not name.startswith(PYTHON)


def owners_among(names: Iterable[str]) -> set[str]:
    """The names, less their types, of all that these are members of."""
    # Members of one class differ only after the last dot, so one stands for all.
    by_start = {
        name.rpartition(".")[0] if name.startswith(PYTHON) else name: name for name in names
    }
    return {owner for name in by_start.values() for owner, _, _ in owners_of(name)}


def owners_of(name: str) -> Iterator[tuple[str, str, str]]:
    """From the nearest: an owner's name less its type, the member's prefix, and the rest."""
    prefix = PYTHON if name.startswith(PYTHON) else prefix_of(name)
    domain = prefix.partition(":")[0]
    if separator := SEPARATORS.get(domain):
        start, end = len(prefix), len(name)
        while (end := name.rfind(separator, start, end)) > start:
            yield f"{domain}:{name[start:end]}", prefix, name[end + len(separator) :]


def _members_of(move: Move) -> _Members | None:
    """For an object that moves within its domain, or is gone."""
    old, new = move.old, move.new
    domain = old.partition(":")[0]
    if not (separator := SEPARATORS.get(domain)):
        return None
    if new == GONE:
        return _Members(Move(f"{old}{separator}*", GONE, *move[2:]), "", "")
    if not new.startswith(f"{domain}:") or not is_reference(new) or untyped(old) == untyped(new):
        return None
    # An anchor that is sent to its class was a method, and a wildcard finds members by itself.
    is_implied = move.origin is Origin.ALIAS
    if is_implied and (old.startswith(new + separator) or "*" in (move.written or "")):
        return None
    wildcard = Move(f"{old}{separator}*", f"{new}{separator}*", *move[2:])
    return _Members(wildcard, _text(old) + separator, _text(new) + separator)


def _rank(step: Step) -> tuple[bool, bool, int]:
    """A written move first, then an exact one, then the one with the most literal text."""
    old = step.move.old
    return step.move.origin is not Origin.ALIAS, "*" not in old, len(_text(old))


def _text(name: str) -> str:
    return name[3:] if name.startswith(PYTHON) else name[len(prefix_of(name)) :]


def untyped(name: str) -> str:
    return name if name.startswith(PYTHON) else f"{name.partition(':')[0]}:{_text(name)}"


def _depth(text: str) -> int:
    return text.count(".") + text.count(":")
