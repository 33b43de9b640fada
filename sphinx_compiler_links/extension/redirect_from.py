"""The `redirect-from` directive, by which a page declares its own old names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.util.docutils import SphinxDirective, is_directive_registered

from sphinx_compiler_links.extension import documents
from sphinx_compiler_links.source.redirect_from import DIRECTIVE_NAME, OldName

# An attribute of the directive's comment, and a flag for the document that has one.
_NAMES = "compiler_links_old_names"


def add_directive(app: Sphinx) -> None:
    """Once all extensions are loaded, since a project's own directive of this name stays."""
    if not is_directive_registered(DIRECTIVE_NAME):
        app.add_directive(DIRECTIVE_NAME, RedirectFrom)
    app.add_transform(_DeclareOldNames)


class RedirectFrom(SphinxDirective):
    """It leaves a comment, since the body of a directive does not know its section yet."""

    optional_arguments = 1
    final_argument_whitespace = True
    has_content = True

    def run(self) -> list[nodes.Node]:
        names = []
        for text, is_argument, line in list(self._names()) or [("", False, self.lineno)]:
            file, number = self.state_machine.get_source_and_line(line)
            names.append((text, is_argument, file and str(file), number))
        self.env.temp_data[_NAMES] = True
        mark = nodes.comment()
        mark[_NAMES] = names
        return [mark]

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


class _DeclareOldNames(SphinxTransform):
    # Before a comment could part a label from the heading below it.
    default_priority = 5

    def apply(self, **kwargs: Any) -> None:
        if not self.env.temp_data.get(_NAMES):
            return
        title = self.document.next_node(nodes.section)
        for mark in [node for node in self.document.findall(nodes.comment) if _NAMES in node]:
            section: nodes.Element | None = mark.parent
            while section is not None and not isinstance(section, nodes.section):
                section = section.parent
            anchor = "" if section is None or section is title else section["ids"][0]
            for text, is_argument, *where in mark[_NAMES]:
                name = OldName(text, is_argument, self.env.docname, anchor, *where)
                documents.declare_old_name(self.env, name)
            mark.parent.remove(mark)
