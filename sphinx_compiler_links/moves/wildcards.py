"""Wildcard moves, indexed so that a look-up does not try them one by one."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from sphinx_compiler_links.moves.names import Move

T = TypeVar("T")


def stem_of(pattern: str, name: str) -> str | None:
    """The text that every `*` of `pattern` stands for in `name`, or None if there is none."""
    stars = pattern.count("*")
    if not stars:
        return None
    length, left_over = divmod(len(name) - len(pattern) + stars, stars)
    if length < 0 or left_over:
        return None
    start = pattern.index("*")
    stem = name[start : start + length]
    return stem if pattern.replace("*", stem) == name else None


def starting_with(prefix: str, names: Sequence[str]) -> Sequence[str]:
    """`names` are sorted."""
    return names[bisect_left(names, prefix) : bisect_left(names, f"{prefix}\U0010ffff")]


def widens(move: Move) -> bool:
    """Whether the target matches every old name, as in `guide/v1/* guide/*`."""
    return stem_of(move.new, move.old) is not None


def apply(move: Move, name: str, stem: str) -> str | None:
    """The new name, or None where the move would only feed on its own result."""
    if stem_of(move.new, name) is not None and not widens(move):
        return None
    return move.new.replace("*", stem)


class Patterns(Generic[T]):
    """Values by pattern. A look-up costs one probe for each length of prefix and suffix."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._by_ends: dict[tuple[str, str], list[tuple[str, T]]] = {}
        for pattern, value in entries:
            ends = pattern.partition("*")[0], pattern.rpartition("*")[2]
            self._by_ends.setdefault(ends, []).append((pattern, value))
        shapes = {(len(prefix), len(suffix)) for prefix, suffix in self._by_ends}
        self._shapes = sorted(shapes, key=lambda shape: (-sum(shape), -shape[0]))

    def __bool__(self) -> bool:
        return bool(self._shapes)

    def matches(self, name: str) -> Iterator[tuple[T, str]]:
        """Each value whose pattern matches, with the stem; the most literal text comes first."""
        size = len(name)
        for before, after in self._shapes:
            if before + after <= size:
                for pattern, value in self._by_ends.get((name[:before], name[size - after :]), ()):
                    if (stem := stem_of(pattern, name)) is not None:
                        yield value, stem
