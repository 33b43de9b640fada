"""The sources as of one commit. They go from commit to commit, and read only what changes."""

from __future__ import annotations

import posixpath
from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from sphinx_compiler_links.files import Text
from sphinx_compiler_links.source.conf import SourceSettings, parse_source_settings
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.page import Naming, SourcePage, read_page
from sphinx_compiler_links.tasks.diff.pages import HOME_PAGES
from sphinx_compiler_links.tasks.history.folders import Files, FolderLinks, former_folder
from sphinx_compiler_links.tasks.history.repository import Blob, Changes, Repository

Pages = dict[str, SourcePage]

_LINK_HOPS = 8
# So many pages beside a lost one show which of its text is a template's.
_SIBLINGS = 6


class BuildSettings(NamedTuple):
    """What a build knows of its settings, where `conf.py` computes them or lies elsewhere."""

    exclude_patterns: Collection[str]
    include_patterns: tuple[str, ...]
    suffixes: Collection[str]
    slug_depth: int


class Root(NamedTuple):
    """The root of the sources in one commit, with its settings.

    `folder` starts at the top of the repository, and is empty or has a last `/`.
    """

    folder: str
    naming: Naming
    has_conf: bool

    def page_of(self, path: str) -> str | None:
        is_inside = path.startswith(self.folder)
        return self.naming.page_of(path[len(self.folder) :]) if is_inside else None

    def path_of(self, file: str) -> str:
        return posixpath.normpath(self.folder + file)

    def reading(self) -> tuple[object, ...]:
        """All that decides which pages and ids the files have."""
        settings, naming = self.naming.settings, self.naming
        markdown = settings.slug_depth, settings.myst_extensions
        patterns = naming.excluded, settings.include_patterns
        return self.folder, naming.suffixes, settings.suffixes, patterns, markdown


class Tree:
    """The pages of the sources in one commit.

    It starts as the working tree of `sources`, whose files are `files`. A theme may load a parser,
    so the `listed_suffixes` make pages whatever `conf.py` says.
    """

    def __init__(
        self,
        repository: Repository,
        folder: str,
        files: Changes,
        sources: SourceFolder,
        built: BuildSettings | None,
        listed_suffixes: Collection[str],
    ) -> None:
        self._repository, self._built, self._listed_suffixes = repository, built, listed_suffixes
        self._links, self._today = FolderLinks(repository), files
        self._files = self._links.with_linked(files, {})
        self._last_pages: Collection[str] = ()
        self._written_today = sources.settings
        self._settings = lru_cache(maxsize=4)(self._read_settings)
        self.root = self._root_at(folder, self._files)
        self._read: Pages = {}
        # The path of each page's file, and the pages that may read each path.
        self.paths = self._find_pages()
        self._readers: dict[str, set[str]] = defaultdict(set)
        for name, path in self.paths.items():
            for file in sources.possible_files(name) if name in sources else [path[len(folder) :]]:
                for step in self._way_to(self.root.path_of(file), self._files):
                    self._readers[step].add(name)

    def page(self, name: str) -> SourcePage:
        if name not in self._read:
            file = self.paths[name][len(self.root.folder) :]

            def text_of(file: str) -> str:
                way = list(self._way_to(self.root.path_of(file), self._files))
                for path in way:
                    self._readers[path].add(name)
                return Text.of(self._content(way[-1], self._files)).content.decode(errors="replace")

            self._read[name] = read_page(file, self.root.naming, text_of)
        return self._read[name]

    def pages(self, names: Collection[str]) -> Pages:
        """Those of the named pages that this commit has."""
        return {name: self.page(name) for name in sorted(names) if name in self.paths}

    def siblings(self, names: Collection[str]) -> list[str]:
        """A few other pages in the folders of these."""
        wanted = dict.fromkeys(map(posixpath.dirname, names), _SIBLINGS)
        found = []
        for name in sorted(self.paths.keys() - set(names)) if names else ():
            if wanted.get(folder := posixpath.dirname(name)):
                wanted[folder] -= 1
                found.append(name)
        return found

    def apply(self, changes: Changes) -> tuple[Pages, Pages]:
        """The pages that may have changed, as they were and as they are."""
        changes = self._links.with_linked(changes, self._files)
        files = ChainMap(changes, self._files)
        root = self._root_at(self._folder_after(changes, files), files)
        is_whole = root.reading() != self.root.reading()
        names = {name for path in changes for name in self._readers.get(path, ())}
        own = {name for path in changes if (name := root.page_of(path))}
        were = self.pages(self.paths if is_whole else names | own)
        self._files |= changes
        self.root = root
        if is_whole:
            self._read, self.paths = {}, self._find_pages()
            self._readers.clear()
            return were, self.pages(self.paths)
        self._place(own, changes)
        for name in were:
            del self._read[name]
        return were, self.pages(names | own)

    def renames(self, commit: str, later: str | None, later_root: Root) -> dict[str, str]:
        """The docnames that git takes for renamed between this tree's commit and the next."""
        folders = self.root.folder, later_root.folder
        # A path may change twice on a merged branch, and its suffix in between.
        origins: dict[str, str] = {}
        for old, new in self._repository.renames(commit, later, folders) if later else ():
            stem = posixpath.splitext(old)[0]
            origins[posixpath.splitext(new)[0]] = origins.pop(stem, stem)
        return {
            old.removeprefix(self.root.folder): new.removeprefix(later_root.folder)
            for new, old in origins.items()
        }

    def _place(self, names: Collection[str], changes: Changes) -> None:
        """A page may have a file with each suffix, of which the first counts."""
        suffixes = self.root.naming.suffixes
        paths = {self.root.folder + name + suffix for name in names for suffix in suffixes}
        paths.update(changes, filter(None, [self.paths.pop(name, None) for name in names]))
        self.paths |= self._pages_among(paths)

    def _find_pages(self) -> dict[str, str]:
        return self._pages_among(self._files)

    def _pages_among(self, paths: Collection[str]) -> dict[str, str]:
        found = (path for path in paths if path.endswith(self.root.naming.suffixes))
        pages = ((self.root.page_of(path), path) for path in sorted(filter(self._files.get, found)))
        return {name: path for name, path in pages if name}

    def _folder_after(self, changes: Changes, files: Files) -> str:
        """Another one only if this one loses its root page, or has had no page since then."""
        root = self.root
        if not self.paths:
            found = former_folder(
                self._last_pages, root.naming.suffixes, changes, changes, self._today
            )
            return root.folder if found is None else found
        roots = self.paths.keys() & {*HOME_PAGES, root.naming.settings.root_doc}
        signs = [f"{root.folder}{name}{s}" for name in roots for s in root.naming.suffixes]
        signs = signs or [
            f"{root.folder}conf.py" if root.has_conf else next(iter(self.paths.values()))
        ]
        if changes.keys().isdisjoint(signs) or any(map(files.get, signs)):
            return root.folder
        self._last_pages = set(self.paths)
        stay = sum(map(bool, map(files.get, self.paths.values())))
        found = former_folder(self.paths, root.naming.suffixes, changes, files, self._today)
        has_left = 2 * stay <= len(self.paths) or changes.get(f"{found}conf.py")
        return found if found is not None and has_left else root.folder

    def _root_at(self, folder: str, files: Files) -> Root:
        conf = files.get(f"{folder}conf.py")
        written = conf and self._settings(f"{folder}conf.py", conf)
        today = self._written_today
        # Without one, today's word on Markdown stands.
        settings = written or SourceSettings(
            slug_depth=today.slug_depth, unread_suffixes=today.unread_suffixes
        )
        if self._built:
            settings = _as_built(settings, today, self._built)
        else:
            unread = (f"**{s}" for s in settings.unread_suffixes if s not in self._listed_suffixes)
            settings = settings._replace(exclude_patterns=(*settings.exclude_patterns, *unread))
        naming = _naming(settings, bool(files.get(f"{folder}index.txt")))
        return Root(folder, naming, bool(written or self._built))

    def _read_settings(self, path: str, blob: Blob) -> SourceSettings | None:
        return None if blob.is_link else parse_source_settings(self._repository.read(path, blob))

    def _content(self, path: str, files: Files) -> bytes:
        blob = files.get(path)
        return self._repository.read(path, blob) if blob and not blob.is_link else b""

    def _way_to(self, path: str, files: Files) -> Iterator[str]:
        """The path, and where its symlinks lead."""
        for _ in range(_LINK_HOPS):
            yield path
            if not (blob := files.get(path)) or not blob.is_link:
                return
            path = self._links.target_of(path, blob)


def _as_built(then: SourceSettings, today: SourceSettings, built: BuildSettings) -> SourceSettings:
    """What today's `conf.py` does not spell out is taken to have held all along."""
    unbuilt = {".rst", ".md", ".ipynb"}.difference(built.suffixes, dict(then.suffixes))
    unbuilt -= set(today.unread_suffixes).difference(then.unread_suffixes)
    computed = set(built.exclude_patterns).difference(today.exclude_patterns)
    hidden = sorted(computed.union(f"**{suffix}" for suffix in unbuilt))
    return then._replace(
        exclude_patterns=(*then.exclude_patterns, *hidden),
        include_patterns=then.include_patterns
        if today.include_patterns
        else built.include_patterns,
        slug_depth=min(built.slug_depth, then.slug_depth),
    )


_naming = lru_cache(maxsize=4)(Naming)
