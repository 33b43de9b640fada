"""Where a page's sections and links stand in its files, for findings that come from a build."""

from __future__ import annotations

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from docutils.nodes import make_id

from sphinx_compiler_links.findings import SourceLine
from sphinx_compiler_links.moves.names import Place, strip_suffix
from sphinx_compiler_links.source.document import Heading, docname_at, split_title
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.parse import TooDeepError, line_starts, parse, possible_references
from sphinx_compiler_links.source.scan import Target, scan

# A URL may hold a pair of brackets, but those after `]` are Markdown's.
_WORD = re.compile(r"""(?:[^\s<>"'`()\[\]]|(?<=[\w/])\([^\s<>"'`()\[\]]{0,200}\))+""")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif")
_ENDS_SENTENCE = ".,;:!?"
_IN_ATTRIBUTE = re.compile(r"""=\s*["']?\Z""").search
_MARK = re.compile(r"zq(\d+)qz")


class _Mention(NamedTuple):
    """Text that may have made a link. `end` is its position in the file."""

    link: str
    end: int


class SourceLines:
    """Finds the line of the sources behind a link or an anchor."""

    def __init__(self, sources: SourceFolder) -> None:
        self.sources = sources
        self._outline = cache(self._read_outline)

    def of_place(self, place: Place) -> SourceLine | None:
        """The heading, label or directive that makes the anchor, or else the page's title."""
        if place.page not in self.sources:
            return None
        lines = self._outline(place.page)
        parts = place.anchor.removeprefix("module-").split(".")
        # A directive may leave out an object's module, and autodoc's stands for the members too.
        names = (
            ".".join(parts[start:end]) for end in range(len(parts), 0, -1) for start in range(end)
        )
        return next(filter(None, map(lines.get, (place.anchor, *names))), lines[""])

    def of_links(
        self, page: str, links: Collection[str], place_of: Callable[[str], Place | None]
    ) -> dict[str, list[SourceLine]]:
        """For each link of the built page, the lines that spell it or that refer to its place."""
        spellings = {_plain(link): link for link in links}
        # MyST makes a fragment of a target that it cannot find.
        spellings = {
            text[1:]: link for text, link in spellings.items() if re.match("#.*[./]", text)
        } | spellings
        places = {place: link for link in links if (place := place_of(link))}
        by_place = places | {
            Place("", anchor): link for (_, anchor), link in places.items() if anchor
        }
        found: dict[str, list[SourceLine]] = defaultdict(list)
        for path, suffix, text in self.sources.texts(page):
            mentions = {
                *_spelled(page, text, spellings),
                *self._referred(page, text, suffix, by_place),
            }
            starts = line_starts(text)
            for link, end in _real(text, suffix, sorted(mentions, key=lambda one: one.end)):
                found[link].append(SourceLine(path, bisect_right(starts, end - 1)))
        unfound = {place.page: link for place, link in places.items() if link not in found}
        for file, tree in self.sources.toctrees(page) if unfound else ():
            for index, entry in tree.entries:
                if listed := unfound.get(self._page_named(page, split_title(entry)[1])):
                    found[listed].append(SourceLine(self.sources.path_of(file), index + 1))
        return {link: list(dict.fromkeys(lines)) for link, lines in found.items()}

    def _referred(
        self, page: str, text: str, suffix: str, links: dict[Place, str]
    ) -> Iterator[_Mention]:
        """A place with no page stands for a label's, which may be on any."""
        for (kind, target), _, end, _ in possible_references(text, suffix) if links else ():
            path, _, anchor = target.partition("#")
            as_label = Place("", make_id(target))
            as_page = Place(self._page_named(page, path) if path else page, anchor)
            for place in {"doc": [as_page], "ref": [as_label]}.get(kind, [as_page, as_label]):
                if place in links:
                    yield _Mention(links[place], end)

    def _page_named(self, page: str, target: str) -> str:
        return docname_at(page, strip_suffix(target, self.sources.suffixes))

    def _read_outline(self, page: str) -> dict[str, SourceLine]:
        """By id, and by the name that a directive gives. The empty one is the title."""
        lines: dict[str, SourceLine] = {}
        own = self.sources.path_of(self.sources.files[page])
        for path, suffix, text in self.sources.texts(page):
            scanned = scan(text, suffix, with_blocks=True)
            starts = line_starts(scanned.text)
            for start, end, item in scanned.marks:
                if isinstance(item, Heading | Target) and item.id:
                    has_overline = scanned.text.count("\n", start, end) == 2
                    lines.setdefault(
                        item.id, SourceLine(path, bisect_right(starts, start) + has_overline)
                    )
                    if path == own and isinstance(item, Heading):
                        lines.setdefault("", lines[item.id])
            for block in scanned.blocks:
                for argument in filter(None, (a.partition("(")[0] for a in block.arguments)):
                    if block.name != "currentmodule":
                        lines.setdefault(argument.strip(), SourceLine(path, block.first + 1))
        return {"": SourceLine(own, 1)} | lines


def _plain(link: str) -> str:
    return unquote(html.unescape(link)).replace("\\", "")


def _spelled(page: str, text: str, links: dict[str, str]) -> Iterator[_Mention]:
    for word in _WORD.finditer(text):
        for spelling in (word[0], word[0].rstrip(_ENDS_SENTENCE)):
            link = links.get(plain := _plain(spelling))
            if not link and plain.lower().endswith(_IMAGES):
                # Sphinx links to an image that it lacks by the path from the root of the sources.
                link = links.get(docname_at(page, plain))
            if link:
                yield _Mention(link, word.start() + len(spelling))
                break


def _real(text: str, suffix: str, mentions: list[_Mention]) -> list[_Mention]:
    """Where a link is mentioned twice, the parser tells it from prose, code and comments."""
    if len({mention.link for mention in mentions}) == len(mentions):
        return mentions
    ends = [0, *(mention.end for mention in mentions)]
    parts = (f"{text[ends[n] : end]}zq{n}qz" for n, end in enumerate(ends[1:]))
    marks: list[str] = []
    with suppress(TooDeepError):
        marks = _MARK.findall(" ".join(parse("".join(parts) + text[ends[-1] :], suffix).targets()))
    numbers = set(map(int, marks))
    real = {
        one for number, one in enumerate(mentions) if number in numbers or _is_attribute(text, one)
    }
    shown = {mention.link for mention in real}
    return [mention for mention in mentions if mention in real or mention.link not in shown]


def _is_attribute(text: str, mention: _Mention) -> bool:
    start = max(mention.end - len(mention.link), 0)
    return bool(_IN_ATTRIBUTE(text, max(start - 8, 0), start))
