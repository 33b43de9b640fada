"""The inventories that intersphinx has loaded, as sites that absolute links are held to."""

from __future__ import annotations

import re
from functools import partial
from typing import NamedTuple

from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.settings import PREFIX
from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.site.inventory import DOC, LABEL, InventoryEntry, site_of
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.other_sites import OtherSite
from sphinx_compiler_links.site.url import Url, without_credentials

_SETTING = f"{PREFIX}follow_inventories"

logger = logging.getLogger(__name__)


class Inventories(NamedTuple):
    """The intersphinx projects that absolute links are held to."""

    sites: tuple[OtherSite, ...] = ()
    findings: tuple[Finding, ...] = ()

    def followed_by(self, links: Links) -> Links:
        return links._replace(urls=links.urls.following(self.sites)) if self.sites else links


def loaded_inventories(env: BuildEnvironment, declarations: Declarations) -> Inventories:
    if not declarations.settings.follow_inventories:
        return Inventories()
    projects = private_api.intersphinx_entries(env)
    if not projects:
        logger.info("compiler-links: %s has no project in intersphinx_mapping to follow", _SETTING)
    own = list(filter(None, map(Url.parse, declarations.settings.bases.current)))
    sites, findings = [], []
    for address, entries in sorted(projects.items()):
        address = without_credentials(address).rstrip("/") + "/"
        # No absolute link has a relative base, and our own last inventory lacks our new pages.
        if (base := Url.parse(address)) is None or any(base.below(url) == "" for url in own):
            continue
        unchecked = f"links into {shown(address)} are not checked, since"
        if entries is None:
            message = f"{unchecked} intersphinx could not load its inventory"
            findings.append(declarations.conf.at_setting(_SETTING, "unavailable", message))
        elif all(entry.kind != DOC for entry in entries):
            logger.info("compiler-links: %s its inventory lists no pages", unchecked)
        listed = entries or []
        start = _start(listed) or address
        sites.append(OtherSite(base, partial(_site, listed, start), Url.parse(start)))
    return Inventories(tuple(sites), tuple(findings))


def _start(entries: list[InventoryEntry]) -> str | None:
    """What intersphinx put before each address: another base, if the server redirected it."""
    url = next((entry.url for entry in entries if entry[:2] == ("genindex", LABEL)), "")
    found = re.fullmatch(r"(.*/)genindex[^/]*/?", url)
    return found[1] if found else None


def _site(entries: list[InventoryEntry], start: str) -> Site:
    below = (entry for entry in entries if entry.url.startswith(start))
    return site_of([entry._replace(url=entry.url.removeprefix(start)) for entry in below])
