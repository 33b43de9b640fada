"""The 404 page of a site, or of a folder of versions: a page with our script, and its table."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

from sphinx_compiler_links.files import Text
from sphinx_compiler_links.publish.any_depth import at_any_depth
from sphinx_compiler_links.publish.head import add_to_head, is_real_page, set_canonical
from sphinx_compiler_links.publish.not_found_table import CoveredSite, table_of
from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.page import parse_redirect

__all__ = ["FILE", "TABLE", "CoveredSite", "is_top_file", "top_files"]

FILE, TABLE = "404.html", "compiler-links-404.json"
TITLE = "Page not found"

_BY_BUILD, _BY_VERSIONS = "compiler-links: 404 of a site", "compiler-links: 404 of all versions"
_END = "<!-- compiler-links: end of 404 -->\n"
_OURS = re.compile(f"<!-- ({_BY_BUILD}|{_BY_VERSIONS}) -->.*?{_END.strip()}\r?\n?".encode(), re.S)
_TABLE_LINK = re.compile(rf'href="([^"]*){re.escape(TABLE)}'.encode())
_PLAIN = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<style>
main {{ font: 1rem/1.5 system-ui, sans-serif; max-width: 40rem; margin: 10vh auto; padding: 1rem }}
</style>
</head>
<body>
<main>
{body}</main>
</body>
</html>
"""


def default_text(home: str) -> str:
    """The script replaces what the `div` holds."""
    return (
        f"<h1>{TITLE}</h1>\n"
        '<div id="not-found-help"><p>There is no page at this address.</p></div>\n'
        f'<p><a href="{escape(home)}">Go to the home page</a></p>\n'
    )


def plain_page(home: str) -> bytes:
    return _PLAIN.format(title=TITLE, body=default_text(home)).encode()


def site_files(root: str, site: CoveredSite, themed: bytes) -> dict[str, bytes]:
    """By name, the files for a lone site at the encoded path `root`."""
    return _files(root, root, table_of([site], site, _BY_BUILD), themed, _BY_BUILD)


def top_files(
    base_path: str, sites: Sequence[CoveredSite], default: CoveredSite, themed: bytes | None
) -> dict[str, bytes]:
    """By name, the files for the top of a folder of versions at the encoded `base_path`.

    `sites` are newest first. `default` is for an address under no version, and `themed` is its
    own 404 page, with or without our script.
    """
    root = base_path + "".join(f"{quote(name.strip('/'))}/" for name in default.folders[:1] if name)
    if not themed or not can_take_script(themed):
        themed = plain_page("./")
    return _files(base_path, root, table_of(sites, default, _BY_VERSIONS), themed, _BY_VERSIONS)


def can_take_script(content: bytes) -> bool:
    redirect = parse_redirect(content)
    return is_real_page(Text.of(content).content) and not (redirect and redirect.target)


def is_top_file(name: str, content: bytes) -> bool:
    """Whether `top_files` wrote it."""
    return _has_mark(name, content, _BY_VERSIONS)


def is_site_file(name: str, content: bytes) -> bool:
    """Whether `site_files` wrote it."""
    return _has_mark(name, content, _BY_BUILD)


def root_of(content: bytes) -> str | None:
    """The path that a 404 page of ours takes its own folder to have."""
    ours = _OURS.search(Text.of(content).content)
    link = ours and _TABLE_LINK.search(ours[0])
    return markup.unescape(link[1].decode(errors="replace")) if link else None


def _has_mark(name: str, content: bytes, mark: str) -> bool:
    if name == TABLE:
        return content.startswith(f'{{"mark":"{mark}"'.encode())
    ours = _OURS.search(Text.of(content).content) if name == FILE else None
    return ours is not None and ours[1] == mark.encode()


def _files(top: str, root: str, table: bytes, themed: bytes, mark: str) -> dict[str, bytes]:
    """The files lie at `top`, and `themed` is from the site at `root`."""
    text = Text.of(themed)
    page = at_any_depth(set_canonical(_OURS.sub(b"", text.content), None), root)
    # With its checksum, so that no cache pairs the page with another table.
    link = escape(f"{top}{TABLE}?v={zlib.crc32(table):08x}")
    ours = (
        f'<!-- {mark} -->\n<meta name="robots" content="noindex">\n'
        f'<link rel="preload" as="fetch" crossorigin href="{link}">\n'
        f"<style>\n{_asset('not_found.css')}</style>\n"
        f'<script data-table="{link}">\n{_asset("not_found.js")}</script>\n{_END}'
    )
    return {TABLE: table, FILE: text.stored(add_to_head(page, ours.encode()))}


def _asset(name: str) -> str:
    """Without its comments and indents."""
    code = Path(__file__).with_name(name).read_text("ascii")
    return re.sub(r"(?m)^\s*(?://.*\n\s*)*", "", code)
