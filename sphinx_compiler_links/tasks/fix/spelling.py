"""The escapes that Markdown, TeX, HTML and string literals put into a URL."""

from __future__ import annotations

import html
import re
from html.entities import html5

_SIGN = r"[_#&%~.()?=+@:-]"
_ESCAPE = re.compile(
    rf"""
      \\{{1,2}} (?P<sign>{_SIGN}|/) (?:\{{\}})? | \{{\\(?P<braced>{_SIGN})\}}
    | \\{{1,2}} (?P<code> u[0-9A-Fa-f]{{4}} | x[0-9A-Fa-f]{{2}} )
    | &(?:amp;)* (?P<entity> \#[0-9]{{1,7}}; | \#[xX][0-9A-Fa-f]{{1,6}}; | [A-Za-z]\w{{1,30}}; )
    | (?i:<wbr\s*/?>) | [\xad\u200b-\u200f\u2060\ufeff]
    """,
    re.VERBOSE,
)
_INVISIBLE = dict.fromkeys((0xAD, *range(0x200B, 0x2010), 0x2060, 0xFEFF))


def plain(text: str) -> str:
    """What a reader sees."""
    return _ESCAPE.sub(_meaning, text)


def as_written(text: str, length: int) -> str:
    """The start of `text` that stands for that many plain characters."""
    for escape in _ESCAPE.finditer(text):
        if escape.start() >= length:
            break
        length += len(escape[0]) - len(_meaning(escape))
    return text[:length]


def spelled_like(old: str, new: str) -> str | None:
    """`new` with the escapes that `old` has. None if `old` does not show how to write it."""
    escapes = {_meaning(escape): escape[0] for escape in _ESCAPE.finditer(old)}
    table = {ord(meaning): escape for meaning, escape in escapes.items() if len(meaning) == 1}
    if plain(old).translate(table) != old:
        return None
    # Where one sign needs a backslash, another may too.
    if re.search(rf"\\{_SIGN}", old) and not set(re.findall(_SIGN, new)) <= set(plain(old)):
        return None
    return new.translate(table)


def _meaning(escape: re.Match[str]) -> str:
    if escape["code"]:
        meaning = chr(int(escape["code"][1:], 16))
    elif (entity := escape["entity"]) and entity[0] == "#":
        meaning = html.unescape(f"&{entity}")
    elif entity:
        meaning = html5.get(entity, f"&{entity}")
    else:
        meaning = escape["sign"] or escape["braced"] or ""
    return meaning.translate(_INVISIBLE)
