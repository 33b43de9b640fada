"""The sites that `--inventory` names."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import closing

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import open_site, read_record
from sphinx_compiler_links.site.other_sites import OtherSite
from sphinx_compiler_links.site.url import Url, is_remote, top_folder, without_credentials
from sphinx_compiler_links.site.versions import refuse_versions

_FORMS = "give the site's URL, or BASE=PATH as in https://docs.example.org/=objects.inv"


def read_inventories(
    locations: Iterable[str], default_base: str | None
) -> tuple[list[OtherSite], list[str]]:
    """The sites, and the paths that were read. Raises `InputError`."""
    sites: list[OtherSite] = []
    paths = []
    for location in dict.fromkeys(locations):
        name = f"--inventory {shown(without_credentials(location))}"
        base, source = _split(location)
        try:
            site = _open(source, base or (None if is_remote(source) else default_base))
        except InputError as error:
            raise InputError(f"{name}: {error.message}", error.file, error.line) from None
        if any(site.bases[0].below(other.bases[0]) == "" for other in sites):
            raise InputError(f"{name} is the second for {site.bases[0]}; give one for each site")
        sites.append(site)
        paths += [] if is_remote(source) else [source]
    return sites, paths


def _split(location: str) -> tuple[str | None, str]:
    """A `=` in a URL's query or in a path is part of it."""
    base, sign, source = location.partition("=")
    if not sign or not is_remote(base) or "?" in base:
        return None, location
    # No shell expands a `~` there.
    return base, os.path.expanduser(source)


def _open(source: str, base: str | None) -> OtherSite:
    served_at = None
    if not source:
        raise InputError(f"it names no file; {_FORMS}")
    if is_remote(source):
        site, named, served_at = _download(source)
        base, served_at = (base, None) if base else (named, served_at)
    elif os.path.isdir(source):
        refuse_versions(source)
        site = read_record(source) or open_site(source)
    elif os.path.lexists(source):
        site = open_site(source)
    else:
        raise InputError(f"there is no file {shown(source)}; {_FORMS}")
    if not site.pages:
        raise InputError("it lists no pages, so no link can be held to it")
    if not (base := base or next(iter(site.bases.current), None)):
        raise InputError("nothing says where that site is; write BASE=PATH, or add --base-url")
    return OtherSite(Url.of(top_folder(base)), lambda: site, served_at)


def _download(location: str) -> tuple[Site, str, Url | None]:
    """The site, its base as it was named, and the one that its server redirects to."""
    # Imported late: requests takes longer to load than most commands take to run.
    from sphinx_compiler_links.site.http import Client
    from sphinx_compiler_links.tasks.verify.deployed import read_deployed, store_at

    url = Url.of(location)
    if url.path.endswith((".inv", ".json")):
        return open_site(location), url.without_query.rpartition("/")[0], None
    with closing(store_at(location, Client(), external=False)) as store:
        base = str(store.urls.root)
        deployed = read_deployed(store)
    if deployed.unanswered:
        raise InputError(deployed.unanswered)
    if deployed.site:
        return deployed.site, base, store.urls.root
    # It may have left for another host, and if not, this says what is wrong.
    login = f"://{url.credentials}@" if url.credentials else "://"
    return open_site(base.replace("://", login, 1) + INVENTORY_NAME), base, None
