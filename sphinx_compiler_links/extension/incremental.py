"""Which documents to read and to write again, since what their links depend on has changed."""

from __future__ import annotations

import os
from contextlib import suppress

from sphinx import addnodes

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.builders import viewcode_pages
from sphinx_compiler_links.extension.memory import digest
from sphinx_compiler_links.extension.sources import local_labels
from sphinx_compiler_links.site.model import Site


def documents_to_read(build: Build) -> list[str]:
    """Toctrees are mapped as they are read, so they must be read again after a change."""
    env, fingerprint = build.env, _of_declarations(build)
    if getattr(env, "compiler_links_fingerprint", None) == fingerprint:
        return []
    env.compiler_links_fingerprint = fingerprint  # type: ignore[attr-defined]
    return [name for name, toc in env.tocs.items() if toc.next_node(addnodes.toctree) is not None]


def documents_to_write(build: Build) -> list[str]:
    """All of them, or none."""
    labels = local_labels(build.env) if build.catalog.moves.labels else {}
    fingerprint = digest(
        [build.env.compiler_links_fingerprint],  # type: ignore[attr-defined]
        [_of_site(build.indexed_version)],
        sorted(build.anchors),
        sorted(map(repr, labels.items())),
    )
    has_record = build.previous.site is not None and build.previous.site.source == "record"
    if build.memory.is_current(fingerprint, build.anchors) and has_record == build.writes_site:
        return []
    build.memory.forget()
    for page in viewcode_pages(build.app) if build.writes_site else ():
        # viewcode goes by time stamps, and would keep old back-links or a redirect page.
        with suppress(OSError):
            os.utime(build.output.root + build.layout.file(page), (0, 0))
    return sorted(build.env.found_docs)


def _of_declarations(build: Build) -> str:
    settings, layout, moves = build.settings, build.layout, build.moves_in_force
    presets = [f"{site.current_base} {len(site.table)}" for site in settings.presets]
    options = [settings.bases, settings.own_base, settings.warn_legacy, build.writes_site]
    options += [layout.folders, layout.file_suffix, layout.link_suffix]
    names = sorted([*build.env.found_docs, *build.copied_files])
    return digest(moves, moves.values(), presets, map(repr, options), names)


def _of_site(site: Site | None) -> str:
    if site is None:
        return ""
    urls = (page.url for page in site.pages.values())
    return digest(site.pages, urls, site.moves, site.moves.values(), site.preset_moves)
