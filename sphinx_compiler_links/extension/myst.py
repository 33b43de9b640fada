"""MyST's links, which name a page by its file and a section by its heading's slug."""

from __future__ import annotations

from os.path import basename

from sphinx.util import docname_join

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.moves.names import strip_suffix, with_suffixes
from sphinx_compiler_links.moves.resolver import Resolution


class MystTargets:
    def __init__(self, build: Build) -> None:
        self._env = build.env
        self._view = build.view
        self._resolver = build.view.resolver
        self._suffixes = with_suffixes(build.env.config.source_suffix)

    def page_at(self, path: str, document: str) -> str:
        page = docname_join(document, strip_suffix(path, self._suffixes))
        if not path.endswith("/"):
            return page
        index = f"{page}/index"
        return page if page in self._resolver.pages or self._resolver.resolve(page).moved else index

    def is_source_file(self, path: str, page: str) -> bool:
        is_document = page in self._env.all_docs
        return is_document and basename(path) == basename(self._env.doc2path(page, False))

    def resolve(self, page: str, slug: str) -> Resolution:
        """Moves name a section by its HTML id, so the slug is first turned into that."""
        whole_page = self._resolver.resolve(page)
        if not slug or not (whole_page.moved or self._resolver.has_anchor_moves):
            return whole_page
        anchors = self._view.old_anchors
        slugs = self._env.metadata.get(whole_page.page, {}).get("myst_slugs", {})
        if not whole_page.moved and (slug in slugs or page not in anchors.by_page):
            return whole_page
        anchor = anchors.id_for_slug(page, slug)
        if slug in slugs and anchor not in anchors.on_route(page):
            anchor = slugs[slug][1]
        return self._resolver.resolve(page, anchor)
