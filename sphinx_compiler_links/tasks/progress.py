"""How a task reports progress without knowing about terminals."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    def __call__(self, items: Iterable[T], description: str, total: int | None) -> Iterator[T]: ...


def no_progress(items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    return iter(items)
