"""Where a broken link should lead: by the moves, or to a file whose name differs in case only."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from functools import cache
from urllib.parse import quote

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import Layout, docnames
from sphinx_compiler_links.moves.names import Kind, Place
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.open import open_site, read_record
from sphinx_compiler_links.site.record import RECORD_NAME, parse_record
from sphinx_compiler_links.site.url import Url
from sphinx_compiler_links.site.visit import Visit, visit
from sphinx_compiler_links.tasks.check.verdict import Destination, LinkJudge, Verdict


class Hints:
    """Suggests where a broken link should lead.

    `versions` are the subfolders that docnames start at.
    """

    def __init__(
        self, store: FolderStore, judge: LinkJudge, catalog: Catalog, versions: Collection[str]
    ) -> None:
        self._store = store
        self._judge = judge
        self._catalog = catalog
        self._versions = versions
        self._site = cache(self._read_site)
        self._copies = cache(self._read_copies)
        self._preset_anchors = cache(self._read_preset_anchors)

    def add_to(self, verdict: Verdict, visited: Visit) -> Verdict:
        start = self._judge.destination(visited.end.url)
        if visited.is_redirected or visited.trouble or start.is_external:
            return verdict
        if instead := self._by_moves(start.path, visited.end.url.anchor):
            hint = f"the moves lead to {instead}"
        elif visited.end.is_dead and (file := self._store.in_other_case(start.path)):
            instead, hint = start._replace(path=file), f"{file} differs only in letter case"
        else:
            return verdict
        return verdict._replace(message=f"{verdict.message}; {hint}", instead=instead)

    def original_of(self, file: str) -> str | None:
        """The file that this one is a copy of, since it has moved."""
        prefix = self._version_of(file)
        original = self._copies(prefix).get(file.removeprefix(prefix))
        return prefix + original if original and self._store.is_file(prefix + original) else None

    def is_from_preset(self, file: str, anchor: str) -> bool:
        """Whether, by the record of the file's version, only a preset moves such an anchor."""
        return anchor in self._preset_anchors(self._version_of(file))

    def _version_of(self, path: str) -> str:
        folder = path.partition("/")[0]
        return f"{folder}/" if folder in self._versions else ""

    def _by_moves(self, path: str, anchor: str) -> Destination | None:
        prefix = self._version_of(path)
        if not (site := self._site(prefix)):
            return None
        resolver, layout = site
        pages = layout.pages_at(quote(path.removeprefix(prefix), errors="surrogateescape"))
        end = resolver.resolve_any(pages, anchor)
        if not end.moved:
            return None
        address = layout.address(end.place)
        if end.kind is Kind.URL:
            return Destination(address, is_external=True)
        url = Url.parse(f"./{address}", self._store.urls.of_file(prefix))
        trial = url and visit(self._store, url)
        if trial and trial.arrives and trial.end.response and trial.end.has_anchor:
            return self._judge.end_of(trial)
        return None

    def _read_site(self, prefix: str) -> tuple[Resolver, Layout] | None:
        """None if no move can apply, which spares most runs a second reading of the site."""
        folder = prefix.removesuffix("/")
        stems = (
            file.removeprefix(prefix).rpartition(".")[0] for file in self._store.page_files(folder)
        )
        names = [name for stem in stems for name in docnames(stem, folders=True)]
        if not (self._catalog.moves.references or any(self._catalog.page_tables(names))):
            return None
        try:
            site = open_site(self._store.on_disk(folder))
        except InputError as error:
            self._store.unreadable[prefix] = error.finding()
            return None
        return self._catalog.at(site.places()).resolver(site.live()), site.layout

    def _read_copies(self, prefix: str) -> dict[str, str]:
        with suppress(InputError):
            content = read_bytes(self._store.on_disk(prefix + RECORD_NAME))
            # Most sites have none, and a large record takes long to parse.
            if b'"copies"' in content:
                return parse_record(content, RECORD_NAME).copies
        return {}

    def _read_preset_anchors(self, prefix: str) -> set[str]:
        try:
            site = read_record(self._store.on_disk(prefix))
        except InputError as error:
            self._store.unreadable[prefix] = error.finding()
            return set()
        return _anchors(site.preset_moves) - _anchors(site.moves) if site else set()


def _anchors(names: Collection[str]) -> set[str]:
    return {Place.of(name).anchor for name in names} - {""}
