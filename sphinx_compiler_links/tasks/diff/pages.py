"""Where each lost page went."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from sphinx_compiler_links.moves.layout import folder_of, index_of
from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.tasks.diff.evidence import Evidence, Item
from sphinx_compiler_links.tasks.diff.matching import Match, match
from sphinx_compiler_links.tasks.diff.outline import Outline, Part
from sphinx_compiler_links.tasks.diff.similarity import phrases, plain

_WEIGHTS = Evidence(
    phrases=1.6,
    ids=1,
    remnant=0.5,
    opening=1.5,
    labels=1.1,
    links=0.7,
    vocabulary=1.6,
    name=0.5,
    title=0.8,
    path=0.6,
    wording=0.9,
    unrelated=-0.6,
    group=0.55,
    order=0.7,
    parent=0.25,
    children=1,
)
# With no text to go by, an equal name and title are enough, and either is nearly so.
_WITHOUT_TEXT = _WEIGHTS._replace(name=0.7, title=1, wording=0.6, ids=1.3)
# A page became a section if that section has this share of the text that arrived.
_MOST = 0.8
_OPENING_WORDS = 80
HOME_PAGES = ("index", "contents")
_FIRST_WORD, _LAST_WORD = re.compile(r"^[^-_.]+[-_.]"), re.compile(r"[-_.][^-_.]+$")


def match_pages(
    old: Mapping[str, Outline],
    new: Mapping[str, Outline],
    settled: Mapping[str, str],
    lost: Collection[str],
) -> dict[str, Match]:
    """A match names a section where the page became one."""
    if not lost:
        return {}
    known = {Place(before): Place(after) for before, after in settled.items()}
    has_text = any(part.words for outline in old.values() for part in outline.parts)
    weights = _WEIGHTS if has_text else _WITHOUT_TEXT
    # A stub has its page's name, and the content is elsewhere.
    stubs = {page for page in new if new[page].is_stub()}.difference(settled.values())
    # A label on a page's title may be on any section by now.
    candidates = [i._replace(labels=i.ids) for i in _items(new) if i.place.page not in stubs]
    matched = match(_items(old), candidates, known, list(map(Place, lost)), weights, {})
    found = {
        page: best._replace(place=Place(best.place.page, _became(old[page], new[best.place.page])))
        for (page, _), best in matched.items()
    }
    if not has_text:
        found |= _by_title({page: old[page] for page in lost if page not in found}, new)
    went = {page: Match(Place(end), True, True) for page, end in settled.items()} | found
    for page in lost:
        target, is_stub = old[page].points_to(), old[page].is_stub()
        if (end := went.get(target or "")) and (is_stub or page not in found):
            found[page] = Match(end.place, is_stub and end.confident, shared=True)
    return found


class Indexes:
    """Finds the nearest index page for a page that has no successor.

    `outlines` are those of the old pages, as far as they are known.
    """

    def __init__(
        self,
        old: Collection[str],
        pages: Collection[str],
        went: Mapping[str, str],
        outlines: Mapping[str, Outline] | None = None,
    ) -> None:
        self._pages, self._went = pages, went
        self._listers = _listers(outlines or {})
        self._sizes = Counter(map(posixpath.dirname, old))
        self._folders: dict[str, Counter[str]] = defaultdict(Counter)
        for before, after in went.items():
            self._folders[posixpath.dirname(before)][posixpath.dirname(after)] += 1
        self._shallowest = min(pages, key=lambda page: (page.count("/"), page), default=None)

    def nearest(self, page: str) -> str | None:
        found = (index for index in self._candidates(page) if index in self._pages)
        return next(found, self._shallowest)

    def _candidates(self, page: str) -> Iterator[str | None]:
        if lister := self._listers.get(page):
            yield self._went.get(lister)
        folder = page
        while folder := posixpath.dirname(folder):
            yield from map(self._went.get, _indexes_of(folder))
            yield from _indexes_of(folder)
            for successor, pages in self._folders[folder].most_common(1):
                if 3 * pages >= self._sizes[folder]:
                    yield from _indexes_of(successor)
            # `api` took the place of `old-api`, or of `api-v1`.
            parent, name = posixpath.split(folder)
            for shorter in (*_FIRST_WORD.split(name)[1:], *_LAST_WORD.split(name)[:-1]):
                yield from _indexes_of(posixpath.join(parent, shorter))
        yield from (self._went.get("index"), *HOME_PAGES)


def _indexes_of(folder: str) -> tuple[str, ...]:
    return (index_of(folder), folder, f"{folder}/README") if folder else ()


def _listers(outlines: Mapping[str, Outline]) -> dict[str, str]:
    """For each page, the deepest one that lists it. The home page may list any."""
    pages = sorted(outlines.keys() - HOME_PAGES, key=lambda page: (page.count("/"), page))
    return {child: page for page in pages for child in outlines[page].listed}


def _parents(outlines: Mapping[str, Outline]) -> dict[str, str]:
    """The page that lists each page, or else the index of its folder."""
    parents = _listers(outlines)
    for page in outlines:
        if page not in parents:
            indexes = _indexes_of(posixpath.dirname(folder_of(page) or page))
            if index := next(filter(outlines.__contains__, indexes), None):
                parents[page] = index
    return parents


def _items(outlines: Mapping[str, Outline]) -> list[Item]:
    parents, links = _parents(outlines), defaultdict(set)
    for outline in outlines.values():
        for key, target in outline.links.items():
            if key:
                links[target].add(key)
    return [
        Item(
            Place(page),
            name="index" if page in HOME_PAGES else posixpath.basename(folder_of(page) or page),
            title=outline.parts[0].heading,
            ids=[anchor for part in outline.parts for anchor in (*part.ids, *part.inner_ids)],
            words=outline.words(),
            group=posixpath.dirname(page),
            before=Place(outline.before) if outline.before else None,
            after=Place(outline.after) if outline.after else None,
            opening=outline.words()[:_OPENING_WORDS],
            parent=Place(parents[page]) if page in parents else None,
            labels=_labels(outline.parts[0]),
            links=links.get(page, ()),
        )
        for page, outline in outlines.items()
    ]


def _by_title(lost: Mapping[str, Outline], new: Mapping[str, Outline]) -> dict[str, Match]:
    """A guess for each page whose title, of several words, heads just one section."""
    titles = {page: plain(outline.parts[0].heading) for page, outline in lost.items()}
    sections: dict[str, list[Place]] = {title: [] for title in titles.values() if " " in title}
    for page, outline in new.items() if sections else ():
        for part in outline.parts[1:]:
            sections.get(plain(part.heading), []).append(Place(page, part.anchor))
    return {
        page: Match(sections[title][0], confident=False, shared=True)
        for page, title in titles.items()
        if len(sections.get(title, ())) == 1
    }


def _labels(top: Part) -> list[str]:
    """One that left the title is an inner id. So is any other, where there is no text."""
    return [*top.labels(), *(top.inner_ids if top.words else ())]


def _became(old: Outline, new: Outline) -> str:
    """The anchor of the section of `new` that the page became, if it is not the whole page."""
    top, parts = old.parts[0], new.parts
    if plain(top.heading) == plain(parts[0].heading) or not set(top.ids).isdisjoint(parts[0].ids):
        return ""
    text = set(phrases(old.words()))
    shared = [text.intersection(phrases(part.words)) for part in parts]
    arrived = len(set().union(*shared))

    def held_by(start: int) -> int:
        """With its subsections."""
        end = start + 1
        while end < len(parts) and parts[end].level > parts[start].level:
            end += 1
        return len(set().union(*shared[start:end]))

    for number, part in enumerate(parts[1:], 1):
        is_named = plain(part.heading) == plain(top.heading) or set(top.ids) & set(part.ids)
        # A label may have gone to one section, while the text went to all of them.
        if (
            part.heading
            and is_named
            and (2 * arrived <= len(text) or 2 * held_by(number) > arrived)
        ):
            return part.anchor
    # A page that is mostly the old text is its successor as a whole.
    if not arrived or len(old.words()) > _MOST * sum(len(part.words) for part in parts):
        return ""
    # Last first, since a subsection that has it all follows its parent.
    for start in range(len(parts) - 1, 0, -1):
        if held_by(start) >= _MOST * arrived >= len(text) / 4:
            return parts[start].anchor
    return ""
