"""Which of a page's links its project chose on purpose, as far as the finished files show that.

A link that names the page's own copy in some version is the command's to set. So is a dead one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import without_page_ending
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.table import Table
from sphinx_compiler_links.publish.head import stated_urls
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.url import Url
from sphinx_compiler_links.site.versions import is_version_name
from sphinx_compiler_links.tasks.versions.builds import BuiltVersion, VersionSet

_PAGES_TO_SAMPLE = 10


class KeptLinks:
    """Tells which canonical links a project chose.

    `moves` are the tables in force for each version.
    """

    def __init__(
        self,
        versions: VersionSet,
        catalog: Catalog,
        moves: Mapping[BuiltVersion, Sequence[Table]],
        store: FolderStore,
    ) -> None:
        self._versions = versions
        self._store = store
        self._moves = {build: Resolver(tables, None) for build, tables in moves.items()}
        # Read ahead of any edit, which would change what the pages say.
        self._bases = {build: _former_bases(build, catalog) for build in versions.builds}

    def first(self, build: BuiltVersion, page: str, links: Iterable[str], ours: str) -> str | None:
        """The first of a page's links that stays, where the command would name `ours`."""
        others = (link for link in links if link != ours and link.strip())
        return next((link for link in others if self._stays(build, page, link, ours)), None)

    def _stays(self, build: BuiltVersion, page: str, link: str, ours: str) -> bool:
        urls = self._store.urls
        url = Url.parse(link, urls.at(f"{build.name}/{build.site.layout.url(page)}"))
        if url is None:
            return False
        path = urls.path_of(url)
        folder, _, rest = (path or "").partition("/")
        if there := self._versions.folders.get(unquote(folder)):
            named = there.site.layout.page_at(rest, there.site.pages)
            if named not in there.site.pages:
                return False
            return _is_respelled(link, ours) or self._is_another_page(build, page, there, named)
        if any(url.below(base) is not None for base in self._bases[build]):
            return False
        if path is not None:
            response = self._store.get(url)
            is_redirect = response and response.page and response.page.is_redirect
            return bool(response and response.file and not is_redirect)
        base = _base_in(url, build.site.layout.url(page))
        return not (base and is_version_name(base.path.split("/")[-2]))

    def _is_another_page(
        self, build: BuiltVersion, page: str, there: BuiltVersion, named: str
    ) -> bool:
        """No run of the command names a page that this version has too, unless a move led there."""
        if named in build.site.layout.docnames(page) or named not in build.site.pages:
            return False
        if there is build:
            return True
        moves = (self._moves[version] for version in (build, there, self._versions.stable))
        return not any(resolver.page_step(page) for resolver in moves)


def _is_respelled(link: str, ours: str) -> bool:
    """Without `.html` or `index.html`, as hosts that hide those want it."""
    return link in {ours.removesuffix(".html"), ours.removesuffix("index.html")}


def _base_in(url: Url, page_url: str) -> Url | None:
    """What stands before a page's own name in a URL."""
    name, path = (without_page_ending(unquote(text)) for text in (f"/{page_url}", url.path))
    if not path.endswith(name):
        return None
    return Url.parse(path.removesuffix(name) + "/", url)


def _former_bases(build: BuiltVersion, catalog: Catalog) -> list[Url]:
    """Where a version was meant to be published: by the options, its record, or its pages."""
    recorded, pages = build.site.bases, sorted(build.site.pages)
    named = map(Url.parse, (*catalog.bases.legacy, *recorded.current, *recorded.legacy))
    sample = pages[:: max(1, len(pages) // _PAGES_TO_SAMPLE)]
    used = Counter(
        _base_in(url, build.site.layout.url(page))
        for page in sample
        for url in filter(None, map(Url.parse, stated_urls(build.content(page))[0][:1]))
    )
    common = (base for base, count in used.items() if count > len(sample) / 2)
    return list(filter(None, [*named, *common]))
