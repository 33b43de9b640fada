"""Legacy absolute URLs in any text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from sphinx_compiler_links.site.links import LinkMapper
from sphinx_compiler_links.tasks.fix.extent import (
    LONGEST_URL,
    Extent,
    has_whole_path,
    is_inside_another,
    readings,
)
from sphinx_compiler_links.tasks.fix.mend import Mend

# Some JSON writers escape each slash. Two patterns, since a literal start makes a search quick.
_HOSTS = (
    re.compile(rb"//([A-Za-z0-9.-]*[A-Za-z0-9](?::\d+)?)"),
    re.compile(rb"\\/\\/([A-Za-z0-9.-]*[A-Za-z0-9](?::\d+)?)"),
)
# Read up to the `//`: a scheme, or what opens a link that has none.
_START = re.compile(rb"""https?:\Z|(?<=[("'<=])\Z""", re.IGNORECASE)
_RUN = re.compile(rb"""[^\s"'<>\[\]|]{0,%d}""" % LONGEST_URL)
_CONTEXT_BYTES = 512
_AMPERSAND = re.compile(r"&(?:amp|#0*38|#[xX]0*26);")

_PART_OF_A_URL = "it may be part of a longer URL"
_GUESSED = "only a wildcard matches it; give --root or a site record to say what is live"


class Urls:
    """`is_file` tells a URL of an image or a download, which no move of pages may take."""

    def __init__(
        self, mapper: LinkMapper, is_file: Callable[[str], bool], *, knows_live: bool
    ) -> None:
        self._mapper = mapper
        self._is_file = is_file
        self._knows_live = knows_live
        self._hosts = {host.encode() for host in mapper.hosts()}
        self._takes_any_host = any(b"*" in host for host in self._hosts)

    def mends(self, content: bytes, *, is_html: bool) -> Iterator[Mend]:
        for start, escapes_slashes in self._starts(content):
            if is_inside_another(content, start):
                continue
            run = _RUN.match(content, start)
            window = content[start : (run.end() if run else start) + _CONTEXT_BYTES]
            text = window.decode(errors="surrogateescape")
            slash = "\\/" if escapes_slashes else "/"
            opener = content[max(0, start - 1) : start].decode("latin-1")
            for extent in readings(text.replace(slash, "/"), opener):
                old = extent.url.replace("/", slash)
                if text.startswith(old) and (found := self._new(extent, is_html)):
                    new, doubt = found
                    yield Mend(start, start + len(old.encode()), new.replace("/", slash), doubt)
                    break

    def _starts(self, content: bytes) -> Iterator[tuple[int, bool]]:
        """Where a URL on a host with moves starts, and whether its slashes are escaped."""
        for pattern in _HOSTS if b"\\" in content else _HOSTS[:1]:
            for found in pattern.finditer(content):
                if self._takes_any_host or found[1].lower() in self._hosts:
                    slashes = found.start()
                    if start := _START.search(content, max(0, slashes - 6), slashes):
                        yield start.start(), pattern is _HOSTS[1]

    def _new(self, extent: Extent, is_html: bool) -> tuple[str, str | None] | None:
        """The URL's new spelling, and any reason not to write it."""
        old = _AMPERSAND.sub("&", extent.url)
        link = self._mapper.map(old)
        if link is None or self._is_file(old):
            return None
        doubt = None
        if extent.is_open and not (has_whole_path(old) and _ending(old) == _ending(link.url)):
            doubt = _PART_OF_A_URL
        elif link.guessed and not self._knows_live:
            doubt = _GUESSED
        new = _inert(link.url)
        if ampersand := _AMPERSAND.search(extent.url):
            new = new.replace("&", ampersand[0])
        elif is_html and "&" not in old:
            new = new.replace("&", "&amp;")
        return new, doubt


def _ending(url: str) -> str:
    """The query and the fragment."""
    return re.sub(r"\A[^?#]*", "", url)


def _inert(url: str) -> str:
    """Encode what a target may hold that would end a string, a table cell or a Markdown link."""
    unsafe = "'|$" if re.fullmatch(r"[^()]*(?:\([^()]*\)[^()]*)*", url) else "'|$()"
    return url.translate({ord(character): f"%{ord(character):02X}" for character in unsafe})
