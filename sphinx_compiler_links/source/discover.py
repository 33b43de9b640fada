"""Finds the sources of a built site: near its folder, or near the working directory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site.folder import FolderStore

if TYPE_CHECKING:
    from sphinx_compiler_links.source.folder import SourceFolder

# As from `docs/_build/html` to the folder that holds `docs`.
_LEVELS_UP = 3
_PAGES_COMPARED = 50
_USUAL_FOLDERS = ("", "source", "src", "docs", "doc", "docs/source", "doc/source")


def sources_of(site: str) -> SourceFolder | None:
    """Of the folders with a `conf.py`, the one whose documents the site shows best."""
    best, most, store = None, 0, FolderStore(site)
    for folder in dict.fromkeys(_candidates(site)):
        sources = read_sources(_as_shown(folder))
        if (count := _pages_in_common(sources, store)) > most:
            best, most = sources, count
    return best


def read_sources(folder: str) -> SourceFolder:
    # Imported late: a site with no sources near it needs no docutils.
    from sphinx_compiler_links.source.folder import SourceFolder

    return SourceFolder(folder)


def is_built_from(site: str, sources: SourceFolder, page: str) -> bool:
    """Whether the build's copy of the page's source shows that."""
    file = sources.files[page]
    copy = os.path.join(site, "_sources", file)
    for path in filter(os.path.isfile, (f"{copy}.txt", copy)):
        with suppress(InputError):
            return read_bytes(path).splitlines() == read_bytes(sources.path_of(file)).splitlines()
    return False


def _pages_in_common(sources: SourceFolder, store: FolderStore) -> int:
    """Any two projects share an `index`, so names count only if most do, and nothing else can."""
    pages = list(islice((p for p in sources if not sources.is_excluded(p)), _PAGES_COMPARED))
    with suppress(OSError):
        if os.listdir(store.on_disk("_sources")):
            return sum(is_built_from(store.root, sources, page) for page in pages)
    # A site need not state its layout, so both count.
    layouts = (layout := store.layout_around(""), layout.other())
    count = sum(any(store.is_file(one.file(page)) for one in layouts) for page in pages)
    return count if 2 * count > len(pages) else 0


def _candidates(site: str) -> Iterator[Path]:
    """The nearest first. Only the project's own top folder is searched for any other name."""
    here = Path.cwd()
    for start in (Path(os.path.abspath(site)), here):
        for folder in islice((start, *start.parents), _LEVELS_UP + 1):
            is_top = os.path.exists(folder / ".git")
            near = [folder]
            with suppress(OSError):
                near += sorted(folder.iterdir()) if is_top or folder == here else ()
            below = (one / name for one in near for name in _USUAL_FOLDERS)
            yield from (one for one in below if os.path.isfile(one / "conf.py"))
            if is_top:
                break


def _as_shown(folder: Path) -> str:
    with suppress(ValueError):
        return os.path.relpath(folder)
    return str(folder)
