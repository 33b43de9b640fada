"""What a page links to and offers, with line numbers, in one pass and as a browser reads it.

A tree parser knows no lines, and spends most of its time on tags that hold no link.
"""

from __future__ import annotations

import html
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.jump import DATA_ATTRIBUTE, SCRIPTED_PAGE_BYTES, Jump, read_jump
from sphinx_compiler_links.site.markup import Tag
from sphinx_compiler_links.site.page import encoding_of

_ORDINARY = rb"(?:span|p|li|code|em|d[dtl]|div|t[dhr]|ul|strong|pre|section|h[1-6])"
_CLASS = rb'(?: class="[^"<]*"|)'
# Finds the next token of interest. Nearly all of a Sphinx page is end tags and ordinary tags,
# which this passes over, or plain links and ids, which it reads. The tokenizer gets the rest.
_NEXT = re.compile(
    rb'<(?=[^/])(?!span class="[^"<]*">)(?:'
    rb'a%(class)b href="([^"&\n]*)"(?: title="[^"]*"|)>'
    rb"|(?!%(ordinary)b%(class)b>)"
    rb'(?:%(ordinary)b%(class)b id="([^"&]*)"%(class)b>|(?=[a-zA-Z!?])))'
    % {b"class": _CLASS, b"ordinary": _ORDINARY}
)
_HREF, _ID = 1, 2

_URL_ATTRIBUTES = {
    **dict.fromkeys(("a", "use", "image"), ("href", "xlink:href")),
    **dict.fromkeys(("area", "link"), ("href",)),
    **dict.fromkeys(("img", "source"), ("src", "srcset")),
    **dict.fromkeys(("script", "iframe", "frame", "embed", "audio", "track", "input"), ("src",)),
    "video": ("src", "poster"),
    "object": ("data",),
}
_CANDIDATE = re.compile(r"([^\s,]\S*)(?:(?<=,)|[^,]*)")


@dataclass
class Page:
    """Links and canonicals are lines with URLs as written."""

    title: str = ""
    anchors: set[str] = field(default_factory=set)
    links: list[tuple[int, str]] = field(default_factory=list)
    canonicals: list[tuple[int, str]] = field(default_factory=list)
    base: str | None = None
    jump: Jump | None = None
    jump_line: int | None = None

    @property
    def is_redirect(self) -> bool:
        return self.jump is not None and not self.jump.is_live

    def has(self, fragment: str) -> bool:
        """Whether a browser finds a place for this fragment."""
        if not fragment or fragment in self.anchors:
            return True
        anchor = unquote(fragment)
        return anchor in self.anchors or anchor.lower() == "top"


class _Meaning(NamedTuple):
    """Of one start tag. Each URL comes with the number of line ends before it in the tag."""

    anchors: tuple[str, ...]
    urls: tuple[tuple[int, str], ...]
    is_canonical: bool
    base: str | None
    may_jump: bool


def scan_page(content: bytes) -> Page:
    content = _as_utf8(content)
    page = Page()
    position, counted_to, line = 0, 0, 1
    while found := _NEXT.search(content, position):
        start, position = found.span()
        if found.lastindex == _ID:
            # Versions of a site share most of their anchors.
            page.anchors.add(sys.intern(found[_ID].decode("utf-8", "replace")))
            continue
        line += content.count(b"\n", counted_to, start)
        counted_to = start
        if found.lastindex == _HREF:
            page.links.append((line, found[_HREF].decode("utf-8", "replace")))
        else:
            position = _read_token(page, content, start, line)
    if page.jump_line or len(content) <= SCRIPTED_PAGE_BYTES:
        page.jump = read_jump(content)
    return page


def _as_utf8(content: bytes) -> bytes:
    encoding = encoding_of(content)
    if encoding != "utf-8":
        content = content.decode(encoding, "replace").encode(errors="replace")
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def _read_token(page: Page, content: bytes, start: int, line: int) -> int:
    """Adds what the token means to the page, and returns where it ends."""
    tag, end = markup.next_token(content, start)
    if tag is None:
        return end
    text = content[start : tag.end]
    # A theme repeats its tags on every page. Long ones are images in `data:` URLs.
    meaning = (_cached_meaning if len(text) < 500 else _meaning)(tag.name, text)
    page.anchors.update(meaning.anchors)
    for offset, url in meaning.urls:
        (page.canonicals if meaning.is_canonical else page.links).append((line + offset, url))
    if page.base is None:
        page.base = meaning.base
    if meaning.may_jump and not page.jump_line:
        page.jump_line = line
    if tag.name == "title" and not page.title:
        page.title = " ".join(
            html.unescape(content[tag.end : end].decode(errors="replace")).split()
        )
    return _end_of_template(content, end) if tag.name == "template" else end


def _meaning(name: str, text: bytes) -> _Meaning:
    attributes = markup.attributes(text, Tag(name, 0, len(text), closing=False))
    values = {key: attribute.value for key, attribute in attributes.items()}
    anchors = (values.get("id"), values.get("name") if name == "a" else None)
    urls = tuple(
        (text.count(b"\n", 0, attributes[key].start), url)
        for key in _URL_ATTRIBUTES.get(name, ())
        if key in values
        for url in (_urls_of_srcset(values[key]) if key == "srcset" else [values[key]])
    )
    return _Meaning(
        tuple(map(sys.intern, filter(None, anchors))),
        urls,
        is_canonical=name == "link" and "canonical" in values.get("rel", "").lower().split(),
        base=values.get("href") if name == "base" else None,
        may_jump=DATA_ATTRIBUTE in values or "refresh" in values.get("http-equiv", "").lower(),
    )


_cached_meaning = lru_cache(maxsize=4096)(_meaning)


def _urls_of_srcset(value: str) -> Iterator[str]:
    return (found[1].rstrip(",") for found in _CANDIDATE.finditer(value))


def _end_of_template(content: bytes, position: int) -> int:
    """What a template holds is no part of the page."""
    depth = 1
    while depth and position < len(content):
        tag, position = markup.next_token(content, position)
        if tag and tag.name == "template":
            depth += -1 if tag.closing else 1
    return position
