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
# Browsers give up after this many redirects.
MAX_HOPS = 20

_REFRESHES = re.compile(rb"http-equiv\s*=\s*[\"']?\s*refresh")
_REFRESH = re.compile(
    r"\s*(?=[\d.])(\d*)(?:\.[\d.]*)?[;,\s]\s*[;,]?\s*(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL
)
# A page that waits this long is there to be read, and only reloads or times out.
_READING_SECONDS = 60
# A script that starts by going to a fixed URL, with or without the query and the fragment.
_SCRIPTED = re.compile(
    rb"""\s*(?:(?:window|document)\.)?location(?:\.replace\(|\.assign\(|(?:\.href)?\s*=)"""
    rb"""\s*(["'])([^"'\\#][^"'\\]*)\1(?!\s*\+(?![\s(]*(?:(?:window|document)\.)?location\b))"""
)
# Only a page this small counts as a redirect for its script alone.
SCRIPTED_PAGE_BYTES = 2048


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
    if not _may_jump(content):
        return None
    url, table = _url_and_table(content)
    if table is not None:
        return _from_table(table, url, ours=GENERATOR in content[:1024])
    if url is None:
        return None
    keeps_fragment = b"location.hash" in content and "#" not in url
    return Jump(url, f"{url}#{FRAGMENT}" if keeps_fragment else url)


def _may_jump(content: bytes) -> bool:
    """Spares most pages the tokenizer. A search that ignores case is several times slower."""
    if len(content) <= SCRIPTED_PAGE_BYTES and b"location" in content:
        return True
    lowered = content.lower()
    return DATA_ATTRIBUTE.encode() in lowered or bool(_REFRESHES.search(lowered))


def _url_and_table(content: bytes) -> tuple[str | None, str | None]:
    refresh = fallback = scripted = table = None
    in_noscript = False
    for tag in markup.tags(content):
        if tag.name == "noscript":
            in_noscript = not tag.closing
        elif tag.name == "script" and not tag.closing:
            table = table or markup.values(content, tag).get(DATA_ATTRIBUTE)
            if found := _SCRIPTED.match(content, tag.end):
                scripted = scripted or found[2].decode(errors="replace")
        elif tag.name == "meta" and not tag.closing:
            url = _refresh_url(markup.values(content, tag))
            if in_noscript:
                fallback = fallback or url
            else:
                refresh = refresh or url
    if len(content) <= SCRIPTED_PAGE_BYTES:
        return refresh or fallback or scripted, table
    # A real page may send away only those who run no scripts. A redirect names its target again.
    is_repeated = fallback and content.count(re.split("[?#]", fallback)[0].encode()) > 1
    return refresh or (fallback if is_repeated else None), table


def _refresh_url(meta: Mapping[str, str]) -> str | None:
    if meta.get("http-equiv", "").strip().lower() != "refresh":
        return None
    found = _REFRESH.match(meta.get("content", ""))
    url = found[2].strip() if found and float(found[1] or 0) < _READING_SECONDS else ""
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
