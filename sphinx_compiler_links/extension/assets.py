"""Which files of the output folder a clean build would have too.

Sphinx never removes a static file, an image or a download, and leaves one that has not changed
untouched. So a file is known to be stale only if an earlier build had a source for it.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.compat.private_api import files_of_documents
from sphinx_compiler_links.extension.finished import Finished
from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.project import files_of_theme
from sphinx_compiler_links.extension.saved import SavedFiles, load_files, save_files
from sphinx_compiler_links.moves.copies import file_behind
from sphinx_compiler_links.moves.layout import FILE_FOLDERS
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.publish.publisher import is_copy_of
from sphinx_compiler_links.site.model import Site

_IS_DOWNLOAD = re.compile(r"_downloads/[0-9a-f]{32}/").match
# Sphinx copies it once, so its time tells whether the folder has seen an earlier build.
_IN_EVERY_BUILD = "_static/doctools.js"


class Assets(NamedTuple):
    live: frozenset[str]
    # What earlier builds left, and the last one's copies. A copy may take the place of these.
    stale: set[str]


def read_assets(app: Sphinx, links: Links, finished: Finished, last: Site | None) -> Assets:
    folder, last = OutputFolder(app.outdir), last or Site()
    sourced = {*links.project.copied_files, *files_of_documents(app.env), *files_of_theme(app)}

    def is_old(file: str) -> bool:
        return file not in sourced and 0 < folder.changed_ns(file) < finished.started_ns

    old = {file for file in finished.files if file.startswith(FILE_FOLDERS) and is_old(file)}
    redirect_pages = (last.layout.file(page) for page in last.redirects if page[:1] == "_")
    ours = old.intersection([*redirect_pages, *last.legacy_pages])
    old -= ours
    saved = load_files(app) if last.assets is not None else None
    if saved is None:
        was_built = folder.changed_ns(_IN_EVERY_BUILD) < finished.started_ns
        unknown = sorted(old.difference(last.copies)) if was_built else []
        saved = SavedFiles(list(filter(_IS_DOWNLOAD, unknown)), unknown)
    # Outside those folders, a file is among the finished ones only if it is live.
    gone = set(last.assets or ()).difference(finished.files, last.copies)
    stale = set(filter(is_old, gone.union(saved.sourced)))
    unsure = old.intersection(saved.unsure) - stale
    stale |= _moved_away(unsure, finished.files - stale, links.resolver)
    stale -= finished.other_sites
    remembered = sourced.intersection(finished.files) | stale.difference(last.copies)
    save_files(app, SavedFiles(sorted(remembered), sorted(unsure - stale)))
    stale.difference_update(last.copies)
    stale.update(file for file in last.copies if is_old(file) and is_copy_of(last, file, folder))
    return Assets(finished.files - stale - ours, stale)


def _moved_away(unsure: set[str], files: frozenset[str], resolver: Resolver) -> set[str]:
    """Where nothing tells whether a file is live, a move from it does."""
    moved = set(filter(resolver.page_step, unsure))
    without = Resolver(resolver.tables, Live(resolver.pages, files - moved))
    return {file for file in moved if file_behind(without, file)}
