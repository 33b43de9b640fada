"""Brings the redirect pages, the copies and the site record in an output folder up to date.

The order survives a kill at any point: take old files away, claim the new ones in the record,
then write them. So the record always lists every file of ours that may be on disk.
"""

from __future__ import annotations

import hashlib
import os
import time
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import is_safe_page
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.publish.head import is_sphinx_page
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.page import parse_redirect
from sphinx_compiler_links.site.record import RECORD_NAME, dump_record
from sphinx_compiler_links.site.redirect import is_our_page

_WRITERS = 2
_BATCH = 500
_NOT_OURS = (
    "the output folder has another file there, which is left alone since nothing shows that a "
    "build wrote it; delete it, or build into an empty folder"
)


class Receipt(NamedTuple):
    """A digest of all redirect pages, and a time at which the folder was known to hold them."""

    digest: str = ""
    time_ns: int = 0


@dataclass
class Published:
    receipt: Receipt
    written: int = 0
    removed: int = 0
    # Old names whose file could not be written, each with the cause.
    refused: dict[str, str] = field(default_factory=dict)
    # By file, the old pages of a build with another layout or suffix, whose URLs still work.
    in_former_layout: dict[str, str] = field(default_factory=dict)
    # By file, the redirect pages that a lock has kept out of the record.
    unrecorded: dict[str, str] = field(default_factory=dict)


class Publisher:
    """Writes and removes one build's redirect pages and copies, and writes its record.

    `previous` is the last build's record. `live_files` are never written or removed.
    `site.redirects` starts with the project's own redirect pages, and gains ours. `site.copies`
    loses those that cannot be made. `leftovers` are the checksums of files that Sphinx has left.
    """

    def __init__(
        self,
        folder: OutputFolder,
        site: Site,
        previous: Site | None,
        live_files: set[str],
        leftovers: Mapping[str, int],
    ) -> None:
        self._folder = folder
        self._site = site
        self._previous = previous or Site(layout=site.layout)
        self._live_files = live_files
        self._leftovers = leftovers

    def publish(
        self,
        pages: Mapping[str, bytes],
        legacy: Mapping[str, bytes],
        last: Receipt,
        has_moved: Callable[[str], bool],
        *,
        keep_old: bool,
        write_record: bool,
    ) -> Published:
        """The content for each old page, and for each file of a legacy layout.

        Raises `OSError` if the disk fails.
        """
        refused = dict.fromkeys(self._in_the_way(legacy, last.time_ns), _NOT_OURS)
        legacy = {file: content for file, content in legacy.items() if file not in refused}
        site, everything = self._site, {**pages, **legacy} if legacy else pages
        digest = _digest(everything)
        result = Published(last if last.digest == digest else Receipt(digest), refused=refused)
        claimed = set(self._previous.redirects)
        stale = sorted(claimed - pages.keys() if self._previous.layout == site.layout else claimed)
        before, now = self._previous.layout, site.layout
        if (before.folders, before.file_suffix) != (now.folders, now.file_suffix):
            # Sphinx leaves that layout's real pages too, so these still lead somewhere.
            kept = {
                page
                for page in stale
                if before.file(page) != now.file(page) and before.file(page) not in legacy
                if has_moved(page)
            }
            result.in_former_layout = {before.file(page): page for page in kept}
            stale = [page for page in stale if page not in kept]
        site.redirects = [*site.redirects, *pages]
        dropped = {f: page for f, page in self._previous.legacy_pages.items() if f not in legacy}
        if keep_old:
            present = {*site.redirects, *site.pages}
            self._keep([page for page in stale if page not in present], dropped)
        else:
            self._remove_stale(stale, dropped, result)
        missing = self._make_room_for_copies(result.refused, keep_old)
        self._keep_locked_copies()
        if write_record:
            self._write_record()
        if RECORD_NAME in self._folder.locked:
            # A page has our mark, but nothing would ever show that a copy is ours.
            missing = []
            result.unrecorded |= {now.file(page): page for page in pages}
            result.unrecorded |= {file: site.legacy_pages[file] for file in legacy}
        self._write_copies(missing, result.refused)
        self._write_pages(everything, site.layout.with_files(legacy), result)
        if result.refused:
            site.redirects = [page for page in site.redirects if page not in result.refused]
            site.legacy_pages = {
                f: page for f, page in site.legacy_pages.items() if f not in result.refused
            }
            if write_record:
                self._write_record()
        return result

    def _remove_stale(self, stale: list[str], dropped: dict[str, str], result: Published) -> None:
        """What is locked stays claimed, so that the next build removes it."""
        result.removed = sum(map(self._remove, stale))
        result.removed += sum(self._remove_file(file, file) for file in dropped)
        if locked := self._folder.locked:
            before, now = self._previous.layout.file, self._site.layout.file
            present = {*self._site.redirects, *self._site.pages}
            self._keep(
                [page for page in stale if now(page) in locked and page not in present],
                {file: page for file, page in dropped.items() if file in locked},
            )
            result.unrecorded |= {before(page): page for page in stale if before(page) in locked}

    def _in_the_way(self, legacy: Iterable[str], known_at: int) -> list[str]:
        """No move names these files, so only a redirect page or one of Sphinx's gives way."""
        folder, previous = self._folder, self._previous

        def gives_way(file: str) -> bool:
            changed = folder.changed_ns(file)
            if not changed or (file in previous.legacy_pages and changed <= known_at):
                return True
            content = folder.read(file)
            if not content or is_redirect_page_of(previous, file, content):
                return True
            # A theme may do without Sphinx's scripts, but hardly without static files.
            was_page = previous.layout.page_of_file(file) in previous.pages
            is_page = is_sphinx_page(content) or (was_page and b"_static/" in content)
            return is_page or parse_redirect(content) is not None

        return [file for file in legacy if not gives_way(file)]

    def _make_room_for_copies(self, refused: dict[str, str], keep_old: bool) -> list[str]:
        """Returns those to write. An outdated one goes now, while the record has its checksum."""
        site, folder, previous, missing = self._site, self._folder, self._previous, []
        wanted, site.copies = site.copies, {}
        for old, file in previous.copies.items():
            if old in wanted or old in self._live_files or not is_copy_of(previous, old, folder):
                continue
            if keep_old:
                site.copies[old], site.checksums[old] = file, previous.checksums[old]
            else:
                folder.remove(old)
        for old, file in wanted.items():
            try:
                content = read_bytes(folder.root + file)
            except InputError as error:
                refused[old] = error.message
                if is_copy_of(previous, old, folder):
                    folder.remove(old)
                continue
            present = folder.read(old)
            noted = previous.checksums if old in previous.copies else self._leftovers
            if present is None or zlib.crc32(present) == noted.get(old):
                site.copies[old], site.checksums[old] = file, zlib.crc32(content)
                if present != content:
                    missing.append(old)
                    if present is not None:
                        folder.remove(old)
            elif present == content:
                site.copies[old] = file  # It serves, but with no checksum it never becomes ours.
            else:
                refused[old] = _NOT_OURS
        return missing

    def _keep_locked_copies(self) -> None:
        """Each still has its old content, which only the old checksum shows to be ours."""
        site, previous = self._site, self._previous
        for old in self._folder.locked:
            if old in previous.copies and old in previous.checksums and old not in self._live_files:
                site.copies[old], site.checksums[old] = (
                    previous.copies[old],
                    previous.checksums[old],
                )

    def _write_copies(self, missing: list[str], refused: dict[str, str]) -> None:
        site, folder = self._site, self._folder
        for old in missing:
            try:
                folder.write(old, read_bytes(folder.root + site.copies[old]), whole=True)
            except InputError as error:
                refused[old] = error.message
                del site.copies[old], site.checksums[old]

    def _write_pages(self, pages: Mapping[str, bytes], layout: Layout, result: Published) -> None:
        known_at = result.receipt.time_ns
        write = partial(self._write_batch, pages, layout, known_at, result.refused)
        names = list(pages)
        if known_at or self._previous.redirects:
            result.written = write(names)
        else:
            # Making a file is nearly all kernel time, which threads can overlap.
            batches = (names[start : start + _BATCH] for start in range(0, len(names), _BATCH))
            with ThreadPoolExecutor(_WRITERS) as pool:
                result.written = sum(pool.map(write, batches))
        result.refused = dict(sorted(result.refused.items()))
        if result.written or not known_at:
            result.receipt = Receipt(result.receipt.digest, time.time_ns())

    def _write_batch(
        self,
        pages: Mapping[str, bytes],
        layout: Layout,
        known_at: int,
        refused: dict[str, str],
        names: list[str],
    ) -> int:
        folder, file_of, written = self._folder, layout.file, 0
        for page in names:
            file, content = file_of(page), pages[page]
            try:
                # Reading each file back is many times slower, once it has left the disk cache.
                if not (known_at and folder.is_untouched(file, len(content), known_at)):
                    written += folder.write(file, content)
            except InputError as error:
                refused[page] = error.message
        return written

    def _keep(self, pages: list[str], legacy_pages: dict[str, str]) -> None:
        self._site.redirects += pages
        self._site.legacy_pages |= legacy_pages
        checksums, names = self._previous.checksums, (*pages, *legacy_pages)
        self._site.checksums |= {name: checksums[name] for name in names if name in checksums}

    def _remove(self, page: str) -> bool:
        """In both layouts, since a folder may have gone back to one that it had before."""
        files = {self._previous.layout.file(page), self._site.layout.file(page)}
        return sum(self._remove_file(page, file) for file in files) > 0

    def _remove_file(self, page: str, file: str) -> bool:
        if not is_safe_page(page) or file in self._live_files:
            return False
        content = self._folder.read(file)
        if content is None:
            return False
        # An empty file is one that a killed build had only just made.
        if not content or is_redirect_page_of(self._previous, page, content):
            return self._folder.remove(file)
        return False

    def _write_record(self) -> None:
        self._folder.write(RECORD_NAME, dump_record(self._site), whole=True)


def is_redirect_page_of(site: Site, page: str, content: bytes) -> bool:
    """Whether that site's build wrote it: by our mark, or by the checksum of a template's page."""
    return is_our_page(content, site.checksums.get(page))


def is_copy_of(site: Site, file: str, folder: OutputFolder) -> bool:
    """Whether the file is still as that site's build copied it."""
    is_claimed = file in site.copies and file in site.checksums
    return is_claimed and folder.checksum(file) == site.checksums[file]


def _digest(pages: Mapping[str, bytes]) -> str:
    hashed = hashlib.sha256("\n".join(pages).encode(errors="replace"))
    # Many pages share their content, so each distinct one is hashed once.
    digests = {content: hashlib.sha256(content).digest() for content in set(pages.values())}
    hashed.update(b"".join(map(digests.__getitem__, pages.values())))
    return hashed.hexdigest()


class LookAlikes:
    """Finds the live file that a name would hit where the file system ignores case or accents."""

    def __init__(self, folder: OutputFolder, live_files: set[str]) -> None:
        self._root = folder.root
        self._by_folded = {_folded(file): file for file in live_files}

    def hits_live_file(self, file: str) -> bool:
        if live := self._by_folded.get(file.lower() if file.isascii() else _folded(file)):
            with suppress(OSError, ValueError):
                return os.path.samefile(self._root + file, self._root + live)
        return False


def _folded(file: str) -> str:
    return unicodedata.normalize("NFC", file).casefold()
