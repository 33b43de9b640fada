"""One legacy link in a file, and what to do about it."""

from __future__ import annotations

from typing import NamedTuple


class Mend(NamedTuple):
    """`new` is to replace the bytes from `start` to `end`. With a `doubt`, the link is left."""

    start: int
    end: int
    new: str | None
    doubt: str | None = None
