"""The `redirect-from` directive, by which a page declares its own old names."""

from __future__ import annotations

from collections.abc import Iterator

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective, is_directive_registered

from sphinx_compiler_links.extension import documents
from sphinx_compiler_links.source.redirect_from import DIRECTIVE_NAME, OldName


def add_directive(app: Sphinx) -> None:
    """Once all extensions are loaded, since a project's own directive of this name stays."""
    if not is_directive_registered(DIRECTIVE_NAME):
        app.add_directive(DIRECTIVE_NAME, RedirectFrom)


class RedirectFrom(SphinxDirective):
    """It leaves no node, which would part a label from the heading below it."""

    optional_arguments = 1
    final_argument_whitespace = True
    has_content = True

    def run(self) -> list[nodes.Node]:
        section = self._section_id()
        for text, is_argument, line in list(self._names()) or [("", False, self.lineno)]:
            file, number = self.state_machine.get_source_and_line(line)
            name = OldName(text, is_argument, self.env.docname, section, file and str(file), number)
            documents.declare_old_name(self.env, name)
        return []

    def _names(self) -> Iterator[tuple[str, bool, int]]:
        """Each with whether it is the argument, and its line."""
        # MyST leaves the directive's own line out of the block, and counts from below it.
        head = self.block_text.partition("\n")[0].strip()
        is_rst = head.startswith("..") and "::" in head
        # docutils takes the lines right below the `::` for the argument too.
        first = self.lineno + (is_rst and head.endswith("::"))
        for line, text in enumerate("".join(self.arguments).splitlines(), first):
            yield text, line == self.lineno, line
        first = self.content_offset + 1 + (0 if is_rst else self.lineno)
        yield from (
            (text, False, line) for line, text in enumerate(self.content, first) if text.strip()
        )

    def _section_id(self) -> str:
        document = self.state.document
        node: nodes.Element | None = self.state_machine.node
        while node is not None and not isinstance(node, nodes.section):
            node = node.parent
        if node is None:
            # The body of another directive is not in the tree yet, and will join the last section.
            node = document
            while inner := _sections_in(node):
                node = inner[-1]
        is_title = node is document or any(node is first for first in _sections_in(document)[:1])
        return "" if is_title else str(node["ids"][0])


def _sections_in(node: nodes.Element) -> list[nodes.section]:
    return [child for child in node.children if isinstance(child, nodes.section)]
