"""A page as a run of parts: its top, its sections and its API entries, each with its own words."""

from __future__ import annotations

import os
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import TYPE_CHECKING
from zlib import crc32

from sphinx_compiler_links.cores import Spread
from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.site.content import (
    content_of,
    heading_text,
    id_of,
    is_spelled_from,
    looks_automatic,
)
from sphinx_compiler_links.site.model import PageSummary, Site
from sphinx_compiler_links.site.page import parse_html
from sphinx_compiler_links.site.url import join_path
from sphinx_compiler_links.tasks.diff.losses import is_generated
from sphinx_compiler_links.tasks.diff.similarity import plain
from sphinx_compiler_links.tasks.progress import Progress

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

ENTRY_LEVEL = 7

_LEAD_IN_WORDS, _LEAD_IN_LETTERS = 5, 200
STUB_WORDS = 50
_HAS_MOVED = frozenset(map(crc32, b"moved merged renamed relocated replaced superseded".split()))
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_NOT_PROSE = "script, style, .contents, .linenos, .section-number, .viewcode-link"
# A noncharacter, which marks the start of each part so that one call gets all of a page's text.
_MARK = "\ufdd0"
_FOREIGN_PUNCTUATION = re.compile(r"[^\x00-\x7f\w]")
# Scripts that put no spaces between words: Thai, kana and Chinese characters.
_UNSPACED = re.compile("(?=[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")
_ONLY_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))


@dataclass
class Part:
    """The top of a page, a section or an API entry.

    `anchor` is empty for the top of a page. `words` are hashes, and leave out subsections.
    """

    anchor: str
    heading: str
    level: int = 0
    # All the ids of the heading, and those that label something further down in the part.
    ids: list[str] = field(default_factory=list)
    inner_ids: list[str] = field(default_factory=list)
    words: Sequence[int] = ()
    # The heading's ids from a counter, which only its HTML shows. A label may be on one.
    automatic_ids: list[str] = field(default_factory=list)

    def labels(self) -> list[str]:
        """Its ids, but for those that only repeat its heading."""
        chosen = (anchor for anchor in self.ids if anchor not in self.automatic_ids)
        return [anchor for anchor in chosen if not is_spelled_from(anchor, self.heading)]


@dataclass
class Outline:
    """A page's parts and its links.

    `before` and `after` are the page's neighbours in reading order.
    """

    parts: list[Part]
    before: str | None = None
    after: str | None = None
    # The pages that its toctrees list, in order.
    listed: list[str] = field(default_factory=list)
    # Its other links to pages, each by its `link_key`.
    links: dict[int, str] = field(default_factory=dict)

    def words(self) -> Sequence[int]:
        words = array("I")
        for part in self.parts:
            words.extend(part.words)
        return words

    def parents(self) -> dict[str, str]:
        """For each part's anchor, that of the part around it."""
        parents: dict[str, str] = {}
        above = self.parts[:1]
        for part in self.parts[1:]:
            while above[1:] and above[-1].level >= part.level:
                above.pop()
            parents.setdefault(part.anchor, above[-1].anchor)
            above.append(part)
        return parents

    def points_to(self) -> str | None:
        """The page that this one names, if it has next to nothing else to say."""
        if self.listed or len(self.parts) > 1 or len(self.parts[0].words) > STUB_WORDS:
            return None
        targets = set(self.links.values())
        return targets.pop() if len(targets) == 1 else None

    def is_stub(self) -> bool:
        """Whether it also says that its content went there."""
        return bool(self.points_to()) and not _HAS_MOVED.isdisjoint(self.parts[0].words)


def read_outlines(
    site: Site, folder: str | None, progress: Progress, spread: Spread = map
) -> dict[str, Outline]:
    """With no folder, the outlines have only the headings and ids that `site` knows."""
    names = [name for name in site.pages if not is_generated(name, site)]
    found = spread(partial(_read_outline, site, folder), names)
    found = progress(found, f"Reading {folder or 'names'}", len(names))
    outlines = dict(zip(names, found, strict=True))
    for label, target in site.labels.items():
        page, anchor = Place.of(target)
        if anchor and page in outlines and anchor not in site.pages[page].sections:
            top = outlines[page].parts[0]
            # An inventory has no sections, but a label there has the heading that it is on.
            is_on_top = site.source != "inventory" or site.label_titles.get(label) == top.heading
            (top.ids if is_on_top else top.inner_ids).append(anchor)
    if site.source == "inventory":
        for page, anchor in map(Place.of, (site.objects or {}).values()):
            if anchor and page in outlines:
                outlines[page].parts[0].inner_ids.append(anchor)
    return outlines


def _read_outline(site: Site, folder: str | None, name: str) -> Outline:
    if folder is not None:
        with suppress(InputError):
            content = read_bytes(os.path.join(folder, site.layout.file(name)))
            return _from_html(parse_html(content), site.pages[name], site)
    return Outline(_from_headings(site.pages[name]))


def words_of(text: str) -> Sequence[int]:
    if not text.isascii():
        text = _UNSPACED.sub(" ", _FOREIGN_PUNCTUATION.sub(" ", text))
    return array("I", map(crc32, text.lower().encode().translate(_ONLY_WORDS).split()))


def link_key(lead_in: str) -> int:
    """For `Outline.links`, from a paragraph's text before a link. 0 if it is too short to tell."""
    words = words_of(lead_in[-_LEAD_IN_LETTERS:])[-_LEAD_IN_WORDS:]
    return hash(tuple(words)) if len(words) > 2 else 0


def is_automatic(anchor: str, page: PageSummary | None) -> bool:
    """Such an id may pass to another section with any edit."""
    if page is None or anchor in page.sections:
        return False
    return looks_automatic(anchor, page.anchors or ())


def _from_headings(page: PageSummary) -> list[Part]:
    parts = [Part("", page.title)]
    # If the page becomes a section, that has the id of its title.
    if (title_id := plain(page.title).replace(" ", "-")) in (page.anchors or ()):
        parts[0].ids.append(title_id)
    for anchor, heading in page.sections.items():
        if heading and heading == parts[-1].heading and parts[-1].anchor:
            parts[-1].ids.append(anchor)
        else:
            parts.append(Part(anchor, heading, 2 if heading else ENTRY_LEVEL, [anchor]))
    return parts


def _from_html(tree: LexborHTMLParser, page: PageSummary, site: Site) -> Outline:
    main = content_of(tree)
    if main is None:
        return Outline(_from_headings(page))
    # Innermost first, since a node that went with its parent must not be touched again.
    for node in reversed(main.css(_NOT_PROSE)):
        node.remove()
    listed = (_target(link, page, site) for link in main.css(".toctree-l1 > a"))
    outline = Outline([], listed=list(dict.fromkeys(filter(None, listed))))
    outline.links = dict(_links(main, page, site))
    outline.parts = parts = _mark_parts(main, page)
    texts = main.text(separator=" ").split(_MARK, len(parts) - 1)
    for part, text in zip(parts, texts, strict=False):
        part.words = words_of(text)
    neighbours = (tree.css_first(f"link[rel={relation}]") for relation in ("prev", "next"))
    outline.before, outline.after = (_target(link, page, site) for link in neighbours)
    return outline


def _links(main: LexborNode, page: PageSummary, site: Site) -> Iterator[tuple[int, str]]:
    for link in main.css("p > a[href]"):
        if target := _target(link, page, site):
            lead_in, node = "", link.prev
            while node is not None and len(lead_in) < _LEAD_IN_LETTERS:
                lead_in, node = node.text() + lead_in, node.prev
            # Those with no key must not hide each other.
            yield link_key(lead_in) or crc32(target.encode()), target


def _mark_parts(main: LexborNode, page: PageSummary) -> list[Part]:
    parts = [Part("", page.title)]
    # A section's ids come before its heading.
    waiting: list[str] = []
    has_title = False
    for node in main.css(":is([id], a[name], h1, h2, h3, h4, h5, h6)"):
        tag, anchor = node.tag or "", id_of(node)
        if tag in _LEVELS or tag == "dt":
            ids, waiting = [*waiting, *filter(None, [anchor])], []
            if tag == "h1" and not has_title:
                has_title = True
                parts[0].ids += (anchor for anchor in ids if anchor not in page.sections)
                parts[0].automatic_ids = [a for a in ids if is_automatic(a, page)]
                # A module or a label may leave the title, and take nothing else along.
                parts[0].inner_ids += (anchor for anchor in ids if anchor in page.sections)
            elif ids:
                parts.append(_part(node, ids, page))
                node.insert_before(_MARK)
        elif anchor and (_opens_part(node, page) or (waiting and tag == "span")):
            waiting.append(anchor)
        elif anchor and anchor in page.sections:
            parent = node.parent
            is_alias = parent is not None and parent.tag == "dt"
            (parts[-1].ids if is_alias else parts[-1].inner_ids).append(anchor)
    return parts


def _part(heading: LexborNode, ids: list[str], page: PageSummary) -> Part:
    # An automatic id changes with any edit above it, so it is the last choice.
    anchor = next((anchor for anchor in ids if anchor in page.sections), ids[0])
    level = _LEVELS.get(heading.tag or "", ENTRY_LEVEL)
    lasting = [anchor for anchor in ids if anchor in page.sections]
    if level == ENTRY_LEVEL:
        return Part(anchor, "", level, lasting)
    automatic = [anchor for anchor in ids if is_automatic(anchor, page)]
    return Part(anchor, heading_text(heading), level, lasting, automatic_ids=automatic)


def _opens_part(node: LexborNode, page: PageSummary) -> bool:
    """A section, or the anchor that hand-written HTML puts before or around a heading."""
    if node.tag in {"a", "div"} and page.sections.get(id_of(node) or ""):
        return True
    if node.tag != "div":
        return node.tag == "section"
    return "section" in (node.attributes.get("class") or "").split()


def _target(link: LexborNode | None, page: PageSummary, site: Site) -> str | None:
    """The other page of the site that a link leads to."""
    path = (link.attributes.get("href") or "").partition("#")[0] if link is not None else ""
    if not path or "//" in path:
        return None
    names = site.layout.pages_at(_joined(page.url.rpartition("/")[0], path))
    return next((n for n in names if n in site.pages and site.pages[n] is not page), None)


@lru_cache(maxsize=4096)
def _joined(folder: str, path: str) -> str:
    return join_path(folder and f"{folder}/", path)
