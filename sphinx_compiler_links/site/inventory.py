"""Sphinx's `objects.inv`, read without Sphinx."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.files import MAX_BYTES
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import Place, href_name, is_safe_page, object_name, page_name
from sphinx_compiler_links.site import infer_layout
from sphinx_compiler_links.site.model import PageSummary, Site

INVENTORY_NAME = "objects.inv"
SIGNATURE = b"# Sphinx inventory version"
# An alias of a page that left the site names its redirect page, marked so that it is no real page.
VIA_REDIRECT = "./"

DOC, LABEL = "std:doc", "std:label"

_ENTRY = re.compile(r"^(.+?) ([^\s:]+:\S+) -?\d+ (\S*) ([^\r\n]*)", re.MULTILINE)
_VERSION = re.compile(rb"^# Version:(.*)", re.MULTILINE)
_HEADER_BYTES = 1024
# Pages that are listed as labels. Not `py-modindex`: it is listed even where it was not written.
_INDEX_LABELS = frozenset({"genindex", "search"})


class InventoryEntry(NamedTuple):
    """A line, with `$` and `-` written out. `kind` is its `DOMAIN:TYPE`."""

    name: str
    kind: str
    url: str
    title: str


def unpack(content: bytes, file: str) -> tuple[bytes, bytes]:
    """The four header lines, and the entries as text. Raises `InputError`."""
    *header, packed = content.split(b"\n", 4)
    if len(header) < 4 or header[0].rstrip() != SIGNATURE + b" 2":
        raise InputError(f"{file} is not an objects.inv of version 2", file)
    unpacker = zlib.decompressobj()
    try:
        body = unpacker.decompress(packed, MAX_BYTES + 1)
    except zlib.error as error:
        raise InputError(f"{file} is a damaged objects.inv ({error})", file) from None
    if len(body) > MAX_BYTES:
        raise InputError(f"{file} unpacks to more than the limit of 128 MiB", file)
    if not unpacker.eof:
        raise InputError(f"{file} is an objects.inv that was cut short", file)
    return b"\n".join(header) + b"\n", body


def entries(body: bytes) -> Iterator[InventoryEntry]:
    for found in _ENTRY.finditer(body.decode(errors="replace")):
        name, kind, url, title = found.groups()
        url = url[:-1] + name if url.endswith("$") else url
        yield InventoryEntry(name, kind, url, name if title == "-" else title)


def parse_inventory(content: bytes, file: str) -> Site:
    """Raises `InputError`."""
    header, body = unpack(content, file)
    site = site_of(list(entries(body)))
    site.version = stated_version(header)
    return site


def stated_version(content: bytes) -> str:
    """The project's version, from the header alone. Empty if that has none."""
    found = _VERSION.search(content, 0, _HEADER_BYTES)
    return found[1].strip().decode(errors="replace") if found else ""


def site_of(listed: Sequence[InventoryEntry]) -> Site:
    """Names and titles. An entry that points at another page's URL is an old name: a move."""
    docs = [entry for entry in listed if entry.kind == DOC and is_safe_page(entry.name)]
    labels = [entry for entry in listed if entry.kind == LABEL]
    layout = infer_layout.from_urls((entry.name, entry.url) for entry in docs)
    site = Site(layout=layout, source="inventory")
    aliases = []
    for entry in (*docs, *(label for label in labels if label.name in _INDEX_LABELS)):
        if _is_own_url(entry, site.layout):
            site.pages.setdefault(entry.name, PageSummary(site.layout.url(entry.name), entry.title))
        elif entry.kind == DOC:
            aliases.append(entry)
    for entry in aliases:
        place = _place_at(entry.url, site)
        site.moves[page_name(entry.name)] = page_name(str(place)) if place else href_name(entry.url)
    site.redirects = list(dict.fromkeys(entry.name for entry in aliases))
    for entry in labels:
        if place := _place_at(entry.url, site):
            site.labels[entry.name] = str(place)
        elif _is_own_url(entry, site.layout):  # A domain's index.
            site.labels[entry.name] = entry.name
        else:
            site.labels[entry.name] = str(_unlisted(entry.url, site))
    site.label_titles = {entry.name: entry.title for entry in labels if entry.title != entry.name}
    site.objects, page_at = {}, cache(lambda path: _place_at(path, site) or _unlisted(path, site))
    for entry in listed:
        if entry.kind not in (DOC, LABEL):
            name = object_name(entry.kind, entry.name)
            path, _, fragment = entry.url.partition("#")
            at = Place(page_at(path).page, unquote(fragment))
            site.objects.setdefault(name, page_name(str(at)))
            site.object_types.setdefault(name, entry.kind)
    return site


def _unlisted(url: str, site: Site) -> Place:
    """The place of an entry on a page that is not listed, such as a redirect page."""
    path, _, fragment = url.removeprefix(VIA_REDIRECT).partition("#")
    return Place(site.layout.pages_at(path)[0], unquote(fragment))


def _is_own_url(entry: InventoryEntry, layout: Layout) -> bool:
    # Some releases of Sphinx leave `dirhtml` URLs unencoded.
    own = layout.url(entry.name)
    return entry.url in {own, unquote(own)} or unquote(entry.url) == unquote(own)


def _place_at(url: str, site: Site) -> Place | None:
    path, _, fragment = url.partition("#")
    pages = [page for page in site.layout.pages_at(path) if page in site.pages]
    return Place(pages[0], unquote(fragment)) if pages else None
