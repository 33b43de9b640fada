"""The output as Sphinx left it: which pages and files there are, and which ids they really have."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.extension.canonical import ProjectLinks
from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.project import Project
from sphinx_compiler_links.extension.saved import SavedState
from sphinx_compiler_links.files import Text, read_bytes, walk_files
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.names import is_safe_page
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.publish.head import is_real_page, set_canonical, set_script
from sphinx_compiler_links.publish.publisher import is_redirect_page_of
from sphinx_compiler_links.site.content import summarize
from sphinx_compiler_links.site.folder import ASSET_FOLDERS, PAGE_SUFFIXES
from sphinx_compiler_links.site.model import PageSummary, Site
from sphinx_compiler_links.site.page import parse_redirect
from sphinx_compiler_links.site.redirect import Redirect
from sphinx_compiler_links.site.versions import listed_files, nested_sites


class Finished(NamedTuple):
    """The pages and files in the output folder, once Sphinx is done."""

    pages: dict[str, PageSummary]
    # The project's own redirect pages. They are followed, and never replaced.
    redirects: dict[str, Redirect]
    # The same for files that no docname stands for, such as `a.html` under `dirhtml`.
    redirect_files: dict[str, Redirect]
    # The other files that Sphinx did not render, and those of them that an extension put there.
    files: frozenset[str]
    foreign_files: list[str]
    # The pages whose canonical link is the project's choice, and not ours.
    chosen_links: dict[str, str | None]
    # The files of the sites that were built into subfolders.
    other_sites: set[str]
    # From this time on, a file in the folder is this build's work.
    started_ns: int


class OutputReader(NamedTuple):
    """Reads the pages that this build wrote, and gives each its canonical link on the way."""

    folder: OutputFolder
    project: Project
    project_links: ProjectLinks
    # The last build's record and state, which stand for the pages that have not changed.
    last: Site
    saved: SavedState
    # From this time on, a file in the folder is this build's work.
    started_ns: int
    has_new_hooks: bool
    resolver: Resolver

    def read(self, env: BuildEnvironment, generated: Collection[str]) -> Finished:
        layout, root = self.project.layout, self.folder.root
        generated = {*generated, *private_api.viewcode_pages(env)}
        rendered = {*env.found_docs, *filter(self._stamp, generated)}
        taken = set(map(layout.file, rendered))
        on_disk = list(walk_files(root, ASSET_FOLDERS.__contains__))
        known = {*taken, *self.project.extra_files}
        ours = (*self.last.copies, *self.last.legacy_pages)
        known.update(file for file in ours if self.folder.changed_ns(file) < self.started_ns)
        sites = nested_sites(file for file in on_disk if file not in known)
        theirs = _files_of_other_sites(self.folder, on_disk, sites, self.last) - known
        foreign = self._written_by_others(on_disk, known, sites)
        copied = [file for file in (*self.project.extra_files, *foreign) if file not in taken]
        others = {name for name in map(layout.page_of_file, copied) if name and is_safe_page(name)}
        live = Live(dict.fromkeys(rendered | others), frozenset(copied), layout.folders)
        site = Resolver(self.resolver.tables, live)
        chosen = {page: url for page, url in self.saved.chosen_links.items() if page in rendered}
        found = {
            name: self._page(name, site if name in rendered else None, chosen)
            for name in sorted(rendered | others)
        }
        assets = [
            f"{folder}/{file}"
            for folder in ASSET_FOLDERS - {"_sources"}
            for file in walk_files(root + folder)
        ]
        pages = {name: page for name, page in found.items() if isinstance(page, PageSummary)}
        redirects = {name: page for name, page in found.items() if isinstance(page, Redirect)}
        files = {*self.project.extra_files, *assets, *foreign} - set(map(layout.file, redirects))
        nameless = (f for f in copied if f.endswith(PAGE_SUFFIXES) and not layout.page_of_file(f))
        by_file = {file: redirect for file in nameless if (redirect := self._redirect_in(file))}
        return Finished(
            pages, redirects, by_file, frozenset(files), foreign, chosen, theirs, self.started_ns
        )

    def stamps(self, pages: Collection[str]) -> dict[str, list[int]]:
        """So that the next build reads only the pages that it writes."""
        return {page: stamp for page in pages if (stamp := self._stamp(page))}

    def _written_by_others(
        self, files: list[str], known: set[str], sites: tuple[str, ...]
    ) -> list[str]:
        """What an extension put straight into the folder. Its time tells it from a leftover."""
        last, file_of = self.last, self.last.layout.file
        # A redirect page whose move went may be a hook's now, if this build wrote it.
        unmoved = set(map(file_of, set(last.redirects).difference(self.resolver.tables[0].pages)))
        remembered = set(self.saved.foreign_files) - unmoved
        if not self.has_new_hooks:  # There may be too many redirect pages to ask for each time.
            known |= set(map(file_of, last.redirects)) - unmoved - remembered
        return [
            file
            for file in files
            if file not in known
            if file in remembered or self.folder.changed_ns(file) >= self.started_ns
            if file.startswith(sites) or not self._is_replaced(file)
        ]

    def _is_replaced(self, file: str) -> bool:
        """Another tool's redirect page gives way to a move that starts there."""
        layout = self.project.layout
        names = layout.docnames(page) if (page := layout.page_of_file(file)) else ()
        return any(map(self.resolver.page_step, names)) and bool(self._redirect_in(file))

    def _redirect_in(self, file: str) -> Redirect | None:
        redirect = parse_redirect(self.folder.read(file) or b"")
        return redirect if redirect and redirect.target else None

    def _stamp(self, page: str) -> list[int] | None:
        """Tells one writing of a page's file from another. None if there is no file."""
        try:
            status = os.stat(self.folder.root + self.project.layout.file(page))
        except OSError:
            return None
        return [status.st_mtime_ns, status.st_size]

    def _page(
        self, name: str, site: Resolver | None, chosen: dict[str, str | None]
    ) -> PageSummary | Redirect:
        """With `site`, the page gets its canonical link, and `chosen` is brought up to date."""
        known, stamp = self.last.pages.get(name), self.saved.stamps.get(name)
        if known and stamp and stamp == self._stamp(name):
            return known
        url, file = self.project.layout.url(name), self.project.layout.file(name)
        try:
            content = read_bytes(self.folder.root + file)
        except InputError:
            return PageSummary(url)  # Only some files were built, or the page is past the limit.
        text = Text.of(content)
        has_our_script = name in self.last.forwards
        own = text.stored(set_script(text.content, b"")) if has_our_script else content
        if (redirect := parse_redirect(own)) and redirect.target:
            return redirect
        canonicals, is_asset = self.project_links.canonicals, file.split("/")[0] in ASSET_FOLDERS
        chosen.pop(name, None)
        # Themes and extensions print canonical links in their own ways, so only the HTML can tell.
        if site and canonicals.has_base and not is_asset and is_real_page(text.content):
            link, og_url = self.project_links.for_page(name, text.content, site)
            if link != canonicals.url(name):
                chosen[name] = link and canonicals.absolute(link, name)
            edited = set_canonical(text.content, link, og_url)
            if edited != text.content:
                with suppress(InputError):  # A page behind a symlink is outside the output folder.
                    self.folder.write(file, text.stored(edited))
        return summarize(content, url)


def _files_of_other_sites(
    folder: OutputFolder, files: Iterable[str], sites: tuple[str, ...], last: Site
) -> set[str]:
    """All that lies in those subfolders, but for what the `last` build of this site put there."""
    if not sites:
        return set()
    theirs = {file for file in files if file.startswith(sites)}
    claimed = {site + file for site in sites for file in listed_files(folder.root + site)}
    ours = set(map(last.layout.file, last.pages))
    for page in last.redirects:
        is_inside = (file := last.layout.file(page)) in theirs and file not in claimed
        if is_inside and is_redirect_page_of(last, page, folder.read(file) or b""):
            ours.add(file)
    return theirs - (ours - claimed)
