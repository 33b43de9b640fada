"""Cross-references by an old name: `:doc:`, `:ref:`, `:any:` and MyST links."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.errors import NoUri
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import docname_join
from sphinx.util.nodes import clean_astext, make_refnode

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.intersphinx import OtherProjects
from sphinx_compiler_links.extension.myst import MystTargets
from sphinx_compiler_links.extension.sources import intersphinx_names
from sphinx_compiler_links.moves.names import (
    LABEL,
    Place,
    is_url,
)
from sphinx_compiler_links.moves.resolver import Resolution
from sphinx_compiler_links.publish.script import link_to


def transform(current: Callable[[], Build | None]) -> type[SphinxPostTransform]:
    class LegacyReferences(SphinxPostTransform):
        # MyST resolves its links at 9, and never emits `missing-reference` for them.
        default_priority = 5

        def run(self, **kwargs: Any) -> None:
            if build := current():
                build.memory.note_written(self.env.docname)
                mapper = _References(build)
                for node in list(self.document.findall(pending_xref)):
                    mapper.map(node)

    return LegacyReferences


class _References:
    def __init__(self, build: Build) -> None:
        self._build = build
        self._env = build.env
        self._resolver = build.view.resolver
        self._myst = MystTargets(build)
        self._other_projects = OtherProjects(build)

    def map(self, node: pending_xref) -> None:
        role, domain = node.get("reftype"), node.get("refdomain")
        if "intersphinx" in node or (role == "doc" and self._other_projects.is_named_in(node)):
            self._other_projects.map(node)
        elif role == "doc" and domain == "std":
            self._map_document(node, node["reftarget"])
        elif role in {"ref", "numref"} and domain == "std":
            self._map_label(node)
        elif role == "myst" and domain == "doc":
            self._map_myst(node, node["reftarget"], node.get("reftargetid") or "")
        elif role == "myst":
            self._map_unknown_myst(node)
        elif role == "any":
            self._map_any(node)

    def _map_any(self, node: pending_xref) -> None:
        target = node["reftarget"]
        if self._resolver.resolve(docname_join(self._document(node), target)).moved:
            if not self._is_live_elsewhere(node):
                self._map_document(node, target)
        elif self._new_label(target) and not self._is_live_elsewhere(node):
            self._map_label(node)

    def _map_unknown_myst(self, node: pending_xref) -> None:
        """A link that named no file when it was read: a page, a label or a heading on this page."""
        target, document = node["reftarget"], self._document(node)
        path, _, slug = target.partition("#")
        page = self._myst.page_at(path, document)
        if self._myst.is_source_file(path, page):
            # The file has come back, and MyST would now read the link like this.
            node.attributes.update(refdomain="doc", reftarget=page, reftargetid=slug or None)
            self._map_myst(node, page, slug)
        elif self._myst.resolve(page, slug).moved:
            if not self._is_live_elsewhere(node):
                self._map_myst(node, page, slug)
        elif self._new_label(target):
            if not self._is_live_elsewhere(node):
                self._map_label(node)
        elif self._myst.resolve(document, target).moved and not self._is_live_elsewhere(node):
            self._map_myst(node, document, target)

    def _map_document(self, node: pending_xref, target: str) -> None:
        end = self._resolver.resolve(docname_join(self._document(node), target))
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
        is_document = end.page in self._env.all_docs
        if is_document and (
            not end.anchor or end.anchor not in (self._build.anchors[end.page] or ())
        ):
            # MyST makes the link, and says so if the section is not there.
            node.attributes.update(
                refdomain="doc", reftarget=end.page, reftargetid=end.anchor or None
            )
        else:
            node.replace_self(self._link(node, end.place))

    def _map_label(self, node: pending_xref) -> None:
        if new := self._new_label(node["reftarget"]):
            self._build.note_legacy(node, node["reftarget"], new)
            node["reftarget"] = new

    def _new_label(self, label: str) -> str | None:
        if not self._build.catalog.moves.labels:
            return None
        end = self._build.labels.resolve(LABEL + label.lower())
        return end.page.removeprefix(LABEL) if end.moved else None

    def _is_live_elsewhere(self, node: pending_xref) -> bool:
        """`:any:` and MyST try every kind of target, and a move must not take a live one."""
        target, document = node["reftarget"], self._document(node)
        if docname_join(document, target) in self._env.all_docs:
            return True
        for kind, names in intersphinx_names(self._env).items():
            if kind != "std:doc" and (target in names or target.lower() in names):
                return True
        for domain in self._env.domains.values():
            probe = node.deepcopy()
            try:
                with suppress(NotImplementedError):
                    builder, text = self._build.app.builder, nodes.inline()
                    if domain.resolve_any_xref(self._env, document, builder, target, probe, text):
                        return True
            except NoUri:
                return True
        return False

    def _link(self, node: pending_xref, place: Place) -> nodes.Element:
        """A link to what Sphinx's roles cannot name: a section, a generated page or a URL."""
        build, document = self._build, self._document(node)
        text = nodes.inline(classes=["doc"])
        if node.get("refexplicit"):
            text.extend(node[0].children)
        else:
            text += nodes.Text(self._title(place))
        link: nodes.Element = text
        if place.page in self._env.all_docs:
            with suppress(NoUri):
                link = make_refnode(build.app.builder, document, place.page, place.anchor, text)
        elif is_url(place.page) or build.writes_site:
            url = link_to(place, document, build.layout)
            link = nodes.reference("", "", text, refuri=url, internal=not is_url(url))
        if "reftitle" in node:
            link["reftitle"] = node["reftitle"]
        link.source, link.line = node.source, node.line
        return link

    def _title(self, place: Place) -> str:
        if place.page not in self._env.titles:
            return self._build.layout.address(place) if ":" in place.page else place.page
        heading = (self._build.anchors[place.page] or {}).get(place.anchor)
        return heading or clean_astext(self._env.titles[place.page])

    def _note(self, node: pending_xref, written: str, end: Resolution) -> None:
        self._build.note_legacy(node, written, str(end.place))

    def _document(self, node: pending_xref) -> str:
        # singlehtml and latex resolve one tree that holds many documents.
        return str(node.get("refdoc", self._env.docname))
