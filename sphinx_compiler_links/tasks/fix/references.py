"""References in Sphinx sources: roles, toctree entries and MyST links."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property
from itertools import filterfalse
from urllib.parse import unquote

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import FILE_FOLDERS, Layout
from sphinx_compiler_links.moves.names import (
    PYTHON,
    Kind,
    Place,
    bare,
    kind_of,
    label_name,
    object_name,
    page_name,
    strip_suffix,
)
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolution
from sphinx_compiler_links.site.addresses import OwnSite
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.source.document import REFERENCE_ROLES, Include, Toctree, docname_at
from sphinx_compiler_links.source.folder import SourceFolder, source_text
from sphinx_compiler_links.source.myst_links import MystLinks
from sphinx_compiler_links.source.objects import Scope
from sphinx_compiler_links.source.parse import (
    Occurrence,
    TooDeepError,
    line_starts,
    possible_references,
    real_references,
)
from sphinx_compiler_links.source.redirect_from import with_old_names
from sphinx_compiler_links.source.toctrees import Entry, ToctreeRules, surplus
from sphinx_compiler_links.tasks.fix.mend import Mend
from sphinx_compiler_links.tasks.fix.objects import ObjectRoles, Replacement
from sphinx_compiler_links.tasks.fix.unseen import UNSEEN, KnownNames, resolvers

# MyST takes these for addresses. A link with any other colon may name a page.
_IS_ADDRESS = re.compile(r"(?:https?|mailto|ftp|inv|path):|(?:[\w+.-]+:)?//", re.IGNORECASE).match
_NO_SOURCE = "no source under --root has the new name"
_INCLUDED = "the pages that include this file may read it in different ways; start it with /"
_UNKNOWN_PAGE = "\0/" * 32 + "page"


# By its span in the text.
_Replacements = dict[tuple[int, int], Replacement]


class SourceRoot:
    """A site record, if there is one, adds the layout and what only a build finds."""

    def __init__(self, folder: str, catalog: Catalog, record: Site | None) -> None:
        self._arguments = folder, catalog, record
        self._sources = sources = SourceFolder(folder)
        self.layout = record.layout if record else None
        self._names = KnownNames(sources, _with_old_names(catalog, sources, self.layout), record)
        self.catalog = self._names.catalog
        self.resolver, self.cautious = resolvers(sources, self._names, record)
        self._objects = ObjectRoles(sources, self._names)
        self._myst, self._cautious_myst = (
            MystLinks(resolver, sources.suffixes, sources.slugs)
            for resolver in (self.resolver, self.cautious or self.resolver)
        )
        root = sources.settings.root_doc or ("index" if "index" in sources else "contents")
        self._toctrees = ToctreeRules(self.resolver, sources, sources.suffixes, root)
        # A page may have thousands of links, and as many sections and toctrees.
        self._toctrees_in = cache(self._find_toctrees)
        self._slugs_by_id = cache(lambda page: _names_by_id(sources.slugs(page)))
        self._labels_by_id = cache(lambda page: _names_by_id(sources.labels(page)))

    def __reduce__(self) -> tuple[object, ...]:
        return SourceRoot, self._arguments

    def has_file(self, url_path: str) -> bool:
        return unquote(url_path) in self._sources.other_files

    def lacks_asset(self, url_path: str) -> bool:
        """With no record, the resolver takes a target in Sphinx's file folders at its word."""
        file = unquote(url_path)
        is_unchecked = file.startswith(FILE_FOLDERS) and not self.resolver.files
        return is_unchecked and not self._sources.has_asset(file)

    def language_of(self, real_path: str) -> str | None:
        """The suffix of the parser that reads a file, if a page is made of it."""
        return next((how.suffix for how in self._readers(real_path).values()), None)

    def shared_urls(self, real_path: str) -> set[str]:
        return self._sources.shared_urls(self._sources.file_at(real_path))

    def mends(self, real_path: str, content: bytes) -> Iterator[Mend]:
        has_moves = (
            self.resolver.tables[0] or self.catalog.moves.references or self._names.need_places
        )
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
        defaults = {role for page in readers for role in self._sources.default_roles(page)} - {""}
        has_default = bool(defaults if self._moves_objects else defaults & {*REFERENCE_ROLES})
        candidates = possible_references(
            text, suffix, objects=self._moves_objects, default_role=has_default
        )
        possible = {(found.start, found.end): found for found in candidates}
        starts = cache(lambda: line_starts(text))

        def mended(page: str, found: Occurrence) -> Replacement | None:
            def scope() -> Scope:
                return self._sources.scope_at(page, file, bisect_right(starts(), found.start) - 1)

            return self._reference(page, found, scope)

        rewrites_links = any(how.rewrites_links for how in readers.values())
        pages = [*readers, *([posixpath.splitext(file)[0]] if rewrites_links else [])]
        # What is excluded may still be included in a way that we cannot see, as by `rst_epilog`.
        pages += [_UNKNOWN_PAGE] if is_unbuilt else []
        wanted = _agreed(
            [
                {at: new for at, found in possible.items() if (new := mended(page, found))}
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

    def _reference(
        self, document: str, found: Occurrence, scope: Callable[[], Scope]
    ) -> Replacement | None:
        """`scope` takes a second look at the page, which most references do not need."""
        kind, target = found.reference
        kind = kind or scope().role.removeprefix("std:")
        if kind == "link":
            scheme = "project:" if target.startswith("project:") else ""
            target = unquote(target.removeprefix(scheme))
            new = self._link(document, target, found.has_text)
            new = new or self._link_to_object(document, target, scope)
            if new and new.target and not _IS_ADDRESS(new.target):
                spelled = re.sub(r"[\s()<>%]", lambda found: f"%{ord(found[0]):02X}", new.target)
                return new._replace(target=scheme + spelled)
            return new
        if kind == "doc":
            return self._doc(document, target)
        if kind in {"ref", "numref"}:
            return self._label(target, has_text=found.has_text)
        if kind == "any":
            is_object = self._means_object(
                target, self.resolver.resolve(docname_at(document, target))
            )
            if not is_object and (new := self._doc(document, target) or self._label(target)):
                return Replacement(new.target, "it may name something else, such as an object")
        if not self._moves_objects:
            return None
        domain, role = scope().look_up(kind)
        if (domain, role) == ("std", "any"):
            return self._objects.anything(document, target, scope())
        return self._objects.role(domain, role, target, scope(), has_text=found.has_text)

    def _doc(self, document: str, target: str) -> Replacement | None:
        page = docname_at(document, target)
        end = self.resolver.resolve(page)
        if not end.moved:
            return self._unplaced(page) or self._dangling(page, end)
        if end.kind is not Kind.PAGE or end.anchor:
            kind = "a section" if end.kind is Kind.PAGE else "a URL"
            return Replacement(bare(str(end.place)), f"the doc role cannot name {kind}")
        return self._if_seen(page, self._named_like(target, document, end.page))

    def _if_seen(self, page: str, new: Replacement) -> Replacement:
        is_sure = not self.cautious or self.cautious.resolve(page) == self.resolver.resolve(page)
        return self._unplaced(page) or (new if is_sure else new._replace(doubt=UNSEEN))

    def _unplaced(self, page: str, slug: str = "") -> Replacement | None:
        """For what has moved to a label or an object, if it is not known where that is."""
        if not self._names.need_places or (slug and slug in self._sources.slugs(page)):
            return None
        for end in (self._myst.resolve(page, slug), self.resolver.resolve(page, slug)):
            if doubt := self._names.unplaced(end):
                return Replacement(end.page, doubt)
        return None

    def _label(self, target: str, *, has_text: bool = True) -> Replacement | None:
        if not (step := self.catalog.moves.references.page_step(label_name(target))):
            return None
        end = self._names.resolver.resolve(label_name(target))
        new = bare(end.page)
        if (end.moved or end.outcome is Outcome.DANGLING) and kind_of(end.page) is not Kind.LABEL:
            section = self._section_of(label_name(target))
            if section and (label := self._label_at(section.place, has_text)):
                return Replacement(label)
            return Replacement(str(end.place), "the ref role can only name a label")
        if end.moved and (self._sources.has_label(new) or end.page in self._names.in_record):
            # Such a wildcard also takes the labels of docstrings and of other projects.
            takes_any = "*" in step.move.old and "*" not in step.move.new
            return Replacement(new, UNSEEN if takes_any and self.cautious else None)
        if end.moved or end.outcome is Outcome.DANGLING:
            return Replacement(new, "no source under --root has the new label")
        return None

    def _section_of(self, name: str) -> Resolution | None:
        """Where an old label is, if it has moved to an object or a page for certain."""
        place = self._names.resolver.place_of(name)
        if not place or kind_of(self._names.resolver.resolve(name).page) is Kind.LABEL:
            return None
        end, cautious = (
            r.resolve(*Place.of(place)) for r in (self.resolver, self.cautious or self.resolver)
        )
        is_there = end.moved or end.outcome is Outcome.LIVE
        return end if is_there and end.place == cautious.place and end.kind is Kind.PAGE else None

    def _label_at(self, place: Place, has_text: bool, hidden: Collection[str] = ()) -> str | None:
        """A reference with no text takes that of the heading after its label."""
        labels = self._labels_by_id(place.page) if place.page in self._sources else {}
        for name in labels.get(place.anchor, ()):
            if name not in hidden and (has_text or self._sources.is_titled(place.page, name)):
                return name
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

    def _find_toctrees(self, file: str, page: str) -> list[tuple[int, Toctree]]:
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

    def _entry(self, document: str, entry: Entry, listed: list[str]) -> Replacement | None:
        if not entry.moved:
            if not entry.name or entry.live:
                return None
            end = self.resolver.resolve(entry.name)
            dangling = None if entry.is_glob else self._dangling(entry.name, end)
            return self._unplaced(entry.name) or dangling
        if entry.is_glob:
            return self._glob(document, entry, listed)
        end = entry.moved[0]
        if end.kind is Kind.URL:
            return Replacement(Layout().address(end.place))
        if end.kind is not Kind.PAGE:
            return Replacement(bare(end.page), _NO_SOURCE)
        suffixes = self._sources.suffixes
        needs_suffix = entry.target.endswith(suffixes) or end.page.endswith(suffixes)
        new = self._named_like(entry.target, document, end.page, with_suffix=needs_suffix)
        doubt = "a toctree has that page already, or lies below it; drop the entry"
        return new if listed else new._replace(doubt=doubt)

    def _glob(self, document: str, entry: Entry, listed: list[str]) -> Replacement:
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
        return Replacement(None, "its pages have moved, and no one pattern has them")

    def _link(self, document: str, target: str, has_text: bool) -> Replacement | None:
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
        if label and self._means_object(label, end):
            return None
        unplaced = self._unplaced(page, slug)
        if (end.moved or unplaced) and not (label and self._is_live(document, label)):
            if unplaced:
                return unplaced
            mended = self._link_to(end, document, path, slug, has_text)
            is_sure = self._cautious_myst.resolve(page, slug).place == end.place
            return mended if is_sure else mended._replace(doubt=UNSEEN)
        if end.outcome is Outcome.LIVE and path:
            return None
        if (
            label
            and (new := self._label(label, has_text=has_text))
            and (path or slug not in self._sources.slugs(page))
        ):
            if section := self._section_of(label_name(label)):
                return self._link_to(section, document, "", slug, has_text)
            return new._replace(target=target.removesuffix(label) + (new.target or ""))
        return self._dangling(page, end)

    def _is_live(self, document: str, name: str) -> bool:
        """Whether MyST finds a label or an object of this name."""
        if self._sources.has_label(name.lower()):
            return True
        return self._names.need_places and bool(self._objects.meanings(document, name))

    def _means_object(self, text: str, as_place: Resolution) -> bool:
        """Whether it is an old Python object's name, and no other old name beats that."""
        if not self._moves_objects:
            return False
        names, name = self._names.resolver, object_name(PYTHON, text)
        is_beaten = as_place.moved and page_name(str(as_place.place)) != names.place_of(name)
        return bool(names.page_step(name)) and not (is_beaten or names.page_step(label_name(text)))

    def _link_to_object(
        self, document: str, target: str, scope: Callable[[], Scope]
    ) -> Replacement | None:
        """For `#name`, and for a bare name."""
        name = target.removeprefix("#")
        if not self._moves_objects or self._sources.settings.links_are_external:
            return None
        is_file = name == target and docname_at(document, name) in self._sources.other_files
        if is_file or re.search("[#/]", name) or (_IS_ADDRESS(name) and "::" not in name):
            return None
        new = self._objects.anything(document, name, scope())
        if new is None or (name != target and name in self._sources.slugs(document)):
            return None
        if new.target in self._sources.slugs(document):
            new = new._replace(doubt="a heading of this page hides the new name")
        is_name = not re.search("[#/]", new.target or "")
        return new._replace(target=f"{target.removesuffix(name) * is_name}{new.target}")

    def _link_to(
        self, end: Resolution, document: str, path: str, slug: str, has_text: bool
    ) -> Replacement:
        if end.kind is not Kind.PAGE:
            doubt = None if end.kind is Kind.URL else _NO_SOURCE
            return Replacement(Layout().address(end.place), doubt)
        if self._sources.settings.links_are_external:
            new = self._named_like(path, document, end.page)
            return new._replace(target=Layout().address(end.place._replace(page=new.target or "")))
        needs_suffix = end.anchor or not path or path.endswith((*self._sources.suffixes, ".html"))
        new = self._named_like(path, document, end.page, with_suffix=bool(needs_suffix))
        if not end.anchor:
            return new
        if names := self._slugs_by_id(end.page).get(end.anchor):
            is_here = not path and end.page == document
            return new._replace(target=f"{'' if is_here else new.target}#{names[0]}")
        # MyST looks on the link's own page first.
        slugs = self._sources.slugs(document)
        if label := self._label_at(end.place, has_text, slugs if end.page != document else ()):
            return Replacement(f"#{label}")
        # With no text, a link to an object shows its name, and no longer the page's title.
        found = self._objects_by_place.get(page_name(str(end.place))) if has_text else None
        if found and bare(found) not in slugs and self._objects.is_plain(document, found):
            return Replacement(f"#{bare(found)}")
        # A link to a section that is not there is no worse for its new page.
        was_dead = end.anchor == slug and not end.anchor_found
        doubt = None if was_dead else "MyST cannot name that section; give it a label"
        return Replacement(f"{new.target}#{end.anchor}", doubt or new.doubt)

    def _named_like(
        self, target: str, document: str, page: str, *, with_suffix: bool = False
    ) -> Replacement:
        """From the root if `target` was, and else from the document's folder."""
        has_file = page in self._sources
        name = page + self._sources.suffix_of(page) if with_suffix and has_file else page
        if target.startswith("/"):
            return Replacement(f"/{name}")
        folder = posixpath.dirname(document)
        way = posixpath.relpath(f"/{posixpath.dirname(name)}", f"/{folder}")
        relative = posixpath.normpath(posixpath.join(way, posixpath.basename(name)))
        if target.startswith("./") and relative[:3] != "../":
            relative = f"./{relative}"
        return Replacement(relative)

    def _dangling(self, page: str, end: Resolution) -> Replacement | None:
        """A wildcard also matches names that never were pages, so it is no evidence."""
        step = self.resolver.page_step(page) if end.outcome is Outcome.DANGLING else None
        return Replacement(end.page, _NO_SOURCE) if step and "*" not in step.move.old else None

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
    def _moves_objects(self) -> bool:
        tables = self._names.resolver.tables if self._names.need_places else ()
        return any(move.kind is Kind.OBJECT for table in tables for move in table.moves())

    @cached_property
    def _objects_by_place(self) -> dict[str, str]:
        places = sorted(self._names.places.items(), reverse=True)
        return {place: name for name, place in places if kind_of(name) is Kind.OBJECT}


def _with_old_names(catalog: Catalog, sources: SourceFolder, layout: Layout | None) -> Catalog:
    """Adds the moves of `redirect-from` directives. Raises `InputError`."""
    if not (names := list(sources.old_names())):
        return catalog
    live = Live(dict.fromkeys(sources), folders=not layout or layout.folders)
    site = OwnSite((*catalog.bases.current, *catalog.bases.legacy), layout, live)
    catalog, faults = with_old_names(catalog, names, sources.suffixes, site)
    for fault in faults:
        raise InputError(fault.message, fault.file, fault.line)
    return catalog


def _names_by_id(ids: dict[str, str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, anchor in ids.items():
        names.setdefault(anchor, []).append(name)
    return names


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
