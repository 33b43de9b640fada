"""Source pages as the matcher wants them, and the pages that only point elsewhere."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sphinx_compiler_links.moves.layout import suffix_of
from sphinx_compiler_links.moves.names import (
    SUFFIXES,
    Place,
    is_external,
    strip_suffix,
    with_suffixes,
)
from sphinx_compiler_links.site.page import parse_redirect
from sphinx_compiler_links.source.document import docname_at
from sphinx_compiler_links.source.page import Section, SourcePage
from sphinx_compiler_links.source.parse import possible_references
from sphinx_compiler_links.source.toctrees import glob_pattern, read_entry
from sphinx_compiler_links.tasks.diff.outline import STUB_WORDS, Outline, Part, link_key, words_of

# What a reader does not see, and what rST and MyST spell differently.
_MARKUP = re.compile(
    r":[\w:-]{1,40}:(?=[` \n])|\{[\w:-]{1,40}\}|<[^<>\s]{1,500}>|\]\([^()\s]{0,500}\)"
    r"|\.\. [\w:-]{1,40}::|\.\. _[^\n]{0,500}|```\w{1,20}$",
    re.MULTILINE,
)
_URL = re.compile(r"https?://[^\s<>`\"')]*[^\s<>`\"').,;]")
_LINK_ELSEWHERE = re.compile(r"\[([^][]{0,200})\]\(https?://[^()\s]{0,500}\)")
_SAYS_MOVED = re.compile(
    r"(?i)\b(?:moved|relocated|redirect|now (?:\w+ ){0,2}(?:at|in|on|part)\b)"
).search


class Pointer(NamedTuple):
    """Where a stub sends its readers. `is_plain` if the stub leaves no doubt that it is one."""

    place: Place
    is_plain: bool


@lru_cache(maxsize=8192)
def _words(text: str) -> Sequence[int]:
    return words_of(_MARKUP.sub(" ", text))


def anchor_at(page: SourcePage, number: int) -> str:
    """What stands for a section in an outline. One with no lasting id gets a number."""
    return "" if not number else next(iter(page.sections[number].ids), f"id{number}")


def _part(page: SourcePage, number: int, *, with_text: bool = True) -> Part:
    section, anchor = page.sections[number], anchor_at(page, number)
    words = _words(section.text) if with_text else ()
    automatic = [anchor] if number and not section.ids else []
    ids = list(section.ids), list(section.inner_ids)
    return Part(anchor, section.heading, section.level, *ids, words, automatic)


def outlines(pages: Mapping[str, SourcePage]) -> dict[str, Outline]:
    labels = label_places(pages)
    found = {
        name: Outline(
            [_part(page, number) for number in range(len(page.sections))],
            listed=listed(name, page, pages),
            links={key: end.page for key, end in _links(name, page, labels) if key},
        )
        for name, page in pages.items()
    }
    for outline in list(found.values()):
        for one, other in pairwise(outline.listed):
            if one in found:
                found[one].after = other
            if other in found:
                found[other].before = one
    return found


def changed_outline(page: SourcePage, other: SourcePage | None) -> Outline:
    """Only the sections that the other version lacks as they are, and their neighbours."""
    same = set(map(_identity, other.sections if other else ()))
    changed = {n for n, section in enumerate(page.sections) if _identity(section) not in same}
    kept = {0, *(n + step for n in changed for step in (-1, 0, 1))}
    numbers = sorted(kept.intersection(range(len(page.sections))))
    return Outline([_part(page, number, with_text=number in changed) for number in numbers])


def _identity(section: Section) -> tuple[str, ...]:
    return section.text, *section.ids, "", *section.inner_ids


def label_places(pages: Mapping[str, SourcePage]) -> dict[str, Place]:
    return {
        label: Place(name, anchor)
        for name, page in pages.items()
        for label, anchor in page.labels.items()
    }


def listed(name: str, page: SourcePage, pages: Collection[str]) -> list[str]:
    """The pages that its toctrees name, and those of `pages` that their globs match."""
    found, suffixes = [], with_suffixes([suffix_of(page.file)])
    for toctree in page.toctrees:
        for _, line in toctree.entries:
            entry = read_entry(name, line, toctree.has_globs, suffixes)
            if entry.is_glob:
                found += sorted(filter(glob_pattern(entry.name).fullmatch, pages))
            else:
                found.append(entry.name)
    return [other for other in dict.fromkeys(found) if other not in {name, ""}]


def listers(pages: Mapping[str, SourcePage], among: Collection[str]) -> dict[str, str]:
    """For each page that one of these lists, the first that does. Globs match `among` those."""
    return {
        entry: name for name in reversed(list(pages)) for entry in listed(name, pages[name], among)
    }


def _links(name: str, page: SourcePage, labels: Mapping[str, Place]) -> Iterator[tuple[int, Place]]:
    for section in page.sections:
        for key, kind, target in _references(section.text, page.language):
            path, _, anchor = target.partition("#")
            place = None if kind == "doc" else labels.get((path or anchor).lower())
            if not place and path and kind not in {"ref", "numref"} and ":" not in path:
                place = Place(docname_at(name, strip_suffix(path, SUFFIXES)), anchor)
            if place and place.page != name:
                yield key, place


@lru_cache(maxsize=8192)
def _references(text: str, language: str) -> list[tuple[int, str, str]]:
    """Each with the key of the words that lead up to it."""
    # A changelog has thousands of links to other sites.
    text, found = _LINK_ELSEWHERE.sub(r"\1", text), []
    for (kind, target), start, _, _ in possible_references(text, language):
        opening = text.rfind("[", 0, start - 1) if kind == "link" else text.rfind("`", 0, start)
        lead_in = text[max(opening - 200, 0) : opening + 1].rpartition("\n\n")[2]
        found.append((link_key(_MARKUP.sub(" ", lead_in)), kind, target))
    return found


def is_short(page: SourcePage) -> bool:
    """Short enough for a stub, apart from what it includes."""
    return len(page.own_text) < 40 * STUB_WORDS and len(_words(page.own_text)) <= STUB_WORDS


def pointer(
    name: str, page: SourcePage, pages: Collection[str], labels: Mapping[str, Place]
) -> Pointer | None:
    """For a short page that includes one of `pages`, redirects, or has a single link."""
    if not is_short(page):
        return None
    shown = {strip_suffix(file, SUFFIXES) for file in page.whole}.intersection(pages)
    mirrored = [Place(other) for other in shown if other != name]
    if len(mirrored) == 1 and not page.own_headings:
        return Pointer(mirrored[0], is_plain=True)
    redirect = parse_redirect(page.own_text.encode())
    if redirect and redirect.target:
        path, _, anchor = redirect.target.partition("#")
        is_url = _URL.fullmatch(path)
        target = path if is_url else docname_at(name, strip_suffix(path, SUFFIXES))
        return Pointer(Place(target, anchor), is_plain=True)
    if len(page.sections) > 1 and not mirrored:
        return None
    ends = set(mirrored) or {place for _, place in _links(name, page, labels)}
    ends = ends or {Place.of(url) for url in _URL.findall(page.own_text)}
    if len(ends) != 1 or any(toctree.entries for toctree in page.toctrees):
        return None
    # Nothing tells whether another site still has the page.
    return Pointer(
        end := ends.pop(), bool(_SAYS_MOVED(page.own_text)) and not is_external(end.page)
    )
