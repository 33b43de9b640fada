"""Another build of the site, for canonical URLs or as a baseline."""

from __future__ import annotations

import os
from contextlib import suppress

from sphinx.application import Sphinx
from sphinx.util import logging

from sphinx_compiler_links.extension.memory import cache_folder, digest
from sphinx_compiler_links.files import read_bytes, write_if_changed
from sphinx_compiler_links.moves.links import is_remote, without_credentials
from sphinx_compiler_links.site.fetch import USER_AGENT, Client, HostDownError
from sphinx_compiler_links.site.load import load_site, parse_site
from sphinx_compiler_links.site.model import Site

logger = logging.getLogger(__name__)


def load_other_build(app: Sphinx, location: str) -> Site:
    """From a path or a URL; the last good download serves while its host is down.

    Raises `InputError`.
    """
    if not is_remote(location):
        return load_site(location)
    name = without_credentials(location)
    copy = cache_folder(app) / f"{digest([location])[:16]}.download"
    try:
        content = _client(app).download(location)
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


def _client(app: Sphinx) -> Client:
    config = app.config
    certificates = config.tls_cacerts
    if isinstance(certificates, os.PathLike):
        certificates = os.fspath(certificates)
    return Client(config.user_agent or USER_AGENT, bool(config.tls_verify), certificates)
