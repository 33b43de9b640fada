"""Another build of the site, for canonical URLs or as a baseline."""

from __future__ import annotations

import os
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from sphinx.application import Sphinx
from sphinx.util import logging

from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.saved import cache_folder, digest
from sphinx_compiler_links.extension.settings import Settings
from sphinx_compiler_links.files import read_bytes, write_if_changed
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import open_site, parse_site, read_record
from sphinx_compiler_links.site.url import SiteUrls, Url, is_remote, without_credentials

if TYPE_CHECKING:
    from sphinx_compiler_links.site.http import Client

logger = logging.getLogger(__name__)


def indexed_version(app: Sphinx, declarations: Declarations) -> tuple[Site | None, list[Finding]]:
    """The version that search engines should index, if the settings name another than this."""
    settings = declarations.settings
    is_wanted = settings.canonical_inventory and settings.canonical_base
    if not is_wanted or not declarations.project.writes_site:
        return None, []
    try:
        return load_other_build(app, settings.canonical_inventory), []
    except InputError as error:
        is_named = app.config.compiler_links_canonical_inventory
        setting = f"compiler_links_canonical_{'inventory' if is_named else 'baseurl'}"
        site, outcome = None, "canonical URLs follow the moves alone"
        base = without_credentials(settings.canonical_base)
        if is_remote(settings.canonical_inventory) and _is_unpublished(app, settings, error):
            site, outcome = Site(), f"nothing is published at {base}, so no page names it"
        message = f"{error.message}; {outcome}"
        return site, [declarations.conf.at_setting(setting, "unavailable", message)]


def _is_unpublished(app: Sphinx, settings: Settings, error: InputError) -> bool:
    """Whether the host says that the indexed version has no home page either."""
    from sphinx_compiler_links.site.http import HostDownError, HttpStore

    base = settings.canonical_base
    if isinstance(error, HostDownError) or base == settings.own_base:
        return False
    url = Url.of(base)
    if not url.is_on_host_of(Url.parse(settings.canonical_inventory) or SiteUrls().root):
        return False
    with closing(HttpStore(_client(app), SiteUrls(base), url.credentials, True)) as store:
        response = store.download(url).end.response
    return response is not None and response.status in {404, 410}


def _client(app: Sphinx) -> Client:
    # Imported late, since most builds download nothing.
    from sphinx_compiler_links.site.http import USER_AGENT, Client

    config, trusted = app.config, app.config.tls_cacerts
    trusted = os.fspath(trusted) if isinstance(trusted, os.PathLike) else trusted
    return Client(config.user_agent or USER_AGENT, bool(config.tls_verify), trusted)


def load_other_build(app: Sphinx, location: str) -> Site:
    """From a path or a URL; the last good download serves while its host is down.

    Raises `InputError`.
    """
    if not is_remote(location):
        # Only its pages' names count here, and a record spares reading the pages.
        return (os.path.isdir(location) and read_record(location)) or open_site(location)
    from sphinx_compiler_links.site.http import HostDownError

    client, name = _client(app), without_credentials(location)
    copy = cache_folder(app) / f"{digest([location])[:16]}.download"
    try:
        content = client.download(location)
    except HostDownError as error:
        if not copy.is_file():
            raise
        logger.info("compiler-links: %s; using the copy from an earlier build", error.message)
        return parse_site(read_bytes(copy), name)
    site = parse_site(content, name)
    with suppress(OSError):
        copy.parent.mkdir(parents=True, exist_ok=True)
        write_if_changed(copy, content)
    return site
