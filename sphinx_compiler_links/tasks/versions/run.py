"""One run: plan what each version lacks, and compare that with what an earlier run wrote."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from urllib.parse import quote

from sphinx_compiler_links.files import Text
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.names import Place, href_name, is_external
from sphinx_compiler_links.moves.redirects import Route
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.shared import SharedSections
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.publish.not_found import FILE, CoveredSite, is_top_file, top_files
from sphinx_compiler_links.publish.redirect_page import RedirectPages
from sphinx_compiler_links.publish.servers.dialects import Netlify, Server
from sphinx_compiler_links.publish.servers.rules import ServedSite, base_path
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.record import RECORD_NAME
from sphinx_compiler_links.site.redirect import FOR_SWITCHERS
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.progress import Progress
from sphinx_compiler_links.tasks.rewrite import (
    FIXED,
    MISSING,
    STALE,
    Rewrite,
    unwritable,
)
from sphinx_compiler_links.tasks.versions.builds import BuiltVersion, VersionSet
from sphinx_compiler_links.tasks.versions.manifest import (
    MANIFEST_NAME,
    ManifestEntry,
    dump_manifest,
    is_manifest,
)
from sphinx_compiler_links.tasks.versions.pairs import PageNames
from sphinx_compiler_links.tasks.versions.routes import Routes, VersionAnchors, names_by_file
from sphinx_compiler_links.tasks.versions.servers import VersionRules, server_rewrites

_HEAD = f'{FOR_SWITCHERS.decode()}\n<meta name="robots" content="noindex">\n'


class Finisher:
    """Plans and writes all that `versions` adds. `servers` are by the name of their file."""

    def __init__(
        self,
        versions: VersionSet,
        catalog: Catalog,
        excludes: Excludes,
        servers: Mapping[str, type[Server]],
        is_dry_run: bool,
    ) -> None:
        self._versions, self._excludes, self._servers = versions, excludes, servers
        self._root = OutputFolder(versions.root, clears=not is_dry_run)
        self._names = PageNames(versions, catalog)
        self._files = names_by_file(versions.builds)
        self._manifest: dict[str, ManifestEntry] = {}
        self._served: dict[str, ServedSite] = {}
        self._covered: dict[BuiltVersion, CoveredSite] = {}

    def rewrites(self, progress: Progress, note: Callable[[str], None]) -> Iterator[Rewrite]:
        builds = self._versions.newest_first()
        for build in progress(builds, "Pairing pages", len(builds)):
            yield from self._for_version(build)
        manifest = {MANIFEST_NAME: dump_manifest(self._manifest)}
        yield from self._at_top(manifest, lambda _, content: is_manifest(content), note)
        if os.path.isfile(self._root.root + RECORD_NAME):
            note("The top folder is a site of its own, so give verify the URL of each version.")
        yield from self._at_top(self._not_found_files(), is_top_file, note)
        yield from server_rewrites(self._versions, self._root.root, self._served, self._servers)

    def save(self, rewrite: Rewrite) -> list[Finding]:
        """Writes the file, or removes it if it is to be empty, and says what came of that."""
        file = rewrite.file.removeprefix(self._root.root)
        try:
            if rewrite.mended and rewrite.new:
                self._root.write(file, rewrite.new, whole=True)
            elif rewrite.mended:
                self._root.remove(file)
        except (InputError, OSError) as error:
            return [unwritable(rewrite.file, error)]
        return [replace(finding, code=FIXED) for finding in rewrite.mended]

    def _for_version(self, build: BuiltVersion) -> Iterator[Rewrite]:
        """The redirect pages of a version and its aliases. Only a mirror needs its own."""
        anchors, site = VersionAnchors(build), build.site
        routes, served = Routes(build, self._names, anchors), VersionRules(build, anchors)
        # What a record lists is its build's to write, even if someone has deleted it.
        taken = set(map(site.layout.file, (*site.pages, *site.redirects, *anchors.record.pages)))
        wanted = self._files.keys() - taken if build.is_ours_to_change else ()
        own = self._routes(build.name, build, wanted, site.switcher_files, routes)
        if build.is_ours_to_change:
            yield from self._pages(build.name, build, own, site.switcher_files)
        names = [name for name, behind in self._versions.folders.items() if behind is build]
        ranks = {}
        for name in names:
            folder, here, mirror = self._root.root + name, own, None
            if name != build.name and not os.path.islink(folder):
                mirror = FolderStore(folder)
                ours = set(filter(mirror.is_for_switchers, mirror.page_files()))
                found = self._routes(name, build, self._files, ours, routes)
                here = _from_mirror(build, found)
                yield from self._pages(name, build, here, ours)
            address = site.layout.with_files(()).address
            targets = {file: address(r.target) or "./" for file, r in here.items() if r.target}
            self._manifest[name] = ManifestEntry(site.source == "record" and not mirror, targets)
            if self._servers:
                base = base_path(self._versions.url_of_folder(name))
                self._served[name] = served.under(base, here, mirror)
            # The 404 page links to the first, and a mirror has no static files.
            ranks[name] = bool(mirror), name != self._versions.stable_name, name != build.name
        listed = anchors.record.pages or (FolderStore(build.folder).inventory("") or site).pages
        self._covered[build] = CoveredSite(
            sorted(ranks, key=ranks.__getitem__),
            site.layout,
            {page: listed.get(page, summary).title for page, summary in site.pages.items()},
            Resolver(self._names.moves_so_far(build), self._names.pairs.live[build]),
        )

    def _routes(
        self,
        name: str,
        build: BuiltVersion,
        files: Iterable[str],
        ours: Collection[str],
        routes: Routes,
    ) -> dict[str, Route]:
        """The routes of the files that have a page to lead to, and no other file in their way."""
        files = sorted(f for f in files if f in ours or not self._excludes.match(f"{name}/{f}"))
        by_name = routes.of({self._files[file] for file in files})

        def is_free(file: str) -> bool:
            return file in ours or not os.path.lexists(f"{self._root.root}{name}/{file}")

        def may_write(shared: SharedSections) -> bool:
            file = build.site.layout.file(shared.page)
            return is_free(file) and not self._excludes.match(f"{name}/{file}")

        return {
            file: route.unshared() if route.shared and not may_write(route.shared) else route
            for file in files
            if (route := by_name.get(self._files[file])) and is_free(file)
        }

    def _pages(
        self, name: str, build: BuiltVersion, routes: Mapping[str, Route], ours: Collection[str]
    ) -> Iterator[Rewrite]:
        layout = build.site.layout.with_files(routes)
        if Netlify in self._servers.values():
            # Visitors would loop through such a file. The rule will do.
            hiding = Netlify.hiding_files(layout, build.site.pages)
            routes = {file: route for file, route in routes.items() if file not in hiding}
        pages = RedirectPages(build.site.pages, layout, lambda page: None, head=_HEAD)
        shared = {layout.file(page): c for page, c in pages.render_shared(routes.values()).items()}
        for file in sorted(set(ours).difference(routes, shared)):
            if not self._excludes.match(path := f"{name}/{file}"):
                yield self._rewrite(path, b"", "no version needs this redirect page any more")
        for file, content in shared.items():
            yield self._rewrite(f"{name}/{file}", content, "the sections of many redirect pages")
        for file, route in routes.items():
            assert route.target
            target, content = layout.address(route.target) or "./", pages.render(file, route)
            if not self._excludes.match(path := f"{name}/{file}"):
                yield self._rewrite(path, content, f"a redirect page to {target}", target)

    def _not_found_files(self) -> dict[str, bytes]:
        stable, sites = self._versions.stable, list(self._covered.values())
        store = FolderStore(stable.folder)
        themed = store.optional("", FILE) or store.optional("", stable.site.layout.file("404"))
        return top_files(base_path(self._versions.base), sites, self._covered[stable], themed)

    def _at_top(
        self,
        wanted: Mapping[str, bytes],
        is_ours: Callable[[str, bytes], bool],
        note: Callable[[str], None],
    ) -> Iterator[Rewrite]:
        """Files that work only together, so none is written if another's file is in the way."""
        present = [file for file in wanted if os.path.lexists(self._root.root + file)]
        ours = [file for file in present if is_ours(file, self._root.read(file) or b"")]
        if foreign := [file for file in present if file not in ours]:
            note(f"Left alone, since this command did not write it: {self._root.root}{foreign[0]}.")
            yield from (self._rewrite(file, b"", "no longer in use") for file in ours)
        else:
            yield from (
                self._rewrite(f, text, "a file for all versions") for f, text in wanted.items()
            )

    def _rewrite(self, file: str, content: bytes, what: str, target: str | None = None) -> Rewrite:
        path, present = self._root.root + file, self._root.read(file)
        # Git may have changed the line ends in a checkout.
        if present is not None and present.replace(b"\r", b"") == content.replace(b"\r", b""):
            return Rewrite(path)
        finding = Finding(MISSING if present is None else STALE, what, path, replacement=target)
        return Rewrite(path, Text(present or b""), content, (finding,))


def _from_mirror(build: BuiltVersion, routes: Mapping[str, Route]) -> dict[str, Route]:
    """For an alias that is a folder of redirect pages, so that the visitor takes one hop."""

    def outside(place: Place) -> Place:
        if is_external(place.page):
            return place
        return place._replace(
            page=href_name(f"../{quote(build.name)}/{build.site.layout.url(place.page)}")
        )

    def all_outside(sections: Mapping[str, Place]) -> dict[str, Place]:
        return {anchor: outside(place) for anchor, place in sections.items()}

    tables = {
        each: SharedSections(
            each.page, each.target and outside(each.target), all_outside(each.sections)
        )
        for each in {route.shared for route in routes.values() if route.shared}
    }
    return {
        file: Route(
            target and outside(target),
            other and outside(other),
            all_outside(sections),
            shared and tables[shared],
        )
        for file, (target, other, sections, shared) in routes.items()
    }
