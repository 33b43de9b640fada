"""MyST, read by markdown-it-py with the plugins that MyST itself uses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

from docutils import nodes
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.attrs import attrs_block_plugin, attrs_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.field_list import fieldlist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin
from mdit_py_plugins.myst_role.index import myst_role

from sphinx_compiler_links.source.document import (
    CODE_DIRECTIVES,
    Directive,
    Document,
    Heading,
    Reference,
    csv_cells,
    inline_texts,
    role_text,
    take_myst_options,
)
from sphinx_compiler_links.source.rst import (
    add_from_tree,
    add_label,
    add_placed,
    new_tree,
    read_rst,
)

_DIRECTIVE = re.compile(r"\{([^\s{}]+)\}\s*(.*)", re.DOTALL).fullmatch
_ROLE_START = re.compile(r"\{[\w+:-]+\}`").match
_USUAL_ROLE_LENGTH = 500
_CODE = frozenset({"code_inline", "code_block", "html_block", "html_inline", "myst_line_comment"})


def parse_myst(text: str) -> Document:
    reader = _MystReader()
    reader.read(text, 0)
    links = reader.definitions.get("references", {}).values()
    reader.document.references += (Reference("link", link["href"]) for link in links)
    add_from_tree(reader.tree, reader.document)
    return reader.document


@lru_cache(maxsize=4096)
def read_heading(text: str, level: int) -> Heading:
    """From its Markdown, and with no id."""
    return _heading(_parser().parseInline(text)[0].children or (), level)


class _LinksAsWritten(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def _parser() -> MarkdownIt:
    """Which syntax a project turns on is in its `conf.py`, so all that holds markup is on."""
    return (
        _LinksAsWritten("commonmark")
        .enable("table")
        .use(front_matter_plugin)
        .use(myst_block_plugin)
        .use(lambda parser: parser.inline.ruler.before("backticks", "myst_role", _read_role))
        .use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
        .use(colon_fence_plugin)
        .use(deflist_plugin)
        .use(fieldlist_plugin)
        .use(attrs_plugin, spans=True)
        .use(attrs_block_plugin)
    )


def _read_role(state: StateInline, silent: bool) -> bool:
    """MyST's rule copies the rest of the paragraph each time, so it is shown only what it needs."""
    text, start = state.src, state.pos
    for end in (start + _USUAL_ROLE_LENGTH, len(text)) if _ROLE_START(text, start) else ():
        state.src, state.pos = text[start:end], 0
        is_role = myst_role(state, silent)
        state.src, state.pos = text, start + state.pos
        if is_role:
            return True
    return False


class _MystReader:
    def __init__(self) -> None:
        self.document, self.tree = Document(), new_tree()
        # Link definitions, which hold inside directives too.
        self.definitions: dict[str, Any] = {}

    def read(self, text: str, first_line: int) -> None:
        # A leading blank line keeps a `---` in a directive from being front matter.
        padding = bool(first_line)
        tokens = _parser().parse("\n" * padding + text, self.definitions)
        for index, token in enumerate(tokens):
            self._read_any(token)
            if token.type == "inline":
                self._read_inline(token.children or ())
            elif token.type == "heading_close":
                self._read_heading(tokens[index - 1].children or (), int(token.tag[1]))
                self.document.titled.update(_labels_of_heading(tokens, index - 2))
            elif token.type == "myst_target":
                add_label(self.tree, token.content)
            elif token.type == "footnote_reference_open":
                self.tree.set_id(nodes.footnote(names=[token.meta["label"]]))
            elif token.type in {"fence", "colon_fence"} and token.map:
                self._read_fence(token, first_line - padding + token.map[0] + 1)
            elif token.type == "front_matter" or _is_admonition(token):
                self._read_text(token.content)
            elif token.type in _CODE:
                self.document.code.append(token.content)

    def _read_text(self, text: str) -> None:
        self._read_inline(_parser().parseInline(text, self.definitions)[0].children or ())

    def _read_any(self, token: Token) -> None:
        text = "" if token.children else token.content
        self.document.shape += (token.type, token.info, text, *map(str, token.attrs.values()))
        if token.type.startswith("html_"):
            self.document.add_raw(text)
        elif token.type == "text" and "{{" in text:
            self.document.id_makers.append("substitution")
        if anchor := token.attrs.get("id"):
            add_label(self.tree, str(anchor))

    def _read_inline(self, tokens: Sequence[Token]) -> None:
        for token in tokens:
            self._read_any(token)
            if token.type == "myst_role":
                self.document.add_role(token.meta["name"], token.content)
            elif token.type == "link_open":
                if "external" not in str(token.attrs.get("class", "")).split():
                    self.document.references.append(Reference("link", str(token.attrs["href"])))
            elif token.type in _CODE or token.type == "image":
                self.document.code.append(token.content + str(token.attrs.get("src", "")))
            elif token.type == "footnote_ref":
                self.tree.set_id(nodes.footnote_reference())

    def _read_heading(self, tokens: Sequence[Token], level: int) -> None:
        heading = _heading(tokens, level)
        section = nodes.section(names=[nodes.fully_normalize_name(heading.title)])
        self.document.headings.append(heading._replace(id=self.tree.set_id(section)))

    def _read_fence(self, token: Token, first_line: int) -> None:
        found = _DIRECTIVE(token.info.strip())
        if found is None:
            if token.type == "colon_fence":
                self.read(token.content, first_line)
            else:
                self.document.code.append(token.content)
        elif found[1] == "eval-rst":
            read_rst(token.content, first_line, self.document, self.tree)
        else:
            lines = token.content.split("\n")
            options, count = take_myst_options(lines)
            directive = Directive(found[2], options, lines[count:], first_line + count)
            numbered = [(first_line - 1, directive.argument), *directive.lines()]
            add_placed(found[1], numbered, first_line - 1, self.document, self.tree)
            if label := directive.label(found[1]):
                add_label(self.tree, label)
            for text in inline_texts(found[1], directive):
                self._read_text(text)
            for cell in csv_cells(found[1], directive):
                self.read(cell, directive.start)
            self._read_text(directive.argument if found[1] not in CODE_DIRECTIVES else "")
            if self.document.add_directive(found[1], directive, ".md"):
                # A glossary's definitions are indented, and are no code.
                body = map(str.lstrip, directive.body) if found[1] == "glossary" else directive.body
                self.read("\n".join(body), directive.start)


def _labels_of_heading(tokens: Sequence[Token], opening: int) -> Iterator[str]:
    yield str(tokens[opening].attrs.get("id", ""))
    while opening and tokens[opening := opening - 1].type == "myst_target":
        yield nodes.fully_normalize_name(tokens[opening].content)


def _is_admonition(token: Token) -> bool:
    """MyST can read the text of such HTML as Markdown."""
    return token.type == "html_block" and "admonition" in token.content.partition(">")[0]


def _heading(tokens: Sequence[Token], level: int) -> Heading:
    plain = "".join(token.content for token in tokens if token.type in {"text", "code_inline"})
    prose = " ".join(token.content for token in tokens if token.type == "text")
    return Heading("", "".join(_texts(tokens)), level, plain, prose)


def _texts(tokens: Sequence[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type == "myst_role":
            yield role_text(token.meta["name"], token.content)
        elif token.type == "softbreak":
            yield "\n"
        elif token.type in {"text", "code_inline"}:
            yield token.content
