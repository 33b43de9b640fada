"""The options that all subcommands share."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import quote

from sphinx_compiler_links.files import decode, read_bytes
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.audit import find_loops
from sphinx_compiler_links.moves.catalog import Bases, Catalog
from sphinx_compiler_links.moves.file import MAX_MOVES, TOO_MANY, Declared, parse_moves
from sphinx_compiler_links.moves.names import Move, Origin
from sphinx_compiler_links.moves.presets import load_preset
from sphinx_compiler_links.moves.resolver import Live
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.addresses import OwnSite
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import looks_like_site, open_site, parse_site
from sphinx_compiler_links.site.record import RECORD_NAME, parse_record
from sphinx_compiler_links.site.url import base_url, is_remote
from sphinx_compiler_links.site.versions import is_built_site, read_versions
from sphinx_compiler_links.tasks.exclude import Excludes

# The arguments by which the subcommands name the folder of the site that the moves are for.
_SITE_FOLDERS = ("new", "site", "root", "docs")


class FaultyMovesError(Exception):
    """All the faults in the moves, which stop a command before it starts."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings


@dataclass(frozen=True)
class Shared:
    """The options of every command, read and checked."""

    catalog: Catalog
    # The first site record among `--moves`, which says what is live.
    record: Site | None
    moves_files: tuple[str, ...]
    excludes: Excludes
    # What the names in a moves file are read against.
    site: OwnSite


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
        "--format",
        choices=("text", "json", "github"),
        default="text",
        help="of the findings: text (the default), json, or github for Actions annotations",
    )


def read_shared_options(
    arguments: argparse.Namespace,
    fetch_site: Callable[[], Site | None] | None = None,
    open_record: Callable[[str], Site] = open_site,
) -> Shared:
    """Raises `InputError` or `FaultyMovesError`.

    `fetch_site` is called only if a moves file has a URL that may be one of the site's own.
    `open_record` is for the URL of a site record.
    """
    names = [name for name in arguments.preset or ["pytorch"] if name != "none"]
    presets = tuple(site for name in names for site in load_preset(name))
    lists, records, files = _read_locations(arguments.moves or [], open_record)
    record = records[0] if records else None
    current = [base_url(arguments.base_url)] if arguments.base_url else []
    legacy = [base_url(url) for url in arguments.legacy_base_url or []]
    # The sources may declare moves too.
    has_moves = arguments.moves or getattr(arguments, "write", None) or "docs" in arguments
    deployed = fetch_site() if fetch_site and not records and _has_urls(lists) else None
    known = [deployed] if deployed else records
    own = _own_site(arguments, [*current, *legacy], known) if has_moves else OwnSite()
    declared = _read_moves(lists, records, own)
    catalog = Catalog(MoveSet(declared.moves), presets, Bases(tuple(current), tuple(legacy)))
    for site in records:
        catalog = catalog.over(replace(site, moves={}).catalog())
    catalog = replace(catalog, places=record.places() if record else None)
    loops = find_loops(catalog.moves.urls, catalog.url_resolver())
    if problems := (*declared.findings, *catalog.moves.conflicts, *loops):
        raise FaultyMovesError(problems)
    return Shared(catalog, record, tuple(files), Excludes(arguments.exclude or []), own)


def _read_locations(
    locations: list[str], open_record: Callable[[str], Site]
) -> tuple[dict[str, bytes], list[Site], list[str]]:
    """The content of each moves file, the records, and the files that were named."""
    lists, records, files = {}, [], []
    for location in locations:
        # A folder's record stands for it, which spares reading its pages.
        in_folder = os.path.join(location, RECORD_NAME)
        if is_remote(location) or os.path.isfile(in_folder):
            records.append(open_record(location) if is_remote(location) else open_site(in_folder))
            continue
        files.append(location)
        content = read_bytes(location)
        if looks_like_site(content):
            records.append(parse_site(content, location))
        else:
            lists[location] = content
    return lists, records, files


def _read_moves(lists: dict[str, bytes], records: list[Site], own: OwnSite) -> Declared:
    declared = Declared()
    for location, content in lists.items():
        declared.extend(parse_moves(content, location, site=own))
    # What the user names together has one rank, so a record can conflict with a file.
    declared.moves += [Move(*pair, Origin.SITE) for site in records for pair in site.moves.items()]
    if len(declared.moves) > MAX_MOVES:
        raise InputError(f"together, the lists have {TOO_MANY}")
    return own.read_addresses(declared)


def _own_site(arguments: argparse.Namespace, bases: list[str], records: list[Site]) -> OwnSite:
    """What the build knew when it read the moves, as far as the arguments tell."""
    folder = next(filter(None, (getattr(arguments, name, None) for name in _SITE_FOLDERS)), "")
    pages: list[str] = []
    if folder and os.path.isfile(os.path.join(folder, "conf.py")):
        # Imported late, since most commands need no docutils.
        from sphinx_compiler_links.source.folder import SourceFolder

        pages += SourceFolder(folder)
    elif os.path.isdir(folder):
        # The command itself reports a folder or a record that cannot be read.
        with suppress(InputError):
            names = [] if is_built_site(folder) else [v.name for v in read_versions(folder)]
            bases = [*bases, *(f"{base}{quote(name)}/" for base in bases for name in names)]
            paths = (os.path.join(folder, name, RECORD_NAME) for name in names or [""])
            found = (parse_record(read_bytes(path), path) for path in filter(os.path.isfile, paths))
            records = [*records, *found]
    for site in records:
        bases = [*bases, *site.bases.current[:1], *site.bases.legacy]
        pages += site.pages
    layout = records[0].layout if records else None
    files = {file for site in records for file in site.live().files}
    live = Live(dict.fromkeys(pages), files, not layout or layout.folders) if pages else None
    return OwnSite(bases, layout, live)


def _has_urls(lists: dict[str, bytes]) -> bool:
    return any("://" in decode(content, file) for file, content in lists.items())
