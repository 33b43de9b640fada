"""One build's settings, moves and resolvers."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from docutils import nodes
from docutils.utils import get_source_line
from sphinx import addnodes
from sphinx.application import Sphinx

from sphinx_compiler_links.extension import builders, peers, sources
from sphinx_compiler_links.extension.canonical import Canonicals
from sphinx_compiler_links.extension.conf_lines import ConfLines
from sphinx_compiler_links.extension.declarations import Declarations
from sphinx_compiler_links.extension.memory import Memory, digest
from sphinx_compiler_links.extension.previous import Previous, read_previous
from sphinx_compiler_links.extension.remote import load_other_build
from sphinx_compiler_links.extension.reredirects import Reredirects
from sphinx_compiler_links.extension.settings import read_settings
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.anchors import OldAnchors
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.file import Declared
from sphinx_compiler_links.moves.history import History
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.links import LinkMapper
from sphinx_compiler_links.moves.names import Move, shown
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.record import check_moves


class View:
    """The moves against one state of the sources."""

    def __init__(self, catalog: Catalog, live: Live, layout: Layout | None) -> None:
        self.resolver = catalog.resolver(live)
        self.links: LinkMapper = catalog.link_mapper(self.resolver, layout)

    @cached_property
    def old_pages(self) -> list[str]:
        with suppress(InputError):  # Past the limit, which the end of the build reports.
            return History(self.resolver).old_pages()
        return []

    @cached_property
    def old_anchors(self) -> OldAnchors:
        return OldAnchors(self.resolver, self.old_pages)


class Build:
    """Made once the documents are found. Nothing warns before the end: see `findings`."""

    def __init__(self, app: Sphinx) -> None:
        self.app, self.env = app, app.env
        self.findings: list[Finding] = []
        self.lines = ConfLines(app.confdir)
        self.settings = read_settings(app, self.lines, self.findings)
        self.writes_site = builders.writes_site(app.builder)
        self.layout = builders.layout_of(app) or Layout()
        self.extra_files = builders.extra_files(app)
        self.output = OutputFolder(app.outdir)
        self.previous = read_previous(self.output, self.layout) if self.writes_site else Previous()
        self.memory = Memory(app)
        self.declarations = Declarations(app, self.lines)
        self.reredirects: set[Move] = set()
        self.catalog = Catalog(self._read_moves(), self.settings.presets, self.settings.bases)
        self.mapped_links = 0
        # Documents are not read yet, so this view knows no anchors; `documents_to_write` adds them.
        self.anchors = sources.SourceAnchors(self.env, ())
        self.view = self._view(Live(dict.fromkeys(self._pages())))

    def documents_to_read(self) -> list[str]:
        """Toctrees are mapped as they are read, so they must be read again after a change."""
        if getattr(self.env, "compiler_links_fingerprint", None) == self._fingerprint:
            return []
        self.env.compiler_links_fingerprint = self._fingerprint  # type: ignore[attr-defined]
        return [
            name
            for name, toc in self.env.tocs.items()
            if toc.next_node(addnodes.toctree) is not None
        ]

    def documents_to_write(self) -> list[str]:
        """All of them if anything that links depend on has changed, else none."""
        self.anchors = sources.SourceAnchors(self.env, self._pages())
        self.view = self._view(Live(self.anchors))
        labels = sources.local_labels(self.env) if self.catalog.moves.labels else {}
        fingerprint = digest(
            [self._fingerprint, self._indexed_digest()],
            sorted(self.anchors),
            sorted(map(repr, labels.items())),
        )
        has_record = self.previous.site is not None and self.previous.site.source == "record"
        if self.memory.is_current(fingerprint, self.anchors) and has_record == self.writes_site:
            return []
        self.memory.forget()
        for page in builders.viewcode_pages(self.app) if self.writes_site else ():
            # viewcode goes by time stamps, and would keep old back-links or a redirect page.
            with suppress(OSError):
                os.utime(self.output.root + self.layout.file(page), (0, 0))
        return sorted(self.env.found_docs)

    def note_legacy(self, node: nodes.Node, old: str, new: str) -> None:
        """Count a mapped link, and keep a warning for it if those are wanted."""
        self.mapped_links += 1
        if self.settings.warn_legacy:
            source, line = get_source_line(node)
            message = f"{shown(old)} is a legacy name; write {shown(new)}"
            file = os.path.abspath(source) if source else None
            finding = Finding("legacy", message, file, line, old, new)
            self.memory.note_legacy(self.env.docname, finding)

    @cached_property
    def labels(self) -> Resolver:
        return self.catalog.label_resolver(sources.all_labels(self.env))

    @cached_property
    def canonicals(self) -> Canonicals:
        documents = self.env.found_docs
        return Canonicals(self.settings, self.catalog, self.layout, documents, self._indexed)

    @cached_property
    def moves_in_force(self) -> dict[str, str]:
        return {move.old: move.new for move in self.catalog.moves.moves()}

    def _pages(self) -> list[str]:
        extra_pages = filter(None, map(self.layout.page_of_file, self.extra_files))
        return [*self.env.found_docs, *builders.foreseen_pages(self.app), *extra_pages]

    def _view(self, live: Live) -> View:
        # A builder that writes no site cannot know whether the site has `a.html` or `a/`.
        folders = self.layout.folders or not self.writes_site
        live = replace(live, files=self.extra_files, folders=folders)
        return View(self.catalog, live, self.layout if self.writes_site else None)

    def _read_moves(self) -> MoveSet:
        declared = self.declarations.declared
        if peers.REREDIRECTS in self.app.extensions:
            self._add_reredirects(declared)
        moves = MoveSet(declared.moves)
        self.findings += declared.findings + moves.conflicts
        if not declared.complete and (previous := self.previous.site):
            # The last build's moves stand in for a list that cannot be read, so no URL is lost.
            with suppress(InputError):
                check_moves(previous, "")
                kept = previous.moves.keys() - {move.old for move in declared.moves}
                moves = MoveSet([*declared.moves, *(Move(o, previous.moves[o]) for o in kept)])
        return moves

    def _add_reredirects(self, declared: Declared) -> None:
        pages = {*self._pages(), *(move.old.removesuffix("/") for move in declared.moves)}
        value = self.app.config.redirects or {}
        theirs = Reredirects(value, self.lines, self.layout, self.env.found_docs, pages)
        self.layout = theirs.layout
        self.reredirects = set(theirs.declared.moves)
        declared.extend(theirs.declared)

    @cached_property
    def _fingerprint(self) -> str:
        settings, moves = self.settings, self.moves_in_force
        presets = [f"{site.current_base} {len(site.table)}" for site in settings.presets]
        options = [settings.bases, settings.own_base, settings.warn_legacy, self.writes_site]
        layout = [self.layout.folders, self.layout.file_suffix, self.layout.link_suffix]
        names = sorted([*self.env.found_docs, *self.extra_files])
        return digest(moves, moves.values(), presets, map(repr, options + layout), names)

    @cached_property
    def _indexed(self) -> Site | None:
        location = self.settings.canonical_inventory
        if not location or not self.writes_site or not self.settings.canonical_base:
            return None
        try:
            return load_other_build(self.app, location)
        except InputError as error:
            setting = "compiler_links_canonical_" + (
                "inventory" if self.app.config.compiler_links_canonical_inventory else "baseurl"
            )
            message = f"{error.message}; canonical URLs follow the moves alone"
            self.findings.append(self.lines.at_setting(setting, "unavailable", message))
            return None

    def _indexed_digest(self) -> str:
        site = self._indexed
        if site is None:
            return ""
        urls = (page.url for page in site.pages.values())
        return digest(site.pages, urls, site.moves, site.moves.values(), site.preset_moves)
