"""The files of a web site: redirect pages, forwarding scripts, old names and the record."""

from __future__ import annotations

from dataclasses import dataclass, replace
from urllib.parse import unquote

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.built_site import finished_site, other_files, remember_stamps
from sphinx_compiler_links.extension.obstacles import at_move, drop_loops_by_url, with_free_path
from sphinx_compiler_links.extension.sources import local_labels
from sphinx_compiler_links.extension.templates import render_pages
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.names import HREF, shown
from sphinx_compiler_links.moves.redirects import Plan, Route, plan_redirects
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.publish.aliases import with_aliases
from sphinx_compiler_links.publish.head import set_script
from sphinx_compiler_links.publish.publisher import Published, Publisher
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
    drop_loops_by_url(build, resolver, plan.redirects)
    site.files, site.forwards = _files_named(site, files), list(plan.forwards)
    live_files = {*map(site.layout.file, site.pages), *files}
    routes = with_free_path(build, resolver, plan.redirects, live_files)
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


def _files_named(site: Site, files: frozenset[str]) -> list[str]:
    targets = {
        unquote(new.partition("#")[0].removeprefix(HREF)) for new in set(site.moves.values())
    }
    return [file for file in files if _spellings(file) & targets]


def _spellings(file: str) -> set[str]:
    return {file, *map(file.removesuffix, (".html", "index.html", "/index.html"))}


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
