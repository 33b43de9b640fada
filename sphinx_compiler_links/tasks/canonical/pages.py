"""Sets the canonical link in each page of each version."""

from __future__ import annotations

import os
from collections.abc import Iterator

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.publish.head import canonical_tags, set_canonical
from sphinx_compiler_links.site import markup
from sphinx_compiler_links.tasks.canonical.build import Build
from sphinx_compiler_links.tasks.canonical.choice import Choice
from sphinx_compiler_links.tasks.canonical.versions import Shelf
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.progress import Progress
from sphinx_compiler_links.tasks.rewrite import Rewrite, Text, line_numbers, unreadable


def rewrite_pages(
    shelf: Shelf, catalog: Catalog, excludes: Excludes, progress: Progress
) -> Iterator[Rewrite]:
    choice = Choice(shelf, catalog, excludes)
    pages = [
        (build, page, is_redirect)
        for build in shelf.builds
        if _lies_in(shelf.root, build.folder)
        for page, is_redirect in _pages_of(build)
        if not excludes.match(f"{build.name}/{build.site.layout.file(page)}")
        # A symlink's content belongs to another page.
        if not os.path.islink(build.path(page))
    ]
    for build, page, is_redirect in progress(pages, "Setting canonical links", len(pages)):
        url = choice.url_for_redirect(build, page) if is_redirect else choice.url(build, page)
        if url:
            yield _rewrite(build.path(page), url, adds=not is_redirect)


def _lies_in(root: str, folder: str) -> bool:
    return os.path.realpath(folder).startswith(os.path.join(os.path.realpath(root), ""))


def _pages_of(build: Build) -> list[tuple[str, bool]]:
    real = [(page, False) for page in (*build.site.pages, *build.leftovers)]
    return sorted([*real, *((page, True) for page in build.site.redirects)])


def _rewrite(path: str, url: str, *, adds: bool) -> Rewrite:
    try:
        text = Text.of(read_bytes(path))
    except InputError as error:
        return unreadable(path, error.message)
    content = text.content
    if b"\0" in content[:1024]:
        return unreadable(path, f"cannot read {path}: it is not text")
    links, _ = canonical_tags(content)
    new = set_canonical(content, url) if links or adds else content
    if new == content:
        return Rewrite(path)
    old = markup.values(content, links[0]).get("href") if links else None
    line = next(line_numbers(content, [links[0].start])) if links else None
    if old == url:
        message = f"{url} must be the only canonical link, and agree with og:url"
    else:
        message = f"{old or 'no canonical link'} -> {url}"
    return Rewrite(path, text, new, (Finding("bad_canonical", message, path, line, old, url),))
