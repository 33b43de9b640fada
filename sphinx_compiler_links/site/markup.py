"""Tags and attributes with their byte positions, for edits that leave all other bytes alone.

A tree parser cannot say where a tag stood. This follows HTML's tokenizer as far as edits need:
comments and the text of scripts are skipped, and attributes may have any quoting and case.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator
from html.entities import html5
from typing import NamedTuple

_VALUE = rb"""(?:\s*=\s*(?:"[^"]*"?|'[^']*'?|[^\s>]*))?"""
# Every branch also ends at the end of the input, so that no match fails and backtracks.
_TOKEN = re.compile(
    rb"<(?:(/?)([a-zA-Z][^\s/>]*)(?:[\s/]*[^\s/>][^\s/>=]*" + _VALUE + rb")*[\s/]*(>|\Z)"
    rb"|!--(?:-?>|.*?(?:--!?>|\Z))"
    rb"|[!?/][^>]*)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rb"""([^\s/>][^\s/>=]*)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?""")
_END_OF_TEXT = {
    name: re.compile(rf"</{name}[\s/>]".encode(), re.IGNORECASE)
    for name in ("style", "textarea", "title", "xmp", "iframe", "noembed", "noframes")
}
_IN_SCRIPT = re.compile(rb"<!(?=--)|-->|</?script(?=[\s/>])", re.IGNORECASE)
_REFERENCE = re.compile(r"&(?:#\d{1,7};?|#[xX][0-9a-fA-F]{1,6};?|([a-zA-Z0-9]+[;=]?))")
_SRCSET_CANDIDATE = re.compile(r"([^\s,]\S*)(?:(?<=,)|[^,]*)")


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
    while position < len(content):
        tag, position = next_token(content, position)
        if tag:
            yield tag


def next_token(content: bytes, position: int) -> tuple[Tag | None, int]:
    """The next tag, or None for a comment or the like; and where markup goes on after it."""
    found = _TOKEN.search(content, position)
    if found is None:
        return None, len(content)
    end = found.end()
    if not found[3]:
        return None, end
    tag = Tag(found[2].decode("latin-1").lower(), found.start(), end, bool(found[1]))
    return tag, end if tag.closing else _end_of_text(content, tag)


def _end_of_text(content: bytes, tag: Tag) -> int:
    if tag.name == "script":
        # Only SVG's script has an `href`, and only there does `/>` end it.
        is_whole = content[tag.end - 2] == ord("/") and b"href" in content[tag.start : tag.end]
        return tag.end if is_whole else _end_of_script(content, tag.end)
    if tag.name == "plaintext":
        return len(content)
    ending = _END_OF_TEXT.get(tag.name)
    # Inline SVG may have `<title/>` and `<style/>`, which hold no text.
    if ending is None or (tag.name in {"title", "style"} and content[tag.end - 2] == ord("/")):
        return tag.end
    found = ending.search(content, tag.end)
    return found.start() if found else len(content)


def _end_of_script(content: bytes, start: int) -> int:
    """After `<!--`, a script may write a whole `<script></script>` without ending itself."""
    in_comment = nested = False
    for found in _IN_SCRIPT.finditer(content, start):
        mark = found[0].lower()
        if mark == b"<!":
            in_comment = True
        elif mark == b"-->":
            in_comment = nested = False
        elif mark == b"</script" and not nested:
            return found.start()
        else:
            nested = in_comment and mark == b"<script"
    return len(content)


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


def srcset_urls(value: str) -> Iterator[tuple[int, str]]:
    """Each URL of a `srcset`, with its position in the value."""
    return ((found.start(), found[1].rstrip(",")) for found in _SRCSET_CANDIDATE.finditer(value))


def unescape(text: str) -> str:
    """An attribute's value. `html.unescape` alone would also take the `&copy` of `&copy=1`."""
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(found: re.Match[str]) -> str:
    return html5.get(found[1], found[0]) if found[1] else html.unescape(found[0])


def escape(text: str) -> bytes:
    """Text for a quoted attribute. It is ASCII, so that it suits the page's encoding."""
    return html.escape(text).encode("ascii", "xmlcharrefreplace")


def apply_edits(content: bytes, edits: Iterable[Edit]) -> bytes:
    parts, position = [], 0
    for start, end, replacement in sorted(edits):
        parts += [content[position:start], replacement]
        position = end
    return b"".join([*parts, content[position:]])
