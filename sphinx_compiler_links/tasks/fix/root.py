"""`--root`: a folder of sources or a built site, which says what is live."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Protocol

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.site.folder import ASSET_FOLDERS, walk_files
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.versions import is_built_site, refuse_versions
from sphinx_compiler_links.tasks.fix.hrefs import BuiltRoot
from sphinx_compiler_links.tasks.fix.mend import Mend
from sphinx_compiler_links.tasks.fix.references import SourceRoot


class Root(Protocol):
    @property
    def catalog(self) -> Catalog: ...

    @property
    def resolver(self) -> Resolver: ...

    @property
    def layout(self) -> Layout | None: ...

    def has_file(self, url_path: str) -> bool:
        """Whether this path from the root is that of a file which is no page."""

    def mends(self, real_path: str, content: bytes) -> Iterator[Mend]:
        """For the relative links in a file. One outside the root has none."""


def read_root(folder: str, catalog: Catalog, record: Site | None) -> Root:
    """Raises `InputError`."""
    if not os.path.isdir(folder):
        raise InputError(f"--root {folder} is not a folder", folder)
    if _holds_sources(folder):
        return SourceRoot(folder, catalog, record)
    return BuiltRoot(folder, catalog)


def _holds_sources(folder: str) -> bool:
    def has(*names: str) -> bool:
        return any(os.path.isfile(os.path.join(folder, name)) for name in names)

    if has("conf.py", "index.rst"):
        return True
    if is_built_site(folder):
        return False
    refuse_versions(folder)
    if has("index.md", "index.html"):
        return has("index.md")
    suffixes = [os.path.splitext(file)[1] for file in walk_files(folder, ASSET_FOLDERS)]
    sources, pages = sum(map(suffixes.count, (".rst", ".md", ".ipynb"))), suffixes.count(".html")
    if not sources and not pages:
        raise InputError(f"--root {folder} holds neither Sphinx sources nor HTML pages", folder)
    return sources >= pages
