"""Which pages to write again, since their links would now be others."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.extension.canonical import Canonicals
from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.lookups import Lookups
from sphinx_compiler_links.extension.project import Project
from sphinx_compiler_links.extension.saved import SavedState, digest, forget_pages
from sphinx_compiler_links.extension.toctrees import mapping_of
from sphinx_compiler_links.moves.names import is_external
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.page import parse_page
from sphinx_compiler_links.site.url import SiteUrls, Url

_ON_ENV = "compiler_links_fingerprint"
# Raise it when what is saved of a page comes to mean something else.
_STATE_FORMAT = "4"


class Rebuild(NamedTuple):
    documents: list[str]
    # What still holds of the last build's state, with this build's pages.
    state: SavedState


def note_settings(env: BuildEnvironment, declarations: Declarations) -> bool:
    """Whether they differ from those that the environment's documents were read with."""
    settings, project = declarations.settings, declarations.project
    presets = [f"{site.current_base} {len(site.table)}" for site in settings.presets]
    options = [settings.bases, settings.own_base, settings.canonical_base, settings.warn_legacy]
    options += [project.layout.folders, project.layout.file_suffix, project.layout.link_suffix]
    options += [project.writes_site, settings.not_found]
    before, now = vars(env).get(_ON_ENV), digest([_STATE_FORMAT], presets, map(repr, options))
    vars(env)[_ON_ENV] = now
    return before != now


def snapshot(
    env: BuildEnvironment,
    links: Links,
    canonicals: Canonicals,
    indexed: Site | None,
    hooks: list[str],
) -> SavedState:
    """What this build's pages depend on, but for their lookups. It follows `note_settings`."""
    toctrees = {
        f"{number} {document}": tree
        for document, trees in private_api.toctree_nodes(env).items()
        for number, tree in enumerate(trees)
    }
    moves, places = links.catalog.moves.pairs(), links.catalog.places or {}
    neighbours = private_api.neighbours(env)
    facts = {page: (env.all_docs.get(page), neighbours.get(page)) for page in env.found_docs}
    has_canonicals = canonicals.has_base and links.project.writes_site
    return SavedState(
        fingerprint=digest([vars(env)[_ON_ENV]], hooks),
        inputs=digest(
            moves,
            moves.values(),
            filter(None, map(mapping_of, toctrees.values())),
            sorted(filter(is_external, places.values())),
            sorted(links.project.copied_files),
            [_of_site(indexed)],
        ),
        pages={
            page: digest([repr((own, has_canonicals and canonicals.url(page)))])[:12]
            for page, own in (private_api.viewcode_back_links(env) | facts).items()
        },
        titles={document: title.astext() for document, title in env.titles.items()},
        toctrees={
            key: [f"{target}\n{title or ''}" for title, target in tree["entries"]]
            for key, tree in toctrees.items()
        },
    )


def plan_rebuild(
    app: Sphinx,
    declarations: Declarations,
    links: Links,
    lookups: Lookups,
    saved: SavedState,
    now: SavedState,
) -> Rebuild:
    """`now` is the `snapshot`. Sphinx adds the documents whose sources have changed."""
    env, project, last = app.env, links.project, declarations.previous.site
    has_record = last and last.source == "record" and last.layout == project.layout
    if saved.fingerprint != now.fingerprint or (project.writes_site and not has_record):
        outdated = set(now.pages)
    else:
        links.anchors.recall(saved.anchors)
        changed = {page for page, own in now.pages.items() if saved.pages.get(page) != own}
        outdated = changed | lookups.ask_again(saved, now.pages.keys() - changed)
        if not saved.titles.keys() <= now.titles.keys() or saved.inputs != now.inputs:
            rest = now.pages.keys() - outdated
            outdated |= _with_old_navigation(app, declarations, saved, now, rest)
        if _needs_a_document(saved, now) and outdated.isdisjoint(env.found_docs):
            outdated.add(app.config.root_doc)
    if outdated:
        saved = forget_pages(app, saved, now.pages.keys() - outdated)
    if project.writes_site:
        private_api.outdate_viewcode_pages(app, project.layout, outdated - env.found_docs)
    state = replace(
        saved,
        fingerprint=now.fingerprint,
        inputs=now.inputs,
        pages=now.pages,
        titles=now.titles,
        toctrees=now.toctrees,
    )
    return Rebuild(sorted(outdated & env.found_docs), state)


def _needs_a_document(saved: SavedState, now: SavedState) -> bool:
    """With none to write, Sphinx saves no environment. Before 8.2 it keeps its old inventory."""
    is_inventory_stale = saved.inputs != now.inputs and private_api.SKIPS_IDLE_BUILDS
    return is_inventory_stale or not saved.titles.keys() <= now.titles.keys()


def _with_old_navigation(
    app: Sphinx, declarations: Declarations, saved: SavedState, now: SavedState, pages: set[str]
) -> set[str]:
    """Those of the `pages` whose sidebars or links may show the site as it was before a move.

    Only the HTML tells which pages a theme shows a toctree on: those that link to its entries.
    """
    targets = {page for page, title in saved.titles.items() if now.titles.get(page) != title}
    for key in saved.toctrees.keys() | now.toctrees.keys():
        before, after = (set(state.toctrees.get(key, ())) for state in (saved, now))
        lost = {entry.partition("\n")[0] for entry in before - after}
        has_only_grown = after > before and key.partition(" ")[2] in saved.titles
        if has_only_grown or not lost <= saved.titles.keys():
            return pages
        targets |= lost
    if not targets:
        return set()
    project, base = declarations.project, declarations.settings.own_base
    return set(_linking_to(app, project, base, targets, pages)) if project.writes_site else pages


def _linking_to(
    app: Sphinx, project: Project, base: str, targets: set[str], pages: Collection[str]
) -> Iterator[str]:
    folder, layout, urls = OutputFolder(app.outdir), project.layout, SiteUrls(base or None)

    @cache
    def is_target(link: str, start: Url) -> bool:
        url = Url.parse(link, start)
        path = urls.path_of(url) if url else None
        return path is not None and not targets.isdisjoint(layout.pages_at(path))

    for page in pages:
        parent = urls.at(layout.url(page)[: layout.url(page).rfind("/") + 1])
        links = parse_page(folder.read(layout.file(page)) or b"").links
        paths = {link.partition("#")[0] for link in links} - {""}
        if page in targets or any(is_target(path, parent) for path in paths):
            yield page


def _of_site(site: Site | None) -> str:
    if site is None:
        return ""
    urls = (page.url for page in site.pages.values())
    return digest(site.pages, urls, site.moves, site.moves.values(), site.preset_moves)
