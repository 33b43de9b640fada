"""The finished output as a `Site`: which pages exist, and which ids they really have."""

from __future__ import annotations

import os
from contextlib import suppress

from sphinx_compiler_links.extension import builders, sources
from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.publish.head import set_canonical
from sphinx_compiler_links.site.folder import ASSET_FOLDERS, walk_files
from sphinx_compiler_links.site.jump import read_jump
from sphinx_compiler_links.site.model import Page, Site
from sphinx_compiler_links.site.page import read_page

# No tool's redirect page is as large as this.
_REDIRECT_BYTES = 8192


def finished_site(build: Build) -> Site:
    """Reads the pages that this build wrote, and gives each its canonical link on the way."""
    layout = build.layout
    generated = build.memory.generated_pages().union(builders.viewcode_pages(build.app))
    rendered = {*build.env.found_docs, *(page for page in generated if _stamp(build, page))}
    taken = set(map(layout.file, rendered))
    extra = {layout.page_of_file(file) for file in build.extra_files if file not in taken}
    pages = {name: _page(build, name, is_rendered=True) for name in rendered}
    pages |= {name: _page(build, name, is_rendered=False) for name in extra if name}
    labels = sources.local_labels(build.env)
    site = Site(
        pages=dict(sorted(pages.items())),
        layout=layout,
        bases=build.settings.bases,
        labels={name: str(Place(*at)) for name, at in labels.items() if at[0] in pages},
        moves=build.moves_in_force,
    )
    for table in reversed(build.catalog.preset_tables(pages)):
        site.preset_moves |= {move.old: move.new for move in table.moves()}
    return site


def other_files(build: Build, site: Site) -> frozenset[str]:
    """The live files that are not pages."""
    root = build.output.root
    assets = [
        f"{folder}/{file}"
        for folder in ASSET_FOLDERS - {"_sources"}
        for file in walk_files(root + folder)
    ]
    build.memory.foreign_files = _written_by_others(build, site)
    return frozenset((*build.extra_files, *assets, *build.memory.foreign_files))


def _written_by_others(build: Build, site: Site) -> list[str]:
    """What an extension put straight into the folder. Its time tells it from a leftover."""
    known = {*build.extra_files, *map(site.layout.file, site.pages)}
    if last := build.previous.site:
        known.update(map(last.layout.file, (*last.pages, *last.redirects)))
    remembered = set(build.memory.foreign_files)
    return [
        file
        for file in walk_files(build.output.root, ASSET_FOLDERS)
        if file not in known and (file in remembered or _is_new_content(build, file))
    ]


def _is_new_content(build: Build, file: str) -> bool:
    try:
        status = os.stat(build.output.root + file)
    except OSError:
        return False
    if max(status.st_mtime_ns, status.st_ctime_ns) < build.started_ns:
        return False
    is_small_page = file.endswith(build.layout.file_suffix) and status.st_size < _REDIRECT_BYTES
    return not (is_small_page and read_jump(build.output.read(file) or b""))


def remember_stamps(build: Build, site: Site) -> None:
    """So that the next build reads only the pages that it writes. It always writes the indexes."""
    indexes = build.memory.generated_pages().difference(builders.viewcode_pages(build.app))
    stamps = {page: _stamp(build, page) for page in site.pages.keys() - indexes}
    build.memory.stamps = {page: stamp for page, stamp in stamps.items() if stamp}


def _stamp(build: Build, page: str) -> list[int] | None:
    """Tells one writing of a page's file from another. None if there is no file."""
    try:
        status = os.stat(build.output.root + build.layout.file(page))
    except OSError:
        return None
    return [status.st_mtime_ns, status.st_size]


def _page(build: Build, name: str, is_rendered: bool) -> Page:
    known = build.previous.site.pages.get(name) if build.previous.site else None
    if known and name in build.memory.stamps and build.memory.stamps[name] == _stamp(build, name):
        return known
    url, path = build.layout.url(name), build.output.root + build.layout.file(name)
    try:
        content = read_bytes(path)
    except InputError:
        return Page(url)  # Only some files were built, or the page is past the limit.
    # Themes and extensions print canonical links in their own ways, so only the HTML can tell.
    if is_rendered and build.canonicals.has_base:
        edited = set_canonical(content, build.canonicals.url(name))
        if edited != content:
            with suppress(InputError):  # A page behind a symlink lies outside the output folder.
                build.output.write(build.layout.file(name), edited)
    return read_page(content, url)
