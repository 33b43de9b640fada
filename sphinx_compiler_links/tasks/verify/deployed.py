"""Where a site is deployed, and what it says of itself in its record or its `objects.inv`."""

from __future__ import annotations

from typing import NamedTuple

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site.http import Client, HttpStore
from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import looks_like_site, parse_site
from sphinx_compiler_links.site.record import RECORD_NAME
from sphinx_compiler_links.site.url import SiteUrls, Url, top_folder
from sphinx_compiler_links.site.visit import Trouble, Visit
from sphinx_compiler_links.tasks.versions.manifest import (
    MANIFEST_NAME,
    Manifest,
    is_manifest,
    parse_manifest,
)


class Deployed(NamedTuple):
    """A deployed site's record or inventory, or why there is none."""

    site: Site | None
    # What the record's URL answered, if it was no record.
    without_record: str = ""
    # Which request got no answer, and why.
    unanswered: str = ""


def store_at(location: str, client: Client, external: bool) -> HttpStore:
    """From the URL of the site, or of a file in its top folder. Raises `InputError`."""
    root = top_folder(location)
    if (url := Url.parse(location)) is None:
        raise InputError("the user name or password in the URL needs percent-encoding")
    return HttpStore(client, SiteUrls(root), url.credentials, external)


def read_deployed(store: HttpStore) -> Deployed:
    """The store follows a redirect of the whole site, as from `latest/` to `2.0/`.

    Raises `InputError` if a file is damaged.
    """
    without_record = ""
    for name in (RECORD_NAME, INVENTORY_NAME):
        start = store.urls.at(name)
        visited = store.download(start, external=False)
        url, response = visited.end
        if response and response.failure:
            return Deployed(None, without_record, f"{url} {response.failure.cause}")
        if response and response.body and looks_like_site(response.body):
            if url.address.endswith(f"/{name}"):
                store.urls = SiteUrls(url.address.removesuffix(name))
            site = parse_site(response.body, url.address)
            return Deployed(site if site.pages or not without_record else None, without_record)
        without_record = without_record or f"{start} {_instead_of_a_site(visited)}"
    return Deployed(None, without_record)


def read_manifest(store: HttpStore) -> Manifest | None:
    """That of a folder of versions. Raises `InputError` if it is damaged."""
    url, response = store.download(store.urls.at(MANIFEST_NAME), external=False).end
    if not (response and response.body and is_manifest(response.body)):
        return None
    if url.address.endswith(f"/{MANIFEST_NAME}"):
        store.urls = SiteUrls(url.address.removesuffix(MANIFEST_NAME))
    return parse_manifest(response.body, url.address)


def _instead_of_a_site(visited: Visit) -> str:
    url, response = visited.end
    if visited.trouble:
        is_endless = visited.trouble is not Trouble.NO_ADDRESS
        return "redirects without end" if is_endless else visited.trouble.value
    if response is None:
        return f"redirects to {url}, which is not on this host"
    if response.body is None:
        return f"answers {response.status}"
    return "answers with HTML" if b"<" in response.body[:256] else "answers with something else"
