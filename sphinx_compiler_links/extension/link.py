"""The second stage: the moves against the documents, which references and toctrees go by."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.extension import documents
from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.compat.private_api import files_of_documents
from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.objects import Defined, foreign_targets, foreign_urls
from sphinx_compiler_links.extension.project import Project, foreseen_pages
from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.derived import needs_places
from sphinx_compiler_links.moves.references import ReferenceResolver
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.links import LinkMapper
from sphinx_compiler_links.site.page import parse_page
from sphinx_compiler_links.source.myst_links import MystLinks
from sphinx_compiler_links.source.redirect_from import OldName, read_old_names
from sphinx_compiler_links.source.toctrees import ToctreeRules


class Links(NamedTuple):
    """The moves as they apply to this build's documents, with a resolver for each kind of link."""

    project: Project
    catalog: Catalog
    # What documents declare, and its faults along with the conflicts among all moves.
    from_documents: tuple[OldName, ...]
    findings: list[Finding]
    # The labels and objects that the catalog goes by. None if no move has to do with any.
    defined: Defined | None
    anchors: SourceAnchors
    resolver: Resolver
    # Unlike the catalog's, it knows all that intersphinx resolves.
    references: ReferenceResolver
    urls: LinkMapper
    myst: MystLinks
    toctrees: ToctreeRules


def link(
    app: Sphinx, declarations: Declarations, *, are_read: bool, earlier: Links | None = None
) -> Links:
    """Before the documents `are_read`, it knows no anchors, and the last build's objects.

    `earlier` may spare some work.
    """
    env, project, settings = app.env, declarations.project, declarations.settings
    from_documents = documents.old_names(env)
    if earlier and earlier.from_documents == from_documents:
        catalog, findings = earlier.catalog, earlier.findings
    else:
        declared = read_old_names(from_documents, declarations.suffixes, declarations.site)
        moves = MoveSet([*declarations.moves, *declared.moves])
        catalog = Catalog(moves.over(declarations.stand_ins()), settings.presets, settings.bases)
        findings = [*declared.findings, *moves.conflicts]
    defined = Defined(env) if needs_places(catalog.moves) else None
    if earlier and earlier.catalog is catalog and defined and defined.is_same(earlier.defined):
        defined, references = earlier.defined, earlier.references
    else:
        catalog, references = _with_places(env, catalog, defined)
    pages = foreseen_pages(app, project)
    anchors = SourceAnchors(env, pages)
    # A builder that writes no site cannot know whether the site has `a.html` or `a/`.
    folders = project.layout.folders or not project.writes_site
    files = project.copied_files.union(files_of_documents(env) if are_read else ())
    live = Live(anchors if are_read else dict.fromkeys(pages), files, folders)
    resolver, suffixes = catalog.resolver(live), app.config.source_suffix
    return Links(
        project,
        catalog,
        from_documents,
        findings,
        defined,
        anchors,
        resolver,
        references,
        LinkMapper(catalog, resolver, project.layout if project.writes_site else None),
        MystLinks(resolver, suffixes, lambda page: private_api.myst_slugs(env, page)),
        ToctreeRules(resolver, env.found_docs, suffixes, app.config.root_doc),
    )


def _with_places(
    env: BuildEnvironment, catalog: Catalog, defined: Defined | None
) -> tuple[Catalog, ReferenceResolver]:
    if defined is None or not env.all_docs:
        return catalog, catalog.references
    own, foreign = defined.places(), foreign_urls(env)
    catalog = catalog.at(foreign_targets(catalog.moves, foreign, own) | own)
    if not foreign:
        return catalog, catalog.references
    return catalog, ReferenceResolver(catalog.references.tables, foreign | own)


class SourceAnchors(Mapping[str, Collection[str] | None]):
    """The anchors of each page. A doctree is loaded only if a link needs one of its anchors."""

    def __init__(self, env: BuildEnvironment, pages: Iterable[str]) -> None:
        self._env = env
        self._pages = frozenset(pages)
        # Each id with its heading, for the documents that were asked about.
        self._loaded: dict[str, dict[str, str]] = {}

    def recall(self, saved: Mapping[str, list[Any]]) -> None:
        """Spares the doctrees of the documents that have not been read since `to_save`."""
        read_at = self._env.all_docs.get
        self._loaded |= {page: ids for page, (time, ids) in saved.items() if read_at(page) == time}

    def to_save(self) -> dict[str, list[Any]]:
        return {page: [self._env.all_docs.get(page), ids] for page, ids in self._loaded.items()}

    def __contains__(self, page: object) -> bool:
        return page in self._pages

    def __iter__(self) -> Iterator[str]:
        return iter(self._pages)

    def __len__(self) -> int:
        return len(self._pages)

    def __getitem__(self, page: str) -> dict[str, str] | None:
        if page not in self._pages:
            raise KeyError(page)
        if page not in self._env.all_docs:
            return None
        if page not in self._loaded:
            self._loaded[page] = _anchors(private_api.load_doctree(self._env, page))
        return self._loaded[page]


def _anchors(doctree: nodes.document) -> dict[str, str]:
    anchors = {}
    for node in doctree.findall(nodes.Element):
        is_titled = isinstance(node, nodes.section) and node.children
        for anchor in node["ids"]:
            anchors[anchor] = node[0].astext() if is_titled else ""
        if isinstance(node, nodes.raw) and "html" in node.get("format", "").split():
            # The mark says that it is UTF-8, whatever charset it may declare.
            content = node.astext().encode("utf-8-sig", "replace")
            anchors |= dict.fromkeys(parse_page(content).anchors, "")
    return anchors
