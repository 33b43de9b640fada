"""Where a page sends its visitors: our redirect pages and forwarding, and other tools' pages.

No script is run. Ours have their table beside them, and others are read for the usual forms.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.site.url import Url

# The mark of our own redirect pages, and the attribute that holds a script's table.
GENERATOR = b'<meta name="generator" content="sphinx-compiler-links">'
DATA_ATTRIBUTE = "data-compiler-links"
# Stands for the visitor's fragment in `other`. An encoded URL never has braces.
FRAGMENT = "{}"

# Only a page this small counts as a redirect for its script alone.
_SCRIPTED_PAGE_BYTES = 2048
# A page that waits this long is there to be read, and only reloads or times out.
_READING_SECONDS = 60
_REFRESHES = re.compile(rb"http-equiv\s*=\s*[\"']?\s*refresh")
_REFRESH = re.compile(
    r"\s*(?=[\d.])(\d*)(?:\.[\d.]*)?[;,\s]\s*[;,]?\s*(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL
)

_LOCATION = r"(?:(?:window|document|self|top)\.)?location"
_NAVIGATION = rf"{_LOCATION}(?:\.replace\(|\.assign\(|(?:\.href)?\s*=(?!=))"
_NAVIGATES = re.compile(rf"(?<![\w$.]){_NAVIGATION}")
# A script that starts by going to a fixed URL, with or without the query and the fragment.
_STARTS_WITH_NAVIGATION = re.compile(
    rf"""\s*{_NAVIGATION}\s*(["'])([^"'\\#][^"'\\]*)\1(?!\s*\+(?![\s(]*{_LOCATION}\b))"""
)
_STRING_OR_COMMENT = re.compile(
    r"""(["'])(?:\\.|(?!\1)[^\\\n])*\1?|`[^`]*`?|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
_ASSIGNMENT = re.compile(r"(?<![\w$])([\w$]+)(?:\.hash|\.href)?\+?=(?!=)([^,]*)")
_HASH = "location.hash"


@dataclass(frozen=True)
class Redirect:
    """URLs as the page has them, so they are relative to it."""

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

    def link_for(self, fragment: str) -> str | None:
        """Where a visitor with this fragment goes. Ask a live page only for a lost one."""
        if not fragment:
            return self.target
        known = self.sections.get(unquote(fragment))
        return known or (self.other and self.other.replace(FRAGMENT, fragment))

    def url_of(self, link: str, page: Url) -> Url | None:
        """One of this redirect's links, on a page at that URL."""
        return Url.parse(link, (self.base and Url.parse(self.base, page)) or page)

    def accounts_for(self, fragment: str) -> bool:
        """Whether the fragment is passed on, or has a place of its own."""
        return (
            self.has_wildcard
            or unquote(fragment) in self.sections
            or FRAGMENT in (self.other or "")
        )


class Sign(NamedTuple):
    """A piece of a page that may redirect, with its line and the `<base href>` ahead of it."""

    text: str
    line: int
    base: str | None


@dataclass
class Signs:
    refreshes: list[Sign] = field(default_factory=list)
    # Refreshes in `<noscript>`, which a browser that runs scripts does not follow.
    fallbacks: list[Sign] = field(default_factory=list)
    scripts: list[Sign] = field(default_factory=list)
    tables: list[Sign] = field(default_factory=list)


def is_our_page(content: bytes) -> bool:
    return GENERATOR in content[:256]


def may_redirect(content: bytes) -> bool:
    """A quick test that spares most pages their parsing. One that ignores case is slower."""
    if len(content) <= _SCRIPTED_PAGE_BYTES and b"location" in content:
        return True
    lowered = content.lower()
    return DATA_ATTRIBUTE.encode() in lowered or bool(_REFRESHES.search(lowered))


def redirect_of(signs: Signs, content: bytes) -> Redirect | None:
    """None for a page that sends nobody anywhere."""
    plain = _by_refresh_or_script(signs, content)
    table = _by_table(signs.tables[0]) if signs.tables else None
    if table is None or table.target:
        return table or plain
    if plain is None:
        return replace(table, is_live=not is_our_page(content))
    # Our script has some fragments, and the page's own redirect takes the rest.
    return replace(table, target=plain.target, other=table.other or plain.other, base=plain.base)


def _by_refresh_or_script(signs: Signs, content: bytes) -> Redirect | None:
    is_small = len(content) <= _SCRIPTED_PAGE_BYTES
    refresh = _first_refresh(signs.refreshes)
    fallback = None if refresh else _first_refresh(signs.fallbacks)
    if fallback and not _is_scripted_too(fallback.text, signs.scripts, content, is_small):
        fallback = None
    # A script runs before a refresh does.
    scripted = _first_navigation(signs.scripts) if is_small or refresh or fallback else None
    if not (sign := scripted or refresh or fallback):
        return None
    url = sign.text
    keeps = "#" not in url and any(
        _passes_on_hash(script.text, url, by_any_call=sign is fallback) for script in signs.scripts
    )
    return Redirect(url, f"{url}#{FRAGMENT}" if keeps else url, base=sign.base, line=sign.line)


def _first_refresh(signs: list[Sign]) -> Sign | None:
    for sign in signs:
        found = _REFRESH.match(sign.text)
        url = found[2].strip() if found and float(found[1] or 0) < _READING_SECONDS else ""
        if url[:1] in {"'", '"'}:
            url = url[1:].partition(url[0])[0]
        if url:
            return sign._replace(text=url)
    return None


def _first_navigation(scripts: list[Sign]) -> Sign | None:
    for script in scripts:
        if found := _STARTS_WITH_NAVIGATION.match(script.text):
            return script._replace(text=found[2])
    return None


def _is_scripted_too(url: str, scripts: list[Sign], content: bytes, is_small: bool) -> bool:
    """A real page may send away only those who run no scripts. A redirect repeats its target."""
    path = re.split("[?#]", url)[0]
    is_repeated = is_small or content.count(path.encode(errors="replace")) > 1
    return any(
        path in script.text or (is_repeated and _NAVIGATES.search(script.text))
        for script in scripts
    )


def _passes_on_hash(code: str, target: str, *, by_any_call: bool) -> bool:
    """Whether `location.hash` reaches a navigation, by itself or through variables."""
    if _HASH not in code:
        return False
    carriers = {_HASH}
    for statement in _statements(code, target):
        going = _NAVIGATES.search(statement) or (
            by_any_call and re.search(r"\(TARGET\+", statement)
        )
        if going and _mentions(statement[going.end() :], carriers):
            return True
        found = _ASSIGNMENT.findall(statement)
        carriers.update(name for name, value in found if _mentions(value, carriers))
    return False


def _statements(code: str, target: str) -> list[str]:
    """Without comments, space around operators and the text of strings."""

    def emptied(found: re.Match[str]) -> str:
        if found[0][0] == "`":
            return "+".join(['""', *re.findall(r"\$\{([^{}]*)\}", found[0])])
        return "" if not found[1] else "TARGET" if found[0][1:-1] == target else '""'

    lines = (" ".join(line.split()) for line in _STRING_OR_COMMENT.sub(emptied, code).split("\n"))
    text = re.sub(r"\s?([+?:=,(.|&])\s?", r"\1", "\n".join(filter(None, lines)))
    return re.split(r"[;{}\n]", text)


def _mentions(code: str, carriers: Collection[str]) -> bool:
    return _HASH in code or any(name in carriers for name in re.findall(r"(?<![\w$.])[\w$]+", code))


def _by_table(sign: Sign) -> Redirect | None:
    try:
        table = json.loads(sign.text)
        target, other, sections = table["to"], table["other"], dict(table["sections"])
        if not all(isinstance(url, str) for url in (target or "", other or "", *sections.values())):
            raise TypeError
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    # Without a wildcard, a fragment goes along, or ends at the section that the page became.
    has_wildcard = bool(other) and other != (target if "#" in (target or "") else f"{target}#{{}}")
    return Redirect(target, other, sections, has_wildcard=has_wildcard, line=sign.line)
