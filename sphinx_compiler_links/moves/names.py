"""Names and moves, in the one spelling that the rest of the package works with.

A name is text, since there may be a million and the site record stores them. Its `Kind` shows in
its spelling, and only this file knows how. A page that was written with a last `/` keeps it; see
`layout.docnames`. Labels and objects together are references, since other projects refer to them.
"""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from sphinx_compiler_links.findings import Finding, InputError

GONE = "-"
# Stands for a visitor's fragment that no move or page names. No real name can hold it.
ANY = "\0"
SUFFIXES = (".ipynb", ".html", ".rst", ".md")
# Starts a fragment's directive, as in `#:~:text=word`: text for the browser to search for.
DIRECTIVE = ":~:"

# The pages that Sphinx makes from the others, each with its name in a toctree.
INDEXES = {"genindex": "genindex", "search": "search", "py-modindex": "modindex"}
# Those, the parts of a split index, and other domains' indexes. A document may be named so too.
may_be_index = re.compile("|".join([*INDEXES, r"genindex-.+|(?:\w+-)?modindex"])).fullmatch

MAX_NAME_BYTES = 1024
# File systems allow 255 bytes, and the file's suffix needs some of them.
_MAX_PART_BYTES = 250

# Nearly every name is like this, and needs no more than its suffix taken off.
PLAIN_NAME = r"\w[\w.-]{0,199}(?:/\w[\w.-]{0,199}){0,4}"
_PLAIN = re.compile(PLAIN_NAME, re.ASCII).fullmatch
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_HTTP = re.compile(r"https?://", re.IGNORECASE)
_OTHER_SCHEME = re.compile(
    r"(?:javascript|vbscript|data|file|blob|about|mailto|tel|href|https?):"
    r"|[a-z][a-z0-9+.-]*://|//",
    re.IGNORECASE,
)
_DRIVE = re.compile(r"[A-Za-z]:/")
_LABEL, _HREF, _URL = "ref:", "href:", ("https://", "http://")
_EXTERNAL = (*_URL, _HREF)
# Python's objects need no type, since no two have one name.
PYTHON = "py:"
_OBJECT = re.compile(r"py:|rst:directive:option:|(?:std|c|cpp|js|rst|math):[\w-]+:").match
PLAIN_OBJECT = r"py:\w+(?:\.\w+){0,20}"
_PLAIN_OBJECT = re.compile(PLAIN_OBJECT, re.ASCII).fullmatch
# Endings of pages on other servers. As part of a docname they are rare, but do occur.
OTHER_PAGE_ENDING = r"\.(?i:[sx]?html?|php|aspx?|jsp|cfm)"
# A `?` that starts a query for sure, and a name that may have one, or another sign of an address.
SURE_QUERY = re.compile(rf"[^#?]*(?:{OTHER_PAGE_ENDING}|/)\?").match
_LIKE_ADDRESS = re.compile(rf"%[0-9A-Fa-f]{{2}}|\?.*=|(?:{OTHER_PAGE_ENDING}|/)(?:\?|$)").search


class Kind(Enum):
    """What a name stands for."""

    PAGE = "page or page#anchor"
    LABEL = "ref:label"
    OBJECT = "py:pkg.Name, or DOMAIN:TYPE:name"
    URL = "an absolute URL"
    # Other tools' redirects have these. Users cannot write one.
    HREF = "href:url, which starts at the site's root and is not checked"
    GONE = "-"


def kind_of(name: str) -> Kind:
    if ":" not in name:
        return Kind.GONE if name == GONE else Kind.PAGE
    if name.startswith(_URL):
        return Kind.URL
    if name.startswith(_LABEL):
        return Kind.LABEL
    if name.startswith(PYTHON) or _OBJECT(name):
        return Kind.OBJECT
    return Kind.HREF if name.startswith(_HREF) else Kind.PAGE


def is_reference(name: str) -> bool:
    """Whether it is a label or an object."""
    return ":" in name and (name.startswith((PYTHON, _LABEL)) or bool(_OBJECT(name)))


def is_external(name: str) -> bool:
    """Whether a target is an address to use as it is, not a page of the site."""
    return name.startswith(_EXTERNAL)


def label_name(label: str) -> str:
    """The name of a label. As in Sphinx, case and the width of spaces do not count."""
    return _LABEL + _escaped(" ".join(label.lower().split()))


def object_name(object_type: str, name: str) -> str:
    """The name of an inventory's entry. `object_type` is as there: `py:class`, `std:term`."""
    prefix = PYTHON if object_type.startswith(PYTHON) else f"{object_type}:"
    return prefix + _escaped(name)


def page_name(place: str) -> str:
    """The name of a page or `page#anchor`: with a first `/` if it would read as an object."""
    return f"/{place}" if ":" in place and _OBJECT(place) else place


def prefix_of(name: str) -> str:
    """What shows a name's kind, such as `ref:` or `std:term:`. A page has none."""
    if found := _OBJECT(name):
        return found[0]
    return next(filter(name.startswith, (_LABEL, _HREF)), "")


def href_name(url: str) -> str:
    return _HREF + quote_url(url)


def bare(name: str) -> str:
    """A name without the prefix of its kind."""
    text = name[3:] if name.startswith(PYTHON) else name[len(prefix_of(name)) :]
    is_escaped = "%2" in text and is_reference(name)
    return text.replace("%23", "#").replace("%2a", "*") if is_escaped else text


def _escaped(text: str) -> str:
    """In a move, these two would be an anchor and a wildcard."""
    return text.replace("#", "%23").replace("*", "%2a")


class Origin(Enum):
    """Where a move comes from."""

    # A moves file, or a dict in `conf.py`.
    LIST = auto()
    REREDIRECTS = auto()
    DOCUMENT = auto()
    # A built site's record, inventory or redirect pages.
    SITE = auto()
    PRESET = auto()
    # What follows from a written move, such as `a b` for `a%20b`. It never warns.
    ALIAS = auto()


class Move(NamedTuple):
    """`old` now lives at `new`. `written` is the old name as the user spelled it."""

    old: str
    new: str
    origin: Origin
    file: str | None = None
    line: int | None = None
    written: str | None = None

    @property
    def kind(self) -> Kind:
        return kind_of(self.old)

    @property
    def is_declared(self) -> bool:
        """Whether the user wrote it, and so can mend it."""
        return self.origin not in (Origin.SITE, Origin.PRESET, Origin.ALIAS)

    @property
    def names_folder(self) -> bool:
        """Whether the old page was written with a last `/`."""
        return self.old.partition("#")[0].endswith("/")

    def finding(self, code: str, message: str) -> Finding:
        return Finding(code, message, self.file, self.line, self.written or self.old)


class Place(NamedTuple):
    """A page or an external URL, and an anchor on it."""

    page: str
    anchor: str = ""

    @classmethod
    def of(cls, name: str) -> Place:
        page, _, anchor = name.partition("#")
        return cls(
            page[1:] if ":" in page and page[0] == "/" and _OBJECT(page, 1) else page, anchor
        )

    @property
    def kind(self) -> Kind:
        kind = kind_of(self.page)
        return Kind.PAGE if kind is Kind.OBJECT else kind

    def __str__(self) -> str:
        return f"{self.page}#{self.anchor}" if self.anchor else self.page


def with_suffixes(extra: Iterable[str]) -> tuple[str, ...]:
    """The standard suffixes and a build's own, longest first."""
    return tuple(sorted({*SUFFIXES, *filter(None, extra)}, key=lambda text: (-len(text), text)))


def strip_suffix(name: str, suffixes: tuple[str, ...] = SUFFIXES) -> str:
    for suffix in suffixes:
        if name.endswith(suffix):
            return name[: -len(suffix)]
    return name


def reads_as_address(page: str) -> bool:
    """Whether a page's name could also be the path of a URL that means another page or file."""
    return bool(_LIKE_ADDRESS(page))


def split_directive(anchor: str) -> tuple[str, str]:
    """The id that an anchor names, and its directive."""
    name, mark, directive = anchor.partition(DIRECTIVE)
    return name, mark + directive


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
    origin: Origin = Origin.LIST,
    is_own: Callable[[str], bool] = lambda _url: False,
) -> Move:
    """A move from two names as a user wrote them. Raises `InputError`.

    A URL that `is_own` may move to a page. `site.addresses` then makes a page of it.
    """
    if _PLAIN(old) and _PLAIN(new):
        return Move(*plain_pair(old, new, suffixes), origin, file, line, old)
    if _PLAIN_OBJECT(old) and _PLAIN_OBJECT(new):
        return Move(old, new, origin, file, line, old)
    try:
        move = Move(parse_name(old, suffixes), parse_name(new, suffixes), origin, file, line, old)
        _check_pair(move.old, move.new, is_own)
    except InputError as error:
        raise InputError(error.message, file, line) from None
    return move


def plain_pair(old: str, new: str, suffixes: tuple[str, ...]) -> tuple[str, str]:
    """The normal spelling of two names that match `PLAIN_NAME`."""
    return (
        strip_suffix(old, suffixes) if old.endswith(suffixes) else old,
        strip_suffix(new, suffixes) if new.endswith(suffixes) else new,
    )


def parse_name(text: str, suffixes: tuple[str, ...] = SUFFIXES) -> str:
    """The normal spelling of a name. Raises `InputError`."""
    if _CONTROL.search(text):
        raise InputError(f"{shown(text)} holds a control character; take it out")
    text = unicodedata.normalize("NFC", text.strip())
    if not text:
        raise InputError(f"a name is empty; write {GONE!r} for a page that is gone on purpose")
    if text == GONE:
        return text
    if text.startswith(_LABEL):
        return _label(text)
    if _OBJECT(text):
        return _object(text, suffixes)
    if re.match(r":[\w:-]+:`", text):
        raise InputError(f"{shown(text)} is a role; write page, ref:label or py:pkg.Name")
    if _HTTP.match(text):
        return normal_url(text)
    if _OTHER_SCHEME.match(text):
        raise InputError(f"{shown(text)} is not a page name, nor a URL with http:// or https://")
    page, _, anchor = text.partition("#")
    if re.match(r"[^?,;]*://", page):
        raise InputError(f"{shown(text)} has something in front of its URL; take that away")
    if not page or "#" in anchor:
        raise InputError(f"{shown(text)} needs the form page or page#anchor")
    if anchor in suffixes:
        raise InputError(f"{shown(text)} has a # in its page's name, where it means an anchor")
    return page_name(str(Place(_page(page, suffixes), anchor)))


def normal_url(text: str) -> str:
    """An absolute URL's name: its scheme and host in lower case, and unsafe characters encoded.

    Site records store this spelling, so it is fixed. What a URL means is `site.url`'s job.
    """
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
    label = " ".join(text.removeprefix(_LABEL).lower().split())
    if not label or "#" in label:
        raise InputError(f"{shown(text)} needs the form ref:label, with no anchor")
    return _LABEL + label


def _object(text: str, suffixes: tuple[str, ...]) -> str:
    prefix = prefix_of(text)
    name = " ".join(text.removeprefix(prefix).split()).replace("%2A", "%2a")
    if prefix == "std:label:":
        return _label(_LABEL + name)
    if prefix == "std:doc:":
        return parse_name(f"/{name}", suffixes)
    if prefix == PYTHON:
        # As an inventory or a role spells it: `py:function:pkg.run`, `py:~pkg.run()`.
        name = re.sub(r"^[a-z]+:|\(\)$", "", name).lstrip("~")
        if re.search("[#`]|^[.:]", name):
            name = ""
    if not name:
        example = "py:pkg.Name" if prefix == PYTHON else f"{prefix}name"
        raise InputError(
            f"{shown(text)} needs the form {example}, with no anchor; "
            f"for a page of this name, write {shown(f'/{text}')}"
        )
    return prefix + name.replace("#", "%23")


def _page(text: str, suffixes: tuple[str, ...]) -> str:
    path = text.replace("\\", "/")
    is_folder = path.endswith("/")
    path = posixpath.normpath(path.lstrip("/") or ".")
    if path == ".." or path.startswith("../") or _DRIVE.match(path):
        raise InputError(f"{shown(text)} leaves the site; names start at the source root")
    if path == ".":
        return "index"
    page = path if is_folder else strip_suffix(path, suffixes)
    if page == GONE or page.startswith(_LABEL) or _OTHER_SCHEME.match(page):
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


def _check_pair(old: str, new: str, is_own: Callable[[str], bool]) -> None:
    if old == GONE:
        raise InputError(f"{GONE!r} means gone, and can only be the new name")
    if old.count("*") > 1:
        raise InputError(f"{shown(old)} has more than one *; an old name takes one")
    if "*" in new and "*" not in old and kind_of(new) is not Kind.URL:
        raise InputError(f"{shown(new)} has a *, but the old name {shown(old)} has none")
    if new == GONE:
        return
    # With no anchor, the new name is more likely a label that lacks its prefix than a page.
    is_section = kind_of(new) is Kind.PAGE and "#" in new
    if kind_of(old) is Kind.LABEL and not (is_reference(new) or is_section):
        raise InputError(
            f"{shown(old)} cannot move to {shown(new)}: write ref: before both labels, "
            "or name a section as page#anchor"
        )
    if kind_of(old) is Kind.URL and kind_of(new) is not Kind.URL and not is_own(old):
        raise InputError(
            f"the URL {shown(old)} can only move to a URL, not to {shown(new)}; for a page of this "
            "site, write its docname, or give the site's URL as html_baseurl or --base-url"
        )
