"""reStructuredText, read by docutils. Stand-ins take the place of Sphinx's roles and directives."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cache
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import directives, roles
from docutils.statemachine import StringList

from sphinx_compiler_links.source.document import (
    Directive,
    Document,
    Heading,
    Placed,
    csv_cells,
    inline_texts,
    take_options,
)
from sphinx_compiler_links.source.redirect_from import DIRECTIVE_NAME as REDIRECT_FROM

# As Sphinx sets them, but with no message and no limit on a line.
_SETTINGS = {
    "auto_id_prefix": "id",
    "report_level": 5,
    "halt_level": 5,
    "line_length_limit": 1 << 30,
}
_CODE = (nodes.literal, nodes.literal_block, nodes.doctest_block, nodes.comment)
# sphinx-design parts a card with these, and docutils would take them for underlines.
_CARD_RULE = re.compile(r"\^{3,}|\+{3,}").fullmatch


def parse_rst(text: str) -> Document:
    document, tree = Document(), new_tree()
    read_rst(text, 0, document, tree)
    for section in tree.findall(nodes.section):
        document.headings.append(Heading(section["ids"][0], section[0].astext()))
    add_from_tree(tree, document)
    return document


def new_tree() -> nodes.document:
    """It hands out ids, as the tree of a build does."""
    return utils.new_document("", copy(_settings()))


def read_rst(text: str, first_line: int, document: Document, tree: nodes.document) -> None:
    """Adds the references, toctrees and includes to `document`, and the rest to `tree`."""
    with _stand_ins(document, first_line):
        rst.Parser().parse(text, tree)


def add_label(tree: nodes.document, label: str) -> nodes.target:
    target = nodes.target(names=[nodes.fully_normalize_name(label)])
    tree.note_explicit_target(target)
    return target


def add_placed(
    name: str,
    lines: Iterable[tuple[int, str]],
    first: int,
    document: Document,
    tree: nodes.document,
) -> None:
    """For a directive whose section matters. `first` is the index of its own line."""
    if name in {"include", REDIRECT_FROM}:
        entries = [(text.strip(), line, line == first) for line, text in lines if text.strip()]
        sections = (at for at in reversed(tree.ids) if isinstance(tree.ids[at], nodes.section))
        document.placed.append(Placed(name, entries or [("", first, False)], next(sections, "")))


def add_from_tree(tree: nodes.document, document: Document) -> None:
    """The shape, ids, labels and code of a finished tree."""
    _add_shape(tree, document)
    document.problems += sum(
        m["level"] >= utils.Reporter.WARNING_LEVEL for m in tree.parse_messages
    )
    for code in tree.findall(lambda node: isinstance(node, _CODE)):
        if not isinstance(code.parent, nodes.system_message):
            document.code.append(code.astext())
    for anchor, node in tree.ids.items():
        if isinstance(node, nodes.system_message | nodes.problematic):
            continue
        # A target that names a URL or another target uses up an id, but the page does not have it.
        if "refuri" in node or (isinstance(node, nodes.target) and "refname" in node):
            continue
        document.ids.add(anchor)
        if isinstance(node, nodes.target):
            document.labels |= dict.fromkeys(node["names"], anchor)


def _add_shape(tree: nodes.document, document: Document) -> None:
    pending: list[nodes.Node] = [tree]
    labels: list[str] = []
    while pending:
        node = pending.pop()
        if not isinstance(node, nodes.Element):
            document.shape.append(node.astext())
            continue
        if node.get("is_shortened"):
            # As written, since `~pkg.Old` shows only a part of what an edit changes.
            document.shape += ("role", node.rawsource)
            labels = []
            continue
        children = [child for child in node.children if not isinstance(child, nodes.system_message)]
        pending += reversed(children)
        document.shape.append(f"{node.tagname} {len(children)}")
        if "refuri" in node:
            document.urls.append(node["refuri"])
            for name in (*node["names"], *node["dupnames"]):
                document.named_urls.setdefault(name, set()).add(node["refuri"])
        elif isinstance(node, nodes.target) and not children:
            labels += node["names"]
        else:
            document.titled.update(labels if isinstance(node, nodes.section) else ())
            labels = []
    # Not every release of docutils warns of this.
    document.problems += sum(len(urls) > 1 for urls in document.named_urls.values())


@cache
def _settings() -> Any:
    parser: Any = rst.Parser
    # Before 0.19, docutils has only the parser of options.
    defaults = getattr(frontend, "get_default_settings", None)
    settings = (
        defaults(parser) if defaults else frontend.OptionParser([parser]).get_default_values()
    )
    vars(settings).update(_SETTINGS)
    return settings


@contextmanager
def _stand_ins(document: Document, first_line: int) -> Iterator[None]:
    """docutils looks up roles and directives through two functions, which Sphinx replaces too."""

    def role(name: str, raw: str, text: str, *_rest: object) -> tuple[list[nodes.Node], list[Any]]:
        shown = document.add_role(name, utils.unescape(text))
        return [nodes.inline(raw, shown, is_shortened=text.startswith("~"))], []

    class AnyDirective(rst.Directive):
        has_content = True

        def run(self) -> list[nodes.Node]:
            return _run_directive(self, document, first_line)

    lookups: Any = directives, roles
    before = directives.directive, roles.role
    lookups[0].directive = lambda *_arguments: (AnyDirective, [])
    lookups[1].role = lambda *_arguments: (role, [])
    try:
        yield
    finally:
        lookups[0].directive, lookups[1].role = before


def _run_directive(found: rst.Directive, document: Document, first_line: int) -> list[nodes.Node]:
    """With no argument or option declared, docutils gives the whole block as its content."""
    name, content = found.name.lower(), found.content
    lines = list(content)
    head = lines[: lines.index("")] if "" in lines else lines
    # Options may follow an argument. A block that starts after a blank line has neither.
    has_head = found.block_text.partition("::")[2].split("\n", 2)[:2] != ["", ""]
    start = next((n for n, line in enumerate(head) if take_options([line])[1]), len(head))
    options, count = take_options(head[start:]) if has_head else ({}, 0)
    after = start + count if options else 0
    offset = (content.offset(after) or 0) if after < len(lines) else 0
    argument = "".join(line.strip() for line in head[:start])
    directive = Directive(argument, options, lines[after:], first_line + offset)
    numbered = ((first_line + line, text) for _, line, text in content.xitems())
    add_placed(name, numbered, first_line + found.lineno - 1, document, found.state.document)
    container = nodes.container()
    if label := directive.label(name):
        container += add_label(found.state.document, label)
    for text in inline_texts(name, directive):
        container += found.state.inline_text(text, found.lineno)[0]
    for cell in csv_cells(name, directive):
        found.state.nested_parse(StringList(cell.splitlines()), found.content_offset, container)
    if document.add_directive(name, directive, ".rst"):
        block = StringList(content[:start]) + content[start + count :]
        has_sections = name in {"only", "ifconfig"}
        for index, line in enumerate(block):
            if not has_sections and _CARD_RULE(line):
                block[index] = ""
            elif index == start - 1 and not "".join(block[start : start + 2]).startswith(" "):
                block[index] = line.removesuffix("::")  # An argument starts no literal block.
        found.state.nested_parse(block, found.content_offset, container, has_sections)
    return [container]
