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


class Assets(NamedTuple):
    """The files that a clean build would have too, and the stale ones."""

    live: frozenset[str]
    # The checksum that Sphinx left each stale file with. While it has that, a copy may replace it.
    leftovers: dict[str, int]


def read_assets(
    app: Sphinx, folder: OutputFolder, links: Links, finished: Finished, last: Site | None
) -> Assets:
    last, saved = last or Site(), load_files(app)
    sourced = {*links.project.copied_files, *files_of_documents(app.env), *files_of_theme(app)}
    noted = {file: checksum for file, checksum in saved.sourced.items() if file not in last.copies}

    def is_old(file: str) -> bool:
        return 0 < folder.changed_ns(file) < finished.started_ns

    # Outside these folders, a file is among the finished ones only if it is live.
    unsourced = {file for file in finished.files - sourced if file.startswith(FILE_FOLDERS)}
    old = set(filter(is_old, unsourced))
    generated = unsourced - old.difference(saved.generated)
    leftovers = {file: noted[file] for file in noted.keys() - sourced if is_old(file)}
    checksums = {
        file: noted[file] if file in noted and is_old(file) else folder.checksum(file)
        for file in sourced.intersection(finished.files)
    }
    known = {file: checksum for file, checksum in checksums.items() if checksum is not None}
    save_files(app, SavedFiles(known | leftovers, sorted(generated)))

    redirect_pages = (last.layout.file(page) for page in last.redirects if page[:1] == "_")
    stale = old.intersection([*leftovers, *redirect_pages, *last.legacy_pages])
    stale.update(f for f in old & last.copies.keys() if is_copy_of(last, f, folder))
    stale.update(old & last.copies.keys() & folder.locked.keys())
    stale.update(filter(_IS_DOWNLOAD, old - generated))
    stale |= _moved_away(old - generated - stale, finished.files - stale, links.resolver)
    return Assets(finished.files - (stale - finished.other_sites), leftovers)


def _moved_away(unsure: set[str], files: frozenset[str], resolver: Resolver) -> set[str]:
    """Where nothing tells whether a file is live, a move from it does."""
    moved = set(filter(resolver.page_step, unsure))
    without = Resolver(resolver.tables, Live(resolver.pages, files - moved))
    return {file for file in moved if file_behind(without, file)}
