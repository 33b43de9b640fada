"""References in Sphinx sources: roles, toctree entries and MyST links."""

from __future__ import annotations

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import Kind, bare, label_name, strip_suffix
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolution, Resolver
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.source.document import Reference, Toctree, docname_at
from sphinx_compiler_links.source.folder import SourceFolder, source_text
from sphinx_compiler_links.source.myst_links import MystLinks
from sphinx_compiler_links.source.parse import (
    TooDeepError,
    line_starts,
    possible_references,
    real_references,
)
from sphinx_compiler_links.source.toctrees import Entry, ToctreeRules, surplus
from sphinx_compiler_links.tasks.fix.mend import Mend

# MyST takes these for addresses. A link with any other colon may name a page.
_IS_ADDRESS = re.compile(r"(?:https?|mailto|ftp|inv|path):|(?:[\w+.-]+:)?//", re.IGNORECASE).match
_NO_SOURCE = "no source under --root has the new name"


class _Replacement(NamedTuple):
    target: str | None
    doubt: str | None = None


class SourceRoot:
    """A site record, if there is one, adds the layout and the labels that only a build finds."""

    def __init__(self, folder: str, catalog: Catalog, record: Site | None) -> None:
        self._prefix = os.path.join(os.path.realpath(folder), "")
        self._sources = sources = SourceFolder(folder)
        self._record = record
        self.catalog = catalog
        self.layout = record.layout if record else None
        self.resolver = catalog.resolver(Live(sources, folders=self.layout == Layout(folders=True)))
        self._myst = MystLinks(self.resolver, sources.suffixes, sources.slugs)
        root = sources.settings.root_doc or ("index" if "index" in sources else "contents")
        self._toctrees = ToctreeRules(self.resolver, sources, sources.suffixes, root)

    def has_file(self, url_path: str) -> bool:
        return unquote(url_path) in self._sources.other_files

    def mends(self, real_path: str, content: bytes) -> Iterator[Mend]:
        file = real_path.removeprefix(self._prefix).replace(os.sep, "/")
        document, suffix = posixpath.splitext(unicodedata.normalize("NFC", file))
        if document not in self._sources or suffix not in self._sources.suffixes:
            return
        if suffix == ".ipynb" or not (self.resolver.tables[0] or self.catalog.moves.labels):
            return
        text, position, offset = source_text(content), 0, 0
        is_utf8 = not re.search("[\udc80-\udcff]", text)
        found = [*self._references(document, text, suffix), *self._entries(document, file, text)]
        for start, end, (new, doubt) in sorted(found, key=lambda mend: mend[:2]):
            if new == text[start:end] or start < position:
                continue
            if not (new or "").isascii() and not is_utf8:
                doubt = "the file is not UTF-8, and the name is not ASCII"
            offset, position = offset + _size(text[position:start]), start
            yield Mend(offset, offset + _size(text[start:end]), new, doubt)

    def _references(
        self, document: str, text: str, suffix: str
    ) -> Iterator[tuple[int, int, _Replacement]]:
        """Only a file with something to mend is parsed."""
        wanted = {
            found: new
            for found in possible_references(text, suffix)
            if (new := self._reference(document, found.reference))
        }
        try:
            real = real_references(text, suffix, list(wanted))
            doubt = "its directive may not take it for a reference"
        except TooDeepError:
            real = dict.fromkeys(wanted, False)
            doubt = "the file's markup is nested too deeply to be parsed"
        for found, is_sure in real.items():
            new = wanted[found]
            yield found.start, found.end, new if is_sure else new._replace(doubt=doubt)

    def _reference(self, document: str, reference: Reference) -> _Replacement | None:
        kind, target = reference
        if kind == "link":
            scheme = "project:" if target.startswith("project:") else ""
            new = self._link(document, unquote(target.removeprefix(scheme)))
            if new and new.target and not _IS_ADDRESS(new.target):
                spelled = re.sub(r"[\s()<>%]", lambda found: f"%{ord(found[0]):02X}", new.target)
                return new._replace(target=scheme + spelled)
            return new
        if kind == "any":
            new = self._doc(document, target) or self._label(target)
            doubt = "it may name something else, such as a Python object"
            return new and _Replacement(new.target, doubt)
        return self._doc(document, target) if kind == "doc" else self._label(target)

    def _doc(self, document: str, target: str) -> _Replacement | None:
        page = docname_at(document, target)
        end = self.resolver.resolve(page)
        if not end.moved:
            return self._dangling(page, end)
        if end.kind is not Kind.PAGE or end.anchor:
            kind = "a section" if end.kind is Kind.PAGE else "a URL"
            return _Replacement(bare(str(end.place)), f"the doc role cannot name {kind}")
        return self._named_like(target, document, end.page)

    def _label(self, target: str) -> _Replacement | None:
        if not self.catalog.moves.labels.page_step(label_name(target)):
            return None
        end = self._labels.resolve(label_name(target))
        new = bare(end.page)
        if end.moved and (self._sources.has_label(new) or new in self._built_labels):
            return _Replacement(new)
        if end.moved or end.outcome is Outcome.DANGLING:
            return _Replacement(new, "no source under --root has the new label")
        return None

    def _entries(
        self, document: str, file: str, text: str
    ) -> Iterator[tuple[int, int, _Replacement]]:
        own = self._toctrees_in(file, document)
        starts = line_starts(text) if own else []
        for index, (_, tree) in enumerate(own):
            lines = [line for _, line in tree.entries]
            entries = self._toctrees.entries(document, lines, tree.has_globs)
            for (line, _), entry in zip(tree.entries, entries, strict=True):
                start = text.rfind(entry.target, starts[line], starts[line + 1])
                listed = [end.page for end in entry.new if self._may_list(document, index, end)]
                if start >= 0 and (new := self._entry(document, entry, listed)):
                    yield start, start + len(entry.target), new

    def _toctrees_in(self, file: str, page: str) -> list[tuple[int, Toctree]]:
        """Each with its number among all the toctrees of a page."""
        trees = enumerate(self._sources.toctrees(page))
        return [(number, tree) for number, (at, tree) in trees if at == file]

    def _may_list(self, document: str, index: int, end: Resolution) -> bool:
        """Whether the build keeps the entry: in its own page, or in one that includes it."""
        refused, file = self._surplus, self._sources.files[document]
        pages = [document, *self._sources.pages_including(file)]
        built = [page for page in pages if not self._sources.is_excluded(page)]
        return any(
            (page, number, end.page) not in refused
            for page in built or pages
            for number, _ in self._toctrees_in(file, page)[index : index + 1]
        )

    def _entry(self, document: str, entry: Entry, listed: list[str]) -> _Replacement | None:
        if not entry.moved:
            is_name = entry.name and not entry.is_glob
            return (
                self._dangling(entry.name, self.resolver.resolve(entry.name)) if is_name else None
            )
        if entry.is_glob:
            return self._glob(document, entry, listed)
        end = entry.moved[0]
        if end.kind is Kind.URL:
            return _Replacement(Layout().address(end.place))
        if end.kind is not Kind.PAGE:
            return _Replacement(bare(end.page), _NO_SOURCE)
        suffixes = self._sources.suffixes
        needs_suffix = entry.target.endswith(suffixes) or end.page.endswith(suffixes)
        new = self._named_like(entry.target, document, end.page, with_suffix=needs_suffix)
        doubt = "a toctree has that page already, or lies below it; drop the entry"
        return new if listed else new._replace(doubt=doubt)

    def _glob(self, document: str, entry: Entry, listed: list[str]) -> _Replacement:
        """A new glob will do only if it lists what the build does, and in that order."""
        olds = self._toctrees.old_pages_matching(entry.name)
        old = next(page for page in olds if self.resolver.resolve(page).moved)
        new = self.resolver.resolve(old).page
        kept = len(posixpath.commonprefix([old[::-1], new[::-1]]))
        # However much of the ending that they share belongs to the pattern's fixed start.
        starts = ((old[: len(old) - size], new[: len(new) - size]) for size in range(kept + 1))
        globs = [b + entry.name.removeprefix(a) for a, b in starts if entry.name.startswith(a)]
        step = self.resolver.page_step(entry.name)
        for glob in (*([step.target] if step else []), *globs):
            if listed and self._toctrees.matching(document, glob) == listed:
                return self._named_like(entry.target, document, glob)
        return _Replacement(None, "its pages have moved, and no one pattern has them")

    def _link(self, document: str, target: str) -> _Replacement | None:
        path, _, slug = target.partition("#")
        if _IS_ADDRESS(target) or docname_at(document, path) in self._sources.other_files:
            return None
        page = self._myst.page_at(path, document) if path else document
        # MyST looks among the labels too, for `#name` and for a bare name.
        is_bare = not slug and strip_suffix(path, (*self._sources.suffixes, ".html")) == path
        label = slug if not path else path if is_bare else ""
        end = self._myst.resolve(page, slug)
        if end.moved and not (label and self._sources.has_label(label.lower())):
            return self._link_to(end, document, path, slug)
        if end.outcome is Outcome.LIVE and path:
            return None
        if (
            label
            and (new := self._label(label))
            and (path or slug not in self._sources.slugs(page))
        ):
            return new._replace(target=target.removesuffix(label) + (new.target or ""))
        return self._dangling(page, end)

    def _link_to(self, end: Resolution, document: str, path: str, slug: str) -> _Replacement:
        if end.kind is not Kind.PAGE:
            doubt = None if end.kind is Kind.URL else _NO_SOURCE
            return _Replacement(Layout().address(end.place), doubt)
        if path.endswith(".html"):
            new = self._named_like(path, document, end.page)
            return new._replace(target=Layout().address(end.place._replace(page=new.target or "")))
        needs_suffix = bool(end.anchor) or path.endswith(self._sources.suffixes) or not path
        new = self._named_like(path, document, end.page, with_suffix=needs_suffix)
        if not end.anchor:
            return new
        for name, anchor in self._sources.slugs(end.page).items():
            if anchor == end.anchor:
                is_here = not path and end.page == document
                return new._replace(target=f"{'' if is_here else new.target}#{name}")
        for name, anchor in self._sources.labels(end.page).items():
            if anchor == end.anchor:
                return _Replacement(f"#{name}")
        # A link to a section that is not there is no worse for its new page.
        was_dead = end.anchor == slug and not end.anchor_found
        doubt = None if was_dead else "MyST cannot name that section; give it a label"
        return _Replacement(f"{new.target}#{end.anchor}", doubt or new.doubt)

    def _named_like(
        self, target: str, document: str, page: str, *, with_suffix: bool = False
    ) -> _Replacement:
        """From the root if `target` was, and else from the document's folder."""
        name = page + self._sources.suffix_of(page) if with_suffix else page
        if target.startswith("/"):
            return _Replacement(f"/{name}")
        folder = posixpath.dirname(document)
        way = posixpath.relpath(f"/{posixpath.dirname(name)}", f"/{folder}")
        relative = posixpath.normpath(posixpath.join(way, posixpath.basename(name)))
        if target.startswith("./") and relative[:3] != "../":
            relative = f"./{relative}"
        others = self._sources.pages_including(self._sources.files[document])
        if any(posixpath.dirname(other) != folder for other in others):
            return _Replacement(relative, "a page of another folder includes this file")
        return _Replacement(relative)

    def _dangling(self, page: str, end: Resolution) -> _Replacement | None:
        """A wildcard also matches names that never were pages, so it is no evidence."""
        step = self.resolver.page_step(page) if end.outcome is Outcome.DANGLING else None
        return _Replacement(end.page, _NO_SOURCE) if step and "*" not in step.move.old else None

    @cached_property
    def _surplus(self) -> set[tuple[str, int, str]]:
        """Asked before the first toctree is changed, so it is what the build would drop."""
        sources, rules, live, claims = self._sources, self._toctrees, {}, []
        for page in filterfalse(sources.is_excluded, sources):
            globs = sources.summarized(page)
            live[page] = [listed for glob in globs for listed in rules.matching(page, glob)]
            for number, (_, (lines, has_globs)) in enumerate(sources.toctrees(page)):
                entries = rules.entries(page, (text for _, text in lines), has_globs)
                live[page] += (listed for entry in entries for listed in entry.live)
                claims += rules.claims(page, number, entries)
        return surplus(live, claims)

    @cached_property
    def _built_labels(self) -> set[str]:
        # The record's inventory keeps old labels as aliases, and they are not live.
        moves, recorded = self.catalog.moves.labels, self._record.labels if self._record else {}
        return {label for label in recorded if not moves.page_step(label_name(label))}

    @cached_property
    def _labels(self) -> Resolver:
        return self.catalog.label_resolver([*self._sources.possible_labels(), *self._built_labels])


def _size(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))
