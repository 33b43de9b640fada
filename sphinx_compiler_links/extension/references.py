"""Cross-references by an old name: roles, types in signatures, MyST links and intersphinx."""

from __future__ import annotations

from contextlib import suppress
from os.path import basename

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.errors import NoUri
from sphinx.util.nodes import clean_astext, make_refnode

from sphinx_compiler_links.extension.compat import notebooks, private_api
from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.objects import OldObjects
from sphinx_compiler_links.extension.write_log import WriteLog
from sphinx_compiler_links.moves.names import (
    GONE,
    Kind,
    Place,
    bare,
    is_external,
    is_reference,
    kind_of,
    label_name,
)
from sphinx_compiler_links.moves.resolver import Live, Resolution, Resolver
from sphinx_compiler_links.publish.script import link_to
from sphinx_compiler_links.source.document import docname_at


class References:
    def __init__(self, app: Sphinx, links: Links, log: WriteLog) -> None:
        self._app, self._env = app, app.env
        self._links, self._resolver, self._myst = links, links.resolver, links.myst
        self._log = log
        types = links.defined.objects[1] if links.defined else {}
        self._old_objects = OldObjects(app.env, links.references, types)
        self._other_projects: dict[str, Resolver] = {}

    def map_all(self, document: nodes.document) -> None:
        # Those that had no move yet when their document was read.
        notebooks.claim_links(self._app, self._myst, document)
        for node in list(document.findall(pending_xref)):
            self._map(node)

    def link_to_object(self, node: pending_xref, text: nodes.Node) -> nodes.Element | None:
        """For a reference that nothing has resolved. It keeps its text."""
        references = self._links.references
        old = self._old_objects.meant_by(node) if self._links.defined else None
        if old is None or (place := self._place_of(old)) is None:
            return None
        if not isinstance(text, nodes.Element):  # A type in a signature.
            text = nodes.inline("", "", text)
        end = references.resolve(old)
        self._log.note_legacy(node, old, str(end.place))
        link = self._link_around(text, node, place)
        if is_reference(end.page):
            link["reftitle"] = bare(end.page)
        return link

    def _place_of(self, name: str) -> Place | None:
        """Where an old label or object is, unless that is nowhere."""
        end = self._resolver.follow(self._links.references.place_of(name) or GONE)
        return end.place if end.moved else None

    def _map(self, node: pending_xref) -> None:
        role, domain = node.get("reftype"), node.get("refdomain")
        project, colon, page = node.get("reftarget", "").partition(":")
        if (projects := private_api.external_role_projects(self._env, node)) is not None:
            if role == "doc":
                self._map_external(node, projects, "", node["reftarget"])
        elif role == "doc" and colon and project in private_api.intersphinx_projects(self._env):
            self._map_external(node, [project], project + colon, page)
        elif role == "doc" and domain == "std":
            self._map_document(node, node["reftarget"])
        elif role == "ref" and (place := notebooks.place_of(node)):
            self._map_section_of_file(node, place)
        elif role in {"ref", "numref"} and domain == "std":
            self._map_label(node)
        elif role == "myst" and domain == "doc":
            self._map_myst(node, node["reftarget"], private_api.myst_slug_of(node))
        elif role == "myst":
            self._map_unknown_myst(node)
        elif role == "any":
            self._map_any(node)

    def _map_external(
        self, node: pending_xref, projects: list[str], prefix: str, page: str
    ) -> None:
        """Into another project's docs, by a name that a preset knows to be old."""
        ends = [self._resolver_of(project).resolve(page) for project in projects]
        is_live = any(page in self._resolver_of(project).pages for project in projects)
        if not is_live and (end := next((end for end in ends if end.moved), None)):
            self._log.note_legacy(node, prefix + page, prefix + end.page)
            node["reftarget"] = prefix + end.page

    def _resolver_of(self, project: str) -> Resolver:
        if project not in self._other_projects:
            names = private_api.intersphinx_projects(self._env).get(project, {})
            pages = dict.fromkeys(names.get("std:doc", ()))
            bases = list(filter(None, [private_api.intersphinx_base(self._env, project)]))
            tables = [site.table for site in self._links.catalog.presets if site.owns(bases, pages)]
            self._other_projects[project] = Resolver(tables, Live(pages))
        return self._other_projects[project]

    def _map_any(self, node: pending_xref) -> None:
        target = node["reftarget"]
        if self._resolver.resolve(docname_at(self._document(node), target)).moved:
            if not self._is_live_elsewhere(node):
                self._map_document(node, target)
        elif self._is_old_label(target) and not self._is_live_elsewhere(node):
            self._map_label(node)

    def _map_unknown_myst(self, node: pending_xref) -> None:
        """A link that named no file when it was read: a page, a label or a heading on this page."""
        target, document = node["reftarget"], self._document(node)
        path, _, slug = target.partition("#")
        page = self._myst.page_at(path, document)
        if page in self._env.all_docs and basename(path) == basename(
            self._env.doc2path(page, False)
        ):
            # The file has come back, and MyST would now read the link like this.
            private_api.link_myst_to(node, page, slug)
            self._map_myst(node, page, slug)
        elif self._myst.resolve(page, slug).moved:
            if not self._is_live_elsewhere(node):
                self._map_myst(node, page, slug)
        elif self._is_old_label(target):
            if not self._is_live_elsewhere(node):
                self._map_label(node)
        elif self._myst.resolve(document, target).moved and not self._is_live_elsewhere(node):
            self._map_myst(node, document, target)
        elif self._links.defined and self._old_objects.meant_by(node):
            self._map_myst_to_object(node)

    def _map_myst_to_object(self, node: pending_xref) -> None:
        text = nodes.literal("", node["reftarget"], classes=["xref", "myst"])
        if not self._is_live_elsewhere(node) and (
            link := self.link_to_object(node, _own_text(node) or text)
        ):
            node.replace_self(link)

    def _map_document(self, node: pending_xref, target: str) -> None:
        end = self._resolver.resolve(docname_at(self._document(node), target))
        if not end.moved:
            return
        self._note(node, target, end)
        if end.page in self._env.all_docs and not end.anchor:
            node["reftarget"] = f"/{end.page}"
        else:
            node.replace_self(self._link(node, end.place))

    def _map_myst(self, node: pending_xref, page: str, slug: str) -> None:
        end = self._myst.resolve(page, slug)
        if not end.moved:
            return
        self._note(node, str(Place(page, slug)), end)
        live = self._resolver.live
        is_section = end.anchor and live and live.reaches(end.place)
        if end.page in self._env.all_docs and not is_section:
            # MyST makes the link, and says so if the section is not there.
            private_api.link_myst_to(node, end.page, end.anchor)
        else:
            node.replace_self(self._link(node, end.place))

    def _map_section_of_file(self, node: pending_xref, place: Place) -> None:
        """nbsphinx spells a section as loosely as MyST does."""
        end = self._myst.resolve(*place)
        if not end.moved:
            return
        self._note(node, str(place), end)
        live = self._resolver.live
        if end.page in self._env.all_docs and live and not live.reaches(end.place):
            # Sphinx says that the section is not there.
            node["reftarget"] = notebooks.label_of(self._env, end.place)
        else:
            node.replace_self(self._link(node, end.place))

    def _map_label(self, node: pending_xref) -> None:
        label = node["reftarget"]
        if not self._is_old_label(label):
            return
        end = self._links.references.resolve(label_name(label))
        if kind_of(end.page) is Kind.LABEL:
            self._log.note_legacy(node, label, bare(end.page))
            node["reftarget"] = bare(end.page)
        elif place := self._place_of(label_name(label)):
            self._log.note_legacy(node, label, str(end.place))
            node.replace_self(self._link(node, place))

    def _is_old_label(self, label: str) -> bool:
        has_moves = bool(self._links.catalog.moves.references)
        return has_moves and self._links.references.resolve(label_name(label)).moved

    def _is_live_elsewhere(self, node: pending_xref) -> bool:
        """`:any:` and MyST try every kind of target, and a move must not take a live one."""
        target, document = node["reftarget"], self._document(node)
        if docname_at(document, target) in self._env.all_docs:
            return True
        for kind, names in private_api.intersphinx_names(self._env).items():
            if kind != "std:doc" and (target in names or target.lower() in names):
                return True
        for domain in self._env.domains.values():
            probe = node.deepcopy()
            try:
                with suppress(NotImplementedError):
                    builder, text = self._app.builder, nodes.inline()
                    if domain.resolve_any_xref(self._env, document, builder, target, probe, text):
                        return True
            except NoUri:
                return True
        return False

    def _link(self, node: pending_xref, place: Place) -> nodes.Element:
        """A link to what Sphinx's roles cannot name: a section, a generated page or a URL."""
        text = _own_text(node) or nodes.inline("", self._title(place))
        text["classes"] = ["doc"]
        return self._link_around(text, node, place)

    def _link_around(self, text: nodes.Element, node: pending_xref, place: Place) -> nodes.Element:
        project, document = self._links.project, self._document(node)
        link = text
        if place.page in self._env.all_docs:
            with suppress(NoUri):
                link = make_refnode(self._app.builder, document, place.page, place.anchor, text)
        elif place.kind is Kind.URL or project.writes_site:
            url = link_to(place, document, project.layout)
            link = nodes.reference("", "", text, refuri=url, internal=place.kind is not Kind.URL)
        if "reftitle" in node:
            link["reftitle"] = node["reftitle"]
        link.source, link.line = node.source, node.line
        return link

    def _title(self, place: Place) -> str:
        if place.page not in self._env.titles:
            return (
                self._links.project.layout.address(place) if is_external(place.page) else place.page
            )
        heading = (self._links.anchors[place.page] or {}).get(place.anchor)
        return heading or clean_astext(self._env.titles[place.page])

    def _note(self, node: pending_xref, written: str, end: Resolution) -> None:
        self._log.note_legacy(node, written, str(end.place))

    def _document(self, node: pending_xref) -> str:
        # singlehtml and latex resolve one tree that holds many documents.
        return str(node.get("refdoc", self._env.docname))


def _own_text(node: pending_xref) -> nodes.inline | None:
    if not node.get("refexplicit"):
        return None
    # nbsphinx puts no element around the text.
    return nodes.inline("", "", *(node if isinstance(node[0], nodes.Text) else node[0]).children)
