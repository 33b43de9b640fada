"""A mend to one link."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from sphinx_compiler_links.site.markup import Edit, apply_edits


class Mend(NamedTuple):
    """An edit to one link.

    `new` is to replace the bytes from `start` to `end`. With a `doubt`, the link is left. The doubt
    of a link that `is_dead` says why it is.
    """

    start: int
    end: int
    new: str | None
    doubt: str | None = None
    is_dead: bool = False

    @property
    def is_sure(self) -> bool:
        return self.new is not None and not self.doubt


def mended(content: bytes, mends: Iterable[Mend]) -> bytes:
    edits = [Edit(m.start, m.end, (m.new or "").encode()) for m in mends if m.is_sure]
    return apply_edits(content, edits) if edits else content
