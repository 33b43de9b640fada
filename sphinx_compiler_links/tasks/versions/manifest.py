"""The list at the top of a folder of versions, by which `verify` finds them over HTTP."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.names import is_safe_page

MANIFEST_NAME = "compiler-links-versions.json"
_FORMAT = 1
_KIND = "sphinx-compiler-links versions"


class ManifestEntry(NamedTuple):
    """One subfolder. `redirects` are the files that `versions` wrote, each with its target."""

    has_record: bool
    redirects: Mapping[str, str]


Manifest = Mapping[str, ManifestEntry]


def dump_manifest(versions: Manifest) -> bytes:
    listed = {name: versions[name]._asdict() for name in sorted(versions)}
    content = {"generator": _KIND, "format_version": _FORMAT, "versions": listed}
    return f"{json.dumps(content, indent=1)}\n".encode()


def is_manifest(content: bytes) -> bool:
    return f'"{_KIND}"'.encode() in content[:256]


def parse_manifest(content: bytes, file: str) -> Manifest:
    """Raises `InputError`."""
    try:
        found = json.loads(content)
        if found["format_version"] != _FORMAT:
            raise InputError(f"{file} is from a later release; upgrade sphinx-compiler-links", file)
        listed = found["versions"].items()
        versions = {
            name: ManifestEntry(one["has_record"], one["redirects"]) for name, one in listed
        }
        for name, (_, files) in versions.items():
            if not all(map(is_safe_page, (name, *files))) or not all(
                map(str.strip, files.values())
            ):
                raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{file} is damaged; run `compiler-links versions` again", file) from None
    return versions
