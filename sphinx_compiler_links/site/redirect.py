"""Where a page sends its visitors: our redirect pages and forwarding, and other tools' pages.

No script is run. Ours have their table beside them, and others are read for the usual forms.
"""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.site import javascript
from sphinx_compiler_links.site.url import Url

# The mark of our own redirect pages, and the attribute that holds a script's table.
GENERATOR = b'<meta name="generator" content="sphinx-compiler-links">'
DATA_ATTRIBUTE = "data-compiler-links"
# A further mark, on those that `versions` adds to a finished build.
FOR_SWITCHERS = b'<meta name="compiler-links" content="versions">'
# Stands for the visitor's fragment in `other`. An encoded URL never has braces.
FRAGMENT = "{}"
# What a page hands to a shared table: the key of its `other`, and the visitor's fragment.
KEYED_FRAGMENT = re.compile(r"([0-9a-f]{12})\/(.*)")

# Only a page this small counts as a redirect for its script alone.
_SCRIPTED_PAGE_BYTES = 2048
# A page that waits this long is there to be read, and only reloads or times out.
_READING_SECONDS = 60
_REFRESHES = re.compile(rb"http-equiv\s*=[\s\"']*refresh")
_REFRESH = re.compile(
    r"\s*(?=[\d.])(\d*)(?:\.[\d.]*)?[;,\s]\s*[;,]?\s*(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL
)


@dataclass(frozen=True)
class Redirect:
    """Where a page sends its visitors. URLs as the page has them, so they are relative to it."""

    # With no fragment. None on a live page that forwards anchors, or a list of a split page.
    target: str | None
    other: str | None = None
    sections: Mapping[str, str] = field(default_factory=dict)
    # The page is real, and only sends on the fragments that it has lost.
    is_live: bool = False
    # `other` is where a wildcard move sends any fragment, on purpose.
    has_wildcard: bool = False
    # The `<base href>` that stood ahead of it. Our tables take no notice of one.
    base: str | None = None
    line: int = field(default=1, compare=False)
    # The link to a shared table, which has its say after `sections` and before `other`.
    shared: str | None = None
    # Only on the page of such a table: by key, the `other` of the pages that lead there.
    others: Mapping[str, str | None] | None = None

    @property
    def is_shared_table(self) -> bool:
        return self.others is not None

    def link_for(self, fragment: str) -> str | None:
        """Where a visitor with this fragment goes. Ask a live page only for a lost one."""
        other, fragment = self._other_for(fragment)
        if not fragment:
            return self.target
        known = self.sections.get(unquote(fragment))
        return known or (other and other.replace(FRAGMENT, fragment))

    def hands_over(self, fragment: str) -> bool:
        """Whether a visitor with this fragment goes on by way of a shared table."""
        return bool(self.shared and fragment) and unquote(fragment) not in self.sections

    def listed_links(self) -> dict[str, str]:
        """Each link, by a fragment that takes it. Every page has a `top`."""
        links = {"": self.target, "top": self.shared, **self.sections}
        return {fragment: link for fragment, link in links.items() if link}

    def _other_for(self, fragment: str) -> tuple[str | None, str]:
        """And the fragment without its key."""
        if self.others is not None and (keyed := KEYED_FRAGMENT.match(fragment)):
            return self.others.get(keyed[1], self.other), keyed[2]
        return self.shared or self.other, fragment

    def url_of(self, link: str, page: Url) -> Url | None:
        """One of this redirect's links, on a page at that URL."""
        is_pages_own = link.partition("#")[0] == (self.target or "").partition("#")[0]
        base = Url.parse(self.base, page) if self.base and is_pages_own else None
        return Url.parse(link, base or page)

    def accounts_for(self, fragment: str) -> bool:
        """Whether the fragment is passed on, or has a place of its own."""
        return (
            self.has_wildcard
            or unquote(fragment) in self.sections
            or FRAGMENT in (self.other or "")
        )


class Snippet(NamedTuple):
    """A piece of a page that may redirect, with its line and the `<base href>` ahead of it."""

    text: str
    line: int
    base: str | None


@dataclass
class Snippets:
    """The pieces of one page that may redirect."""

    refreshes: list[Snippet] = field(default_factory=list)
    # Refreshes in `<noscript>`, which a browser that runs scripts does not follow.
    fallbacks: list[Snippet] = field(default_factory=list)
    scripts: list[Snippet] = field(default_factory=list)
    tables: list[Snippet] = field(default_factory=list)
    loads_scripts: bool = False


def is_our_page(content: bytes, checksum: int | None = None) -> bool:
    """By our mark, or for a page from a user's template by the CRC-32 that its record has."""
    return GENERATOR in content[:256] or (checksum is not None and zlib.crc32(content) == checksum)


def may_redirect(content: bytes) -> bool:
    """A quick test that spares most pages their parsing. One that ignores case is slower."""
    if len(content) <= _SCRIPTED_PAGE_BYTES and b"location" in content:
        return True
    lowered = content.lower()
    return DATA_ATTRIBUTE.encode() in lowered or bool(_REFRESHES.search(lowered))


def redirect_of(snippets: Snippets, content: bytes) -> Redirect | None:
    """None for a page that sends nobody anywhere."""
    plain = _by_refresh_or_script(snippets, content)
    table = _by_table(snippets.tables[0]) if snippets.tables else None
    if table is None or table.target:
        return table or plain
    if plain is None:
        return replace(table, is_live=not is_our_page(content))
    # Our script has some fragments, and the page's own redirect takes the rest.
    return replace(table, target=plain.target, other=table.other or plain.other, base=plain.base)


def with_refresh_header(redirect: Redirect | None, header: str) -> Redirect | None:
    """A page's redirect, or else the one in its `Refresh` header, which acts as the tag does."""
    refresh = _first_refresh([Snippet(header, 1, None)])
    if refresh is None or (redirect and redirect.target):
        return redirect
    own = redirect or Redirect(None)
    return replace(own, target=refresh.text, other=own.other or refresh.text, is_live=False)


def _by_refresh_or_script(snippets: Snippets, content: bytes) -> Redirect | None:
    is_small = len(content) <= _SCRIPTED_PAGE_BYTES
    refresh = _first_refresh(snippets.refreshes)
    fallback = None if refresh else _first_refresh(snippets.fallbacks)
    if fallback and not _is_scripted_too(fallback.text, snippets, content, is_small):
        fallback = None
    # A script runs before a refresh does.
    scripted = _first_navigation(snippets.scripts) if is_small or refresh or fallback else None
    if not (snippet := scripted or refresh or fallback):
        return None
    url = snippet.text
    code = "\n".join(script.text for script in snippets.scripts)
    keeps = "#" not in url and javascript.passes_on_fragment(code, url)
    return Redirect(
        url, f"{url}#{FRAGMENT}" if keeps else url, base=snippet.base, line=snippet.line
    )


def _first_refresh(snippets: list[Snippet]) -> Snippet | None:
    """The one that is due first. A refresh to a place on the page itself is no redirect."""
    due = []
    for snippet in snippets:
        if found := _REFRESH.match(snippet.text):
            seconds, url = float(found[1] or 0), found[2].strip()
            url = url[1:].partition(url[0])[0] if url[:1] in {"'", '"'} else url
            if url and url[0] != "#" and seconds < _READING_SECONDS:
                due.append((seconds, snippet._replace(text=url)))
    return min(due, key=lambda pair: pair[0])[1] if due else None


def _first_navigation(scripts: list[Snippet]) -> Snippet | None:
    for script in scripts:
        if url := javascript.opening_navigation(script.text):
            return script._replace(text=url)
    return None


def _is_scripted_too(url: str, snippets: Snippets, content: bytes, is_small: bool) -> bool:
    """A real page may send away only those who run no scripts. A redirect repeats its target."""
    path = re.split("[?#]", url)[0]
    is_repeated = content.count(path.encode(errors="replace")) > 1
    return (is_small and is_repeated and snippets.loads_scripts) or any(
        path in script.text or ((is_small or is_repeated) and javascript.navigates(script.text))
        for script in snippets.scripts
    )


def _by_table(snippet: Snippet) -> Redirect | None:
    try:
        table = json.loads(snippet.text)
        target, other, sections = table["to"], table["other"], dict(table["sections"])
        shared, other = (other, table["unlisted"]) if "unlisted" in table else (None, other)
        others = dict(table["others"]) if "others" in table else None
        links = (target, other, shared, *(others or {}).values())
        urls = (url for url in links if url is not None)
        if not all(isinstance(text, str) for text in (*urls, *sections, *sections.values())):
            raise TypeError
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    # Without a wildcard, a fragment goes along, or ends at the section that the page became.
    has_wildcard = bool(other) and other != (target if "#" in (target or "") else f"{target}#{{}}")
    return Redirect(
        target,
        other,
        sections,
        has_wildcard=has_wildcard,
        line=snippet.line,
        shared=shared,
        others=others,
    )
