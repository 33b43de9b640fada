"""Bundled moves. A preset is a folder here, with a `preset.json` and moves files."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from packaging.version import Version

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.file import read_moves
from sphinx_compiler_links.moves.names import Move, Origin, shown
from sphinx_compiler_links.moves.table import MoveSet, Table

_FOLDER = Path(__file__).parent
_RELEASE = re.compile(r"\d{1,6}(?:\.\d{1,6})+", re.ASCII)


@dataclass(frozen=True)
class PresetSite:
    """One Sphinx site that a preset describes."""

    table: Table
    # Where its URLs are found, and where they are written.
    bases: tuple[str, ...]
    current_base: str
    # What tells a build of this very site, in any version: its base, or one of its pages.
    own_base: re.Pattern[str]
    marker: re.Pattern[str]

    def owns(self, bases: Iterable[str], pages: Collection[str]) -> bool:
        return any(map(self.own_base.fullmatch, bases)) or any(map(self.marker.fullmatch, pages))

    def serves(self, base: str) -> bool:
        """Whether URLs under `base` go to their last known place."""
        return base.replace("http://", "https://", 1) in self.bases


@cache
def load_preset(spec: str) -> tuple[PresetSite, ...]:
    """The sites of `name` or `name@release`. Raises `InputError`."""
    name, at, release = spec.partition("@")
    known = sorted(path.parent.name for path in _FOLDER.glob("*/preset.json"))
    if name not in known:
        raise InputError(f"there is no preset {shown(name)}; choose from {', '.join(known)}")
    if at and not _RELEASE.fullmatch(release):
        raise InputError(f"{shown(spec)} needs a release number after the @, as in {name}@2.1")
    data = json.loads((_FOLDER / name / "preset.json").read_text(encoding="utf-8"))
    host = _up_to(release, data["host_since"])[-1]
    return tuple(
        _site(_FOLDER / name, site, data["hosts"], host, release) for site in data["sites"]
    )


def _site(
    folder: Path, data: dict[str, Any], hosts: list[str], host: str, release: str
) -> PresetSite:
    moves = [
        Move(move.old, move.new, Origin.PRESET)
        for file in _up_to(release, data["moves_since"])
        for move in read_moves(folder / file).moves
    ]
    any_host = "|".join(map(re.escape, hosts))
    return PresetSite(
        table=MoveSet(moves).pages,
        bases=tuple(f"https://{name}/{path}" for name in hosts for path in data["paths"]),
        current_base=f"https://{host}/{data['paths'][0]}",
        own_base=re.compile(f"https?://(?:{any_host})/(?:{data['own_path']})"),
        marker=re.compile("|".join(data["markers"]) or "(?!)"),
    )


def _up_to(release: str, by_release: dict[str, str]) -> list[str]:
    """The values whose release is no later than `release`, oldest first. No release: all."""
    return [
        by_release[since]
        for since in sorted(by_release, key=Version)
        if not release or Version(since) <= Version(release)
    ]
