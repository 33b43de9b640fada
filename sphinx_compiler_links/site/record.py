"""The site record, `compiler-links.json`. docs/site-record.rst describes the format."""

from __future__ import annotations

import json
import re
from typing import Any, TypeVar

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.catalog import Bases
from sphinx_compiler_links.moves.file import MAX_MOVES, TOO_MANY
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import (
    GONE,
    Kind,
    kind_of,
    normal_url,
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
    record = {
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
        "moves": _by_key(site.moves),
        "preset_moves": _by_key(site.preset_moves),
        "redirects": sorted(site.redirects),
        "forwards": sorted(site.forwards),
        "checksums": _by_key(site.checksums),
    }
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
    return Site(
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
        moves=_mapping(record["moves"], str),
        preset_moves=_mapping(record["preset_moves"], str),
        redirects=_strings(record["redirects"]),
        forwards=_strings(record["forwards"]),
        checksums=_mapping(record["checksums"], int),
    )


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
