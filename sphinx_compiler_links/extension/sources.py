"""What the source documents offer to a reference: their anchors, headings and labels."""

from __future__ import annotations

import pickle
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.site import markup


class SourceAnchors(Mapping[str, Collection[str] | None]):
    """The anchors of each page. A doctree is loaded only if a link needs one of its anchors."""

    def __init__(self, env: BuildEnvironment, pages: Iterable[str]) -> None:
        self._env = env
        self._pages = frozenset(pages)
        # Each id with its heading, for the documents that were asked about.
        self.consulted: dict[str, dict[str, str]] = {}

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
        if page not in self.consulted:
            self.consulted[page] = _anchors(self._doctree(page))
        return self.consulted[page]

    def _doctree(self, page: str) -> nodes.document:
        # Not `env.get_doctree`: Sphinx 7.2 saves its cache with the environment, and would write
        # pages from that stale copy in later builds.
        doctree: nodes.document = pickle.loads(
            Path(self._env.doctreedir, f"{page}.doctree").read_bytes()
        )
        return doctree


def local_labels(env: BuildEnvironment) -> dict[str, tuple[str, str]]:
    """Each label's document and anchor."""
    std = env.domaindata["std"]
    return {name: entry[:2] for name, entry in (*std["labels"].items(), *std["anonlabels"].items())}


def intersphinx_names(env: BuildEnvironment) -> dict[str, Mapping[str, Any]]:
    """By object type, the names that intersphinx resolves with no prefix."""
    disabled = set(getattr(env.config, "intersphinx_disabled_reftypes", ()))
    return {
        kind: names
        for kind, names in getattr(env, "intersphinx_inventory", {}).items()
        if not disabled & {"*", kind, f"{kind.partition(':')[0]}:*"}
    }


def all_labels(env: BuildEnvironment) -> set[str]:
    return {*local_labels(env), *map(str.lower, intersphinx_names(env).get("std:label", ()))}


def _anchors(doctree: nodes.document) -> dict[str, str]:
    anchors = {}
    for node in doctree.findall(nodes.Element):
        is_titled = isinstance(node, nodes.section) and node.children
        for anchor in node["ids"]:
            anchors[anchor] = node[0].astext() if is_titled else ""
        if isinstance(node, nodes.raw) and "html" in node.get("format", "").split():
            content = node.astext().encode(errors="replace")
            for tag in markup.tags(content):
                values = markup.values(content, tag)
                written = values.get("id"), values.get("name") if tag.name == "a" else None
                anchors |= dict.fromkeys(filter(None, written), "")
    return anchors
