"""The record that the last build left in the output folder, and what to do if it is unusable."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sphinx_compiler_links.files import StrPath, read_bytes, walk_files
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.site.folder import ASSET_FOLDERS
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.record import RECORD_NAME, NewerRecordError, parse_record
from sphinx_compiler_links.site.redirect import is_our_page
from sphinx_compiler_links.site.versions import listed_files, nested_sites


class Previous(NamedTuple):
    """The last build's record, or why it cannot be used."""

    site: Site | None = None
    finding: Finding | None = None
    may_write_record: bool = True


def read_previous(outdir: StrPath, layout: Layout) -> Previous:
    folder = OutputFolder(outdir)
    path = folder.root + RECORD_NAME
    if not os.path.lexists(path):
        return Previous()
    if os.path.islink(path) or not os.path.isfile(path):
        message = f"{path} is not a regular file, so no site record is written; move it away"
        return Previous(None, Finding("invalid", message), may_write_record=False)
    try:
        return Previous(parse_record(read_bytes(path, limited=False), path))
    except NewerRecordError as error:
        cure = ", or delete the output folder. The record is kept, and no page is removed"
        finding = replace(error.finding(), message=error.message + cure)
        return Previous(None, finding, may_write_record=False)
    except InputError as error:
        copy = _set_aside(path)
        outcome = f"; it is kept as {copy}, and a new one is written" if copy else ""
        finding = replace(error.finding(), message=error.message + outcome)
        return Previous(_from_marks(folder, layout), finding, may_write_record=bool(copy))


def _set_aside(path: str) -> str | None:
    names = (f"{path}.damaged{number or ''}" for number in range(1000))
    with suppress(OSError, StopIteration):
        copy = next(name for name in names if not os.path.lexists(name))
        os.rename(path, copy)
        return os.path.basename(copy)
    return None


def _from_marks(folder: OutputFolder, layout: Layout) -> Site:
    """Our redirect pages carry a mark, so they can be found again without the record.

    So do those of a site in a subfolder, and those that a site above has written into this one.
    """
    files, root = list(walk_files(folder.root, ASSET_FOLDERS.__contains__)), Path(folder.root)
    sites = nested_sites(files)
    from_above = {above / file for above in root.parents for file in listed_files(str(above))}
    pages = [
        page
        for file in files
        if not file.startswith(sites) and not (from_above and root / file in from_above)
        if (page := layout.page_of_file(file)) and is_our_page(folder.read(file) or b"")
    ]
    return Site(layout=layout, redirects=pages, source="folder")
