"""Legacy absolute URLs in any text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from sphinx_compiler_links.site.folder import PAGE_SUFFIXES
from sphinx_compiler_links.site.links import LinkMapper, NewLink, Unsettled
from sphinx_compiler_links.tasks.fix.extent import (
    LONGEST_URL,
    Extent,
    has_whole_path,
    is_inside_another,
    readings,
)
from sphinx_compiler_links.tasks.fix.mend import Mend
from sphinx_compiler_links.tasks.fix.rules import LineOfLink
from sphinx_compiler_links.tasks.fix.spelling import as_written, plain, spelled_like
from sphinx_compiler_links.tasks.fix.unseen import UNSEEN

# Some JSON writers escape each slash. Two patterns, since a literal start makes a search quick.
_HOSTS = (
    re.compile(rb"//([A-Za-z0-9.-]*[A-Za-z0-9](?::\d+)?)"),
    re.compile(rb"\\/\\/([A-Za-z0-9.-]*[A-Za-z0-9](?::\d+)?)"),
)
# Read up to the `//`: a scheme, or what opens a link that has none.
_START = re.compile(rb"""https?:\Z|(?<=[("'<=])\Z""", re.IGNORECASE)
_RUN = re.compile(rb"""[^\s"'<>\[\]|]{0,%d}""" % LONGEST_URL)
_CONTEXT_BYTES = 512
_MARKUP_SUFFIXES = (*PAGE_SUFFIXES, ".xml", ".svg")
_TEX_SUFFIXES = (".tex", ".ltx")
_TEX_SIGNS = frozenset("_#%&")

_PART_OF_A_URL = "it may be part of a longer URL"
_GUESSED = "only a wildcard matches it; give --root or a site record to say what is live"
_UNKNOWN_ANCHOR = "the preset knows where its page went, but not its anchor"
_ESCAPED = "its escapes or markup do not show how to spell the new URL"
_STATES_THE_MOVE = "its line has the new address too, so the old one may be there on purpose"


class Urls:
    """Finds and maps the legacy URLs in a text.

    `is_file` tells a URL of an image or a download, which no move of pages may take. `cautious`
    maps with everything live that may be, where that is more than is known to be.
    """

    def __init__(
        self,
        mapper: LinkMapper,
        cautious: LinkMapper | None,
        is_file: Callable[[str], bool],
        *,
        knows_live: bool,
    ) -> None:
        self._mapper = mapper
        self._cautious = cautious
        self._is_file = is_file
        self._knows_live = knows_live
        self._hosts = {host.encode() for host in mapper.hosts()}
        self._takes_any_host = any(b"*" in host for host in self._hosts)

    def mends(self, content: bytes, path: str) -> Iterator[Mend]:
        for start in self._starts(content):
            if is_inside_another(content, start):
                continue
            run = _RUN.match(content, start)
            window = content[start : (run.end() if run else start) + _CONTEXT_BYTES]
            text = window.decode(errors="surrogateescape")
            opener = content[max(0, start - 1) : start].decode("latin-1")
            extents = readings(plain(text), opener)
            for extent in extents:
                link = self._unsettled(extent, extents) or self._mapper.map(extent.url)
                if link is None or self._is_file(extent.url):
                    continue
                old = as_written(text, len(extent.url))
                end = start + len(old.encode(errors="surrogateescape"))
                line = LineOfLink(content, start, end, self._mapper.new_url)
                if line.is_rule:
                    break
                if isinstance(link, Unsettled):
                    yield Mend(start, end, link.likely, link.reason, link.is_dead)
                else:
                    new = _spelled(old, link.url, path.lower(), content[max(0, start - 6) : start])
                    doubt = self._doubt(extent, link, line)
                    yield Mend(start, end, new or link.url, doubt or (None if new else _ESCAPED))
                break

    def _unsettled(self, extent: Extent, extents: list[Extent]) -> Unsettled | None:
        """A link is dead only if its path is whole, and no shorter reading of it leads anywhere."""
        found = self._mapper.unsettled(extent.url)
        if found is None or not found.is_dead:
            return found
        is_whole = has_whole_path(extent.url) or not (extent.is_open or extent.is_cut)
        if not is_whole and self._mapper.map(extent.url):
            return Unsettled(_PART_OF_A_URL)
        return found if is_whole and self._mapper.unsettled(extents[-1].url) else None

    def _starts(self, content: bytes) -> Iterator[int]:
        """Where a URL on a host with moves starts."""
        for pattern in _HOSTS if b"\\" in content else _HOSTS[:1]:
            for found in pattern.finditer(content):
                if self._takes_any_host or found[1].lower() in self._hosts:
                    slashes = found.start()
                    if start := _START.search(content, max(0, slashes - 6), slashes):
                        yield start.start()

    def _doubt(self, extent: Extent, link: NewLink, line: LineOfLink) -> str | None:
        old = extent.url
        keeps_ending = has_whole_path(old) and _ending(old) == _ending(link.url)
        if extent.is_cut or (extent.is_open and (not keeps_ending or self._mapper.is_split(old))):
            return _PART_OF_A_URL
        if link.is_presets:
            return _UNKNOWN_ANCHOR
        if link.guessed and not self._knows_live:
            return _GUESSED
        if line.has_new_address:
            return _STATES_THE_MOVE
        return UNSEEN if self._cautious and self._cautious.map(old) != link else None


def _spelled(old: str, url: str, path: str, before: bytes) -> str | None:
    """`url` as it must be written in place of `old`. None if that is not known."""
    url = _inert(url)
    if path.endswith(_MARKUP_SUFFIXES) and "&" not in plain(old):
        url = url.replace("&", "&amp;")
    is_tex_text = path.endswith(_TEX_SUFFIXES) and not before.endswith((b"\\url{", b"\\href{"))
    if is_tex_text and _TEX_SIGNS.intersection(url).difference(old):
        return None
    return spelled_like(old, url)


def _ending(url: str) -> str:
    """The query and the fragment."""
    return re.sub(r"\A[^?#]*", "", url)


def _inert(url: str) -> str:
    """Encode what a target may hold that would end a string, a table cell or a Markdown link."""
    unsafe = "'|$" if re.fullmatch(r"[^()]*(?:\([^()]*\)[^()]*)*", url) else "'|$()"
    return url.translate({ord(character): f"%{ord(character):02X}" for character in unsafe})
