"""Names and moves, in the one spelling that the rest of the package works with.

A name is `page`, `page#anchor`, `ref:label`, an absolute URL, or `-`. A page that was written
with a last `/` keeps it, since only the resolver can tell `a` from `a/index`.
"""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from sphinx_compiler_links.findings import Finding, InputError

GONE = "-"
LABEL = "ref:"
# An unchecked target: a URL relative to the site's root. Users cannot write it.
HREF = "href:"
SUFFIXES = (".ipynb", ".html", ".rst", ".md")

MAX_NAME_BYTES = 1024
# File systems allow 255 bytes, and the file's suffix needs some of them.
_MAX_PART_BYTES = 250

_PLAIN = re.compile(r"(?:\w[\w.-]{0,199}/){0,4}\w[\w.-]{0,199}", re.ASCII).fullmatch
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_HTTP = re.compile(r"https?://", re.IGNORECASE)
_OTHER_SCHEME = re.compile(
    r"(?:javascript|vbscript|data|file|blob|about|mailto|tel|href|https?):"
    r"|[a-z][a-z0-9+.-]*://|//",
    re.IGNORECASE,
)
_DRIVE = re.compile(r"[A-Za-z]:/")
_NOT_LOCAL = ("https://", "http://", HREF)


class Move(NamedTuple):
    """`old` now lives at `new`. `written` is the old name as the user spelled it."""

    old: str
    new: str
    file: str | None = None
    line: int | None = None
    written: str | None = None

    def finding(self, code: str, message: str) -> Finding:
        return Finding(code, message, self.file, self.line, self.written or self.old)


class Place(NamedTuple):
    """A page or an external URL, and an anchor on it."""

    page: str
    anchor: str = ""

    @classmethod
    def of(cls, name: str) -> Place:
        page, _, anchor = name.partition("#")
        return cls(page, anchor)

    def __str__(self) -> str:
        return f"{self.page}#{self.anchor}" if self.anchor else self.page


def is_url(name: str) -> bool:
    return name.startswith(("https://", "http://"))


def is_external(name: str) -> bool:
    """Whether a target is an address to use as it is, not a page of the site."""
    return name.startswith(_NOT_LOCAL)


def twin(page: str) -> str:
    """The other docname that has the same URL under `dirhtml`: `a` for `a/index`, and back."""
    return page.removesuffix("/index") if page.endswith("/index") else f"{page}/index"


def with_suffixes(extra: Iterable[str]) -> tuple[str, ...]:
    """The standard suffixes and a build's own, longest first."""
    return tuple(sorted({*SUFFIXES, *filter(None, extra)}, key=lambda text: (-len(text), text)))


def strip_suffix(name: str, suffixes: tuple[str, ...] = SUFFIXES) -> str:
    for suffix in suffixes:
        if name.endswith(suffix):
            return name[: -len(suffix)]
    return name


def is_safe_page(page: str) -> bool:
    """Whether `page` is a normal docname, so that its file stays inside the output folder."""
    if _PLAIN(page):
        return True
    if "#" in page:
        return False
    try:
        return _page(page, ()) == page and not page.endswith("/") and not _CONTROL.search(page)
    except InputError:
        return False


def parse_move(
    old: str,
    new: str,
    suffixes: tuple[str, ...] = SUFFIXES,
    file: str | None = None,
    line: int | None = None,
) -> Move:
    """A move from two names as a user wrote them. Raises `InputError`."""
    if _PLAIN(old) and _PLAIN(new):
        return Move(
            strip_suffix(old, suffixes) if old.endswith(suffixes) else old,
            strip_suffix(new, suffixes) if new.endswith(suffixes) else new,
            file,
            line,
            old,
        )
    try:
        move = Move(parse_name(old, suffixes), parse_name(new, suffixes), file, line, old)
        _check_pair(move.old, move.new)
    except InputError as error:
        raise InputError(error.message, file, line) from None
    return move


def parse_name(text: str, suffixes: tuple[str, ...] = SUFFIXES) -> str:
    """The normal spelling of a name. Raises `InputError`."""
    if _CONTROL.search(text):
        raise InputError(f"{shown(text)} holds a control character; take it out")
    text = unicodedata.normalize("NFC", text.strip())
    if not text:
        raise InputError(f"a name is empty; write {GONE!r} for a page that is gone on purpose")
    if text == GONE:
        return text
    if text.startswith(LABEL):
        return _label(text)
    if _HTTP.match(text):
        return normal_url(text)
    if _OTHER_SCHEME.match(text):
        raise InputError(f"{shown(text)} is not a page name, nor a URL with http:// or https://")
    page, _, anchor = text.partition("#")
    if not page or "#" in anchor:
        raise InputError(f"{shown(text)} needs the form page or page#anchor")
    if anchor in suffixes:
        raise InputError(f"{shown(text)} has a # in its page's name, where it means an anchor")
    return str(Place(_page(page, suffixes), anchor))


def normal_url(text: str) -> str:
    """An absolute URL with its scheme and host in lower case and unsafe characters encoded."""
    try:
        parts = urlsplit(text)
        valid = bool(parts.hostname) and parts.port != 0 and not re.search(r'[\s"<>\\]', parts[1])
    except ValueError:
        valid = False
    if not valid or not _HTTP.match(text):
        raise InputError(f"{shown(text)} is not a URL with http:// or https:// and a valid host")
    user, at, host = parts.netloc.rpartition("@")
    rest = text[len(parts.scheme) + 3 + len(parts.netloc) :]
    return f"{parts.scheme}://{user}{at}{host.lower()}{quote_url(rest)}"


def quote_url(url: str) -> str:
    """Encode what no URL may hold, and leave its structure and its escapes alone."""
    return quote(url, safe="!#$%&'()*+,/:;=?@[]~|", errors="replace")


def shown(text: str) -> str:
    """A name for a message: quoted, with control characters visible, and not endless."""
    return repr(text if len(text) <= 200 else f"{text[:120]}...{text[-40:]}")


def _label(text: str) -> str:
    label = " ".join(text.removeprefix(LABEL).lower().split())
    if not label or "#" in label:
        raise InputError(f"{shown(text)} needs the form ref:label, with no anchor")
    return LABEL + label


def _page(text: str, suffixes: tuple[str, ...]) -> str:
    path = text.replace("\\", "/")
    is_folder = path.endswith("/")
    path = posixpath.normpath(path.lstrip("/") or ".")
    if path == ".." or path.startswith("../") or _DRIVE.match(path):
        raise InputError(f"{shown(text)} leaves the site; names start at the source root")
    if path == ".":
        return "index"
    page = path if is_folder else strip_suffix(path, suffixes)
    if page == GONE or page.startswith(LABEL) or _OTHER_SCHEME.match(page):
        raise InputError(f"{shown(text)} cannot be the name of a page")
    if page.rpartition("/")[2] in {"", ".", ".."} or page != page.strip():
        raise InputError(f"{shown(text)} names no page")
    encoded = page.encode(errors="replace")
    if len(encoded) > MAX_NAME_BYTES or max(map(len, encoded.split(b"/"))) > _MAX_PART_BYTES:
        raise InputError(
            f"{shown(text)} is too long for a file name: at most {_MAX_PART_BYTES} bytes "
            f"between slashes and {MAX_NAME_BYTES:,} in all"
        )
    return f"{page}/" if is_folder else page


def _check_pair(old: str, new: str) -> None:
    if old == GONE:
        raise InputError(f"{GONE!r} means gone, and can only be the new name")
    if old.count("*") > 1:
        raise InputError(f"{shown(old)} has more than one *; an old name takes one")
    if "*" in new and "*" not in old and not is_url(new):
        raise InputError(f"{shown(new)} has a *, but the old name {shown(old)} has none")
    if new == GONE:
        return
    if old.startswith(LABEL) != new.startswith(LABEL):
        raise InputError(f"{shown(old)} cannot move to {shown(new)}: write ref: before both labels")
    if is_url(old) and not is_url(new):
        raise InputError(f"the URL {shown(old)} can only move to a URL, not to {shown(new)}")
