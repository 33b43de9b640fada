"""References into another project's docs, by a name that a preset knows to be old."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sphinx.addnodes import pending_xref

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.moves.resolver import Live, Resolver


class OtherProjects:
    def __init__(self, build: Build) -> None:
        self._build = build
        self._inventories: Mapping[str, Mapping[str, Any]] = getattr(
            build.env, "intersphinx_named_inventory", {}
        )
        self._resolvers: dict[str, Resolver] = {}

    def is_named_in(self, node: pending_xref) -> bool:
        project, colon, _ = node["reftarget"].partition(":")
        return bool(colon) and project in self._inventories

    def map(self, node: pending_xref) -> None:
        """`:external+torch:doc:`, `:external:doc:`, or `:doc:` with a prefix."""
        if node.get("reftype") != "doc":
            return
        if "intersphinx" in node:
            prefix, page = "", node["reftarget"]
            projects = [node["inventory"]] if node.get("inventory") else sorted(self._inventories)
        else:
            project, _, page = node["reftarget"].partition(":")
            prefix, projects = f"{project}:", [project]
        if any(page in self._documents(project) for project in projects):
            return
        for project in projects:
            end = self._resolver(project).resolve(page)
            if end.moved:
                self._build.note_legacy(node, prefix + page, prefix + end.page)
                node["reftarget"] = prefix + end.page
                return

    def _documents(self, project: str) -> Mapping[str, Any]:
        documents: Mapping[str, Any] = self._inventories.get(project, {}).get("std:doc", {})
        return documents

    def _resolver(self, project: str) -> Resolver:
        if project not in self._resolvers:
            documents = self._documents(project)
            # By now, intersphinx has made each value `(name, (base, locations))`.
            entry = self._build.env.config.intersphinx_mapping.get(project)
            bases = [f"{entry[1][0].rstrip('/')}/"] if entry else []
            presets = self._build.catalog.presets
            tables = [site.table for site in presets if site.owns(bases, documents)]
            self._resolvers[project] = Resolver(tables, Live(dict.fromkeys(documents)))
        return self._resolvers[project]
