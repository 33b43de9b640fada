"""Absolute URLs in text and in raw HTML. Code and literals stay as they are written."""

from __future__ import annotations

from urllib.parse import unquote

from docutils import nodes
from sphinx import addnodes

from sphinx_compiler_links.extension.toctrees import LEGACY_ENTRIES
from sphinx_compiler_links.extension.write_log import WriteLog
from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.links import LinkMapper
from sphinx_compiler_links.site.markup import Edit

_URL_ATTRIBUTES = ("href", "src")


def map_urls(mapper: LinkMapper, log: WriteLog, document: nodes.Element) -> None:
    # One plain walk: `findall` is a generator in a generator for each level of the tree.
    pending: list[nodes.Node] = [document]
    while pending:
        node = pending.pop()
        if isinstance(node, nodes.Text):
            continue
        if isinstance(node, nodes.raw):
            _map_raw(mapper, log, node)
        elif isinstance(node, nodes.reference):
            _map_reference(mapper, log, node)
        elif isinstance(node, addnodes.toctree):
            for old, new in node.attributes.get(LEGACY_ENTRIES, ()):
                log.note_legacy(node, old, new)
        pending += reversed(node.children)


def _map_reference(mapper: LinkMapper, log: WriteLog, node: nodes.reference) -> None:
    old = node.get("refuri", "")
    if (new := mapper.new_url(old)) == old:
        return
    # The author cannot mend a URL that came from another project's inventory.
    from_intersphinx = "reftitle" in node and node.get("internal") is False
    if not from_intersphinx:
        log.note_legacy(node, old, new)
    node["refuri"] = new
    for text in list(node.findall(nodes.Text)):
        _map_link_text(text, old, new)


def _map_link_text(text: nodes.Text, old: str, new: str) -> None:
    ancestor: nodes.Node | None = text.parent
    while ancestor is not None:
        if isinstance(ancestor, nodes.literal | nodes.literal_block):
            return
        ancestor = ancestor.parent
    if text.astext() in {old, unquote(old)}:
        text.parent.replace(text, nodes.Text(new))
    elif text.astext() == old.partition("://")[2]:
        text.parent.replace(text, nodes.Text(new.partition("://")[2]))


def _map_raw(mapper: LinkMapper, log: WriteLog, node: nodes.raw) -> None:
    if "html" not in node.get("format", "").lower().split():
        return
    content = node.astext().encode(errors="replace")
    edits = []
    for tag in markup.tags(content) if b"//" in content else ():
        attributes = markup.attributes(content, tag)
        for attribute in filter(None, map(attributes.get, _URL_ATTRIBUTES)):
            old = attribute.value.strip()
            if (new := mapper.new_url(old)) != old:
                log.note_legacy(node, old, new)
                edits.append(Edit(attribute.start, attribute.end, markup.escape(new)))
                edits += _raw_link_text(node, content, tag, old, new)
    if edits:
        node[:] = [nodes.Text(markup.apply_edits(content, set(edits)).decode())]


def _raw_link_text(
    node: nodes.raw, content: bytes, tag: markup.Tag, old: str, new: str
) -> list[Edit]:
    if tag.name != "a":
        return []
    if tag.end == len(content):
        # In Markdown, an inline tag is a node of its own, and its text is the next node.
        following = node.next_node(descend=False, siblings=True)
        if isinstance(following, nodes.Text):
            _map_link_text(following, old, new)
        return []
    end = content.find(b"<", tag.end)
    written = content[tag.end : end if end >= 0 else None]
    if markup.unescape(written.decode().strip()) != old:
        return []
    start = tag.end + len(written) - len(written.lstrip())
    return [Edit(start, start + len(written.strip()), markup.escape(new))]
