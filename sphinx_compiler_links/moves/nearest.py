"""The nearest name, for a message about one that does not exist."""

from __future__ import annotations

import difflib
from collections.abc import Collection

from sphinx_compiler_links.moves.names import shown

# Comparisons are slow, and a broken list can hold a million misses; the first ones get them.
_BUDGET = 200_000


class Suggester:
    def __init__(self) -> None:
        self._comparisons_left = _BUDGET

    def hint(self, missing: str, names: Collection[str]) -> str:
        """`; did you mean ...?`, or nothing."""
        if self._comparisons_left <= 0:
            return ""
        self._comparisons_left -= len(names) + 100
        last_part = missing.rpartition("/")[2]
        namesakes = [name for name in names if name.rpartition("/")[2] == last_part]
        nearest = difflib.get_close_matches(missing, namesakes, 1, 0) or difflib.get_close_matches(
            missing, names, 1, 0.4
        )
        return f"; did you mean {shown(nearest[0])}?" if nearest else ""
