"""What one output folder keeps of its last build, so that the next redoes only what it must.

It lies beside the doctrees, not on the environment: several builders can share one environment,
and Sphinx saves that before any page is written.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from sphinx.application import Sphinx

from sphinx_compiler_links import __version__
from sphinx_compiler_links.files import write_if_changed


@dataclass(frozen=True)
class SavedState:
    """The values are as JSON holds them."""

    # A digest of the settings and the hooks, which every page depends on.
    fingerprint: str = ""
    # A digest of the moves, and of all else that they are resolved against but the documents.
    inputs: str = ""
    # For each page, a digest of when it was read, its neighbours and its canonical URL.
    pages: dict[str, str] = field(default_factory=dict)
    # What sidebars show: each document's title, and each toctree's entries.
    titles: dict[str, str] = field(default_factory=dict)
    toctrees: dict[str, list[str]] = field(default_factory=dict)
    # By number, each of the `Lookups` after its answer's checksum; and the numbers for each page.
    answers: dict[str, list[Any]] = field(default_factory=dict)
    asked: dict[str, str] = field(default_factory=dict)
    # A digest of the labels and objects, live and old.
    names: str = ""
    # For each document whose anchors were needed: when it was read, and each with its heading.
    anchors: dict[str, list[Any]] = field(default_factory=dict)
    # The `legacy` and `dead_link` findings of each document, so that the warnings repeat.
    legacy: dict[str, list[Any]] = field(default_factory=dict)
    # The pages that have no source.
    generated: list[str] = field(default_factory=list)
    # The time and size of each page's file when it was last read.
    stamps: dict[str, list[int]] = field(default_factory=dict)
    # The publisher's `Receipt`.
    receipt: list[Any] = field(default_factory=list)
    # What other extensions put straight into the folder.
    foreign_files: list[str] = field(default_factory=list)
    # By file, the old page of each redirect page that no record lists: one of another layout,
    # or one written while the record was locked.
    former_layout: dict[str, str] = field(default_factory=dict)
    # The `hook_names` of the build.
    hooks: list[str] = field(default_factory=list)
    # The canonical links that the project chose, which redirect pages repeat.
    chosen_links: dict[str, str | None] = field(default_factory=dict)


class SavedFiles(NamedTuple):
    """Which files earlier builds put into the output folder.

    Kept apart from the state, which a build that is cut short loses.
    """

    # The checksum of each file that Sphinx has copied from a source, in any build.
    sourced: dict[str, int]
    # Those that a build wrote with no source that we know of.
    generated: list[str]


def digest(*parts: Iterable[str]) -> str:
    hashed = hashlib.sha256(__version__.encode())
    for part in parts:
        hashed.update("\n".join(part).encode(errors="replace") + b"\0")
    return hashed.hexdigest()


def cache_folder(app: Sphinx) -> Path:
    return Path(app.doctreedir, "compiler-links")


def load_state(app: Sphinx) -> SavedState:
    with suppress(OSError, ValueError, TypeError):
        return SavedState(**json.loads(_path(app).read_bytes()))
    return SavedState()


def save_state(app: Sphinx, state: SavedState) -> None:
    _save(_path(app), vars(state))


def load_files(app: Sphinx) -> SavedFiles:
    with suppress(OSError, ValueError, TypeError):
        return SavedFiles(**json.loads(_path(app, "-files").read_bytes()))
    return SavedFiles({}, [])


def save_files(app: Sphinx, files: SavedFiles) -> None:
    _save(_path(app, "-files"), files._asdict())


def forget_pages(app: Sphinx, state: SavedState, kept: Collection[str]) -> SavedState:
    """All but the `kept` pages are about to be written. A build that is cut short must say so."""

    def of_kept(values: dict[str, Any]) -> dict[str, Any]:
        return {page: value for page, value in values.items() if page in kept}

    with suppress(OSError):
        _path(app).unlink()
    if not kept:
        return SavedState(
            foreign_files=state.foreign_files, former_layout=state.former_layout, hooks=state.hooks
        )
    state = replace(
        state,
        pages=of_kept(state.pages),
        legacy=of_kept(state.legacy),
        stamps=of_kept(state.stamps),
    )
    save_state(app, state)
    return state


def _save(path: Path, values: dict[str, Any]) -> None:
    # Without it, the next build only does more work.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_if_changed(path, json.dumps(values, check_circular=False).encode())


def _path(app: Sphinx, part: str = "") -> Path:
    return cache_folder(app) / f"{digest([app.builder.name, str(app.outdir)])[:16]}{part}.json"
