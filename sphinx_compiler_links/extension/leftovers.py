"""Which files in the output folder are another site's, and which a hook has left behind."""

from __future__ import annotations

import os
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.saved import SavedState
from sphinx_compiler_links.moves.old_names import cannot_be_listed
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.redirect import is_our_page
from sphinx_compiler_links.site.versions import listed_files, nested_sites


def files_of_other_sites(
    folder: OutputFolder, files: Iterable[str], sites: tuple[str, ...], last: Site
) -> set[str]:
    """All that lies in those subfolders, but for what the `last` build of this site put there."""
    if not sites:
        return set()
    theirs = {file for file in files if file.startswith(sites)}
    claimed = {site + file for site in sites for file in listed_files(folder.root + site)}
    ours = set(map(last.layout.file, last.pages))
    for page in last.redirects:
        if (file := last.layout.file(page)) in theirs and file not in claimed:
            content = folder.read(file) or b""
            if is_our_page(content) or zlib.crc32(content) == last.checksums.get(page):
                ours.add(file)
    return theirs - (ours - claimed)


def without_gone_hooks(state: SavedState, hooks: Collection[str]) -> SavedState:
    """Once a hook has gone, a file only counts as a hook's if it is written again."""
    if set(state.hooks).issubset(hooks):
        return state
    return replace(state, foreign_files=[], early_files=[])


def clear_old_paths(app: Sphinx, links: Links, state: SavedState, started_ns: int) -> bool:
    """Removes what a hook once wrote where a redirect page belongs. True if there was any.

    Many hooks leave a file alone that is already there, so only its absence shows whether they
    still write it. Those that run before this point would get no chance to.
    """
    layout, sites = links.project.layout, nested_sites(state.foreign_files)
    in_the_way = [
        file
        for file in set(state.foreign_files).difference(state.early_files)
        if not file.startswith(sites) and (page := layout.page_of_file(file))
        if any(_gets_redirect_page(name, links.resolver) for name in layout.docnames(page))
    ]
    is_cleared, folder = False, OutputFolder(app.outdir)
    for file in in_the_way:
        if folder.read(file) is not None and folder.changed_ns(file) < started_ns:
            with suppress(OSError):
                os.unlink(folder.root + file)
                is_cleared = True
    return is_cleared


def _gets_redirect_page(page: str, resolver: Resolver) -> bool:
    step = resolver.page_step(page)
    return bool(step and not cannot_be_listed(step.move) and resolver.resolve(page).moved)
