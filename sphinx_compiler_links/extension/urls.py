"""Absolute URLs in text and in raw HTML. Code and literals stay as they are written."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from urllib.parse import unquote

from docutils import nodes
from docutils.utils import get_source_line
from sphinx import addnodes
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.documents import nodes_in
from sphinx_compiler_links.extension.lookups import Lookups
from sphinx_compiler_links.extension.toctrees import LEGACY_ENTRIES
from sphinx_compiler_links.extension.write_log import WriteLog
from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.links import LinkMapper, Unsettled
from sphinx_compiler_links.site.markup import Edit
from sphinx_compiler_links.site.other_sites import DEAD_LINK

_URL_ATTRIBUTES = ("href", "src")

logger = logging.getLogger(__name__)


def map_urls(ask: Lookups, log: WriteLog, document: nodes.Element) -> None:
    for node in nodes_in(document, (nodes.raw, nodes.reference, nodes.image, addnodes.toctree)):
        if isinstance(node, nodes.raw):
            _map_raw(ask, log, node)
        elif isinstance(node, nodes.reference):
            _map_reference(ask, log, node)
        elif isinstance(node, nodes.image):
            _map_image(ask, log, node)
        else:
            for old, new in node.attributes.get(LEGACY_ENTRIES, ()):
                log.note_legacy(node, old, new)


def dead_toctree_urls(mapper: LinkMapper, env: BuildEnvironment) -> Iterator[Finding]:
    """From the environment, since builders that join all documents drop the toctrees."""
    for trees in private_api.toctree_nodes(env).values():
        for tree in trees:
            written = {new: old for old, new in tree.attributes.get(LEGACY_ENTRIES, ())}
            for _, url in tree["entries"]:
                old = written.get(url, url)
                yield from _if_dead(mapper.unsettled(old), tree, old)


def _if_dead(unsettled: Unsettled | None, node: nodes.Element, url: str) -> Iterator[Finding]:
    """A link that may work gets only a remark, since no edit would silence a warning."""
    if unsettled and unsettled.is_dead:
        message = f"{shown(url)} is a dead link: {unsettled.reason}"
        yield Finding(DEAD_LINK, message, *_position(node, url), url)
    elif unsettled and unsettled.likely:
        remark = "compiler-links: %s:%s: %s is left, but may now be at %s"
        logger.info(remark, *_position(node, url), shown(url), shown(unsettled.likely))


def _position(node: nodes.Element, url: str) -> tuple[str | None, int | None]:
    """The URL's file and line. A node knows only where its paragraph or directive starts."""
    source, first = get_source_line(node)
    if source and first:
        with suppress(OSError), open(source, encoding="utf-8", errors="replace") as file:
            lines: Iterator[str] = islice(file, first - 1, None)
            if isinstance(node, nodes.reference):
                lines = takewhile(str.strip, lines)
            first = next((at for at, line in enumerate(lines, first) if url in line), first)
    return source and os.path.abspath(source), first


def _new_url(ask: Lookups, log: WriteLog, node: nodes.Element, url: str) -> str:
    if "//" not in url:
        return url
    new, unsettled = ask.url(url)
    for finding in _if_dead(unsettled, node, url):
        log.note(finding)
    return new


def _map_reference(ask: Lookups, log: WriteLog, node: nodes.reference) -> None:
    old = node.get("refuri", "")
    if (new := _new_url(ask, log, node, old)) == old:
        return
    # The author cannot mend a URL that came from another project's inventory.
    from_intersphinx = "reftitle" in node and node.get("internal") is False
    if not from_intersphinx:
        log.note_legacy(node, old, new)
    node["refuri"] = new
    for text in list(node.findall(nodes.Text)):
        _map_link_text(text, old, new)


def _map_image(ask: Lookups, log: WriteLog, node: nodes.image) -> None:
    old = node.get("uri", "")
    if (new := _new_url(ask, log, node, old)) != old:
        log.note_legacy(node, old, new)
        node["uri"], node["candidates"] = new, {"?": new}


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


def _map_raw(ask: Lookups, log: WriteLog, node: nodes.raw) -> None:
    if "html" not in node.get("format", "").lower().split():
        return
    content = node.astext().encode(errors="replace")
    edits = []
    for tag in markup.tags(content) if b"//" in content else ():
        attributes = markup.attributes(content, tag)
        for attribute in filter(None, map(attributes.get, _URL_ATTRIBUTES)):
            old = attribute.value.strip()
            if (new := _new_url(ask, log, node, old)) != old:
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
