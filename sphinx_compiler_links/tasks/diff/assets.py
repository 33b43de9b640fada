"""Which downloads, images and other files that are no pages are lost, and where each went."""

from __future__ import annotations

import hashlib
import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from sphinx_compiler_links.files import read_bytes, walk_files
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.copies import file_behind
from sphinx_compiler_links.moves.layout import is_file_pair, suffix_of
from sphinx_compiler_links.moves.names import GONE, Place, parse_move, strip_suffix
from sphinx_compiler_links.moves.resolver import Outcome
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.record import RECORD_NAME
from sphinx_compiler_links.tasks.diff.losses import Serving, chain_ends
from sphinx_compiler_links.tasks.diff.suggest import Basis, LostName
from sphinx_compiler_links.tasks.exclude import Excludes

_SOURCES = "_sources"


@dataclass
class FileOutcomes:
    """Which of the old site's files were compared, and which are lost."""

    compared: set[str] = field(default_factory=set)
    lost: list[LostName] = field(default_factory=list)
    # What could not be looked at.
    notes: list[str] = field(default_factory=list)


def files_of(site: Site) -> list[str] | None:
    """The files that a site serves, but for its pages. None if nothing tells."""
    if site.folder is None:
        return site.assets
    pages = {*map(site.layout.file, (*site.pages, *site.redirects)), *site.legacy_pages}
    files = (unicodedata.normalize("NFC", file) for file in walk_files(site.folder))
    return [file for file in files if file not in pages and file[0] != "." and file != RECORD_NAME]


def compare_files(
    old: Site, new: Serving, globs: Sequence[str], excludes: Excludes
) -> FileOutcomes:
    if not globs:
        return FileOutcomes()
    before, after = files_of(old), new.site.assets
    if before is None or after is None:
        which = "old" if before is None else "new"
        cure = "name its folder, or a site record of this release"
        return FileOutcomes(notes=[f"files were not compared: the {which} site lists none; {cure}"])
    outcomes, wanted = FileOutcomes(), set[str]()
    for glob in globs:
        # The copies of the sources go with their pages, so `*.txt` does not mean them.
        files = (file for file in before if _SOURCES in glob or not file.startswith(_SOURCES))
        if not (matches := set(filter(Excludes([glob]).match, files))):
            outcomes.notes.append(f"no file of the old site matches {glob!r}")
        wanted.update(file for file in matches if not excludes.match(file))
    listed, recorded = set(after), set(before if old.assets is None else old.assets)

    def is_kept(file: str) -> bool:
        # A file that the new record lacks is left over, unless the old one lacked it too.
        if new.store is None:
            return file in listed
        is_meant = file in listed or file not in recorded or file.startswith(_SOURCES)
        return is_meant and new.store.is_file(file)

    lost = [file for file in sorted(wanted) if not is_kept(file) and not _is_covered(file, new)]
    successors = _Successors(old, new.site, set(before), listed.difference(new.site.copies))
    outcomes.compared = wanted
    outcomes.lost = with_file_chains({file: successors.of(file) for file in lost}, new)
    return outcomes


def with_file_chains(lost: Mapping[str, LostName], new: Serving) -> list[LostName]:
    """A file whose move still stands takes the line of the lost file that it leads to."""
    ends = chain_ends(lost, lambda file: _next_file(file, new))
    return [replace(lost[ends.get(file, file)], old=file) for file in lost]


def _next_file(file: str, new: Serving) -> str | None:
    # A move's names lose a suffix that a page's source may have.
    step = new.resolver.page_step(file) or new.resolver.page_step(strip_suffix(file))
    if step is None:
        return None
    return step.target.removesuffix(suffix_of(file)) + suffix_of(file)


def _is_covered(file: str, new: Serving) -> bool:
    if any(
        new.resolver.resolve(name).outcome is Outcome.GONE for name in (file, strip_suffix(file))
    ):
        return True
    if file.endswith(".html") and new.end_of(Place(strip_suffix(file))):
        return True
    # The build's own copies are among its files.
    return new.assumed is not None and file_behind(new.resolver, file) is not None


class _Successors:
    """Finds the new file for a lost one, by its bytes or its name."""

    def __init__(self, old: Site, new: Site, before: Collection[str], after: Iterable[str]) -> None:
        self._old, self._new, self._before = old.folder, new.folder, before
        self._copies = old.copies
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in sorted(after):
            self._by_name[posixpath.basename(file)].append(file)
        self._sizes = cache(self._by_size)
        self._contents = cache(self._by_content)

    def of(self, file: str) -> LostName:
        namesakes = self._by_name.get(posixpath.basename(file), [])
        fresh = [other for other in namesakes[:100] if other not in self._before]
        guesses = [(other, Basis.GUESS) for other in fresh]
        original = self._copies.get(file, "")
        is_there = original in self._by_name.get(posixpath.basename(original), ())
        same = [(f, Basis.SURE) for f in ([original] if is_there else self._with_same_bytes(file))]
        for new, basis in (*same, *guesses, (GONE, Basis.NEAREST)):
            with suppress(InputError):
                if "*" not in file + new and "#" not in file + new:
                    parse_move(file, new)
                    return LostName("file", file, new, basis, (file, new))
        return LostName("file", file, None, Basis.NEAREST, None)

    def _with_same_bytes(self, file: str) -> list[str]:
        """The likeliest of them, if there is any."""
        size = self._old and self._new and _size(self._old, file)
        if not self._old or not size or (key := (suffix_of(file), size)) not in self._sizes():
            return []
        same = self._contents(key).get(_digest(self._old, file) or b"?", [])
        name = posixpath.basename(file)
        same = [other for other in same[:100] if is_file_pair(file, other)]
        return sorted(same, key=lambda f: (posixpath.basename(f) != name, f in self._before))[:1]

    def _by_size(self) -> dict[tuple[str, int], list[str]]:
        groups = defaultdict(list)
        for files in self._by_name.values():
            for file in files:
                groups[suffix_of(file), _size(self._new or "", file)].append(file)
        return dict(groups)

    def _by_content(self, key: tuple[str, int]) -> dict[bytes | None, list[str]]:
        groups = defaultdict(list)
        for file in self._sizes()[key]:
            groups[_digest(self._new or "", file)].append(file)
        return groups


def _size(folder: str, file: str) -> int:
    with suppress(OSError):
        return os.path.getsize(os.path.join(folder, file))
    return 0


def _digest(folder: str, file: str) -> bytes | None:
    with suppress(InputError):
        return hashlib.sha256(read_bytes(os.path.join(folder, file))).digest()
    return None
