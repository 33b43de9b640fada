"""Where a page sends its visitors: our redirect pages and forwarding, and other tools' pages."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from sphinx_compiler_links.site import markup

# The mark of our own redirect pages, and the attribute that holds a script's table.
GENERATOR = b'<meta name="generator" content="sphinx-compiler-links">'
DATA_ATTRIBUTE = "data-compiler-links"
# Stands for the visitor's fragment in `other`. An encoded URL never has braces.
FRAGMENT = "{}"

_HINT = re.compile(rb"http-equiv\s*=\s*[\"']?\s*refresh|data-compiler-links", re.IGNORECASE)
_REFRESH = re.compile(r"\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(.+)", re.IGNORECASE | re.DOTALL)
_SCRIPTED = re.compile(
    rb"""<script[^>]*>\s*(?:(?:window|document)\.)?location"""
    rb"""(?:\.replace\(|\.assign\(|(?:\.href)?\s*=)\s*(["'])([^"'\\]+)\1""",
    re.IGNORECASE,
)
# Only a page this small counts as a redirect for its script alone.
_SCRIPTED_PAGE_BYTES = 2048


@dataclass(frozen=True)
class Jump:
    """URLs as the page has them, so they are relative to it."""

    # With no fragment. None on a live page that forwards anchors, or a list of a split page.
    target: str | None
    other: str | None = None
    sections: Mapping[str, str] = field(default_factory=dict)
    # The page is real, and only sends on the fragments that it has lost.
    is_live: bool = False

    def url_for(self, fragment: str) -> str | None:
        """Where a visitor with this encoded fragment goes. Ask a live page only for a lost one."""
        if not fragment:
            return self.target
        known = self.sections.get(unquote(fragment))
        return known or (self.other and self.other.replace(FRAGMENT, fragment))


def read_jump(content: bytes) -> Jump | None:
    """None for a page that sends nobody anywhere."""
    refresh, table = _from_head(content) if _HINT.search(content) else (None, None)
    if refresh is None and len(content) <= _SCRIPTED_PAGE_BYTES:
        scripted = _SCRIPTED.search(content)
        refresh = scripted[2].decode(errors="replace") if scripted else None
    if table is not None:
        return _from_table(table, refresh, ours=GENERATOR in content[:1024])
    if refresh is None:
        return None
    keeps_fragment = b"location.hash" in content and "#" not in refresh
    return Jump(refresh, f"{refresh}#{FRAGMENT}" if keeps_fragment else refresh)


def _from_head(content: bytes) -> tuple[str | None, str | None]:
    refresh = table = None
    for tag in markup.tags(content):
        if tag.name in {"meta", "script"} and not tag.closing:
            values = markup.values(content, tag)
            table = table or values.get(DATA_ATTRIBUTE)
            if values.get("http-equiv", "").strip().lower() == "refresh":
                refresh = refresh or _refresh_url(values.get("content", ""))
    return refresh, table


def _refresh_url(value: str) -> str | None:
    found = _REFRESH.match(value)
    url = found[1].strip() if found else ""
    if url[:1] in {"'", '"'}:
        url = url[1:].partition(url[0])[0]
    return url or None


def _from_table(text: str, refresh: str | None, ours: bool) -> Jump | None:
    try:
        table = json.loads(text)
        target, other, sections = table["to"] or refresh, table["other"], dict(table["sections"])
        if not all(isinstance(url, str) for url in (target or "", other or "", *sections.values())):
            raise TypeError
    except (ValueError, KeyError, TypeError, RecursionError):
        return Jump(refresh, refresh) if refresh else None
    return Jump(target, other, sections, is_live=target is None and not ours)
