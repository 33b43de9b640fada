"""Where the sources are in an earlier commit: in a folder that has moved, or behind a symlink."""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping

from sphinx_compiler_links.tasks.diff.pages import HOME_PAGES
from sphinx_compiler_links.tasks.history.repository import Blob, Changes, Repository

Files = Mapping[str, Blob | None]


def former_folder(
    pages: Collection[str], suffixes: tuple[str, ...], changes: Changes, then: Files, today: Files
) -> str | None:
    """The folder that `then` has most of these pages in. `changes` are those that led there."""
    votes: Counter[str] = Counter()
    # For each folder that may be a root, its root page or its `conf.py`.
    signs: dict[str, list[str]] = {}
    for path in filter(then.get, then):
        stem, suffix = posixpath.splitext(path)
        if suffix in suffixes or posixpath.basename(path) == "conf.py":
            starts = [0, *(slash.end() for slash in re.finditer("/", stem))]
            votes.update(stem[:start] for start in starts if stem[start:] in pages)
            if stem[starts[-1] :] in {*HOME_PAGES, "conf"}:
                signs.setdefault(stem[: starts[-1]], []).append(path)
                # Many a subfolder has an index, but only a root has its settings.
                votes[stem[: starts[-1]]] += suffix == ".py"
    likely = (
        folder
        for folder, paths in sorted(signs.items())
        # An index is not enough, unless it came from there in this very commit.
        if votes[folder] > 1 or any(map(changes.get, paths))
        # One that is still there is another site, such as a translation's original.
        if not all(map(today.get, paths))
    )
    return max(likely, key=votes.__getitem__, default=None)


class FolderLinks:
    """Gives the files below a symlink to a folder their paths through it, as Sphinx does."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._targets: dict[str, str] = {}

    def with_linked(self, changes: Changes, files: Files) -> Changes:
        """`files` are those before the changes."""
        linked: Changes = {}
        for link in self._targets.keys() & changes.keys():
            del self._targets[link]
            linked |= dict.fromkeys(_below(link, files))
        for link, target in self._targets.items():
            linked |= {
                link + path[len(target) :]: changes[path] for path in _below(target, changes)
            }
        for link, blob in changes.items():
            target = self.target_of(link, blob) if blob and blob.is_link else ""
            is_folder = target and not changes.get(target, files.get(target))
            if target and is_folder and target != "." and not link.startswith(f"{target}/"):
                self._targets[link], after = target, {**files, **changes}
                linked |= {
                    link + path[len(target) :]: after[path] for path in _below(target, after)
                }
        # A folder may have become a link, or the other way round.
        return changes | {path: blob or changes.get(path) for path, blob in linked.items()}

    def target_of(self, link: str, blob: Blob) -> str:
        written = os.fsdecode(self._repository.read(link, blob))
        return posixpath.normpath(posixpath.join(posixpath.dirname(link), written))


def _below(folder: str, files: Files) -> list[str]:
    return [path for path in files if path.startswith(f"{folder}/")]
