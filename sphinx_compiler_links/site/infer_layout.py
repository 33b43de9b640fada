"""A site's layout where no record gives it. The functions run from the surest sign to the least."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from urllib.parse import unquote

from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import OTHER_PAGE_ENDING

# Every Sphinx build says here how its links and its files end.
OPTIONS_FILE = "_static/documentation_options.js"

_OPTION = re.compile(r"""\b(BUILDER|FILE_SUFFIX|LINK_SUFFIX):\s*['"]([^'"/\\\0]*)['"]""")
_FLAT, _FOLDERS = Layout(), Layout(folders=True)
_BY_BUILDER = {"html": _FLAT, "dirhtml": _FOLDERS}
_PAGES_TO_TRY = 5


def from_options(text: str, otherwise: Callable[[], Layout | None]) -> Layout | None:
    """`otherwise` is asked for what the options file leaves open, as with a builder of its own."""
    options = dict(_OPTION.findall(text))
    layout = _BY_BUILDER.get(options.get("BUILDER", "")) or otherwise()
    if (of_files := options.get("FILE_SUFFIX")) is None:
        return layout
    layout = layout or _FLAT
    of_links = of_files if layout.folders else options.get("LINK_SUFFIX", layout.link_suffix)
    return replace(layout, file_suffix=of_files, link_suffix=of_links)


def from_urls(pages: Iterable[tuple[str, str]]) -> Layout:
    """The layout under which most of these docnames have the URL beside them."""
    votes: Counter[str] = Counter()
    for name, url in ((name, unquote(url)) for name, url in pages):
        if url == unquote(_FOLDERS.url(name)):
            votes["/"] += 1
        elif url.startswith(name) and re.fullmatch(r"(\.\w+)?", url[len(name) :]):
            votes[url[len(name) :]] += 1
    suffix = max(sorted(votes), key=votes.__getitem__, default=".html")
    return _FOLDERS if suffix == "/" else Layout(False, suffix or ".html", suffix)


def from_files(files: Collection[str], *, others_are_flat: bool) -> Layout:
    """A site of nothing but index files looks like `dirhtml`, unless its other builds are not."""
    names = [name for name in map(_FLAT.page_of_file, files) if name not in {None, "404", "index"}]
    if not names or any(posixpath.basename(name or "") != "index" for name in names):
        return _FLAT
    has_indexes = {_FOLDERS.file("search"), _FOLDERS.file("genindex")}.issubset(files)
    return _FLAT if others_are_flat and not has_indexes else _FOLDERS


def from_requests(pages: Iterable[str], answers: Callable[[Layout, str], bool]) -> Layout | None:
    """By the URL that the first few of a deployed site's pages answer to. An index has both."""
    telling = [page for page in pages if _FLAT.file(page) != _FOLDERS.file(page)]
    trials = ((layout, page) for page in telling[:_PAGES_TO_TRY] for layout in (_FLAT, _FOLDERS))
    return next((layout for layout, page in trials if answers(layout, page)), None)


def from_link(path: str) -> Layout:
    """The style of one link."""
    if re.search(f"{OTHER_PAGE_ENDING}$", path):
        return _FLAT
    return _FOLDERS if path.endswith("/") or not path else Layout(link_suffix="")
