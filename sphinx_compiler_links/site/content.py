"""The document on a page, apart from its theme: its title, its text, and its authored ids.

An id is authored if someone chose it, as a name or as the text that it is spelled from. A program
that makes ids needs a counter or a hash, so those change at an edit elsewhere, or at each build.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Set
from functools import cached_property
from string import digits
from typing import TYPE_CHECKING
from urllib.parse import unquote

from sphinx_compiler_links.site.model import PageSummary
from sphinx_compiler_links.site.page import parse_html

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

# Where themes put a document, most exact first.
_CONTENT = ("article[role=main], article.bd-article", "[role=main]", "main", "div.body", "body")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_NO_PLACE = frozenset({"script", "style", "map", "article", "input"})
# What highlighters, drawing programs and notebook cells put out has no ids of the document's.
_OUTPUT = frozenset({"pre", "svg", "map", ".output_area", ".cell_output", ".output_subarea"})
_SECTION = frozenset({"section", ".section"})
# Themes put their own blocks beside a document's sections. There, only these are the document's.
_PROSE = {*_HEADINGS, *_SECTION, "p", "span", "dt", "dl", "ul", "ol", "figure", "table", "img"}
_PROSE |= {".docutils", ".admonition", ".math", ".footnote", ".citation", ".notranslate"}
_WIRING = ("for", "aria-controls", "aria-labelledby", "data-target", "data-bs-target")

_DIGIT = re.compile(r"\d").search
# docutils' one counter, in both spellings, and Sphinx's for index entries. Their ids show gaps.
is_serial = re.compile(r"(?:id|(?:index|footnote(?:-reference)?|toc-entry)-)\d+").fullmatch
_NUMBER = re.compile(r"(?<=-)(?<![a-z]\d-)\d+(?![^-])")
# Shorter runs are as often words and numbers: `ed25519`, `bug-1234567`.
_HASH = re.compile(r"(?=[a-f]{0,32}\d)(?=\d{0,32}[a-f]|\d{10})[0-9a-f]{8,}").search
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}").search


def content_of(tree: LexborHTMLParser) -> LexborNode | None:
    """The element that holds the document, without the theme's furniture."""
    # A selector that matches nothing walks the whole tree, and slowly.
    for selector in _CONTENT if tree.tags("article") else _CONTENT[1:]:
        if (found := tree.css_first(selector)) is not None:
            return found
    return None


def summarize(content: bytes, url: str) -> PageSummary:
    tree = parse_html(content)
    anchors = {node.id for node in tree.css("[id]")}
    anchors.update(node.attributes["name"] for node in tree.css("a[name]"))
    ids = frozenset(filter(None, anchors))
    main = content_of(tree)
    heading = main.css_first("h1") if main is not None else None
    title = heading if heading is not None else tree.css_first("title")
    sections = _Ids(main, heading, ids, url).authored() if main is not None else {}
    text = heading_text(title) if title is not None else ""
    return PageSummary(url, text, ids, sections)


def visible_text(content: bytes) -> str:
    tree = parse_html(content)
    tree.strip_tags(["script", "style"])
    return tree.root.text() if tree.root is not None else ""


class _Ids:
    """The ids in the document `main`. `anchors` are all those of its page."""

    def __init__(
        self, main: LexborNode, title: LexborNode | None, anchors: Collection[str], url: str
    ) -> None:
        self._main, self._title, self._anchors, self._url = main, title, anchors, url

    def authored(self) -> dict[str, str]:
        """Each with its heading."""
        sections, title = {}, self._title.mem_id if self._title is not None else None
        for node in self._main.css("[id], a[name]:not([id])"):
            tag, anchor = node.tag, id_of(node)
            if not anchor or tag in _NO_PLACE or node.mem_id == self._main.mem_id:
                continue
            heading = _heading_of(node) if tag != "dt" else None
            text = heading_text(heading) if heading is not None else ""
            if _DIGIT(anchor) and self._is_automatic(anchor, node, text):
                continue
            if tag not in {"section", "dt"} and self._is_foreign(node):
                continue
            if heading is None or heading.mem_id != title:
                sections[anchor] = text
            # The title's ids mean the top, where a visitor ends anyway. A module's means more.
            elif anchor.startswith("module-") and not is_spelled_from(anchor, text):
                sections[anchor] = ""
        return sections

    def _is_foreign(self, node: LexborNode) -> bool:
        """Whether the element is a theme's or a program's."""
        if _is_a(node, {".contents"}):  # Its directive names it.
            return True
        parent = node.parent
        for _ in range(50):
            if parent is None or parent.mem_id == self._main.mem_id:
                is_prose = _is_a(node, _PROSE) or (node.tag == "a" and "href" not in node.attrs)
                return not is_prose and self._has_sections
            if _is_a(parent, _SECTION):
                break
            if _is_a(parent, _OUTPUT):
                # But for a grammar's tokens, and the targets in a parsed literal.
                return parent.tag != "pre" or not _is_a(node, {"strong", ".target"})
            parent = parent.parent
        return False

    @cached_property
    def _has_sections(self) -> bool:
        parent = self._title.parent if self._title is not None else None
        return parent is not None and _is_a(parent, _SECTION)

    def _is_automatic(self, anchor: str, node: LexborNode, heading: str) -> bool:
        if heading and is_spelled_from(anchor, heading):
            return False
        if _is_raw(node):
            # People write dates and issue numbers too, and charts are raw HTML as well.
            return node.tag != "a" and bool(_HASH(anchor) or anchor in self._wired)
        if is_serial(anchor) or is_unlabelled_equation(anchor, self._anchors, self._url):
            return True
        if anchor.startswith("equation-"):
            return False
        if _is_object(anchor, node):
            # One whose name gives no id is numbered instead, as a term in Chinese is.
            return _is_counted(anchor, self._anchors) and not (
                node.tag == "dt" and anchor.rpartition("-")[2] in heading_text(node)
            )
        # MyST numbers the slugs of equal headings.
        slug = _repeated(anchor, self._anchors)
        if heading and slug and letters_of(slug) == letters_of(heading):
            return True
        # A section's own id is of its heading, which may have been translated since.
        if node.tag != "section" and (_HASH(anchor) or _is_counted(anchor, self._anchors)):
            return True
        return not heading and node.tag not in {"span", "p"} and anchor in self._wired

    @cached_property
    def _wired(self) -> set[str]:
        """The words of the page's controls and scripts, which find a widget's parts by id."""
        texts = [node.text() for node in self._main.css("script, style")]
        for node in self._main.css(", ".join(f"[{name}]" for name in _WIRING)):
            texts += filter(None, map(node.attributes.get, _WIRING))
        text = " ".join(texts)
        return {*re.findall(r"[\w-]+", text), *text.replace("#", " ").split()}


def _is_a(node: LexborNode, kinds: Set[str]) -> bool:
    """`kinds` are tags and classes, as in CSS. The parser's `:is()` fails on far ancestors."""
    if node.tag in kinds:
        return True
    classes = node.attrs.get("class")
    return bool(classes and any(f".{name}" in kinds for name in classes.split()))


def _is_raw(node: LexborNode) -> bool:
    """Whether it must be raw HTML, since docutils writes no such element with an id."""
    if node.tag not in {"a", "div", "span"} or "class" in node.attrs or "href" in node.attrs:
        return False
    return node.tag != "span" or node.child is not None


def _is_object(anchor: str, node: LexborNode) -> bool:
    """Whether a domain made this id, of the name of a term, a function or the like."""
    if node.tag == "dt" or anchor.startswith("module-"):
        return True
    return (parent := node.parent) is not None and parent.tag in {"dt", "pre"}


def looks_automatic(anchor: str, anchors: Collection[str]) -> bool:
    """Whether it seems to come from a counter or a hash. `anchors` are those of its page."""
    is_numbered = is_serial(anchor) or _is_counted(anchor, anchors) or _repeated(anchor, anchors)
    return bool(is_numbered or _HASH(anchor))


def _is_counted(anchor: str, anchors: Collection[str]) -> bool:
    """Sphinx counts from 0 on each page, for extensions too. People start at 1."""
    if "-" not in anchor:
        return False
    numbers = list(_NUMBER.finditer(anchor))[-3:]
    return any(f"{anchor[: n.start()]}0{anchor[n.end() :]}" in anchors for n in numbers)


def _repeated(anchor: str, anchors: Collection[str]) -> str:
    """The id that this one repeats with a number after it, if there is one."""
    first, _, number = anchor.rpartition("-")
    return first if number.isdigit() and first in anchors else ""


def is_unlabelled_equation(anchor: str, anchors: Collection[str], url: str) -> bool:
    """MyST gives such an equation a random label, and Sphinx its docname and a count."""
    if not anchor.startswith("equation-"):
        return False
    label, _, number = anchor.removeprefix("equation-").rpartition("-")
    if not number.isdigit() or f"{anchor.removesuffix(number)}0" not in anchors:
        return bool(_UUID(anchor))
    path = unquote(url)
    names = (path, f"{path}index", path.rpartition(".")[0])
    return any(letters_of(label) in {letters_of(name), _id_letters(name)} for name in names)


def _id_letters(text: str) -> str:
    """docutils spells out letters such as `ß`. Imported late, since few sites come this far."""
    from docutils.nodes import make_id

    return letters_of(make_id(f"x{text}"))[1:]


def is_spelled_from(anchor: str, text: str) -> bool:
    """An id cannot start with a digit, so it drops a heading's number."""
    letters = letters_of(anchor).lstrip(digits)
    return bool(letters) and letters == letters_of(text).lstrip(digits)


def letters_of(text: str) -> str:
    """What an id and a slug of one text have in common."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", text).lower())


def id_of(node: LexborNode) -> str | None:
    return node.id or (node.attributes.get("name") if node.tag == "a" else None)


def _heading_of(node: LexborNode) -> LexborNode | None:
    """A section's heading. Its other ids are empty spans in front of that heading."""
    if node.tag in _HEADINGS:
        return node
    if node.tag not in {"span", "a", "section", "div"}:
        return None
    following = node.next if node.tag in {"span", "a"} else node.child
    for _ in range(50):
        if following is None or following.tag not in {"span", "a", "-text", "-comment"}:
            break
        following = following.next
    return following if following is not None and following.tag in _HEADINGS else None


def heading_text(heading: LexborNode) -> str:
    parts = [
        child.text()
        for child in heading.iter(include_text=True)
        if child.tag != "a" or "headerlink" not in (child.attrs.get("class") or "")
    ]
    return " ".join("".join(parts).split())
