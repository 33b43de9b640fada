"""Which release a folder with no number, such as `stable`, is."""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.publish.head import set_canonical
from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.versions import (
    release_number,
)
from sphinx_compiler_links.tasks.canonical.build import Build, Release

_STATED_VERSION = re.compile(rb"^# Version: *(\S+)", re.MULTILINE)
_PAGES_TO_COMPARE = 50


def release_of(stable: Build, builds: Collection[Build]) -> Release | None:
    """Which release a folder with no number is: the one that it copies, or the one it states."""
    releases = [build for build in builds if build.ceiling]
    pages = stable.site.pages.keys()
    sample = sorted(pages)[:: max(1, len(pages) // _PAGES_TO_COMPARE)]
    contents = {page: hash(_bare_content(stable, page)) for page in sample}
    stated = _stated_release(stable)

    def likeness(build: Build) -> tuple[bool, bool, int]:
        same = sum(hash(_bare_content(build, page)) == contents[page] for page in sample)
        is_stated = stated is not None and _stated_release(build) == stated
        return same == len(sample), is_stated, same

    alike = {build: likeness(build) for build in releases if build.site.pages.keys() == pages}
    closest = max(alike, key=alike.__getitem__, default=None)
    if closest and any(alike[closest][:2]):
        return closest.ceiling
    # Some projects state one number for ever.
    if stated and all(
        build.release[: len(stated)] == stated[: len(build.release)]
        for build in releases
        if build.release and _stated_release(build) == stated
    ):
        return stated
    closest = closest or _most_alike(releases, contents)
    return closest.ceiling if closest else None


def _most_alike(releases: list[Build], contents: dict[str, int]) -> Build | None:
    """The release in which most of these pages are the same. None if all do equally well."""

    def share(build: Build) -> float:
        common = contents.keys() & build.site.pages.keys()
        same = sum(hash(_bare_content(build, page)) == contents[page] for page in common)
        return same / len(common) if common else 0

    shares = {build: share(build) for build in releases}
    return max(shares, key=shares.__getitem__) if len(set(shares.values())) > 1 else None


def _bare_content(build: Build, page: str) -> bytes:
    try:
        return set_canonical(read_bytes(build.path(page)), None)
    except InputError:
        return b""


def _stated_release(build: Build) -> Release | None:
    try:
        found = _STATED_VERSION.search(read_bytes(os.path.join(build.folder, INVENTORY_NAME))[:999])
    except InputError:
        return None
    return release_number(found[1].decode("latin-1")) if found else None
