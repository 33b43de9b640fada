"""A built site on disk. Its record says what is live; with none, the HTML files do."""

from __future__ import annotations

import os
import posixpath
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from sphinx_compiler_links.files import StrPath, read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import (
    HREF,
    Place,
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


def read_folder(root: StrPath, *, anchors: bool = True) -> Site:
    """Raises `InputError`. With `anchors=False`, pages outside a record are not parsed."""
    if not os.path.isdir(root):
        raise InputError(f"{os.fspath(root)} is not a folder", os.fspath(root))
    return read_record(root) or scan_folder(root, anchors)


def scan_folder(root: StrPath, anchors: bool) -> Site:
    """Redirect pages of any tool become moves."""
    files = list(walk_files(root, ASSET_FOLDERS))
    inventory = _inventory(root)
    site = Site(layout=inventory.layout if inventory else _layout_of(files), source="folder")
    listed = inventory.pages if inventory else {}
    jumps: dict[str, Jump] = {}
    for file in files:
        name = site.layout.page_of_file(unicodedata.normalize("NFC", file))
        if name is None or not is_safe_page(name):
            continue
        if site.layout.folders and name not in listed and twin(name) in listed:
            name = twin(name)
        try:
            content = read_bytes(os.path.join(root, file))
        except InputError:
            site.pages[name] = Page(site.layout.url(name))
            continue
        if jump := read_jump(content):
            jumps[name] = jump
        if not jump or jump.is_live:
            url = site.layout.url(name)
            site.pages[name] = read_page(content, url) if anchors else Page(url)
    _add_moves(site, jumps)
    site.labels = inventory.labels if inventory else {}
    return site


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
    if url.lower().startswith(("https://", "http://")):
        return normal_url(url)
    address, _, fragment = url.partition("#")
    path = join_path(site.layout.url(source), address.partition("?")[0])
    if path.startswith(("/", "../")):
        return HREF + quote_url(str(Place(path, fragment)))
    pages = site.layout.pages_at(path)
    page = next((page for page in pages if page in site.pages or page in jumps), pages[0])
    return str(Place(page, unquote(fragment)))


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


def _layout_of(files: list[str]) -> Layout:
    pages = [file for file in files if file.endswith(".html") and file != "404.html"]
    all_indexes = all(posixpath.basename(page) == "index.html" for page in pages)
    return Layout(folders=len(pages) > 1 and all_indexes)
