"""References in Sphinx sources: roles, toctree entries and MyST links."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import Kind, bare, kind_of, label_name, strip_suffix
from sphinx_compiler_links.moves.references import ReferenceResolver
from sphinx_compiler_links.moves.resolver import Outcome, Resolution, Resolver
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.source.document import Include, Toctree, docname_at
from sphinx_compiler_links.source.folder import SourceFolder, source_text
from sphinx_compiler_links.source.myst_links import MystLinks
from sphinx_compiler_links.source.parse import (
    Occurrence,
    TooDeepError,
    line_starts,
    possible_references,
    real_references,
)
from sphinx_compiler_links.source.toctrees import Entry, ToctreeRules, surplus
from sphinx_compiler_links.tasks.fix.mend import Mend
from sphinx_compiler_links.tasks.fix.unseen import UNSEEN, resolvers

# MyST takes these for addresses. A link with any other colon may name a page.
_IS_ADDRESS = re.compile(r"(?:https?|mailto|ftp|inv|path):|(?:[\w+.-]+:)?//", re.IGNORECASE).match
_NO_SOURCE = "no source under --root has the new name"
_INCLUDED = "the pages that include this file may read it in different ways; start it with /"
_UNKNOWN_PAGE = "\0/" * 32 + "page"


class _Replacement(NamedTuple):
    target: str | None
    doubt: str | None = None


# By its span in the text.
_Replacements = dict[tuple[int, int], _Replacement]


class SourceRoot:
    """A site record, if there is one, adds the layout and what only a build finds."""

    def __init__(self, folder: str, catalog: Catalog, record: Site | None) -> None:
        self._sources = sources = SourceFolder(folder)
        self._record = record
        self.catalog = catalog
        self.layout = record.layout if record else None
        self.resolver, self.cautious = resolvers(sources, catalog, record)
        self._myst, self._cautious_myst = (
            MystLinks(resolver, sources.suffixes, sources.slugs)
            for resolver in (self.resolver, self.cautious or self.resolver)
        )
        root = sources.settings.root_doc or ("index" if "index" in sources else "contents")
        self._toctrees = ToctreeRules(self.resolver, sources, sources.suffixes, root)

    def has_file(self, url_path: str) -> bool:
        return unquote(url_path) in self._sources.other_files

    def language_of(self, real_path: str) -> str | None:
        """The suffix of the parser that reads a file, if a page is made of it."""
        return next((how.suffix for how in self._readers(real_path).values()), None)

    def shared_urls(self, real_path: str) -> set[str]:
        return self._sources.shared_urls(self._sources.file_at(real_path))

    def mends(self, real_path: str, content: bytes) -> Iterator[Mend]:
        has_moves = self.resolver.tables[0] or self.catalog.moves.references
        if not has_moves or not (readers := self._readers(real_path)):
            return
        text, position, offset = source_text(content), 0, 0
        is_utf8 = not re.search("[\udc80-\udcff]", text)
        entries = [self._entries(page, how.path, text) for page, how in readers.items()]
        is_unbuilt = all(map(self._sources.is_excluded, readers))
        if is_unbuilt:
            entries.append({at: new for at, new in entries[0].items() if text[at[0]] == "/"})
        found = self._references(readers, text, is_unbuilt) | _agreed(entries)
        for (start, end), (new, doubt) in sorted(found.items()):
            if new == text[start:end] or start < position:
                continue
            if not (new or "").isascii() and not is_utf8:
                doubt = "the file is not UTF-8, and the name is not ASCII"
            offset, position = offset + _size(text[position:start]), start
            yield Mend(offset, offset + _size(text[start:end]), new, doubt)

    def _readers(self, real_path: str) -> dict[str, Include]:
        """A file outside the root is read elsewhere too, as a README is."""
        file = self._sources.file_at(real_path)
        return (
            {} if file.startswith("../") or file.endswith(".ipynb") else self._sources.readers(file)
        )

    def _references(
        self, readers: dict[str, Include], text: str, is_unbuilt: bool
    ) -> _Replacements:
        """Only a file with something to mend is parsed."""
        file, suffix, _ = next(iter(readers.values()))
        possible = {(found.start, found.end): found for found in possible_references(text, suffix)}
        rewrites_links = any(how.rewrites_links for how in readers.values())
        pages = [*readers, *([posixpath.splitext(file)[0]] if rewrites_links else [])]
        # What is excluded may still be included in a way that we cannot see, as by `rst_epilog`.
        pages += [_UNKNOWN_PAGE] if is_unbuilt else []
        wanted = _agreed(
            [
                {at: new for at, found in possible.items() if (new := self._reference(page, found))}
                for page in pages
            ]
        )
        try:
            real = real_references(text, suffix, [possible[at] for at in wanted])
            doubt = "its directive may not take it for a reference"
        except TooDeepError:
            real = dict.fromkeys((possible[at] for at in wanted), False)
            doubt = "the file's markup is nested too deeply to be parsed"
        return {
            at: new if real[possible[at]] else new._replace(doubt=doubt)
            for at, new in wanted.items()
            if possible[at] in real
        }

    def _reference(self, document: str, found: Occurrence) -> _Replacement | None:
        kind, target = found.reference
        if kind == "link":
            scheme = "project:" if target.startswith("project:") else ""
            new = self._link(document, unquote(target.removeprefix(scheme)), found.has_text)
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
        return self._if_seen(page, self._named_like(target, document, end.page))

    def _if_seen(self, page: str, new: _Replacement) -> _Replacement:
        is_sure = not self.cautious or self.cautious.resolve(page) == self.resolver.resolve(page)
        return new if is_sure else new._replace(doubt=UNSEEN)

    def _label(self, target: str) -> _Replacement | None:
        if not (step := self.catalog.moves.references.page_step(label_name(target))):
            return None
        end = self._labels.resolve(label_name(target))
        new = bare(end.page)
        if end.moved and kind_of(end.page) is not Kind.LABEL:
            return _Replacement(str(end.place), "the ref role can only name a label")
        if end.moved and (self._sources.has_label(new) or new in self._built_labels):
            # Such a wildcard also takes the labels of docstrings and of other projects.
            takes_any = "*" in step.move.old and "*" not in step.move.new
            return _Replacement(new, UNSEEN if takes_any and self.cautious else None)
        if end.moved or end.outcome is Outcome.DANGLING:
            return _Replacement(new, "no source under --root has the new label")
        return None

    def _entries(self, document: str, file: str, text: str) -> _Replacements:
        own, found = self._toctrees_in(file, document), {}
        starts = line_starts(text) if own else []
        for index, (_, tree) in enumerate(own):
            lines = [line for _, line in tree.entries]
            entries = self._toctrees.entries(document, lines, tree.has_globs)
            for (line, _), entry in zip(tree.entries, entries, strict=True):
                start = text.rfind(entry.target, starts[line], starts[line + 1])
                listed = [end.page for end in entry.new if self._may_list(file, index, end)]
                if start >= 0 and (new := self._entry(document, entry, listed)):
                    found[start, start + len(entry.target)] = self._if_seen(entry.name, new)
        return found

    def _toctrees_in(self, file: str, page: str) -> list[tuple[int, Toctree]]:
        """Each with its number among all the toctrees of a page."""
        trees = enumerate(self._sources.toctrees(page))
        return [(number, tree) for number, (at, tree) in trees if at == file]

    def _may_list(self, file: str, index: int, end: Resolution) -> bool:
        """Whether the build keeps the entry: in its own page, or in one that includes it."""
        return any(
            (page, number, end.page) not in self._surplus
            for page in self._sources.readers(file)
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

    def _link(self, document: str, target: str, has_text: bool) -> _Replacement | None:
        path, _, slug = target.partition("#")
        if _IS_ADDRESS(target) or docname_at(document, path) in self._sources.other_files:
            return None
        if self._sources.settings.links_are_external and not path.endswith(".html"):
            return None
        page = self._myst.page_at(path, document) if path else document
        # MyST looks among the labels too, for `#name` and for a bare name.
        is_bare = not slug and strip_suffix(path, (*self._sources.suffixes, ".html")) == path
        label = slug if not path else path if is_bare else ""
        end = self._myst.resolve(page, slug)
        if end.moved and not (label and self._sources.has_label(label.lower())):
            mended = self._link_to(end, document, path, slug, has_text)
            is_sure = self._cautious_myst.resolve(page, slug).place == end.place
            return mended if is_sure else mended._replace(doubt=UNSEEN)
        if end.outcome is Outcome.LIVE and path:
            return None
        if (
            label
            and (new := self._label(label))
            and (path or slug not in self._sources.slugs(page))
        ):
            return new._replace(target=target.removesuffix(label) + (new.target or ""))
        return self._dangling(page, end)

    def _link_to(
        self, end: Resolution, document: str, path: str, slug: str, has_text: bool
    ) -> _Replacement:
        if end.kind is not Kind.PAGE:
            doubt = None if end.kind is Kind.URL else _NO_SOURCE
            return _Replacement(Layout().address(end.place), doubt)
        if self._sources.settings.links_are_external:
            new = self._named_like(path, document, end.page)
            return new._replace(target=Layout().address(end.place._replace(page=new.target or "")))
        needs_suffix = end.anchor or not path or path.endswith((*self._sources.suffixes, ".html"))
        new = self._named_like(path, document, end.page, with_suffix=bool(needs_suffix))
        if not end.anchor:
            return new
        for name, anchor in self._sources.slugs(end.page).items():
            if anchor == end.anchor:
                is_here = not path and end.page == document
                return new._replace(target=f"{'' if is_here else new.target}#{name}")
        for name, anchor in self._sources.labels(end.page).items():
            # MyST looks on the link's own page first, and takes a missing text from the heading.
            is_hidden = name in self._sources.slugs(document) and end.page != document
            is_named = has_text or self._sources.is_titled(end.page, name)
            if anchor == end.anchor and is_named and not is_hidden:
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
        moves, recorded = self.catalog.moves.references, self._record.labels if self._record else {}
        if self.cautious is None:
            return {label for label in recorded if label_name(label) not in moves.pages}
        # An inventory keeps old labels as aliases, and an older record has them as live ones.
        return {label for label in recorded if not moves.page_step(label_name(label))}

    @cached_property
    def _labels(self) -> Resolver:
        labels = map(label_name, (*self._sources.possible_labels(), *self._built_labels))
        return ReferenceResolver([self.catalog.moves.references], dict.fromkeys(labels, ""))


def _agreed(readings: list[_Replacements]) -> _Replacements:
    """What the pages that read one file make of it. An edit must be right for each."""
    found = {at: new for reading in reversed(readings) for at, new in reading.items()}
    return {
        at: new
        if all(reading.get(at) == new for reading in readings)
        else new._replace(doubt=new.doubt or _INCLUDED)
        for at, new in found.items()
    }


def _size(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))
