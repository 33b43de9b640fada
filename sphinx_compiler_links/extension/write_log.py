"""What happens while Sphinx writes the pages. Its events return nothing, so they add to this."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

from docutils import nodes
from docutils.utils import get_source_line
from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.extension.saved import SavedState
from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.names import shown


class WriteLog:
    """The links, pages and findings that come up while Sphinx writes.

    `due` are the documents that must be written for the folder to be up to date.
    """

    def __init__(self, env: BuildEnvironment, due: Iterable[str], *, warns_legacy: bool) -> None:
        self._env = env
        self._warns_legacy = warns_legacy
        self._legacy: dict[str, dict[Finding, None]] = {}
        self._generated: set[str] | None = None
        self.unwritten = set(due)
        self.mapped_links = 0

    def note_written(self) -> None:
        self.unwritten.discard(self._env.docname)
        self._legacy.setdefault(self._env.docname, {})

    def note_legacy(self, node: nodes.Node, old: str, new: str) -> None:
        """Count a mapped link, and keep a warning for it if those are wanted."""
        self.mapped_links += 1
        if self._warns_legacy:
            source, line = get_source_line(node)
            message = f"{shown(old)} is a legacy name; it is now at {shown(new)}"
            file = os.path.abspath(source) if source else None
            self.note(Finding("legacy", message, file, line, old, new))

    def note(self, finding: Finding) -> None:
        """Keep a warning with the document, so that it repeats until that is written again."""
        self._legacy.setdefault(self._env.docname, {})[finding] = None

    def note_generated(self, *pages: str) -> None:
        """With no page, it only says that this build writes the pages that have no source."""
        self._generated = self._generated or set()
        self._generated.update(pages)

    def generated_pages(self, saved: SavedState) -> set[str]:
        """With no change, Sphinx 7.2 writes none of them, and the last build's still stand."""
        return set(saved.generated) if self._generated is None else self._generated

    def legacy_rows(self, saved: SavedState) -> dict[str, list[Any]]:
        """The findings of each document as tuples, with those of the unchanged documents."""
        fresh = {name: list(map(astuple, found)) for name, found in self._legacy.items()}
        return {name: rows for name, rows in sorted((saved.legacy | fresh).items()) if rows}
