"""Which pages a toctree's entries stand for."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence


class Entries:
    """Docnames and globs, apart, since a long toctree has many of the first and few of the rest."""

    def __init__(self) -> None:
        self._pages: set[str] = set()
        self._globs: set[str] = set()

    def add(self, entry: str) -> None:
        (self._globs if "*" in entry else self._pages).add(entry)

    def __contains__(self, page: str) -> bool:
        return page in self._pages or any(fits(glob, page) for glob in self._globs)


def fits(glob: str, page: str) -> bool:
    """`*` stops at a `/`, and `**` does not."""
    pattern = re.escape(glob).replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
    return bool(re.fullmatch(pattern, page))


def matches(glob: str, sorted_pages: Sequence[str]) -> Iterator[str]:
    """Tries only the pages that start as the glob does."""
    start = glob.partition("*")[0]
    for index in range(bisect_left(sorted_pages, start), len(sorted_pages)):
        if not sorted_pages[index].startswith(start):
            return
        if fits(glob, sorted_pages[index]):
            yield sorted_pages[index]
