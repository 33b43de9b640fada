"""A built site on disk. Its HTML files say what is live, and its record rules out leftovers."""

from __future__ import annotations

import os
import posixpath
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote, urljoin

from sphinx_compiler_links.files import StrPath, read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.links import is_remote, path_below
from sphinx_compiler_links.moves.names import (
    HREF,
    Place,
    is_external,
    is_safe_page,
    normal_url,
    quote_url,
    twin,
)
from sphinx_compiler_links.site.inventory import INVENTORY_NAME, parse_inventory
from sphinx_compiler_links.site.jump import FRAGMENT, Jump, read_jump
from sphinx_compiler_links.site.model import Page, Site
from sphinx_compiler_links.site.page import read_page
from sphinx_compiler_links.site.record import RECORD_NAME, check_moves, parse_record

PAGE_SUFFIXES = (".html", ".xhtml", ".htm")
# Sphinx copies files into these; they hold no pages.
ASSET_FOLDERS = frozenset({"_static", "_images", "_downloads", "_sources"})


def walk_files(root: StrPath, skip: frozenset[str] = frozenset()) -> Iterator[str]:
    """Files from `root`, with `/`, in a fixed order. Hidden and linked folders are left out."""
    for folder, subfolders, files in os.walk(root):
        prefix = os.path.relpath(folder, root).replace(os.sep, "/") + "/"
        prefix = "" if prefix == "./" else prefix
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and prefix + name not in skip
        )
        yield from (prefix + name for name in sorted(files))


def read_record(root: StrPath) -> Site | None:
    """The folder's site record, if it has one. Raises `InputError`."""
    path = os.path.join(root, RECORD_NAME)
    if not os.path.lexists(path):
        return None
    site = parse_record(read_bytes(path), path)
    check_moves(site, path)
    return site


def read_folder(root: StrPath, *, is_flat: bool = False) -> Site:
    """Raises `InputError`. `is_flat` is as for `scan_folder`."""
    if not os.path.isdir(root):
        raise InputError(f"{os.fspath(root)} is not a folder", os.fspath(root))
    record = read_record(root)
    return _as_on_disk(record, root) if record else scan_folder(root, True, is_flat=is_flat)


def scan_folder(root: StrPath, anchors: bool, *, is_flat: bool = False) -> Site:
    """Redirect pages of any tool become moves. Without `anchors`, pages are not parsed.

    A site with only index files looks like `dirhtml`; `is_flat` says that its kin are `html`.
    """
    files = list(walk_files(root, ASSET_FOLDERS))
    inventory = _inventory(root)
    layout = inventory.layout if inventory else _layout_of(files, is_flat)
    site = Site(layout=layout, labels=inventory.labels if inventory else {}, source="folder")
    listed = inventory.pages if inventory else {}
    pages = {}
    for file in files:
        name = layout.page_of_file(unicodedata.normalize("NFC", file))
        if name is not None and is_safe_page(name):
            is_twin = layout.folders and name not in listed and twin(name) in listed
            pages[twin(name) if is_twin else name] = file
    _add_moves(site, _read_pages(site, root, pages, anchors))
    add_linked_files(site, root)
    return site


def has_flat_pages(root: StrPath) -> bool:
    """Whether it has a page like `a.html`, which `dirhtml` would not write."""
    return any(map(_is_flat_page, walk_files(root, ASSET_FOLDERS)))


def local_moves(
    site: Site, into: Site, url: str, own_urls: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """The moves of the site at `url`, with a page of `into` for each target under `own_urls`."""
    for old, new in site.moves.items():
        target, anchor = Place.of(new)
        if is_external(target) and not is_external(old) and "*" not in old:
            address = urljoin(url, target.removeprefix(HREF)).partition("?")[0]
            for own in sorted(own_urls, key=len):
                if (path := path_below(own, address)) is not None:
                    page = into.layout.page_at(path, into.pages)
                    new = str(Place(page, unquote(anchor))) if is_safe_page(page) else new
        yield old, new


def add_linked_files(site: Site, root: StrPath) -> None:
    """Adds the downloads and other files that moves lead to, so that those moves end somewhere."""
    for target in {Place.of(new).page for new in site.moves.values()}.difference(site.pages):
        is_asset = target.partition("/")[0] in ASSET_FOLDERS
        for file in (target, f"{target}.html") if is_asset else (target,):
            if not is_external(file) and os.path.isfile(os.path.join(root, file)):
                site.files.append(file)


def _as_on_disk(record: Site, root: StrPath) -> Site:
    """A record rules out leftovers, but cannot know what was deleted or edited since."""

    def present(names: Iterable[str]) -> dict[str, str]:
        files = ((name, record.layout.file(name)) for name in filter(is_safe_page, names))
        return {name: file for name, file in files if os.path.isfile(os.path.join(root, file))}

    site = replace(record, pages={}, redirects=list(present(record.redirects)))
    jumps = _read_pages(site, root, present(record.pages), True)
    _add_moves(site, {name: jump for name, jump in jumps.items() if not jump.is_live})
    add_linked_files(site, root)
    return site


def _read_pages(site: Site, root: StrPath, files: dict[str, str], anchors: bool) -> dict[str, Jump]:
    """Adds the real pages, and returns the jumps. One that cannot be read has no anchors."""
    jumps = {}
    for name, file in files.items():
        url = site.layout.url(name)
        try:
            content = read_bytes(os.path.join(root, file))
        except InputError:
            site.pages[name] = Page(url)
            continue
        if jump := read_jump(content):
            jumps[name] = jump
        if not jump or jump.is_live:
            site.pages[name] = read_page(content, url) if anchors else Page(url)
    return jumps


def _add_moves(site: Site, jumps: dict[str, Jump]) -> None:
    for name, jump in jumps.items():
        (site.forwards if jump.is_live else site.redirects).append(name)
        for anchor, url in {"": jump.target, **jump.sections}.items():
            if url and "*" not in name + anchor:
                with suppress(InputError):
                    site.moves[str(Place(name, anchor))] = _name_at(url, name, site, jumps)
        if "*" not in name and (url := _for_any_anchor(jump)):
            with suppress(InputError):
                site.moves[f"{name}#*"] = _name_at(url, name, site, jumps)


def _for_any_anchor(jump: Jump) -> str | None:
    """The target of a wildcard, if other fragments do not simply go along with the page."""
    if not jump.other or jump.other in {jump.target, f"{jump.target}#{FRAGMENT}"}:
        return None
    return None if "*" in jump.other else jump.other.replace(FRAGMENT, "*")


def _name_at(url: str, source: str, site: Site, jumps: dict[str, Jump]) -> str:
    if is_remote(url):
        return normal_url(url)
    address, _, fragment = url.partition("#")
    path = join_path(site.layout.url(source), address.partition("?")[0])
    if path.startswith(("/", "../")):
        return HREF + quote_url(str(Place(path, fragment)))
    return str(Place(site.layout.page_at(path, site.pages, jumps), unquote(fragment)))


def join_path(page_url: str, link_path: str) -> str:
    """A link's path from the site's root. It starts with `../` or `/` if it leaves the site."""
    if not link_path or link_path.startswith("/"):
        return link_path or page_url
    path = posixpath.normpath(posixpath.join(posixpath.dirname(page_url), link_path))
    names_folder = link_path.rpartition("/")[2] in {"", ".", ".."}
    return "" if path == "." else f"{path}/" if names_folder else path


def _inventory(root: StrPath) -> Site | None:
    path = os.path.join(root, INVENTORY_NAME)
    with suppress(InputError):
        inventory = parse_inventory(read_bytes(path), path)
        return inventory if inventory.pages else None
    return None


def _layout_of(files: list[str], is_flat: bool) -> Layout:
    if any(map(_is_flat_page, files)):
        return Layout()
    if {"search/index.html", "genindex/index.html"}.issubset(files):
        return Layout(folders=True)
    return Layout(folders=not is_flat and any(file.endswith("/index.html") for file in files))


def _is_flat_page(file: str) -> bool:
    return (
        file.endswith(".html") and posixpath.basename(file) != "index.html" and file != "404.html"
    )
