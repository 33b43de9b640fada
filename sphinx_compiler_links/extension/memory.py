"""What one output folder remembers of its last build, so that the next redoes only what it must.

It lies beside the doctrees, not on the environment: several builders can share one environment,
and Sphinx saves that before any page is written.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from sphinx_compiler_links import __version__
from sphinx_compiler_links.extension.builders import viewcode_pages
from sphinx_compiler_links.extension.sources import SourceAnchors
from sphinx_compiler_links.files import write_if_changed
from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.publish.publisher import Receipt


def digest(*parts: Iterable[str]) -> str:
    hashed = hashlib.sha256(__version__.encode())
    for part in parts:
        hashed.update("\n".join(part).encode(errors="replace") + b"\0")
    return hashed.hexdigest()


def cache_folder(app: Sphinx) -> Path:
    return Path(app.doctreedir, "compiler-links")


class Memory:
    def __init__(self, app: Sphinx) -> None:
        self._app, self._env = app, app.env
        self._path = cache_folder(app) / f"{digest([app.builder.name, str(app.outdir)])[:16]}.json"
        self._last: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            self._last = dict(json.loads(self._path.read_bytes()))
        self._fingerprint = ""
        self._unwritten: set[str] = set()
        self._legacy: dict[str, dict[Finding, None]] = {}
        self._generated: set[str] = set()
        self._generates = False
        # The time and size of each page's file when it was last read.
        self.stamps: dict[str, list[int]] = self._last.get("stamps", {})
        self.foreign_files: list[str] = self._last.get("foreign_files", [])
        self.receipt = Receipt(*self._last.get("receipt", ()))

    def is_current(self, fingerprint: str, anchors: SourceAnchors) -> bool:
        """Whether the pages on disk were written with these moves, documents and anchors."""
        self._fingerprint = fingerprint
        return self._last.get("fingerprint") == fingerprint and all(
            self._env.all_docs.get(page) == read_at or _digest_of(anchors, page) == ids
            for page, (read_at, ids) in self._last["anchors"].items()
        )

    def forget(self) -> None:
        """Every document is about to be written. If that is cut short, the next build must know."""
        self._last, self.stamps, self.receipt = {}, {}, Receipt()
        self._unwritten = set(self._env.found_docs)
        with suppress(OSError):
            self._path.unlink()

    def note_written(self, document: str) -> None:
        self._unwritten.discard(document)
        self._legacy.setdefault(document, {})

    def note_legacy(self, document: str, finding: Finding) -> None:
        self._legacy.setdefault(document, {})[finding] = None

    def legacy_findings(self) -> list[Finding]:
        """With those of unchanged documents, so that the warnings repeat."""
        by_document = self._legacy_by_document()
        rows = (row for document in sorted(by_document) for row in by_document[document])
        return list(dict.fromkeys(Finding(*row) for row in rows))

    def expect_generated_pages(self) -> None:
        self._generates = True

    def note_generated_page(self, page: str) -> None:
        self._generated.add(page)

    def generated_pages(self) -> set[str]:
        """With no change, Sphinx 7.2 writes none of them, and the last build's still stand."""
        return self._generated if self._generates else set(self._last.get("generated", ()))

    def save(self, anchors: SourceAnchors) -> None:
        if self._unwritten:
            return  # Only some files were built.
        consulted = self._last.get("anchors", {}) | {
            page: [self._env.all_docs.get(page), _digest_of(anchors, page)]
            for page in list(anchors.consulted)
        }
        state = {
            "fingerprint": self._fingerprint,
            "anchors": consulted,
            "legacy": self._legacy_by_document(),
            "generated": sorted(self.generated_pages() - set(viewcode_pages(self._app))),
            "stamps": self.stamps,
            "receipt": self.receipt,
            "foreign_files": self.foreign_files,
        }
        # Without it, the next build only does more work.
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_if_changed(self._path, json.dumps(state, sort_keys=True).encode())

    def _legacy_by_document(self) -> dict[str, list[Any]]:
        fresh = {name: list(map(astuple, found)) for name, found in self._legacy.items()}
        return {name: rows for name, rows in (self._last.get("legacy", {}) | fresh).items() if rows}


def _digest_of(anchors: SourceAnchors, page: str) -> str:
    return digest(sorted(anchors.get(page) or ()))
