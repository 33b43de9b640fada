"""A `Site` from whatever the user names: a folder, or the path or URL of a record or inventory."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.cores import Spread
from sphinx_compiler_links.files import StrPath, Text, read_bytes
from sphinx_compiler_links.findings import UNREADABLE, Finding, InputError
from sphinx_compiler_links.moves.layout import Layout, docnames, files_named
from sphinx_compiler_links.moves.names import (
    Kind,
    Place,
    bare,
    href_name,
    is_external,
    is_safe_page,
    kind_of,
    normal_url,
    page_name,
)
from sphinx_compiler_links.site import infer_layout
from sphinx_compiler_links.site.content import summarize
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.inventory import INVENTORY_NAME, SIGNATURE, parse_inventory
from sphinx_compiler_links.site.model import PageSummary, Site
from sphinx_compiler_links.site.page import parse_redirect
from sphinx_compiler_links.site.record import RECORD_NAME, check_move, check_moves, parse_record
from sphinx_compiler_links.site.redirect import FRAGMENT, Redirect, is_our_page
from sphinx_compiler_links.site.url import SiteUrls, Url, is_remote, without_credentials


def open_site(
    location: StrPath,
    *,
    urls: Sequence[str] = (),
    others_are_flat: bool = False,
    with_unrecorded: bool = True,
    anchors: bool = True,
    spread: Spread = map,
) -> Site:
    """A folder counts as it is served, whatever its record says. Raises `InputError`.

    `urls` are the site's own, the current one first: a redirect to one of them stays in the site.
    The rest is for a folder. `others_are_flat` is as in `infer_layout.from_files`. Without
    `with_unrecorded`, pages that its record lacks are left out, as a clean build would not have
    them. Without `anchors`, real pages are not parsed.
    """
    location = os.fspath(location)
    if is_remote(location):
        # Imported late: requests takes longer to load than most commands take to run.
        from sphinx_compiler_links.site.http import Client

        site = parse_site(Client().download(location), without_credentials(location))
    elif os.path.isdir(location):
        store = FolderStore(location)
        site = _read_folder(store, others_are_flat, with_unrecorded, anchors, spread)
    else:
        site = parse_site(read_bytes(location), location)
    if urls:
        site.moves = dict(local_moves(site, site, urls[0], urls))
    if site.folder:
        site.files = sorted({*site.files, *files_moved_to(site, FolderStore(site.folder).is_file)})
    return site


def is_flat(folder: str) -> bool:
    """Whether a folder shows that it has the layout of `html`, with no help from other builds."""
    store = FolderStore(folder)
    files = list(store.own_page_files())
    layout = store.stated_layout() or infer_layout.from_files(files, others_are_flat=False)
    return not layout.folders and any(not Layout(folders=True).page_of_file(f) for f in files)


def looks_like_site(content: bytes) -> bool:
    """Whether this is meant as a record or an inventory, not as a moves file."""
    return content.startswith(SIGNATURE) or (_is_json(content) and b'"format_version"' in content)


def parse_site(content: bytes, file: str) -> Site:
    """A site record or an inventory, told apart by content. Raises `InputError`."""
    if content.startswith(SIGNATURE):
        return parse_inventory(content, file)
    if _is_json(content):
        site = parse_record(content, file)
        check_moves(site, file)
        return site
    if re.search(rb"<(?:!doctype|html|head|body|meta|title)\b", content[:4096], re.IGNORECASE):
        raise InputError(
            f"{file} is an HTML page, not an objects.inv or a site record; "
            "check the address, and whether it needs a login",
            file,
        )
    raise InputError(f"{file} is neither an objects.inv nor a site record", file)


def read_record(folder: StrPath) -> Site | None:
    """The folder's site record, if it has one. Raises `InputError`."""
    path = os.path.join(folder, RECORD_NAME)
    if not os.path.lexists(path):
        return None
    site = parse_record(read_bytes(path), path)
    check_moves(site, path)
    return site


def moves_of_pages(
    redirects: Mapping[str, Redirect],
    layout: Layout,
    pages: Collection[str],
    base: str = "",
    keeps_query: Callable[[str], bool] = lambda page: False,
) -> dict[str, str]:
    """What redirect pages do, as moves. `pages` are the names that their targets may be.

    `base` is the site's URL. A target that keeps its query is an `href:`, and no page.
    """
    unpublished, moves = SiteUrls(), {}
    published = SiteUrls(base) if base else unpublished

    def target(old: str, redirect: Redirect, link: str) -> str:
        here = layout.url(Place.of(old).page)
        url = redirect.url_of(link, published.at(here))
        place = url and _as_target(old, url, published, layout, pages)
        if url and place and not (url.query and keeps_query(place.page)):
            return page_name(str(place))
        url = redirect.url_of(link, unpublished.at(here))
        if url is None or not url.is_on_host_of(unpublished.root):
            return normal_url(str(url or link))
        rest = str(url._replace(directive="")).removeprefix(url.without_query)
        return href_name(unpublished.link_from_root(url) + rest)

    def by_way_of_table(name: str, redirect: Redirect) -> dict[str, str]:
        """A shared table acts as an old page on the way, so that its rows are listed once."""
        holder = Place.of(target(name, redirect, (redirect.shared or "").partition("#")[0])).page
        if not (table := redirects.get(holder)):
            return {}
        end = Place.of(target(name, redirect, redirect.target)) if redirect.target else Place("")
        link = table.sections.get(end.anchor) or (table.target or "") + f"#{end.anchor}"
        if not redirect.has_wildcard and Place.of(target(holder, table, link)) == end:
            return {name: str(Place(holder, end.anchor))}
        rows = (row for row in table.sections.items() if row[0] not in redirect.sections)
        return {str(Place(name, anchor)): target(holder, table, link) for anchor, link in rows}

    for name, redirect in redirects.items():
        links = {str(Place(name, anchor)): link for anchor, link in redirect.sections.items()}
        links = {old: link for old, link in {name: redirect.target, **links}.items() if link}
        links = {old: link for old, link in links.items() if "*" not in old}
        if redirect.has_wildcard and redirect.other and "*" not in name + redirect.other:
            links[f"{name}#*"] = redirect.other.replace(FRAGMENT, "*")
        for old, link in links.items():
            with suppress(InputError):
                check_move(page_name(old), new := target(old, redirect, link))
                moves[page_name(old)] = new
        with suppress(InputError):
            for old, new in by_way_of_table(name, redirect).items() if redirect.shared else ():
                check_move(page_name(old), new)
                moves[page_name(old)] = new
    return moves


def local_moves(
    site: Site, into: Site, url: str, own_urls: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """The moves of the site at `url`, with a page of `into` for each target under `own_urls`."""
    here, own = Url.of(url), SiteUrls(own_urls[0], own_urls[1:])
    for old, new in site.moves.items():
        if is_external(new) and kind_of(old) is Kind.PAGE and "*" not in old:
            target = Url.parse(bare(new), here)
            if target and (place := _as_target(old, target, own, into.layout, into.pages)):
                new = page_name(str(place))
        yield old, new


def _as_target(
    old: str, url: Url, urls: SiteUrls, layout: Layout, pages: Collection[str]
) -> Place | None:
    """The place in the site that a URL stands for, if a move from `old` can name it."""
    if (path := urls.path_of(url)) is None:
        return None
    place = Place(layout.page_at(path, pages), url.anchor)
    try:
        check_move(page_name(old), page_name(str(place)))
    except InputError:
        return None
    return place if is_safe_page(place.page) else None


def files_moved_to(site: Site, is_file: Callable[[str], bool]) -> set[str]:
    """The downloads and other files that moves lead to, so that those moves end somewhere."""
    targets = {Place.of(new).page for new in set(site.moves.values())}
    pages = {*site.pages, *site.redirects, *site.unrecorded}
    paths = (
        unquote(bare(target)) if kind_of(target) is Kind.HREF else target
        for target in targets - pages
        if pages.isdisjoint(docnames(target, site.layout.folders))
    )
    return {file for path in paths for file in files_named(path) if is_file(file)}


def nameless_files(store: FolderStore, site: Site) -> list[str]:
    """`site.nameless`, for a site that was not read from its folder."""
    files = list(store.own_page_files())
    named = _files_by_name(store, files, site.layout, {*site.pages, *site.redirects})
    return sorted(set(files).difference(named.values(), site.copies, site.legacy_pages))


def _is_json(content: bytes) -> bool:
    return Text.of(content[:4096]).content.lstrip().startswith(b"{")


def _read_folder(
    store: FolderStore, others_are_flat: bool, with_unrecorded: bool, anchors: bool, spread: Spread
) -> Site:
    files, record = list(store.page_files()), read_record(store.root)
    recorded = set(map(record.layout.file, (*record.pages, *record.redirects))) if record else ()
    added = {file for file in files if file not in recorded and store.is_for_switchers(file)}
    files = [file for file in files if file not in added]
    if record:
        site = replace(record, pages={}, redirects=[], unrecorded=[])
        listed = {*record.pages, *record.redirects}
        site.legacy_pages = _legacy_pages(store, record)
        files = [f for f in files if f not in record.copies and f not in site.legacy_pages]
    else:
        layout = store.stated_layout() or infer_layout.from_files(
            files, others_are_flat=others_are_flat
        )
        named = store.inventory("") or Site()
        site, listed = Site(layout=layout, labels=named.labels), {*named.pages}
        site.source = "folder"
    if site.objects is None and (inventory := store.inventory("")):
        site.objects, site.object_types = inventory.objects, inventory.object_types
    elif site.objects is None and store.is_file(INVENTORY_NAME):
        path = store.on_disk(INVENTORY_NAME)
        try:
            parse_inventory(read_bytes(path), path)
        except InputError as error:
            store.unreadable[INVENTORY_NAME] = error.finding(UNREADABLE)
    site.folder, site.unreadable, site.switcher_files = store.root, store.unreadable, added
    redirects: dict[str, Redirect] = {}
    recorded_redirects = set(record.redirects if record else ())
    by_name = _files_by_name(store, files, site.layout, listed)
    site.nameless = sorted(set(files).difference(by_name.values()))
    site.unrecorded += (name for name in by_name if record and name not in listed)
    wanted = [
        pair for pair in by_name.items() if with_unrecorded or not record or pair[0] in listed
    ]
    read = partial(_read_page, store, site.layout, recorded_redirects, site.checksums, anchors)
    for (name, file), (summary, redirect, fault) in zip(wanted, spread(read, wanted), strict=True):
        if fault:
            store.unreadable[file] = fault
        if summary:
            site.pages[name] = summary
        # Nobody links to a shared table, so it is no old page that must be kept.
        elif not (redirect and redirect.is_shared_table):
            site.redirects.append(name)
        # A record has the moves behind a page's forwarding, wildcards included.
        if redirect and not (redirect.is_live and record and name in record.pages):
            redirects[name] = redirect
    names = {*site.pages, *site.redirects}
    site.forwards = [*site.forwards, *(name for name in redirects if name in site.pages)]
    site.moves = site.moves | moves_of_pages(redirects, site.layout, names)
    return site


def _legacy_pages(store: FolderStore, record: Site) -> dict[str, str]:
    """Those that are still served as the build wrote them."""
    return {
        file: page
        for file, page in record.legacy_pages.items()
        if (found := store.file_at(file))
        if found != file or is_our_page(store.read(file) or b"", record.checksums.get(file))
    }


def _files_by_name(
    store: FolderStore, files: Iterable[str], layout: Layout, listed: Collection[str]
) -> dict[str, str]:
    """`listed` are the names that the site gives its pages, where a file would fit two."""
    by_name = {}
    for file in files:
        name = layout.page_of_file(unicodedata.normalize("NFC", file))
        if name is not None and is_safe_page(name):
            by_name[next((n for n in layout.docnames(name) if n in listed), name)] = file
    for name in filter(is_safe_page, sorted(set(listed).difference(by_name))):
        if store.is_file(layout.file(name)) and not store.is_for_switchers(layout.file(name)):
            by_name[name] = layout.file(name)
    return by_name


class _PageOnDisk(NamedTuple):
    """A redirect page has no summary. One that is as the record says has no `redirect` either."""

    summary: PageSummary | None = None
    redirect: Redirect | None = None
    fault: Finding | None = None


def _read_page(
    store: FolderStore,
    layout: Layout,
    recorded_redirects: Collection[str],
    checksums: Mapping[str, int],
    anchors: bool,
    name_and_file: tuple[str, str],
) -> _PageOnDisk:
    """A page that cannot be read is there all the same, with no anchors."""
    name, file = name_and_file
    try:
        content = read_bytes(store.on_disk(file))
    except InputError as error:
        return _PageOnDisk(PageSummary(layout.url(name)), fault=error.finding(UNREADABLE))
    if content and name in recorded_redirects and is_our_page(content, checksums.get(name)):
        return _PageOnDisk()
    redirect = parse_redirect(content)
    if redirect and not redirect.is_live:
        return _PageOnDisk(redirect=redirect)
    url = layout.url(name)
    return _PageOnDisk(summarize(content, url) if anchors else PageSummary(url), redirect)
