"""Cross-references by an old name: roles, types in signatures, MyST links and intersphinx."""

from __future__ import annotations

from contextlib import suppress
from os.path import basename

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.errors import NoUri
from sphinx.util.nodes import make_refnode

from sphinx_compiler_links.extension.compat import notebooks, private_api
from sphinx_compiler_links.extension.documents import nodes_in
from sphinx_compiler_links.extension.lookups import Lookups
from sphinx_compiler_links.extension.objects import Role
from sphinx_compiler_links.extension.project import Project
from sphinx_compiler_links.extension.write_log import WriteLog
from sphinx_compiler_links.moves.names import (
    Kind,
    Place,
    bare,
    is_reference,
    kind_of,
    label_name,
)
from sphinx_compiler_links.moves.resolver import Resolution
from sphinx_compiler_links.publish.script import link_to
from sphinx_compiler_links.source.document import docname_at


class References:
    """Points cross-references by an old name at the new one."""

    def __init__(self, app: Sphinx, project: Project, lookups: Lookups, log: WriteLog) -> None:
        self._app, self._env = app, app.env
        self._project = project
        self._ask = lookups
        self._log = log
        self._live_labels = private_api.local_labels(app.env)

    def map_all(self, document: nodes.document) -> None:
        # Those that had no move yet when their document was read.
        notebooks.claim_links(self._app, self._ask.myst_section, document)
        for node in nodes_in(document, pending_xref):
            self._map(node)

    def link_to_object(self, node: pending_xref, text: nodes.Node) -> nodes.Element | None:
        """For a reference that nothing has resolved. It keeps its text."""
        old = self._ask.old_object(*Role.of(node))
        new = self._ask.moved_reference(old) if old else None
        if not (old and new and (place := self._ask.place_of(old))):
            return None
        if not isinstance(text, nodes.Element):  # A type in a signature.
            text = nodes.inline("", "", text)
        self._log.note_legacy(node, old, str(new))
        link = self._link_around(text, node, place)
        if is_reference(new.page):
            link["reftitle"] = bare(new.page)
        return link

    def _map(self, node: pending_xref) -> None:
        role, domain = node.get("reftype"), node.get("refdomain")
        project, colon, page = node.get("reftarget", "").partition(":")
        if "doc" not in (role, domain):
            self._ask.namesakes(node.get("reftarget", ""))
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
        if new := self._ask.in_other_projects(page, *projects):
            self._log.note_legacy(node, prefix + page, prefix + new)
            node["reftarget"] = prefix + new

    def _map_any(self, node: pending_xref) -> None:
        target = node["reftarget"]
        if self._ask.page(docname_at(self._document(node), target)).moved:
            if not self._is_live_elsewhere(node):
                self._map_document(node, target)
        elif self._new_name_of(target) and not self._is_live_elsewhere(node):
            self._map_label(node)

    def _map_unknown_myst(self, node: pending_xref) -> None:
        """A link that named no file when it was read: a page, a label or a heading on this page."""
        target, document = node["reftarget"], self._document(node)
        path, _, slug = target.partition("#")
        page = self._ask.myst_page(path, document)
        if page in self._env.all_docs and basename(path) == basename(
            self._env.doc2path(page, False)
        ):
            # The file has come back, and MyST would now read the link like this.
            private_api.link_myst_to(node, page, slug)
            self._map_myst(node, page, slug)
        elif self._ask.myst_section(page, slug).moved:
            if not self._is_live_elsewhere(node):
                self._map_myst(node, page, slug)
        elif self._new_name_of(target):
            if not self._is_live_elsewhere(node):
                self._map_label(node)
        elif self._ask.myst_section(document, target).moved and not self._is_live_elsewhere(node):
            self._map_myst(node, document, target)
        elif self._ask.old_object(*Role.of(node)):
            self._map_myst_to_object(node)

    def _map_myst_to_object(self, node: pending_xref) -> None:
        text = nodes.literal("", node["reftarget"], classes=["xref", "myst"])
        if not self._is_live_elsewhere(node) and (
            link := self.link_to_object(node, _own_text(node) or text)
        ):
            node.replace_self(link)

    def _map_document(self, node: pending_xref, target: str) -> None:
        end = self._ask.page(docname_at(self._document(node), target))
        if not end.moved:
            return
        self._note(node, target, end)
        if end.page in self._env.all_docs and not end.anchor:
            node["reftarget"] = f"/{end.page}"
        else:
            node.replace_self(self._link(node, end.place))

    def _map_myst(self, node: pending_xref, page: str, slug: str) -> None:
        end = self._ask.myst_section(page, slug)
        if not end.moved:
            return
        self._note(node, str(Place(page, slug)), end)
        is_section = end.anchor and self._ask.reaches(*end.place)
        if end.page in self._env.all_docs and not is_section:
            # MyST makes the link, and says so if the section is not there.
            private_api.link_myst_to(node, end.page, end.anchor)
        else:
            node.replace_self(self._link(node, end.place))

    def _map_section_of_file(self, node: pending_xref, place: Place) -> None:
        """nbsphinx spells a section as loosely as MyST does."""
        end = self._ask.myst_section(*place)
        if not end.moved:
            return
        self._note(node, str(place), end)
        if end.page in self._env.all_docs and not self._ask.reaches(*end.place):
            # Sphinx says that the section is not there.
            node["reftarget"] = notebooks.label_of(self._env, end.place)
        else:
            node.replace_self(self._link(node, end.place))

    def _map_label(self, node: pending_xref) -> None:
        label = node["reftarget"]
        if (new := self._new_name_of(label)) is None:
            return
        if kind_of(new.page) is Kind.LABEL:
            self._log.note_legacy(node, label, bare(new.page))
            self._ask.namesakes(bare(new.page))
            node["reftarget"] = bare(new.page)
        elif place := self._ask.place_of(label_name(label)):
            self._log.note_legacy(node, label, str(new))
            node.replace_self(self._link(node, place))

    def _new_name_of(self, label: str) -> Place | None:
        """A live label needs no lookup, since `namesakes` notices when it goes."""
        is_live = label in self._live_labels
        return None if is_live else self._ask.moved_reference(label_name(label))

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
        text = _own_text(node) or nodes.inline("", self._ask.title(*place))
        text["classes"] = ["doc"]
        return self._link_around(text, node, place)

    def _link_around(self, text: nodes.Element, node: pending_xref, place: Place) -> nodes.Element:
        project, document = self._project, self._document(node)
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
