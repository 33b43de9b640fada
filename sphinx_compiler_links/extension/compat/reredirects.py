"""sphinx-reredirects' `redirects`, whose targets are URLs as the old page would link to them."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from fnmatch import fnmatch
from urllib.parse import unquote

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.compat.peers import REREDIRECTS_MOVES
from sphinx_compiler_links.extension.conf_file import ConfFile
from sphinx_compiler_links.extension.project import Project
from sphinx_compiler_links.extension.settings import wrong_type
from sphinx_compiler_links.findings import Finding, InputError, counted
from sphinx_compiler_links.moves.file import Declared
from sphinx_compiler_links.moves.layout import Layout, relative_url, without_slash
from sphinx_compiler_links.moves.names import (
    Kind,
    Move,
    Origin,
    Place,
    bare,
    href_name,
    is_safe_page,
    kind_of,
    parse_name,
    shown,
)
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.site.url import is_absolute, join_path

_WILDCARD = re.compile(r"[*?\[\]]")


def read_reredirects(
    app: Sphinx, conf: ConfFile, project: Project, pages: Collection[str], presets: Resolver
) -> tuple[Declared, Layout]:
    """`pages` are the names that a target can be: the live ones, and other lists' old ones."""
    read = _Reredirects(app, conf, project, pages, presets)
    return read.declared, read.layout


def _path_of(link: str) -> str:
    return link.strip().replace("\\", "/").partition("#")[0].partition("?")[0]


class _Reredirects:
    def __init__(
        self,
        app: Sphinx,
        conf: ConfFile,
        project: Project,
        pages: Collection[str],
        presets: Resolver,
    ) -> None:
        value = app.config[REREDIRECTS_MOVES] or {}
        self._project, self._file = project, conf.file
        self._documents = app.env.found_docs
        self.layout = layout = project.layout
        self.declared = Declared()
        if not isinstance(value, Mapping):
            self.declared.complete = False
            self.declared.findings.append(
                conf.invalid(REREDIRECTS_MOVES, wrong_type(value, "a dict").message)
            )
            return
        sources = {key: old for key in value if (old := self._old_page(key, value[key]))}
        # Under `dirhtml`, a key with the file suffix names that very file.
        verbatim = {old for old in sources.values() if old.endswith(layout.file_suffix)}
        self.layout = replace(layout, verbatim=frozenset(verbatim if layout.folders else ()))
        self._pages = {*pages, *sources.values()}
        for key, old in sources.items():
            try:
                new = self._target(old, value[key])
            except InputError as error:
                self._report("invalid", key, error.message)
                continue
            if kind_of(new) is Kind.HREF and (meant := self._page_from_root(old, value[key], new)):
                new = self._mend(key, old, value[key], meant)
                if presets.resolve(old).moved:
                    continue
            self.declared.moves.append(Move(old, new, Origin.REREDIRECTS, self._file, None, key))

    def _old_page(self, key: object, target: object) -> str | None:
        try:
            if not isinstance(key, str) or not isinstance(target, str):
                raise InputError(
                    f"a name {wrong_type(target if isinstance(key, str) else key, 'text').message}"
                )
            if _WILDCARD.search(key):
                self._explain_wildcard(key)
                return None
            page = without_slash(parse_name(key, ()))
            if not is_safe_page(page):
                raise InputError(f"{shown(key)} is not a docname; put it in compiler_links_moves")
        except InputError as error:
            self._report("invalid", key, error.message)
            return None
        return self.layout.page_of_file(page) or page

    def _explain_wildcard(self, pattern: str) -> None:
        matches = sorted(name for name in self._documents if fnmatch(name, pattern))
        cure = "declare the move in compiler_links_moves, as in 'old/*': 'new/*'"
        if not matches:
            self._report("invalid", pattern, f"{shown(pattern)} matches no document; {cure}")
            return
        self._report(
            "shadowed",
            pattern,
            f"{shown(pattern)} matches {counted(len(matches), 'live page')}, such as "
            f"{shown(matches[0])}, and a live page is never overwritten; delete the sources, "
            f"and {cure}",
        )

    def _target(self, old: str, target: str) -> str:
        has_host = target.strip().startswith("//")
        if (is_absolute(target) and not has_host) or not target.strip() or not target.isprintable():
            if kind_of(url := parse_name(target)) is Kind.URL:
                return url
            raise InputError(f"{shown(target)} is not a path, nor a URL with http:// or https://")
        address, _, fragment = target.strip().replace("\\", "/").partition("#")
        path, mark, query = address.partition("?")
        if has_host:
            return href_name(str(Place(address, fragment)))
        rooted = path.startswith("/")
        path = join_path("", path[1:]) if rooted else join_path(self.layout.url(old), path)
        if not mark and (page := self._page_at(path, old)):
            return str(Place(page, unquote(fragment)))
        if rooted and "/" not in old:
            # It makes a rooted target relative only for an old page in a folder.
            path = f"/{path}"
        return href_name(str(Place(path + mark + query, fragment)))

    def _page_from_root(self, old: str, target: str, found: str) -> str | None:
        """The page that a relative target names from the root, if what it `found` is nothing."""
        path = _path_of(target)
        if path.startswith("/") or not path or self._page_at(_path_of(bare(found)), old):
            return None
        page = self._page_at(join_path("", path), old)
        if page in {None, old} or unquote(_path_of(bare(found))) in self._project.copied_files:
            return None
        return page

    def _mend(self, key: str, old: str, target: str, page: str) -> str:
        """Warn of a target that was written from the root, and read it that way."""
        here, path = self.layout.url(old), _path_of(target)
        link = relative_url(here, self.layout.url(page)) + target.strip()[len(path) :]
        # Only a web site shows which URLs its pages have.
        if self._project.writes_site:
            self._report(
                "missing_target",
                key,
                f"{shown(key)} leads to {shown(join_path(here, path))}, which does not exist, "
                f"since a target starts at the old page; for {shown(page)}, write {shown(link)}",
            )
        return self._target(old, link)

    def _page_at(self, path: str, old: str) -> str | None:
        pages = [page for page in self.layout.pages_at(path) if page in self._pages]
        return min(pages, key=lambda page: (page not in self._documents, page == old), default=None)

    def _report(self, code: str, key: object, message: str) -> None:
        self.declared.findings.append(
            Finding(code, f"{REREDIRECTS_MOVES}: {message}", self._file, None, str(key))
        )
