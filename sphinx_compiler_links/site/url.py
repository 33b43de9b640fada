"""URLs as a browser reads them, and where a site stands among them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.layout import decoded, relative_url, without_page_ending
from sphinx_compiler_links.moves.names import Kind, kind_of, normal_url, shown, split_directive

_PADDING = "".join(map(chr, range(0x21)))
_BREAKS = dict.fromkeys(map(ord, "\t\n\r"))
# After a `:` that starts no port comes a password, which people paste with its spaces and slashes.
_CREDENTIALS = re.compile(
    r"(?<=://)(?:[^/\s:\[]*:(?!\d*(?:[/\s]|$))[^@\n]{0,1000}@(?:[^/\n]*@)?|[^/\s]*@)"
)

# Whether a link has a scheme or a host of its own.
is_absolute = re.compile(r"\s*(?:[a-z][a-z0-9+.-]*:|//)", re.IGNORECASE).match


class Url(NamedTuple):
    """An http or https URL. Host and path are normalised; the rest stays as it was written."""

    scheme: str
    # In lower case, with its port unless that is the scheme's own.
    host: str
    # Percent-encoded, from the first `/`, with no dot segment.
    path: str
    query: str = ""
    fragment: str = ""
    # `:~:text=...` after the fragment: text for the browser to search for, and no anchor.
    directive: str = ""
    # `user:password`, percent-encoded. It is never printed.
    credentials: str = ""

    @classmethod
    def parse(cls, link: str, base: Url | None = None) -> Url | None:
        """Where a link on the page `base` leads. None if that is no web address."""
        # Imported late: a build with no absolute link has no use for it.
        from ada_url import join_url

        link = link.strip(_PADDING)
        link, _, fragment = (link if link.isprintable() else link.translate(_BREAKS)).partition("#")
        address, has_query, query = link.partition("?")
        try:
            # The `?` keeps a space at the end of the path from being taken for padding.
            joined = join_url(base.without_query if base else "about:blank", f"{address}?")
        except ValueError:
            return None
        scheme, _, rest = joined.partition("://")
        if scheme not in ("https", "http"):
            return None
        authority, _, path = rest.partition("/")
        credentials, _, host = authority.rpartition("@")
        fragment, directive = split_directive(fragment)
        query = base.query if base and not address and not has_query else query
        return cls(scheme, host, f"/{path[:-1]}", query, fragment, directive, credentials)

    @classmethod
    def of(cls, text: str) -> Url:
        """For a URL that the user gave. Raises `InputError`."""
        if url := cls.parse(text):
            return url
        name = shown(without_credentials(text))
        raise InputError(f"{name} is not a URL with http:// or https:// and a valid host")

    @property
    def without_query(self) -> str:
        return f"{self.scheme}://{self.host}{self.path}"

    @property
    def address(self) -> str:
        """What a browser requests: all but the fragment."""
        return f"{self.without_query}?{self.query}" if self.query else self.without_query

    @property
    def anchor(self) -> str:
        """The fragment, as a move names it."""
        return decoded(self.fragment)

    def __str__(self) -> str:
        fragment = self.fragment + self.directive
        return f"{self.address}#{fragment}" if fragment else self.address

    def is_on_host_of(self, other: Url) -> bool:
        """The scheme does not count, so neither does the default port of either scheme."""
        return self.host == other.host or plain_host(self.host) == plain_host(other.host)

    def below(self, base: Url) -> str | None:
        """The encoded rest of the path below a folder's URL, or None if it is not there."""
        if not self.is_on_host_of(base):
            return None
        path, start = as_served(self.path), as_served(base.path)
        if path.startswith(start):
            return path[len(start) :]
        folders = start.split("/")[:-1]
        parts = path.split("/", len(folders))
        is_below = [*map(unquote, parts[: len(folders)])] == [*map(unquote, folders)]
        return "".join(parts[len(folders) :]) if is_below else None

    def is_same_page(self, other: Url) -> bool:
        """Whether they differ only as hosts respell URLs: in scheme, query, `.html` or `/`."""
        first, second = (without_page_ending(unquote(url.path)) for url in (self, other))
        return first == second and self.is_on_host_of(other)


# Stands in for the URL of a site that has none. It is deep, so that a link can climb out of it.
_UNPUBLISHED = Url("https", "site.invalid", "/" + "~/" * 32)


class SiteUrls:
    """A site's own URL, if it is known, and the other base URLs that stand for it."""

    def __init__(self, root: str | None = None, aliases: Iterable[str] = ()) -> None:
        self.is_known = root is not None
        self.root = _UNPUBLISHED if root is None else Url.of(root)
        bases = [self.root, *filter(None, map(Url.parse, aliases))]
        self._bases = sorted(bases, key=lambda base: -len(base.path))

    def at(self, path: str, fragment: str = "") -> Url:
        """The URL of an encoded path from the site's root."""
        return Url(self.root.scheme, self.root.host, self.root.path + path, "", fragment)

    def of_file(self, file: str, fragment: str = "") -> Url:
        return self.at(quote(file, errors="surrogateescape"), fragment)

    def base_of(self, url: Url) -> Url | None:
        return next((base for base in self._bases if url.below(base) is not None), None)

    def path_of(self, url: Url) -> str | None:
        """The encoded path from the site's root, or None for a URL outside the site."""
        for base in self._bases:
            if (path := url.below(base)) is not None:
                return path
        return None

    def link_from_root(self, url: Url) -> str:
        """A URL's path from the site's root. Outside the site, it has `../`, `/` or a host."""
        if (path := self.path_of(url)) is not None:
            return path
        if url.host != _UNPUBLISHED.host:
            return url.without_query
        climbs = url.path.startswith("/~/")
        return relative_url(self.root.path[1:], url.path[1:]) if climbs else url.path


def join_path(page_url: str, link: str) -> str:
    """`link_from_root` for a link on a page whose URL starts at the site's root."""
    urls = SiteUrls()
    url = Url.parse(link, urls.at(page_url))
    return urls.link_from_root(url) if url else link


def top_folder(location: str) -> str:
    """A site's base, from its URL or that of a file in its top folder. Raises `InputError`."""
    base = base_url(without_credentials(location))
    return re.sub(r"(?<=[^/]/)[^/]+\.(?:html|json|inv)/$", "", base)


def base_url(text: str) -> str:
    """A base URL as a setting or a record holds it, with a last `/`. Raises `InputError`."""
    url = normal_url(text.strip())
    if "?" in url or "#" in url:
        raise InputError(f"{shown(text)} is no base URL, since it has a query or a fragment")
    Url.of(url)
    return url if url.endswith("/") else f"{url}/"


def is_remote(location: str) -> bool:
    """Whether the user named a URL, not a path."""
    return kind_of(location.lower()) is Kind.URL


def as_served(path: str) -> str:
    """Servers take `//` for `/`."""
    return re.sub("/+", "/", path) if "//" in path else path


def plain_host(host: str) -> str:
    return host.removesuffix(":443").removesuffix(":80")


def without_credentials(text: str) -> str:
    """For messages, so it also takes text that holds a URL, and URLs that do not parse."""
    return _CREDENTIALS.sub("", text)
