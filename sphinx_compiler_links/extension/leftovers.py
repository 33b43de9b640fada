"""What hooks and earlier layouts have left in the output folder."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.declare import declare
from sphinx_compiler_links.extension.link import link
from sphinx_compiler_links.extension.publish import Output
from sphinx_compiler_links.extension.saved import SavedState, load_state
from sphinx_compiler_links.moves.old_names import cannot_be_listed
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.shared import is_shared_page
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.site.redirect import is_our_page
from sphinx_compiler_links.site.versions import nested_sites


def without_gone_hooks(state: SavedState, hooks: Collection[str]) -> SavedState:
    """Once a hook has gone, a file only counts as a hook's if it is written again."""
    return state if set(state.hooks).issubset(hooks) else replace(state, foreign_files=[])


def clear_old_paths(app: Sphinx, started_ns: int) -> bool:
    """Removes what a hook once wrote where a redirect page belongs. True if there was any.

    Many hooks leave a file alone that is already there, so only its absence shows whether they
    still write it. So this runs before them.
    """
    layout, files = private_api.site_layout(app.builder), load_state(app).foreign_files
    sites = nested_sites(files)
    pages = {f: layout.page_of_file(f) for f in files if layout and not f.startswith(sites)}
    if layout is None or not any(pages.values()):
        return False
    app.env.find_files(app.config, app.builder)
    resolver = link(app, declare(app, with_record=False), are_read=False).resolver
    is_cleared, folder = False, OutputFolder(app.outdir)
    for file, page in pages.items():
        names = layout.docnames(page) if page else ()
        is_in_the_way = any(_gets_redirect_page(name, resolver) for name in names)
        if is_in_the_way and folder.read(file) is not None and folder.changed_ns(file) < started_ns:
            with suppress(OSError):
                os.unlink(folder.root + file)
                is_cleared = True
    return is_cleared


def clear_former_layout(
    folder: OutputFolder, pages: Mapping[str, str], output: Output
) -> dict[str, str]:
    """`pages` are redirect pages of another layout, by file. Returns those that stay."""
    if not pages:
        return {}
    current = {
        *output.live_files,
        *map(output.site.layout.file, output.routes),
        *output.legacy_routes,
    }
    kept: dict[str, str] = {}
    # A shared table comes last, since it stays for as long as a page may lead to it.
    for file, page in sorted(pages.items(), key=lambda item: is_shared_page(item[1])):
        if file not in current and is_our_page(folder.read(file) or b""):
            if kept if is_shared_page(page) else output.resolver.resolve(page).moved:
                kept[file] = page
            else:
                folder.remove(file)
    return kept | {file: page for file, page in pages.items() if file in folder.locked}


def _gets_redirect_page(page: str, resolver: Resolver) -> bool:
    step = resolver.page_step(page)
    return bool(step and not cannot_be_listed(step.move) and resolver.resolve(page).moved)
