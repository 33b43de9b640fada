"""Where the site is deployed, and which URLs are its own."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import unquote, unquote_to_bytes, urljoin, urlsplit

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.links import (
    base_url,
    path_below,
    without_credentials,
    without_default_port,
)
from sphinx_compiler_links.moves.names import normal_url

_FILE_AT_END = re.compile(r"(?<=[^/]/)[^/]+\.(?:html|json|inv)/$")
_SPELLING = re.compile(r"(?:/index)?(?:\.html|/)?$")


@dataclass(frozen=True)
class Address:
    """`root` is the site's URL. A preview also stands in for its `published` bases."""

    root: str
    auth: tuple[bytes, bytes] | None = None
    published: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Address:
        """From the URL of the site, or of a file in its top folder. Raises `InputError`."""
        root = _FILE_AT_END.sub("", base_url(without_credentials(text)))
        try:
            parts = urlsplit(text.strip())
        except ValueError:
            raise InputError(
                "the user name or password in the URL needs percent-encoding"
            ) from None
        if parts.username is None:
            return cls(root)
        return cls(root, (unquote_to_bytes(parts.username), unquote_to_bytes(parts.password or "")))

    def is_on_host(self, url: str) -> bool:
        return _host(url) == _host(self.root)

    def auth_for(self, url: str) -> tuple[bytes, bytes] | None:
        """Never for another host, and never in the clear if the site's URL was not."""
        is_safe = url.startswith("https://") or self.root.startswith("http://")
        return self.auth if is_safe and self.is_on_host(url) else None

    def path_of(self, url: str) -> str | None:
        """The encoded path from the site's root, or None for a URL outside the site."""
        return path_below(self.root, url.partition("?")[0])

    def here(self, url: str) -> str:
        """A URL of the published site as a URL of this deployment. Any other stays as it is."""
        if not self.is_on_host(url):
            for base in self.published:
                if (rest := path_below(base, url)) is not None:
                    return self.root + rest
        return url


def absolute(page_url: str, link: str) -> str | None:
    """A link's URL in normal spelling. None if it is no web address."""
    try:
        joined = urljoin(page_url, link.strip())
        return normal_url(without_credentials(joined)) if joined else None
    except (InputError, ValueError):
        return None


def same_page(one: str, other: str) -> bool:
    """Whether they differ only as hosts respell URLs: in scheme, query, `.html` or a last `/`."""
    first, second = (_SPELLING.sub("", unquote(urlsplit(url).path), 1) for url in (one, other))
    return first == second and _host(one) == _host(other)


def _host(url: str) -> str:
    return without_default_port(urlsplit(url).netloc)
