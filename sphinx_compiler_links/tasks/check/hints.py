"""Where a broken link should lead: by the moves, or to a file whose name differs in case only."""

from __future__ import annotations

from collections.abc import Collection
from urllib.parse import unquote

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import Place, is_url
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.site.folder import read_folder, read_record
from sphinx_compiler_links.tasks.check.addresses import Better, encoded
from sphinx_compiler_links.tasks.check.host import Host
from sphinx_compiler_links.tasks.check.verdict import Verdict, end_of
from sphinx_compiler_links.tasks.check.visit import Fault, Visit, Visitor


class Hints:
    """`versions` are the subfolders that docnames start at."""

    def __init__(
        self, host: Host, visitor: Visitor, catalog: Catalog, versions: Collection[str]
    ) -> None:
        self._host = host
        self._visitor = visitor
        self._catalog = catalog
        self._versions = versions
        self._sites: dict[str, tuple[Resolver, Layout] | None] = {}
        self._preset_anchors: dict[str, set[str]] = {}

    def add_to(self, verdict: Verdict, visit: Visit) -> Verdict:
        if visit.route or not visit.fault:
            return verdict
        if better := self._by_moves(visit):
            hint = f"the moves lead to {better}"
        elif visit.fault is Fault.NO_FILE and (file := self._host.in_other_case(visit.path)):
            better, hint = Better(file, visit.fragment), f"{file} differs only in letter case"
        else:
            return verdict
        return verdict._replace(message=f"{verdict.message}; {hint}", better=better)

    def is_from_preset(self, file: str, anchor: str) -> bool:
        """Whether, by the record of the file's version, only a preset moves such an anchor."""
        prefix = self._version_of(file)
        if prefix not in self._preset_anchors:
            self._preset_anchors[prefix] = set()
            try:
                if site := read_record(self._host.on_disk(prefix)):
                    self._preset_anchors[prefix] = _anchors(site.preset_moves) - _anchors(
                        site.moves
                    )
            except InputError as error:
                self._host.unreadable.append(error.finding())
        return anchor in self._preset_anchors[prefix]

    def _version_of(self, path: str) -> str:
        folder = path.partition("/")[0]
        return f"{folder}/" if folder in self._versions else ""

    def _by_moves(self, visit: Visit) -> Better | None:
        prefix = self._version_of(visit.path)
        if prefix not in self._sites:
            self._sites[prefix] = self._read_site(prefix)
        if not (site := self._sites[prefix]):
            return None
        resolver, layout = site
        pages = layout.pages_at(encoded(visit.path.removeprefix(prefix)))
        end = resolver.resolve_any(pages, unquote(visit.fragment))
        if not end.moved:
            return None
        url = layout.address(end.place)
        if is_url(url):
            return Better(url, is_external=True)
        address, _, fragment = url.partition("#")
        trial = self._visitor.visit(prefix + unquote(address), fragment)
        return None if trial.fault else end_of(trial)

    def _read_site(self, prefix: str) -> tuple[Resolver, Layout] | None:
        """None if no move can apply, which spares most runs a second reading of the site."""
        folder = prefix.removesuffix("/")
        files = self._host.page_files(folder)
        names = [file.removeprefix(prefix).rpartition(".")[0] for file in files]
        names += [name.removesuffix("/index") for name in names]
        if not self._catalog.moves.pages and not self._catalog.preset_tables(names):
            return None
        try:
            site = read_folder(self._host.on_disk(folder))
        except InputError as error:
            self._host.unreadable.append(error.finding())
            return None
        return self._catalog.resolver(site.live()), site.layout


def _anchors(names: Collection[str]) -> set[str]:
    return {Place.of(name).anchor for name in names} - {""}
