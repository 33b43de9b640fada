"""The versions under one root, as far as canonical links need to know them."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.site.folder import has_flat_pages, local_moves, scan_folder
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.versions import (
    newest_release_within,
    other_folders,
    read_versions,
    without_zeros,
)
from sphinx_compiler_links.tasks.canonical.build import Build, Release, read_build
from sphinx_compiler_links.tasks.canonical.release import release_of
from sphinx_compiler_links.tasks.progress import Progress


@dataclass
class Shelf:
    """All versions. `stable` is the real one behind the folder `stable_name`."""

    root: str
    base: str
    builds: list[Build]
    # The real version behind each subfolder, aliases too.
    folders: dict[str, Build]
    stable: Build
    stable_name: str
    # The pages of `stable` that can be reached under `stable_name`.
    reached: Collection[str]
    stable_release: Release | None

    @property
    def releases(self) -> list[Build]:
        """Those that may stand in for the stable version, the newest first."""
        newest = self.stable_release
        return [
            build
            for build in self.builds
            if build.release and build is not self.stable
            if newest is None or without_zeros(build.release) <= newest
        ]

    def passed_over(self) -> list[str]:
        """The subfolders whose pages are left alone, since they are no version of ours."""
        known = [n for n, build in self.folders.items() if build.site.pages or build.site.redirects]
        return other_folders(self.root, known)

    def url(self, build: Build, page: str) -> str:
        name = self.stable_name if build is self.stable and page in self.reached else build.name
        return f"{self.base}{quote(name, errors='replace')}/{build.site.layout.url(page)}"


def read_shelf(root: str, base: str, stable_name: str, progress: Progress) -> Shelf:
    """Raises `InputError`."""
    versions = {version.name: version for version in read_versions(root, also=[stable_name])}
    if stable_name not in versions:
        cure = f"name one of {', '.join(versions)} with --stable"
        cure = cure if versions else "it needs a subfolder with a built site for each version"
        raise InputError(f"{root} has no version {shown(stable_name)}; {cure}", root)
    real = [name for name, version in versions.items() if not version.alias_of]
    is_flat = any(has_flat_pages(os.path.join(root, name)) for name in real)
    builds = {
        name: read_build(root, name, is_flat) for name in progress(real, "Reading", len(real))
    }
    urls = {
        name: [f"{base}{quote(v.name)}/" for v in versions.values() if name in {v.name, v.alias_of}]
        for name in builds
    }
    for name, build in builds.items():
        build.site.moves = dict(local_moves(build.site, build.site, urls[name][0], urls[name]))
    alias = versions[stable_name]
    stable = builds[alias.alias_of or stable_name]
    if not stable.site.pages:
        raise InputError(f"the stable version {stable.folder} has no real page", stable.folder)
    reached: Collection[str] = stable.site.pages
    if alias.alias_of and not alias.is_symlink:
        pages = scan_folder(os.path.join(root, stable_name), False)
        moves = local_moves(pages, stable.site, f"{base}{quote(stable_name)}/", urls[stable.name])
        reached = _take_alias(stable, pages, dict(moves))
    release = (
        newest_release_within(stable_name) or stable.ceiling or release_of(stable, builds.values())
    )
    folders = {name: builds[version.alias_of or name] for name, version in versions.items()}
    return Shelf(root, base, list(builds.values()), folders, stable, stable_name, reached, release)


def _take_alias(stable: Build, alias: Site, moves: dict[str, str]) -> set[str]:
    """The pages that a folder of redirects mirrors. Its other redirects are moves."""
    by_file = {stable.site.layout.file(page): page for page in stable.site.pages}
    reached = set()
    for old, new in moves.items():
        if by_file.get(alias.layout.file(old)) == new:
            reached.add(new)
        elif old != new:
            stable.site.moves.setdefault(old, new)
    return reached
