"""One rules file at the top for all versions, since most hosts read no other."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cached_property

from sphinx_compiler_links.files import Text, read_bytes
from sphinx_compiler_links.findings import Finding, InputError, counted
from sphinx_compiler_links.moves.names import Place, shown
from sphinx_compiler_links.moves.redirects import Plan, Route, plan_redirects
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.publish.publisher import is_redirect_page_of
from sphinx_compiler_links.publish.servers import block
from sphinx_compiler_links.publish.servers.dialects import SERVER_FILES, Server
from sphinx_compiler_links.publish.servers.join import join
from sphinx_compiler_links.publish.servers.rules import ServedSite
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.versions import is_built_site
from sphinx_compiler_links.tasks.rewrite import MISSING, SERVER_LIMIT, STALE, Rewrite, unreadable
from sphinx_compiler_links.tasks.versions.builds import BuiltVersion, VersionSet
from sphinx_compiler_links.tasks.versions.routes import VersionAnchors


class VersionRules:
    """The rules of one version: those that its own build would write, and ours."""

    def __init__(self, build: BuiltVersion, anchors: VersionAnchors) -> None:
        self._build, self._anchors, self._record = build, anchors, anchors.record

    def under(
        self, base: str, routes: Mapping[str, Route], mirror: FolderStore | None
    ) -> ServedSite:
        """The rules at one base path. A `mirror` is an alias made of others' redirect pages."""
        site = self._build.site
        by_file = (Plan() if mirror else self._plan).by_server(routes, self._anchors)
        if mirror:
            return ServedSite(base, site.layout, {}, by_file, set(mirror.own_page_files()), ())
        live = {*map(site.layout.file, (*site.pages, *self._build.leftovers)), *site.nameless}
        targets, files = self._of_its_build
        return ServedSite(base, site.layout, targets, files | by_file, live, site.redirects)

    @cached_property
    def _resolver(self) -> Resolver:
        return self._record.catalog().resolver(self._record.live())

    @cached_property
    def _plan(self) -> Plan:
        return plan_redirects(self._resolver)

    @cached_property
    def _of_its_build(self) -> tuple[dict[str, Place], dict[str, Place]]:
        """By old page and by file. Another tool's redirect page gets no rule, as in a build."""
        build, record, plan, pages = self._build, self._record, self._plan, self._resolver.pages
        routes = {
            page: plan.redirects[page]
            for page in build.site.redirects
            if page in plan.redirects and is_redirect_page_of(record, page, build.content(page))
        }
        legacy = {
            file: plan.route_into(page, pages[page] or ()) if page in pages else routes[page]
            for file, page in build.site.legacy_pages.items()
            if page in pages or page in routes
        }
        copies = {old: self._resolver.resolve(old).place for old in record.copies}
        return plan.by_server(routes, pages), plan.by_server(legacy, pages) | copies


def server_rewrites(
    versions: VersionSet,
    root: str,
    served: Mapping[str, ServedSite],
    wanted: Mapping[str, type[Server]],
) -> Iterator[Rewrite]:
    """The changes to each server's file. One that no server asks for loses our block."""
    # A host may take only so many rules, and the stable version has the most visitors.
    served = dict(sorted(served.items(), key=lambda pair: pair[0] != versions.stable_name))
    for file in SERVER_FILES:
        path = root + file
        # A block of a build is the top folder's own, or else it was joined from a version's file.
        keeps_builds = is_built_site(root) or file not in wanted
        try:
            present = b"" if os.path.islink(path) else _content(path)
            with block.left_alone(path):
                kept = block.blocks_of_builds(present) if keeps_builds else ()
                own = block.without_blocks(present, kept)
            if file in wanted:
                yield _with_rules(root, wanted[file], served, present, own)
            elif own != present:
                yield _rewrite(path, present, own, "rules that were not asked for")
        except InputError as error:
            yield from [unreadable(path, error.message)] if file in wanted else []


def _with_rules(
    root: str, kind: type[Server], served: Mapping[str, ServedSite], present: bytes, own: bytes
) -> Rewrite:
    path, theirs = root + kind.file, {}
    for name, site in served.items():
        content = _content(its_path := f"{root}{name}/{kind.file}")
        with block.left_alone(its_path):
            theirs[site] = _text(block.outside_blocks(content))
    joined = join(kind, _text(own), theirs)
    server, lines, left = kind(_bytes(str(joined))), [], []
    for name, site in served.items():
        rules = server.write(site)
        lines += rules.lines
        for cause, pages in rules.refused.items():
            more = f" and {counted(len(pages) - 1, 'other page')} get" if pages[1:] else " gets"
            left.append(f"in {name}, {shown(pages[0])}{more} no server rule: {cause}")
    rules_text = "".join(f"{line}\n" for line in (*lines, *joined.lines))
    new = block.with_top_block(*map(_bytes, (joined.before, rules_text, joined.after)))
    limits = tuple(Finding(SERVER_LIMIT, message, path) for message in (*left, *server.faults()))
    return _rewrite(path, present, new, "the rules for all versions", limits)


def _content(path: str) -> bytes:
    """Raises `InputError`, since a user's rules that cannot be read would be lost."""
    return read_bytes(path) if os.path.isfile(path) else b""


def _text(content: bytes) -> str:
    return Text.of(content).content.decode(errors="surrogateescape")


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _rewrite(
    path: str, present: bytes, new: bytes, what: str, left: tuple[Finding, ...] = ()
) -> Rewrite:
    if new.split() == present.split():  # Git may have changed the line ends in a checkout.
        return Rewrite(path, left=left)
    finding = Finding(STALE if present else MISSING, what, path)
    return Rewrite(path, Text(present), new, (finding,), left)
