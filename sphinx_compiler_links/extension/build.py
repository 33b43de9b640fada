"""One build's settings, moves and resolvers."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from docutils import nodes
from docutils.utils import get_source_line
from sphinx.application import Sphinx

from sphinx_compiler_links.extension import builders, sources
from sphinx_compiler_links.extension.canonical import Canonicals
from sphinx_compiler_links.extension.conf_lines import ConfLines
from sphinx_compiler_links.extension.declarations import Declarations
from sphinx_compiler_links.extension.memory import Memory
from sphinx_compiler_links.extension.previous import Previous, read_previous
from sphinx_compiler_links.extension.remote import load_other_build
from sphinx_compiler_links.extension.settings import read_settings
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.anchors import OldAnchors
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.history import History
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.links import LinkMapper
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.site.model import Site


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

    def __init__(self, app: Sphinx, started_ns: int) -> None:
        self.app, self.env, self.started_ns = app, app.env, started_ns
        self.findings: list[Finding] = []
        self.lines = ConfLines(app.confdir)
        self.settings = read_settings(app, self.lines, self.findings)
        self.writes_site = builders.writes_site(app.builder)
        self.layout = builders.layout_of(app) or Layout()
        self.extra_files = builders.extra_files(app)
        self.copied_files = {*self.extra_files, *builders.static_files(app)}
        self.output = OutputFolder(app.outdir)
        self.previous = read_previous(self.output, self.layout) if self.writes_site else Previous()
        self.memory = Memory(app)
        self.declarations = Declarations(app, self.lines)
        self.layout = self.declarations.add_reredirects(self.layout, self._pages())
        moves = self.declarations.move_set(self.previous.site)
        self.findings += self.declarations.declared.findings + moves.conflicts
        self.catalog = Catalog(moves, self.settings.presets, self.settings.bases)
        self.mapped_links = 0
        # `(document, page)` for the mapped toctree entries to leave out.
        self.surplus_entries: set[tuple[str, str]] = set()
        # Documents are not read yet, so this view knows no anchors.
        self.anchors = sources.SourceAnchors(self.env, ())
        self.view = self._view(Live(dict.fromkeys(self._pages())))

    def documents_are_read(self) -> None:
        self.anchors = sources.SourceAnchors(self.env, self._pages())
        self.view = self._view(Live(self.anchors))

    def note_legacy(self, node: nodes.Node, old: str, new: str) -> None:
        """Count a mapped link, and keep a warning for it if those are wanted."""
        self.mapped_links += 1
        if self.settings.warn_legacy:
            source, line = get_source_line(node)
            message = f"{shown(old)} is a legacy name; it is now at {shown(new)}"
            file = os.path.abspath(source) if source else None
            finding = Finding("legacy", message, file, line, old, new)
            self.memory.note_legacy(self.env.docname, finding)

    @cached_property
    def labels(self) -> Resolver:
        return self.catalog.label_resolver(sources.all_labels(self.env))

    @cached_property
    def canonicals(self) -> Canonicals:
        documents = self.env.found_docs
        return Canonicals(self.settings, self.catalog, self.layout, documents, self.indexed_version)

    @cached_property
    def moves_in_force(self) -> dict[str, str]:
        return {move.old: move.new for move in self.catalog.moves.moves()}

    @cached_property
    def indexed_version(self) -> Site | None:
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

    def _pages(self) -> list[str]:
        extra_pages = filter(None, map(self.layout.page_of_file, self.extra_files))
        return [*self.env.found_docs, *builders.foreseen_pages(self.app), *extra_pages]

    def _view(self, live: Live) -> View:
        # A builder that writes no site cannot know whether the site has `a.html` or `a/`.
        folders = self.layout.folders or not self.writes_site
        live = replace(live, files=self.copied_files, folders=folders)
        return View(self.catalog, live, self.layout if self.writes_site else None)
