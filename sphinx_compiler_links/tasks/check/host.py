"""The folder as a static host serves it. Letter case counts, whatever the file system thinks."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator

from sphinx_compiler_links.files import cause_of, read_bytes
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.site.folder import ASSET_FOLDERS, PAGE_SUFFIXES
from sphinx_compiler_links.tasks.check.page import Page, scan_page
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.rewrite import UNREADABLE

_LONGEST_PATH = 4096
# Every Sphinx build says here how its links and its files end.
_OPTIONS_FILE = "_static/documentation_options.js"
_SUFFIX_OPTION = re.compile(r"""\b(FILE|LINK)_SUFFIX:\s*['"]([^'"]*)""")


class Host:
    """Paths and files start at the root, have `/`, and are not percent-encoded."""

    def __init__(self, root: str, excludes: Excludes) -> None:
        self.root = root
        self.unreadable: list[Finding] = []
        self._excludes = excludes
        self._listings: dict[str, dict[str, bool]] = {}
        self._by_lower_case: dict[str, dict[str, str]] = {}
        self._pages: dict[str, Page | None] = {}
        self._suffixes: dict[str, tuple[str, str] | None] = {}

    def on_disk(self, file: str) -> str:
        return os.path.normpath(os.path.join(self.root, file))

    def page_files(self, folder: str = "") -> Iterator[str]:
        """The pages to check. A linked folder is read only where links lead into it."""
        subfolders = [folder]
        while subfolders:
            folder = subfolders.pop()
            for name, is_folder in sorted(self._listing(folder).items()):
                path = posixpath.join(folder, name)
                if name[0] == "." or name in ASSET_FOLDERS or self._excludes.match(path):
                    continue
                if is_folder and not os.path.islink(self.on_disk(path)):
                    subfolders.append(path)
                elif not is_folder and name.lower().endswith(PAGE_SUFFIXES):
                    yield path

    def file_at(self, path: str) -> str | None:
        """The file that a request gets, or None for a 404."""
        if len(path) > _LONGEST_PATH:
            return None
        indexes = [posixpath.join(path, f"index{suffix}") for suffix in PAGE_SUFFIXES]
        file = next(filter(self._is_file, [path, *indexes]), None)
        if file is None and (suffixes := self._suffixes_in(posixpath.dirname(path))):
            of_links, of_files = suffixes
            renamed = path.removesuffix(of_links) + of_files
            return renamed if path.endswith(of_links) and self._is_file(renamed) else None
        return file

    def page(self, file: str) -> Page | None:
        """None for a file that is no page, or cannot be read."""
        if file not in self._pages:
            self._pages[file] = self._scan(file) if file.lower().endswith(PAGE_SUFFIXES) else None
        return self._pages[file]

    def in_other_case(self, path: str) -> str | None:
        """The file that would be served if letter case did not count."""
        found = ""
        for part in filter(None, path.lower().split("/")):
            if found not in self._by_lower_case:
                self._by_lower_case[found] = {name.lower(): name for name in self._listing(found)}
            if (name := self._by_lower_case[found].get(part)) is None:
                return None
            found = posixpath.join(found, name)
        return self.file_at(f"{found}/" if path.endswith("/") else found)

    def _scan(self, file: str) -> Page | None:
        try:
            return scan_page(read_bytes(self.on_disk(file)))
        except InputError as error:
            if not self._excludes.match(file):
                self.unreadable.append(error.finding(UNREADABLE))
            return None

    def _is_file(self, path: str) -> bool:
        *folders, name = path.split("/")
        folder = ""
        for part in folders:
            if not self._listing(folder).get(part):
                return False
            folder = f"{folder}/{part}" if folder else part
        return self._listing(folder).get(name) is False

    def _listing(self, folder: str) -> dict[str, bool]:
        """Whether each name is a folder. A symlink that leads nowhere is left out."""
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            path = self.on_disk(folder)
            try:
                for entry in os.scandir(path):
                    if not entry.is_symlink() or os.path.exists(entry.path):
                        listing[entry.name] = entry.is_dir()
            except NotADirectoryError:
                pass
            except OSError as error:
                message = f"cannot read the folder {path}: {cause_of(error)}"
                self.unreadable.append(Finding(UNREADABLE, message, path))
        return self._listings[folder]

    def _suffixes_in(self, folder: str) -> tuple[str, str] | None:
        """`html_link_suffix` and `html_file_suffix` of the nearest build around this folder."""
        while not self._is_file(file := posixpath.join(folder, _OPTIONS_FILE)):
            if not folder.strip("/"):
                return None
            folder = posixpath.dirname(folder)
        if file not in self._suffixes:
            self._suffixes[file] = _read_suffixes(self.on_disk(file))
        return self._suffixes[file]


def _read_suffixes(path: str) -> tuple[str, str] | None:
    try:
        options = dict(_SUFFIX_OPTION.findall(read_bytes(path).decode(errors="replace")))
        return options["LINK"], options["FILE"]
    except (InputError, KeyError):
        return None
