"""The moves that `redirect-from` directives declare, for the build and the commands."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.file import Declared
from sphinx_compiler_links.moves.names import (
    Origin,
    Place,
    is_reference,
    page_name,
    parse_move,
    shown,
    with_suffixes,
)
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.addresses import OwnSite

DIRECTIVE_NAME = "redirect-from"


class OldName(NamedTuple):
    """One name of a directive, as written. It is empty if the directive has none."""

    text: str
    # It stands on the directive's own line, and so starts at the document's folder.
    is_argument: bool
    document: str
    # The id of the section that the directive stands in. Empty for the title's section.
    section: str
    file: str | None
    line: int | None


def read_old_names(names: Iterable[OldName], suffixes: tuple[str, ...], site: OwnSite) -> Declared:
    declared = Declared()
    for name in names:
        try:
            new = page_name(str(Place(name.document, name.section)))
            if "#" in name.document or "*" in name.document:
                raise InputError(f"no move can lead to {shown(name.document)}; rename the file")
            where = name.file, name.line, Origin.DOCUMENT
            move = parse_move(_from_root(name), new, suffixes, *where, is_own=site.owns)
            declared.moves.append(move._replace(new=new))
        except InputError as error:
            message = f"{DIRECTIVE_NAME}: {error.message}"
            declared.findings.append(Finding("invalid", message, name.file, name.line))
    return site.read_addresses(declared)


def with_old_names(
    catalog: Catalog, names: Iterable[OldName], suffixes: Iterable[str], site: OwnSite
) -> tuple[Catalog, list[Finding]]:
    """For a command: its catalog with the directives' moves, and their faults and conflicts."""
    declared = read_old_names(names, with_suffixes(suffixes), site)
    if not declared.moves:
        return catalog, declared.findings
    # They rank with the lists, and above what a record remembers of them.
    listed = (move for move in catalog.moves.moves() if move.is_declared)
    moves = MoveSet([*listed, *declared.moves])
    return replace(catalog, moves=moves.over(catalog.moves)), [*declared.findings, *moves.conflicts]


def _from_root(name: OldName) -> str:
    text = name.text.strip().replace("\\", "/")
    if not text:
        raise InputError("it needs an old name, after the :: or on the lines below")
    if re.search(r"^:[\w-]+:|^#\s|\s[#/]", text):
        raise InputError(f"{shown(text)} is not one name; it takes no options and no comments")
    if text.startswith("#"):
        # With a suffix, so that a docname which looks like an address or a file is not cut.
        return f"/{name.document}.rst{text}"
    if not name.is_argument or is_reference(text) or "://" in text:
        return text
    return posixpath.join(posixpath.dirname(name.document), text)
