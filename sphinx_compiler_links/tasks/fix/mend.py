"""A mend to one link, and the places where reStructuredText's columns would not bear it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

# Docstrings and MyST's `eval-rst` hold reStructuredText too.
COLUMN_SUFFIXES = (".rst", ".rest", ".inc", ".py", ".md")

_GRID_BORDER = re.compile(rb"\+(?:[-=]+\+)+")
_SIMPLE_BORDER = re.compile(rb"=+(?: +=+)+")
_UNDERLINE = re.compile(rb"([!-/:-@\[-`{-~])\1{3,}")

_IN_TABLE = "a link of another length would break the columns of its table"
_IN_TITLE = "its title would outgrow the underline"


class Mend(NamedTuple):
    """`new` is to replace the bytes from `start` to `end`. With a `doubt`, the link is left."""

    start: int
    end: int
    new: str | None
    doubt: str | None = None


class _Line(NamedTuple):
    end: int
    # In a table, the position up to which nothing may shift.
    fixed_until: int
    # In a title, by how much the line may grow.
    room: int | None


def with_column_doubts(content: bytes, mends: list[Mend], *, has_titles: bool) -> Iterator[Mend]:
    """The mends must be in order."""
    lines = _lines(content)
    line, growth = _Line(0, 0, None), 0
    for mend in mends:
        while mend.start >= line.end:
            line, growth = next(lines), 0
        old = content[mend.start : mend.end].decode(errors="replace")
        change = len(mend.new) - len(old) if mend.new and not mend.doubt else 0
        if change and mend.start < line.fixed_until:
            yield mend._replace(doubt=_IN_TABLE)
        elif has_titles and change > 0 and line.room is not None and growth + change > line.room:
            yield mend._replace(doubt=_IN_TITLE)
        else:
            growth += change
            yield mend


def _lines(content: bytes) -> Iterator[_Line]:
    lines = content.splitlines(keepends=True)
    in_grid, last_column, borders, start = False, 0, 0, 0
    for line, following in zip(lines, [*lines[1:], b""], strict=True):
        body, end = line.strip(), start + len(line)
        in_grid = bool(_GRID_BORDER.fullmatch(body)) or (in_grid and body[:1] in {b"|", b"+"})
        if _SIMPLE_BORDER.fullmatch(body):
            # A simple table's last column has no right edge. Its third border is its last.
            goes_on = borders == 0 or (borders == 1 and bool(following.strip()))
            borders = borders + 1 if goes_on else 0
            last_column = line.rstrip().rfind(b" ") + 1 if goes_on else 0
        fixed_until = end if in_grid else start + _bytes_before(line, last_column)
        room = None
        if _UNDERLINE.fullmatch(underline := following.rstrip()):
            width = len(line.rstrip().decode(errors="replace"))
            room = len(underline) - width if len(underline) >= width else None
        yield _Line(end, fixed_until, room)
        start = end


def _bytes_before(line: bytes, column: int) -> int:
    if not column:
        return 0
    return len(line.decode(errors="surrogateescape")[:column].encode(errors="surrogateescape"))
