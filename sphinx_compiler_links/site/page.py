"""A page as a browser reads it: its ids, its links with their lines, and where it redirects.

This is one pass of a tokenizer. A tree parser knows no lines, and spends most of its time on tags
that hold no link; the tests hold the two to the same result.
"""

from __future__ import annotations

import re
import sys
from array import array
from collections.abc import Iterator, MutableSequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from sphinx_compiler_links.moves.layout import finds_fragment
from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.markup import Tag
from sphinx_compiler_links.site.redirect import (
    DATA_ATTRIBUTE,
    Redirect,
    Snippet,
    Snippets,
    may_redirect,
    redirect_of,
)
from sphinx_compiler_links.site.url import Url

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

_ORDINARY = rb"(?:span|p|li|code|em|d[dtl]|div|t[dhr]|ul|strong|pre|section|h[1-6]|br /)"
_CLASS = rb'(?: class="[^"<]*"|)'
# Finds the next token of interest. Nearly all of a Sphinx page is end tags and ordinary tags,
# which this passes over, or plain links and ids, which it reads. The tokenizer gets the rest.
_NEXT = re.compile(
    rb'<(?!/[a-z][a-z0-9]*>)(?!span class="[^"<]*">)(?:'
    rb'a%(class)b href="([^"\n]*)"(?:\s+(?:title|rel|accesskey)="[^"]*")*\s*>'
    rb"|(?!%(ordinary)b%(class)b>)"
    rb'(?:%(ordinary)b%(class)b id="([^"&]+)"%(class)b>'
    rb"|script [^>]{0,500}></script>|[a-zA-Z!?/][^>]{0,500}>?))"
    % {b"class": _CLASS, b"ordinary": _ORDINARY}
)

_URL_ATTRIBUTES = {
    **dict.fromkeys(("a", "use", "image"), ("href", "xlink:href")),
    **dict.fromkeys(("area", "link"), ("href",)),
    **dict.fromkeys(("img", "source"), ("src", "srcset")),
    **dict.fromkeys(("script", "iframe", "frame", "embed", "audio", "track", "input"), ("src",)),
    "video": ("src", "poster"),
    "object": ("data",),
}
# These show a document of their own, whose links work. An image's do not.
_EMBEDDING = frozenset({"object", "embed", "iframe", "frame"})
# These name a host to connect to, and request nothing.
_HINTS = frozenset({"preconnect", "dns-prefetch"})
_SCRIPT_TYPE = re.compile(r"|module|(?:text|application)/(?:x-)?(?:java|ecma)script").fullmatch
_END_OF_NOSCRIPT = re.compile(rb"</noscript[\s/>]|\Z", re.IGNORECASE)


@dataclass(eq=False)
class Page:
    """The ids, links and redirect of one HTML file.

    URLs are as written. `lines` has the line of each link; pairs would be slower.
    """

    title: str = ""
    anchors: set[str] = field(default_factory=set)
    links: list[str] = field(default_factory=list)
    lines: MutableSequence[int] = field(default_factory=list)
    # Those of the links that show another document inside this one.
    embedded: list[str] = field(default_factory=list)
    canonicals: list[tuple[int, str]] = field(default_factory=list)
    base: str | None = None
    redirect: Redirect | None = None

    @property
    def is_redirect(self) -> bool:
        return self.redirect is not None and not self.redirect.is_live

    def has(self, fragment: str) -> bool:
        return finds_fragment(fragment, self.anchors)

    def base_at(self, url: Url) -> Url:
        """What its links are relative to, if the page is at this URL."""
        return (self.base and Url.parse(self.base, url)) or url

    def pack_links(self) -> None:
        """For a page that waits among many, which have most of their links in common."""
        self.links, self.lines = list(map(sys.intern, self.links)), array("I", self.lines)

    def forget_links(self) -> None:
        """Frees the links, which take most of its memory. A visit does not need them."""
        self.links, self.lines = [], []


def parse_page(content: bytes) -> Page:
    content = _as_utf8(content)
    page, snippets = _scan(content, 1)
    page.redirect = redirect_of(snippets, content)
    return page


def parse_redirect(content: bytes) -> Redirect | None:
    """`parse_page(content).redirect`, but quick for a page that has none."""
    return parse_page(content).redirect if may_redirect(_as_utf8(content)) else None


def parse_html(content: bytes) -> LexborHTMLParser:
    # Imported late, so that loading the extension does not pay for it.
    from selectolax.lexbor import LexborHTMLParser

    return LexborHTMLParser(content, encoding=True, scripting=True)


def _as_utf8(content: bytes) -> bytes:
    # The first 1,024 bytes settle the encoding, so they show whether it is worth building a tree.
    sample = content[:1024] + "é".encode()
    if parse_html(sample).raw_html != sample:
        content = parse_html(content).raw_html
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


class _Meaning(NamedTuple):
    """What one start tag adds to a page. A URL comes with its line, counted from the tag's."""

    anchors: tuple[str, ...] = ()
    urls: tuple[tuple[int, str], ...] = ()
    is_canonical: bool = False
    is_embedding: bool = False
    base: str | None = None
    refresh: str | None = None
    table: str | None = None
    holds_code: bool = False
    loads_script: bool = False
    on_load: str | None = None


_NOTHING = _Meaning()


def _scan(content: bytes, line: int) -> tuple[Page, Snippets]:
    page, snippets, position = Page(), Snippets(), 0
    while position < len(content):
        position, line = _scan_on(page, snippets, content, position, line)
    return page, snippets


def _scan_on(
    page: Page, snippets: Snippets, content: bytes, position: int, line: int
) -> tuple[int, int]:
    """Reads as far as the first token that needs the tokenizer; returns the place after it."""
    for found in _NEXT.finditer(content, position):
        href, anchor = found.groups()
        if anchor:
            page.anchors.add(anchor.decode("utf-8", "replace"))
            continue
        if href is None and (meaning := _meaning_alone(found[0])) is _NOTHING:
            continue
        start = found.start()
        line += content.count(b"\n", position, start)
        position = start
        if href is not None:
            link = href.decode("utf-8", "replace")
            page.links.append(markup.unescape(link) if "&" in link else link)
            page.lines.append(line)
        elif meaning:
            _add(page, snippets, meaning, line)
        else:
            end = _read_token(page, snippets, content, start, line)
            return end, line + content.count(b"\n", start, end)
    return len(content), line


@lru_cache(maxsize=4096)  # A theme repeats its tags on every page.
def _meaning_alone(text: bytes) -> _Meaning | None:
    """None unless this is a whole tag or an empty script, with no say in how the rest is read."""
    tag, end = markup.next_token(text + b" ", 0)
    if tag is None or tag.closing or end != tag.end or text[end:] not in (b"", b"</script>"):
        return None
    return None if tag.name in {"template", "title", "noscript"} else _meaning(tag.name, text[:end])


def _read_token(page: Page, snippets: Snippets, content: bytes, start: int, line: int) -> int:
    """Adds what the token means to the page, and returns where it ends."""
    tag, end = markup.next_token(content, start)
    if tag is None or tag.closing:
        return end
    text = content[start : tag.end]
    meaning = _meaning(tag.name, text)
    _add(page, snippets, meaning, line)
    if meaning.holds_code and end > tag.end:
        snippets.scripts.append(
            Snippet(content[tag.end : end].decode(errors="replace"), line, page.base)
        )
    elif tag.name == "title" and not page.title:
        title = content[tag.end : end].decode(errors="replace")
        page.title = " ".join(markup.unescape(title).split())
    elif tag.name == "noscript":
        return _read_noscript(page, snippets, content, end, line + text.count(b"\n"))
    return _end_of_template(content, end) if tag.name == "template" else end


@lru_cache(maxsize=64)
def _meaning(name: str, text: bytes) -> _Meaning:
    attributes = markup.attributes(text, Tag(name, 0, len(text), closing=False))
    values = {key: attribute.value for key, attribute in attributes.items()}
    anchors = (values.get("id"), values.get("name") if name == "a" else None)
    relations = values.get("rel", "").lower().split() if name == "link" else []
    urls: list[tuple[int, str]] = []
    is_hint = relations and _HINTS.issuperset(relations)
    is_field = name == "input" and values.get("type", "").lower() != "image"
    for key in () if is_hint or is_field else _URL_ATTRIBUTES.get(name, ()):
        if key in values:
            offset = text.count(b"\n", 0, attributes[key].start)
            listed = _urls_of_srcset(values[key]) if key == "srcset" else [values[key]]
            urls += ((offset, url) for url in listed)
    is_refresh = name == "meta" and values.get("http-equiv", "").strip().lower() == "refresh"
    is_inline = name == "script" and "src" not in values
    table = values.get(DATA_ATTRIBUTE) if is_inline else None
    is_code = is_inline and _SCRIPT_TYPE(values.get("type", "").strip().lower())
    meaning = _Meaning(
        tuple(filter(None, anchors)),
        tuple(urls),
        is_canonical="canonical" in relations,
        is_embedding=name in _EMBEDDING,
        base=values.get("href") if name == "base" else None,
        refresh=values.get("content") if is_refresh else None,
        table=table,
        holds_code=bool(is_code) and table is None,
        loads_script=name == "script" and not is_inline,
        on_load=values.get("onload") if name == "body" else None,
    )
    return _NOTHING if meaning == _NOTHING else meaning


def _add(page: Page, snippets: Snippets, meaning: _Meaning, line: int) -> None:
    page.anchors.update(meaning.anchors)
    for offset, url in meaning.urls:
        if meaning.is_canonical:
            page.canonicals.append((line + offset, url))
        else:
            page.links.append(url)
            page.lines.append(line + offset)
        if meaning.is_embedding:
            page.embedded.append(url)
    if page.base is None:
        page.base = meaning.base
    if meaning.refresh:
        snippets.refreshes.append(Snippet(meaning.refresh, line, page.base))
    if meaning.on_load:
        snippets.scripts.append(Snippet(meaning.on_load, line, page.base))
    snippets.loads_scripts |= meaning.loads_script
    if meaning.table:
        snippets.tables.append(Snippet(meaning.table, line, None))


def _urls_of_srcset(value: str) -> Iterator[str]:
    return (url for _, url in markup.srcset_urls(value))


def _read_noscript(page: Page, snippets: Snippets, content: bytes, start: int, line: int) -> int:
    """Its links serve some visitors, but a browser that runs scripts has none of its ids."""
    end = next(_END_OF_NOSCRIPT.finditer(content, start)).start()
    inner, inner_snippets = _scan(re.sub(rb"(?i)<noscript", b"<span", content[start:end]), line)
    page.links += inner.links
    page.lines += inner.lines
    snippets.fallbacks += (snippet._replace(base=page.base) for snippet in inner_snippets.refreshes)
    return end


def _end_of_template(content: bytes, position: int) -> int:
    """What a template holds is no part of the page."""
    depth = 1
    while depth and position < len(content):
        tag, position = markup.next_token(content, position)
        if tag and tag.name == "template":
            depth += -1 if tag.closing else 1
    return position
