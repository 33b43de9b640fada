"""`compiler_links_not_found`: the project's own 404 page or one in its theme, with our script."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError
from sphinx.util import logging

from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.finished import Finished
from sphinx_compiler_links.extension.project import Project
from sphinx_compiler_links.extension.publish import Output
from sphinx_compiler_links.extension.saved import cache_folder
from sphinx_compiler_links.extension.settings import Settings
from sphinx_compiler_links.files import Text
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.publish import not_found
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.publish.head import is_sphinx_page, set_canonical
from sphinx_compiler_links.publish.not_found import FILE, TABLE, TITLE, CoveredSite
from sphinx_compiler_links.publish.not_found_table import PAGE
from sphinx_compiler_links.publish.servers.rules import base_path
from sphinx_compiler_links.site.content import summarize
from sphinx_compiler_links.site.redirect import is_our_page

SETTING = "compiler_links_not_found"

logger = logging.getLogger(__name__)


def hide_document(env: BuildEnvironment) -> None:
    """A 404 document needs no toctree, and is no search result."""
    if PAGE in env.found_docs:
        env.metadata[PAGE].update(orphan=True, nosearch=True)


def adjust_own_page(app: Sphinx, layout: Layout, context: dict[str, Any]) -> None:
    """For a page of the project's. Ours is rendered when sphinx-sitemap has finished."""
    if "sitemap_excludes" in app.config:
        app.config.sitemap_excludes = [*app.config.sitemap_excludes, layout.url(PAGE)]
    pathto = context["pathto"]
    # Under `dirhtml`, sphinx-notfound-page links to the home page with a bare `#`.
    if layout.folders and pathto("index") == "#":
        context["pathto"] = lambda name, *rest, **more: (
            "../" if name == "index" else pathto(name, *rest, **more)
        )


class NotFoundPage(NamedTuple):
    """The 404 page that is due.

    Settled before the site record is written, and written once the moves are known.
    """

    # None if no page of ours is due.
    themed: bytes | None
    findings: list[Finding]

    def added_to(self, finished: Finished, layout: Layout) -> Finished:
        if self.themed is None:
            return finished
        if layout.file(PAGE) != FILE:
            return finished._replace(files=finished.files | {FILE, TABLE})
        summary = summarize(self.themed, layout.url(PAGE))
        pages = dict(sorted({PAGE: summary, **finished.pages}.items()))
        return finished._replace(pages=pages, files=finished.files | {TABLE})

    def write(
        self, app: Sphinx, folder: OutputFolder, declarations: Declarations, output: Output
    ) -> list[Finding]:
        if self.themed is None:
            return self.findings
        site = output.site
        titles = {name: page.title for name, page in site.pages.items()}
        covered = CoveredSite([""], site.layout, titles, output.resolver)
        own = site.layout.file(PAGE)
        try:
            files = not_found.site_files(_root(app, declarations.settings), covered, self.themed)
            if own != FILE and PAGE in site.pages and own not in (site.assets or ()):
                text = Text.of(self.themed)
                files[own] = text.stored(set_canonical(text.content, None))
            for file, content in files.items():
                folder.write(file, content, whole=True)
        except InputError as error:
            return [*self.findings, declarations.conf.invalid(SETTING, error.message)]
        return self.findings


def prepare_page(
    app: Sphinx,
    folder: OutputFolder,
    declarations: Declarations,
    project: Project,
    finished: Finished,
) -> NotFoundPage:
    """If none is due, it takes away what an earlier build wrote."""
    layout = project.layout
    own = folder.read(layout.file(PAGE)) if PAGE in finished.pages else None
    if declarations.settings.not_found:
        if file := _in_the_way(app, folder, layout, finished, own):
            remark = "compiler-links: %s is the project's own and is kept, so %s does nothing"
            logger.info(remark, file, SETTING)
        elif own and not_found.can_take_script(own):
            return NotFoundPage(own, [])
        else:
            return _in_theme(app, declarations, layout)
    live = {*project.extra_files, layout.file(PAGE) if own else ""}
    for file in (FILE, TABLE):
        if file not in live and not_found.is_site_file(file, folder.read(file) or b""):
            folder.remove(file)
    return NotFoundPage(None, [])


def _in_the_way(
    app: Sphinx, folder: OutputFolder, layout: Layout, finished: Finished, own: bytes | None
) -> str | None:
    """A file that has one of our names, and that we must not change."""
    table, content = folder.read(TABLE), folder.read(FILE)
    if TABLE in finished.files or (table and not not_found.is_site_file(TABLE, table)):
        return TABLE
    if FILE in finished.files or FILE in map(layout.file, finished.redirects):
        return FILE
    if own is not None and layout.file(PAGE) == FILE:
        is_free = PAGE not in app.config.html_additional_pages and not_found.can_take_script(own)
    elif content is None or not_found.is_site_file(FILE, content):
        is_free = True
    else:  # What is left of a deleted document or move may go.
        is_left = is_sphinx_page(content) or is_our_page(content)
        is_free = is_left and not not_found.is_top_file(FILE, content)
    return None if is_free else FILE


def _in_theme(app: Sphinx, declarations: Declarations, layout: Layout) -> NotFoundPage:
    way_up = "../" * layout.url(PAGE).count("/")
    body = not_found.default_text(way_up + layout.url(app.config.root_doc))
    try:
        file = cache_folder(app) / f"{os.getpid()}-{FILE}"
        context = {"title": TITLE, "body": body, "metatags": ""}
        return NotFoundPage(private_api.render_page(app, PAGE, context, file), [])
    except SphinxError as error:
        cause = f"the page is plain, since the theme or an extension failed on it: {error}"
        plain = not_found.plain_page(layout.url(app.config.root_doc))
        return NotFoundPage(plain, [declarations.conf.invalid(SETTING, cause)])


def _root(app: Sphinx, settings: Settings) -> str:
    """The path that the site is served at. Raises `InputError`."""
    known = (
        private_api.chosen_notfound_prefix(app.config)
        or settings.own_base
        or os.environ.get("READTHEDOCS_CANONICAL_URL")
        or settings.canonical_base
        or (app.config.html_baseurl if str(app.config.html_baseurl).startswith("/") else "")
    )
    if not known:
        remark = "compiler-links: with no html_baseurl, %s works only if the site is served at /"
        logger.info(remark, FILE)
    return base_path(known)
