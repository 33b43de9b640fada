"""The sources as of one commit. They go from commit to commit, and read only what changes."""

from __future__ import annotations

import os
import posixpath
import re
from collections import ChainMap, Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from sphinx_compiler_links.files import Text
from sphinx_compiler_links.source.conf import SourceSettings, parse_source_settings
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.page import Naming, SourcePage, read_page
from sphinx_compiler_links.tasks.history.repository import Blob, Changes, Repository

Pages = dict[str, SourcePage]
_Files = Mapping[str, Blob | None]

ROOT_PAGES = ("index", "contents")
_LINK_HOPS = 8
# Where `conf.py` names no Markdown parser, a theme may load one. But these are then no pages.
_READ_MES = ("[A-Z][A-Z]*.md", "**/[A-Z][A-Z]*.md")
# So many pages beside a lost one show which of its text is a template's.
_SIBLINGS = 6


class Built(NamedTuple):
    """What a build knows of its settings, where `conf.py` computes them or lies elsewhere."""

    exclude_patterns: Collection[str]
    include_patterns: tuple[str, ...]
    suffixes: Collection[str]
    slug_depth: int


class Root(NamedTuple):
    """`folder` starts at the top of the repository, and is empty or has a last `/`."""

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
    """It starts as the working tree of `sources`, whose files are `files`."""

    def __init__(
        self,
        repository: Repository,
        folder: str,
        files: Changes,
        sources: SourceFolder,
        built: Built | None,
    ) -> None:
        self._repository, self._files, self._built = repository, dict(files), built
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
        """Those of them that it has."""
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

    def _folder_after(self, changes: Changes, files: _Files) -> str:
        """If the root page or most pages leave the folder, the one that has most of their names."""
        gone = {self.root.page_of(path) for path, blob in changes.items() if blob is None}
        left = gone.intersection(self.paths) if len(gone) > len(self.paths) / 2 else ()
        if gone.isdisjoint(ROOT_PAGES) and len(left) <= len(self.paths) / 2:
            return self.root.folder
        votes: Counter[str] = Counter()
        roots = {self.root.folder}
        for path in filter(files.get, {*self._files, *changes}):
            stem, suffix = posixpath.splitext(path)
            if suffix in self.root.naming.suffixes or posixpath.basename(path) == "conf.py":
                starts = [0, *(slash.end() for slash in re.finditer("/", stem))]
                votes.update(stem[:start] for start in starts if stem[start:] in self.paths)
                if stem[starts[-1] :] in {*ROOT_PAGES, "conf"}:
                    roots.add(stem[: starts[-1]])
                    # Many a subfolder has an index, but only a root has its settings.
                    votes[stem[: starts[-1]]] += suffix == ".py"
        # An index is not enough, unless it came from there in this very commit.
        moved = {posixpath.join(posixpath.dirname(path), "") for path in changes if changes[path]}
        likely = [f for f in sorted(roots) if votes[f] > 1 or f in moved]
        return max((self.root.folder, *likely), key=votes.__getitem__)

    def _root_at(self, folder: str, files: _Files) -> Root:
        conf = files.get(f"{folder}conf.py")
        written = conf and self._settings(f"{folder}conf.py", conf)
        settings = written or SourceSettings(slug_depth=self._written_today.slug_depth)
        if self._built:
            settings = _as_built(settings, self._written_today, self._built)
        elif written and not settings.has_markdown:
            settings = settings._replace(exclude_patterns=settings.exclude_patterns + _READ_MES)
        naming = _naming(settings, bool(files.get(f"{folder}index.txt")))
        return Root(folder, naming, bool(written or self._built))

    def _read_settings(self, path: str, blob: Blob) -> SourceSettings | None:
        return None if blob.is_link else parse_source_settings(self._repository.read(path, blob))

    def _content(self, path: str, files: _Files) -> bytes:
        blob = files.get(path)
        return self._repository.read(path, blob) if blob and not blob.is_link else b""

    def _way_to(self, path: str, files: _Files) -> Iterator[str]:
        """The path, and where its symlinks lead."""
        for _ in range(_LINK_HOPS):
            yield path
            if not (blob := files.get(path)) or not blob.is_link:
                return
            target = os.fsdecode(self._repository.read(path, blob))
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))


def _as_built(then: SourceSettings, today: SourceSettings, built: Built) -> SourceSettings:
    """What today's `conf.py` does not spell out is taken to have held all along."""
    unbuilt = {".rst", ".md", ".ipynb"}.difference(built.suffixes, dict(then.suffixes))
    unbuilt -= {".md"} if then.has_markdown and not today.has_markdown else set()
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
