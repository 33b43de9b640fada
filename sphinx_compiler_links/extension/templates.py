"""Which template a redirect page takes, of ours and the other tools'."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.peers import REREDIRECTS
from sphinx_compiler_links.extension.settings import wrong_type
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.redirects import Route
from sphinx_compiler_links.publish.redirect_page import RedirectPages
from sphinx_compiler_links.publish.template import DollarTemplate, JinjaTemplate, Template
from sphinx_compiler_links.site.model import Site


def render_pages(build: Build, site: Site, routes: dict[str, Route]) -> dict[str, bytes]:
    """The content of each redirect page. A broken template gives way to the built-in page."""
    canonical = build.canonicals.url if build.canonicals.has_base else None
    pages = RedirectPages(site.pages, site.layout, canonical)
    general, for_reredirects = _templates(build)
    rendered: dict[str, bytes] = {}
    broken: set[Template] = set()
    for page, route in routes.items() if general or for_reredirects else ():
        move = build.catalog.moves.pages.pages.get(page)
        is_theirs = move in build.declarations.from_reredirects
        template = (for_reredirects if is_theirs else None) or general
        if template is None or template in broken or route.target is None:
            continue
        old = move.written if move and move.written else page
        try:
            files = old.replace("\\", "/"), _source_file(build, route.target.page)
            rendered[page] = pages.render_template(template, page, route, files)
            site.checksums[page] = zlib.crc32(rendered[page])
        except InputError as error:
            build.findings.append(error.finding())
            broken.add(template)
    return {
        page: rendered[page] if page in rendered else pages.render(page, route)
        for page, route in routes.items()
    }


def _templates(build: Build) -> tuple[Template | None, Template | None]:
    if path := build.settings.redirect_template:
        strict = partial(JinjaTemplate, strict=True)
        return _load(build, "compiler_links_redirect_template", path, strict), None
    config = build.app.config
    lenient = partial(JinjaTemplate, strict=False)
    general = _load(build, "rediraffe_template", config.rediraffe_template, lenient)
    if REREDIRECTS not in build.app.extensions:
        return general, None
    setting = "redirect_html_template_file"
    return general, _load(build, setting, config[setting], DollarTemplate)


def _load(
    build: Build, setting: str, value: object, kind: Callable[[Path], Template]
) -> Template | None:
    if value is None or value == "":
        return None
    try:
        if not isinstance(value, str | os.PathLike):
            raise wrong_type(value, "a path")
        return kind(Path(build.app.srcdir, value))
    except InputError as error:
        build.findings.append(build.lines.about_file(setting, error))
        return None


def _source_file(build: Build, page: str) -> str:
    if page not in build.env.found_docs:
        return page
    return os.fspath(build.env.doc2path(page, False)).replace(os.sep, "/")
