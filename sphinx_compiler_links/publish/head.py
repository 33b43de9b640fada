"""Edits to the head of a finished page. All other bytes stay, and a second edit changes nothing."""

from __future__ import annotations

import re
from functools import lru_cache

from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.markup import Edit, Tag
from sphinx_compiler_links.site.redirect import DATA_ATTRIBUTE

# Stands in a page whose link a hook took away. Nothing else tells that from a theme with none.
NO_LINK = "<!-- compiler-links: this page wants no canonical link -->"

_REST_OF_LINE = re.compile(rb"[ \t]*\r?\n")
_IN_HEAD = {"html", "head", "meta", "link", "title", "base", "style", "script", "noscript"}
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)|<[!?][^>]*>?", re.DOTALL)
_PLACEHOLDER = re.compile(rb"\{\{|\{%|<%")


def is_sphinx_page(content: bytes) -> bool:
    """Whether Sphinx rendered it, by the script that nearly every theme loads."""
    head = content[: content.find(b"</head>") + 1]
    return b"documentation_options" in head.lower() and b"pathto(" not in head


def is_real_page(content: bytes) -> bool:
    """False for a fragment, a template, or a file that proves to a search engine who owns a site.

    Those are read by programs, which may compare every byte.
    """
    if is_sphinx_page(content):
        return True  # Whatever its title says.
    end = _end_of_head(content)
    tags = list(markup.tags(content[:end]))
    # The text before the first tag, and that after each.
    edges = zip([0, *(tag.end for tag in tags)], [*(tag.start for tag in tags), end], strict=True)
    before, *texts = (_COMMENT.sub(b"", content[start:stop]).strip() for start, stop in edges)
    inside = [(tag.name, text) for tag, text in zip(tags, texts, strict=True) if not tag.closing]
    links = [content[tag.start : tag.end] for tag in canonical_tags(content)[0]]
    prose = [text for tag, text in zip(tags, texts, strict=True) if not _holds_code(tag)]
    if any(map(_PLACEHOLDER.search, [before, *prose, *links])):
        return False
    if links:
        return True
    has_frame = any(name in {"html", "head", "title"} for name, _ in inside)
    has_frame = has_frame or b"<!doctype" in content[:end].lower()
    has_title = any(name == "title" and text for name, text in inside)
    is_proof = not has_title and b"verif" in content.lower()
    return (has_frame or content[end : end + 5].lower() == b"<body") and not before and not is_proof


def _holds_code(tag: Tag) -> bool:
    return tag.name in {"script", "style"} and not tag.closing


def wants_no_link(content: bytes) -> bool:
    return NO_LINK.encode() in content


def stated_urls(content: bytes) -> tuple[list[str], list[str]]:
    """What the page's canonical links say, and what its `og:url` tags say."""
    links, og_urls = canonical_tags(content)
    return (
        [markup.values(content, tag).get("href", "") for tag in links],
        [markup.values(content, tag).get("content", "") for tag in og_urls],
    )


@lru_cache(maxsize=1)  # A page is read, judged and edited in turn.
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


def set_canonical(content: bytes, url: str | None, og_url: str | None = None) -> bytes:
    """Leave one canonical link, or none. An `og:url` is never added, and by default agrees."""
    links, og_tags = canonical_tags(content)
    edits = _one_link(content, links, url) if url else [_removal(content, tag) for tag in links]
    if og_url := og_url or url:
        whole = b'<meta property="og:url" content="%s" />' % markup.escape(og_url)
        edits += [_new_value(content, tag, "content", og_url, whole) for tag in og_tags]
    else:
        edits += [_removal(content, tag) for tag in og_tags]
    return markup.apply_edits(content, edits)


def _one_link(content: bytes, links: list[Tag], url: str) -> list[Edit]:
    link = b'<link rel="canonical" href="%s" />' % markup.escape(url)
    if links:
        others = (_removal(content, tag) for tag in links[1:])
        return [_new_value(content, links[0], "href", url, link), *others]
    position = _end_of_head(content)
    newline = b"\r\n" if b"\r\n" in content[:position] else b"\n"
    return [Edit(position, position, link + newline)]


def set_script(content: bytes, script: bytes) -> bytes:
    """Put our script in the head, ahead of the page's own, in place of an earlier one."""
    for tag in markup.head_tags(content):
        if tag.name == "script" and not tag.closing:
            end = tag.start
            if DATA_ATTRIBUTE in markup.attributes(content, tag):
                end = content.find(b"</script>", tag.end) + len(b"</script>")
            return content[: tag.start] + script + content[max(end, tag.start) :]
    return add_to_head(content, script)


def add_to_head(content: bytes, addition: bytes) -> bytes:
    position = _end_of_head(content)
    return content[:position] + addition + content[position:]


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
    in_noscript = False
    for tag in markup.tags(content):
        if tag.name == "noscript":
            in_noscript = not tag.closing
        is_end_tag = tag.closing and tag.name in {"head", "html"}
        if is_end_tag or (tag.name not in _IN_HEAD and not in_noscript):
            return tag.start
    return len(content)
