"""What a page links to and offers, with line numbers, in one pass and as a browser reads it.

A tree parser knows no lines, and spends most of its time on tags that hold no link.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.jump import DATA_ATTRIBUTE, SCRIPTED_PAGE_BYTES, Jump, read_jump
from sphinx_compiler_links.site.markup import Tag
from sphinx_compiler_links.site.page import encoding_of

_ORDINARY = rb"(?:span|p|li|code|em|d[dtl]|div|t[dhr]|ul|strong|pre|section|h[1-6]|br /)"
_CLASS = rb'(?: class="[^"<]*"|)'
# Finds the next token of interest. Nearly all of a Sphinx page is end tags and ordinary tags,
# which this passes over, or plain links and ids, which it reads. The tokenizer gets the rest.
_NEXT = re.compile(
    rb'<(?!/[a-z][a-z0-9]*>)(?!span class="[^"<]*">)(?:'
    rb'a%(class)b href="([^"&\n]*)"(?:\s+title="[^"]*"|)>'
    rb"|(?!%(ordinary)b%(class)b>)"
    rb'(?:%(ordinary)b%(class)b id="([^"&]+)"%(class)b>|[a-zA-Z!?/][^>]{0,500}>?))'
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
    """URLs are as written. `lines` has the line of each link; pairs would be slower."""

    title: str = ""
    anchors: set[str] = field(default_factory=set)
    links: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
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

    anchors: tuple[str, ...] = ()
    urls: tuple[tuple[int, str], ...] = ()
    is_canonical: bool = False
    base: str | None = None
    may_jump: bool = False


_NOTHING = _Meaning()


def scan_page(content: bytes) -> Page:
    content = _as_utf8(content)
    page = Page()
    position, line = 0, 1
    while position < len(content):
        position, line = _scan_on(page, content, position, line)
    if page.jump_line or len(content) <= SCRIPTED_PAGE_BYTES:
        page.jump = read_jump(content)
    return page


def _scan_on(page: Page, content: bytes, position: int, line: int) -> tuple[int, int]:
    """Reads as far as the first token that needs the tokenizer; returns the place after it."""
    for found in _NEXT.finditer(content, position):
        kind = found.lastindex
        if kind == _ID:
            page.anchors.add(found[_ID].decode("utf-8", "replace"))
            continue
        if kind is None and (meaning := _meaning_alone(found[0])) is _NOTHING:
            continue
        start = found.start()
        line += content.count(b"\n", position, start)
        position = start
        if kind == _HREF:
            page.links.append(found[_HREF].decode("utf-8", "replace"))
            page.lines.append(line)
        elif meaning:
            _add(page, meaning, line)
        else:
            end = _read_token(page, content, start, line)
            return end, line + content.count(b"\n", start, end)
    return len(content), line


def _as_utf8(content: bytes) -> bytes:
    encoding = encoding_of(content)
    if encoding != "utf-8":
        content = content.decode(encoding, "replace").encode(errors="replace")
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


@lru_cache(maxsize=4096)  # A theme repeats its tags on every page.
def _meaning_alone(text: bytes) -> _Meaning | None:
    """None unless this is a whole tag that has no say in how the bytes after it are read."""
    tag, end = markup.next_token(text + b" ", 0)
    if tag is None or tag.closing or end != len(text) or tag.name in {"template", "title"}:
        return None
    return _meaning(tag.name, text)


def _read_token(page: Page, content: bytes, start: int, line: int) -> int:
    """Adds what the token means to the page, and returns where it ends."""
    tag, end = markup.next_token(content, start)
    if tag is None or tag.closing:
        return end
    text = content[start : tag.end]
    _add(page, (_meaning_of_script if tag.name == "script" else _meaning)(tag.name, text), line)
    if tag.name == "title" and not page.title:
        title = content[tag.end : end].decode(errors="replace")
        page.title = " ".join(markup.unescape(title).split())
    return _end_of_template(content, end) if tag.name == "template" else end


def _meaning(name: str, text: bytes) -> _Meaning:
    attributes = markup.attributes(text, Tag(name, 0, len(text), closing=False))
    values = {key: attribute.value for key, attribute in attributes.items()}
    anchors = (values.get("id"), values.get("name") if name == "a" else None)
    urls: list[tuple[int, str]] = []
    for key in _URL_ATTRIBUTES.get(name, ()):
        if key in values:
            offset = text.count(b"\n", 0, attributes[key].start)
            listed = _urls_of_srcset(values[key]) if key == "srcset" else [values[key]]
            urls += ((offset, url) for url in listed)
    meaning = _Meaning(
        tuple(filter(None, anchors)),
        tuple(urls),
        is_canonical=name == "link" and "canonical" in values.get("rel", "").lower().split(),
        base=values.get("href") if name == "base" else None,
        may_jump=DATA_ATTRIBUTE in values or "refresh" in values.get("http-equiv", "").lower(),
    )
    return _NOTHING if meaning == _NOTHING else meaning


_meaning_of_script = lru_cache(maxsize=64)(_meaning)


def _add(page: Page, meaning: _Meaning, line: int) -> None:
    page.anchors.update(meaning.anchors)
    for offset, url in meaning.urls:
        if meaning.is_canonical:
            page.canonicals.append((line + offset, url))
        else:
            page.links.append(url)
            page.lines.append(line + offset)
    if page.base is None:
        page.base = meaning.base
    if meaning.may_jump and not page.jump_line:
        page.jump_line = line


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
