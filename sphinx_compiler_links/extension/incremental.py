"""Which documents to read and to write again, since what their links depend on has changed."""

from __future__ import annotations

from typing import Any

from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.inventories import Inventories
from sphinx_compiler_links.extension.link import Links, SourceAnchors
from sphinx_compiler_links.extension.saved import SavedState, digest
from sphinx_compiler_links.site.model import Site

_ON_ENV = "compiler_links_fingerprint"
# Raise it when what is saved of a page comes to mean something else.
_STATE_FORMAT = "3"


def note_moves(
    env: BuildEnvironment, declarations: Declarations, links: Links, inventories: Inventories
) -> bool:
    """Whether they differ from those that the environment's toctrees were mapped with."""
    settings, project, moves = declarations.settings, links.project, links.catalog.moves.pairs()
    moves |= {
        old: move.new for old, move in links.catalog.page_moves.derived.items() if "#" not in old
    }
    presets = [f"{site.current_base} {len(site.table)}" for site in settings.presets]
    options = [settings.bases, settings.own_base, settings.warn_legacy, project.writes_site]
    options += [project.layout.folders, project.layout.file_suffix, project.layout.link_suffix]
    options += [inventories.fingerprint, settings.not_found]
    names = sorted([*env.found_docs, *project.copied_files])
    before, now = (
        vars(env).get(_ON_ENV),
        digest(moves, moves.values(), presets, map(repr, options), names),
    )
    vars(env)[_ON_ENV] = now
    return before != now


def fingerprint_of(env: BuildEnvironment, links: Links, indexed: Site | None) -> str:
    """Of all that the written pages depend on, but for anchors. It follows `note_moves`."""
    places = links.references.places
    return digest(
        [_STATE_FORMAT, vars(env)[_ON_ENV], _of_site(indexed)],
        sorted(links.anchors),
        sorted(map(" ".join, places.items())),
    )


def is_current(env: BuildEnvironment, saved: SavedState, fingerprint: str, links: Links) -> bool:
    """Whether the pages on disk were written with these moves, documents and anchors."""
    return saved.fingerprint == fingerprint and all(
        env.all_docs.get(page) == read_at or _of_anchors(links.anchors, page) == ids
        for page, (read_at, ids) in saved.anchors.items()
    )


def anchors_relied_on(env: BuildEnvironment, anchors: SourceAnchors) -> dict[str, list[Any]]:
    """For `SavedState.anchors`."""
    pages = list(anchors.consulted)
    return {page: [env.all_docs.get(page), _of_anchors(anchors, page)] for page in pages}


def _of_anchors(anchors: SourceAnchors, page: str) -> str:
    return digest(sorted(anchors.get(page) or ()))


def _of_site(site: Site | None) -> str:
    if site is None:
        return ""
    urls = (page.url for page in site.pages.values())
    return digest(site.pages, urls, site.moves, site.moves.values(), site.preset_moves)
