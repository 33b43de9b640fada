"""Which release came after which, by what they show, and never by position or time stamps."""

from __future__ import annotations

import heapq
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from statistics import mean
from zlib import crc32

from packaging.version import Version

from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.url import is_remote
from sphinx_compiler_links.site.versions import version_number
from sphinx_compiler_links.tasks.diff.outline import read_outlines
from sphinx_compiler_links.tasks.diff.similarity import phrases
from sphinx_compiler_links.tasks.progress import no_progress

# So many hashes stand for a release's names, and as many for its text.
_SAMPLE = 5000


def newest_first(sites: Mapping[str, Site], new: Site) -> list[str]:
    """The locations, by version number. Where none decides, the one most like the last is next."""
    if len(sites) == 1:
        return list(sites)
    numbers = {location: _number(location, sites[location]) for location in sorted(sites)}
    changed = cache(lambda: _changed_pages(sites.values(), new))
    sample = cache(lambda location: _samples(sites.get(location, new), changed()))
    order = [""]
    while numbers:
        highest = max(filter(None, numbers.values()), default=None)
        rivals = [location for location, number in numbers.items() if number in (None, highest)]
        if rivals[1:]:
            rivals = [max(rivals, key=lambda rival: _likeness(sample(order[-1]), sample(rival)))]
        order += rivals
        del numbers[rivals[0]]
    return order[1:]


def _number(location: str, site: Site) -> Version | None:
    if number := _number_in(location if is_remote(location) else os.path.realpath(location)):
        return number
    inventory = FolderStore(site.folder).inventory("") if site.folder else None
    stated = version_number((inventory or site).version)
    return stated or next(filter(None, map(_number_in, site.bases.current[:1])), None)


def _number_in(location: str) -> Version | None:
    """As in `2.1`, `v2.1/objects.inv`, `tool-2.1/html` or `tool-2.1.json`."""
    path = re.sub(r"^\w+://[^/]*|\?.*", "", location)
    for part in reversed(re.split(r"[/\\]", path)[-3:]):
        name = re.sub(r"^\D+[-_](?=v?\d+\.\d)|\.(?:json|inv)$", "", part)
        if number := version_number(name):
            return number
    return None


def _changed_pages(sites: Iterable[Site], new: Site) -> set[str]:
    """Those that came, went, or changed a heading. The others tell little, and are most."""
    changed = set[str]()
    for site in sites:
        changed.update(site.pages.keys() ^ new.pages.keys())
        for name in site.pages.keys() & new.pages.keys():
            old, now = site.pages[name], new.pages[name]
            if (old.title, old.sections) != (now.title, now.sections):
                changed.add(name)
    return changed


def _samples(site: Site, changed: set[str]) -> list[set[int]]:
    """Of the names on those pages, and of their text if it is at hand."""
    pages = {name: page for name, page in site.pages.items() if name in changed}
    names = {f"{name}#{anchor}" for name, page in pages.items() for anchor in ("", *page.sections)}
    names.update((page.title for page in pages.values()), site.labels, site.objects or ())
    samples = [{crc32(name.encode(errors="replace")) for name in names}]
    if site.folder:
        outlines = read_outlines(replace(site, pages=pages), site.folder, no_progress).values()
        samples.append({phrase for outline in outlines for phrase in phrases(outline.words())})
    return [set(heapq.nsmallest(_SAMPLE, sample)) for sample in samples]


def _likeness(one: list[set[int]], other: list[set[int]]) -> float:
    return mean(len(a & b) / (len(a | b) or 1) for a, b in zip(one, other, strict=False))
