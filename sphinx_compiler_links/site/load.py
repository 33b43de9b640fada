"""A site from whatever the user names: a folder, or the path or URL of a record or inventory."""

from __future__ import annotations

import codecs
import os
import re

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.links import is_remote, without_credentials
from sphinx_compiler_links.site.folder import read_folder, read_record
from sphinx_compiler_links.site.inventory import SIGNATURE, parse_inventory
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.record import check_moves, parse_record


def load_site(location: str) -> Site:
    """A folder's record stands for it, which spares reading its pages. Raises `InputError`."""
    if is_remote(location):
        # Imported late: requests takes longer to load than most commands take to run.
        from sphinx_compiler_links.site.fetch import Client

        return parse_site(Client().download(location), without_credentials(location))
    if os.path.isdir(location):
        return read_record(location) or read_folder(location)
    return parse_site(read_bytes(location), location)


def looks_like_site(content: bytes) -> bool:
    """Whether this is meant as a record or an inventory, not as a moves file."""
    return content.startswith(SIGNATURE) or (_is_json(content) and b'"format_version"' in content)


def parse_site(content: bytes, file: str) -> Site:
    """A site record or an inventory, told apart by content. Raises `InputError`."""
    if content.startswith(SIGNATURE):
        return parse_inventory(content, file)
    if _is_json(content):
        site = parse_record(content, file)
        check_moves(site, file)
        return site
    if re.search(rb"<(?:!doctype|html|head|body|meta|title)\b", content[:4096], re.IGNORECASE):
        raise InputError(
            f"{file} is an HTML page, not an objects.inv or a site record; "
            "check the address, and whether it needs a login",
            file,
        )
    raise InputError(f"{file} is neither an objects.inv nor a site record", file)


def _is_json(content: bytes) -> bool:
    return content[:4096].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
