"""The files of a web site: redirect pages, forwarding scripts, old names and the record."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace
from urllib.parse import unquote

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.built_site import finished_site, other_files, remember_stamps
from sphinx_compiler_links.extension.sources import local_labels
from sphinx_compiler_links.extension.templates import render_pages
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.names import HREF, shown, twin
from sphinx_compiler_links.moves.redirects import Plan, Route, plan_redirects
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.publish.aliases import with_aliases
from sphinx_compiler_links.publish.head import set_script
from sphinx_compiler_links.publish.publisher import LookAlikes, Published, Publisher
from sphinx_compiler_links.publish.script import ON_LOST_ANCHOR, table_script
from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.model import Site


@dataclass
class Output:
    """The finished site, with the resolver and the plan that its files follow."""

    site: Site
    resolver: Resolver
    plan: Plan
    # The routes that have a redirect page. A live page's URL is never among them.
    routes: dict[str, Route]
    live_files: set[str]
    published: Published


def write_outputs(build: Build) -> Output:
    """Raises `OSError` if the disk fails."""
    site = finished_site(build)
    files = other_files(build, site)
    resolver = build.catalog.resolver(replace(site.live(), files=files))
    keep_old = not build.declarations.declared.complete
    try:
        plan = plan_redirects(resolver, build.catalog.link_mapper(resolver, site.layout).follow)
    except InputError as error:
        build.findings.append(build.lines.invalid("compiler_links_moves", error.message))
        build.app.statuscode, plan, keep_old = 1, Plan(), True
    _drop_loops_by_url(build, resolver, plan.redirects)
    site.files, site.forwards = _files_named(site, files), list(plan.forwards)
    live_files = {*map(site.layout.file, site.pages), *files}
    routes = _with_free_path(build, resolver, plan.redirects, live_files)
    published = Publisher(build.output, site, build.previous.site, live_files).publish(
        render_pages(build, site, routes),
        build.memory.receipt,
        keep_old=keep_old,
        write_record=build.previous.may_write_record,
    )
    for page, cause in published.refused.items():
        del routes[page]
        message = f"{shown(page)} gets no redirect page: {cause}"
        build.findings.append(at_move(resolver, page, "invalid", message))
    _forward_anchors(build, plan.forwards)
    _add_aliases(build, site, plan)
    build.memory.receipt = published.receipt
    remember_stamps(build, site)
    return Output(site, resolver, plan, routes, live_files, published)


def _drop_loops_by_url(build: Build, resolver: Resolver, redirects: dict[str, Route]) -> None:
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


def _files_named(site: Site, files: frozenset[str]) -> list[str]:
    targets = {
        unquote(new.partition("#")[0].removeprefix(HREF)) for new in set(site.moves.values())
    }
    return [file for file in files if _spellings(file) & targets]


def _spellings(file: str) -> set[str]:
    return {file, *map(file.removesuffix, (".html", "index.html", "/index.html"))}


def _with_free_path(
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


def _forward_anchors(build: Build, forwards: dict[str, Route]) -> None:
    before = build.previous.site.forwards if build.previous.site else []
    for page in {*forwards, *before}:
        file = build.layout.file(page)
        is_live = page in forwards or page in build.anchors
        if is_live and (content := build.output.read(file)) is not None:
            route = forwards.get(page)
            script = table_script(page, route, build.layout, ON_LOST_ANCHOR) if route else ""
            build.output.write(file, set_script(content, script.encode()))


def _add_aliases(build: Build, site: Site, plan: Plan) -> None:
    if not plan.redirects and not build.catalog.moves.labels:
        return
    content = build.output.read(INVENTORY_NAME)
    if content is None or INVENTORY_NAME in build.extra_files:
        return
    labels = build.catalog.label_resolver(local_labels(build.env))
    try:
        updated = with_aliases(
            content, build.output.root + INVENTORY_NAME, site, plan.redirects, labels
        )
    except InputError as error:
        build.findings.append(Finding("invalid", f"{error.message}; build again with -a"))
    else:
        build.output.write(INVENTORY_NAME, updated)
