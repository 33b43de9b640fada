"""The document on a page, apart from its theme: its title, its sections and its text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sphinx_compiler_links.site.model import PageSummary
from sphinx_compiler_links.site.page import Page, parse_html

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

# Where themes put a document, most exact first.
_CONTENT = ("article[role=main], article.bd-article", "[role=main]", "main", "div.body", "body")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# What Sphinx puts a label on. Other ids belong to themes and widgets, and may change at each build.
_LINKED_TO = (
    "[id]:is(section, dt, span, figure, table, p, ul, ol, dl, blockquote, img, h2, h3, h4, h5, h6,"
    " div.section, div.figure, div.admonition, div.math, div.literal-block-wrapper,"
    " div[class*=highlight-], div.docutils, div.compound, div.line-block, div.citation, div.topic,"
    " div.sidebar, div.deprecated, div[class^=version], div.graphviz, div:not([class]),"
    " aside.topic, aside.sidebar, details, hr, li, pre, a:not([href])), a[name]:not([id])"
)
# Ids that Sphinx numbers by itself, or that mark lines of code.
_AUTOMATIC = re.compile(
    r"(?:id|index-|footnote-|footnote-reference-|toc-entry-|line-|linenos?-|L-?)\d+"
)


def content_of(tree: LexborHTMLParser) -> LexborNode | None:
    """The element that holds the document, without the theme's furniture."""
    for selector in _CONTENT:
        if (found := tree.css_first(selector)) is not None:
            return found
    return None


def summarize(content: bytes, page: Page, url: str) -> PageSummary:
    """`page` is `content`, parsed."""
    tree = parse_html(content)
    main = content_of(tree)
    heading = main.css_first("h1") if main is not None else None
    title = heading if heading is not None else tree.css_first("title")
    sections = _sections(main, heading) if main is not None else {}
    text = heading_text(title) if title is not None else ""
    return PageSummary(url, text, frozenset(page.anchors), sections)


def visible_text(content: bytes) -> str:
    tree = parse_html(content)
    tree.strip_tags(["script", "style"])
    return tree.root.text() if tree.root is not None else ""


def _sections(main: LexborNode, title: LexborNode | None) -> dict[str, str]:
    """Leaves out automatic ids and those of the page's title, which all mean the top."""
    sections = {}
    for node in main.css(_LINKED_TO):
        anchor = anchor_of(node)
        if not anchor or _AUTOMATIC.fullmatch(anchor) or node.mem_id == main.mem_id:
            continue
        heading = _heading_of(node)
        if heading is None:
            if not _is_in_code(node) and (node.tag != "div" or "class" in node.attributes):
                sections[anchor] = ""
        elif title is None or heading.mem_id != title.mem_id:
            sections[anchor] = heading_text(heading) if heading.tag != "dt" else ""
    return sections


def anchor_of(node: LexborNode) -> str | None:
    return node.id or (node.attributes.get("name") if node.tag == "a" else None)


def _heading_of(node: LexborNode) -> LexborNode | None:
    """A section's heading. Its other ids are empty spans in front of that heading."""
    if node.tag in _HEADINGS or node.tag == "dt":
        return node
    if node.tag not in {"span", "a", "section", "div"}:
        return None
    following = node.next if node.tag in {"span", "a"} else node.child
    for _ in range(50):
        if following is None or following.tag not in {"span", "a", "-text", "-comment"}:
            break
        following = following.next
    return following if following is not None and following.tag in _HEADINGS else None


def _is_in_code(node: LexborNode) -> bool:
    parent = node.parent
    return parent is not None and (
        parent.tag == "pre" or "viewcode-block" in (parent.attributes.get("class") or "")
    )


def heading_text(heading: LexborNode) -> str:
    parts = [
        child.text()
        for child in heading.iter(include_text=True)
        if child.tag != "a" or "headerlink" not in (child.attributes.get("class") or "")
    ]
    return " ".join("".join(parts).split())
