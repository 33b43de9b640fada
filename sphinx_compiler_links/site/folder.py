"""A folder as a static host serves it. Letter case counts, whatever the file system thinks."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import filterfalse
from urllib.parse import unquote

from sphinx_compiler_links.cores import Spread
from sphinx_compiler_links.files import StrPath, read_bytes, unreadable_folder
from sphinx_compiler_links.findings import UNREADABLE, Finding, InputError
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.site import infer_layout
from sphinx_compiler_links.site.inventory import INVENTORY_NAME, parse_inventory
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.page import Page, parse_page
from sphinx_compiler_links.site.record import RECORD_NAME, parse_record
from sphinx_compiler_links.site.redirect import FOR_SWITCHERS
from sphinx_compiler_links.site.url import SiteUrls, Url, as_served
from sphinx_compiler_links.site.visit import Response

PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
# Sphinx copies files into these; they hold no pages.
ASSET_FOLDERS = frozenset({"_static", "_images", "_downloads", "_sources"})

_LONGEST_PATH = 4096
# Packing takes time, so it starts only when this many pages are waiting.
_PAGES_UNPACKED = 1000
# A named pipe must not block.
_GLANCE = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)
_MISSING = Response(404)


class FolderStore:
    """A served site in a folder. Files start at the root, have `/`, and are not percent-encoded."""

    def __init__(self, root: StrPath, urls: SiteUrls | None = None) -> None:
        self.root = os.fspath(root)
        self.urls = urls or SiteUrls()
        # By file or folder, what could not be read.
        self.unreadable: dict[str, Finding] = {}
        self.page = cache(self._page)
        self.inventory = cache(self._inventory)
        self.is_for_switchers = cache(self._is_for_switchers)
        self._listing = cache(self._list)
        self._by_lower_case = cache(lambda top: {name.lower(): name for name in self._listing(top)})
        self.layout_around = cache(self._nearest_layout)
        self._response_at = cache(self._respond)
        self._page_ahead: Callable[[str], Page | None] = lambda file: None

    def __reduce__(self) -> tuple[object, ...]:
        """A worker starts with no caches."""
        return FolderStore, (self.root, self.urls)

    @contextmanager
    def reading_ahead(self, files: Sequence[str], spread: Spread) -> Iterator[None]:
        """Has these pages parsed in their order, as far as the last one that is asked for."""
        coming = zip(files, spread(partial(_parsed_ahead, self.root), files), strict=True)
        awaited, arrived = set(files), dict[str, Page]()

        def page_ahead(file: str) -> Page | None:
            while file in awaited:
                name, page = next(coming)
                awaited.remove(name)
                if page:
                    arrived[name] = page
                    if len(arrived) > _PAGES_UNPACKED:
                        page.pack_links()
            return arrived.pop(file, None)

        before, self._page_ahead = self._page_ahead, page_ahead
        try:
            yield
        finally:
            self._page_ahead = before

    def get(self, url: Url) -> Response | None:
        path = self.urls.path_of(url)
        return None if path is None else self._response_at(path)

    def on_disk(self, file: str) -> str:
        return os.path.normpath(os.path.join(self.root, file))

    def read(self, file: str) -> bytes | None:
        """None if it cannot be read, and then `unreadable` says why."""
        try:
            return read_bytes(self.on_disk(file))
        except InputError as error:
            self.unreadable[file] = error.finding(UNREADABLE)
            return None

    def page_files(
        self, folder: str = "", skips: Callable[[str], bool] = lambda path: False
    ) -> Iterator[str]:
        """A linked folder is left out, though a visitor can follow a link into it."""
        subfolders = [folder]
        while subfolders:
            folder, below = subfolders.pop(), []
            for name, is_folder in sorted(self._listing(folder).items()):
                path = f"{folder}/{name}" if folder else name
                if name[0] == "." or name in ASSET_FOLDERS or skips(path):
                    continue
                if is_folder and not os.path.islink(self.on_disk(path)):
                    below.append(path)
                elif not is_folder and self.is_page(path):
                    yield path
            subfolders += reversed(below)

    def own_page_files(self) -> Iterator[str]:
        """Without the redirect pages that `versions` has added."""
        return filterfalse(self.is_for_switchers, self.page_files())

    def _is_for_switchers(self, file: str) -> bool:
        with suppress(OSError, ValueError):
            descriptor = os.open(os.path.join(self.root, file), _GLANCE)
            try:
                return FOR_SWITCHERS in os.read(descriptor, 256)
            finally:
                os.close(descriptor)
        return False

    def is_page(self, file: str) -> bool:
        """By its name: a suffix of HTML, or the one that the build around it gives its pages."""
        if file.lower().endswith(PAGE_SUFFIXES):
            return True
        return self.layout_around(posixpath.dirname(file)).has_suffix(file)

    def is_file(self, path: str) -> bool:
        *folders, name = path.split("/")
        folder = ""
        for part in folders:
            if not self._listing(folder).get(part):
                return False
            folder = f"{folder}/{part}" if folder else part
        return self._listing(folder).get(name) is False

    def file_at(self, path: str) -> str | None:
        """The file that a request for this decoded path gets."""
        if len(path) > _LONGEST_PATH:
            return None
        path = as_served(path).removeprefix("/")
        if self.is_file(path):
            return path
        layout = self.layout_around(posixpath.dirname(path))
        suffixes = (*PAGE_SUFFIXES, layout.file_suffix)
        files = [Layout(file_suffix=suffix).index_file(path) for suffix in suffixes]
        if path.endswith(layout.link_suffix):
            files.append(path.removesuffix(layout.link_suffix) + layout.file_suffix)
        return next(filter(self.is_file, files), None)

    def in_other_case(self, path: str) -> str | None:
        """The file that would be served if letter case did not count."""
        found = ""
        for part in filter(None, path.lower().split("/")):
            if (name := self._by_lower_case(found).get(part)) is None:
                return None
            found = posixpath.join(found, name)
        return self.file_at(f"{found}/" if path.endswith("/") else found)

    def stated_layout(self, folder: str = "") -> Layout | None:
        """What the build in this very folder says of itself."""
        options = self.optional(folder, infer_layout.OPTIONS_FILE).decode(errors="replace")
        return infer_layout.from_options(options, lambda: self._listed_layout(folder))

    def _listed_layout(self, folder: str) -> Layout | None:
        with suppress(InputError):
            return parse_record(self.optional(folder, RECORD_NAME), RECORD_NAME).layout
        inventory = self.inventory(folder)
        return inventory.layout if inventory else None

    def _inventory(self, folder: str) -> Site | None:
        with suppress(InputError):
            inventory = parse_inventory(self.optional(folder, INVENTORY_NAME), INVENTORY_NAME)
            return inventory if inventory.pages else None
        return None

    def optional(self, folder: str, name: str) -> bytes:
        """Empty for a file that is not there, or cannot be read."""
        with suppress(InputError):
            if self.is_file(file := posixpath.join(folder, name)):
                return read_bytes(self.on_disk(file))
        return b""

    def _nearest_layout(self, folder: str) -> Layout:
        while (layout := self.stated_layout(folder)) is None and folder.strip("/"):
            folder = posixpath.dirname(folder)
        return layout or Layout()

    def _respond(self, encoded_path: str) -> Response:
        file = self.file_at(unquote(encoded_path, errors="surrogateescape"))
        if file is None:
            return _MISSING
        return Response(200, page=self.page(file) if self.is_page(file) else None, file=file)

    def _page(self, file: str) -> Page | None:
        if page := self._page_ahead(file):
            return page
        content = self.read(file)
        return None if content is None else parse_page(content)

    def _list(self, folder: str) -> dict[str, bool]:
        """Whether each name is a folder. A symlink that leads nowhere is left out."""
        listing, path = {}, self.on_disk(folder)
        try:
            for entry in os.scandir(path):
                if not entry.is_symlink() or os.path.exists(entry.path):
                    listing[entry.name] = entry.is_dir()
        except NotADirectoryError:
            pass
        except OSError as error:
            self.unreadable[folder] = unreadable_folder(path, error).finding(UNREADABLE)
        return listing


def _parsed_ahead(root: str, file: str) -> Page | None:
    """None if it cannot be read. The store then tries for itself, and notes why."""
    with suppress(InputError):
        return parse_page(read_bytes(os.path.normpath(os.path.join(root, file))))
    return None
