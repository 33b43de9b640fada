"""The content of each redirect page, by our template, another tool's, or none."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.compat.peers import template_settings
from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.settings import wrong_type
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.names import Origin
from sphinx_compiler_links.moves.redirects import Plan, Route
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.publish.redirect_page import RedirectPages
from sphinx_compiler_links.publish.template import DollarTemplate, JinjaTemplate, Template
from sphinx_compiler_links.site.model import Site


class Rendered(NamedTuple):
    pages: dict[str, bytes]
    # Of the pages that came from a template.
    checksums: dict[str, int]
    findings: list[Finding]


def render_pages(
    app: Sphinx,
    declarations: Declarations,
    canonical_of: Callable[[str], str | None] | None,
    site: Site,
    resolver: Resolver,
    plan: Plan,
    routes: Mapping[str, Route],
) -> Rendered:
    """A broken template gives way to the built-in page."""
    renderer = RedirectPages(site.pages, site.layout, canonical_of)
    general, for_reredirects, findings = _templates(app, declarations)
    custom: dict[str, bytes] = {}
    broken: set[Template] = set()
    for page, route in routes.items() if general or for_reredirects else ():
        move = resolver.tables[0].pages.get(page)
        is_theirs = move is not None and move.origin is Origin.REREDIRECTS
        template = (for_reredirects if is_theirs else None) or general
        if template is None or template in broken or route.target is None:
            continue
        old = move.written if move and move.written else page
        files = old.replace("\\", "/"), _source_file(app, route.target.page)
        try:
            has_anchor_moves = page in plan.with_anchor_moves
            custom[page] = renderer.render_template(template, page, route, files, has_anchor_moves)
        except InputError as error:
            findings.append(error.finding())
            broken.add(template)
    pages = {
        page: custom[page] if page in custom else renderer.render(page, route)
        for page, route in routes.items()
    }
    return Rendered(pages, {page: zlib.crc32(text) for page, text in custom.items()}, findings)


def _templates(
    app: Sphinx, declarations: Declarations
) -> tuple[Template | None, Template | None, list[Finding]]:
    """The template for all moves, and the one for those of sphinx-reredirects."""
    findings = []

    def load(setting: str, value: object, kind: Callable[[Path], Template]) -> Template | None:
        if value is None or value == "":
            return None
        try:
            if not isinstance(value, str | os.PathLike):
                raise wrong_type(value, "a path")
            return kind(Path(app.srcdir, value))
        except InputError as error:
            findings.append(declarations.conf.about_file(setting, error))
            return None

    if path := declarations.settings.redirect_template:
        ours = load("compiler_links_redirect_template", path, partial(JinjaTemplate, strict=True))
        return ours, None, findings
    general, own = template_settings(app)
    return (
        load(*general, partial(JinjaTemplate, strict=False)),
        load(*own, DollarTemplate),
        findings,
    )


def _source_file(app: Sphinx, page: str) -> str:
    if page not in app.env.found_docs:
        return page
    return os.fspath(app.env.doc2path(page, False)).replace(os.sep, "/")
