"""Checks each page of a folder in turn, and groups what it finds by target."""

from __future__ import annotations

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import compress, filterfalse
from typing import NamedTuple
from urllib.parse import quote, unquote

from sphinx_compiler_links.cores import Spread
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import quote_fragment, relative_url, with_query
from sphinx_compiler_links.publish import not_found
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.page import Page
from sphinx_compiler_links.site.url import SiteUrls, Url, is_absolute, is_remote
from sphinx_compiler_links.site.versions import VersionFolder, is_built_site, read_versions
from sphinx_compiler_links.site.visit import visit
from sphinx_compiler_links.tasks.check.hints import Hints
from sphinx_compiler_links.tasks.check.origins import Origins
from sphinx_compiler_links.tasks.check.verdict import (
    BROKEN_ANCHOR,
    REDIRECTED,
    Destination,
    LinkJudge,
    Verdict,
)
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.progress import Progress, no_progress


@dataclass
class Checked:
    """The findings and the totals of one run."""

    # What is broken comes first, and each kind is in the order of its targets.
    groups: dict[Verdict, list[Finding]] = field(default_factory=dict)
    unreadable: list[Finding] = field(default_factory=list)
    pages: int = 0
    links: int = 0
    # The distinct URLs that links reach without a redirect.
    kept: int = 0
    # What only a base URL would let us check.
    from_host_root: int = 0
    absolute_canonicals: int = 0

    @property
    def findings(self) -> list[Finding]:
        return [finding for group in self.groups.values() for finding in group]


def check_site(
    root: str,
    base_url: str | None,
    catalog: Catalog,
    excludes: Excludes,
    progress: Progress = no_progress,
    sources: str | None = None,
    spread: Spread = map,
    *,
    traces: bool = True,
) -> Checked:
    """If it `traces`, findings get the source lines that made them. Raises `InputError`."""
    if sources is not None and not os.path.isdir(sources):
        raise InputError(f"{sources} is not a folder; give --root that of the sources", sources)
    if not os.path.isdir(root):
        raise InputError(f"{root} {_why_no_folder(root)}", root)
    excludes = excludes.below(root)
    store = FolderStore(root, SiteUrls(base_url, catalog.bases.legacy))
    checker = _Checker(store, catalog, excludes)
    files = list(store.page_files(skips=excludes.match))
    if not files:
        left = " that --exclude leaves" if excludes else ""
        raise InputError(f"{root} has no HTML pages{left}; give the folder of a built site", root)
    with store.reading_ahead(files, spread):
        for file in progress(files, "Checking", len(files)):
            checker.check_page(file)
    return checker.result(checker.traced(sources) if traces else {})


def _why_no_folder(root: str) -> str:
    if is_remote(root):
        return "is a URL, and check reads a folder; for a deployed site there is verify"
    return "is not a folder" if os.path.exists(root) else "does not exist"


def _versions_in(root: str) -> list[VersionFolder]:
    """Inside a build, a folder with a name such as `dev` is only a part of the docs."""
    return [
        version
        for version in read_versions(root)
        if not is_built_site(root)
        or is_built_site(os.path.join(root, version.alias_of or version.name))
    ]


class _Target(NamedTuple):
    """What an address leads to, with enough to pass most links at a glance."""

    # None if it is on another site.
    url: Url | None
    # Empty unless the address leads straight to a file.
    good_fragments: Collection[str] = ()
    # The fragments that have been linked to and work, for the totals. None unless it does so.
    kept: set[str] | None = None


_ELSEWHERE = _Target(None)


class _Checker:
    def __init__(self, store: FolderStore, catalog: Catalog, excludes: Excludes) -> None:
        versions = _versions_in(store.root)
        aliases = {v.name: v.alias_of for v in versions if v.alias_of and not v.is_symlink}
        self._store, self._urls = store, store.urls
        self._excludes = excludes
        self._judge = LinkJudge(store, aliases)
        self._versions = {version.name for version in versions}
        self._hints = Hints(store, self._judge, catalog, self._versions)
        self._by_file: dict[str, list[Finding]] = defaultdict(list)
        self._checked = Checked()
        self._groups: dict[Verdict, list[Finding]] = defaultdict(list)
        self._kept: dict[str, set[str]] = defaultdict(set)
        self._verdicts: dict[Url, Verdict | None] = {}
        self._drawings: set[str] = set()
        # Pages of one folder share most of their addresses.
        self._folder = ""
        self._targets: dict[str, _Target] = {}
        self._good_links: set[str] = set()

    def check_page(self, file: str) -> None:
        if (page := self._store.page(file)) is None:
            return
        found = list(self._check_redirect(file, page))
        # A redirect page's own link and canonical would repeat the news about its target.
        if not page.is_redirect:
            found += self._check_links(file, page)
        if page.canonicals and not (page.is_redirect and found):
            found += self._judge.canonicals(file, page)
            self._checked.absolute_canonicals += is_remote(page.canonicals[0][1])
        self._report(file, page, found)
        self._checked.pages += 1
        self._check_drawings(file, page)

    def result(self, traced: dict[Finding, Finding]) -> Checked:
        def order(verdict: Verdict) -> tuple[bool, str, str]:
            return verdict.code == REDIRECTED, verdict.code, verdict.target

        checked = self._checked
        for verdict in sorted(self._groups, key=order):
            checked.groups[verdict] = sorted(
                (traced.get(finding, finding) for finding in self._groups[verdict]),
                key=lambda finding: (finding.file, finding.line or 0),
            )
        checked.kept = sum(map(len, self._kept.values()))
        unreadable = self._store.unreadable.items()
        checked.unreadable = [fault for file, fault in unreadable if not self._excludes.match(file)]
        if self._urls.is_known:
            checked.absolute_canonicals = 0
        return checked

    def traced(self, sources: str | None) -> dict[Finding, Finding]:
        if not self._by_file:
            return {}
        origins, traced = Origins(self._store, self._versions, sources), {}
        for file, findings in self._by_file.items():
            traced.update(origins.traced(file, findings))
        return traced

    def _check_drawings(self, file: str, page: Page) -> None:
        """An embedded SVG, such as a diagram from Graphviz, has links that can be clicked."""
        for link in page.embedded:
            url = Url.parse(link, page.base_at(self._urls.of_file(file)))
            response = url and self._store.get(url)
            svg = (response and response.file) or ""
            if not svg.lower().endswith(".svg") or svg in self._drawings:
                continue
            self._drawings.add(svg)
            if not self._excludes.match(svg) and (drawing := self._store.page(svg)):
                self._report(svg, drawing, list(self._check_links(svg, drawing)))

    def _check_links(self, file: str, page: Page) -> Iterator[tuple[int, str, Verdict]]:
        self._checked.links += len(page.links)
        if (folder := posixpath.dirname(file)) != self._folder:
            self._folder, self._targets, self._good_links = folder, {}, set()
        base = page.base_at(self._urls.of_file(file))
        stated_root = self._stated_root(file)
        is_usual = page.base is None and not stated_root
        targets, good = (self._targets, self._good_links) if is_usual else ({}, set())
        targets[""] = self._target("", base)
        # Those that need a closer look, as they are written and as they are meant.
        doubtful: dict[str, tuple[str, Url]] = {}
        for written in filterfalse(good.__contains__, dict.fromkeys(page.links)):
            link = written
            if stated_root and link.startswith(stated_root) and not is_absolute(link):
                link = "./" + link.removeprefix(stated_root)
            address, _, fragment = link.partition("#")
            target = targets.get(address)
            if target is None:
                target = self._target(address, base)
                # `?query` names whichever page it is on, so what it leads to cannot be shared.
                if address.partition("?")[0].strip():
                    targets[address] = target
            if target.kept is not None and (not fragment or fragment in target.good_fragments):
                target.kept.add(fragment)
            elif target.url:
                doubtful[written] = link, target.url
                continue
            if address and address in targets:
                good.add(written)
        places = zip(page.lines, page.links, strict=True)
        for line, written in compress(places, map(doubtful.__contains__, page.links)):
            link, url = doubtful[written]
            if verdict := self._check_link(link, base, url):
                yield line, written, verdict

    def _stated_root(self, file: str) -> str | None:
        """Where our 404 page takes its folder to be, unless that is a known part of the site."""
        is_404 = posixpath.basename(file) == not_found.FILE
        root = not_found.root_of(self._store.read(file) or b"") if is_404 else None
        url = Url.parse(root, self._urls.root) if root else None
        if not root or not url or self._urls.path_of(url) is not None:
            return None
        # The page may be a copy that was put above its site, for a host that looks only there.
        for end in range(len(root), 0, -1):
            table = posixpath.join(self._folder, unquote(root[end:]), not_found.TABLE)
            if root[end - 1] == "/" and self._store.is_file(table):
                return root[:end]
        return root

    def _target(self, address: str, base: Url) -> _Target:
        url = Url.parse(address, base)
        response = url and self._store.get(url)
        if response is None:
            # With no base URL, the site's own host has what is above the folder.
            is_near = url and not self._urls.is_known and url.host == self._urls.root.host
            return _Target(url) if is_near else _ELSEWHERE
        if response.file is None or (response.page and response.page.is_redirect):
            return _Target(url)
        if self._hints.original_of(response.file):
            return _Target(url)
        anchors = response.page.anchors if response.page else ()
        return _Target(url, anchors, self._kept[response.file])

    def _check_link(self, link: str, base: Url, page_url: Url) -> Verdict | None:
        url = (Url.parse(link, base) if "#" in link else None) or page_url
        self._count_from_host_root(url)
        if url not in self._verdicts:
            visited = visit(self._store, url)
            verdict = self._judge.link(visited)
            self._verdicts[url] = verdict and self._hints.add_to(verdict, visited)
            if verdict is None and (end := visited.end.response) and end.file:
                if original := self._hints.original_of(end.file):
                    message = f"{end.file} has moved, and is a copy of {original}"
                    instead = Destination(original, url.fragment)
                    self._verdicts[url] = Verdict(REDIRECTED, end.file, message, instead)
                else:
                    self._kept[end.file].add(url.fragment)
        return self._verdicts[url]

    def _check_redirect(self, file: str, page: Page) -> Iterator[tuple[int, str, Verdict]]:
        """Old URLs are there for visitors from outside, so they count with no link to them."""
        if (redirect := page.redirect) is None:
            return
        for anchor, link in redirect.listed_links().items():
            visited = visit(self._store, self._urls.of_file(file, quote_fragment(anchor)))
            if visited.is_redirected:
                self._count_from_host_root(visited.stops[1].url)
            verdict = self._judge.link(visited)
            if verdict is None or (verdict.code == REDIRECTED and self._judge.hops(visited) < 2):
                continue
            # A preset knows sections that this version may lack. The visitor still gets the page.
            if verdict.code != BROKEN_ANCHOR or not self._hints.is_from_preset(file, anchor):
                yield redirect.line, link, verdict

    def _count_from_host_root(self, url: Url) -> None:
        if not self._urls.is_known:
            self._checked.from_host_root += self._urls.link_from_root(url).startswith("/")

    def _report(self, file: str, page: Page, found: list[tuple[int, str, Verdict]]) -> None:
        page.forget_links()
        for line, link, verdict in dict.fromkeys(found):
            if self._excludes.match(verdict.target.partition("#")[0]):
                continue
            instead = verdict.instead if page.base is None else None
            replacement = instead and self._link_to(instead, file, like=link)
            place = self._store.on_disk(file)
            finding = Finding(verdict.code, verdict.message, place, line, link, replacement)
            self._groups[verdict].append(finding)
            self._by_file[file].append(finding)

    def _link_to(self, place: Destination, file: str, like: str) -> str:
        """A link for the page in `file`, in the style of the link `like` and with its query."""
        url, fragment = self._urls.of_file(place.path), place.fragment
        if place.is_external:
            address, _, fragment = place.path.partition("#")
        elif place.path == file and fragment:
            address = ""
        elif self._urls.is_known and is_absolute(like):
            address = url.address
        elif self._urls.is_known and like.startswith("/"):
            address = url.path
        else:
            address = relative_url(
                *(quote(f, errors="surrogateescape") for f in (file, place.path))
            )
        address = with_query(address, like.partition("#")[0].partition("?")[2])
        return f"{address}#{fragment}" if fragment else address
