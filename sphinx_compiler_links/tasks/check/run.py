"""Checks each page of a folder in turn, and groups what it finds by target."""

from __future__ import annotations

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import quote_fragment
from sphinx_compiler_links.moves.names import is_url
from sphinx_compiler_links.site.versions import Version, is_built_site, read_versions
from sphinx_compiler_links.tasks.check.addresses import Addresses, Outside, split_link
from sphinx_compiler_links.tasks.check.canonicals import Canonicals
from sphinx_compiler_links.tasks.check.hints import Hints
from sphinx_compiler_links.tasks.check.host import Host
from sphinx_compiler_links.tasks.check.page import Page
from sphinx_compiler_links.tasks.check.verdict import REDIRECTED, Verdict, above_the_folder, judge
from sphinx_compiler_links.tasks.check.visit import Fault, Visitor
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.progress import Progress, no_progress


@dataclass
class Checked:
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
) -> Checked:
    """Raises `InputError`."""
    if not os.path.isdir(root):
        raise InputError(f"{root} {_why_no_folder(root)}", root)
    excludes = excludes.below(root)
    host = Host(root, excludes)
    checker = _Checker(host, Addresses(base_url, catalog.bases.legacy), catalog, excludes)
    files = list(host.page_files())
    if not files:
        left = " that --exclude leaves" if excludes else ""
        raise InputError(f"{root} has no HTML pages{left}; give the folder of a built site", root)
    for file in progress(files, "Checking", len(files)):
        checker.check_page(file)
    return checker.result()


def _why_no_folder(root: str) -> str:
    if is_url(root):
        return "is a URL, and check reads a folder; for a deployed site there is verify"
    return "is not a folder" if os.path.exists(root) else "does not exist"


def _versions_in(root: str) -> list[Version]:
    """Inside a build, a folder with a name such as `dev` is only a part of the docs."""
    return [
        version
        for version in read_versions(root)
        if not is_built_site(root)
        or is_built_site(os.path.join(root, version.alias_of or version.name))
    ]


class _Target(NamedTuple):
    """What an address leads to, with enough to pass most links at a glance."""

    path: str | Outside
    # Empty unless the address leads straight to a file.
    good_fragments: Collection[str]
    is_direct: bool
    # The fragments that have been linked to and work, for the totals.
    kept: set[str]


class _Checker:
    def __init__(
        self, host: Host, addresses: Addresses, catalog: Catalog, excludes: Excludes
    ) -> None:
        versions = _versions_in(host.root)
        aliases = {v.name: v.alias_of for v in versions if v.alias_of and not v.is_symlink}
        self._host = host
        self._addresses = addresses
        self._excludes = excludes
        self._visitor = Visitor(host, addresses, aliases)
        self._canonicals = Canonicals(host, addresses, self._visitor, aliases)
        self._hints = Hints(host, self._visitor, catalog, {version.name for version in versions})
        self._checked = Checked()
        self._groups: dict[Verdict, list[Finding]] = defaultdict(list)
        self._kept: dict[str, set[str]] = defaultdict(set)
        self._verdicts: dict[tuple[str, str], Verdict | None] = {}
        # Pages of one folder share most of their addresses.
        self._folder = ""
        self._targets: dict[str, _Target] = {}

    def check_page(self, file: str) -> None:
        page = self._host.page(file)
        if page is None:
            return
        if (folder := posixpath.dirname(file)) != self._folder:
            self._folder, self._targets = folder, {}
        found = list(self._check_jump(file, page))
        # A redirect page's own link and canonical would repeat the news about its target.
        if not page.is_redirect:
            found += self._check_links(file, page)
        if page.canonicals and not (page.is_redirect and found):
            found += self._canonicals.check(file, page)
            self._checked.absolute_canonicals += is_url(page.canonicals[0][1])
        for line, link, verdict in dict.fromkeys(found):
            if not self._excludes.match(verdict.target.partition("#")[0]):
                self._groups[verdict].append(self._finding(file, page, line, link, verdict))
        self._checked.pages += 1
        page.links, page.lines = [], []  # Only the anchors are needed from here on.

    def result(self) -> Checked:
        def order(verdict: Verdict) -> tuple[bool, str, str]:
            return verdict.code == REDIRECTED, verdict.code, verdict.target

        checked = self._checked
        for verdict in sorted(self._groups, key=order):
            checked.groups[verdict] = sorted(
                self._groups[verdict], key=lambda finding: (finding.file, finding.line or 0)
            )
        checked.kept = sum(map(len, self._kept.values()))
        checked.unreadable = self._host.unreadable
        if self._addresses.base:
            checked.absolute_canonicals = 0
        return checked

    def _check_links(self, file: str, page: Page) -> Iterator[tuple[int, str, Verdict]]:
        self._checked.links += len(page.links)
        targets = self._targets if page.base is None else {}
        targets[""] = self._target("", file, page)
        for line, link in zip(page.lines, page.links, strict=True):
            address, mark, fragment = link.partition("#")
            target = targets.get(address)
            if target is None:
                target = targets[address] = self._target(address, file, page)
            if fragment in target.good_fragments or (target.is_direct and not mark):
                target.kept.add(fragment)
            elif target.path is not Outside.ELSEWHERE and (
                verdict := self._check_link(link, file, page)
            ):
                yield line, link, verdict

    def _target(self, written: str, file: str, page: Page) -> _Target:
        address, _ = split_link(written, page.base)
        path = self._addresses.path_of(address, file)
        # `?query` names whichever page it is on, so what it leads to cannot be shared.
        if isinstance(path, Outside) or (written and not address):
            return _Target(path, (), False, set())
        end = self._host.file_at(path)
        linked = self._host.page(end) if end else None
        if end is None or (linked and linked.is_redirect):
            return _Target(path, (), False, set())
        return _Target(path, linked.anchors if linked else (), True, self._kept[end])

    def _check_link(self, link: str, file: str, page: Page) -> Verdict | None:
        address, fragment = split_link(link, page.base)
        path = self._addresses.path_of(address, file)
        if isinstance(path, Outside):
            self._checked.from_host_root += path is Outside.FROM_HOST_ROOT
            return above_the_folder(address) if path is Outside.ABOVE else None
        if (path, fragment) not in self._verdicts:
            visit = self._visitor.visit(path, fragment)
            verdict = judge(path, fragment, visit)
            self._verdicts[path, fragment] = verdict and self._hints.add_to(verdict, visit)
            if verdict is None:
                self._kept[visit.file or path].add(fragment)
        return self._verdicts[path, fragment]

    def _check_jump(self, file: str, page: Page) -> Iterator[tuple[int, str, Verdict]]:
        """Old URLs are there for visitors from outside, so they count with no link to them."""
        if page.jump is None:
            return
        for anchor, url in {"": page.jump.target, **page.jump.sections}.items():
            if not url:
                continue
            fragment = quote_fragment(anchor)
            visit = self._visitor.visit(file, fragment)
            path = self._addresses.path_of(split_link(url, page.base)[0], file)
            self._checked.from_host_root += path is Outside.FROM_HOST_ROOT
            # A preset knows sections that this version may lack. The visitor still gets the page.
            if visit.fault is Fault.NO_ANCHOR and self._hints.is_from_preset(file, anchor):
                continue
            verdict = judge(file, fragment, visit)
            if verdict and (visit.fault or visit.redirects > 1):
                yield page.jump_line or 1, url, verdict

    def _finding(self, file: str, page: Page, line: int, link: str, verdict: Verdict) -> Finding:
        replacement = None
        if verdict.better and page.base is None:
            replacement = self._addresses.link_to(verdict.better, file, like=link)
        place = self._host.on_disk(file)
        return Finding(verdict.code, verdict.message, place, line, link, replacement)
