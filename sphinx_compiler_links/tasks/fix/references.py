"""References in Sphinx sources: roles, toctree entries and MyST links."""

from __future__ import annotations

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.moves.anchors import OldAnchors
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.history import History
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import LABEL, is_url, strip_suffix
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolution, Resolver
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.tasks.fix.documents import Documents, parse
from sphinx_compiler_links.tasks.fix.globs import Entries, fits, matches
from sphinx_compiler_links.tasks.fix.mend import Mend

_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:|//")
_GENERATED = frozenset({"self", "genindex", "modindex", "search"})


class _New(NamedTuple):
    target: str | None
    doubt: str | None = None


class SourceRoot:
    """A site record, if there is one, adds the layout and the labels that only a build finds."""

    def __init__(self, folder: str, catalog: Catalog, record: Site | None) -> None:
        self._prefix = os.path.join(os.path.realpath(folder), "")
        self._documents = Documents(folder)
        self._record = record
        self.catalog = catalog
        self.layout = record.layout if record else None
        self.resolver = catalog.resolver(Live(self._documents))

    def has_file(self, url_path: str) -> bool:
        return unquote(url_path) in self._documents.other_files

    def mends(self, real_path: str, content: bytes) -> Iterator[Mend]:
        file = unicodedata.normalize("NFC", real_path.removeprefix(self._prefix))
        document, suffix = posixpath.splitext(file.replace(os.sep, "/"))
        if document not in self._documents or suffix not in self._documents.suffixes:
            return
        references = [
            (found, content[found.start : found.end].decode(errors="replace"))
            for found in parse(content, suffix).references
        ]
        is_utf8 = content.decode(errors="ignore").encode() == content
        listed: defaultdict[int, Entries] = defaultdict(Entries)
        for found, target in references:
            if found.kind == "entry":
                listed[found.toctree].add(_joined(document, self._without_suffix(target)))
        for found, target in references:
            if found.kind == "entry":
                new = self._entry(document, target, listed[found.toctree])
            else:
                new = self._reference(found.kind, document, target)
            if new and new.target != target:
                if not (new.target or "").isascii() and not is_utf8:
                    new = new._replace(doubt="the file is not UTF-8, and the name is not ASCII")
                yield Mend(found.start, found.end, *new)

    def _reference(self, kind: str, document: str, target: str) -> _New | None:
        if kind == "link":
            scheme = "project:" if target.startswith("project:") else ""
            new = self._link(document, unquote(target.removeprefix(scheme)))
            if new and new.target:
                spelled = re.sub(r"[\s()<>%]", lambda found: f"%{ord(found[0]):02X}", new.target)
                return new._replace(target=new.target if is_url(new.target) else scheme + spelled)
            return new
        if kind == "any":
            new = self._doc(document, target) or self._label(target)
            return new and _New(new.target, "it may name something else, such as a Python object")
        return self._doc(document, target) if kind == "doc" else self._label(target)

    def _doc(self, document: str, target: str) -> _New | None:
        page = _joined(document, target)
        end = self.resolver.resolve(page)
        if not end.moved or _SCHEME.match(target):
            return self._dangling(page, end)
        if is_url(end.page) or end.anchor:
            kind = "a URL" if is_url(end.page) else "a section"
            return _New(str(end.place), f"the doc role cannot name {kind}")
        return _New(_spelled_like(target, document, end.page))

    def _label(self, target: str) -> _New | None:
        if not self.catalog.moves.labels:
            return None
        end = self._labels.resolve(LABEL + " ".join(target.lower().split()))
        new = end.page.removeprefix(LABEL)
        if end.outcome is Outcome.DANGLING:
            return _New(new, "no source under --root has the new label")
        return _New(new) if end.moved else None

    def _entry(self, document: str, target: str, listed: Entries) -> _New | None:
        if target in _GENERATED or "://" in target:
            return None
        name = self._without_suffix(target)
        page = _joined(document, name)
        if "*" in page:
            return self._glob(document, target, page)
        end = self.resolver.resolve(page)
        if not end.moved:
            return self._dangling(page, end)
        if is_url(end.page):
            return _New(Layout().address(end.place))
        suffix = self._documents.suffix_of[end.page]
        needs_suffix = name != target or end.page.endswith(self._documents.suffixes)
        new = _spelled_like(target, document, end.page) + (suffix if needs_suffix else "")
        is_above = f"/{end.page}".endswith("/index") and document.startswith(end.page[:-5])
        if end.page == document or is_above or end.page in listed:
            return _New(new, "the toctree has that page already, or lies below it; drop the entry")
        listed.add(end.page)
        return _New(new)

    def _glob(self, document: str, target: str, pattern: str) -> _New | None:
        if any(page != document for page in matches(pattern, self._docnames)):
            return None
        ends = [self.resolver.resolve(old) for old in matches(pattern, self._old_pages)]
        pages = {end.page for end in ends if end.moved}
        step = self.resolver.page_step(pattern)
        if pages and step and all(fits(step.target, page) for page in pages):
            return _New(_spelled_like(target, document, step.target))
        return _New(None, "its pages have moved, and no one pattern has them") if pages else None

    def _link(self, document: str, target: str) -> _New | None:
        path, _, slug = target.partition("#")
        if _SCHEME.match(target) or _joined(document, path) in self._documents.other_files:
            return None
        name = strip_suffix(path, (*self._documents.suffixes, ".html"))
        page = _joined(document, name) if path else document
        if path.endswith("/") and page not in self._documents and not self._has_moved(page):
            page += "/index"
        # MyST looks among the labels too, for `#name` and for a bare name.
        label = slug if not path else path if not slug and name == path else ""
        end = self._myst_end(page, slug)
        if end.moved and label.lower() not in self._label_names:
            return self._link_to(end, document, path, slug)
        if end.outcome is Outcome.LIVE and (path or slug in self._slugs(page)):
            return None
        if label and (new := self._label(label)):
            return new._replace(target=target.removesuffix(label) + (new.target or ""))
        return self._dangling(page, end)

    def _link_to(self, end: Resolution, document: str, path: str, slug: str) -> _New:
        if is_url(end.page):
            return _New(Layout().address(end.place))
        new = _spelled_like(path, document, end.page)
        if path.endswith(".html"):
            return _New(Layout().address(end.place._replace(page=new)))
        if end.anchor or path.endswith(self._documents.suffixes) or not path:
            new += self._documents.suffix_of[end.page]
        if not end.anchor:
            return _New(new)
        outline = self._documents.outline(end.page)
        if end.anchor in outline.slugs:
            return _New(
                f"{new if path or end.page != document else ''}#{outline.slugs[end.anchor]}"
            )
        if end.anchor in outline.labels:
            return _New(f"#{outline.labels[end.anchor]}")
        doubt = None if end.anchor == slug else "MyST cannot name that section; give it a label"
        return _New(f"{new}#{end.anchor}", doubt)

    def _myst_end(self, page: str, slug: str) -> Resolution:
        """MyST names a section by its heading's slug, and moves name it by its HTML id."""
        if not slug or slug in self._slugs(page):
            return self.resolver.resolve(page)
        return self.resolver.resolve(page, self._old_anchors.id_for_slug(page, slug))

    def _dangling(self, page: str, end: Resolution) -> _New | None:
        """A wildcard also matches names that never were pages, so it is no evidence."""
        step = self.resolver.page_step(page) if end.outcome is Outcome.DANGLING else None
        if step is None or "*" in step.move.old:
            return None
        return _New(end.page, "no source under --root has the new name")

    def _has_moved(self, page: str) -> bool:
        return self.resolver.resolve(page).moved

    def _slugs(self, page: str) -> list[str]:
        return [*self._documents.outline(page).slugs.values()] if page in self._documents else []

    def _without_suffix(self, target: str) -> str:
        return strip_suffix(target, self._documents.suffixes)

    @cached_property
    def _label_names(self) -> set[str]:
        outlines = map(self._documents.outline, self._documents)
        return {label for outline in outlines for label in outline.labels.values()}

    @cached_property
    def _labels(self) -> Resolver:
        # The record's inventory keeps old labels as aliases, and they are not live.
        moves = self.catalog.label_resolver(None)
        recorded = self._record.labels if self._record else {}
        built = [label for label in recorded if not moves.page_step(LABEL + label)]
        return self.catalog.label_resolver([*self._label_names, *built])

    @cached_property
    def _docnames(self) -> list[str]:
        return sorted(self._documents)

    @cached_property
    def _old_pages(self) -> list[str]:
        return sorted(History(self.resolver).old_pages())

    @cached_property
    def _old_anchors(self) -> OldAnchors:
        return OldAnchors(self.resolver, self._old_pages)


def _joined(document: str, target: str) -> str:
    """The docname that `target` means in `document`."""
    path = posixpath.join("/", posixpath.dirname(document), unicodedata.normalize("NFC", target))
    return posixpath.normpath(path).lstrip("/")


def _spelled_like(target: str, document: str, page: str) -> str:
    """From the root if `target` was, and else from the document's folder."""
    if target.startswith("/"):
        return f"/{page}"
    folder, name = posixpath.split(page)
    way = posixpath.relpath(f"/{folder}", f"/{posixpath.dirname(document)}")
    relative = posixpath.normpath(posixpath.join(way, name))
    return f"./{relative}" if target.startswith("./") and relative[:3] != "../" else relative
