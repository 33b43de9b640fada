"""Edits to the head of a finished page. All other bytes stay, and a second edit changes nothing."""

from __future__ import annotations

import re

from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.markup import Edit, Tag
from sphinx_compiler_links.site.redirect import DATA_ATTRIBUTE

_REST_OF_LINE = re.compile(rb"[ \t]*\r?\n")


def canonical_tags(content: bytes) -> tuple[list[Tag], list[Tag]]:
    """The page's canonical links, and its `og:url` tags."""
    links, og_urls = [], []
    for tag in markup.head_tags(content):
        if tag.name in {"link", "meta"} and not tag.closing:
            text = content[tag.start : tag.end].lower()
            if b"canonical" not in text and b"og:url" not in text:
                continue
            values = markup.values(content, tag)
            if tag.name == "link" and "canonical" in values.get("rel", "").lower().split():
                links.append(tag)
            elif tag.name == "meta" and "og:url" in (values.get("property"), values.get("name")):
                og_urls.append(tag)
    return links, og_urls


def set_canonical(content: bytes, url: str | None) -> bytes:
    """Leave one canonical link, or none. An `og:url` agrees with it, and is never added."""
    links, og_urls = canonical_tags(content)
    if url is None:
        return markup.apply_edits(content, [_removal(content, tag) for tag in links + og_urls])
    link = b'<link rel="canonical" href="%s" />' % markup.escape(url)
    og_url = b'<meta property="og:url" content="%s" />' % markup.escape(url)
    edits = [_removal(content, tag) for tag in links[1:]]
    edits += [_new_value(content, tag, "href", url, link) for tag in links[:1]]
    edits += [_new_value(content, tag, "content", url, og_url) for tag in og_urls]
    if not links:
        position = _end_of_head(content)
        newline = b"\r\n" if b"\r\n" in content[:position] else b"\n"
        edits.append(Edit(position, position, link + newline))
    return markup.apply_edits(content, edits)


def set_script(content: bytes, script: bytes) -> bytes:
    """Put our script in the head, ahead of the page's own, in place of an earlier one."""
    for tag in markup.head_tags(content):
        if tag.name == "script" and not tag.closing:
            end = tag.start
            if DATA_ATTRIBUTE in markup.attributes(content, tag):
                end = content.find(b"</script>", tag.end) + len(b"</script>")
            return content[: tag.start] + script + content[max(end, tag.start) :]
    position = _end_of_head(content)
    return content[:position] + script + content[position:]


def _new_value(content: bytes, tag: Tag, name: str, value: str, whole_tag: bytes) -> Edit:
    attribute = markup.attributes(content, tag).get(name)
    if attribute and attribute.value == value:
        return Edit(tag.start, tag.start, b"")
    if attribute and content[attribute.start - 1 : attribute.start] in (b'"', b"'"):
        return Edit(attribute.start, attribute.end, markup.escape(value))
    return Edit(tag.start, tag.end, whole_tag)


def _removal(content: bytes, tag: Tag) -> Edit:
    """Takes the line away too, if the tag is alone on it."""
    line_start = content.rfind(b"\n", 0, tag.start) + 1
    rest = _REST_OF_LINE.match(content, tag.end)
    if rest and not content[line_start : tag.start].strip():
        return Edit(line_start, rest.end(), b"")
    return Edit(tag.start, tag.end, b"")


def _end_of_head(content: bytes) -> int:
    """HTML lets a page leave out the tags of its head, so the first tag of the body counts too."""
    in_head = {"html", "head", "meta", "link", "title", "base", "style", "script", "noscript"}
    in_noscript = False
    for tag in markup.tags(content):
        if tag.name == "noscript":
            in_noscript = not tag.closing
        is_end_tag = tag.closing and tag.name in {"head", "html"}
        if is_end_tag or (tag.name not in in_head and not in_noscript):
            return tag.start
    return len(content)
