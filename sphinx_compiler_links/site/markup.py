"""Tags and attributes with their byte positions, for edits that leave all other bytes alone.

A tree parser cannot say where a tag stood. This follows HTML's tokenizer as far as edits need:
comments and the text of scripts are skipped, and attributes may have any quoting and case.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Every branch also ends at the end of the input, so that no match fails and backtracks.
_TOKEN = re.compile(
    rb"<!--(?:-?>|.*?(?:--!?>|\Z))"
    rb"""|<(/?)([a-zA-Z][^\s/>]*)(?:[^>=]+|=\s*"[^"]*"|=\s*'[^']*'|=)*(?:>|\Z)""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rb"""([^\s/>][^\s/>=]*)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?""")
_END_OF_TEXT = {
    name: re.compile(rf"</{name}[\s/>]|\Z".encode(), re.IGNORECASE)
    for name in ("script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes")
}
_REFERENCE = re.compile(r"&(?:#\d{1,7};?|#[xX][0-9a-fA-F]{1,6};?|\w+;)")


class Tag(NamedTuple):
    name: str
    start: int
    end: int
    closing: bool


class Attribute(NamedTuple):
    """`start` and `end` enclose the value as written, without its quotes."""

    value: str
    start: int
    end: int


class Edit(NamedTuple):
    start: int
    end: int
    replacement: bytes


def tags(content: bytes) -> Iterator[Tag]:
    position = 0
    while found := _TOKEN.search(content, position):
        position = found.end()
        if found[2]:
            tag = Tag(found[2].decode("latin-1").lower(), found.start(), position, bool(found[1]))
            yield tag
            if not tag.closing and (ending := _END_OF_TEXT.get(tag.name)):
                position = next(ending.finditer(content, position)).start()


def head_tags(content: bytes) -> Iterator[Tag]:
    """The tags before the body, and the one that ends the head."""
    for tag in tags(content):
        yield tag
        if tag.name == "body" or (tag.name == "head" and tag.closing):
            return


def attributes(content: bytes, tag: Tag) -> dict[str, Attribute]:
    """By lower-case name. As in a browser, the first of two with one name counts."""
    found: dict[str, Attribute] = {}
    for match in _ATTRIBUTE.finditer(content, tag.start + 1 + len(tag.name), tag.end):
        start, end = match.span(match.lastindex or 1)
        if match.lastindex == 1:
            start = end
        value = unescape(content[start:end].decode(errors="replace"))
        found.setdefault(match[1].decode("latin-1").lower(), Attribute(value, start, end))
    return found


def values(content: bytes, tag: Tag) -> dict[str, str]:
    return {name: attribute.value for name, attribute in attributes(content, tag).items()}


def unescape(text: str) -> str:
    """An attribute's value. `html.unescape` alone would also take the `&copy` of `&copy=1`."""
    return _REFERENCE.sub(lambda found: html.unescape(found[0]), text) if "&" in text else text


def escape(text: str) -> bytes:
    """Text for a quoted attribute. It is ASCII, so that it suits the page's encoding."""
    return html.escape(text).encode("ascii", "xmlcharrefreplace")


def apply_edits(content: bytes, edits: Iterable[Edit]) -> bytes:
    parts, position = [], 0
    for start, end, replacement in sorted(edits):
        parts += [content[position:start], replacement]
        position = end
    return b"".join([*parts, content[position:]])
