"""The options that all subcommands share."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.audit import find_loops
from sphinx_compiler_links.moves.catalog import Bases, Catalog
from sphinx_compiler_links.moves.file import MAX_MOVES, TOO_MANY, Declared, parse_moves
from sphinx_compiler_links.moves.names import Move, Origin
from sphinx_compiler_links.moves.presets import load_preset
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import looks_like_site, open_site, parse_site
from sphinx_compiler_links.site.record import RECORD_NAME
from sphinx_compiler_links.site.url import base_url, is_remote
from sphinx_compiler_links.tasks.exclude import Excludes


class FaultyMovesError(Exception):
    """All the faults in the moves, which stop a command before it starts."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings


@dataclass(frozen=True)
class Shared:
    catalog: Catalog
    # The first site record among `--moves`, which says what is live.
    record: Site | None
    moves_files: tuple[str, ...]
    excludes: Excludes


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("options of every command")

    def repeatable(flag: str, metavar: str, text: str) -> None:
        group.add_argument(flag, metavar=metavar, action="append", help=f"{text}; repeatable")

    repeatable("--moves", "FILE", "a moves file, or the path or URL of a site record")
    repeatable("--preset", "NAME", "bundled moves: pytorch unless given, pytorch@2.1, or none")
    group.add_argument("--base-url", metavar="URL", help="the URL that the site is published at")
    repeatable("--legacy-base-url", "URL", "an older base URL of the site")
    repeatable("--exclude", "GLOB", "leave out the files or pages that match")
    group.add_argument(
        "--format", choices=("text", "json"), default="text", help="of the findings (default: text)"
    )


def read_shared_options(arguments: argparse.Namespace) -> Shared:
    """Raises `InputError` or `FaultyMovesError`."""
    names = [name for name in arguments.preset or ["pytorch"] if name != "none"]
    presets = tuple(site for name in names for site in load_preset(name))
    declared, records, files = _read_moves(arguments.moves or [])
    record = records[0] if records else None
    current = [base_url(arguments.base_url)] if arguments.base_url else []
    legacy = [base_url(url) for url in arguments.legacy_base_url or []]
    catalog = Catalog(MoveSet(declared.moves), presets, Bases(tuple(current), tuple(legacy)))
    for site in records:
        catalog = catalog.over(replace(site, moves={}).catalog())
    loops = find_loops(catalog.moves.urls, catalog.url_resolver())
    if problems := (*declared.findings, *catalog.moves.conflicts, *loops):
        raise FaultyMovesError(problems)
    return Shared(catalog, record, tuple(files), Excludes(arguments.exclude or []))


def _read_moves(locations: list[str]) -> tuple[Declared, list[Site], list[str]]:
    declared, records, files = Declared(), [], []
    for location in locations:
        # A folder's record stands for it, which spares reading its pages.
        in_folder = os.path.join(location, RECORD_NAME)
        if is_remote(location) or os.path.isfile(in_folder):
            records.append(open_site(location if is_remote(location) else in_folder))
            continue
        files.append(location)
        content = read_bytes(location)
        if looks_like_site(content):
            records.append(parse_site(content, location))
        else:
            declared.extend(parse_moves(content, location))
    # What the user names together has one rank, so a record can conflict with a file.
    declared.moves += [Move(*pair, Origin.SITE) for site in records for pair in site.moves.items()]
    if len(declared.moves) > MAX_MOVES:
        raise InputError(f"together, the lists have {TOO_MANY}")
    return declared, records, files
