"""The "did you mean" in a message about a name that does not exist."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache, cached_property
from urllib.parse import unquote

from sphinx_compiler_links.moves.layout import (
    FILE_FOLDERS,
    folder_of,
    is_file_pair,
    other_docname,
    suffix_of,
)
from sphinx_compiler_links.moves.names import Kind, kind_of, shown
from sphinx_compiler_links.moves.nearest import NameIndex

# A broken list can hold a million misses; the first ones get a search.
_SEARCHES = 2000


class Suggester:
    """Indexes each collection of names once, so pass the same one again, and do not change it."""

    def __init__(self) -> None:
        self._searches_left = _SEARCHES
        self._indexes: dict[int, _Indexes] = {}

    def hint(self, missing: str, names: Collection[str]) -> str:
        """`; did you mean ...?`, or nothing."""
        indexes = self._for_search(names)
        return _worded(indexes.nearest(missing)) if indexes else ""

    def hint_if_close(self, missing: str, pages: Collection[str]) -> str:
        """Only a page with the same last part, or nearly. For a name that may well be gone."""
        if not (indexes := self._for_search(pages)):
            return ""
        part = indexes.by_page_name.keys.nearest(_page_name(missing), 0.7)
        return _worded(part and indexes.by_page_name.group(part).nearest(missing))

    def hint_at_file(self, old: str, missing: str, files: Collection[str]) -> str:
        """The same for a target that looks like a file's name."""
        is_file = old.startswith(FILE_FOLDERS) or is_file_pair(old, missing)
        if not is_file or not (indexes := self._for_search(files)):
            return ""
        # A download's hash would drown its name.
        alike, (folder, _, own) = indexes.files(suffix_of(old)), missing.rpartition("/")
        name = alike.keys.nearest(own, 0.4)
        return _worded(name and alike.group(name).nearest(f"{folder}/{name}"))

    def hint_at_folder(self, old: str, missing: str, names: Collection[str]) -> str:
        """For a wildcard's target: a folder of these names, but not the one that it starts at."""
        indexes = self._for_search(names)
        return _worded(indexes.folders.nearest(missing, unless=old)) if indexes else ""

    def _for_search(self, names: Collection[str]) -> _Indexes | None:
        self._searches_left -= 1
        if self._searches_left < 0:
            return None
        # The indexes keep the collection alive, so no other gets its id.
        if id(names) not in self._indexes:
            self._indexes[id(names)] = _Indexes(names)
        return self._indexes[id(names)]


class _Groups:
    """Names by a part of theirs."""

    def __init__(self, names: Iterable[str], key: Callable[[str], str]) -> None:
        self._groups: dict[str, list[str]] = defaultdict(list)
        for name in names:
            self._groups[key(name)].append(name)
        self.keys = NameIndex(self._groups)
        self.group = cache(lambda part: NameIndex(self._groups.get(part, ())))


class _Indexes:
    """Those of one collection of names, each made when it is first needed."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._by_last_part = cache(lambda mark: _Groups(names, lambda n: n.rpartition(mark)[2]))
        self.files = cache(self._files)

    def nearest(self, missing: str, unless: str | None = None) -> str | None:
        missing = unquote(missing.partition("?")[0]) or missing
        if other_docname(missing) in self._names:
            return other_docname(missing)
        # An object keeps its last name when it moves, as a page does.
        mark = "." if kind_of(missing) is Kind.OBJECT else "/"
        namesakes = self._by_last_part(mark).group(missing.rpartition(mark)[2])
        return namesakes.nearest(missing, 0, unless) or self._all.nearest(missing, 0.4, unless)

    @cached_property
    def by_page_name(self) -> _Groups:
        return _Groups(self._names, _page_name)

    @cached_property
    def folders(self) -> _Indexes:
        return _Indexes({f"{name.rpartition('/')[0]}/*" for name in self._names if "/" in name})

    @cached_property
    def _all(self) -> NameIndex:
        return NameIndex(self._names)

    def _files(self, suffix: str) -> _Groups:
        files = (file for file in self._names if suffix_of(file) == suffix)
        return _Groups(files, lambda file: file.rpartition("/")[2])


def _page_name(page: str) -> str:
    return (folder_of(page) or page).rpartition("/")[2]


def _worded(name: str | None) -> str:
    return f"; did you mean {shown(name)}?" if name else ""
