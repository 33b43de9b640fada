"""The site record, `compiler-links.json`. docs/site-record.rst describes the format."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import Any, TypeVar

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.catalog import Bases
from sphinx_compiler_links.moves.file import MAX_MOVES, TOO_MANY
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import (
    GONE,
    Kind,
    is_reference,
    kind_of,
    normal_url,
    page_name,
    parse_move,
    quote_url,
    shown,
)
from sphinx_compiler_links.site.model import PageSummary, Site

RECORD_NAME = "compiler-links.json"
FORMAT_VERSION = 1

T = TypeVar("T")


class NewerRecordError(InputError):
    """The record is from a later release, which may know things that we would lose."""


def dump_record(site: Site) -> bytes:
    """The same site always gives the same bytes."""
    moves, reference_moves = _split_moves(site)
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "base_urls": site.bases.current,
        "legacy_base_urls": site.bases.legacy,
        "layout": {
            "folders": site.layout.folders,
            "file_suffix": site.layout.file_suffix,
            "link_suffix": site.layout.link_suffix,
            "verbatim": sorted(site.layout.verbatim),
        },
        "pages": {name: _dump_page(page) for name, page in sorted(site.pages.items())},
        "labels": _by_key(site.labels),
        "files": sorted(site.files),
        "moves": _by_key(moves),
        "preset_moves": _by_key(site.preset_moves),
        "redirects": sorted(site.redirects),
        "forwards": sorted(site.forwards),
        "checksums": _by_key(site.checksums),
    }
    # The first release does not know the rest, and passes over it.
    if site.assets is not None:
        record["assets"] = sorted({*site.assets, *site.copies})
    if site.objects is not None:
        record["objects"] = _by_type(site.objects, site.object_types)
    optional = {
        "copies": _by_key(site.copies),
        "legacy_pages": _by_key(site.legacy_pages),
        "foreign_places": _by_key(site.foreign_places),
        "reference_moves": _by_key(reference_moves),
        "derived_moves": sorted(site.derived_moves),
    }
    record |= {key: value for key, value in optional.items() if value}
    # A line for each key. Full indentation would take json's slow encoder.
    lines = (f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in record.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def parse_record(content: bytes, file: str) -> Site:
    """Read a record, and check its shape. Raises `InputError`."""
    try:
        record = _typed(json.loads(content), dict)
        version = _typed(record["format_version"], int)
        if version > FORMAT_VERSION:
            raise NewerRecordError(
                f"{file} has format {version}, from a later release of sphinx-compiler-links; "
                f"this one reads up to format {FORMAT_VERSION}, so upgrade it",
                file,
                1,
            )
        return _site(record)
    except json.JSONDecodeError as error:
        cause, line = f"it is not JSON ({error.msg})", error.lineno
    except KeyError as error:
        cause, line = f"the key {error} is missing", 1
    except (ValueError, RecursionError) as error:
        cause, line = str(error), 1
    raise InputError(f"{file} is not a site record: {cause}", file, line)


def check_moves(site: Site, file: str) -> None:
    """Refuse a record whose moves we could not have written, before anything follows them."""
    if len(site.moves) > MAX_MOVES:
        raise InputError(f"{file} has {TOO_MANY}", file, 1)
    try:
        for url in (*site.bases.current, *site.bases.legacy):
            normal_url(url)
        for url in site.foreign_places.values():
            normal_url(url)
        for old, new in (*site.moves.items(), *site.preset_moves.items()):
            check_move(old, new)
    except InputError as error:
        raise InputError(f"{file} is not a site record: {error.message}", file, 1) from None


def check_move(old: str, new: str) -> None:
    """Raises `InputError` unless a record can hold this move."""
    if kind_of(new) is Kind.HREF and quote_url(new) == new:
        new = GONE
    if parse_move(old, new, ())[:2] != (old, new):
        raise InputError(f"the move of {shown(old)} is not in normal spelling")


def _split_moves(site: Site) -> tuple[dict[str, str], dict[str, str]]:
    """Those that the first release can follow, as it spells them, and the others."""
    plain, others = site.moves | site.derived_moves, {}
    for old, new in _with_colons(site.moves):
        is_plain = kind_of(old) is Kind.LABEL and kind_of(new) in (Kind.LABEL, Kind.GONE)
        if not is_plain and (is_reference(old) or is_reference(new)):
            others[old] = new
            if old not in site.derived_moves:
                del plain[old]
    for old, new in _with_colons(plain):
        del plain[old]
        plain[old.removeprefix("/")] = new.removeprefix("/")
    return plain, others


def _joined_moves(record: dict[str, Any]) -> tuple[dict[str, str], dict[str, str]]:
    """The moves as they were declared, and the derived ones."""
    moves = _mapping(record["moves"], str)
    for old, new in _with_colons(moves):
        del moves[old]
        moves[page_name(old)] = page_name(new)
    derived = {old: moves.pop(old) for old in _strings(record.get("derived_moves", []))}
    return moves | _mapping(record.get("reference_moves", {}), str), derived


def _with_colons(moves: dict[str, str]) -> list[tuple[str, str]]:
    """Only these can name a label or an object, or look as if they did. Most sites have none."""
    if ":" not in "".join(moves) + "".join(moves.values()):
        return []
    return [pair for pair in moves.items() if ":" in pair[0] or ":" in pair[1]]


def _by_type(objects: dict[str, str], types: dict[str, str]) -> dict[str, dict[str, str]]:
    grouped: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(objects):
        grouped[types[name]][name] = objects[name]
    return _by_key(grouped)


def _by_key(mapping: dict[str, T]) -> dict[str, T]:
    return {key: mapping[key] for key in sorted(mapping)}


def _dump_page(page: PageSummary) -> dict[str, Any]:
    anchors = None if page.anchors is None else sorted(page.anchors)
    return {"url": page.url, "title": page.title, "anchors": anchors, "sections": page.sections}


def _site(record: dict[str, Any]) -> Site:
    layout = _typed(record["layout"], dict)
    suffixes = _strings([layout["file_suffix"], layout["link_suffix"]])
    if re.search(r"[/\\\0]", suffixes[0]):
        raise ValueError(f"{shown(suffixes[0])} is not a file suffix")
    moves, derived = _joined_moves(record)
    site = Site(
        pages={name: _page(page) for name, page in _typed(record["pages"], dict).items()},
        layout=Layout(
            _typed(layout["folders"], bool),
            suffixes[0],
            suffixes[1],
            frozenset(_strings(layout["verbatim"])),
        ),
        bases=Bases(
            tuple(_strings(record["base_urls"])), tuple(_strings(record["legacy_base_urls"]))
        ),
        labels=_mapping(record["labels"], str),
        files=_strings(record["files"]),
        assets=_strings(record["assets"]) if "assets" in record else None,
        copies=_mapping(record.get("copies", {}), str),
        legacy_pages=_mapping(record.get("legacy_pages", {}), str),
        foreign_places=_mapping(record.get("foreign_places", {}), str),
        moves=moves,
        derived_moves=derived,
        preset_moves=_mapping(record["preset_moves"], str),
        redirects=_strings(record["redirects"]),
        forwards=_strings(record["forwards"]),
        checksums=_mapping(record["checksums"], int),
    )
    if "objects" in record:
        site.objects = {}
        for kind, places in _mapping(record["objects"], dict).items():
            site.objects |= _mapping(places, str)
            site.object_types |= dict.fromkeys(places, kind)
    return site


def _page(value: object) -> PageSummary:
    page = _typed(value, dict)
    anchors = None if page["anchors"] is None else frozenset(_strings(page["anchors"]))
    url, title = _strings([page["url"], page["title"]])
    return PageSummary(url, title, anchors, _mapping(page["sections"], str))


def _typed(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"it has a {type(value).__name__} where a {kind.__name__} belongs")
    return value


def _strings(value: object) -> list[str]:
    items = _typed(value, list)
    if set(map(type, items)) - {str}:
        raise ValueError("a list of names holds something that is not text")
    return items


def _mapping(value: object, kind: type[T]) -> dict[str, T]:
    mapping = _typed(value, dict)
    if set(map(type, mapping.values())) - {kind}:
        raise ValueError(f"a table holds something that is not a {kind.__name__}")
    return mapping
