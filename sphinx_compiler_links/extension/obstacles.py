"""Old pages that the moves call for, but that this build cannot give a redirect page."""

from __future__ import annotations

from collections.abc import Container

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.names import shown, twin
from sphinx_compiler_links.moves.redirects import Route
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.publish.publisher import LookAlikes


def drop_loops_by_url(build: Build, resolver: Resolver, redirects: dict[str, Route]) -> None:
    """A target under our own base is followed too, so one that is still an old page never ends."""
    base = build.settings.own_base
    looping = {
        page: route.target.page
        for page, route in (redirects.items() if base else ())
        if route.target and route.target.page.startswith(base)
        if _is_old_page(route.target.page.removeprefix(base), build, resolver, redirects)
    }
    for page, url in looping.items():
        del redirects[page]
        message = f"these moves form a loop: {page} -> {url}, which is an old page of this site"
        build.findings.append(at_move(resolver, page, "cycle", message))


def _is_old_page(url: str, build: Build, resolver: Resolver, old_pages: Container[str]) -> bool:
    pages = build.layout.pages_at(url.partition("?")[0])
    return any(page in old_pages for page in pages) and resolver.resolve_any(pages).moved


def with_free_path(
    build: Build, resolver: Resolver, redirects: dict[str, Route], live_files: set[str]
) -> dict[str, Route]:
    """Leaves out each old page whose file is a live one's, or under `dirhtml` its twin's."""
    layout, look_alikes = build.layout, LookAlikes(build.output, live_files)
    routes = {}
    for page, route in redirects.items():
        file = layout.file(page)
        if file in live_files or look_alikes.hits_live_file(file):
            build.findings += _shadowed_by_file(resolver, page, file)
            continue
        if layout.folders and page.endswith("/index") and twin(page) in redirects:
            if redirects[twin(page)].target != route.target:
                message = f"{shown(page)} and {shown(twin(page))} are one URL, but move apart"
                build.findings.append(at_move(resolver, page, "conflict", message))
            continue
        routes[page] = route
    return routes


def _shadowed_by_file(resolver: Resolver, page: str, file: str) -> list[Finding]:
    """The audit knows pages only, so it cannot see another kind of file at the old path."""
    step, live = resolver.page_step(page), resolver.live
    if not (step and step.move.written and live) or "*" in step.move.old:
        return []
    if file not in live.files or twin(page) in live.pages:
        return []
    message = f"this build also writes {shown(file)}, which is kept; delete it, or delete the move"
    return [step.move.finding("shadowed", message)]


def at_move(resolver: Resolver, page: str, code: str, message: str) -> Finding:
    step = resolver.page_step(page)
    return step.move.finding(code, message) if step else Finding(code, message)
