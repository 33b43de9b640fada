"""The third stage: redirect pages, copies, forwarding scripts, old names and the site record."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.assets import read_assets
from sphinx_compiler_links.extension.canonical import Canonicals
from sphinx_compiler_links.extension.compat.private_api import local_labels
from sphinx_compiler_links.extension.declare import MOVES_SETTING, Declarations
from sphinx_compiler_links.extension.finished import Finished
from sphinx_compiler_links.extension.legacy_layouts import (
    LegacyPlan,
    no_legacy_page,
    plan_legacy_pages,
)
from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.objects import Defined, foreign_types
from sphinx_compiler_links.extension.templates import render_pages
from sphinx_compiler_links.files import Text
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.audit import rejected_files
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.copies import file_moves
from sphinx_compiler_links.moves.layout import (
    FILE_FOLDERS,
    Layout,
    docnames,
    files_named,
    folder_of,
)
from sphinx_compiler_links.moves.names import Move, Origin, Place, is_external, shown
from sphinx_compiler_links.moves.old_names import OldAnchors
from sphinx_compiler_links.moves.redirects import Plan, Route, plan_redirects
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.shared import is_shared_page
from sphinx_compiler_links.moves.table import MoveSet, Table
from sphinx_compiler_links.publish import script
from sphinx_compiler_links.publish.aliases import with_aliases
from sphinx_compiler_links.publish.file_names import unusable_files
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.publish.head import set_script
from sphinx_compiler_links.publish.publisher import LookAlikes, Published, Publisher, Receipt
from sphinx_compiler_links.publish.redirect_page import RedirectPages
from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.links import LinkMapper
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import files_moved_to, moves_of_pages
from sphinx_compiler_links.site.url import Url


class Output(NamedTuple):
    """The finished site, with the resolver and the plan that its files follow."""

    site: Site
    resolver: Resolver
    plan: Plan
    # The page moves that the user wrote, and those that follow from them.
    declared: Table
    # The routes that have a redirect page of ours. A live page's URL is never among them.
    routes: dict[str, Route]
    # By file, those at the URLs of a legacy layout.
    legacy_routes: dict[str, Route]
    own_redirects: Collection[str]
    live_files: set[str]
    # Those of them that belong to a site in a subfolder.
    other_sites: set[str]
    published: Published
    # False if the old names are past the limit, and so none has a page.
    is_planned: bool
    findings: list[Finding]


def publish(
    app: Sphinx,
    folder: OutputFolder,
    declarations: Declarations,
    links: Links,
    canonicals: Canonicals,
    finished: Finished,
    receipt: Receipt,
) -> Output:
    """`receipt` is the last build's. Raises `OSError` if the disk fails."""
    previous, own = declarations.previous, finished.redirects
    assets = read_assets(app, folder, links, finished, previous.site)
    finished = finished._replace(files=assets.live)
    declared, served = _declared_and_served(links, finished, declarations.settings.own_base)
    as_declared = _with_moves(links.catalog, declared)
    catalog = _with_moves(as_declared, served.over(declared))
    site = _site(app, catalog, links, finished)
    has_legacy = site.layout.other().builder in declarations.settings.legacy_layouts
    live = replace(site.live(), files=finished.files, has_both_layouts=has_legacy)
    resolver = catalog.resolver(live)
    findings, is_planned = [], True
    try:
        plan, site.copies = _pages_and_copies(catalog, resolver, site.layout)
    except InputError as error:
        findings.append(declarations.conf.invalid(MOVES_SETTING, error.message))
        plan, is_planned = Plan(), False
    left = _leave_own_redirects(plan, own, resolver)
    findings += _drop_loops_by_url(plan, resolver, site.layout, declarations.settings.own_base)
    site.forwards = list(plan.forwards)
    live_files = {*map(site.layout.file, (*site.pages, *own)), *finished.files}
    live_files |= finished.other_sites
    routes, in_the_way = _with_free_path(
        plan, resolver, site.layout, folder, live_files, finished.other_sites
    )
    findings += _drop_unusable_copies(site, resolver, folder, live_files)
    canonical_of = partial(_canonical_of, canonicals, finished) if canonicals.has_base else None
    rendered = render_pages(app, declarations, canonical_of, site, resolver, plan, routes)
    legacy = LegacyPlan({}, {}, {})
    if has_legacy:
        documents = {page: route for page, route in left.items() if page in app.env.found_docs}
        taken = {*live_files, *map(site.layout.file, routes), *site.copies}
        legacy = plan_legacy_pages(site, plan, documents, taken, folder.root)
    site.legacy_pages = legacy.pages
    by_file = replace(site, layout=site.layout.with_files(legacy.routes))
    at_legacy = render_pages(
        app, declarations, canonical_of, by_file, resolver, plan, legacy.routes
    )
    all_routes = chain(routes.values(), legacy.routes.values(), plan.forwards.values())
    shared = RedirectPages(site.pages, site.layout, canonical_of).render_shared(all_routes)
    rendered.pages.update(shared)
    site.checksums = rendered.checksums | at_legacy.checksums
    # First, since a copy may be one of the inventory.
    if INVENTORY_NAME not in links.project.extra_files:
        findings += _add_aliases(folder, site, plan, catalog, resolver)
    published = Publisher(folder, site, previous.site, live_files, assets.leftovers).publish(
        rendered.pages,
        at_legacy.pages,
        receipt,
        lambda page: is_shared_page(page) or resolver.resolve(page).moved,
        keep_old=not (declarations.complete and is_planned),
        write_record=previous.may_write_record,
    )
    findings += [*in_the_way, *(rendered.findings or at_legacy.findings)]
    for old, cause in (legacy.refused | published.refused).items():
        if legacy.routes.pop(old, None) or old in legacy.refused:
            findings.append(no_legacy_page(declarations.conf, old, cause))
        else:
            is_page = routes.pop(old, None) or old in shared
            message = f"{shown(old)} gets no {'redirect page' if is_page else 'copy'}"
            findings.append(at_move(resolver, old, "invalid", f"{message}: {cause}"))
    site.assets = [*(site.assets or ()), *site.copies]
    stale = [page for page in (previous.site or site).forwards if page in links.anchors]
    _forward_anchors(folder, site.layout, {**dict.fromkeys(stale), **plan.forwards}, own)
    return Output(
        site,
        resolver,
        plan,
        as_declared.page_moves.table,
        routes,
        legacy.routes,
        own,
        live_files,
        finished.other_sites,
        published,
        is_planned,
        findings,
    )


def at_move(resolver: Resolver, page: str, code: str, message: str) -> Finding:
    step = resolver.page_step(page)
    return step.move.finding(code, message) if step else Finding(code, message)


def _pages_and_copies(
    catalog: Catalog, resolver: Resolver, layout: Layout
) -> tuple[Plan, dict[str, str]]:
    """Raises `InputError` past the limit."""
    if catalog.page_moves.refusal:
        raise catalog.page_moves.refusal
    plan = plan_redirects(resolver, LinkMapper(catalog, resolver, layout).follow)
    copies = file_moves(resolver)
    for old in copies:
        # A pasted address also stands for a folder of that name.
        for page in docnames(old, folders=True):
            plan.redirects.pop(page, None)
    if in_folders := [page for page in plan.redirects if page.startswith(FILE_FOLDERS)]:
        # The audit warns of these, and a page would not answer at the file's URL.
        rejected = dict(rejected_files(catalog.page_moves.table, resolver, layout.file_suffix))
        anchored = {Place.of(move.old).page for move in rejected if "#" in move.old}
        for page in in_folders:
            step = resolver.page_step(page)
            if step.move in rejected if step else page in anchored:
                del plan.redirects[page]
    return plan, copies


def _with_moves(catalog: Catalog, moves: MoveSet) -> Catalog:
    """A catalog remembers what it has worked out, so the same one is best."""
    return catalog if moves is catalog.moves else replace(catalog, moves=moves)


def _canonical_of(canonicals: Canonicals, finished: Finished, page: str) -> str | None:
    return finished.chosen_links.get(page, canonicals.url(page))


def _declared_and_served(links: Links, finished: Finished, base: str) -> tuple[MoveSet, MoveSet]:
    """The user's moves, and those of the project's own redirect pages, which visitors get."""
    layout, names = links.project.layout, {*finished.pages, *finished.redirects}

    def exists(name: str) -> bool:
        return name in names or not finished.files.isdisjoint(files_named(name))

    served = moves_of_pages(finished.redirects, layout, names, base, exists)
    moves = links.catalog.moves
    if files := finished.redirect_files:
        by_file = replace(layout, verbatim=frozenset(files))
        ends = moves_of_pages(files, by_file, names, base, exists)
        moves = MoveSet(_past_files(move, ends, names) for move in moves.moves())
    return moves, MoveSet.of(served, Origin.SITE)


def _site(app: Sphinx, catalog: Catalog, links: Links, finished: Finished) -> Site:
    pages, places = finished.pages, catalog.places or {}
    foreign = {name: url for name, url in places.items() if is_external(url)}
    objects, types = (links.defined or Defined(app.env)).objects
    site = Site(
        pages=pages,
        layout=links.project.layout,
        bases=catalog.bases,
        labels={
            name: str(Place(*at)) for name, at in local_labels(app.env).items() if at[0] in pages
        },
        objects=objects,
        object_types=foreign_types(app.env, foreign) | types,
        foreign_places=foreign,
        moves=catalog.moves.pairs(),
        derived_moves={move.old: move.new for move in catalog.page_moves.derived.values()},
        assets=[f for f in finished.files if f[0] != "." or f in links.project.extra_files],
        redirects=list(finished.redirects),
    )
    for table in reversed(catalog.preset_tables(pages)):
        site.preset_moves |= {move.old: move.new for move in table.moves()}
    site.files = list(files_moved_to(site, finished.files.__contains__))
    return site


def _past_files(move: Move, ends: Mapping[str, str], pages: Container[str]) -> Move:
    """A move to a redirect page that has no docname becomes one to where that leads."""
    page, anchor = Place.of(move.new)
    end = None if page in pages else next(filter(None, map(ends.get, files_named(page))), None)
    if end is None:
        return move
    return move._replace(new=str(Place(Place.of(end).page, anchor)) if anchor else end)


def _leave_own_redirects(plan: Plan, own: Collection[str], resolver: Resolver) -> dict[str, Route]:
    """Such a page stays. It gets our script only if an anchor move lies on its way."""
    anchors = OldAnchors(resolver, own) if own else None
    routes = {page: plan.redirects.pop(page) for page in own if page in plan.redirects}
    for page, route in routes.items():
        if anchors and (page in anchors.by_page or anchors.on_route(page)):
            plan.forwards[page] = route._replace(target=None)
    return routes


def _drop_loops_by_url(plan: Plan, resolver: Resolver, layout: Layout, base: str) -> list[Finding]:
    """A target under our own base is followed too, so one that is still an old page never ends."""

    def is_old_page(target: str) -> bool:
        url = Url.parse(target) if target.startswith(base) else None
        path = url.below(Url.of(base)) if url else None
        pages = () if path is None else layout.pages_at(path)
        return any(page in plan.redirects for page in pages) and resolver.resolve_any(pages).moved

    routes = plan.redirects.items() if base else ()
    looping = {old: r.target.page for old, r in routes if r.target and is_old_page(r.target.page)}
    findings = []
    for page, url in looping.items():
        del plan.redirects[page]
        message = f"these moves form a loop: {page} -> {url}, which is an old page of this site"
        findings.append(at_move(resolver, page, "cycle", message))
    return findings


def _with_free_path(
    plan: Plan,
    resolver: Resolver,
    layout: Layout,
    folder: OutputFolder,
    live_files: set[str],
    other_sites: Container[str],
) -> tuple[dict[str, Route], list[Finding]]:
    """Leaves out each old page whose file is a live one's, or another old page's."""
    look_alikes, routes, findings = LookAlikes(folder, live_files), {}, []
    files = list(map(layout.file, plan.redirects))
    unusable = unusable_files(folder.root, files, live_files)
    for file, (page, route) in zip(files, plan.redirects.items(), strict=True):
        if file in unusable and file not in live_files:
            findings += _without_file(resolver, page, unusable[file])
        elif file in live_files or look_alikes.hits_live_file(file):
            findings += _shadowed_by_file(resolver, page, file, file in other_sites)
        elif layout.folders and (other := folder_of(page)) and other in plan.redirects:
            if plan.redirects[other].target != route.target:
                message = f"{shown(page)} and {shown(other)} are one URL, but move apart"
                findings.append(at_move(resolver, page, "conflict", message))
        else:
            routes[page] = route
    return routes, findings


def _drop_unusable_copies(
    site: Site, resolver: Resolver, folder: OutputFolder, live_files: set[str]
) -> list[Finding]:
    findings, unusable = [], unusable_files(folder.root, site.copies, live_files)
    for old in [old for old in site.copies if old in unusable or old in live_files]:
        del site.copies[old]
        if old in live_files:
            findings += _shadowed_by_file(resolver, old, old, is_other_sites=True)
        else:
            message = f"{shown(old)} gets no copy: {unusable[old]}"
            findings.append(at_move(resolver, old, "invalid", message))
    return findings


def _without_file(resolver: Resolver, page: str, cause: str) -> list[Finding]:
    step = resolver.page_step(page)
    if step and step.move.origin is Origin.PRESET:
        return []
    message = f"{shown(page)} gets no redirect page: {cause}; build on another, or delete the move"
    return [at_move(resolver, page, "invalid", message)]


def _shadowed_by_file(
    resolver: Resolver, page: str, file: str, is_other_sites: bool
) -> list[Finding]:
    """The audit knows pages only, so it cannot see another kind of file at the old path."""
    step, live = resolver.page_step(page), resolver.live
    if not (step and step.move.is_declared and live) or "*" in step.move.old:
        return []
    if not (file in live.files or is_other_sites) or live.page_named(page):
        return []
    writer = "another site in this folder has" if is_other_sites else "this build also writes"
    message = f"{writer} {shown(file)}, which is kept; delete it, or delete the move"
    return [step.move.finding("shadowed", message)]


def _forward_anchors(
    folder: OutputFolder, layout: Layout, routes: Mapping[str, Route | None], own: Container[str]
) -> None:
    """A page with no route loses our script."""
    for page, route in routes.items():
        if (content := folder.read(layout.file(page))) is not None:
            start = script.BEFORE_ANOTHER if page in own else script.ON_LOST_ANCHOR
            code = script.table_script(page, route, layout, start) if route else ""
            text = Text.of(content)
            folder.write(layout.file(page), text.stored(set_script(text.content, code.encode())))


def _add_aliases(
    folder: OutputFolder, site: Site, plan: Plan, catalog: Catalog, resolver: Resolver
) -> Iterator[Finding]:
    references, file = catalog.references, folder.root + INVENTORY_NAME
    content = folder.read(INVENTORY_NAME) if plan.redirects or references.old_names else None
    if content is None:
        return
    try:
        updated = with_aliases(content, file, site, plan.redirects, references, resolver)
    except InputError as error:
        yield Finding("invalid", f"{error.message}; build again with -a")
    else:
        folder.write(INVENTORY_NAME, updated)
