"""From a link on a page to a path in the folder, and back."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple
from urllib.parse import quote, unquote

from sphinx_compiler_links.moves.layout import relative_url, with_query
from sphinx_compiler_links.site.folder import join_path

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_WEB = re.compile(r"(?:https?:)?//([^/]*?)(?::(?:80|443)?)?(/.*)?", re.IGNORECASE | re.DOTALL)
_PADDING = "".join(map(chr, range(0x21)))
_BREAKS = dict.fromkeys(map(ord, "\t\n\r"))


class Outside(Enum):
    """Why a link has no path in the folder. With a base URL, it can only be `ELSEWHERE`."""

    ELSEWHERE = "it leads to another site"
    FROM_HOST_ROOT = "it starts with /"
    ABOVE = "it climbs out of the folder"


class Better(NamedTuple):
    """What to link to instead: a path in the folder, or else an external URL."""

    path: str
    fragment: str = ""
    title: str = ""
    is_external: bool = False

    def __str__(self) -> str:
        return self.path if self.is_external else name_of(self.path, self.fragment)


def name_of(path: str, fragment: str = "") -> str:
    """A URL of the site, for people to read."""
    return (path or "./") + (f"#{unquote(fragment)}" if fragment else "")


def split_link(link: str, base: str | None = None) -> tuple[str, str]:
    """The address without its query, and the fragment. `base` is the page's `<base href>`."""
    address, _, fragment = link.strip(_PADDING).translate(_BREAKS).partition("#")
    address = address.partition("?")[0].replace("\\", "/")
    if base and not _SCHEME.match(address):
        address = _joined(split_link(base)[0], address)
    # What follows `:~:` is text for the browser to search for.
    return address, fragment.partition(":~:")[0]


def _joined(base: str, address: str) -> str:
    web = _WEB.fullmatch(base)
    origin = base.removesuffix(web[2] or "") if web else ""
    path = base[len(origin) :] or ("/" if web else "")
    if address.startswith("/"):
        return origin + address
    return origin + (path[: path.rfind("/") + 1] + address if address else path)


def encoded(path: str) -> str:
    return quote(path, errors="surrogateescape")


class Addresses:
    """`base` is the URL of the folder, if it is known, and `legacy` are its older ones."""

    def __init__(self, base: str | None, legacy: Sequence[str]) -> None:
        self.base = base
        self._current = _location(base) if base else None
        roots = filter(None, [self._current, *map(_location, legacy)])
        self._roots = sorted(roots, key=len, reverse=True)

    def path_of(self, address: str, file: str) -> str | Outside:
        """Where an address on the page in `file` leads."""
        if _SCHEME.match(address):
            return self._from_absolute(address)
        path = join_path(encoded(file), address)
        if not path.startswith(("/", "../")):
            return unquote(path, errors="surrogateescape")
        if self.base:
            return self._from_absolute(_joined(self.base, path))
        return Outside.FROM_HOST_ROOT if address.startswith("/") else Outside.ABOVE

    def is_legacy(self, address: str) -> bool:
        return self._root_of(_location(address) or "") not in {None, self._current}

    def link_to(self, place: Better, file: str, like: str) -> str:
        """A link for the page in `file`, in the style of the link `like` and with its query."""
        if place.is_external:
            address, _, fragment = place.path.partition("#")
        elif place.path == file and place.fragment:
            address, fragment = "", place.fragment
        else:
            address, fragment = self._address(place.path, file, like), place.fragment
        address = with_query(address, like.partition("#")[0].partition("?")[2])
        return f"{address}#{fragment}" if fragment else address

    def _address(self, path: str, file: str, like: str) -> str:
        if self.base and _SCHEME.match(like):
            return self.base + encoded(path)
        if self._current and like.startswith("/"):
            return encoded(self._current[self._current.index("/") :] + path)
        return relative_url(encoded(file), encoded(path))

    def _from_absolute(self, address: str) -> str | Outside:
        location = _location(address) if self._roots else None
        root = location and self._root_of(location)
        return location[len(root) :] if location and root else Outside.ELSEWHERE

    def _root_of(self, location: str) -> str | None:
        return next((root for root in self._roots if f"{location}/".startswith(root)), None)


def _location(url: str) -> str | None:
    """Host and decoded path, so that spellings of one URL are equal. The scheme does not count."""
    found = _WEB.fullmatch(url)
    if not found:
        return None
    path = join_path("", (found[2] or "").lstrip("/"))
    # A browser stays at the top of the host, however far a link climbs.
    path = re.sub(r"^(?:\.\./)+", "", path)
    return f"{found[1].lower()}/{unquote(path, errors='surrogateescape')}"
