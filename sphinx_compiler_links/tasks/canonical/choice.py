"""Which page each page's canonical link names, and the edits that make it so."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache

from sphinx_compiler_links.files import Text, line_numbers, read_bytes
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.publish.head import (
    canonical_tags,
    is_real_page,
    set_canonical,
    stated_urls,
    wants_no_link,
)
from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.url import SiteUrls, Url
from sphinx_compiler_links.site.visit import visit
from sphinx_compiler_links.tasks.canonical.kept import KeptLinks
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.progress import Progress
from sphinx_compiler_links.tasks.rewrite import Rewrite, unreadable
from sphinx_compiler_links.tasks.versions.builds import BuiltVersion, VersionSet
from sphinx_compiler_links.tasks.versions.pairs import Pairs


def rewrite_pages(
    versions: VersionSet, catalog: Catalog, excludes: Excludes, progress: Progress
) -> Iterator[Rewrite]:
    choice = Choice(versions, catalog, excludes)
    pages = [
        (build, page, file, is_redirect)
        for build in versions.builds
        if build.is_ours_to_change
        for page, file, is_redirect in _pages_of(build)
        if not excludes.match(f"{build.name}/{file}")
        # A symlink's content belongs to another page.
        if not os.path.islink(build.path(file))
        if not (build.is_nested(page) and (is_redirect or page not in build.site.pages))
    ]
    for build, page, file, is_redirect in progress(pages, "Setting canonical links", len(pages)):
        url = choice.url_for_redirect(build, file) if is_redirect else choice.url(build, page)
        if url:
            yield _rewrite(choice, build, page, file, url, is_redirect=is_redirect)


def _pages_of(build: BuiltVersion) -> list[tuple[str, str, bool]]:
    """Each with its file, and whether that is a redirect page."""
    site, file_of = build.site, build.site.layout.file
    pages = [(page, file_of(page), False) for page in (*site.pages, *build.leftovers)]
    pages += ((page, file_of(page), True) for page in site.redirects)
    legacy = ((page, file, True) for file, page in site.legacy_pages.items())
    return sorted([*pages, *(entry for entry in legacy if os.path.isfile(build.path(entry[1])))])


def _rewrite(
    choice: Choice, build: BuiltVersion, page: str, file: str, url: str, *, is_redirect: bool
) -> Rewrite:
    path = build.path(file)
    try:
        text = Text.of(read_bytes(path))
    except InputError as error:
        return unreadable(path, error.message)
    content = text.content
    if Text(content[:1024]).is_binary:
        return unreadable(path, f"cannot read {path}: it is not text")
    links, _ = canonical_tags(content)
    if not is_real_page(content) or (not links and (is_redirect or wants_no_link(content))):
        return Rewrite(path)
    # A redirect page only repeats what its target says.
    stated, og_urls = ([], []) if is_redirect else stated_urls(content)
    url = choice.kept.first(build, page, stated, url) or url
    og_url = choice.kept.first(build, page, [u for u in og_urls if u not in stated], url)
    new = set_canonical(content, url, og_url)
    if new == content:
        return Rewrite(path)
    old = markup.values(content, links[0]).get("href") if links else None
    line = next(line_numbers(content, [links[0].start])) if links else None
    if old == url:
        message = f"{url} must be the only canonical link, and agree with og:url"
    else:
        message = f"{old or 'no canonical link'} -> {url}"
    return Rewrite(path, text, new, (Finding("bad_canonical", message, path, line, old, url),))


class Choice:
    """The answer is what the best copy of a page names, so there is never a chain."""

    def __init__(self, versions: VersionSet, catalog: Catalog, excludes: Excludes) -> None:
        self._versions = versions
        self._excludes = excludes
        self._preferred = [versions.stable, *versions.releases]
        self._pairs = Pairs(versions, catalog)
        self._store = FolderStore(versions.root, SiteUrls(versions.base))
        self.kept = KeptLinks(versions, catalog, self._pairs.moves, self._store)
        self._named_by = cache(self._link_of)

    def url(self, build: BuiltVersion, page: str) -> str | None:
        """Each step leads to a version that is preferred, so the search ends."""
        better = next(self._better_places(build, page), None)
        if better is None:
            # A site inside a version is only pointed at its copy in another one.
            return None if build.is_nested(page) else self._versions.url(build, page)
        while onward := next(self._better_places(*better), None):
            better = onward
        return self._named_by(*better)

    def _link_of(self, build: BuiltVersion, page: str) -> str:
        """Of a page that has no better copy."""
        url, stated = self._versions.url(build, page), stated_urls(build.content(page))[0]
        kept = self.kept.first(build, page, stated, url)
        return str(Url.parse(kept, Url.of(url)) or url) if kept else url

    def url_for_redirect(self, build: BuiltVersion, redirect_file: str) -> str | None:
        """That of the page which it leads to, in whichever version."""
        start = self._store.urls.of_file(f"{build.name}/{redirect_file}")
        visited = visit(self._store, start)
        if not visited.arrives or not (end := visited.end.response) or not end.page:
            return None
        end.page.forget_links()
        folder, _, file = (end.file or "").partition("/")
        there = self._versions.folders.get(folder)
        name = there and there.site.layout.page_of_file(file)
        found = self._pairs.live[there].page_named(name) if there and name else None
        if not (there and found and (url := self.url(there, found))):
            return None
        return self._named_by(there, found) if url == self._versions.url(there, found) else url

    def _better_places(self, here: BuiltVersion, page: str) -> Iterator[tuple[BuiltVersion, str]]:
        for there in self._preferred:
            if there is here and page in here.site.pages:
                return
            found = self._pairs.counterpart(here, there, page)
            if found is None:
                continue
            # A page that is left out keeps its own link, which may lead anywhere.
            file = f"{there.name}/{there.site.layout.file(found)}"
            if there is self._versions.stable or not self._excludes.match(file):
                yield there, found
