"""Where a URL starts and ends in running text, whatever the markup or language around it."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from sphinx_compiler_links.site.folder import PAGE_SUFFIXES

# Browsers and servers take far less.
LONGEST_URL = 16384

_UNIT = r"[\w.~+=@:/-]|%[0-9A-Fa-f]{2}"
_PARTS = re.compile(
    rf"""
    (?P<origin> (?:https?:)?//[A-Za-z0-9.-]+(?::\d+)? )
    (?P<path> /(?: {_UNIT} | & | \((?:{_UNIT})*\) )* )?
    (?P<query> \?(?: {_UNIT} | [&,;?] | \((?:{_UNIT})*\) )* )?
    (?P<fragment> \#(?: {_UNIT} | \((?:{_UNIT})*\) )* )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# After this, only what could make another file name goes on with the path.
_PAGE_SUFFIX = re.compile(r"\.x?html?(?![A-Za-z0-9/%]|[._-][A-Za-z0-9])")
# Scripts that put no space between a URL and the next word: Thai, Hangul, kana and Han.
_UNSPACED_WORD = re.compile(
    "[\u0e00-\u0e7f\u1100-\u11ff\u3040-\u30ff\u3130-\u318f\u3400-\u9fff\uac00-\ud7af]\\w*\\Z"
)
# Korean particles follow a URL directly, and are no page's name.
_PARTICLE = re.compile(r"(?:[을를이가은는의와과도만]|에서?|으?로)(?![\w/-]|\.\w)")
PUNCTUATION = ".,:;?#~"

# Between two strings: space, a comment, a continued line, or a notebook's line break.
_GAP = r"""(?:\s|\\\r?\n|\\n",\s*"|(?:\#|//)[^\n]{0,200}\n){0,200}"""
_CONTINUATION = re.compile(
    rf"""
    [.#?_-]? (?: %[\w(] | [{{$] | \\\r?\n | <\w+>[./] ) | [._-]\*(?!\*)
    | [\udc80-\udcff]
    | (?!\"\"\"|'''|'"(?!\w)|"'(?!\w)) \\?["'`] {_GAP} (?: \+ | [rbfuRBFU]{{0,2}}\\?["'] )
    | ["'] \s+ (?:~|\.\.?|<<|\|\|) \s
    | ["'] [^\w"']{{1,20}} ["'] (?: [\w./-]{{0,200}}\.html?\b | _\w )
    """,
    re.VERBOSE,
)

# What can stand in the middle of a word: inline tags, emphasis, TeX's commands, a soft line break.
_MARKUP = r"""(?:
      </?(?:a|b|i|u|s|em|strong|span|mark|code|tt|font|su[bp]|small|ins|del|wbr)\b[^<>]{0,200}>
    | <!--[^<>]{0,200}--> | [*^!~(] | %\r?\n
    | \\(?:[ ,;]|text|[a-mo-qsu-z]|[a-z]+(?=[{_]))[a-z]*(?:\{\}|[ ])?
){1,20}"""
_FRAGMENT_GOES_ON = re.compile(
    rf"[.#?]? {_MARKUP} [.#?-]? \w | (?<=[-=]) \r?\n\s*\w", re.VERBOSE | re.ASCII
)
_FRAGMENT_FOLLOWS = re.compile(
    rf"(?: [#?] {_MARKUP} | {_MARKUP} [#?] ) \w | \s+ [#?] [^\s<>]+ > | ['\"] [\s+]+ ['\"] \#\w",
    re.VERBOSE | re.ASCII,
)
# Or else anything at all, a line break too, if the rest of a page's name comes after it.
_PATH_GOES_ON = re.compile(
    rf"""
    [.#?]? (?: {_MARKUP} [.#?/-]? (?a:\w) | \\[ ] | \[\w )
    | \.? (?: [^\w\s"'<>)\]] | <[^<>]{{1,200}}> | [ \t]*\r?\n[ \t>\#*/%;]{{0,200}} ){{1,4}}
      (?: [\w./-]{{0,200}}\.html?\b | (?<![\n ])_\w | _\w+(?!\w*_\b)\b )
    """,
    re.VERBOSE,
)
# Between quotes or angle brackets, a URL may hold a space.
_SPACED_NAME = re.compile(r"""\s[^"'<>:]{0,200}(?:\.html?|/)["'>#]""")

# Read backwards from a URL: the text that is joined to it. `n\` is an escape like `\n`.
_JOINED = re.compile(rb"""(?:(?![nrt]\\|;touq&|;t[lg]&)[^\x00-\x20"'`<>()\[\]{}|\\\x7f-\xff])*""")
_LOOK_BACK = 1024


class Extent(NamedTuple):
    """One way to read a URL."""

    url: str
    # Code may add to it.
    is_open: bool
    # The text itself seems to go on with it, past some markup.
    is_cut: bool


def readings(text: str, opener: str) -> list[Extent]:
    """The URLs that plain `text` may start with, the longest first. `opener` stands before it."""
    parts = _PARTS.match(text)
    if not parts or parts.end() >= LONGEST_URL or "@" in text[parts.end("origin") :][:1]:
        return []
    url = parts[0]
    suffix = _PAGE_SUFFIX.search(text, parts.end("origin"), parts.end("path") + 2)
    if suffix and suffix.end() < parts.end("path"):
        url = url[: suffix.end()]
    urls = [url]
    if word := _UNSPACED_WORD.search(url, max(0, len(url) - 200)):
        before = url[: word.start()]
        if "#" not in before and "?" not in before:
            urls.append(before)
        elif before[-1].isalnum():
            urls = [before]
    # An underscore at each end is Markdown's emphasis; elsewhere it ends many a Python name.
    trimmed = [url.rstrip(PUNCTUATION + ("_" if opener == "_" else "")) for url in urls]
    return [Extent(url, _is_open(url, text, opener), _is_cut(url, text, opener)) for url in trimmed]


def _is_open(url: str, text: str, opener: str) -> bool:
    following = text[len(url) : len(url) + 1]
    if _PARTICLE.match(text, len(url)):
        return False
    if url.endswith("/") and (following.isalnum() or (following == "*" and opener != "*")):
        return True
    return bool(_CONTINUATION.match(text, len(url)))


def _is_cut(url: str, text: str, opener: str) -> bool:
    end = len(url)
    if unicodedata.category(text[end : end + 1] or " ")[0] == "M":
        return True  # An accent or a vowel sign, which is part of the last letter.
    if "#" in url or "?" in url:
        return bool(_FRAGMENT_GOES_ON.match(text, end))
    if has_whole_path(url):
        return bool(_FRAGMENT_FOLLOWS.match(text, end))
    is_enclosed = opener in {"<", '"', "'"}
    return bool(_PATH_GOES_ON.match(text, end) or (is_enclosed and _SPACED_NAME.match(text, end)))


def has_whole_path(url: str) -> bool:
    """Whether more text could change only the query or the fragment."""
    return "#" in url or "?" in url or url.endswith(PAGE_SUFFIXES)


def is_inside_another(content: bytes, start: int) -> bool:
    """As in an archive's URL or a `?next=` parameter, where the old address is the point."""
    backwards = _JOINED.match(content[max(0, start - _LOOK_BACK) : start][::-1])
    joined = backwards[0][::-1] if backwards else b""
    if joined.endswith((b",", b";")):
        # A list of URLs, unless it is the value of a parameter.
        return b"=" in joined.partition(b"?")[2]
    if joined.endswith(b"/"):
        return not re.search(rb"(?:^|[;,])//+$", joined)
    return (
        b"://" in joined
        or joined[-1:].isalnum()
        or (joined.endswith(b"=") and bool(re.search(rb"\?[\w%]|&\w|\w#\w", joined)))
    )
