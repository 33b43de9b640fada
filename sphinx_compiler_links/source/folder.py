"""A folder of sources: its pages, and what each has together with the files that it includes."""

from __future__ import annotations

import os
import posixpath
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property

from sphinx_compiler_links.files import Text, read_bytes, walk_files
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.layout import download_of
from sphinx_compiler_links.moves.names import INDEXES, Place
from sphinx_compiler_links.site.folder import ASSET_FOLDERS
from sphinx_compiler_links.site.versions import is_built_site
from sphinx_compiler_links.source.conf import read_source_settings
from sphinx_compiler_links.source.document import (
    NO_IDS,
    Document,
    Include,
    SourceOutline,
    Toctree,
    docname_at,
)
from sphinx_compiler_links.source.myst_links import slugs_of
from sphinx_compiler_links.source.objects import Block, Scope, SourceObjects
from sphinx_compiler_links.source.page import DEEPEST_INCLUDE, Naming, included_path
from sphinx_compiler_links.source.parse import TooDeepError, parse
from sphinx_compiler_links.source.redirect_from import DIRECTIVE_NAME as REDIRECT_FROM
from sphinx_compiler_links.source.redirect_from import OldName
from sphinx_compiler_links.source.scan import possible_includes, scan
from sphinx_compiler_links.source.toctrees import glob_pattern

_SUMMARY = "autosummary"
# By file, each scope with the index of the line where it begins.
_Scopes = dict[str, list[tuple[int, Scope]]]


class SourceFolder(Mapping[str, Collection[str] | None]):
    """The ids of each docname. A file is read only when something in it is asked for."""

    def __init__(self, folder: str) -> None:
        self._folder, self.real_folder = folder, os.path.realpath(folder)
        self.settings = read_source_settings(folder)
        self.naming = Naming(self.settings, os.path.isfile(os.path.join(folder, "index.txt")))
        self.suffixes = self.naming.suffixes
        self.files: dict[str, str] = {}
        self.other_files: set[str] = set()
        for file in walk_files(folder, self._is_output):
            name, suffix = posixpath.splitext(unicodedata.normalize("NFC", file))
            if suffix in self.suffixes:
                self.files[name] = file
            else:
                self.other_files.add(name + suffix)
        self._parsed = cache(self._parse)
        self._scanned = cache(lambda file, suffix: scan(self._text(file), suffix))
        self._glanced = cache(self._glance)
        self._with_toctrees = cache(lambda page: list(self._find_toctrees(page)))
        self._blocks = cache(self._find_blocks)
        self._scopes = cache(lambda page: self._read_objects(page, SourceObjects()))
        self._ids = cache(self._all_ids)
        self.slugs = cache(self._slugs)
        self.labels = cache(self._labels)
        self.id_makers = cache(self._id_makers)

    def __contains__(self, page: object) -> bool:
        return page in self.files

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, page: str) -> set[str]:
        return self._ids(page)

    def file_at(self, path: str) -> str:
        """From the root, with `../` for a file outside it. A path on another drive stays."""
        with suppress(ValueError):
            path = os.path.relpath(path, self.real_folder)
        return path.replace(os.sep, "/")

    def suffix_of(self, page: str) -> str:
        return posixpath.splitext(self.files[page])[1]

    def language_of(self, page: str) -> str:
        return self.naming.language_of(self.files[page])

    def toctrees(self, page: str) -> Iterator[tuple[str, Toctree]]:
        """Each with the file that it stands in."""
        for file, document in self._with_toctrees(page):
            yield from ((file, tree) for tree in document.toctrees)

    def summarized(self, page: str) -> Iterator[str]:
        """Globs from the root, for the pages that its `autosummary` tables list."""
        for _, document in self._with_toctrees(page) if self._mentions(page, _SUMMARY) else ():
            yield from (docname_at(page, glob) for glob in document.summarized)

    def is_excluded(self, page: str) -> bool:
        return self.naming.is_excluded(self.files[page])

    def possible_files(self, page: str) -> list[str]:
        """Its own file, and all that it may include. No file is scanned for it."""
        return [how.path for how in self._files_of(page, self._glanced)]

    def path_of(self, file: str) -> str:
        return os.path.normpath(os.path.join(self._folder, file))

    def texts(self, page: str) -> Iterator[tuple[str, str, str]]:
        """The path, the language and the text of its own file, and of each that it includes."""
        for file, suffix, _ in self._files_of(page, self._scanned):
            yield self.path_of(file), suffix, self._text(file)

    def has_label(self, label: str) -> bool:
        return any(label in self.labels(page) for page in self._pages_by_label.get(label, ()))

    def label_places(self, checked: Collection[str]) -> dict[str, Place]:
        """The scanner's word will do, but for the labels that are to be `checked`."""
        places = {}
        for page in self._built:
            for file, suffix, _ in self._files_of(page, self._scanned):
                for label, anchor in self._scanned(file, suffix).labels.items():
                    if (
                        sure := self.labels(page).get(label)
                        if label in checked or not anchor
                        else anchor
                    ):
                        places[label] = Place(page, sure)
        return places

    @cached_property
    def objects(self) -> SourceObjects:
        objects = SourceObjects(are_all=not self.settings.adds_names)
        for page in self._built:
            self._read_objects(page, objects)
        return objects

    def scope_at(self, page: str, file: str, line: int) -> Scope:
        """Where `page` reads the line with this index."""
        scopes = self._scopes(page).get(file) if page in self else None
        if not scopes:
            return self._first_scope
        return scopes[bisect_right(scopes, line, key=lambda pair: pair[0]) - 1][1]

    def default_roles(self, page: str) -> set[str]:
        """Each that holds somewhere on the page."""
        outlines = (self._scanned(*how[:2]) for how in self._files_of(page, self._scanned))
        if self.settings.rst_prolog or any("default-role" in o.directives for o in outlines):
            return {scope.role for scopes in self._scopes(page).values() for _, scope in scopes}
        return {self.settings.default_role}

    def old_names(self) -> Iterator[OldName]:
        """Those that `redirect-from` directives give. Only a page that has one is parsed."""
        for page in self._built:
            if self._mentions(page, REDIRECT_FROM):
                yield from self._old_names(page)

    def is_titled(self, page: str, label: str) -> bool:
        return any(label in document.titled for document in self._documents(page))

    def readers(self, file: str) -> dict[str, Include]:
        """The pages that a file is built into, its own first. Its references start at each."""
        own = posixpath.splitext(unicodedata.normalize("NFC", file))[0]
        pages = {own: Include(file, self.language_of(own))} if self.files.get(own) == file else {}
        pages |= self._pages_by_included_file.get(file, {})
        return {page: how for page, how in pages.items() if not self.is_excluded(page)} or pages

    def shared_urls(self, file: str) -> set[str]:
        """The URLs of its named links whose name another file of one of its pages defines too."""
        urls: set[str] = set()
        for page, how in self.readers(file).items():
            for other, suffix, _ in self._files_of(page, self._scanned):
                if other != file and (names := self._parsed(other, suffix).named_urls):
                    own = self._parsed(file, how.suffix).named_urls
                    urls.update(*(own[name] for name in own.keys() & names.keys()))
        return urls

    def may_generate(self, page: str) -> bool:
        """Whether Sphinx, one of its own extensions or a setting may make a page with no source."""
        extra = (posixpath.join(folder, f"{page}.html") for folder in self.settings.extra_paths)
        return (
            page in INDEXES
            or page in self.settings.additional_pages
            or page.partition("/")[0] in {"_modules", *ASSET_FOLDERS}
            or not self.other_files.isdisjoint(map(posixpath.normpath, extra))
            or any(pattern.fullmatch(page) for pattern in self._summarized_anywhere)
        )

    def has_asset(self, file: str) -> bool:
        """Whether a static file, an image or a download of the site has a source here."""
        folder, _, name = file.partition("/")
        if folder == "_static":
            paths = self.settings.static_paths or [folder]
            return any(os.path.isfile(os.path.join(self._folder, path, name)) for path in paths)
        return file in self._images_and_downloads

    @cached_property
    def _images_and_downloads(self) -> set[str]:
        files = (*self.other_files, *self.files.values())
        return {*map(download_of, files), *(f"_images/{posixpath.basename(f)}" for f in files)}

    @cached_property
    def _built(self) -> list[str]:
        return [page for page in self if not self.is_excluded(page)]

    @cached_property
    def _first_scope(self) -> Scope:
        return Scope(self.settings.primary_domain, self.settings.default_role)

    def _read_objects(self, page: str, objects: SourceObjects) -> _Scopes:
        """Adds the page's objects. A scope lasts into an included file, and beyond its end."""
        own, *included = self._files_of(page, self._scanned)
        unread, scopes = {how.path: how for how in included}, _Scopes()

        def read(file: str, blocks: list[Block], scope: Scope, depth: int = 0) -> Scope:
            scopes[file] = marks = [(0, scope)]
            around: list[tuple[int, Scope]] = []
            for block in (*blocks, None):
                while around and (block is None or around[-1][0] < block.first):
                    last, outer = around.pop()
                    marks.append((last + 1, scope := scope._replace(owners=outer.owners)))
                if block and block.name == "include" and depth == DEEPEST_INCLUDE:
                    objects.are_all = False
                elif block and block.name == "include":
                    if how := unread.pop(self._included(page, "".join(block.arguments)), None):
                        objects.are_all &= os.path.isfile(os.path.join(self._folder, how.path))
                        scope = read(how.path, self._blocks(*how[:2]), scope, depth + 1)
                elif block and (block.name not in NO_IDS or block.name == "currentmodule"):
                    around.append((block.last, scope))
                    scope = objects.read(page, block, scope)
                marks += [(block.first, scope)] if block else []
            return scope

        objects.are_all &= self.suffix_of(page) != ".ipynb"
        prolog = self._prolog if own.suffix == ".rst" else []
        read(own.path, self._blocks(*own[:2]), read(own.path, prolog, self._first_scope))
        return scopes

    @cached_property
    def _prolog(self) -> list[Block]:
        return scan(self.settings.rst_prolog, ".rst", with_blocks=True).blocks

    def _find_blocks(self, file: str, suffix: str) -> list[Block]:
        has_any = self._scanned(file, suffix).directives
        return scan(self._text(file), suffix, with_blocks=True).blocks if has_any else []

    def _old_names(self, page: str) -> Iterator[OldName]:
        own, *included = self._files_of(page, self._parsed)
        unread = {how.path: how for how in included}
        # The title's section first, and the present one last.
        sections: list[str] = []

        def read(file: str, suffix: str, depth: int = 0) -> Iterator[OldName]:
            document, path = self._parsed(file, suffix), os.path.join(self._folder, file)
            ahead = iter(heading.id for heading in document.headings)
            reached = ""
            for name, entries, section in document.placed:
                while reached != section and (reached := next(ahead, section)):
                    sections.append(reached)
                if name == REDIRECT_FROM:
                    anchor = sections[-1] if len(sections) > 1 else ""
                    for text, line, is_argument in entries:
                        yield OldName(text, is_argument, page, anchor, path, line + 1)
                elif depth < DEEPEST_INCLUDE and (
                    how := unread.pop(self._included(page, entries[0][0]), None)
                ):
                    yield from read(how.path, how.suffix, depth + 1)
            sections.extend(ahead)

        return read(own.path, own.suffix)

    @cached_property
    def _summarized_anywhere(self) -> list[re.Pattern[str]]:
        """A summarized module or class may have pages for its members too."""
        globs = {glob for page in self for glob in self.summarized(page)}
        return [glob_pattern(glob + members) for glob in globs for members in ("", ".*")]

    def _id_makers(self, page: str) -> set[str]:
        """The words of all on the page that may make ids which only a build shows."""
        if self.suffix_of(page) == ".ipynb":
            return {"ipynb"}
        texts = [text for document in self._documents(page) for text in document.id_makers]
        # A file that is not there may be written by the build.
        files = (os.path.join(self._folder, how.path) for how in self._files_of(page, self._parsed))
        texts += ("include" for file in files if not os.path.isfile(file))
        return set(re.findall(r"[\w-]+", " ".join(texts)))

    def _find_toctrees(self, page: str) -> Iterator[tuple[str, Document]]:
        for file, suffix, _ in self._files_of(page, self._scanned):
            if "toctree" in self._text(file):
                yield file, self._parsed(file, suffix)

    def _is_output(self, folder: str) -> bool:
        is_top = "/" not in folder
        return is_top and (folder == "_build" or is_built_site(os.path.join(self._folder, folder)))

    def _all_ids(self, page: str) -> set[str]:
        return {anchor for document in self._documents(page) for anchor in document.ids}

    def _labels(self, page: str) -> dict[str, str]:
        documents = self._documents(page)
        return {label: anchor for found in documents for label, anchor in found.labels.items()}

    def _slugs(self, page: str) -> dict[str, str]:
        """Where files of one page share a slug, their order would decide, so it is left out."""
        if page not in self or self.language_of(page) != ".md":
            return {}
        slugs: dict[str, str | None] = {}
        for document in self._documents(page):
            own = slugs_of(document.headings, self.settings)
            slugs |= own | dict.fromkeys(own.keys() & slugs.keys())
        return {slug: anchor for slug, anchor in slugs.items() if anchor}

    @cached_property
    def _pages_by_label(self) -> dict[str, list[str]]:
        pages = defaultdict(list)
        for page in self:
            for file, suffix, _ in self._files_of(page, self._scanned):
                for label in self._scanned(file, suffix).labels:
                    pages[label].append(page)
        return pages

    @cached_property
    def _pages_by_included_file(self) -> dict[str, dict[str, Include]]:
        pages: dict[str, dict[str, Include]] = defaultdict(dict)
        for page in self:
            for include in self._files_of(page, self._scanned)[1:]:
                pages[include.path][page] = include
        return pages

    def _documents(self, page: str) -> list[Document]:
        return [
            self._parsed(file, suffix) for file, suffix, _ in self._files_of(page, self._parsed)
        ]

    def _files_of(self, page: str, read: Callable[[str, str], SourceOutline]) -> list[Include]:
        """Its own file first. The paths start at the root."""
        own = self.files[page]
        files, seen = [Include(own, self.language_of(page))], {own}
        for file, suffix, _ in files:
            for include in read(file, suffix).includes:
                if (path := self._included(page, include.path)) not in seen:
                    seen.add(path)
                    files.append(include._replace(path=path))
        return files

    def _included(self, page: str, written: str) -> str:
        path = included_path(self.files[page], written)
        return self.file_at(os.path.join(self.real_folder, path))

    def _mentions(self, page: str, directive: str) -> bool:
        files = self._files_of(page, self._glanced)
        return any(directive in self._glanced(*how[:2]).directives for how in files)

    def _glance(self, file: str, suffix: str) -> SourceOutline:
        """Only the possible includes, and which of two rare directives the file may have."""
        text = self._text(file)
        includes = [Include(path, suffix) for path in possible_includes(text)]
        found = {name for name in (REDIRECT_FROM, _SUMMARY) if name in text}
        return SourceOutline(includes=includes, directives=found)

    def _parse(self, file: str, suffix: str) -> Document:
        with suppress(TooDeepError):
            return parse(self._text(file), suffix)
        return Document(id_makers=["unparsed"])

    def _text(self, file: str) -> str:
        """Empty for a notebook, and for a file that cannot be read."""
        with suppress(InputError):
            if not file.endswith(".ipynb"):
                return source_text(Text.of(read_bytes(os.path.join(self._folder, file))).content)
        return ""


def source_text(content: bytes) -> str:
    """Bytes that are not UTF-8 survive it, so a position in the text is one in the file."""
    return content.decode(errors="surrogateescape")
