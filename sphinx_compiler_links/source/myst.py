"""MyST, read by markdown-it-py with the plugins that MyST itself uses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from docutils import nodes
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.attrs import attrs_block_plugin, attrs_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.field_list import fieldlist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from sphinx_compiler_links.source.document import (
    Directive,
    Document,
    Heading,
    Reference,
    role_text,
    take_options,
)
from sphinx_compiler_links.source.rst import add_label, add_targets, new_tree, read_rst

_DIRECTIVE = re.compile(r"\{([^\s{}]+)\}\s*(.*)", re.DOTALL).fullmatch
_YAML_OPTION = re.compile(r"^([\w-]+):(.*)", re.MULTILINE)


def parse_myst(text: str) -> Document:
    reader = _MystReader()
    reader.read(text, 0)
    links = reader.definitions.get("references", {}).values()
    reader.document.references += (Reference("link", link["href"]) for link in links)
    add_targets(reader.tree, reader.document)
    return reader.document


def heading_title(text: str) -> str:
    """A heading's Markdown as plain text."""
    return _title(_parser().parseInline(text)[0].children or ())


class _LinksAsWritten(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url


@cache
def _parser() -> MarkdownIt:
    """Which syntax a project turns on is in its `conf.py`, so all that holds markup is on."""
    return (
        _LinksAsWritten("commonmark")
        .enable("table")
        .use(front_matter_plugin)
        .use(myst_block_plugin)
        .use(myst_role_plugin)
        .use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
        .use(colon_fence_plugin)
        .use(deflist_plugin)
        .use(fieldlist_plugin)
        .use(attrs_plugin, spans=True)
        .use(attrs_block_plugin)
    )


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
            self._read_id(token)
            if token.type == "inline":
                self._read_inline(token.children or ())
            elif token.type == "heading_close":
                self._read_heading(tokens[index - 1].children or (), int(token.tag[1]))
            elif token.type == "myst_target":
                add_label(self.tree, token.content)
            elif token.type == "footnote_reference_open":
                self.tree.set_id(nodes.footnote(names=[token.meta["label"]]))
            elif token.type in {"fence", "colon_fence"} and token.map:
                self._read_fence(token, first_line - padding + token.map[0] + 1)

    def _read_id(self, token: Token) -> None:
        if anchor := token.attrs.get("id"):
            add_label(self.tree, str(anchor))

    def _read_inline(self, tokens: Sequence[Token]) -> None:
        for token in tokens:
            self._read_id(token)
            if token.type == "myst_role":
                self.document.add_role(token.meta["name"], token.content)
            elif token.type == "link_open":
                if "external" not in str(token.attrs.get("class", "")).split():
                    self.document.references.append(Reference("link", str(token.attrs["href"])))
            elif token.type == "footnote_ref":
                self.tree.set_id(nodes.footnote_reference())

    def _read_heading(self, tokens: Sequence[Token], level: int) -> None:
        title = _title(tokens)
        section = nodes.section(names=[nodes.fully_normalize_name(title)])
        plain = "".join(t.content for t in tokens if t.type in {"text", "code_inline"})
        self.document.headings.append(Heading(self.tree.set_id(section), title, level, plain))

    def _read_fence(self, token: Token, first_line: int) -> None:
        found = _DIRECTIVE(token.info.strip())
        if found is None:
            if token.type == "colon_fence":
                self.read(token.content, first_line)
        elif found[1] == "eval-rst":
            read_rst(token.content, first_line, self.document, self.tree)
        else:
            lines = token.content.split("\n")
            options, count = _options(lines)
            directive = Directive(found[2], options, lines[count:], first_line + count)
            if label := directive.label(found[1]):
                add_label(self.tree, label)
            if self.document.add_directive(found[1], directive):
                argument = _parser().parseInline(directive.argument, self.definitions)
                self._read_inline(argument[0].children or ())
                self.read("\n".join(directive.body), directive.start)


def _options(lines: list[str]) -> tuple[dict[str, str], int]:
    if not lines[0].startswith("---"):
        return take_options(lines)
    ends = (n for n, line in enumerate(lines) if n and line.startswith("---"))
    count = next(ends, len(lines)) + 1
    pairs = _YAML_OPTION.findall("\n".join(lines[1:count]))
    return {name: value.strip(" \"'") for name, value in pairs}, count


def _title(tokens: Sequence[Token]) -> str:
    return "".join(_texts(tokens))


def _texts(tokens: Sequence[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type == "myst_role":
            yield role_text(token.meta["name"], token.content)
        elif token.type == "softbreak":
            yield "\n"
        elif token.type in {"text", "code_inline"}:
            yield token.content
